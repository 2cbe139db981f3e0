"""Read files into tables. The format is told from the content, so that pipes work too."""

from __future__ import annotations

import io
import os
import re
from collections.abc import Sequence
from typing import Literal

from trueerror.errors import InputError
from trueerror.io.formats.files import as_utf8, damaged, display_name, expand, load
from trueerror.io.join import stack
from trueerror.io.options import ReadOptions, reading_option
from trueerror.io.style import Style
from trueerror.io.table import Table, file_table

Source = str | os.PathLike[str]

_APPLIES = {
    "Parquet": {"decimal", "dates"},
    "xlsx": {"sheet", "header_row", "decimal", "dates", "totals"},
    "JSON": {"encoding", "decimal", "dates"},
    "CSV": {"encoding", "separator", "header_row", "decimal", "dates", "totals"},
}
_UNREAD = {
    rb"\xd0\xcf\x11\xe0": "an old or password-protected Excel file",
    rb"\x93NUMPY": "a NumPy file",
    rb"ARROW1": "an Arrow file",
    rb"\x80[\x02-\x05]": "a pickle",
    rb"\x28\xb5\x2f\xfd": "compressed with Zstandard",
    rb"version https://git-lfs": "a Git LFS pointer, not the data itself",
    rb"(?i)\s*<(?:!doctype|html|\?xml)": "a web page or XML",
}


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
    """Read CSV, TSV, JSON Lines, Parquet or xlsx into a table to pass as ``data=``.

    The options are needed only where a file is ambiguous, and the error then names the one to give.

    Args:
        source: A path, ``"-"`` for standard input, or a glob or list of paths that are parts of one table.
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
    from trueerror.io.formats.parts import large_table

    paths, options = (
        expand(source),
        ReadOptions(encoding, sheet, separator, header_row, decimal, dates, totals),
    )
    large = large_table(paths, options)
    return stack(read_each(paths, options)) if large is None else large


def read_each(paths: Sequence[str], options: ReadOptions) -> list[Table]:
    """One table for each file. An option has to apply to at least one of them."""
    tables, unused = [], options.given()
    for path in paths:
        table, kind = read_bytes(load(path), path, options)
        tables.append(table)
        unused -= _APPLIES[kind]
    if unused:
        raise InputError(
            f"{reading_option(min(unused))} does not apply to {display_name(path)}, which is {kind}. Leave "
            "it out."
        )
    return tables


def read_bytes(data: bytes, path: str, options: ReadOptions) -> tuple[Table, str]:
    name = display_name(path)
    if re.match(rb"PAR1[^\w,;\t\r\n ]", data):
        return _read_parquet(data, name, options), "Parquet"
    if data.startswith(b"PK\x03\x04"):
        from trueerror.io.formats.workbook import read_workbook

        return read_workbook(data, name, options), "xlsx"
    for magic, kind in _UNREAD.items():
        if re.match(magic, data):
            raise InputError(f"{name} is {kind}. Give CSV, TSV, JSON Lines, Parquet or xlsx.")
    data = as_utf8(data, options.encoding, name)
    if re.match(rb'\s*(?:\[\s*)?\{\s*"', data) or re.search(r"(?i)\.(?:jsonl?|ndjson)(?:\.\w+)?$", path):
        from trueerror.io.formats.jsonl import read_records

        return read_records(data, name, options), "JSON"
    from trueerror.io.formats.delimited import read_delimited

    return read_delimited(data, name, options), "CSV"


def _read_parquet(data: bytes, name: str, options: ReadOptions) -> Table:
    import polars as pl

    try:
        frame = pl.read_parquet(io.BytesIO(data))
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
        raise damaged(name, "Parquet", error) from error
    if not frame.height:
        raise InputError(f"{name} has no rows, so there is nothing to score.")
    style = Style(options.decimal, options.dates)
    return file_table(frame, frame.columns, name, lambda row: f"row {row + 1} of {name}", style)
