"""How rows relate to each other: their slices, design, weights and repeats.

Every result in this package has one value per slice, along its last axis. The whole test set is one slice.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from trueerror.stats.arrays import BLOCK_ROWS, Array, block_slices
from trueerror.stats.bins import Bins
from trueerror.stats.cached import cached
from trueerror.stats.design import INDEPENDENT, Design


@dataclass(frozen=True)
class Layout:
    """No unit of the design spans two slices."""

    slices: Bins
    design: Design = INDEPENDENT
    weights: Array | None = None
    # How many equal rows each row stands for.
    counts: Array | None = None
    # A true value of each slice to measure the others from, where the rows come in parts that must agree.
    origins: Array | None = None
    # One row of each kind, whatever its group, and their layout: all that leaving out single rows takes.
    alike: tuple[Array, Layout] | None = None

    @classmethod
    def of(cls, slices: Bins, design: Design = INDEPENDENT, weights: Array | None = None) -> Layout:
        """Cut units at the borders of slices, and scale the weights to average 1 in each slice."""
        slices = slices.in_runs()
        if weights is not None:
            weights = weights / weights.max()
            weights *= slices.at(slices.sizes / slices.sum(weights))
        return cls(slices, design.within(slices), weights)

    @property
    def groups(self) -> Bins | None:
        return self.design.groups

    @property
    def group_slices(self) -> Bins:
        return self.design.group_slices

    @property
    def is_plain(self) -> bool:
        """Whether every row counts once, on its own, in one slice."""
        return self.mass is None and self.groups is None and self.slices.codes is None

    def take(self, rows: slice | Array) -> Layout:
        """Some of the rows, as a test set of their own with one slice."""
        weights = None if self.weights is None else self.weights[rows]
        return Layout.of(Bins(self.slices.size)[rows], self.design.take(rows), weights)

    def __getitem__(self, index: slice | Array) -> Layout:
        weights, counts = (None if own is None else own[index] for own in (self.weights, self.counts))
        return Layout(self.slices[index], self.design[index], weights, counts, self.origins)

    @cached
    def blocks(self) -> list[tuple[slice, Layout]]:
        # Summing a block costs one step per bin, so a block has more rows than there are bins.
        step = max(BLOCK_ROWS, 2 * (self.slices if self.groups is None else self.groups).count)
        # Plain rows need fewer arrays at once, and their steps are so short that starting one takes much of its time.
        step *= 2 if self.is_plain else 1
        if self.slices.size <= step:
            # A copy, since a layout that held itself would wait for the garbage collector.
            return [(slice(None), Layout(self.slices, self.design, self.weights, self.counts, self.origins))]
        return [(part, self[part]) for part in block_slices(self.slices.size, step)]

    @property
    def distinct_blocks(self) -> Sequence[tuple[Any, Layout]]:
        return self.blocks if self.alike is None else [self.alike]

    @cached
    def mass(self) -> Array | None:
        """What each row adds to a sum: its weight times its count."""
        if self.weights is None or self.counts is None:
            return self.counts if self.weights is None else self.weights
        return self.weights * self.counts

    @cached
    def rows(self) -> Array:
        return self.slices.sizes if self.counts is None else self.slices.sum(self.counts).round()

    @property
    def units(self) -> Array:
        return self.design.units(self.rows)

    def weigh(self, values: Array | float) -> Array | float:
        return values if self.mass is None else values * self.mass

    def sum(self, values: Array | float, grouped: bool = False) -> Array:
        """Weighted, in each slice or in each group. A plain number stands for every row."""
        key = self.groups if grouped and self.groups else self.slices
        if self.mass is None:
            return key.sum(values)
        if not isinstance(values, np.ndarray):
            return values * key.sum(self.mass)
        return key.dot(values, self.mass) if values.dtype == float else key.sum(values * self.mass)

    def effective_rows(self, chosen: Array | float = 1.0) -> Array:
        """How many equally weighted rows the chosen rows are worth (Kish's effective size)."""
        return (
            self._all_effective_rows if np.ndim(chosen) == 0 and chosen == 1 else self._effective_rows(chosen)
        )

    @cached
    def _all_effective_rows(self) -> Array:
        return self._effective_rows(1.0)

    def _effective_rows(self, chosen: Array | float) -> Array:
        if self.weights is None:
            return self.sum(chosen)
        sums = np.zeros((2, self.slices.count))
        for rows, block in self.blocks:
            assert block.weights is not None
            mass = np.asarray(block.weigh(chosen[rows] if isinstance(chosen, np.ndarray) else chosen))
            sums += block.slices.sum(mass), block.slices.dot(mass, block.weights)
        return np.asarray(sums[0] ** 2 / sums[1])

    def effective_groups(self, chosen: Array | float = 1.0) -> Array:
        """What the chosen rows are worth if each group is a single observation."""
        if self.design.clusters is None:
            return self.effective_rows(chosen)
        groups, slices = self.design.clusters
        sizes = groups.sum(self.weigh(chosen))
        return slices.sum(sizes) ** 2 / slices.dot(sizes, sizes)
