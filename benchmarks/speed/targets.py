"""The commonest jobs, ours with intervals beside a peer's without, by the clock and in CPU time.

python -m benchmarks.speed.targets [WORD ...]

The two sides take turns, and each time is the best of the rounds.
"""

from __future__ import annotations

import os
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl
from sklearn.metrics import accuracy_score

import trueerror as te
from benchmarks.speed import data, text
from benchmarks.speed.data import NINE, NUMBERS
from benchmarks.timing import header, line
from trueerror.data.request import Output, Request
from trueerror.tasks.prepare import prepare

MILLION = 1_000_000
Work = Callable[[], object]


class Job(NamedTuple):
    name: str
    ours: Work
    peer: str
    theirs: Work
    # The least that the peer's time over ours should be.
    target: float
    rounds: int = 7


def of_arrays() -> Iterator[Job]:
    for rows in (MILLION, 21 * MILLION):
        pair = data.numbers(rows)
        ours, theirs = (
            partial(te.evaluate, *pair, metrics=NUMBERS),
            partial(data.scikit_learn, NUMBERS, *pair),
        )
        yield Job(
            f"Five regression metrics, {rows // MILLION}M rows",
            ours,
            "scikit-learn",
            theirs,
            2,
            15 if rows == MILLION else 3,
        )
    truth, pred, score = arrays = data.binary(MILLION)
    small = truth[:1000], pred[:1000]
    ours = partial(te.evaluate, *small, metrics="accuracy")
    yield Job("Accuracy, 1,000 rows", ours, "`accuracy_score`", partial(accuracy_score, *small), 1, 500)
    nine, peer = (
        partial(te.evaluate, truth, pred, y_score=score, metrics=NINE),
        partial(data.scikit_learn, NINE, *arrays),
    )
    rng = np.random.default_rng(1)
    groups, weights = rng.integers(0, 10_000, MILLION), rng.lognormal(size=MILLION)
    yield Job("Nine binary metrics, 1M rows", nine, "scikit-learn", peer, 28)
    yield Job("The same", nine, "one sort and one pass", partial(data.floor, *arrays), 1 / 4, 15)
    yield Job("The same with 10,000 groups", partial(nine, groups=groups), "scikit-learn", peer, 14)
    weighted = partial(nine, sample_weight=weights), partial(peer, sample_weight=weights)
    yield Job("The same with weights", weighted[0], "scikit-learn", weighted[1], 8)


def of_files() -> Iterator[Job]:
    frame = pl.DataFrame(dict(zip(("truth", "pred", "score"), data.binary(MILLION), strict=True)))
    with tempfile.TemporaryDirectory() as folder:
        for kind, write, read, target in (
            ("csv", frame.write_csv, pl.read_csv, 1.7),
            ("jsonl", frame.write_ndjson, pl.read_ndjson, 3.0),
        ):
            write(path := Path(folder) / f"rows.{kind}")
            ours = partial(prepare, Request({None: Output("pred", "score")}, "truth", data=path))
            yield Job(
                f"Read and check 1M rows of {kind.upper()}",
                ours,
                "polars' bare read",
                partial(read, path),
                1 / target,
            )


def of_text() -> Iterator[Job]:
    folder = Path(os.environ.get("TRUEERROR_TEST_DATA", "")) / "data" / "text" / "wmt22-de-en"
    for segments in (None, 100_000) if folder.is_dir() else ():
        corpus = text.read_corpus(folder, segments)
        ours, theirs = (
            partial(text.scorer(tool, "ROUGE-1, 2, L", folder), *corpus)
            for tool in ("trueerror", "rouge-rust")
        )
        yield Job(f"ROUGE-1, 2 and L, {len(corpus[0]):,} segments", ours, "rouge-rust", theirs, 0.8)


def of_monitoring() -> Iterator[Job]:
    truth, pred, score = data.binary(10 * MILLION)
    for metric, role, output in (
        ("accuracy", "y_pred", pred),
        ("brier", "y_score", score),
        ("roc_auc", "y_score", score),
    ):
        test = te.evaluate(truth[:2000], **{role: output[:2000]}, metrics=metric)
        ours = partial(te.monitor, truth, **{role: output}, against=test, window=200)
        alone = partial(te.evaluate, truth, **{role: output}, metrics=metric)
        yield Job(f"Monitor `{metric}`, 10M rows in windows of 200", ours, "our `evaluate`", alone, 1 / 2, 3)


def timed(work: Work) -> tuple[float, float]:
    wall, cpu = time.perf_counter(), time.process_time()
    work()
    return time.perf_counter() - wall, time.process_time() - cpu


def main(words: list[str]) -> None:
    header("Work", "Ours, ms: wall, CPU", "Peer", "Peer, ms: wall, CPU", "Times as fast", "Target")
    for jobs in (of_arrays, of_files, of_text, of_monitoring):
        for job in (job for job in jobs() if not words or any(word in job.name for word in words)):
            ours, theirs = 1000 * np.min(
                [[timed(job.ours), timed(job.theirs)] for _ in range(job.rounds)], axis=0
            )
            shown = [
                ", ".join(f"{ms:,.0f}" if ms >= 10 else f"{ms:.2g}" for ms in own) for own in (ours, theirs)
            ]
            ratio = theirs[0] / ours[0]
            verdict = f"{job.target:.2g}{', missed' * bool(ratio < job.target)}"
            line(job.name, shown[0], job.peer, shown[1], f"{ratio:.2g}", verdict)


if __name__ == "__main__":
    main(sys.argv[1:])
