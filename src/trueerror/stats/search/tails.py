"""How unlikely an excess of loss is by chance, in standard deviations of a normal with the same tail.

A search looks so far out in the tail that the normal approximation fails, so these use the saddlepoint formula r*.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from trueerror.stats.arrays import Array

# More distinct losses than this are merged with their neighbours, but ever fewer towards each end.
_MOST_VALUES = 200
# With more parts than this, the normal tail is as good, and errs on the safe side.
_MOST_SIGNS = 5000
_HALVINGS = 18


class _Tilted(NamedTuple):
    """A sum's cumulant generating function at ``t``, and its first two derivatives."""

    t: Array
    height: Array
    mean: Array
    variance: Array

    def score(self, observed: Array) -> Array:
        w = np.sqrt(np.maximum(2 * (self.t * observed - self.height), 1e-12))
        star = w + np.log(self.t * np.sqrt(np.maximum(self.variance, 1e-300)) / w) / w
        # Near the largest possible sum r* breaks down, and Chernoff's bound takes over.
        return np.maximum(star, np.sqrt(np.maximum(w * w - np.log(2 * np.pi * w * w + 4), 0.0)))


def _tilt_until(
    tilted: Callable[[Array], _Tilted], guess: Array, reached: Callable[[_Tilted], Array]
) -> _Tilted:
    low, high = np.log(guess) - 8, np.log(guess) + 4
    for _ in range(_HALVINGS):
        middle = (low + high) / 2
        enough = reached(tilted(np.exp(middle)))
        low, high = np.where(enough, low, middle), np.where(enough, middle, high)
    return tilted(np.exp(high))


@dataclass(frozen=True)
class Draws:
    """Chance, if each of ``rows`` drew its loss from all those seen. ``values`` are measured from their mean."""

    values: Array
    shares: Array
    rows: int

    @classmethod
    def of(cls, losses: Array) -> Draws:
        least, most, rows = losses.min(), losses.max(), losses.size
        lowest, highest = np.count_nonzero(losses == least), np.count_nonzero(losses == most)
        if lowest + highest == rows:
            values, counts = np.array([least, most]), np.array([lowest, highest])
        else:
            values, counts = _merged(np.sort(losses))
        return cls(values - values @ counts / rows, counts / rows, rows)

    @property
    def variance(self) -> float:
        return float(self.shares @ self.values**2)

    @property
    def half_step(self) -> float:
        """The correction for continuity, where a sum moves in whole steps as a count of mistakes does."""
        return float(np.ptp(self.values)) / 2 if self.values.size == 2 else 0.0

    def error(self, size: Array) -> Array:
        """Of the excess of a slice of this size."""
        return np.sqrt(size * (1 - size / self.rows) * self.variance)

    def score(self, size: Array, excess: Array) -> Array:
        excess = np.maximum(excess - self.half_step, 1e-3 * self.error(size))
        guess = excess / self.error(size) ** 2
        return _tilt_until(lambda t: self._tilted(size, t), guess, lambda own: own.mean >= excess).score(
            excess
        )

    def needed(self, size: Array, score: float) -> Array:
        """The excess that has this score, or the largest possible if that falls short."""
        guess = score / self.error(size)
        found = _tilt_until(lambda t: self._tilted(size, t), guess, lambda own: own.score(own.mean) >= score)
        return found.mean + self.half_step

    def _tilted(self, size: Array, t: Array) -> _Tilted:
        share, total = size / self.rows, np.zeros((3, size.size))
        # The excess is the sum inside less the slice's share of the sum over all the rows.
        for count, factor in ((size, 1 - share), (self.rows - size, -share)):
            exponents = np.outer(factor * t, self.values)
            top = exponents.max(1)
            chances = np.exp(exponents - top[:, None]) * self.shares
            mass = chances.sum(1)
            mean, square = chances @ self.values / mass, chances @ self.values**2 / mass
            total += count * np.array([top + np.log(mass), factor * mean, factor**2 * (square - mean**2)])
        return _Tilted(t, *total)


def _merged(ordered: Array) -> tuple[Array, Array]:
    """The distinct values and their counts, or else two values for each stretch that keep its mean and variance."""
    is_new = ordered[1:] != ordered[:-1]
    if np.count_nonzero(is_new) < _MOST_VALUES:
        starts = np.append(0, np.flatnonzero(is_new) + 1)
        return ordered[starts], np.diff(starts, append=ordered.size)
    steps = np.geomspace(1, ordered.size / 2, _MOST_VALUES // 4).astype(int)
    stretches = np.split(ordered, np.unique(np.append(steps, ordered.size - steps)))
    means, spreads, counts = np.array([(own.mean(), own.std(), own.size) for own in stretches]).T
    return np.append(means - spreads, means + spreads), np.tile(counts / 2, 2)


def rough_sign_score(parts: Array) -> float:
    squares = float(parts @ parts)
    return float(parts.sum() / np.sqrt(squares)) if squares else 0.0


def sign_score(parts: Array) -> float:
    """Of the parts' sum, if each was as likely to have had the other sign."""
    parts = parts[parts != 0]
    if (rough := rough_sign_score(parts)) < 1 or parts.size > _MOST_SIGNS:
        return rough
    sizes = np.abs(parts)
    # Equal parts move the sum in steps of twice their size.
    observed = np.array([max(parts.sum() - sizes.min(), 1e-3 * sizes.min())])

    def tilted(t: Array) -> _Tilted:
        x = sizes * t
        pull = sizes * np.tanh(x)
        height = (x + np.log1p(np.exp(-2 * x)) - np.log(2)).sum(keepdims=True)
        return _Tilted(t, height, pull.sum(keepdims=True), (sizes**2 - pull**2).sum(keepdims=True))

    guess = observed / (sizes @ sizes)
    return float(_tilt_until(tilted, guess, lambda own: own.mean >= observed).score(observed)[0])
