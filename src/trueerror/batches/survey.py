"""What a table in parts holds, learned one part at a time.

A few rows, the witnesses, show every class and the extremes of every column. Checked alone, they settle
the task and the classes as the whole table would; checked ahead of each part, they make it agree.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from trueerror.batches.agreement import Assumptions, check_columns
from trueerror.batches.schema_rows import (
    distinct_of,
    holds_objects,
    schema_rows_of,
    scored,
    stacked,
    stacked_columns,
)
from trueerror.data.fingerprint import IdForm, content, from_content, id_form
from trueerror.data.missing import LeftOut, gaps_in, usable
from trueerror.data.repeats import id_columns, ids_repeat, repeated_ids
from trueerror.data.request import Request
from trueerror.data.roles import Roles
from trueerror.data.rows import ABSENT, Dataset, Groups, Slices
from trueerror.data.units import make_groups, make_slices
from trueerror.io.column import Column
from trueerror.io.formats.parts import NeedsWholeError, TablePart
from trueerror.io.join import first_of_each
from trueerror.io.numerals import decimal_marks
from trueerror.io.table import Table
from trueerror.results.finding import Finding
from trueerror.stats.arrays import Array
from trueerror.tasks.prepare import from_roles, roles_of
from trueerror.tasks.registry import REGRESSION, task_named

# Of each id column, the values with the lowest hashes are kept. Ids that recur in two parts then meet.
_IDS_KEPT = 256


@dataclass(frozen=True)
class Survey:
    """``groups`` and ``by`` hold each distinct value once. The witnesses are None where no row is usable."""

    witnesses: Roles | None = None
    groups: list[Column] = field(default_factory=list)
    by: list[Column] = field(default_factory=list)
    left_out: LeftOut = field(default_factory=LeftOut)
    # Rows whose truth is a fraction.
    fractions: int = 0
    id_form: IdForm = IdForm.WHOLE
    ids: dict[str, Array] = field(default_factory=dict)
    findings: tuple[Finding, ...] = ()
    assumed: Assumptions = field(default_factory=Assumptions)

    @property
    def rows(self) -> int:
        return self.left_out.kept

    def __add__(self, other: Survey) -> Survey:
        assumed = self.assumed + other.assumed
        both = [survey for survey in (self, other) if survey.witnesses is not None]
        shared = {name: (self.ids[name], other.ids[name]) for name in self.ids if name in other.ids}
        recurring = [
            ids_repeat(name, f"column {name!r} has values that repeat")
            for name, hashes in shared.items()
            if np.intersect1d(*hashes).size
        ]
        return Survey(
            schema_rows_of(stacked([survey.witnesses for survey in both])) if both else None,
            distinct_of(stacked_columns([survey.groups for survey in both])),
            distinct_of(stacked_columns([survey.by for survey in both])),
            self.left_out + other.left_out,
            self.fractions + other.fractions,
            max(self.id_form, other.id_form),
            self.ids | other.ids | {name: np.union1d(*hashes)[:_IDS_KEPT] for name, hashes in shared.items()},
            first_of_each([*self.findings, *other.findings, *recurring]),
            assumed,
        )


def survey(request: Request, names: Sequence[str], part: TablePart) -> Survey:
    table = part.table()
    if not len(table):
        return Survey(findings=table.findings)
    check_columns(table, names)
    findings = list(table.findings)
    roles = _roles(request, table, findings)
    assumed = Assumptions.of(request, part, table, roles)
    roles, left_out = _usable(roles, request)
    if not left_out.kept:
        return Survey(left_out=left_out, findings=tuple(findings), assumed=assumed)
    findings += (replace(own, message=f"in one part, {own.message}") for own in repeated_ids(roles, table))
    given = roles.truth
    truth = ABSENT if given is None or holds_objects(given) or given.kind != "fractional" else given.numbers()
    return Survey(
        witnesses=schema_rows_of(roles),
        groups=distinct_of(roles.groups),
        by=distinct_of(roles.by),
        left_out=left_out,
        fractions=int(np.count_nonzero(truth != np.rint(truth))),
        id_form=IdForm.WHOLE if roles.ids is None else id_form(roles.ids),
        ids={
            column.name: own
            for column, fewest in id_columns(roles, table)
            if (own := _lowest_hashes(column)).size >= fewest
        },
        findings=tuple(findings),
        assumed=assumed,
    )


def _lowest_hashes(column: Column) -> Array:
    """In no order. The hashes differ between versions of polars, so they are never stored."""
    cells = column.text().drop_nulls()
    return cells.filter(cells != "").hash().unique().bottom_k(_IDS_KEPT).to_numpy()


def marks_shown(name: str, part: TablePart) -> set[str]:
    """The decimal marks that one column of a part cannot be read without."""
    table = part.table()
    cells = table.column(name) if name in table else None
    return decimal_marks(cells.values) if cells is not None and cells.is_text else set()


def with_mark(part: Any, decimal: str) -> TablePart:
    """A part of a file, to be read with that decimal mark."""
    return replace(part, options=replace(part.options, decimal=decimal))


def settled(request: Request, found: Survey) -> Dataset:
    """The witnesses as a dataset, with the whole table's groups, slices and findings."""
    found.assumed.confirm()
    if found.witnesses is None:
        raise found.left_out.nothing_left()
    truth, findings = found.witnesses.truth, list(found.findings)
    undecided = request.task is None and not request.implied and request.classes is None
    if undecided and truth is not None and found.fractions and (truth.low, truth.high) == (0, 1):
        # Whether such a truth is an amount depends on how many fractions it has, which witnesses cannot show.
        if 3 * found.fractions <= found.rows or any(
            model.scores for model in found.witnesses.models.values()
        ):
            raise NeedsWholeError(f"{truth.mention} could hold two classes or amounts")
        request = replace(request, task=REGRESSION.name)
    # Twice over, so that no class seems to have a single row.
    dataset = from_roles(request, stacked([found.witnesses] * 2), None, findings)
    groups, slices = make_groups(found.groups, findings), make_slices(found.by, findings)
    return replace(dataset, groups=groups, slices=slices, findings=(*findings, *found.left_out.findings()))


