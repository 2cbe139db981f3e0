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
from trueerror.stats.arrays import BLOCK_ROWS, Array, block_slices
from trueerror.stats.bins import Bins

# How many values the search for a quantile looks at: at first, at the least and the most, and in a narrower range.
_FIRST_VALUES, _MOST_FIRST_VALUES, _LATER_VALUES = 16_384, 262_144, 1_000_000
# How far to each side of its guess it looks next, in standard errors of the median's rank.
_REACH = 4
_TRIED_AT_ONCE = 21


def always(guess: float, name: str = "") -> Baseline:
    return Baseline(f"always {name or format(guess, '.6g')}", partial(_constant_rows, guess))


def _constant_rows(guess: float, like: Rows) -> Rows:
    return Rows(like.schema, like.truth, np.broadcast_to(guess, len(like)))


def the_mean(seen: Sample) -> Baseline:
    return always(float(np.average(seen.rows.truth, weights=seen.layout.mass)), "the mean")


class _Between(NamedTuple):
    """The mass of all the rows and of those under a range, and values in the range with theirs."""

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
        # With so many, the first sample and the rows near its quantile take about equally long to sort.
        most = int(min(max(seen.layout.rows[0] ** (2 / 3), _FIRST_VALUES), _MOST_FIRST_VALUES))
        low, high = -np.inf, np.inf
        while True:
            found = self.between(seen, low, high, most)
            # Values of equal mass need only be sorted, which is several times quicker.
            is_even = found.mass.size > 0 and np.ptp(found.mass) == 0
            order = slice(None) if is_even else np.argsort(found.values)
            values, reached = (
                (np.sort(found.values) if is_even else found.values[order]),
                np.cumsum(found.mass[order]),
            )
            # Rounding must not move the choice where the share falls between two rows.
            wanted = self.share * found.total * (1 - 1e-12) - found.under
            if np.isfinite([low, high]).any() and not (values.size and 0 < wanted <= reached[-1]):
                low, high, most = -np.inf, np.inf, 16 * most
                continue
            reach = _REACH * reached[-1] / (2 * np.sqrt(values.size))
            places = reached.searchsorted(wanted + np.array([-reach, 0.0, reach]))
            near_low, best, near_high = values[places.clip(max=values.size - 1)]
            if low == high or found.is_all:
                return always(float(best), self.name)
            narrower = (
                low if places[0] == 0 else near_low,
                high if places[2] >= values.size - 1 else near_high,
            )
            # Ties at both ends can stop the range from narrowing.
            (low, high), most = narrower, 16 * most if narrower == (low, high) else max(most, _LATER_VALUES)

    def between(self, seen: Sample, low: float, high: float, most: int) -> _Between:
        """With about ``most`` of the values in the range, or all of them."""
        parts = list(seen.each_part(partial(self._in_part, low, high, most / seen.layout.rows[0])))
        total, under, values, mass, is_all = zip(*parts, strict=True)
        return _Between(sum(total), sum(under), np.concatenate(values), np.concatenate(mass), all(is_all))

    def _in_part(self, low: float, high: float, share: float, part: Sample) -> _Between:
        truth, weights, size = part.rows.truth, part.layout.mass, len(part.rows)
        total, under, inside = 0.0, 0.0, []
        for rows in block_slices(size, 2 * BLOCK_ROWS) if np.isfinite([low, high]).any() else ():
            is_under, mass = truth[rows] < low, self._mass(truth, weights, rows)
            chosen = ((truth[rows] <= high) ^ is_under).nonzero()[0]
            inside.append([own[rows].take(chosen) for own in (truth, weights) if own is not None])
            total += is_under.size if mass is None else mass.sum()
            under += (
                np.count_nonzero(is_under)
                if mass is None
                else Bins(mass.size).dot(mass, is_under.astype(float))[0]
            )
        if inside:
            truth, *kept = map(np.concatenate, zip(*inside, strict=True))
            weights = kept[0] if kept else None
        # An odd step, so that rows which alternate are all seen.
        step = 1 if truth.size <= share * size else int(truth.size / (share * size) + 1) | 1
        some = self._mass(truth, weights, slice(None, None, step))
        some = np.ones(truth[::step].size) if some is None else some
        if step > 1:
            own = self._mass(truth, weights, slice(None)) if inside else None
            some = some * (truth.size / some.size if own is None else own.sum() / some.sum())
        return _Between(total if inside else some.sum(), under, truth[::step].copy(), some, step == 1)

    def _mass(self, truth: Array, weights: Array | None, rows: slice) -> Array | None:
        if self.importance is None:
            return None if weights is None else weights[rows]
        return (
            self.importance(truth[rows]) if weights is None else self.importance(truth[rows]) * weights[rows]
        )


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
        _, _, values, mass, _ = THE_MEDIAN.between(seen, -np.inf, np.inf, _FIRST_VALUES // 2)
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
        best = int(np.argmax([merit(value) for value in values[places].tolist()]))
        if places.size == values.size:
            return float(values[best])
        values = values[places[max(best - 1, 0)] : places[min(best + 1, places.size - 1)] + 1]
