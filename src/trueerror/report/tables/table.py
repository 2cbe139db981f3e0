"""A table of text, and how much of a result one shows."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

from trueerror.report.phrases import left_out
from trueerror.results.records import Difference, Estimate, Verdict

# A table shows this many lines, and says how many it leaves to the JSON.
MOST_LINES = 30
MOST_MODEL_LINES = 100
MOST_MATRIX_CLASSES = 12
# With more models than this, only the main metric is shown.
FEW_MODELS = 8
# The terminal cuts the middle from longer names.
WIDEST_NAME = 28

MARKS = {"better": "*", "worse": "!", "equivalent": "="}


@dataclass(frozen=True)
class ReportTable:
    """The first ``labels`` columns name each line."""

    title: str
    header: Sequence[str]
    lines: Sequence[Sequence[str]]
    labels: int = 1
    note: str = ""
    # Whether the page's charts already give every number in it.
    charted: bool = False
    # Whether its names are phrases, which a terminal breaks into lines instead of cutting them short.
    wraps: bool = False

    def grid(self) -> list[list[str]]:
        """The header and then the lines, all of one length."""
        return [[*line, *[""] * (len(self.header) - len(line))] for line in (self.header, *self.lines)]

    def with_notes(self, *notes: str) -> ReportTable:
        return replace(self, note=" ".join(filter(None, [self.note, *notes])))

    def capped(self, most: int = MOST_LINES) -> ReportTable:
        """Its first lines, with a note of how many more there are."""
        return replace(self, lines=self.lines[:most]).with_notes(left_out(len(self.lines) - most))


def marked(line: Estimate | Difference, verdict: Verdict) -> str:
    return f"{line} {MARKS.get(verdict, '')}".strip()


def marks_key(*shown: ReportTable) -> str:
    """What the marks after the differences in these tables mean."""
    ends = {cell[-2:] for table in shown for line in table.lines for cell in line[table.labels :]}
    return ", ".join(f"{mark} {verdict}" for verdict, mark in MARKS.items() if f" {mark}" in ends)
