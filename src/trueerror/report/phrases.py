"""Phrases that tables, charts and the methods share."""

from __future__ import annotations

from trueerror.report.lookup import metric_titles_by
from trueerror.results.base import Result
from trueerror.results.digits import counted, decimals, number
from trueerror.results.records import Estimate
from trueerror.results.verdicts import sentence


def rows_in_groups(rows: int, groups: int | None) -> str:
    return counted(rows, "row") + ("" if groups is None else f" in {counted(groups, 'group')}")


def p_text(p_value: float) -> str:
    return "<0.001" if p_value < 0.001 else f"{p_value:.3f}"


def left_out(count: int, what: str = "more") -> str:
    return f"{count:,} {what} are in the JSON." if count > 0 else ""


def sampled(drawn: int | None, result: Result) -> str:
    """What to say where a chart is of a sample."""
    if drawn is None or result.data is None or drawn >= result.data.rows:
        return ""
    return f"Drawn from an evenly spaced sample of {drawn:,} of the {result.data.rows:,} rows."


def undefined_note(result: Result) -> str:
    reasons = ((line.undefined_because, line.metric) for line in result.estimates if line.undefined_because)
    return " ".join(
        f"{sentence(', '.join(titles))}: undefined where {reason}."
        for reason, titles in metric_titles_by(result, reasons).items()
    )


def baseline_value(baseline: Estimate, beside: Estimate) -> str:
    """The value alone, to the digits of the score beside it."""
    if baseline.undefined_because or beside.undefined_because:
        return str(baseline).partition(" [")[0]
    return number(baseline.value, decimals(beside.value, beside.low, beside.high))
