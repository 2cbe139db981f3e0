"""Which rows depend on each other. Interval rules ask the design for a score's spread, and know no more of it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Protocol

import numpy as np

from trueerror.stats.arrays import Array
from trueerror.stats.bins import Bins, SortedBins, compact
from trueerror.stats.jackknife import Jackknife, Spread, paired_spread


class LeavesOut(Protocol):
    """What a design needs of a model's totals."""

    def by_row(self, formula: Any) -> Jackknife: ...

    def by_unit(self, formula: Any) -> Jackknife: ...


@dataclass(frozen=True)
class Design:
    """The jackknife over units. Another kind of dependence between rows overrides what differs."""

    # The rows that are left out together, where that is not each row alone, and the slice of each such group.
    groups: Bins | None = None
    group_slices: Bins = Bins(0)  # noqa: RUF009 - immutable

    # Whether the design reads each row's own leave-one-out value, so that equal rows cannot be counted as one.
    reads_rows: ClassVar[bool] = False
    is_independent: ClassVar[bool] = False
    # Why a bootstrap would be wrong, where it would.
    no_resampling: ClassVar[str] = ""

    @property
    def clusters(self) -> tuple[Bins, Bins] | None:
        """The rows that count as one observation where nothing varies to show more, and the slice of each set."""
        return None if self.groups is None else (self.groups, self.group_slices)

    def units(self, rows: Array) -> Array:
        """How many independent units there are among each slice's ``rows``."""
        return rows if self.groups is None else self.group_slices.sizes

    def changes_nothing(self, rows: Array) -> Array:
        """In which slices the rows are as good as independent."""
        return np.full(rows.shape, self.is_independent)

    def spread(self, totals: LeavesOut, formula: Any) -> Spread:
        return totals.by_unit(formula).spread

    def paired_spread(self, totals: Sequence[LeavesOut], formula: Any, first: Array, second: Array) -> Spread:
        """Of ``first - second``, for each pair of positions in ``totals``."""
        return paired_spread([own.by_unit(formula) for own in totals], first, second)

    def resamples(self, rows: Array, count: int, rng: np.random.Generator) -> Iterator[Array]:
        """Bootstrap draws of whole units from one slice's rows, as row numbers."""
        unit_of_row = np.arange(rows.size) if self.groups is None else self.groups.take(rows).codes
        assert unit_of_row is not None
        units = int(unit_of_row.max()) + 1
        for _ in range(count):
            yield np.repeat(rows, np.bincount(rng.integers(units, size=units), minlength=units)[unit_of_row])

    def __getitem__(self, rows: slice | Array) -> Design:
        """A block of the rows, or all of them in another order. The units keep their numbers."""
        return self if self.groups is None else replace(self, groups=self.groups[rows])

    def take(self, rows: slice | Array) -> Design:
        """Some of the rows, as a test set of their own."""
        if self.groups is None:
            return self
        groups = self.groups.take(np.arange(self.groups.size)[rows] if isinstance(rows, slice) else rows)
        return replace(self, groups=groups, group_slices=Bins(groups.count))

    def within(self, slices: Bins) -> Design:
        """Cut at the borders of the slices, so that no unit spans two."""
        groups = self.groups
        if groups is None or slices.codes is None:
            return self
        both = slices.codes.astype(np.int64) * groups.count + groups.at(np.arange(groups.count))
        pairs, codes = compact(both, slices.count * groups.count)
        group_slices = SortedBins(pairs.size, pairs // groups.count, slices.count)
        return replace(self, groups=Bins(codes.size, codes, pairs.size), group_slices=group_slices)


class Independent(Design):
    is_independent = True


class Grouped(Design):
    """Rows of one group, such as a patient, may depend on each other in any way."""

    @classmethod
    def of(cls, codes: Array, count: int) -> Grouped:
        return cls(Bins(codes.size, codes, count), Bins(count))

    def changes_nothing(self, rows: Array) -> Array:
        return self.units(rows) == rows


INDEPENDENT = Independent()
