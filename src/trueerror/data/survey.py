"""What a table in parts holds, learned one part at a time.

A few rows, the witnesses, show every class and the extremes of every column. Checked alone, they settle
the task and the classes as the whole table would; checked ahead of each part, they make it agree.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeVar

import numpy as np

from trueerror.data import limits
from trueerror.data.classes import given_classes
from trueerror.data.column import Column
from trueerror.data.fingerprint import content, from_content
from trueerror.data.join import end_to_end
from trueerror.data.parts import NeedsWholeError, Part
from trueerror.data.prepare import from_roles
from trueerror.data.repeats import repeated_ids
from trueerror.data.request import Request
from trueerror.data.roles import Model, Roles, find_roles
from trueerror.data.rows import Array, Dataset, Groups, Slices
from trueerror.data.units import make_groups, make_slices
from trueerror.errors import InputError
from trueerror.results.finding import Finding

MOST_GROUPS = 2_000_000
_FIRST_ROWS = 30

Made = TypeVar("Made")


@dataclass(frozen=True)
class Survey:
    """``groups`` and ``by`` hold each distinct value once. The witnesses are None where no row is usable."""

    witnesses: Roles | None
    groups: list[Column]
    by: list[Column]
    rows: int
    dropped: int = 0
    weightless: int = 0
    findings: tuple[Finding, ...] = ()

    def __add__(self, other: Survey) -> Survey:
        both = [survey for survey in (self, other) if survey.witnesses is not None]
        return Survey(
            _witnesses(_stacked([s.witnesses for s in both if s.witnesses])) if both else None,
            _distinct(_stacked_columns([survey.groups for survey in both])),
            _distinct(_stacked_columns([survey.by for survey in both])),
            self.rows + other.rows,
            self.dropped + other.dropped,
            self.weightless + other.weightless,
            _first_of_each(self.findings + other.findings),
        )


def survey(request: Request, part: Part) -> Survey:
    def look(numbered: bool) -> Survey:
        table = part.table(numbered=numbered)
        if not len(table):
            return Survey(None, [], [], 0)
        findings = list(table.findings)
        roles, dropped, weightless = _usable(find_roles(request, table, findings), request)
        rows = len(table) - dropped - weightless
        if not rows:
            return Survey(None, [], [], 0, dropped, weightless, tuple(findings))
        findings += (replace(f, message=f"In one part: {f.message}") for f in repeated_ids(roles, table))
        witnesses, groups, by = _witnesses(roles), _distinct(roles.groups), _distinct(roles.by)
        return Survey(witnesses, groups, by, rows, dropped, weightless, tuple(findings))

    return _naming_rows(look)


def settled(request: Request, found: Survey) -> Dataset:
    """The witnesses as a dataset, with the whole table's groups, slices and findings."""
    if found.witnesses is None:
        raise InputError("No row has every value and a weight above zero, so there is nothing to score.")
    findings = list(found.findings)
    # Twice over, so that no class seems to have a single row.
    dataset = _naming_rows(lambda _: from_roles(request, _stacked([found.witnesses] * 2), None, findings))
    more = [
        replace(finding, message=_uncounted(finding.message)) for finding in findings[len(found.findings) :]
    ]
    groups, slices, total = make_groups(found.groups, more), make_slices(found.by, more), found.rows
    total += found.dropped + found.weightless
    if found.dropped:
        message = (
            f"Left out {found.dropped:,} of {total:,} rows for a missing value. The scores hold for the other rows, "
            "which may be the easier ones."
        )
        more.append(Finding("rows-dropped", "warning" if found.dropped > 0.05 * total else "note", message))
    if found.weightless:
        more.append(
            Finding(
                "zero-weights", "note", f"Left out {found.weightless:,} of {total:,} rows of weight zero."
            )
        )
    return replace(dataset, groups=groups, slices=slices, findings=(*found.findings, *more))


def checked(request: Request, found: Survey, whole: Dataset, start: int, part: Part) -> tuple[Dataset, int]:
    """A part that has usable rows, in the codes of the whole table, and what it adds to the fingerprint."""

    def convert(numbered: bool) -> tuple[Dataset, int]:
        assert found.witnesses is not None
        roles, skipped = (
            _usable(find_roles(request, part.table(numbered=numbered), []), request)[0],
            len(found.witnesses.columns()[0]),
        )
        dataset = from_roles(
            replace(request, task=whole.schema.task), _stacked([found.witnesses, _scored(roles)]), None, []
        )
        groups = make_groups(_stacked_columns([found.groups, roles.groups]), [])
        slices = make_slices(_stacked_columns([found.by, roles.by]), [])
        if _outline(replace(dataset, groups=groups, slices=slices)) != _outline(whole):
            raise NeedsWholeError("its parts do not agree on the classes, the groups or the kind of scores")
        own = slice(-len(roles.columns()[0]), None)
        dataset = replace(
            dataset,
            models={name: rows[skipped:] for name, rows in dataset.models.items()},
            weights=None if dataset.weights is None else dataset.weights[own],
            groups=groups and Groups(groups.name, groups.codes[own].astype(np.int32), groups.count),
            slices=slices and Slices(slices.codes[own].astype(np.int32), ()),
        )
        has_content = roles.truth is not None or roles.ids is not None
        return dataset, has_content and content(
            roles.truth, roles.ids, as_classes=bool(whole.schema.classes), start=start
        )

    return _naming_rows(convert)


def fingerprinted(whole: Dataset, request: Request, contents: int, rows: int) -> Dataset:
    known = whole.schema.task != "graded" or request.ids is not None
    return replace(whole, fingerprint=from_content(contents, rows) if known else "")


