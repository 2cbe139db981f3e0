"""Differences between models, and their ranks, as points with interval bars."""

from __future__ import annotations

import math
from collections.abc import Iterator

from trueerror.report.charts.axis import span_of
from trueerror.report.charts.gaps import ZERO, gain_to_the_right, gap_row, oriented, sides
from trueerror.report.charts.scores import MOST_SLICES, explained, model_scores, more, with_size
from trueerror.report.charts.shapes import Forest, Row
from trueerror.report.lookup import IndexedComparison, reported
from trueerror.results.comparison import Comparison
from trueerror.results.verdicts import sentence

# Every model has its score drawn, but only the best have their differences and ranks too.
_MOST_GAPS = 40
_READING_GAPS = (
    "A bar that crosses zero cannot tell the two apart. "
    "This is a sharper test than whether the models' own bars overlap."
)


def charts(result: Comparison, compared: IndexedComparison) -> Iterator[Forest]:
    yield model_scores(result, [compared.score(name, compared.main) for name in compared.order])
    if len(result.models) == 2:
        yield _pair(result, compared)
    elif len(result.models) > 2:
        yield _against_one(result, compared)
        places = {rank.model: (rank.best, rank.worst) for rank in result.ranks if rank.slice is None}
        yield rank_ranges({name: places[name] for name in compared.order})


def _pair(result: Comparison, compared: IndexedComparison) -> Forest:
    new, old = compared.challenger, compared.reference
    margin, metrics = result.settings.get("margin"), reported(result)
    rows = []
    for info in metrics:
        row = gap_row(sentence(info.judged_title), compared.gap(new, info), new)
        sizes = [abs(x) for x in (row.value, row.low, row.high) if math.isfinite(x)]
        if margin and info is compared.main:
            sizes.append(margin)
        _, end = span_of([0.0, max(sizes, default=0.0) or 0.1])
        role = "Decides the verdict. " if info is compared.main and len(metrics) > 1 else ""
        # Zero is in the middle of every axis, so that unlike metrics line up.
        rows.append(row._replace(detail=role + explained(info), span=oriented((-end, end), info)))
    return Forest(
        kind="differences",
        title=f"Differences: {new} minus {old}",
        caption=_READING_GAPS,
        sides=sides(compared.main, old, new),
        rows=rows,
        axis=f"{new} minus {old}",
        reference=ZERO,
        margin=margin,
    )


def _against_one(result: Comparison, compared: IndexedComparison) -> Forest:
    rows = [gap_row(name, compared.gap(name, compared.main)) for name in compared.others[:_MOST_GAPS]]
    margin = result.settings.get("margin")
    return Forest(
        kind="differences",
        title=f"Differences in {compared.main.judged_title}: each model minus {compared.reference}",
        caption=_READING_GAPS + more(len(compared.others), len(rows)),
        rows=gain_to_the_right(rows, compared.main, *((-margin, margin) if margin else ())),
        sides=sides(compared.main, compared.reference, "the other"),
        axis=f"{compared.main.title} minus that of {compared.reference}",
        reference=ZERO,
        margin=margin,
    )


def rank_ranges(ranges: dict[str, tuple[int, int]]) -> Forest:
    """``ranges`` has each name's best and worst place, the leader first."""
    span, rows = (0.5, len(ranges) + 0.5), []
    for place, (name, (best, worst)) in enumerate(list(ranges.items())[:_MOST_GAPS], 1):
        rows.append(Row(name, place, best, worst, str(best) if best == worst else f"{best} to {worst}", span))
    caption = "The point is the place on these data, and the bar spans every place that the data leave open."
    caption += more(len(ranges), len(rows))
    return Forest(
        kind="ranks", title="Possible ranks", caption=caption, rows=rows, axis="rank", whole_numbers=True
    )


def slices(compared: IndexedComparison) -> Iterator[Forest]:
    """The leading challenger against the reference, slice by slice."""
    if not compared.slices or not compared.others:
        return
    new, old, main = compared.challenger, compared.reference, compared.main
    parts = compared.slices
    if len(parts) > MOST_SLICES:
        parts = sorted(parts, key=lambda part: -compared.score(new, main, part).units)[:MOST_SLICES]
    rows = [
        with_size(gap_row(part, compared.gap(new, main, part), new), compared.score(new, main, part))
        for part in parts
    ]
    yield Forest(
        kind="slices",
        title=f"{sentence(main.title)} by {compared.by}: {new} minus {old}",
        caption="Each slice is tested alone, so among many, a few differ by chance."
        + more(len(compared.slices), len(parts)),
        rows=gain_to_the_right(rows, main),
        sides=sides(main, old, new),
        axis=f"{new} minus {old}",
        reference=ZERO,
    )
