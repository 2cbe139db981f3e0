"""From a few sites' scores to the typical site's, and to the range at a new one. Each site counts the same."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from scipy.special import stdtr, stdtrit

from trueerror.stats.arrays import Array
from trueerror.stats.intervals.scales import Scale

METHOD = "t_over_sites"


class SiteScores(NamedTuple):
    """Each site's score, and the same on the scale where they are averaged."""

    values: Array
    free: Array
    scale: Scale

    @classmethod
    def of(cls, values: Array, trials: Array, scale: Scale, *, is_share: bool) -> SiteScores:
        """A score at a bound is moved in, so that it stays finite. So is every share, which lessens its bias."""
        if scale.is_bounded:
            moved = (values * trials + (scale.least + scale.most) / 2) / (trials + 1)
            inside = np.where(scale.at_bound(values) | is_share, moved, values)
        else:
            bound = scale.least if np.isfinite(scale.least) else scale.most
            others = values[np.isfinite(values) & ~scale.at_bound(values)]
            nearest = others[np.abs(others - bound).argmin()] if others.size else np.nan
            inside = np.where(scale.at_bound(values), (bound + nearest) / 2, values)
        return cls(values, scale.to(inside), scale)

    def take(self, sites: Array) -> SiteScores:
        return SiteScores(self.values[sites], self.free[sites], self.scale)

    @property
    def typical(self) -> float:
        return float(np.clip(self.scale.back(self.free.mean()), self.values.min(), self.values.max()))

    @property
    def shows_no_spread(self) -> bool:
        """Whether the sites' own scores say too little of how far they could differ."""
        return bool(np.ptp(self.values) == 0 or self.scale.at_bound(self.values).any())

    def limits(self, tail: float) -> Array:
        """Those of the typical site's score, and then those of a new site's."""
        count = self.values.size
        margin = stdtrit(count - 1, tail) * self.free.std(ddof=1) / np.sqrt(count)
        new = np.sqrt(count + 1)
        return self.scale.back(self.free.mean() + margin * np.array([-1, 1, -new, new]))

    def deviations(self) -> Array:
        """How far each site pulls the typical score, in the score's own unit."""
        centre = self.free.mean()
        return np.nan_to_num(self.scale.slope(self.scale.back(centre)) * (self.free - centre))


def paired_t(gap: float, deviations: Array, tail: float) -> tuple[float, float, float]:
    """The margin, the p-value and the standard error of a gap between two typical scores."""
    df, error = deviations.size - 1, deviations.std(ddof=1) / np.sqrt(deviations.size)
    p_value = 1.0 if gap == 0 else 2 * stdtr(df, -abs(gap) / error)
    return stdtrit(df, tail) * error, p_value, error
