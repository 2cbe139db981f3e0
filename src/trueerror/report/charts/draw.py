"""Each shape on matplotlib axes."""

from __future__ import annotations

import math
from dataclasses import replace
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba
from matplotlib.lines import Line2D
from matplotlib.patches import PathPatch
from matplotlib.path import Path
from matplotlib.ticker import FuncFormatter, MaxNLocator, NullFormatter

from trueerror.report.charts.axis import Span, span_of, tick_text
from trueerror.report.charts.fonts import literal
from trueerror.report.charts.shapes import TOO_SMALL, Chart, Forest, Matrix, Plot, Row, Series
from trueerror.report.charts.style import (
    DASHES,
    LINE_WIDTH,
    MARKERS,
    PALETTE,
    TONES,
    colour_name,
    rule_colour,
    shade,
)
from trueerror.report.labels import label
from trueerror.results.digits import percent
from trueerror.results.records import Density

_SHADES = (0.22, 0.38, 0.56, 0.78, 1.0)
_GUIDE: dict[str, Any] = {"color": PALETTE["soft"], "linewidth": 0.9, "linestyle": (0, (3, 3))}
_SMALL_PRINT: dict[str, Any] = {"va": "top", "size": "x-small", "color": PALETTE["soft"]}
_LONGEST_TICK = 30
# Names along an axis are slanted where they need more room than this.
_CHARACTERS_ACROSS, _CHARACTERS_IN_CELL = 44, 6


def size(chart: Chart) -> tuple[float, float]:
    """In inches, for a figure of its own."""
    if isinstance(chart, Forest):
        return 7.5, 1.3 + 0.42 * len(chart.rows)
    if isinstance(chart, Matrix):
        return 3.2 + 0.5 * len(chart.classes), 2.6 + 0.45 * len(chart.classes)
    return (8.0, 3.6) if isinstance(chart, Plot) and chart.wide else (5.2, 4.4)


def draw(chart: Chart, ax: Axes) -> None:
    """The whole chart, with its title and legend."""
    if isinstance(chart, Forest):
        _forest(chart, ax)
    elif isinstance(chart, Matrix):
        _matrix(chart, ax)
    elif isinstance(chart, Plot):
        _legend(ax, plot(chart, ax))
        if chart.small_print:
            under: dict[str, Any] = {"xycoords": ax.xaxis.label, "textcoords": "offset points"}
            ax.annotate(chart.small_print, (0.5, 0), (0, -4), ha="center", **under, **_SMALL_PRINT)
    ax.set_title(label(chart.title), loc="left", **literal(chart.title))


def _legend(ax: Axes, lines: dict[str, Line2D]) -> None:
    if lines:
        # Labels are set afterwards, since matplotlib hides those that start with an underscore.
        legend = ax.legend(list(lines.values()), ["-"] * len(lines), frameon=False, fontsize="small")
        for text, name in zip(legend.get_texts(), lines, strict=True):
            text.set(text=label(name, 2 * _LONGEST_TICK), **literal(name))


def _frame(ax: Axes, x_label: str, y_label: str) -> None:
    ax.spines[["top", "right"]].set_visible(False)
    ax.spines[["left", "bottom"]].set_color(PALETTE["grey"])
    ax.tick_params(which="both", length=0, pad=4)
    ax.set_axisbelow(True)
    ax.set_xlabel(label(x_label), **literal(x_label))
    ax.set_ylabel(label(y_label), **literal(y_label))


def plot(chart: Plot, ax: Axes) -> dict[str, Line2D]:
    """The marks and the axes. Returns a line for each label, for the legend."""
    lines: dict[str, Line2D] = {}
    chart = _unbounded_past_the_edge(chart)
    if chart.density is not None:
        _density(chart.density, ax)
    for series in chart.series:
        if (line := _series(series, ax)) is not None:
            lines.setdefault(series.label, line)
    for rule in chart.rules:
        if rule.axis == "x":
            lines[rule.label] = ax.axvline(rule.value, color=PALETTE[rule_colour(rule.colour)], linewidth=1.1)
        else:
            lines[rule.label] = ax.axhline(rule.value, **_GUIDE)
    _frame(ax, chart.x_label, chart.y_label)
    _scales(chart, ax)
    _name_points(chart, ax)
    ax.grid(color=PALETTE["line"], linewidth=0.6)
    return {name: line for name, line in lines.items() if name}


