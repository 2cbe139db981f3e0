"""Where a model goes wrong: its confusions, or its predictions against the actual values."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import numpy as np

from trueerror.report.charts.shapes import (
    Chart,
    Forest,
    Matrix,
    Plot,
    ReferenceLine,
    Row,
    Series,
    on_one_axis,
)
from trueerror.report.lookup import commonest_mistakes
from trueerror.report.phrases import sampled
from trueerror.report.tables.table import MOST_MATRIX_CLASSES
from trueerror.results.digits import counted, percent
from trueerror.results.evaluation import Scores
from trueerror.results.records import Confusion, Density

# In a comparison, only the best few models get charts of their own.
_MOST_MODELS = 2
_FEWEST_FOR_MEDIAN = 20
_MOST_MEDIANS = 50


def charts(result: Scores, order: Sequence[str]) -> Iterator[Chart]:
    for name in order[:_MOST_MODELS]:
        whose = f": {name}" if len(order) > 1 else ""
        for confusion in result.confusions:
            if confusion.model == name:
                yield from _confusion(confusion, whose, None if result.data is None else result.data.positive)
        for density in result.densities:
            if density.model == name and density.counts:
                about = _about(density, result)
                yield (_predicted if density.of == "actual" else _residuals)(density, whose, about)


def _in_words(confusion: Confusion, positive: str | None) -> str:
    if positive is None or len(confusion.classes) != 2:
        return "The diagonal is right."
    own = confusion.classes.index(positive)
    positives, negatives = confusion.counts[own], confusion.counts[1 - own]
    return (
        f"The model finds {positives[own]:,.0f} of {counted(round(sum(positives)), 'positive row')}, and raises "
        f"{counted(round(negatives[own]), 'false alarm')} among {counted(round(sum(negatives)), 'negative row')}."
    )


def _confusion(confusion: Confusion, whose: str, positive: str | None) -> Iterator[Chart]:
    classes, counts = confusion.classes, confusion.counts
    weighted = " Rows are weighted." if isinstance(counts[0][0], float) else ""
    if len(classes) <= MOST_MATRIX_CLASSES:
        caption = f"{_in_words(confusion, positive)} Percentages are of the true class."
        yield Matrix(
            kind="confusion",
            title=f"Confusion matrix{whose}",
            caption=caption + weighted,
            classes=classes,
            counts=counts,
        )
    elif mistakes := commonest_mistakes(confusion):
        yield Forest(
            kind="confusion",
            title=f"Commonest mistakes{whose}",
            caption=f"The true class, and then what was predicted, among {len(classes):,} classes.{weighted}",
            rows=on_one_axis([_mistake(confusion, *cell) for cell in mistakes]),
            axis="rows",
            whole_numbers=True,
        )


def _mistake(confusion: Confusion, true: int, predicted: int) -> Row:
    classes, count = confusion.classes, confusion.counts[true][predicted]
    name, text = f"{classes[true]} → {classes[predicted]}", counted(round(count), "row")
    share = percent(count / sum(confusion.counts[true]))
    return Row(name, count, 0.0, count, text, remark=f"{share} of the true class")


def _about(density: Density, result: Scores) -> str:
    outside = f"Far off the chart: {counted(density.outside, 'row')}." if density.outside else ""
    return f"{outside} {sampled(density.rows, result)}".strip()


def _predicted(density: Density, whose: str, about: str) -> Plot:
    cells = (*density.across, *density.up)
    span = density.x_start + min(cells) * density.x_step, density.x_start + (max(cells) + 1) * density.x_step
    return Plot(
        kind="predicted",
        title=f"Predicted against actual{whose}",
        caption="A perfect model lies on the diagonal. Stronger cells hold more rows.",
        small_print=about,
        x_label="Predicted",
        y_label="Actual",
        series=[Series("perfect", span, span, style="guide")],
        density=density,
    )


def _residuals(density: Density, whose: str, about: str) -> Plot:
    x, y = _medians(density)
    return Plot(
        kind="residuals",
        title=f"Residuals{whose}",
        caption="Above zero, the prediction was too low. A slope or a funnel shows where the model errs. "
        "Stronger cells hold more rows.",
        small_print=about,
        x_label="Predicted",
        y_label="Actual minus predicted",
        series=[Series("median", x, y, style="linked", colour=1)] if len(x) > 1 else [],
        rules=[ReferenceLine("no error", "y", 0.0)],
        density=density,
    )


def _medians(density: Density) -> tuple[list[float], list[float]]:
    """Of each run of columns that holds enough rows, with a cell's rows spread evenly over its height."""
    grid = np.zeros((max(density.across) + 1, max(density.up) + 1))
    grid[density.across, density.up] = density.counts
    enough, first, x, y = max(_FEWEST_FOR_MEDIAN, grid.sum() / _MOST_MEDIANS), 0, [], []
    for last in range(1, len(grid) + 1):
        part = grid[first:last]
        if part.sum() >= enough:
            below = np.concatenate([[0.0], part.sum(0).cumsum()])
            middle = np.interp(below[-1] / 2, below, np.arange(below.size))
            centre = np.average(np.arange(first, last) + 0.5, weights=part.sum(1))
            x.append(density.x_start + float(centre) * density.x_step)
            y.append(density.y_start + float(middle) * density.y_step)
            first = last
    return x, y
