"""Turn a call's data arguments into a checked dataset."""

from __future__ import annotations

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from trueerror.data.arguments import as_table, completed, find_roles
from trueerror.data.autocorrelation import autocorrelated
from trueerror.data.clocks import with_moments
from trueerror.data.designs import dependence_of
from trueerror.data.fingerprint import fingerprint
from trueerror.data.missing import LeftOut, gaps_in, usable
from trueerror.data.repeats import (
    repeated_ids,
    weights_in_slices,
    with_repeats_grouped,
    with_repeats_weighted,
)
from trueerror.data.request import Request
from trueerror.data.roles import Roles
from trueerror.data.rows import Dataset
from trueerror.data.shapes import in_single_values
from trueerror.data.sites import beside_sites, make_sites
from trueerror.data.units import make_groups, make_slices
from trueerror.data.usage import usage_names, with_usage, with_usage_columns
from trueerror.io.column import Column
from trueerror.io.table import Table
from trueerror.results.finding import Finding
from trueerror.stats.arrays import Array
from trueerror.tasks.detect import decide_task, declared_task, refuse_class_outputs
from trueerror.tasks.graded.columns import refuse_without_grades
from trueerror.tasks.registry import CLASSIFICATION
from trueerror.tasks.spans.columns import looks_like_tags
from trueerror.tasks.text.sentences import looks_like_text, sentences_first


class Found(NamedTuple):
    roles: Roles
    table: Table | None
    findings: list[Finding]


def prepare(request: Request) -> Dataset:
    """Check everything once, so that later code can trust it."""
    return from_roles(request, *find_columns(request))


def find_columns(request: Request) -> Found:
    table = None if request.data is None else as_table(request.data)
    findings = [] if table is None else list(table.findings)
    roles = with_repeats_grouped(roles_of(request, table, findings), findings)
    return Found(roles, table, findings)


def roles_of(request: Request, table: Table | None, findings: list[Finding]) -> Roles:
    """Every column that the call uses, with its values unread."""
    task = declared_task(request, table)
    # Only `task=` rules a truth out. The metrics of grades may have been named by mistake.
    truth_role = "y_true" if task is None else task.truth_role or (None if request.task else "y_true")
    given, request = request, completed(request, table, truth_role, findings)
    if request is not given:
        task = declared_task(request, table)
    if task is not None and request.y_true is not None:
        refuse_class_outputs(request, task)
    if task is not None and (request.y_true is not None or task.truth_role is None):
        request = task.columns(request, table)
    refuse_without_grades(request)
    request = with_usage_columns(request, table)
    most_classes = 0 if task not in (None, CLASSIFICATION) else 2 if request.task == "binary" else np.inf
    request = in_single_values(request, table, findings, most_classes=most_classes)
    roles = find_roles(with_moments(request), table)
    return roles if task is None else replace(roles, task=task.names[0])


def _kept_rows(request: Request, roles: Roles, left_out: LeftOut, rows: int) -> Array | range:
    """The rows of the table that are scored, or none where its rows are not those of the columns."""
    if left_out.total != rows or left_out.kept == rows:
        return range(rows if left_out.total == rows else 0)
    numbered = replace(roles, others={**roles.others, "": Column("row", np.arange(rows))})
    return np.asarray(usable(numbered, gaps_in(roles, request), request.missing)[0].others[""].values)


def from_roles(
    request: Request, roles: Roles, table: Table | None, findings: list[Finding], *, is_test_set: bool = True
) -> Dataset:
    unsure = roles.truth if roles.task is None else None
    given = roles
    with sentences_first(request, unsure):
        roles, left_out = usable(roles, gaps_in(roles, request), request.missing)
    if not left_out.kept:
        raise left_out.nothing_left()
    findings += left_out.findings()
    in_slices, roles = weights_in_slices(roles), with_repeats_weighted(roles, findings)
    task, truth, weights = decide_task(request, roles), roles.truth, roles.weights
    unsure = truth if roles.task is None and task is CLASSIFICATION else None
    with sentences_first(request, unsure):
        models, threshold = task.rows(request, roles, findings)
    models = with_usage(models, roles, findings)
    findings += looks_like_text(request, unsure)
    findings += looks_like_tags(request, truth) if task is CLASSIFICATION else []
    groups, slices = make_groups(roles.groups, findings), make_slices(roles.by, findings)
    sites = make_sites(roles.others.get("sites"), groups, findings)
    slices = beside_sites(slices, sites)
    dependence = dependence_of(roles, groups, findings)
    # Only a call that could have been given the time is told to give it.
    if table is not None and "time" in request.others and dependence is None:
        findings += autocorrelated(models, table, _kept_rows(request, given, left_out, len(table)))
    return Dataset(
        schema=next(iter(models.values())).schema,
        models=models,
        groups=groups,
        dependence=dependence,
        sites=sites,
        slices=slices and replace(slices, weights=in_slices),
        weights=None if weights is None or weights.low == weights.high else weights.numbers(),
        threshold=threshold,
        truth_name=None if truth is None else truth.name,
        weights_name=None if weights is None else weights.name,
        score_names={name: model.score_name for name, model in roles.models.items() if model.scores},
        fingerprint=fingerprint(None if truth is None else task.truth_hashes(truth), roles.ids)
        if is_test_set
        else "",
        id_ranks=None if roles.ids is None else roles.ids.ids.codes,
        findings=(*findings, *repeated_ids(roles, table)),
        metrics=() if table is None else table.metrics,
        usage_names=usage_names(roles),
        where=roles.columns()[0].where,
    )
