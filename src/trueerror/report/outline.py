"""What every written form of a result says, in the order that it says it."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import NamedTuple

from trueerror.report.lookup import IndexedComparison, reported
from trueerror.report.phrases import cost_phrases
from trueerror.results.base import Result
from trueerror.results.comparison import Comparison
from trueerror.results.digits import percent
from trueerror.results.evaluation import Scores
from trueerror.results.finding import Finding
from trueerror.results.records import Confusion, judged
from trueerror.results.verdicts import sentence
from trueerror.wording import joined, listed

# More would crowd out the verdict, and are left to the JSON.
_MOST_CHANGES = 1
_MOST_METRICS_NAMED = 3


def opening(result: Result) -> list[str]:
    """The verdict, a line for each part of it."""
    lines = [line for line in result.summary.split("\n") if line]
    if prices := cost_phrases(result):
        lines.append(f"The costs are {joined(prices)}.")
    if isinstance(result, Comparison):
        lines += _other_metrics(result)
        if len(result.changes) <= _MOST_CHANGES:
            lines += (str(own) for own in result.changes if own.fixed or own.broken)
    if isinstance(result, Scores):
        lines += _worst_class(result)
    if isinstance(result, Comparison) and result.gate is not None:
        lines.append(result.gate.message)
    return lines or [""]


def _other_metrics(result: Comparison) -> Iterator[str]:
    """Where other metrics have a winner that the main one lacks, why they do not decide."""
    if len(result.models) != 2 or not result.differences:
        return
    compared = IndexedComparison(result)
    winners = {"better": compared.challenger, "worse": compared.reference}
    won = {
        info: winners.get(judged(compared.gap(compared.challenger, info)).verdict)
        for info in reported(result)
    }
    claims = []
    for name in (name for name in winners.values() if name != won[compared.main]):
        titles = [info.title for info, winner in won.items() if winner == name]
        if len(titles) > _MOST_METRICS_NAMED:
            titles[_MOST_METRICS_NAMED - 1 :] = [f"{len(titles) - _MOST_METRICS_NAMED + 1} more metrics"]
        claims += [f"{name} is better on {joined(titles)}"] if titles else []
    if claims:
        yield (
            f"{sentence(compared.main.title)} decides, as the main metric. {', and '.join(claims)}, but a metric "
            "that is chosen after seeing the results favours luck."
        )


def _worst_class(result: Scores) -> Iterator[str]:
    """Of the only model, or the leading one."""
    if result.data is None or len(result.data.classes) < 3:
        return
    models = (
        IndexedComparison(result).order if isinstance(result, Comparison) else [result.estimates[0].model]
    )
    lines = [e for e in result.estimates if e.model == models[0] and e.class_ and e.slice is None]
    confusion = next((own for own in result.confusions if own.model == models[0]), None)
    metric = next(
        (name for name in ("recall", "f1", "span_f1") if any(e.metric == name for e in lines)), None
    )
    lines = [e for e in lines if e.metric == metric and not math.isnan(e.value)]
    if len(lines) < 3 or len({e.value for e in lines}) == 1:
        return
    # The upper limit counts too, so that a class of two rows is not picked by luck.
    worst = min(lines, key=lambda e: (e.value + e.high, e.value))
    title = next(info.title for info in result.metrics if info.name == metric)
    whose = f" for {models[0]}" * (len(models) > 1)
    yield (
        f"The hardest {result.data.class_noun}{whose} is {listed([worst.class_])}: {title} {worst}."
        + ("" if confusion is None else _taken_for(confusion, str(worst.class_)))
    )


def _taken_for(confusion: Confusion, name: str) -> str:
    row = dict(zip(confusion.classes, confusion.counts[confusion.classes.index(name)], strict=True))
    other = max((own for own in row if own != name), key=row.__getitem__)
    if not row[other]:
        return ""
    return f" It is most often taken for {listed([other])} ({percent(row[other] / sum(row.values()))} of its rows)."


class Ranked(NamedTuple):
    """``decisive`` warnings could change the verdict. The ``other`` ones are only about further metrics."""

    decisive: list[Finding]
    other: list[Finding]
    notes: list[Finding]


def ranked(result: Result) -> Ranked:
    found, main = Ranked([], [], []), {info.name for info in result.metrics[:1]}
    for own in result.findings:
        is_aside = own.metrics and main.isdisjoint(own.metrics)
        (found.notes if own.severity == "note" else found.other if is_aside else found.decisive).append(own)
    return found


def warnings_first(result: Result) -> list[Finding]:
    return [finding for part in ranked(result) for finding in part]
