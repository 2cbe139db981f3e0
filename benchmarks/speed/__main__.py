"""Our scores with intervals beside the peers' scores without, in one run. Prints Markdown tables.

    python -m benchmarks.speed [--quick] [SECTION ...]

Arrays are timed in CPU seconds and commands by the clock, each the best of a few runs. --quick leaves out
everything past a million rows.
"""

from __future__ import annotations

import os
import subprocess
import sys
import tracemalloc
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from scipy import stats
from scipy.special import expit

import trueerror as te
from benchmarks.speed import data
from benchmarks.speed.data import MANY_CLASSES, NINE, NUMBERS
from benchmarks.timing import best_time, header, line, seconds

MILLION = 1_000_000
QUICK = "--quick" in sys.argv
LARGE = [] if QUICK else [21 * MILLION]


def checked_time(work: Callable[[], Sequence[float]], result: Any, repeats: int) -> float:
    """The peer's time, once its scores are seen to be ours."""
    found: list[Sequence[float]] = []
    taken = best_time(lambda: found.append(work()), repeats)
    np.testing.assert_allclose(
        [line.value for line in result.estimates if line.slice is None], found[0], rtol=1e-6
    )
    return taken


def peak_bytes(work: Callable[[], object]) -> int:
    tracemalloc.start()
    work()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def binary() -> None:
    header(
        "Nine binary metrics",
        "trueerror",
        "scikit-learn",
        "rapidstats",
        "Floor",
        "scipy's bootstrap (extrapolated)",
        "Bytes a row: ours, scikit-learn's",
    )
    for rows in [10_000, MILLION, *LARGE]:
        arrays, repeats = data.binary(rows), 1 if rows > MILLION else 3
        ours = partial(te.evaluate, *arrays[:2], y_score=arrays[2], metrics=NINE)
        theirs = partial(data.scikit_learn, NINE, *arrays)
        own, result = best_time(ours, repeats + 2), ours()
        peers = [checked_time(work, result, repeats) for work in (theirs, partial(data.rapidstats, *arrays))]
        least = best_time(partial(data.floor, *arrays))
        statistic = lambda *drawn: np.array(data.scikit_learn(NINE, *drawn))  # noqa: E731
        few = partial(
            stats.bootstrap,
            arrays,
            statistic,
            paired=True,
            vectorized=False,
            n_resamples=2,
            method="percentile",
        )
        resampled = 500 * best_time(few, 1) if rows <= MILLION else 1000 * peers[0]
        memory = ", ".join(f"{peak_bytes(work) / rows:.0f}" for work in (ours, theirs))
        shown = (f"{seconds(peer)} ({peer / own:.1f}×)" for peer in peers)
        line(
            f"{rows:,} rows",
            seconds(own),
            *shown,
            f"{seconds(least)} (ours takes {own / least:.1f}×)",
            seconds(resampled),
            memory,
        )


def others() -> None:
    header("Work", "trueerror", "scikit-learn", "Times faster")

    def report(
        name: str, ours: Callable[[], Any], theirs: Callable[[], Sequence[float]], repeats: int = 2
    ) -> None:
        own, peer = best_time(ours, repeats + 1), checked_time(theirs, ours(), repeats)
        line(name, seconds(own), seconds(peer), peer / own)

    truth, pred, score = data.binary(MILLION)
    groups = np.random.default_rng(1).integers(0, 10_000, MILLION)
    grouped = partial(te.evaluate, truth, pred, y_score=score, metrics=NINE, groups=groups)
    report(
        "Nine binary metrics, 1M rows, 10,000 groups",
        grouped,
        partial(data.scikit_learn, NINE, truth, pred, score),
    )
    for count, rows in ((2, MILLION), (10, MILLION), (100, 10_000)):
        models = {f"m{i}": data.binary(rows, i + 1, truth[:rows]) for i in range(count)}
        race = partial(
            te.compare, truth[:rows], y_score={name: own[2] for name, own in models.items()}, metrics=NINE
        )
        each = partial(
            lambda arrays: np.array([data.scikit_learn(NINE, *own) for own in arrays]).T.ravel(),
            models.values(),
        )
        report(f"The same, {count} models and all pairs, {rows:,} rows", race, each, 1)
    for names in (False, True):
        labels = data.many_classes(MILLION, names)
        ours = partial(te.evaluate, *labels, metrics=MANY_CLASSES)
        report(
            f"Five metrics, 1,000 classes, 1M {'string' if names else 'integer'} labels",
            ours,
            partial(data.scikit_learn, MANY_CLASSES, *labels),
            1,
        )
    for rows in [MILLION, *LARGE]:
        pair = data.numbers(rows)
        report(
            f"Five regression metrics, {rows:,} rows",
            partial(te.evaluate, *pair, metrics=NUMBERS),
            partial(data.scikit_learn, NUMBERS, *pair),
        )
    for metric in ("accuracy", "f1", "roc_auc"):
        small = truth[:1000], pred[:1000], score[:1000]
        output = {"y_score": small[2]} if metric == "roc_auc" else {"y_pred": small[1]}
        report(
            f"`{metric}` alone, 1,000 rows",
            partial(te.evaluate, small[0], **output, metrics=metric),
            partial(data.scikit_learn, [metric], *small),
            200,
        )


