"""Ranking metrics of rows that an engine keeps in parts."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np

from trueerror.batches import shuffle
from trueerror.batches.engine import Engine, Handle, Job
from trueerror.batches.exchange import exchanged
from trueerror.batches.totals import PartJackknife, PartTotals, Recipe
from trueerror.stats.arrays import Array
from trueerror.stats.jackknife import Block, Jackknife
from trueerror.stats.layout import Layout
from trueerror.stats.ranking.averaged_ranks import AveragedRanks
from trueerror.stats.ranking.ranks import GainsByRow, RankFormula, RankSums, kind_blocks
from trueerror.stats.ranking.steps import Cuts
from trueerror.stats.totals import RowTotals

_CURVE_STEPS = 2000


class Shuffled(NamedTuple):
    ranges: Sequence[shuffle.Ranked]
    # For each part and formula, the statistics of its rows. For anonymous rows, those of each range's kinds.
    gains: Sequence[Sequence[Handle]]
    # For each range but the last, and each formula: what the later ranges add to the gains of its last slice.
    below: Array


@dataclass(frozen=True)
class Source:
    """``samples`` makes each part's Sample, and ``layouts`` has its layout alone."""

    engine: Engine
    samples: Recipe
    layouts: Sequence[Handle]
    formulas: Sequence[RankFormula]


