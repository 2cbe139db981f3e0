"""Limits for a share ``p`` of ``n`` trials, at the critical value ``q``."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np
from scipy.special import betaincinv, ndtr

from trueerror.stats.arrays import Array

Bounds = tuple[Array, Array]


def _clipped(centre: Array, half: Array) -> Bounds:
    return np.maximum(centre - half, 0.0), np.minimum(centre + half, 1.0)


def agresti_coull(p: Array, n: Array, q: Array | float) -> Bounds:
    padded = n + q * q
    centre = (p * n + q * q / 2) / padded
    return _clipped(centre, q * np.sqrt(centre * (1 - centre) / padded))


def wald(p: Array, n: Array, q: Array | float) -> Bounds:
    return _clipped(p, q * np.sqrt(p * (1 - p) / n))


def wilson(p: Array, n: Array, q: Array | float) -> Bounds:
    padded = n + q * q
    low, high = _clipped((p * n + q * q / 2) / padded, q * np.sqrt(n * p * (1 - p) + q * q / 4) / padded)
    return np.where(p == 0, 0.0, low), np.where(p == 1, 1.0, high)


def clopper_pearson(p: Array, n: Array, q: Array | float) -> Bounds:
    hits, misses, outside = p * n, (1 - p) * n, ndtr(-q)
    low, high = betaincinv(hits, misses + 1, outside), 1 - betaincinv(misses, hits + 1, outside)
    return np.where(p == 0, 0.0, low), np.where(p == 1, 1.0, high)


METHODS: dict[str, Callable[[Array, Array, Array | float], Bounds]] = {
    "agresti_coull": agresti_coull,
    "wald": wald,
    "wilson": wilson,
    "clopper_pearson": clopper_pearson,
}
