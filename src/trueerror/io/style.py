"""How a file spells its numbers and dates."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Protocol

if TYPE_CHECKING:
    import polars as pl


@dataclass(frozen=True, eq=False)
class Style:
    """What the user said, and what the file itself shows."""

    decimal: str | None = None
    dates: str | None = None
    separator: str | None = None
    # The line with the names. It is 0 where the columns have only numbers, and None in a format without a header.
    header_row: int | None = None
    # A file's first rows. None for text that the user holds in memory.
    sample: pl.DataFrame | None = None
    # How many lines were passed over for being blank in every cell.
    blank_lines: int = 0

    @cached_property
    def marks_elsewhere(self) -> set[str]:
        """The decimal marks in use in any of the file's columns."""
        import polars as pl

        from trueerror.io.numerals import decimal_marks

        if self.sample is None:
            return set()
        text = [cells for cells in self.sample.iter_columns() if cells.dtype == pl.String][:200]
        return decimal_marks(pl.concat(text, rechunk=True)) if text else set()

    def doubts_points(self) -> bool:
        """Whether 1.234 might mean 1234, as it does where commas are the decimal mark."""
        if self.decimal or self.sample is None:
            return False
        return "," in self.marks_elsewhere or (self.separator == ";" and "." not in self.marks_elsewhere)


class Cells(Protocol):
    """What the parsers of numbers and dates need of a column."""

    name: str
    style: Style

    @property
    def title(self) -> str: ...

    def cite(self, row: int) -> str: ...

    def text(self) -> pl.Series: ...
