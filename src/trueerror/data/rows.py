"""Checked data. It is checked once, where it is made, and later code trusts it."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from trueerror.io.location import Where
from trueerror.results.finding import Finding
from trueerror.stats.arrays import Array
from trueerror.stats.bins import compact
from trueerror.stats.design import INDEPENDENT, Design, Grouped

ABSENT: Array = np.empty(0)
_ALL = slice(None)


@dataclass(frozen=True)
class Schema:
    """What depends on the whole data, fixed before any row is tallied."""

    # One of the names that `task=` takes.
    task: str
    # Names of the classes, in code order: as `classes=` gives them, or else sorted.
    classes: tuple[str, ...] = ()
    # The same classes as the user holds them (1, True, "cat"), for a user's own function.
    labels: tuple[Any, ...] = ()
    # Code of the positive class. Always set for two classes; for more, only when named.
    positive: int | None = None
    # Whether each row's truth and prediction is the code of one class, so that equal rows can be counted as one.
    coded: bool = False
    # Whether the user listed the classes, which gives them an order.
    ordered: bool = False
    # What a report calls one of the classes, such as a label or an entity type.
    class_noun: str = "class"
    row_noun: str = "row"
    # Where each class's scores were cut, if not all at one threshold.
    thresholds: tuple[float, ...] = ()


class Items(ABC):
    """What a task keeps of each row that does not fit in an array."""

    @abstractmethod
    def __len__(self) -> int: ...

    @abstractmethod
    def __getitem__(self, index: slice | Array) -> Items: ...

    def same_output(self, other: Any) -> bool:
        """Whether another model's items hold the same output, for a task that keeps its output here."""
        return True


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
    items: Items | None = None
    # A fitted model's decision values, shaped like `score`. They still order rows whose probabilities round to 1.
    decisions: Array = field(default_factory=lambda: ABSENT)
    # What each answer used, with a column for each of the dataset's `usage_names`. NaN where that is not known.
    usage: Array = field(default_factory=lambda: ABSENT)

    def __len__(self) -> int:
        return max(len(self.truth), len(self.pred), len(self.score), len(self.items or ()))

    def __getitem__(self, index: slice | Array) -> Rows:
        if isinstance(index, slice) and index == _ALL:
            return self
        columns = self.truth, self.pred, self.score, self.decisions, self.usage
        truth, pred, score, decisions, usage = [a if a is ABSENT or not len(a) else a[index] for a in columns]
        items = None if self.items is None else self.items[index]
        return Rows(self.schema, truth, pred, score, self.probabilities, items, decisions, usage)

    @property
    def ranked_by(self) -> Array:
        return self.decisions if len(self.decisions) else self.score

    @property
    def holds_amounts(self) -> bool:
        """Whether the truth is one measured number for each row."""
        return self.truth.dtype.kind == "f" and self.truth.ndim == 1 and len(self.truth) > 0

    def same_output(self, other: Rows) -> bool:
        same = np.array_equal(self.pred, other.pred) and np.array_equal(self.score, other.score)
        same = same and np.array_equal(self.decisions, other.decisions)
        return same and (self.items is None or self.items.same_output(other.items))

    def glimpse(self) -> bytes:
        """Equal for models with the same output, and for few others, without a pass over every row."""
        some = self[:: 1 + len(self) // 1000]
        if some.pred.dtype == object:
            return repr(some.pred.tolist()).encode()
        return (some.pred + 0.0).tobytes() + (some.score + 0.0).tobytes()


@dataclass(frozen=True)
class Groups:
    """The independent unit of each row, as codes from 0 to ``count - 1`` with none unused."""

    name: str
    codes: Array
    count: int

    def take(self, rows: Array) -> Groups:
        used, codes = compact(self.codes[rows], self.count)
        return Groups(self.name, codes, used.size)


def design_for(groups: Groups | None) -> Design:
    return INDEPENDENT if groups is None else Grouped.of(groups.codes, groups.count)


@dataclass(frozen=True)
class Slices:
    """The slice of each row, as codes into ``labels`` (such as ``{"site": "A"}``) with none unused."""

    codes: Array
    labels: tuple[dict[str, str], ...]
    # The weight of each row within its slice, where that is not its weight in the whole.
    weights: Array | None = None

    def take(self, rows: Array) -> Slices:
        used, codes = compact(self.codes[rows], len(self.labels))
        weights = None if self.weights is None else self.weights[rows]
        return Slices(codes, tuple(self.labels[code] for code in used), weights)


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
    # Names to show: of the truth if there is one, of the weights, and of each model's score column.
    truth_name: str | None = None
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
    # How the rows depend on each other, where the groups alone do not say.
    dependence: Design | None = None
    # A few places that the rows come from, such as hospitals.
    sites: Slices | None = None
    usage_names: tuple[str, ...] = ()
    # Where each row came from.
    where: Where | None = None

    @property
    def design(self) -> Design:
        return design_for(self.groups) if self.dependence is None else self.dependence

    def take(self, rows: Array) -> Dataset:
        """Some of the rows, with no group or slice left unused."""
        return replace(
            self,
            models={name: own[rows] for name, own in self.models.items()},
            groups=self.groups and self.groups.take(rows),
            slices=self.slices and self.slices.take(rows),
            sites=self.sites and self.sites.take(rows),
            weights=None if self.weights is None else self.weights[rows],
            id_ranks=None if self.id_ranks is None else self.id_ranks[rows],
            dependence=None if self.dependence is None else self.dependence.take(rows),
            where=None,
        )
