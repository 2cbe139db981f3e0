"""An arena's ratings, gaps and ranks, as those of any comparison but in Elo points."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from trueerror.report.arena import ratings
from trueerror.report.charts import comparison
from trueerror.report.charts.scores import model_scores, more
from trueerror.report.charts.shapes import Forest
from trueerror.report.lookup import IndexedComparison
from trueerror.results.arena import Arena

# The page's table has the rest.
_MOST_RATINGS = 60


def charts(board: Arena) -> Iterator[Forest]:
    in_elo = replace(board, metrics=board.metrics[1:])
    compared = IndexedComparison(in_elo)
    scores = model_scores(
        in_elo, [compared.score(name, compared.main) for name in board.models[:_MOST_RATINGS]]
    )
    rows = [
        row._replace(text=text, remark=f"{own.wins:,} won, {own.ties:,} tied, {own.losses:,} lost")
        for row, own, text in zip(scores.rows, board.tallies, ratings(board, compared.main), strict=False)
    ]
    yield replace(scores, rows=rows, caption=scores.caption + more(len(board.models), len(rows)))
    yield from (chart for chart in comparison.charts(in_elo, compared) if chart.kind != scores.kind)
