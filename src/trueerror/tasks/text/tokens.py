"""Texts as arrays of token numbers, so that counting needs no loop over words."""

from __future__ import annotations

import sys
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, count, pairwise
from operator import itemgetter
from typing import NamedTuple

import numpy as np

from trueerror.io.codes import code_numbers
from trueerror.stats.arrays import Array
from trueerror.tasks.text.corpus import Corpus
from trueerror.tasks.text.tokenisers import (
    CHARACTERS,
    OF_WORDS,
    TOKENISERS,
    Tokeniser,
    at_spaces,
    porter_stems,
)
from trueerror.tasks.text.unicode import batches, code_points, urdu_folded

# Tokens handled at once: few enough to stay in the processor's cache, and for n-grams to fit in 64 bits.
_BLOCK_TOKENS = 24_000
# Texts split into words at once, so that the words are still in the cache when they are looked up.
_TEXTS_SPLIT = 128
# With fewer texts, loading polars does not pay.
_MANY_TEXTS = 25_000


class Reading(NamedTuple):
    """How text becomes tokens."""

    tokenize: str
    lowercase: bool = False
    fold: bool = False
    stem: bool = False

    @classmethod
    def caseless(cls, tokenize: str, fold: bool, stem: bool = False) -> Reading:
        """Some tokenisers lower the case themselves, after they have normalised the text."""
        return cls(tokenize, tokenize not in OF_WORDS, fold, stem)

    def prepared(self, texts: Sequence[str]) -> Sequence[str]:
        texts = list(map(urdu_folded, texts)) if self.fold else texts
        return list(map(str.lower, texts)) if self.lowercase else texts


@dataclass(frozen=True)
class Tokens:
    """The tokens of several texts, one text after another, and how many each text has."""

    ids: Array
    lengths: Array

    def __len__(self) -> int:
        return self.lengths.size

    @cached_property
    def bounds(self) -> Array:
        return np.concatenate([[0], np.cumsum(self.lengths)])

    @property
    def owners(self) -> Array:
        """The text that each token is in."""
        return np.repeat(np.arange(len(self)), self.lengths)

    def between(self, start: int, stop: int) -> Tokens:
        return Tokens(self.ids[self.bounds[start] : self.bounds[stop]], self.lengths[start:stop])

    def take(self, texts: Array) -> Tokens:
        lengths = self.lengths.take(texts)
        ends = np.cumsum(lengths)
        shifts = np.repeat(self.bounds.take(texts) - (ends - lengths), lengths)
        return Tokens(self.ids.take(shifts + np.arange(shifts.size)), lengths)

    def lists(self) -> list[list[int]]:
        ids = self.ids.tolist()
        return [ids[start:stop] for start, stop in pairwise(self.bounds.tolist())]

    def spelled_out(self, pieces: Tokens) -> Tokens:
        """With each token replaced by the tokens of that text of ``pieces``."""
        parts = []
        for start, stop in _spans(self.lengths):
            block = self.between(start, stop)
            long = pieces.take(block.ids.astype(np.intp))
            parts.append(Tokens(long.ids, np.diff(long.bounds[block.bounds])))
        return _joined(parts)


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
        lengths = _lengths(texts)
        return Tokens(self.number(chain.from_iterable(texts), int(lengths.sum())), lengths)


class Tokenised(NamedTuple):
    """A corpus in one numbering. ``words`` spells each number."""

    references: Tokens
    predictions: Mapping[str, Tokens]
    words: list[str]


def tokenised(corpus: Corpus, reading: Reading) -> Tokenised:
    def work() -> Tokenised:
        (references, *predictions), words = encode([corpus.references, *corpus.predictions.values()], reading)
        return Tokenised(references, dict(zip(corpus.predictions, predictions, strict=True)), words)

    return corpus.once(reading, work)


def encode(columns: Sequence[Sequence[str]], reading: Reading) -> tuple[list[Tokens], list[str]]:
    """The tokens of each column of texts, and the word that each number stands for."""
    if reading.tokenize in CHARACTERS:
        return _encode_characters(columns, reading)
    tokeniser = TOKENISERS[reading.tokenize]
    if tokeniser.words is at_spaces and sum(map(len, columns)) >= _MANY_TEXTS:
        # polars refuses half a character, which Python's strings may hold.
        with suppress(UnicodeError):
            return _encode_many(columns, reading)
    return _encode_words(columns, reading)


