"""The report for a terminal: summary, tables, findings and method, within 80 columns."""

from __future__ import annotations

import re
import textwrap
from collections.abc import Iterator, Sequence

from rich.cells import cell_len, set_cell_size

from trueerror.errors import printable
from trueerror.report.method import method_phrases
from trueerror.report.tables import Table, tables
from trueerror.results.base import Result
from trueerror.results.comparison import Comparison

WIDTH = 80
_WIDEST_NAME = 28
_GAP = "  "
_INTERVAL = re.compile(r"(?<=\d) \[\S+, \S+\]")


def wrapped(text: str) -> str:
    """Lines that fit, with no score parted from its interval."""
    glued = _INTERVAL.sub(lambda match: match[0].replace(" ", "\0"), printable(text))
    # A wide character takes two columns, so it is padded to two characters while the lines are cut.
    padded = "".join(c + "\1" if c > "\u1100" and cell_len(c) == 2 else c for c in glued)
    return textwrap.fill(padded, WIDTH, break_on_hyphens=False).replace("\0", " ").replace("\1", "")


def render(result: Result) -> str:
    blocks = ["\n".join(map(wrapped, result.summary.split("\n")))]
    if isinstance(result, Comparison) and result.gate is not None:
        blocks.append(wrapped(result.gate.message))
    blocks += ["\n".join(_table(table)) for table in tables(result) if table.lines]
    blocks += [
        wrapped(str(finding)) for finding in sorted(result.findings, key=lambda f: f.severity == "note")
    ]
    blocks.append(_phrases(list(method_phrases(result))))
    return "\n\n".join(filter(None, blocks))


def _phrases(phrases: Sequence[str]) -> str:
    lines: list[str] = []
    for phrase in map(wrapped, phrases):
        if lines and cell_len(f"{lines[-1]} | {phrase}") <= WIDTH:
            lines[-1] += f" | {phrase}"
        else:
            lines.append(phrase)
    return "\n".join(lines)


def _table(table: Table) -> Iterator[str]:
    """A table too wide for the screen goes on below, with the names repeated."""
    count = len(table.header)
    grid = [
        [printable(cell) for cell in (*line, *[""] * (count - len(line)))]
        for line in (table.header, *table.lines)
    ]
    columns = [_column([line[i] for line in grid], is_name=i < table.labels) for i in range(count)]
    names, panels = columns[: table.labels], [columns[: table.labels]]
    for column in columns[table.labels :]:
        if len(panels[-1]) > len(names) and cell_len(_GAP.join(c[0] for c in (*panels[-1], column))) > WIDTH:
            panels.append(list(names))
        panels[-1].append(column)
    if table.title:
        yield wrapped(table.title)
    for place, panel in enumerate(panels):
        if place:
            yield ""
        yield from (_GAP.join(cells).rstrip() for cells in zip(*panel, strict=True))
    if table.note:
        yield wrapped(table.note)


def _column(cells: Sequence[str], is_name: bool) -> list[str]:
    """Cells of one width. Names, but never numbers, are cut short where they would crowd out the rest."""
    numeric = not is_name and all(re.fullmatch(r"[\d,]*", cell) for cell in cells[1:])
    numbers = [cell for cell in cells[1:] if not is_name and re.match(r"[-+]?\d", cell)]
    most = max([_WIDEST_NAME, *map(cell_len, numbers)])
    fitted = [_shortened(cell, most) for cell in cells]
    width = max(map(cell_len, fitted))
    return [
        " " * (width - cell_len(cell)) + cell if numeric else set_cell_size(cell, width) for cell in fitted
    ]


def _shortened(text: str, most: int) -> str:
    """Names often differ only at the end, so the middle goes."""
    if cell_len(text) <= most:
        return text
    head = set_cell_size(text, most // 2).rstrip()
    return f"{head}…{set_cell_size(text[::-1], most - cell_len(head) - 1).rstrip()[::-1]}"
