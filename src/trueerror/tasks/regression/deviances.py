"""Errors for counts and amounts, which go by ratios and so have a domain."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from trueerror.data.rows import Rows
from trueerror.scoring.estimators import Sums
from trueerror.scoring.metric import Baseline, Metric, Rule
from trueerror.scoring.tally import Sample, averaged
from trueerror.stats.arrays import Array
from trueerror.stats.intervals.rules import Loss
from trueerror.stats.means import mean_of
from trueerror.tasks.regression.constants import always


class _Deviance(NamedTuple):
    loss: Callable[[Array, Array], Array]
    outside: Callable[[Rows], Array]

    def _losses(self, rows: Rows) -> Array:
        losses = self.loss(rows.truth, rows.pred)
        losses[self.outside(rows)] = np.nan
        return losses

    def mean(self, *, root: bool = False) -> Rule:
        tally = averaged(self._losses)
        rooted = Sums(tally, lambda n: np.sqrt(np.abs(mean_of(n))), Loss(mean_of, np.sqrt))
        return Rule(rooted if root else Sums(tally, mean_of, Loss()), (0.0, np.inf), outside=self.outside)


def _poisson(truth: Array, pred: Array) -> Array:
    # A true 0 adds nothing through its logarithm.
    return 2 * (truth * np.log((truth + (truth == 0)) / pred) - truth + pred)


def _gamma(truth: Array, pred: Array) -> Array:
    ratio = truth / pred
    return 2 * (ratio - 1 - np.log(ratio))


def _sums_of_logs(part: Sample) -> Array:
    return np.array(
        [part.layout.slices.sum(part.layout.weigh(x)).sum() for x in (np.log1p(part.rows.truth), 1.0)]
    )


def _mean_of_logs(seen: Sample) -> Baseline:
    logs, mass = np.sum(list(seen.each_part(_sums_of_logs)), axis=0)
    return always(float(np.expm1(logs / mass)), "the mean on the log scale")


_LOG_ERROR = _Deviance(
    lambda truth, pred: np.square(np.log1p((truth - pred) / (1 + pred))),
    lambda rows: (rows.truth <= -1) | (rows.pred <= -1),
)

MSLE = Metric(
    name="msle",
    title="MSLE",
    meaning="The mean squared error of log(1 + value), which goes by ratios and not by amounts.",
    needs="numbers",
    rule=_LOG_ERROR.mean()._replace(best_constant=_mean_of_logs),
    aliases=("mean_squared_log_error", "neg_mean_squared_log_error"),
    higher_is_better=False,
    undefined_when="a true value or a prediction is -1 or less",
    unit="log squared",
)
RMSLE = replace(
    MSLE,
    name="rmsle",
    title="RMSLE",
    meaning="The root mean squared error of log(1 + value): 0.1 is about 10% off.",
    rule=_LOG_ERROR.mean(root=True)._replace(best_constant=_mean_of_logs),
    aliases=("root_mean_squared_log_error", "neg_root_mean_squared_log_error"),
    unit="log",
)
POISSON_DEVIANCE = Metric(
    name="poisson_deviance",
    title="Poisson deviance",
    meaning="The mean error of predicted counts or rates. Lower is better.",
    needs="numbers",
    rule=_Deviance(_poisson, lambda rows: (rows.truth < 0) | (rows.pred <= 0)).mean(),
    aliases=("mean_poisson_deviance", "neg_mean_poisson_deviance"),
    higher_is_better=False,
    undefined_when="a true value is negative, or a prediction is not above 0",
    unit="deviance",
)
GAMMA_DEVIANCE = Metric(
    name="gamma_deviance",
    title="gamma deviance",
    meaning="The mean relative error of predicted amounts, such as costs. Lower is better.",
    needs="numbers",
    rule=_Deviance(_gamma, lambda rows: (rows.truth <= 0) | (rows.pred <= 0)).mean(),
    aliases=("mean_gamma_deviance", "neg_mean_gamma_deviance"),
    higher_is_better=False,
    undefined_when="a true value or a prediction is not above 0",
)
