"""The gaps between outcome and risk in bins of like risk. Arrays of the bins are shaped (slices, bins)."""

from __future__ import annotations

from functools import cached_property

import numpy as np
from scipy.special import ndtr, ndtri

from trueerror.stats.arrays import Array
from trueerror.stats.bins import Bins, compact
from trueerror.stats.intervals.rules import Limits
from trueerror.stats.layout import Layout
from trueerror.stats.means import MeanTotals, mean_of
from trueerror.stats.proxies import ProxyTotals
from trueerror.stats.ranking.ordered import ROUNDING, Ordered
from trueerror.stats.totals import Formula

_EQUAL_BINS = 10


class BinnedGaps(ProxyTotals):
    def __init__(self, risk: Array, happened: Array, layout: Layout, codes: Array, bins: int) -> None:
        super().__init__(layout)
        self._risk, self._happened, self._codes, self._bins = risk, happened, codes, bins
        slices = layout.slices
        self._cells = codes if slices.codes is None else slices.codes.astype(np.intp) * bins + codes
        once = self._sums(layout.mass)
        *self._row_products, if_calibrated = (
            once if layout.weights is None else self._sums(layout.weigh(layout.weights))
        )
        self._size, self._total = once[:2]
        self._share = self._size / self._size.sum(1, keepdims=True)
        self._gap = _ratio(self._total, self._size)
        # A bin without events is not a bin without noise.
        self._least_variance = _ratio(if_calibrated, self._size**2)

    def _sums(self, mass: Array | float | None) -> Array:
        """Of each bin: its mass, its residuals, their squares, and what calibrated risks would give for those."""
        sums = np.zeros((3, 2 * self.layout.slices.count * self._bins))
        for rows, _ in self.layout.blocks:
            keys, risk = 2 * self._cells[rows].astype(np.intp) + self._happened[rows], self._risk[rows]
            own = mass[rows] if isinstance(mass, np.ndarray) else mass
            first = risk if own is None else own * risk
            sums += [np.bincount(keys, values, sums.shape[1]) for values in (own, first, first * risk)]
        by_outcome = sums.reshape(3, -1, self._bins, 2)
        (size, risks, squares), (events, their_risks, _) = by_outcome.sum(-1), by_outcome[..., 1]
        return np.array(
            [size, events - risks, events - 2 * their_risks + squares, np.maximum(risks - squares, 0.0)]
        )

    @cached_property
    def _by_group(self) -> tuple[Array, Array, Array, Array]:
        """The group, the cell, the mass and the summed residual of every bin that a group touches."""
        layout, bins = self.layout, self._bins
        assert layout.groups is not None
        first = layout.groups.at(np.arange(layout.groups.count) * bins)
        pairs, places = compact(first + self._codes, layout.groups.count * bins)
        groups, codes = np.divmod(pairs, bins)
        cells = layout.group_slices[groups].at(np.arange(layout.slices.count) * bins) + codes
        parts = Bins(places.size, places, pairs.size)
        return (
            groups,
            cells,
            parts.sum(layout.weigh(1.0)),
            parts.sum(layout.weigh(self._happened - self._risk)),
        )

    @cached_property
    def _products(self) -> list[Array]:
        """Over the units of each bin, the sums of mass², of mass times residual, and of residual²."""
        if self.layout.groups is None:
            return self._row_products
        _, cells, mass, residual = self._by_group
        products = (mass * mass, mass * residual, residual * residual)
        return [np.bincount(cells, x, self._size.size).reshape(self._size.shape) for x in products]

    def _variances(self) -> Array:
        """Of each bin's gap."""
        masses, mixed, squares = self._products
        centred = squares - 2 * self._gap * mixed + self._gap**2 * masses
        return np.maximum(_ratio(centred, self._size**2 - masses), self._least_variance)

    def _mean(self, factor: Array, centre: Array) -> MeanTotals:
        """Of the residuals, less a centre and times a factor for each bin."""

        def amounts(rows: slice | Array) -> Array:
            cells = self._cells[rows].astype(np.intp)
            return factor.take(cells) * (self._happened[rows] - self._risk[rows] - centre.take(cells))

        return MeanTotals(amounts, self.layout)

    def _shared_variance(self) -> Array:
        """Of a drift that moves all bins at once and that the units do not show, as over time."""
        if not self.layout.design.reads_rows:
            return np.zeros(self.layout.slices.count)
        level = self._mean(np.ones_like(self._gap), self._gap)
        return np.fmax(level.spread(mean_of).variance - level.by_unit(mean_of).spread.variance, 0.0)


