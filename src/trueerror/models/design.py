"""What decides which rows may be parted: the target, the groups and the time."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from typing import Any

import numpy as np

from trueerror.data.arrays import as_column
from trueerror.data.column import Column
from trueerror.data.prepare import prepare
from trueerror.data.request import Output, Request
from trueerror.data.roles import as_table
from trueerror.data.rows import ABSENT, Array, Groups, Schema
from trueerror.data.table import Table, frame_table
from trueerror.data.units import make_groups
from trueerror.errors import InputError, listed, option
from trueerror.results.digits import counted
from trueerror.results.finding import Finding

MOST_WHOLE_CLASSES = 20


@dataclass(frozen=True)
class Design:
    """``truth`` holds class codes or numbers, and ``moments`` any numbers that rise with ``time``."""

    rows: int
    target: Column | None = None
    schema: Schema | None = None
    truth: Array | None = None
    groups: Groups | None = None
    group_columns: tuple[Column, ...] = ()
    time: Column | None = None
    moments: Array | None = None
    findings: tuple[Finding, ...] = ()

    @property
    def classes(self) -> tuple[str, ...]:
        return () if self.schema is None else self.schema.classes

    @property
    def strata(self) -> Array | None:
        return self.truth if self.classes else None

    @property
    def group_codes(self) -> Array | None:
        return None if self.groups is None else self.groups.codes

    @property
    def units(self) -> int:
        return self.rows if self.groups is None else self.groups.count

    @property
    def unit(self) -> str:
        return "row" if self.groups is None else "group"

    def class_units(self) -> Array:
        """How many rows, or groups, hold each class."""
        codes, count = ABSENT.astype(int) if self.strata is None else self.strata, len(self.classes)
        if self.groups is not None and count:
            codes = np.unique(self.groups.codes.astype(np.int64) * count + codes) % count
        return np.bincount(codes, minlength=count)

    def group_of(self, row: int) -> str:
        return ", ".join(str(column.values[int(row)]) for column in self.group_columns)

    def span(self, rows: Array) -> tuple[str, str]:
        """The first and last time of these rows, as they were written."""
        assert self.time is not None and self.moments is not None
        first, last = rows[self.moments[rows].argmin()], rows[self.moments[rows].argmax()]
        return str(self.time.values[int(first)]), str(self.time.values[int(last)])

    def take(self, rows: Array) -> Design:
        groups = self.groups
        if groups is not None:
            distinct, codes = np.unique(groups.codes[rows], return_inverse=True)
            groups = Groups(groups.name, codes, len(distinct))
        return replace(
            self,
            rows=len(rows),
            target=None if self.target is None else self.target.take(rows),
            truth=None if self.truth is None else self.truth[rows],
            groups=groups,
            group_columns=tuple(column.take(rows) for column in self.group_columns),
            time=None if self.time is None else self.time.take(rows),
            moments=None if self.moments is None else self.moments[rows],
        )


@dataclass(frozen=True)
class Roles:
    """The columns as given. ``taken`` names those of the table, which are therefore not features."""

    rows: int
    target: Column | None
    groups: tuple[Column, ...]
    time: Column | None
    taken: frozenset[str]

    def columns(self) -> list[Column]:
        return [column for column in (self.target, *self.groups, self.time) if column is not None]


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


def find_roles(data: Any, table: Table | None, target: Any, groups: Any, time: Any) -> Roles:
    rows, taken = len(table) if table is not None else count_rows(data), list[str]()
    if not rows:
        raise InputError("The data have no rows.")

    _check_indexes({"X": data, "y": target, "groups": groups, "time": time})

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

    several = (
        isinstance(groups, list | tuple) and len(groups) != rows and all(isinstance(g, str) for g in groups)
    )
    roles = Roles(
        rows,
        None if target is None else column(target, "y"),
        tuple(column(one, "groups") for one in (groups if several else [] if groups is None else [groups])),
        None if time is None else column(time, "time"),
        frozenset(),
    )
    if isinstance(target, str) and taken.count(taken[0]) > 1:
        raise InputError(f"Column {target!r} is the target, so it cannot also be the groups or the time.")
    return replace(roles, taken=frozenset(taken))


def _check_indexes(given: dict[str, Any]) -> None:
    """Rows are paired by position, which is seldom meant where one frame was sorted or shuffled."""
    indexes = [(name, value.index) for name, value in given.items() if hasattr(value, "iloc")]
    for (first, ours), (second, theirs) in combinations(indexes, 2):
        alike = len(ours) == len(theirs) and ours.nlevels == theirs.nlevels
        if alike and not ours.equals(theirs) and ours.isin(theirs).all() and theirs.isin(ours).all():
            raise InputError(
                f"{first} and {second} have the same index values in another order, so their rows could be paired "
                "by label or by position. For the first, align them with .reindex(); for the second, pass "
                f"{second}.to_numpy()."
            )


def own_name(table: Table, name: str) -> str:
    """The header that a name stands for, which may differ from it in case or spacing."""
    if name in table.names:
        return name
    values = table.column(name, lists=True).values
    return next(header for i, header in enumerate(table.names) if table.column_at(i).values is values)


def complete_rows(roles: Roles, missing: str | None) -> tuple[Array | None, list[Finding]]:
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
    message = (
        f"Left out {np.count_nonzero(absent):,} of {len(gap):,} rows for a missing value in "
        f"{listed(column.name for column, _ in gaps)}, such as {first}. They are in no part."
    )
    return np.flatnonzero(~absent), [
        Finding("rows-dropped", "warning" if absent.mean() > 0.05 else "note", message)
    ]


def make_design(
    roles: Roles,
    kept: Array | None = None,
    *,
    task: str | None = None,
    family: Any = None,
    pos_label: Any = None,
) -> Design:
    """``family`` is what the metrics or the models imply: "classes" or "regression"."""
    if kept is not None:
        target, time = (None if c is None else c.take(kept) for c in (roles.target, roles.time))
        roles = Roles(len(kept), target, tuple(c.take(kept) for c in roles.groups), time, roles.taken)
    findings: list[Finding] = []
    groups = make_groups(list(roles.groups), findings)
    design = Design(roles.rows, groups=groups, group_columns=roles.groups)
    if (time := roles.time) is not None:
        moments = (
            time.values if not time.is_text else time.times() if time.kind == "words" else time.numbers()
        )
        design = replace(design, time=time, moments=np.unique(moments, return_inverse=True)[1])
    if (target := roles.target) is not None:
        if task not in (None, "binary", "multiclass", "regression"):
            raise InputError(
                f"{option('task')} should be 'binary', 'multiclass' or 'regression', not {task!r}."
            )
        if task is None and family is None:
            family = _family(target, findings)
        request = Request(
            {None: Output(target)}, y_true=target, task=task, implied=family, pos_label=pos_label
        )
        dataset = prepare(request)
        truth = next(iter(dataset.models.values())).truth
        design = replace(design, target=target, schema=dataset.schema, truth=truth)
        findings += dataset.findings
    return replace(design, findings=tuple(findings))


def _family(target: Column, findings: list[Finding]) -> str | None:
    if target.kind == "whole" and (distinct := len(target.coded.distinct)) > MOST_WHOLE_CLASSES:
        message = (
            f"{target.title} holds {distinct:,} different whole numbers, which were taken as amounts. If they "
            f"are classes, set {option('task')} to 'multiclass'."
        )
        findings.append(Finding("task-assumed", "note", message))
        return "regression"
    return None


def feature_positions(table: Table, taken: frozenset[str], drop: Sequence[str] = ()) -> list[int]:
    dropped = {own_name(table, name) for pattern in drop for name in table.matching(pattern)}
    if both := dropped & taken:
        raise InputError(
            f"{option('drop')} names {listed(both)}, which is the target, the groups or the time."
        )
    return [i for i, name in enumerate(table.names) if name not in taken and name not in dropped]


def narrowed(table: Table, positions: Sequence[int]) -> Table:
    names = [table.names[i] for i in positions]
    return Table(names, len(table), lambda i: table.column_at(positions[i]), table.source, table.findings)


def as_names(names: Any) -> list[str]:
    return [] if names is None else [names] if isinstance(names, str) else [str(name) for name in names]
