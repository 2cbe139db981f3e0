"""The text of a test set, and where some rows lie in it."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, field
from typing import Any, TypeVar

from trueerror.data.rows import Items
from trueerror.stats.arrays import Array

Kept = TypeVar("Kept")


@dataclass(frozen=True, eq=False)
class Corpus:
    """All the text of a test set. Metrics work on it whole and once; rows point into it."""

    # Every item's references, one item after another, and how many each item has. Only a lone one can be blank.
    references: list[str]
    counts: Array
    # Each model's text for every item.
    predictions: Mapping[str, list[str]]
    # Which items have only a blank reference, for the refusal of a metric that cannot score them.
    empty_references: str | None = None
    _kept: dict[Hashable, Any] = field(default_factory=dict, init=False, repr=False)

    def once(self, key: Hashable, work: Callable[[], Kept]) -> Kept:
        """The result of ``work``, shared by all the metrics that ask with this key."""
        if key not in self._kept:
            self._kept[key] = work()
        return self._kept[key]


@dataclass(frozen=True)
class Segments(Items):
    """Whose text some rows hold, and which items of the corpus they are."""

    corpus: Corpus
    model: str
    places: Array

    def __len__(self) -> int:
        return self.places.size

    def __getitem__(self, index: slice | Array) -> Segments:
        return Segments(self.corpus, self.model, self.places[index])
