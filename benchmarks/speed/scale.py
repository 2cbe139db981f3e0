"""Time, memory and task counts for data that is scored in batches: python -m benchmarks.speed.scale [--quick]"""

from __future__ import annotations

import json
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import polars as pl

import trueerror as te
from benchmarks.speed import data
from benchmarks.speed.commands import COMMAND, run
from benchmarks.timing import header, line, seconds

MILLION = 1_000_000


def cluster(counts: list[int]) -> None:
    from distributed import Client, LocalCluster, get_task_stream

    header("Parts on a `LocalCluster`", "Tasks", "Tasks a part", "Time")
    with (
        LocalCluster(n_workers=2, host="127.0.0.1", dashboard_address=None) as local,
        Client(local) as client,
    ):
        for count in counts:
            truth, _, score = data.binary(count * 1000)
            with tempfile.TemporaryDirectory() as folder:
                for place, part in enumerate(pl.DataFrame({"y": truth, "p": score}).iter_slices(1000)):
                    part.write_parquet(Path(folder, f"{place:05}.parquet"))
                start = time.perf_counter()
                with get_task_stream(client) as tasks:
                    found = te.evaluate(
                        "y", y_score="p", data=f"{folder}/*", metrics="roc_auc", client=client
                    )
                taken = time.perf_counter() - start
            whole = te.evaluate(truth, y_score=score, metrics="roc_auc")
            np.testing.assert_allclose(found["roc_auc"].value, whole["roc_auc"].value, atol=1e-10)
            line(f"{count:,}", f"{len(tasks.data):,}", len(tasks.data) / count, seconds(taken))


def join(folder: Path, rows: int) -> None:
    rng, (truth, _, score) = np.random.default_rng(0), data.binary(rows)
    for name, values in (("y", truth), ("p", score)):
        order = rng.permutation(rows)
        pl.DataFrame({"id": order, name: values[order]}).write_parquet(folder / f"{name}.parquet")
    flags = ["--truth-file", folder / "y.parquet", "--id", "id", "--truth", "y", "--score", "p"]
    taken, peak, printed = run(
        [*COMMAND, "evaluate", folder / "p.parquet", *flags, "--metric", "roc_auc", "--json"]
    )
    whole = te.evaluate(truth, y_score=score, metrics="roc_auc")["roc_auc"].value
    np.testing.assert_allclose(json.loads(printed)["estimates"][0]["value"], whole, atol=1e-10)
    line(
        f"ROC AUC, two files of {rows:,} rows in other orders, joined by id", seconds(taken), f"{peak:.0f} MB"
    )


def text(folder: Path, segments: int) -> None:
    rng, words = np.random.default_rng(0), pl.Series([f"w{number}" for number in range(20_000)])
    with (folder / "reference.txt").open("w") as references, (folder / "system.txt").open("w") as system:
        for _ in range(0, segments, 50_000):
            said = rng.zipf(1.3, (50_000, 18)) % len(words)
            heard = np.where(rng.random(said.shape) < 0.7, said, rng.permuted(said, axis=0))
            for file, codes in ((references, said), (system, heard)):
                lines = words.gather(codes.ravel()).reshape(codes.shape).arr.join(" ")
                file.write(lines.str.join("\n").item() + "\n")
    taken, peak, _ = run([*COMMAND, "evaluate", folder / "system.txt", "--ref", folder / "reference.txt"])
    line(f"The default text metrics, {segments:,} segments of 18 words", seconds(taken), f"{peak:.0f} MB")


def main(quick: bool) -> None:
    cluster([30, 100] if quick else [100, 300, 1000])
    header("Command", "Time", "Peak memory")
    with tempfile.TemporaryDirectory() as folder:
        join(Path(folder), (3 if quick else 50) * MILLION)
        text(Path(folder), MILLION // 2 if quick else 5 * MILLION)


if __name__ == "__main__":
    main("--quick" in sys.argv)
