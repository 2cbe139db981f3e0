"""Arrays, sparse matrices and the columns of a table, with one column for each label."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from trueerror.errors import InputError
from trueerror.io.column import Column
from trueerror.stats.arrays import Array
from trueerror.tasks.multilabel import sparse
from trueerror.tasks.multilabel.inputs.column import LabelColumn, stems_of
from trueerror.wording import listed, option

MOST_LABELS = 1_000_000
_MARKS = {"0": 0.0, "1": 1.0, "false": 0.0, "true": 1.0, "no": 0.0, "yes": 1.0}


def numbered(like: Column, matrix: Any) -> LabelColumn:
    """A matrix whose values are yet to be checked."""
    if matrix.shape[1] > MOST_LABELS:
        raise InputError(
            f"{like.title} has {matrix.shape[1]:,} columns, and the limit is {MOST_LABELS:,} labels. "
            "It should have a row for each item and a column for each label."
        )
    places = tuple(map(str, range(matrix.shape[1])))
    return LabelColumn(
        like.name, matrix, like.named, like.where, model=like.model, headers=places, stems=places, is_numbered=True
    )  # fmt: skip


def side_by_side(columns: Sequence[Column], argument: str, pattern: str, scores: bool) -> LabelColumn:
    headers, first = tuple(column.name for column in columns), columns[0]
    if len(set(headers)) < len(headers):
        twice = next(header for header in headers if headers.count(header) > 1)
        raise InputError(f"{argument} has two columns named {twice!r}. Give each label one column.")
    matrix = np.array([_numbers(column, scores) for column in columns]).T
    found = numbered(
        Column(pattern or argument, matrix, bool(pattern), first.where, model=first.model), matrix
    )
    if not all(column.named for column in columns) or (not pattern and _are_made_up(headers)):
        return found
    stems = stems_of(headers, pattern)
    return replace(found, headers=stems if pattern else headers, stems=stems, is_numbered=False)


def _are_made_up(headers: Sequence[str]) -> bool:
    """As pandas and polars name the columns of a matrix."""
    return all(header.removeprefix("column_") == str(place) for place, header in enumerate(headers))


def _numbers(column: Column, scores: bool) -> Array:
    """With NaN where a value is missing."""
    if column.holds_lists:
        raise column.not_single()
    if not column.is_text:
        return column.values
    found, gaps = np.full(len(column), np.nan), column.missing()
    rows = slice(None) if gaps is None else np.flatnonzero(~gaps)
    own = column if isinstance(rows, slice) else column.take(rows)
    if len(own) and (scores or own.kind != "words"):
        found[rows] = own.numbers()
    elif len(own):
        codes, names, _ = own.labels()
        found[rows] = marks = np.array([_MARKS.get(name.lower(), np.nan) for name in names])[codes]
        if np.isnan(marks).any():
            raise InputError(
                f"{own.title} holds {own.cite(int(np.isnan(marks).argmax()))}, but a label's column should hold "
                "0 or 1. Correct it, or leave the column out."
            )
    return found


def as_labels(column: LabelColumn, argument: str) -> LabelColumn:
    """Checked to hold only 0 and 1, and made sparse."""
    matrix, is_dense = column.values, isinstance(column.values, np.ndarray)
    if is_dense and holds_only_marks(matrix, floats=False):
        return replace(column, values=sparse.from_mask(matrix.astype(bool, copy=False)))
    values = matrix if is_dense else matrix.data
    ones = values == 1
    odd, gaps = ~ones & (values != 0), column.gaps
    if odd.any():
        absent = np.isnan(values.astype(float))
        if (odd & ~absent).any():
            raise _not_a_mark(column, odd & ~absent, argument)
        gaps = _rows_with(matrix, absent)
    return replace(
        column, values=sparse.from_mask(ones) if is_dense else sparse.kept(matrix, ones), gaps=gaps
    )


def holds_only_marks(values: Array, floats: bool = True) -> bool:
    """Whether each is 0 or 1, or is missing. Without ``floats``, only where one quick pass can tell."""
    if values.dtype.kind in "iu":
        # A negative number is a huge one without its sign.
        return bool(values.view(values.dtype.str.replace("i", "u")).max(initial=0) <= 1)
    if values.dtype.kind == "f" and floats:
        return bool(((values == 0) | (values == 1) | np.isnan(values)).all())
    return values.dtype.kind == "b"


def as_scores(column: LabelColumn) -> LabelColumn:
    """Checked to be finite."""
    matrix = column.values if column.values.dtype.kind == "f" else column.values.astype(float)
    values, gaps = matrix if isinstance(matrix, np.ndarray) else matrix.data, column.gaps
    if not np.isfinite(values).all():
        if np.isinf(values).any():
            raise InputError(
                f"{column.title} holds {_first(column, np.isinf(values))[1]}, which is not a finite number. "
                "Correct it, or remove the row."
            )
        gaps = _rows_with(matrix, np.isnan(values))
    return replace(column, values=matrix, gaps=gaps)


def _rows_with(matrix: Any, chosen: Array) -> Array:
    return np.asarray(
        chosen.any(1) if isinstance(matrix, np.ndarray) else sparse.row_sums(matrix, 1.0 * chosen) > 0
    )


def _first(column: LabelColumn, chosen: Array) -> tuple[float, str]:
    """The first chosen value, and the same with its place."""
    matrix, entry = column.values, int(chosen.argmax())
    if isinstance(matrix, np.ndarray):
        (row, label), value = divmod(entry, column.width), float(matrix.flat[entry])
    else:
        row, label, value = sparse.row_of(matrix, entry), matrix.indices[entry], float(matrix.data[entry])
    return value, f"{value:g} in {column.where(row)}, for the label {listed([column.stems[label]])}"


def _not_a_mark(column: LabelColumn, odd: Array, argument: str) -> InputError:
    value, evidence = _first(column, odd)
    if value.is_integer():
        advice = "Write 1 for a label that applies and 0 for one that does not, or give each row's labels as a set."
    elif argument.startswith("y_pred"):
        advice = f"If these are scores, give them as {option('y_score')}."
    else:
        advice = "Round it to 0 or 1."
    return InputError(f"{column.title} holds {evidence}, but a matrix of labels holds only 0 and 1. {advice}")
