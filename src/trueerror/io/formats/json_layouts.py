"""The ways that one JSON value holds a whole table."""

from __future__ import annotations

from typing import Any

from trueerror.errors import InputError
from trueerror.results.finding import Finding
from trueerror.wording import listed


def records_in(value: Any, name: str, findings: list[Finding]) -> list[Any] | None:
    """The table's rows, or None where the value is itself one record."""
    if not isinstance(value, dict):
        return value if isinstance(value, list) else None
    lists = {key: own for key, own in value.items() if isinstance(own, list) and own}
    if "columns" in lists and "data" in lists and all(isinstance(row, list) for row in lists["data"]):
        return _below_names(lists["columns"], lists["data"], name)
    longest = max(map(len, lists.values()), default=0)
    columns = {key: own for key, own in lists.items() if len(own) == longest}
    tables = [key for key, own in lists.items() if all(isinstance(item, dict) for item in own)]
    if len(tables) > 1:
        raise InputError(
            f"{name} holds several lists of records: {listed(tables)}. Save the one to score in a file of its own."
        )
    if tables and (len(columns) == 1 or tables[0] not in columns):
        records, used = lists[tables[0]], tables
    elif len(lists) > 1 or 0 < len(lists) == len(value):
        rows = zip(*columns.values(), strict=True)
        records, used = [dict(zip(columns, row, strict=True)) for row in rows], list(columns)
    else:
        return _by_index(value)
    if others := [key for key in lists if key not in used]:
        message = (
            f"left out {listed(others)} of {name}, as lists of another length than the {len(records):,} rows."
        )
        findings.append(Finding("not-data", "note", message))
    return records


def _below_names(names: list[Any], rows: list[list[Any]], name: str) -> list[Any]:
    """pandas' ``orient="split"``."""
    if len(set(map(str, names))) < len(names) or any(len(row) != len(names) for row in rows):
        raise InputError(
            f"The 'columns' of {name} should give each cell of a row in 'data' a name of its own."
        )
    return [dict(zip(map(str, names), row, strict=True)) for row in rows]


def _by_index(value: dict[str, Any]) -> list[Any] | None:
    """What pandas writes by default, ``{column: {row: cell}}``, or ``{row: record}``. The rows have numbers."""
    if not value or not all(isinstance(own, dict) for own in value.values()):
        return None
    inner = dict.fromkeys(key for own in value.values() for key in own)
    by_row, by_column = (all(key.isdigit() for key in keys) for keys in (value, inner))
    if by_row == by_column:
        return None
    if by_row:
        return list(value.values())
    return [{column: own.get(row) for column, own in value.items()} for row in inner]
