"""The chart of a score over time."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence

from trueerror.report.charts import scores
from trueerror.report.charts.shapes import COLOURS, Plot, ReferenceLine, Series
from trueerror.report.phrases import sampled
from trueerror.results.evaluation import Scores
from trueerror.results.verdicts import sentence


def charts(result: Scores, order: Sequence[str]) -> Iterator[Plot]:
    known = {line.model: line for line in result.over_time if any(map(math.isfinite, line.values))}
    lines = [known[name] for name in order if name in known][:COLOURS]
    if not lines or len(starts := lines[0].starts) < 2:
        return
    main, whole = result.metrics[0], result.estimates[0]
    best = f" The best {COLOURS} models are drawn." if len(known) > COLOURS else ""
    yield Plot(
        kind="over_time",
        title=f"{sentence(main.title)} over time",
        caption=f"{scores.explained(main)} Each point is one of {len(starts)} windows, and is far less sure than the "
        f"whole score. Long bad stretches widen the interval; a trend means that the future may differ.{best}",
        x_label=f"Start of the window ({result.data and result.data.time_name})",
        y_label=sentence(main.title),
        series=[Series(own.model, range(len(starts)), own.values, colour=i) for i, own in enumerate(lines)],
        rules=[ReferenceLine(f"all rows: {whole}", "y", whole.value)] if len(order) == 1 else [],
        x_names=starts,
        wide=True,
        small_print=sampled(lines[0].rows, result),
    )
