"""The intervals that people use today. None of them knows of groups."""

from __future__ import annotations

import contextlib
import warnings
from typing import Any

import numpy as np

from benchmarks.scenarios import Array

RESAMPLES = 1000


def percentile_bootstrap(metric: str, rows: dict[str, Any], rng: np.random.Generator) -> tuple[float, float]:
    truth, output = rows["y_true"], rows.get("y_pred", rows.get("y_score"))
    size = truth.size
    drawn = rng.integers(size, size=(RESAMPLES, size)) + size * np.arange(RESAMPLES)[:, None]
    counts = np.bincount(drawn.ravel(), minlength=drawn.size).reshape(drawn.shape).astype(float)
    with np.errstate(all="ignore"), warnings.catch_warnings(action="ignore"):
        low, high = np.nanpercentile(_resampled(metric, truth, output, counts), [2.5, 97.5])
    return low, high


def _resampled(metric: str, y: Array, out: Array, counts: Array) -> Array:
    """The metric for each row of ``counts``, which says how often each data row was drawn."""
    if metric in ("roc_auc", "average_precision"):
        order = np.argsort(-out)
        hits, others = counts[:, order] * (y[order] == 1), counts[:, order] * (y[order] == 0)
        found = hits.cumsum(1)
        if metric == "roc_auc":
            return (others * found).sum(1) / hits.sum(1) / others.sum(1)
        return (hits * found / np.maximum(found + others.cumsum(1), 1)).sum(1) / hits.sum(1)
    if metric == "log_loss":
        return counts @ -np.log(np.where(y == 1, out, 1 - out)) / y.size
    if metric in ("brier", "mae", "mse", "rmse", "r2"):
        loss = counts @ np.abs(y - out) ** (1 if metric == "mae" else 2) / y.size
        variance = counts @ y**2 / y.size - (counts @ y / y.size) ** 2
        return {"rmse": np.sqrt(loss), "r2": 1 - loss / variance}.get(metric, loss)
    true, called = (np.eye(max(y.max(), out.max()) + 1)[labels] for labels in (y, out))
    hit, actual, called = counts @ (true * called), counts @ true, counts @ called
    f1, squares = 2 * hit / (actual + called), y.size**2
    scale = np.sqrt((squares - (actual**2).sum(1)) * (squares - (called**2).sum(1)))
    return {
        "accuracy": hit.sum(1) / y.size,
        "precision": hit[:, 1] / called[:, 1],
        "recall": hit[:, 1] / actual[:, 1],
        "f1": f1[:, 1],
        "macro_f1": np.nanmean(f1, 1),
        "balanced_accuracy": np.nanmean(hit / actual, 1),
        "mcc": (y.size * hit.sum(1) - (actual * called).sum(1)) / scale,
    }[metric]


PACKAGE_METRICS = {
    "accuracy": ("accuracy_score", {}),
    "precision": ("ppv_score", {}),
    "recall": ("tpr_score", {}),
    "f1": ("f1_score", {"average": "binary"}),
    "macro_f1": ("f1_score", {"average": "macro"}),
    "roc_auc": ("roc_auc_score", {}),
}


def confidenceinterval_package(metric: str, rows: dict[str, Any]) -> tuple[float, float]:
    """The package's default interval. Where it raises an error, there is no interval."""
    import confidenceinterval

    name, options = PACKAGE_METRICS[metric]
    function, output = getattr(confidenceinterval, name), rows.get("y_pred", rows.get("y_score"))
    with (
        warnings.catch_warnings(action="ignore"),
        contextlib.suppress(ArithmeticError, AssertionError, ValueError),
    ):
        low, high = function(rows["y_true"], output, **options)[1]
        return low, high
    return np.nan, np.nan
