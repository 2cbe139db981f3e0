"""From a model's losses, and those of reference learners, to a verdict on its fit.

A gap between training and validation is no fault by itself: a forest always has one. A model is at fault
only where something else does better on the same folds, and its training loss then says which way it errs.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from trueerror.models.validation.fold_scores import TRIVIAL, ScoredFolds, Side
from trueerror.results.models import FitVerdict
from trueerror.results.records import Verdict
from trueerror.scoring.metric import Measure
from trueerror.stats.intervals.folds import corrected_mean
from trueerror.tasks import catalog

LINEAR, SPLINES, FOREST = "reference linear", "reference splines", "reference forest"

# A loss that differs by less than this share of the baseline's is not worth acting on.
_MATERIAL = 0.05
# Unless, for amounts, it is this many times the other's and still a hundredth of the baseline's.
_MATERIAL_RATIO = 1.15
# A validation loss this many times the training loss is a wide gap; at twice, the rows are memorised.
_WIDE_GAP, _MEMORISED = 1.3, 2.0
_MOST_FOLDS = 2 / 3


class ReferenceLoss(NamedTuple):
    """A reference against the model: its validation loss, the share of folds that it wins, and the test."""

    name: str
    loss: float
    wins: float
    verdict: Verdict
    p_value: float


class FitAssessment:
    def __init__(self, scored: ScoredFolds, name: str) -> None:
        self.scored, self.name, self.measure = scored, name, _judged_on(scored)
        self.training, self.validation = self.loss(name, "training"), self.loss(name)
        self.scale = self.loss(TRIVIAL)
        self.baseline = self._against(TRIVIAL)
        self.learners = [self._against(other) for other in scored.fits if other != name]

    def loss(self, name: str, side: Side = "validation") -> float:
        losses = self._losses(name, side)
        if not (losses := losses[~np.isnan(losses)]).size:
            return np.nan
        return float(np.sqrt((losses**2).mean()) if self.measure.name == "rmse" else losses.mean())

    def verdict(self) -> tuple[FitVerdict, ReferenceLoss | None]:
        """The verdict, and the reference that is the evidence for it."""
        ahead = sorted(
            (r for r in (self.baseline, *self.learners) if self._is_ahead(r)), key=lambda r: r.loss
        )
        if found := next((reference for reference in ahead if self._shows_underfit(reference)), None):
            return "underfit", found
        if found := next((reference for reference in ahead if self._shows_overfit(reference)), None):
            return "overfit", found
        if self.baseline.verdict != "worse":
            # Under a quarter of what it seems to learn on the training rows is left on new ones.
            lost = self.scale - self.validation < (self.scale - self.training) / 4
            return "overfit" if lost and self.has_wide_gap else "undecided", self.baseline
        doubts = [
            reference for reference in ahead if not (reference.name == SPLINES and self.memorises_harmlessly)
        ]
        return ("undecided", doubts[0]) if doubts else ("good" if self.learners else "undecided", None)

    @property
    def has_wide_gap(self) -> bool:
        return (
            self.validation > _WIDE_GAP * self.training
            and self.validation - self.training > _MATERIAL * self.scale / 5
        )

    @property
    def memorises_harmlessly(self) -> bool:
        """It knows its training rows by heart, as a forest does, and is about as good as one on new rows."""
        forest = next((reference for reference in self.learners if reference.name == FOREST), None)
        as_good = forest is not None and not self._is_ahead(forest)
        return as_good and self.validation >= _MEMORISED * self.training

    def _is_ahead(self, reference: ReferenceLoss) -> bool:
        lead = self.validation - reference.loss
        by_ratio = (
            not self.scored.problem.schema.classes and self.validation > _MATERIAL_RATIO * reference.loss
        )
        return lead > _MATERIAL * self.scale / (5 if by_ratio else 1)

    def _shows_underfit(self, reference: ReferenceLoss) -> bool:
        """Most of the shortfall is there on the training rows already."""
        shortfall = self.training - reference.loss
        plain = (
            shortfall > max(_MATERIAL * self.scale, (_MATERIAL_RATIO - 1) * reference.loss)
            and reference.wins >= _MOST_FOLDS
        )
        return shortfall > self.validation - self.training and (reference.verdict == "better" or plain)

    def _shows_overfit(self, reference: ReferenceLoss) -> bool:
        """Most of the shortfall opens between the training rows and new ones."""
        if self.training - reference.loss >= self.validation - self.training:
            return False
        if self.memorises_harmlessly:
            return (
                reference.verdict == "better" and reference.name != SPLINES and self.training < reference.loss
            )
        # A few wild predictions ruin an unbounded loss, and with it the power of any paired test.
        unbounded = bool(np.isinf(self.measure.rule.bounds[1]))
        wild = unbounded and self.has_wide_gap and self.validation > _MATERIAL_RATIO * reference.loss
        # Restraint cannot mend a model that falls short even on its training rows.
        return (reference.verdict == "better" and self.training < reference.loss) or wild

    def _losses(self, name: str, side: Side = "validation") -> np.ndarray:
        values, (low, high) = self.scored.values(name, self.measure, side), self.measure.rule.bounds
        return high - values if self.measure.metric.higher_is_better else values - low

    def _against(self, other: str) -> ReferenceLoss:
        scored, options = self.scored, self.scored.problem.options
        # Log ratios keep one wild fold from hiding the rest. The floor keeps a perfect fold finite.
        floor = self.scale / 50
        with np.errstate(all="ignore"):
            ratios = np.log((self._losses(self.name) + floor) / (self._losses(other) + floor))
        if scored.plan.is_hold_out:
            p_value, wins = scored.gap([(other, self.name)], self.measure).p_value.item(), 0.0
        else:
            p_value = float(corrected_mean(ratios, scored.plan.overlap, options.tail).p_value)
            wins = float((ratios > 0).mean())
            if other == TRIVIAL and self.validation < self.scale and np.nansum(ratios) < 0:
                # A nearly perfect fold is wild as a log ratio, and must not hide what cross_validate shows.
                p_value = min(p_value, scored.gap([(other, self.name)], self.measure).p_value.item())
        verdict: Verdict = "undecided"
        if p_value < 1 - options.level:
            verdict = "better" if np.nansum(ratios) > 0 else "worse"
        return ReferenceLoss(other, self.loss(other), wins, verdict, p_value)


def _judged_on(scored: ScoredFolds) -> Measure:
    """The main metric, unless a useless model can do well on it or it is unsteady in small folds."""
    metric = scored.main.metric
    if scored.problem.schema.classes:
        steady = "roc_auc" if metric.needs == "scores" else "balanced_accuracy"
        misleads = metric.of_one_class or not metric.shows_skill or scored.main.rule.estimator.resamples
        name = steady if misleads else None
        if metric.unit == "cost":
            # A well-fitted model loses to flagging everyone where its own threshold ignores the costs.
            name = "roc_auc" if scored.has_scores else "balanced_accuracy"
    else:
        name = None if metric.name in ("mae", "mape", "median_ae") else "rmse"
    return scored.main if name is None else catalog.settle(catalog.parse(name), scored.card.setting)[0]
