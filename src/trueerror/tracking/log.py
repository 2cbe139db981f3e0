"""A log of predictions in use, whose labels come late or never, as checked rows."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from trueerror.data.arrays import as_column
from trueerror.data.classes import given_classes
from trueerror.data.column import Column
from trueerror.data.join import differing_rows, end_to_end
from trueerror.data.prepare import from_roles
from trueerror.data.request import Output, Request
from trueerror.data.roles import Model, Roles, as_table, find_roles
from trueerror.data.rows import Array, Dataset
from trueerror.data.table import Table
from trueerror.data.texts import References, objects
from trueerror.data.units import check_weights
from trueerror.data.usual_names import columns_assumed, no_column, usual_column, usual_columns, usual_output
from trueerror.errors import InputError, option
from trueerror.results.finding import Finding
from trueerror.tracking.windows import Size, Windows, moments


@dataclass(frozen=True)
class Log:
    """Every row's output. Where ``labelled`` is False the truth is a stand-in, and must not be scored."""

    dataset: Dataset
    windows: Windows
    # None where every row has its label.
    labelled: Array | None


def read_log(request: Request, time: Any, size: Size, labels: Any, known_classes: Sequence[str]) -> Log:
    """``request`` has one output, under the name None, and its ``data`` is a table or None."""
    findings = [] if request.data is None else list(request.data.findings)
    roles, pending = _columns(request, labels, findings)
    clock = _clock(time, request.data, len(roles.columns()[0]))
    if (kept := _usable(roles, clock, request, findings)) is not None:
        roles, clock = roles.take(kept), None if clock is None else clock.take(kept)
        pending = None if pending is None else pending[kept]
    (model,) = roles.models.values()
    rows = len(roles.columns()[0])
    if model.grades is not None:
        model.grades = _filled(model.grades, pending) or as_column(np.zeros(rows), "grades")
    else:
        roles.truth = _filled(roles.truth, pending) or _stand_in(request, model, rows, known_classes)
    dataset = from_roles(request, roles, request.data, findings)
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
        roles = find_roles(request, table, findings)
        (model,) = roles.models.values()
        return roles, None if model.grades is None else model.grades.missing(words)
    truth, unmatched = request.y_true, None
    if labels is not None:
        truth, unmatched = _late_labels(request, labels_so_far(lambda: as_table(labels)), findings)
    elif truth is None and table is not None:
        truth = _usual_truth(
            table, [name for name in vars(output).values() if isinstance(name, str)], findings
        )
    if truth is None:
        # The other columns are found and checked all the same, with the output in the truth's place.
        roles = find_roles(replace(request, y_true=_any_column(output, table)), table, findings)
        roles.truth = None
        return roles, np.ones(len(roles.columns()[0]), dtype=bool)
    roles = find_roles(replace(request, y_true=truth, missing="drop"), table, findings)
    assert roles.truth is not None
    gaps = [gap for gap in (roles.truth.missing(words), unmatched) if gap is not None]
    return roles, np.logical_or.reduce(gaps) if gaps else None


def _any_column(output: Output, table: Table | None) -> Any:
    given = output.y_pred if output.y_score is None else output.y_score
    if given is None:
        return None
    return np.zeros(len(table) if table is not None and isinstance(given, str | list) else len(given))


def _usual_truth(table: Table, taken: list[str], findings: list[Finding]) -> str | None:
    if (name := usual_column(table, "y_true", taken)) is not None:
        findings.append(columns_assumed({"y_true": name}))
    return name


def labels_so_far(read: Callable[[], Table]) -> Table:
    """Until the first label comes, the file is only a header."""
    try:
        return read()
    except InputError as error:
        if "no rows" not in str(error):
            raise
        return Table([], 0, lambda _: as_column([], "labels"), "the labels")


def _late_labels(
    request: Request, labels: Table, findings: list[Finding]
) -> tuple[Column | None, Array | None]:
    """The labels in the log's row order, and the rows that have none, which hold another row's."""
    if not len(labels):
        return None, None
    log, id_name, name = request.data, request.ids, request.y_true
    if log is not None and id_name is None:
        id_name = next((name for name in usual_columns(log, "ids") if name in labels), None)
    if log is None or not isinstance(id_name, str) or not isinstance(name, str | None):
        raise InputError(
            "Labels that come apart from the log are joined to it by id. Give the log as a table, and name the "
            f"column that both share with {option('ids')} and that of the labels with {option('y_true')}."
        )
    others = [column for column in labels.names if column != id_name]
    name = name or (others[0] if len(others) == 1 else _usual_truth(labels, [id_name], findings))
    if name is None:
        raise no_column(labels, "y_true")
    findings += labels.findings
    truth, places = labels.column(name, lists=True), _places(log.column(id_name), labels, name, findings)
    return truth.take(np.maximum(places, 0)), places < 0


