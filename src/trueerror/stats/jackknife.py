"""What leaving out one unit at a time says about a score's uncertainty."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from scipy.special import stdtr

from trueerror.stats.added import Part, added_critical, added_p_value, fewest_df, total_variance
from trueerror.stats.arrays import BLOCK_ROWS, Array, block_slices
from trueerror.stats.bins import Bins
from trueerror.stats.student import t_quantile

# Shifts this small, relative to the score, are rounding.
_ROUNDING = 1e-13
# A difference of sums has lost too many digits once it is less than this share of them.
_LEAST_CENTRED_SQUARES, _LEAST_GAP_SQUARES, _LEAST_GAP_FOURTHS = 1e-10, 1e-4, 1e-7


class Block(NamedTuple):
    """How far the score moves when each of some units is left out, and how many units each stands for."""

    shifts: Array
    slices: Bins
    counts: Array | None = None


class Spread(NamedTuple):
    variance: Array
    # Degrees of freedom that match the kurtosis, so they fall when a few units dominate.
    df: Array
    skew: Array
    # Some unit cannot be left out without leaving the score undefined, so the variance misses it.
    blind: Array
    # How far the score is expected to lie above the truth, for its curvature.
    bias: Array
    # Where the variance is a sum of several, its sources, each with its own degrees of freedom.
    parts: tuple[Part, ...] = ()

    @property
    def fewest_df(self) -> Array:
        return fewest_df(self.parts) if self.parts else self.df

    def critical(self, tail: float) -> Array:
        """How many standard errors an interval reaches to each side."""
        return added_critical(self.parts, tail) if self.parts else t_quantile(self.df, tail)

    def p_value(self, gap: Array) -> Array:
        t = np.abs(gap) / np.sqrt(self.variance)
        return added_p_value(self.parts, t) if self.parts else 2 * stdtr(self.df, -t)

    def plus(self, *others: Part) -> Spread:
        """With other sources of variance added. ``df`` is then the fewest of any source that has variance."""
        parts = (*(self.parts or [Part(self.variance, self.df)]), *others)
        return self._replace(variance=total_variance(parts), df=fewest_df(parts), parts=parts)


@dataclass(frozen=True)
class Jackknife:
    """Leave-one-out values, made block by block so that they are never all in memory."""

    value: Array
    blocks: Callable[[], Iterable[Block]]
    # The size of the numbers that the score is computed from, to tell shifts from rounding.
    scale: Array
    # Holds the spread once it is known. The totals keep this and not the jackknife, which refers back to
    # them and would keep their arrays alive until the next garbage collection.
    known: list[Spread] = field(default_factory=list)

    @property
    def spread(self) -> Spread:
        if not self.known:
            unit = common_unit(self.scale)
            sums = self.fold(
                [self], lambda block: power_sums(in_units(block.shifts, unit), block.slices, block.counts)
            )
            self.known.append(spread_of(sums, self.scale, unit))
        return self.known[0]

    def fold(self, jackknives: Sequence[Any], sums_of: Callable[..., Array]) -> Array:
        """Add up ``sums_of`` the blocks, one from each jackknife, that hold the same units."""
        return summed([jackknife.blocks() for jackknife in jackknives], sums_of)


def summed(streams: Sequence[Iterable[Block]], sums_of: Callable[..., Array]) -> Array:
    total = None
    for blocks in zip(*streams, strict=True):
        reached, slices = blocks[0].slices.trimmed()
        sums = sums_of(*[Block(block.shifts, slices, block.counts) for block in blocks])
        if total is None:
            total = np.zeros((*sums.shape[:-1], blocks[0].slices.count))
        total[..., reached] += sums
    assert total is not None
    return total


def paired_spread(jackknives: Sequence[Jackknife], first: Array, second: Array) -> Spread:
    """Spread of ``first - second`` for each pair of scores whose blocks hold the same units."""
    scales = np.stack([jackknife.scale for jackknife in jackknives])
    unit = common_unit(scales)

    def pair_sums(*blocks: Block) -> Array:
        slices, counts = blocks[0].slices, blocks[0].counts
        shifts = in_units(np.stack([block.shifts for block in blocks]), unit)
        sums, direct = np.zeros((6, first.size, slices.count)), np.arange(first.size)
        # With many pairs, products are quicker. The pairs that they cannot serve are subtracted directly.
        if first.size > len(blocks) and slices.codes is None and counts is None:
            sums[1:, :, 0], sound = _gap_sums_by_products(shifts, first, second)
            direct = direct[~sound]
        step = max(BLOCK_ROWS // max(shifts.shape[1], 1), 1)
        for some in (direct[own] for own in block_slices(direct.size, step)):
            sums[:, some] = power_sums(shifts[first[some]] - shifts[second[some]], slices, counts)
        return sums

    return spread_of(
        jackknives[0].fold(jackknives, pair_sums), np.maximum(scales[first], scales[second]), unit
    )


def _gap_sums_by_products(shifts: Array, a: Array, b: Array) -> tuple[Array, Array]:
    """The power sums of every gap from four matrix products, and the pairs for which they keep their digits."""
    squares = shifts * shifts
    s1, s11, s21 = shifts.sum(1), shifts @ shifts.T, squares @ shifts.T
    s22, s31 = squares @ squares.T, (squares * shifts) @ shifts.T
    second = s11[a, a] - 2 * s11[a, b] + s11[b, b]
    third = s21[a, a] - 3 * s21[a, b] + 3 * s21[b, a] - s21[b, b]
    fourth = s22[a, a] - 4 * s31[a, b] + 6 * s22[a, b] - 4 * s31[b, a] + s22[b, b]
    sound = second > _LEAST_GAP_SQUARES * (s11[a, a] + s11[b, b])
    sound &= fourth > _LEAST_GAP_FOURTHS * (s22[a, a] + s22[b, b])
    return np.array([np.full(a.size, shifts.shape[1]), s1[a] - s1[b], second, third, fourth]), sound


def common_unit(scale: Array) -> float:
    """A divisor that keeps fourth powers from overflowing or vanishing. Usual sizes need none."""
    largest = float(scale.max(initial=0.0, where=np.isfinite(scale)))
    return 1.0 if largest == 0 or 1e-30 < largest < 1e30 else largest


def in_units(shifts: Array, unit: float) -> Array:
    return shifts if unit == 1 else shifts / unit


def power_sums(shifts: Array, slices: Bins, counts: Array | None) -> Array:
    """Undefined shifts, units, and the sums of the first four powers. Blocks merge by addition."""
    sums = np.zeros((6, *shifts.shape[:-1], slices.count))
    sums[1], sums[2:] = slices.sum(1.0 if counts is None else counts), slices.powers(shifts, counts)
    if np.isfinite(sums[2]).all() or (defined := np.isfinite(shifts)).all():
        return sums
    each = 1.0 if counts is None else counts
    sums = power_sums(np.where(defined, shifts, 0.0), slices, defined * each)
    sums[0] = slices.sum(~defined * each)
    return sums


def spread_of(sums: Array, scale: Array, unit: float | Array) -> Spread:
    """From the ``power_sums`` of shifts that were divided by ``unit``."""
    undefined, units = sums[0], sums[1]
    # For a single score, plain numbers are ten times quicker than arrays of one.
    n, s1, s2, s3, s4 = sums.ravel()[1:] if units.size == 1 else sums[1:]
    mean = s1 / n
    # The same sums of powers, measured from the mean.
    m2 = s2 - mean * s1
    m3 = s3 - mean * (3 * s2 - 2 * mean * s1)
    m4 = s4 - mean * (4 * s3 - mean * (6 * s2 - 3 * mean * s1))
    varies = (m2 > _LEAST_CENTRED_SQUARES * s2) & (m2 > units * (_ROUNDING / unit * scale) ** 2)
    most = np.maximum(n - 1, 1.0)
    df = np.minimum(np.maximum(2 / (m4 / (m2 * m2) - (n - 3) / (n * most)), 1.0), most)
    return Spread(
        variance=np.where(varies, m2 * most / n * unit * unit, 0.0),
        df=np.where(varies, df, most),
        # A unit that raises the score lowers it by leaving, hence the sign.
        skew=np.where(varies, -m3 / m2**1.5, 0.0),
        bias=mean * (units - 1) * unit,
        blind=(undefined > 0) | (n < 2),
    )
