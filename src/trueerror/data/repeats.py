"""Notice rows that seem to belong together when no groups were given."""

from __future__ import annotations

import re
import shlex
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

import numpy as np

from trueerror.data.ragged import Lists
from trueerror.data.roles import Roles
from trueerror.data.rows import Groups
from trueerror.data.units import make_groups
from trueerror.errors import InputError
from trueerror.io.column import Column
from trueerror.io.table import Table, plain_name
from trueerror.results.finding import Finding
from trueerror.stats.arrays import Array
from trueerror.wording import listed, option

_ID_WORDS = {"id", "ids", "uid", "uuid", "guid", "pid", "mrn", "identifier"}
_UNITS = (
    "patient subject participant person user customer client account household exam study visit encounter "
    "admission case document doc article speaker author session conversation question prompt query video slide"
)
_UNIT_NAME = re.compile(f"(?:{_UNITS.replace(' ', '|')})s?(?:id|no|nr|num|number|name|key|code)?")
# As caret, tidymodels and others number the rows that they resample.
_ROW_NUMBER = re.compile(
    r"(?i)\.row|\.?(?:orig(?:inal)?[._ ]?)?(?:row|sample|obs)[._ ]?(?:index|idx|ids?|no|num|number|names?)"
)
# Ids of categories repeat by nature.
_CATEGORY_WORDS = {"class", "label", "category", "type", "fold", "split", "model", "pred", "target", "run"}
_FEWEST_UNITS = 5
_MOST_CANDIDATES = 10


def with_repeats_grouped(roles: Roles, findings: list[Finding]) -> Roles:
    """Graded items that share an id are one question asked several times."""
    ids = roles.ids
    if roles.truth is not None or roles.groups or ids is None or ids.missing() is not None:
        return roles
    if (questions := len(ids.ids.distinct)) == len(ids):
        return roles
    message = f"{ids.mention} has {questions:,} different values in {len(ids):,} rows, so each is taken as one unit."
    findings.append(Finding("repeats-grouped", "note", message))
    return replace(roles, groups=[ids])


def with_repeats_weighted(roles: Roles, findings: list[Finding]) -> Roles:
    """Each question counts once, however often it was asked."""
    if (repeats := _times_asked(roles, [])) is None or repeats.min() == repeats.max():
        return roles
    message = (
        f"the questions were asked from {repeats.min():,} to {repeats.max():,} times. Each counts once, with its "
        "mean grade."
    )
    findings.append(Finding("repeats-grouped", "note", message))
    name, weights = ("1", 1.0) if roles.weights is None else (roles.weights.name, roles.weights.numbers())
    return replace(roles, weights=Column(f"{name} / repeats", weights / repeats))


def weights_in_slices(roles: Roles) -> Array | None:
    """A question counts once in each slice too, though its repeats may lie in several."""
    overall = _times_asked(roles, []) if roles.by else None
    if overall is None or (repeats := _times_asked(roles, roles.by)) is None:
        return None
    if np.ptp(overall) == np.ptp(repeats) == 0:
        return None
    return (1.0 if roles.weights is None else roles.weights.numbers()) / repeats


def repeated_questions(roles: Roles, within: list[Column]) -> Groups | None:
    """The question of each graded row, if any id repeats. An id may stand for another question in each group."""
    if roles.truth is not None or roles.ids is None or len(roles.ids.ids.distinct) == len(roles.ids):
        return None
    return make_groups([roles.ids, *roles.groups, *within])


def _times_asked(roles: Roles, within: list[Column]) -> Array | None:
    questions = repeated_questions(roles, within)
    return None if questions is None else np.bincount(questions.codes)[questions.codes]


def repeated_ids(roles: Roles, table: Table | None) -> list[Finding]:
    findings = (_repeats(column, fewest) for column, fewest in id_columns(roles, table))
    return list(islice(filter(None, findings), 1))


def id_columns(roles: Roles, table: Table | None) -> Iterator[tuple[Column, int]]:
    """The columns whose repeats would call for groups, each with the fewest values that make it an id."""
    if roles.groups:
        return
    if roles.ids is not None:
        yield roles.ids, 1
    # A long table has several lines for each row, whose ids repeat by nature.
    if table is None or (isinstance(roles.truth, Lists) and roles.truth.sizes.size < len(table)):
        return
    used = {plain_name(column.name) for column in roles.columns()}
    candidates = [
        i
        for fits in (_ROW_NUMBER.fullmatch, is_id_name)
        for i, name in enumerate(table.names)
        if fits(name) and plain_name(name) not in used
    ]
    for position in list(dict.fromkeys(candidates))[:_MOST_CANDIDATES]:
        try:
            column = table.column_at(position)
        except InputError:
            # A column that nobody asked for need not be readable.
            continue
        if len(column) and not column.holds_lists:
            yield column, _FEWEST_UNITS


def may_be_an_id(name: str) -> bool:
    return is_id_name(name) or bool(_ROW_NUMBER.fullmatch(name))


def is_id_name(name: str) -> bool:
    words = re.findall("[a-z0-9]+", re.sub("(?<=[a-z])(?=[A-Z])", " ", name).lower())
    if not words or _CATEGORY_WORDS.intersection(words):
        return False
    return words[-1] in _ID_WORDS or words[0] == "id" or bool(_UNIT_NAME.fullmatch("".join(words)))


def _repeats(column: Column, fewest: int) -> Finding | None:
    if column.is_text and _all_differ(column):
        return None
    if (absent := column.missing()) is not None:
        column = column.take(np.flatnonzero(~absent))
    if not len(column) or (fewest > 1 and not column.is_text and np.modf(column.values[:100])[0].any()):
        return None
    codes, distinct = column.ids
    if not fewest <= len(distinct) < len(column):
        return None
    counts = np.bincount(codes)
    row = int(np.argmax(codes == counts.argmax()))
    evidence = (
        f"{column.mention} has {len(distinct):,} different values in {len(column):,} rows "
        f"({listed([column.values[row]])} is in {counts.max():,})"
    )
    return ids_repeat(column.name if column.named else None, evidence)


def ids_repeat(name: str | None, evidence: str) -> Finding:
    how = option("groups") if name is None else f"groups={name!r} / --groups {shlex.quote(name)}"
    message = (
        f"{evidence}. If rows that share one belong together, these intervals may be too narrow: pass {how}."
    )
    return Finding("repeated-ids", "warning", message)


def _all_differ(column: Column) -> bool:
    """Far quicker than coding a column of unique ids."""
    hashes = np.sort(column.values.hash().to_numpy())
    return bool((hashes[1:] != hashes[:-1]).all())
