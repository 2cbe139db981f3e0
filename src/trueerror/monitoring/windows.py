"""Cutting a log into windows: of so many rows, or of so much time."""

from __future__ import annotations

import re
from dataclasses import dataclass
from datetime import timedelta
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np

from trueerror.errors import InputError
from trueerror.io.column import Column
from trueerror.stats.arrays import Array
from trueerror.stats.bins import Bins, SortedBins
from trueerror.wording import option

MOST_WINDOWS = 1_000_000

# The years 2001 to 2096.
_UNIX_SECONDS = (10**9, 4 * 10**9)
_DATE_DIGITS = re.compile("(?:19|20)[0-9]{2}(?:0[1-9]|1[0-2])[0-3][0-9]")
_SECONDS = {"s": 1, "min": 60, "h": 3600, "d": 86_400, "w": 604_800}
_MONTHS = {"mo": 1, "y": 12}
_SPELLED = {"sec": "s", "second": "s", "minute": "min", "hr": "h", "hour": "h", "day": "d", "week": "w"}
_SPELLED |= {"month": "mo", "year": "y"}


class WindowSize(NamedTuple):
    """``length`` rows, or of NumPy's unit of time ``unit``. ``name`` is as the result keeps it."""

    name: int | str
    length: int
    unit: str | None = None


def window_size(window: Any, has_time: bool) -> WindowSize:
    if isinstance(window, np.timedelta64):
        window = window.astype("timedelta64[s]").item()
    if isinstance(window, timedelta) and not window.microseconds:
        seconds = int(window.total_seconds())
        unit = next(unit for unit in ("d", "h", "min", "s") if seconds % _SECONDS[unit] == 0)
        window = f"{seconds // _SECONDS[unit]}{unit}"
    text = str(window).strip().lower() if isinstance(window, str | Integral) else ""
    match = re.fullmatch(r"([1-9][0-9]{0,9}) ?([a-z]*)", text)
    count, unit = (int(match[1]), match[2]) if match else (0, "?")
    if not unit:
        return WindowSize(count, count)
    unit = _SPELLED.get(unit.removesuffix("s"), unit)
    if unit not in _SECONDS | _MONTHS:
        raise InputError(
            f"{option('window')} should be a number of rows, such as 200, or a duration: 30s, 15min, 12h, 7d, "
            f"2w, 1mo or 1y. It is {window!r}."
        )
    if not has_time:
        raise InputError(f"A window of {text} needs each row's time. Name that column with {option('time')}.")
    name = f"{count}{unit}"
    return (
        WindowSize(name, count * _MONTHS[unit], "M")
        if unit in _MONTHS
        else WindowSize(name, count * _SECONDS[unit], "s")
    )


def moments(time: Column, size: WindowSize) -> Array:
    """Each row's time. Windows of rows need only an order, which plain numbers give too."""
    if time.kind == "words":
        return time.times()
    for scale in (1, 10**3, 10**6, 10**9):
        # Unix time, in seconds or finer, unless the digits spell dates such as 2025040314.
        in_range = _UNIX_SECONDS[0] * scale <= time.low <= time.high < _UNIX_SECONDS[1] * scale
        if in_range and not all(_DATE_DIGITS.match(f"{end:.0f}") for end in (time.low, time.high)):
            return np.rint(time.numbers() * (1e6 / scale)).astype(np.int64).view("datetime64[us]")
    return time.numbers() if size.unit is None else time.times()


@dataclass(frozen=True)
class Windows:
    """The window of each row, in the log's own order. A stretch of time without rows makes no window."""

    bins: Bins
    sizes: Array
    # The times of each window's first and last row, where the log has dates.
    start: list[str]
    end: list[str]

    @classmethod
    def of(cls, rows: int, size: WindowSize, times: Array | None) -> Windows:
        order = None if times is None or (times[1:] >= times[:-1]).all() else np.argsort(times, kind="stable")
        times = times if times is None or order is None else times[order]
        firsts = (
            np.arange(0, rows, size.length) if times is None or size.unit is None else _firsts(times, size)
        )
        if len(firsts) > MOST_WINDOWS:
            raise InputError(
                f"The log makes {len(firsts):,} windows, and the limit is {MOST_WINDOWS:,}. Give a larger "
                f"{option('window')}."
            )
        sizes = np.diff(firsts, append=rows)
        bins: Bins = (in_order := SortedBins.of_sizes(sizes))
        if order is not None:
            codes = np.empty_like(in_order.codes)
            codes[order] = in_order.codes
            bins = Bins(rows, codes, len(sizes))
        if times is None or times.dtype.kind != "M":
            return cls(bins, sizes, [], [])
        ends = times[np.array([firsts, firsts + sizes - 1])]
        whole_days = (ends == ends.astype("datetime64[D]")).all()
        return cls(bins, sizes, *np.datetime_as_string(ends, "D" if whole_days else "s").tolist())

    @property
    def codes(self) -> Array:
        assert self.bins.codes is not None
        return self.bins.codes

    def name(self, place: int) -> str:
        """Such as ``window 3 (from row 401)``, for a place counted from 0."""
        first = self.start[place].replace("T", " ") if self.start else f"row {self.sizes[:place].sum() + 1:,}"
        return f"window {place + 1:,} (from {first})"


def _firsts(times: Array, size: WindowSize) -> Array:
    """Durations count from the midnight, or the start of the month, before the first row."""
    unit = f"datetime64[{size.unit}]"
    origin = times[0].astype("datetime64[D]").astype(unit)
    periods = (times.astype(unit) - origin).astype(np.int64) // size.length
    return np.flatnonzero(np.diff(periods, prepend=-1))
