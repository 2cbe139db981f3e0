"""For rows that follow each other in time: the score in windows, and how much the series is worth."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np

from trueerror.data.rows import Dataset, Slices
from trueerror.results.digits import counted
from trueerror.results.finding import Finding
from trueerror.results.series import OverTime
from trueerror.scoring.estimators import Median, Sums
from trueerror.scoring.evidence import Evidence
from trueerror.scoring.samples import Samples
from trueerror.scoring.score import Score
from trueerror.scoring.thinning import spaced
from trueerror.stats.serial.design import Serial, Worth

FEW_STEPS = 20
_MOST_WINDOWS, _MOST_ROWS = 60, 20_000
# Right or wrong takes more rows than an amount does to make a score.
_ROWS_A_WINDOW = {True: 7, False: 30}


def _worth(found: Score) -> Worth:
    """From the jackknife behind the score, where there is one."""
    sample, estimator = found.sample, found.measure.rule.estimator
    if isinstance(design := sample.layout.design, Serial) and not np.isnan(found.value[0]):
        if isinstance(estimator, Sums):
            return design.worth(sample.totals(estimator.tally), estimator.formula)
        if isinstance(estimator, Median):
            return design.worth(sample.totals(estimator.tally), None)
    return Worth(np.nan, np.nan)


def over_time(dataset: Dataset, main: Mapping[str, Score]) -> tuple[OverTime, ...]:
    if not isinstance(design := dataset.design, Serial):
        return ()
    clock, first = design.clock, next(iter(main.values()))
    size, steps = len(first.sample.rows), clock.times.size
    rows = spaced(size, min(size, _MOST_ROWS))
    most = max(rows.size // _ROWS_A_WINDOW[first.sample.rows.holds_amounts], 2)
    # Whole weeks, say, so that no window is worse only for holding more weekends.
    season = clock.grid.season or 1
    length = max(round(steps / min(most, _MOST_WINDOWS)), 1)
    length = round(length / season) * season if length >= season else length
    # The steps left over join the last window.
    used, codes = np.unique(
        np.minimum(design.own(clock.steps)[rows] // length, steps // length - 1), return_inverse=True
    )
    starts = [clock.label(window * length) for window in used.tolist()]
    windows = Slices(codes, tuple({clock.name: start} for start in starts))
    samples = Samples.of(replace(replace(dataset, slices=None).take(rows), slices=windows), sliced=True).whole
    return tuple(
        OverTime(
            name,
            _worth(own).rows,
            rows.size,
            starts,
            [np.nan] * used.size if own.estimator is None else own.measure.rule.value(samples[name]).tolist(),
        )
        for name, own in main.items()
    )


def short_series(evidence: Evidence) -> Iterator[Finding]:
    if not isinstance(design := evidence.dataset.design, Serial):
        return
    steps = design.clock.times.size
    worth = np.fmin.reduce([steps, *(_worth(own).steps for own in evidence.scores[0].values())])
    if worth < FEW_STEPS:
        slow = f", and its errors change so slowly that they count as about {max(worth, 1):.0f}" * (
            round(worth) < steps
        )
        message = (
            f"the series has {counted(steps, 'time step')}{slow}. With fewer than {FEW_STEPS}, the intervals are rough "
            "and can be too narrow. A longer period helps; more rows at the same times do not."
        )
        yield Finding("short-series", "warning", message)
