"""Each label's ranking of the rows, as hits over its positives."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from trueerror.data.rows import Rows
from trueerror.scoring.tally import Sample
from trueerror.stats.arrays import Array
from trueerror.stats.bins import Bins
from trueerror.stats.layout import Layout
from trueerror.stats.ranking import plain_ranks
from trueerror.stats.ranking.ranks import OneRanking, RankFormula, RowRanks
from trueerror.tasks.multilabel.averages import Cells, LabelTotals, Shares
from trueerror.tasks.multilabel.counts import LabelCounts
from trueerror.tasks.multilabel.sets import FP, TP, sets_of

# Up to this many scores the sorted labels are kept for the next pass, and past it they are sorted again.
_MOST_KEPT_SCORES = 20_000_000
# Columns that are copied out of the matrix together, since they share lines of the processor's cache.
_COLUMNS_AT_ONCE = 8


class LabelRanks(LabelTotals):
    def __init__(self, rows: Rows, layout: Layout) -> None:
        self._sets, self._scores, count = sets_of(rows), rows.score, layout.slices.count
        labels, slices = np.divmod(np.arange(self._sets.width * count), count)
        codes = None if layout.slices.codes is None else slices
        super().__init__(layout, labels, Bins(labels.size, codes, count))
        self._kept: dict[int, RowRanks] = {}
        self._shares: dict[RankFormula, Shares] = {}

    def shares(self, score: RankFormula) -> Shares:
        if score not in self._shares:
            values, positives = np.zeros((2, self.labels.size))
            for own, ranks in self._rankings():
                values[own], positives[own] = ranks.value(score), ranks.total(score).positives
            self._shares[score] = _shares(values, positives)
        return self._shares[score]

    def typical_weight(self) -> Array | float:
        return 1.0 if self.layout.weights is None else self._typical

    def changes(self, score: RankFormula, cells: Cells, grouped: bool) -> Array:
        layout, terms = self.layout, cells.terms(cells.whole)
        units = layout.group_slices if grouped else layout.slices
        found = np.zeros((2, units.size))
        for own, ranks in self._rankings():
            blocks = ranks.without_groups(score) if grouped else ranks.without_rows(score)
            values = units.at(ranks.value(score)) + np.concatenate([block.shifts for block in blocks])
            taken = ranks.group_masses[0] if grouped else layout.weigh(ranks.positive)
            rest = _shares(values, units.at(cells.whole.support[own]) - taken)
            places = units.at(np.arange(own.start, own.stop))
            found += cells.take(places).terms(rest) - terms[:, places]
        return found

    def _rankings(self) -> Iterator[tuple[slice, RowRanks]]:
        """The cells and the ranking of each label that some row has."""
        count, present = self.layout.slices.count, np.flatnonzero(np.diff(self._sets.by_label.indptr))
        first, block = 0, self._scores[:0]
        for code in present.tolist():
            if (ranks := self._kept.get(code)) is None:
                if not 0 <= code - first < len(block):
                    first, block = code, self._scores[:, code : code + _COLUMNS_AT_ONCE].T.copy()
                ranks = RowRanks(block[code - first], self._sets.positives(code), self.layout)
                if self._scores.size <= _MOST_KEPT_SCORES:
                    self._kept[code] = ranks
            yield slice(code * count, (code + 1) * count), ranks

    @cached_property
    def _typical(self) -> Array:
        weights, slices = self.layout.weights, self.layout.slices
        assert weights is not None
        found = np.ones(self.labels.size)
        for own, ranks in self._rankings():
            mass = weights * ranks.positive
            found[own] = np.nan_to_num(slices.dot(mass, mass) / slices.sum(mass), nan=1.0)
        return found


def _shares(values: Array, positives: Array) -> Shares:
    """A label whose score is undefined has no trials."""
    defined = np.isfinite(values)
    return Shares(np.where(defined, values * positives, 0.0), defined * positives, positives)


class _AllTied(NamedTuple):
    """Where all rows score alike, a label's ROC AUC is a half and its average precision is its share of the rows."""

    pairwise: bool

    def shares(self, counts: Array) -> Shares:
        positives, negatives = counts[..., TP], counts[..., FP]
        values = 0.5 * negatives / negatives if self.pairwise else positives / (positives + negatives)
        return _shares(values, positives)


class BaselineRanks(LabelCounts):
    """A baseline's rankings need no sorting."""

    def shares(self, score: Any) -> Shares:
        return super().shares(_AllTied(score.pairwise))

    def changes(self, score: Any, cells: Cells, grouped: bool) -> Array:
        return super().changes(_AllTied(score.pairwise), cells, grouped)


def label_ranks(sample: Sample) -> LabelTotals:
    if (sets := sets_of(sample.rows)).always is not None:
        return BaselineRanks(sets, sample.layout)
    return LabelRanks(sample.rows, sample.layout)


def one_ranking(sample: Sample) -> OneRanking:
    """Of the label that the schema calls positive."""
    rows, layout, code = sample.rows, sample.layout, sample.rows.schema.positive
    assert code is not None
    return plain_ranks.one_ranking(rows.score[:, code], sets_of(rows).positives(code), layout, sample.aligned)
