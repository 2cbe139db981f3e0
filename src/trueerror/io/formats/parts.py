"""Large files as parts that can each be read alone, on any thread or machine."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from itertools import pairwise
from pathlib import Path
from typing import Any, Protocol

from trueerror.errors import InputError
from trueerror.io.arrays import as_column, is_a
from trueerror.io.column import Column
from trueerror.io.formats.detect import read_bytes, read_each
from trueerror.io.formats.files import STANDARD_INPUT, damaged, expand, load
from trueerror.io.join import stack
from trueerror.io.location import File, rows_of
from trueerror.io.options import ReadOptions
from trueerror.io.style import Style
from trueerror.io.table import Table, file_table, frame_table

# A table is scored in parts from this many rows of Parquet, or bytes of text.
LARGE_ROWS = 2_000_000
LARGE_BYTES = 64 * 2**20
PART_ROWS = 500_000
PART_BYTES = 16 * 2**20
_TOP_BYTES = 2**20
_USUAL_COLUMNS = 8


class NeedsWholeError(Exception):
    """This cannot be done one part at a time. The message says why, to follow "because"."""


class TablePart(Protocol):
    def table(self) -> Table: ...


class LargeTable(Table):
    """A table that is read whole only if something asks for a whole column."""

    def __init__(
        self, names: Sequence[str], source: str, parts: Sequence[Any], whole: Callable[[], Table]
    ) -> None:
        self.names, self.source, self.parts = tuple(names), source, parts
        self._read_whole, self._hint, self._columns = whole, lambda _: "", {}

    @cached_property
    def whole(self) -> Table:
        return self._read_whole()

    def __getattr__(self, name: str) -> Any:
        if name not in ("findings", "_rows", "_fetch"):
            raise AttributeError(name)
        return getattr(self.whole, name)

    def located(self, message: str) -> str:
        return message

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


@dataclass(frozen=True)
class ParquetRows:
    path: str
    name: str
    options: ReadOptions
    start: int
    rows: int

    def table(self) -> Table:
        import polars as pl

        scan = pl.scan_parquet(self.path, glob=False).slice(self.start, self.rows)
        names = self._guarded(scan.collect_schema).names()

        def fetch(position: int) -> Column:
            frame = self._guarded(scan.select(pl.nth(position)).collect)
            style = Style(self.options.decimal, self.options.dates)
            return file_table(
                frame, frame.columns, self.name, rows_of(self.name, self.start), style
            ).column_at(0)

        return Table(names, self.rows, fetch, self.name)

    def cut(self, pieces: int) -> list[ParquetRows]:
        starts = sorted({self.start + self.rows * place // pieces for place in range(pieces + 1)})
        return [replace(self, start=start, rows=stop - start) for start, stop in pairwise(starts)]

    def _guarded(self, step: Callable[[], Any]) -> Any:
        import polars as pl

        try:
            return step()
        except (pl.exceptions.PolarsError, pl.exceptions.PanicException) as error:
            raise damaged(self.name, "Parquet", error) from error


@dataclass(frozen=True)
class Lines:
    """Whole lines of a text file, read below a copy of the lines that end with its header."""

    path: str
    name: str
    options: ReadOptions
    header: bytes
    start: int
    stop: int

    def table(self) -> Table:
        with Path(self.path).open("rb") as file:
            file.seek(self.start)
            lines, is_last = file.read(self.stop - self.start), not file.read(1)
        if not re.search(rb'[^\s,;|"]', lines):
            return Table((), 0, [].__getitem__, self.name)
        if self.header and lines.count(b'"') % 2:
            raise NeedsWholeError(f"{self.name} has cells with line breaks or stray quotes")
        options = self.options if is_last else replace(self.options, totals="keep")
        stretch = File(self.name, self.header.count(b"\n"), self._lines_skipped)
        table = read_bytes(self.header + lines, stretch, options)[0]
        if self.header and options.totals != "keep" and _ends_far_above(table):
            raise NeedsWholeError(f"the last row of {self.name} may hold the totals of all the others")
        return table

    def _lines_skipped(self) -> int:
        stamp, ends = Path(self.path).stat().st_mtime_ns, range(0, self.start, PART_BYTES)
        counts = (_line_feeds(self.path, stamp, at, min(PART_BYTES, self.start - at)) for at in ends)
        return sum(counts) - self.header.count(b"\n")


@lru_cache(maxsize=100_000)
def _line_feeds(path: str, stamp: int, start: int, size: int) -> int:
    """Remembered until the file changes, since every part counts all that lies above it."""
    with Path(path).open("rb") as file:
        file.seek(start)
        return file.read(size).count(b"\n")


def _ends_far_above(table: Table) -> bool:
    """Whether a number in the last row dwarfs those over it, as the sum of a whole file would."""
    for column in map(table.column_at, range(len(table.names))):
        digits = column.text().tail(2000).str.replace(",", ".", literal=True).str.strip_chars()
        *others, last = digits.cast(float, strict=False).abs().fill_null(0.0).to_list()
        if others and last > 20 * max(others) > 0:
            return True
    return False


@dataclass(frozen=True)
class WholeFile:
    path: str
    options: ReadOptions

    def table(self) -> Table:
        return read_bytes(load(self.path), File(self.path), self.options)[0]


@dataclass(frozen=True)
class DaskPartition:
    """``frame`` is a pandas frame, or the delayed call that makes it."""

    frame: Any
    place: int

    def table(self) -> Table:
        frame = (
            self.frame if is_a(self.frame, "pandas", "DataFrame") else self.frame.compute(scheduler="sync")
        )
        names, place = [str(name) for name in frame.columns], self.place

        def fetch(position: int) -> Column:
            column = as_column(frame.iloc[:, position], names[position], names[position], lists=True)
            return replace(column, where=rows_of(f"partition {place}"))

        return Table(names, len(frame), fetch, "the Dask frame")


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
    """The files as one table in parts, if they are large. Any fault is left for ``read_each`` to name."""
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
    first = parts[0]
    names = _top(first.path, first.options).names if isinstance(first, Lines) else first.table().names
    source = paths[0] if len(paths) == 1 else f"{paths[0]} and {len(paths) - 1:,} more"
    return LargeTable(names, source, parts, lambda: stack(read_each(paths, options)))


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
    elif size > PART_BYTES and (found := _header(path, options)) is not None:
        header, options = found
        with Path(path).open("rb") as file:
            start = len(header)
            while start < size:
                file.seek(start + PART_BYTES)
                file.readline()
                # The last part takes in a short remainder, in which a totals row would have little above it.
                stop = file.tell() if size - file.tell() > PART_BYTES // 4 else size
                yield Lines(full, path, options, header, start, stop)
                start = stop
    else:
        yield WholeFile(full, options)


def _top_lines(path: str) -> bytes:
    with Path(path).open("rb") as file:
        top = file.read(_TOP_BYTES)
    return top[: top.rfind(b"\n") + 1]


def _top(path: str, options: ReadOptions) -> Table:
    return read_bytes(_top_lines(path), File(path), replace(options, totals="keep"))[0]


def _header(path: str, options: ReadOptions) -> tuple[bytes, ReadOptions] | None:
    """For text that can be cut at any line feed: the lines above its first row, and options for every part."""
    try:
        top, first = _top_lines(path), _top(path, options).column_at(0)
    except (InputError, IndexError):
        return None
    line = first.where(0).line
    if (
        line is None
        or not "\n".encode(options.encoding).endswith(b"\n")
        or b"\0" in top
        or re.search(rb"\r(?![\r\n])", top)
    ):
        return None
    header = b"".join(top.splitlines(keepends=True)[: line - 1])
    return header, replace(options, separator=options.separator or first.style.separator)
