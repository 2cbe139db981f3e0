"""Has the model stopped predicting a class? Precision and MCC then have no score that could fall."""

from __future__ import annotations

import numpy as np
from scipy.special import ndtri

from trueerror.io.labels import likeness
from trueerror.results.evaluation import Evaluation
from trueerror.scoring.metric import Measure
from trueerror.scoring.tally import Sample
from trueerror.stats.arrays import Array
from trueerror.stats.intervals.proportions import agresti_coull

# The share of a class's rows that the model is taken to have found, where the test result does not say.
_ASSUMED_RECALL = 0.1


def least_recalls(classes: tuple[str, ...], test: Evaluation | None, tail: float) -> Array:
    """The lower limit of each class's recall on the test set."""
    if test is None or test.data is None or not test.confusions:
        return np.full(len(classes), _ASSUMED_RECALL)
    counts = np.array(test.confusions[0].counts)
    rows, worth = counts.sum(1), (test.data.groups or test.data.rows) / test.data.rows
    low, _ = agresti_coull(counts.diagonal() / rows, rows * worth, ndtri(tail))
    known = dict(zip(map(likeness, test.confusions[0].classes), np.nan_to_num(low), strict=True))
    return np.array([known.get(likeness(name), 0.0) for name in classes])


def surprises(measure: Measure, sample: Sample, undefined: Array, recalls: Array) -> Array:
    """For each slice left undefined by one answer to every row, minus the log of the chance of its misses.

    It goes by the truth, so a model that flags nothing where there is nothing to flag causes no surprise.
    Other slices get NaN.
    """
    rows, layout, steps = sample.rows, sample.layout, sample.layout.slices
    truth, pred = rows.truth, rows.pred
    if measure.metric.of_one_class:
        truth, pred = truth == rows.schema.positive, pred == rows.schema.positive
    varies = steps.sum(pred != steps.at(steps.any_of(pred))) > 0
    missed = (truth != pred).astype(float)
    of_one_miss = steps.sum(missed * -np.log1p(-recalls)[rows.truth]) / steps.sum(missed)
    return np.where(undefined & ~varies, np.nan_to_num(of_one_miss * layout.effective_groups(missed)), np.nan)
