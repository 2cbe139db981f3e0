"""Scores of predicted classes that count right rows, or that are about the positive class."""

from __future__ import annotations

from typing import NamedTuple

from trueerror.data.rows import Rows
from trueerror.scoring.estimators import Sums
from trueerror.scoring.metric import Metric, Rule, Setting, number, proportion
from trueerror.scoring.tally import Sample, summed
from trueerror.stats.arrays import Array
from trueerror.stats.intervals.rules import smoothed_table
from trueerror.stats.means import Mean
from trueerror.stats.tables import ClassCounts, TableFormula, TableTotals


class ConfusionCounts(NamedTuple):
    tp: Array
    fp: Array
    fn: Array
    tn: Array


def _positives(rows: Rows) -> tuple[Array, Array]:
    return rows.truth == rows.schema.positive, rows.pred == rows.schema.positive


@summed
def confusion_counts(rows: Rows) -> ConfusionCounts:
    actual, called = _positives(rows)
    return ConfusionCounts(actual & called, ~actual & called, actual & ~called, ~(actual | called))


@summed
def right_rows(rows: Rows) -> Mean:
    return Mean(rows.truth == rows.pred)


def _positive_against_rest(sample: Sample) -> TableTotals:
    actual, called = _positives(sample.rows)
    return TableTotals(actual, called, 2, sample.layout)


def _fbeta(_: Setting, beta: float = 1.0) -> Rule:
    def terms(n: ClassCounts) -> tuple[Array, Array]:
        return n.code * (1 + beta**2) * n.hit, n.code * (beta**2 * n.actual + n.called)

    return Rule(Sums(_positive_against_rest, TableFormula(terms, lambda a, b: a / b), smoothed_table))


ACCURACY = Metric(
    name="accuracy",
    title="accuracy",
    meaning="The share of rows that the model gets right.",
    needs="labels",
    rule=proportion(right_rows, lambda n: n.amount, lambda n: n.rows, paired=True),
    aliases=("acc",),
)
ERROR_RATE = Metric(
    name="error_rate",
    title="error rate",
    meaning="The share of rows that the model gets wrong.",
    needs="labels",
    rule=proportion(right_rows, lambda n: n.rows - n.amount, lambda n: n.rows, paired=True),
    aliases=("error", "zero_one_loss", "misclassification_rate"),
    higher_is_better=False,
)
PRECISION = Metric(
    name="precision",
    title="precision",
    meaning="Of the rows that the model flags, the share that are truly positive.",
    needs="labels",
    rule=proportion(confusion_counts, lambda n: n.tp, lambda n: n.tp + n.fp),
    aliases=("ppv", "positive_predictive_value"),
    undefined_when="no row is predicted positive",
    of_one_class=True,
)
RECALL = Metric(
    name="recall",
    title="recall",
    meaning="Of the truly positive rows, the share that the model finds.",
    needs="labels",
    rule=proportion(confusion_counts, lambda n: n.tp, lambda n: n.tp + n.fn, paired=True),
    aliases=("sensitivity", "tpr", "true_positive_rate"),
    undefined_when="there are no positive rows",
    of_one_class=True,
)
SPECIFICITY = Metric(
    name="specificity",
    title="specificity",
    meaning="Of the truly negative rows, the share that the model leaves alone.",
    needs="labels",
    rule=proportion(confusion_counts, lambda n: n.tn, lambda n: n.tn + n.fp, paired=True),
    aliases=("tnr", "true_negative_rate"),
    undefined_when="there are no negative rows",
    of_one_class=True,
)
FPR = Metric(
    name="fpr",
    title="false positive rate",
    meaning="Of the truly negative rows, the share that the model flags (Type I errors).",
    needs="labels",
    rule=proportion(confusion_counts, lambda n: n.fp, lambda n: n.tn + n.fp, paired=True),
    aliases=("false_positive_rate", "fall_out"),
    higher_is_better=False,
    undefined_when="there are no negative rows",
    of_one_class=True,
)
FNR = Metric(
    name="fnr",
    title="false negative rate",
    meaning="Of the truly positive rows, the share that the model misses (Type II errors).",
    needs="labels",
    rule=proportion(confusion_counts, lambda n: n.fn, lambda n: n.tp + n.fn, paired=True),
    aliases=("false_negative_rate", "miss_rate"),
    higher_is_better=False,
    undefined_when="there are no positive rows",
    of_one_class=True,
)
NPV = Metric(
    name="npv",
    title="NPV",
    meaning="Of the rows that the model leaves alone, the share that are truly negative.",
    needs="labels",
    rule=proportion(confusion_counts, lambda n: n.tn, lambda n: n.tn + n.fn),
    aliases=("negative_predictive_value",),
    undefined_when="no row is predicted negative",
    of_one_class=True,
)
F1 = Metric(
    name="f1",
    title="F1",
    meaning="A balance of precision and recall that is high only when both are.",
    needs="labels",
    # Jaccard's index is a plain proportion, and F1 rises with it.
    rule=proportion(
        confusion_counts, lambda n: n.tp, lambda n: n.tp + n.fp + n.fn, then=lambda j: 2 * j / (1 + j)
    ),
    aliases=("f_measure", "dice"),
    undefined_when="no row is positive or predicted positive",
    of_one_class=True,
)
FBETA = Metric(
    name="fbeta",
    title="F-beta",
    meaning="A balance of precision and recall in which recall counts beta times as much.",
    needs="labels",
    rule=_fbeta,
    aliases=("f_beta",),
    options={"beta": number(above=0)},
    undefined_when="no row is positive or predicted positive",
    of_one_class=True,
)
JACCARD = Metric(
    name="jaccard",
    title="Jaccard index",
    meaning="Of the rows that are positive or flagged, the share that are both.",
    needs="labels",
    rule=proportion(confusion_counts, lambda n: n.tp, lambda n: n.tp + n.fp + n.fn),
    aliases=("iou",),
    undefined_when="no row is positive or predicted positive",
    of_one_class=True,
)
