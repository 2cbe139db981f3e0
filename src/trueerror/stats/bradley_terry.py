"""Bradley-Terry strengths from votes between pairs. A tie is half a win."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from scipy.special import expit

from trueerror.stats.arrays import Array

_MOST_STEPS, _TOLERANCE = 1000, 1e-9


class Votes(NamedTuple):
    """``left`` and ``right`` number the ``models`` from 0. ``score`` is left's: 1, 0, or 0.5 for a tie."""

    left: Array
    right: Array
    score: Array
    models: int

    def table(self, values: Array | None = None) -> Array:
        """The sum of the values, or the count of votes, for each left model (rows) and right one (columns)."""
        k = self.models
        return np.bincount(self.left * k + self.right, values, k * k).reshape(k, k)

    def wins(self) -> Array:
        """``wins[i, j]`` of i over j, on either side."""
        return self.table(self.score) + self.table(1 - self.score).T


class Fit(NamedTuple):
    """Strengths with mean 0, and the ``pseudo`` votes, half of them won, that the fit gave each pair."""

    strength: Array
    pseudo: Array

    def chances(self) -> Array:
        return expit(self.strength[:, None] - self.strength)


def laplacian(weights: Array) -> Array:
    """The information about strengths that symmetric weights on pairs hold, over the last two axes."""
    matrix, each = -weights, np.arange(weights.shape[-1])
    matrix[..., each, each] += weights.sum(-1)
    return matrix


def centred_inverse(information: Array) -> Array:
    """The inverse for strengths whose mean is held at 0, which is all that votes can tell."""
    pin = information.trace() / information.size
    return np.linalg.inv(information + pin) - 1 / (pin * information.size)


def of_gaps(covariance: Array) -> Array:
    """The variance of every difference."""
    own = covariance.diagonal()
    return own[:, None] + own - 2 * covariance


def fit(wins: Array, *, firth: bool) -> Fit:
    """By maximum likelihood, which needs each model to reach every other through wins, or else by Firth's penalty.

    Firth's fit gives each pair as many pseudo-votes as its leverage, so it is finite wherever votes link the models.
    """
    games = wins + wins.T
    found, met = Fit(np.zeros(len(wins)), np.zeros(wins.shape)), games > 0
    for _ in range(_MOST_STEPS):
        p = found.chances()
        pseudo, variance = found.pseudo, p * p.T
        if firth:
            pseudo = games * variance * of_gaps(centred_inverse(laplacian(games * variance)))
        gradient = ((wins + pseudo / 2) * p.T - (wins.T + pseudo / 2) * p).sum(1)
        step = centred_inverse(laplacian((games + pseudo) * variance)) @ gradient
        # Newton's method overshoots from afar, so no gap moves by more than 1 at once.
        largest = np.abs(step[:, None] - step)[met].max()
        found = Fit(found.strength + step / max(largest, 1.0), pseudo)
        if largest < _TOLERANCE:
            return found
    raise ArithmeticError("The Bradley-Terry fit did not converge")


class SideFit(NamedTuple):
    """``advantage`` is the log odds that left wins between equal models, and ``strength`` allows for it.

    The rest are tables of left by right models: the fitted ``chance``, one vote's ``leverage``, the ``pseudo``
    votes, and the ``contrast``: the part of being on the left that the strengths cannot stand in for.
    """

    advantage: float
    strength: Array
    chance: Array
    leverage: Array
    pseudo: Array
    contrast: Array


def fit_side(votes: Votes, start: Fit) -> SideFit | None:
    """The model with a term for the left side. None where the sides follow from the models, so that it has no fit."""
    real = votes.table()
    if (real * _side_contrast(1.0 * real)[0] ** 2).sum() < 1e-6:
        return None
    pseudo = start.pseudo * real / np.maximum(real + real.T, 1)
    games, won = real + pseudo, votes.table(votes.score) + pseudo / 2
    strength, advantage = start.strength, 0.0
    for _ in range(_MOST_STEPS):
        p = expit(strength[:, None] - strength + advantage)
        weights, residual = games * p * (1 - p), won - games * p
        contrast, stand_in, inverse = _side_contrast(weights)
        information = (weights * contrast**2).sum()
        gain = (residual * contrast).sum() / information
        step = inverse @ (residual.sum(1) - residual.sum(0)) - gain * stand_in
        largest = np.abs(step[:, None] - step + gain)[real > 0].max()
        if largest < _TOLERANCE:
            leverage = p * (1 - p) * (of_gaps(inverse) + contrast**2 / information)
            return SideFit(advantage, strength, p, leverage, pseudo, contrast)
        strength, advantage = strength + step / max(largest, 1.0), advantage + gain / max(largest, 1.0)
    raise ArithmeticError("The fit of the side's advantage did not converge")


def _side_contrast(weights: Array) -> tuple[Array, Array, Array]:
    """What is left of the side after its regression on the strengths, those strengths, and their inverse."""
    inverse = centred_inverse(laplacian(weights + weights.T))
    stand_in = inverse @ (weights.sum(1) - weights.sum(0))
    return 1 - (stand_in[:, None] - stand_in), stand_in, inverse
