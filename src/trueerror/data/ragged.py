"""Rows that each hold a list, such as a query's documents, and long tables with a line for each entry."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from trueerror.data.arguments import several_columns
from trueerror.data.request import Request
from trueerror.errors import InputError
from trueerror.io.arrays import as_array, series_name
from trueerror.io.column import Column
from trueerror.io.location import Where
from trueerror.io.table import Table, plain_name
from trueerror.results.finding import Finding
from trueerror.stats.arrays import Array
from trueerror.wording import listed

if TYPE_CHECKING:
    import polars as pl

SEQUENCES = (list, tuple, np.ndarray)


@dataclass(eq=False, kw_only=True)
class Lists(Column):
    """``values`` says which list each row holds. A subclass keeps the entries, one list after another."""

    sizes: Array
    # Which lists stand for no value at all.
    absent: Array
    # What reading the column turned up.
    findings: tuple[Finding, ...] = ()

    def missing(self, labels: frozenset[str] = frozenset()) -> Array | None:
        return gaps if (gaps := self.absent[self.values]).any() else None

    def entry_names(self) -> pl.Series | None:
        """Every entry in words, where a row's entries fit in a cell."""
        return None

    def shown(self) -> pl.Series | None:
        import polars as pl

        if (names := self.entry_names()) is None:
            return None
        starts, words = (np.cumsum(self.sizes) - self.sizes).tolist(), names.to_list()
        return pl.Series(
            [" | ".join(words[starts[own] : starts[own] + self.sizes[own]]) for own in self.values]
        )

    def entries(self) -> tuple[Array, slice | Array]:
        """The row of each entry, and where those entries are kept."""
        sizes = self.sizes[self.values]
        rows = np.repeat(np.arange(len(self), dtype=np.int32), sizes)
        shifts = (np.cumsum(self.sizes) - self.sizes)[self.values] - (np.cumsum(sizes) - sizes)
        if not shifts[sizes > 0].any():
            return rows, slice(0, rows.size)
        return rows, np.arange(rows.size) + np.repeat(shifts, sizes)


def places_within(rows: Array) -> Array:
    """Each entry's place in its row, from 0. The entries come row by row."""
    sizes = np.bincount(rows)
    return np.arange(rows.size) - (np.cumsum(sizes) - sizes)[rows]


def given_column(value: Any, argument: str, table: Table | None) -> Column:
    """The column that an argument gives or names, with its cells unchecked. They may be lists."""
    if isinstance(value, Column):
        return value
    if isinstance(value, str):
        return several_columns(value, argument, None)[0] if table is None else table.column(value, lists=True)
    if isinstance(value, list | tuple):
        return Column(argument, np.fromiter(value, object, len(value)), named=False)
    name = series_name(value)
    return Column(name or argument, as_array(value, argument), named=name is not None)


def cells_of(column: Column) -> list[Any]:
    return column.values.to_list() if column.is_text else column.values.tolist()


def is_blank(cell: Any) -> bool:
    return cell is None or type(cell).__name__ == "NAType" or (isinstance(cell, float) and cell != cell)


def holds_several(column: Column) -> bool:
    """Whether the cells are lists, sets or mappings, and not single values."""
    if column.is_text:
        return bool(column.holds_lists)
    first = next((cell for cell in column.values if not is_blank(cell)), "")
    return hasattr(first, "__len__") and not isinstance(first, str | bytes)


def column_named(table: Table | None, names: str) -> Column | None:
    """The table's column with the first of these usual names that it has."""
    known = {} if table is None else {plain_name(name): name for name in table.names}
    found = next((known[name] for name in map(plain_name, names.split()) if name in known), None)
    return None if table is None or found is None else table.column(found)


def with_each_column(request: Request, change: Callable[[Any, str], list[Column]]) -> Request:
    """With the groups, slices, weights and other columns changed. ``change`` takes a value and its argument's name."""

    def changed(value: Any, argument: str) -> list[Column] | None:
        return None if value is None else change(value, argument)

    own = {name: changed(getattr(request, name), name) for name in ("groups", "by", "sample_weight")}
    others = {name: changed(value, name) for name, value in request.others.items()}
    return replace(
        request, others=others, groups=own["groups"], by=own["by"], sample_weight=own["sample_weight"]
    )


def check_complete(columns: Sequence[Column], like: Column, what: str) -> None:
    """For the columns that say which unit each line of a long table belongs to."""
    for column in columns:
        check_as_long(column, like)
        if (gaps := column.missing()) is not None:
            raise InputError(
                f"{column.title} has no value in {column.where(int(gaps.argmax()))}. Say which {what} every row "
                "belongs to."
            )


def check_as_long(column: Column, like: Column) -> None:
    if len(column) != len(like):
        raise InputError(
            f"{like.title} has {len(like):,} rows, but {column.mention} has {len(column):,}. "
            "Every column needs one value for each row, in the same order."
        )
    if not len(like):
        raise InputError(f"{like.title} is empty, so there is nothing to score.")


def one_for_each(column: Column, units: Array, firsts: Array, where: Where) -> Column:
    """A long table's column, with the one value of each unit. ``firsts`` has a line of each."""
    check_as_long(column, Column("The truth", units, named=False))
    cells = column.text().fill_null("")
    if (differs := cells != cells.gather(firsts[units])).any():
        line = int(differs.arg_true()[0])
        unit = int(units[line])
        raise InputError(
            f"{column.title} holds both {listed([cells[int(firsts[unit])], cells[line]])} in {where(unit)}, "
            "which is scored as a whole. Give all its rows one value."
        )
    return replace(column.take(firsts), where=where)
