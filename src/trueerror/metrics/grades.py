"""The mean of items that are already marked."""

from __future__ import annotations

from trueerror.data.rows import Rows
from trueerror.errors import InputError
from trueerror.metrics.metric import Mean, Metric, Rule, Setting, mean_of, number, proportion, summed
from trueerror.stats.intervals import BoundedMean


@summed
def _grade(rows: Rows) -> Mean:
    return Mean(rows.pred)


def _mean(setting: Setting, low: float | None = None, high: float | None = None) -> Rule:
    grades = [rows.pred for rows in setting.dataset.models.values()]
    least, most = min(float(g.min()) for g in grades), max(float(g.max()) for g in grades)
    # Without a stated scale, take 0 to 1 where that fits, and else the grades that were given.
    ends = (0.0, 1.0) if least >= 0 and most <= 1 else (least, most) if least < most else sorted((0.0, most))
    low, high = ends[0] if low is None else low, ends[1] if high is None else high
    if not low <= least <= most <= high or low == high:
        raise InputError(
            f"The grades run from {least:g} to {most:g}, which does not fit a scale from {low:g} to {high:g}. "
            "Give the scale's two ends, as in 'mean:low=1,high=5'."
        )
    if (low, high) == (0, 1) and all(((g == 0) | (g == 1)).all() for g in grades):
        return proportion(_grade, lambda n: n.amount, lambda n: n.rows)
    return Rule(_grade, mean_of, BoundedMean(low, high), (low, high))


MEAN = Metric(
    name="mean",
    title="mean grade",
    meaning="The average grade of the items: for right or wrong, the share that are right.",
    needs="grades",
    rule=_mean,
    options={"low": number(), "high": number()},
    unit="grade",
)
