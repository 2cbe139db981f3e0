"""How pass@k and pass^k move with the number of samples."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from trueerror.report.charts.shapes import COLOURS, Plot, Series
from trueerror.results.digits import level_name
from trueerror.results.evaluation import Scores

_KINDS = {
    "pass@k": ("pass_at_k", "at least one of k samples is"),
    "pass^k": ("pass_all_k", "all k samples are"),
}
_MOST_MODELS, _LONG_AXIS = 12, 20


def charts(result: Scores, order: Sequence[str]) -> Iterator[Plot]:
    """``order`` has the models, the best first."""
    for metric, (kind, event) in _KINDS.items():
        by_model = {curve.model: curve for curve in result.pass_curves if curve.metric == metric}
        curves = [by_model[name] for name in order[:_MOST_MODELS] if name in by_model]
        if not curves or (most := max(curve.k[-1] for curve in curves)) < 2:
            continue
        series = [Series("", c.k, (), c.lows, c.highs, colour=i) for i, c in enumerate(curves[:COLOURS])]
        series += [Series(c.model, c.k, c.values, colour=i) for i, c in enumerate(curves[:COLOURS])]
        rest = "other models" if len(curves) > COLOURS + 1 else curves[-1].model
        series += [Series(rest, c.k, c.values, colour=None) for c in curves[COLOURS:]]
        level = level_name(result.estimates[0].level)
        yield Plot(
            kind=kind,
            title=f"{metric} by the number of samples",
            caption=f"The chance that {event} right. Shading is the {level} interval at each k."
            + f" Only the best {_MOST_MODELS} models are drawn." * (len(order) > _MOST_MODELS),
            x_label="Samples of each problem (k)",
            y_label=metric,
            series=series,
            x_scale="log" if most > _LONG_AXIS else "count",
        )
