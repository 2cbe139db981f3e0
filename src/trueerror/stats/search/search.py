"""Test every candidate at Bonferroni's level, list the surest, set its rows aside, and test the others again."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from scipy.special import ndtr, ndtri

from trueerror.stats.arrays import Array
from trueerror.stats.search.cells import Cells, Grid, Sums
from trueerror.stats.search.tails import Draws, rough_sign_score, sign_score

FEWEST_ROWS, MOST_SLICES = 10, 10
# How many candidates get the exact test over rows, and how many of those the exact test of signs.
_SHORTLIST, _FINALISTS = 100, 12
# The test of signs takes a pass over the rows for each candidate. A round may visit about this many.
_ROWS_TO_VISIT = 10_000_000
# A slice that shares more than this of its rows with a listed one, both ways, is a near-copy.
_ALIKE = 0.75


@dataclass(frozen=True)
class Problem:
    """Weights are positive. For a ``change`` between two models, a slice's loss must also be above 0."""

    losses: Array
    weights: Array | None = None
    groups: Array | None = None
    change: bool = False

    @property
    def tests_signs(self) -> bool:
        """Whether slices can differ in their variance, though not in their mean, by the way that the rows came."""
        return self.change or self.weights is not None or self.groups is not None

    def take(self, rows: Array) -> Problem:
        weights, groups = (None if own is None else own[rows] for own in (self.weights, self.groups))
        return Problem(self.losses[rows], weights, groups, self.change)


class Found(NamedTuple):
    """Each condition is the place of a feature, and of one of its conditions."""

    conditions: list[tuple[int, int]]
    rows: Array
    p_adjusted: float


class _Rest:
    """The rows that have not been set aside, and the tests on them."""

    def __init__(self, whole: Problem, kept: Array | None, sums: Sums, grid: Grid, limit: float) -> None:
        self.problem = whole if kept is None else whole.take(kept)
        self.kept, self.sums, self._limit = kept, sums, limit
        self.total = sums.single[:, grid.edges[1]]
        self.mean = float(self.total[1] / self.total[0 if whole.weights is None else 2])
        self.draws = Draws.of(self.problem.losses)

    def measured(self, sums: Array) -> tuple[Array, Array]:
        """The size and the excess of loss of an unweighted slice with as much evidence."""
        if self.problem.weights is None:
            return sums[0], sums[1] - self.mean * sums[0]
        _, amount, mass, squares = sums
        rows, rest_mass = self.draws.rows, self.total[2] - mass
        # Kish's effective sizes, inverted.
        inside, outside = squares / mass**2, (self.total[3] - squares) / rest_mass**2
        worth = 1 / (inside + outside)
        size = rows / 2 * (1 + np.sign(outside - inside) * np.sqrt(np.maximum(1 - 4 * worth / rows, 0.0)))
        return size, worth * (amount / mass - (self.total[1] - amount) / rest_mass)

    @cached_property
    def _needed(self) -> tuple[Array, Array]:
        rows = self.draws.rows
        small = np.geomspace(1, rows / 2, 24)
        sizes = np.append(small, rows - small[-2::-1])
        return sizes, self.draws.needed(sizes, self._limit) / self.draws.error(sizes)

    def promise(self, sums: Array) -> Array:
        """About 1 for a candidate at the limit, and 0 for one that is plainly short of it."""
        size, excess = self.measured(sums)
        errors, promise = excess / self.draws.error(size), np.zeros(size.shape)
        sizes, needed = self._needed
        near = (
            (errors > 0.95 * needed.min())
            & (sums[0] >= FEWEST_ROWS)
            & (sums[0] <= self.total[0] - FEWEST_ROWS)
        )
        ratio = errors[near] / np.interp(size[near], sizes, needed)
        promise[near] = np.where(ratio > 0.95, ratio, 0.0)
        if self.problem.change and self.mean < 0:
            # Where the new model is better overall, to have gained less than elsewhere is not to be worse.
            mass = sums[0 if self.problem.weights is None else 2]
            promise *= np.where(sums[1] > 0, sums[1] / (sums[1] - self.mean * mass), 0.0)
        return promise

    @cached_property
    def pulls(self) -> tuple[Array, Array]:
        """Each row's weighted loss above the mean, and each unit's."""
        losses, weights, groups = self.problem.losses, self.problem.weights, self.problem.groups
        pulls = losses - self.mean if weights is None else weights * (losses - self.mean)
        return pulls, pulls if groups is None else np.bincount(groups, pulls)

    def signed_parts(self, holds: Array) -> Iterator[Array]:
        """What each unit adds to the slice's excess and, for a change, to its loss."""
        problem, (pulls, totals) = self.problem, self.pulls
        rows = np.flatnonzero(holds if self.kept is None else holds[self.kept])
        weights = np.ones(rows.size) if problem.weights is None else problem.weights[rows]
        share = weights.sum() / self.total[0 if problem.weights is None else 2]
        units = rows if problem.groups is None else problem.groups[rows]
        yield np.bincount(units, pulls[rows], totals.size) - share * totals
        if problem.change:
            own = weights * problem.losses[rows]
            yield own if problem.groups is None else np.bincount(units, own)


