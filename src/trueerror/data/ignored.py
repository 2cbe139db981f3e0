"""Rows whose truth only says "do not score this", as padding does."""

from __future__ import annotations

from collections.abc import Iterable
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
        message = f"left out {self.rows:,} of {total:,} rows for a truth in {option('ignore')}: {listed(self.values)}."
        return [Finding("rows-ignored", "note", message)] if self.values else []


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
        rows = np.array([canonical(cell) in names for cell in distinct], dtype=bool)[codes]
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
