"""The default interval rules for scores made of sums. docs/methods gives their measured coverage."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

import numpy as np
from scipy.special import ndtri

from trueerror.stats.arrays import Array
from trueerror.stats.intervals import proportions
from trueerror.stats.student import t_quantile
from trueerror.stats.tables import TableFormula, TableTotals
from trueerror.stats.totals import Formula, RowTotals, Statistics, Totals

_MANY_CLASSES = 10
# With fewer independent units than this, every interval is rough.
FEW_UNITS = 30


class Limits(NamedTuple):
    low: Array
    high: Array
    method: str
    # How many independent observations the score rests on.
    support: Array
    # Degrees of freedom of a loss, which tell when a few units dominate it.
    df: Array | None = None
    # A bootstrap's scores, shaped (resamples, slices).
    replicates: Array | None = None


class IntervalRule(Protocol):
    def __call__(self, totals: Any, formula: Any, tail: float, /) -> Limits:
        """``tail`` is 0.975 for a 95% interval."""


def _same(value: Array) -> Array:
    return value


def design_effect(
    totals: Totals, formula: Any, tail: float, counted: Callable[[], Array | float] = lambda: 1.0
) -> tuple[Array, Array]:
    """How many rows are worth one independent row, and the critical value to use.

    Where the rows show no variation to measure, as with a perfect score, each group counts as a single
    observation. ``counted`` marks the rows that the score is about.
    """
    layout = totals.layout
    if layout.design.is_independent:
        return np.ones(layout.slices.count), np.full(layout.slices.count, ndtri(tail))
    # In this order, since a design that reads each row finds the rows' own spread in the same pass.
    by_design, by_row = totals.spread(formula), totals.by_row(formula).spread
    effect = by_design.variance / by_row.variance
    unknown = (by_row.variance == 0) | by_design.blind
    if unknown.any():
        rows = counted()
        effect = np.where(unknown, layout.effective_rows(rows) / layout.effective_groups(rows), effect)
    single = layout.design.changes_nothing(layout.rows)
    return np.where(single, 1.0, np.fmax(effect, 1.0)), np.where(
        single, ndtri(tail), by_design.critical(tail)
    )


def effective_size(totals: RowTotals, share: Formula, trials: Formula, tail: float) -> tuple[Array, Array]:
    """How many independent trials a share rests on, and the critical value to use."""
    layout = totals.layout

    def counted() -> Array | float:
        return trials(totals.statistics(slice(None)))

    size = trials(totals.total)
    if layout.weights is not None:
        # Kish's size guards against heavy rows that happened to agree; the jackknife, against those that did not.
        p, kish = totals.value(share), layout.effective_rows(counted())
        size = np.fmin(kish, p * (1 - p) / totals.by_row(share).spread.variance)
        size = np.where(size > 0, size, kish)
    effect, q = design_effect(totals, share, tail, counted)
    return size / effect, q


@dataclass(frozen=True)
class Proportion:
    """Agresti-Coull for successes over trials, on the effective number of trials."""

    successes: Formula
    trials: Formula
    # A rising map from the share to the score, such as Jaccard's index to F1.
    then: Callable[[Array], Array] = _same
    # Whether the trials depend on the truth alone, so that two models meet on the same ones.
    paired: bool = False

    def share(self, sums: Statistics) -> Array:
        return self.successes(sums) / self.trials(sums)

    def score(self, sums: Statistics) -> Array:
        return self.then(self.share(sums))

    @property
    def is_plain(self) -> bool:
        return self.then is _same

    def __call__(self, totals: RowTotals, _: Formula, tail: float, method: str = "agresti_coull") -> Limits:
        size, q = effective_size(totals, self.share, self.trials, tail)
        low, high = proportions.METHODS[method](np.minimum(totals.value(self.share), 1.0), size, q)
        return Limits(self.then(low), self.then(high), method, size)


def smoothed_table(totals: TableTotals, formula: TableFormula, tail: float) -> Limits:
    """The jackknife around a table with one right and one wrong pseudo-row for each class."""
    effect, q = design_effect(totals, formula, tail)
    cells, (_, actual, called) = totals.cells, totals.counts
    # A class that the rows never mention takes no part, unless that leaves nothing to be wrong about.
    seen = (actual > 0) | (called > 0)
    seen |= cells.sum_at_each(seen) < 2
    occurs, others = actual > 0, cells.sum_at_each(seen) - 1
    copies = cells.slices.at(effect * q * q) / (2 * np.maximum(cells.sum_at_each(occurs), 2)) * occurs
    added = copies * totals.typical_weight
    wrongly_called = seen * (cells.sum_at_each(added) - added) / others
    smooth = totals.with_counts(totals.counts + np.array([added, 2 * added, added + wrongly_called]))

    # The pseudo-rows are not among the rows to leave out, so their variance comes from the score's slopes.
    by_hit, by_actual, by_called = smooth.gradient(formula)
    by_called = np.where(seen, by_called, 0.0)
    right = by_hit + by_actual + by_called
    wrong = by_actual + (cells.sum_at_each(by_called) - by_called) / others
    pseudo = cells.sum(np.where(occurs, added * totals.typical_weight * (right * right + wrong * wrong), 0.0))
    rows = smooth.by_row(formula)
    half = q * np.sqrt(effect * (rows.spread.variance + pseudo))
    rarest = cells.min(np.where(occurs, actual / totals.typical_weight, np.inf))
    low, high = rows.value - half, rows.value + half
    if totals.classes > _MANY_CLASSES:
        # A mean over many small classes has a bias that, unlike its error, does not shrink with their number.
        bias = rows.spread.bias
        low, high = np.minimum(low, low - bias), np.maximum(high, high - bias)
    return Limits(low, high, "smoothed_table", rarest / effect)


@dataclass(frozen=True)
class Loss:
    """The jackknife on the log scale, reaching further up where the losses are skewed."""

    # The positive quantity that the rule works on, where that is not the score, and the map back.
    of: Formula | None = None
    then: Callable[[Array], Array] = _same

    def __call__(self, totals: RowTotals, formula: Formula, tail: float) -> Limits:
        value, spread = totals.value(self.of or formula), totals.spread(self.of or formula)
        q, relative = spread.critical(tail), np.sqrt(spread.variance) / value
        # The first term of the Cornish-Fisher expansion for a t statistic.
        stretch = np.maximum(spread.skew, 0.0) * (2 * ndtri(tail) ** 2 + 1) / 6
        # With no error seen, or only a few units that are all alike, there is no scale for an error.
        unknown = (value <= 0) | spread.blind | ((spread.variance == 0) & (totals.layout.units < FEW_UNITS))
        a = self.then(np.where(unknown, 0.0, value * np.exp(-q * relative)))
        b = self.then(np.where(unknown, np.inf, value * np.exp((q + stretch) * relative)))
        return Limits(np.minimum(a, b), np.maximum(a, b), "log_jackknife", totals.layout.units, spread.df)


@dataclass(frozen=True)
class BoundedMean:
    """A t interval with pseudo-rows at both ends of the scale, for a bad case that the sample missed."""

    low: float = 0.0
    high: float = 1.0

    def __call__(self, totals: RowTotals, formula: Formula, tail: float) -> Limits:
        effect, q = design_effect(totals, formula, tail)
        rows, span = totals.layout.effective_rows(), self.high - self.low
        q = np.maximum(q, t_quantile(np.maximum(rows - 1, 1.0), tail))
        mean = (totals.value(formula) - self.low) / span
        low, high = padded_t(mean, totals.by_row(formula).spread.variance / span**2, rows, q, effect)
        return Limits(self.low + span * low, self.low + span * high, "bounded_t", rows / effect)


def padded_t(
    mean: Array, variance: Array, rows: Array, q: Array, effect: Array | float = 1.0
) -> proportions.Bounds:
    """Limits for a mean between 0 and 1, from its variance over independent rows, with pseudo-rows at both ends."""
    added = effect * q * q / 4
    size = rows + 2 * added
    centre = (mean * rows + added) / size
    squares = (
        variance * rows * (rows - 1) + rows * (mean - centre) ** 2 + added * (centre**2 + (1 - centre) ** 2)
    )
    half = q * np.sqrt(effect * squares / (size * (size - 1)))
    return np.maximum(centre - half, 0.0), np.minimum(centre + half, 1.0)
