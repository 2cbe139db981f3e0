"""Turn a call's data arguments into a checked dataset."""

from __future__ import annotations

from trueerror.data.fingerprint import fingerprint
from trueerror.data.missing import gaps_in, usable
from trueerror.data.repeats import repeated_ids, with_repeats_grouped
from trueerror.data.request import Request
from trueerror.data.roles import Roles, as_table, find_roles
from trueerror.data.rows import Dataset, Rows, Schema
from trueerror.data.units import make_groups, make_slices
from trueerror.io.table import Table
from trueerror.results.finding import Finding
from trueerror.tasks.classification.rows import class_rows
from trueerror.tasks.detect import decide_family
from trueerror.tasks.graded.marks import grade_numbers
from trueerror.tasks.text.columns import digests, text_rows
from trueerror.tasks.text.sentences import looks_like_text, sentences_first


def prepare(request: Request) -> Dataset:
    """Check everything once, so that later code can trust it."""
    table = None if request.data is None else as_table(request.data)
    findings = [] if table is None else list(table.findings)
    roles = with_repeats_grouped(find_roles(request, table, findings), findings)
    return from_roles(request, roles, table, findings)


def from_roles(request: Request, roles: Roles, table: Table | None, findings: list[Finding]) -> Dataset:
    with sentences_first(request, roles.truth):
        roles, left_out = usable(roles, gaps_in(roles, request), request.missing)
    if not left_out.kept:
        raise left_out.nothing_left()
    findings += left_out.findings()
    family = decide_family(request, roles)
    truth, weights, threshold = roles.truth, roles.weights, None
    if truth is not None and family == "classes":
        with sentences_first(request, truth):
            models, threshold = class_rows(request, roles, truth, findings)
        findings += looks_like_text(request, truth)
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
