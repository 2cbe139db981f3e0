"""The command's time by the clock and its peak memory, on files of every size."""

from __future__ import annotations

import compileall
import json
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

import trueerror as te
from benchmarks.speed import data
from benchmarks.speed.data import NINE
from benchmarks.timing import header, line, seconds

MILLION = 1_000_000
COMMAND = [sys.executable, "-m", "trueerror"]


def run(command: Sequence[Any], repeats: int = 1) -> tuple[float, float, bytes]:
    """The least seconds by the clock, the peak memory in MB, and what was printed."""
    # A child's peak starts from its parent's, so a small process stands between.
    watcher = (
        "import resource, subprocess, sys, time; start = time.perf_counter(); "
        "subprocess.run(sys.argv[1:], check=True); "
        "print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss, file=sys.stderr)"
    )
    runs = [
        subprocess.run([sys.executable, "-c", watcher, *map(str, command)], capture_output=True, check=True)
        for _ in range(repeats)
    ]
    taken, peak = np.min([list(map(float, done.stderr.split()[-2:])) for done in runs], axis=0)
    return taken, peak / (2**20 if sys.platform == "darwin" else 2**10), runs[0].stdout


def main(large: list[int]) -> None:
    # An installed package is compiled, and a checkout may not be.
    compileall.compile_dir(Path(te.__file__).parent, quiet=1)
    header("Command", "Time", "Peak memory", "polars and scikit-learn")
    flags = ["--truth", "y", "--score", "p", "--metric", ",".join(NINE)]
    peer = (
        "import json, sys, polars; from benchmarks.speed.data import NINE, scikit_learn; "
        "y, p = (c.to_numpy() for c in polars.read_parquet(sys.argv[1])); "
        "print(json.dumps(scikit_learn(NINE, y, p >= 0.5, p)))"
    )
    with tempfile.TemporaryDirectory() as name:
        folder, (truth, _, score) = Path(name), data.binary(10_000)
        pl.DataFrame({"y": truth, "p": score}).write_csv(folder / "small.csv")
        for title, arguments in (
            ("`--help`", ["--help"]),
            ("10,000 rows of CSV", ["evaluate", folder / "small.csv", *flags]),
        ):
            taken, peak, _ = run([*COMMAND, *arguments], 5)
            line(title, seconds(taken), f"{peak:.0f} MB", "")
        for rows in large and [*large, 100 * MILLION]:
            path, beside = data.write_parquet(folder, rows), ""
            taken, peak, printed = run(
                [*COMMAND, "evaluate", path, *flags, "--json"], 2 if rows in large else 1
            )
            if rows in large:
                theirs, their_peak, scores = run([sys.executable, "-c", peer, path])
                np.testing.assert_allclose(
                    [e["value"] for e in json.loads(printed)["estimates"]], json.loads(scores), rtol=1e-9
                )
                beside = f"{seconds(theirs)} ({theirs / taken:.1f}×), {their_peak:,.0f} MB"
                pl.scan_parquet(path).sink_csv(folder / "large.csv")
                as_text = run([*COMMAND, "evaluate", folder / "large.csv", *flags])
                line(f"{rows:,} rows of CSV", seconds(as_text[0]), f"{as_text[1]:.0f} MB", "")
            line(f"{rows:,} rows of Parquet", seconds(taken), f"{peak:.0f} MB", beside)
