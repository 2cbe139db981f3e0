"""Phrases that tables, charts and the methods share."""

from __future__ import annotations

from trueerror.report.labels import label
from trueerror.report.lookup import metric_titles_by
from trueerror.results.base import Result
from trueerror.results.digits import counted, decimals, number
from trueerror.results.records import Estimate
from trueerror.results.verdicts import sentence

_MOST_COSTS = 3


def rows_in_groups(rows: int, groups: int | None, noun: str = "row") -> str:
    return counted(rows, noun) + ("" if groups is None else f" in {counted(groups, 'group')}")


def p_text(p_value: float) -> str:
    return "<0.001" if p_value < 0.001 else f"{p_value:.3f}"


def left_out(count: int, what: str = "more") -> str:
    return f"{count:,} {what} are in the JSON." if count > 0 else ""


def sampled(drawn: int | None, result: Result) -> str:
    """What to say where a chart is of a sample."""
    if drawn is None or result.data is None or drawn >= result.data.rows:
        return ""
    return f"Drawn from an evenly spaced sample of {drawn:,} of the {result.data.rows:,} rows."


def undefined_note(result: Result) -> str:
    reasons = ((line.undefined_because, line.metric) for line in result.estimates if line.undefined_because)
    return " ".join(
        f"{sentence(', '.join(titles))}: undefined where {reason}."
        for reason, titles in metric_titles_by(result, reasons).items()
    )


def baseline_value(baseline: Estimate, beside: Estimate) -> str:
    """The value alone, to the digits of the score beside it."""
    if baseline.undefined_because or beside.undefined_because:
        return str(baseline).partition(" [")[0]
    return number(baseline.value, decimals(beside.value, beside.low, beside.high))


def cost_phrases(result: Result) -> list[str]:
    """What each kind of mistake costs. Of many classes, the dearest few."""
    costs, data = result.settings.get("costs"), result.data
    if costs is None or data is None:
        return []
    prices = {
        (true, predicted): cost
        for true, row in zip(data.classes, costs, strict=True)
        for predicted, cost in zip(data.classes, row, strict=True)
        if cost or true != predicted
    }
    if data.positive is not None and len(data.classes) == 2:
        kinds = {
            (True, False): "a miss",
            (False, True): "a false alarm",
            (True, True): "a hit",
            (False, False): "a true negative",
        }
        named = {
            (true == data.positive, said == data.positive): cost for (true, said), cost in prices.items()
        }
        return [f"{named[kind]:g} for {words}" for kind, words in kinds.items() if kind in named]
    dearest = sorted(prices, key=lambda pair: -prices[pair])
    shown, rest = dearest[:_MOST_COSTS], [prices[pair] for pair in dearest[_MOST_COSTS:]]
    others = " to ".join(dict.fromkeys(f"{cost:g}" for cost in rest[-1:] + rest[:1]))
    phrases = [f"{prices[pair]:g} for {label(pair[0], 20)} taken for {label(pair[1], 20)}" for pair in shown]
    return phrases + [f"{others} for the rest"] * bool(rest)
