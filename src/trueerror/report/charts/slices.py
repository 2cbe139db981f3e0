"""The slices that a search found, against all the rows."""

from __future__ import annotations

from collections.abc import Iterator

from trueerror.report.charts.gaps import ZERO, gain_to_the_right, sides
from trueerror.report.charts.scores import explained, row_of
from trueerror.report.charts.shapes import Forest, Row, on_one_axis
from trueerror.report.phrases import p_text, rows_in_groups
from trueerror.report.tables.slices import cells, heading
from trueerror.results.slices import SliceSearch


def charts(found: SliceSearch) -> Iterator[Forest]:
    paired = len(found.models) > 1
    whole = found.differences[0] if paired else found.estimates[0]
    rows = []
    for own in found.slices:
        text, elsewhere = cells(found, own)
        size = rows_in_groups(own.rows, None if own.units == own.rows else own.units)
        detail, remark = f"{size}, corrected p {p_text(own.p_adjusted)}", f"elsewhere: {elsewhere}"
        rows.append(
            Row(
                own.description,
                own.value,
                own.low,
                own.high,
                text,
                detail=detail,
                remark=remark,
                tone="worse",
            )
        )
    rows.append(row_of("All rows", whole))
    rows = [row._replace(reference=0.0 if paired else whole.value) for row in rows]
    picked = " A slice that was picked for being the worst looks worse than it is." * bool(found.slices)
    yield Forest(
        kind="slices",
        title=f"Weak slices, by {heading(found)}" if found.slices else f"Overall {heading(found)}",
        caption=explained(found.metrics[0]) + picked,
        rows=gain_to_the_right(rows, found.metrics[0]) if paired else on_one_axis(rows),
        sides=sides(found.metrics[0], found.differences[0].versus, found.differences[0].model)
        if paired
        else None,
        axis=heading(found),
        reference=ZERO if paired else "the score on all rows",
    )
