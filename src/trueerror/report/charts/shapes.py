"""The three shapes that every chart takes. They hold numbers and words, and know nothing of drawing."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from trueerror.report.charts.axis import Span, round_numbers, span_of
from trueerror.results.records import Density
from trueerror.stats.arrays import Array

Numbers = Sequence[float] | Array
Tone = Literal["plain", "better", "worse", "undecided", "equivalent", "rough"]

# More series than this cannot be told apart, so the rest are grey.
COLOURS = 4
TOO_SMALL = "too small to judge"


@dataclass(frozen=True, kw_only=True)
class Chart:
    """``kind`` is its name in ``result.plot``, and ``caption`` says how to read it."""

    kind: str
    title: str
    caption: str = ""


class Row(NamedTuple):
    """A point and its interval, on an axis that runs over ``span``. ``text`` gives the same in digits."""

    label: str
    value: float
    low: float
    high: float
    text: str
    span: Span = (0.0, 1.0)
    reference: float = math.nan
    # Small print under the label, and under the text.
    detail: str = ""
    remark: str = ""
    tone: Tone = "plain"

    def place(self, value: float) -> float:
        """From 0 to 1 along the axis. An unbounded limit runs to the end."""
        start, end = self.span
        return min(max((value - start) / (end - start), 0.0), 1.0)


@dataclass(frozen=True, kw_only=True)
class Forest(Chart):
    rows: Sequence[Row]
    axis: str = ""
    # What the rows' reference marks stand for.
    reference: str = ""
    # Gaps up to this size do not matter.
    margin: float | None = None
    whole_numbers: bool = False
    # What a point to the left and to the right of the reference means.
    sides: tuple[str, str] | None = None

    @property
    def shares_axis(self) -> bool:
        return len({row.span for row in self.rows}) == 1 and self.rows[0].span[0] != self.rows[0].span[1]

    def ticks(self) -> list[float]:
        start, end = sorted(self.rows[0].span)
        slack = (end - start) * 1e-6
        return [x for x in round_numbers(start, end, self.whole_numbers) if start - slack <= x <= end + slack]


@dataclass(frozen=True, kw_only=True)
class Matrix(Chart):
    classes: Sequence[str]
    counts: Sequence[Sequence[float]]

    def shares(self) -> list[list[float]]:
        """Of each true class. A class without rows has none."""
        return [[count / sum(row) if sum(row) else math.nan for count in row] for row in self.counts]


class Series(NamedTuple):
    """Lines have bands and points have bars. A ``guide`` is what to compare with, and a ``ring`` is a choice."""

    label: str
    x: Numbers
    y: Numbers
    low: Numbers = ()
    high: Numbers = ()
    style: Literal["line", "points", "linked", "guide", "ring"] = "line"
    # From 0 to COLOURS - 1, or None for grey.
    colour: int | None = 0
    # To write beside the points.
    names: Sequence[str] = ()


class ReferenceLine(NamedTuple):
    """A line right across the chart: a choice or an event at some x, or a level to compare with at some y."""

    label: str
    axis: Literal["x", "y"]
    value: float
    colour: int | None = None


@dataclass(frozen=True, kw_only=True)
class Plot(Chart):
    x_label: str
    y_label: str
    series: Sequence[Series]
    rules: Sequence[ReferenceLine] = ()
    density: Density | None = None
    x_span: Span | None = None
    y_span: Span | None = None
    x_scale: Literal["linear", "log", "count"] = "linear"
    # Names for the places 0, 1, 2 and so on, where the axis is not one of numbers.
    x_names: Sequence[str] = ()
    wide: bool = False
    # Which rows are not drawn. Unlike the caption, it goes wherever the chart does.
    small_print: str = ""


def on_one_axis(rows: Sequence[Row], *also: float) -> list[Row]:
    """The rows with one span, which holds all their marks and these values too."""
    span = span_of([*also, *(x for row in rows for x in (row.value, row.low, row.high, row.reference))])
    return [row._replace(span=span) for row in rows]
