"""Each row's true and predicted labels."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from trueerror.data.rows import Items, Rows
from trueerror.stats.arrays import Array
from trueerror.tasks.multilabel import sparse
from trueerror.tasks.multilabel.sparse import Sparse

# What became of a label in a row: 1 if it is true, plus 2 if it is predicted.
FN, FP, TP = 1, 2, 3


class Counts(NamedTuple):
    """True positives, false positives and false negatives, and the cells or rows that they are among."""

    tp: Array
    fp: Array
    fn: Array
    size: Array | float = 1.0


@dataclass(frozen=True, eq=False)
class LabelSets(Items):
    truth: Sparse
    # None where there are only scores that no threshold cuts, or where every row has the same prediction.
    pred: Sparse | None = None
    # Which labels a baseline predicts for every row. As a matrix they would not be sparse.
    always: Array | None = None

    def __len__(self) -> int:
        return int(self.truth.shape[0])

    def __getitem__(self, index: slice | Array) -> LabelSets:
        if isinstance(index, slice) and index == slice(None):
            return self
        return LabelSets(self.truth[index], None if self.pred is None else self.pred[index], self.always)

    def same_output(self, other: Any) -> bool:
        if self.pred is None or other.pred is None:
            return self.pred is other.pred
        return bool((self.pred != other.pred).nnz == 0)

    @property
    def width(self) -> int:
        return int(self.truth.shape[1])

    def predicted(self) -> Sparse:
        if self.always is None:
            return self.pred
        labels = np.flatnonzero(self.always)
        return sparse.marked(np.tile(labels, len(self)), np.arange(len(self) + 1) * labels.size, self.width)

    @cached_property
    def outcomes(self) -> Sparse:
        """FN, FP or TP for each label that is true or predicted, except for the false positives of ``always``."""
        truth, pred = self.truth, self.pred
        if pred is not None:
            return truth + sparse.compressed(pred.data * np.int8(FP), pred.indices, pred.indptr, self.width)
        if self.always is None:
            return truth
        kinds = np.where(self.always, TP, FN).astype(np.int8).take(truth.indices)
        return sparse.compressed(kinds, truth.indices, truth.indptr, self.width)

    @cached_property
    def by_label(self) -> Sparse:
        """The outcomes in compressed columns."""
        return self.outcomes.tocsc()

    @cached_property
    def per_row(self) -> Counts:
        true, outcomes = np.diff(self.truth.indptr).astype(float), self.outcomes
        if self.always is None:
            assert self.pred is not None
            called = np.diff(self.pred.indptr)
            tp = true + called - np.diff(outcomes.indptr)
        else:
            called = np.count_nonzero(self.always)
            tp = sparse.row_sums(outcomes, (outcomes.data == TP).astype(np.int32)).astype(float)
        return Counts(tp, called - tp, true - tp, float(self.width))

    def of_label(self, code: int) -> tuple[Array, Array]:
        """The rows in which a label is true or predicted, and its outcome in each."""
        matrix = self.by_label
        own = slice(matrix.indptr[code], matrix.indptr[code + 1])
        return matrix.indices[own], matrix.data[own]

    def positives(self, code: int) -> Array:
        (rows, kinds), found = self.of_label(code), np.zeros(len(self), bool)
        found[rows] = kinds != FP
        return found


def sets_of(rows: Rows) -> LabelSets:
    assert isinstance(rows.items, LabelSets)
    return rows.items
