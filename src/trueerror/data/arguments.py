"""Find the column for each role in a request."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator, Mapping
from dataclasses import fields, replace
from typing import Any

import numpy as np

from trueerror.data.ignored import rows_to_ignore
from trueerror.data.indexes import check_indexes
from trueerror.data.request import Output, Request
from trueerror.data.roles import Model, Roles
from trueerror.data.usual_names import with_usual_columns
from trueerror.errors import InputError
from trueerror.io import limits
from trueerror.io.arrays import as_array, as_column, is_a, not_one_column
from trueerror.io.column import Column, Confidence, ScoreMatrix
from trueerror.io.table import Table, frame_table
from trueerror.io.vectors import spread
from trueerror.results.finding import Finding
from trueerror.wording import listed, option

_OUTPUTS = [item.name for item in fields(Output)]


def as_table(data: Any) -> Table:
    """Whatever ``data=`` may be."""
    if (table := frame_table(data)) is not None:
        return table
    is_list = isinstance(data, list | tuple) and len(data) > 0
    if is_list and all(isinstance(record, Mapping) for record in data):
        keys = dict.fromkeys(key for record in data for key in record)
        return as_table({key: [record.get(key) for record in data] for key in keys})
    if all(isinstance(path, str | os.PathLike) for path in (data if is_list else [data])):
        from trueerror.io.formats.read import read

        return read(data)
    raise InputError(
        f"data= should be a frame, a dict of columns, a path or a glob, but is of type {type(data).__name__}."
    )


def completed(
    request: Request, table: Table | None, truth_role: str | None, findings: list[Finding]
) -> Request:
    """The request with the columns that it leaves to their usual names, and its arguments checked together."""
    if not 0 < len(request.outputs) <= limits.MODELS:
        raise InputError(f"Give from 1 to {limits.MODELS:,} models; there are {len(request.outputs):,}.")
    if table is not None:
        request = with_usual_columns(request, table, truth_role, findings)
    _check_outputs(request)
    check_indexes(_arguments(request))
    return request


def find_roles(request: Request, table: Table | None) -> Roles:
    models = {}
    taken = [] if table is None else [own for name, own in _arguments(request) if isinstance(own, str)]
    for key, output in request.outputs.items():
        name, model = _model(key, output, table, taken)
        if name in models:
            raise InputError(f"Two models are both named {name!r}. Give each its own name.")
        if key in request.absent and len(request.absent[key]) == len(model.columns()[0]):
            model.absent = request.absent[key]
        models[name] = model
    roles = Roles(
        one_column(request.y_true, "y_true", table),
        models,
        one_column(request.ids, "ids", table),
        several_columns(request.groups, "groups", table),
        several_columns(request.by, "by", table),
        one_column(request.sample_weight, "sample_weight", table),
        {
            name: own
            for name, value in request.others.items()
            if (own := one_column(value, name, table)) is not None
        },
    )
    check_lengths(roles.columns())
    if request.ignore is None:
        return roles
    rows, ignored = rows_to_ignore(roles.truth, request.ignore)
    return replace(roles.take(np.flatnonzero(~rows)) if ignored.rows else roles, ignored=ignored)


def _model(key: str | None, output: Output, table: Table | None, taken: list[str]) -> tuple[str, Model]:
    label: Callable[[str], str] = str if key is None else lambda argument: f"{argument}[{key!r}]"
    pred = one_column(output.y_pred, label("y_pred"), table)
    grades = one_column(output.grades, label("grades"), table)
    scores = _scores(output, label, table, taken)
    if len(scores) > 1:
        score_name = output.y_score if isinstance(output.y_score, str) else label("y_score")
    else:
        score_name = scores[0].name if scores else ""
    if key is None:
        named = [
            c for c in (pred, *(scores if len(scores) == 1 else []), grades) if c is not None and c.named
        ]
        key = named[0].name if named else output.y_score if isinstance(output.y_score, str) else "model"
        key = next((c.model for c in (pred, *scores, grades) if c is not None and c.model), key)
    return str(key), Model(pred, scores, grades, score_name)


def _scores(
    output: Output, label: Callable[[str], str], table: Table | None, taken: list[str]
) -> list[Column]:
    """``taken`` names the columns with another role, which a pattern leaves alone."""
    value, labels, argument = output.y_score, output.score_labels, label("y_score")
    if (column := one_column(output.confidence, label("confidence"), table)) is not None:
        return [Confidence(**{item.name: getattr(column, item.name) for item in fields(Column)})]
    if isinstance(value, str) and table is not None:
        value = table.matching(value, taken)
    if labels is None:
        if isinstance(output.y_score, str) and table is not None:
            return table.spread(value)
        return several_columns(value, argument, table)
    if isinstance(labels, str):
        labels = _need(table, "score_labels", labels).column(labels, lists=True)
    elif not isinstance(labels, Column):
        labels = as_column(labels, label("score_labels"), lists=True)
        if not labels.holds_lists:
            return _named_after(labels, several_columns(value, argument, table))
    if isinstance(value, str):
        _need(table, argument, value)
    cells = named_columns(value, argument, table, lists=True) or [value]
    scores = cells[0] if isinstance(cells[0], Column) else as_column(value, argument, lists=True)
    if len(cells) > 1:
        scores = as_column(np.column_stack([own.numbers() for own in cells]), argument, lists=True)
    check_lengths([scores, labels])
    return spread(scores, labels)


def _named_after(labels: Column, scores: list[Column]) -> list[Column]:
    """One list of classes for all the rows, such as a model's ``classes_``."""
    codes, names, _ = labels.labels()
    if not len(labels) == len(names) == len(scores):
        raise InputError(
            f"{labels.title} has {len(labels):,} labels, {len(names):,} of them different, for {len(scores):,} "
            "columns of scores. Give the class of each column, or a list of them for each row."
        )
    return [replace(own, name=names[code], named=True) for own, code in zip(scores, codes, strict=True)]


