"""Rows whose truth only says "do not score this", as padding does."""

from __future__ import annotations

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from trueerror.errors import InputError
from trueerror.io.column import Column
from trueerror.io.labels import as_number, canonical, from_scalar
from trueerror.results.finding import Finding
from trueerror.stats.arrays import Array
from trueerror.wording import listed, option


@dataclass(frozen=True)
class Ignored:
    """How many rows hold one of the values. Those of the parts of a table add up."""

    values: tuple[str, ...] = ()
    rows: int = 0

    def __add__(self, other: Ignored) -> Ignored:
        return replace(self if self.values else other, rows=self.rows + other.rows)

    def findings(self, total: int) -> list[Finding]:
        if not self.values:
            return []
        message = f"left out {self.rows:,} of {total:,} rows for a truth in {option('ignore')}: {listed(self.values)}."
        return [Finding("rows-ignored", "note", message)]


def rows_to_ignore(truth: Column | None, ignore: Any) -> tuple[Array, Ignored]:
    if truth is None:
        raise InputError(f"{option('ignore')} names values of the truth, and grades have none. Leave it out.")
    if getattr(truth.values, "ndim", 1) != 1 or truth.holds_lists:
        raise InputError(
            f"{option('ignore')} needs one value of the truth in each row. Remove those rows instead."
        )
    ignore = from_scalar(ignore)
    given = list(ignore) if isinstance(ignore, Iterable) and not isinstance(ignore, str | bytes) else [ignore]
    names = tuple(dict.fromkeys(map(canonical, given)))
    if truth.is_text:
        codes, distinct = truth.coded
        rows = (
            np.array([canonical(cell) in names for cell in distinct], dtype=bool)
            | _equal_numbers(truth, names)
        )[codes]
    elif truth.values.dtype == object:
        rows = np.array([canonical(cell) in names for cell in truth.values], dtype=bool)
    else:
        rows = np.zeros(len(truth), dtype=bool)
        for name in names:
            if name.lower() == "nan":
                rows |= np.isnan(truth.values)
            elif as_number(name) is not None:
                # A Python float is compared in the array's own precision.
                rows |= truth.values == float(name)
    return rows, Ignored(names, int(np.count_nonzero(rows)))


def _equal_numbers(truth: Column, names: tuple[str, ...]) -> Array:
    """Which distinct cells are one of the numbers as a spreadsheet may write it, such as (100) or -999,00."""
    from trueerror.io.numerals import are_numbers

    codes, distinct = truth.coded
    found, numbers = (
        np.zeros(len(distinct), dtype=bool),
        [float(n) for n in names if as_number(n) is not None],
    )
    # The label 011 is not the number 11.
    numeric = (are_numbers(distinct) & ~distinct.str.contains(r"^\s*0[0-9]")).to_numpy()
    if numbers and numeric.any():
        rows = np.flatnonzero(numeric[codes])
        with suppress(InputError):
            found[codes[rows]] = np.isin(truth.take(rows).numbers(), numbers)
    return found
