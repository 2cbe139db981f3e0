"""Decide which task a call is about."""

from __future__ import annotations

import shlex

import numpy as np

from trueerror.data.request import Request
from trueerror.data.roles import Roles
from trueerror.errors import InputError
from trueerror.io.column import Column
from trueerror.io.table import Table
from trueerror.scoring.task import Task
from trueerror.tasks.registry import CLASSIFICATION, GRADED, REGRESSION, TASKS, task_named
from trueerror.wording import listed, option

MOST_WHOLE_CLASSES = 20


def declared_task(request: Request, table: Table | None) -> Task | None:
    """``task=`` wins, then the metrics named and the shape of the input. With none of them, the values decide."""
    if request.task is not None:
        return task_named(request.task)
    implied = [task for task in TASKS if task.name in request.implied]
    recognised = (task for task in implied or TASKS if task.recognises(request, table))
    return next(recognised, next(iter(implied), None))


def decide_task(request: Request, roles: Roles) -> Task:
    """Once the columns are found, and the rows that cannot be scored are gone."""
    task = declared_task(request, None) if roles.task is None or request.task else task_named(roles.task)
    if roles.truth is None:
        if request.task is not None and task is not GRADED:
            raise InputError(f"Grades have the task 'graded', not {request.task!r}. Drop {option('task')}.")
        task = GRADED
    elif request.task is not None and task is GRADED:
        raise InputError(f"The task 'graded' scores items already marked. Give them as {option('grades')}.")
    elif task is None or task in (GRADED, CLASSIFICATION):
        task = _by_values(request, roles, roles.truth, may_be_amounts=task is not CLASSIFICATION)
    _refuse_arguments(request, roles, task)
    return task


def _by_values(request: Request, roles: Roles, truth: Column, may_be_amounts: bool) -> Task:
    preds = [model.pred for model in roles.models.values() if model.pred is not None]
    scored = any(model.scores for model in roles.models.values())
    if may_be_amounts and not scored and request.classes is None and _holds_amounts(truth, preds):
        return REGRESSION
    if truth.kind != "fractional":
        for pred in preds:
            _refuse_scores_as_labels(truth, pred)
    elif request.task != "multiclass" and request.classes is None and _distinct(truth) > 2:
        raise _not_classes(truth)
    return CLASSIFICATION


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
                f"{column.title} holds {column.count(_distinct(column))} different whole numbers, which could be "
                f"amounts or classes. Say which with {option('task')}: 'regression' or 'multiclass'."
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
    count = truth.share(len(rows))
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


def refuse_class_outputs(request: Request, task: Task) -> None:
    for name in ("confidence", "score_labels"):
        given = any(getattr(output, name) is not None for output in request.outputs.values())
        if given and task not in (CLASSIFICATION, GRADED):
            raise InputError(
                f"{option(name)} is for one class in each row, but the task is {task.name!r}. Leave it out."
            )


def _refuse_arguments(request: Request, roles: Roles, task: Task) -> None:
    if "y_score" not in task.arguments and any(model.scores for model in roles.models.values()):
        raise InputError(
            f"{option('y_score')} is for classes, but the task is {task.name}. "
            f"Give predicted {task.metrics[0].needs} as {option('y_pred')}."
        )
    for name in ("pos_label", "classes", "threshold"):
        if name not in task.arguments and getattr(request, name) is not None:
            raise InputError(f"{option(name)} is for classes, but the task is {task.name!r}. Leave it out.")
