"""A column of text as numbers, or an error that says which cell is none."""

from __future__ import annotations

import re

import polars as pl

from trueerror.errors import InputError
from trueerror.io.codes import on_all_cores
from trueerror.io.labels import PADDING
from trueerror.io.numerals import (
    CURRENCY,
    DOUBTFUL,
    WITH_COMMA,
    WITH_POINT,
    DoubtfulMarkError,
    are_numbers,
    decimal_marks,
    undressed,
)
from trueerror.io.options import reading_option
from trueerror.io.style import Cells
from trueerror.stats.arrays import Array

_PERCENT = "[%％]$"
_PLAIN = re.compile("[-+.,0-9einfaty]+", re.IGNORECASE)


def plain_numbers(column: Cells) -> Array | None:
    """The quick way, for a column whose every cell is a number as programs write it."""
    cells, stated = column.text(), column.style.decimal
    head = cells.head(200).to_list()
    if not all(cell and _PLAIN.fullmatch(cell) for cell in head):
        return None
    mark = stated or ("," if any("," in cell for cell in head) else ".")
    digits = pl.first()
    if mark == ",":
        if cells.str.contains(".", literal=True).any():
            return None
        digits = digits.str.replace(",", ".", literal=True)
    numbers = digits.cast(pl.Float64, strict=False)
    settled = stated or any(mark in cell and not re.search(DOUBTFUL, cell) for cell in head)
    if not settled and (mark == "," or column.style.doubts_points()):
        return None
    parsed = on_all_cores(cells, numbers).to_series()
    return None if parsed.null_count() else parsed.to_numpy()


def written_numbers(column: Cells) -> Array:
    """Any column of text as numbers, or an error at the first cell that is none."""
    cells = column.text().str.strip_chars(PADDING)
    bare = undressed(cells)
    decimal = column.style.decimal or _decimal_mark(column, bare)
    numbers = _parsed(cells, bare, decimal)
    if numbers.null_count():
        row = numbers.is_null().arg_true()[0]
        with_mark = f" with the decimal mark {decimal!r}" if are_numbers(cells[row : row + 1])[0] else ""
        raise InputError(
            f"{column.title} should hold numbers, but {column.cite(row)} is not a number{with_mark}. "
            "Correct the cell, or name another column."
        )
    _check_currencies(column, cells)
    _check_percentages(column, cells.str.contains(_PERCENT), numbers)
    return numbers.to_numpy()


def numbers_or_null(cells: pl.Series, decimal: str) -> pl.Series:
    """The numbers that ``written_numbers`` gives under a known decimal mark, with null for any other cell."""
    if decimal == "." or not cells.str.contains(".", literal=True).any():
        digits = cells if decimal == "." else cells.str.replace(",", ".", literal=True)
        numbers = on_all_cores(digits, pl.first().cast(pl.Float64, strict=False)).to_series()
    else:
        numbers = pl.repeat(None, len(cells), dtype=pl.Float64, eager=True)
    # Only what is not plain takes the slow way.
    if len(rows := (numbers.is_null() & cells.is_not_null()).arg_true()):
        rest = cells.gather(rows).str.strip_chars(PADDING)
        numbers = numbers.scatter(rows, _parsed(rest, undressed(rest), decimal))
    return numbers


def _parsed(cells: pl.Series, bare: pl.Series, decimal: str) -> pl.Series:
    valid = bare.str.contains(WITH_POINT if decimal == "." else WITH_COMMA).fill_null(False)
    digits = bare.str.replace_all(f"[^0-9eE+{decimal}-]", "").str.replace(",", ".", literal=True)
    numbers = digits.cast(pl.Float64, strict=False).set(~valid, None)
    percent = cells.str.contains(_PERCENT) & valid
    if percent.any():
        # Moving the point in the text gives 0.07 for 7% exactly, which dividing may not.
        hundredths = (digits + "e-2").cast(pl.Float64, strict=False).fill_null(numbers / 100)
        numbers = hundredths.zip_with(percent, numbers)
    return numbers


def _decimal_mark(column: Cells, bare: pl.Series) -> str:
    if marks := decimal_marks(bare):
        return min(marks) if len(marks) == 1 else _commoner_mark(bare)
    doubtful = bare.filter(bare.str.contains(DOUBTFUL))
    has_commas, has_points = (doubtful.str.contains(mark, literal=True).any() for mark in ",.")
    if not has_commas and not (has_points and column.style.doubts_points()):
        return "."
    if not has_points and len(column.style.marks_elsewhere) == 1:
        return min(column.style.marks_elsewhere)
    row = bare.str.contains(DOUBTFUL).arg_true()[0]
    whole, rest = bare[row].replace(",", ".").split(".")
    error = DoubtfulMarkError(
        f"{column.title} holds {column.cite(row)}, which could be {whole}{rest} with a thousands mark or "
        f"{whole}.{rest} with a decimal mark. Say which mark is the decimal one, '.' or ',', with "
        f"{reading_option('decimal')}."
    )
    error.column = column.name
    raise error


def _commoner_mark(bare: pl.Series) -> str:
    """In a column that mixes both marks, the rarer one is the one to complain of."""
    return "." if bare.str.contains(WITH_POINT).sum() >= bare.str.contains(WITH_COMMA).sum() else ","


def _check_currencies(column: Cells, cells: pl.Series) -> None:
    signs = cells.str.extract(f"({CURRENCY})").str.strip_chars()
    if signs.drop_nulls().n_unique() > 1:
        first = signs.is_not_null().arg_true()[0]
        raise InputError(
            f"{column.title} mixes currencies: {column.cite(first)} and "
            f"{column.cite((signs != signs[first]).arg_true()[0])}. Convert them to one."
        )


def _check_percentages(column: Cells, percent: pl.Series, numbers: pl.Series) -> None:
    unsigned = ~percent & (numbers.abs() > 1)
    if percent.any() and unsigned.any():
        raise InputError(
            f"{column.title} mixes percentages, such as {column.cite(percent.arg_true()[0])}, with plain "
            f"numbers, such as {column.cite(unsigned.arg_true()[0])}. Write them all one way."
        )
