"""Simulated test sets for the other metrics, for sample weights, and for other levels."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
from scipy.special import ndtr, ndtri, softmax

from benchmarks.scenarios import ERRORS, SCENARIOS, Array, Design, Scenario, labels, regression, scores

BINARY, RARE, THREE = (0.65, 0.35), (0.975, 0.025), (0.5, 0.3, 0.2)
GROUPS, UNEQUAL, MANY = Design(450, 15), Design(450, 15, 1.0), Design(1000, 100, 1.0)
MISS_COSTS_20 = np.array([[0.0, 1.0], [20.0, 0.0]])
THREE_COSTS = np.array([[0.0, 1.0, 4.0], [5.0, 0.0, 1.0], [20.0, 5.0, 0.0]])


class Crowd(Design):
    """So many classes that some have no rows."""

    def classes(self, rng: np.random.Generator, shares: Sequence[float]) -> Array:
        return rng.choice(len(shares), self.rows, p=shares)


def _with(scenario: Scenario, **arguments: object) -> Scenario:
    return replace(scenario, draw=lambda rng: {**scenario.draw(rng), **arguments})


def from_table(
    name: str, metric: str, design: Design, shares: Sequence[float], recalls: Sequence[float],
    score: Callable[[Array], float],
) -> Scenario:  # fmt: skip
    """``score`` maps the population's confusion table to the true value."""
    recall = np.asarray(recalls)[:, None]
    rates = np.where(np.eye(len(shares), dtype=bool), recall, (1 - recall) / (len(shares) - 1))
    truth = float(score(np.asarray(shares)[:, None] * rates))
    return replace(labels(name, "accuracy", design, shares, recalls), metric=metric, truth=truth)


def fbeta(
    name: str, beta: float, design: Design, shares: Sequence[float], recalls: Sequence[float]
) -> Scenario:
    def score(table: Array) -> float:
        return (1 + beta**2) * table[1, 1] / (beta**2 * table[1].sum() + table[:, 1].sum())

    return from_table(name, f"fbeta:beta={beta:g}", design, shares, recalls, score)


def kappa(name: str, design: Design, shares: Sequence[float], recalls: Sequence[float]) -> Scenario:
    def score(table: Array) -> float:
        chance = table.sum(0) @ table.sum(1)
        return (table.trace() - chance) / (1 - chance)

    return from_table(name, "kappa", design, shares, recalls, score)


def cost(
    name: str, costs: Array, design: Design, shares: Sequence[float], recalls: Sequence[float]
) -> Scenario:
    return _with(from_table(name, "cost", design, shares, recalls, lambda t: (t * costs).sum()), costs=costs)


def multiclass_auc(name: str, metric: str, design: Design, shares: Sequence[float], auc: float) -> Scenario:
    """Each class's score is normal, and higher by one shift on its own rows, so every pair has one AUC."""

    def draw(rng: np.random.Generator) -> dict[str, Array]:
        y = design.classes(rng, shares)
        shared = design.noise(rng)[:, None] * np.where(np.eye(len(shares))[y], 1, -1)
        own = np.stack([design.noise(rng) for _ in shares], axis=1)
        latent = np.sqrt(0.3) * shared + np.sqrt(0.7) * own + np.sqrt(2) * ndtri(auc) * np.eye(len(shares))[y]
        return design.pack(y_true=y, y_score=latent)

    return Scenario(name, metric, draw, auc)


def top_two(name: str, design: Design, accuracy: float) -> Scenario:
    def draw(rng: np.random.Generator) -> dict[str, Array]:
        y = design.classes(rng, THREE)
        shift = np.where(design.noise(rng) < ndtri(accuracy), 9.0, -9.0)[:, None] * np.eye(3)[y]
        return design.pack(y_true=y, y_score=softmax(shift + rng.random((y.size, 3)), axis=1))

    return Scenario(name, "top_k_accuracy", draw, accuracy)


