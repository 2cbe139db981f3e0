"""Large files as parts that can each be read alone, on any thread or machine."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from importlib import import_module
from itertools import pairwise
from pathlib import Path
from typing import Any, Protocol

from trueerror.io.arrays import as_column, is_a
from trueerror.io.column import Column
from trueerror.io.formats.detect import empty_part, read_bytes, read_tables
from trueerror.io.formats.files import STANDARD_INPUT, NoRowsError, expand, load, part_files
from trueerror.io.formats.stretches import Lines, cut_lines
from trueerror.io.formats.stretches import NeedsWholeError as NeedsWholeError
from trueerror.io.join import stack
from trueerror.io.location import File, rows_of
from trueerror.io.options import ReadOptions
from trueerror.io.spill import Spill
from trueerror.io.style import Style
from trueerror.io.table import Table, file_table, frame_table
from trueerror.results.finding import Finding

# A table is scored in parts from this many rows of Parquet, or bytes of text.
LARGE_ROWS = 2_000_000
LARGE_BYTES = 64 * 2**20
PART_ROWS = 500_000
PART_BYTES = 16 * 2**20
_TOP_BYTES = 2**20
_USUAL_COLUMNS = 8


class TablePart(Protocol):
    def table(self) -> Table: ...


class LargeTable(Table):
    """A table that is read whole only if something asks for a whole column.

    ``top`` has the columns of the first rows, and no rows. In JSON, a later record may bring more.
    """

    def __init__(
        self, names: Sequence[str], source: str, parts: Sequence[Any], whole: Callable[[], Table]
    ) -> None:
        self.top, self.source, self.parts = _no_rows(source, names), source, parts
        self._read_whole, self._hint, self._columns = whole, lambda _: "", {}
        if not any(map(may_gain_columns, parts)):
            self.names = self.top.names

    @cached_property
    def whole(self) -> Table:
        return self._read_whole()

    def __getattr__(self, name: str) -> Any:
        if name not in ("names", "findings", "_rows"):
            raise AttributeError(name)
        return getattr(self.whole, name)

    def __contains__(self, name: str) -> bool:
        return name in self.top or super().__contains__(name)

    def column_at(self, position: int) -> Column:
        name = self.names[position]
        # Unnamed columns come and go with the rows that are read.
        is_own = self.names.count(name) == 1 and name in self.whole.names
        return self.whole.column_at(self.whole.names.index(name) if is_own else position)

    def parts_for(self, columns: int) -> list[TablePart]:
        """Parts of Parquet are cut shorter where many columns are read, to keep them about one size."""
        pieces = -(-columns // _USUAL_COLUMNS)
        return [
            own
            for part in self.parts
            for own in (part.cut(pieces) if isinstance(part, ParquetRows) else [part])
        ]

    def __repr__(self) -> str:
        return f"<Table in {len(self.parts):,} parts from {self.source}>"


def _no_rows(source: str, names: Sequence[str] = (), findings: Sequence[Finding] = ()) -> Table:
    return Table(names, 0, [].__getitem__, source, findings)


def may_gain_columns(part: TablePart) -> bool:
    return isinstance(part, Lines) and part.options.separator is None


@dataclass(frozen=True)
class ParquetRows:
    path: str
    name: str
    options: ReadOptions
    start: int
    rows: int

    def table(self) -> Table:
        import polars as pl

        from trueerror.io.formats.parquet import fields_of, refusing_damage

        scan = pl.scan_parquet(self.path, glob=False).slice(self.start, self.rows)
        with refusing_damage(self.name):
            fields = list(fields_of(scan.collect_schema()))

        def fetch(position: int) -> Column:
            header, field = fields[position]
            with refusing_damage(self.name):
                frame = scan.select(field).collect()
            style = Style(self.options.decimal, self.options.dates)
            return file_table(frame, [header], self.name, rows_of(self.name, self.start), style).column_at(0)

        return Table([header for header, _ in fields], self.rows, fetch, self.name)

    def cut(self, pieces: int) -> list[ParquetRows]:
        starts = sorted({self.start + self.rows * place // pieces for place in range(pieces + 1)})
        return [replace(self, start=start, rows=stop - start) for start, stop in pairwise(starts)]


@dataclass(frozen=True)
class WholeFile:
    path: str
    options: ReadOptions

    def table(self) -> Table:
        try:
            return read_bytes(load(self.path), File(self.path), self.options)[0]
        except NoRowsError:
            return _no_rows(self.path, findings=[empty_part(self.path)])


@dataclass(frozen=True)
class DaskPartition:
    """``frame`` is the delayed call that makes a pandas frame, until it is replaced by one that gives it."""

    frame: Any
    place: int

    def table(self) -> Table:
        frame = self.frame()
        names, place = [str(name) for name in frame.columns], self.place

        def fetch(position: int) -> Column:
            column = as_column(frame.iloc[:, position], names[position], names[position], lists=True)
            return replace(column, where=rows_of(f"partition {place}"))

        return Table(names, len(frame), fetch, "the Dask frame")


def compute_once(table: LargeTable) -> None:
    """Put a Dask frame's partitions on disk. What makes them may be costly, and be shared between them."""
    dask, spill = import_module("dask"), Spill()
    put = dask.delayed(lambda frame: spill.put(frame), name="spill", pure=False)
    kept = dask.compute(*(put(part.frame) for part in table.parts), scheduler="threads")
    table.parts = parts = [DaskPartition(own, place) for place, own in enumerate(kept)]
    table._read_whole = lambda: stack([part.table() for part in parts])


