"""The quantiles of some weighted values, and the share of them under any value."""

from __future__ import annotations

import numpy as np

from trueerror.stats.arrays import Array

# Nine rows of ten reach a share of 0.9, whatever the rounding.
ROUNDING = 1e-12


class Ordered:
    def __init__(self, values: Array, mass: Array | None) -> None:
        self._running: Array | None = None
        if mass is None:
            self.values, self.total = np.sort(values), float(values.size)
        else:
            order = np.argsort(values)
            self.values, self._running = values[order], np.concatenate([[0.0], np.cumsum(mass[order])])
            self.total = float(self._running[-1])

    @classmethod
    def of(cls, values: Array, mass: Array | None, chosen: slice | Array) -> Ordered:
        return cls(values[chosen], None if mass is None else mass[chosen])

    def mass_under(self, cuts: Array, *, or_on: bool = False) -> Array:
        places = self.values.searchsorted(cuts, "right" if or_on else "left")
        return places if self._running is None else self._running[places]

    def quantiles(self, shares: Array) -> Array:
        """The lowest value with that share on or under it. Past 0 and 1 they are infinite."""
        wanted = (shares - ROUNDING) * self.total
        places = np.ceil(wanted).astype(int) if self._running is None else self._running.searchsorted(wanted)
        found = self.values.take(places - 1, mode="clip")
        return np.where(places < 1, -np.inf, np.where(places > self.values.size, np.inf, found))
