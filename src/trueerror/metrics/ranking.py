"""Scores of how well the model orders the rows."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import permutations

import numpy as np

from trueerror.data.rows import Array, Rows
from trueerror.errors import InputError
from trueerror.metrics.metric import (
    Mean,
    Metric,
    Rule,
    Sample,
    Setting,
    one_of,
    proportion,
    summed,
    whole_number,
)
from trueerror.stats.ladder import Ladder
from trueerror.stats.rank_intervals import RankInterval, newcombe_auc, share_of_positives
from trueerror.stats.ranks import AveragedRanks, RankFormula, Ranking, RankTotals

# One-against-one sorts every pair of classes.
MOST_PAIRED_CLASSES = 100


def _of_class(sample: Sample, code: int, aligned: bool) -> RankTotals:
    rows = sample.rows
    score = rows.score if rows.score.ndim == 1 else rows.score[:, code]
    return RankTotals(score, rows.truth == code, sample.layout, aligned)


def ranking(sample: Sample) -> Ranking:
    """The positive class against the rest or, where there is none, each class in turn."""
    rows, layout = sample.rows, sample.layout
    if rows.schema.positive is not None:
        return _of_class(sample, rows.schema.positive, sample.aligned)

    def parts() -> Iterator[tuple[slice, RankTotals]]:
        for code in np.unique(rows.truth):
            yield slice(None), _of_class(Sample(rows, layout), code, aligned=True)

    return AveragedRanks(parts, rows.truth, layout)


def _pairwise_ranking(sample: Sample) -> Ranking:
    rows, layout = sample.rows, sample.layout

    def parts() -> Iterator[tuple[Array, RankTotals]]:
        for code, other in permutations(np.unique(rows.truth), 2):
            pair = np.flatnonzero((rows.truth == code) | (rows.truth == other))
            yield (
                pair,
                RankTotals(rows.score[pair, code], rows.truth[pair] == code, layout[pair], aligned=True),
            )

    return AveragedRanks(parts, rows.truth, layout)


def _pairs_won(ladder: Ladder) -> float:
    lost = (
        np.einsum("i,i", ladder.positives, ladder.passed)
        - (ladder.positives[ladder.tied_at] * ladder.tied).sum() / 2
    )
    return ladder.class_totals[0] * ladder.class_totals[1] - lost


def _placements(ladder: Ladder) -> Array:
    """The negatives under each positive and the positives over each negative; a tie counts half."""
    under = ladder.class_totals[1] - ladder.passed
    under[ladder.tied_at] += ladder.tied / 2
    tied = ladder.found[ladder.tied_at] - ladder.positives[ladder.tied_at] / 2
    return np.concatenate([under, [0.0], ladder.found, tied])


def _precision_sum(ladder: Ladder) -> float:
    return np.einsum("i,i", ladder.positives, ladder.precision)


def _precision_gains(ladder: Ladder) -> Array:
    """A row's own precision, if it is positive, and what it does to the precision of every rung under it."""
    seen = ladder.found + ladder.passed
    others = seen - seen / ladder.rows_seen
    per_row = np.divide(1.0, others, out=np.zeros_like(others), where=others > 0)
    lifts, drops = (1 - ladder.precision) * per_row, ladder.precision * per_row
    lifted, dropped = (np.cumsum((ladder.positives * effect)[::-1])[::-1] for effect in (lifts, drops))
    own = ladder.precision - lifts * (seen - others)
    return np.concatenate([own + lifted, -dropped, [0.0], -dropped[ladder.tied_at]])


AUC = RankFormula(_pairs_won, _placements, lambda positives, negatives: positives * negatives, pairwise=True)
_AVERAGE_PRECISION = RankFormula(
    _precision_sum, _precision_gains, lambda positives, _: positives, pairwise=False
)


def _roc_auc(setting: Setting, multi_class: str = "ovr") -> Rule:
    classes = len(setting.dataset.schema.classes)
    pairwise = multi_class == "ovo" and classes > 2
    if pairwise and classes > MOST_PAIRED_CLASSES:
        raise InputError(
            f"One-against-one AUC takes up to {MOST_PAIRED_CLASSES} classes, and there are {classes:,}. "
            "Use 'roc_auc', which sets each class against the rest."
        )
    return Rule(_pairwise_ranking if pairwise else ranking, AUC, RankInterval(newcombe_auc))


def _top_k_accuracy(setting: Setting, k: int = 2) -> Rule:
    classes = len(setting.dataset.schema.classes)
    if k >= classes or classes == 2:
        advice = (
            "Use 'accuracy'." if classes == 2 else f"Choose a k below {classes}, as in 'top_k_accuracy:k=2'."
        )
        raise InputError(f"Top-{k} accuracy says nothing about {classes} classes. {advice}")

    @summed
    def in_top(rows: Rows) -> Mean:
        own = np.take_along_axis(rows.score, rows.truth[:, None], 1)
        ahead, level = (rows.score > own).sum(1), (rows.score == own).sum(1)
        # Tied classes share the places that are left, so that the order of the columns does not matter.
        return Mean(np.clip((k - ahead) / level, 0.0, 1.0))

    return proportion(in_top, lambda n: n.amount, lambda n: n.rows)


ROC_AUC = Metric(
    name="roc_auc",
    title="ROC AUC",
    meaning="How often a positive row gets a higher score than a negative one: 0.5 is chance.",
    needs="scores",
    rule=_roc_auc,
    aliases=("auc", "auroc", "roc_auc_ovr", "c_statistic"),
    options={"multi_class": one_of("ovr", "ovo")},
    undefined_when="the truth holds only one class",
    chance=0.5,
)
AVERAGE_PRECISION = Metric(
    name="average_precision",
    title="average precision",
    meaning="Precision averaged over the thresholds at which each positive row is found.",
    needs="scores",
    rule=Rule(ranking, _AVERAGE_PRECISION, RankInterval(share_of_positives)),
    aliases=("ap", "pr_auc", "auprc"),
    undefined_when="there are no positive rows",
)
TOP_K_ACCURACY = Metric(
    name="top_k_accuracy",
    title="top-k accuracy",
    meaning="The share of rows whose true class is among the k likeliest (2 unless k is given).",
    needs="scores",
    rule=_top_k_accuracy,
    aliases=("top_k",),
    options={"k": whole_number(1)},
)
