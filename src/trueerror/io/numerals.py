"""Numbers as people write them: decimal commas, thousands marks, percentages and currency signs."""

from __future__ import annotations

import polars as pl

from trueerror.errors import InputError
from trueerror.io.labels import PADDING

_GAP = "[ \u00a0\u2009\u202f'’]"
CURRENCY = r"\s*(?:(?:US|R)?\p{Sc}|\b(?:USD|EUR|GBP|CHF)\b)\s*"
_EXPONENT = "(?:[eE][+-]?[0-9]+)?"
# Either mark could be the decimal one here.
DOUBTFUL = "^[+-]?[1-9][0-9]{0,2}[.,][0-9]{3}$"


class DoubtfulMarkError(InputError):
    """Nothing shows which mark is the decimal one in a column. Other parts of a large table still may."""

    column = ""


def _pattern(decimal: str) -> str:
    mark = f"(?:{_GAP}|[{',' if decimal == '.' else '.'}])"
    # Groups of two before the last are the Indian style: 12,34,567.
    whole = f"(?:[0-9]+|[1-9][0-9]{{0,2}}(?:{mark}[0-9]{{3}})+|[1-9][0-9]?(?:,[0-9]{{2}})+,[0-9]{{3}})"
    return f"^[+-]?(?:{whole}(?:[{decimal}][0-9]*)?|[{decimal}][0-9]+){_EXPONENT}$"


WITH_POINT, WITH_COMMA = _pattern("."), _pattern(",")


def undressed(cells: pl.Series) -> pl.Series:
    """The sign, digits and marks of each cell, without its dressing."""
    bare = cells.str.strip_chars(PADDING)
    if not bare.str.contains("[^0-9.,eE+-]|-$").any():
        return bare
    return (
        bare.str.replace_many(list("０１２３４５６７８９．，－％"), list("0123456789.,-%"))
        .str.replace("^[−–]", "-")
        .str.replace(r"^'|\s*%$", "")
        .str.replace(CURRENCY, "")
        .str.replace(r"^\((.+)\)$", "-${1}")
        .str.replace(r"^([0-9][0-9.,]*)-$", "-${1}")
        .str.replace("(?i)^true$", "1")
        .str.replace("(?i)^false$", "0")
    )


def are_numbers(cells: pl.Series) -> pl.Series:
    """Which cells spell a number, with either decimal mark."""
    return undressed(cells).str.contains(f"{WITH_POINT}|{WITH_COMMA}").fill_null(False)


def have_thousands_marks(cells: pl.Series, decimal: str | None) -> pl.Series:
    return cells.str.contains(f"[0-9](?:{_GAP}|[{'.' if decimal == ',' else ','}])[0-9]{{3}}")


def decimal_marks(cells: pl.Series) -> set[str]:
    """The decimal marks that some cell cannot be read without."""
    bare = undressed(cells)
    point, comma = bare.str.contains(WITH_POINT), bare.str.contains(WITH_COMMA)
    return {mark for mark, needed in ((".", point & ~comma), (",", comma & ~point)) if needed.any()}
