"""An argument with several values in each row, whether it came as an array, as columns or as lists."""

from __future__ import annotations

import json
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from trueerror.data.arguments import named_columns
from trueerror.io.arrays import as_array, series_name
from trueerror.io.column import Column
from trueerror.io.location import Where
from trueerror.io.table import Table, is_dataset
from trueerror.io.vectors import nested
from trueerror.stats.arrays import Array

_SEQUENCES = (list, tuple)


@dataclass(frozen=True)
class Block:
    values: Array
    # For its name, and where its rows came from.
    like: Column
    # The names of the columns that it was made of, if they have any.
    headers: tuple[str, ...] = ()
    # Where rows differ in size: how many values each has. They then stand end to end in `values`.
    sizes: Array | None = None

    @property
    def rows(self) -> int:
        return len(self.values if self.sizes is None else self.sizes)

    @property
    def shape(self) -> tuple[int | None, ...]:
        return self.values.shape if self.sizes is None else (self.rows, None, *self.values.shape[1:])

    def fits(self, other: Block) -> bool:
        return self.shape == other.shape and (self.sizes is None or np.array_equal(self.sizes, other.sizes))  # type: ignore[arg-type]

    def items(self) -> Array:
        """The row of each value."""
        return np.repeat(np.arange(self.rows), self.values[0].size if self.sizes is None else self.sizes)

    def places(self) -> Where:
        sizes = np.full(self.rows, self.values[0].size) if self.sizes is None else self.sizes
        starts, where = np.cumsum(sizes) - sizes, self.like.where

        def place(value: int) -> str:
            row = int(np.searchsorted(starts, value, side="right")) - 1
            return f"value {value - starts[row] + 1:,} of {where(row)}"

        return place

    def in_order_of(self, other: Block) -> Block:
        """Columns with the other's names are paired with its columns by name."""
        if self.headers == other.headers or sorted(self.headers) != sorted(other.headers):
            return self
        return replace(self, values=self.values[:, [self.headers.index(name) for name in other.headers]])


def block_of(value: Any, argument: str, table: Table | None, *, written: bool) -> Block | None:
    """None for one value in each row, which is quickly seen. With ``written``, text such as ``[0, 1]`` is a list."""
    if value is None or isinstance(value, Block):
        return value
    if type(value) is np.ndarray and value.ndim == 1 and value.dtype.kind not in "OV":
        return None
    if isinstance(value, Column):
        # Any other kind of column is one that a task has read in its own way.
        return _of_cells(value, written) if type(value) is Column else None
    if isinstance(value, str) and table is None:
        return None
    is_listed = isinstance(value, _SEQUENCES) and bool(value) and isinstance(value[0], str | Column)
    if (
        isinstance(value, str | Table)
        or is_listed
        or hasattr(value, "columns")
        or is_dataset(value)
        or isinstance(value, dict)
    ):
        columns = named_columns([value] if isinstance(value, str) else value, argument, table, lists=True)
        return (
            _of_columns(columns, value if isinstance(value, str) else argument, written) if columns else None
        )
    name = series_name(value)
    like = Column(name or argument, None, named=name is not None)
    if len(getattr(value, "shape", ())) > 1:
        return _of_array(as_array(value, argument), like)
    if not (
        hasattr(value, "__len__")
        and hasattr(value, "__getitem__")
        and getattr(value, "ndim", 1) > 0
        and len(value)
    ):
        return None
    head = getattr(value, "iloc", value)[0]
    if not (isinstance(head, _SEQUENCES) or len(getattr(head, "shape", ())) or hasattr(head, "values")):
        return None
    rows = (
        value.to_pylist()
        if hasattr(value, "to_pylist")
        else value.to_list()
        if hasattr(value, "to_list")
        else value
    )
    return _of_rows(list(rows), like)


def _of_array(values: Array, like: Column, headers: tuple[str, ...] = ()) -> Block | None:
    """An axis of one, as a mask's single channel, says nothing."""
    values = values.squeeze(tuple(axis for axis in range(1, values.ndim) if values.shape[axis] == 1))
    return Block(values, like, headers) if values.ndim > 1 and values.size else None


