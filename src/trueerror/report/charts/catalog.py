"""The charts that a result has, in the order of its page."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from trueerror.errors import InputError
from trueerror.report.charts import (
    arena,
    comparison,
    curves,
    decision_curve,
    mistakes,
    models,
    passes,
    runs,
    scores,
    series,
    sites,
    slices,
    tracking,
    usage,
)
from trueerror.report.charts.shapes import Chart
from trueerror.report.lookup import IndexedComparison
from trueerror.report.sites import without_sites
from trueerror.results.arena import Arena
from trueerror.results.base import Result
from trueerror.results.comparison import Comparison
from trueerror.results.evaluation import Scores
from trueerror.results.models import CrossValidation, Diagnosis, Selection, Tuning
from trueerror.results.slices import SliceSearch
from trueerror.results.tracking import Board, History, Monitoring
from trueerror.wording import listed, suggestion

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_ALIASES = {
    "pr": "precision_recall",
    "calibration": "reliability",
    "confusion_matrix": "confusion",
    "forest": "slices",
    "difference": "differences",
    "predicted_vs_actual": "predicted",
    "validation": "tuning",
    "time": "over_time",
    "pass@k": "pass_at_k",
    "pass^k": "pass_all_k",
}
_NEEDS = {
    **dict.fromkeys(("roc", "precision_recall", "threshold"), "scores, and a metric such as roc_auc"),
    "reliability": "probabilities for at least 30 rows, and a metric that reads them, such as brier",
    "cost": "the scores of two classes, and costs=",
    "decision": "probabilities, and the metric net_benefit",
    "slices": "by=",
    "over_time": "time=",
    "usage": "usage=",
    "runs": "runs=",
    "sites": "sites=",
}


def charts(result: Result) -> list[Chart]:
    match result:
        case Arena():
            return list(arena.charts(result))
        case CrossValidation():
            return [*sites.charts(result), *models.cross_validation(without_sites(result))]
        case SliceSearch():
            return list(slices.charts(result))
        case Tuning():
            return list(models.tuning(result))
        case Diagnosis():
            return list(models.diagnosis(result))
        case Selection():
            return list(models.selection(result, _of_scores(result.test)))
        case History():
            return list(tracking.ledger(result))
        case Board():
            return list(tracking.contest(result))
        case Monitoring():
            return list(tracking.monitor(result))
    return list(_of_scores(result))


def _of_scores(result: Result) -> Iterator[Chart]:
    """The charts of an evaluation, a comparison, or a plainer result that has scores."""
    if not result.estimates:
        return
    designs = [*runs.charts(result), *sites.charts(result)] if isinstance(result, Scores) else []
    result = without_sites(result)
    if isinstance(result, Comparison) and len(result.models) > 1:
        compared = IndexedComparison(result)
        order = compared.order
        yield from comparison.charts(result, compared)
        yield from usage.charts(result, compared)
        yield from designs
        yield from comparison.slices(compared)
    else:
        order = [str(result.estimates[0].model)]
        yield from scores.own_scores(result)
        yield from designs
        yield from scores.slices(result)
    if isinstance(result, Scores):
        yield from series.charts(result, order)
        yield from passes.charts(result, order)
        for chart in (
            *decision_curve.charts(result, order),
            *mistakes.charts(result, order),
            *curves.charts(result, order),
        ):
            yield runs.of_one_run(chart, result)


def plot(result: Result, kind: str | None, ax: Axes | None) -> Axes:
    from trueerror.report.charts.draw import draw, size

    chart = _chosen(result, kind)
    if ax is None:
        from matplotlib import pyplot

        ax = pyplot.subplots(figsize=size(chart), layout="constrained")[1]
    draw(chart, ax)
    return ax


def _chosen(result: Result, kind: str | None) -> Chart:
    found: dict[str, Chart] = {}
    for chart in charts(result):
        found.setdefault(chart.kind, chart)
    if not found:
        raise InputError(f"This {result.kind} has nothing to chart. Print it instead.")
    if kind is None:
        return next(iter(found.values()))
    name = str(kind).lower().replace("-", "_").replace(" ", "_").removesuffix("_curve")
    name = _ALIASES.get(name, name)
    name = "sites" if kind == "forest" and name not in found and "sites" in found else name
    if name not in found:
        hint = f" That one needs {_NEEDS[name]}." if name in _NEEDS else suggestion(name, list(found))
        raise InputError(
            f"This {result.kind} has no chart {listed([kind])}.{hint} It has {listed(found, 20)}."
        )
    return found[name]
