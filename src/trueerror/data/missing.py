"""Rows that cannot be scored: those that lack a value, and those of weight zero."""

from __future__ import annotations

from dataclasses import dataclass, field

import numpy as np

from trueerror.data.class_names import given_classes
from trueerror.data.ignored import Ignored
from trueerror.data.request import Request
from trueerror.data.roles import Roles
from trueerror.data.units import check_weights
from trueerror.errors import InputError
from trueerror.io.column import Column
from trueerror.results.finding import Finding
from trueerror.stats.arrays import Array
from trueerror.wording import listed, option

_WORRYING_SHARE = 0.05


@dataclass(frozen=True)
class Dropped:
    """How many rows were left out for one reason, the columns at fault, and the place of the first."""

    rows: int = 0
    columns: tuple[str, ...] = ()
    first: str = ""

    def __add__(self, other: Dropped) -> Dropped:
        columns = tuple(dict.fromkeys(self.columns + other.columns))
        return Dropped(self.rows + other.rows, columns, self.first or other.first)


@dataclass(frozen=True)
class LeftOut:
    """What became of ``total`` rows. Those of the parts of a table add up to the whole's."""

    total: int = 0
    missing: Dropped = Dropped()
    weightless: Dropped = Dropped()
    # These are not in the total.
    ignored: Ignored = field(default_factory=Ignored)

    def __add__(self, other: LeftOut) -> LeftOut:
        return LeftOut(
            self.total + other.total,
            self.missing + other.missing,
            self.weightless + other.weightless,
            self.ignored + other.ignored,
        )

    @property
    def kept(self) -> int:
        return self.total - self.missing.rows - self.weightless.rows

    def nothing_left(self) -> InputError:
        if not self.total:
            fault = f"has a truth in {option('ignore')}"
        elif self.weightless.rows:
            fault = f"has the weight zero in {listed(self.weightless.columns)}"
            fault += " or lacks a value" if self.missing.rows else ""
        else:
            fault = f"lacks a value in {listed(self.missing.columns) or 'every column'}"
        return InputError(f"Every row {fault}, so there is nothing left to score.")

    def findings(self) -> list[Finding]:
        reasons = [
            f"{loss.rows:,} of {self.total:,} rows for {reason} in {listed(loss.columns)}, first {loss.first}"
            for loss, reason in ((self.missing, "a missing value"), (self.weightless, "a weight of zero"))
            if loss.rows
        ]
        message = f"left out {', and '.join(reasons)}."
        if self.missing.rows:
            message += " The scores hold for the other rows, which may be the easier ones."
        is_many = self.missing.rows > _WORRYING_SHARE * self.total
        dropped = [Finding("rows-dropped", "warning" if is_many else "note", message)] if reasons else []
        return [*self.ignored.findings(self.total + self.ignored.rows), *dropped]


def gaps_in(roles: Roles, request: Request) -> list[tuple[Column, Array]]:
    """Each column that lacks values, and the rows in which it does."""
    labels = frozenset(given_classes(request.classes))
    gaps = {column: column.missing(labels) if len(column) else None for column in roles.columns()}
    for model in roles.models.values():
        if model.absent is not None and model.absent.any():
            first = model.columns()[0]
            gaps[first] = model.absent if (own := gaps[first]) is None else model.absent | own
    return [(column, gap) for column, gap in gaps.items() if gap is not None]


def usable(roles: Roles, gaps: list[tuple[Column, Array]], missing: str) -> tuple[Roles, LeftOut]:
    """The rows to score, which may be none. A row goes for all models alike, so that they stay paired."""
    if missing not in ("error", "drop"):
        raise InputError(f"{option('missing')} should be 'error' or 'drop', not {missing!r}.")
    total, lacking, weightless = len(roles.columns()[0]), Dropped(), Dropped()
    ignored = roles.ignored
    if gaps:
        if missing == "error":
            raise _no_value(roles, *gaps[0])
        absent = np.logical_or.reduce([gap for _, gap in gaps])
        roles, lacking = _without(roles, absent, [column for column, _ in gaps])
    if (weights := roles.weights) is not None and len(weights):
        # One part of a table may have no weight at all.
        numbers = weights.numbers() if weights.low == weights.high == 0 else check_weights(weights)
        if weights.low == 0:
            roles, weightless = _without(roles, numbers == 0, [weights])
    return roles, LeftOut(total, lacking, weightless, ignored)


def _without(roles: Roles, rows: Array, at_fault: list[Column]) -> tuple[Roles, Dropped]:
    names = tuple(dict.fromkeys(column.name for column in at_fault))
    loss = Dropped(int(np.count_nonzero(rows)), names, at_fault[0].where(int(rows.argmax())))
    return roles.take(np.flatnonzero(~rows)), loss


def _no_value(roles: Roles, column: Column, gap: Array) -> InputError:
    row = int(gap.argmax())
    spelled = column.is_text and (column.values[row] or "").strip()
    is_label = column is roles.truth or any(column is model.pred for model in roles.models.values())
    as_class = f" If it is a class, list it in {option('classes')}." if spelled and is_label else ""
    return InputError(
        f"{column.title} has no value in {column.share(np.count_nonzero(gap))}, first "
        f"{column.cite(row) if spelled else 'in ' + column.where(row)}. Fill them in, or leave such "
        f"rows out with missing='drop' / --missing drop.{as_class}"
    )
