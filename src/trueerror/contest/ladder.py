"""Blum and Hardt's Ladder: a public score moves only for a clear improvement, so probing reveals little."""

from __future__ import annotations

import math
from dataclasses import replace

from trueerror.ledger.record import level_for_best
from trueerror.results.digits import decimals
from trueerror.results.records import Estimate


def step_level(level: float, earlier_entries: int) -> float:
    """The level of the paired test that an entry must pass, against the team's entry on the board.

    At any fixed level, a team that keeps each lucky change climbs steadily. So the bar rises with every try.
    """
    return level_for_best(level, earlier_entries)


def rounded(score: Estimate) -> Estimate:
    """To the digits that its interval supports, since further digits would tell of single rows."""
    places = decimals(score.value, score.low, score.high)
    value, low, high = (
        round(x, places) if math.isfinite(x) else x for x in (score.value, score.low, score.high)
    )
    return replace(score, value=value, low=low, high=high)
