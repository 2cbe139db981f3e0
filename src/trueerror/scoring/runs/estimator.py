"""From the scores of runs to those of their methods."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

from trueerror.errors import InputError
from trueerror.scoring.estimators import ByProxy, Compared, Estimator, Sums
from trueerror.scoring.options import Options
from trueerror.scoring.score import Score
from trueerror.scoring.tally import Sample
from trueerror.stats.arrays import Array
from trueerror.stats.intervals import grades
from trueerror.stats.intervals.paired import Gap
from trueerror.stats.intervals.rules import Limits
from trueerror.stats.intervals.runs import METHOD, MeanRun, gap_spread, of_replicates, rescaled
from trueerror.stats.intervals.scales import Scale
from trueerror.stats.jackknife import Jackknife
from trueerror.wording import option

# Each method's runs. A fixed model is its own only run.
Runs = Mapping[str, Sequence[str]]


@dataclass(frozen=True, kw_only=True)
class Method(Sample):
    """The runs of one method. ``rows`` are the first run's."""

    scores: Sequence[Score]
    mean: MeanRun


def by_method(scores: dict[str, Score], runs: Runs, options: Options) -> dict[str, Score]:
    """Without any ``runs``, the scores stay as they are."""
    return {name: _mean([scores[run] for run in own], options) for name, own in runs.items()} or scores


def _mean(scores: Sequence[Score], options: Options) -> Score:
    first = scores[0]
    if lacking := [score for score in scores if score.estimator is None]:
        return lacking[0]
    assert first.estimator is not None
    if not (isinstance(first.estimator, Sums | ByProxy) or first.estimator.resamples):
        raise InputError(
            f"The metric {first.measure.name!r} has no interval over runs. Name other metrics, or leave "
            f"{option('runs')} out."
        )
    least, most = first.measure.rule.bounds
    estimator = OverRuns(first.estimator, Scale(least, most))
    if len(scores) == 1:
        return first._replace(estimator=estimator)
    pulls = [estimator.pulls(score.sample, score.limits, options) for score in scores]
    mean = MeanRun.of(pulls, np.array([score.value for score in scores]))
    sample = Method(first.sample.rows, first.sample.layout, aligned=True, scores=scores, mean=mean)
    value, limits = estimator.value(sample), estimator.interval(sample, options)
    limits = limits._replace(
        low=np.minimum(np.fmax(limits.low, least), value), high=np.maximum(np.fmin(limits.high, most), value)
    )
    return first._replace(sample=sample, value=value, limits=limits, estimator=estimator)


@dataclass(frozen=True)
class OverRuns(Estimator):
    """Adds the variance between runs to that of the rows. Any sample but a ``Method`` is a fixed model."""

    own: Estimator
    scale: Scale

    def pulls(self, sample: Sample, limits: Limits, options: Options) -> Jackknife:
        """How one run's score moves with the units, in step with every other run's."""
        own = self.own
        if isinstance(own, Sums):
            return sample.totals(own.tally).by_unit(own.formula)
        if isinstance(own, ByProxy):
            error = (limits.high - limits.low) / (2 * ndtri(options.tail))
            return rescaled(sample.once(own.tally).by_unit(None), error)
        assert limits.replicates is not None
        return of_replicates(limits.replicates)

    def value(self, sample: Sample) -> Array:
        return sample.mean.jackknife.value if isinstance(sample, Method) else self.own.value(sample)

    def interval(self, sample: Sample, options: Options) -> Limits:
        if not isinstance(sample, Method):
            return self.own.interval(sample, options)
        value, spread, singles = self.value(sample), sample.mean.spread, [s.limits for s in sample.scores]
        low, high = self.scale.around(value, spread.critical(options.tail) * np.sqrt(spread.variance))
        # A run's own interval allows for what the rows never showed, which no number of runs averages away.
        steadied = ndtri(options.tail) * np.where(spread.blind, 0.0, sample.mean.steadied)
        low = np.minimum(low, np.mean([own.low for own in singles], axis=0) + steadied)
        high = np.maximum(high, np.mean([own.high for own in singles], axis=0) - steadied)
        support = np.min([own.support for own in singles], axis=0)
        return Limits(low, high, METHOD, support, replicates=singles[0].replicates)

    def difference(self, compared: Compared, options: Options) -> Gap:
        samples, first, second = compared.samples, compared.first, compared.second
        singles = compared._replace(
            samples=[s.scores[0].sample if isinstance(s, Method) else s for s in samples]
        )
        varies = np.array([isinstance(own, Method) for own in samples])
        if not varies.any():
            return self.own.difference(singles, options)
        means = [
            own.mean
            if isinstance(own, Method)
            else MeanRun.of([self.pulls(own, limits, options)], self.value(own)[None])
            for own, limits in zip(samples, compared.limits, strict=True)
        ]
        value, spread = compared.a.value - compared.b.value, gap_spread(means, first, second)
        error = np.sqrt(spread.variance)
        margin = spread.critical(options.tail) * error
        gap = Gap(
            value, value - margin, value + margin, spread.p_value(value), error, METHOD, spread.parts[0].df
        )
        gap = self._with_room(gap, singles, options)
        # Between fixed models, and where there is no variance to add up, the metric's own rule serves.
        instead = ~(varies[first] | varies[second])[:, None] | (error == 0)
        if not (instead | spread.blind).any():
            return gap
        own = self.own.difference(singles, options)
        # Where the variance misses a unit, both rules must agree.
        both = (
            np.minimum(gap.low, own.low),
            np.maximum(gap.high, own.high),
            np.maximum(gap.p_value, own.p_value),
        )
        low, high, p_value = np.where(instead, own[1:4], np.where(spread.blind, both, gap[1:4]))
        return gap._replace(low=low, high=high, p_value=p_value, error=np.where(instead, own.error, error))

    def _with_room(self, gap: Gap, singles: Compared, options: Options) -> Gap:
        """Averaged over runs, right and wrong are grades like any others."""
        own = self.own
        if isinstance(own, Sums) and own.share is not None and own.share.paired:
            trials = own.share.trials(singles.samples[0].totals(own.tally).total)
            gap = grades.with_room(gap, singles.a.value, singles.b.value, trials, self.scale, options.tail)
        return own.with_room(gap, singles, options)
