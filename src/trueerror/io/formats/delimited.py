"""Read CSV and its relatives. Every cell stays text, so that nothing is guessed about its type."""

from __future__ import annotations

import csv
import io
import re
from itertools import islice

import numpy as np
import polars as pl

from trueerror.errors import InputError
from trueerror.io import limits
from trueerror.io.formats.files import not_text
from trueerror.io.formats.grid import Grid, cells_of, check_width, grid_table
from trueerror.io.formats.header import TOP_ROWS, Row, find_header
from trueerror.io.location import File
from trueerror.io.options import ReadOptions, reading_option
from trueerror.io.table import Table
from trueerror.results.finding import Finding

_SEPARATORS = ",;\t|"
_SEP_LINE = re.compile(rb'"?sep=([ -~\t])"?[,;\t]*\r?\n', re.IGNORECASE)
_QUOTED = re.compile('"[^"]*"')


def read_delimited(data: bytes, file: File, options: ReadOptions) -> Table:
    """``data`` is UTF-8."""
    separator = options.separator
    if declared := _SEP_LINE.match(data):
        # The line stays, empty, so that later lines keep their numbers.
        separator, data = separator or declared[1].decode().strip('"'), data[declared.end() - 1 :]
    if re.match(rb"\s*[^\n]{0,1000}\0[^\n\0]\0", data):
        raise not_text(file.name, options.encoding, "its first line has zero bytes")
    wanted = TOP_ROWS + (options.header_row or 0)
    top = b"".join(islice(io.BytesIO(data), min(wanted, len(data)))).decode()
    separator = separator or _find_separator(top)
    grid = _regular_grid(data, top, file, separator, options) or _any_grid(data, file, separator, options)
    return grid_table(grid, options)


def _find_separator(top: str) -> str:
    lines = [line for line in _QUOTED.sub("q", top).split("\n") if line.strip(_SEPARATORS + " \r")]
    present = [mark for mark in _SEPARATORS if any(mark in line for line in lines)]
    if len(present) < 2:
        return present[0] if present else ","
    # Decimal commas may cut the rows as evenly as the separator does, but not the header too.
    # This also spares most files CleverCSV, which is slow to import.
    body = lines[:-1] if len(lines) > 3 else lines
    runs = {mark: _even_run(body, mark) for mark in present}
    longest = max(runs.values())
    present = [mark for mark in present if runs[mark] == longest] if 2 * longest > len(body) else present
    if len(present) == 1:
        return present[0]
    import clevercsv

    try:
        dialect = clevercsv.Detector().detect(top[:20_000].replace("\0", ""), delimiters=present)
    except clevercsv.Error:
        dialect = None
    return dialect.delimiter if dialect and dialect.delimiter else present[0]


def _even_run(lines: list[str], mark: str) -> int:
    """How many of the last lines hold the mark equally often."""
    counts = [line.count(mark) for line in reversed(lines)]
    return next((i for i, count in enumerate(counts) if count != counts[0] or not count), len(counts))


def _regular_grid(data: bytes, top: str, file: File, separator: str, options: ReadOptions) -> Grid | None:
    """The quick way, for a file with one row on each line and no row too long or too short."""
    mark, has_quotes = separator.encode(), b'"' in data
    if separator == " " or (has_quotes and re.search(b"(?m)(?:^|" + re.escape(mark) + b') +"', top.encode())):
        return None
    try:
        rows, lines = _split(top, file, separator)
        position = find_header(rows, lines, options.header_row, file.name)
    except InputError:
        return None
    if position < 0 or lines[position] != position + 1:
        return None
    header = rows[position]
    check_width(len(header), file.name)
    try:
        cells = pl.read_csv(
            data,
            has_header=False,
            skip_lines=position,
            separator=separator,
            infer_schema=False,
        ).slice(1)
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException):
        return None
    if cells.width != len(header):
        return None
    if has_quotes and data.count(b"\n") + (not data.endswith(b"\n")) != position + 1 + cells.height:
        return None
    if (has_quotes and mark + b' "' in data) or _has_short_rows(data, mark, position + 1, cells):
        return None
    return Grid(file, header, cells, range(position + 2, position + 2 + cells.height), separator=separator)


