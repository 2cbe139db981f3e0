"""Find the columns of the two models, the winner and the groups."""

from __future__ import annotations

import os
from dataclasses import dataclass
from typing import Any

from trueerror.data.arguments import as_table, check_lengths, one_column, several_columns
from trueerror.data.indexes import check_indexes
from trueerror.errors import InputError
from trueerror.io.column import Column
from trueerror.io.table import Table
from trueerror.results.finding import Finding
from trueerror.stats.arrays import Array
from trueerror.wording import joined, listed, option

_USUAL = {"left": ("model_a", "left"), "right": ("model_b", "right"), "winner": ("winner",)}
_WORDS = {"left": "the left model", "right": "the right model", "winner": "the winner"}
MOST_GROUPINGS = 2


@dataclass(frozen=True)
class VoteColumns:
    left: Column
    right: Column
    winner: Column
    groups: list[Column]
    # Where they came from, with the same rows.
    table: Table | None

    def each(self) -> list[Column]:
        return [self.left, self.right, self.winner, *self.groups]

    def take(self, rows: Array) -> VoteColumns:
        left, right, winner, *groups = (column.take(rows) for column in self.each())
        return VoteColumns(left, right, winner, groups, None if self.table is None else self.table.take(rows))


def vote_columns(given: dict[str, Any], findings: list[Finding]) -> VoteColumns:
    """``given`` has the arguments left, right, winner, groups and data."""
    check_indexes(given.items())
    table = None if given["data"] is None else as_table(given["data"])
    findings += () if table is None else table.findings
    given = given | _usual(given, table, findings)
    left, right, winner = (one_column(given[role], role, table) for role in _USUAL)
    assert left is not None and right is not None and winner is not None
    groups = several_columns(given["groups"], "groups", table)
    if len(groups) > MOST_GROUPINGS:
        raise InputError(
            f"{option('groups')} has {len(groups):,} columns, {listed(c.name for c in groups)}. Votes can be grouped "
            "by one or two, such as the prompt and the voter. Leave out any whose groups lie within another's."
        )
    check_lengths([left, right, winner, *groups])
    return VoteColumns(left, right, winner, groups, table if table and len(table) == len(left) else None)


def _usual(given: dict[str, Any], table: Table | None, findings: list[Finding]) -> dict[str, str]:
    """The column for each role that is not given."""
    if not (lacking := [role for role in _USUAL if given[role] is None]):
        return {}
    if table is None:
        is_table = isinstance(given["left"], str | os.PathLike | Table) or hasattr(given["left"], "columns")
        raise InputError(
            f"Votes need the left model, the right model and the winner. Give {joined(map(option, lacking))}."
            + (" The first argument is the left model: pass a frame or a file as data=." if is_table else "")
        )
    found = {}
    for role in lacking:
        names = [name for name in _USUAL[role] if name in table]
        if len(names) != 1:
            raise InputError(
                f"Cannot tell which column of {table.source} holds {_WORDS[role]}. Name it with {option(role)}. "
                f"The columns are {listed(table.names, 20)}."
            )
        found[role] = names[0]
    taken = joined(f"{name!r} as {_WORDS[role]}" for role, name in found.items())
    message = f"took {taken}. If that is wrong, name the columns."
    findings.append(Finding("columns-assumed", "note", message))
    return found
