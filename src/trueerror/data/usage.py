"""What each answer used, such as money, tokens or seconds: a column of each kind for each model."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from trueerror.data.arguments import one_column
from trueerror.data.indexes import check_indexes
from trueerror.data.per_model import Beside, for_each_model, shared_ends
from trueerror.data.request import Request
from trueerror.data.roles import Roles
from trueerror.data.rows import Rows
from trueerror.errors import InputError
from trueerror.io.column import Column
from trueerror.io.table import Table
from trueerror.results.finding import Finding
from trueerror.wording import option

USAGE = "usage"


def with_usage_columns(request: Request, table: Table | None) -> Request:
    """With each model's column of each kind among the request's ``others``."""
    others, keys = dict(request.others), list(request.outputs)
    if (usage := others.pop(USAGE, None)) is None:
        return request
    for number, (kind, value) in enumerate(_kinds(usage, keys, table)):
        each = for_each_model(value, USAGE, keys, table)
        check_indexes([("y_true", request.y_true), ("data", request.data), *((USAGE, own) for own in each)])
        columns = [column for own in each if (column := one_column(own, USAGE, table)) is not None]
        name = kind or _stem(columns) or USAGE + f"_{number + 1}" * (number > 0)
        others |= {f"{USAGE} {place} {name}": _amounts(own) for place, own in enumerate(columns)}
    return replace(request, others=others)


def _kinds(usage: Any, keys: Sequence[str | None], table: Table | None) -> Iterator[tuple[str, Any]]:
    """Each kind's name, if it was given one, and its columns."""
    if isinstance(usage, Mapping) and set(map(str, usage)) != set(keys):
        yield from ((str(kind), value) for kind, value in usage.items())
    elif table is None or not (isinstance(usage, list | tuple) and all(isinstance(x, str) for x in usage)):
        yield "", usage
    elif keys == [None] or not all(name in table for name in usage):
        yield from (("", pattern) for pattern in usage)
    else:
        yield from (("", usage[start : start + len(keys)]) for start in range(0, len(usage), len(keys)))


def _stem(columns: Sequence[Column]) -> str:
    """Such as cost, of cost_a and cost_b."""
    names = [own.name for own in columns]
    if not all(own.named for own in columns) or len(set(names)) == 1:
        return names[0] if columns[0].named else ""
    start, end = shared_ends(names)
    words = re.match(r"(.*)[\W_]|", start), re.match(r".*?[\W_]+(.*)|", end)
    return max(((found and found[1]) or "" for found in words), key=len)


def _amounts(column: Column) -> Beside:
    values, absent = np.full(len(column), np.nan), column.missing()
    known = np.arange(len(column)) if absent is None else np.flatnonzero(~absent)
    if not known.size:
        raise InputError(f"{column.title} is empty. Fill it in, or leave it out of {option(USAGE)}.")
    values[known] = column.take(known).numbers()
    if (values < 0).any():
        raise InputError(
            f"{column.title} holds {column.cite(int((values < 0).argmax()))}, but {option(USAGE)} takes amounts "
            "from 0 up, such as a price or a time. Leave the cell empty where the amount is not known."
        )
    return Beside(column.name, values, column.named, column.where)


def usage_names(roles: Roles) -> tuple[str, ...]:
    first = f"{USAGE} 0 "
    return tuple(name.removeprefix(first) for name in roles.others if name.startswith(first))


def with_usage(models: dict[str, Rows], roles: Roles, findings: list[Finding]) -> dict[str, Rows]:
    if not (kinds := usage_names(roles)):
        return models
    found = {}
    for place, (name, rows) in enumerate(models.items()):
        columns = [roles.others[f"{USAGE} {place} {kind}"] for kind in kinds]
        if len(columns[0]) != len(rows):
            raise InputError(
                f"{option(USAGE)} needs one value for each of the {len(rows):,} items that are scored."
            )
        found[name] = replace(rows, usage=np.column_stack([own.values for own in columns]))
    if lacking := {name: n for name, rows in found.items() if (n := int(np.isnan(rows.usage).any(1).sum()))}:
        name = max(lacking, key=lacking.__getitem__)
        message = (
            f"{name} has no usage for {lacking[name]:,} of {len(found[name]):,} items. Its mean usage is over the "
            "others, which is too low if those that lack one were cut off for running long."
        )
        findings.append(Finding("usage-missing", "warning", message, tuple(kinds)))
    return found
