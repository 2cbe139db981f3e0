"""Checked rows for a task of classes."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import replace
from numbers import Real

import numpy as np

from trueerror.data.class_names import given_classes
from trueerror.data.request import Request
from trueerror.data.roles import Model, Roles
from trueerror.data.rows import ABSENT, Rows, Schema
from trueerror.errors import InputError
from trueerror.io.codes import code_type
from trueerror.io.column import Column, Confidence
from trueerror.io.labels import from_scalar
from trueerror.results.finding import Finding
from trueerror.scoring.task import Outputs
from trueerror.stats.arrays import Array
from trueerror.tasks.classification.classes import Classes, check_predictions, check_truth, padding_in
from trueerror.tasks.classification.positive import choose_positive, named_positive, pad_to_two
from trueerror.tasks.classification.score_checks import check_not_confidence, check_order, from_confidence
from trueerror.tasks.classification.score_columns import are_probabilities, classes_by_name, in_class_order
from trueerror.wording import listed, option


def class_rows(request: Request, roles: Roles, truth: Column, findings: list[Finding]) -> Outputs:
    preds = {name: model.pred for name, model in roles.models.items() if model.pred is not None}
    classes = _classes(request, truth, list(preds.values()), findings)
    columns = _score_columns(request, roles, truth, classes, findings)
    schema = _schema(request, classes, [only[0] for only in columns.values() if len(only) == 1], findings)
    scores = {name: _scores(own, schema, findings) for name, own in columns.items()}
    threshold = _threshold(request, schema, bool(preds), [proper for _, proper in scores.values()])
    if threshold is not None:
        findings += _check_scales(threshold, {name: proper for name, (_, proper) in scores.items()})
    code_of = {name: code for code, name in enumerate(schema.classes)}
    true_codes = classes.encode(truth, code_of)
    models = {}
    for name in roles.models:
        score, probabilities = scores.get(name, (ABSENT, False))
        pred = classes.encode(preds[name], code_of) if preds else _predict(score, schema, threshold)
        rows = Rows(schema, true_codes, pred, score, probabilities)
        models[name] = _checked(rows, roles.models[name], columns.get(name, []), findings)
    return Outputs(models, threshold)


def _checked(rows: Rows, model: Model, columns: list[Column], findings: list[Finding]) -> Rows:
    """``columns`` are the model's scores in class order."""
    schema, has_pred = rows.schema, model.pred is not None
    if model.scores and isinstance(confidence := model.scores[0], Confidence):
        if schema.task == "binary":
            return replace(rows, score=from_confidence(confidence, rows.pred, schema), probabilities=True)
        message = (
            f"{confidence.mention} was not used: of {len(schema.classes):,} classes, it gives only the predicted "
            f"one's probability. For ROC AUC and log loss, give every class's with {option('y_score')}."
        )
        findings.append(Finding("confidence-unused", "note", message))
    elif len(columns) == 1:
        findings += check_not_confidence(columns[0], rows, has_pred)
    elif columns and not columns[0].named:
        findings += check_order(model.score_name, columns, rows, has_pred)
    return rows


def _check_scales(threshold: float, are_proper: dict[str, bool]) -> Iterator[Finding]:
    """Whether the threshold suits each model's scores, which are probabilities or not."""
    others = [name for name, proper in are_proper.items() if not proper]
    if not others and not -0.01 <= threshold <= 1.01:
        message = (
            f"the scores lie between 0 and 1, so the threshold {threshold:g} puts every row in one class. "
            f"Give {option('threshold')} on the scores' scale, such as 0.5."
        )
        yield Finding("threshold-out-of-range", "warning", message)
    if 0 < len(others) < len(are_proper):
        message = (
            f"the scores of {listed(others)} are not probabilities as the others' are, but all were cut at "
            f"{threshold:g}. Put them on one scale, or give {option('y_pred')}."
        )
        yield Finding("mixed-scales", "warning", message)


def _classes(request: Request, truth: Column, preds: list[Column], findings: list[Finding]) -> Classes:
    classes = Classes(given_classes(request.classes))
    check_truth(truth, classes, findings)
    if padding := padding_in(truth, classes):
        findings.append(Finding("padding-label", "warning", padding))
    classes.read([truth, *preds])
    findings += classes.findings()
    for pred in preds:
        check_predictions(truth, pred, classes, findings)
    return classes