def median(name: str, design: Design, errors: str) -> Scenario:
    quantiles = ndtri((np.arange(200_000) + 0.5) / 200_000)
    truth = float(np.median(np.abs(ERRORS[errors](quantiles))))
    return replace(regression(name, "mae", design, errors), metric="median_ae", truth=truth)


def mape(name: str, design: Design, spread: float) -> Scenario:
    """Normal errors of a fixed size on a lognormal target, so small targets give large ratios."""

    def draw(rng: np.random.Generator) -> dict[str, Array]:
        y = np.exp(spread * design.noise(rng))
        return design.pack(y_true=y, y_pred=y + 0.1 * design.noise(rng))

    return Scenario(name, "mape", draw, 0.1 * np.sqrt(2 / np.pi) * np.exp(spread**2 / 2))


def ratings(name: str, design: Design, shares: Sequence[float]) -> Scenario:
    def draw(rng: np.random.Generator) -> dict[str, Array]:
        return design.pack(grades=1.0 + np.searchsorted(np.cumsum(shares)[:-1], ndtr(design.noise(rng))))

    return Scenario(name, "mean", draw, float(np.arange(1, 6) @ np.asarray(shares)))


def weighted(base: Scenario, spread: float) -> Scenario:
    """Lognormal weights that have nothing to do with the rows, and so leave the true score alone."""

    def draw(rng: np.random.Generator) -> dict[str, Array]:
        rows = base.draw(rng)
        return {**rows, "sample_weight": np.exp(spread * rng.standard_normal(len(rows["y_true"])))}

    return replace(base, name=f"{base.name}, weights", draw=draw)


def undersampled(
    base: Scenario, kept: float, chosen: Callable[[dict[str, Array]], Array], what: str
) -> Scenario:
    """Only a share of the chosen rows is kept, each weighted to stand for the rest."""

    def draw(rng: np.random.Generator) -> dict[str, Array]:
        rows = base.draw(rng)
        chance = np.where(chosen(rows), kept, 1.0)
        keep = rng.random(chance.size) < chance
        return {name: column[keep] for name, column in {**rows, "sample_weight": 1 / chance}.items()}

    return replace(base, name=f"{base.name}, {kept:.0%} of {what} kept", draw=draw)


def _case_control(base: Scenario) -> Scenario:
    return undersampled(base, 0.1, lambda rows: rows["y_true"] == 0, "negatives")


def _unflagged(base: Scenario) -> Scenario:
    return undersampled(base, 0.1, lambda rows: rows["y_pred"] == 0, "unflagged")


_BY_NAME = {scenario.name: scenario for scenario in SCENARIOS}
_SCREEN = (Design(2000), (0.95, 0.05), (0.95, 0.8))