class Search:
    def __init__(self, problem: Problem, features: Sequence[Cells], level: float) -> None:
        self.problem, self.grid, losses, weights = problem, Grid(features), problem.losses, problem.weights
        if weights is not None:
            self._amounts = [weights * losses, weights, weights * weights]
        else:
            wrong = losses == 1
            self._amounts = [wrong if (wrong | (losses == 0)).all() else losses]
        self._sums = self.grid.sums(self._amounts)
        self._sizes = self.grid.of_conditions(self._sums)[0]
        self._usable = (self._sizes >= FEWEST_ROWS) & (self._sizes <= losses.size - FEWEST_ROWS)
        counts = Sums(self._sums.single[:1], self._sums.crossed[:1])
        pairs = (
            self._allowed(self.grid.of_strip(counts, *strip)[0], *strip).sum() for strip in self.grid.strips()
        )
        self.candidates = int(self._usable.sum() + sum(pairs))
        self.limit = max(float(-ndtri((1 - level) / max(self.candidates, 1))), 1.0)

    def _allowed(self, sizes: Array, down: slice, across: slice) -> Array:
        """Two conditions make a candidate only if each narrows the other."""
        narrower = sizes < np.minimum.outer(self._sizes[down], self._sizes[across])
        return narrower & (sizes >= FEWEST_ROWS) & self._usable[down, None] & self._usable[across]

    @cached_property
    def _whole(self) -> _Rest:
        return _Rest(self.problem, None, self._sums, self.grid, self.limit)

    def slices(self) -> list[Found]:
        """In the order found, which is the surest first."""
        found: list[Found] = []
        if not self.candidates or np.ptp(self.problem.losses) == 0:
            return found
        rest, left = self._whole, np.ones(self.problem.losses.size, bool)
        for _ in range(2 * MOST_SLICES):
            if len(found) == MOST_SLICES or (best := self._surest(rest)) is None:
                break
            if not any(_are_alike(best.rows, other.rows) for other in found):
                found.append(best)
            sums = rest.sums.without(self.grid.sums(self._amounts, np.flatnonzero(best.rows & left)))
            left = left & ~best.rows
            if np.ptp(self.problem.losses[left]) == 0:
                break
            rest = _Rest(self.problem, left, sums, self.grid, self.limit)
        return found

    def _surest(self, rest: _Rest) -> Found | None:
        """Of those that survive both on all the rows and on the ``rest``."""
        pairs, now, before = self._shortlist(rest)
        if not pairs.size:
            return None
        scores = rest.draws.score(*rest.measured(now))
        overall = scores if rest is self._whole else self._whole.draws.score(*self._whole.measured(before))
        alive = np.flatnonzero(np.minimum(scores, overall) >= self.limit)
        if self.problem.tests_signs:
            for place in alive:
                parts = rest.signed_parts(self.grid.holds(*pairs[place]))
                # The exact score is at most a fifth above the rough one.
                scores[place] = min(scores[place], *(1.2 * rough_sign_score(own) for own in parts))
            alive = alive[scores[alive] >= self.limit]
            alive = alive[np.argsort(-self._merit(scores, pairs)[alive], kind="stable")[:_FINALISTS]]
            for place in alive:
                rows = self.grid.holds(*pairs[place])
                signs = {own: min(map(sign_score, own.signed_parts(rows))) for own in {rest, self._whole}}
                scores[place], overall[place] = (
                    min(scores[place], signs[rest]),
                    min(overall[place], signs[self._whole]),
                )
            alive = alive[np.minimum(scores, overall)[alive] >= self.limit]
        if not alive.size:
            return None
        best = alive[self._merit(scores, pairs)[alive].argmax()]
        conditions = sorted(map(self.grid.named, set(pairs[best])))
        return Found(conditions, self.grid.holds(*pairs[best]), float(ndtr(-overall[best])) * self.candidates)

    def _merit(self, scores: Array, pairs: Array) -> Array:
        """Some second condition always helps a little by chance, so it has to help by more than that."""
        return scores**2 - 2 * math.log(self.candidates) * (pairs[:, 0] != pairs[:, 1])

    def _shortlist(self, rest: _Rest) -> tuple[Array, Array, Array]:
        """The most promising candidates, with their sums on the rest and on all the rows.

        Where groups may yet undo them, no two features may crowd out the others.
        """
        grid, whole, rows = self.grid, self._whole, self.problem.losses.size
        most = max(_ROWS_TO_VISIT // rows, _SHORTLIST) if self.problem.groups is not None else _SHORTLIST
        most = min(most, 20 * _SHORTLIST)

        def best(lines: Array) -> Array:
            """A line has the promise, the two conditions, and the sums."""
            lines = lines[np.argsort(-lines[:, 0], kind="stable")]
            if self.problem.groups is None or len(lines) <= most:
                return lines[:most]
            kinds = grid.owners[lines[:, 1:3].astype(int)] @ [len(grid.features), 1]
            order = np.argsort(kinds, kind="stable")
            ranks = np.empty(len(lines), int)
            ranks[order] = np.arange(len(lines)) - np.searchsorted(kinds[order], kinds[order])
            return lines[np.sort(np.argsort(ranks, kind="stable")[:most])]

        def hopeful(now: Array, before: Array, allowed: Array, firsts: Array, seconds: Array) -> Array:
            promise = rest.promise(now) * allowed
            places: Any = np.nonzero(promise)
            lines = np.column_stack(
                [
                    promise[places],
                    firsts[places[0]],
                    seconds[places[-1]],
                    now[:, *places].T,
                    before[:, *places].T,
                ]
            )
            return lines if rest is whole else lines[whole.promise(before[:, *places]) > 0]

        conditions = np.arange(self._sizes.size)
        now, before = grid.of_conditions(rest.sums), grid.of_conditions(whole.sums)
        singles = best(hopeful(now, before, self._usable, conditions, conditions))
        doubles = singles[:0]
        for down, across in grid.strips():
            before = grid.of_strip(whole.sums, down, across)
            now = before if rest is whole else grid.of_strip(rest.sums, down, across)
            lines = hopeful(
                now, before, self._allowed(before[0], down, across), conditions[down], conditions[across]
            )
            doubles = best(np.vstack([doubles, lines]))
        lines = np.vstack([singles, doubles])
        now, before = np.split(lines[:, 3:].T, 2)
        return lines[:, 1:3].astype(int), now, before

    def unseen(self, share: float, power: float = 0.8) -> float:
        """Roughly the mean loss that a slice with this share of the rows needs, to be found with this chance."""
        problem, whole = self.problem, self._whole
        draws, size = whole.draws, np.array([share * problem.losses.size])
        worth, effect, units = float(size[0]) * (1 - share), 1.0, math.inf
        if problem.tests_signs:
            parts = whole.pulls[1]
            mass = whole.total[0 if problem.weights is None else 2]
            effect = max(float(parts @ parts) / mass**2 * draws.rows / draws.variance, 1.0)
            units = float(np.count_nonzero(parts))
        if units <= self.limit**2:
            return math.inf
        needed = float(draws.needed(size, self.limit)[0]) / worth
        needed *= math.sqrt(effect / (1 - self.limit**2 / units))
        floor = float(-draws.values.min())
        gap = needed
        for _ in range(5):
            # A slice with more loss has more variance too: as a count does, or in proportion to a loss that is a size.
            growth = 1.0 if problem.change else 1 + gap * (1 - share) / floor
            spread = math.sqrt(
                draws.variance * effect / worth * (growth if draws.values.size <= 11 else growth**2)
            )
            gap = needed + float(ndtri(power)) * spread
        return (max(whole.mean, 0.0) if problem.change else whole.mean) + gap * (1 - share)


def _are_alike(a: Array, b: Array) -> bool:
    return bool(np.count_nonzero(a & b) > _ALIKE * max(np.count_nonzero(a), np.count_nonzero(b)))
