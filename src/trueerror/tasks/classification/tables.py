"""Scores of the whole confusion table, for any number of classes."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from trueerror.scoring.estimators import Sums
from trueerror.scoring.metric import Metric, Rule, number, proportion
from trueerror.scoring.tally import Sample
from trueerror.stats.arrays import Array
from trueerror.stats.intervals.rules import smoothed_table
from trueerror.stats.tables import ClassCounts, TableFormula, TableTotals
from trueerror.tasks.classification.counts import ACCURACY, right_rows

PerClass = Callable[[ClassCounts], Array]

_POOLED = proportion(right_rows, lambda n: n.amount, lambda n: n.rows)


def class_counts(sample: Sample) -> TableTotals:
    rows = sample.rows
    return TableTotals(rows.truth, rows.pred, max(len(rows.schema.classes), 2), sample.layout)


def _share(part: Array, whole: Array) -> Array:
    # Inside an average a class with nothing to divide by counts as 0: leaving it out would flatter.
    return np.where(whole > 0, part / whole, 0.0)


def _recall(n: ClassCounts) -> Array:
    return _share(n.hit, n.actual)


def _fbeta(n: ClassCounts, beta: float = 1.0) -> Array:
    return _share((1 + beta**2) * n.hit, beta**2 * n.actual + n.called)


_PER_CLASS: dict[str, tuple[str, Callable[..., Array]]] = {
    "precision": ("precision", lambda n: _share(n.hit, n.called)),
    "recall": ("recall", _recall),
    "f1": ("F1", _fbeta),
    "fbeta": ("F-beta", _fbeta),
    "jaccard": ("Jaccard index", lambda n: _share(n.hit, n.actual + n.called - n.hit)),
}
# Pooled over the classes, a wrong row is both a false positive and a false negative.
_POOLED_JACCARD = proportion(
    right_rows, lambda n: n.amount, lambda n: n.rows, then=lambda right: right / (2 - right)
)


def _average(score: PerClass, weight: PerClass) -> Rule:
    formula = TableFormula(
        lambda n: (score(n) * weight(n), weight(n)), lambda total, weights: total / weights
    )
    return Rule(Sums(class_counts, formula, smoothed_table))


def _averages(name: str) -> tuple[Metric, Metric, Metric]:
    title, score = _PER_CLASS[name]

    def by(weight: PerClass) -> Callable[..., Rule]:
        return lambda _, **options: _average(partial(score, **options), weight)

    macro = Metric(
        name=f"macro_{name}",
        title=f"macro {title}",
        meaning=f"The {title} of each class, averaged so that rare classes count as much as common ones.",
        needs="labels",
        rule=by(lambda n: n.actual + n.called > 0),
        options={"beta": number(above=0)} if name == "fbeta" else {},
        aliases=(f"{name}_macro",),
        rewards_guessing=True,
    )
    weighted = replace(
        macro,
        name=f"weighted_{name}",
        title=f"weighted {title}",
        meaning=f"The {title} of each class, averaged by how common the class is.",
        rule=_POOLED if name == "recall" else by(lambda n: n.actual),
        aliases=(f"{name}_weighted",),
    )
    micro = replace(
        ACCURACY,
        name=f"micro_{name}",
        title=f"micro {title}",
        meaning=f"The {title} of all classes pooled{'' if name == 'jaccard' else ', which equals accuracy'}.",
        rule=_POOLED_JACCARD if name == "jaccard" else _POOLED,
        options=macro.options,
        aliases=(f"{name}_micro",),
    )
    return macro, weighted, micro


AVERAGES = tuple(metric for name in _PER_CLASS for metric in _averages(name))


def _agreement_terms(n: ClassCounts) -> tuple[Array, ...]:
    return n.hit, n.actual, n.actual * n.called, n.actual + n.called > 0


def _kappa(hits: Array, rows: Array, by_chance: Array, classes: Array) -> Array:
    return np.where(classes > 1, (rows * hits - by_chance) / (rows * rows - by_chance), np.nan)


def _correlation_terms(n: ClassCounts) -> tuple[Array, ...]:
    return n.hit, n.actual, n.actual * n.called, n.actual**2, n.called**2, n.actual > 0, n.called > 0


def _mcc(
    hits: Array, rows: Array, by_chance: Array, actual2: Array, called2: Array, true: Array, called: Array
) -> Array:
    scale = np.sqrt(rows * rows - actual2) * np.sqrt(rows * rows - called2)
    # Counting the classes is exact where a difference of weighted sums is not.
    return np.where((true > 1) & (called > 1), (rows * hits - by_chance) / scale, np.nan)


BALANCED_ACCURACY = Metric(
    name="balanced_accuracy",
    title="balanced accuracy",
    meaning="The share of each class that the model gets right, averaged over the classes.",
    needs="labels",
    rule=_average(_recall, lambda n: n.actual > 0),
    aliases=("bal_accuracy",),
)
MCC = Metric(
    name="mcc",
    title="MCC",
    meaning="Matthews' correlation of predictions with the truth: 0 is chance and 1 is perfect.",
    needs="labels",
    rule=Rule(Sums(class_counts, TableFormula(_correlation_terms, _mcc), smoothed_table), (-1.0, 1.0)),
    aliases=("matthews_corrcoef", "matthews"),
    undefined_when="the truth or the predictions hold only one class",
    chance=0.0,
)
KAPPA = Metric(
    name="kappa",
    title="kappa",
    meaning="Cohen's agreement with the truth beyond chance: 0 is chance and 1 is perfect.",
    needs="labels",
    rule=Rule(Sums(class_counts, TableFormula(_agreement_terms, _kappa), smoothed_table), (-1.0, 1.0)),
    aliases=("cohen_kappa", "cohens_kappa"),
    undefined_when="the truth and the predictions hold only one class",
    chance=0.0,
)
