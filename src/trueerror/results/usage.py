"""The cheapest model that is not shown to be worse than the best."""

from __future__ import annotations

import math
from typing import NamedTuple

from trueerror.results.comparison import Comparison
from trueerror.results.digits import decimals, number
from trueerror.results.records import Estimate, judged
from trueerror.results.verdicts import overall


class Thrift(NamedTuple):
    """``contenders`` are the best model and those that it does not beat, the cheapest first."""

    best: str
    contenders: list[str]
    used: dict[str, Estimate]


def thrift(race: Comparison, order: list[str], kind: str) -> Thrift | None:
    """``order`` has the models that have a main score, the best first."""
    used = {str(e.model): e for e in overall(race.estimates) if e.metric == kind and not math.isnan(e.value)}
    if len(order) < 2 or not race.metrics[0].has_direction or not all(name in used for name in order):
        return None
    best, main = order[0], race.metrics[0].name
    gaps = (own for own in race.differences if (own.metric, own.slice, own.class_) == (main, None, None))
    beaten = {
        own.versus for gap in gaps for own in (gap, -gap) if (own.model, own.verdict) == (best, "better")
    }
    return Thrift(
        best, sorted((name for name in order if name not in beaten), key=lambda n: used[n].value), used
    )


def thrift_sentence(race: Comparison, order: list[str]) -> str:
    """By the first kind of usage."""
    kinds = race.settings.get("usage")
    if not kinds or (found := thrift(race, order, kinds[0])) is None:
        return ""
    (best, (cheapest, *_), used), main = found, race.metrics[0]
    title = next(info.title for info in race.metrics if info.name == kinds[0])
    if cheapest == best:
        return f"{best} is also the cheapest model that is not shown to be worse: {title} {used[best]}."
    gap = judged(race.difference(best, cheapest))
    worse = number(gap.high if main.higher_is_better else -gap.low, decimals(gap.value, gap.low, gap.high))
    return (
        f"The cheapest model that is not shown to be worse than {best} is {cheapest}: {title} {used[cheapest]}, "
        f"against {used[best]}. Its {main.judged_title} may be up to {worse} worse."
    )
