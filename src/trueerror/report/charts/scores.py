"""Scores as points with interval bars: each metric's, each slice's or each model's."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence

from trueerror.report.charts.axis import span_of
from trueerror.report.charts.shapes import TOO_SMALL, Forest, Row, on_one_axis
from trueerror.report.labels import slice_name
from trueerror.report.lookup import defined_baselines, reported
from trueerror.report.phrases import baseline_value, left_out, rows_in_groups
from trueerror.report.tables.table import MOST_MODEL_LINES
from trueerror.results.base import Result
from trueerror.results.digits import level_name
from trueerror.results.records import Difference, Estimate, MetricInfo
from trueerror.results.verdicts import overall, sentence
from trueerror.stats.intervals.rules import FEW_UNITS

MOST_SLICES = 40
_HEADLINE_SCORES = 3
# Beside the main score, the first screen takes those that are easiest to explain.
_PLAINEST = ("precision", "recall", "accuracy", "macro_f1")
_OUT_OF_100 = ("bleu", "chrf")


def bars(result: Result) -> str:
    return f"Each bar is a {level_name(result.estimates[0].level)} interval: where the true score plausibly lies."


def explained(info: MetricInfo) -> str:
    """A metric's meaning, and its direction where that is down and the meaning does not say so."""
    if info.ideal is not None:
        return info.meaning + ("" if "ideal" in info.meaning else f" The ideal is {info.ideal:g}.")
    unsaid = (
        not info.higher_is_better and "Lower is better" not in info.meaning and "best" not in info.meaning
    )
    return info.meaning + (" Lower is better." if unsaid else "")


def row_of(label: str, line: Estimate | Difference) -> Row:
    reason = f"{sentence(line.undefined_because)}." if line.undefined_because else ""
    return Row(label, line.value, line.low, line.high, str(line), remark=reason)


def _baseline(result: Result, info: MetricInfo) -> Estimate | None:
    return next(iter(defined_baselines(result, info)), None)


def _named(baseline: Estimate, beside: Estimate) -> str:
    value = str(baseline) if baseline.low == baseline.high else baseline_value(baseline, beside)
    return f"{baseline.model}: {value}"


def own_scores(result: Result) -> Iterator[Forest]:
    """One model's metrics, each on its own scale: a few for the first screen, and then the rest."""
    lines = {line.metric: line for line in overall(result.estimates)}
    first = metrics = reported(result)
    if len(metrics) > _HEADLINE_SCORES + 1:
        order = {name: place for place, name in enumerate(_PLAINEST)}
        first = [metrics[0], *sorted(metrics[1:], key=lambda info: order.get(info.name, len(order)))]
        first = first[:_HEADLINE_SCORES]
    parts = {
        "scores": ("Main scores", first),
        "other_scores": ("Other scores", [m for m in metrics if m not in first]),
    }
    for kind, (title, infos) in parts.items():
        if rows := [_own_row(result, info, lines[info.name]) for info in infos]:
            based = any(_baseline(result, info) is not None for info in infos)
            has_ideal = any(info.ideal is not None for info in infos)
            yield Forest(
                kind=kind,
                title=title,
                caption=bars(result) if kind == "scores" else "",
                rows=rows,
                reference=f"{'the ideal, or else ' * has_ideal}the baseline: what guessing scores, with no model"
                * based,
            )


def _own_row(result: Result, info: MetricInfo, line: Estimate) -> Row:
    row = row_of(sentence(info.title), line)._replace(detail=explained(info))
    baseline = _baseline(result, info)
    if baseline is not None and not line.undefined_because:
        row = row._replace(reference=baseline.value, remark=_named(baseline, line))
    if info.ideal is not None and not line.undefined_because:
        row = row._replace(reference=info.ideal, remark=f"ideal: {info.ideal:g}")
    values = [x for x in (row.value, row.low, row.high, row.reference) if not math.isnan(x)]
    # A score is shown against the best that it could be, so that a short axis does not flatter it.
    best = 100.0 if info.name.startswith(_OUT_OF_100) else 1.0
    top = [best] if info.higher_is_better and max(values, default=0.0) <= best else []
    return row._replace(span=span_of([0.0, *top, *values]))


def more(total: int, shown: int) -> str:
    """To end a caption with."""
    return f" {left_out(total - shown)}".rstrip()


def with_size(row: Row, line: Estimate) -> Row:
    """A slice's row with its size in small print, and a caution where that is too small to judge."""
    size = rows_in_groups(line.rows, None if line.units == line.rows else line.units)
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
    rows = [with_size(row_of(slice_name(e.slice), e), e)._replace(reference=whole.value) for e in shown]
    yield Forest(
        kind="slices",
        title=f"{sentence(main.title)} by {', '.join(lines[0].slice or ())}",
        caption=f"Among many slices, a few stray by chance alone.{order}{more(len(lines), len(shown))}",
        rows=on_one_axis(rows),
        axis=main.title,
        reference=f"the score on all rows, {whole}",
    )


def model_scores(result: Result, lines: Sequence[Estimate]) -> Forest:
    """Several models on the main metric, in the order given."""
    main = result.metrics[0]
    baseline, shown = _baseline(result, main), lines[:MOST_MODEL_LINES]
    reference, named = (math.nan, "") if main.ideal is None else (main.ideal, f"the ideal, {main.ideal:g}")
    if baseline is not None and main.ideal is None:
        reference, named = baseline.value, f"the baseline, {_named(baseline, lines[0])}"
    return Forest(
        kind="scores",
        title=sentence(main.title),
        caption=f"{explained(main)} {bars(result)}{more(len(lines), len(shown))}",
        rows=on_one_axis([row_of(str(line.model), line)._replace(reference=reference) for line in shown]),
        axis=main.title,
        reference=named,
    )