def _places(ours: Column, labels: Table, name: str, findings: list[Finding]) -> Array:
    """For each of our ids, its row among the labels, or -1."""
    theirs, truth = labels.column(ours.name), labels.column(name, lists=True)
    for column in (ours, theirs):
        if (absent := column.missing()) is not None:
            raise InputError(
                f"{column.title} has no id in {column.where(int(absent.argmax()))}. Labels are joined by id, so "
                "give every row one."
            )
    codes, distinct = end_to_end([ours, theirs]).ids
    our_codes, their_codes, rows = codes[: len(ours)], codes[len(ours) :], np.arange(len(theirs))
    row_of, in_log = np.full(len(distinct), -1), np.zeros(len(distinct), dtype=bool)
    row_of[their_codes], in_log[our_codes] = rows, True
    again = np.flatnonzero(row_of[their_codes] != rows)
    twins = row_of[their_codes[again]]
    if len(again) and len(clash := differing_rows(truth.take(again), truth.take(twins))):
        one, two = again[clash[0]], twins[clash[0]]
        raise InputError(
            f"The id {theirs.text()[int(one)]!r} has two labels: {truth.cite(one)} and {truth.cite(two)}. Keep one."
        )
    if len(stray := np.flatnonzero(~in_log[their_codes])):
        message = (
            f"{len(stray):,} of {len(theirs):,} labels have an id that is not in the log, first "
            f"{theirs.cite(stray[0])}, and were not used. Check that column {ours.name!r} is spelled alike in both."
        )
        findings.append(Finding("labels-unmatched", "warning", message))
    return row_of[our_codes]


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


def _usable(roles: Roles, clock: Column | None, request: Request, findings: list[Finding]) -> Array | None:
    """The rows to keep, if not all. They go here and not later, so that times and labels stay in step."""
    (model,) = roles.models.values()
    drop, words = request.missing == "drop", frozenset(given_classes(request.classes))
    others = [model.pred, *model.scores, roles.ids, *roles.groups, *roles.by, roles.weights] if drop else []
    gaps = [(c, gap) for c in (clock, *others) if c is not None and (gap := c.missing(words)) is not None]
    if gaps and not drop:
        raise InputError(
            f"{gaps[0][0].title} has no time in {gaps[0][0].where(int(gaps[0][1].argmax()))}. Fill it in, or leave "
            "such rows out with missing='drop' / --missing drop."
        )
    kept = np.flatnonzero(~np.logical_or.reduce([gap for _, gap in gaps])) if gaps else None
    rows = len(roles.columns()[0])
    if roles.weights is not None and (kept is None or len(kept)):
        weights = roles.weights if kept is None else roles.weights.take(kept)
        if weights.missing() is None and not (counted := check_weights(weights) > 0).all():
            kept = np.flatnonzero(counted) if kept is None else kept[counted]
            gaps.append((roles.weights, np.isin(np.arange(rows), kept, invert=True)))
    if kept is None:
        return None
    if not len(kept):
        raise InputError(
            f"Every row lacks a value, such as in {gaps[0][0].mention}, so there is nothing to watch."
        )
    column, gap = gaps[0]
    message = (
        f"Left out {rows - len(kept):,} of {rows:,} rows for a missing value or a weight of zero, such as "
        f"{column.mention} in {column.where(int(gap.argmax()))}. Windows count the other rows."
    )
    findings.append(Finding("rows-dropped", "warning" if len(kept) < 0.95 * rows else "note", message))
    return kept


def _filled(column: Column | None, pending: Array | None) -> Column | None:
    """With a value that has come in the place of each that has not. None if none has."""
    if column is None or pending is None:
        return column
    return (
        None if pending.all() else column.take(np.where(pending, pending.argmin(), np.arange(len(pending))))
    )


def _stand_in(request: Request, model: Model, rows: int, known_classes: Sequence[str]) -> Column:
    """A truth that lets the output be checked before any label has come."""
    if request.is_text:
        return References("y_true", objects(["unknown"] * rows), named=False)
    if model.pred is not None and not model.scores:
        return replace(model.pred, name="y_true", named=False)
    names = list(given_classes(request.classes) or known_classes) or list(
        map(str, range(max(len(model.scores), 2)))
    )
    return as_column(names, "y_true").take(np.arange(rows) % len(names))
