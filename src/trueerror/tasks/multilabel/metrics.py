"""Precision, recall and their like under each of four averages; scores of whole sets; and those of rankings."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from trueerror.scoring.estimators import Ranks, Sums
from trueerror.scoring.metric import Metric, Rule, Setting, number, one_of, proportion
from trueerror.scoring.tally import Sample, Tally
from trueerror.stats.arrays import Array
from trueerror.stats.intervals.cells import ShareOfCells
from trueerror.stats.intervals.rules import BoundedMean, Proportion
from trueerror.stats.means import MeanTotals, mean_of
from trueerror.stats.ranking.rank_intervals import RankInterval, newcombe_auc, share_of_positives
from trueerror.stats.ranking.ranks import RankFormula
from trueerror.tasks.classification.ranking import AUC, PRECISION_AREA
from trueerror.tasks.multilabel.averages import LabelMean, smoothed_labels
from trueerror.tasks.multilabel.counts import Overlap, label_counts
from trueerror.tasks.multilabel.pooled import one_label, row_counts
from trueerror.tasks.multilabel.ranks import label_ranks, one_ranking
from trueerror.tasks.multilabel.sets import Counts, sets_of


class Family(NamedTuple):
    title: str
    overlap: Callable[..., Overlap]
    # What a label, or a row, needs for the score to be defined.
    needs: str


def _f_beta(beta: float = 1.0) -> Overlap:
    return Overlap(1 / (1 + beta**2), beta**2 / (1 + beta**2))


FAMILIES = {
    "f1": Family("F1", _f_beta, "true or predicted"),
    "precision": Family("precision", lambda: Overlap(1.0, 0.0), "predicted"),
    "recall": Family("recall", lambda: Overlap(0.0, 1.0), "true"),
    "jaccard": Family("Jaccard index", lambda: Overlap(1.0, 1.0), "true or predicted"),
    "fbeta": Family("F-beta", _f_beta, "true or predicted"),
}


def _as_share(tally: Tally, kind: type[Proportion], overlap: Overlap) -> Rule:
    """An F-score is no share, but rises with one in which the costlier mistake counts as a whole trial."""
    most = max(overlap)
    fp, fn = overlap.fp / most, overlap.fn / most

    def trials(n: Counts) -> Array:
        return n.tp + fp * n.fp + fn * n.fn

    if most == 1:
        share = kind(lambda n: n.tp, trials, paired=kind is Proportion and not fp)
        return Rule(Sums(tally, share.share, share))
    share = kind(lambda n: n.tp, trials, then=lambda j: j / (j + most * (1 - j)))
    return Rule(Sums(tally, share.score, share))


def _of_rows(score: Callable[[Counts], Array]) -> Tally:
    def tally(sample: Sample) -> MeanTotals:
        values = score(sets_of(sample.rows).per_row)
        return MeanTotals(lambda rows: values[rows], sample.layout)

    return tally


def row_trials(overlap: Overlap, n: Counts) -> Array:
    return n.tp + overlap.fp * n.fp + overlap.fn * n.fn


def _samples(overlap: Overlap) -> Rule:
    # A row with nothing to divide by scores 0, as in scikit-learn. A check says so.
    tally = _of_rows(lambda n: np.where(n.tp > 0, n.tp / row_trials(overlap, n), 0.0))
    return Rule(Sums(tally, mean_of, BoundedMean()))


def _over_labels(by_support: bool, overlap: Overlap) -> Rule:
    return Rule(Sums(label_counts, LabelMean(overlap, by_support), smoothed_labels))


_AVERAGES: dict[str, tuple[Callable[[Overlap], Rule], str]] = {
    "macro": (partial(_over_labels, False), "of each label, averaged so that rare labels count as much as common ones"),
    "micro": (partial(_as_share, row_counts, ShareOfCells), "of all labels pooled, so that common labels count most"),
    "weighted": (partial(_over_labels, True), "of each label, averaged by how common the label is"),
    "samples": (_samples, "of each row's set of labels, averaged over the rows"),
}  # fmt: skip


def _rule(average: Callable[[Overlap], Rule], family: Family, _: Setting, **options: Any) -> Rule:
    return average(family.overlap(**options))


def _averages() -> Iterator[Metric]:
    for name, family in FAMILIES.items():
        for kind, (average, meaning) in _AVERAGES.items():
            yield Metric(
                name=f"{kind}_{name}",
                title=f"{kind} {family.title}",
                meaning=f"The {family.title} {meaning}.",
                needs="labels",
                rule=partial(_rule, average, family),
                aliases=(f"{name}_{kind}",),
                options={"beta": number(above=0)} if name == "fbeta" else {},
                undefined_when=f"no label is {'both true and ' * (kind == 'weighted' and name == 'precision')}"
                f"{'true' if kind == 'weighted' and name != 'precision' else family.needs} in any row",
            )


_exact = _of_rows(lambda n: 1.0 * (n.fp + n.fn == 0))
_wrong_cells = ShareOfCells(lambda n: n.fp + n.fn, lambda n: n.size)

ACCURACY = Metric(
    name="accuracy",
    title="accuracy",
    meaning="The share of rows whose whole set of labels is right (subset accuracy).",
    needs="labels",
    rule=proportion(_exact, lambda n: n.amount, lambda n: n.rows, paired=True),
    aliases=("acc", "subset_accuracy"),
)
ERROR_RATE = Metric(
    name="error_rate",
    title="error rate",
    meaning="The share of rows with any label wrong.",
    needs="labels",
    rule=proportion(_exact, lambda n: n.rows - n.amount, lambda n: n.rows, paired=True),
    aliases=("error", "zero_one_loss"),
    higher_is_better=False,
)
HAMMING_LOSS = Metric(
    name="hamming_loss",
    title="Hamming loss",
    meaning="The share of wrong answers, counting one for each label of each row.",
    needs="labels",
    rule=Rule(Sums(row_counts, _wrong_cells.share, _wrong_cells)),
    higher_is_better=False,
)


def _ranked(formula: RankFormula, _: Setting, average: str = "macro") -> Rule:
    return Rule(Sums(label_ranks, LabelMean(formula, average == "weighted"), smoothed_labels))


ROC_AUC = Metric(
    name="roc_auc",
    title="ROC AUC",
    meaning="How often a row with a label scores higher for it than a row without, averaged over the labels.",
    needs="scores",
    rule=partial(_ranked, AUC),
    aliases=("auc", "auroc"),
    options={"average": one_of("macro", "weighted")},
    undefined_when="no label is true in some rows and not in others",
    chance=0.5,
)
AVERAGE_PRECISION = Metric(
    name="average_precision",
    title="average precision",
    meaning="Precision averaged over the thresholds at which a label's rows are found, and then over the labels.",
    needs="scores",
    rule=partial(_ranked, PRECISION_AREA),
    aliases=("ap", "pr_auc", "auprc"),
    options={"average": one_of("macro", "weighted")},
    undefined_when="no label is true in any row",
)
METRICS = (*_averages(), ACCURACY, ERROR_RATE, HAMMING_LOSS, ROC_AUC, AVERAGE_PRECISION)


def _of_one_label(name: str, meaning: str) -> Metric:
    family = FAMILIES[name]
    rule = _as_share(one_label, Proportion, family.overlap())
    why = f"the label is never {family.needs}"
    return Metric(name, family.title, meaning, "labels", rule, undefined_when=why, of_one_class=True)


# The table for each label.
LABEL_COUNTS = (
    _of_one_label("precision", "Of the rows that are given a label, the share that truly have it."),
    _of_one_label("recall", "Of the rows that truly have a label, the share that are given it."),
    _of_one_label("f1", "A balance of a label's precision and recall that is high only when both are."),
)
LABEL_RANKS = (
    replace(
        ROC_AUC,
        rule=Rule(Ranks(one_ranking, AUC, RankInterval(newcombe_auc))),
        undefined_when="the label is true in no row, or in all",
    ),
    replace(
        AVERAGE_PRECISION,
        rule=Rule(Ranks(one_ranking, PRECISION_AREA, RankInterval(share_of_positives))),
        undefined_when="the label is never true",
    ),
)