class AbsoluteGaps(BinnedGaps):
    """The expected calibration error, over bins of equal width that each hold their upper edge."""

    def __init__(self, risk: Array, happened: Array, layout: Layout, bins: int) -> None:
        codes = (risk * (bins * (1 - ROUNDING))).astype(np.min_scalar_type(bins))
        super().__init__(risk, happened, layout, codes, bins)

    def value(self, formula: None) -> Array:
        return (self._share * np.abs(self._gap)).sum(1)

    @cached_property
    def proxy(self) -> tuple[MeanTotals, Formula]:
        return self._mean(np.where(self._gap < 0, -1.0, 1.0), np.zeros_like(self._gap)), mean_of

    def bias(self) -> Array:
        """What noise adds to the value, if each true gap is one standard error smaller than it looks."""
        error = np.sqrt(self._variances() + self._shared_variance()[:, None])
        z = np.maximum(_ratio(np.abs(self._gap), error) - 1, 0.0)
        folded = np.sqrt(2 / np.pi) * np.exp(-z * z / 2) - 2 * z * ndtr(-z)
        return (self._share * error * folded).sum(1)

    def limits(self, tail: float) -> Limits:
        value, spread = self.value(None), self.proxy[0].spread(mean_of)
        least = (self._share**2 * self._least_variance).sum(1) + self._shared_variance()
        half = np.where(
            spread.blind, np.inf, spread.critical(tail) * np.sqrt(np.fmax(spread.variance, least))
        )
        return Limits(value - self.bias() - half, value + half, "bias_bounded", self.layout.units)


class SquaredGaps(BinnedGaps):
    """The root-mean-square gap over bins of equal mass, less what noise alone adds."""

    def __init__(self, risk: Array, happened: Array, layout: Layout) -> None:
        codes = np.zeros(risk.size, np.uint8)
        for rows in layout.slices.members():
            own = risk[rows]
            edges = _equal_mass_edges(Ordered.of(risk, layout.mass, rows))
            codes[rows] = sum((own >= edge).view(np.uint8) for edge in edges)
        super().__init__(risk, happened, layout, codes, _EQUAL_BINS)

    def value(self, formula: None) -> Array:
        # The mean product of the residuals of two different units holds no noise.
        masses, _, squares = self._products
        pairs = self._size**2 - masses
        products = _ratio(self._total**2 - squares, np.where(pairs > ROUNDING * masses, pairs, 0.0))
        return np.sqrt(np.maximum((self._share * products).sum(1), 0.0))

    @cached_property
    def proxy(self) -> tuple[MeanTotals, Formula]:
        # Scaled so that it moves as the root does.
        size = np.sqrt((self._share * self._gap**2).sum(1, keepdims=True))
        return self._mean(_ratio(self._gap, size), self._gap), mean_of

    def limits(self, tail: float) -> Limits:
        """The values that a test would accept, where the variance grows with the true error."""
        layout, root, shared = self.layout, np.sqrt(self._share), self._shared_variance()
        noise = (self._covariances() + shared[:, None, None]) * root[:, :, None] * root[:, None]
        direction = root * self._gap
        at_zero = 2 * (noise**2).sum((1, 2))
        growth = 4 * _ratio(np.einsum("si,sij,sj->s", direction, noise, direction), (direction**2).sum(1))
        q, blind = np.full(at_zero.shape, ndtri(tail)), layout.units < 2
        if not layout.design.is_independent:
            spread = self.proxy[0].spread(mean_of)
            q = np.where(layout.design.changes_nothing(layout.rows), q, spread.critical(tail))
            growth = np.maximum(growth, 4 * spread.variance) if layout.design.reads_rows else growth
        square = self.value(None) ** 2

        def limit(seen: Array, sign: int) -> Array:
            half = q * np.sqrt(at_zero + growth * seen + q * q * growth**2 / 4)
            return np.where(blind, np.nan, np.sqrt(np.maximum(seen + q * q * growth / 2 + sign * half, 0.0)))

        low, high = limit(np.maximum(square - shared, 0.0), -1), limit(square, 1)
        return Limits(low, high, "debiased_score", layout.units)

    def _covariances(self) -> Array:
        """Of the bins' gaps, shaped (slices, bins, bins)."""
        layout, each = self.layout, np.arange(self._bins)
        found = np.zeros((layout.slices.count, self._bins, self._bins))
        single = layout.design.changes_nothing(layout.rows)[:, None]
        variances = self._variances()
        if layout.groups is not None:
            groups, cells, mass, residual = self._by_group
            size, slices = self._size.take(cells), layout.group_slices
            rest = np.where(size - mass > ROUNDING * size, size - mass, 0.0)
            pulls = np.zeros((self._bins, slices.size))
            pulls[cells % self._bins, groups] = _ratio(residual - mass * self._gap.take(cells), rest)
            found = (
                np.array([slices.sum(pulls * own) for own in pulls]).T * (1 - 1 / slices.sizes)[:, None, None]
            )
            variances = np.where(single, variances, np.maximum(found[:, each, each], self._least_variance))
        found[:, each, each] = variances
        return found


def _equal_mass_edges(risks: Ordered) -> Array:
    """The lowest risk of each bin but the first. Tied risks share the bin of their middle rank."""
    shares = np.arange(1, _EQUAL_BINS) / _EQUAL_BINS
    astride = risks.quantiles(shares)
    middle = (risks.mass_under(astride) + risks.mass_under(astride, or_on=True)) / (2 * risks.total)
    return np.where(middle >= shares - ROUNDING, astride, np.nextafter(astride, np.inf))


def _ratio(part: Array, whole: Array) -> Array:
    """An empty bin adds nothing."""
    return np.where(whole > 0, part / whole, 0.0)
