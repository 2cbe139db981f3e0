"""People's marks for each model: a column beside the judge's, or a file of their own that is joined by id."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from trueerror.data.arguments import as_table, one_column
from trueerror.data.per_model import Beside
from trueerror.data.usual_names import usual_columns
from trueerror.errors import InputError
from trueerror.io.arrays import as_column
from trueerror.io.column import Column
from trueerror.io.join import differing_rows, end_to_end
from trueerror.io.table import Table, frame_table, plain_name
from trueerror.results.digits import counted
from trueerror.results.finding import Finding
from trueerror.stats.arrays import Array
from trueerror.tasks.graded.marks import marks_or_nan
from trueerror.wording import listed, option

# The columns that `trueerror sample` writes.
HUMAN, ROW, ID, TASK = "human", "row", "id", "task"
_MODEL = "model"
_USUAL_MARKS = ("human", "human_mark", "human_grade", "human_label", "mark", "label")


@dataclass(eq=False, kw_only=True)
class LoggedIds(Column):
    """The ids of items in logs, which join the name of a task to the item's ``own`` id within it."""

    own: Column
    # What made one grade of an item's epochs, unless that is their mean.
    reducer: str | None = None


class Items(NamedTuple):
    """The rows that marks are for."""

    table: Table | None
    ids: Column | None
    size: int


def human_column(model: str, models: int) -> str:
    return HUMAN if models == 1 else f"{HUMAN}_{model}"


def is_file(human: Any, table: Table | None = None) -> bool:
    if isinstance(human, str):
        return not (table is not None and human in table) and os.path.isfile(human)  # noqa: PTH113 - never raises
    return isinstance(human, os.PathLike)


def is_table_of_marks(human: Any, items: Items) -> bool:
    """Logs have no columns, so beside them a frame is one too, and any text is a path."""
    if isinstance(items.ids, LoggedIds) and not isinstance(human, Mapping):
        return isinstance(human, str | os.PathLike) or frame_table(human) is not None
    return isinstance(human, Table) or is_file(human, items.table)


def human_marks(human: Any, argument: str, model: str, models: Sequence[str], items: Items) -> Beside:
    """One model's. ``models`` are all those whose marks come from the same place."""
    if isinstance(items.ids, LoggedIds) and items.ids.reducer:
        raise InputError(
            f"People mark single answers, but the logs' epochs are reduced by {items.ids.reducer!r}. Score their mean "
            f"by naming the scorer with {option('grades')}, as in 'judge,mean'."
        )
    if is_table_of_marks(human, items):
        return _joined(as_table(human), model, models, items)
    if isinstance(items.ids, LoggedIds):
        raise InputError(
            f"With logs, {option('human')} is a file of marks, as `trueerror sample` writes one."
        )
    column = one_column(human, argument, items.table)
    assert column is not None
    return Beside(column.name, marks_or_nan(column), column.named, column.where)


def _joined(marks: Table, model: str, models: Sequence[str], items: Items) -> Beside:
    findings = list(marks.findings)
    column = _marks_column(marks, model, models, items)
    if (
        plain_name(column) in map(plain_name, _USUAL_MARKS)
        and _MODEL in marks
        and not _is_shared(_MODEL, items)
    ):
        marks = _rows_of(marks, model, models)
    values = marks_or_nan(marks.column(column))
    marks, values = marks.take(marked := np.flatnonzero(~np.isnan(values))), values[marked]
    if not marked.size:
        raise InputError(f"Column {column!r} of {marks.source} has no marks yet. Fill it in first.")
    key, rows = _rows(marks, items)
    if (stray := np.flatnonzero(rows < 0)).size:
        evidence = f"{counted(stray.size, 'mark')} in {marks.source}, such as {key.cite(stray[0])}"
        if stray.size == rows.size:
            raise InputError(f"No item has the id of any of the {evidence}. Give the marks of these items.")
        message = f"left out {evidence}, since no item that is scored has that id."
        findings.append(Finding("human-marks-unmatched", "warning", message))
    rows, values = rows[rows >= 0], values[rows >= 0]
    times = np.bincount(rows, minlength=items.size)
    whose = f" for {model}" * (len(models) > 1)
    message = f"took people's marks{whose} from column {column!r} of {marks.source}, joined on {key.name!r}."
    if times.max() > 1:
        message += f" {counted(int((times > 1).sum()), 'item')} had several, and got their mean."
    if times.max() > 1 or column != human_column(model, len(models)):
        findings.append(Finding("columns-assumed", "note", message))
    means = np.bincount(rows, values, items.size) / np.where(times, times, np.nan)
    return Beside(f"{column} of {marks.source}", means, findings=tuple(findings))


def _is_shared(name: str, items: Items) -> bool:
    return items.table is not None and name in items.table


