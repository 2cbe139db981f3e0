"""Page's CUSUM: has a run of standard normal scores risen, and since when?"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from trueerror.stats.arrays import Array

# One chart for a slow decline of about one standard error, and one for a sudden fall.
_ALLOWANCES = (0.5, 1.25)
# Siegmund's correction for how far a sum of normal steps overshoots its limit.
_OVERSHOOT = 1.166
# The shares of the false alarms that normal scores and streaks use up. The rest is for the skew of real scores.
_SPENT = 0.7
_SPENT_ON_STREAKS = 0.1
# Far past any limit, and small enough that a long sum keeps its digits.
_LARGEST_SCORE = 100.0


class Change(NamedTuple):
    """``evidence`` reaches 1 at the step ``alarm``, for a rise that most likely began at ``start``."""

    evidence: Array
    alarm: int | None = None
    start: int | None = None


def shortfalls(value: Array, low: Array, high: Array, bar: float | Array, tail: float) -> Array:
    """How many standard errors each value lies below ``bar``, going by the side of its interval that faces it.

    An interval already allows for skew, groups and small samples, whatever the metric. Without one, it is NaN.
    """
    # A perfect window's interval is all on one side, and by that side it would earn too little credit.
    margin = np.where(value < bar, high - value, np.minimum(value - low, (high - low) / 2))
    with np.errstate(all="ignore"):
        scores = np.where(value == bar, 0.0, ndtri(tail) * (bar - value) / margin)
    return np.where(np.isfinite(low) & np.isfinite(high), scores, np.nan)


def watch(scores: Array, horizon: int, false_alarms: float) -> Change:
    """Sounds by chance in at most ``false_alarms`` of runs of ``horizon`` steps. A NaN is no step."""
    known = ~np.isnan(scores)
    scores = np.where(known, np.clip(scores, -_LARGEST_SCORE, _LARGEST_SCORE), 0.0)
    run_length = _chances(np.cumsum(known), horizon) * len(_ALLOWANCES) / (_SPENT * false_alarms)
    evidence = np.max([_chart(scores - k * known) / _limit(k, run_length) for k in _ALLOWANCES], axis=0)
    if not (evidence >= 1).any():
        return Change(evidence)
    alarm = int(np.argmax(evidence >= 1))
    # The likeliest start is that of the run up to the alarm whose mean is most standard errors above zero.
    sums, counts = np.cumsum(scores[alarm::-1]), np.cumsum(known[alarm::-1])
    return Change(evidence, alarm, alarm - int(np.argmax(sums / np.sqrt(counts))))


def streak(surprises: Array, horizon: int, false_alarms: float) -> Change:
    """Sounds once unbroken steps are together too unlikely. Each has minus the log of its chance; NaN is a break."""
    broken, sums = np.isnan(surprises), np.nancumsum(surprises)
    limit = np.log(_chances(np.arange(1, len(sums) + 1), horizon) / (_SPENT_ON_STREAKS * false_alarms))
    evidence = (sums - np.maximum.accumulate(sums * broken)) / limit
    if not (evidence >= 1).any():
        return Change(evidence)
    alarm = int(np.argmax(evidence >= 1))
    return Change(evidence, alarm, int(np.flatnonzero(broken[:alarm]).max(initial=-1)) + 1)


def _chances(steps: Array, horizon: int) -> Array:
    """How many steps share the false alarms. Those past the horizon add that share once more at most."""
    return np.maximum(steps, horizon).astype(float) ** 2 / horizon


def _chart(steps: Array) -> Array:
    """The running sum that never falls below zero."""
    sums = np.cumsum(steps)
    return sums - np.minimum.accumulate(np.minimum(sums, 0.0))


def _limit(allowance: float, run_length: Array) -> Array:
    """Solves Siegmund's approximation of the mean run to a false alarm: (exp(x) - x - 1) / (2 k²)."""
    target, x = 2 * allowance**2 * run_length + 1, np.zeros_like(run_length)
    for _ in range(4):
        x = np.log(target + x)
    return np.maximum(x / (2 * allowance) - _OVERSHOOT, 0.1)
