"""Scores, differences, ranks and slices as points with interval bars."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence

from trueerror.report.charts.shapes import TOO_SMALL, Forest, Row, on_one_axis, span_of
from trueerror.report.tables import MOST_MODEL_LINES, Race, baseline_value, reported, slice_name
from trueerror.results.base import Result
from trueerror.results.comparison import Comparison
from trueerror.results.digits import counted, level_name
from trueerror.results.records import Difference, Estimate, MetricInfo
from trueerror.results.verdicts import overall, sentence
from trueerror.stats.intervals import FEW_UNITS

MOST_SLICES = 40
# Every model has its score drawn, but only the best have their differences and ranks too.
MOST_GAPS = 40
HEADLINE_SCORES = 3
# Beside the main score, the first screen takes those that are easiest to explain.
_PLAINEST = ("precision", "recall", "accuracy", "macro_f1")
_OUT_OF_100 = ("bleu", "chrf")
_VERDICTS = {
    "better": "better",
    "worse": "worse",
    "undecided": "too close to call",
    "equivalent": "equivalent",
}


def bars(result: Result) -> str:
    return f"Each bar is a {level_name(result.estimates[0].level)} interval: where the true score plausibly lies."


def explained(info: MetricInfo) -> str:
    unsaid = (
        not info.higher_is_better and "Lower is better" not in info.meaning and "best" not in info.meaning
    )
    return info.meaning + (" Lower is better." if unsaid else "")


def row_of(label: str, line: Estimate | Difference) -> Row:
    reason = f"{sentence(line.undefined_because)}." if line.undefined_because else ""
    return Row(label, line.value, line.low, line.high, str(line), remark=reason)


def gap_row(label: str, gap: Difference, subject: str = "") -> Row:
    row = row_of(label, gap)._replace(reference=0.0, tone=gap.verdict)
    words = _VERDICTS[gap.verdict]
    if subject and gap.verdict in ("better", "worse"):
        words = f"{subject} is {words}"
    elif gap.verdict == "undecided" and gap.p_value < 1 - gap.level:
        words += ", given the other pairs"
    return row._replace(remark=row.remark or words)


def _baseline(result: Result, info: MetricInfo) -> Estimate | None:
    return next((e for e in result.baselines if e.metric == info.name and not e.undefined_because), None)


def _named(baseline: Estimate, beside: Estimate) -> str:
    return (
        f"{baseline.model}: {baseline if baseline.low == baseline.high else baseline_value(baseline, beside)}"
    )


def own_scores(result: Result, estimates: Sequence[Estimate]) -> Iterator[Forest]:
    """One model's metrics, each on its own scale: a few for the first screen, and then the rest."""
    lines = {line.metric: line for line in overall(estimates)}
    metrics = [info for info in result.metrics if info.name in lines]
    first = metrics
    if len(metrics) > HEADLINE_SCORES + 1:
        order = {name: place for place, name in enumerate(_PLAINEST)}
        first = [metrics[0], *sorted(metrics[1:], key=lambda info: order.get(info.name, len(order)))]
        first = first[:HEADLINE_SCORES]
    parts = {
        "scores": ("Main scores", first),
        "other_scores": ("Other scores", [m for m in metrics if m not in first]),
    }
    for kind, (title, infos) in parts.items():
        if rows := [_own_row(result, info, lines[info.name]) for info in infos]:
            based = any(not math.isnan(row.reference) for row in rows)
            yield Forest(
                kind=kind,
                title=title,
                caption=bars(result) if kind == "scores" else "",
                rows=rows,
                reference="baseline: what guessing scores, with no model" if based else "",
            )


def _own_row(result: Result, info: MetricInfo, line: Estimate) -> Row:
    row, baseline = (
        row_of(sentence(info.title), line)._replace(detail=explained(info)),
        _baseline(result, info),
    )
    if baseline is not None and not line.undefined_because:
        row = row._replace(reference=baseline.value, remark=_named(baseline, line))
    values = [x for x in (row.value, row.low, row.high, row.reference) if math.isfinite(x)]
    # A score is shown against the best that it could be, so that a short axis does not flatter it.
    best = 100.0 if info.name.startswith(_OUT_OF_100) else 1.0
    top = [best] if info.higher_is_better and max(values, default=0.0) <= best else []
    return row._replace(span=span_of([0.0, *top, *values]))


def _more(total: int, shown: int) -> str:
    return f" {total - shown:,} more are in the JSON." if total > shown else ""


def _too_small(row: Row, line: Estimate) -> Row:
    size = counted(line.rows, "row") + (
        "" if line.units == line.rows else f" in {counted(line.units, 'group')}"
    )
    if line.units >= FEW_UNITS or line.undefined_because:
        return row._replace(detail=size)
    if row.tone == "plain":
        return row._replace(detail=size, remark=TOO_SMALL, tone="rough")
    return row._replace(detail=f"{size}: {TOO_SMALL}")


