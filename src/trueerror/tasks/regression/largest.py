"""The largest error, for which a sample gives no upper limit."""

from __future__ import annotations

import numpy as np

from trueerror.results.finding import Finding
from trueerror.scoring.estimators import Compared, Estimator
from trueerror.scoring.metric import Baseline, Metric, Rule
from trueerror.scoring.options import Options
from trueerror.scoring.tally import Sample
from trueerror.stats.arrays import Array
from trueerror.stats.intervals.paired import Gap
from trueerror.stats.intervals.rules import Limits
from trueerror.tasks.regression.constants import always

_METHOD = "lower_bound"


def _largest(sample: Sample) -> Array:
    errors = sample.rows.truth - sample.rows.pred
    np.abs(errors, out=errors)
    return np.array([errors[rows].max(initial=-np.inf) for rows in sample.layout.slices.members()])


class _Largest(Estimator):
    def value(self, sample: Sample) -> Array:
        return sample.once(_largest)

    def interval(self, sample: Sample, options: Options) -> Limits:
        value = self.value(sample)
        return Limits(value, np.full_like(value, np.inf), _METHOD, sample.layout.units)

    def difference(self, compared: Compared, options: Options) -> Gap:
        gap = compared.a.value - compared.b.value
        unbounded = np.full_like(gap, np.inf)
        return Gap(gap, -unbounded, unbounded, np.ones_like(gap), unbounded, _METHOD)


def _midrange(seen: Sample) -> Baseline:
    return always(float(seen.rows.truth.min() / 2 + seen.rows.truth.max() / 2), "the middle of the range")


_NO_INTERVAL = Finding(
    "no-upper-limit",
    "note",
    "the largest error has no confidence interval, and decides no comparison: more rows can always hold a larger "
    "one. For a high quantile of the errors, pass a function of your own.",
)
MAX_ERROR = Metric(
    name="max_error",
    title="largest error",
    meaning="The largest absolute error on these rows. On others it may be larger.",
    needs="numbers",
    rule=Rule(_Largest(), (0.0, np.inf), findings=(_NO_INTERVAL,), best_constant=_midrange),
    aliases=("neg_max_error",),
    higher_is_better=False,
    unit="target",
)
