"""A ranking, reduced to the distinct scores of its positive rows and the negative rows around them."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from trueerror.stats.arrays import Array, gaps_from
from trueerror.stats.bins import Bins, SortedBins
from trueerror.stats.cached import cached
from trueerror.stats.ranking.sorting import Decoder, are_positive, rank_keys, sort_with_order

# The lines of the steps' ``above``.
_POSITIVES, _NEGATIVES, _ROWS = range(3)
_MOST_KEPT_AT_TOP = 200


# The scores at some places in the ranking.
ScoresAt = Callable[[Array], Array]


def scores_of_keys(keys: Array, decode: Decoder) -> ScoresAt:
    return lambda places: decode(keys.take(places, mode="clip"))


class Cuts(NamedTuple):
    """Thresholds from the highest down, and the positive and negative mass that scores at least each."""

    threshold: Array
    # The highest score under each threshold. Under the last there is none, and it is repeated.
    next_score: Array
    positives: Array
    negatives: Array


class Shape(NamedTuple):
    """Sorted rows as steps: each distinct positive score from the highest down, and one more to end a slice.

    Rows are of three kinds. ``sizes`` counts them: the positives on each step, then the negatives between
    each step and the one above, then the negatives that tie with the steps ``tied_at``.
    """

    sizes: Array
    tied_at: Array
    slices: Bins

    @classmethod
    def of(cls, keys: Array, slices: Bins) -> Shape:
        """``keys`` come slice by slice, sorted within each."""
        present = slices.sizes.nonzero()[0]
        ends = slices.sizes[present].cumsum().astype(np.intp)
        places = are_positive(keys).nonzero()[0]
        last = places.searchsorted(ends)
        places = np.insert(places, last, ends)
        last += np.arange(last.size)
        between = gaps_from(-1, places)
        between -= 1
        # The step that ends a slice takes no row's place.
        tops = np.append(0, last[:-1] + 1)
        between[tops[1:]] += 1
        # A positive row's key is 0 above that of a positive that it ties with, and 1 above a negative's.
        rises = keys.take(places, mode="clip")
        places -= 1
        rises -= keys.take(places, mode="clip")
        rises[last] = rises[tops[between[tops] == 0]] = 2
        positives: Array = np.ones(places.size, np.uint8)
        if np.count_nonzero(rises) < rises.size:
            firsts = rises.nonzero()[0]
            positives, last = np.diff(firsts, append=rises.size), firsts.searchsorted(last)
            places, rises, between = (own.take(firsts) for own in (places, rises, between))
        positives[last] = 0
        tied_at = (rises == 1).nonzero()[0]
        tied = np.minimum(_run_lengths(keys, places[tied_at]), between[tied_at])
        between[tied_at] -= tied
        step_slices = (
            Bins(places.size)
            if slices.codes is None
            else SortedBins.of_sizes(np.bincount(present, gaps_from(-1, last), slices.count))
        )
        kinds = positives, between, tied
        narrowest = np.min_scalar_type(max(own.max(initial=0) for own in kinds))
        return cls(np.concatenate(kinds, dtype=narrowest, casting="unsafe"), tied_at, step_slices)

    def split(self, per_kind: Array) -> tuple[Array, Array, Array]:
        """Into the positives, the negatives between, and the negatives tied."""
        steps = self.slices.size
        return per_kind[:steps], per_kind[steps : 2 * steps], per_kind[2 * steps :]

    def class_sums(self, per_kind: Array) -> Array:
        """Of the positives and of the negatives, in each slice."""
        positives, between, tied = self.split(per_kind)
        return np.array(
            [self.slices.sum(positives), self.slices.sum(between) + self.slices[self.tied_at].sum(tied)]
        )

    def kinds(self) -> Array:
        """The kind of each row, in sorted order: above each step come the negatives between, then those tied."""
        steps, (positives, between, tied) = self.slices.size, self.split(self.sizes)
        names = np.empty((steps, 3 if tied.size else 2), dtype=np.min_scalar_type(-self.sizes.size - 1))
        sizes = np.zeros(names.shape, dtype=np.intp)
        names[:, 0], sizes[:, 0] = np.arange(steps, 2 * steps, dtype=names.dtype), between
        names[self.tied_at, 1], sizes[self.tied_at, 1] = np.arange(2 * steps, self.sizes.size), tied
        names[:, -1], sizes[:, -1] = np.arange(steps, dtype=names.dtype), positives
        return np.repeat(names.ravel(), sizes.ravel())


def _run_lengths(keys: Array, lasts: Array) -> Array:
    """How many equal keys end at each of these places."""
    if not lasts.size:
        return lasts
    starts = np.flatnonzero(np.concatenate([[True], keys[1:] != keys[:-1]]))
    return lasts + 1 - starts[np.searchsorted(starts, lasts, "right") - 1]


class Ranking(NamedTuple):
    """Rows sorted slice by slice, which still know where they came from."""

    shape: Shape
    order: Array
    # Which of the sorted rows are positive.
    positive: Array
    scores_at: ScoresAt

    @classmethod
    def of(cls, score: Array, positive: Array, slices: Bins) -> Ranking:
        keys, order = sort_with_order(rank_keys(score, positive)[0])
        if slices.codes is not None:
            by_slice = slices[order].order()
            keys, order = keys[by_slice], order[by_slice]
        rows = order.astype(np.min_scalar_type(order.size))
        return cls(
            Shape.of(keys, slices),
            order,
            are_positive(keys),
            lambda places: score[rows.take(places, mode="clip")] + 0.0,
        )

    def kinds_of_rows(self) -> Array:
        """The kind of each row, in the rows' own order."""
        in_order = self.shape.kinds()
        kinds = np.empty_like(in_order)
        kinds[self.order] = in_order
        return kinds


