"""A ranking, reduced to the distinct scores of its positive rows and the negative rows around them."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from trueerror.data.rows import Array
from trueerror.stats.keys import Key, Runs
from trueerror.stats.sorting import LAST_KEY, Decoder, rank_keys, sort_with_order

# The lines of a ladder's ``above``.
_POSITIVES, _NEGATIVES, _ROWS = range(3)
_MOST_KEPT_AT_TOP = 200


class Sorted(NamedTuple):
    """The rows' sorted keys, and the way back from keys to scores."""

    keys: Array
    decode: Decoder


class Cuts(NamedTuple):
    """Thresholds from the highest down, and the positive and negative mass that scores at least each."""

    threshold: Array
    # The highest score under each threshold. Under the last there is none, and it is repeated.
    next_score: Array
    positives: Array
    negatives: Array


class Shape(NamedTuple):
    """Sorted rows as rungs: each distinct positive score from the highest down, and one more to end a slice.

    Rows are of three kinds. ``sizes`` counts them: the positives on each rung, then the negatives between
    each rung and the one above, then the negatives that tie with the rungs ``tied_at``.
    """

    sizes: Array
    tied_at: Array
    slices: Key

    @classmethod
    def of(cls, keys: Array, slices: Key) -> Shape:
        """``keys`` come slice by slice, sorted within each."""
        present = np.flatnonzero(slices.sizes)
        ends = np.cumsum(slices.sizes[present]).astype(np.intp)
        keys = np.append(keys, LAST_KEY) if slices.codes is None else np.insert(keys, ends, LAST_KEY)
        # The last bit of a key marks a positive row.
        places = np.flatnonzero((keys.astype(np.uint8) & 1).view(bool))
        rung_keys = keys.take(places)
        fresh = np.ones(places.size + 1, dtype=bool)
        np.not_equal(rung_keys[1:], rung_keys[:-1], out=fresh[1:-1])
        # A slice without positive rows has nothing between its last rung and that of the slice before.
        fresh[:-1] |= rung_keys == LAST_KEY
        borders = np.flatnonzero(fresh)
        positives, firsts = np.diff(borders), places.take(borders[:-1])
        rung_keys = rung_keys.take(borders[:-1])
        tied_at = np.flatnonzero(keys.take(firsts - 1) == rung_keys - 1)
        tied = _run_lengths(keys, firsts[tied_at] - 1)
        between = firsts - np.concatenate([[0], (firsts + positives)[:-1]])
        between[tied_at] -= tied
        last = np.flatnonzero(rung_keys == LAST_KEY)
        positives[last] = 0
        sizes = np.concatenate([positives, between, tied])
        rungs = (
            np.bincount(present, np.diff(last, prepend=-1), slices.count) if present.size else slices.sizes
        )
        rung_slices = Key(firsts.size) if slices.codes is None else Runs.of_sizes(rungs)
        return cls(sizes.astype(np.min_scalar_type(sizes.max(initial=0))), tied_at, rung_slices)

    def split(self, per_kind: Array) -> tuple[Array, Array, Array]:
        """Into the positives, the negatives between, and the negatives tied."""
        rungs = self.slices.size
        return per_kind[:rungs], per_kind[rungs : 2 * rungs], per_kind[2 * rungs :]

    def class_sums(self, per_kind: Array) -> Array:
        """Of the positives and of the negatives, in each slice."""
        positives, between, tied = self.split(per_kind)
        return np.array(
            [self.slices.sum(positives), self.slices.sum(between) + self.slices[self.tied_at].sum(tied)]
        )

    def kinds(self) -> Array:
        """The kind of each row, in sorted order: above each rung come the negatives between, then those tied."""
        rungs, (positives, between, tied) = self.slices.size, self.split(self.sizes)
        names = np.zeros((rungs, 3), dtype=np.min_scalar_type(-self.sizes.size - 1))
        sizes = np.zeros((rungs, 3), dtype=np.intp)
        names[:, 0], sizes[:, 0] = np.arange(rungs, 2 * rungs), between
        names[self.tied_at, 1], sizes[self.tied_at, 1] = np.arange(2 * rungs, self.sizes.size), tied
        names[:, 2], sizes[:, 2] = np.arange(rungs), positives
        return np.repeat(names.ravel(), sizes.ravel())


def _run_lengths(keys: Array, lasts: Array) -> Array:
    """How many equal keys end at each of these places."""
    if not lasts.size:
        return lasts
    starts = np.flatnonzero(np.concatenate([[True], keys[1:] != keys[:-1]]))
    return lasts + 1 - starts[np.searchsorted(starts, lasts, "right") - 1]


