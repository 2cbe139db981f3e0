"""Scores that depend on the order of the rows.

After a sort, what each row adds to such a score is an ordinary statistic of that row.
"""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from trueerror.stats.arrays import BLOCK_ROWS, Array, block_slices, taken
from trueerror.stats.bins import Bins
from trueerror.stats.cached import cached
from trueerror.stats.jackknife import Block, Jackknife
from trueerror.stats.layout import Layout
from trueerror.stats.ranking.steps import Cuts, Ranking, Shape, Steps
from trueerror.stats.totals import RowTotals, Totals

# A group with more than this share of a class is left out by scoring the rest again. For smaller ones,
# the sum of what its rows add gives a standard error within about 1% of that.
_LARGE_GROUP = 0.02


class RankSums(NamedTuple):
    gain: Array
    positives: Array
    negatives: Array


class Gains(NamedTuple):
    """By how much a total falls when one row of each of the steps' kinds is left out."""

    positives: Array
    between: Array
    tied: Array
    # What these steps add, in each slice, to the gain of every positive and every negative row above it.
    upward: Array | float = 0.0

    def of_kinds(self) -> Array:
        return np.concatenate(self[:3])


@dataclass(frozen=True)
class RankFormula:
    """The score is ``total(steps) / divisor(positives, negatives)``. Totals of stretches add up."""

    total: Callable[[Steps], Array]
    gains: Callable[[Steps], Gains]
    divisor: Callable[[Array, Array], Array]
    # Whether the total runs over pairs of rows, which rows of one group then both claim.
    pairwise: bool

    def __call__(self, sums: RankSums) -> Array:
        return sums.gain / self.divisor(sums.positives, sums.negatives)


class RankTotals(Totals):
    def has_rare_class(self) -> Array | bool:
        """Whether a class is so rare that the degrees of freedom, pooled over all classes, could miss it."""
        return False

    @abstractmethod
    def class_sizes(self, by_group: bool) -> tuple[Array, Array]:
        """How many independent positives and negatives there are: rows, or groups that hold any."""


class OneRanking(RankTotals):
    """One score against two classes."""

    def __init__(self, positive: Array, layout: Layout) -> None:
        super().__init__(layout)
        self.positive = positive

    @property
    def classes(self) -> tuple[Array, Array]:
        """Which rows are positive, and which negative."""
        return self.positive, ~self.positive

    @abstractmethod
    def total(self, formula: RankFormula) -> RankSums: ...

    @abstractmethod
    def cuts(self, most: int | None = None) -> Cuts:
        """The corners of the curve over all the rows: all of them, or those of about ``most`` steps."""

    def value(self, formula: RankFormula) -> Array:
        return formula(self.total(formula))

    def class_sizes(self, by_group: bool) -> tuple[Array, Array]:
        layout, classes = self.layout, self.classes
        if by_group and layout.design.clusters is not None:
            groups, slices = layout.design.clusters
            sizes = [slices.sum(groups.sum(rows) > 0) for rows in classes]
        else:
            sizes = [layout.effective_rows(rows) for rows in classes]
        return sizes[0], sizes[1]


class GainsByRow(OneRanking):
    """A ranking in which every row's gain is known, so that rows can be grouped, weighted and paired."""

    @abstractmethod
    def row_totals(self, formula: RankFormula) -> RowTotals: ...

    @abstractmethod
    def totals_without_large(self, formula: RankFormula) -> Array:
        """For each round and slice, the formula's total without the large group of that round."""

    def total(self, formula: RankFormula) -> RankSums:
        return self.row_totals(formula).total

    def without_rows(self, formula: RankFormula) -> Iterator[Block]:
        return self.row_totals(formula).without_rows(formula)

    def without_groups(self, formula: RankFormula) -> Iterator[Block]:
        own, slices = RankSums(self.group_gains(formula), *self.group_masses), self.layout.group_slices
        value, gain = slices.at(self.value(formula)), slices.at(self.total(formula).gain) - own.gain
        if formula.pairwise:
            gain += value * own.positives * own.negatives
        if (large := np.flatnonzero(self.rounds >= 0)).size:
            exact = self.totals_without_large(formula)
            gain[large] = exact[self.rounds[large], slices[large].at(np.arange(slices.count))]
        rest = RankSums(gain, *(slices.at(slices.sum(mass)) - mass for mass in own[1:]))
        yield Block(formula(rest) - value, slices)

    def group_gains(self, formula: RankFormula) -> Array:
        return np.asarray(self.row_totals(formula).by_group.gain)

    @cached
    def group_masses(self) -> Array:
        """The positive and the negative mass of each group."""
        return np.array([self.layout.sum(rows, grouped=True) for rows in self.classes])

    @cached
    def rounds(self) -> Array:
        """The round in which each large group is left out, one of every slice at a time, and -1 for the rest."""
        slices, masses = self.layout.group_slices, self.group_masses
        large = (masses > _LARGE_GROUP * slices.at(slices.sum(masses))).any(0)
        if self.layout.weights is None:
            # The gain of a single row is exact as it is.
            large &= masses.sum(0) > 1
        return np.where(large, slices.running(large.astype(float)) - 1, -1).astype(np.int8)

    def round_masses(self) -> list[Array]:
        """For each round, the positive and the negative mass that it leaves out of each slice."""
        slices, masses = self.layout.group_slices, self.group_masses
        chosen = (np.flatnonzero(self.rounds == turn) for turn in range(self.rounds.max() + 1))
        return [slices[groups].sum(masses[:, groups]) for groups in chosen]


