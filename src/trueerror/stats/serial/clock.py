"""When each row of a test set happened, and which row came a number of steps before it."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from trueerror.stats.arrays import Array
from trueerror.stats.bins import Bins, SortedBins, compact
from trueerror.stats.serial.long_run import MOST_STRETCHES

# Times this close to a whole number of steps apart are on one grid, as days are when the clocks change.
_SLACK = 0.05
_DAY = 86_400 * 10**6
_SEASON_OF_DAYS, _SEASON_OF_MONTHS = {1: 7, 7: 52}, {1: 12, 3: 4}
_FEWEST_WEEKDAYS = 10


class Grid(NamedTuple):
    """Each distinct time's place among evenly spaced ones, and how many of those the calendar repeats after."""

    ticks: Array
    season: int | None = None


def _evenly(numbers: Array) -> tuple[Array | None, float]:
    """The places of rising numbers on a grid of their usual gap, if they lie on one, and that gap."""
    gaps = np.diff(numbers)
    if gaps.min() == gaps.max():
        return (np.arange(numbers.size), float(gaps[0])) if gaps[0] else (None, 0.0)
    usual = float(np.quantile(gaps, 0.25, method="lower"))
    steps = np.rint(gaps / usual) if gaps.min() else np.zeros(1)
    if steps.min() < 1 or steps.sum() > 2**40 or np.abs(gaps / usual - steps).max() > _SLACK:
        return None, usual
    return np.concatenate([[0], np.cumsum(steps.astype(np.int64))]), usual


def grid_of(times: Array) -> Grid:
    """For distinct rising numbers or dates. Times that keep to no grid count as one step apart."""
    if times.dtype.kind != "M":
        ticks = _evenly(times)[0]
        return Grid(np.arange(times.size) if ticks is None else ticks)
    ticks, gap = _evenly(times.view(np.int64))
    days = gap / _DAY
    if days > 27:
        # Noon on the last of a month and midnight on the first may differ by no more than a time zone.
        months, gap = _evenly((times + np.timedelta64(14, "h")).astype("datetime64[M]").view(np.int64))
        if months is not None:
            return Grid(months, _SEASON_OF_MONTHS.get(round(gap)))
    if ticks is None:
        return Grid(np.arange(times.size))
    if days < 1 - _SLACK:
        return Grid(ticks, round(1 / days) if _DAY % gap == 0 else None)
    dates = times.astype("datetime64[D]")
    if round(days) == 1 and times.size >= _FEWEST_WEEKDAYS and np.is_busday(dates).all():
        return Grid(np.busday_count(dates[0], dates), 5)
    return Grid(ticks, _SEASON_OF_DAYS.get(round(days)))


class Cells(NamedTuple):
    """The rows of one series and one time, numbered series by series in order of time."""

    of_row: Bins
    series: Array
    # Rising. Two cells of one series differ by their distance in steps.
    keys: Array


@dataclass(frozen=True, eq=False)
class Clock:
    """``times[steps]`` is each row's time. ``times`` are two or more distinct, rising numbers or dates."""

    name: str
    steps: Array
    times: Array
    series: Bins
    # A series as its user knows it.
    series_name: Callable[[int], str] = str

    @cached_property
    def grid(self) -> Grid:
        return grid_of(self.times)

    @cached_property
    def stretches(self) -> Array:
        """Which of some equally long stretches of the steps each row is in."""
        ends = np.arange(MOST_STRETCHES + 1) * self.times.size // MOST_STRETCHES
        return np.repeat(np.arange(MOST_STRETCHES, dtype=np.int16), np.diff(ends))[self.steps]

    @cached_property
    def cells(self) -> Cells:
        count, ticks, rows = self.times.size, self.grid.ticks, self.steps.size
        if self.series.codes is None:
            return Cells(Bins(rows, self.steps, count).in_runs(), np.zeros(count, np.int8), ticks)
        used, codes = compact(self.series.codes * count + self.steps, self.series.count * count)
        series = used // count
        # Series lie so far apart that no lag reaches from one into another.
        keys = series * (2 * int(ticks[-1]) + 1) + ticks[used - series * count]
        return Cells(Bins(rows, codes, used.size).in_runs(), series, keys)

    def earlier(self, lag: int) -> Array:
        """For each cell, that of its series ``lag`` steps before, or -1 where there is none."""
        keys = self.cells.keys
        found = np.arange(-min(lag, keys.size), keys.size - min(lag, keys.size))
        if lag > self.grid.ticks[-1]:
            return np.full(keys.size, -1)
        # Where no time is missing in between, it is the cell that many places back.
        other = np.concatenate(
            [np.arange(min(lag, keys.size)), np.flatnonzero(keys[lag:] - keys[:-lag] != lag) + lag]
        )
        places = keys.searchsorted(keys[other] - lag)
        found[other] = np.where(keys[places] == keys[other] - lag, places, -1)
        return found

    def lagged(self, values: Array, lag: int | None) -> tuple[slice | Array, Array]:
        """The rows whose series has a time ``lag`` steps before, or with no lag any before, and its mean value."""
        cells, series, keys = self.cells
        in_order = cells.count == cells.size and isinstance(cells, SortedBins)
        if in_order and self.series.codes is None and (lag is None or keys[-1] == keys.size - 1):
            return slice(lag or 1, None), values[: -(lag or 1)]
        if lag is None:
            before = np.arange(-1, keys.size - 1)
            before[1:][series[1:] != series[:-1]] = -1
        else:
            before = self.earlier(lag)
        if not in_order:
            before, values = cells.at(before), cells.sum(values) / cells.sizes
        rows = np.flatnonzero(before >= 0)
        return rows, values[before[rows]]

    def label(self, step: int) -> str:
        time = self.times[step]
        if self.times.dtype.kind != "M":
            return f"{time:.15g}"
        return str(np.datetime_as_string(time, "s")).replace("T", " ").removesuffix(" 00:00:00")
