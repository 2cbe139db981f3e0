"""The runs of a method, and their words."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Literal

from trueerror.results.digits import decimals, number

Limit = Literal["runs", "rows"]


@dataclass(frozen=True, slots=True)
class AcrossRuns:
    """Each run's score, and their standard deviation.

    The variance of their mean has three parts, by what would shrink each: more runs, more rows, or either.
    ``limited_by`` says which of the two, if doubled, would narrow the interval more.
    """

    model: str
    metric: str
    runs: tuple[str, ...]
    values: tuple[float, ...]
    sd: float
    runs_variance: float
    rows_variance: float
    either_variance: float
    limited_by: Limit | None = None
    # The run whose main score is nearest the mean. Curves and confusion matrices are drawn from it.
    drawn: str = ""

    def shown(self, value: float) -> str:
        """To the digits that the spread between the runs calls for."""
        if math.isnan(self.sd):
            return "undefined"
        return number(value, decimals(self.sd, 0.0, 2 * self.sd)) if self.sd else f"{value:.3g}"

    @property
    def span(self) -> str:
        if math.isnan(self.sd):
            return "undefined"
        return f"{self.shown(min(self.values))} to {self.shown(max(self.values))}"


def limit_sentence(limit: Limit | None, unit: str, what: str = "the answer") -> str:
    if limit is None:
        return ""
    most, least = ("runs", f"{unit}s") if limit == "runs" else (f"{unit}s", "runs")
    return f"The {most} limit {what}: more {most} would narrow its interval more than more {least} would."


def runs_sentence(line: AcrossRuns, unit: str) -> str:
    if math.isnan(line.sd):
        return ""
    spread = f"score from {line.span} (standard deviation {line.shown(line.sd)})" if line.sd else "all agree"
    limit = limit_sentence(line.limited_by, unit)
    return f"That is the mean of {len(line.runs):,} runs, which {spread}. {limit}".strip()
