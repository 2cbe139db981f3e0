"""Sums of a confusion table with any number of classes, kept as three per class.

Leaving a unit out changes only the classes that it touches, so the cost does not grow with the classes.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from copy import copy
from functools import cached_property
from typing import NamedTuple

import numpy as np

from trueerror.stats.arrays import Array
from trueerror.stats.bins import Bins, compact
from trueerror.stats.jackknife import Block
from trueerror.stats.layout import Layout
from trueerror.stats.totals import Totals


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


class TableTotals(Totals):
    """``credit`` is how far each row counts as a hit, from 0 to 1; by default, whether it is right."""

    def __init__(
        self, truth: Array, pred: Array, classes: int, layout: Layout, credit: Array | None = None
    ) -> None:
        super().__init__(layout)
        self.classes = classes
        self._truth, self._pred = truth, pred
        self._credit = truth == pred if credit is None else credit
        self._known_terms: dict[TableFormula, tuple[Array, Array]] = {}
        self._size = layout.slices.count * classes
        self._first_cell = self._first_cells(layout.slices)
        # Hits, actual rows and called rows of each slice and class, shaped (3, slices * classes).
        if layout.groups is None:
            self.counts = self._count(self._first_cell + truth, self._first_cell + pred, self._size)
        else:
            _, cells, own = self._by_group
            self.counts = np.stack([np.bincount(cells, line, self._size) for line in own])

    def with_counts(self, counts: Array) -> TableTotals:
        """The same rows against other totals, such as totals with pseudo-rows."""
        other = copy(self)
        other.counts, other._spreads, other._known_terms = counts, {}, {}
        return other

    def per_slice(self, cells: Array) -> Array:
        return cells.reshape(*cells.shape[:-1], -1, self.classes)

    @cached_property
    def typical_weight(self) -> Array | float:
        """The weight of a typical row of each slice and class, counting heavy rows more."""
        weights, actual = self.layout.weights, self.counts[1]
        if weights is None:
            return 1.0
        squares = np.bincount(self._first_cell + self._truth, self.layout.weigh(weights), self._size)
        return self.per_slice(np.where(actual > 0, squares / actual, 1.0))

    def value(self, formula: TableFormula) -> Array:
        return formula.combine(*self._term_sums(formula)[1])

    def gradient(self, formula: TableFormula) -> Array:
        """The score's slope in each of the counts, shaped (3, slices, classes)."""
        step = 1e-4 * np.maximum(self.counts[1] * 1e-3, np.ravel(self.typical_weight))
        terms, sums = self._term_sums(formula)
        moved = self.counts[:, None] + np.eye(3)[..., None] * step
        change = self._terms(formula, moved, np.arange(self._size)) - terms[:, None]
        rise = formula.combine(*(sums[:, None, :, None] + self.per_slice(change)))
        return (rise - formula.combine(*sums)[:, None]) / self.per_slice(step)

    def without_rows(self, formula: TableFormula) -> Iterator[Block]:
        terms, sums = self._term_sums(formula)
        value = formula.combine(*sums)
        for rows, block in self.layout.distinct_blocks:
            truth, pred = self._truth[rows], self._pred[rows]
            first = self._first_cells(block.slices)
            # A row takes from two cells: its true class and, when it is wrong, the class it was called.
            cells = np.stack([first + truth, first + pred])
            own = np.zeros((3, *cells.shape))
            hit, actual, called = own
            hit[0], actual[0], called[0], called[1] = self._credit[rows], 1.0, truth == pred, truth != pred
            if block.weights is not None:
                own *= block.weights
            change = self._terms(formula, self.counts.take(cells, 1) - own, cells) - terms.take(cells, 1)
            rest = block.slices.at(sums) + change[:, 0] + change[:, 1]
            yield Block(formula.combine(*rest) - block.slices.at(value), block.slices, block.counts)

    def without_groups(self, formula: TableFormula) -> Iterator[Block]:
        terms, sums = self._term_sums(formula)
        groups, cells, own = self._by_group
        slices = self.layout.group_slices
        change = self._terms(formula, self.counts.take(cells, 1) - own, cells) - terms.take(cells, 1)
        rest = slices.at(sums) + np.stack([np.bincount(groups, line, slices.size) for line in change])
        yield Block(formula.combine(*rest) - slices.at(formula.combine(*sums)), slices)

    @cached_property
    def _by_group(self) -> tuple[Array, Array, Array]:
        """The group, the cell and the three counts of every class that a group touches."""
        assert self.layout.groups is not None
        count = self.layout.groups.count
        first = self.layout.groups.at(np.arange(count) * self.classes)
        pairs, places = compact(
            np.concatenate([first + self._truth, first + self._pred]), count * self.classes
        )
        groups, codes = np.divmod(pairs, self.classes)
        cells = self._first_cells(self.layout.group_slices[groups]) + codes
        return groups, cells, self._count(places[: first.size], places[first.size :], pairs.size)

    def _first_cells(self, slices: Bins) -> Array:
        """For each item, the cell of its slice's first class. The other classes follow it."""
        return slices.at(np.arange(0, self._size, self.classes))

    def _count(self, true_cells: Array, called_cells: Array, size: int) -> Array:
        mass = self.layout.mass
        hits = np.bincount(true_cells, self.layout.weigh(self._credit), size)
        return np.array([hits, np.bincount(true_cells, mass, size), np.bincount(called_cells, mass, size)])

    def _terms(self, formula: TableFormula, counts: Array, cells: Array) -> Array:
        return np.array(
            formula.terms(ClassCounts(counts[0], counts[1], counts[2], cells % self.classes)), float
        )

    def _term_sums(self, formula: TableFormula) -> tuple[Array, Array]:
        if formula not in self._known_terms:
            terms = self._terms(formula, self.counts, np.arange(self._size))
            self._known_terms[formula] = terms, self.per_slice(terms).sum(-1)
        return self._known_terms[formula]
