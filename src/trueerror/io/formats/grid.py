"""Turn the cells below a header into a table: blank rows, repeated headers, units and totals are not data."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import polars as pl

from trueerror.errors import InputError
from trueerror.io import limits
from trueerror.io.codes import on_all_cores
from trueerror.io.formats.files import NoRowsError
from trueerror.io.formats.header import (
    TOP_ROWS,
    Row,
    column_names,
    is_name,
    is_units,
    is_value,
    judge_first_row,
    tidy,
)
from trueerror.io.formats.totals import totals_by_sum, totals_label
from trueerror.io.labels import MISSING_WORDS, PADDING
from trueerror.io.location import File, Location
from trueerror.io.options import ReadOptions, reading_option
from trueerror.io.style import Style
from trueerror.io.table import Table, file_table
from trueerror.results.finding import Finding
from trueerror.stats.arrays import Array
from trueerror.wording import listed


@dataclass
class Grid:
    """The text cells below a header, and the line of the file that each row is on."""

    file: File
    header: Row | None
    cells: pl.DataFrame
    lines: Array | range
    # What a line is called: in a workbook, it is a row of the sheet.
    unit: str = "line"
    separator: str | None = None
    findings: list[Finding] = field(default_factory=list)
    header_line: int = 0
    # Whether every cell is known to be within the limit on its length.
    short_cells: bool = False

    def place(self, row: int) -> Location:
        return Location(self.file, int(self.lines[row]), line_word=self.unit)

    def drop(self, rows: Sequence[int] | Array) -> None:
        if len(rows):
            kept = np.ones(self.cells.height, dtype=bool)
            kept[rows] = False
            self.cells, self.lines = self.cells.filter(kept), np.asarray(self.lines)[kept]

    def rows(self, start: int, count: int) -> list[list[str]]:
        return tidy([[cell or "" for cell in row] for row in self.cells.slice(start, count).rows()])


def cells_of(rows: Sequence[Row], width: int) -> pl.DataFrame:
    """Rows of any length as a frame, with null for an empty cell."""
    even = (row if len(row) == width else [*row, *[""] * width][:width] for row in rows)
    columns = list(zip(*even, strict=True)) or [()] * width
    return pl.DataFrame(
        {str(i): pl.Series([cell or None for cell in c], dtype=pl.String) for i, c in enumerate(columns)}
    )


def check_width(width: int, source: str) -> None:
    if width > limits.COLUMNS:
        raise InputError(
            f"{source} has {width:,} columns, and the limit is {limits.COLUMNS:,}. "
            "It should have one row for each item, and a column for each thing known of it."
        )


def grid_table(grid: Grid, options: ReadOptions) -> Table:
    if grid.header is not None and options.header_row is None:
        _settle_header(grid, grid.header)
    names = column_names(grid.header, grid.cells.width)
    kept = [i for i, name in enumerate(names) if name or _is_used(grid.cells.to_series(i))]
    grid.cells, names = grid.cells[:, kept], [names[i] for i in kept]
    blank_lines = _drop_blank_rows(grid)
    if grid.header is not None:
        _drop_repeated_headers(grid, [grid.header[i] for i in kept])
    if grid.header is not None and not grid.file.continues:
        _drop_rule(grid)
        _drop_units(grid)
    _drop_totals(grid, options)
    if not grid.cells.height:
        raise NoRowsError(f"{grid.file} has the header {listed(names, 10)}, but no rows below it.")
    style = Style(options.decimal, options.dates, grid.separator, grid.header_line, blank_lines=blank_lines)
    return file_table(
        grid.cells,
        names,
        grid.file.name,
        lambda row: Location(grid.file, int(grid.lines[row]), row + 1, "data row", grid.unit),
        style,
        grid.findings,
        lambda name: _header_hint(grid, names, name),
        short_cells=grid.short_cells,
    )


def _settle_header(grid: Grid, header: Row) -> None:
    """A file of bare numbers or labels must not lose its first row to the header."""
    if sum(map(is_name, tidy([header])[0])) > 1:
        return
    first, *below = tidy([header, *grid.rows(0, max(2000 // grid.cells.width, 3))])
    used = [i for i in range(len(first)) if first[i] or any(row[i] for row in below)]
    first, below = [first[i] for i in used], [[row[i] for i in used] for row in below if any(row)]
    is_header, is_doubtful = judge_first_row(first, below)
    line, setting = grid.header_line, reading_option("header_row")
    took = f"took {Location(grid.file, line, line_word=grid.unit)} ({listed(first, 3)}) as"
    if not is_header:
        top = cells_of([header], grid.cells.width)
        top.columns = grid.cells.columns
        grid.cells = pl.concat([top, grid.cells], rechunk=True)
        grid.lines, grid.header, grid.header_line = np.append(line, grid.lines), None, 0
        message = f"{took} data, and numbered the columns from 1. If it is a header, set {setting} to {line}."
        grid.findings.append(Finding("header-assumed", "warning" if is_doubtful else "note", message))
    elif is_doubtful:
        message = (
            f"{took} the header. If it is data, set {setting} to 0, and name the columns 1, 2 and so on."
        )
        grid.findings.append(Finding("header-assumed", "warning", message))


def _is_used(cells: pl.Series) -> bool:
    return cells.null_count() < len(cells) and not _blank(cells).all()


def _blank(cells: pl.Series) -> pl.Series:
    return (cells.str.strip_chars(PADDING) == "").fill_null(True)


def _rows_where(cells: pl.Series, condition: pl.Expr) -> pl.Series:
    return on_all_cores(cells, condition.arg_true()).to_series()


def _drop_blank_rows(grid: Grid) -> int:
    # Comparing is much quicker than stripping, and every blank cell sorts outside the printable ASCII.
    rows = _rows_where(grid.cells.to_series(0), ((pl.first() < "!") | (pl.first() > "\x7f")).fill_null(True))
    for cells in grid.cells.iter_columns():
        if len(rows):
            rows = rows.filter(_blank(cells.gather(rows)))
    blank = rows.to_numpy()
    if grid.cells.width == 1:
        # With one column, a blank line among the values is a missing value.
        blank = blank[blank + np.arange(len(blank), 0, -1) == grid.cells.height]
    grid.drop(blank)
    if grid.cells.height and "".join(grid.rows(-1, 1)[0]) == "```":
        grid.drop([-1])
    return len(blank)


def _drop_repeated_headers(grid: Grid, header: Row) -> None:
    """Files joined with ``cat`` have one for each part."""
    named = [i for i, name in enumerate(header) if name.strip(PADDING)]
    if all(is_value(header[i].strip(PADDING)) for i in named):
        return
    rows = _rows_where(grid.cells.to_series(named[-1]), pl.first() == header[named[-1]])
    for i in named:
        if len(rows):
            rows = rows.filter(
                grid.cells.to_series(i).gather(rows).str.strip_chars(PADDING) == header[i].strip(PADDING)
            )
    if len(rows):
        message = f"left out {len(rows):,} of the rows for repeating the header, first {grid.place(rows[0])}."
        grid.findings.append(Finding("not-data", "note", message))
        grid.drop(rows.to_numpy())


def _drop_rule(grid: Grid) -> None:
    """The line of dashes below the header in Markdown, and in what databases print."""
    if grid.cells.height and all(
        re.fullmatch(":?-{3,}:?|[-+=]{3,}|:-+:?|-+:|", cell) for cell in grid.rows(0, 1)[0]
    ):
        grid.drop([0] if any(grid.rows(0, 1)[0]) else [])


def _drop_units(grid: Grid) -> None:
    if grid.cells.height < 3:
        return
    (first,) = grid.rows(0, 1)
    if any(is_value(cell) and cell.lower() not in MISSING_WORDS for cell in first) or not any(first):
        return
    below = grid.rows(1, 20)
    numeric = [cell for i, cell in enumerate(first) if all(is_value(row[i]) for row in below)]
    words = [cell for cell in numeric if cell and not is_value(cell)]
    # One word beside a label may be a model's answer, such as "unsure".
    is_only_words = len(words) > 1 or (words and sum(map(bool, first)) == sum(map(bool, numeric)))
    if words and is_units(first):
        message = f"left out {grid.place(0)}, which gives units such as {listed(words, 1)}."
        grid.findings.append(Finding("not-data", "note", message))
        grid.drop([0])
    elif is_only_words and not any(_recurs(grid, i, 0) for i, cell in enumerate(first) if cell in words):
        raise InputError(
            f"In {grid.place(0)}, there is {listed(words)} above numbers, so it looks like a row of units or a "
            f"second header. Delete it, or, if it holds the names, set {reading_option('header_row')} to "
            f"{grid.file.number(grid.lines[0])}."
        )


def _recurs(grid: Grid, column: int, row: int) -> bool:
    cells = grid.cells.to_series(column)
    return bool((cells == cells[row]).sum() > 1)


def _drop_totals(grid: Grid, options: ReadOptions) -> None:
    while (
        options.totals != "keep" and grid.cells.height > 2 and (evidence := _totals_evidence(grid, options))
    ):
        place = grid.place(grid.cells.height - 1)
        if options.totals is None:
            raise InputError(
                f"The last row, {place}, looks like a totals row: {evidence}. Set {reading_option('totals')} "
                "to 'drop' to leave it out, or to 'keep' if it is data."
            )
        grid.findings.append(Finding("not-data", "note", f"left out the totals row, {place}."))
        grid.drop([-1])


def _totals_evidence(grid: Grid, options: ReadOptions) -> str | None:
    (last,) = grid.rows(-1, 1)
    if (label := totals_label(last)) is not None and not _recurs(grid, label, -1):
        return f"it says {last[label]!r}"
    # A stretch of a file does not hold all the rows that are summed.
    if grid.cells.height <= 5 or grid.file.lines_skipped:
        return None
    totals = totals_by_sum(last, options.decimal)
    if totals and all(total.fits(total.sums(grid.cells.to_series(total.column))) for total in totals):
        return "its numbers are the sums of those above"
    return None


def _header_hint(grid: Grid, names: list[str], wanted: str) -> str:
    """Why a column may not have been found."""
    setting = reading_option("header_row")
    for row, cells in enumerate(grid.rows(0, TOP_ROWS)):
        if wanted.casefold() in map(str.casefold, cells):
            line = grid.lines[row]
            return f" That name is in {grid.place(row)}: if that is the header, set {setting} to {line}."
    if grid.header is not None and any(name and is_value(name) for name in names):
        return f" If it has no header, set {setting} to 0, and name the columns 1, 2 and so on."
    if len(names) == 1 and grid.separator and wanted.casefold() in names[0].casefold():
        return f" If that is several names, give the character between them as {reading_option('separator')}."
    return f" If the header is on another line, give its number as {setting}." if grid.lines[0] > 2 else ""