def slices(result: Result) -> Iterator[Forest]:
    main = result.metrics[0]
    lines = [
        e for e in result.estimates if e.slice is not None and e.metric == main.name and e.class_ is None
    ]
    if not lines:
        return
    whole, shown, order = result.estimates[0], lines, ""
    if len(lines) > MOST_SLICES:
        # The extremes among many small slices are noise, so those that can be judged come first.
        shown = sorted(lines, key=lambda e: (math.isnan(e.value), e.units < FEW_UNITS, main.merit(e.value)))
        shown, order = shown[:MOST_SLICES], " The worst come first."
    rows = [_too_small(row_of(slice_name(e.slice), e), e)._replace(reference=whole.value) for e in shown]
    yield Forest(
        kind="slices",
        title=f"{sentence(main.title)} by {', '.join(lines[0].slice or ())}",
        caption=f"Among many slices, a few stray by chance alone.{order}{_more(len(lines), len(shown))}",
        rows=on_one_axis(rows),
        axis=main.title,
        reference=f"all rows: {whole}",
    )


def model_scores(result: Result, lines: Sequence[Estimate]) -> Forest:
    """Several models on the main metric, in the order given."""
    main = result.metrics[0]
    baseline, shown = _baseline(result, main), lines[:MOST_MODEL_LINES]
    reference = math.nan if baseline is None else baseline.value
    return Forest(
        kind="scores",
        title=sentence(main.title),
        caption=f"{explained(main)} {bars(result)}{_more(len(lines), len(shown))}",
        rows=on_one_axis([row_of(str(line.model), line)._replace(reference=reference) for line in shown]),
        axis=main.title,
        reference="" if baseline is None else f"baseline, {_named(baseline, lines[0])}",
    )


def comparison(result: Comparison) -> Iterator[Forest]:
    race = Race(result)
    yield model_scores(result, [race.score(name, race.main) for name in race.order])
    if len(result.models) == 2:
        yield _pair(result, race)
    elif len(result.models) > 2:
        yield _against_one(result, race)
        yield from rank_ranges(
            [(r.model, r.best, r.worst) for r in result.ranks if r.slice is None], race.order
        )


_READING_GAPS = (
    "A bar that crosses zero cannot tell the two apart. "
    "This is a sharper test than whether the models' own bars overlap."
)


def _pair(result: Comparison, race: Race) -> Forest:
    new, old, margin, metrics = (
        race.challenger,
        race.reference,
        result.settings.get("margin"),
        reported(result),
    )
    rows = []
    for info in metrics:
        row = gap_row(sentence(info.title), race.difference(new, old, info), new)
        sizes = [abs(x) for x in (row.value, row.low, row.high) if math.isfinite(x)]
        end = span_of([0.0, max([*sizes, margin if margin and info is race.main else 0.0]) or 0.1])[1]
        # Zero is in the middle of every axis and a gain is to its right, so that unlike metrics line up.
        span = (-end, end) if info.higher_is_better or len(metrics) == 1 else (end, -end)
        rows.append(row._replace(detail=explained(info), span=span))
    return Forest(
        kind="differences",
        title=f"Differences: {new} minus {old}",
        caption=(f"To its right, {new} is ahead. " if len(metrics) > 1 else "") + _READING_GAPS,
        rows=rows,
        axis=f"{new} minus {old}",
        reference="no difference",
        margin=margin,
    )


def _against_one(result: Comparison, race: Race) -> Forest:
    others = [name for name in race.order if name != race.reference]
    rows = [gap_row(name, race.difference(name, race.reference, race.main)) for name in others[:MOST_GAPS]]
    margin = result.settings.get("margin")
    return Forest(
        kind="differences",
        title=f"Differences in {race.main.title}: each model minus {race.reference}",
        caption=_READING_GAPS + _more(len(others), len(rows)),
        rows=on_one_axis(rows, *((-margin, margin) if margin else ())),
        axis=f"{race.main.title} minus that of {race.reference}",
        reference="no difference",
        margin=margin,
    )


def rank_ranges(ranges: Sequence[tuple[str, int, int]], order: Sequence[str]) -> Iterator[Forest]:
    """``ranges`` has each name with its best and worst place."""
    places, span = {name: (best, worst) for name, best, worst in ranges}, (0.5, len(order) + 0.5)
    rows = []
    for place, name in enumerate(order[:MOST_GAPS], 1):
        best, worst = places[name]
        rows.append(Row(name, place, best, worst, str(best) if best == worst else f"{best} to {worst}", span))
    caption = "The point is the place on these data, and the bar spans every place that the data leave open."
    caption += _more(len(order), len(rows))
    yield Forest(
        kind="ranks", title="Possible ranks", caption=caption, rows=rows, axis="rank", whole_numbers=True
    )


def compared_slices(result: Comparison) -> Iterator[Forest]:
    """The leading challenger against the reference, slice by slice."""
    race = Race(result)
    if not race.slices or len(result.models) < 2:
        return
    new, old, main = race.challenger, race.reference, race.main
    parts = race.slices
    if len(parts) > MOST_SLICES:
        parts = sorted(parts, key=lambda part: -race.score(new, main, part).units)[:MOST_SLICES]
    rows = [
        _too_small(gap_row(part, race.difference(new, old, main, part), new), race.score(new, main, part))
        for part in parts
    ]
    yield Forest(
        kind="slices",
        title=f"{sentence(main.title)} by {race.by}: {new} minus {old}",
        caption="Each slice is tested alone, so among many, a few differ by chance."
        + _more(len(race.slices), len(parts)),
        rows=on_one_axis(rows),
        axis=f"{new} minus {old}",
        reference="no difference",
    )
