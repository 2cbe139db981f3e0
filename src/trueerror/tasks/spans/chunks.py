"""From tags to spans, by conlleval's lenient rule or by a strict scheme, and which spans match."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np

from trueerror.data.rows import Items, Rows
from trueerror.stats.arrays import Array
from trueerror.tasks.spans.tags import BEGIN, END, INSIDE, SINGLE, Tags

LENIENT, IOB1, IOB2, IOE2, IOBES = "lenient", "iob1", "iob2", "ioe2", "iobes"
# A token's position is its sentence's number, and then its place in these many bits.
_PLACE_BITS = 32


class Spans(NamedTuple):
    """In order. ``start`` and ``end`` are the positions of the first and last tokens."""

    start: Array
    end: Array
    kind: Array

    @property
    def sentence(self) -> Array:
        return self.start >> _PLACE_BITS


class Tokens(NamedTuple):
    """Those whose tag is not O, in order."""

    position: Array
    prefix: Array
    kind: Array

    @classmethod
    def of(cls, tags: Tags, types: Sequence[str]) -> Tokens:
        (rows, kept), code = tags.entries(), {name: i for i, name in enumerate(types)}
        kinds = np.array([code.get(name, -1) for name in tags.types], np.int32)[tags.kinds[kept]]
        return cls((rows.astype(np.int64) << _PLACE_BITS) + tags.places[kept], tags.prefixes[kept], kinds)

    @property
    def sentence(self) -> Array:
        return self.position >> _PLACE_BITS

    def where(self, chosen: Array) -> Tokens:
        return Tokens(*(own[chosen] for own in self))

    def follows_its_kind(self) -> Array:
        return (np.diff(self.position, prepend=-2) == 1) & (np.diff(self.kind, prepend=-1) == 0)

    def chunks(self) -> tuple[Array, Array]:
        """The first and last token of every run of tags that can be read as one span."""
        goes_on = self.follows_its_kind() & ((self.prefix == INSIDE) | (self.prefix == END))
        goes_on[1:] &= self.prefix[:-1] <= INSIDE
        first = np.flatnonzero(~goes_on)
        return first, first + np.diff(first, append=goes_on.size) - 1

    def ill_formed(self, scheme: str) -> Array:
        """The tokens at which the tags break the scheme."""
        first, last = self.chunks()
        if scheme == IOB1:
            return np.flatnonzero(
                (self.prefix > INSIDE) | ((self.prefix == BEGIN) & ~self.follows_its_kind())
            )
        return first[~self._are_whole(first, last, scheme)]

    def spans(self, scheme: str) -> Spans:
        tokens = (
            self.where(np.delete(np.arange(self.kind.size), self.ill_formed(IOB1)))
            if scheme == IOB1
            else self
        )
        first, last = tokens.chunks()
        kept = tokens._are_whole(first, last, scheme)
        if scheme == IOB1:
            # seqeval finds no end to a lone B- that a B- of another type follows.
            stray = self.position[self.ill_formed(IOB1)]
            kept = ~((tokens.prefix[last] == BEGIN) & np.isin(tokens.position[last] + 1, stray))
        return Spans(tokens.position[first[kept]], tokens.position[last[kept]], tokens.kind[first[kept]])

    def _are_whole(self, first: Array, last: Array, scheme: str) -> Array:
        opens, closes = self.prefix[first], self.prefix[last]
        if scheme == IOBES:
            return (opens == SINGLE) | ((opens == BEGIN) & (closes == END))
        return (
            opens == BEGIN
            if scheme == IOB2
            else closes == END
            if scheme == IOE2
            else np.ones(first.size, bool)
        )

    def scheme(self) -> str:
        """The one that these tags seem to be written in."""
        used = set(np.flatnonzero(np.bincount(self.prefix)).tolist())
        if used & {END, SINGLE}:
            return IOBES if used & {BEGIN, SINGLE} else IOE2
        return IOB1 if used and not self.ill_formed(IOB1).size else IOB2


class Counts(NamedTuple):
    """Spans that are both true and predicted, only predicted, and only true."""

    tp: Array
    fp: Array
    fn: Array


@dataclass(frozen=True, eq=False)
class Tagging:
    """One model's tags beside the true ones."""

    sentences: int
    truth: Tokens
    predicted: Tokens
    _kept: dict[Any, Any] = field(default_factory=dict, init=False, repr=False)

    def counts(self, scheme: str, kind: int | None) -> Counts:
        """For each sentence, of one type or of all. Only the last type is kept, since there may be thousands."""
        if scheme not in self._kept:
            self._kept[scheme] = _matched(self.truth.spans(scheme), self.predicted.spans(scheme))
        key = scheme, kind is None
        if key not in self._kept or self._kept[key][0] != kind:
            chosen = (own if kind is None else own[kinds == kind] for own, kinds in self._kept[scheme])
            self._kept[key] = (
                kind,
                Counts(*(np.bincount(own, minlength=self.sentences).astype(float) for own in chosen)),
            )
        return self._kept[key][1]


def _matched(true: Spans, predicted: Spans) -> list[tuple[Array, Array]]:
    """The sentence and type of each right, false and missed span."""
    right, found = np.zeros(predicted.start.size, bool), np.zeros(true.start.size, bool)
    if found.size:
        near = np.minimum(np.searchsorted(true.start, predicted.start), found.size - 1)
        right = np.logical_and.reduce(
            [ours[near] == theirs for ours, theirs in zip(true, predicted, strict=True)]
        )
        found[near[right]] = True
    parts = (predicted, right), (predicted, ~right), (true, ~found)
    return [(spans.sentence[chosen], spans.kind[chosen]) for spans, chosen in parts]


@dataclass(frozen=True)
class Sentences(Items):
    """Which sentences of a tagging some rows are."""

    tagging: Tagging
    places: Array

    def __len__(self) -> int:
        return self.places.size

    def __getitem__(self, index: slice | Array) -> Sentences:
        return replace(self, places=self.places[index])

    def same_output(self, other: Any) -> bool:
        return all(map(np.array_equal, self.tagging.predicted, other.tagging.predicted))


def sentences_of(rows: Rows) -> Sentences:
    assert isinstance(rows.items, Sentences)
    return rows.items
