"""The target, the groups and the time of a call, as columns of the data or beside them."""

from __future__ import annotations

import os
from dataclasses import dataclass
from typing import Any

import numpy as np

from trueerror.data.arguments import as_table
from trueerror.data.indexes import check_indexes
from trueerror.data.missing import Dropped, LeftOut
from trueerror.data.request import Request
from trueerror.errors import InputError
from trueerror.io.arrays import as_column
from trueerror.io.column import Column
from trueerror.io.table import Table, frame_table
from trueerror.results.digits import counted
from trueerror.results.finding import Finding
from trueerror.stats.arrays import Array
from trueerror.tasks.detect import declared_task
from trueerror.tasks.registry import TASKS
from trueerror.wording import listed, option


@dataclass(frozen=True)
class SplitRoles:
    """The columns as given. ``taken`` names those of the table, which are therefore not features."""

    rows: int
    target: Column | None
    groups: tuple[Column, ...]
    time: Column | None
    taken: frozenset[str]
    sites: Column | None = None

    def columns(self) -> list[Column]:
        return [column for column in (self.target, *self.groups, self.time, self.sites) if column is not None]


def is_file(data: Any) -> bool:
    return isinstance(data, str | os.PathLike | Table)


def table_of(data: Any) -> Table | None:
    """The table that a file, a frame or a list of records is. An array is none."""
    records = isinstance(data, list) and len(data) > 0 and isinstance(data[0], dict)
    return as_table(data) if is_file(data) or records else frame_table(data)


def count_rows(data: Any) -> int:
    try:
        return int(data.shape[0]) if hasattr(data, "shape") else len(data)
    except (TypeError, IndexError):
        raise InputError(
            f"The data should be a frame, an array, a list or a path, but are of type {type(data).__name__}."
        ) from None


def find_roles(
    data: Any,
    table: Table | None,
    target: Any,
    groups: Any,
    time: Any,
    task: str | None = None,
    implied: tuple[str, ...] = (),
    sites: Any = None,
) -> SplitRoles:
    rows, taken = len(table) if table is not None else count_rows(data), list[str]()
    if not rows:
        raise InputError("The data have no rows.")

    check_indexes({"X": data, "y": target, "groups": groups, "time": time, "sites": sites}.items())

    if target is not None and (read := _read_by_task(target, table, task, implied)) is not target:
        names = [target] if isinstance(target, str) else target if are_names(target, rows) else []
        taken += [own_name(table, own) for name in names for own in table.matching(name)] if table else []
        target = read

    def column(value: Any, argument: str) -> Column:
        if isinstance(value, str):
            if table is None:
                raise InputError(
                    f"{argument}={value!r} is a name, but the data have no named columns. Pass its values."
                )
            taken.append(own_name(table, value))
            return table.column(value)
        found = value if isinstance(value, Column) else as_column(value, argument)
        if len(found) != rows:
            raise InputError(
                f"{argument} has {counted(len(found), 'value')}, but the data have {counted(rows, 'row')}."
            )
        return found

    several = are_names(groups, rows) and not isinstance(groups, str)
    columns = (
        None if target is None else column(target, "y"),
        tuple(column(one, "groups") for one in (groups if several else [] if groups is None else [groups])),
        None if time is None else column(time, "time"),
    )
    site_column = None if sites is None else column(sites, "sites")
    if isinstance(target, str) and taken.count(taken[0]) > 1:
        raise InputError(
            f"Column {target!r} is the target, so it cannot also be the groups, the sites or the time."
        )
    return SplitRoles(rows, *columns, frozenset(taken), site_column)


def _read_by_task(target: Any, table: Table | None, name: str | None, implied: tuple[str, ...]) -> Any:
    """The target as it was given, unless it is not one plain value in each row."""
    learnable = [task for task in TASKS if task.learning is not None]
    if name not in (None, *(names := [own for task in learnable for own in task.names])):
        raise InputError(f"{option('task')} should be one of {listed(names)}, not {name!r}.")
    if implied and not any(task.name in implied for task in learnable):
        raise InputError(
            f"Models cannot be fitted for the task {implied[0]!r}. Choose other {option('metrics')}."
        )
    request = Request({}, y_true=target, task=name, implied=implied or tuple(task.name for task in learnable))
    task = declared_task(request, table)
    return target if task is None else task.columns(request, table).y_true


def are_names(value: Any, rows: int) -> bool:
    """Whether this names one column or several, rather than holding a value for each row."""
    is_short_list = isinstance(value, list | tuple) and len(value) != rows
    return isinstance(value, str) or (is_short_list and all(isinstance(name, str) for name in value))


def own_name(table: Table, name: str) -> str:
    """The header that a name stands for, which may differ from it in case or spacing."""
    if name in table.names:
        return name
    values = table.column(name, lists=True).values
    return next(header for i, header in enumerate(table.names) if table.column_at(i).values is values)


def complete_rows(roles: SplitRoles, missing: str | None) -> tuple[Array | None, list[Finding]]:
    """The rows to keep, or None for all. ``missing`` is None where the caller offers no such choice."""
    if missing not in (None, "error", "drop"):
        raise InputError(f"{option('missing')} should be 'error' or 'drop', not {missing!r}.")
    gaps = [(column, gap) for column in roles.columns() if (gap := column.missing()) is not None]
    if not gaps:
        return None, []
    column, gap = gaps[0]
    first, absent = column.where(int(gap.argmax())), np.logical_or.reduce([gap for _, gap in gaps])
    if missing != "drop" or absent.all():
        how = " with missing='drop' / --missing drop" if missing == "error" else ""
        raise InputError(
            f"{column.title} has no value in {np.count_nonzero(gap):,} of {len(gap):,} rows, first in {first}. "
            f"Fill them in, or leave such rows out{how}."
        )
    lost = Dropped(int(absent.sum()), tuple(column.name for column, _ in gaps), first)
    return np.flatnonzero(~absent), LeftOut(roles.rows, lost).findings()
