"""Scores of how good the model's probabilities are."""

from __future__ import annotations

import numpy as np

from trueerror.data.rows import Rows
from trueerror.scoring.estimators import Sums
from trueerror.scoring.metric import Metric, Rule, Setting
from trueerror.scoring.skill import skill
from trueerror.scoring.tally import Sample, averaged
from trueerror.stats.arrays import Array
from trueerror.stats.bins import Bins, compact
from trueerror.stats.intervals.rules import Loss
from trueerror.stats.means import mean_of

# The least probability that log loss counts, as in scikit-learn. A sure mistake costs 36, not infinity.
_FLOOR = float(np.finfo(float).eps)


def _given_to_truth(rows: Rows) -> Array:
    if rows.score.ndim == 2:
        return np.take_along_axis(rows.score, rows.truth[:, None], 1)[:, 0]
    # Arithmetic is several times faster than choosing between the two by class.
    given = (rows.truth != rows.schema.positive).astype(float)
    given -= rows.score.clip(0.0, 1.0)
    return np.abs(given, out=given)


def _surprise(rows: Rows) -> Array:
    given = _given_to_truth(rows)
    given.clip(_FLOOR, 1.0, out=given)
    return np.negative(np.log(given, out=given), out=given)


def _squared_distance(rows: Rows) -> Array:
    distance = rows.score.clip(0.0, 1.0)
    if rows.score.ndim == 1:
        distance -= rows.truth == rows.schema.positive
        return np.square(distance, out=distance)
    distance[np.arange(len(rows)), rows.truth] -= 1
    return np.einsum("ij,ij->i", distance, distance)


_MEAN_SURPRISE, _MEAN_DISTANCE = averaged(_surprise), averaged(_squared_distance)


def _brier(setting: Setting) -> Rule:
    return Rule(
        Sums(_MEAN_DISTANCE, mean_of, Loss()),
        (0.0, 1.0 if setting.dataset.schema.task == "binary" else 2.0),
    )


LOG_LOSS = Metric(
    name="log_loss",
    title="log loss",
    meaning="How surprised the model is by the truth. Lower is better, and sure mistakes cost most.",
    needs="probabilities",
    rule=Rule(Sums(_MEAN_SURPRISE, mean_of, Loss()), (0.0, np.inf)),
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


def _base_rates(sample: Sample) -> tuple[Array, Array]:
    """For each row, the share of its slice that is of its class, and the sum of all the squared shares."""
    layout, classes = sample.layout, len(sample.rows.schema.classes)
    keys = layout.slices.at(np.arange(layout.slices.count) * classes) + sample.rows.truth
    cells, places = compact(keys, layout.slices.count * classes)
    slices, mass = Bins(cells.size, cells // classes, layout.slices.count), np.bincount(places, layout.mass)
    shares = mass / slices.at(slices.sum(mass))
    return shares[places], layout.slices.at(slices.sum(shares * shares))


def _distance_of_base_rates(sample: Sample) -> Array:
    own, squares = sample.once(_base_rates)
    # With one column of scores, the two classes' equal distances are counted once.
    return (1 - 2 * own + squares) / (3 - sample.rows.score.ndim)


D2_LOG_LOSS = Metric(
    name="d2_log_loss",
    title="D² of the log loss",
    meaning="The share of the base rate's log loss that the model saves (McFadden's R²): 0 is no better.",
    needs="probabilities",
    rule=skill(_surprise, lambda sample: -np.log(sample.once(_base_rates)[0])),
    undefined_when="the truth holds only one class",
    chance=0.0,
)
D2_BRIER = Metric(
    name="d2_brier",
    title="Brier skill score",
    meaning="The share of the base rate's Brier score that the model saves: 0 is no better.",
    needs="probabilities",
    rule=skill(_squared_distance, _distance_of_base_rates),
    aliases=("brier_skill", "scaled_brier"),
    undefined_when="the truth holds only one class",
    chance=0.0,
)
