"""One argument of a multi-label call: a mark or a score for each row and label."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import TYPE_CHECKING

import numpy as np

from trueerror.io.column import Column
from trueerror.stats.arrays import Array

if TYPE_CHECKING:
    import polars as pl


@dataclass(eq=False)
class LabelColumn(Column):
    """``values`` has a column for each label: sparse ones for labels, and dense or sparse floats for scores."""

    # What the columns are called, and what is left of that without the part that they all share.
    headers: tuple[str, ...] = ()
    stems: tuple[str, ...] = ()
    # Whether each row listed its labels, so that a label which no row lists has no column.
    is_listed: bool = False
    # Whether the columns have no names, and are called by their places.
    is_numbered: bool = False
    # The rows that lack a value, if any, and those whose cell of text is blank.
    gaps: Array | None = None
    blanks: Array | None = None

    def __len__(self) -> int:
        return int(self.values.shape[0])

    @property
    def width(self) -> int:
        return int(self.values.shape[1])

    @property
    def is_text(self) -> bool:
        return False

    def missing(self, labels: frozenset[str] = frozenset()) -> Array | None:
        return self.gaps if self.gaps is not None and self.gaps.any() else None

    def cite(self, row: int) -> str:
        return f"the labels in {self.where(int(row))}"

    def shown(self) -> pl.Series | None:
        import polars as pl

        if isinstance(self.values, np.ndarray):
            return None
        names, starts = (
            [(self.stems or self.headers)[code] for code in self.values.indices],
            self.values.indptr,
        )
        return pl.Series([" | ".join(names[start:stop]) for start, stop in pairwise(starts)], dtype=pl.String)

    def take(self, rows: Array) -> LabelColumn:
        where = self.where
        gaps, blanks = (None if own is None else own[rows] for own in (self.gaps, self.blanks))
        return replace(
            self, values=self.values[rows], gaps=gaps, blanks=blanks, where=lambda row: where(int(rows[row]))
        )

    def present(self) -> Array:
        """Which labels some row has."""
        found = np.zeros(self.width, bool)
        found[self.values.indices] = True
        return found


def stems_of(headers: Sequence[str], pattern: str = "") -> tuple[str, ...]:
    """What a pattern's ``*`` matches, or else the headers without the words that they all start or end with."""
    if "*" in pattern:
        start, end = len(re.split(r"[*?]", pattern)[0]), len(re.split(r"[*?]", pattern)[-1])
        headers = [header[start : len(header) - end] or header for header in headers]
        return tuple(headers)
    start, end = _shared_words(headers), _shared_words([header[::-1] for header in headers])
    stems = tuple(header[start : len(header) - end] for header in headers)
    return stems if all(stems) else tuple(headers)


def _shared_words(texts: Sequence[str]) -> int:
    shared = re.match(r"(?s).*[\W_]", os.path.commonprefix(list(texts)))  # noqa: RUF071 - not paths
    return 0 if shared is None else shared.end()
