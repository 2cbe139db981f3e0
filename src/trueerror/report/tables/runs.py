"""The table of how much each method's runs differ."""

from __future__ import annotations

from collections.abc import Iterator

from trueerror.report.tables.table import MOST_MODEL_LINES, ReportTable
from trueerror.results.evaluation import Scores


def tables(result: Scores) -> Iterator[ReportTable]:
    """A line for each method or, with only one, for each metric."""
    main, titles = result.metrics[0], {info.name: info.title for info in result.metrics}
    if len({line.model for line in result.estimates}) > 1:
        title = f"Between runs: {main.title}"
        named = {line.model: line for line in result.runs if line.metric == main.name}
    else:
        title, named = "Between runs", {titles[line.metric]: line for line in result.runs}
    lines = [
        [name, f"{len(line.runs):,}", line.shown(line.sd), line.span, line.limited_by or ""]
        for name, line in named.items()
    ]
    header = ["", "runs", "standard deviation", "lowest to highest", "limited by"]
    yield ReportTable(title, header, lines).capped(MOST_MODEL_LINES)