def checked(
    request: Request, found: Survey, whole: Dataset, start: int, part: TablePart
) -> tuple[Dataset, int]:
    """A part that has usable rows, in the codes of the whole table, and what it adds to the fingerprint."""
    roles = _usable(_roles(request, part.table(), []), request)[0]
    is_alone = task_named(whole.schema.task).scores_parts_alone
    behind = scored(roles) if is_alone else stacked([found.witnesses, scored(roles)])
    dataset = from_roles(replace(request, task=whole.schema.task), behind, None, [])
    groups = make_groups(stacked_columns([found.groups, roles.groups]))
    slices = make_slices(stacked_columns([found.by, roles.by]), [])
    if _outline(replace(dataset, groups=groups, slices=slices)) != _outline(whole):
        raise NeedsWholeError("its parts do not agree on the classes, the groups or the kind of scores")
    own = slice(-len(roles.columns()[0]), None)
    dataset = replace(
        dataset,
        models={name: rows[own] for name, rows in dataset.models.items()},
        weights=None if whole.weights is None or roles.weights is None else roles.weights.numbers(),
        groups=groups and Groups(groups.name, groups.codes[own].astype(np.int32), groups.count),
        slices=slices and Slices(slices.codes[own].astype(np.int32), ()),
    )
    if roles.truth is None and roles.ids is None:
        return dataset, 0
    truth = None if roles.truth is None else task_named(whole.schema.task).truth_hashes(roles.truth)
    return dataset, content(truth, roles.ids, start=start, form=found.id_form)


def with_findings_of_parts(whole: Dataset, found: Survey, of_parts: Sequence[Finding]) -> Dataset:
    """In place of those about the witnesses, whose counts mean nothing."""
    findings = list(found.findings)
    make_groups(found.groups, findings), make_slices(found.by, findings)
    findings += (replace(own, message=f"in one part, {own.message}") for own in first_of_each(of_parts))
    return replace(whole, findings=(*findings, *found.left_out.findings()))


def fingerprinted(whole: Dataset, request: Request, contents: int, rows: int) -> Dataset:
    known = whole.truth_name is not None or request.ids is not None
    return replace(whole, fingerprint=from_content(contents, rows) if known else "")


def _outline(dataset: Dataset) -> Any:
    schema, kinds = dataset.schema, [rows.probabilities for rows in dataset.models.values()]
    counts = dataset.groups and dataset.groups.count, dataset.slices and dataset.slices.labels
    return schema.task, schema.classes, schema.positive, dataset.threshold, kinds, counts


def _roles(request: Request, table: Table, findings: list[Finding]) -> Roles:
    def fetch(position: int) -> Column:
        return replace(table.column_at(position), is_excerpt=True)

    return roles_of(request, table.with_columns(fetch), findings)


def _usable(roles: Roles, request: Request) -> tuple[Roles, LeftOut]:
    return usable(roles, gaps_in(roles, request), request.missing)
