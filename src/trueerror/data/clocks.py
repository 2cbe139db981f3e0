"""From ``time=`` to the design of a series."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np

from trueerror.data.request import Request
from trueerror.data.roles import Roles
from trueerror.data.rows import Groups
from trueerror.errors import InputError
from trueerror.io.codes import Coded, code_numbers
from trueerror.io.column import Column
from trueerror.results.finding import Finding
from trueerror.stats.arrays import Array
from trueerror.stats.bins import Bins
from trueerror.stats.serial.clock import Clock
from trueerror.stats.serial.design import Serial
from trueerror.wording import option


class _Moments(Column):
    """Dates and times as microseconds."""


def with_moments(request: Request) -> Request:
    """An array of timestamps is taken as it is. As text, a million would take longer than all the scoring."""
    time: Any = request.others.get("time")
    is_array = type(time).__module__.startswith(("numpy", "pandas", "polars")) and hasattr(time, "dtype")
    if not is_array or not str(time.dtype).lower().startswith("date"):
        return request
    moments, name = np.asarray(time), getattr(time, "name", None)
    if moments.dtype.kind != "M" or moments.ndim != 1 or np.isnat(moments).any():
        return request
    column = _Moments(str(name or "time"), moments.astype("datetime64[us]").view(np.int64), named=bool(name))
    return replace(request, others={**request.others, "time": column})


def serial_design(roles: Roles, groups: Groups | None, findings: list[Finding]) -> Serial | None:
    if (column := roles.others.get("time")) is None:
        return None
    steps, times = coded_times(column)
    if times.size < 2:
        raise InputError(
            f"{column.title} holds one time only, so there is no series. Leave "
            f"{option('time')} out, or name the column that says when each row happened."
        )
    name, rows, named_by = column.name, steps.size, roles.groups
    if groups is None or groups.count == 1:
        return Serial.of(Clock(name, steps, times, Bins(rows)))

    def series_name(series: int) -> str:
        row = int(np.argmax(groups.codes == series))
        return ", ".join(str(own.values[row]) for own in named_by)

    return Serial.of(Clock(name, steps, times, Bins(rows, groups.codes, groups.count), series_name))


def coded_times(column: Column) -> Coded:
    """The step of each row, and the distinct times: dates where the column holds them, and else numbers."""
    if isinstance(column, _Moments) or (column.is_text and column.kind == "words"):
        steps, distinct = _coded(column.times().view(np.int64) if column.is_text else column.values)
        return Coded(steps, distinct.view("datetime64[us]"))
    is_whole = not column.is_text and column.values.dtype.kind in "iu"
    steps, distinct = _coded(column.values if is_whole else column.numbers())
    return Coded(steps, _as_dates(distinct))


def _coded(numbers: Array) -> Coded:
    """Times usually come in order, and then need no sort."""
    if (numbers[1:] > numbers[:-1]).all():
        return Coded(np.arange(numbers.size), numbers)
    codes, distinct = code_numbers(numbers)
    return Coded(codes.astype(np.intp), distinct)


def _as_dates(numbers: Array) -> Array:
    """Numbers that all spell dates, as 20250403 and 202504 do, are not as far apart as they look."""
    is_month = 190_000 < numbers[0] <= numbers[-1] < 220_000
    if not (is_month or 19_000_000 < numbers[0] <= numbers[-1] < 22_000_000) or (numbers % 1).any():
        return numbers
    days = numbers.astype(np.int64) * 100 + 1 if is_month else numbers.astype(np.int64)
    try:
        return np.array(
            [f"{d // 10_000}-{d // 100 % 100:02}-{d % 100:02}" for d in days.tolist()], "datetime64[us]"
        )
    except ValueError:
        return numbers
