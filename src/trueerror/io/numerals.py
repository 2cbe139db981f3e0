"""Numbers as people write them: decimal commas, thousands marks, percentages and currency signs."""

from __future__ import annotations

from typing import TYPE_CHECKING

import polars as pl

from trueerror.errors import InputError
from trueerror.io.labels import PADDING
from trueerror.io.options import reading_option
from trueerror.stats.arrays import Array

if TYPE_CHECKING:
    from trueerror.io.column import Column

_GAP = "[ \u00a0\u2009\u202f'’]"
_CURRENCY = r"\s*(?:(?:US|R)?\p{Sc}|\b(?:USD|EUR|GBP|CHF)\b)\s*"
_EXPONENT = "(?:[eE][+-]?[0-9]+)?"
# Either mark could be the decimal one here.
_DOUBTFUL = "^[+-]?[1-9][0-9]{0,2}[.,][0-9]{3}$"


class DoubtfulMarkError(InputError):
    """Nothing shows which mark is the decimal one in a column. Other parts of a large table still may."""

    column = ""


def _pattern(decimal: str) -> str:
    mark = f"(?:{_GAP}|[{',' if decimal == '.' else '.'}])"
    # Groups of two before the last are the Indian style: 12,34,567.
    whole = f"(?:[0-9]+|[1-9][0-9]{{0,2}}(?:{mark}[0-9]{{3}})+|[1-9][0-9]?(?:,[0-9]{{2}})+,[0-9]{{3}})"
    return f"^[+-]?(?:{whole}(?:[{decimal}][0-9]*)?|[{decimal}][0-9]+){_EXPONENT}$"


_WITH_POINT, _WITH_COMMA = _pattern("."), _pattern(",")


def _bare(cells: pl.Series) -> pl.Series:
    """The sign, digits and marks of each cell, without its dressing."""
    bare = cells.str.strip_chars(PADDING)
    if not bare.str.contains("[^0-9.,eE+-]|-$").any():
        return bare
    return (
        bare.str.replace_many(list("０１２３４５６７８９．，－％"), list("0123456789.,-%"))
        .str.replace("^[−–]", "-")
        .str.replace(r"^'|\s*%$", "")
        .str.replace(_CURRENCY, "")
        .str.replace(r"^\((.+)\)$", "-${1}")
        .str.replace(r"^([0-9][0-9.,]*)-$", "-${1}")
        .str.replace("(?i)^true$", "1")
        .str.replace("(?i)^false$", "0")
    )


def are_numbers(cells: pl.Series) -> pl.Series:
    """Which cells spell a number, with either decimal mark."""
    return _bare(cells).str.contains(f"{_WITH_POINT}|{_WITH_COMMA}").fill_null(False)


def have_thousands_marks(cells: pl.Series, decimal: str | None) -> pl.Series:
    return cells.str.contains(f"[0-9](?:{_GAP}|[{'.' if decimal == ',' else ','}])[0-9]{{3}}")


def decimal_marks(cells: pl.Series) -> set[str]:
    """The decimal marks that some cell cannot be read without."""
    bare = _bare(cells)
    point, comma = bare.str.contains(_WITH_POINT), bare.str.contains(_WITH_COMMA)
    return {mark for mark, needed in ((".", point & ~comma), (",", comma & ~point)) if needed.any()}


def plain_numbers(column: Column) -> Array | None:
    """The quick way, for a column whose every cell is a number as programs write it."""
    cells, stated = column.text(), column.style.decimal
    head = cells.head(200)
    mark = stated or ("," if head.str.contains(",", literal=True).any() else ".")
    digits = pl.first()
    if mark == ",":
        if cells.str.contains(".", literal=True).any():
            return None
        digits = digits.str.replace(",", ".", literal=True)
    numbers = digits.cast(pl.Float64, strict=False)
    if head.to_frame().select(numbers).to_series().null_count():
        return None
    settled = stated or (head.str.contains(mark, literal=True) & ~head.str.contains(_DOUBTFUL)).any()
    if not settled and (mark == "," or column.style.doubts_points()):
        return None
    parsed = cells.to_frame().lazy().select(numbers).collect(engine="streaming").to_series()
    return None if parsed.null_count() else parsed.to_numpy()


def written_numbers(column: Column) -> Array:
    """Any column of text as numbers, or an error at the first cell that is none."""
    cells = column.text().str.strip_chars(PADDING)
    bare = _bare(cells)
    decimal = column.style.decimal or _decimal_mark(column, bare)
    valid = bare.str.contains(_WITH_POINT if decimal == "." else _WITH_COMMA).fill_null(False)
    if not valid.all():
        row = (~valid).arg_true()[0]
        with_mark = f" with the decimal mark {decimal!r}" if are_numbers(cells[row : row + 1])[0] else ""
        raise InputError(
            f"{column.title} should hold numbers, but {column.cite(row)} is not a number{with_mark}. "
            "Correct the cell, or name another column."
        )
    _check_currencies(column, cells)
    digits = bare.str.replace_all(f"[^0-9eE+{decimal}-]", "").str.replace(",", ".", literal=True)
    numbers = digits.cast(pl.Float64)
    percent = cells.str.contains("[%％]$")
    if percent.any():
        _check_percentages(column, percent, numbers)
        # Moving the point in the text gives 0.07 for 7% exactly, which dividing may not.
        hundredths = (digits + "e-2").cast(pl.Float64, strict=False).fill_null(numbers / 100)
        numbers = hundredths.zip_with(percent, numbers)
    return numbers.to_numpy()


def _decimal_mark(column: Column, bare: pl.Series) -> str:
    if marks := decimal_marks(bare):
        return min(marks) if len(marks) == 1 else _commoner_mark(bare)
    doubtful = bare.filter(bare.str.contains(_DOUBTFUL))
    has_commas, has_points = (doubtful.str.contains(mark, literal=True).any() for mark in ",.")
    if not has_commas and not (has_points and column.style.doubts_points()):
        return "."
    if not has_points and len(column.style.marks_elsewhere) == 1:
        return min(column.style.marks_elsewhere)
    row = bare.str.contains(_DOUBTFUL).arg_true()[0]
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
    return "." if bare.str.contains(_WITH_POINT).sum() >= bare.str.contains(_WITH_COMMA).sum() else ","


def _check_currencies(column: Column, cells: pl.Series) -> None:
    signs = cells.str.extract(f"({_CURRENCY})").str.strip_chars()
    if signs.drop_nulls().n_unique() > 1:
        first = signs.is_not_null().arg_true()[0]
        raise InputError(
            f"{column.title} mixes currencies: {column.cite(first)} and "
            f"{column.cite((signs != signs[first]).arg_true()[0])}. Convert them to one."
        )


def _check_percentages(column: Column, percent: pl.Series, numbers: pl.Series) -> None:
    unsigned = ~percent & (numbers.abs() > 1)
    if unsigned.any():
        raise InputError(
            f"{column.title} mixes percentages, such as {column.cite(percent.arg_true()[0])}, with plain "
            f"numbers, such as {column.cite(unsigned.arg_true()[0])}. Write them all one way."
        )