def shapes() -> None:
    header("Shape, nine binary metrics, 1M rows", "Time", "Times the usual case")
    (truth, _, score), rng = data.binary(MILLION), np.random.default_rng(1)
    order, groups = np.argsort(score), rng.integers(0, 10_000, MILLION)
    plain: dict[str, dict[str, Any]] = {
        "Usual": {},
        "All scores tied": {"y_score": np.full(MILLION, 0.5)},
        "Saturated scores": {"y_score": expit(60 * (score - 0.4))},
        "Sorted input": {"y_true": truth[order], "y_score": score[order]},
        "1,000 slices": {"by": groups % 1000},
    }
    grouped: dict[str, dict[str, Any]] = {
        "Usual with groups: 10,000": {"groups": groups},
        "500,000 groups": {"groups": rng.permutation(MILLION) // 2},
        "One giant group": {"groups": np.where(rng.random(MILLION) < 0.9, -1, groups)},
        "Ten groups": {"groups": groups % 10},
        "Saturated scores, 10,000 groups": {"y_score": expit(60 * (score - 0.4)), "groups": groups},
        "Weights": {"sample_weight": rng.lognormal(size=MILLION)},
    }
    for cases in (plain, grouped):
        usual = {"y_true": truth, "y_score": score, "metrics": NINE}
        times = {
            name: best_time(partial(te.evaluate, **usual | changes), 5) for name, changes in cases.items()
        }
        for name, taken in times.items():
            line(name, seconds(taken), taken / next(iter(times.values())))


def own_process(module: str, *arguments: object) -> None:
    subprocess.run([sys.executable, "-m", f"benchmarks.speed.{module}", *map(str, arguments)], check=True)


def targets() -> None:
    own_process("targets")


def commands() -> None:
    from benchmarks.speed.commands import main

    main(LARGE)


def scale() -> None:
    own_process("scale", *["--quick"] * QUICK)


def multilabel() -> None:
    from benchmarks.speed.multilabel import main

    main(MILLION // 100 if QUICK else MILLION // 10)


def search_and_spans() -> None:
    from benchmarks.speed.search_and_spans import main

    main(700 if QUICK else 7000)


def arena() -> None:
    from benchmarks.speed.arena import main

    main(MILLION // 10 if QUICK else MILLION)


def text() -> None:
    folder = Path(os.environ.get("TRUEERROR_TEST_DATA", "")) / "data" / "text" / "wmt22-de-en"
    print(flush=True)
    if folder.is_dir():
        own_process("text", folder)
    else:
        print("The text metrics need a corpus: python -m benchmarks.speed.text FOLDER.")


if __name__ == "__main__":
    sections = {
        section.__name__: section
        for section in (
            targets,
            binary,
            others,
            shapes,
            commands,
            scale,
            multilabel,
            search_and_spans,
            arena,
            text,
        )
    }
    for chosen in [name for name in sys.argv[1:] if name != "--quick"] or sections:
        sections[chosen]()