def one_column(value: Any, argument: str, table: Table | None) -> Column | None:
    if value is None or isinstance(value, Column):
        return value
    if type(value) is np.ndarray and not value.dtype.names:
        return as_column(value, argument)
    if isinstance(value, str):
        return _need(table, argument, value).column(value)
    columns = named_columns(value, argument, table)
    if columns is None:
        return as_column(value, argument)
    if len(columns) == 1 and columns[0].holds_lists and type(columns[0]) is Column:
        raise columns[0].not_single()
    if len(columns) != 1:
        raise not_one_column(argument, f"has the {len(columns)} columns {listed(c.name for c in columns)}")
    return columns[0]


def several_columns(value: Any, argument: str, table: Table | None) -> list[Column]:
    if value is None:
        return []
    if isinstance(value, Column):
        return [value]
    columns = named_columns([value] if isinstance(value, str) else value, argument, table)
    if columns is None and isinstance(value, str):
        _need(table, argument, value)
    if columns is None:
        columns = _unnamed_columns(value, argument)
    if not columns:
        raise InputError(f"{argument} has no columns. Leave it out, or give at least one.")
    return columns


def named_columns(
    value: Any, argument: str, table: Table | None, *, lists: bool = False
) -> list[Column] | None:
    """The columns of a frame, or those that a list of names stands for."""
    if isinstance(value, list | tuple) and value:
        if all(isinstance(item, Column) for item in value):
            return list(value)
        if table is None or not all(isinstance(item, str) for item in value):
            return None
        # A list as long as the table holds a value for each row, unless those are all names of columns.
        are_names = any if argument.startswith("y_score") else all
        if len(value) == len(table) > 1 and not are_names(item in table for item in value):
            return None
        if argument.startswith("y_score") and not (lists and len(value) == 1 and value[0] in table):
            return table.spread(value)
        return [table.column(name, lists=lists) for item in value for name in table.matching(item)]
    if is_a(value, "pandas", "MultiIndex"):
        value = value.to_frame()
    if (frame := frame_table(value)) is None:
        return None
    columns = [frame.column_at(i) for i in range(len(frame.names))]
    for column in columns:
        if column.holds_lists and not lists:
            raise column.not_single()
    # The names that pandas and polars make up for a matrix say nothing about its classes.
    made_up = ([f"{prefix}{i}" for i in range(len(columns))] for prefix in ("", "column_"))
    if not isinstance(value, Mapping) and list(frame.names) in made_up:
        # Digits that are text may have been the classes, in a file's header.
        are_text = all(isinstance(name, str) for name in getattr(value, "columns", ()))
        return [
            Column(f"{argument}[:, {i}]", c.values, named=False, digits=c.name if are_text else None)
            for i, c in enumerate(columns)
        ]
    return columns