def _of_rows(rows: list[Any], like: Column) -> Block | None:
    if any(row is None for row in rows):
        # A row with no list lacks each of the values that the others have.
        shapes = {
            np.shape(as_array(row, like.name)) for row in rows if isinstance(row, list | tuple | np.ndarray)
        }
        gap = np.full(shapes.pop() if len(shapes) == 1 else 1, np.nan)
        rows = [gap if row is None else row for row in rows]
    if not all(isinstance(row, _SEQUENCES) or len(getattr(row, "shape", ())) for row in rows):
        return None
    # These are batches, whose first axis is the rows.
    if (
        hasattr(rows[0], "detach")
        and len({len(row) for row in rows[:-1]}) == 1
        and len(rows[-1]) < len(rows[0])
    ):
        return None
    arrays = [np.asarray(as_array(row, like.name)) for row in rows]
    if len({array.shape for array in arrays}) == 1:
        return _of_array(np.stack(arrays), like)
    filled = [array for array in arrays if array.size]
    # Fractions whose last axis alone agrees are scores for each class.
    kept = filled[0].shape[-1:] if filled else ()
    if not all(
        array.ndim > 1 and array.shape[-1:] == kept and array.dtype.kind == "f" for array in filled
    ) or not like.name.startswith("y_score"):
        kept = ()
    arrays = [array.reshape(-1, *kept) for array in arrays]
    sizes = np.array([len(array) for array in arrays])
    return (
        Block(np.concatenate([array for array in arrays if len(array)]), like, sizes=sizes)
        if filled
        else None
    )


def _of_columns(columns: list[Column], name: str, written: bool) -> Block | None:
    first = columns[0]
    if len(columns) == 1:
        return _of_cells(first, written) if type(first) is Column else None
    if any(column.holds_lists or len(column) != len(first) for column in columns):
        return None
    headers = tuple(column.name for column in columns) if first.named and not first.is_numbered else ()
    values = [_numbers_or_text(column) for column in columns]
    if len({own.dtype == object for own in values}) > 1:
        values = [own.astype(object) for own in values]
    return _of_array(np.column_stack(values), replace(first, name=name, named="*" in name[1:]), headers)


def _numbers_or_text(column: Column) -> Array:
    if not column.is_text:
        return np.asarray(column.values)
    absent = column.missing()
    present = column if absent is None else column.take(np.flatnonzero(~absent))
    if len(present) and present.kind == "words":
        marks = {"True": 1, "False": 0}
        codes, names, _ = present.labels()
        if absent is None and set(names) <= set(marks):
            return np.array([marks[name] for name in names])[codes]
        return np.array(column.values.to_list(), dtype=object)
    numbers = np.full(len(column), np.nan)
    numbers[slice(None) if absent is None else ~absent] = present.numbers() if len(present) else np.nan
    return numbers


def _of_cells(column: Column, written: bool) -> Block | None:
    if not column.is_text or not len(column):
        return None
    is_written = written and not column.holds_lists and (column.values[0] or "").startswith("[")
    # Bins such as [0, 10) are classes.
    if is_written and not (column.values.str.contains(r"^\[[-+.,0-9eE\s]*\]$").all()):
        return None
    cells = nested(column) if is_written or column.holds_lists else None
    return None if cells is None else _of_rows(_as_numbers(cells.to_list()), column)


def _as_numbers(rows: list[Any]) -> list[Any]:
    """What a JSON file has in a list is kept as its text, which may be a number or a list of them."""
    if not isinstance(first := next((row[0] for row in rows if isinstance(row, list) and row), None), str):
        return rows
    try:
        numbers = [row and json.loads(f"[{','.join(cell or 'null' for cell in row)}]") for row in rows]
    except (ValueError, RecursionError):
        return rows
    return rows if first.startswith(("{", '"')) else numbers
