"""Speed of a look in a full ledger, of a contest, and of the monitor beside evaluate.

    python -m benchmarks.speed.tracking [ROWS]

Times are CPU seconds, the best of three, except for a look, which waits for the disk and so is timed by the clock.
"""

from __future__ import annotations

import sys
import tempfile
import time
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

import trueerror as te
from benchmarks.timing import best_time
from trueerror.contest import rounds
from trueerror.contest.solution import ContestSetup
from trueerror.data.arguments import as_table
from trueerror.ledger.file import LEDGER

LOOKS = 10_000
rng = np.random.default_rng(0)


def looks(folder: Path) -> None:
    truth, path = rng.integers(2, size=2000), folder / "looks.db"

    def median_look(ledger: Path | None) -> float:
        times = []
        for pred in truth ^ (rng.random((30, 2000)) < 0.1):
            start = time.perf_counter()
            te.evaluate(truth, pred, ledger=ledger)
            times.append(time.perf_counter() - start)
        return 1000 * float(np.median(times))

    te.evaluate(truth, truth, ledger=path)
    # Copies of the first look, each with a model of its own, fill the ledger in one transaction.
    with LEDGER.transaction(path, "write") as db:
        for number in range(2, LOOKS + 1):
            db.execute(
                "INSERT INTO looks SELECT 1, ?, time, scores, NULL FROM looks WHERE rowid = 1", (number,)
            )
            db.execute("INSERT INTO models VALUES (1, ?, ?, ?)", [rng.bytes(12).hex() for _ in "abc"])
    print(
        f"evaluate on 2,000 rows: {median_look(None):.1f} ms alone, {median_look(path):.1f} ms after {LOOKS:,} looks"
    )


def entries(folder: Path) -> None:
    truth, ids, path = rng.integers(2, size=10_000), np.arange(10_000), folder / "rounds.db"
    rounds.create(path, as_table({"id": ids, "y": truth}), ContestSetup("f1"))
    start = time.process_time()
    for team in range(100):
        rounds.submit(path, f"team {team}", as_table({"id": ids, "p": truth ^ (rng.random(10_000) < 0.2)}))
    each, close = (time.process_time() - start) / 100, best_time(partial(rounds.close, path), 1)
    print(f"contest of 10,000 rows and 100 teams: {1000 * each:.0f} ms for an entry, {close:.2f} s to close")


def monitors(folder: Path, rows: int) -> None:
    truth = rng.integers(2, size=rows)
    pred, score = truth ^ (rng.random(rows) < 0.1), 1 / (1 + np.exp(1 - 2 * truth - rng.normal(size=rows)))
    pl.DataFrame({"y": truth, "p": pred}).write_csv(log := folder / "log.csv")
    labels, scores = {"y_true": truth, "y_pred": pred}, {"y_true": truth, "y_score": score}
    cases: list[tuple[str, str, dict[str, Any], dict[str, Any]]] = [
        ("accuracy, CSV", "accuracy", labels, {"y_true": "y", "y_pred": "p", "data": log}),
        ("accuracy, arrays", "accuracy", labels, labels),
        ("Brier, arrays", "brier", scores, scores),
        ("ROC AUC, arrays", "roc_auc", scores, scores),
    ]
    print(f"\n{f'{rows:,} rows':18}evaluate  monitor, windows of 200  of 10,000")
    for name, metric, arrays, given in cases:
        test = te.evaluate(**{role: column[:2000] for role, column in arrays.items()}, metrics=metric)
        alone = best_time(partial(te.evaluate, **given, metrics=metric))
        small, large = (
            best_time(partial(te.monitor, **given, against=test, window=size)) for size in (200, 10_000)
        )
        print(f"{name:18}{alone:6.2f} s  {small:21.2f} s  {large:7.2f} s")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        looks(Path(scratch))
        entries(Path(scratch))
        monitors(Path(scratch), int(sys.argv[1]) if sys.argv[1:] else 10_000_000)