def _marks_column(marks: Table, model: str, models: Sequence[str], items: Items) -> str:
    names = [f"{HUMAN}_{model}", f"{model}_{HUMAN}"]
    if len(models) == 1 or _MODEL in marks:
        # A column that the scored table has too may be the judge's, or the truth.
        names += [name for name in _USUAL_MARKS if name == HUMAN or not _is_shared(name, items)]
    if not any(name.casefold().startswith(HUMAN) for name in marks.names):
        names.append(model)
    if found := next((name for name in names if name in marks), None):
        return found
    rest = [name for name in marks.names if plain_name(name) not in (ROW, TASK)]
    if len(models) == 1 and len(rest) == 2 and (id_name := _id_name(marks, items)) in rest:
        return rest[1 - rest.index(id_name)]
    raise InputError(
        f"Cannot tell which column of {marks.source} holds people's marks for {model}. Name it "
        f"{human_column(model, len(models))!r}. The columns are {listed(marks.names, 20)}."
    )


def _rows_of(marks: Table, model: str, models: Sequence[str]) -> Table:
    names = marks.column(_MODEL).text().fill_null("").str.strip_chars()
    if (names == model).any():
        return marks.take(np.flatnonzero((names == model).to_numpy()))
    if len(models) == 1 and names.n_unique() == 1:
        return marks
    raise InputError(
        f"{marks.source} has no marks for {model!r}: its column {_MODEL!r} holds "
        f"{listed(names.unique(maintain_order=True))}. Name the models as the scores do: {listed(models)}."
    )


def _id_name(marks: Table, items: Items) -> str | None:
    if items.ids is not None and items.ids.name in marks:
        return items.ids.name
    usual = usual_columns(marks, "ids") + [ROW] * (ROW in marks and _is_shared(ROW, items))
    return next((name for name in usual if items.ids is not None or _is_shared(name, items)), None)


def _rows(marks: Table, items: Items) -> tuple[Column, Array]:
    """The column that the marks are joined on, and the row of each, or -1."""
    name, ids, table = _id_name(marks, items), items.ids, items.table
    if ids is None and name is not None and table is not None:
        ids = table.column(name)
    if ROW in marks and table is not None and ROW not in table and not (name and ids and is_unique(ids)):
        return _by_number(marks, table)
    if name is None or ids is None:
        raise InputError(
            f"The marks in {marks.source} are joined to the items by id, but the two share no column of ids. Name it "
            f"with {option('ids')}. The columns of {marks.source} are {listed(marks.names, 20)}."
        )
    key = _as_typed(marks.column(name))
    if isinstance(ids, LoggedIds) and TASK in marks:
        key = _full_ids(marks.column(TASK), key)
    elif isinstance(ids, LoggedIds) and (_places(key, ids) < 0).all():
        ids = ids.own
    return key, _places(key, ids)


def is_unique(ids: Column) -> bool:
    return ids.missing() is None and len(ids.ids.distinct) == len(ids)


def _as_typed(column: Column) -> Column:
    """Without the quote that keeps a spreadsheet from running a cell as a formula."""
    return (
        replace(column, values=column.values.str.replace(r"^'(\s*[-=+@])", "${1}"))
        if column.is_text
        else column
    )


def _full_ids(tasks: Column, ids: Column) -> Column:
    cells = tasks.text().str.strip_chars() + "/" + ids.text().str.strip_chars()
    return Column(ids.name, as_column(cells, ids.name).values, where=ids.where)


def _places(key: Column, ids: Column) -> Array:
    if (absent := key.missing()) is not None:
        raise InputError(
            f"The mark in {key.where(int(absent.argmax()))} has no id in {key.mention}. Give it one."
        )
    codes, distinct = end_to_end([Column(ids.name, ids.values), key]).ids
    ours, theirs = codes[: len(ids)], codes[len(ids) :]
    if (repeated := np.bincount(ours, minlength=len(distinct))[theirs] > 1).any():
        column = (
            f"a column {TASK!r}" if ids.name == ID else f"the column {ROW!r} that `trueerror sample` writes"
        )
        raise InputError(
            f"Several items have the id {key.cite(int(repeated.argmax()))}, so it is not known which one was marked. "
            f"Give each its own id, or give the marks {column}."
        )
    places = np.full(len(distinct), -1)
    places[ours] = np.arange(len(ids))
    return places[theirs]


def _by_number(marks: Table, table: Table) -> tuple[Column, Array]:
    key = marks.column(ROW)
    rows = key.numbers() - 1
    wrong = np.flatnonzero((rows < 0) | (rows >= len(table)) | (rows % 1 > 0))
    shared = next((name for name in marks.names if name in table and not name.startswith(HUMAN)), None)
    if not wrong.size and shared is not None and not table.column(shared, lists=True).holds_lists:
        wrong = differing_rows(
            _as_typed(marks.column(shared)), table.column(shared).take(rows.astype(np.intp))
        )
    if wrong.size:
        raise InputError(
            f"{marks.source} gives the {ROW} {key.cite(wrong[0])}, which is not that row of {table.source}. Score the "
            "table that the sample was drawn from, with its rows in the same order."
        )
    return key, rows.astype(np.intp)
