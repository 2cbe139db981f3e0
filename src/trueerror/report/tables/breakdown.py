"""The tables of gaps between slices, and of the rows that a change fixed and broke."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence

from trueerror.report.labels import slice_name
from trueerror.report.phrases import p_text
from trueerror.report.tables.table import MOST_LINES, ReportTable
from trueerror.results.breakdown import SliceGap, SliceTest
from trueerror.results.digits import counted, decimals, number
from trueerror.results.evaluation import Scores
from trueerror.wording import joined

_MARKS = {"better": " *", "worse": " !"}
_MOST_COLUMNS = 4


def tables(result: Scores) -> Iterator[ReportTable]:
    tests = result.slice_tests
    if not tests:
        return
    by = ", ".join(result.slice_gaps[0].slice) if result.slice_gaps else ""
    titles, several = {info.name: info.title for info in result.metrics}, len({t.model for t in tests}) > 1
    # Of several models, the main metric and whatever differs.
    tests = tuple(t for t in tests if not several or t.differ or t.metric == tests[0].metric)

    def name(test: SliceTest) -> str:
        return f"{test.model}: {titles[test.metric]}" if several else titles[test.metric]

    given = [test for test in tests if not test.undefined_because]
    lines = [
        [name(t), number(t.range, decimals(t.range, 0.9 * t.range, t.range)), *_answer(t)]
        for t in tests
        if t.slices > 1
    ]
    reasons = defaultdict[str, list[str]](list)
    for test in tests:
        if test.undefined_because:
            reasons[test.undefined_because].append(name(test))
    yield (
        ReportTable(f"Do the slices{by and f' of {by}'} differ?", ["", "highest - lowest", "p", ""], lines)
        .capped()
        .with_notes(*(f"Not tested for {joined(names[:5])}, as {why}." for why, names in reasons.items()))
    )
    if given:
        others = sorted((test for test in given[1:] if test.differ), key=lambda test: test.p_value)
        shown = [given[0], *others][:_MOST_COLUMNS]
        yield _gaps(result.slice_gaps, shown, list(map(name, shown)))


def _answer(test: SliceTest) -> list[str]:
    if test.undefined_because:
        return ["", "not tested"]
    return [p_text(test.p_value), "they differ" if test.differ else "cannot tell"]


def _gaps(gaps: Sequence[SliceGap], shown: Sequence[SliceTest], names: Sequence[str]) -> ReportTable:
    keys, parts = (
        [(t.model, t.metric) for t in shown],
        defaultdict[str, dict[tuple[str, str], SliceGap]](dict),
    )
    for gap in gaps:
        if (gap.model, gap.metric) in keys:
            parts[slice_name(gap.slice)][gap.model, gap.metric] = gap
    order, title = list(parts), "Each slice minus the rest"
    if len(order) > MOST_LINES:
        order.sort(key=lambda part: min((g.verdict != "worse", g.p_adjusted) for g in parts[part].values()))
        title += ", those shown to be worse first"

    def cell(gap: SliceGap | None) -> str:
        return "undefined" if gap is None else f"{gap}{_MARKS.get(gap.verdict, '')}"

    lines = [
        [part, *(cell(parts[part].get(key)) for key in keys if place < MOST_LINES)]
        for place, part in enumerate(order)
    ]
    many = max(test.slices for test in shown)
    averaged = [name for name, test in zip(names, shown, strict=True) if not test.pooled and test.slices > 2]
    notes = (
        f"The intervals and p are corrected for {counted(many, 'slice')}." * (many > 2),
        f"For {joined(averaged)}, the rest is the mean of the other slices' scores, by size."
        * bool(averaged),
        "The slices may depend on each other, so the intervals allow for any correlation."
        * (not shown[0].independent),
    )
    return ReportTable(title, ["", *names], lines).capped().with_notes(*notes)
