"""A result as one HTML page, or as a view in a notebook."""

from __future__ import annotations

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from itertools import zip_longest
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape

from trueerror.report import headline
from trueerror.report.charts import style
from trueerror.report.charts.axis import tick_text
from trueerror.report.charts.catalog import charts
from trueerror.report.charts.legend import legend
from trueerror.report.charts.scores import explained
from trueerror.report.charts.shapes import Chart, Forest, Matrix, Plot
from trueerror.report.labels import INTERVAL, label, legible
from trueerror.report.outline import Ranked, opening, ranked
from trueerror.report.paragraph import methods
from trueerror.report.phrases import undefined_note
from trueerror.report.tables.catalog import tables
from trueerror.report.tables.columns import counts_columns, panels
from trueerror.report.tables.table import ReportTable, marks_key
from trueerror.results.base import Result
from trueerror.results.digits import percent
from trueerror.results.verdicts import sentence

# Below a longer first chart, the warnings would be off the first screen.
_MOST_ROWS_BEFORE_WARNINGS = 6
# About as many characters as a table can have across a sheet of paper.
_TABLE_WIDTH = 118
_PHONE_WIDTH = 44
_MOST_FINDINGS = 50
_LONGEST_SENTENCES = 1500
_MOST_CLASSES_IN_HALF = 5
_RIGHT_TO_LEFT = "[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]+"


def whole(result: Result) -> str:
    return _environment().get_template("page.html").render(_content(result))


def fragment(result: Result) -> str:
    return _environment().get_template("view.html").render(_content(result))


def _content(result: Result) -> dict[str, Any]:
    shown, findings = charts(result), ranked(result)
    lead, rest = shown[:1], shown[1:]
    details = (row.detail for chart in shown if isinstance(chart, Forest) for row in chart.rows)
    said = " ".join([*(chart.caption for chart in shown), *details])
    laid_out = [(table, _panels(table)) for table in tables(result) if not (table.charted and shown)]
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
        "most_columns": max((len(panel.header) for _, own in laid_out for panel in own), default=0),
        "findings": Ranked(*(part[:_MOST_FINDINGS] for part in findings)),
        "more_findings": sum(len(part[_MOST_FINDINGS:]) for part in findings),
        "undefined": undefined_note(result),
        "charts": list(_laid_out(rest)),
        "tables": laid_out,
        "glossary": [(info.title, explained(info)) for info in result.metrics if info.meaning not in said],
        "methods": methods(result),
    }


def _panels(table: ReportTable) -> list[ReportTable]:
    header, *lines = ([label(cell) for cell in line] for line in table.grid())
    return panels(replace(table, header=header, lines=lines), _TABLE_WIDTH)


def _fits_a_phone(table: ReportTable) -> bool:
    """Cells can break between words, and before an interval."""
    columns = zip(*table.grid(), strict=True)
    widths = (max(len(word) for cell in column for word in re.split("(?<!,) ", cell)) for column in columns)
    return sum(width + 2 for width in widths) <= _PHONE_WIDTH


def _css_names(header: Sequence[str]) -> str:
    """A property for each column's name. All but letters and digits are escaped, so a name stays text."""
    escaped = (re.sub(r"\W", lambda found: f"\\{ord(found[0]):x} ", name) for name in header)
    return ";".join(f"--te-n{place}:'{name}'" for place, name in enumerate(escaped, 1))


def _laid_out(shown: Sequence[Chart]) -> Iterator[tuple[Chart, str]]:
    """Each chart with its place: the full width, or half of it. A half with no partner has its words beside it."""
    paired = False
    for chart, following in zip_longest(shown, shown[1:]):
        if not _is_half(chart):
            yield chart, "full"
        elif paired or (type(following) is type(chart) and _is_half(following)):
            yield chart, "half"
            paired = not paired
        else:
            yield chart, "solo"


def _is_half(chart: Chart) -> bool:
    if isinstance(chart, Matrix):
        return len(chart.classes) <= _MOST_CLASSES_IN_HALF
    return isinstance(chart, Plot) and not chart.wide


def _drawings(chart: Plot) -> Markup:
    from trueerror.report.charts.svg import NARROW, WIDE, as_svg

    description = legible(f"{chart.title}: {chart.y_label} against {chart.x_label}")
    sizes = {"te-narrow": NARROW, "te-wide": WIDE} if chart.wide else {"te-only": NARROW}
    # An XML serialiser wrote the drawing, so its text is already escaped.
    return Markup("").join(
        Markup('<div class="{}">{}</div>').format(name, Markup(as_svg(chart, size, description)))
        for name, size in sizes.items()
    )


def _scored(text: str) -> Markup:
    """Text in which each interval is set lighter than its value."""
    return Markup(INTERVAL.sub(lambda found: f' <span class="te-ci">{found[0][1:]}</span>', _isolated(text)))


def _isolated(text: str) -> str:
    """Escaped, with each run of a right-to-left script kept from reordering the numbers after it."""
    words = f"{_RIGHT_TO_LEFT}(?:[ _\u200c]+{_RIGHT_TO_LEFT})*"
    return re.sub(words, r"<bdi>\g<0></bdi>", str(escape(legible(text))))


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
        "legend": legend,
        "counts_columns": counts_columns,
        "marks_key": marks_key,
        "css_names": _css_names,
        "fits_a_phone": _fits_a_phone,
    }
    environment.tests |= {
        "finite": math.isfinite,
        "forest": lambda chart: isinstance(chart, Forest),
        "matrix": lambda chart: isinstance(chart, Matrix),
    }
    return environment