def in_parts(data: Any, *, always: bool = False) -> LargeTable | None:
    """``data=`` as a table in parts, where it is one: a Dask frame, or files that are large."""
    if is_a(data, "dask.dataframe", "DataFrame"):
        parts = [DaskPartition(frame, place) for place, frame in enumerate(data.to_delayed())]
        return LargeTable(list(map(str, data.columns)), "the Dask frame", parts, lambda: _computed(data))
    paths = data if isinstance(data, list | tuple) else [data]
    if paths and all(isinstance(path, str | os.PathLike) for path in paths):
        return large_table(expand(data), ReadOptions(), always=always)
    return data if isinstance(data, LargeTable) else None


def _computed(frame: Any) -> Table:
    table = frame_table(frame.compute())
    assert table is not None
    return table


def large_table(paths: Sequence[str], options: ReadOptions, *, always: bool = False) -> LargeTable | None:
    """The files as one table in parts, if they are large. Any fault is left for ``read_tables`` to name."""
    paths = part_files(paths)
    if STANDARD_INPUT in paths or not all(Path(path).is_file() for path in paths):
        return None
    size, parquet_rows = sum(Path(path).stat().st_size for path in paths), list(map(_parquet_rows, paths))
    if not always and size < LARGE_BYTES and sum(parquet_rows) < LARGE_ROWS:
        return None
    # Options that may not apply are checked on the whole files.
    if options.given() & ({"sheet"} if not all(parquet_rows) else set(vars(options)) - {"decimal", "dates"}):
        return None
    parts = [
        part for path, rows in zip(paths, parquet_rows, strict=True) for part in _parts(path, rows, options)
    ]
    headers = (part.names if isinstance(part, Lines) else part.table().names for part in parts)
    if (names := next(filter(None, headers), None)) is None:
        return None
    source = paths[0] if len(paths) == 1 else f"{paths[0]} and {len(paths) - 1:,} more"
    return LargeTable(names, source, parts, lambda: read_tables([paths], options)[0])


def _parquet_rows(path: str) -> int:
    """0 for a file that is not Parquet, or is damaged."""
    import polars as pl

    try:
        with Path(path).open("rb") as file:
            return (
                pl.scan_parquet(path, glob=False).select(pl.len()).collect().item()
                if file.read(4) == b"PAR1"
                else 0
            )
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError):
        return 0


def _parts(path: str, parquet_rows: int, options: ReadOptions) -> Iterator[TablePart]:
    # Workers need not have the client's working directory.
    full, size = str(Path(path).absolute()), Path(path).stat().st_size
    if parquet_rows:
        yield from ParquetRows(full, path, options, 0, parquet_rows).cut(-(-parquet_rows // PART_ROWS))
    elif size > PART_BYTES and (stretches := cut_lines(full, path, options, PART_BYTES, _TOP_BYTES)):
        yield from stretches
    else:
        yield WholeFile(full, options)