class RowRanks(GainsByRow):
    """Unless ``aligned``, the rows and their layout stay in sorted order, in which their gains are quicker to read."""

    def __init__(self, score: Array, positive: Array, layout: Layout, aligned: bool = True) -> None:
        ranking = Ranking.of(score, positive, layout.slices)
        if not aligned:
            positive, layout = ranking.positive, layout[ranking.order]
            layout = replace(layout, slices=layout.slices.in_runs())
        super().__init__(positive, layout)
        self._aligned, self._scores_at = aligned, ranking.scores_at
        self._kinds = ranking.kinds_of_rows() if aligned else ranking.shape.kinds()
        self._steps = Steps.of_rows(ranking.shape, self._kinds, layout.mass, layout.counts)
        self._totals: dict[RankFormula, RowTotals] = {}

    def cuts(self, most: int | None = None) -> Cuts:
        return self._steps.cuts(self._scores_at, 1 if most is None else 1 + self._steps.slices.size // most)

    def row_totals(self, formula: RankFormula) -> RowTotals:
        if formula not in self._totals:
            positive, gain = self.positive, taken(formula.gains(self._steps).of_kinds(), self._kinds)
            totals = RowTotals(
                lambda rows: RankSums(gain[rows], positive[rows], ~positive[rows]), self.layout
            )
            # Rows share their gains with each other, so the total is not the sum of the rows' own.
            totals.total = RankSums(formula.total(self._steps), *self._steps.class_totals)
            self._totals[formula] = totals
        return self._totals[formula]

    def without_rows(self, formula: RankFormula) -> Iterator[Block]:
        if self._aligned or self.layout.weights is not None:
            return super().without_rows(formula)
        steps, nothing = self._steps, np.zeros_like(self._steps.class_totals)
        return kind_blocks(
            formula, self.total(formula), nothing, formula.gains(steps), steps.shape, steps.mass
        )

    @cached
    def group_masses(self) -> Array:
        assert self.layout.groups is not None
        return self.layout.groups.crossed(self.positive, 2, self.layout.mass).T[::-1].copy()

    def group_gains(self, formula: RankFormula) -> Array:
        return self.layout.sum(self.row_totals(formula).statistics(slice(None)).gain, grouped=True)

    def totals_without_large(self, formula: RankFormula) -> Array:
        assert self.layout.groups is not None
        left_out = self.round_masses()
        masses = masses_by_round(
            self._steps, self._kinds, self.layout.mass, self.layout.groups.at(self.rounds), len(left_out)
        )
        return np.array(
            [formula.total(self._steps.without(*both)) for both in zip(masses, left_out, strict=True)]
        )

    def within_classes(self, formula: RankFormula) -> Jackknife:
        """The jackknife taken within each class, whose variance is DeLong's for the AUC."""
        _, positives, negatives = self.total(formula)
        pooled = 1 - 1 / (positives + negatives)
        factors = [np.sqrt((1 - 1 / size) / pooled) for size in (positives, negatives)]

        def blocks() -> Iterator[Block]:
            for (rows, _), block in zip(self.layout.distinct_blocks, self.without_rows(formula), strict=True):
                yield block._replace(
                    shifts=block.shifts * np.where(self.positive[rows], *map(block.slices.at, factors))
                )

        return replace(self.by_row(formula), blocks=blocks, known=[])


def kind_blocks(
    formula: RankFormula, whole: RankSums, below: Array, gains: Gains, shape: Shape, counts: Array
) -> Iterator[Block]:
    """The shifts of one stretch's kinds of row. ``below`` is what lower stretches add to each class's gains."""
    total, positives, negatives = whole
    divisors = np.array(
        [formula.divisor(positives - 1, negatives), formula.divisor(positives, negatives - 1)]
    )
    # The gain of a row whose leaving would not move the score.
    usual, scale = total - below.reshape(2, -1) - formula(whole) * divisors, 1 / divisors
    keys = shape.slices, shape.slices, shape.slices[shape.tied_at]
    for gain, own, slices, side in zip(gains[:3], shape.split(counts), keys, (0, 1, 1), strict=True):
        for kinds in block_slices(own.size, 2 * BLOCK_ROWS + 2 * slices.count):
            some = slices if own.size <= kinds.stop - kinds.start else slices[kinds]
            shifts = some.at(usual[side]) - gain[kinds]
            shifts *= some.at(scale[side])
            yield Block(shifts, some, own[kinds])


def masses_by_round(
    steps: Steps, kinds: Array, mass: Array | None, turns: Array, rounds: int
) -> Iterator[Array]:
    """The mass of each kind that each round leaves out. ``turns`` gives each row's round, or -1."""
    rows = np.flatnonzero(turns >= 0)
    for members in Bins(rows.size, turns[rows], rounds).members():
        own = rows[members]
        yield np.bincount(kinds[own], None if mass is None else mass[own], steps.mass.size)
