"""The table of what the parts of a split hold."""

from __future__ import annotations

from trueerror.report.phrases import left_out
from trueerror.report.tables.table import MOST_MATRIX_CLASSES, ReportTable
from trueerror.results.digits import percent
from trueerror.results.splits import SplitCheck


def parts(result: SplitCheck) -> ReportTable:
    sides, total = result.parts, sum(part.rows for part in result.parts)
    lines = [["rows", *(f"{part.rows:,} ({percent(part.rows / total)})" for part in sides)]]
    if sides[0].groups is not None:
        lines.append(["groups", *(f"{part.groups:,}" for part in sides)])
    classes = list(sides[0].classes)
    lines += [
        [f"class {name}", *(f"{p.classes[name]:,} ({percent(p.classes[name] / p.rows)})" for p in sides)]
        for name in classes[:MOST_MATRIX_CLASSES]
    ]
    if sides[0].mean is not None:
        lines.append(["target's mean", *(f"{part.mean:,.5g}" for part in sides)])
    if sides[0].first is not None:
        lines += [["from", *(str(part.first) for part in sides)], ["to", *(str(part.last) for part in sides)]]
    if sides[0].file is not None:
        lines.append(["file", *(str(part.file) for part in sides)])
    note = left_out(len(classes) - MOST_MATRIX_CLASSES, "more classes")
    return ReportTable("", ["", *(part.name for part in sides)], lines, note=note)
