"""Scores of how good the model's probabilities are."""

from __future__ import annotations

import numpy as np

from trueerror.data.rows import Rows
from trueerror.scoring.estimators import Sums
from trueerror.scoring.metric import Metric, Rule, Setting
from trueerror.scoring.tally import averaged
from trueerror.stats.arrays import Array
from trueerror.stats.intervals.rules import Loss
from trueerror.stats.means import mean_of

# The least probability that log loss counts, as in scikit-learn. A sure mistake costs 36, not infinity.
_FLOOR = float(np.finfo(float).eps)


def _given_to_truth(rows: Rows) -> Array:
    if rows.score.ndim == 2:
        return np.take_along_axis(rows.score, rows.truth[:, None], 1)[:, 0]
    # Arithmetic is several times faster than choosing between the two by class.
    negative = rows.truth != rows.schema.positive
    return negative + rows.score * (1 - 2 * negative.view(np.int8))


@averaged
def _surprise(rows: Rows) -> Array:
    return -np.log(_given_to_truth(rows).clip(_FLOOR, 1.0))


@averaged
def _squared_distance(rows: Rows) -> Array:
    if rows.score.ndim == 1:
        return (rows.score.clip(0.0, 1.0) - (rows.truth == rows.schema.positive)) ** 2
    distance = rows.score.clip(0.0, 1.0)
    distance[np.arange(len(rows)), rows.truth] -= 1
    return np.einsum("ij,ij->i", distance, distance)


def _brier(setting: Setting) -> Rule:
    return Rule(
        Sums(_squared_distance, mean_of, Loss()),
        (0.0, 1.0 if setting.dataset.schema.task == "binary" else 2.0),
    )


LOG_LOSS = Metric(
    name="log_loss",
    title="log loss",
    meaning="How surprised the model is by the truth. Lower is better, and sure mistakes cost most.",
    needs="probabilities",
    rule=Rule(Sums(_surprise, mean_of, Loss()), (0.0, np.inf)),
    aliases=("neg_log_loss", "logloss", "cross_entropy"),
    higher_is_better=False,
)
BRIER = Metric(
    name="brier",
    title="Brier score",
    meaning="The mean squared distance of the probabilities from what happened. Lower is better.",
    needs="probabilities",
    rule=_brier,
    aliases=("brier_score_loss", "neg_brier_score"),
    higher_is_better=False,
)
