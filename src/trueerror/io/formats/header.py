"""Find the row of column names, below any titles and export details."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import polars as pl

from trueerror.errors import InputError
from trueerror.io.formats.files import NoRowsError
from trueerror.io.labels import MISSING_WORDS, PADDING
from trueerror.io.numerals import are_numbers
from trueerror.io.options import reading_option

TOP_ROWS = 100
_VALUE = re.compile(r"[-+−(]?\W?[\d.,:/ '\u00a0-]*\d(?:[eE][+-]?\d+)?\s*[%)€]?|true|false", re.IGNORECASE)
_BRACKETED = re.compile(r"\(.*\)|\[.*\]")
_WHOLE = re.compile(r"[0-9]{1,18}|true|false", re.IGNORECASE)

Row = Sequence[str]


def is_value(cell: str) -> bool:
    """Whether a cell reads as a number, a date or a missing one, and so not as a name."""
    return bool(_VALUE.fullmatch(cell[:100])) or cell.lower() in MISSING_WORDS


def is_name(cell: str) -> bool:
    """Whether a cell is plainly a word, and so no number under any reading."""
    return bool(re.fullmatch("[A-Za-z_ ]+", cell)) and not is_value(cell)


def tidy(rows: Sequence[Row]) -> list[list[str]]:
    width = max(map(len, rows), default=0)
    return [[cell.strip(PADDING) for cell in row] + [""] * (width - len(row)) for row in rows]


def find_header(top: Sequence[Row], lines: Sequence[int], header_row: int | None, name: str) -> int:
    """The header's position among the top rows, or -1 where the user says that there is none."""
    rows = tidy(top)
    filled = [i for i, row in enumerate(rows) if any(row)]
    if not filled:
        raise NoRowsError(f"{name} is empty, so there is nothing to score. Check the step that wrote it.")
    if header_row == 0:
        return -1
    if header_row is not None:
        if header_row not in [lines[i] for i in filled]:
            raise InputError(
                f"{reading_option('header_row')} is {header_row}, but {name} has no names there."
            )
        return lines.index(header_row)
    body = filled[len(filled) // 2 :]
    counts = Counter(column for i in body for column, cell in enumerate(rows[i]) if cell)
    used = sorted(column for column, count in counts.items() if 2 * count >= len(body))
    header = next((i for i in filled if _could_be_header(rows[i], used)), filled[0])
    for later in [i for i in filled if i > header][:20]:
        if _supersedes(rows, later, header, used):
            header = later
    return header


def _could_be_header(row: Row, used: list[int]) -> bool:
    names = sum(map(bool, row))
    # An index column, which comes first, often has no name.
    return names >= max(2, len(used) / 2) or all(row[column] for column in used[1:] or used)


def _supersedes(rows: list[list[str]], later: int, header: int, used: list[int]) -> bool:
    """Whether a later row is the real header, below details of the export or names of groups of columns."""
    row = rows[later]
    is_fuller = any(row[column] and not rows[header][column] for column in used[1:])
    stands_apart = (
        not any(rows[later - 1]) or rows[header][0].endswith(":") or rows[header][0].startswith("# ")
    )
    if not (is_fuller or stands_apart):
        return False
    names = [cell for cell in row if cell]
    below = [other for other in rows[later + 1 :] if any(other)]
    if not below or not all(row[column] for column in used[1:]):
        return False
    # A second table must not hide the first.
    is_alike = len({name.casefold() for name in names} & {name.casefold() for name in rows[header]}) > 1
    if is_alike or any(other[0] and is_value(other[0]) for other in rows[header + 1 : later]):
        return False
    if any(map(is_value, names)) or is_units(row):
        return False
    if any(row[column] and row[column] == other[column] for other in below for column in used):
        return False
    return is_fuller or any(all(is_value(other[column]) for other in below) for column in used)


class FirstRow(NamedTuple):
    is_header: bool
    # Whether it might as well be the other.
    is_doubtful: bool


def judge_first_row(first: Row, below: Sequence[Row]) -> FirstRow:
    """Whether the row in the header's place holds names, or is the first of a table that has no header."""
    if not below or not all(first):
        return FirstRow(True, False)
    columns = [[cell for cell in column if cell] for column in zip(*below, strict=True)]
    if not _all_numbers(first):
        # One label on each line. A header recurs too, where files were joined.
        recurs = len(first) == 1 and first[0] in columns[0] and not any(map(is_value, columns[0]))
        return FirstRow(not recurs, recurs)
    if not _all_numbers([cell for column in columns for cell in column]):
        # Either numbers name columns of words, or a few of the cells are words.
        return FirstRow(not all(2 * sum(map(is_value, column)) > len(column) for column in columns), True)
    if len(set(first)) < len(first) or not all(_WHOLE.fullmatch(cell) for cell in first):
        return FirstRow(False, False)
    # pandas names the columns of an array 0, 1, 2, and classes or years may name columns too.
    stands_out = not any(_WHOLE.fullmatch(cell) for column in columns for cell in column)
    if len(first) == 1:
        is_default_name = first[0] == "0"
        return FirstRow(is_default_name and stands_out, is_default_name and not stands_out)
    counts_up = all(a.isdigit() and b == str(int(a) + 1) for a, b in pairwise(first))
    return FirstRow(stands_out or counts_up, counts_up and not stands_out)


def _all_numbers(cells: Sequence[str]) -> bool:
    """With words such as nan among them."""
    written = [cell for cell in cells if cell.lower() not in MISSING_WORDS]
    # Names are the usual case, and are told without the parser.
    if any(map(is_name, written)):
        return False
    return bool(are_numbers(pl.Series(written, dtype=pl.String)).all())


def is_units(row: Row) -> bool:
    """A row such as ``(kg), (%)``."""
    cells = [cell for cell in row if cell]
    return all(
        _BRACKETED.fullmatch(cell) and not re.search(r"\d\d|\d[.,]|[(\[]\d|['\"]", cell) for cell in cells
    )


def column_names(header: Row | None, width: int) -> list[str]:
    if header is None:
        return [str(position + 1) for position in range(width)]
    names = [" ".join(cell.strip(PADDING).split()) for cell in header] + [""] * (width - len(header))
    # NumPy writes its header as a comment.
    names[0] = names[0].removeprefix("# ")
    return names
