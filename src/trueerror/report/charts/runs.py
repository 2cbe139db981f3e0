"""Each run's score beside its method's mean."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from trueerror.report.charts.shapes import Chart, Plot, Series
from trueerror.results.evaluation import Scores
from trueerror.results.verdicts import overall, sentence
from trueerror.wording import joined

_MOST_METHODS = 8


def charts(result: Scores) -> Iterator[Plot]:
    main = result.metrics[0]
    runs = {line.model: line.values for line in result.runs if line.metric == main.name}
    means = [e for e in overall(result.estimates) if e.metric == main.name and not e.undefined_because]
    means = sorted(means, key=lambda e: -main.merit(e.value))[:_MOST_METHODS]
    # The runs stand side by side, to the right of their mean.
    points = [
        (place + offset, value)
        for place, mean in enumerate(means)
        for values in [runs.get(str(mean.model), ())]
        for offset, value in zip(np.linspace(0.1, 0.35, len(values)), values, strict=True)
    ]
    if points:
        value, low, high = np.array([(e.value, e.low, e.high) for e in means]).T
        yield Plot(
            kind="runs",
            title=f"{sentence(main.title)} of each run",
            caption="The bar on a method's mean allows for other runs and for other rows.",
            x_label="",
            y_label=sentence(main.title),
            series=[
                Series("mean", np.arange(len(means)), value, low, high, "points"),
                Series("one run", *np.array(points).T, style="points", colour=1),  # type: ignore[misc]
            ],
            x_names=[str(e.model) for e in means],
            x_span=(-0.5, len(means) - 0.3),
        )


def of_one_run(chart: Chart, result: Scores) -> Chart:
    """Say which run a chart of the rows is drawn from."""
    drawn = list(dict.fromkeys(f"{line.drawn} for {line.model}" for line in result.runs))
    if not drawn:
        return chart
    words = (
        f"Drawn from the run nearest the mean ({joined(drawn[:_MOST_METHODS])}), and about that run alone."
    )
    if isinstance(chart, Plot):
        return replace(chart, small_print=f"{chart.small_print} {words}".strip())
    return replace(chart, caption=f"{chart.caption} {words}".strip())
