"""The words about an arena's ratings, votes and method."""

from __future__ import annotations

import math
import statistics
from collections.abc import Iterator

from trueerror.report.labels import label
from trueerror.results.arena import Arena
from trueerror.results.digits import counted, decimals, level_name, number
from trueerror.results.records import MetricInfo
from trueerror.wording import aside, joined


def ratings(board: Arena, info: MetricInfo) -> list[str]:
    """Each model's with its interval, all to the same digits, so that rounding keeps their order."""
    lines = [(e.value, e.low, e.high) for e in board.estimates if e.metric == info.name]
    typical = statistics.median(high - low for _, low, high in lines)
    places = max(decimals(2.0, 0.0, typical) if math.isfinite(typical) else 0, 0 if info.name == "elo" else 2)
    return ["{} [{}, {}]".format(*(number(x, places) for x in line)) for line in lines]


def vote_phrases(board: Arena) -> list[str]:
    votes = counted(board.sides.left_share.rows, "vote")
    groups = joined(counted(own.groups, "group") + aside(own.name) for own in board.groupings)
    return [
        f"{votes} in {groups}" if groups else votes,
        "Bradley-Terry" + " with Firth's penalty" * board.penalised,
    ]


def methods(board: Arena) -> Iterator[str]:
    sides, count = board.sides, len(board.models)
    yield (
        f"The data were {label(vote_phrases(board)[0], 400)} between pairs of {count:,} models, with "
        f"{counted(sides.ties, 'tie')} (data fingerprint {board.data and board.data.fingerprint})."
    )
    fitted = (
        "Firth's penalised likelihood, since maximum likelihood has no finite solution"
        if board.penalised
        else "maximum likelihood"
    )
    yield f"A Bradley-Terry model, with a tie as half a win for each model, was fitted by {fitted}."
    yield "Strengths are natural logarithms with mean 0, and the Elo rating is 1000 + 400 / ln 10 times the strength."
    yield (
        f"{level_name(sides.left_share.level)} confidence intervals were centred on Firth's fit, and came from a "
        "one-step jackknife plus the variance of Firth's pseudo-votes, with Student's t on degrees of freedom "
        "estimated for each strength and gap."
    )
    yield _units(board)
    holm = f", and verdicts and rank ranges follow Holm's correction over the {math.comb(count, 2):,} pairs"
    yield f"Gaps were tested, two-sided, in the same way{holm if count > 2 else ''}."
    if not sides.left_share.undefined_because:
        yield "The preference for a side came from a second fit with a term for it, which the ratings do not include."


def _units(board: Arena) -> str:
    if not board.groupings:
        return "Votes were taken to be independent, and left out one at a time."
    if len(board.groupings) == 1:
        return "The group was the independent unit, and groups were left out one at a time."
    return (
        "Votes that share either group were taken to be dependent: each interval is the widest of those from each "
        "grouping alone and from two-way clustering (Cameron, Gelbach and Miller)."
    )
