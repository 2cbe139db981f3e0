"""The variance of the sum of a series whose neighbours depend on each other, from its slowest cosine waves."""

from __future__ import annotations

import numpy as np

from trueerror.stats.added import Part
from trueerror.stats.arrays import Array

WAVES = 48
# The waves of a longer series are those of this many stretches of it, to within about 1%.
MOST_STRETCHES = 4096

# How the power may fall from the slowest wave on: not at all, which is taken to be the likeliest, or past a
# bend, down to a floor.
_BENDS, _FLOORS, _ODDS_OF_FLAT = (1.5, 3, 6, 12, 24, 48), (0.0, 0.1), 40.0
_ORDER = np.arange(1, WAVES + 1)
_SHAPES = np.array(
    [np.ones(WAVES)] + [f + (1 - f) / (1 + np.square(_ORDER / bend)) for bend in _BENDS for f in _FLOORS]
).T
# The part of each shape's log posterior that depends only on how many waves there are.
_BY_COUNT = -np.cumsum(np.log(_SHAPES), axis=0) / 2
_BY_COUNT[:, 0] += np.log(_ODDS_OF_FLAT)


def _wave_counts(lengths: Array) -> Array:
    return np.clip(lengths // 2, 1, WAVES).astype(np.intp)


def slow_waves(values: Array, lengths: Array) -> Array:
    """Shaped (series, waves), for series laid end to end. Each wave's square estimates the variance of the sum."""
    from scipy.fft import dct

    lengths = lengths.astype(np.intp)
    waves, starts = np.zeros((lengths.size, WAVES)), np.cumsum(lengths) - lengths
    for length in np.unique(lengths[lengths > 1]).tolist():
        chosen, count = np.flatnonzero(lengths == length), min(length // 2, WAVES)
        if length > MOST_STRETCHES:
            borders = np.arange(MOST_STRETCHES) * length // MOST_STRETCHES
            series = np.array([np.add.reduceat(values[at : at + length], borders) for at in starts[chosen]])
        else:
            series = values[starts[chosen, None] + np.arange(length)]
        waves[chosen, :count] = dct(series)[:, 1 : count + 1] / np.sqrt(2)
    return waves


def long_run(waves: Array, lengths: Array) -> Part:
    """The power at frequency zero, averaged over the shapes by how well each fits. Doubt about which costs df."""
    counts, size = _wave_counts(lengths), np.abs(waves).max(-1)
    power = np.square(waves / np.where(size > 0, size, 1.0)[..., None])
    levels = np.log(np.where(size[..., None] > 0, power @ (1 / _SHAPES) / counts[:, None], 1.0))
    fit = _BY_COUNT[counts - 1] - counts[:, None] * levels / 2
    posterior = np.exp(fit - fit.max(-1, keepdims=True))
    posterior /= posterior.sum(-1, keepdims=True)
    level = np.vecdot(posterior, levels)
    doubt = np.vecdot(posterior, np.square(levels - level[..., None]))
    return Part(size * size * np.exp(level), 1 / (1 / counts + doubt / 2))
