"""Scores of how well the model orders the rows."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import permutations

import numpy as np

from trueerror.data.rows import Rows
from trueerror.errors import InputError
from trueerror.scoring.estimators import Ranks
from trueerror.scoring.metric import Metric, Rule, Setting, one_of, proportion, whole_number
from trueerror.scoring.tally import Sample, summed
from trueerror.stats.arrays import Array
from trueerror.stats.means import Mean
from trueerror.stats.ranking.averaged_ranks import AveragedRanks, WeightedRanks
from trueerror.stats.ranking.plain_ranks import one_ranking
from trueerror.stats.ranking.rank_intervals import RankInterval, newcombe_auc, share_of_positives
from trueerror.stats.ranking.ranks import Gains, RankFormula, RankTotals, RowRanks
from trueerror.stats.ranking.steps import Steps

# One-against-one sorts every pair of classes.
MOST_PAIRED_CLASSES = 100


@dataclass(frozen=True)
class Contests:
    """The tally of a ranking metric: which classes are set against which."""

    pairwise: bool = False
    # Of many classes, scikit-learn's scorers rank by decision values for average precision, but not for ROC AUC.
    by_decisions: bool = False
    # Whether each ranking counts by the rows of its classes.
    weighted: bool = False

    def of(self, rows: Rows) -> list[tuple[int, int | None]]:
        """Each positive class, with the one class that it faces or None for all the rest."""
        if rows.schema.positive is not None and self.is_single(rows):
            return [(rows.schema.positive, None)]
        present = np.flatnonzero(np.bincount(rows.truth)).tolist()
        return list(permutations(present, 2)) if self.pairwise else [(code, None) for code in present]

    def is_single(self, rows: Rows) -> bool:
        return rows.schema.positive is not None and not (self.pairwise or self.weighted)

    def __call__(self, sample: Sample) -> RankTotals:
        rows, layout, contests = sample.rows, sample.layout, self.of(sample.rows)
        if len(rows.decisions) and (self.by_decisions or rows.score.ndim == 1):
            rows = replace(rows, score=rows.decisions)
        if self.is_single(rows):
            return one_ranking(*contest(rows, *contests[0])[1:], layout, sample.aligned)

        # The classes' shifts are added row by row.
        layout = replace(layout, alike=None)

        def parts() -> Iterator[tuple[slice | Array, RowRanks]]:
            for chosen, score, positive in (contest(rows, *pair) for pair in contests):
                yield (
                    chosen,
                    RowRanks(score, positive, layout if isinstance(chosen, slice) else layout[chosen]),
                )

        if self.weighted:
            classes = [[code for code in pair if code is not None] for pair in contests]
            return WeightedRanks(parts, rows.truth, layout, classes)
        return AveragedRanks(parts, rows.truth, layout)


def contest(rows: Rows, code: int, other: int | None) -> tuple[slice | Array, Array, Array]:
    """The rows that take part, their scores for the positive class, and which of them are positive."""
    chosen = slice(None) if other is None else np.flatnonzero((rows.truth == code) | (rows.truth == other))
    return (
        chosen,
        (rows.score if rows.score.ndim == 1 else rows.score[:, code])[chosen],
        rows.truth[chosen] == code,
    )


ranking = Contests()


def _pairs_won(steps: Steps) -> Array:
    return steps.slices.dot(steps.positives, _negatives_under(steps))


def _negatives_under(steps: Steps) -> Array:
    under = steps.slices.at(steps.class_totals[1]) - steps.passed
    under[steps.shape.tied_at] += steps.tied / 2
    return under


def _placements(steps: Steps) -> Gains:
    """The negatives under each positive and the positives over each negative. A tie counts half."""
    over, tied_at = steps.found - steps.positives, steps.shape.tied_at
    return Gains(_negatives_under(steps), over, over[tied_at] + steps.positives[tied_at] / 2)


def _precision_sum(steps: Steps) -> Array:
    return steps.slices.dot(steps.positives, steps.precision)


def _precision_gains(steps: Steps) -> Gains:
    """A row's own precision, if it is positive, and what it does to the precision of every step under it."""
    seen, typical, slices = steps.found + steps.passed, steps.typical_row(), steps.slices
    others = seen - typical
    # A step that is alone at the top has no precision left to change.
    if others.min(initial=np.inf) <= 1e-9 * steps.class_totals.sum():
        others[others <= 1e-9 * seen] = np.inf
    share = np.divide(-1.0, others, out=others)
    drops = steps.precision * share
    lifts = np.subtract(drops, share, out=share)
    effects = steps.positives * lifts, np.multiply(steps.positives, drops, out=drops)
    upward = np.array([slices.sum(effect) for effect in effects])
    lifted, dropped = map(slices.remaining, effects)
    lifts *= typical
    lifted += np.subtract(steps.precision, lifts, out=lifts)
    return Gains(lifted, dropped, dropped[steps.shape.tied_at], upward)


