"""Time and memory of the way in: a clean CSV beside polars' own read, and arrays.

    python -m benchmarks.speed.reading [ROWS ...]

Each figure is the best of several runs in a fresh process. Memory is that process's peak.
"""

from __future__ import annotations

import resource
import sys
import tempfile
import timeit
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from trueerror.data.request import Output, Request
from trueerror.io.formats.read import read
from trueerror.tasks.prepare import prepare

JOBS = ("polars.read_csv", "read", "read and prepare", "prepare arrays", "prepare arrays with groups")


def simulate(rows: int) -> dict[str, Any]:
    rng = np.random.default_rng(0)
    score = rng.random(rows)
    return {
        "patient": rng.integers(0, 10_000, rows),
        "truth": (rng.random(rows) < score).astype(np.int64),
        "pred": (score > 0.5).astype(np.int64),
        "score": score,
    }


def save(rows: int, path: Path) -> None:
    pl.DataFrame(simulate(rows)).drop("patient").write_csv(path)


def make_job(name: str, path: Path, rows: int) -> Callable[[], object]:
    if name == "polars.read_csv":
        return lambda: pl.read_csv(path)
    if name == "read":
        # A large file is read only when its rows are asked for.
        return lambda: len(read(path))
    if name == "read and prepare":
        return lambda: prepare(Request({None: Output("pred", "score")}, "truth", data=path))
    data = simulate(rows)
    groups = data["patient"] if name.endswith("groups") else None
    return lambda: prepare(Request({None: Output(data["pred"], data["score"])}, data["truth"], groups=groups))


def measure(name: str, path: Path, rows: int) -> tuple[float, float]:
    """Seconds and megabytes."""
    job = make_job(name, path, rows)
    job()
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
    return min(timeit.repeat(job, number=1, repeat=max(3, min(200, 10_000_000 // rows)))), peak


def main(sizes: list[int]) -> None:
    fresh = ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1)
    with fresh, tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "predictions.csv"
        for rows in sizes:
            fresh.submit(save, rows, path).result()
            print(f"{rows:,} rows, {path.stat().st_size / 1e6:,.1f} MB")
            figures = {name: fresh.submit(measure, name, path, rows).result() for name in JOBS}
            for name, (seconds, peak) in figures.items():
                ratio = seconds / figures[JOBS[0]][0]
                print(f"  {name:28}{seconds * 1e3:10,.2f} ms {ratio:6.2f} x polars {peak:8,.0f} MB")


if __name__ == "__main__":
    main([int(size) for size in sys.argv[1:]] or [1_000, 1_000_000, 10_000_000])
