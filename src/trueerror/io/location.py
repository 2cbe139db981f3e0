"""Where a row came from."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class File:
    """Text by its name. It may be a header and a stretch of lines from further down a large file."""

    name: str
    # For such a stretch: the header's lines, and a count of those left out, made only when a message needs it.
    header_lines: int = 0
    lines_skipped: Callable[[], int] | None = None
    # Whether other rows of the table come before the stretch.
    continues: bool = False

    def __str__(self) -> str:
        return self.name

    def number(self, line: int) -> int:
        """A line of the text, numbered as in the whole file."""
        return (
            line if self.lines_skipped is None or line <= self.header_lines else line + self.lines_skipped()
        )


@dataclass(frozen=True)
class Location:
    """``line`` and ``row`` count from 1, and whatever is unknown is None. A row may have an id for a number.

    >>> print(Location(File("a.csv"), 7, 2, "data row"))
    data row 2 (line 7 of a.csv)
    """

    file: File | None = None
    line: int | None = None
    row: int | str | None = None
    row_word: str = "row"
    line_word: str = "line"

    def __str__(self) -> str:
        row = "one of its rows" if self.row is None else f"{self.row_word} {self.row}"
        if self.file is None:
            return row
        if self.line is None:
            return f"{row} of {self.file}"
        line = f"{self.line_word} {self.file.number(self.line)} of {self.file}"
        # A stretch of a file does not know how many rows lie above it.
        return line if self.row is None or self.file.lines_skipped else f"{row} ({line})"

    def __radd__(self, words: str) -> str:
        return f"{words}{self}"


Where = Callable[[int], Any]


def rows_of(name: str, start: int = 0) -> Where:
    """For a source with rows but no lines."""
    return lambda row: Location(File(name), row=start + row + 1)
