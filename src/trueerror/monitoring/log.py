"""A log of predictions in use, whose labels come late or never, as checked rows."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from trueerror.data.arguments import as_table
from trueerror.data.class_names import given_classes
from trueerror.data.ignored import rows_to_ignore
from trueerror.data.missing import gaps_in, usable
from trueerror.data.request import Output, Request
from trueerror.data.roles import Roles
from trueerror.data.rows import Dataset
from trueerror.data.usual_names import columns_assumed, usual_output
from trueerror.errors import InputError
from trueerror.io.arrays import as_column
from trueerror.io.column import Column
from trueerror.io.table import Table
from trueerror.monitoring.labels import labels_so_far, late_labels, usual_truth
from trueerror.monitoring.windows import Windows, WindowSize, moments
from trueerror.results.finding import Finding
from trueerror.scoring.task import Task
from trueerror.stats.arrays import Array
from trueerror.tasks.prepare import from_roles, roles_of
from trueerror.tasks.registry import CLASSIFICATION, task_named
from trueerror.wording import listed, option

_TIME_NAME = re.compile("(?i)date|time|day|_at$")
_TIMES_TRIED = 50


@dataclass(frozen=True)
class Log:
    """Every row's output. Where ``labelled`` is False the truth is a stand-in, and must not be scored."""

    dataset: Dataset
    windows: Windows
    # None where every row has its label.
    labelled: Array | None


def read_log(request: Request, time: Any, size: WindowSize, labels: Any, known_classes: Sequence[str]) -> Log:
    """``request`` has one output, under the name None, and its ``data`` is a table or None."""
    findings = [] if request.data is None else list(request.data.findings)
    roles, pending = _columns(replace(request, ignore=None), labels, findings)
    clock = _clock(time, request.data, len(roles.columns()[0]))
    if clock is None and request.data is not None:
        findings += _time_not_used(request.data)
    if request.ignore is not None and (roles.truth is not None or request.outputs[None].grades is not None):
        # Here, and not where the columns are found, so that times and labels stay in step.
        marked, ignored = rows_to_ignore(roles.truth, request.ignore)
        others = np.flatnonzero(~marked)
        roles, clock = roles.take(others), None if clock is None else clock.take(others)
        pending = None if pending is None else pending[others]
        findings += ignored.findings(len(marked))
    if (kept := _usable(roles, clock, pending, request, findings)) is not None:
        roles, clock = roles.take(kept), None if clock is None else clock.take(kept)
        pending = None if pending is None else pending[kept]
    (model,) = roles.models.values()
    rows = len(roles.columns()[0])
    if model.grades is not None:
        model.grades = _filled(model.grades, pending) or as_column(np.zeros(rows), "grades")
    else:
        roles.truth = _filled(roles.truth, pending) or _task(roles).stand_in(
            request, model, rows, known_classes
        )
    dataset = from_roles(request, roles, request.data, findings, is_test_set=False)
    if set(dataset.schema.classes) <= set(known_classes):
        # A class of the test's whose first label has yet to come is no misspelling.
        dataset = replace(
            dataset, findings=tuple(f for f in dataset.findings if f.code != "class-only-predicted")
        )
    windows = Windows.of(rows, size, None if clock is None else moments(clock, size))
    return Log(dataset, windows, None if pending is None or not pending.any() else ~pending)


def with_usual_output(request: Request, findings: list[Finding], graded: bool) -> Request:
    if request.data is None or any(column is not None for column in vars(request.outputs[None]).values()):
        return request
    taken = [name for name in (request.y_true, request.ids) if isinstance(name, str)]
    found = usual_output(request.data, taken, has_truth=not graded)
    findings.append(columns_assumed(found))
    return replace(request, outputs={None: Output(**found)})