class PartRanks(GainsByRow):
    """``truth`` and ``layout`` are those of the summary rows. One shuffle serves all the source's formulas."""

    def __init__(
        self, source: Source, pair: shuffle.Pair, truth: Array, layout: Layout, aligned: bool
    ) -> None:
        super().__init__(truth == pair[0], layout)
        self._anonymous = not aligned and all(
            x is None for x in (layout.groups, layout.weights, layout.slices.codes)
        )
        self._source, self._pair = source, pair
        self._negative = ~self.positive if pair[1] is None else truth == pair[1]
        self._class_totals = np.array([layout.sum(rows) for rows in self.classes])
        self._totals: dict[RankFormula, PartTotals] = {}

    @property
    def classes(self) -> tuple[Array, Array]:
        return self.positive, self._negative

    def total(self, formula: RankFormula) -> RankSums:
        place = self._source.formulas.index(formula)
        return RankSums(
            np.sum([own.totals[place] for own in self._shuffled.ranges], axis=0), *self._class_totals
        )

    def row_totals(self, formula: RankFormula) -> PartTotals:
        if formula not in self._totals:
            source, place = self._source, self._source.formulas.index(formula)
            inputs = [
                (gains[place], layout)
                for gains, layout in zip(self._shuffled.gains, source.layouts, strict=True)
            ]
            self._totals[formula] = PartTotals(source.engine, Recipe(_row_totals, inputs), self.layout)
            self._totals[formula].total = self.total(formula)
        return self._totals[formula]

    def totals_without_large(self, formula: RankFormula) -> Array:
        return np.sum([own.without_large for own in self._shuffled.ranges], axis=0)[
            :, self._source.formulas.index(formula)
        ]

    def cuts(self, most: int | None = None) -> Cuts:
        return Cuts(
            *map(np.concatenate, zip(*(own.cuts or () for own in self._shuffled.ranges), strict=True))
        )

    def blocks(self, formula: RankFormula) -> Recipe:
        if self._anonymous:
            place, (_, gains, below) = self._source.formulas.index(formula), self._shuffled
            step = partial(
                _kind_blocks, formula, self.total(formula), [*(own[place] for own in below), np.zeros(2)]
            )
            return Recipe(step, [[own[place]] for own in gains])
        return self.row_totals(formula).blocks(
            formula if self.layout.weights is None else partial(_unless_empty, formula)
        )

    def _jackknife(self, formula: RankFormula, grouped: bool) -> Jackknife:
        jackknife = super()._jackknife(formula, grouped)
        return (
            jackknife if grouped else PartJackknife.like(jackknife, self._source.engine, self.blocks(formula))
        )

    @cached_property
    def _shuffled(self) -> Shuffled:
        engine, samples, formulas = self._source.engine, self._source.samples, self._source.formulas
        cuts, parts = self._cut_points(), len(samples.inputs)
        rounds = self.rounds if self.layout.groups is not None and self.rounds.max() >= 0 else None
        cut, at = (
            partial(shuffle.cut_runs, self._pair, rounds, self._anonymous),
            engine.shared("Sorting", cuts),
        )
        cutting = [
            Job(partial(_of_part, partial(cut, place), samples.make), [at, *own])
            for place, own in enumerate(samples.inputs)
        ]
        tails, first_slices = list[Array](), cuts[0].astype(int).tolist()
        sent = exchanged(engine, "Sorting", cutting, cuts.shape[1] + 1, partial(_add_to, tails), keeps=1)
        ranking = [
            Job(partial(shuffle.rank_range, formulas, stretch), own)
            for stretch, own in zip(self._stretches(first_slices, tails[0]), sent.parcels, strict=True)
        ]
        ways_back, ranges = sent.kept, list[shuffle.Ranked]()
        if self._anonymous:
            notes, gains = zip(*engine.keep("Ranking", ranking, len(formulas)), strict=True)
            ranges += notes
        else:
            gains = tuple(exchanged(engine, "Ranking", ranking, parts, ranges.append).parcels)
        del sent, ranking
        # What the later ranges add to the entries whose slice goes on into them, from the bottom up.
        below = _carried([own.upward for own in ranges[:0:-1]], first_slices[::-1])[::-1]
        if self._anonymous:
            return Shuffled(ranges, gains, np.array(below))
        shared = engine.shared("Ranking", np.array(below))
        returning = [
            Job(shuffle.gains_of_rows, [shared, *way, *own])
            for way, own in zip(ways_back, gains, strict=True)
        ]
        return Shuffled(
            ranges, [own for _, own in engine.keep("Ranking", returning, len(formulas))], np.array(below)
        )

    def _cut_points(self) -> Array:
        """The slice and negated score at which each range but the first starts, for ranges as large as parts."""
        tasks = self._source.samples.then(partial(shuffle.sampled, self._pair)).tasks()
        points = np.concatenate(list(self._source.engine.map("Sorting", tasks)), axis=1)
        points = points[:, np.lexsort(points[::-1])]
        return np.unique(points[:, np.arange(len(tasks)) * points.shape[1] // len(tasks)], axis=1)[:, 1:]

    def _stretches(self, first_slices: list[int], tails: Array) -> Iterator[shuffle.Stretch]:
        taken = [] if self.layout.groups is None else self.round_masses()
        rows = self.layout.slices.sum(
            self.positive * (1.0 if self.layout.counts is None else self.layout.counts)
        )
        stride = 1 + int(rows.sum()) // _CURVE_STEPS
        aboves = [np.zeros((len(taken) + 1, 3)), *_carried(list(tails), first_slices)]
        for place, (first, above) in enumerate(zip([0, *first_slices], aboves, strict=True)):
            yield shuffle.Stretch(place, first, above, self._class_totals, taken, stride, self._anonymous)


def _of_part(step: Callable[..., Any], make: Callable[..., Any], shared: Any, *inputs: Any) -> Any:
    return step(shared, make(*inputs))


def _add_to(total: list[Array], amount: Array) -> None:
    total[:] = [sum(total, amount)]


def _carried(amounts: list[Array], slices: list[int]) -> list[Array]:
    """Each amount plus those just before it that are of the same slice."""
    for place in range(1, len(amounts)):
        if slices[place] == slices[place - 1]:
            amounts[place] = amounts[place] + amounts[place - 1]
    return amounts


def _kind_blocks(formula: RankFormula, whole: RankSums, below: Sequence[Array], kept: Any) -> Iterator[Block]:
    place, gains, shape, counts = kept
    return kind_blocks(formula, whole, below[place], gains, shape, counts.astype(float))


def _row_totals(statistics: RankSums, layout: Layout) -> RowTotals:
    return RowTotals(lambda rows: RankSums._make(column[rows] for column in statistics), layout)


def _unless_empty(formula: RankFormula, rest: RankSums) -> Array:
    """The totals were added up in another order, so a class's only row leaves a trace of rounding."""
    return np.where(
        (rest.positives > 1e-12) & (np.abs(formula.divisor(*rest[1:])) > 1e-12 * rest.positives),
        formula(rest),
        np.nan,
    )


class AveragedPartRanks(AveragedRanks):
    def __init__(self, engine: Engine, parts: Sequence[PartRanks], truth: Array, layout: Layout) -> None:
        super().__init__(lambda: ((slice(None), part) for part in parts), truth, layout)
        self._engine, self._rankings = engine, parts

    def _add_rows(self, by_row: Array, rows: slice | Array, part: GainsByRow, formula: RankFormula) -> None:
        """The rows' shifts are averaged where the rows are."""

    def _jackknife(self, formula: RankFormula, grouped: bool) -> Jackknife:
        jackknife = super()._jackknife(formula, grouped)
        if grouped:
            return jackknife
        defined = np.isfinite([part.value(formula) for part in self._rankings])
        recipe = Recipe.together([part.blocks(formula) for part in self._rankings]).then(
            partial(_averaged, defined)
        )
        return PartJackknife.like(jackknife, self._engine, recipe)


def _averaged(defined: Array, streams: Sequence[Iterable[Block]]) -> Iterator[Block]:
    for blocks in zip(*streams, strict=True):
        slices = blocks[0].slices
        shifts = np.where(slices.at(defined), [block.shifts for block in blocks], 0.0)
        yield blocks[0]._replace(shifts=shifts.sum(0) / slices.at(defined.sum(0)))
