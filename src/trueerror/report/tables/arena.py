"""The tables of votes between pairs."""

from __future__ import annotations

from collections.abc import Iterator

from trueerror.report.arena import ratings
from trueerror.report.lookup import IndexedComparison
from trueerror.report.phrases import left_out
from trueerror.report.tables.table import FEW_MODELS, ReportTable, marked
from trueerror.results.arena import Arena
from trueerror.results.digits import percent

_MOST_MODELS = 200
# Among many models, the gaps shown are the leader's to this many of its nearest rivals.
_MOST_RIVALS = 10


def tables(board: Arena) -> Iterator[ReportTable]:
    compared, (strength, elo) = IndexedComparison(board), board.metrics
    lines = [
        [name, compared.places[name, ""], *cells]
        for name, *cells in zip(board.models, ratings(board, elo), ratings(board, strength), strict=True)
    ]
    yield ReportTable("", ["", "rank", elo.title, strength.title], lines).capped(_MOST_MODELS)
    yield _gaps(board, compared)
    yield _sides(board)


def _gaps(board: Arena, compared: IndexedComparison) -> ReportTable:
    elo, baseline = board.metrics[1], board.settings.get("baseline")
    gaps = [gap for gap in board.differences if gap.metric == elo.name]
    if baseline is not None:
        title, shown = (
            f"Gaps to {baseline}",
            [compared.gap(name, elo) for name in compared.others[:_MOST_MODELS]],
        )
    elif len(board.models) <= FEW_MODELS:
        title, shown = "Gaps between models", gaps
    else:
        # The gaps start with the leader's.
        title, shown = "The leader and its nearest rivals", gaps[: min(_MOST_RIVALS, len(board.models) - 1)]
    lines = [
        [
            gap.model,
            gap.versus,
            marked(gap, gap.verdict),
            percent(1 / (1 + 10 ** (-gap.value / 400))),
            "<0.001" if gap.p_adjusted < 0.001 else f"{gap.p_adjusted:.3f}",
        ]
        for gap in shown
    ]
    corrected = f" p has Holm's correction for {len(gaps):,} pairs." if len(gaps) > 1 else ""
    note = f"Wins is the expected share of the pair's votes, with a tie as half.{corrected}"
    table = ReportTable(title, ["", "against", "Elo gap", "wins", "p"], lines, labels=2, note=note)
    return table.with_notes(left_out(len(gaps) - len(shown), "more gaps"))


def _sides(board: Arena) -> ReportTable:
    sides = board.sides
    line = ["votes", f"{sides.left:,}", f"{sides.ties:,}", f"{sides.right:,}", str(sides.left_share)]
    header = ["", "left", "tie", "right", "left's share"]
    note = "Left's share is of the votes between equal models, where 0.5 is no preference."
    return ReportTable("Preference for a side", header, [line], note=note)
