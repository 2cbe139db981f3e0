"""The scale on which a score is free to move either way: logit between two bounds, and log beside one."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit

from trueerror.stats.arrays import Array


class Scale(NamedTuple):
    """From the least and the most that a score can be. With neither, it is the score's own."""

    least: float
    most: float

    @property
    def is_bounded(self) -> bool:
        return math.isfinite(self.most - self.least)

    def to(self, score: Array) -> Array:
        if self.is_bounded:
            return logit((score - self.least) / (self.most - self.least))
        if math.isfinite(self.least):
            return np.log(score - self.least)
        return -np.log(self.most - score) if math.isfinite(self.most) else score

    def back(self, free: Array) -> Array:
        if self.is_bounded:
            return self.least + (self.most - self.least) * expit(free)
        if math.isfinite(self.least):
            return self.least + np.exp(free)
        return self.most - np.exp(-free) if math.isfinite(self.most) else free

    def slope(self, score: Array) -> Array:
        """How far the score moves for one step on this scale."""
        if self.is_bounded:
            return (score - self.least) * (self.most - score) / (self.most - self.least)
        if math.isfinite(self.least):
            return score - self.least
        return self.most - score if math.isfinite(self.most) else np.ones_like(score)

    def around(self, score: Array, margin: Array) -> tuple[Array, Array]:
        """``score`` plus and minus ``margin``, laid off on this scale. A score at a bound stays there."""
        slope = self.slope(score)
        low, high = (self.back(self.to(score) + side * margin / slope) for side in (-1, 1))
        return np.where(slope > 0, low, score), np.where(slope > 0, high, score)

    def at_bound(self, score: Array) -> Array:
        return (score <= self.least) | (score >= self.most)