def _name_points(chart: Plot, ax: Axes) -> None:
    """On the side that has more room."""
    for series in (own for own in chart.series if own.names):
        ax.autoscale_view()
        for name, x, y in zip(series.names, series.x, series.y, strict=True):
            is_right = (ax.transData + ax.transAxes.inverted()).transform((x, y))[0] > 0.6
            place: dict[str, Any] = {"ha": "right" if is_right else "left", "va": "center", "size": "small"}
            offset = (-6 if is_right else 6, 0)
            ax.annotate(label(name, 24), (x, y), offset, textcoords="offset points", **place, **literal(name))


def _unbounded_past_the_edge(chart: Plot) -> Plot:
    """matplotlib leaves out a bar or a band that has no end, and the score would look exact."""
    if not any(np.isinf(limits).any() for series in chart.series for limits in (series.low, series.high)):
        return chart
    heights = [y for series in chart.series for part in (series.y, series.low, series.high) for y in part]
    start, end = chart.y_span or span_of(
        [*heights, *(rule.value for rule in chart.rules if rule.axis == "y")]
    )
    past = 2 * start - end, 2 * end - start
    cut = [s._replace(low=np.clip(s.low, *past), high=np.clip(s.high, *past)) for s in chart.series]
    return replace(chart, series=cut, y_span=(start, end))


def _scales(chart: Plot, ax: Axes) -> None:
    if chart.x_scale == "log":
        ax.set_xscale("log")
        ax.xaxis.set_minor_formatter(NullFormatter())
    else:
        ax.xaxis.set_major_locator(
            MaxNLocator(10 if chart.wide else 6, steps=[1, 2, 5, 10], integer=chart.x_scale == "count")
        )
    ax.yaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
    for axis in (ax.xaxis, ax.yaxis):
        axis.set_major_formatter(
            FuncFormatter(lambda value, _: tick_text(round(float(value), 14) if abs(value) > 1e-7 else value))
        )
    if chart.x_names:
        places = range(0, len(chart.x_names), math.ceil(len(chart.x_names) / 10))
        names = [label(chart.x_names[place], 16) for place in places]
        crowded = len("  ".join(names)) > _CHARACTERS_ACROSS
        _name_x_ticks(ax, places, names, slant=30 if crowded else 0)
    if chart.x_span is not None:
        ax.set_xlim(_padded(chart.x_span))
    if chart.y_span is not None:
        ax.set_ylim(_padded(chart.y_span))


def _name_x_ticks(ax: Axes, places: range, names: list[str], slant: int) -> None:
    turned: dict[str, Any] = {"rotation": slant, "ha": "right", "rotation_mode": "anchor"} if slant else {}
    ax.set_xticks(places, names, **literal(*names), **turned)


def _padded(span: Span) -> Span:
    room = (span[1] - span[0]) * 0.025
    return span[0] - room, span[1] + room


def _series(series: Series, ax: Axes) -> Line2D | None:
    colour, x, y = PALETTE[colour_name(series.colour)], series.x, series.y
    if series.style == "guide":
        return ax.plot(x, y, **_GUIDE)[0]
    if len(series.low) and series.style == "line":
        ax.fill_between(x, series.low, series.high, color=colour, alpha=0.14, linewidth=0)
    elif len(series.low):
        # One line, broken by NaN between the bars, keeps a page small.
        bars = np.column_stack([series.low, series.high, np.full(len(x), np.nan)]).ravel()
        ax.plot(np.repeat(x, 3), bars, color=colour, linewidth=1.1, alpha=0.7)
    if not len(y):
        return None
    grey, own = series.colour is None, series.colour or 0
    dashes = (0, DASHES[own]) if DASHES[own] else "-"
    styles: dict[str, dict[str, Any]] = {
        "line": {
            "linestyle": dashes,
            "linewidth": 0.7 if grey else LINE_WIDTH,
            "zorder": 1.9 if grey else 2.5 - own / 10,
        },
        "linked": {"linestyle": dashes, "linewidth": 1.2, "marker": MARKERS[own], "markersize": 3.8},
        "points": {"linestyle": "", "marker": MARKERS[own], "markersize": 4.5},
        "ring": {
            "linestyle": "",
            "marker": "o",
            "markersize": 7,
            "mfc": PALETTE["paper"],
            "mew": 1.6,
            "zorder": 4,
        },
    }
    return ax.plot(x, y, color=colour, **styles[series.style])[0]