def _unnamed_columns(value: Any, argument: str) -> list[Column]:
    is_scores = argument.startswith("y_score")
    if not is_scores and isinstance(value, list | tuple) and _holds_columns(value):
        return [as_column(item, f"{argument}[{i}]") for i, item in enumerate(value)]
    array = as_array(value, argument)
    if is_scores and (array.dtype == object if isinstance(array, np.ndarray) else array.dtype.is_nested()):
        # A column of lists, one for each row.
        array = as_array(array.tolist() if isinstance(array, np.ndarray) else array.to_list(), argument)
    if not (isinstance(array, np.ndarray) and array.ndim == 2 and array.shape[1] != 1):
        name = getattr(value, "name", None)
        # A number is the column's place in the array that a frame was made from, and not its class.
        name = None if is_scores and isinstance(name, int | np.integer) else name
        return [as_column(array, argument, None if name in (None, "") else str(name))]
    if array.shape[1] > limits.CLASSES:
        raise InputError(
            f"{argument} has shape {array.shape}, and the limit is {limits.CLASSES:,} columns. "
            "It should have one row for each row of the truth."
        )
    columns = [as_column(column, f"{argument}[:, {i}]") for i, column in enumerate(array.T)]
    if is_scores and array.size and array.dtype.kind == "f":
        matrix = ScoreMatrix(array, float(array.min()), float(array.max()))
        if np.isfinite([matrix.low, matrix.high]).all():
            return [replace(column, matrix=matrix) for column in columns]
    return columns


def _holds_columns(items: list[Any] | tuple[Any, ...]) -> bool:
    """A few long sequences are columns; many short ones are rows."""
    sized = bool(items) and all(
        hasattr(item, "__len__") and getattr(item, "ndim", 1) and not isinstance(item, str | bytes)
        for item in items
    )
    return sized and len(items[0]) > len(items)


def _need(table: Table | None, argument: str, name: str) -> Table:
    if table is None:
        raise InputError(
            f"{argument}={listed([name])} names a column, but no data= was given. "
            "Pass the frame or path as data=, or pass the values themselves."
        )
    return table


def _check_outputs(request: Request) -> None:
    given = {
        name: [kind for kind in _OUTPUTS if getattr(output, kind) is not None]
        for name, output in request.outputs.items()
    }
    (first, kinds), *others = given.items()
    for name, other in others:
        if other != kinds:
            raise InputError(
                f"Model {first!r} has {' and '.join(kinds) or 'nothing'}, but model {name!r} has "
                f"{' and '.join(other) or 'nothing'}. Give every model the same kinds of column."
            )
    if "confidence" in kinds and ("y_pred" not in kinds or "y_score" in kinds):
        raise InputError(
            f"{option('confidence')} is the probability of the predicted class, so it goes with {option('y_pred')}, "
            f"and in place of {option('y_score')}."
        )
    if "score_labels" in kinds and "y_score" not in kinds:
        raise InputError(
            f"{option('score_labels')} names the classes of scores. Give those with {option('y_score')}."
        )
    if "grades" in kinds:
        if len(kinds) > 1 or request.y_true is not None:
            raise InputError(
                f"{option('grades')} is for items that are already marked, so it cannot be combined with "
                "a truth, predictions or scores. Give one or the other."
            )
    elif not kinds:
        is_table = isinstance(request.y_true, str | os.PathLike | Table) or hasattr(request.y_true, "columns")
        raise InputError(
            f"There is nothing to score. Give {option('y_pred')}, {option('y_score')} or {option('grades')}."
            + (" The first argument is the truth: pass a frame or a file as data=." if is_table else "")
        )
    elif request.y_true is None:
        raise InputError(f"There is no truth to score against. Give {option('y_true')}.")


def _arguments(request: Request) -> Iterator[tuple[str, Any]]:
    for name in ("y_true", "data", "ids", "groups", "by", "sample_weight"):
        yield name, getattr(request, name)
    yield from request.others.items()
    for key, output in request.outputs.items():
        for name in _OUTPUTS:
            yield name if key is None else f"{name}[{key!r}]", getattr(output, name)


def check_lengths(columns: list[Column]) -> None:
    first = columns[0]
    rows = len(first)
    for column in columns:
        if len(column) != rows:
            raise InputError(
                f"{first.title} has {rows:,} rows, but {column.mention} has {len(column):,}. "
                "Every column needs one value for each row, in the same order."
            )
    if not rows:
        raise InputError(f"{first.title} is empty, so there is nothing to score.")
