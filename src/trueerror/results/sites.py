"""A score across a few sites, and its words."""

from __future__ import annotations

import math
from dataclasses import dataclass

from trueerror.results.digits import decimals, number, with_far_limits_unbounded, with_interval


@dataclass(frozen=True, slots=True)
class AcrossSites:
    """The typical site's score with its interval, and the range for a new site's true score.

    ``sites`` counts those that have a score, and ``left_out`` names the others.
    """

    model: str
    metric: str
    sites: int
    value: float
    low: float
    high: float
    new_low: float
    new_high: float
    left_out: tuple[str, ...] = ()
    undefined_because: str | None = None

    def __post_init__(self) -> None:
        for names in (("low", "high"), ("new_low", "new_high")):
            limits = [getattr(self, name) for name in names]
            if not math.isnan(self.value):
                # JSON holds an unbounded limit as null.
                limits = [end if math.isnan(x) else x for x, end in zip(limits, _ENDS, strict=True)]
            for name, limit in zip(names, with_far_limits_unbounded(self.value, *limits), strict=True):
                object.__setattr__(self, name, limit)

    def __str__(self) -> str:
        return with_interval(self.value, self.low, self.high)

    @property
    def new_range(self) -> str:
        if math.isnan(self.value):
            return "undefined"
        places = decimals(self.value, self.low, self.high)
        return f"{number(self.new_low, places)} to {number(self.new_high, places)}"


_ENDS = -math.inf, math.inf


def sites_sentence(line: AcrossSites, title: str, whose: str = "") -> str:
    if line.undefined_because:
        return f"There is no typical site's {title}{whose}: {line.undefined_because}."
    return f"At the typical site, the {title}{whose} is {line}; at a new site, expect {line.new_range}."
