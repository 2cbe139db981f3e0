"""What decides which rows may be parted: the target, the groups and the time."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from trueerror.data.request import Output, Request
from trueerror.data.rows import ABSENT, Groups, Schema, Slices
from trueerror.data.sites import make_sites
from trueerror.data.units import make_groups
from trueerror.errors import InputError
from trueerror.io.column import Column
from trueerror.models.inputs.roles import SplitRoles
from trueerror.results.finding import Finding
from trueerror.scoring.learning import Learning
from trueerror.stats.arrays import Array
from trueerror.tasks.detect import MOST_WHOLE_CLASSES
from trueerror.tasks.prepare import prepare
from trueerror.tasks.registry import REGRESSION, task_named
from trueerror.wording import option


@dataclass(frozen=True)
class SplitBasis:
    """``truth`` holds class codes, numbers or a 0/1 matrix, and ``moments`` any numbers that rise with ``time``."""

    rows: int
    target: Column | None = None
    schema: Schema | None = None
    truth: Array | None = None
    groups: Groups | None = None
    group_columns: tuple[Column, ...] = ()
    time: Column | None = None
    moments: Array | None = None
    findings: tuple[Finding, ...] = ()
    sites: Slices | None = None

    @property
    def classes(self) -> tuple[str, ...]:
        """Those of which each row has one."""
        return self.schema.classes if self.schema is not None and self.schema.coded else ()

    @property
    def strata(self) -> Array | None:
        return self.truth if self.classes else None

    @property
    def group_codes(self) -> Array | None:
        return None if self.groups is None else self.groups.codes

    @property
    def units(self) -> int:
        return self.rows if self.groups is None else self.groups.count

    @property
    def unit(self) -> str:
        return "row" if self.groups is None else "group"

    def targets(self) -> list[Array]:
        """The truth, or each of its columns."""
        return [] if self.truth is None else list(self.truth.reshape(self.rows, -1).T)

    def class_units(self) -> Array:
        """How many rows, or groups, hold each class."""
        codes, count = ABSENT.astype(int) if self.strata is None else self.strata, len(self.classes)
        if self.groups is not None and count:
            codes = np.unique(self.groups.codes.astype(np.int64) * count + codes) % count
        return np.bincount(codes, minlength=count)

    def group_of(self, row: int) -> str:
        return ", ".join(str(column.values[int(row)]) for column in self.group_columns)

    def span(self, rows: Array) -> tuple[str, str]:
        """The first and last time of these rows, as they were written."""
        assert self.time is not None and self.moments is not None
        first, last = rows[self.moments[rows].argmin()], rows[self.moments[rows].argmax()]
        return str(self.time.values[int(first)]), str(self.time.values[int(last)])

    def take(self, rows: Array) -> SplitBasis:
        return replace(
            self,
            rows=len(rows),
            target=None if self.target is None else self.target.take(rows),
            truth=None if self.truth is None else self.truth[rows],
            groups=self.groups and self.groups.take(rows),
            sites=self.sites and self.sites.take(rows),
            group_columns=tuple(column.take(rows) for column in self.group_columns),
            time=None if self.time is None else self.time.take(rows),
            moments=None if self.moments is None else self.moments[rows],
        )


def make_basis(
    roles: SplitRoles,
    kept: Array | None = None,
    *,
    task: str | None = None,
    implied: tuple[str, ...] = (),
    pos_label: Any = None,
) -> SplitBasis:
    """``implied`` has the tasks that the metrics or the models allow."""
    if kept is not None:
        target, time, sites = (
            None if c is None else c.take(kept) for c in (roles.target, roles.time, roles.sites)
        )
        roles = SplitRoles(
            len(kept), target, tuple(c.take(kept) for c in roles.groups), time, roles.taken, sites
        )
    findings: list[Finding] = []
    groups = make_groups(list(roles.groups), findings)
    basis = SplitBasis(
        roles.rows, groups=groups, group_columns=roles.groups, sites=make_sites(roles.sites, groups, findings)
    )
    if roles.sites is not None and roles.time is not None:
        raise InputError(
            f"{option('sites')} cannot go with {option('time')}: the folds leave out either a site or the future. "
            "Leave one out."
        )
    if (time := roles.time) is not None:
        moments = (
            time.values if not time.is_text else time.times() if time.kind == "words" else time.numbers()
        )
        basis = replace(basis, time=time, moments=np.unique(moments, return_inverse=True)[1])
    if (target := roles.target) is not None:
        if task is None and not implied and type(target) is Column:
            implied = _assumed(target, findings)
        request = Request(
            {None: Output(target)}, y_true=target, task=task, implied=implied, pos_label=pos_label
        )
        dataset = prepare(request)
        truth = learning_of(dataset.schema).truth(next(iter(dataset.models.values())))
        basis = replace(basis, target=target, schema=dataset.schema, truth=truth)
        findings += dataset.findings
    return replace(basis, findings=tuple(findings))


def learning_of(schema: Schema) -> Learning:
    learning = task_named(schema.task).learning
    assert learning is not None
    return learning(schema)


def _assumed(target: Column, findings: list[Finding]) -> tuple[str, ...]:
    if target.kind == "whole" and (distinct := len(target.coded.distinct)) > MOST_WHOLE_CLASSES:
        message = (
            f"{target.mention} holds {distinct:,} different whole numbers, which were taken as amounts. If they "
            f"are classes, set {option('task')} to 'multiclass'."
        )
        findings.append(Finding("task-assumed", "note", message))
        return (REGRESSION.name,)
    return ()
