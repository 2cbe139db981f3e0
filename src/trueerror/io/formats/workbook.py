"""Read one sheet of a workbook."""

from __future__ import annotations

import io
import re
import zipfile
from typing import Any

from python_calamine import CalamineSheet, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from trueerror.errors import InputError
from trueerror.io import limits
from trueerror.io.formats.files import check_unpacked, damaged
from trueerror.io.formats.grid import Grid, cells_of, grid_table
from trueerror.io.formats.header import TOP_ROWS, find_header
from trueerror.io.location import File
from trueerror.io.options import ReadOptions, reading_option
from trueerror.io.table import Table
from trueerror.results.finding import Finding
from trueerror.wording import joined, listed, option, suggestion


def read_workbook(data: bytes, name: str, options: ReadOptions) -> Table:
    try:
        _check_size(data, name)
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        sheet, findings = _choose_sheet(book, options.sheet, name)
        values = _sheet(book, sheet).to_python(skip_empty_area=False)
    except (InputError, KeyboardInterrupt, MemoryError):
        raise
    # A damaged archive raises many kinds of error, and a panic in calamine is not even an Exception.
    except BaseException as error:
        raise damaged(name, "xlsx", error) from error
    rows = [[_as_text(value, options.decimal) for value in row] for row in values]
    source = name if len(book.sheet_names) == 1 else f"{name} [{sheet}]"
    start = next((i for i, row in enumerate(rows) if any(row)), 0)
    top = rows[start : start + TOP_ROWS + (options.header_row or 0)]
    position = find_header(top, range(start + 1, start + 1 + len(top)), options.header_row, source)
    first = start + position + 1
    cells, lines = cells_of(rows[first:], len(rows[0])), range(first + 1, len(rows) + 1)
    header, header_line = (None, 0) if position < 0 else (top[position], first)
    grid = Grid(File(source), header, cells, lines, "sheet row", findings=findings, header_line=header_line)
    return grid_table(grid, options)


def _check_size(data: bytes, name: str) -> None:
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        members = archive.infolist()
        if not any(member.filename.startswith("xl/") for member in members):
            advice = (
                f"To read it as Inspect's log, name no truth or predictions, only {option('grades')}."
                if name.endswith(".eval")
                else "Unpack it, or save it as CSV."
            )
            raise InputError(f"{name} is a zip archive, but not an xlsx workbook. {advice}")
        check_unpacked(sum(member.file_size for member in members), name)
        for member in members:
            if "worksheets/" in member.filename and member.filename.endswith(".xml"):
                _check_area(archive.read(member), name)


def _check_area(sheet: bytes, name: str) -> None:
    """calamine fills the whole rectangle, so one stray cell far away could exhaust the memory."""
    places = re.findall(rb'c r="([A-Z]+)([0-9]+)"[^>/]*>', sheet)
    if not places:
        return
    rightmost = max(places, key=lambda place: (len(place[0]), place[0]))
    lowest = max(reversed(places), key=lambda place: int(place[1]))
    area = sum((letter - 64) * 26**i for i, letter in enumerate(reversed(rightmost[0]))) * int(lowest[1])
    most = min(limits.SHEET_CELLS, max(limits.SPARSE_SHEET_CELLS, limits.SHEET_SPARSENESS * len(places)))
    if area > most:
        corners = joined(dict.fromkeys(b"".join(place).decode() for place in (lowest, rightmost)))
        raise InputError(
            f"A sheet of {name} has {len(places):,} filled cells, but reaches to {corners}, past the limit of "
            f"{most:,} cells. Delete stray cells outside the table, or save it as CSV."
        )


def _choose_sheet(book: CalamineWorkbook, wanted: str | int | None, name: str) -> tuple[str, list[Finding]]:
    names = book.sheet_names
    if wanted is not None:
        known = {str(i + 1): sheet for i, sheet in enumerate(names)}
        known |= {sheet.strip().casefold(): sheet for sheet in names} if isinstance(wanted, str) else {}
        if (sheet := known.get(str(wanted).strip().casefold())) is None:
            raise InputError(
                f"{name} has no sheet {wanted!r}.{suggestion(str(wanted), names)} "
                f"Its sheets, numbered from 1, are {listed(names, 20)}."
            )
        return sheet, []
    shown = [
        sheet.name
        for sheet in book.sheets_metadata
        if sheet.visible == SheetVisibleEnum.Visible and sheet.typ == SheetTypeEnum.WorkSheet
    ]
    tables = [sheet for sheet in shown if len(shown) == 1 or _holds_table(_sheet(book, sheet))]
    message = (
        f"read the sheet {listed(tables[:1])} of {name}. "
        f"To read {listed(tables[1:])} instead, name it with {reading_option('sheet')}."
    )
    return (tables or shown or names)[0], [Finding("sheet-assumed", "note", message)] if tables[1:] else []


def _sheet(book: CalamineWorkbook, name: str) -> CalamineSheet:
    return book.get_sheet_by_name(name, load_merged_cells=False)


def _holds_table(sheet: CalamineSheet) -> bool:
    return sheet.width > 1 and sheet.height > 2


def _as_text(value: Any, decimal: str | None) -> str:
    if not isinstance(value, float):
        return str(value)
    return str(int(value)) if value.is_integer() else repr(value).replace(".", decimal or ".")
