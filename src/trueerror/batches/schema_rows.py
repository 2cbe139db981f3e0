"""A few rows that show every class and the extremes of every column, and so stand for a large table."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import filterfalse
from typing import Any

import numpy as np

from trueerror.data.roles import Model, Roles
from trueerror.io import limits
from trueerror.io.column import Column
from trueerror.io.formats.parts import NeedsWholeError
from trueerror.io.join import end_to_end
from trueerror.stats.arrays import Array

MOST_GROUPS = 2_000_000
_FIRST_ROWS = 30
_FEW_VALUES = 100


def scored(roles: Roles) -> Roles:
    return Roles(roles.truth, roles.models, weights=roles.weights)


def holds_objects(column: Column) -> bool:
    """Whether a task has read it in its own way, as text is."""
    return not column.is_text and column.values.dtype == object


def schema_rows_of(roles: Roles) -> Roles:
    roles = scored(roles)
    labelled = [
        roles.truth,
        *(column for model in roles.models.values() for column in (model.pred, model.grades)),
    ]
    chosen = [np.arange(min(_FIRST_ROWS, len(roles.columns()[0])))]
    for column in filterfalse(holds_objects, roles.columns()):
        if any(column is other for other in labelled) and (
            column.kind != "fractional" or _has_few_values(column)
        ):
            chosen.append(_firsts(column.coded.codes, len(column.coded.distinct))[: limits.CLASSES + 1])
            if column.kind == "words" or len(column.coded.distinct) <= limits.CLASSES:
                continue

        numbers = column.numbers()
        chosen.append(np.array([numbers.argmin(), numbers.argmax(), np.argmax(numbers != np.rint(numbers))]))
    rows = np.unique(np.concatenate(chosen))
    return _each([roles], lambda columns: _detached(columns[0].take(rows), cited=True))


def _has_few_values(column: Column) -> bool:
    """Fractions may be classes too, as half stars are."""
    return np.unique(column.numbers()[: _FEW_VALUES * 20]).size <= _FEW_VALUES


def _firsts(codes: Array, count: int) -> Array:
    """The first row of each code."""
    firsts = np.empty(count, dtype=np.intp)
    firsts[codes[::-1]] = np.arange(codes.size - 1, -1, -1)
    return firsts


def distinct_of(columns: list[Column]) -> list[Column]:
    """One row for each combination of the cells as they are written."""
    if not columns:
        return []
    codes, count = np.zeros(len(columns[0]), np.int64), 1
    for column in columns:
        own, distinct = column.coded
        codes, count = own if count == 1 else codes * np.int64(len(distinct)) + own, count * len(distinct)
        if count > len(distinct):
            kept, codes = np.unique(codes, return_inverse=True)
            count = kept.size
    if count > MOST_GROUPS:
        raise NeedsWholeError(f"{columns[0].mention} has over {MOST_GROUPS:,} different values")
    return [_detached(column.take(_firsts(codes, count)), cited=False) for column in columns]


def _detached(column: Column, cited: bool) -> Column:
    """The column without a hold on the part that it came from."""
    places = [column.where(row) for row in range(len(column))] if cited else []
    return replace(column, where=places.__getitem__ if cited else lambda _: "one of its rows", matrix=None)


def stacked_columns(parts: Sequence[list[Column]]) -> list[Column]:
    return [end_to_end(columns) for columns in zip(*parts, strict=True)]


def stacked(parts: Sequence[Any]) -> Roles:
    return _each(parts, end_to_end)


def _each(parts: Sequence[Roles], merge: Callable[[list[Column]], Column]) -> Roles:
    """One column of each role from that of every part."""

    def one(columns: Sequence[Column | None]) -> Column | None:
        present = [column for column in columns if column is not None]
        return merge(present) if present else None

    def model(name: str) -> Model:
        own = [part.models[name] for part in parts]
        scores = [merge(list(columns)) for columns in zip(*(m.scores for m in own), strict=True)]
        return Model(one([m.pred for m in own]), scores, one([m.grades for m in own]), own[0].score_name)

    shapes = [
        {name: [column.name for column in m.scores] for name, m in part.models.items()} for part in parts
    ]
    if any(shape != shapes[0] for shape in shapes):
        raise NeedsWholeError("its parts do not have the same columns in the same order")
    models = {name: model(name) for name in parts[0].models}
    return Roles(one([part.truth for part in parts]), models, weights=one([part.weights for part in parts]))
