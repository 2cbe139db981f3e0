"""Sorting scores from the highest down, exactly, as integers that carry each row's class."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from trueerror.stats.arrays import Array, block_slices, extremes, taken

# Maps keys back to the scores that they were made from.
Decoder = Callable[[Array], Array]

# What is left of 64 bits beside the sign and the class.
_KEY_BITS = 62
_KEY_LIMIT = (1 << _KEY_BITS) - 1
_FEW_ROWS = 2048
_MANY_BITS = 12


def rank_keys(score: Array, positive: Array) -> tuple[Array, Decoder]:
    """Integers that rise as scores fall. The last bit is the class, so a tie has its negatives first."""
    ranks, decode = _ranks(np.ascontiguousarray(score))
    # Not block by block: beside another thread, each step would wait for Python's lock.
    keys = np.multiply(ranks, -2, dtype=np.int64)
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


def are_positive(keys: Array) -> Array:
    return (keys.astype(np.uint8) & 1).view(bool)


def sort_with_order(keys: Array) -> tuple[Array, Array]:
    """Keys in order, with the same ties and classes as those given, and the rows that they came from.

    A plain sort is several times faster than ``argsort``, so each key gives up its last digits to its class and
    its row number. Only the keys that this confuses get their digits back, and are sorted again.
    """
    if keys.size < _FEW_ROWS:
        order = np.argsort(keys)
        return keys.take(order), order
    keys = _spread_out(keys)
    row_bits, blocks = keys.size.bit_length(), block_slices(keys.size)
    kept, packed = -1 << (row_bits + 1), np.empty_like(keys)
    for rows in blocks:
        own = np.bitwise_and(keys[rows], 1, out=packed[rows])
        own <<= row_bits
        own |= keys[rows] & kept
        own |= np.arange(rows.start, rows.start + own.size)
    packed.sort()
    order, is_close = packed & ((1 << row_bits) - 1), np.zeros(keys.size + 1, dtype=bool)
    for rows in blocks:
        own, start = packed[rows], max(rows.start, 1)
        leading = packed[start - 1 : rows.stop] & kept
        np.equal(leading[1:], leading[:-1], out=is_close[start : rows.start + own.size])
        own >>= row_bits
        own &= 1
        own |= leading[-own.size :]
    is_confused = is_close[1:] | is_close[:-1]
    confused = slice(None) if 2 * np.count_nonzero(is_confused) > keys.size else is_confused.nonzero()[0]
    whole = taken(keys, order[confused])
    if (whole[1:] < whole[:-1]).any():
        # This sort is quick on nearly sorted input.
        repair = np.argsort(whole, kind="stable")
        whole, order[confused] = whole.take(repair), order[confused].take(repair)
    packed[confused] = whole
    return packed, order


def _spread_out(keys: Array) -> Array:
    """Keys that share many leading digits, without those, so that fewer of the rest need to be given up."""
    low, high = extremes(keys)
    spare = _KEY_BITS - (high - low).bit_length()
    return keys if spare < _MANY_BITS else (((keys >> 1) - (low >> 1)) << spare) | (keys & 1)
