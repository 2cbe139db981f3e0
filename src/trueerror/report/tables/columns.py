"""Fitting a table's columns to a width."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from rich.cells import cell_len

from trueerror.report.labels import is_number
from trueerror.report.tables.table import ReportTable

GAP = "  "


def counts_columns(table: ReportTable) -> Sequence[bool]:
    """Which columns hold only plain numbers."""
    columns = list(zip(*table.grid()[1:], strict=True))
    return [
        place >= table.labels
        and any(column)
        and all(is_number(cell) for cell in column if cell not in ("", "undefined"))
        for place, column in enumerate(columns)
    ]


def panels(table: ReportTable, width: int) -> list[ReportTable]:
    """A table wider than this many characters goes on in others, of like widths, with the names repeated."""
    grid, names = table.grid(), range(table.labels)
    sizes = [max(map(cell_len, column)) + len(GAP) for column in zip(*grid, strict=True)]
    # A column without a heading belongs with the one before it.
    runs: list[list[int]] = []
    for place in range(table.labels, len(sizes)):
        if runs and not table.header[place]:
            runs[-1].append(place)
        else:
            runs.append([place])

    def packed(room: int) -> list[list[int]]:
        parts: list[list[int]] = [[]]
        for run in runs:
            if parts[-1] and sum(sizes[i] for i in (*names, *parts[-1], *run)) - len(GAP) > room:
                parts.append([])
            parts[-1] += run
        return parts

    fewest = len(packed(width))
    # The least room that needs no more panels makes them most alike.
    even = next(parts for room in range(width + 1) if len(parts := packed(room)) == fewest)
    picked = ([[line[i] for i in (*names, *part)] for line in grid] for part in even)
    return [replace(table, header=header, lines=lines) for header, *lines in picked]
