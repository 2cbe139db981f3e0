"""A result for a spreadsheet: a line for each estimate, with its baseline and its difference beside it."""

from __future__ import annotations

import csv
import io
import math
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from trueerror.report import flat
from trueerror.report.labels import legible, slice_text
from trueerror.report.lookup import IndexedComparison, strongest_baselines
from trueerror.report.tables.catalog import tables
from trueerror.results.arena import Arena
from trueerror.results.base import Result
from trueerror.results.comparison import Comparison
from trueerror.results.records import Difference, Estimate
from trueerror.results.tracking import Board, History

# Each column about a difference, and the field that fills it.
_OF_GAP = {
    "versus": "versus",
    "difference": "value",
    "difference_low": "low",
    "difference_high": "high",
    "p_value": "p_value",
    "p_adjusted": "p_adjusted",
    "verdict": "verdict",
}


def render(result: Result) -> str:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(map(safe_cell, line) for line in _grid(result))
    written = text.getvalue().removesuffix("\n")
    # Without the mark, Excel reads UTF-8 as the local code page.
    return written if written.isascii() else "\ufeff" + written


def _grid(result: Result) -> Sequence[Iterable[Any]]:
    """A result without estimates gives its table, as a split does, or else its numbers, as a plan does."""
    if lines := list(_estimates(result)):
        return [lines[0], *(line.values() for line in lines)]
    shown = tables(result)
    return shown[0].grid() if shown else [("name", "value"), *flat.numbers(result).items()]


def safe_cell(value: Any) -> Any:
    """NaN is an empty cell."""
    if isinstance(value, float) and math.isnan(value):
        return None
    return as_plain_text(legible(value)) if isinstance(value, str) else value


def as_plain_text(text: str) -> str:
    """With a quote before anything that a spreadsheet would run as a formula."""
    if re.fullmatch(r"[-+]\d+(\.\d+)?([eE][-+]?\d+)?", text):
        return text
    # Where the list separator is a semicolon, a spreadsheet starts a new cell after one.
    return re.sub(r"""(^|;)(?=[\s"]*[-=+@＝＋－＠])""", r"\1'", text)


def _estimates(result: Result) -> Iterator[dict[str, Any]]:
    baselines = strongest_baselines(result)
    gaps = _gaps(result) if isinstance(result, Comparison) else {}
    for e, extra in zip(result.estimates, _extras(result), strict=True):
        line = e.to_dict() | {"slice": slice_text(e.slice), "low": e.low, "high": e.high} | extra
        if baselines:
            line["baseline"] = baselines.get(e.metric) if e.slice is None and e.class_ is None else None
        if gaps:
            gap = gaps.get(_key(e))
            line |= {column: None if gap is None else getattr(gap, name) for column, name in _OF_GAP.items()}
        yield line


def _extras(result: Result) -> list[dict[str, Any]]:
    """For each estimate, the look that it belongs to, its team's entry and ranks, or its model's ranks and votes."""
    if isinstance(result, History):
        return [
            {"test_set": look.fingerprint, "look": look.number, "time": look.time}
            for look in result.looks
            for _ in look.scores
        ]
    if isinstance(result, Board):
        return [{"entry": s.entry, "best_rank": s.best, "worst_rank": s.worst} for s in result.standings]
    if isinstance(result, Arena):
        ranks = {rank.model: {"best_rank": rank.best, "worst_rank": rank.worst} for rank in result.ranks}
        votes = {
            own.model: {"wins": own.wins, "ties": own.ties, "losses": own.losses} for own in result.tallies
        }
        return [ranks[str(e.model)] | votes[str(e.model)] for e in result.estimates]
    return [{}] * len(result.estimates)


def _key(line: Estimate | Difference) -> tuple[str | None, ...]:
    return line.model, line.metric, line.class_, slice_text(line.slice)


def _gaps(result: Comparison) -> dict[tuple[str | None, ...], Difference]:
    """Each model minus the reference."""
    reference = IndexedComparison(result).reference
    gaps = (
        g if g.versus == reference else -g for g in result.differences if reference in (g.model, g.versus)
    )
    return {_key(gap): gap for gap in gaps}
