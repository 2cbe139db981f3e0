"""Decide whether the truth holds classes, numbers or text."""

from __future__ import annotations

import shlex
from typing import Literal

import numpy as np

from trueerror.data.request import Request
from trueerror.data.roles import Roles
from trueerror.errors import InputError
from trueerror.io.column import Column
from trueerror.wording import listed, option, suggestion

Family = Literal["classes", "regression", "text", "graded"]

_FAMILIES: dict[str, Family] = {
    "binary": "classes",
    "multiclass": "classes",
    "regression": "regression",
    "text": "text",
    "graded": "graded",
}
MOST_WHOLE_CLASSES = 20


def decide_family(request: Request, roles: Roles) -> Family:
    """``task=`` wins, then the metrics named, then the values."""
    if request.task is not None and request.task not in list(_FAMILIES):
        raise InputError(
            f"There is no task {request.task!r}.{suggestion(str(request.task), list(_FAMILIES))} "
            f"The tasks are {listed(_FAMILIES)}."
        )
    asked = _FAMILIES[request.task] if request.task else request.implied
    if roles.truth is None:
        if request.task not in (None, "graded"):
            raise InputError(f"Grades have the task 'graded', not {request.task!r}. Drop {option('task')}.")
        family: Family = "graded"
    elif request.task == "graded":
        raise InputError(f"The task 'graded' scores items already marked. Give them as {option('grades')}.")
    else:
        family = _with_truth(request, roles, roles.truth, None if asked == "graded" else asked)
    if family != "classes":
        _refuse_class_arguments(request, roles, family)
    return family


def _with_truth(request: Request, roles: Roles, truth: Column, asked: Family | None) -> Family:
    if asked in ("regression", "text"):
        return asked
    preds = [model.pred for model in roles.models.values() if model.pred is not None]
    scored = any(model.scores for model in roles.models.values())
    if asked is None and not scored and request.classes is None and _holds_amounts(truth, preds):
        return "regression"
    if truth.kind != "fractional":
        for pred in preds:
            _refuse_scores_as_labels(truth, pred)
    elif request.task != "multiclass" and request.classes is None and _distinct(truth) > 2:
        raise _not_classes(truth)
    return "classes"


def _holds_amounts(truth: Column, preds: list[Column]) -> bool:
    if truth.kind == "words":
        return False
    if truth.kind == "fractional":
        if _nearly_binary(truth) and all(p.kind != "words" and p.low >= 0 and p.high <= 1.001 for p in preds):
            raise _not_classes(truth)
        return not _two_values_in_all(truth, preds)
    distinct = _distinct(truth)
    if distinct == 2 or (distinct == 1 and truth.labels().names[0] in ("0", "1", "False", "True")):
        return False
    if any(pred.kind == "fractional" for pred in preds):
        return True
    for column in (truth, *preds):
        if column.kind == "whole" and _distinct(column) > MOST_WHOLE_CLASSES:
            raise InputError(
                f"{column.title} holds {_distinct(column):,} different whole numbers, which could be amounts "
                f"or classes. Say which with {option('task')}: 'regression' or 'multiclass'."
            )
    return False


def _distinct(column: Column) -> int:
    count = len(column.coded.distinct)
    # In text, one value may have several spellings.
    return len(column.labels().names) if column.is_text and count <= 200 else count


def _two_values_in_all(truth: Column, preds: list[Column]) -> bool:
    if len(set(truth.numbers()[:50].tolist())) > 2 or _distinct(truth) != 2:
        return False
    return all(_distinct(p) <= 2 and set(p.labels().names) <= set(truth.labels().names) for p in preds)


def _nearly_binary(truth: Column) -> bool:
    numbers = truth.numbers()
    if truth.low != 0 or truth.high != 1:
        return False
    between = numbers[(numbers > 0) & (numbers < 1)]
    return len(between) <= 0.1 * len(numbers) or (len(between) <= len(numbers) / 3 and np.ptp(between) == 0)


def _not_classes(truth: Column) -> InputError:
    numbers = truth.numbers()
    rows = np.flatnonzero(np.rint(numbers) != numbers)
    count = f"{len(rows):,} of {len(numbers):,} rows"
    if _nearly_binary(truth):
        return InputError(
            f"{truth.title} holds 0 and 1, but something between them in {count}, first "
            f"{truth.cite(rows[0])}. To score two classes, remove those rows. To score every row, with a draw as "
            f"half a win, give the forecasts as {option('y_pred')} with metrics='mse' / --metric mse: a regression "
            "whose score is Brier's."
        )
    return InputError(
        f"{truth.title} holds fractions in {count}, first {truth.cite(rows[0])}, but scores and class "
        f"metrics need classes. To score numbers, give {option('y_pred')} and a metric such as rmse. "
        f"If each value is a class, set {option('task')} to 'multiclass'."
    )


def _refuse_scores_as_labels(truth: Column, pred: Column) -> None:
    if pred.kind == "fractional" and not (truth.kind == "words" and _shares_labels(truth, pred)):
        numbers = pred.numbers()
        row = int(np.argmax(np.rint(numbers) != numbers))
    elif pred.kind == "whole" and _distinct(truth) <= 2 and _distinct(pred) > MOST_WHOLE_CLASSES:
        row = int(np.argmax(pred.coded.codes))
    else:
        return
    as_scores = f"y_score={pred.name!r} / --score {shlex.quote(pred.name)}" if pred.named else "y_score="
    as_numbers = "" if truth.kind == "words" else f" To score numbers, set {option('task')} to 'regression'."
    raise InputError(
        f"{pred.title} holds numbers such as {pred.cite(row)}, but the truth holds the classes "
        f"{listed(truth.labels().names)}. If these are probabilities, pass them as scores: "
        f"{as_scores}.{as_numbers}"
    )


def _shares_labels(truth: Column, pred: Column) -> bool:
    """Codes such as 250.01 may stand beside V45.1."""
    return _distinct(pred) <= 10 * _distinct(truth) and not set(truth.labels().names).isdisjoint(
        pred.labels().names
    )


def _refuse_class_arguments(request: Request, roles: Roles, family: Family) -> None:
    given = [name for name in ("pos_label", "classes", "threshold") if getattr(request, name) is not None]
    if any(model.scores for model in roles.models.values()):
        raise InputError(
            f"{option('y_score')} is for classes, but the task is regression. "
            f"Give predicted numbers as {option('y_pred')}."
        )
    if given:
        raise InputError(f"{option(given[0])} is for classes, but the task is {family!r}. Leave it out.")