MORE: list[Scenario] = [
    fbeta("f2, 100 rows", 2, Design(100), BINARY, (0.85, 0.75)),
    fbeta("f2, 5 positives in 1000", 2, Design(1000), (0.995, 0.005), (0.997, 0.6)),
    fbeta("f0.5 near 1, 100 rows", 0.5, Design(100), BINARY, (0.985, 0.97)),
    fbeta("f2, 15 groups", 2, GROUPS, BINARY, (0.85, 0.75)),
    kappa("kappa, 30 rows", Design(30), BINARY, (0.85, 0.75)),
    kappa("kappa, 25 positives in 1000", Design(1000), RARE, (0.985, 0.7)),
    kappa("kappa, 3 classes, 15 unequal groups", UNEQUAL, THREE, (0.85, 0.75, 0.6)),
    from_table("macro precision, 100 rows", "macro_precision", Design(100), THREE, (0.85, 0.75, 0.6),
               lambda t: (np.diag(t) / t.sum(0)).mean()),
    from_table("weighted f1, 100 rows", "weighted_f1", Design(100), THREE, (0.85, 0.75, 0.6),
               lambda t: t.sum(1) @ (2 * np.diag(t) / (t.sum(0) + t.sum(1)))),
    labels("macro f1, 100 classes, 500 rows", "macro_f1", Crowd(500), [0.01] * 100, [0.7] * 100),
    labels("macro f1, 300 classes, 3000 rows", "macro_f1", Crowd(3000), [1 / 300] * 300, [0.7] * 300),
    cost("cost, 100 rows", MISS_COSTS_20, Design(100), BINARY, (0.85, 0.75)),
    cost("cost, 25 positives in 1000", MISS_COSTS_20, Design(1000), RARE, (0.985, 0.9)),
    cost("cost, 5 positives in 1000", MISS_COSTS_20, Design(1000), (0.995, 0.005), (0.997, 0.6)),
    cost("cost, 15 groups", MISS_COSTS_20, GROUPS, BINARY, (0.85, 0.9)),
    cost("cost, 3 classes, 100 rows", THREE_COSTS, Design(100), THREE, (0.85, 0.75, 0.8)),
    multiclass_auc("auc, 3 classes, 30 rows", "roc_auc", Design(30), THREE, 0.8),
    multiclass_auc("auc 0.98, 3 classes, 60 rows", "roc_auc", Design(60), THREE, 0.98),
    multiclass_auc("auc, 3 classes, one rare, 300 rows", "roc_auc", Design(300), (0.6, 0.38, 0.02), 0.85),
    multiclass_auc("auc, 3 classes, 15 unequal groups", "roc_auc", UNEQUAL, THREE, 0.8),
    multiclass_auc("auc one against one, 100 rows", "roc_auc:multi_class=ovo", Design(100), THREE, 0.85),
    top_two("top-2 accuracy, 100 rows", Design(100), 0.95),
    median("median error, 30 rows", Design(30), "lognormal"),
    median("median error, 1000 rows", Design(1000), "t3"),
    median("median error, 15 unequal groups", UNEQUAL, "laplace"),
    mape("mape, 30 rows", Design(30), 0.5),
    mape("mape, wide target, 300 rows", Design(300), 1.0),
    mape("mape, 100 unequal groups", MANY, 0.5),
    ratings("ratings, 30 items", Design(30), (0.03, 0.0, 0.02, 0.25, 0.7)),
    ratings("ratings, 15 groups", GROUPS, (0.1, 0.1, 0.2, 0.3, 0.3)),
    weighted(_BY_NAME["accuracy, 30 rows"], 1.0),
    weighted(_BY_NAME["accuracy, 1000 rows"], 1.5),
    weighted(_BY_NAME["recall, 15 groups"], 1.0),
    weighted(_BY_NAME["f1 0.97, 100 rows"], 1.0),
    weighted(_BY_NAME["balanced accuracy, 100 rows"], 1.0),
    weighted(_BY_NAME["macro f1, 100 unequal groups"], 1.0),
    weighted(_BY_NAME["auc, 1000 rows"], 1.0),
    weighted(_BY_NAME["auc 0.98, 30 rows"], 1.0),
    weighted(_BY_NAME["average precision, 100 rows"], 1.0),
    weighted(_BY_NAME["log loss, overconfident, 100 rows"], 1.0),
    weighted(_BY_NAME["rmse, 30 rows"], 1.0),
    weighted(_BY_NAME["mae, 100 unequal groups"], 1.0),
    weighted(median("median error, 100 rows", Design(100), "laplace"), 1.0),
    _case_control(labels("precision", "precision", *_SCREEN)),
    _case_control(labels("f1", "f1", *_SCREEN)),
    _case_control(labels("mcc", "mcc", *_SCREEN)),
    _case_control(scores("brier", "brier", Design(2000), 0.05, 0.85)),
]  # fmt: skip

# The rows that would move the score most are heavy and often absent. The product must warn instead.
MORE_HARD: list[Scenario] = [
    _case_control(labels("precision near 1", "precision", Design(2000), (0.95, 0.05), (0.995, 0.8))),
    _case_control(scores("average precision", "average_precision", Design(2000), 0.05, 0.85)),
    _unflagged(labels("recall", "recall", *_SCREEN)),
    _unflagged(labels("balanced accuracy", "balanced_accuracy", *_SCREEN)),
]
