"""Scores of fits on folds: for each fold, as means with intervals, and as paired differences."""

from __future__ import annotations

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Literal

import numpy as np
from scipy.special import ndtri

from trueerror.data.rows import ABSENT, Dataset, Rows, design_for
from trueerror.models.fitting.plans import FoldPlan
from trueerror.models.fitting.run import Fit, scored_training, trivial_fit
from trueerror.models.problem import Problem
from trueerror.results.records import Difference, Estimate
from trueerror.results.verdicts import CHANCE
from trueerror.scoring.differences import differences, gaps
from trueerror.scoring.learning import SCORES
from trueerror.scoring.metric import Measure
from trueerror.scoring.score import Score, score, unavailable
from trueerror.scoring.scorecard import Scorecard
from trueerror.scoring.tally import Sample
from trueerror.stats.arrays import Array
from trueerror.stats.bins import Bins
from trueerror.stats.intervals.folds import METHOD, corrected_mean, pooled_widening, training_mean
from trueerror.stats.intervals.ideal import distance_gap
from trueerror.stats.intervals.paired import Gap
from trueerror.stats.layout import Layout
from trueerror.tasks.question import Question

Side = Literal["training", "validation"]
Pairs = Sequence[tuple[str, str]]

# Stands for the trivial model of whichever metric is asked about. No model of the user's has this name.
TRIVIAL = "\0trivial"


