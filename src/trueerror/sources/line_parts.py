"""Large files with one item on each line, side by side as a table in parts."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from trueerror.io.arrays import as_column
from trueerror.io.column import Column
from trueerror.io.formats import parts
from trueerror.io.formats.files import decoded, packed_by
from trueerror.io.location import File, Location
from trueerror.io.table import Table

_PART_LINES = 40_000


def lines_of(text: str) -> list[str]:
    """Only a line feed ends a line. Cutting at U+2028, U+0085 or a lone CR would misalign the items."""
    lines = text.removesuffix("\n").split("\n")
    return [line.rstrip("\r") for line in lines] if "\r" in text else lines


@dataclass(frozen=True)
class _SameLines:
    """For each column, its file's name and full path, and where these lines start and stop there."""

    columns: Mapping[str, tuple[str, str, int, int]]
    first: int
    rows: int

    def table(self) -> Table:
        names = list(self.columns)
        return Table(names, self.rows, lambda position: self._column(names[position]), "the files")

    def _column(self, name: str) -> Column:
        (shown, path, start, stop), first = self.columns[name], self.first
        with Path(path).open("rb") as file:
            file.seek(start)
            text = decoded(
                file.read(stop - start), "utf-8", File(shown, 0, lambda: first, continues=first > 0)
            )
        column = as_column(lines_of(text), name, name)
        column.where = lambda row: Location(File(shown), first + row + 1)
        return column


def in_line_parts(paths: Mapping[str, str], whole: Callable[[], Table]) -> parts.LargeTable | None:
    """``paths`` has the file of each column. None where they are small, or need a closer look."""
    files = {name: Path(path) for name, path in paths.items()}
    if not all(file.is_file() and _is_plain(file) for file in files.values()):
        return None
    if sum(file.stat().st_size for file in files.values()) < parts.LARGE_BYTES:
        return None
    cuts = {name: _cuts(file) for name, file in files.items()}
    counts = {count for _, count in cuts.values()}
    if len(counts) > 1:
        return None
    (count,), found = counts, []
    for place, first in enumerate(range(0, count, _PART_LINES)):
        spans = {
            name: (paths[name], str(files[name].absolute()), starts[place], starts[place + 1])
            for name, (starts, _) in cuts.items()
        }
        found.append(_SameLines(spans, first, min(_PART_LINES, count - first)))
    return parts.LargeTable(list(paths), "the files", found, whole)


def _is_plain(file: Path) -> bool:
    """Not packed, not UTF-16, and with line feeds."""
    with file.open("rb") as opened:
        top = opened.read(1 << 20)
    return b"\n" in top and b"\0" not in top and packed_by(top) is None


def _cuts(file: Path) -> tuple[list[int], int]:
    """Where each part starts and the last one ends, and the number of lines."""
    starts, lines, read, last = [0], 0, 0, b""
    with file.open("rb") as opened:
        for block in iter(partial(opened.read, 1 << 22), b""):
            ends = np.flatnonzero(np.frombuffer(block, np.uint8) == ord("\n")) + (read + 1)
            starts += ends[(-lines - 1) % _PART_LINES :: _PART_LINES].tolist()
            lines, read, last = lines + ends.size, read + len(block), block[-1:]
    return [*starts, read], lines + (last != b"\n")