def _score_columns(
    request: Request, roles: Roles, truth: Column, classes: Classes, findings: list[Finding]
) -> dict[str, list[Column]]:
    """Each model's score columns in class order. Their names may add classes that no row shows."""
    scored = {name: model for name, model in roles.models.items() if model.scores}
    named = {name: classes_by_name(m.scores, classes) for name, m in scored.items() if len(m.scores) > 1}
    unseen = dict.fromkeys(c for found in named.values() for c in found or () if c not in classes.held)
    for name in unseen:
        classes.add(name)
    if unseen:
        message = (
            f"no row has the class {listed(unseen)}, which was taken from the name of a score column. "
            f"If that column is not a class's score, leave it out of {option('y_score')}."
        )
        findings.append(Finding("class-only-predicted", "note", message))
    if len(classes) == 1:
        pad_to_two(classes, request.pos_label, [model.scores[0] for model in scored.values()])
    return {
        name: model.scores
        if len(model.scores) == 1 and len(classes) == 2
        else in_class_order(model.scores, named.get(name), classes, model.score_name, truth)
        for name, model in scored.items()
        if len(classes) == 2 or not isinstance(model.scores[0], Confidence)
    }


def _schema(request: Request, classes: Classes, lone_scores: list[Column], findings: list[Finding]) -> Schema:
    names = tuple(classes.names())
    labels = tuple(classes.held[name] for name in names)
    if len(names) == 2:
        positive = choose_positive(classes, request.pos_label, lone_scores, findings)
        return Schema("binary", names, labels, names.index(positive), coded=True)
    if request.task == "binary":
        raise InputError(
            f"The task is 'binary', but there are {len(names):,} classes: {listed(names, 10)}. "
            f"Correct the labels, or set {option('task')} to 'multiclass'."
        )
    named = None if request.pos_label is None else names.index(named_positive(classes, request.pos_label))
    return Schema("multiclass", names, labels, named, coded=True, ordered=classes.is_fixed)


def _scores(columns: list[Column], schema: Schema, findings: list[Finding]) -> tuple[Array, bool]:
    if len(columns) == 1:
        score = columns[0].numbers()
        return score, are_probabilities(columns, score)
    whole = columns[0].matrix
    matrix = (
        np.asarray(whole.values, np.float64) if whole else np.column_stack([c.numbers() for c in columns])
    )
    probabilities = are_probabilities(columns, matrix)
    if schema.task != "binary":
        return matrix, probabilities
    positive = columns[schema.positive or 0]
    if not probabilities:
        message = (
            f"the two score columns are not probabilities that sum to 1, and only {positive.mention} was "
            "used. If they are logits, give their difference or their softmax, which may rank rows otherwise."
        )
        findings.append(Finding("one-score-column-used", "warning", message))
    return positive.numbers(), probabilities


def _threshold(request: Request, schema: Schema, has_pred: bool, probabilities: list[bool]) -> float | None:
    threshold = from_scalar(request.threshold)
    if threshold is None:
        return 0.5 if schema.task == "binary" and not has_pred and all(probabilities) else None
    if not isinstance(threshold, Real) or math.isnan(threshold):
        raise InputError(f"{option('threshold')} should be a number, not {threshold!r}.")
    if has_pred:
        raise InputError(
            f"{option('threshold')} turns scores into predictions, but {option('y_pred')} gives predictions "
            f"already. Leave out the threshold, or give only {option('y_score')}."
        )
    if schema.task != "binary":
        raise InputError(
            f"{option('threshold')} is for two classes, but there are {len(schema.classes):,}, of which the "
            "likeliest is predicted. Leave it out."
        )
    return float(threshold)


def _predict(score: Array, schema: Schema, threshold: float | None) -> Array:
    if score.ndim == 2:
        return score.argmax(axis=1).astype(code_type(len(schema.classes)))
    if threshold is None:
        return ABSENT
    return (score >= threshold if schema.positive == 1 else score < threshold).view(np.int8)
