"""A method's mean over runs on the same rows, after Obuchowski and Rockette. Arrays have a value per slice."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from trueerror.stats.added import Part, added_critical, total_variance
from trueerror.stats.arrays import Array
from trueerror.stats.bins import SortedBins
from trueerror.stats.jackknife import Block, Jackknife, Spread, paired_spread

METHOD = "obuchowski_rockette"
MOST_RUNS = 10_000


def of_replicates(replicates: Array) -> Jackknife:
    """A bootstrap's scores, shaped (resamples, slices), as shifts whose jackknife variance is their own."""
    count, defined = len(replicates), np.isfinite(replicates)
    centre = np.where(defined, replicates, 0.0).sum(axis=0) / defined.sum(axis=0)
    shifts = np.where(defined, replicates - centre, 0.0) / np.sqrt(defined.sum(axis=0) - 1)
    block = Block(shifts.T.ravel(), SortedBins.of_sizes(np.full(centre.size, count)))
    return Jackknife(centre, lambda: [block], np.abs(centre))


def rescaled(jackknife: Jackknife, error: Array) -> Jackknife:
    """The same pattern of shifts, with this standard error."""
    times = np.nan_to_num(error / np.sqrt(jackknife.spread.variance), posinf=0.0)
    blocks = [own._replace(shifts=own.shifts * own.slices.at(times)) for own in jackknife.blocks()]
    return Jackknife(jackknife.value, lambda: blocks, np.abs(jackknife.value))


class MeanRun(NamedTuple):
    """The mean of some runs. A fixed model is the mean of one."""

    # Each unit's leave-one-out values, averaged over the runs.
    jackknife: Jackknife
    # The part of their variance that the runs do not share, which the spread between runs already holds.
    unshared: Array
    between: Part
    # How much the averaging takes off a single run's standard error.
    steadied: Array

    @classmethod
    def of(cls, runs: Sequence[Jackknife], values: Array) -> MeanRun:
        count, nothing = len(runs), np.zeros(values.shape[1:])
        if count == 1:
            return cls(runs[0], nothing, Part(nothing, nothing + np.inf), nothing)
        # Kept, so that each gap costs one subtraction and not another pass over every run.
        blocks = [
            own[0]._replace(shifts=sum(block.shifts for block in own) / count)
            for own in zip(*(run.blocks() for run in runs), strict=True)
        ]
        mean = Jackknife(values.mean(axis=0), lambda: blocks, np.max([run.scale for run in runs], axis=0))
        singles, averaged = np.array([run.spread.variance for run in runs]), mean.spread.variance
        between = np.where(np.ptp(values, axis=0) == 0, 0.0, values.var(axis=0, ddof=1) / count)
        return cls(
            mean,
            np.maximum(singles.mean(axis=0) - averaged, 0.0) / (count - 1),
            Part(between, nothing + count - 1),
            np.maximum(np.sqrt(singles).mean(axis=0) - np.sqrt(averaged), 0.0),
        )

    @property
    def spread(self) -> Spread:
        return _shared(self.jackknife.spread, self.unshared).plus(self.between)


def _shared(by_unit: Spread, unshared: Array) -> Spread:
    """The mean covariance of two different runs: what new rows would do to all of them alike."""
    return by_unit._replace(variance=np.maximum(by_unit.variance - unshared, 0.0))


def gap_spread(means: Sequence[MeanRun], first: Array, second: Array) -> Spread:
    """Of ``first - second``, for each pair of positions in ``means``. The runs of two methods are not paired."""
    by_unit = paired_spread([mean.jackknife for mean in means], first, second)
    unshared, variance, df = np.array([(mean.unshared, *mean.between) for mean in means]).swapaxes(0, 1)
    shared = _shared(by_unit, unshared[first] + unshared[second])
    return shared.plus(*(Part(variance[side], df[side]) for side in (first, second)))


class Sources(NamedTuple):
    """The variance of a mean or of a gap, by what would shrink it."""

    rows: float
    # For each method: what only more runs would shrink, what more of either would, and its runs.
    methods: Sequence[tuple[float, float, int]]

    def error(self) -> float:
        return float(np.sqrt(total_variance(self._parts())))

    def margin(self, tail: float) -> float:
        """Half the interval's width."""
        return float(added_critical(self._parts(), tail)) * self.error()

    def with_rows(self, times: float) -> Sources:
        return Sources(
            self.rows / times, [(own, either / times, count) for own, either, count in self.methods]
        )

    def with_runs(self, runs: int | None = None) -> Sources:
        """With so many runs of each method, or else twice as many as it has."""
        methods = [(own * count, either * count, runs or 2 * count) for own, either, count in self.methods]
        return Sources(self.rows, [(own / count, either / count, count) for own, either, count in methods])

    def runs_for(self, margin: float, tail: float) -> int | None:
        """The fewest runs of each method that give this margin, if any number within reason does."""
        counts = range(2, MOST_RUNS + 1)
        place = bisect_left(counts, True, key=lambda runs: self.with_runs(runs).margin(tail) <= margin)
        return counts[place] if place < len(counts) else None

    def _parts(self) -> list[Part]:
        between = (Part(np.array(own + either), np.array(count - 1.0)) for own, either, count in self.methods)
        return [Part(np.array(self.rows), np.array(np.inf)), *between]