def _encode_many(columns: Sequence[Sequence[str]], reading: Reading) -> tuple[list[Tokens], list[str]]:
    """polars cuts the texts at plain spaces, and only the distinct parts are read in Python."""
    import polars as pl

    def parts_of(batch: Sequence[str]) -> tuple[Tokens, list[str]]:
        parts = pl.Series(batch, dtype=pl.String).str.split(" ")
        words = parts.explode()
        # Two words of one batch share 64 bits in about one batch of ten billion.
        codes, distinct = code_numbers(words.hash().to_numpy().view(np.int64))
        places = np.empty(distinct.size, np.intp)
        places[codes] = np.arange(codes.size)
        return Tokens(codes, parts.list.len().to_numpy().astype(np.int64)), words.gather(places).to_list()

    vocabulary, split = Vocabulary(), []
    for texts in columns:
        found = map(parts_of, batches(texts, _MANY_TEXTS))
        split.append(_joined([Tokens(vocabulary.number(w, len(w)).take(t.ids), t.lengths) for t, w in found]))
    (pieces,), words = _encode_words([vocabulary.words], reading)
    return [tokens.spelled_out(pieces) for tokens in split], words


def _encode_words(columns: Sequence[Sequence[str]], reading: Reading) -> tuple[list[Tokens], list[str]]:
    tokeniser, whole_words = TOKENISERS[reading.tokenize], Vocabulary()

    def words_of(batch: Sequence[str]) -> Tokens:
        return whole_words.tokens(tokeniser.words(reading.prepared(batch)))

    split = [_joined(list(map(words_of, batches(texts, _TEXTS_SPLIT)))) for texts in columns]
    pieces, words = _pieces(whole_words.words, tokeniser, reading.stem)
    return [tokens.spelled_out(pieces) for tokens in split], words


def _pieces(whole_words: list[str], tokeniser: Tokeniser, stem: bool) -> tuple[Tokens, list[str]]:
    vocabulary = Vocabulary()
    cut = [vocabulary.tokens(tokeniser.cut(list(batch))) for batch in batches(whole_words)]
    pieces, words = _joined(cut or [vocabulary.tokens([])]), vocabulary.words
    if not stem:
        return pieces, words
    # As in rouge-score, short words are left as they are.
    stems = (new if len(old) > 3 else old for old, new in zip(words, porter_stems(words), strict=True))
    vocabulary = Vocabulary()
    return Tokens(vocabulary.number(stems, len(words))[pieces.ids], pieces.lengths), vocabulary.words


def _encode_characters(columns: Sequence[Sequence[str]], reading: Reading) -> tuple[list[Tokens], list[str]]:
    # Zero marks a character that has not been met, so the first word is a placeholder.
    numbers, alphabet = np.zeros(sys.maxunicode + 1, np.int32), [""]

    def tokens(batch: Sequence[str]) -> Tokens:
        texts = list(map(CHARACTERS[reading.tokenize], reading.prepared(batch)))
        points = code_points(texts)
        ids = numbers.take(points)
        if not ids.all():
            new = np.flatnonzero(np.bincount(points[ids == 0]))
            numbers[new] = len(alphabet) + np.arange(new.size)
            alphabet.extend(map(chr, new.tolist()))
            ids = numbers.take(points)
        return Tokens(ids.astype(np.min_scalar_type(len(alphabet))), _lengths(texts))

    return [_joined([tokens(batch) for batch in batches(texts)]) for texts in columns], alphabet


def _lengths(texts: Sequence[Sequence[str]]) -> Array:
    return np.fromiter(map(len, texts), np.int64, len(texts))


def _joined(parts: Sequence[Tokens]) -> Tokens:
    return Tokens(np.concatenate([p.ids for p in parts]), np.concatenate([p.lengths for p in parts]))


def _spans(sizes: Array) -> Iterator[tuple[int, int]]:
    """Ranges of texts with about a block of tokens in each."""
    blocks = np.cumsum(sizes + 1) // _BLOCK_TOKENS
    return pairwise([0, *(np.flatnonzero(np.diff(blocks)) + 1).tolist(), sizes.size])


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

    return _in_blocks(block, sizes)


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

    return _in_blocks(block, predicted.lengths[items] + references.lengths)


def _in_blocks(work: Callable[[int, int], Array], sizes: Array) -> Array:
    return np.concatenate([work(a, b) for a, b in _spans(sizes)], axis=-1)


def best_pairs(counts: Array, *merits: Array) -> Array:
    """Each item's reference with the highest merit. Later merits break ties, and then the first wins."""
    if merits[0].size == counts.size:
        return np.arange(counts.size)
    order = np.lexsort([*(-merit for merit in reversed(merits)), np.repeat(np.arange(counts.size), counts)])
    return order[firsts(counts)]
