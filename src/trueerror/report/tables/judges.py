"""A judge beside the people who marked some of the same answers."""

from __future__ import annotations

import math
from collections.abc import Iterator

from trueerror.report.tables.table import MOST_MODEL_LINES, ReportTable
from trueerror.results.digits import decimals, number, percent, with_interval
from trueerror.results.evaluation import Scores
from trueerror.results.graded import JudgeCheck


def tables(result: Scores) -> Iterator[ReportTable]:
    if not result.judges:
        return
    same_scale = not math.isnan(result.judges[0].bias)
    header = [
        "",
        "judge's mean",
        *(["bias", "agreement"] if same_scale else []),
        "correlation",
        "marks",
        "worth",
    ]
    lines = [_line(own, same_scale) for own in result.judges]
    notes = (
        "Bias is the judge's mean minus people's." if same_scale else "The judge's scale is not people's.",
        "Worth is how many human marks would give this precision without the judge.",
        "A gap is corrected separately, so it may not equal the difference of the two means."
        * (len(lines) > 1),
    )
    yield ReportTable("The judge against people", header, lines).capped(MOST_MODEL_LINES).with_notes(*notes)


def _line(own: JudgeCheck, same_scale: bool) -> list[str]:
    mean, on_one_scale = f"{own.judge_mean:.3g}", []
    if same_scale:
        mean = number(own.judge_mean, decimals(own.bias, own.bias_low, own.bias_high))
        on_one_scale = [
            with_interval(own.bias, own.bias_low, own.bias_high, signed=True),
            percent(own.agreement),
        ]
    correlation = "undefined" if math.isnan(own.correlation) else number(own.correlation, 2)
    return [own.model, mean, *on_one_scale, correlation, f"{own.labelled:,}", f"{own.worth:,.0f}"]
