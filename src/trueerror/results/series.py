"""What a result keeps of rows that follow each other in time."""

from __future__ import annotations

import re
from dataclasses import dataclass


def naive_name(lag: int | None) -> str:
    """Of the baseline that repeats the truth of so many steps before, or else the last one."""
    return "the last value" if lag is None else f"the value {lag:,} steps before"


def is_naive(baseline: str | None) -> bool:
    return re.fullmatch("the last value|the value [0-9,]+ steps before", baseline or "") is not None


@dataclass(frozen=True, slots=True)
class OverTime:
    """One model's main metric in consecutive windows, each named by its first time.

    ``effective_rows`` independent rows would measure that metric as precisely as the test set does. The windows
    were scored on ``rows``, which are a sample where that is fewer than the test set has.
    """

    model: str
    effective_rows: float
    rows: int
    starts: list[str]
    values: list[float]
