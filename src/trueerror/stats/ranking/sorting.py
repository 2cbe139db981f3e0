"""Sorting scores from the highest down, exactly, as integers that carry each row's class."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from trueerror.stats.arrays import Array

# Maps keys back to the scores that they were made from.
Decoder = Callable[[Array], Array]

# Sorts after every score, as a positive row does.
LAST_KEY = np.iinfo(np.int64).max
# What is left of 64 bits beside the sign and the class.
_KEY_BITS = 62
_KEY_LIMIT = (1 << _KEY_BITS) - 1
_FEW_ROWS = 2048


def rank_keys(score: Array, positive: Array) -> tuple[Array, Decoder]:
    """Integers that rise as scores fall. The last bit is the class, so a tie has its negatives first."""
    ranks, decode = _ranks(np.ascontiguousarray(score))
    keys = ranks * -2
    keys += positive
    return keys, lambda chosen: decode(-(chosen >> 1))


def _ranks(score: Array) -> tuple[Array, Decoder]:
    """Integers within 62 bits in the order of the scores. Positive floats sort as their bits do."""
    bits = score.view(np.int64)
    if bits.view(np.uint64).max(initial=0) < _KEY_LIMIT:
        return bits, lambda ranks: ranks.view(np.float64)
    sizes = np.abs(score).view(np.int64)
    # Closing the unused range between zero and the smallest size usually makes room for the sign.
    gap = sizes.min(where=sizes > 0, initial=np.iinfo(np.int64).max) - 1
    if sizes.max() - gap >= _KEY_LIMIT:
        distinct, places = np.unique(score, return_inverse=True)
        return places, distinct.take

    def decode(ranks: Array) -> Array:
        return np.sign(ranks) * (np.abs(ranks) + gap * (ranks != 0)).view(np.float64)

    return np.sign(score).astype(np.int64) * (sizes - gap), decode


def sort_with_order(keys: Array) -> tuple[Array, Array]:
    """Sorted keys and the rows that they came from.

    A plain sort is several times faster than ``argsort``, so each key is cut short to make room for its
    row number. The few keys that the cut confuses are then put right by a sort that is quick on nearly
    sorted input.
    """
    if keys.size < _FEW_ROWS:
        order = np.argsort(keys)
        return keys.take(order), order
    row_bits, lowest = keys.size.bit_length(), int(keys.min()) & ~1
    cut = max((int(keys.max()) - lowest).bit_length() + row_bits - _KEY_BITS, 0)
    packed = (keys >> (cut + 1)) - (lowest >> (cut + 1))
    packed <<= 1
    packed |= keys & 1
    packed <<= row_bits
    packed |= np.arange(keys.size)
    packed.sort()
    order = packed & ((1 << row_bits) - 1)
    ordered = keys.take(order)
    if (ordered[1:] < ordered[:-1]).any():
        repair = np.argsort(ordered, kind="stable")
        return ordered.take(repair), order.take(repair)
    return ordered, order
