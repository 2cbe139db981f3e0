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


def panels(table: Table, width: int, gap: int = 2) -> list[Table]:
    """A table wider than this many characters goes on in another, with the names repeated."""
    grid = table.grid()
    sizes = [max(map(cell_len, column)) + gap for column in zip(*grid, strict=True)]
    names, parts = list(range(table.labels)), [list[int]()]
    for place in range(table.labels, len(sizes)):
        # A column without a heading belongs with the one before it.
        follower = sizes[place + 1] if table.header[place + 1 : place + 2] in ([""], ("",)) else 0
        if (
            parts[-1]
            and table.header[place]
            and sum(sizes[i] for i in (*names, *parts[-1], place)) + follower - gap > width
        ):
            parts.append([])
        parts[-1].append(place)
    picked = ([[line[i] for i in (*names, *part)] for line in grid] for part in parts)
    return [replace(table, header=header, lines=lines) for header, *lines in picked]
