"""The result of a search for the slices where a model fails."""

from __future__ import annotations

from dataclasses import dataclass
from typing import ClassVar

from trueerror.results.base import WithRows
from trueerror.results.digits import with_interval


@dataclass(frozen=True, slots=True)
class WeakSlice:
    """``value`` is the score on these rows and ``elsewhere`` on all others. For two models, each is new minus old.

    ``p_adjusted`` allows for the whole search. The interval does not, so it overstates the harm.
    """

    columns: tuple[str, ...]
    description: str
    rows: int
    units: int
    value: float
    low: float
    high: float
    elsewhere: float
    p_adjusted: float

    def __str__(self) -> str:
        return f"{self.description}: {with_interval(self.value, self.low, self.high)}"


@dataclass(frozen=True, slots=True)
class Unseen:
    """A slice of this many rows could be missed unless its score is as bad as ``value``. None is however bad."""

    rows: int
    value: float | None


@dataclass(frozen=True, kw_only=True, repr=False)
class SliceSearch(WithRows):
    """The ``slices`` that survive the correction for trying ``candidates`` of them, the worst first."""

    kind: ClassVar[str] = "slices"

    # One model, or the old one and the new one.
    models: tuple[str, ...]
    slices: tuple[WeakSlice, ...]
    features: tuple[str, ...]
    candidates: int
    unseen: Unseen | None = None
