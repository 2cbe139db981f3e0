"""What every written form of a result says, in the order that it says it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from rich.cells import cell_len

from trueerror.report.labels import is_number
from trueerror.report.tables import Table, tables
from trueerror.results.base import Result
from trueerror.results.comparison import Comparison
from trueerror.results.finding import Finding

GAP = "  "


def opening(result: Result) -> list[str]:
    """The verdict, a line for each part of it."""
    gate = result.gate if isinstance(result, Comparison) else None
    return [*filter(None, result.summary.split("\n")), *([] if gate is None else [gate.message])] or [""]


def filled_tables(result: Result) -> list[Table]:
    return [table for table in tables(result) if table.lines]


def warnings_first(result: Result) -> list[Finding]:
    return sorted(result.findings, key=lambda finding: finding.severity == "note")


def counts_columns(table: Table) -> Sequence[bool]:
    """Which columns hold only plain numbers."""
    columns = list(zip(*table.grid()[1:], strict=True))
    return [
        place >= table.labels
        and any(column)
        and all(is_number(cell) for cell in column if cell not in ("", "undefined"))
        for place, column in enumerate(columns)
    ]


def panels(table: Table, width: int) -> list[Table]:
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
    even = next(parts for room in range(width + 1) if len(parts := packed(room)) == fewest)
    picked = ([[line[i] for i in (*names, *part)] for line in grid] for part in even)
    return [replace(table, header=header, lines=lines) for header, *lines in picked]