@dataclass(frozen=True)
class Ladder:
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
    def of_scores(cls, score: Array, positive: Array) -> tuple[Ladder, Sorted]:
        """The ladder of one slice's unweighted rows, and their sorted keys."""
        keys, decode = rank_keys(score, positive)
        keys.sort()
        shape = Shape.of(keys, Key(keys.size))
        return cls(shape, shape.sizes.astype(float), shape.class_sums(shape.sizes)), Sorted(keys, decode)

    @classmethod
    def of_rows(
        cls, score: Array, positive: Array, slices: Key, mass: Array | None, counts: Array | None
    ) -> tuple[Ladder, Array, Sorted]:
        """The ladder of these rows, the kind of each row, and their sorted keys."""
        keys, decode = rank_keys(score, positive)
        keys, order = sort_with_order(keys)
        if slices.codes is not None:
            by_slice = slices[order].order()
            keys, order = keys[by_slice], order[by_slice]
        shape = Shape.of(keys, slices)
        in_order = shape.kinds()
        kinds = np.empty_like(in_order)
        kinds[order] = in_order
        rows = shape.sizes.astype(float) if counts is None else np.bincount(kinds, counts, shape.sizes.size)
        if mass is None or mass is counts:
            return cls(shape, rows, shape.class_sums(rows)), kinds, Sorted(keys, decode)
        weighted = np.bincount(kinds, mass, rows.size)
        return cls(shape, weighted, shape.class_sums(weighted), rows=rows), kinds, Sorted(keys, decode)

    def without(self, mass: Array, class_totals: Array, above: Array | None = None) -> Ladder:
        """The ladder less some mass of each kind, of each class in all, and of each class above."""
        rest_above = None if self.above is None or above is None else self.above - above
        return replace(
            self, mass=self.mass - mass, class_totals=self.class_totals - class_totals, above=rest_above
        )

    @property
    def slices(self) -> Key:
        return self.shape.slices

    @property
    def positives(self) -> Array:
        return self.shape.split(self.mass)[0]

    @property
    def tied(self) -> Array:
        return self.shape.split(self.mass)[2]

    @cached_property
    def found(self) -> Array:
        """Positive mass on or above each rung."""
        return self._from_top(self.positives, _POSITIVES)

    @cached_property
    def passed(self) -> Array:
        """Negative mass on or above each rung."""
        return self._from_top(self._negatives(self.mass), _NEGATIVES)

    @cached_property
    def precision(self) -> Array:
        # A rung has no mass above it once the group that held it is left out.
        return self.found / np.maximum(self.found + self.passed, 1e-12)

    def typical_row(self) -> Array | float:
        """The mean weight of the rows on or above each rung."""
        if self.rows is None:
            return 1.0
        rows = self._from_top(self.shape.split(self.rows)[0] + self._negatives(self.rows), _ROWS)
        return (self.found + self.passed) / np.maximum(rows, 1.0)

    def cuts(self, ordered: Sorted, stride: int = 1) -> Cuts:
        """The corners of one slice's curve: just above each rung, and on it. A stride skips rungs."""
        positives, between, tied = self.shape.split(self.shape.sizes)
        rungs = self._every_nth_rung(stride)
        # Each tied kind is counted with the first chosen rung that is not above it.
        chosen = np.searchsorted(rungs, self.shape.tied_at)
        firsts, on_rung = np.concatenate([[0], rungs[:-1] + 1]), rungs[chosen] == self.shape.tied_at
        rows = sum(np.add.reduceat(sizes, firsts, dtype=float) for sizes in (positives, between))
        on = np.array(
            [np.cumsum(rows + np.bincount(chosen, tied, rungs.size)), self.found[rungs], self.passed[rungs]]
        )
        tied_rows, tied_mass = (np.bincount(chosen, on_rung * own, rungs.size) for own in (tied, self.tied))
        over = on - [tied_rows + positives[rungs], self.positives[rungs], tied_mass]
        corners = np.stack([over, on], axis=-1).reshape(3, -1)
        ends, found, passed = corners[:, np.diff(corners[0], prepend=0) > 0]
        threshold, under = ordered.decode(ordered.keys.take(ends.astype(np.intp) - [[1], [0]], mode="clip"))
        return Cuts(threshold, under, found, passed)

    def _every_nth_rung(self, stride: int) -> Array:
        rungs = np.arange(self.slices.size)
        if stride <= 1:
            return rungs
        # Precision moves most at the very top, so that is kept whole.
        top = stride if self.above is None or not self.above.any() else 0
        return np.concatenate(
            [rungs[:-1][: min(top, _MOST_KEPT_AT_TOP)], rungs[:-1][top::stride], rungs[-1:]]
        )

    def _negatives(self, per_kind: Array) -> Array:
        """For each rung, those that tie with it or lie between it and the one above."""
        _, between, tied = self.shape.split(per_kind)
        if tied.size:
            between = between.copy()
            between[self.shape.tied_at] += tied
        return between

    def _from_top(self, per_rung: Array, line: int) -> Array:
        """Running sums down the rungs, which start from that line of ``above``."""
        sums = self.slices.running(per_rung)
        if self.above is not None:
            sums += self.slices.at(self.above[line])
        return sums
