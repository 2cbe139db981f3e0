"""The totals that logs give in their headers, and whether their samples bear those out."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from statistics import fmean
from typing import NamedTuple

from trueerror.io.table import Table
from trueerror.results.finding import Finding
from trueerror.sources.logs.marks import OF_LIKELIHOODS, OF_PAIRS, Mark
from trueerror.sources.logs.run import Grade, Run


class Claim(NamedTuple):
    """One run's total for a grade, beside all of its marks: also those that other models lack."""

    run: Run
    model: str
    grade: Grade
    metric: str
    marks: Mapping[str, Mark]

    @property
    def total(self) -> float:
        return self.run.claims.get(self.grade, math.nan)

    def against(self, found: float) -> Iterator[Finding]:
        total = self.total
        # A header may have been rounded.
        slack = 0.5 * 10.0 ** -max(len(repr(total).partition(".")[2]), 3) + 1e-6 * abs(total)
        scales = (1, 100) if self.run.claims_may_be_percentages and total > 1 else (1,)
        if all(abs(total - scale * found) > slack for scale in scales):
            message = (
                f"the header of {self.run.path.name} gives {self.model} {total:.4g} for {str(self.grade)!r}, but "
                f"its samples give {found:.4g}. The scores here come from the samples."
            )
            yield Finding("header-disagrees", "warning", message)

    def against_mean(self) -> Iterator[Finding]:
        marks = self.marks.values()
        mean = fmean([mark.value for mark in marks], [mark.size for mark in marks])
        return self.against(OF_LIKELIHOODS[self.metric](mean) if self.metric in OF_LIKELIHOODS else mean)


class Logs(Table):
    """What is left of logs once their items are columns.

    Totals that are means are checked here. It takes a metric to check the others, so they wait in ``unchecked``.
    """

    def __init__(self, rows: int, metric: str, claims: Sequence[Claim], findings: Sequence[Finding]) -> None:
        claims = [claim for claim in claims if math.isfinite(claim.total)]
        self.metrics, self.unchecked = (metric,), claims if metric in OF_PAIRS else []
        doubts = [found for claim in claims if metric not in OF_PAIRS for found in claim.against_mean()]
        super().__init__((), rows, [].__getitem__, "the logs", [*findings, *doubts])
