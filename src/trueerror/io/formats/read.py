"""Read files into tables."""

from __future__ import annotations

import os
from collections.abc import Sequence
from typing import Literal

from trueerror.io.formats.detect import read_tables
from trueerror.io.formats.files import expand
from trueerror.io.formats.parts import large_table
from trueerror.io.options import ReadOptions
from trueerror.io.table import Table

Source = str | os.PathLike[str]


def read(
    source: Source | Sequence[Source],
    *,
    encoding: str = "utf-8",
    sheet: str | int | None = None,
    separator: str | None = None,
    header_row: int | None = None,
    decimal: Literal[".", ","] | None = None,
    dates: Literal["dmy", "mdy", "ymd"] | None = None,
    totals: Literal["drop", "keep"] | None = None,
) -> Table:
    """Read CSV, TSV, JSON, Parquet, xlsx or .npy into a table to pass as ``data=``.

    The options are needed only where a file is ambiguous, and the error then names the one to give.

    Args:
        source: A path, ``"-"`` for standard input, or a glob, a list of paths or a folder that holds the parts
            of one table.
        encoding: Of a text file.
        sheet: A workbook's sheet, by name or by number from 1.
        separator: The character between cells.
        header_row: The line with the names, from 1. With 0 there is none, and the columns are "1", "2"...
        decimal: The decimal mark, which says whether ``1,234`` is about one or about a thousand.
        dates: The order of day, month and year in dates such as ``03/04/2025``.
        totals: What to do with a last row that looks like totals.

    Returns:
        A table, whose cells stay as they were written until a call gives their column a role. It offers
        ``table.names`` and ``len(table)``, and no more: to work on the rows, use pandas or polars.

    >>> table = read("examples/visits.csv", decimal=".")
    >>> table.names
    ('patient', 'site', 'sick', 'old', 'new')
    >>> len(table)
    1946
    """
    paths, options = (
        expand(source),
        ReadOptions(encoding, sheet, separator, header_row, decimal, dates, totals),
    )
    large = large_table(paths, options)
    return read_tables([paths], options)[0] if large is None else large
