"""Which columns to search. Ids, the truth and the models' own outputs would only give the answer away."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from trueerror.data.arguments import as_table, several_columns
from trueerror.data.indexes import check_indexes
from trueerror.data.repeats import is_id_name
from trueerror.data.request import Request
from trueerror.data.roles import Roles
from trueerror.data.usual_names import usual_columns
from trueerror.errors import InputError
from trueerror.io.column import Column
from trueerror.io.table import Table, frame_table, plain_name
from trueerror.results.finding import Finding
from trueerror.tasks.prepare import Found, find_columns
from trueerror.wording import listed

FLAG = "features= / --feature"
_MOST_FEATURES = 1000
# Columns that a model wrote, or that were worked out from its mistakes, though the call does not use them.
_OUTPUT_NAME = re.compile(
    r"(?:^|[\W_])(?:pred|preds|predicted|predictions?|probs?|probas?|probability|logits?|residuals?)(?:$|[\W_\d])"
    r"|^(?:p|scores?)[_.]|^(?:confidence|loss|(?:abs_)?error|(?:is_)?wrong)$"
)


@dataclass
class Choice:
    """The columns to search, a row for each of the call's. Those that were ``named`` may not be passed over."""

    columns: list[Column] = field(default_factory=list)
    named: set[str] = field(default_factory=set)
    left_out: defaultdict[str, list[str]] = field(default_factory=lambda: defaultdict(list))

    def leave(self, name: str, reason: str) -> None:
        self.left_out[reason].append(name)

    def reasons(self) -> str:
        return "; ".join(f"{listed(names, 8)} ({reason})" for reason, names in self.left_out.items())

    def findings(self) -> Iterator[Finding]:
        if self.left_out:
            asked = any(name in self.named for names in self.left_out.values() for name in names)
            message = f"did not search {self.reasons()}. Choose the columns with {FLAG}."
            yield Finding("features-left-out", "warning" if asked else "note", message)


def choose(features: Any, request: Request, found: Found) -> Choice:
    choice, roles, table = Choice(), found.roles, found.table
    if features is None and table is None:
        raise InputError(
            f"There are no columns to search. Give them with {FLAG}, or the whole table as data=."
        )
    check_indexes([*_arguments(request), ("features", features)])
    own = table if features is None else frame_table(features)
    if own is not None:
        offered = list(_of_table(own, choice))
    else:
        offered = several_columns(features, "features", table)
        is_names = isinstance(features, list | tuple | str) and all(column.named for column in offered)
        given = [features] if isinstance(features, str) else features if is_names else ()
        choice.named = {getattr(item, "name", item) for item in given}
        choice.named |= {column.name for column in offered if not column.named or len(offered) == 1}
    answers, others = _taken(request, roles, own or table)
    for column in {column.name: column for column in offered}.values():
        name, is_named = column.name, column.name in choice.named
        if plain_name(name) in answers or _copies_an_answer(column, roles):
            if is_named:
                raise InputError(
                    f"{column.title} is the truth, a model's output or the id, so it cannot be a feature. Leave it out "
                    f"of {FLAG}. For the scores of each class, or of slices that you choose, use evaluate."
                )
            if plain_name(name) not in answers:
                choice.leave(name, "the same as the truth or an output")
        elif is_named:
            choice.columns.append(column)
        elif reason := plain_name(name) not in others and _suspect(column):
            choice.leave(name, reason)
        elif plain_name(name) not in others:
            choice.columns.append(column)
    if len(choice.columns) > _MOST_FEATURES:
        raise InputError(
            f"There are {len(choice.columns):,} columns to search, and the limit is {_MOST_FEATURES:,}. Choose some "
            f"with {FLAG}."
        )
    _line_up(choice, request, roles)
    return choice


def _of_table(table: Table, choice: Choice) -> Iterator[Column]:
    for position, name in enumerate(table.names):
        try:
            column = table.column_at(position)
        except InputError:
            choice.leave(name, "unreadable")
        else:
            nth = table.names[: position + 1].count(name)
            yield column if nth == 1 else replace(column, name=f"{name}#{nth}")


def _arguments(request: Request) -> Iterator[tuple[str, Any]]:
    """Those that give the answer away."""
    yield from (("y_true", request.y_true), ("ids", request.ids), ("data", request.data))
    for output in request.outputs.values():
        yield from vars(output).items()


def _taken(request: Request, roles: Roles, table: Table | None) -> tuple[set[str], set[str]]:
    """The names of the truth, the outputs and the ids; and of the groups and weights."""
    others = [*roles.groups, roles.weights, *roles.others.values()]
    answers = replace(roles, groups=[], by=[], weights=None, others={}).columns()
    names = {column.name for column in answers if column.named}
    # A task may make one column of several, as it does of the labels that a pattern matches.
    for argument, value in _arguments(request):
        items = list(
            getattr(value, "columns", value if isinstance(value, list | tuple | Mapping) else [value])
        )
        if argument != "data" and table is not None and len(items) <= len(table.names):
            for item in (item for item in items if isinstance(item, str)):
                with suppress(InputError):
                    names.update(table.matching(item))
                names.update(own for own in table.names if own.startswith(f"{item}."))
    return set(map(plain_name, names)), {
        plain_name(own.name) for own in others if own is not None and own.named
    }


def _copies_an_answer(column: Column, roles: Roles) -> bool:
    """For an array that was taken out of the frame of features, and so lost its name."""
    for other in replace(roles, groups=[], by=[], weights=None, others={}).columns():
        a, b = column.values, other.values
        if other.named or type(a) is not type(b) or len(column) != len(other):
            continue
        same = type(a).equals if column.is_text else np.array_equal
        if same(a[:64], b[:64]) and same(a, b):
            return True
    return False


def _suspect(column: Column) -> str | None:
    name = column.name
    alone = as_table({name: []})
    if _OUTPUT_NAME.search(name.lower()) or any(
        usual_columns(alone, role) for role in ("y_true", "y_pred", "y_score", "grades")
    ):
        return "named like a truth or a model's output"
    if not name or name.startswith("Unnamed: ") or plain_name(name) in ("index", "idx", "row"):
        return "ids"
    # The ids of a few things, such as stores, are categories.
    if (
        is_id_name(name)
        and not column.holds_lists
        and column.text().head(2000).n_unique() > min(len(column) / 10, 50)
    ):
        return "ids"
    return None


def _line_up(choice: Choice, request: Request, roles: Roles) -> None:
    """Where the rows were flattened, joined into sentences or ignored, features go the way of ``by``."""
    rows = len(roles.columns()[0])
    if all(len(column) == rows for column in choice.columns):
        return

    def lined_up(columns: list[Column]) -> list[Column]:
        return find_columns(replace(request, by=columns)).roles.by

    try:
        choice.columns = lined_up(choice.columns)
    except InputError as error:
        offered, choice.columns = choice.columns, []
        for column in offered:
            try:
                choice.columns += lined_up([column])
            except InputError:
                choice.leave(column.name, "not one value for each row that is scored")
        if not choice.columns:
            raise error from None
