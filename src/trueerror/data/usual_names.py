"""Columns whose names leave no doubt about their role."""

from __future__ import annotations

from dataclasses import replace

from trueerror.data.request import Request
from trueerror.errors import InputError
from trueerror.io.table import Table, plain_name
from trueerror.results.finding import Finding
from trueerror.wording import listed, option

_USUAL = {
    "y_true": "y_true true truth label labels target actual ground_truth gold true_label true_class "
    "observed obs y y_test",
    "references": "reference references ref refs",
    "y_pred": "y_pred pred preds prediction predictions predicted predicted_label predicted_class "
    "pred_label pred_class y_hat",
    "y_score": "y_score score y_prob y_proba y_pred_proba prob proba probability",
    "grades": "grade grades correct is_correct",
    "ids": "id row_id sample_id item_id example_id image_id question_id doc_id uid uuid",
}
_PLAIN = {role: {plain_name(name) for name in names.split()} for role, names in _USUAL.items()}
_WORDS = {"y_true": "the truth", "y_pred": "predictions", "y_score": "scores", "grades": "grades"}


def usual_columns(table: Table, role: str) -> list[str]:
    """The table's columns that have one of a role's usual names."""
    return list(dict.fromkeys(name for name in table.names if plain_name(name) in _PLAIN[role]))


def usual_column(table: Table, role: str, taken: list[str]) -> str | None:
    """The one column that a role's usual names point to. Two are an error."""
    used = {plain_name(name) for name in taken}
    found = [name for name in usual_columns(table, role) if plain_name(name) not in used]
    if len(found) > 1:
        raise InputError(
            f"In {table.source}, any of {listed(found)} could hold {_WORDS[role]}. "
            f"Name one with {option(role)}."
        )
    return found[0] if found else None


def no_column(table: Table, *roles: str) -> InputError:
    return InputError(
        f"Cannot tell which column of {table.source} holds {' or '.join(_WORDS[role] for role in roles)}. "
        f"Name it with {' or '.join(map(option, roles))}. The columns are {listed(table.names, 20)}."
    )


def usual_output(table: Table, taken: list[str], has_truth: bool) -> dict[str, str]:
    """The columns that hold one model's output, by argument."""
    roles = ("y_pred", "y_score") if has_truth else ("grades",)
    found = {role: name for role in roles if (name := usual_column(table, role, taken)) is not None}
    if not found:
        raise no_column(table, *roles) if has_truth else no_column(table, "y_true")
    return found


def columns_assumed(found: dict[str, str]) -> Finding:
    taken = " and ".join(f"{name!r} as {_WORDS[role]}" for role, name in found.items())
    return Finding(
        "columns-assumed", "note", f"took {taken}. Name others with {', '.join(map(option, found))}."
    )


def with_usual_columns(
    request: Request, table: Table, truth_role: str | None, findings: list[Finding]
) -> Request:
    """Fill in the truth and the output where the request leaves them out. ``truth_role`` is None for no truth."""
    outputs = list(request.outputs.values())
    given = [value for o in outputs for value in (o.y_pred, o.y_score, o.grades) if value is not None]
    others = (request.y_true, request.ids, request.groups, request.by, request.sample_weight)
    taken = [value for value in (*given, *others, *request.others.values()) if isinstance(value, str)]
    graded = any(output.grades is not None for output in outputs)
    found = {}
    if request.y_true is None and truth_role is not None and not graded:
        own = usual_columns(table, truth_role) if truth_role != "y_true" else []
        truth = own[0] if len(own) == 1 else usual_column(table, "y_true", taken)
        if truth is not None:
            found["y_true"] = truth
            request = replace(request, y_true=truth)
        elif given:
            raise no_column(table, "y_true")
    if not given and len(outputs) == 1:
        output = usual_output(table, [*taken, *found.values()], has_truth=request.y_true is not None)
        if outputs[0].confidence is not None:
            output.pop("y_score", None)
        request = replace(request, outputs=dict.fromkeys(request.outputs, replace(outputs[0], **output)))
        found |= output
    if found:
        findings.append(columns_assumed(found))
    return request
