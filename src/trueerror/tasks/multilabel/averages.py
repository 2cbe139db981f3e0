"""A mean over labels: its value with each unit left out, and its interval.

A label's score is hits over trials. Every array of them has one value for each cell: a label in a slice.
"""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from scipy.special import ndtri

from trueerror.stats.arrays import Array
from trueerror.stats.bins import Bins
from trueerror.stats.intervals.rules import Limits, design_effect
from trueerror.stats.jackknife import Block
from trueerror.stats.layout import Layout
from trueerror.stats.totals import Totals

# What is left of a sum of weights, once all of them are taken away, is rounding below this share of it.
_ROUNDING = 1e-11


class Shares(NamedTuple):
    """``support`` is the rows that truly have the label."""

    hits: Array
    trials: Array
    support: Array


@dataclass(frozen=True)
class LabelMean:
    """A label whose score is undefined has no say."""

    # Which score of a label, as the totals know it.
    score: Any
    by_support: bool = False
    # For each slice, how many pseudo-rows that are hits, and as many that are misses, each label gets.
    pseudo_rows: tuple[float, ...] = ()


class Cells(NamedTuple):
    """The shares with every unit in, and the mass of pseudo-rows on each side, or None."""

    whole: Shares
    added: Array | None
    by_support: bool

    def take(self, cells: Array | slice) -> Cells:
        whole = Shares(*(own[cells] for own in self.whole))
        return Cells(whole, None if self.added is None else self.added[cells], self.by_support)

    def terms(self, rest: Shares) -> Array:
        """What each cell adds above and below the line of the mean, when ``rest`` is left of it."""
        if self.added is None:
            counts, score = rest.trials > _ROUNDING * self.whole.trials, rest.hits / rest.trials
        else:
            counts, score = self.whole.trials > 0, (rest.hits + self.added) / (rest.trials + 2 * self.added)
        say = np.where(counts, rest.support if self.by_support else 1.0, 0.0)
        return np.stack(np.broadcast_arrays(np.where(counts, score * say, 0.0), say))


class LabelTotals(Totals):
    def __init__(self, layout: Layout, labels: Array, slices: Bins) -> None:
        """``labels`` and ``slices`` say which each cell is of."""
        super().__init__(layout)
        self.labels, self.slices = labels, slices
        self._shifts: dict[tuple[LabelMean, bool], Array] = {}

    @abstractmethod
    def shares(self, score: Any) -> Shares: ...

    @abstractmethod
    def typical_weight(self) -> Array | float:
        """Of the rows in each cell, counting heavy rows more."""

    @abstractmethod
    def changes(self, score: Any, cells: Cells, grouped: bool) -> Array:
        """How the sums of the two terms move without each row or group, shaped (2, units)."""

    def cells(self, formula: LabelMean) -> Cells:
        added = None
        if formula.pseudo_rows:
            added = self.slices.at(np.array(formula.pseudo_rows)) * self.typical_weight()
            added = np.broadcast_to(added, self.labels.shape)
        return Cells(self.shares(formula.score), added, formula.by_support)

    def value(self, formula: LabelMean) -> Array:
        cells = self.cells(formula)
        total, say = self.slices.sum(cells.terms(cells.whole))
        return np.asarray(total / say)

    def without_rows(self, formula: LabelMean) -> Iterator[Block]:
        shifts = self._left_out(formula, grouped=False)
        return (Block(shifts[rows], block.slices) for rows, block in self.layout.blocks)

    def without_groups(self, formula: LabelMean) -> Iterator[Block]:
        yield Block(self._left_out(formula, grouped=True), self.layout.group_slices)

    def _left_out(self, formula: LabelMean, grouped: bool) -> Array:
        if (formula, grouped) not in self._shifts:
            cells, units = self.cells(formula), self.layout.group_slices if grouped else self.layout.slices
            total, say = units.at(self.slices.sum(cells.terms(cells.whole)))
            more_total, more_say = self.changes(formula.score, cells, grouped)
            shifts = (more_total - more_say * (total / say)) / (say + more_say)
            self._shifts[formula, grouped] = np.where(say + more_say > _ROUNDING * say, shifts, np.nan)
        return self._shifts[formula, grouped]


def smoothed_labels(totals: LabelTotals, formula: LabelMean, tail: float) -> Limits:
    """The jackknife around the mean of scores that each have pseudo-rows, q squared of them in all."""
    slices, trials, typical = totals.slices, totals.shares(formula.score).trials, totals.typical_weight()
    labels = np.maximum(slices.sum(trials > 0), 1.0)

    def smoothed(rows: Array) -> LabelMean:
        return replace(formula, pseudo_rows=tuple((rows / (2 * labels)).tolist()))

    effect, q = design_effect(totals, smoothed(ndtri(tail) ** 2), tail)
    smooth = smoothed(effect * q * q)
    rows, cells = totals.by_row(smooth), totals.cells(smooth)
    assert cells.added is not None

    # The pseudo-rows are not among the rows to leave out, so their variance comes from the score's slopes.
    size, say = trials + 2 * cells.added, cells.terms(cells.whole)[1]
    score, part = (cells.whole.hits + cells.added) / size, say / slices.at(slices.sum(say))
    pseudo = slices.sum(cells.added * typical * (score**2 + (1 - score) ** 2) * (part / size) ** 2)
    half = np.where(rows.spread.blind, np.inf, q * np.sqrt(effect * (rows.spread.variance + pseudo)))
    support = 1 / slices.sum(np.where(trials > 0, part**2 * typical / trials, 0.0))
    support = np.minimum(support, totals.layout.rows) / effect
    return Limits(rows.value - half, rows.value + half, "smoothed_labels", support)
