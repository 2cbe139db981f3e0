"""Sums of a confusion table with any number of classes, kept as three per class.

Leaving a unit out changes only the classes that it touches, so the cost does not grow with the classes.
Nor does memory grow as slices times classes: where those are many, only the pairs that occur have a cell.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from copy import copy
from typing import NamedTuple

import numpy as np

from trueerror.stats.arrays import Array
from trueerror.stats.bins import Bins, SortedBins, compact
from trueerror.stats.cached import cached
from trueerror.stats.jackknife import Block
from trueerror.stats.layout import Layout
from trueerror.stats.totals import Totals

# Up to so many pairs of a slice and a class, each has a cell, which is quicker to find.
_FEW_CELLS = 50_000
# With so many rows of each kind on average, a row's leave-one-out value is looked up.
_MANY_ALIKE = 100


class ClassCounts(NamedTuple):
    """Of one class: rows rightly called, rows truly in it, rows called it, and its code."""

    hit: Array
    actual: Array
    called: Array
    code: Array


class TableFormula(NamedTuple):
    """``combine`` receives each of the ``terms`` summed over the classes."""

    terms: Callable[[ClassCounts], tuple[Array, ...]]
    combine: Callable[..., Array]


class TableCells:
    """The pairs of a slice and a class that are counted, slice by slice."""

    def __init__(self, slices: Bins, classes: int, *codes: Array) -> None:
        self._classes, space = classes, slices.count * classes
        self._keys: Array | None = None
        # How many classes each cell stands for.
        self.width: Array | float = 1.0
        if space <= max(_FEW_CELLS, 2 * slices.size):
            keys = np.arange(space)
        else:
            keys = np.unique(np.concatenate([self.of(slices, own) for own in codes]))
            # In a slice of one class, one more cell stands for all the others, which a mistake could call.
            lone = np.flatnonzero(np.bincount(keys // classes, minlength=slices.count) < 2) * classes
            others = lone + np.isin(lone, keys)
            keys = self._keys = np.union1d(keys, others)
            self.width = np.where(np.isin(keys, others), classes - 1.0, 1.0)
        self.size, self.codes = keys.size, keys % classes
        self.slices = (
            Bins(keys.size) if slices.count == 1 else SortedBins(keys.size, keys // classes, slices.count)
        )
        self._starts = np.searchsorted(keys, np.arange(0, space, classes))

    def of(self, slices: Bins, codes: Array) -> Array:
        """The cell of each item, from its slice and its class."""
        keys = slices.at(np.arange(slices.count) * self._classes) + codes
        return keys if self._keys is None else np.searchsorted(self._keys, keys)

    def sum(self, values: Array) -> Array:
        """Over the classes of each slice, along the last axis."""
        return np.add.reduceat(values * self.width, self._starts, axis=-1)

    def min(self, values: Array) -> Array:
        return np.minimum.reduceat(values, self._starts)

    def sum_at_each(self, values: Array) -> Array:
        """For each cell, the sum over its slice."""
        return self.slices.at(self.sum(values))


class TableTotals(Totals):
    """``credit`` is how far each row counts as a hit, from 0 to 1; by default, whether it is right."""

    def __init__(
        self, truth: Array, pred: Array, classes: int, layout: Layout, credit: Array | None = None
    ) -> None:
        super().__init__(layout)
        self.classes = classes
        self._truth, self._pred = truth, pred
        self._gives_credit = credit is not None
        self._credit = truth == pred if credit is None else credit
        self._known_terms: dict[TableFormula, tuple[Array, Array]] = {}
        self.cells = cells = TableCells(layout.slices, classes, truth, pred)
        # Hits, actual rows and called rows of each cell, shaped (3, cells).
        if layout.groups is None:
            self.counts = self._count(
                cells.of(layout.slices, truth), cells.of(layout.slices, pred), cells.size
            )
        else:
            _, places, own = self._by_group
            self.counts = np.stack([np.bincount(places, line, cells.size) for line in own])

    def with_counts(self, counts: Array) -> TableTotals:
        """The same rows against other totals, such as totals with pseudo-rows."""
        other = copy(self)
        other.counts, other._spreads, other._known_terms = counts, {}, {}
        return other

    @cached
    def typical_weight(self) -> Array | float:
        """The weight of a typical row of each slice and class, counting heavy rows more."""
        weights, actual = self.layout.weights, self.counts[1]
        if weights is None:
            return 1.0
        squares = np.bincount(
            self.cells.of(self.layout.slices, self._truth), self.layout.weigh(weights), self.cells.size
        )
        return np.where(actual > 0, squares / actual, 1.0)

    def value(self, formula: TableFormula) -> Array:
        return formula.combine(*self._term_sums(formula)[1])

    def gradient(self, formula: TableFormula) -> Array:
        """The score's slope in each of the counts, shaped (3, cells)."""
        step = 1e-4 * np.maximum(self.counts[1] * 1e-3, self.typical_weight)
        terms, sums = self._term_sums(formula)
        moved = self.counts[:, None] + np.eye(3)[..., None] * step
        change = self._terms(formula, moved, slice(None)) - terms[:, None]
        rise = formula.combine(*(self.cells.slices.at(sums)[:, None] + change))
        return (rise - self.cells.slices.at(formula.combine(*sums))) / step

    def without_rows(self, formula: TableFormula) -> Iterator[Block]:
        layout, classes = self.layout, self.classes
        shape = layout.slices.count, classes, classes
        if (
            layout.mass is not None
            or self._gives_credit
            or _MANY_ALIKE * math.prod(shape) > layout.slices.size
        ):
            for rows, block in layout.distinct_blocks:
                shifts = self._shifts(formula, self._truth[rows], self._pred[rows], self._credit[rows], block)
                yield Block(shifts, block.slices, block.counts)
            return
        # Rows with the same slice and classes move the score alike, so each kind is left out only once.
        codes, truth, pred = np.indices(shape).reshape(3, -1)
        kinds = Layout(Bins(codes.size, codes, shape[0]))
        of_kinds = self._shifts(formula, truth, pred, truth == pred, kinds)
        for rows, block in layout.distinct_blocks:
            cells = self.cells.of(block.slices, self._truth[rows])
            yield Block(of_kinds.take(cells * classes + self._pred[rows]), block.slices)

    def _shifts(
        self, formula: TableFormula, truth: Array, pred: Array, credit: Array, block: Layout
    ) -> Array:
        terms, sums = self._term_sums(formula)
        # A row takes from two cells: its true class and, when it is wrong, the class it was called.
        cells = np.stack([self.cells.of(block.slices, truth), self.cells.of(block.slices, pred)])
        own = np.zeros((3, *cells.shape))
        hit, actual, called = own
        hit[0], actual[0], called[0], called[1] = credit, 1.0, truth == pred, truth != pred
        if block.weights is not None:
            own *= block.weights
        change = self._terms(formula, self.counts.take(cells, 1) - own, cells) - terms.take(cells, 1)
        rest = block.slices.at(sums) + change[:, 0] + change[:, 1]
        return formula.combine(*rest) - block.slices.at(formula.combine(*sums))

    def without_groups(self, formula: TableFormula) -> Iterator[Block]:
        terms, sums = self._term_sums(formula)
        groups, cells, own = self._by_group
        slices = self.layout.group_slices
        change = self._terms(formula, self.counts.take(cells, 1) - own, cells) - terms.take(cells, 1)
        rest = slices.at(sums) + np.stack([np.bincount(groups, line, slices.size) for line in change])
        yield Block(formula.combine(*rest) - slices.at(formula.combine(*sums)), slices)

    @cached
    def _by_group(self) -> tuple[Array, Array, Array]:
        """The group, the cell and the three counts of every class that a group touches."""
        assert self.layout.groups is not None
        count = self.layout.groups.count
        first = self.layout.groups.at(np.arange(count) * self.classes)
        pairs, places = compact(
            np.concatenate([first + self._truth, first + self._pred]), count * self.classes
        )
        groups, codes = np.divmod(pairs, self.classes)
        cells = self.cells.of(self.layout.group_slices[groups], codes)
        return groups, cells, self._count(places[: first.size], places[first.size :], pairs.size)

    def _count(self, true_cells: Array, called_cells: Array, size: int) -> Array:
        mass = self.layout.mass
        hits = np.bincount(true_cells, self.layout.weigh(self._credit), size)
        return np.array([hits, np.bincount(true_cells, mass, size), np.bincount(called_cells, mass, size)])

    def _terms(self, formula: TableFormula, counts: Array, cells: slice | Array) -> Array:
        return np.array(
            formula.terms(ClassCounts(counts[0], counts[1], counts[2], self.cells.codes[cells])), float
        )

    def _term_sums(self, formula: TableFormula) -> tuple[Array, Array]:
        if formula not in self._known_terms:
            terms = self._terms(formula, self.counts, slice(None))
            self._known_terms[formula] = terms, self.cells.sum(terms)
        return self._known_terms[formula]
