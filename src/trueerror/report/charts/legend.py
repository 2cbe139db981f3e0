"""A plot's legend, which the page sets as text beside the drawing."""

from __future__ import annotations

from typing import NamedTuple

from trueerror.report.charts.shapes import Plot, Series
from trueerror.report.charts.style import DASHES, LINE_WIDTH, MARKERS, colour_name, rule_colour

_GUIDE_DASHES = "3 3"


class Key(NamedTuple):
    """One entry of a legend."""

    label: str
    colour: str
    dashes: str | None = None
    marker: str | None = None


def legend(chart: Plot) -> list[Key]:
    """The first series or rule of each label stands for them all."""
    keys: dict[str, Key] = {}
    for series in chart.series:
        keys.setdefault(series.label, _key(series))
    for rule in chart.rules:
        dashes = _GUIDE_DASHES if rule.axis == "y" else "none"
        keys.setdefault(rule.label, Key(rule.label, rule_colour(rule.colour), dashes))
    return [key for key in keys.values() if key.label]


def _key(series: Series) -> Key:
    if series.style == "guide":
        return Key(series.label, "soft", _GUIDE_DASHES)
    if series.style == "ring":
        return Key(series.label, "soft", marker="ring")
    own = series.colour or 0
    dashes = " ".join(f"{LINE_WIDTH * dash:g}" for dash in DASHES[own]) or "none"
    return Key(
        series.label,
        colour_name(series.colour),
        dashes=None if series.style == "points" else dashes,
        marker=None if series.style == "line" else MARKERS[own],
    )
