"""Read CSV and its relatives. Every cell stays text, so that nothing is guessed about its type."""

from __future__ import annotations

import csv
import io
import re
import threading
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice

import numpy as np
import polars as pl

from trueerror.errors import InputError
from trueerror.io import limits
from trueerror.io.formats.files import not_text
from trueerror.io.formats.grid import Grid, cells_of, check_width, grid_table
from trueerror.io.formats.header import TOP_ROWS, Row, find_header, is_value
from trueerror.io.location import File
from trueerror.io.numerals import are_numbers
from trueerror.io.options import ReadOptions, reading_option
from trueerror.io.table import Table
from trueerror.results.finding import Finding

_SEPARATORS = ",;\t|"
_SEP_LINE = re.compile(rb'"?sep=([ -~\t])"?[,;\t]*\r?\n', re.IGNORECASE)
# The csv module has one limit on a cell's length for all threads.
_FIELD_LIMIT = threading.Lock()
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
    body = lines[:-1] if len(lines) > 3 else lines
    present = [mark for mark in _SEPARATORS if any(mark in line for line in lines)]
    if not present:
        return " " if _parted_by_spaces(body) else ","
    # Decimal commas may cut the rows as evenly as the separator does, but not the header too.
    runs = {mark: _even_run(body, mark) for mark in present}
    longest = max(runs.values())
    present = [mark for mark in present if runs[mark] == longest] if 2 * longest > len(body) else present
    return present[0] if len(present) == 1 else max(present, key=lambda mark: _tidiness(lines, mark))


def _parted_by_spaces(lines: list[str]) -> bool:
    """As NumPy and R write by default: nothing but numbers and quoted cells, and not one number like 1 234."""
    rows = [line.split() for line in lines[1:] if not line.startswith("#")]
    if len({len(row) for row in rows}) != 1 or len(rows[0]) < 2:
        return False
    cells = pl.Series(
        [cell for row in rows for cell in row[:20] if cell not in ("q", "NA", "nan")], dtype=pl.String
    )
    is_one_number = are_numbers(pl.Series([" ".join(row) for row in rows])).all()
    return bool(are_numbers(cells).all() and not is_one_number)


def _tidiness(lines: list[str], mark: str) -> tuple[float, float]:
    """The share of lines that the mark cuts alike, and of the cells that are a number or free of other marks."""
    cuts = Counter(line.count(mark) for line in lines)
    cells = [cell.strip() for line in lines for cell in line.split(mark)[:50]]
    tidy = sum(is_value(cell) or not any(other in cell for other in _SEPARATORS) for cell in cells)
    return max(often for count, often in cuts.items() if count) / len(lines), tidy / len(cells)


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
    if lines[max(position, 0)] != max(position, 0) + 1 or _has_row_names(rows, separator, has_quotes):
        return None
    header, width = (None, len(rows[0])) if position < 0 else (rows[position], len(rows[position]))
    check_width(width, file.name)
    try:
        cells = pl.read_csv(
            data,
            has_header=False,
            skip_lines=max(position, 0),
            separator=separator,
            infer_schema=False,
        ).slice(header is not None)
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException):
        return None
    if cells.width != width:
        return None
    if has_quotes and data.count(b"\n") + (not data.endswith(b"\n")) != position + 1 + cells.height:
        return None
    if (has_quotes and mark + b' "' in data) or _has_short_rows(data, mark, position + 1, cells):
        return None
    numbers = range(position + 2, position + 2 + cells.height)
    return Grid(
        file,
        header,
        cells,
        numbers,
        separator=separator,
        header_line=position + 1,
        short_cells=_has_short_lines(data),
    )


def _has_short_lines(data: bytes) -> bool:
    """A line past the limit on a cell would cover one of these stretches."""
    step = limits.CELL_CHARACTERS // 2
    return all(data.find(b"\n", start, start + step) >= 0 for start in range(0, len(data) - step + 1, step))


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
    findings = []
    if _has_row_names(rows, separator, data.lstrip().startswith(b'"')):
        rows[start] = ["", *rows[start]]
        message = (
            f"took the first cell of each row of {file} as its row name, since the header is one cell short."
        )
        findings.append(Finding("header-assumed", "note", message))
    top = slice(start, start + TOP_ROWS + (options.header_row or 0))
    check_width(max(map(len, rows[top]), default=0), file.name)
    position = find_header(rows[top], lines[top], options.header_row, file.name)
    header = None if position < 0 else rows[start + position]
    first = start + position + 1
    width = len(rows[start] if header is None else header)
    header_line = 0 if header is None else lines[first - 1]
    rows, lines = rows[first:], lines[first:]
    findings += _check_lengths(rows, lines, header or rows[0], file)
    filled = [i for i, row in enumerate(rows) if row or width == 1]
    if len(filled) * width > max(20 * len(data), 1_000_000):
        raise InputError(f"The header of {file} has {width:,} names, but most rows have far fewer cells.")
    cells = cells_of([rows[i] for i in filled], width)
    numbers = np.array(lines, dtype=np.int64)[filled]
    return Grid(file, header, cells, numbers, "line", separator, findings, header_line)


def _has_row_names(rows: list[list[str]], separator: str, is_quoted: bool) -> bool:
    """R's ``write.table`` starts each row with a name of its own, and gives those names no header cell."""
    header, *body = [row for row in rows if row] or [[]]
    # Among commas, an unquoted decimal comma also makes one cell more.
    if not body or (separator == "," and not is_quoted):
        return False
    if any(len(row) != len(header) + 1 or not row[0].strip() or not row[-1].strip() for row in body):
        return False
    # A title is short too, but names follow it.
    is_data = any(map(is_value, body[0])) or any(row[-1] == body[0][-1] for row in body[1:])
    names = {row[0] for row in body}
    return (
        is_data
        and len(names) == len(body)
        and not any(re.fullmatch(r"-?[0-9]*[.,][0-9]+\S*", n) for n in names)
    )


def _split(text: str, file: File, separator: str) -> tuple[list[list[str]], list[int]]:
    """The rows, and the line that each starts on."""
    if '" ' in text and separator != " ":
        text = re.sub(f'(?<!")" +(?={re.escape(separator)}|\r?\n|\\Z)', '"', text)
    if separator == " ":
        # The "# " before NumPy's header is no cell, and nor is a space at the end of a line.
        text = re.sub(r"(?m)^# +| +(?=\r?$)", "", text)
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True, strict=True)
    rows, lines = [], [1]
    try:
        with _long_cells():
            for row in reader:
                rows.append(row)
                lines.append(reader.line_num + 1)
    except csv.Error as error:
        too_long = f"is longer than the limit of {limits.CELL_CHARACTERS:,} characters, or "
        raise InputError(
            f"A cell that starts in line {file.number(lines[-1])} of {file} "
            f"{too_long if len(text) > limits.CELL_CHARACTERS else ''}has "
            'a quote that is not closed at its end. Close it, and write any quote inside a cell twice ("").'
        ) from error
    return rows, lines[:-1]


@contextmanager
def _long_cells() -> Iterator[None]:
    with _FIELD_LIMIT:
        usual_limit = csv.field_size_limit(limits.CELL_CHARACTERS)
        try:
            yield
        finally:
            csv.field_size_limit(usual_limit)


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
