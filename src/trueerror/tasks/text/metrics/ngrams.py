"""Count the n-grams that predictions share with their references.

The item, the next few tokens and the source of every position are packed exactly into one integer. One sort
then lays equal n-grams side by side, for all those orders at once.
"""

from __future__ import annotations

import numpy as np

from trueerror.stats.arrays import Array, gaps_from
from trueerror.stats.bins import compact
from trueerror.tasks.text.tokens import Tokens, firsts

_KEY_BITS = 63


def ngram_totals(lengths: Array, orders: int) -> Array:
    """How many n-grams each text has, shaped (orders, texts)."""
    return np.maximum(lengths - np.arange(orders)[:, None], 0)


def shared_ngrams(
    predicted: Tokens, references: Tokens, counts: Array | None = None, *, orders: int
) -> Array:
    """Matches shaped (orders, items). An n-gram counts at most as often as any one reference holds it."""
    items = np.arange(len(predicted))
    counts = np.ones_like(items) if counts is None else counts
    starts = firsts(counts)
    most = int(counts.max())
    tokens, width = _stream(
        predicted, references, orders, _KEY_BITS - most.bit_length() - items.size.bit_length()
    )
    spans = np.concatenate([predicted.lengths, references.lengths]) + 1
    keys = np.repeat(np.concatenate([items, np.repeat(items, counts)]), spans)
    # Source 0 is the prediction, and its references count from 1.
    nth_reference = np.arange(len(references)) - np.repeat(starts, counts) + 1
    sources = np.repeat(np.concatenate([0 * items, nth_reference]), spans)
    item_ends = np.cumsum(spans[: items.size] + np.add.reduceat(spans[items.size :], starts))
    matches = list[Array]()
    while len(matches) < orders:
        if matches:
            # The n-grams so far are ranked, to make room for longer ones.
            keys = np.unique(keys, return_inverse=True)[1]
        room = (_KEY_BITS - most.bit_length() - int(keys.max()).bit_length()) // width
        offsets = range(len(matches), min(len(matches) + room, orders))
        for offset in offsets:
            keys <<= width
            keys |= tokens[offset : offset + keys.size]
        shifts = [most.bit_length() + width * later for later in reversed(range(len(offsets)))]
        marked = keys << most.bit_length()
        marked |= sources
        marked.sort()
        matches += _clipped(marked, shifts, most, item_ends)
    return np.array(matches)


def _stream(predicted: Tokens, references: Tokens, orders: int, room: int) -> tuple[Array, int]:
    """All the tokens, and the bits that one takes.

    A prediction ends in 0 and a reference in 1, so an n-gram that runs past an end matches nothing.
    """
    ids = np.concatenate([predicted.ids, references.ids], dtype=np.int64)
    # Where the orders would not all fit in the ``room`` of a key, the tokens of this block are numbered afresh.
    if (largest := int(ids.max(initial=0))) > 250 and orders * (largest + 2).bit_length() > room:
        ids = compact(ids, largest + 1)[1]
    ends = np.concatenate([predicted.bounds[1:], predicted.ids.size + references.bounds[1:]])
    ends += np.arange(ends.size)
    stream = np.ones(ids.size + ends.size + orders, np.int64)
    is_token = np.ones(stream.size, bool)
    is_token[ends] = is_token[-orders:] = False
    stream[is_token] = ids + 2
    stream[ends[: len(predicted)]] = 0
    return stream, int(stream.max()).bit_length()


def _clipped(keys: Array, shifts: list[int], most: int, item_ends: Array) -> list[Array]:
    """Each item's matches for each prefix of the sorted keys: what is left after one of the shifts."""
    sources = keys & ((1 << most.bit_length()) - 1)
    changes = np.empty_like(keys)
    changes[-1] = np.iinfo(np.int64).max
    np.bitwise_xor(keys[1:], keys[:-1], out=changes[:-1])
    # With one reference, one side's count is what the other leaves of a run.
    running = [np.cumsum(sources)] if most == 1 else [np.cumsum(sources == s) for s in range(most + 1)]
    matches = []
    for shift in shifts:
        ends = np.flatnonzero(changes >= 1 << shift)
        own, *others = (gaps_from(0, total.take(ends, mode="clip")) for total in running)
        limit = np.maximum.reduce(others) if others else gaps_from(-1, ends) - own
        item_starts = np.searchsorted(ends, np.append(0, item_ends[:-1]))
        matches.append(np.add.reduceat(np.minimum(own, limit), item_starts))
    return matches
