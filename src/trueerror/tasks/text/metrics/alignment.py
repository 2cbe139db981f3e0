"""METEOR's alignment of words: equal words, then equal stems, then synonyms.

As in nltk, each stage goes through the prediction from right to left and takes the last free word of the
reference. All the pairs of a block are aligned together.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from trueerror.stats.arrays import Array
from trueerror.tasks.text.tokens import Tokens

_UNMATCHED = -2


class Lexicon(NamedTuple):
    """The stem of each word, and the stems that count as synonyms of each stem."""

    stems: Array
    synonyms: Tokens | None


class _Free(NamedTuple):
    """The words that have no partner yet, sorted by pair and word, and then from right to left."""

    places: Array
    keys: Array

    @classmethod
    def of(cls, keys: Array, is_free: Array) -> _Free:
        places = np.flatnonzero(is_free)[::-1]
        places = places[np.argsort(keys[places], kind="stable")]
        return cls(places, keys[places])

    def holds(self, slots: Array, keys: Array) -> Array:
        return np.append(self.keys, -1)[np.minimum(slots, self.keys.size)] == keys


def matches_and_chunks(predicted: Tokens, references: Tokens, lexicon: Lexicon | None) -> Array:
    """For each pair, the words that are aligned and the unbroken runs that they form."""
    partners, taken = np.full(predicted.ids.size, _UNMATCHED), np.zeros(references.ids.size, bool)
    owners = predicted.owners
    our_pairs, their_pairs = owners << 32, references.owners << 32
    for spelling in [None] if lexicon is None else [None, lexicon.stems]:
        our_words, their_words = (
            t.ids if spelling is None else spelling[t.ids] for t in (predicted, references)
        )
        theirs = _Free.of(their_pairs | their_words, ~taken)
        ours = _Free.of(our_pairs | our_words, partners == _UNMATCHED)
        # The nth last copy of a word goes to the nth last copy in the reference.
        nth = np.arange(ours.keys.size) - np.searchsorted(ours.keys, ours.keys)
        slots = np.searchsorted(theirs.keys, ours.keys) + nth
        found = theirs.holds(slots, ours.keys)
        partners[ours.places[found]] = theirs.places[slots[found]]
        taken[theirs.places[slots[found]]] = True
    if lexicon is not None and lexicon.synonyms is not None:
        places = np.flatnonzero(partners == _UNMATCHED)
        options = lexicon.synonyms.take(our_words[places])
        places = places[options.owners]
        theirs = _Free.of(their_pairs | their_words, ~taken)
        _match_synonyms(partners, places, our_pairs[places] | options.ids, theirs)
    matched = partners != _UNMATCHED
    opens_chunk = matched.copy()
    opens_chunk[1:] &= (partners[1:] != partners[:-1] + 1) | (owners[1:] != owners[:-1])
    return np.stack(
        [np.bincount(owners[marked], minlength=len(predicted)) for marked in (matched, opens_chunk)]
    )


def _match_synonyms(partners: Array, places: Array, keys: Array, theirs: _Free) -> None:
    """``keys`` are the synonyms that the words at ``places`` would accept. Few are there, so a loop is quick."""
    slots = np.searchsorted(theirs.keys, keys)
    found = theirs.holds(slots, keys)
    ends = np.searchsorted(theirs.keys, keys[found], side="right")
    options: dict[int, list[int]] = {}
    copies: dict[int, list[int]] = {}
    for place, slot, end in zip(places[found].tolist(), slots[found].tolist(), ends.tolist(), strict=True):
        options.setdefault(place, []).append(slot)
        if slot not in copies:
            copies[slot] = theirs.places[slot:end][::-1].tolist()
    for place, choices in reversed(options.items()):
        if left := [copies[slot] for slot in choices if copies[slot]]:
            partners[place] = max(left, key=lambda free: free[-1]).pop()
