"""Scores of predicted numbers."""

from __future__ import annotations

import numpy as np

from trueerror.data.rows import Rows
from trueerror.errors import InputError
from trueerror.scoring.estimators import Median, Sums
from trueerror.scoring.metric import Metric, Rule, Setting, whole_number
from trueerror.scoring.skill import skill
from trueerror.scoring.tally import RowTally, Sample, averaged
from trueerror.stats.arrays import Array
from trueerror.stats.intervals.rules import Loss
from trueerror.stats.means import mean_of
from trueerror.stats.quantiles import MedianTotals
from trueerror.stats.totals import Formula
from trueerror.tasks.regression.constants import THE_MEDIAN, Quantile, densest_half
from trueerror.tasks.regression.fit import FitSums, FitTotals, unexplained

_POSITIVE = (0.0, np.inf)
_FIT = RowTally(FitTotals)


@averaged
def _absolute_error(rows: Rows) -> Array:
    error = rows.truth - rows.pred
    return np.abs(error, out=error)


@averaged
def _squared_error(rows: Rows) -> Array:
    error = rows.truth - rows.pred
    return np.square(error, out=error)


@averaged
def _relative_error(rows: Rows) -> Array:
    error = rows.truth - rows.pred
    error /= rows.truth
    return np.abs(error, out=error)


def _inverse_size(truth: Array) -> Array:
    # A true 0 leaves the score undefined whatever the constant.
    size = np.abs(truth)
    return np.reciprocal(size if size.min(initial=1.0) > 0 else size + (size == 0), out=size)


def _explained(rest: Formula) -> Rule:
    return Rule(Sums(_FIT, lambda n: 1 - rest(n), Loss(rest, lambda share: 1 - share)), (-np.inf, 1.0))


def _adjusted_r2(_: Setting, features: int | None = None) -> Rule:
    if features is None:
        raise InputError("Adjusted R² needs the number of features, as in 'adjusted_r2:features=4'.")

    def adjusted(n: FitSums) -> Array:
        spare = n.rows - features - 1
        return np.where(spare > 1e-6, unexplained(n) * (n.rows - 1) / spare, np.nan)

    return _explained(adjusted)


MAE = Metric(
    name="mae",
    title="MAE",
    meaning="The mean absolute error: how far off a prediction is on average.",
    needs="numbers",
    rule=Rule(Sums(_absolute_error, mean_of, Loss()), _POSITIVE, best_constant=THE_MEDIAN),
    aliases=("mean_absolute_error", "neg_mean_absolute_error"),
    higher_is_better=False,
    unit="target",
)
MSE = Metric(
    name="mse",
    title="MSE",
    meaning="The mean squared error, in which large errors count most.",
    needs="numbers",
    rule=Rule(Sums(_squared_error, mean_of, Loss()), _POSITIVE),
    aliases=("mean_squared_error", "neg_mean_squared_error"),
    higher_is_better=False,
    unit="target squared",
)
RMSE = Metric(
    name="rmse",
    title="RMSE",
    meaning="The root mean squared error: a typical error, with large ones counting more.",
    needs="numbers",
    # Leaving out the only wrong row can leave a sum a hair below zero.
    rule=Rule(Sums(_squared_error, lambda n: np.sqrt(np.abs(mean_of(n))), Loss(mean_of, np.sqrt)), _POSITIVE),
    aliases=("root_mean_squared_error", "neg_root_mean_squared_error"),
    higher_is_better=False,
    unit="target",
)
R2 = Metric(
    name="r2",
    title="R²",
    meaning="The share of the variation that the model explains: 0 is no better than the mean.",
    needs="numbers",
    rule=_explained(unexplained),
    aliases=("r_squared", "r²"),
    undefined_when="every true value is the same",
    chance=0.0,
)
ADJUSTED_R2 = Metric(
    name="adjusted_r2",
    title="adjusted R²",
    meaning="R² with a penalty for each feature, for a model scored on the rows it was fitted to.",
    needs="numbers",
    rule=_adjusted_r2,
    aliases=("adj_r2",),
    options={"features": whole_number(0)},
    undefined_when="every true value is the same, or there are no more rows than features plus one",
    chance=0.0,
)
MAPE = Metric(
    name="mape",
    title="MAPE",
    meaning="The mean absolute error as a fraction of the true value: 0.1 is 10% off.",
    needs="numbers",
    rule=Rule(
        Sums(_relative_error, mean_of, Loss()),
        _POSITIVE,
        best_constant=Quantile(0.5, importance=_inverse_size),
        outside=lambda rows: rows.truth == 0,
    ),
    aliases=("mean_absolute_percentage_error", "neg_mean_absolute_percentage_error"),
    higher_is_better=False,
    undefined_when="a true value is 0",
)
MEDIAN_AE = Metric(
    name="median_ae",
    title="median error",
    meaning="The median absolute error: half of the predictions are closer than this.",
    needs="numbers",
    rule=Rule(Median(lambda rows: np.abs(rows.truth - rows.pred)), _POSITIVE, best_constant=densest_half),
    aliases=("median_absolute_error", "neg_median_absolute_error", "medae"),
    higher_is_better=False,
    unit="target",
)


def _from_the_median(sample: Sample) -> Array:
    truth = sample.rows.truth
    return np.abs(truth - sample.layout.slices.at(MedianTotals(truth, sample.layout).value(None)))


D2_ABSOLUTE_ERROR = Metric(
    name="d2_absolute_error",
    title="D² of the absolute error",
    meaning="The share of the median's absolute error that the model saves: 0 is no better than the median.",
    needs="numbers",
    rule=skill(lambda rows: np.abs(rows.truth - rows.pred), _from_the_median),
    undefined_when="every true value is the same",
    chance=0.0,
)
