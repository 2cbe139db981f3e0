"""Tell a row of totals at the foot of a table: by its label, or by its being the sum of the rows above."""

from __future__ import annotations

import re
from dataclasses import dataclass

import numpy as np
import polars as pl

from trueerror.io.codes import on_all_cores
from trueerror.io.formats.header import Row, is_value
from trueerror.io.numerals import are_numbers
from trueerror.io.parsing import numbers_or_null
from trueerror.stats.arrays import Array

_LABEL = re.compile(
    r"(?:(?:grand|sub|overall|macro|weighted)[ -]?)?(?:totals?|sum|average|avg|mean|overall|all)(?: \(.*\))?:?"
    r"|gesamt|summe|totale|totaal|somme|итого|合计|总计|合計",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Total:
    """A number in the last row, under each decimal mark that it can be read with."""

    column: int
    readings: tuple[tuple[str, float], ...]

    def sums(self, cells: pl.Series) -> Array:
        """For each reading, the cells' sum and how many are not zero. Those of a table's parts add up."""
        whole = cells.head(200).cast(pl.Int64, strict=False)
        if not whole.null_count():
            whole = on_all_cores(cells, pl.first().cast(pl.Int64, strict=False).cast(pl.Float64)).to_series()
        # Plain whole numbers are the same under every reading.
        parsed = (
            [numbers_or_null(cells, mark).fill_nan(None) for mark, _ in self.readings]
            if whole.null_count()
            else [whole]
        )
        sums = [[numbers.sum(), (numbers != 0).sum()] for numbers in parsed]
        return np.broadcast_to(np.array(sums, dtype=float), (len(self.readings), 2))

    def fits(self, sums: Array) -> bool:
        """``sums`` are those of the whole column, with the last row."""
        return any(
            count > 2 and abs(whole - 2 * total) < 1e-4 * abs(total)
            for (_, total), (whole, count) in zip(self.readings, sums.tolist(), strict=True)
        )


def totals_label(last: Row) -> int | None:
    """The column in which the row says "Total" or the like, before any other word."""
    if not any(map(_LABEL.fullmatch, last)):
        return None
    numeric = _numeric(last)
    label = next((i for i, cell in enumerate(last) if cell and not numeric[i] and not is_value(cell)), None)
    return label if label is not None and _LABEL.fullmatch(last[label]) else None


def totals_by_sum(last: Row, decimal: str | None) -> list[Total]:
    """The numbers that all have to be sums for this to be a row of totals. None where it cannot be one."""
    # No total is 0, which settles most rows of data without a parser.
    if "0" in last:
        return []
    columns = np.flatnonzero(_numeric(last)).tolist()
    # A few small numbers add up by chance, so one column is not enough unless the row has gaps.
    if len(columns) < (2 if all(last) else 1):
        return []
    cells = pl.Series([last[column] for column in columns])
    read = {mark: numbers_or_null(cells, mark).to_list() for mark in decimal or ".,"}
    totals = [
        Total(column, tuple((mark, numbers[i]) for mark, numbers in read.items() if numbers[i]))
        for i, column in enumerate(columns)
    ]
    # Whole numbers are the quickest to add up, and one column that does not fit settles it.
    totals.sort(key=lambda total: not last[total.column].isdigit())
    return totals if all(total.readings for total in totals) else []


def _numeric(row: Row) -> list[bool]:
    return are_numbers(pl.Series(row, dtype=pl.String)).to_list()
