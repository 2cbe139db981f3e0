"""A ranking, reduced to the distinct scores of its positive rows and the negative rows around them."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from trueerror.data.rows import Array
from trueerror.stats.sorting import Decoder, rank_keys, sort_with_order


class Cuts(NamedTuple):
    """Thresholds from the highest down, and the positive and negative mass that scores at least each."""

    threshold: Array
    # The highest score under each threshold; under the last there is none, and it is repeated.
    next_score: Array
    positives: Array
    negatives: Array


@dataclass(frozen=True)
class Ladder:
    """Each distinct positive score is a rung, from the highest down. Rows are of three kinds.

    ``mass`` has one entry per kind: the positives on each rung, then the negatives above each rung and
    below the last, then the negatives that tie with the rungs ``tied_at``.
    """

    mass: Array
    tied_at: Array
    # Rows on or above each rung.
    rows_seen: Array
    # The sorted keys, and where in them each rung's tie starts and its positives end.
    keys: Array
    decode: Decoder
    starts: Array
    ends: Array

    @classmethod
    def of(cls, score: Array, positive: Array) -> Ladder:
        keys, decode = rank_keys(score, positive)
        keys.sort()
        return cls._from_sorted(keys, decode)

    @classmethod
    def with_kinds(cls, score: Array, positive: Array) -> tuple[Ladder, Array]:
        """The ladder, and the kind of each row."""
        keys, decode = rank_keys(score, positive)
        keys, order = sort_with_order(keys)
        ladder = cls._from_sorted(keys, decode)
        rungs = ladder.rungs
        # In sorted order each rung has negatives above it, then tied negatives, then positives.
        runs = np.zeros((2, rungs + 1, 3), dtype=np.intp)
        runs[0, :, 0], runs[1, :, 0] = np.arange(rungs, 2 * rungs + 1), ladder.between
        runs[:, ladder.tied_at, 1] = np.arange(2 * rungs + 1, ladder.mass.size), ladder.tied
        runs[0, :-1, 2], runs[1, :-1, 2] = np.arange(rungs), ladder.positives
        kinds = np.empty(order.size, dtype=np.min_scalar_type(-ladder.mass.size))
        kinds[order] = np.repeat(runs[0].astype(kinds.dtype).ravel(), runs[1].ravel())
        return ladder, kinds

    @classmethod
    def _from_sorted(cls, keys: Array, decode: Decoder) -> Ladder:
        places = np.flatnonzero((keys.astype(np.uint8) & 1).view(bool))
        rung_keys = keys.take(places)
        fresh = np.ones(places.size + 1, dtype=bool)
        np.not_equal(rung_keys[1:], rung_keys[:-1], out=fresh[1:-1])
        borders = np.flatnonzero(fresh)
        positives, firsts = borders[1:] - borders[:-1], places.take(borders[:-1])
        negative_twins = rung_keys.take(borders[:-1]) - 1
        tied_at = np.flatnonzero(keys.take(firsts - 1) == negative_twins)
        starts, ends = firsts.copy(), firsts + positives
        starts[tied_at] = np.searchsorted(keys, negative_twins[tied_at])
        between = np.concatenate([starts, [keys.size]]) - np.concatenate([[0], ends])
        mass = np.concatenate([positives, between, firsts[tied_at] - starts[tied_at]], dtype=float)
        return cls(mass, tied_at, ends, keys, decode, starts, ends)

    def weighted(self, kinds: Array, mass: Array, counts: Array | None) -> Ladder:
        ladder = self if counts is None else replace(self, mass=np.bincount(kinds, counts, self.mass.size))
        rows_seen = self.rows_seen if counts is None else ladder.found + ladder.passed
        return replace(self, mass=np.bincount(kinds, mass, self.mass.size), rows_seen=rows_seen)

    @property
    def rungs(self) -> int:
        return self.ends.size

    @property
    def positives(self) -> Array:
        return self.mass[: self.rungs]

    @property
    def between(self) -> Array:
        return self.mass[self.rungs : 2 * self.rungs + 1]

    @property
    def tied(self) -> Array:
        return self.mass[2 * self.rungs + 1 :]

    @cached_property
    def class_totals(self) -> tuple[float, float]:
        return self.positives.sum(), self.mass[self.rungs :].sum()

    @cached_property
    def found(self) -> Array:
        """Positive mass on or above each rung."""
        return np.cumsum(self.positives)

    @cached_property
    def passed(self) -> Array:
        """Negative mass on or above each rung."""
        negatives = self.between[:-1].copy()
        negatives[self.tied_at] += self.tied
        return np.cumsum(negatives, out=negatives)

    @cached_property
    def precision(self) -> Array:
        seen = self.found + self.passed
        # A rung has no mass above it once the group that held it is left out.
        return np.divide(self.found, seen, out=seen, where=seen > 0)

    def cuts(self, rungs: Array) -> Cuts:
        """The corners of the curve at these rungs: just above each, on each, and at the lowest score."""
        tied = np.zeros(self.rungs)
        tied[self.tied_at] = self.tied
        found, passed = self.found[rungs], self.passed[rungs]
        corners = np.empty((3, 2 * rungs.size + 1))
        corners[:, :-1:2] = self.starts[rungs], found - self.positives[rungs], passed - tied[rungs]
        corners[:, 1::2] = self.ends[rungs], found, passed
        corners[:, -1] = self.keys.size, *self.class_totals
        rows, positives, negatives = corners[:, np.diff(corners[0], prepend=0) > 0]
        threshold, next_score = self.decode(self.keys.take(rows.astype(np.intp) - [[1], [0]], mode="clip"))
        return Cuts(threshold, next_score, positives, negatives)
