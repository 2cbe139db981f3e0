"""Sums of items by the bin that each falls in: a row's slice or group, or a group's slice."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from trueerror.stats.arrays import BLOCK_ROWS, Array, block_slices
from trueerror.stats.cached import cached

# BLAS starts threads for a dot product past 10,000 numbers, which costs more than it saves.
_ONE_THREAD = 8192
_ONES = np.ones(_ONE_THREAD)
# Summing run by run pays only where the runs are at least this long.
_LONG_RUN = 16
# Up to so many kinds of item, it is quicker to count each kind in a pass of its own.
_FEW_KINDS = 8
# With more bins than this, a block of sorted items is summed into just those that it reaches.
_MANY_BINS = 500


def compact(keys: Array, space: int) -> tuple[Array, Array]:
    """The distinct values among whole numbers below ``space``, and each key's place among them."""
    # Marking the values in a table beats sorting them, unless the table would be mostly empty.
    if space > 4 * keys.size + 1024:
        return np.unique(keys, return_inverse=True)
    used = np.zeros(space, dtype=bool)
    used[keys] = True
    return np.flatnonzero(used), (np.cumsum(used) - 1)[keys]


def _powers_of_lines(values: Array, counts: Array | None = None) -> Array:
    squares = np.square(values)
    if counts is None:
        pairs = (values, _ONES[: values.shape[-1]]), (values, values), (squares, values), (squares, squares)
    else:
        counted = squares * counts
        pairs = (values, counts), (squares, counts), (counted, values), (counted, squares)
    return np.array([np.vecdot(a, b) for a, b in pairs])


