"""Checked data. It is checked once, where it is made, and later code trusts it."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, TypeVar

import numpy as np

from trueerror.results.finding import Finding
from trueerror.stats.arrays import Array

Task = Literal["binary", "multiclass", "regression", "text", "graded"]
Kept = TypeVar("Kept")

ABSENT: Array = np.empty(0)


@dataclass(frozen=True)
class Schema:
    """What depends on the whole data, fixed before any row is tallied."""

    task: Task
    # Names of the classes, in code order: as `classes=` gives them, or else sorted.
    classes: tuple[str, ...] = ()
    # The same classes as the user holds them (1, True, "cat"), for a user's own function.
    labels: tuple[Any, ...] = ()
    # Code of the positive class. Always set for two classes; for more, only when named.
    positive: int | None = None


@dataclass(frozen=True, eq=False)
class Corpus:
    """All the text of a test set. Metrics work on it whole and once; rows point into it."""

    # Every item's references, one item after another, and how many each item has. None is blank.
    references: list[str]
    counts: Array
    # Each model's text for every item.
    predictions: Mapping[str, list[str]]
    _kept: dict[Hashable, Any] = field(default_factory=dict, init=False, repr=False)

    def once(self, key: Hashable, work: Callable[[], Kept]) -> Kept:
        """The result of ``work``, shared by all the metrics that ask with this key."""
        if key not in self._kept:
            self._kept[key] = work()
        return self._kept[key]


@dataclass(frozen=True)
class Place:
    """Whose text some rows hold, and which items of the corpus they are."""

    corpus: Corpus
    model: str
    items: Array


@dataclass(frozen=True)
class Rows:
    """One model's output beside the truth. A column that was not given is ``ABSENT``."""

    schema: Schema
    # Class codes in a small signed integer type, or finite float64. Absent for grades.
    # For text, objects: a string for each item or, if any item has several references, a list for each.
    truth: Array = field(default_factory=lambda: ABSENT)
    # Class codes, finite float64 predictions, grades, or strings as objects.
    pred: Array = field(default_factory=lambda: ABSENT)
    # Finite float64 as given, never clipped: (rows,) for the positive class of two, else (rows, classes).
    score: Array = field(default_factory=lambda: ABSENT)
    # Whether the scores are probabilities, to within rounding.
    probabilities: bool = False
    # Set for text alone.
    place: Place | None = None

    def __len__(self) -> int:
        return max(len(self.truth), len(self.pred), len(self.score))

    def __getitem__(self, index: slice | Array) -> Rows:
        truth, pred, score = (a[index] if len(a) else a for a in (self.truth, self.pred, self.score))
        place = self.place and Place(self.place.corpus, self.place.model, self.place.items[index])
        return Rows(self.schema, truth, pred, score, self.probabilities, place)

    def same_output(self, other: Rows) -> bool:
        return np.array_equal(self.pred, other.pred) and np.array_equal(self.score, other.score)

    def glimpse(self) -> bytes:
        """Equal for models with the same output, and for few others, without a pass over every row."""
        some = self[:: 1 + len(self) // 1000]
        if self.place is not None:
            return "\0".join(some.pred).encode(errors="replace")
        return (some.pred + 0.0).tobytes() + (some.score + 0.0).tobytes()


@dataclass(frozen=True)
class Groups:
    """The independent unit of each row, as codes from 0 to ``count - 1`` with none unused."""

    name: str
    codes: Array
    count: int


@dataclass(frozen=True)
class Slices:
    """The slice of each row, as codes into ``labels`` (such as ``{"site": "A"}``) with none unused."""

    codes: Array
    labels: tuple[dict[str, str], ...]


@dataclass(frozen=True)
class Dataset:
    """A test set of at least one row, and every model's output on it in one row order."""

    schema: Schema
    models: Mapping[str, Rows]
    groups: Groups | None = None
    slices: Slices | None = None
    # Positive, finite float64. None where no weights were given or all are equal.
    weights: Array | None = None
    # Where each model's predicted classes were cut from its scores: the threshold used.
    threshold: float | None = None
    # Names to show: of the truth, of the weights, and of each model's score column.
    truth_name: str = "y_true"
    weights_name: str | None = None
    score_names: Mapping[str, str] = field(default_factory=dict)
    # Identifies the test set by content: its pairs of id and truth in any order, or else its truth in order.
    fingerprint: str = ""
    # Each row's rank among the ids, where there are any.
    id_ranks: Array | None = None
    # What reading the data turned up: rows dropped, a positive class assumed, ids that repeat.
    findings: tuple[Finding, ...] = ()
    # The metrics that the data themselves call for, as a log of perplexities does, where none are named.
    metrics: tuple[str, ...] = ()
