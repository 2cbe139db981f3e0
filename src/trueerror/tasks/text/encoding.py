"""From texts to numbered tokens, under a metric's tokeniser and its options."""

from __future__ import annotations

import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import partial
from itertools import repeat
from typing import NamedTuple

import numpy as np

from trueerror.io.codes import code_numbers
from trueerror.stats.threads import in_threads
from trueerror.tasks.text.corpus import Corpus
from trueerror.tasks.text.tokenisers import CHARACTERS, OF_WORDS, TOKENISERS, Tokeniser, porter_stems
from trueerror.tasks.text.tokens import Tokens, Vocabulary, joined, lengths_of
from trueerror.tasks.text.unicode import batches, code_points, urdu_folded

# Texts split into words at once, so that the words are still in the cache when they are looked up.
_TEXTS_SPLIT = 128
# With fewer texts, loading polars does not pay.
_MANY_TEXTS = 12_500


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
    tokeniser, vocabulary = TOKENISERS[reading.tokenize], Vocabulary()
    split = [_at_spaces(texts, reading, vocabulary) for texts in columns]
    pieces, words = _pieces([word.replace("\t", " ") for word in vocabulary.words], tokeniser, reading.stem)
    return [tokens.spelled_out(pieces) for tokens in split], words


def _at_spaces(texts: Sequence[str], reading: Reading, vocabulary: Vocabulary) -> Tokens:
    """Two spaces in a row have an empty word between them. Other white space stays inside its word."""
    if len(texts) >= _MANY_TEXTS:
        # polars refuses half a character, which Python's strings may hold.
        with suppress(UnicodeError):
            size = min(2 * _MANY_TEXTS, (len(texts) + 1) // 2)
            found = in_threads(partial(_numbered_apart, batch, reading) for batch in batches(texts, size))
            return joined([Tokens(vocabulary.number(w, len(w)).take(t.ids), t.lengths) for t, w in found])
    split = (
        list(map(str.split, _prepared(batch, reading), repeat(" "))) for batch in batches(texts, _TEXTS_SPLIT)
    )
    return joined(list(map(vocabulary.tokens, split)))


def _prepared(texts: Sequence[str], reading: Reading) -> Sequence[str]:
    return TOKENISERS[reading.tokenize].prepared(reading.prepared(texts))


def _numbered_apart(texts: Sequence[str], reading: Reading) -> tuple[Tokens, list[str]]:
    """With a vocabulary of their own. Only the distinct words become Python strings."""
    import polars as pl

    parts = pl.Series(_prepared(texts, reading), dtype=pl.String).str.split(" ")
    words = parts.explode()
    # Two words of one batch share 64 bits in about one batch of ten billion.
    codes, distinct = code_numbers(words.hash().to_numpy().view(np.int64))
    places = np.empty(distinct.size, np.intp)
    places[codes] = np.arange(codes.size)
    return Tokens(codes, parts.list.len().to_numpy().astype(np.int64)), words.gather(places).to_list()


def _pieces(whole_words: list[str], tokeniser: Tokeniser, stem: bool) -> tuple[Tokens, list[str]]:
    vocabulary = Vocabulary()
    cut = [vocabulary.tokens(tokeniser.cut(list(batch))) for batch in batches(whole_words)]
    pieces, words = joined(cut or [vocabulary.tokens([])]), vocabulary.words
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
        return Tokens(ids.astype(np.min_scalar_type(len(alphabet))), lengths_of(texts))

    return [joined([tokens(batch) for batch in batches(texts)]) for texts in columns], alphabet
