"""Find the row of column names, below any titles and export details."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence

from trueerror.errors import InputError
from trueerror.io.labels import MISSING_WORDS, PADDING
from trueerror.io.options import reading_option

TOP_ROWS = 100
_VALUE = re.compile(r"[-+−(]?\W?[\d.,:/ '\u00a0-]*\d(?:[eE][+-]?\d+)?\s*[%)€]?|true|false", re.IGNORECASE)
_BRACKETED = re.compile(r"\(.*\)|\[.*\]")

Row = Sequence[str]


def is_value(cell: str) -> bool:
    """Whether a cell reads as a number, a date or a missing one, and so not as a name."""
    return bool(_VALUE.fullmatch(cell[:100])) or cell.lower() in MISSING_WORDS


def tidy(rows: Sequence[Row]) -> list[list[str]]:
    width = max(map(len, rows), default=0)
    return [[cell.strip(PADDING) for cell in row] + [""] * (width - len(row)) for row in rows]


def find_header(top: Sequence[Row], lines: Sequence[int], header_row: int | None, name: str) -> int:
    """The header's position among the top rows, or -1 where the user says that there is none."""
    rows = tidy(top)
    filled = [i for i, row in enumerate(rows) if any(row)]
    if not filled:
        raise InputError(f"{name} is empty, so there is nothing to score. Check the step that wrote it.")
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
