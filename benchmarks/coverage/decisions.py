"""Simulations of the decisions: false wins, power, planned sizes and thresholds. Figures are percentages."""

from __future__ import annotations

import numpy as np
from scipy.special import expit, ndtr, ndtri

import trueerror as te
from benchmarks import simulate
from benchmarks.scenarios import Array, Design, score_pair


def _classifiers(
    rng: np.random.Generator, rows: int, accuracies: dict[str, float], overlap: float
) -> dict[str, Array]:
    truth, shared = rng.integers(0, 2, rows), np.sqrt(overlap) * rng.standard_normal(rows)

    def predictions(accuracy: float) -> Array:
        right = shared + np.sqrt(1 - overlap) * rng.standard_normal(rows) < ndtri(accuracy)
        return np.where(right, truth, 1 - truth)

    return {"y_true": truth, **{name: predictions(accuracy) for name, accuracy in accuracies.items()}}


def false_wins_among_ten(count: int) -> float:
    rng, equal = np.random.default_rng(1), {f"m{i}": 0.8 for i in range(10)}
    sets = [_classifiers(rng, 500, equal, 0.6) for _ in range(count)]
    return simulate.wins(simulate.verdicts("accuracy", sets, list(equal)))


def accuracy_power(rows: int, gap: float, count: int) -> tuple[float, float]:
    """Of the default test, and of McNemar's exact test, on the same draws."""
    rng = np.random.default_rng(2)
    sets = [_classifiers(rng, rows, {"a": 0.7, "b": 0.7 + gap}, 0.6) for _ in range(count)]
    ours, exact = (simulate.verdicts("accuracy", sets, method=method) for method in ("auto", "mcnemar"))
    return simulate.wins(ours), simulate.wins(exact)


def planned_power(score: float, gap: float, power: float, count: int) -> float:
    """The power that a size planned from numbers really has."""
    rng, rows = np.random.default_rng(3), te.plan(score=score, gap=gap, power=power).rows
    sets = [_classifiers(rng, rows, {"a": score, "b": score + gap}, 0.0) for _ in range(count)]
    return simulate.wins(simulate.verdicts("accuracy", sets))


def piloted_power(count: int, groups: int = 2000) -> float:
    """The same for an AUC gap in grouped rows, planned from a pilot comparison."""
    rng = np.random.default_rng(4)

    def draw(size: int) -> dict[str, Array]:
        rows = score_pair("pilot", "roc_auc", Design(5 * size, size), 0.35, 0.8).draw(rng)
        # Raising every positive's log odds by this much lifts the AUC from 0.8 to 0.84.
        lift = 2 * ndtri(0.8) * (ndtri(0.84) - ndtri(0.8)) * rows["y_true"]
        return {**rows, "b": expit(np.log(rows["b"] / (1 - rows["b"])) + lift)}

    pilot = draw(groups)
    race = te.compare(pilot["y_true"], y_score={name: pilot[name] for name in "ab"}, groups=pilot["groups"])
    needed = te.plan(race, gap=0.04).groups
    return simulate.wins(simulate.verdicts("roc_auc", [draw(needed) for _ in range(count)]))


def thresholds(count: int, design: Design, constraint: str | None) -> tuple[float, float]:
    """How often the chosen threshold truly meets its constraint, and its main score's interval covers."""
    rng, met, covered = np.random.default_rng(5), 0, 0
    costs = {"fn": 5, "fp": 1} if constraint is None else None
    for _ in range(count):
        truth = design.classes(rng, (0.7, 0.3))
        rows = design.pack(y_true=truth, y_score=1.5 * truth + design.noise(rng))
        chosen = te.choose_threshold(**rows, costs=costs, constraint=constraint)
        recall, fpr = ndtr(1.5 - chosen.threshold), ndtr(-chosen.threshold)
        true = {"recall": recall, "specificity": 1 - fpr, "cost": 1.5 * (1 - recall) + 0.7 * fpr}
        true["precision"] = 0.3 * recall / (0.3 * recall + 0.7 * fpr)
        name, _, bound = (constraint or "recall>=0").partition(">=")
        main = chosen.estimate()
        met += true[name] >= float(bound)
        covered += main.low <= true[main.metric] <= main.high
    return 100 * met / count, 100 * covered / count
