"""How far Bradley-Terry strengths move when one vote, or one group of votes, is left out.

Nothing is refitted: leaving out a unit is one Newton step, (H - Hu)^-1 Uu, where H is the information and Hu and Uu
are the unit's information and gradient.
"""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from trueerror.stats.arrays import Array, block_slices
from trueerror.stats.bradley_terry import Fit, Votes, centred_inverse, laplacian, of_gaps

# The most numbers in one block's largest array.
_BLOCK = 1 << 18


class VoteJackknife:
    """Its contrasts are each model's strength, and then the gap of each pair in the order of ``triu_indices``."""

    def __init__(self, votes: Votes, firth: Fit) -> None:
        p, games = firth.chances(), votes.table()
        self._votes = votes
        self._pairs = np.triu_indices(votes.models, 1)
        # The pseudo-votes stay, so that no unit takes all that is known of a model with it.
        self._information = laplacian((games + games.T + firth.pseudo) * p * p.T)
        self._inverse = centred_inverse(self._information)
        chance = p[votes.left, votes.right]
        self._residual, self._weight = votes.score - chance, chance * (1 - chance)
        self._pseudo_squares = laplacian(firth.pseudo * (p**2 + p.T**2) / 2)

    def contrasts(self, strength: Array) -> Array:
        first, second = self._pairs
        return np.concatenate([strength, strength[first] - strength[second]])

    def added_variance(self) -> Array:
        """What the pseudo-votes bring, which keeps an interval open where the real votes all agree."""
        covariance = self._inverse @ self._pseudo_squares @ self._inverse
        return np.concatenate([covariance.diagonal(), of_gaps(covariance)[self._pairs]])

    def power_sums(self, groups: Array | None) -> Array:
        """Of each contrast's shifts, as ``spread_of`` takes them. Without groups, each vote is a unit."""
        k, count = self._votes.models, len(self._residual)
        groups = np.arange(count) if groups is None else groups
        sizes = np.bincount(groups)
        sums = _PowerSums(k)
        for shifts, weights in self._single_votes(np.flatnonzero(sizes[groups] == 1)):
            sums.add(shifts, weights)
        for rows in _of_equal_size(groups, sizes, k):
            sums.add(self._through_votes(rows) if _is_small(rows.shape[1], k) else self._through_models(rows))
        units = np.full(k + len(self._pairs[0]), float(len(sizes)))
        return np.vstack([0 * units, units, sums.of_contrasts(*self._pairs)])

    def _single_votes(self, rows: Array) -> Iterator[tuple[Array, Array]]:
        """All the votes on a pair move the strengths in one direction, so each pair is one weighted shift."""
        k, left, right = self._votes.models, self._votes.left[rows], self._votes.right[rows]
        length = self._residual[rows] / (1 - self._weight[rows] * of_gaps(self._inverse)[left, right])
        length = np.where(left < right, length, -length)
        pair, square = np.minimum(left, right) * k + np.maximum(left, right), length * length
        weights = np.array(
            [np.bincount(pair, x, k * k) for x in (length, square, square * length, square**2)]
        )
        met, step = np.flatnonzero(weights[1]), max(_BLOCK // k, k)
        for some in (met[own] for own in block_slices(met.size, step)):
            yield self._inverse[some // k] - self._inverse[some % k], weights[:, some, None]

    def _through_votes(self, rows: Array) -> Array:
        """By Woodbury's identity, which solves for a group's few votes and not for the many models."""
        k, left, right = self._votes.models, self._votes.left[rows], self._votes.right[rows]

        def between(a: Array, b: Array) -> Array:
            return self._inverse.take(a[:, :, None] * k + b[:, None, :])

        across = between(left, right)
        overlap = between(left, left) + between(right, right) - across - across.swapaxes(1, 2)
        system = np.eye(rows.shape[1]) - self._weight[rows][..., None] * overlap
        residual = np.linalg.solve(system, self._residual[rows][..., None])[..., 0]
        return _gradients(left, right, residual, k) @ self._inverse

    def _through_models(self, rows: Array) -> Array:
        k, left, right = self._votes.models, self._votes.left[rows], self._votes.right[rows]
        cells = (np.arange(len(rows))[:, None] * k + left) * k + right
        own = np.bincount(cells.ravel(), self._weight[rows].ravel(), len(rows) * k * k).reshape(-1, k, k)
        # The constant pins the mean, and changes no contrast.
        without = self._information + 1 / k - laplacian(own + own.swapaxes(1, 2))
        return np.linalg.solve(without, _gradients(left, right, self._residual[rows], k)[..., None])[..., 0]


def _is_small(size: int, models: int) -> bool:
    return size < 0.75 * models


def _of_equal_size(groups: Array, sizes: Array, models: int) -> Iterator[Array]:
    """The votes of the groups that have several, in blocks with a row for each group."""
    several = np.flatnonzero(sizes[groups] > 1)
    order = several[np.argsort(groups[several], kind="stable")]
    sizes = sizes[sizes > 1]
    starts = np.cumsum(sizes) - sizes
    for size in np.unique(sizes).tolist():
        own, side = starts[sizes == size], size if _is_small(size, models) else models
        step = max(_BLOCK // max(side * side, size, models), 1)
        for some in block_slices(own.size, step):
            yield order[own[some, None] + np.arange(size)]


def _gradients(left: Array, right: Array, residual: Array, models: int) -> Array:
    """A row for each group, from arrays with a row of votes for each."""
    offsets, cells = np.arange(len(left))[:, None] * models, len(left) * models
    gained, lost = (np.bincount((offsets + side).ravel(), residual.ravel(), cells) for side in (left, right))
    return (gained - lost).reshape(-1, models)


class _PowerSums:
    """Products of the models' shifts, from which the first four powers of every gap's follow."""

    def __init__(self, models: int) -> None:
        self._first = np.zeros(models)
        self._products = np.zeros((4, models, models))

    def add(self, shifts: Array, weights: Array | None = None) -> None:
        """``weights`` multiply each unit's first, second, third and fourth powers."""
        squares = shifts * shifts
        one, two, three, four = (
            (shifts, shifts, squares, squares)
            if weights is None
            else (weights[0] * shifts, weights[1] * shifts, weights[2] * squares, weights[3] * squares)
        )
        self._first += one.sum(0)
        factors = (two, shifts), (three, shifts), (four, squares), (four * shifts, shifts)
        for total, (a, b) in zip(self._products, factors, strict=True):
            total += a.T @ b

    def of_contrasts(self, a: Array, b: Array) -> Array:
        s1, (s11, s21, s22, s31) = self._first, self._products
        gaps = [
            s1[a] - s1[b],
            s11[a, a] - 2 * s11[a, b] + s11[b, b],
            s21[a, a] - 3 * s21[a, b] + 3 * s21[b, a] - s21[b, b],
            s22[a, a] - 4 * s31[a, b] + 6 * s22[a, b] - 4 * s31[b, a] + s22[b, b],
        ]
        return np.hstack([[s1, s11.diagonal(), s21.diagonal(), s22.diagonal()], gaps])
