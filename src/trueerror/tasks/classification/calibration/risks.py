"""The one probability of each row that calibration is about, and whether its event happened."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from trueerror.data.rows import Rows
from trueerror.stats.arrays import Array


class Risks(NamedTuple):
    said: Array
    happened: Array


def risks(rows: Rows) -> Risks:
    """The positive class against the rest or, without one, whether the likeliest class is right."""
    positive, score = rows.schema.positive, rows.score
    if positive is not None:
        return Risks(
            (score if score.ndim == 1 else score[:, positive]).clip(0.0, 1.0), rows.truth == positive
        )
    top = score.argmax(1)
    return Risks(np.take_along_axis(score, top[:, None], 1)[:, 0].clip(0.0, 1.0), top == rows.truth)
