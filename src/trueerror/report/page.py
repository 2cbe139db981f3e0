"""A result as one HTML page, or as a view in a notebook."""

from __future__ import annotations

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from typing import Any, NamedTuple

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape

from trueerror.report import headline
from trueerror.report.charts import style
from trueerror.report.charts.catalog import charts
from trueerror.report.charts.scores import explained
from trueerror.report.charts.shapes import Chart, Forest, Matrix, Plot, tick_text
from trueerror.report.labels import INTERVAL, label, legible
from trueerror.report.method import marks_key
from trueerror.report.outline import counts_columns, filled_tables, opening, panels, warnings_first
from trueerror.report.paragraph import methods
from trueerror.report.tables import Table, undefined_note
from trueerror.results.base import Result
from trueerror.results.digits import percent
from trueerror.results.verdicts import sentence

# Below a longer first chart, the warnings would be off the first screen.
_MOST_ROWS_BEFORE_WARNINGS = 6
# About as many characters as a table can have across a sheet of paper.
_TABLE_WIDTH = 118
_MOST_FINDINGS = 50
_LONGEST_SENTENCES = 1500


class Key(NamedTuple):
    """One entry of a legend."""

    label: str
    colour: str
    dashes: str | None
    marker: str | None


def whole(result: Result) -> str:
    return _environment().get_template("page.html").render(_content(result))


def fragment(result: Result) -> str:
    return _environment().get_template("view.html").render(_content(result))


def _content(result: Result) -> dict[str, Any]:
    shown, findings = charts(result), warnings_first(result)
    lead, rest = shown[:1], shown[1:]
    details = (row.detail for chart in shown if isinstance(chart, Forest) for row in chart.rows)
    said = " ".join([*(chart.caption for chart in shown), *details])
    tables = [table for table in filled_tables(result) if not (table.charted and shown)]
    return {
        "title": headline.title(result),
        "facts": headline.facts(result),
        "status": headline.status(result),
        "figures": headline.figures(result),
        "opening": [label(line, _LONGEST_SENTENCES) for line in opening(result)],
        "lead": list(_laid_out(lead)),
        "warnings_lead": any(
            isinstance(c, Forest) and len(c.rows) > _MOST_ROWS_BEFORE_WARNINGS for c in lead
        ),
        "warnings": [f for f in findings[:_MOST_FINDINGS] if f.severity == "warning"],
        "notes": [f for f in findings[:_MOST_FINDINGS] if f.severity != "warning"],
        "more_findings": max(len(findings) - _MOST_FINDINGS, 0),
        "undefined": undefined_note(result),
        "charts": list(_laid_out(rest)),
        "tables": [(table, _panels(table)) for table in tables],
        "glossary": [(info.title, explained(info)) for info in result.metrics if info.meaning not in said],
        "methods": methods(result),
    }


def _panels(table: Table) -> list[Table]:
    header, *lines = ([label(cell) for cell in line] for line in table.grid())
    return panels(replace(table, header=header, lines=lines), _TABLE_WIDTH)


def _laid_out(shown: Sequence[Chart]) -> Iterator[tuple[Chart, str]]:
    """Each chart with its place: the full width, or half of it. A half with no partner has its words beside it."""
    halves = [_is_half(chart) for chart in shown]
    paired = False
    for place, chart in enumerate(shown):
        if not halves[place]:
            yield chart, "full"
        elif paired or (halves[place + 1 : place + 2] == [True] and type(shown[place + 1]) is type(chart)):
            yield chart, "half"
            paired = not paired
        else:
            yield chart, "solo"


def _is_half(chart: Chart) -> bool:
    return (
        len(chart.classes) <= 5 if isinstance(chart, Matrix) else isinstance(chart, Plot) and not chart.wide
    )


def _drawings(chart: Plot) -> Markup:
    from trueerror.report.charts.svg import NARROW, WIDE, as_svg

    description = legible(f"{chart.title}: {chart.y_label} against {chart.x_label}")
    sizes = {"te-narrow": NARROW, "te-wide": WIDE} if chart.wide else {"te-only": NARROW}
    # An XML serialiser wrote the drawing, so its text is already escaped.
    return Markup("").join(
        Markup('<div class="{}">{}</div>').format(name, Markup(as_svg(chart, size, description)))
        for name, size in sizes.items()
    )


def _legend(chart: Plot) -> list[Key]:
    keys: dict[str, Key] = {}
    for series in chart.series:
        own, name = series.colour or 0, style.colour_name(series.colour)
        dashes = " ".join(f"{1.6 * dash:g}" for dash in style.DASHES[own]) or "none"
        key = {
            "guide": Key(series.label, "soft", "3 3", None),
            "ring": Key(series.label, "soft", None, "ring"),
            "line": Key(series.label, name, dashes, None),
            "linked": Key(series.label, name, dashes, style.MARKERS[own]),
        }.get(series.style, Key(series.label, name, None, style.MARKERS[own]))
        keys.setdefault(series.label, key)
    for rule in chart.rules:
        dashes = "3 3" if rule.axis == "y" else "none"
        keys.setdefault(
            rule.label, Key(rule.label, "soft" if rule.colour is None else f"c{rule.colour}", dashes, None)
        )
    return [key for key in keys.values() if key.label]


def _scored(text: str) -> Markup:
    """Text in which each interval is set lighter than its value."""
    return Markup(INTERVAL.sub(lambda found: f' <span class="te-ci">{found[0][1:]}</span>', _isolated(text)))


def _isolated(text: str) -> str:
    """Escaped, with each run of a right-to-left script kept from reordering the numbers after it."""
    letters = "\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc"
    return re.sub(
        f"[{letters}]+(?:[ _\u200c]+[{letters}]+)*", r"<bdi>\g<0></bdi>", str(escape(legible(text)))
    )


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("trueerror.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "label": label,
        "scored": _scored,
        "prose": lambda text: _scored(label(text, _LONGEST_SENTENCES)),
        "sentence": sentence,
        "percent": percent,
        "shade": style.shade,
        "tick": tick_text,
        "along": lambda share: f"{100 * share:.1f}%",
        "drawings": _drawings,
        "legend": _legend,
        "counts_columns": counts_columns,
        "marks_key": marks_key,
    }
    environment.tests |= {
        "finite": math.isfinite,
        "forest": lambda chart: isinstance(chart, Forest),
        "matrix": lambda chart: isinstance(chart, Matrix),
    }
    return environment