@dataclass(frozen=True)
class Steps:
    """The mass of each kind of row in a stretch of a ranking, which may be all of it."""

    shape: Shape
    mass: Array
    # The positive and the negative mass of each slice in the whole ranking.
    class_totals: Array
    # The positive mass, the negative mass and the rows of each slice that rank above this stretch.
    above: Array | None = None
    # The rows of each kind, where they differ from the mass.
    rows: Array | None = None

    @classmethod
    def of_scores(cls, score: Array, positive: Array) -> tuple[Steps, ScoresAt]:
        """The steps of one slice's unweighted rows."""
        keys, decode = rank_keys(score, positive)
        keys.sort()
        shape = Shape.of(keys, Bins(keys.size))
        steps = cls(shape, shape.sizes.astype(float), shape.class_sums(shape.sizes))
        return steps, scores_of_keys(keys, decode)

    @classmethod
    def of_rows(cls, shape: Shape, kinds: Array, mass: Array | None, counts: Array | None) -> Steps:
        """From the kind, the mass and the count of each row."""
        bins = Bins(kinds.size, kinds, shape.sizes.size)
        rows = shape.sizes.astype(float) if counts is None else bins.sum(counts)
        if mass is None or mass is counts:
            return cls(shape, rows, shape.class_sums(rows))
        weighted = bins.sum(mass)
        return cls(shape, weighted, shape.class_sums(weighted), rows=rows)

    def without(self, mass: Array, class_totals: Array, above: Array | None = None) -> Steps:
        """The steps less some mass of each kind, of each class in all, and of each class above."""
        rest_above = None if self.above is None or above is None else self.above - above
        return replace(
            self, mass=self.mass - mass, class_totals=self.class_totals - class_totals, above=rest_above
        )

    @property
    def slices(self) -> Bins:
        return self.shape.slices

    @property
    def positives(self) -> Array:
        return self.shape.split(self.mass)[0]

    @property
    def tied(self) -> Array:
        return self.shape.split(self.mass)[2]

    @cached
    def found(self) -> Array:
        """Positive mass on or above each step."""
        return self._from_top(self.positives, _POSITIVES)

    @cached
    def passed(self) -> Array:
        """Negative mass on or above each step."""
        return self._from_top(self._negatives(self.mass), _NEGATIVES)

    @cached
    def precision(self) -> Array:
        seen = self.found + self.passed
        # A step has no mass above it once the group that held it is left out.
        return np.divide(self.found, seen.clip(1e-12, np.inf, out=seen), out=seen)

    def typical_row(self) -> Array | float:
        """The mean weight of the rows on or above each step."""
        if self.rows is None:
            return 1.0
        rows = self._from_top(self.shape.split(self.rows)[0] + self._negatives(self.rows), _ROWS)
        return (self.found + self.passed) / rows.clip(1.0, np.inf)

    def cuts(self, scores_at: ScoresAt, stride: int = 1) -> Cuts:
        """The corners of one slice's curve: just above each step, and on it. A stride skips steps."""
        positives, between, tied = self.shape.split(self.shape.sizes)
        steps = self._every_nth_step(stride)
        # Each tied kind is counted with the first chosen step that is not above it.
        chosen = np.searchsorted(steps, self.shape.tied_at)
        firsts, on_step = np.concatenate([[0], steps[:-1] + 1]), steps[chosen] == self.shape.tied_at
        rows = sum(np.add.reduceat(sizes, firsts, dtype=np.intp) for sizes in (positives, between))
        on = np.array(
            [np.cumsum(rows + np.bincount(chosen, tied, steps.size)), self.found[steps], self.passed[steps]]
        )
        tied_rows, tied_mass = (np.bincount(chosen, on_step * own, steps.size) for own in (tied, self.tied))
        over = on - [tied_rows + positives[steps], self.positives[steps], tied_mass]
        corners = np.stack([over, on], axis=-1).reshape(3, -1)
        ends, found, passed = corners[:, corners[0] > np.concatenate([[0], corners[0, :-1]])]
        threshold, under = scores_at(ends.astype(np.intp) - [[1], [0]])
        return Cuts(threshold, under, found, passed)

    def _every_nth_step(self, stride: int) -> Array:
        last = self.slices.size - 1
        if stride <= 1:
            return np.arange(last + 1)
        # Precision moves most at the very top, so that is kept whole.
        top = stride if self.above is None or not self.above.any() else 0
        return np.concatenate(
            [np.arange(min(top, _MOST_KEPT_AT_TOP, last)), np.arange(top, last, stride), [last]]
        )

    def _negatives(self, per_kind: Array) -> Array:
        """For each step, those that tie with it or lie between it and the one above."""
        _, between, tied = self.shape.split(per_kind)
        if tied.size:
            between = between.copy()
            between[self.shape.tied_at] += tied
        return between

    def _from_top(self, per_step: Array, line: int) -> Array:
        """Running sums down the steps, which start from that line of ``above``."""
        sums = self.slices.running(per_step)
        if self.above is not None:
            sums += self.slices.at(self.above[line])
        return sums
