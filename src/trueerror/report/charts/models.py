"""Charts of cross-validation, tuning, diagnosis and selection."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from statistics import median_low
from typing import Any

from trueerror.report.charts import comparison, curves, mistakes, scores
from trueerror.report.charts.shapes import COLOURS, Chart, Forest, Plot, ReferenceLine, Series, on_one_axis
from trueerror.report.lookup import IndexedComparison
from trueerror.report.tables.models import short_names, spelled
from trueerror.results.digits import level_name
from trueerror.results.model_records import ParameterCurve
from trueerror.results.models import CrossValidation, Diagnosis, Selection, Tuning
from trueerror.results.records import Estimate
from trueerror.results.verdicts import sentence

_MOST_PARAMETERS = 4
_MOST_FOLDS = 100
_MOST_SETTINGS = 150
# The models' points at one fold lie this far apart, where the folds are 1 apart.
_SIDESTEP = 0.14


def tuning(result: Tuning) -> Iterator[Chart]:
    main, *others = scores.own_scores(result)
    yield replace(main, title="The chosen setting, on the validation rows")
    yield from _tuning_curves(result)
    yield from others


def diagnosis(result: Diagnosis) -> Iterator[Chart]:
    yield _references(result)
    yield from _learning_curve(result)
    for chart in scores.own_scores(result):
        yield replace(chart, title=f"{chart.title} on validation rows")


def cross_validation(result: CrossValidation) -> Iterator[Chart]:
    compared = IndexedComparison(result)
    order = compared.order
    yield from comparison.charts(result, compared) if compared.others else scores.own_scores(result)
    yield from _folds(result, order)
    pooled = " From the out-of-fold predictions, pooled." if len(result.folds) > 1 else ""
    for chart in (*mistakes.charts(result, order), *curves.charts(result, order)):
        yield replace(chart, caption=chart.caption + pooled)


def _folds(result: CrossValidation, order: Sequence[str]) -> Iterator[Plot]:
    """Repeats of a fold share its place."""
    if len(result.folds) < 2:
        return
    main, folds, shown = result.metrics[0], result.folds[:_MOST_FOLDS], order[:COLOURS]
    values = {line.model: line.validation for line in result.fold_scores if line.metric == main.name}
    series = [
        Series(
            name,
            [fold.number - 1 + _SIDESTEP * (colour - (len(shown) - 1) / 2) for fold in folds],
            values[name][:_MOST_FOLDS],
            style="points",
            colour=colour,
        )
        for colour, name in enumerate(shown)
    ]
    # A span of time is too long for an axis, so its start stands for it.
    names = [(fold.label or str(fold.number)).partition(" to ")[0] for fold in folds if fold.repeat == 1]
    yield Plot(
        kind="folds",
        title=f"{sentence(main.title)} in each fold",
        caption="Every model meets the same folds, so a hard fold pulls them all down."
        + (" Each repeat has its own point." if len(names) < len(folds) else "")
        + (f" Only the best {COLOURS} models are drawn." if len(order) > COLOURS else "")
        + (f" Only the first {_MOST_FOLDS} folds are drawn." if len(result.folds) > _MOST_FOLDS else ""),
        x_label="Fold",
        y_label=sentence(main.title),
        series=series,
        x_names=names,
        x_span=(-0.4, len(names) - 0.6),
        wide=True,
    )


def _both(x: Sequence[float], training: Sequence[Estimate], validation: Sequence[Estimate]) -> list[Series]:
    """The validation score in its band, and the training score."""
    limits = [e.low for e in validation], [e.high for e in validation]
    return [
        Series("", x, (), *limits),
        Series("validation", x, [e.value for e in validation], style="linked"),
        Series("training", x, [e.value for e in training], style="linked", colour=1),
    ]


def _axis(values: Sequence[Any]) -> dict[str, Any]:
    """Numbers go on a scale, a logarithmic one where they are spread that way. Anything else goes in order."""
    if not all(isinstance(value, int | float) and not isinstance(value, bool) for value in values):
        return {"x_names": [spelled(value) for value in values]}
    low, middle, high = min(values), median_low(values), max(values)
    if low > 0 and high >= 30 * low and middle < high / 4:
        return {"x_scale": "log"}
    return {"x_scale": "count" if all(isinstance(value, int) for value in values) else "linear"}


def _tuning_curve(result: Tuning, curve: ParameterCurve) -> Plot:
    axis, main = _axis(curve.values), result.metrics[0]
    parameter = short_names(result)[curve.parameter]
    x = list(range(len(curve.values))) if "x_names" in axis else curve.values
    every = math.ceil(len(x) / _MOST_SETTINGS)
    places = sorted({*range(0, len(x), every), curve.chosen_index}, key=lambda place: x[place])
    training, validation = ([part[place] for place in places] for part in (curve.training, curve.validation))
    series = _both([x[place] for place in places], training, validation)
    if curve.best_index is not None and curve.best_index != curve.chosen_index:
        best = curve.validation[curve.best_index].value
        series.append(
            Series(
                f"best setting: {spelled(curve.values[curve.best_index])}",
                [x[curve.best_index]],
                [best],
                style="ring",
            )
        )
    return Plot(
        kind="tuning",
        title=f"Tuning {result.name}: {parameter}",
        caption="Where the training score pulls away from the validation score, the model is fitting noise. "
        f"Shading is the {level_name(curve.validation[0].level)} interval."
        + (" The other parameters are at their chosen values." if len(result.parameter_curves) > 1 else ""),
        x_label=parameter,
        y_label=sentence(main.title),
        series=series,
        rules=[
            ReferenceLine(
                f"chosen: {spelled(curve.values[curve.chosen_index])}", "x", x[curve.chosen_index], colour=2
            )
        ],
        **axis,
    )


def _tuning_curves(result: Tuning) -> Iterator[Plot]:
    return (_tuning_curve(result, curve) for curve in result.parameter_curves[:_MOST_PARAMETERS])


def _references(result: Diagnosis) -> Forest:
    main = result.metrics[0]
    lines: list[tuple[str, str, Estimate | None, Estimate]]
    lines = [(result.name, "this model", result.training, result.validation)]
    lines += [(other.name, other.role, other.training, other.validation) for other in result.references]
    rows = [
        scores.row_of(name, validation)._replace(
            detail=role, reference=math.nan if training is None else training.value
        )
        for name, role, training, validation in lines
    ]
    return Forest(
        kind="references",
        title=f"{sentence(main.title)} on validation rows, beside reference learners",
        caption=f"{scores.explained(main)} {scores.bars(result)}",
        rows=on_one_axis(rows),
        axis=main.title,
        reference="the score on the rows that it was fitted on",
    )


def _learning_curve(result: Diagnosis) -> Iterator[Plot]:
    if points := result.learning_curve:
        rows = [point.rows for point in points]
        yield Plot(
            kind="learning",
            title=f"Learning curve: {result.name}",
            caption="If the validation score is still improving at the right, more rows would help. "
            f"Shading is the {level_name(result.validation.level)} interval.",
            x_label="Training rows",
            y_label=sentence(result.metrics[0].title),
            series=_both(rows, [point.training for point in points], [point.validation for point in points]),
            x_scale="count",
        )


def selection(result: Selection, test_charts: Iterable[Chart]) -> Iterator[Chart]:
    first, *tested = test_charts
    part = "sites left out" if result.sites else "test part"
    yield replace(first, title=f"At the {part}" if result.sites else f"{result.chosen} on the {part}")
    compared = result.comparison
    order = IndexedComparison(compared).order
    before = scores.model_scores(compared, [compared[name].estimate() for name in order])
    yield replace(
        before,
        kind="models",
        title=f"{before.title} of each model{', before tuning' if result.tunings else ''}",
    )
    yield from _folds(compared, order)
    if result.tuning is not None:
        yield from _tuning_curves(result.tuning)
    yield from _learning_curve(result.diagnosis)
    yield from (replace(chart, title=f"{chart.title} ({part})") for chart in tested)
