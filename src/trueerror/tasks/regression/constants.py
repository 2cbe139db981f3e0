"""The constant prediction that does best under each metric, which is the baseline to beat."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from trueerror.data.rows import Rows
from trueerror.scoring.metric import Baseline, Measure
from trueerror.scoring.tally import Sample
from trueerror.stats.arrays import Array

# A part hands over at most about this many of its values at a time.
_MOST_VALUES = 8192
# How far to each side of its guess the search for a quantile looks next: about five standard errors.
_REACH = 0.03
_TRIED_AT_ONCE = 21


def always(guess: float, name: str = "") -> Baseline:
    return Baseline(f"always {name or format(guess, '.6g')}", partial(_constant_rows, guess))


def _constant_rows(guess: float, like: Rows) -> Rows:
    return Rows(like.schema, like.truth, np.broadcast_to(guess, len(like)))


def the_mean(seen: Sample) -> Baseline:
    return always(float(np.average(seen.rows.truth, weights=seen.layout.mass)), "the mean")


class _Between(NamedTuple):
    """Of one part: the mass of all its rows and of those under a range, and values in the range with theirs."""

    total: float
    under: float
    values: Array
    mass: Array
    is_all: bool


@dataclass(frozen=True)
class Quantile:
    """The least true value with this share of the rows at or under it. It takes a few passes, and no sort."""

    share: float
    name: str = ""
    # What each row counts for besides its weight, given its truth.
    importance: Callable[[Array], Array] | None = None

    def __call__(self, seen: Sample) -> Baseline:
        low, high, most = -np.inf, np.inf, _MOST_VALUES
        while True:
            parts = list(seen.each_part(partial(self.between, low, high, most)))
            values, mass = (np.concatenate([part[place] for part in parts]) for place in (2, 3))
            order, wanted = np.argsort(values), self.share * sum(part.total for part in parts)
            values, reached = values[order], np.cumsum(mass[order])
            # Rounding must not move the choice where the share falls between two rows.
            wanted = wanted * (1 - 1e-12) - sum(part.under for part in parts)
            if np.isfinite([low, high]).any() and not (values.size and 0 < wanted <= reached[-1]):
                low, high, most = -np.inf, np.inf, 16 * most
                continue
            places = reached.searchsorted(wanted + reached[-1] * np.array([-_REACH, 0.0, _REACH]))
            near_low, found, near_high = values[places.clip(max=values.size - 1)]
            if low == high or all(part.is_all for part in parts):
                return always(float(found), self.name)
            narrower = (
                low if places[0] == 0 else near_low,
                high if places[2] >= values.size - 1 else near_high,
            )
            # Ties at both ends can stop the range from narrowing.
            (low, high), most = narrower, 16 * most if narrower == (low, high) else most

    def between(self, low: float, high: float, most: int, part: Sample) -> _Between:
        truth, mass = part.rows.truth, part.layout.mass
        if self.importance is not None:
            mass = np.asarray(part.layout.weigh(self.importance(truth)))
        total, under = truth.size if mass is None else mass.sum(), 0.0
        if np.isfinite([low, high]).any():
            is_under = truth < low
            inside = np.flatnonzero((truth <= high) ^ is_under)
            under = float(np.count_nonzero(is_under) if mass is None else mass @ is_under)
            truth, mass = truth[inside], None if mass is None else mass[inside]
        # An odd step, so that rows which alternate are all seen.
        step = 1 if truth.size <= most else (truth.size // most + 1) | 1
        some = np.ones(truth[::step].size) if mass is None else mass[::step]
        scale = (truth.size if mass is None else mass.sum()) / some.sum() if some.sum() > 0 else 1.0
        return _Between(total, under, truth[::step].copy(), some * scale, step == 1)


def densest_half(seen: Sample) -> Baseline:
    """The middle of the shortest range that holds over half of the rows, which has the least median error."""
    order = np.argsort(seen.rows.truth)
    truth, mass = seen.rows.truth[order], np.broadcast_to(seen.layout.weigh(1.0), order.shape)[order]
    reached = np.cumsum(mass)
    ends = reached.searchsorted(reached - mass + reached[-1] * (0.5 + 1e-12))
    starts = np.flatnonzero(ends < truth.size)
    start = starts[np.argmin(truth[ends[starts]] - truth[starts])]
    return always(float(truth[start] + truth[ends[start]]) / 2)


THE_MEDIAN = Quantile(0.5, "the median")


@dataclass(frozen=True)
class LeastLoss:
    """For a mean loss with no formula for it: the best of the true values, judged on some thousands of them."""

    loss: Callable[[Array, float], Array]

    def __call__(self, seen: Sample) -> Baseline:
        parts = list(seen.each_part(partial(THE_MEDIAN.between, -np.inf, np.inf, _MOST_VALUES)))
        values, mass = (np.concatenate([part[place] for part in parts]) for place in (2, 3))
        return always(_best_of(values, lambda guess: -float(mass @ self.loss(values, guess))))


def searched(measure: Measure, seen: Sample) -> Baseline:
    """For any score at all: the best of the true values, or else the mean."""

    def merit(baseline: Baseline) -> float:
        value = measure.rule.value(Sample(baseline.rows(seen.rows), seen.layout))
        return measure.described().merit(float(value[0]))

    mean, found = seen.once(the_mean), always(_best_of(seen.rows.truth, lambda guess: merit(always(guess))))
    return found if merit(found) > merit(mean) + 1e-12 * abs(merit(found)) else mean


def _best_of(values: Array, merit: Callable[[float], float]) -> float:
    """By ever finer steps around the best so far."""
    values = np.unique(values)
    while True:
        places = np.unique(np.linspace(0, values.size - 1, _TRIED_AT_ONCE).astype(int))
        best = int(np.argmax([merit(values[place]) for place in places]))
        if places.size == values.size:
            return float(values[best])
        values = values[places[max(best - 1, 0)] : places[min(best + 1, places.size - 1)] + 1]
