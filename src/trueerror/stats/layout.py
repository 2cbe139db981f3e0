"""How rows relate to each other: their slices, groups, weights and repeats.

Every result in this package has one value per slice, along its last axis. The whole test set is one slice.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from trueerror.data.rows import Array

# Rows handled at once, so that a chain of array operations stays in the processor's cache.
BLOCK_ROWS = 16_384


def compact(keys: Array, space: int) -> tuple[Array, Array]:
    """The distinct values among whole numbers below ``space``, and each key's place among them."""
    if space > 4 * keys.size + 1024:
        return np.unique(keys, return_inverse=True)
    used = np.zeros(space, dtype=bool)
    used[keys] = True
    return np.flatnonzero(used), (np.cumsum(used) - 1)[keys]


@dataclass(frozen=True)
class Key:
    """Which of ``count`` bins each of ``size`` items falls in. Without codes there is one bin."""

    size: int
    codes: Array | None = None
    count: int = 1

    def __getitem__(self, index: slice | Array) -> Key:
        if self.codes is not None:
            codes = self.codes[index]
            return Key(codes.size, codes, self.count)
        return Key(len(range(self.size)[index]) if isinstance(index, slice) else index.size)

    @cached_property
    def sizes(self) -> Array:
        if self.codes is None:
            return np.array([float(self.size)])
        return np.bincount(self.codes, minlength=self.count).astype(float)

    def sum(self, values: Array | float) -> Array:
        """Add up each bin's items, along the last axis. A plain number stands for every item."""
        if not isinstance(values, np.ndarray):
            return values * self.sizes
        if self.codes is None:
            return np.add.reduce(values, axis=-1, dtype=float, keepdims=True)
        if values.ndim == 1:
            return np.bincount(self.codes, values, self.count)
        return np.stack([self.sum(line) for line in values])

    def dot(self, a: Array, b: Array) -> Array:
        if self.codes is None:
            return np.einsum("...i,...i->...", a, b)[..., None]
        return self.sum(a * b)

    def at(self, per_bin: Array) -> Array:
        """Each item's value of its bin, in a shape that broadcasts over the items."""
        return per_bin if self.codes is None else per_bin.take(self.codes, axis=-1)

    def members(self) -> list[slice | Array]:
        """Each bin's items, in their order."""
        if self.codes is None:
            return [slice(None)]
        # A stable sort of 16-bit numbers is a radix sort, several times faster than any other.
        order = np.argsort(self.codes.astype(np.min_scalar_type(self.count)), kind="stable")
        return list(np.split(order, np.cumsum(self.sizes[:-1]).astype(int)))


@dataclass(frozen=True)
class Layout:
    """The independent unit is a group or, without groups, a row. No unit spans two slices."""

    slices: Key
    groups: Key | None = None
    group_slices: Key = Key(0)
    weights: Array | None = None
    # How many equal rows each row stands for.
    counts: Array | None = None

    @classmethod
    def of(cls, slices: Key, groups: Key | None = None, weights: Array | None = None) -> Layout:
        """Cut groups at the borders of slices, and scale the weights to average 1 in each slice."""
        if weights is not None:
            weights = weights / weights.max()
            weights *= slices.at(slices.sizes / slices.sum(weights))
        if groups is None or groups.codes is None:
            return cls(slices, weights=weights)
        if slices.codes is None:
            return cls(slices, groups, Key(groups.count), weights)
        both = slices.codes.astype(np.int64) * groups.count + groups.codes
        pairs, codes = compact(both, slices.count * groups.count)
        group_slices = Key(pairs.size, pairs // groups.count, slices.count)
        return cls(slices, Key(codes.size, codes, pairs.size), group_slices, weights)

    def __getitem__(self, index: slice | Array) -> Layout:
        return replace(
            self,
            slices=self.slices[index],
            groups=None if self.groups is None else self.groups[index],
            weights=None if self.weights is None else self.weights[index],
            counts=None if self.counts is None else self.counts[index],
        )

    @cached_property
    def blocks(self) -> list[tuple[slice, Layout]]:
        # Summing a block costs one step per bin, so a block has more rows than there are bins.
        step = max(BLOCK_ROWS, 2 * (self.slices if self.groups is None else self.groups).count)
        if self.slices.size <= step:
            return [(slice(None), replace(self))]
        parts = (slice(start, start + step) for start in range(0, self.slices.size, step))
        return [(part, self[part]) for part in parts]

    @cached_property
    def mass(self) -> Array | None:
        """What each row adds to a sum: its weight times its count."""
        if self.weights is None or self.counts is None:
            return self.counts if self.weights is None else self.weights
        return self.weights * self.counts

    @cached_property
    def rows(self) -> Array:
        return self.slices.sizes if self.counts is None else self.slices.sum(self.counts)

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
