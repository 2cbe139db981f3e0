"""The decision curve: net benefit at each threshold, beside treating everyone and treating no one."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import numpy as np

from trueerror.report.charts.shapes import COLOURS, Plot, ReferenceLine, Series
from trueerror.results.digits import level_name
from trueerror.results.evaluation import Scores

# More bands than this hide each other.
_MOST_BANDS = 2


def charts(result: Scores, order: Sequence[str]) -> Iterator[Plot]:
    found = [curve for name in order for curve in result.decision_curves if curve.model == name]
    if not found:
        return
    drawn, at = found[:COLOURS], np.array(found[0].thresholds)
    asked = [
        float(info.name.partition("=")[2]) for info in result.metrics if info.name.startswith("net_benefit:")
    ]
    top = 1.05 * max(max(*curve.high[:1], *curve.net_benefit, 1e-4) for curve in drawn)
    # Past the last threshold at which a model gains anything, a rare event's curve would be all blank.
    gaining = at[np.any([np.array(curve.net_benefit) > 0 for curve in drawn], axis=0)]
    end = min(1.0, 1.25 * max([*gaining, *asked, at[5]]))
    bands = [Series("", at, (), own.low, own.high, colour=i) for i, own in enumerate(drawn[:_MOST_BANDS])]
    lines = [Series(own.model, at, own.net_benefit, colour=i) for i, own in enumerate(drawn)]
    yield Plot(
        kind="decision",
        title="Decision curve: is the model worth using?",
        caption="The threshold is the risk at which acting is just worth it. A model helps where it lies above both "
        f"treating everyone and treating no one. Shading is a {level_name(result.estimates[0].level)} interval at "
        f"each threshold{' for the first two' if len(drawn) > _MOST_BANDS else ''}."
        + (f" Only the best {COLOURS} models are drawn." if len(found) > COLOURS else ""),
        x_label="Threshold",
        y_label="Net benefit",
        series=[*bands, *lines, Series("treating everyone", at, found[0].treat_all, colour=None)],
        rules=[
            ReferenceLine("treating no one", "y", 0.0),
            *(ReferenceLine(f"threshold {own:g}", "x", own) for own in asked[:1]),
        ],
        x_span=(0.0, end),
        y_span=(-0.15 * top, top),
    )
