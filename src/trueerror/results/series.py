"""What a result keeps of rows that follow each other in time."""

from __future__ import annotations

from dataclasses import dataclass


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
