"""Cut a large text file into stretches of whole lines, which read as they would within the whole file."""

from __future__ import annotations

import mmap
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from trueerror.errors import InputError
from trueerror.io.formats.detect import read_bytes
from trueerror.io.labels import PADDING
from trueerror.io.location import File
from trueerror.io.options import ReadOptions
from trueerror.io.table import Table

if TYPE_CHECKING:
    from trueerror.io.formats.totals import Total

_FILLED = re.compile(rb'[^\s,;|"]')
_BLOCK = 16 * 2**20


class NeedsWholeError(Exception):
    """This cannot be done one part at a time. The message says why, to follow "because"."""


@dataclass(frozen=True)
class Lines:
    """Whole lines of a text file, read below a copy of the lines that end with its header."""

    path: str
    name: str
    options: ReadOptions
    # The columns of the file's first rows.
    names: tuple[str, ...]
    header: bytes
    start: int
    stop: int
    # A number in the file's last row, if that row may hold the sums of all the others.
    total: Total | None = None

    def table(self) -> Table:
        with Path(self.path).open("rb") as file:
            file.seek(self.start)
            lines = file.read(self.stop - self.start)
        if self.options.separator and lines.count(b'"') % 2:
            raise NeedsWholeError(f"{self.name} has cells with line breaks or stray quotes")
        stretch = File(self.name, self.header.count(b"\n"), self._lines_skipped, continues=self.start > 0)
        return read_bytes(self.header + lines, stretch, self.options)[0]

    def _lines_skipped(self) -> int:
        stamp, ends = Path(self.path).stat().st_mtime_ns, range(0, self.start, _BLOCK)
        counts = (_line_feeds(self.path, stamp, at, min(_BLOCK, self.start - at)) for at in ends)
        return sum(counts) - self.header.count(b"\n")


@lru_cache(maxsize=100_000)
def _line_feeds(path: str, stamp: int, start: int, size: int) -> int:
    """Remembered until the file changes, since every part counts all that lies above it."""
    with Path(path).open("rb") as file:
        file.seek(start)
        return file.read(size).count(b"\n")


def cut_lines(path: str, name: str, options: ReadOptions, size: int, sample: int) -> list[Lines]:
    """Stretches of about ``size`` bytes, or none where the file cannot be cut at any line feed.

    ``sample`` bytes at each end show the header and the last row.
    """
    with Path(path).open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        top = data[: data.rfind(b"\n", 0, sample) + 1]
        try:
            table = read_bytes(top, File(name), replace(options, totals="keep"))[0]
            first = table.column_at(0)
        except (InputError, IndexError):
            return []
        is_plain = "\n".encode(options.encoding).endswith(b"\n") and not re.search(rb"\0|\r(?![\r\n])", top)
        if not is_plain or first.where(0).line is None:
            return []
        # Only the first stretch may decide where the header is.
        header_row = first.style.header_row
        header = b"".join(top.splitlines(keepends=True)[: header_row or 0])
        own = replace(options, separator=first.style.separator, totals="keep")
        later = Lines(path, name, replace(own, header_row=header_row), table.names, header, 0, _end(data))
        try:
            is_labelled, total = _last_row(later, data, options.totals, sample)
        except (InputError, NeedsWholeError):
            return []
        parts = [
            replace(later, start=a, stop=b, total=total)
            for a, b in _cuts(data, len(header), later.stop, size)
        ]
    parts[0] = replace(parts[0], options=own, header=b"", start=0)
    if is_labelled:
        parts[-1] = replace(parts[-1], options=replace(parts[-1].options, totals=options.totals))
    return parts


def _end(data: mmap.mmap) -> int:
    """Where the last line that holds anything ends."""
    stop = len(data)
    while stop > 0 and not (kept := data[max(stop - 4096, 0) : stop].rstrip(b' \t\r\n,;|"')):
        stop -= 4096
    return data.find(b"\n", max(stop - 4096, 0) + len(kept)) + 1 or len(data)


def _cuts(data: mmap.mmap, start: int, end: int, size: int) -> Iterator[tuple[int, int]]:
    while start < end:
        stop = _between_rows(data, start + size, end)
        # The last part takes in a short remainder, in which a totals row would have little above it.
        stop = stop if end - stop > size // 4 else end
        yield start, stop
        start = stop


def _between_rows(data: mmap.mmap, start: int, end: int) -> int:
    """The next cut with no blank line beside it, since in a lone column that is a missing value."""
    was_filled, start = False, data.find(b"\n", start, end) + 1 or end
    while start < end:
        stop = data.find(b"\n", start, end) + 1 or end
        is_filled = bool(_FILLED.search(data[start:stop]))
        if was_filled and is_filled:
            break
        was_filled, start = is_filled, stop
    return start


def _last_row(whole: Lines, data: mmap.mmap, totals: str | None, sample: int) -> tuple[bool, Total | None]:
    """Whether the file ends in rows labelled as totals, and a number to check in the last row above those."""
    from trueerror.io.formats.totals import totals_by_sum, totals_label

    if totals == "keep" or whole.options.separator is None:
        return False, None
    start = max(_between_rows(data, max(whole.stop - sample, 0), whole.stop), len(whole.header))
    tail = replace(whole, start=start).table()
    if tail.names != whole.names:
        raise NeedsWholeError
    columns = [tail.column_at(position).values for position in range(len(tail.names))]
    for row in reversed(range(len(tail))):
        last = [(cells[row] or "").strip(PADDING) for cells in columns]
        label = totals_label(last)
        if label is None or (columns[label] == columns[label][row]).sum() > 1:
            return row < len(tail) - 1, next(iter(totals_by_sum(last, whole.options.decimal)), None)
        # A word that recurs is data, and no one stretch can tell whether it does.
        word = last[label].encode(whole.options.encoding).removeprefix("".encode(whole.options.encoding))
        if data.find(word, len(whole.header), start) >= 0:
            break
    raise NeedsWholeError