AUC = RankFormula(_pairs_won, _placements, lambda positives, negatives: positives * negatives, pairwise=True)
PRECISION_AREA = RankFormula(_precision_sum, _precision_gains, lambda positives, _: positives, pairwise=False)


class _InMemory(Ranks):
    @property
    def in_batches(self) -> bool:
        return False


def _roc_auc(setting: Setting, multi_class: str = "ovr", average: str = "macro") -> Rule:
    classes = len(setting.dataset.schema.classes)
    pairwise = multi_class == "ovo" and classes > 2
    if pairwise and classes > MOST_PAIRED_CLASSES:
        raise InputError(
            f"One-against-one AUC takes up to {MOST_PAIRED_CLASSES} classes, and there are {classes:,}. "
            "Use 'roc_auc', which sets each class against the rest."
        )
    if average == "weighted" and classes > 2:
        return Rule(_InMemory(Contests(pairwise, weighted=True), AUC, RankInterval(newcombe_auc)))
    return Rule(Ranks(Contests(pairwise), AUC, RankInterval(newcombe_auc)))


def _average_precision(setting: Setting) -> Rule:
    # Otherwise it shares its sorting with ROC AUC and the curves.
    by_decisions = any(rows.decisions.ndim == 2 for rows in setting.dataset.models.values())
    contests = Contests(by_decisions=by_decisions)
    return Rule(Ranks(contests, PRECISION_AREA, RankInterval(share_of_positives)))


def _top_k_accuracy(setting: Setting, k: int = 2) -> Rule:
    classes = len(setting.dataset.schema.classes)
    if k >= classes or classes == 2:
        advice = (
            "Use 'accuracy'." if classes == 2 else f"Choose a k below {classes}, as in 'top_k_accuracy:k=2'."
        )
        raise InputError(f"Top-{k} accuracy says nothing about {classes} classes. {advice}")

    @summed
    def in_top(rows: Rows) -> Mean:
        own = np.take_along_axis(rows.ranked_by, rows.truth[:, None], 1)
        ahead, level = (rows.ranked_by > own).sum(1), (rows.ranked_by == own).sum(1)
        # Tied classes share the places that are left, so that the order of the columns does not matter.
        return Mean(np.clip((k - ahead) / level, 0.0, 1.0))

    return proportion(in_top, lambda n: n.amount, lambda n: n.rows, paired=True)


ROC_AUC = Metric(
    name="roc_auc",
    title="ROC AUC",
    meaning="How often a positive row gets a higher score than a negative one: 0.5 is chance.",
    needs="scores",
    rule=_roc_auc,
    aliases=("auc", "auroc", "roc_auc_ovr", "c_statistic"),
    options={"multi_class": one_of("ovr", "ovo"), "average": one_of("macro", "weighted")},
    undefined_when="the truth holds only one class",
    chance=0.5,
)
AVERAGE_PRECISION = Metric(
    name="average_precision",
    title="average precision",
    meaning="Precision averaged over the thresholds at which each positive row is found.",
    needs="scores",
    rule=_average_precision,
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
