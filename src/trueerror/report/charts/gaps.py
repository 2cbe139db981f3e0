"""Charts of gaps. In each of them the right is the better side, whichever way the metric runs."""

from __future__ import annotations

from collections.abc import Sequence

from trueerror.report.charts.axis import Span
from trueerror.report.charts.scores import row_of
from trueerror.report.charts.shapes import Row, on_one_axis
from trueerror.results.records import Difference, MetricInfo, judged

ZERO = "a gap of zero"
_VERDICTS = {
    "better": "better",
    "worse": "worse",
    "undecided": "too close to call",
    "equivalent": "equivalent",
}


def gap_row(label: str, gap: Difference, subject: str = "") -> Row:
    gap = judged(gap)
    row = row_of(label, gap)._replace(reference=0.0, tone=gap.verdict)
    words = _VERDICTS[gap.verdict]
    if subject and gap.verdict in ("better", "worse"):
        words = f"{subject} is {words}"
    elif gap.verdict == "undecided" and gap.p_value < 1 - gap.level:
        words += ", given the other pairs"
    return row._replace(remark=row.remark or words)


def oriented(span: Span, info: MetricInfo) -> Span:
    """Backwards where a lower gap is a gain."""
    backwards = info.has_direction and (info.ideal is not None or not info.higher_is_better)
    return (span[1], span[0]) if backwards else span


def gain_to_the_right(rows: Sequence[Row], info: MetricInfo, *also: float) -> list[Row]:
    return [row._replace(span=oriented(row.span, info)) for row in on_one_axis(rows, *also)]


def sides(info: MetricInfo, left: str, right: str) -> tuple[str, str] | None:
    return (f"{left} is better", f"{right} is better") if info.has_direction else None
