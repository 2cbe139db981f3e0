"""Each label's true positives, false positives and false negatives.

Leaving a unit out changes only the labels that it has or is given, so the cost does not grow with the labels.
"""

from __future__ import annotations

from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from trueerror.scoring.tally import Sample
from trueerror.stats.arrays import Array
from trueerror.stats.bins import Bins, compact
from trueerror.stats.layout import Layout
from trueerror.tasks.multilabel import sparse
from trueerror.tasks.multilabel.averages import Cells, LabelTotals, Shares
from trueerror.tasks.multilabel.sets import FN, FP, TP, LabelSets, sets_of

# The codes of outcomes run below this.
_KINDS = 4


class Overlap(NamedTuple):
    """The score TP / (TP + ``fp`` x FP + ``fn`` x FN), as precision, recall, F-scores and Jaccard's index all are."""

    fp: float
    fn: float

    def shares(self, counts: Array) -> Shares:
        """``counts`` has the outcomes along its last axis."""
        tp, fp, fn = counts[..., TP], counts[..., FP], counts[..., FN]
        return Shares(tp, tp + self.fp * fp + self.fn * fn, tp + fn)


class LabelCounts(LabelTotals):
    def __init__(self, sets: LabelSets, layout: Layout) -> None:
        outcomes, count, width = sets.outcomes, layout.slices.count, sets.width
        codes, cells = layout.slices.codes, outcomes.indices
        if codes is not None:
            cells = sparse.per_entry(outcomes, codes.astype(np.int64) * width) + cells
        if codes is None or sets.always is not None:
            used = np.arange(count * width)
        else:
            used, cells = compact(cells, count * width)
        self._sets, self._cell_of_entry = sets, cells
        slices = Bins(used.size) if codes is None else Bins(used.size, used // width, count)
        super().__init__(layout, used % width, slices)
        # For each row, a 1 in the column of each of its cells' outcomes.
        keys = self._cell_of_entry * _KINDS + outcomes.data
        self._rows = sparse.compressed(np.ones(keys.size), keys, outcomes.indptr, used.size * _KINDS)
        self._weights = np.ones(len(sets)) if layout.weights is None else layout.weights
        self._counts = self._summed(self._weights)

    def shares(self, score: Any) -> Shares:
        return score.shares(self._counts)

    def typical_weight(self) -> Array | float:
        return 1.0 if self.layout.weights is None else self._typical

    def changes(self, score: Any, cells: Cells, grouped: bool) -> Array:
        terms, groups = cells.terms(cells.whole), self.layout.groups if grouped else None
        # A baseline's false positives are not listed. Every row is taken to remove one of each, as a straight
        # line in its weight, which is put right for the units that have the label.
        unlisted = np.zeros_like(terms)
        if self._sets.always is not None:
            fewer = self._counts - np.eye(_KINDS)[FP] * np.minimum(self._counts[:, [FP]], 1.0)
            unlisted = (cells.terms(score.shares(fewer)) - terms) * self._sets.always[self.labels]
        if groups is None and self.layout.weights is None:
            rest = self._counts - np.eye(_KINDS)[:, None]
            of_kinds = (cells.terms(score.shares(rest)) - (terms + unlisted)[:, None]).swapaxes(1, 2)
            found = np.stack([self._of_rows(own.ravel()) for own in of_kinds])
        else:
            units, places, own = self._by_group if groups is not None else self._by_row
            mass, rest = (
                self._weights if groups is None else groups.sum(self._weights),
                self._counts[places] - own,
            )
            if self._sets.always is not None:
                rest[:, FP] -= (mass[units] - own[:, TP]) * self._sets.always[self.labels[places]]
            change = cells.take(places).terms(score.shares(rest)) - terms[:, places]
            change -= unlisted[:, places] * mass[units]
            found = np.stack([np.bincount(units, line, mass.size) for line in change]).astype(float)
        if self._sets.always is None:
            return found
        by_row = self.layout.slices.at(self.slices.sum(unlisted)) * self._weights
        return np.asarray(found + (by_row if groups is None else groups.sum(by_row)))

    def _of_rows(self, per_key: Array) -> Array:
        """Add up, for each row, a value for each cell and outcome."""
        return np.asarray(self._rows @ per_key) if per_key.any() else np.zeros(len(self._sets))

    def _summed(self, per_row: Array) -> Array:
        """For each cell and outcome."""
        counts = np.asarray(per_row @ self._rows).reshape(-1, _KINDS)
        if self._sets.always is not None:
            others = self.slices.at(self.layout.slices.sum(per_row)) - counts[:, TP]
            counts[:, FP] = np.maximum(others, 0.0) * self._sets.always[self.labels]
        return counts

    @cached_property
    def _typical(self) -> Array:
        mass = self._counts.sum(1)
        return np.where(mass > 0, self._summed(self._weights**2).sum(1) / mass, 1.0)

    @property
    def _by_row(self) -> tuple[Array, Array, Array]:
        """The row, the cell and the mass of each outcome, for every label that a row touches."""
        outcomes = self._sets.outcomes
        rows = sparse.per_entry(outcomes, np.arange(len(self._sets)))
        return rows, self._cell_of_entry, np.eye(_KINDS)[outcomes.data] * self._weights[rows, None]

    @cached_property
    def _by_group(self) -> tuple[Array, Array, Array]:
        """The same for every label that a group touches."""
        groups, outcomes, size = self.layout.groups, self._sets.outcomes, max(self.labels.size, 1)
        assert groups is not None and groups.codes is not None
        keys = sparse.per_entry(outcomes, groups.codes.astype(np.int64) * size) + self._cell_of_entry
        pairs, places = compact(keys, groups.count * size)
        mass = None if self.layout.weights is None else sparse.per_entry(outcomes, self._weights)
        own = np.bincount(places * _KINDS + outcomes.data, mass, pairs.size * _KINDS)
        return pairs // size, pairs % size, own.reshape(-1, _KINDS)


def label_counts(sample: Sample) -> LabelCounts:
    return LabelCounts(sets_of(sample.rows), sample.layout)
