"""What a page weighs and takes, what its chart data cost a result, and how often the curves' bands cover.

python -m benchmarks.speed.report
"""

from __future__ import annotations

import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any
from unittest import mock

import numpy as np
from scipy.special import expit, ndtr, ndtri

import trueerror as te
from trueerror.report.charts import bands
from trueerror.scoring import scorecard
from trueerror.tasks.classification import diagrams

DRAWS = 500
RNG = np.random.default_rng(0)


def risks(rows: int, models: int = 1) -> tuple[Any, dict[str, Any]]:
    truth = RNG.random(rows) < 0.3
    return truth, {f"m{i}": expit(RNG.normal(size=rows) + 1.5 * truth - 1.5) for i in range(models)}


def results() -> Iterator[tuple[str, Any]]:
    for rows in (1000, 1_000_000):
        truth, scores = risks(rows)
        yield f"binary, {rows:,} rows", te.evaluate(truth, y_score=scores["m0"], costs={"fn": 5, "fp": 1})
    actual = RNG.normal(size=1_000_000)
    yield "regression, 1,000,000 rows", te.evaluate(actual, actual + RNG.normal(size=actual.size))
    truth = RNG.integers(0, 20, 20_000)
    scores = np.exp(RNG.normal(size=(truth.size, 20)) + 2 * np.eye(20)[truth])
    scores /= scores.sum(1, keepdims=True)
    yield "20 classes, 100 slices", te.evaluate(truth, y_score=scores, by=RNG.integers(0, 100, truth.size))
    truth, scores = risks(2000, 100)
    yield "100 models", te.compare(truth, y_score=scores, metrics=["roc_auc", "brier"])


def command_seconds(*arguments: object) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run([sys.executable, "-m", "trueerror", *map(str, arguments)], check=True, capture_output=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def pages() -> None:
    print("| Result | Page, KB | `report --out page.html`, CPU s with start-up |\n|---|--:|--:|")
    with tempfile.TemporaryDirectory() as folder:
        saved, page = Path(folder, "result.json"), Path(folder, "page.html")
        for name, result in results():
            result.save(saved)
            seconds = min(command_seconds("report", saved, "--out", page) for _ in range(2))
            print(f"| {name} | {page.stat().st_size / 1000:.0f} | {seconds:.1f} |")


def chart_data_cost(evaluate: Callable[[], Any], repeats: int) -> tuple[float, float]:
    """The least CPU time of the whole call, and of the part of it that makes chart data."""
    wholes, parts = [], []

    def timed(*arguments: Any) -> Any:
        start = time.process_time()
        made = diagrams.diagrams(*arguments)
        parts.append(time.process_time() - start)
        return made

    with mock.patch.object(scorecard, "diagrams", timed):
        for _ in range(repeats):
            start = time.process_time()
            evaluate()
            wholes.append(time.process_time() - start)
    return min(wholes), min(parts)


def chart_data() -> None:
    print("\n| Metrics | Rows | `evaluate`, ms | Of that, chart data, ms |\n|---|--:|--:|--:|")
    for rows, repeats in ((1000, 200), (1_000_000, 4)):
        truth, scores = risks(rows)
        classes, numbers = (
            {"y_true": truth, "y_score": scores["m0"]},
            {"y_true": RNG.random(rows), "y_pred": scores["m0"]},
        )
        cases = [
            ("accuracy", classes),
            ("roc_auc", classes),
            ("brier", classes),
            (None, classes),
            ("rmse", numbers),
        ]
        for metric, data in cases:
            whole, part = chart_data_cost(lambda m=metric, d=data: te.evaluate(**d, metrics=m), repeats)
            print(f"| {metric or 'the binary panel'} | {rows:,} | {1000 * whole:.2f} | {1000 * part:.2f} |")


def coverage(groups: int, size: int, rate: float, alike: float, shared_label: bool) -> list[float]:
    """Binormal scores, of whose variance the share ``alike`` belongs to the group and class."""
    at, apart, held = np.array([0.1, 0.3, 0.6]), 1.3, []
    true_tpr, true_fpr = ndtr(apart + ndtri(at)), ndtr(ndtri(1 - at) - apart)
    true_precision = rate * (1 - at) / (rate * (1 - at) + (1 - rate) * true_fpr)
    group = np.repeat(np.arange(groups), size)
    for _ in range(DRAWS):
        truth = (RNG.random(groups)[group] if shared_label else RNG.random(group.size)) < rate
        own = RNG.normal(size=(groups, 2))[group, truth.astype(int)]
        score = apart * truth + np.sqrt(alike) * own + np.sqrt(1 - alike) * RNG.normal(size=group.size)
        result = te.evaluate(truth, y_score=score, metrics="roc_auc", groups=group if size > 1 else None)
        for curve in result.curves:
            sides = (
                (bands.roc(curve, 0.95), at, true_tpr),
                (bands.precision_recall(curve, 0.95), 1 - at, true_precision),
            )
            held.append(
                [(np.interp(x, b.x, b.low) <= y) & (y <= np.interp(x, b.x, b.high)) for b, x, y in sides]
            )
    return (100 * np.mean(held, axis=0).min(axis=1)).tolist()


def band_coverage() -> None:
    print(
        f"\n| Worst of three points, {DRAWS} draws | ROC band covers, % | Precision band covers, % |\n|---|--:|--:|"
    )
    scenarios = {
        "100 rows": (100, 1, 0.3, 0.0, False),
        "2,000 rows": (2000, 1, 0.3, 0.0, False),
        "2,000 rows, 2% positive": (2000, 1, 0.02, 0.0, False),
        "200 groups of 5, mixed classes": (200, 5, 0.3, 0.5, False),
        "20 groups of 50, mixed classes": (20, 50, 0.3, 0.5, False),
        "200 groups of 10, one class each": (200, 10, 0.3, 0.7, True),
        "200 groups of 10, one class each, scores barely alike": (200, 10, 0.3, 0.1, True),
    }
    for name, scenario in scenarios.items():
        print("| {} | {:.1f} | {:.1f} |".format(name, *coverage(*scenario)))


if __name__ == "__main__":
    pages()
    chart_data()
    band_coverage()
