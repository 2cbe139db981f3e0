"""Common subsequences and edit distances. Their cost grows with the product of the two lengths."""

from __future__ import annotations

import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Any

import numpy as np

from trueerror.errors import InputError
from trueerror.stats.arrays import Array
from trueerror.tasks.text.tokens import Tokens

# The most tokens in each of two texts of equal length. In general, the product is limited to its square.
MOST_TOKENS = 1_000_000
MOST_SUMMARY_TOKENS = 100_000
# Columns of the table of subsequences that are held at once.
_COLUMNS_HELD = 512


def _check_size(predicted: int, reference: int, most: int, what: str) -> None:
    if predicted * reference > most * most:
        raise InputError(
            f"A prediction of {predicted:,} tokens and its reference of {reference:,} are too long for {what}, "
            f"which takes up to {most:,} by {most:,}. Cut the document into sections, and give it as their group."
        )


def common_subsequences(predicted: Tokens, references: Tokens) -> Array:
    """The length of each pair's longest common subsequence."""
    from rapidfuzz.distance import LCSseq

    return _each_pair(LCSseq.similarity, predicted, references, "ROUGE-L")


def edit_distances(predicted: Tokens, references: Tokens) -> Array:
    from rapidfuzz.distance import Levenshtein

    # With a hint the search starts in a narrow band, so long texts that are alike cost far less.
    return _each_pair(Levenshtein.distance, predicted, references, "an error rate", score_hint=64)


def _each_pair(scorer: Any, predicted: Tokens, references: Tokens, what: str, **options: Any) -> Array:
    from rapidfuzz.process import cpdist

    largest = np.argmax(predicted.lengths * references.lengths)
    _check_size(int(predicted.lengths[largest]), int(references.lengths[largest]), MOST_TOKENS, what)
    unused = 1 + int(max(predicted.ids.max(initial=0), references.ids.max(initial=0)))
    if unused > sys.maxunicode:
        return cpdist(predicted.lists(), references.lists(), scorer=scorer, **options)
    return cpdist(_as_strings(predicted, unused), _as_strings(references, unused), scorer=scorer, **options)


def _as_strings(tokens: Tokens, unused: int) -> list[str]:
    """One character for each token, which rapidfuzz reads far faster than a list."""
    points = np.insert(tokens.ids.astype(np.uint32), tokens.bounds[1:], unused)
    return str(points.view(f"U{points.size}").item()).split(chr(unused))[:-1]


def summary_hits(predicted: Sequence[list[int]], reference: Sequence[list[int]]) -> int:
    """ROUGE-Lsum's matches, from the tokens of each sentence.

    A word of the reference is hit if it is in the longest subsequence that its sentence shares with any predicted
    sentence. No word is hit more often than it was predicted.
    """
    available = Counter(chain.from_iterable(predicted))
    _check_size(available.total(), sum(map(len, reference)), MOST_SUMMARY_TOKENS, "ROUGE-Lsum")
    bits, hit = _Sentences(reference, available), 0
    for sentence in predicted:
        hit |= bits.in_subsequences(sentence)
    return sum(min((places & hit).bit_count(), available[token]) for token, places in bits.places.items())


class _Sentences:
    """A reference as the bits of one integer, with a clear bit after each sentence to stop a carry.

    A step of the bit-parallel method for subsequences (Hyyrö, 2004) then serves all its sentences at once.
    """

    def __init__(self, sentences: Sequence[list[int]], wanted: Counter[int]) -> None:
        self.places: dict[int, int] = {}
        self._words = start = 0
        for sentence in sentences:
            for place, token in enumerate(sentence, start):
                if token in wanted:
                    self.places[token] = self.places.get(token, 0) | 1 << place
            self._words |= ((1 << len(sentence)) - 1) << start
            start += len(sentence) + 1
        # For 1, 2, 4... places, the words that have a word of their own sentence that much further on.
        self._reaches: list[tuple[int, int]] = []
        step, reach = 1, self._words & self._words >> 1
        while reach:
            self._reaches.append((step, reach))
            step, reach = 2 * step, reach & reach >> step

    def in_subsequences(self, sentence: list[int]) -> int:
        """The words in each longest subsequence. Where there are several, the one that rouge-score picks."""
        ahead, chosen = self._words, 0
        for equal, flat in self._columns_backwards(sentence):
            # Each sentence goes back to its last word that is equal, or at which the subsequence grows.
            ahead &= equal | self._words ^ flat
            if not ahead:
                break
            for step, reach in self._reaches:
                ahead |= ahead >> step & reach
            matched = (ahead ^ ahead >> 1) & ahead & equal
            chosen |= matched
            ahead ^= matched
        return chosen

    def _columns_backwards(self, sentence: list[int]) -> Iterator[tuple[int, int]]:
        """A long sentence is worked through twice, so that only some of its columns are in memory."""
        parts = [sentence[start : start + _COLUMNS_HELD] for start in range(0, len(sentence), _COLUMNS_HELD)]
        starts = [self._words]
        for part in parts[:-1]:
            starts.append(self._columns(part, starts[-1])[-1][1])
        for part in reversed(parts):
            yield from reversed(self._columns(part, starts.pop()))

    def _columns(self, tokens: list[int], flat: int) -> list[tuple[int, int]]:
        """For each token, the words that equal it and those at which the subsequence does not grow."""
        columns = []
        for token in tokens:
            if equal := self.places.get(token, 0):
                usable = flat & equal
                flat = (flat + usable | flat ^ usable) & self._words
            columns.append((equal, flat))
        return columns