def _density(density: Density, ax: Axes) -> None:
    """One path for each shade, which keeps a page small."""
    counts = np.array(density.counts)
    strength = np.log(counts / counts.min()) / max(math.log(counts.max() / counts.min()), 1.0)
    shades = (
        np.minimum(strength * len(_SHADES), len(_SHADES) - 1).astype(int)
        if strength.any()
        else np.full(counts.size, 3)
    )
    cells = np.column_stack([density.across, density.up])[:, None] + [(0, 0), (1, 0), (1, 1), (0, 1)]
    corners = cells * (density.x_step, density.y_step) + (density.x_start, density.y_start)
    for step in np.unique(shades):
        path = Path.make_compound_path_from_polys(corners[shades == step])
        ax.add_artist(PathPatch(path, facecolor=PALETTE["c0"], alpha=_SHADES[step], linewidth=0))
    ax.update_datalim(corners.reshape(-1, 2))
    ax.autoscale_view()


def _forest(chart: Forest, ax: Axes) -> None:
    """Rows with axes of their own are each stretched over the width, with their ends written in."""
    shared, places = chart.shares_axis, range(len(chart.rows))
    for place, row in zip(places, chart.rows, strict=True):
        _row(row, place, ax, row.span if shared else (0.0, 1.0))
        if not shared:
            for x, side, end in zip((0, 1), ("left", "right"), row.span, strict=True):
                ax.text(x, place + 0.2, tick_text(end), ha=side, **_SMALL_PRINT)
        text = f"{row.text} ({TOO_SMALL})" if TOO_SMALL in row.remark + row.detail else row.text
        ax.text(1.02, place, text, transform=ax.get_yaxis_transform(), va="center", size="small")
    if chart.margin is not None and shared:
        ax.axvspan(-chart.margin, chart.margin, color=PALETTE["c2"], alpha=0.12, linewidth=0)
    names = [label(row.label, _LONGEST_TICK) for row in chart.rows]
    _frame(ax, "; ".join(filter(None, [chart.axis, chart.reference and f"| marks {chart.reference}"])), "")
    if chart.sides:
        # They take the place of a first row.
        for x, side, words in zip((0, 1), ("left", "right"), ("← {}", "{} →"), strict=True):
            text = words.format(label(chart.sides[x]))
            ax.text(x, -1, text, ha=side, transform=ax.get_yaxis_transform(), **_SMALL_PRINT, **literal(text))
    ax.set_yticks(places, names, **literal(*names))
    ticks = chart.ticks() if shared else []
    ax.set_xticks(ticks, [tick_text(x) for x in ticks])
    ax.set(
        xlim=_padded(chart.rows[0].span if shared else (0.0, 1.0)),
        ylim=(len(names) - 0.4, -1.1 if chart.sides else -0.6),
    )
    ax.spines["left"].set_visible(False)
    ax.spines["bottom"].set_visible(shared)


def _row(row: Row, place: int, ax: Axes, span: Span) -> None:
    def at(value: float) -> float:
        return span[0] + row.place(value) * (span[1] - span[0])

    colour = PALETTE[TONES[row.tone]]
    ax.plot(span, [place] * 2, color=PALETTE["line"], linewidth=1)
    if math.isfinite(row.reference):
        ax.plot([at(row.reference)] * 2, [place - 0.25, place + 0.15], color=PALETTE["ink"], linewidth=1)
    if not math.isnan(row.value):
        fill = PALETTE["paper"] if row.tone in ("rough", "undecided") else colour
        ax.plot(
            [at(row.low), at(row.high)],
            [place] * 2,
            color=colour,
            linewidth=4,
            alpha=0.45,
            solid_capstyle="butt",
        )
        ax.plot([at(row.value)], [place], "o", color=colour, mfc=fill, markersize=6)


def _matrix(chart: Matrix, ax: Axes) -> None:
    shares, places = chart.shares(), range(len(chart.classes))
    colours = [
        [to_rgba(PALETTE["c0" if i == j else "c1"], shade(share)) for j, share in enumerate(row)]
        for i, row in enumerate(shares)
    ]
    ax.imshow(colours, aspect="auto")
    for i in places:
        for j in places:
            share = f"\n{percent(shares[i][j])}" if shares[i][j] > 0 else ""
            ax.text(j, i, f"{chart.counts[i][j]:,.0f}{share}", ha="center", va="center", size="small")
    names = [label(name, _LONGEST_TICK) for name in chart.classes]
    _frame(ax, "Predicted class", "True class")
    _name_x_ticks(ax, places, names, slant=40 if max(map(len, names)) > _CHARACTERS_IN_CELL else 0)
    ax.set_yticks(places, names, **literal(*names))
    ax.spines[:].set_visible(False)
    ax.grid(False)
