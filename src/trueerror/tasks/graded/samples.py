"""A row that stands for several samples of one problem: a list of their marks, or a count of the right ones."""

from __future__ import annotations

from dataclasses import replace
from numbers import Real
from typing import Any

import numpy as np

from trueerror.data.arguments import check_lengths, one_column
from trueerror.data.unanswered import RepeatedMarks
from trueerror.errors import InputError
from trueerror.io.arrays import as_array, as_column
from trueerror.io.column import Column
from trueerror.io.table import Table, frame_table
from trueerror.stats.arrays import Array
from trueerror.tasks.graded.marks import marks_or_nan
from trueerror.wording import option

_WRITTEN_LIST = r"(?s)^\s*\[(.*)\]\s*$"


def mean_grades(column: Column, codes: Array, firsts: Array) -> RepeatedMarks:
    """The mean of the marks that share a code. ``firsts`` has a row of the column for each code."""
    marks, count = marks_or_nan(column), len(firsts)
    absent = np.isnan(marks)
    sums, lacking = np.bincount(codes, np.where(absent, 0.0, marks), count), np.bincount(codes, absent, count)
    sizes, partial = (
        np.bincount(codes, minlength=count),
        np.bincount(codes, ~absent & ~np.isin(marks, (0, 1)), count),
    )
    return RepeatedMarks(
        column.name,
        sums / np.where(sizes > lacking, sizes - lacking, np.nan),
        named=column.named,
        where=column.take(firsts).where,
        model=column.model,
        incomplete=lacking > 0,
        with_missing_as=lambda mark: (sums + mark * lacking) / sizes,
        samples=np.where(partial, np.nan, sizes),
    )


def from_lists(grades: Any, argument: str, table: Table | None) -> RepeatedMarks | None:
    """Each row's mean, where the cells hold lists of marks or are written as such."""
    import polars as pl

    if (column := _maybe_lists(grades, argument, table)) is None or not column.is_text:
        return None
    cells = column.values
    if not column.holds_lists:
        if not cells.drop_nulls().head(20).str.contains(r"^\s*\[[^]]*[,;\s][^]]*\]\s*$").any():
            return None
        # A cell that is not a list stays whole, and is then read as one mark.
        cells = cells.str.replace(_WRITTEN_LIST, "${1}").str.extract_all(r"""[^\s,;'"]+""")
    cells = cells.arr.to_list() if cells.dtype == pl.Array else cells
    if cells.dtype != pl.List or cells.dtype.inner.is_nested():
        return None
    # An empty cell is one missing mark.
    sizes = np.maximum(cells.list.len().fill_null(0).to_numpy().astype(np.intp), 1)
    rows = np.repeat(np.arange(len(cells)), sizes)
    marks = as_column(cells.explode(), column.name).values
    flat = replace(column, values=marks, where=lambda place: column.where(int(rows[place])))
    return mean_grades(flat, rows, np.cumsum(sizes) - sizes)


def _maybe_lists(grades: Any, argument: str, table: Table | None) -> Column | None:
    if isinstance(grades, list) and len(grades) == 1 and isinstance(grades[0], Column):
        return grades[0]
    if isinstance(grades, Column):
        return grades
    if isinstance(grades, str):
        return table.column(grades, lists=True) if table is not None and grades in table else None
    if frame_table(grades) is not None:
        return None
    first = next(iter(grades), None) if isinstance(grades, list | tuple) else None
    if isinstance(first, int | float | Column) or (array := as_array(grades, argument)).shape[2:]:
        return None
    if isinstance(array, np.ndarray) and array.dtype == bool:
        grades = array.astype(float) if array.ndim == 2 else grades
    return as_column(grades, argument, lists=True)


def from_counts(grades: Any, samples: Any, argument: str, table: Table | None) -> RepeatedMarks:
    """Each row's share of right samples."""
    right = one_column(grades, argument, table)
    assert right is not None
    if isinstance(samples, str) and samples.isdecimal() and not (table is not None and samples in table):
        samples = int(samples)
    total = one_column(
        np.full(len(right), samples) if isinstance(samples, Real) else samples, "samples", table
    )
    assert total is not None
    check_lengths([right, total])
    counts, sizes = marks_or_nan(right), total.numbers()
    if (wrong := (sizes < 1) | (sizes % 1 > 0)).any():
        raise InputError(
            f"{total.title} holds {total.cite(int(wrong.argmax()))}, but {option('samples')} says how many samples "
            "a problem has. Give whole numbers from 1 up."
        )
    if (wrong := (counts < 0) | (counts > sizes) | (counts % 1 > 0)).any():
        row = int(wrong.argmax())
        raise InputError(
            f"{right.title} holds {right.cite(row)}, but with {option('samples')} a grade is the number of right "
            f"samples, which there is a whole number from 0 to {sizes[row]:g}."
        )
    absent = np.isnan(counts)
    return RepeatedMarks(
        right.name,
        counts / sizes,
        named=right.named,
        where=right.where,
        model=right.model,
        incomplete=absent,
        with_missing_as=lambda mark: np.where(absent, mark, counts / sizes),
        samples=sizes,
    )
