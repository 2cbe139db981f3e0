"""Intervals for mean grades, which allow for a kind of question that is too rare to have been seen."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from scipy.special import ndtri, stdtr, stdtrit

from trueerror.stats.arrays import Array
from trueerror.stats.intervals.paired import Gap
from trueerror.stats.intervals.rules import Limits, padded_t
from trueerror.stats.means import mean_of
from trueerror.stats.student import t_quantile
from trueerror.stats.totals import RowTotals

Scale = tuple[float, float]


def over_questions(totals: RowTotals, scale: Scale, tail: float) -> Limits:
    """The rule for a bounded mean, on the groups' means: a whole group may fail where none was seen to."""
    units, (least, most) = totals.layout.effective_groups(), scale
    mean, variance = (totals.value(mean_of) - least) / (most - least), totals.spread(mean_of).variance
    q = t_quantile(np.maximum(units - 1, 1.0), tail)
    low, high = padded_t(mean, variance / (most - least) ** 2, units, q)
    return Limits(least + (most - least) * low, least + (most - least) * high, "bounded_t", units)


def with_room(gap: Gap, a: Array, b: Array, questions: Array, scale: Scale, tail: float) -> Gap:
    """Widen the gap between the mean grades ``a`` and ``b`` for unseen questions that one gets 0 or full marks on."""
    least, most = scale
    below, above = np.maximum(a - least, most - b), np.maximum(b - least, most - a)
    unseen = 1 - (1 - tail) ** (1 / questions)
    # The log of the chance that one question is not of a kind so common that it would undo the gap.
    each = np.log1p(-np.minimum(np.abs(gap.value) / np.where(gap.value > 0, below, above), 1.0))
    p_value = np.where(gap.value == 0, 1.0, np.minimum(2 * np.exp(questions * each), 1.0))
    alpha = 2 * (1 - tail)
    held_back = (gap.p_value < alpha) & (p_value >= alpha)
    return gap._replace(
        low=np.minimum(gap.low, gap.value - unseen * below),
        high=np.maximum(gap.high, gap.value + unseen * above),
        p_value=np.maximum(gap.p_value, p_value),
        growth_needed=np.where(held_back, np.log(1 - tail) / each / questions, np.nan),
    )


class OverTasks(NamedTuple):
    """A mean over fixed tasks, centred on the tasks' smoothed means."""

    centre: float
    error: float
    df: float

    @classmethod
    def of(cls, tasks: RowTotals, shares: Array, scale: Scale, pseudo_rows: float, tail: float) -> OverTasks:
        """Each task is a slice. It gets its share of ``pseudo_rows`` times z² at each end of the scale."""
        units, mean, (least, most) = tasks.layout.effective_groups(), tasks.value(mean_of), scale
        added = pseudo_rows * ndtri(tail) ** 2 * shares
        size = units + 2 * added
        centres = (mean * units + added * (least + most)) / size
        squares = tasks.spread(mean_of).variance * units * (units - 1) + units * (mean - centres) ** 2
        squares += added * ((centres - least) ** 2 + (most - centres) ** 2)
        variances = shares**2 * squares / (size * (size - 1))
        # Welch's degrees of freedom.
        df = variances.sum() ** 2 / (variances**2 / (size - 1)).sum()
        return cls(float(shares @ centres), float(np.sqrt(variances.sum())), float(df))

    def limits(self, tail: float) -> tuple[float, float]:
        half = float(stdtrit(self.df, tail)) * self.error
        return self.centre - half, self.centre + half

    def p_value(self, gap: float) -> float:
        # Smoothing may carry the centre across zero, where it says nothing for the gap.
        return float(2 * stdtr(self.df, -abs(self.centre) / self.error)) if gap * self.centre > 0 else 1.0
