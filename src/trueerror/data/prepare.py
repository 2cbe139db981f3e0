"""Turn a call's data arguments into a checked dataset."""

from __future__ import annotations

import os

import numpy as np

from trueerror.data.classes import given_classes
from trueerror.data.classified import class_rows
from trueerror.data.fingerprint import fingerprint
from trueerror.data.grades import grade_numbers
from trueerror.data.repeats import repeated_ids, with_repeats_grouped
from trueerror.data.request import Request
from trueerror.data.roles import Roles, as_table, find_roles
from trueerror.data.rows import Dataset, Rows, Schema
from trueerror.data.table import Table
from trueerror.data.task import decide_family
from trueerror.data.texts import digests, noticing_sentences, text_rows
from trueerror.data.units import check_weights, make_groups, make_slices
from trueerror.errors import InputError, listed, option
from trueerror.results.finding import Finding


def prepare(request: Request) -> Dataset:
    """Check everything once, so that later code can trust it."""
    if isinstance(request.data, str | os.PathLike | list | tuple):
        from trueerror.data.logs.arguments import with_logs_read

        request = with_logs_read(request)
    table = None if request.data is None else as_table(request.data)
    findings = [] if table is None else list(table.findings)
    roles = with_repeats_grouped(find_roles(request, table, findings), findings)
    return from_roles(request, roles, table, findings)


def from_roles(request: Request, roles: Roles, table: Table | None, findings: list[Finding]) -> Dataset:
    roles = _without_missing(roles, request, findings)
    roles = _without_weightless(roles, findings)
    family = decide_family(request, roles)
    truth, weights, threshold = roles.truth, roles.weights, None
    if truth is not None and family == "classes":
        with noticing_sentences(request, truth, findings):
            models, threshold = class_rows(request, roles, truth, findings)
    elif truth is not None and family == "text":
        models, truth = text_rows(roles, findings), digests(truth)
    else:
        models = _number_rows(roles)
    groups, slices = make_groups(roles.groups, findings), make_slices(roles.by, findings)
    return Dataset(
        schema=next(iter(models.values())).schema,
        models=models,
        groups=groups,
        slices=slices,
        weights=None if weights is None or weights.low == weights.high else weights.numbers(),
        threshold=threshold,
        truth_name="y_true" if truth is None else truth.name,
        weights_name=None if weights is None else weights.name,
        score_names={name: model.score_name for name, model in roles.models.items() if model.scores},
        fingerprint=fingerprint(truth, roles.ids, as_classes=family == "classes"),
        id_ranks=None if roles.ids is None else roles.ids.ids.codes,
        findings=(*findings, *repeated_ids(roles, table)),
        metrics=() if table is None else table.metrics,
    )


def _number_rows(roles: Roles) -> dict[str, Rows]:
    schema = Schema("graded" if roles.truth is None else "regression")
    models = {}
    for name, model in roles.models.items():
        if model.grades is not None:
            models[name] = Rows(schema, pred=grade_numbers(model.grades))
        elif roles.truth is not None and model.pred is not None:
            models[name] = Rows(schema, roles.truth.numbers(), model.pred.numbers())
    return models


def _without_missing(roles: Roles, request: Request, findings: list[Finding]) -> Roles:
    """A row that any column lacks is dropped for all models alike, so that they stay paired."""
    if request.missing not in ("error", "drop"):
        raise InputError(f"{option('missing')} should be 'error' or 'drop', not {request.missing!r}.")
    labels = frozenset(given_classes(request.classes))
    gaps = [(column, gap) for column in roles.columns() if (gap := column.missing(labels)) is not None]
    if not gaps:
        return roles
    column, gap = gaps[0]
    row = int(gap.argmax())
    if request.missing == "error":
        spelled = column.is_text and (column.values[row] or "").strip()
        is_label = column is roles.truth or any(column is model.pred for model in roles.models.values())
        as_class = f" If it is a class, list it in {option('classes')}." if spelled and is_label else ""
        raise InputError(
            f"{column.title} has no value in {np.count_nonzero(gap):,} of {len(gap):,} rows, first "
            f"{column.cite(row) if spelled else 'in ' + column.where(row)}. Fill them in, or leave such "
            f"rows out with missing='drop' / --missing drop.{as_class}"
        )
    kept = np.flatnonzero(~np.logical_or.reduce([gap for _, gap in gaps]))
    names = listed(dict.fromkeys(column.name for column, _ in gaps))
    if not len(kept):
        raise InputError(f"Every row lacks a value in {names}, so there is nothing left to score.")
    dropped = len(gap) - len(kept)
    message = (
        f"Left out {dropped:,} of {len(gap):,} rows for a missing value in {names}, such as "
        f"{column.where(row)}. The scores hold for the other rows, which may be the easier ones."
    )
    findings.append(Finding("rows-dropped", "warning" if dropped > 0.05 * len(gap) else "note", message))
    return roles.take(kept)


def _without_weightless(roles: Roles, findings: list[Finding]) -> Roles:
    if roles.weights is None:
        return roles
    weights = check_weights(roles.weights)
    if roles.weights.low > 0:
        return roles
    kept = np.flatnonzero(weights)
    message = (
        f"Left out {len(weights) - len(kept):,} of {len(weights):,} rows whose weight in "
        f"{roles.weights.mention} is zero, first {roles.weights.where(int(weights.argmin()))}."
    )
    findings.append(Finding("zero-weights", "note", message))
    return roles.take(kept)
