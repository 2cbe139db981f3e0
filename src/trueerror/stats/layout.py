"""How rows relate to each other: their slices, groups, weights and repeats.

Every result in this package has one value per slice, along its last axis. The whole test set is one slice.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from trueerror.stats.arrays import Array
from trueerror.stats.bins import Bins, SortedBins, compact

# Rows handled at once, so that a chain of array operations stays in the processor's cache.
BLOCK_ROWS = 32_768

_NO_GROUPS = Bins(0)


@dataclass(frozen=True)
class Layout:
    """The independent unit is a group or, without groups, a row. No unit spans two slices."""

    slices: Bins
    groups: Bins | None = None
    group_slices: Bins = _NO_GROUPS
    weights: Array | None = None
    # How many equal rows each row stands for.
    counts: Array | None = None
    # A true value of each slice to measure the others from, where the rows come in parts that must agree.
    origins: Array | None = None
    # One row of each kind, whatever its group, and their layout: all that leaving out single rows takes.
    alike: tuple[Array, Layout] | None = None

    @classmethod
    def of(cls, slices: Bins, groups: Bins | None = None, weights: Array | None = None) -> Layout:
        """Cut groups at the borders of slices, and scale the weights to average 1 in each slice."""
        slices = slices.in_runs()
        if weights is not None:
            weights = weights / weights.max()
            weights *= slices.at(slices.sizes / slices.sum(weights))
        if groups is None or groups.codes is None:
            return cls(slices, weights=weights)
        if slices.codes is None:
            return cls(slices, groups, Bins(groups.count), weights)
        both = slices.codes.astype(np.int64) * groups.count + groups.codes
        pairs, codes = compact(both, slices.count * groups.count)
        group_slices = SortedBins(pairs.size, pairs // groups.count, slices.count)
        return cls(slices, Bins(codes.size, codes, pairs.size), group_slices, weights)

    def __getitem__(self, index: slice | Array) -> Layout:
        return replace(
            self,
            slices=self.slices[index],
            groups=None if self.groups is None else self.groups[index],
            weights=None if self.weights is None else self.weights[index],
            counts=None if self.counts is None else self.counts[index],
            alike=None,
        )

    @cached_property
    def blocks(self) -> list[tuple[slice, Layout]]:
        # Summing a block costs one step per bin, so a block has more rows than there are bins.
        step = max(BLOCK_ROWS, 2 * (self.slices if self.groups is None else self.groups).count)
        if self.slices.size <= step:
            return [(slice(None), replace(self))]
        parts = (slice(start, start + step) for start in range(0, self.slices.size, step))
        return [(part, self[part]) for part in parts]

    @property
    def distinct_blocks(self) -> Sequence[tuple[Any, Layout]]:
        return self.blocks if self.alike is None else [self.alike]

    @cached_property
    def mass(self) -> Array | None:
        """What each row adds to a sum: its weight times its count."""
        if self.weights is None or self.counts is None:
            return self.counts if self.weights is None else self.weights
        return self.weights * self.counts

    @cached_property
    def rows(self) -> Array:
        return self.slices.sizes if self.counts is None else self.slices.sum(self.counts).round()

    @property
    def units(self) -> Array:
        return self.rows if self.groups is None else self.group_slices.sizes

    def weigh(self, values: Array | float) -> Array | float:
        return values if self.mass is None else values * self.mass

    def effective_rows(self, chosen: Array | float = 1.0) -> Array:
        """How many equally weighted rows the chosen rows are worth (Kish's effective size)."""
        mass = self.weigh(chosen)
        total = self.slices.sum(mass)
        return total if self.weights is None else total**2 / self.slices.sum(mass * self.weights)

    def effective_groups(self, chosen: Array | float = 1.0) -> Array:
        """What the chosen rows are worth if each group is a single observation."""
        if self.groups is None:
            return self.effective_rows(chosen)
        sizes = self.groups.sum(self.weigh(chosen))
        return self.group_slices.sum(sizes) ** 2 / self.group_slices.dot(sizes, sizes)
