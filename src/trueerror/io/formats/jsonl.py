"""Read JSON Lines, or a table in one JSON array or object. Numbers stay text, as in every other format."""

from __future__ import annotations

import json
import re
from collections import Counter
from collections.abc import Iterator
from typing import Any

import polars as pl

from trueerror.errors import InputError
from trueerror.io import limits
from trueerror.io.formats.files import NoRowsError
from trueerror.io.formats.flat_json import flat_records
from trueerror.io.formats.grid import check_width
from trueerror.io.formats.json_layouts import records_in
from trueerror.io.location import File, Location
from trueerror.io.options import ReadOptions
from trueerror.io.style import Style
from trueerror.io.table import Table, file_table
from trueerror.results.finding import Finding

_DECODER = json.JSONDecoder(parse_float=str, parse_int=str, parse_constant=str)
_FENCE = re.compile(r"(?m)^```.*$")
_NOT_SPACE = re.compile(r"\S")


def read_records(data: bytes, file: File, options: ReadOptions) -> Table:
    """``data`` is UTF-8. The keys of a nested object become columns such as ``meta.site``."""
    name, findings = file.name, list[Finding]()
    if (flat := flat_records(data)) is not None:
        return file_table(
            flat, flat.columns, name, lambda row: Location(file, row + 1, row + 1, "record"),
            Style(options.decimal, options.dates), findings,
        )  # fmt: skip
    try:
        records, lines = _values(data.decode(), file)
    except RecursionError:
        raise _too_deep(name) from None
    if (
        len(records) == 1
        and not file.lines_skipped
        and (inner := records_in(records[0], name, findings)) is not None
    ):
        records, lines = inner, []

    def where(row: int) -> Location:
        return Location(file, lines[row] if lines else None, row + 1, "record")

    if not any(records):
        raise NoRowsError(f"{name} holds no records, so there is nothing to score.")
    is_bare = not any(isinstance(record, dict) for record in records)
    if is_bare:
        rows = (record if isinstance(record, list) else [record] for record in records)
        records = [{str(place): cell for place, cell in enumerate(row, 1)} for row in rows]
    for row, record in enumerate(records):
        if not isinstance(record, dict):
            raise InputError(
                f'The value in {where(row)} should be an object, such as {{"truth": 1, "pred": 0}}.'
            )
    try:
        columns = list(_columns(records, "", 1, name, budget=[max(20 * len(data), 1_000_000)]))
    except UnicodeError:
        raise InputError(f"{name} escapes half of a character (a lone surrogate). Write it again.") from None
    check_width(len(columns), name)
    frame = pl.DataFrame({str(i): cells for i, (_, cells) in enumerate(columns)})
    hint = " It holds one object, and needs one for each row, or a list for each column."
    style = Style(options.decimal, options.dates, header_row=0 if is_bare else None)
    names = [key for key, _ in columns]
    return file_table(frame, names, name, where, style, findings, lambda _: hint if len(records) == 1 else "")


def _values(text: str, file: File) -> tuple[list[Any], list[int]]:
    """The values at the top level, and their lines where each has one."""
    first = re.search(r"(?m)^(?!```)[ \t]*\S.*", text)
    try:
        _DECODER.decode(first[0] if first else "0")
    except json.JSONDecodeError:
        return list(_indented(_FENCE.sub("", text), file)), []
    return _lines(text, file)


def _indented(text: str, file: File) -> Iterator[Any]:
    def once_each(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        if len(found := dict(pairs)) < len(pairs):
            twice = Counter(key for key, _ in pairs).most_common(1)[0][0]
            raise InputError(f"An object in {file} has the key {twice!r} twice. Rename one.")
        return found

    decoder = json.JSONDecoder(
        parse_float=str, parse_int=str, parse_constant=str, object_pairs_hook=once_each
    )
    position = 0
    while start := _NOT_SPACE.search(text, position):
        try:
            value, position = decoder.raw_decode(text, start.start())
        except json.JSONDecodeError as error:
            raise _not_json(error, 1, file) from error
        yield value


def _lines(text: str, file: File) -> tuple[list[Any], list[int]]:
    lines = text.split("\n")
    numbers = [i + 1 for i, line in enumerate(lines) if line.strip() and not line.startswith("```")]
    records = [_decode(lines[number - 1], number, file) for number in numbers]
    if records and isinstance(records[0], dict):
        keys = [key for key, _ in json.loads(lines[numbers[0] - 1], object_pairs_hook=list, parse_int=str)]
        if len(keys) > len(records[0]):
            twice = next(key for key, other in zip(keys, [*records[0], None], strict=False) if key != other)
            raise InputError(
                f"Line {file.number(numbers[0])} of {file} has the key {twice!r} twice. Rename one."
            )
    return records, numbers


def _decode(text: str, line: int, file: File) -> Any:
    try:
        return _DECODER.decode(text)
    except json.JSONDecodeError as error:
        raise _not_json(error, line, file) from error


def _not_json(error: json.JSONDecodeError, line: int, file: File) -> InputError:
    near = error.doc[max(error.pos - 20, 0) : error.pos + 20]
    return InputError(
        f"Line {file.number(line + error.lineno - 1)} of {file} is not valid JSON at character "
        f"{error.colno}, near {near!r}: {error.msg}. Write one object on each line, or one array of "
        "objects, with no comments or trailing commas."
    )


def _columns(
    records: list[dict[str, Any]], prefix: str, depth: int, name: str, budget: list[int]
) -> Iterator[tuple[str, pl.Series]]:
    """``budget`` holds the cells left to fill, which keeps the table in step with the size of the file."""
    if depth > limits.JSON_DEPTH:
        raise _too_deep(name)
    keys = dict.fromkeys(key for record in records for key in record)
    check_width(len(keys), name)
    budget[0] -= len(keys) * len(records)
    if budget[0] < 0:
        raise InputError(f"The records of {name} have few keys in common. Give each the same keys.")
    for key in keys:
        values = [record.get(key) for record in records]
        types = set(map(type, values)) - {type(None)}
        if types == {dict} and any(values):
            yield from _columns([value or {} for value in values], f"{prefix}{key}.", depth + 1, name, budget)
        elif list in types:
            lists = [
                v if v is None else list(map(_as_text, v if isinstance(v, list) else [v])) for v in values
            ]
            yield prefix + key, pl.Series(lists, dtype=pl.List(pl.String))
        else:
            yield (
                prefix + key,
                pl.Series(values if types <= {str} else list(map(_as_text, values)), dtype=pl.String),
            )


def _as_text(value: Any) -> str | None:
    return value if value is None or isinstance(value, str) else json.dumps(value)


def _too_deep(name: str) -> InputError:
    return InputError(
        f"{name} nests values more than {limits.JSON_DEPTH} deep, which is the limit. Flatten them."
    )
