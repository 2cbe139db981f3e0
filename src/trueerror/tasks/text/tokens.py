"""Texts as arrays of token numbers, so that counting needs no loop over words."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence, Sized
from dataclasses import dataclass
from functools import partial
from itertools import chain, count, pairwise
from operator import itemgetter
from typing import Any

import numpy as np

from trueerror.stats.arrays import Array
from trueerror.stats.cached import cached
from trueerror.stats.threads import in_threads

# Tokens handled at once: few enough to stay in the processor's cache, and for n-grams to fit in 64 bits.
_BLOCK_TOKENS = 24_000
# Two threads wait for each other on such small blocks, so they take this many as one.
_BLOCKS_IN_A_THREAD = 4


@dataclass(frozen=True)
class Tokens:
    """The tokens of several texts, one text after another, and how many each text has."""

    ids: Array
    lengths: Array

    def __len__(self) -> int:
        return self.lengths.size

    @cached
    def bounds(self) -> Array:
        bounds = np.zeros(len(self) + 1, np.intp)
        self.lengths.cumsum(out=bounds[1:])
        return bounds

    @property
    def owners(self) -> Array:
        """The text that each token is in."""
        return np.repeat(np.arange(len(self)), self.lengths)

    def between(self, start: int, stop: int) -> Tokens:
        return Tokens(self.ids[self.bounds[start] : self.bounds[stop]], self.lengths[start:stop])

    def take(self, texts: Array) -> Tokens:
        lengths = self.lengths.take(texts, mode="clip")
        found = Tokens(np.empty(lengths.sum(), self.ids.dtype), lengths)
        places = (self.bounds.take(texts, mode="clip") - found.bounds[:-1]).repeat(lengths)
        places += np.arange(places.size)
        self.ids.take(places, out=found.ids, mode="clip")
        return found

    def lists(self) -> list[list[int]]:
        ids = self.ids.tolist()
        return [ids[start:stop] for start, stop in pairwise(self.bounds.tolist())]

    def spelled_out(self, pieces: Tokens) -> Tokens:
        """With each token replaced by the tokens of that text of ``pieces``."""

        def block(start: int, stop: int) -> Tokens:
            short = self.between(start, stop)
            long = pieces.take(short.ids.astype(np.intp))
            return Tokens(long.ids, np.diff(long.bounds[short.bounds]))

        return joined(_in_blocks(block, self.lengths, threads=True))


class Vocabulary:
    """Numbers words in the order that they are met."""

    def __init__(self) -> None:
        self._numbers: dict[str, int] = defaultdict(count().__next__)

    @property
    def words(self) -> list[str]:
        return list(self._numbers)

    def number(self, words: Iterable[str], size: int) -> Array:
        # itemgetter is quicker, but gives a tuple only for two words or more.
        numbers = itemgetter(*words)(self._numbers) if size > 1 else map(self._numbers.__getitem__, words)
        return np.fromiter(numbers, np.int32, size)

    def tokens(self, texts: Sequence[Sequence[str]]) -> Tokens:
        lengths = lengths_of(texts)
        return Tokens(self.number(chain.from_iterable(texts), int(lengths.sum())), lengths)


def lengths_of(texts: Sequence[Sized]) -> Array:
    return np.fromiter(map(len, texts), np.int64, len(texts))


def joined(parts: Sequence[Tokens]) -> Tokens:
    return Tokens(np.concatenate([p.ids for p in parts]), np.concatenate([p.lengths for p in parts]))


def _in_blocks(work: Callable[[int, int], Any], sizes: Array, *, threads: bool) -> list[Any]:
    """``work`` on ranges of texts with about a block of tokens in each."""
    ends, large = np.cumsum(sizes + 1), _BLOCKS_IN_A_THREAD * _BLOCK_TOKENS
    threads = threads and ends[-1] > 2 * large
    borders = np.flatnonzero(np.diff(ends // (large if threads else _BLOCK_TOKENS))) + 1
    spans = pairwise([0, *borders.tolist(), sizes.size])
    return in_threads((partial(work, *span) for span in spans), threads=threads)


def firsts(counts: Array) -> Array:
    """Where each item's references start."""
    return np.cumsum(counts) - counts


def by_item(
    work: Callable[[Tokens, Tokens, Array], Array], predicted: Tokens, references: Tokens, counts: Array
) -> Array:
    """``work`` on blocks of predictions, their references and the count of those. Items run along the last axis."""
    edges = np.concatenate([[0], np.cumsum(counts)])
    sizes = predicted.lengths + np.diff(references.bounds[edges])

    def block(a: int, b: int) -> Array:
        return work(predicted.between(a, b), references.between(edges[a], edges[b]), counts[a:b])

    return np.concatenate(_in_blocks(block, sizes, threads=False), axis=-1)


def by_pair(
    work: Callable[[Tokens, Tokens], Array], predicted: Tokens, references: Tokens, counts: Array
) -> Array:
    """``work`` on blocks of references, each beside its item's prediction. References run along the last axis."""
    items = np.repeat(np.arange(counts.size), counts)
    single = items.size == counts.size

    def block(a: int, b: int) -> Array:
        return work(
            predicted.between(a, b) if single else predicted.take(items[a:b]), references.between(a, b)
        )

    sizes = predicted.lengths[items] + references.lengths
    return np.concatenate(_in_blocks(block, sizes, threads=True), axis=-1)


def best_pairs(counts: Array, *merits: Array) -> Array:
    """Each item's reference with the highest merit. Later merits break ties, and then the first wins."""
    if merits[0].size == counts.size:
        return np.arange(counts.size)
    order = np.lexsort([*(-merit for merit in reversed(merits)), np.repeat(np.arange(counts.size), counts)])
    return order[firsts(counts)]
