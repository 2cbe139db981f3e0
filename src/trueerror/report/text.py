"""The report for a terminal: summary, tables, findings and method, within 80 columns."""

from __future__ import annotations

import re
import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import replace

from rich.cells import cell_len, set_cell_size

from trueerror.report.labels import INTERVAL
from trueerror.report.method import footer
from trueerror.report.outline import opening, warnings_first
from trueerror.report.tables.catalog import tables
from trueerror.report.tables.columns import GAP, counts_columns, panels
from trueerror.report.tables.table import WIDEST_NAME, ReportTable
from trueerror.results.base import Result
from trueerror.results.finding import Finding
from trueerror.wording import printable

_WIDTH = 80
_WIDEST_CELL = 60
# A longer table would be hard to run an eye down with two lines for each of its own.
_MOST_STACKED = 16
# Stand-ins while lines are cut. Neither survives ``printable``, so neither can be in the text.
_FIXED_SPACE, _PADDING = "\0", "\1"
# No character before this one takes two columns.
_FIRST_WIDE = "\u1100"
_STYLES = {"bold": 1, "dim": 2, "warning": 33, "note": 36}


def _wrapped(text: str) -> str:
    """Lines that fit, with no score parted from its interval."""
    glued = INTERVAL.sub(lambda match: match[0].replace(" ", _FIXED_SPACE), printable(text))
    # A wide character takes two columns, so it is padded to two characters while the lines are cut.
    padded = "".join(_PADDING + c if c >= _FIRST_WIDE and cell_len(c) == 2 else c for c in glued)
    lines = textwrap.wrap(padded, _WIDTH - (_PADDING in padded), break_on_hyphens=False)
    return "\n".join(lines).replace(_FIXED_SPACE, " ").replace(_PADDING, "")


def render(result: Result, colour: bool = False) -> str:
    def styled(text: str, style: str) -> str:
        return f"\x1b[{_STYLES[style]}m{text}\x1b[0m" if colour and text else text

    def finding(found: Finding) -> str:
        return _wrapped(str(found)).replace(found.severity, styled(found.severity, found.severity), 1)

    verdict, *rest = map(_wrapped, opening(result))
    shown = tables(result)
    blocks = [
        "\n".join([styled(verdict, "bold"), *rest]),
        *(
            "\n".join(filter(None, [styled(_wrapped(t.title), "bold"), _table(t), _wrapped(t.note)]))
            for t in shown
        ),
        *map(finding, warnings_first(result)),
        styled(_phrases(footer(result, shown)), "dim"),
    ]
    return "\n\n".join(filter(None, blocks))


def _phrases(phrases: Sequence[str]) -> str:
    """As many whole phrases on each line as fit."""
    lines: list[str] = []
    for phrase in map(_wrapped, phrases):
        if lines and cell_len(f"{lines[-1]} | {phrase}") <= _WIDTH:
            lines[-1] += f" | {phrase}"
        else:
            lines.append(phrase)
    return "\n".join(lines)


def _table(table: ReportTable) -> str:
    """Too wide a table has its intervals under their values if it then fits, and otherwise goes on below."""
    fitted = _fitted(_broken(table) if table.wraps else table)
    parts = panels(fitted, _WIDTH)
    if len(parts) > 1 and len(table.lines) <= _MOST_STACKED:
        stacked = panels(_stacked(fitted), _WIDTH)
        parts = stacked if len(stacked) == 1 else parts
    return "\n\n".join("\n".join(_lines(part)) for part in parts)


def _broken(table: ReportTable) -> ReportTable:
    lines = []
    for name, *cells in table.lines:
        first, *rest = textwrap.wrap(
            printable(name), WIDEST_NAME, subsequent_indent="  ", break_on_hyphens=False
        )
        lines += [[first, *cells], *([more] for more in rest)]
    return replace(table, lines=lines)


def _fitted(table: ReportTable) -> ReportTable:
    """Names, but never numbers, are cut short where they would crowd out the rest."""
    columns = []
    for place, column in enumerate(zip(*table.grid(), strict=True)):
        cells = [printable(cell) for cell in column]
        numbers = [cell for cell in cells[1:] if place >= table.labels and re.match(r"[-+]?\d", cell)]
        room = min(max([WIDEST_NAME, *map(cell_len, numbers)]), _WIDEST_CELL)
        # Two names that would be cut to the same get more room.
        while room < _WIDEST_CELL and len({_shortened(cell, room) for cell in cells}) < len(set(cells)):
            room += 1
        columns.append([_shortened(cell, room) for cell in cells])
    header, *lines = map(list, zip(*columns, strict=True))
    return replace(table, header=header, lines=lines)


def _stacked(table: ReportTable) -> ReportTable:
    """With each line's intervals on a line of their own."""
    lines = []
    for line in table.lines:
        intervals = [found[0] if (found := INTERVAL.search(cell)) else "" for cell in line]
        lines.append([cell.replace(interval, "") for cell, interval in zip(line, intervals, strict=True)])
        if any(intervals):
            lines.append([interval.strip() for interval in intervals])
    return replace(table, lines=lines)


def _lines(table: ReportTable) -> Iterator[str]:
    grid, right = table.grid(), counts_columns(table)
    widths = [max(map(cell_len, column)) for column in zip(*grid, strict=True)]
    # Several columns of long names give up room in turn.
    while sum(widths) + len(GAP) * (len(widths) - 1) > _WIDTH and max(widths[: table.labels], default=0) > 1:
        widths[widths.index(max(widths[: table.labels]))] -= 1
    for line in grid if any(table.header) else grid[1:]:
        cells = (
            " " * (width - cell_len(cell)) + cell if flush else set_cell_size(_shortened(cell, width), width)
            for cell, width, flush in zip(line, widths, right, strict=True)
        )
        yield GAP.join(cells).rstrip()


def _shortened(text: str, most: int) -> str:
    """Names often differ only at the end, so the middle goes."""
    if cell_len(text) <= most:
        return text
    head = set_cell_size(text, most // 2).rstrip()
    return f"{head}…{set_cell_size(text[::-1], most - cell_len(head) - 1).rstrip()[::-1]}"
