"""The worst and the best that a classifier could have said, for the rows on which it said nothing."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from trueerror.data.rows import Rows
from trueerror.stats.arrays import Array

# Keeps the true class strictly last among probabilities, and changes no sum by more than rounding does.
_TRACE = 1e-15


def with_answers(rows: Rows, absent: Array, costs: Array | None, *, right: bool) -> Rows:
    """A wrong answer is the costliest class or else, as classes may be ordered, the farthest one."""
    count, truth = len(rows.schema.classes), rows.truth[absent]
    wrong = np.where(2 * np.arange(count) < count - 1, count - 1, 0)
    if costs is not None:
        wrong = np.where(np.eye(count, dtype=bool), -np.inf, costs).argmax(axis=1)
    said, pred, score = truth if right else wrong[truth], rows.pred.copy(), rows.score.copy()
    if len(pred):
        pred[absent] = said
    if len(score):
        low, high = (0.0, 1.0) if rows.probabilities else (score.min() - 1, score.max() + 1)
        if score.ndim == 1:
            score[absent] = np.where(said == rows.schema.positive, high, low)
        else:
            others = low if right else _TRACE if rows.probabilities else high
            own, places = np.full((len(truth), count), others), np.arange(len(truth))
            own[places, truth] = low
            own[places, said] = high
            score[absent] = own
    return replace(rows, pred=pred, score=score)
