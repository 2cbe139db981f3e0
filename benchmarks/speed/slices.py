"""The search for weak slices on a million rows, beside the default `evaluate`; and what gaps add to `by=`.

python -m benchmarks.speed.slices [ROWS]
"""

from __future__ import annotations

import sys
import tracemalloc
from functools import partial
from typing import Any

import numpy as np
import polars as pl
from scipy.special import expit

import trueerror as te
from benchmarks.timing import best_time, header, line

MOST_TIMES = 20


def features_of(rows: int, count: int, levels: int = 8) -> pl.DataFrame:
    """Two numbers to each category."""
    rng = np.random.default_rng(0)
    return pl.DataFrame(
        {f"x{i}": rng.normal(size=rows) if i % 3 else rng.integers(0, levels, rows) for i in range(count)}
    )


def outputs(planted: Any) -> dict[str, dict[str, Any]]:
    rng, rows = np.random.default_rng(1), len(planted)
    truth, noise = rng.integers(0, 2, rows), rng.normal(size=rows) * (1 + planted / 2)
    score, amount = expit(noise + 2.5 * truth - 1.25), rng.normal(size=rows)
    return {
        "Scores": {"y_true": truth, "y_score": score},
        "Scores, in groups of 10": {"y_true": truth, "y_score": score, "groups": np.arange(rows) // 10},
        "Numbers": {"y_true": amount, "y_pred": amount + noise},
        "Classes alone": {"y_true": truth, "y_pred": 1 * (score > 0.5)},
    }


def peak(work: Any) -> tuple[float, Any]:
    tracemalloc.start()
    found = work()
    most = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return most / 1e6, found


def main(rows: int = 1_000_000) -> int:
    features, ratios = features_of(rows, 30), []
    weak = ((features["x0"] == 1) & (features["x1"] > 0)).to_numpy()
    header(f"{rows:,} rows by 30 features", "Slices", "`find_slices`, ms", "`evaluate`, ms", "Times as long")
    for planted in (np.zeros(rows), weak):
        for name, given in outputs(planted).items():
            search = partial(te.find_slices, **given, features=features)
            found, ours, usual = (
                len(search().slices),
                best_time(search),
                best_time(partial(te.evaluate, **given)),
            )
            ratios.append(ours / usual)
            line(name, found, round(1000 * ours), round(1000 * usual), ratios[-1])
    header("Features", "Candidates", "Peak memory, MB")
    given = outputs(weak)["Numbers"]
    for count, levels in ((3, 8), (30, 2), (30, 8), (60, 8)):
        most, found = peak(partial(te.find_slices, **given, features=features_of(rows, count, levels)))
        line(f"{count}, with categories of {levels}", f"{found.candidates:,}", round(most))
    return int(max(ratios) > MOST_TIMES)


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