def _columns(request: Request, labels: Any, findings: list[Finding]) -> tuple[Roles, Array | None]:
    """The log's columns, and which rows wait for a label or a grade."""
    table, output, words = request.data, request.outputs[None], frozenset(given_classes(request.classes))
    if output.grades is not None:
        if labels is not None:
            raise InputError("Grades need no truth, so the labels would go unused. Leave them out.")
        roles = roles_of(request, table, findings)
        (model,) = roles.models.values()
        return roles, None if model.grades is None else model.grades.missing(words)
    truth, unmatched = request.y_true, None
    if labels is not None:
        truth, unmatched = late_labels(request, labels_so_far(lambda: as_table(labels)), findings)
    elif truth is None and table is not None:
        truth = usual_truth(
            table, [name for name in vars(output).values() if isinstance(name, str)], findings
        )
    if truth is None:
        # The other columns are found and checked all the same, with the output in the truth's place.
        roles = roles_of(replace(request, y_true=_any_column(output, table)), table, findings)
        roles.truth = None
        return roles, np.ones(len(roles.columns()[0]), dtype=bool)
    roles = roles_of(replace(request, y_true=truth, missing="drop"), table, findings)
    assert roles.truth is not None
    gaps = [gap for gap in (_task(roles).pending(roles.truth, words), unmatched) if gap is not None]
    return roles, np.logical_or.reduce(gaps) if gaps else None


def _task(roles: Roles) -> Task:
    """Where only the values can settle it, the log is read as plain columns, as classes are."""
    return CLASSIFICATION if roles.task is None else task_named(roles.task)


def _any_column(output: Output, table: Table | None) -> Any:
    if output.y_pred is not None or (given := output.y_score) is None:
        return output.y_pred
    if table is not None and isinstance(given, str | list):
        return np.zeros(len(table))
    return np.zeros(given.shape[0] if hasattr(given, "shape") else len(given))


def _clock(time: Any, table: Table | None, rows: int) -> Column | None:
    if time is None:
        return None
    if isinstance(time, str) and table is None:
        raise InputError(f"time={time!r} names a column, but there is no data= to take it from.")
    clock = table.column(time) if isinstance(time, str) and table is not None else as_column(time, "time")
    if len(clock) != rows:
        raise InputError(
            f"{clock.title} has {len(clock):,} rows, but the log has {rows:,}. Give a time for each."
        )
    return clock


def _time_not_used(table: Table) -> Iterator[Finding]:
    """A log is often exported newest first, which would turn a decline into a recovery."""
    some = np.linspace(0, len(table) - 1, _TIMES_TRIED).astype(np.intp)
    in_order = {}
    for name in filter(_TIME_NAME.search, table.names):
        with suppress(InputError):
            column = table.column(name).take(some)
            if column.missing() is None and (times := moments(column, WindowSize(1, 1))).dtype.kind == "M":
                in_order[name] = (times[1:] >= times[:-1]).all()
    if in_order and not any(in_order.values()):
        message = (
            f"the rows are taken oldest first, but the dates in {listed(in_order)} are in another order. If they "
            f"say when each prediction was made, name that column with {option('time')}."
        )
        yield Finding("time-not-used", "warning", message)


def _usable(
    roles: Roles, clock: Column | None, pending: Array | None, request: Request, findings: list[Finding]
) -> Array | None:
    """The rows to keep, if not all. They go here and not later, so that times and labels stay in step."""
    (model,) = roles.models.values()
    gaps = [
        (
            column,
            gap & ~pending
            if pending is not None and (column is roles.truth or column is model.grades)
            else gap,
        )
        for column, gap in gaps_in(roles, request)
    ]
    if clock is not None and (untimed := clock.missing()) is not None:
        gaps.append((clock, untimed))
    _, left_out = usable(roles, [(column, gap) for column, gap in gaps if gap.any()], request.missing)
    if not left_out.kept:
        raise left_out.nothing_left()
    findings += left_out.findings()
    if left_out.kept == left_out.total:
        return None
    kept = np.flatnonzero(~np.logical_or.reduce([np.zeros(left_out.total, bool), *(gap for _, gap in gaps)]))
    return kept if roles.weights is None else kept[roles.weights.take(kept).numbers() > 0]


def _filled(column: Column | None, pending: Array | None) -> Column | None:
    """With a value that has come in the place of each that has not. None if none has."""
    if column is None or pending is None:
        return column
    return (
        None if pending.all() else column.take(np.where(pending, pending.argmin(), np.arange(len(pending))))
    )
