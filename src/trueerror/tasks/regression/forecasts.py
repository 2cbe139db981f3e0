"""The errors that forecasters report."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from trueerror.data.rows import Rows
from trueerror.errors import InputError
from trueerror.scoring.estimators import Sums
from trueerror.scoring.metric import Metric, Rule, Setting, number
from trueerror.scoring.tally import averaged, summed
from trueerror.stats.arrays import Array
from trueerror.stats.intervals.rules import Loss
from trueerror.stats.intervals.signed import skewed_t
from trueerror.stats.means import mean_of
from trueerror.tasks.regression.constants import THE_MEDIAN, LeastLoss, Quantile


def _pinball(_: Setting, quantile: float = 0.5) -> Rule:
    if not 0 < quantile < 1:
        raise InputError(
            f"The quantile of 'pinball' must lie between 0 and 1, as 0.9 does, but is {quantile:g}."
        )

    @averaged
    def loss(rows: Rows) -> Array:
        error = rows.truth - rows.pred
        return np.maximum(quantile * error, (quantile - 1) * error, out=error)

    best = Quantile(quantile, f"the {quantile:g} quantile")
    return Rule(Sums(loss, mean_of, Loss()), (0.0, np.inf), best_constant=best)


def _symmetric_error(truth: Array, pred: Array | float) -> Array:
    size = np.abs(truth) + np.abs(pred)
    # A 0 that is rightly forecast has no error.
    return 2 * np.abs(truth - pred) / (size + (size == 0))


class _Sizes(NamedTuple):
    error: Array
    truth: Array


@summed
def _sizes(rows: Rows) -> _Sizes:
    return _Sizes(np.abs(rows.truth - rows.pred), np.abs(rows.truth))


PINBALL = Metric(
    name="pinball",
    title="pinball loss",
    meaning="The error of a predicted quantile, with misses above and below it weighted as the quantile says.",
    needs="numbers",
    rule=_pinball,
    aliases=("mean_pinball_loss", "pinball_loss", "quantile_loss"),
    options={"quantile": number()},
    higher_is_better=False,
    unit="target",
)
SMAPE = Metric(
    name="smape",
    title="sMAPE",
    meaning="The mean error as a fraction of the average size of truth and prediction, from 0 to 2.",
    needs="numbers",
    rule=Rule(
        Sums(averaged(lambda rows: _symmetric_error(rows.truth, rows.pred)), mean_of, Loss()),
        (0.0, 2.0),
        best_constant=LeastLoss(_symmetric_error),
    ),
    higher_is_better=False,
)
WAPE = Metric(
    name="wape",
    title="WAPE",
    meaning="The total absolute error as a fraction of the total size of the truth: 0.1 is 10% off.",
    needs="numbers",
    rule=Rule(Sums(_sizes, lambda n: n.error / n.truth, Loss()), (0.0, np.inf), best_constant=THE_MEDIAN),
    aliases=("wmape",),
    higher_is_better=False,
    undefined_when="every true value is 0",
)
BIAS = Metric(
    name="bias",
    title="bias",
    meaning="The mean of prediction minus truth: above the ideal of 0, the model predicts too much.",
    needs="numbers",
    rule=Rule(Sums(averaged(lambda rows: rows.pred - rows.truth), mean_of, skewed_t), (-np.inf, np.inf)),
    aliases=("mean_error",),
    higher_is_better=False,
    unit="target",
    ideal=0.0,
    shows_skill=False,
)