@dataclass(frozen=True)
class Bins:
    """Which of ``count`` bins each of ``size`` items falls in. Without codes there is one bin."""

    size: int
    codes: Array | None = None
    count: int = 1

    def __getitem__(self, index: slice | Array) -> Bins:
        if self.codes is not None:
            codes = self.codes[index] if isinstance(index, slice) else self._codes_at(index)
            return (type(self) if isinstance(index, slice) else Bins)(codes.size, codes, self.count)
        return Bins(len(range(self.size)[index]) if isinstance(index, slice) else index.size)

    def _codes_at(self, items: Array) -> Array:
        assert self.codes is not None
        if items.size < max(BLOCK_ROWS, self.size // 4):
            return np.asarray(self.codes[items])
        # Narrow codes fit in the cache, which makes up for the copy when many are read out of order.
        return np.asarray(self.codes.astype(np.min_scalar_type(-self.count))[items].astype(self.codes.dtype))

    def take(self, items: Array) -> Bins:
        """Some of the items, with the bins numbered afresh so that none is empty."""
        if self.codes is None:
            return Bins(items.size)
        used, codes = compact(self.codes[items], self.count)
        return Bins(items.size, codes, used.size)

    @cached
    def sizes(self) -> Array:
        if self.codes is None:
            return np.array([float(self.size)])
        return np.bincount(self.codes, minlength=self.count).astype(float)

    def trimmed(self) -> tuple[slice, Bins]:
        """A range of the bins that holds all the items, and the items' bins counted from its start."""
        return slice(None), self

    def sum(self, values: Array | float) -> Array:
        """Add up each bin's items, along the last axis. A plain number stands for every item."""
        if not isinstance(values, np.ndarray):
            return values * self.sizes
        if self.codes is None and values.dtype == bool and values.ndim == 1:
            return np.array([float(np.count_nonzero(values))])
        if self.codes is None:
            return np.add.reduce(values, axis=-1, dtype=float, keepdims=True)
        if values.ndim > 1:
            return np.stack([self.sum(line) for line in values])
        if self.size < BLOCK_ROWS:
            return np.bincount(self.codes, values, self.count)
        # This starts more slowly than bincount, but does not first widen the codes and look through them.
        sums = np.zeros(self.count)
        np.add.at(sums, self.codes, values.astype(float, copy=False))
        return sums

    def dot(self, a: Array, b: Array) -> Array:
        """The sum of ``a * b`` in each bin."""
        return self.sum(a * b) if self.codes is not None else self._by_lines(np.vecdot, a, b)

    def powers(self, values: Array, counts: Array | None = None) -> Array:
        """The sums of the first four powers in each bin, along a new first axis. An item may count several times."""
        if self.codes is None:
            arrays = (values,) if counts is None else (values, counts)
            return self._by_lines(_powers_of_lines, *arrays)
        term = values.copy() if counts is None else values * counts
        sums = [self.sum(term)]
        for _ in range(3):
            term *= values
            sums.append(self.sum(term))
        return np.array(sums)

    def _by_lines(self, sums_of: Callable[..., Array], *arrays: Array) -> Array:
        """For one bin, from a function that sums along the last axis."""
        if self.size <= _ONE_THREAD:
            return sums_of(*arrays)[..., None]
        whole = self.size - self.size % _ONE_THREAD
        lines = [own[..., :whole].reshape(*own.shape[:-1], -1, _ONE_THREAD) for own in arrays]
        sums = np.add.reduce(sums_of(*lines), axis=-1)
        if whole < self.size:
            sums += sums_of(*[own[..., whole:] for own in arrays])
        return sums[..., None]

    def crossed(self, kinds: Array, count: int, mass: Array | None = None) -> Array:
        """The number or the ``mass`` of each bin's items of each of ``count`` kinds, shaped (bins, kinds)."""
        if mass is None and count <= _FEW_KINDS and self.size > BLOCK_ROWS and self.has_long_runs:
            later = np.array([self.sum(kinds == kind) for kind in range(1, count)]).reshape(-1, self.count)
            return np.column_stack([self.sizes - later.sum(0), *later])
        space, counts = self.count * count, np.zeros(self.count * count)
        # Counting takes keys of eight bytes, so they are made a stretch at a time.
        for items in block_slices(self.size, space + 2 * BLOCK_ROWS):
            firsts = 0 if self.codes is None else np.multiply(self.codes[items], count, dtype=np.intp)
            counts += np.bincount(firsts + kinds[items], None if mass is None else mass[items], space)
        return counts.reshape(self.count, count)

    @property
    def has_long_runs(self) -> bool:
        """Whether the items come bin by bin, many at a time."""
        return self.codes is None

    def at(self, per_bin: Array) -> Array:
        """Each item's value of its bin, in a shape that broadcasts over the items."""
        return per_bin if self.codes is None else per_bin.take(self.codes, axis=-1)

    def any_of(self, values: Array) -> Array:
        """One item's value for each bin, or NaN for an empty one."""
        found = np.full(self.count, np.nan)
        if self.codes is not None:
            found[self.codes] = values
        elif self.size:
            found[0] = values[0]
        return found

    def running(self, values: Array) -> Array:
        """Each item's sum with those before it in its bin. The items must come bin by bin."""
        if self.codes is None:
            return values.cumsum()
        return SortedBins(self.size, self.codes, self.count).running(values)

    def remaining(self, values: Array) -> Array:
        """Each item's sum with those after it in its bin. The items must come bin by bin."""
        if self.codes is not None:
            return self.at(self.sum(values)) - self.running(values) + values
        sums = np.empty(self.size)
        values[::-1].cumsum(out=sums[::-1])
        return sums

    def order(self) -> slice | Array:
        """The items bin by bin, in their order within each."""
        if self.codes is None:
            return slice(None)
        # A stable sort of 16-bit numbers is a radix sort, several times faster than any other.
        return np.argsort(self.codes.astype(np.min_scalar_type(self.count)), kind="stable")

    def members(self) -> list[slice | Array]:
        """Each bin's items, in their order."""
        if type(self) is Bins and self.codes is not None and self.count <= _FEW_KINDS:
            return [(self.codes == code).nonzero()[0] for code in range(self.count)]
        order, borders = self.order(), [0, *np.cumsum(self.sizes).astype(int).tolist()]
        return [slice(a, b) if isinstance(order, slice) else order[a:b] for a, b in pairwise(borders)]

    def in_runs(self) -> Bins:
        """The same key, made quicker where its items already come bin by bin."""
        if self.codes is None or isinstance(self, SortedBins) or (self.codes[1:] < self.codes[:-1]).any():
            return self
        return SortedBins(self.size, self.codes, self.count)


class _Runs(NamedTuple):
    """The bins that have items, where each starts, and how many it has."""

    bins: Array
    starts: Array
    sizes: Array


class SortedBins(Bins):
    """A key whose codes never fall, so that each bin is one run of items."""

    codes: Array

    @classmethod
    def of_sizes(cls, sizes: Array) -> SortedBins:
        used = sizes.nonzero()[0].astype(np.min_scalar_type(-sizes.size))
        lengths = sizes[used].astype(np.intp)
        codes = np.repeat(used, lengths)
        return cls(codes.size, codes, sizes.size)._knowing(_Runs(used, lengths.cumsum() - lengths, lengths))

    def _knowing(self, runs: _Runs) -> SortedBins:
        vars(self)["_runs"] = runs
        return self

    @cached
    def _runs(self) -> _Runs:
        is_border = np.ones(self.size + 1, dtype=bool)
        np.not_equal(self.codes[1:], self.codes[:-1], out=is_border[1:-1])
        borders = is_border.nonzero()[0]
        return _Runs(self.codes[borders[:-1]], borders[:-1], borders[1:] - borders[:-1])

    @cached
    def sizes(self) -> Array:
        return np.bincount(self._runs.bins, self._runs.sizes, self.count)

    @property
    def has_long_runs(self) -> bool:
        return self._runs.bins.size * _LONG_RUN <= self.size

    def trimmed(self) -> tuple[slice, Bins]:
        if self.count <= _MANY_BINS or not self.size:
            return slice(None), self
        first, last = int(self.codes[0]), int(self.codes[-1])
        own = SortedBins(self.size, self.codes - first, last + 1 - first)
        return slice(first, last + 1), own._knowing(self._runs._replace(bins=self._runs.bins - first))

    def sum(self, values: Array | float) -> Array:
        if not isinstance(values, np.ndarray) or not self.has_long_runs:
            return super().sum(values)
        sums, exact = np.zeros((*values.shape[:-1], self.count)), np.dtype(float)
        if values.dtype == bool:
            # Counting in the narrowest type that will do is many times quicker.
            values, exact = values.view(np.uint8), np.min_scalar_type(self._runs.sizes.max(initial=0))
        sums[..., self._runs.bins] = np.add.reduceat(values, self._runs.starts, axis=-1, dtype=exact)
        return sums

    def at(self, per_bin: Array) -> Array:
        if not self.has_long_runs:
            return super().at(per_bin)
        return per_bin.take(self._runs.bins, axis=-1).repeat(self._runs.sizes, axis=-1)

    def running(self, values: Array) -> Array:
        sums, (_, starts, sizes) = values.cumsum(), self._runs
        sums -= np.where(starts > 0, sums[starts - 1], 0).repeat(sizes)
        return sums

    def order(self) -> slice | Array:
        return slice(None)