def _has_short_rows(data: bytes, mark: bytes, skipped: int, cells: pl.DataFrame) -> bool:
    """polars pads a short row, so only the lines themselves tell it from one whose last cell is empty."""
    last = cells.to_series(cells.width - 1)
    if not last.null_count():
        return False
    suspects = cells.with_row_index("row").filter(last.is_null())
    rows = suspects.filter(pl.any_horizontal(pl.exclude("row").is_not_null()))["row"].to_list()
    lines = data.split(b"\n") if rows else []
    return any(lines[skipped + row].count(mark) != cells.width - 1 for row in rows)


def _any_grid(data: bytes, file: File, separator: str, options: ReadOptions) -> Grid:
    rows, lines = _split(data.decode(), file, separator)
    start = next((i for i, row in enumerate(rows) if "".join(row).strip()), 0)
    top = slice(start, start + TOP_ROWS + (options.header_row or 0))
    check_width(max(map(len, rows[top]), default=0), file.name)
    position = find_header(rows[top], lines[top], options.header_row, file.name)
    header = None if position < 0 else rows[start + position]
    first = start + position + 1
    width = len(rows[start] if header is None else header)
    rows, lines = rows[first:], lines[first:]
    findings = _check_lengths(rows, lines, header or rows[0], file)
    filled = [i for i, row in enumerate(rows) if row or width == 1]
    if len(filled) * width > max(20 * len(data), 1_000_000):
        raise InputError(f"The header of {file} has {width:,} names, but most rows have far fewer cells.")
    cells = cells_of([rows[i] for i in filled], width)
    return Grid(file, header, cells, np.array(lines, dtype=np.int64)[filled], "line", separator, findings)


def _split(text: str, file: File, separator: str) -> tuple[list[list[str]], list[int]]:
    """The rows, and the line that each starts on."""
    if '" ' in text and separator != " ":
        text = re.sub(f'(?<!")" +(?={re.escape(separator)}|\r?\n|\\Z)', '"', text)
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True, strict=True)
    rows, lines = [], [1]
    usual_limit = csv.field_size_limit(limits.CELL_CHARACTERS)
    try:
        for row in reader:
            rows.append(row)
            lines.append(reader.line_num + 1)
    except csv.Error as error:
        too_long = f"is longer than the limit of {limits.CELL_CHARACTERS:,} characters, or "
        raise InputError(
            f"A cell that starts in line {file.number(lines[-1])} of {file} "
            f"{too_long if 'limit' in str(error) else ''}has "
            'a quote that is not closed at its end. Close it, and write any quote inside a cell twice ("").'
        ) from error
    finally:
        csv.field_size_limit(usual_limit)
    return rows, lines[:-1]


def _check_lengths(rows: list[list[str]], lines: list[int], header: Row, file: File) -> list[Finding]:
    width = len(header)
    named = max((i + 1 for i, cell in enumerate(header) if cell.strip()), default=0)
    short = []
    for row, line in zip(rows, lines, strict=True):
        if len(row) > width and "".join(row[width:]).strip():
            raise InputError(
                f"Line {file.number(line)} of {file} has {len(row):,} cells, but the header has {width:,}. "
                "Put quotes around any cell that holds the separator (as 0,5 may), and give every column a "
                "name, row names too. If the separator or the header was mistaken, set "
                f"{reading_option('separator')} or {reading_option('header_row')}."
            )
        if len(row) < named and "".join(row).strip(" \t`"):
            short.append(line)
    if not short:
        return []
    message = (
        f"{file} has fewer cells than names in {len(short):,} of its rows, first in line "
        f"{file.number(short[0])}. The last cells were taken to be the missing ones. Check that the file is "
        "whole and no value has shifted."
    )
    return [Finding("short-rows", "warning", message)]