def _outline(dataset: Dataset) -> Any:
    schema, kinds = dataset.schema, [rows.probabilities for rows in dataset.models.values()]
    counts = dataset.groups and dataset.groups.count, dataset.slices and dataset.slices.labels
    return schema.task, schema.classes, schema.positive, dataset.threshold, kinds, counts


def _naming_rows(work: Callable[[bool], Made]) -> Made:
    """Only when there is a fault to report is it worth counting the lines before a part."""
    try:
        return work(False)
    except InputError:
        try:
            return work(True)
        except InputError as error:
            raise InputError(_uncounted(str(error))) from None


def _uncounted(message: str) -> str:
    """A count among the witnesses, or in one part, would misstate that of the whole table."""
    return re.sub(r"[\d,]+ of [\d,]+ rows", "some rows", message)


def _first_of_each(findings: Sequence[Finding]) -> tuple[Finding, ...]:
    """Every part may say the same thing, but rows that were skipped are each worth a line."""
    keys = [finding.message if finding.code == "rows-skipped" else finding.code for finding in findings]
    return tuple(dict(zip(reversed(keys), reversed(findings), strict=True)).values())[::-1]


def _usable(roles: Roles, request: Request) -> tuple[Roles, int, int]:
    """The rows to score, and how many were left out for a missing value and for a weight of zero."""
    labels, rows = frozenset(given_classes(request.classes)), len(roles.columns()[0])
    gaps = [(column, gap) for column in roles.columns() if (gap := column.missing(labels)) is not None]
    for column, gap in gaps:
        if column.is_text and gap.all() and (column.values[0] or "").strip():
            raise NeedsWholeError(f"{column.cite(0)} could be a class or a missing value")
    if gaps and request.missing != "drop":
        from_roles(request, roles, None, [])
    if gaps:
        roles = roles.take(np.flatnonzero(~np.logical_or.reduce([gap for _, gap in gaps])))
    complete = len(roles.columns()[0])
    if complete and roles.weights is not None and not roles.weights.numbers().all():
        roles = roles.take(np.flatnonzero(roles.weights.numbers()))
    return roles, rows - complete, complete - len(roles.columns()[0])


def _scored(roles: Roles) -> Roles:
    return Roles(roles.truth, roles.models, weights=roles.weights)


def _witnesses(roles: Roles) -> Roles:
    roles = _scored(roles)
    labelled = [
        roles.truth,
        *(column for model in roles.models.values() for column in (model.pred, model.grades)),
    ]
    chosen = [np.arange(min(_FIRST_ROWS, len(roles.columns()[0])))]
    for column in roles.columns():
        if any(column is other for other in labelled) and column.kind != "fractional":
            chosen.append(_firsts(column.coded.codes, len(column.coded.distinct))[: limits.CLASSES + 1])
            if column.kind == "words" or len(column.coded.distinct) <= limits.CLASSES:
                continue

        numbers = column.numbers()
        chosen.append(np.array([numbers.argmin(), numbers.argmax(), np.argmax(numbers != np.rint(numbers))]))
    rows = np.unique(np.concatenate(chosen))
    return _each([roles], lambda columns: _detached(columns[0].take(rows), cited=True))


def _firsts(codes: Array, count: int) -> Array:
    """The first row of each code."""
    firsts = np.empty(count, dtype=np.intp)
    firsts[codes[::-1]] = np.arange(codes.size - 1, -1, -1)
    return firsts


def _distinct(columns: list[Column]) -> list[Column]:
    """One row for each combination of the cells as they are written."""
    if not columns:
        return []
    codes, count = np.zeros(len(columns[0]), np.int64), 1
    for column in columns:
        own, distinct = column.coded
        codes, count = own if count == 1 else codes * np.int64(len(distinct)) + own, count * len(distinct)
        if count > len(distinct):
            kept, codes = np.unique(codes, return_inverse=True)
            count = kept.size
    if count > MOST_GROUPS:
        raise NeedsWholeError(f"{columns[0].mention} has over {MOST_GROUPS:,} different values")
    return [_detached(column.take(_firsts(codes, count)), cited=False) for column in columns]


def _detached(column: Column, cited: bool) -> Column:
    """The column without a hold on the part that it came from."""
    places = [column.where(row) for row in range(len(column))] if cited else []
    return replace(column, where=places.__getitem__ if cited else lambda _: "one of its rows", matrix=None)


def _stacked_columns(parts: Sequence[list[Column]]) -> list[Column]:
    return [end_to_end(columns) for columns in zip(*parts, strict=True)]


def _stacked(parts: Sequence[Any]) -> Roles:
    return _each(parts, end_to_end)


def _each(parts: Sequence[Roles], merge: Callable[[list[Column]], Column]) -> Roles:
    """One column of each role from that of every part."""

    def one(columns: Sequence[Column | None]) -> Column | None:
        present = [column for column in columns if column is not None]
        return merge(present) if present else None

    def model(name: str) -> Model:
        own = [part.models[name] for part in parts]
        scores = [merge(list(columns)) for columns in zip(*(m.scores for m in own), strict=True)]
        return Model(one([m.pred for m in own]), scores, one([m.grades for m in own]), own[0].score_name)

    shapes = [
        {name: [column.name for column in m.scores] for name, m in part.models.items()} for part in parts
    ]
    if any(shape != shapes[0] for shape in shapes):
        raise NeedsWholeError("its parts do not have the same columns in the same order")
    models = {name: model(name) for name in parts[0].models}
    return Roles(one([part.truth for part in parts]), models, weights=one([part.weights for part in parts]))
