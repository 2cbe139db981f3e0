"""Join large files by id in batches: their rows are dealt into buckets on disk, and each bucket is joined alone."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from fnmatch import fnmatch
from itertools import pairwise
from typing import Any

import numpy as np

from trueerror.data.repeats import may_be_an_id
from trueerror.errors import InputError
from trueerror.io.column import Column
from trueerror.io.formats import parts
from trueerror.io.formats.parts import LargeTable
from trueerror.io.join import end_to_end, first_of_each
from trueerror.io.labels import PADDING
from trueerror.io.location import rows_of
from trueerror.io.options import ReadOptions
from trueerror.io.progress import tracked
from trueerror.io.spill import Spill
from trueerror.io.table import Table, plain_name
from trueerror.results.finding import Finding
from trueerror.stats.arrays import Array
from trueerror.stats.bins import Bins

# From the files' tables to the arguments of a call, with columns in them.
Join = Callable[[list[Table]], dict[str, Any]]


def joined_in_parts(
    tables: Sequence[LargeTable], id_name: str, wanted: Sequence[str], join: Join
) -> dict[str, Any]:
    """The arguments that ``join`` gives, as names in one table. It keeps ids and the ``wanted`` columns."""
    count = max(len(table.parts) for table in tables)
    dealt = [_Dealt(table, id_name, wanted, count) for table in tables]
    filled = [place for place in range(count) if any(own.buckets[place] for own in dealt)]
    buckets = [_Bucket(dealt, place, join) for place in filled]
    first, arguments = buckets[0].joined()

    def whole() -> Table:
        return _as_names(join([table.whole for table in tables]))[0]

    return arguments | {"data": LargeTable(first.names, tables[0].source, buckets, whole)}


class _Dealt:
    """One file's rows, by the bucket of their id."""

    def __init__(self, table: LargeTable, id_name: str, wanted: Sequence[str], count: int) -> None:
        patterns = [
            plain_name(own).replace("[", "[[]") + end for own in (id_name, *wanted) for end in ("", ".*")
        ]
        self.names = [
            name
            for name in table.names
            if may_be_an_id(name) or any(fnmatch(plain_name(name), own) for own in patterns)
        ]
        self.source, self.findings = table.source, list[Finding]()
        self.buckets: list[list[Callable[[], Any]]] = [[] for _ in range(count)]
        spill, start = Spill(), 0
        for part in tracked(iter(table.parts), len(table.parts), "Joining", "part"):
            own = part.table()
            self.findings += own.findings
            if not len(own):
                continue
            columns = [own.column(name, lists=True) for name in self.names]
            if not start:
                self._like = [
                    replace(column.take(np.arange(0)), where=rows_of(self.source)) for column in columns
                ]
            buckets = Bins(len(own), _keys(own.column(id_name)) % count, count)
            order = np.asarray(buckets.order())
            cells = [start + order, *(column.take(order).values for column in columns)]
            borders = pairwise([0, *np.cumsum(buckets.sizes).astype(int).tolist()])
            for pieces, (a, b) in zip(self.buckets, borders, strict=True):
                pieces += [spill.put([values[a:b] for values in cells])] if b > a else []
            start += len(own)

    def table(self, place: int) -> Table:
        pieces = [read() for read in self.buckets[place]] or [
            [np.arange(0), *(own.values for own in self._like)]
        ]
        rows, where = np.concatenate([own[0] for own in pieces]), rows_of(self.source)

        def fetch(position: int) -> Column:
            whole = end_to_end([replace(self._like[position], values=own[position + 1]) for own in pieces])
            return replace(whole, where=lambda row: where(int(rows[row])))

        return Table(self.names, rows.size, fetch, self.source, first_of_each(self.findings))


def _keys(ids: Column) -> Array:
    """Equal for every spelling of one id, as a number or as text."""
    import polars as pl

    if not ids.is_text and ids.values.dtype.kind in "iu":
        numbers = pl.Series(ids.values).cast(pl.Int64, strict=False)
    else:
        numbers = ids.text().cast(pl.Int64, strict=False)
    if not numbers.null_count():
        return (numbers.hash().to_numpy() >> 1).astype(np.int64)
    tidy = ids.text().str.strip_chars(PADDING).str.replace(r"[.,]00?$", "").str.normalize("NFC")
    numbers = tidy.cast(pl.Int64, strict=False)
    return (numbers.hash().zip_with(numbers.is_not_null(), tidy.hash()).to_numpy() >> 1).astype(np.int64)


@dataclass(frozen=True)
class _Bucket:
    dealt: Sequence[_Dealt]
    place: int
    join: Join

    def joined(self) -> tuple[Table, dict[str, Any]]:
        try:
            return _as_names(self.join([own.table(self.place) for own in self.dealt]))
        except InputError as error:
            raise InputError(
                f"{error} The files are joined in batches, and any count here is of one batch."
            ) from None

    def table(self) -> Table:
        return self.joined()[0]


def _as_names(arguments: dict[str, Any]) -> tuple[Table, dict[str, Any]]:
    """A table of every column in the arguments, and the arguments with their names."""
    base: Table = arguments["data"]
    columns: dict[str, Column] = {}

    def named(value: Any, prefix: str = "") -> Any:
        if isinstance(value, Mapping):
            return {key: named(own, f"model {place + 1}: ") for place, (key, own) in enumerate(value.items())}
        if isinstance(value, list):
            return [named(own, prefix) for own in value]
        if not isinstance(value, Column):
            return value
        name = prefix + value.name
        while columns.setdefault(name, value).values is not value.values:
            name = f"predicted {name}"
        return name

    ids = base.column(arguments["ids"])
    found = {role: named(ids if role == "ids" else value) for role, value in arguments.items()}
    # Ids that repeat call for groups, though nobody named them.
    for name in filter(may_be_an_id, base.names):
        columns.setdefault(name, base.column(name, lists=True))
    held = list(columns.values())
    return Table(list(columns), len(base), held.__getitem__, base.source, base.findings), found


def large_tables(files: Sequence[Sequence[str]], options: ReadOptions) -> list[LargeTable] | None:
    """Each file as a table in parts, if any of them is large."""
    large = [parts.large_table(paths, options) for paths in files]
    if all(table is None for table in large):
        return None
    every = [
        parts.large_table(paths, options, always=True) if table is None else table
        for paths, table in zip(files, large, strict=True)
    ]
    tables = [table for table in every if table is not None]
    return tables if len(tables) == len(files) else None
