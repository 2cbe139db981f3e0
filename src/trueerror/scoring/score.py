"""One metric on one model's rows, with the default interval or a textbook one."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import repeat
from typing import NamedTuple

import numpy as np

from trueerror.errors import InputError
from trueerror.results.bulk import estimates_from
from trueerror.results.records import Estimate
from trueerror.scoring.estimators import Estimator
from trueerror.scoring.metric import Measure
from trueerror.scoring.options import Options
from trueerror.scoring.tally import Sample
from trueerror.scoring.textbook import estimator_for
from trueerror.stats.arrays import Array
from trueerror.stats.intervals.rules import Limits
from trueerror.wording import option

SliceLabels = Sequence[dict[str, str] | None]


class Score(NamedTuple):
    """One value per slice, with what it takes to compare it with another model's."""

    measure: Measure
    sample: Sample
    value: Array
    limits: Limits
    undefined_because: str
    # None where the rows lack what the metric needs, or the score is known exactly.
    estimator: Estimator | None = None

    @property
    def is_exact(self) -> bool:
        return self.estimator is None and not np.isnan(self.value).all()

    def estimates(
        self, model: str, level: float, slices: SliceLabels = (None,), class_: str | None = None
    ) -> list[Estimate]:
        layout, limits, values = self.sample.layout, self.limits, self.value.tolist()
        assert len(slices) == len(values)
        return estimates_from(
            model=repeat(model),
            slice=slices,
            class_=repeat(class_),
            metric=repeat(self.measure.name),
            value=values,
            low=limits.low.tolist(),
            high=limits.high.tolist(),
            level=repeat(level),
            method=repeat(limits.method),
            rows=layout.rows.astype(int).tolist(),
            units=layout.units.astype(int).tolist(),
            undefined_because=[None if value == value else self.undefined_because for value in values],
        )


def score(measure: Measure, sample: Sample, options: Options) -> Score:
    reason = unavailable(measure, sample)
    if reason is not None:
        nothing = np.full(sample.layout.slices.count, np.nan)
        return Score(measure, sample, nothing, Limits(nothing, nothing, "none", nothing), reason)
    rule = measure.rule
    estimator = estimator_for(options.method, rule, sample)
    if estimator.resamples and (why := sample.layout.design.no_resampling):
        advice = f"Leave {option('method')} out" if options.method == "bootstrap" else "Choose another metric"
        raise InputError(
            f"The interval of {measure.name!r} would come from a bootstrap, but {why}. {advice}."
        )
    value, limits = rule.value(sample), estimator.interval(sample, options)
    # A limit that could not be worked out is the end of the range, and an interval always holds its value.
    low = np.minimum(np.fmax(limits.low, rule.bounds[0]), value)
    high = np.maximum(np.fmin(limits.high, rule.bounds[1]), value)
    limits = Limits(low, high, *limits[2:])
    return Score(measure, sample, value, limits, measure.metric.undefined_when, estimator)


def resamples(measure: Measure, options: Options) -> bool:
    return options.method == "bootstrap" or measure.rule.estimator.resamples


def unavailable(measure: Measure, sample: Sample) -> str | None:
    needs, rows = measure.metric.needs, sample.rows
    if needs == "probabilities" and not rows.probabilities:
        return "the scores are not probabilities" + ("" if rows.score.ndim == 1 else " that sum to 1")
    if needs == "labels" and not len(rows.pred) and rows.items is None:
        whose = "another model's" if rows.probabilities else "the"
        return f"{whose} scores are not probabilities, so classes need {option('threshold')}"
    return None
