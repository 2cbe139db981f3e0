"""What a model that ignores its input would score, and whether each model beats that."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping

import numpy as np

from trueerror.results.records import Difference
from trueerror.results.verdicts import CHANCE
from trueerror.scoring.differences import differences, gaps, side
from trueerror.scoring.metric import Baseline, Measure, Setting
from trueerror.scoring.options import Options
from trueerror.scoring.samples import Samples
from trueerror.scoring.score import Score, resamples, score
from trueerror.scoring.tally import Sample
from trueerror.scoring.task import Task
from trueerror.stats.arrays import Array
from trueerror.stats.intervals import paired
from trueerror.stats.intervals.rules import FEW_UNITS, Limits

_SETTLED = 1e-6


class Baselines:
    """The task's baselines, such as the majority class or the mean, learned from the test rows themselves."""

    def __init__(self, task: Task, samples: Samples, setting: Setting, options: Options) -> None:
        self._task, self._samples, self._setting, self._options = task, samples, setting, options
        self._offered: dict[str, Baseline] = {}
        self._made: dict[tuple[int, type, str], Sample] = {}

    def scores(self, measure: Measure) -> dict[str, Score]:
        """Each baseline for this metric by name, the strongest first."""
        samples = self._samples
        if not (measure.metric.shows_skill and measure.metric.has_direction):
            return {}
        if measure.metric.chance is not None:
            return {CHANCE: _exact(measure, samples.first, np.array([measure.metric.chance]))}
        like = samples.first if resamples(measure, self._options) else samples.truths
        seen = like if measure.rule.estimator.resamples else samples.truths
        offered = {own.name: own for own in self._task.baselines(measure, seen, self._setting)}
        self._offered |= offered
        found = {name: self._score(measure, like, own) for name, own in offered.items()}
        sign = -1 if measure.metric.higher_is_better else 1
        losses = {name: sign * float(own.value[0]) for name, own in found.items()}
        return {
            name: found[name]
            for name in sorted(found, key=lambda name: (math.isnan(losses[name]), losses[name]))
        }

    def versus(self, models: Mapping[str, Score], name: str, baseline: Score) -> Iterator[Difference]:
        """Each model minus the baseline. A baseline that does not vary leaves the model's own interval."""
        measure, options, is_exact = baseline.measure, self._options, baseline.is_exact
        first, second = np.array([[0], [1]])
        # Never flagging a row has perfect specificity, which says nothing against a model.
        if (
            measure.metric.of_one_class
            and baseline.value[0] == measure.rule.bounds[measure.metric.higher_is_better]
        ):
            baseline = baseline._replace(value=np.array([np.nan]))
        for model, own in models.items():
            gap = paired.combined(side([own], first), side([baseline], first), -1.0, options.tail)
            # Intervals that lie far apart settle it whatever their correlation, without a pass over the rows.
            is_settled = gap.p_value[0, 0] < _SETTLED and own.limits.support[0] >= FEW_UNITS
            if is_exact or is_settled or np.isnan(gap.value[0, 0]):
                gap = gap._replace(method=own.limits.method if is_exact else "unpaired")
            else:
                gap = gaps(self._aligned(own, baseline, self._offered[name]), first, second, options)
            yield from differences(
                gap, [(model, name)], measure.name, measure.metric.higher_is_better, options.level
            )

    def _aligned(self, own: Score, found: Score, baseline: Baseline) -> list[Score]:
        """A model's score and the baseline's, on the same units."""
        if baseline.only is not None:
            shared = Sample(own.sample.rows[baseline.only], found.sample.layout, aligned=True)
            return [score(own.measure, shared, self._options), found]
        like = own.sample if own.sample.layout.groups is None else found.sample
        return [own, found._replace(sample=self._sample(like, baseline))]

    def _sample(self, like: Sample, baseline: Baseline) -> Sample:
        key = id(like.layout), type(like), baseline.name
        if key not in self._made:
            covered = like if baseline.only is None else like.take(baseline.only)
            self._made[key] = self._samples.derived(covered, baseline.rows)
        return self._made[key]

    def _score(self, measure: Measure, like: Sample, baseline: Baseline) -> Score:
        sample = self._sample(like, baseline)
        found = score(measure, sample, self._options)
        if baseline.can_be_exact and found.estimator and found.estimator.is_constant(sample, found.limits):
            return _exact(measure, sample, found.value)
        return found


def _exact(measure: Measure, sample: Sample, value: Array) -> Score:
    limits = Limits(value, value, "exact", sample.layout.units)
    return Score(measure, sample, value, limits, measure.metric.undefined_when)
