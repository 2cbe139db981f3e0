"""Charts of a classifier's scores: ROC, precision against recall, thresholds, cost and reliability."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from trueerror.report.charts import bands
from trueerror.report.charts.shapes import COLOURS, Plot, ReferenceLine, Series
from trueerror.report.phrases import sampled
from trueerror.results.digits import level_name
from trueerror.results.evaluation import Scores
from trueerror.results.records import Curve
from trueerror.stats.arrays import Array

# Past the first few, they are drawn in grey and with fewer corners.
_MOST_MODELS = 20
_CORNERS_IN_GREY = 80
# More bands than this hide each other.
_MOST_BANDS = 2
_UNIT = (0.0, 1.0)


class _Line(NamedTuple):
    label: str
    curve: Curve
    colour: int | None


def charts(result: Scores, order: Sequence[str]) -> Iterator[Plot]:
    """``order`` has the models, the best first."""
    lines, which = _lines(result, order)
    if lines:
        yield _roc(result, lines, which)
        yield _precision_recall(result, lines, which)
    if lines and result.data is not None and result.data.positive is not None:
        if len(order) == 1:
            yield _thresholds(result, lines[0].curve)
        if result.settings.get("costs") is not None and result.data.task == "binary":
            yield _cost(result, lines, result.data.classes.index(result.data.positive))
    yield from _reliability(result, order)


def _area(curve: Curve) -> float:
    return float(np.trapezoid(curve.tpr, curve.fpr))


def _lines(result: Scores, order: Sequence[str]) -> tuple[list[_Line], str]:
    """The curves to draw, and a sentence on which they are."""
    curves = [curve for name in order[:_MOST_MODELS] for curve in result.curves if curve.model == name]
    if len({curve.class_ for curve in curves}) <= 1:
        labels, rest, which = [curve.model for curve in curves], "other models", ""
    elif len(order) == 1:
        curves.sort(key=_area)
        labels, rest = [curve.class_ for curve in curves], "other classes"
        which = " Each class is set against the rest, the hardest first."
    else:
        hardest = min((curve for curve in curves if curve.model == curves[0].model), key=_area).class_
        curves = [curve for curve in curves if curve.class_ == hardest]
        labels, rest = [curve.model for curve in curves], "other models"
        which = f" The curves are of {hardest!r} against the rest, the class that {curves[0].model} finds hardest."
    if len(order) > _MOST_MODELS:
        which += f" Only the best {_MOST_MODELS} models are drawn."
    lines = [
        _Line(label, curve, i) for i, (label, curve) in enumerate(zip(labels[:COLOURS], curves, strict=False))
    ]
    return lines + [_Line(rest, curve, None) for curve in curves[COLOURS:]], which


def _level(result: Scores) -> float:
    return result.estimates[0].level


def _about_bands(result: Scores, lines: Sequence[_Line]) -> str:
    curve, whose = lines[0].curve, " of the first two" if len(lines) > _MOST_BANDS else ""
    grouped = result.data is not None and result.data.groups is not None
    shading = (
        f" Shading is an approximate {level_name(_level(result))} interval at each point{whose}"
        f"{', widened for the groups' if grouped else ''}."
    )
    return shading if curve.effective_positives else ""


def _operating_point(result: Scores, curve: Curve) -> dict[str, float] | None:
    """Where the predicted classes lie on the curves."""
    confusion = next((c for c in result.confusions if c.model == curve.model), None)
    if confusion is None:
        return None
    counts, own = np.array(confusion.counts, dtype=float), confusion.classes.index(curve.class_)
    found, positives, flagged = float(counts[own, own]), float(counts[own].sum()), float(counts[:, own].sum())
    negatives = float(counts.sum()) - positives
    precision = found / flagged if flagged else math.nan
    return {"fpr": (flagged - found) / negatives, "recall": found / positives, "precision": precision}


def _rings(result: Scores, lines: Sequence[_Line], across: str, up: str) -> Iterator[Series]:
    threshold = result.settings.get("threshold")
    label = "the predicted classes" if threshold is None else f"at the threshold, {threshold:.3g}"
    for line in lines[:COLOURS]:
        point = _operating_point(result, line.curve)
        if point is not None and not math.isnan(point[up]):
            yield Series(label, [point[across]], [point[up]], style="ring", colour=line.colour)


def _band(line: _Line, band: bands.Band) -> Series:
    return Series("", band.x, (), band.low, band.high, colour=line.colour)


def _curve(line: _Line, x: Sequence[float | None], y: Sequence[float | None] | Array) -> Series:
    step = 1 if line.colour is not None else 1 + len(x) // _CORNERS_IN_GREY
    kept = [*range(0, len(x) - 1, step), len(x) - 1]
    return Series(line.label, np.array(x)[kept], np.array(y)[kept], colour=line.colour)


def _roc(result: Scores, lines: Sequence[_Line], which: str) -> Plot:
    series: list[Series] = []
    for line in lines:
        if line in lines[:_MOST_BANDS]:
            series.append(_band(line, bands.roc(line.curve, _level(result))))
        series.append(_curve(line, line.curve.fpr, line.curve.tpr))
    return Plot(
        kind="roc",
        title="ROC curve",
        caption="A lower threshold finds more positives and raises more false alarms. Nearer the top left is better."
        + which
        + _about_bands(result, lines),
        small_print=sampled(lines[0].curve.rows, result),
        x_label="Negatives flagged (false positive rate)",
        y_label="Positives found (recall)",
        series=[
            *series,
            *_rings(result, lines, "fpr", "recall"),
            Series("chance", _UNIT, _UNIT, style="guide"),
        ],
        x_span=_UNIT,
        y_span=_UNIT,
    )


def _precision_recall(result: Scores, lines: Sequence[_Line], which: str) -> Plot:
    series: list[Series] = []
    for line in lines:
        if line in lines[:_MOST_BANDS]:
            series.append(_band(line, bands.precision_recall(line.curve, _level(result))))
        series.append(_curve(line, line.curve.tpr[1:], line.curve.precision[1:]))
    rates = {round(bands.base_rate(line.curve), 9) for line in lines}
    return Plot(
        kind="precision_recall",
        title="Precision against recall",
        caption="How many of the flagged rows are truly positive, as more are found. Nearer the top right is better."
        + which
        + _about_bands(result, lines),
        small_print=sampled(lines[0].curve.rows, result),
        x_label="Positives found (recall)",
        y_label="Flags that are right (precision)",
        series=[*series, *_rings(result, lines, "recall", "precision")],
        rules=[ReferenceLine("chance", "y", rates.pop())] if len(rates) == 1 else [],
        x_span=_UNIT,
        y_span=_UNIT,
    )


def _in_use(result: Scores) -> list[ReferenceLine]:
    threshold = result.settings.get("threshold")
    return [] if threshold is None else [ReferenceLine(f"threshold {threshold:.3g}", "x", threshold)]


def _thresholds(result: Scores, curve: Curve) -> Plot:
    at = np.array(curve.thresholds[1:], dtype=float)
    rates = {"recall": curve.tpr, "precision": curve.precision, "specificity": 1 - np.array(curve.fpr)}
    return Plot(
        kind="threshold",
        title="What each threshold gives",
        caption="Rows that score at least the threshold are flagged. The lines are of these rows, with no intervals.",
        small_print=sampled(curve.rows, result),
        x_label="Threshold",
        y_label="Score",
        series=[
            Series(name, at, np.array(y[1:], dtype=float), colour=i)
            for i, (name, y) in enumerate(rates.items())
        ],
        rules=_in_use(result),
        y_span=_UNIT,
    )


def cost_per_row(curve: Curve, costs: Sequence[Sequence[float]], positive: int) -> Array:
    """At each point of the curve. ``costs`` has the true classes along its rows."""
    tpr, fpr, rate, negative = np.array(curve.tpr), np.array(curve.fpr), bands.base_rate(curve), 1 - positive
    of_positives = tpr * costs[positive][positive] + (1 - tpr) * costs[positive][negative]
    of_negatives = fpr * costs[negative][positive] + (1 - fpr) * costs[negative][negative]
    return rate * of_positives + (1 - rate) * of_negatives


def _cost(result: Scores, lines: Sequence[_Line], positive: int) -> Plot:
    costs = [cost_per_row(line.curve, result.settings["costs"], positive) for line in lines]
    series = [
        _curve(line, line.curve.thresholds[1:], cost[1:]) for line, cost in zip(lines, costs, strict=True)
    ]
    no_one, everyone = costs[0][0], costs[0][-1]
    name, cheapest = ("flagging no one", no_one) if no_one <= everyone else ("flagging everyone", everyone)
    return Plot(
        kind="cost",
        title="Cost against threshold",
        caption="The lowest point flatters the model, since these same rows would choose it and score it.",
        small_print=sampled(lines[0].curve.rows, result),
        x_label="Threshold",
        y_label="Cost per row",
        series=[
            *series,
            Series(name, (min(series[0].x), max(series[0].x)), (cheapest, cheapest), style="guide"),
        ],
        rules=_in_use(result),
    )


def _reliability(result: Scores, order: Sequence[str]) -> Iterator[Plot]:
    found = [bins for name in order for bins in result.reliability if bins.model == name]
    if not found:
        return
    series = [
        Series(
            bins.model,
            bins.predicted,
            bins.observed,
            *bands.share_limits(np.array(bins.observed), np.array(bins.effective_rows), _level(result)),
            style="linked",
            colour=colour,
        )
        for colour, bins in enumerate(found[:COLOURS])
    ]
    of_one = found[0].class_ is not None
    # Risks of a rare event would fill only a corner of the whole range.
    top = min(1.0, 1.1 * max(max(*line.x, *line.high) for line in series))
    yield Plot(
        kind="reliability",
        title="Can the probabilities be trusted?",
        caption="Rows with like probabilities are pooled. Points under the diagonal promised more than happened. "
        f"Bars are {level_name(_level(result))} intervals."
        + (f" Only the best {COLOURS} models are drawn." if len(found) > COLOURS else ""),
        small_print=sampled(found[0].rows, result),
        x_label="Predicted probability" if of_one else "Probability of the likeliest class",
        y_label="Share that are positive" if of_one else "Share that are right",
        series=[*series, Series("perfectly reliable", (0, top), (0, top), style="guide")],
        x_span=(0.0, top),
        y_span=(0.0, top),
    )