class ScoredFolds:
    """Each fold is a slice on the one scoring path. A hold-out gets that path's own intervals."""

    def __init__(self, problem: Problem, plan: FoldPlan, fits: Mapping[str, Sequence[Fit]]) -> None:
        self.problem, self.plan, self.fits = problem, plan, dict(fits)
        self.has_scores = all(len(fit.validation.score) for own in fits.values() for fit in own)
        self._samples: dict[tuple[str, Side, Hashable], Sample] = {}
        self._guesses: dict[Hashable, list[tuple[str, Fit]]] = {}
        self._values: dict[tuple[str, str, Side], Array] = {}
        self._estimates: dict[tuple[str, str, Side], Estimate] = {}

    @cached_property
    def card(self) -> Scorecard:
        """For the first repeat's out-of-fold predictions, pooled."""
        problem, count = self.problem, self.plan.repeats.count(1)
        assert problem.design.target is not None
        dataset = Dataset(
            problem.schema,
            {name: self._joined([fit.validation for fit in own[:count]]) for name, own in self.fits.items()},
            groups=problem.design.take(self._pooled_rows).groups,
            sites=problem.design.take(self._pooled_rows).sites if self.plan.sites else None,
            truth_name=problem.design.target.name,
        )
        return replace(
            Question(problem.wanted, problem.options, problem.costs).scorecard(dataset), class_measures=()
        )

    @property
    def measures(self) -> Sequence[Measure]:
        return self.card.measures

    @property
    def main(self) -> Measure:
        return self.measures[0]

    def values(self, name: str, measure: Measure, side: Side = "validation") -> Array:
        """One score for each fold."""
        if (key := (name, measure.name, side)) not in self._values:
            sample = self._sample(name, measure, side)
            with np.errstate(all="ignore"):
                absent = np.full(len(self.plan.sides), np.nan)
                self._values[key] = absent if unavailable(measure, sample) else measure.rule.value(sample)
        return self._values[key]

    def estimate(self, name: str, measure: Measure, side: Side = "validation") -> Estimate:
        if (key := (name, measure.name, side)) not in self._estimates:
            self._estimates[key] = self._estimate(name, measure, side)
        return self._estimates[key]

    def _estimate(self, name: str, measure: Measure, side: Side) -> Estimate:
        label, level = self.trivial_name(measure) if name == TRIVIAL else name, self.problem.options.level
        sample = self._sample(name, measure, side)
        if self._is_one_test_set(name, side=side):
            found = self._score(measure, self._as_one(sample)).estimates(label, level)[0]
            is_chance = name == TRIVIAL and found.value == measure.metric.chance
            return replace(found, low=found.value, high=found.value, method="exact") if is_chance else found
        mean, limits, method = self._over_folds(name, measure, side)
        low, high = np.clip(limits, *measure.rule.bounds).tolist()
        reason = None
        if np.isnan(mean):
            reason = unavailable(measure, sample) or f"in the folds, {measure.metric.undefined_when}"
        return Estimate(
            label, None, None, measure.name, float(mean), low, high, level, method, *self._size, reason
        )

    def _is_one_test_set(self, *names: str, side: Side = "validation") -> bool:
        """Sites are pooled, but not for the trivial model, whose guesses would then tell the sites apart."""
        return self.plan.is_hold_out or (
            bool(self.plan.sites) and side == "validation" and TRIVIAL not in names
        )

    def _as_one(self, sample: Sample) -> Sample:
        return (
            sample
            if self.plan.is_hold_out
            else Sample(sample.rows, self._layout(self._pooled_rows), aligned=True)
        )

    def _over_folds(self, name: str, measure: Measure, side: Side) -> tuple[Array, Array, str]:
        """The mean, its two limits and their method."""
        values, overlap, tail = self.values(name, measure, side), self.plan.overlap, self.problem.options.tail
        if side == "training":
            mean, margin = training_mean(values, overlap, tail)
            return mean, np.array([mean - margin, mean + margin]), "fold_jackknife"
        found = corrected_mean(values, overlap, tail)
        mean, limits, unbounded = (
            found.value,
            np.array([found.low, found.high]),
            np.isinf(measure.rule.bounds),
        )
        if name == TRIVIAL or np.isnan(mean):
            return mean, limits, METHOD
        if found.error == 0:
            return mean, mean + self._pooled_margins(name, measure), "pooled_rows"
        if self.problem.design.groups is not None and unbounded.sum() == 1:
            # Losses by group have a long tail, which a symmetric interval cuts short.
            skewed = mean + self._widening * self._pooled_margins(name, measure)
            limits = np.where(unbounded, [min(limits[0], skewed[0]), max(limits[1], skewed[1])], limits)
        return mean, limits, METHOD

    @property
    def _widening(self) -> float:
        return pooled_widening(self.plan.repeats.count(1), self.plan.overlap)

    def widened(self, pooled: Estimate, measure: Measure) -> Estimate:
        """The interval of pooled predictions, allowing for the training rows that their models share."""
        if self.plan.is_hold_out:
            return pooled
        limits = pooled.value + self._widening * (np.array([pooled.low, pooled.high]) - pooled.value)
        if self.problem.design.time is not None:
            # Rows near in time err together, which only the spread between the folds can show.
            mean = self.estimate(str(pooled.model), measure)
            spread = pooled.value + np.array([mean.low, mean.high]) - mean.value
            limits = np.array([np.fmin(limits[0], spread[0]), np.fmax(limits[1], spread[1])])
        low, high = np.clip(limits, *measure.rule.bounds).tolist()
        return replace(pooled, low=low, high=high, method=f"{pooled.method}_widened")

    def gap(self, pairs: Pairs, measure: Measure) -> Gap:
        """``model - versus`` for each pair, shaped (pairs, 1)."""
        options = self.problem.options
        names = list(dict.fromkeys(name for pair in pairs for name in pair))
        if self._is_one_test_set(*names):
            scores = [
                self._score(measure, self._as_one(self._sample(n, measure, "validation"))) for n in names
            ]
            first, second = np.array([[names.index(name) for name in pair] for pair in pairs]).T
            with np.errstate(all="ignore"):
                return gaps(scores, first, second, options)
        by_fold = np.array([[self.values(a, measure) - self.values(b, measure)] for a, b in pairs])
        flat = corrected_mean(by_fold, self.plan.overlap, options.tail).error[:, 0] == 0
        least = [
            [self._least_margin(pair, measure) if own else 0.0] for pair, own in zip(pairs, flat, strict=True)
        ]
        gap = corrected_mean(by_fold, self.plan.overlap, options.tail, np.array(least))
        if (ideal := measure.metric.ideal) is not None:
            sums = np.array([[self.values(a, measure) + self.values(b, measure)] for a, b in pairs])
            total = corrected_mean(sums - 2 * ideal, self.plan.overlap, options.tail, np.array(least))
            gap = gap._replace(distance=distance_gap(gap, total))
        span = measure.rule.bounds[1] - measure.rule.bounds[0]
        return gap._replace(low=np.maximum(gap.low, -span), high=np.minimum(gap.high, span))

    def differences(self, pairs: Pairs, measure: Measure) -> list[Difference]:
        """With verdicts, after Holm's correction over these pairs."""
        if not pairs:
            return []
        named = [(a, self.trivial_name(measure) if b == TRIVIAL else b) for a, b in pairs]
        level, metric = self.problem.options.level, measure.metric
        return list(differences(self.gap(pairs, measure), named, measure.name, metric.direction, level))

    def standard_error(self, name: str, measure: Measure) -> float:
        tail = self.problem.options.tail
        if not self._is_one_test_set(name):
            return float(corrected_mean(self.values(name, measure), self.plan.overlap, tail).error)
        found = self.estimate(name, measure)
        return float((found.high - found.low) / (2 * ndtri(tail)))

    def merit(self, name: str) -> float:
        """Rises with the main score: its mean or, where the folds are too small for it, its pooled value."""
        value = self.estimate(name, self.main).value
        if np.isnan(value):
            value = float(self._score(self.main, self._pooled(name)).value[0])
        return -np.inf if np.isnan(value) else float(self.main.metric.merit(value))

    def trivial_name(self, measure: Measure) -> str:
        if measure.metric.needs in SCORES:
            return "the base rate" if measure.metric.chance is None else CHANCE
        names = {name for name, _ in self._trivial(measure)}
        return names.pop() if len(names) == 1 else self.problem.learning.name_of_guesses(measure)

    def _fits(self, name: str, measure: Measure) -> Sequence[Fit]:
        return [fit for _, fit in self._trivial(measure)] if name == TRIVIAL else self.fits[name]

    def _trivial(self, measure: Measure) -> list[tuple[str, Fit]]:
        problem, setting = self.problem, self.card.setting
        if (kind := problem.learning.kind_of_guess(measure)) not in self._guesses:
            self._guesses[kind] = [trivial_fit(problem, sides, measure, setting) for sides in self.plan.sides]
        return self._guesses[kind]

    def _joined(self, parts: Sequence[Rows]) -> Rows:
        """Scores count only where every model has them, so that all meet on the same metrics."""
        decided = self.has_scores and all(len(rows.decisions) for rows in parts)
        return Rows(
            self.problem.schema,
            np.concatenate([rows.truth for rows in parts]),
            np.concatenate([rows.pred for rows in parts]),
            np.concatenate([rows.score for rows in parts]) if self.has_scores else ABSENT,
            self.has_scores and all(rows.probabilities for rows in parts),
            self.problem.learning.items(parts),
            np.concatenate([rows.decisions for rows in parts]) if decided else ABSENT,
        )

    def _sample(self, name: str, measure: Measure, side: Side) -> Sample:
        key = name, side, self.problem.learning.kind_of_guess(measure) if name == TRIVIAL else None
        if key not in self._samples:
            parts = [getattr(fit, side) for fit in self._fits(name, measure)]
            if self.plan.is_hold_out:
                sides = self.plan.sides[0]
                layout = self._layout(sides[1] if side == "validation" else scored_training(sides))
            else:
                codes = np.repeat(np.arange(len(parts)), [len(rows) for rows in parts])
                layout = Layout.of(Bins(len(codes), codes, len(parts)))
            self._samples[key] = Sample(self._joined(parts), layout, aligned=self.plan.is_hold_out)
        return self._samples[key]

    def _layout(self, rows: Array) -> Layout:
        return Layout.of(Bins(len(rows)), design_for(self.problem.design.groups).take(rows))

    @cached_property
    def _pooled_rows(self) -> Array:
        return np.concatenate([validation for _, validation in self.plan.sides[: self.plan.repeats.count(1)]])

    @cached_property
    def _size(self) -> tuple[int, int]:
        """The rows, and the independent units, that were ever scored."""
        rows = np.flatnonzero(np.bincount(np.concatenate([validation for _, validation in self.plan.sides])))
        return len(rows), self.problem.design.take(rows).units

    def _pooled(self, name: str) -> Sample:
        return Sample(self.card.setting.dataset.models[name], self._layout(self._pooled_rows))

    def _score(self, measure: Measure, sample: Sample) -> Score:
        with np.errstate(all="ignore"):
            return score(measure, sample, self.problem.options)

    def _pooled_margins(self, name: str, measure: Measure) -> Array:
        found = self._score(measure, self._pooled(name))
        margins = np.concatenate([found.limits.low, found.limits.high]) - found.value
        return np.where(np.isnan(margins), [-np.inf, np.inf], margins)

    def _least_margin(self, pair: tuple[str, str], measure: Measure) -> float:
        margins = [np.abs(self._pooled_margins(name, measure)).max() for name in pair if name != TRIVIAL]
        return float(np.linalg.norm(margins))
