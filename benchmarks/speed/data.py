"""The data and the peers' work for the speed benchmark."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path

import numpy as np
import polars as pl
from scipy.special import expit

from benchmarks.scenarios import Array

NINE = ["roc_auc", "average_precision", "log_loss", "brier", "accuracy", "precision", "recall", "f1", "mcc"]
MANY_CLASSES = ["accuracy", "balanced_accuracy", "macro_f1", "mcc", "kappa"]
NUMBERS = ["rmse", "mae", "mse", "r2", "mape"]


def binary(rows: int, seed: int = 0, truth: Array | None = None) -> tuple[Array, Array, Array]:
    """The truth, and one model's predictions and scores."""
    rng = np.random.default_rng(seed)
    truth = (rng.random(rows) < 0.35).astype(np.int64) if truth is None else truth
    score = expit(rng.standard_normal(rows) + 1.2 * truth - 1.0)
    return truth, (score >= 0.5).astype(np.int64), score


def many_classes(rows: int, names: bool) -> tuple[Array, Array]:
    rng = np.random.default_rng(0)
    truth = rng.integers(0, 1000, rows)
    pred = np.where(rng.random(rows) < 0.8, truth, rng.integers(0, 1000, rows))
    labels = np.array([f"class_{code}" for code in range(1000)]) if names else np.arange(1000)
    return labels[truth], labels[pred]


def numbers(rows: int) -> tuple[Array, Array]:
    rng = np.random.default_rng(0)
    truth = rng.normal(100, 10, rows)
    return truth, truth + 3 * rng.standard_normal(rows)


def write_parquet(folder: Path, rows: int) -> Path:
    """One file, written without ever holding all of it."""
    parts = [folder / f"part-{start}.parquet" for start in range(0, rows, 1_000_000)]
    for seed, part in enumerate(parts):
        truth, _, score = binary(min(1_000_000, rows - 1_000_000 * seed), seed)
        pl.DataFrame({"y": truth, "p": score}).write_parquet(part)
    pl.scan_parquet(parts).sink_parquet(path := folder / f"{rows}.parquet")
    for part in parts:
        part.unlink()
    return path


def scikit_learn(
    names: list[str], truth: Array, pred: Array, score: Array | None = None, **weights: Array
) -> list[float]:
    from sklearn import metrics as m

    from_scores = {
        "roc_auc": m.roc_auc_score,
        "average_precision": m.average_precision_score,
        "log_loss": m.log_loss,
        "brier": m.brier_score_loss,
    }
    from_predictions: dict[str, Callable[..., float]] = {
        "accuracy": m.accuracy_score,
        "precision": m.precision_score,
        "recall": m.recall_score,
        "f1": m.f1_score,
        "mcc": m.matthews_corrcoef,
        "balanced_accuracy": m.balanced_accuracy_score,
        "macro_f1": lambda y, p: m.f1_score(y, p, average="macro"),
        "kappa": m.cohen_kappa_score,
        "rmse": m.root_mean_squared_error,
        "mae": m.mean_absolute_error,
        "mse": m.mean_squared_error,
        "r2": m.r2_score,
        "mape": m.mean_absolute_percentage_error,
    }
    return [
        from_scores[n](truth, score, **weights)
        if n in from_scores
        else from_predictions[n](truth, pred, **weights)
        for n in names
    ]


def rapidstats(truth: Array, pred: Array, score: Array) -> list[float]:
    """It has no log loss, so that one is a line of NumPy."""
    from rapidstats import metrics as m

    table = m.confusion_matrix(truth, pred)
    log_loss = -np.log(np.where(truth == 1, score, 1 - score)).mean()
    ranked = m.roc_auc(truth, score), m.average_precision(truth, score), log_loss, m.brier_loss(truth, score)
    return [*ranked, table.acc, table.precision, table.tpr, table.fbeta, table.mcc]


def floor(truth: Array, pred: Array, score: Array) -> None:
    """The least that exact ranking metrics can cost: one sort, and one pass over each column."""
    np.sort(score), truth.sum(), pred.sum(), np.log(score).sum()
