"""What each part of a table decides alone, and only all the parts together can confirm."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from trueerror.data.class_names import given_classes
from trueerror.data.request import Request
from trueerror.data.roles import Roles
from trueerror.errors import InputError
from trueerror.io.formats.parts import NeedsWholeError, TablePart, may_gain_columns
from trueerror.io.formats.stretches import Lines
from trueerror.io.table import Table, plain_name
from trueerror.stats.arrays import Array
from trueerror.tasks.prepare import roles_of

if TYPE_CHECKING:
    from trueerror.io.formats.totals import Total


@dataclass(frozen=True)
class Assumptions:
    """Those of the parts add up to those of the table."""

    # By column: whether a word such as NA is a missing value or a label.
    na_is: Mapping[str, str] = field(default_factory=dict)
    # By file: the sums of a column whose last cell may be their total.
    sums: Mapping[tuple[str, Total], Array] = field(default_factory=dict)

    @classmethod
    def of(cls, request: Request, part: TablePart, table: Table, roles: Roles | None) -> Assumptions:
        labels, columns = frozenset(given_classes(request.classes)), [] if roles is None else roles.columns()
        na_is = {
            column.mention: own for column in columns if len(column) and (own := column.takes_na_as(labels))
        }
        if not isinstance(part, Lines) or part.total is None:
            return cls(na_is)
        if table.names != part.names:
            raise NeedsWholeError("its parts do not have the same columns")
        return cls(
            na_is, {(part.name, part.total): part.total.sums(table.column_at(part.total.column).values)}
        )

    def __add__(self, other: Assumptions) -> Assumptions:
        for column, reading in other.na_is.items():
            if self.na_is.get(column, reading) != reading:
                raise NeedsWholeError(
                    f"a word such as NA in {column} is a label in some parts and missing in others"
                )
        sums = {key: self.sums.get(key, 0) + own for key, own in other.sums.items()}
        return Assumptions({**self.na_is, **other.na_is}, {**self.sums, **sums})

    def confirm(self) -> None:
        """Once every part has been added."""
        for (name, total), sums in self.sums.items():
            if total.fits(sums):
                raise NeedsWholeError(f"the last row of {name} may hold the totals of all the others")


def check_columns(table: Table, names: Sequence[str]) -> None:
    if {plain_name(name) for name in table.names} - {""} != {plain_name(name) for name in names} - {""}:
        raise NeedsWholeError("its parts do not have the same columns")


def assumptions_in(request: Request, names: Sequence[str], part: TablePart) -> Assumptions:
    """For a table that some part has refused, which may be only for what that part could not see."""
    table = part.table()
    if not len(table):
        return Assumptions()
    check_columns(table, names)
    try:
        roles = roles_of(request, table, [])
    except InputError:
        if not may_gain_columns(part):
            raise
        roles = None
    return Assumptions.of(request, part, table, roles)
