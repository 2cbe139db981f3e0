"""The table of a search for weak slices."""

from __future__ import annotations

from trueerror.report.phrases import p_text
from trueerror.report.tables.table import ReportTable
from trueerror.results.digits import counted, decimals, number, with_interval
from trueerror.results.slices import SliceSearch, WeakSlice


def heading(found: SliceSearch) -> str:
    old, *new = found.models
    return f"{found.metrics[0].title}{f', {new[0]} - {old}' if new else ''}"


def cells(found: SliceSearch, own: WeakSlice) -> tuple[str, str]:
    """Its score, and that of the other rows."""
    signed, limits = len(found.models) > 1, (own.value, own.low, own.high)
    return with_interval(*limits, signed), number(own.elsewhere, decimals(*limits), signed)


def table(found: SliceSearch) -> ReportTable:
    lines = [
        [own.description, f"{own.rows:,}", *cells(found, own), p_text(own.p_adjusted)] for own in found.slices
    ]
    note = f"p is corrected for trying {counted(found.candidates, 'slice')}."
    header = ["", "rows", found.metrics[0].title if len(found.models) == 1 else "change", "elsewhere", "p"]
    return ReportTable(
        f"Weak slices, by {heading(found)}", header, lines, note=note, charted=True, wraps=True
    )
