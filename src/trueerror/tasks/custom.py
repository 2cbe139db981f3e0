"""A user's own ``f(y_true, y_pred)`` as a metric."""

from __future__ import annotations

import inspect
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from trueerror.data.rows import Rows
from trueerror.errors import InputError
from trueerror.quiet import caught_warnings
from trueerror.scoring.estimators import Bootstrap
from trueerror.scoring.metric import Metric, Rule, Setting
from trueerror.stats.arrays import Array
from trueerror.wording import option

Function = Callable[..., Any]
Call = Callable[[Rows, Array | None], float]

# Second parameters by which scikit-learn's metrics, and functions like them, ask for scores.
_SCORE_PARAMETERS = ("y_score", "y_prob", "y_proba", "y_scores", "score", "scores", "proba", "probas_pred")


def _or_undefined(call: Call, rows: Rows, weights: Array | None) -> float:
    try:
        return call(rows, weights)
    except Exception:
        # It worked on all the rows, so this slice, resample or baseline has no such score.
        return np.nan


def from_function(function: Function, setting: Setting) -> Metric:
    dataset = setting.dataset
    name = getattr(function, "__name__", None) or getattr(
        getattr(function, "func", None), "__name__", "custom"
    )
    name = name.strip("<>")
    if dataset.schema.task == "graded":
        raise InputError(
            f"The function {name!r} needs a truth and predictions, but the items are already graded."
        )
    call, given = _caller(function, name, setting)
    rows = next(iter(dataset.models.values()))
    try:
        value = call(rows, dataset.weights)
    except Exception as error:
        raise InputError(
            f"The function {name!r} failed: {type(error).__name__}: {error}. It must take (y_true, y_pred) as "
            "arrays and return one number."
            + (
                f" It was {given}; {option('threshold')} turns those into classes."
                if "scores" in given
                else ""
            )
        ) from error
    return Metric(
        name=name,
        title=name,
        meaning="A function of your own.",
        needs="scores" if setting.scores_only else "output",
        rule=Rule(Bootstrap.of(partial(_or_undefined, call)), (-np.inf, np.inf), given),
        higher_is_better=_rises_with_quality(function, name, call, rows, value),
        undefined_when="the function gives no number for these rows",
        unit=name,
    )


def _caller(function: Function, name: str, setting: Setting) -> tuple[Call, str]:
    """The function of rows and weights, and what it is given where there is a choice."""
    dataset = setting.dataset
    try:
        parameters = inspect.signature(function).parameters
    except (TypeError, ValueError):
        parameters = inspect.signature(lambda y_true, y_pred: None).parameters
    if next(iter(parameters), None) == "estimator":
        raise InputError(
            f"{function!r} is a scorer, which takes a model. Give {option('metrics')} its name, such as 'f1', or the "
            "function that it wraps, with functools.partial for any arguments."
        )
    weighted = "sample_weight" in parameters or any(p.kind is p.VAR_KEYWORD for p in parameters.values())
    if dataset.weights is not None and not weighted:
        raise InputError(
            f"The function {name!r} cannot use {option('sample_weight')}. Give it a parameter named sample_weight."
        )
    schema, first = dataset.schema, next(iter(dataset.models.values()))
    asks_for_scores = any(second in _SCORE_PARAMETERS for second in list(parameters)[1:2])
    scores = len(first.score) > 0 and (asks_for_scores or setting.scores_only)
    labels, fixed, given = np.array(schema.labels), {}, "scores" if scores else "predicted classes"
    if schema.task == "binary" and schema.positive is not None:
        if "pos_label" in parameters and "pos_label" not in getattr(function, "keywords", ()):
            fixed["pos_label"] = labels[schema.positive].item()
        elif scores and labels.argmax() != schema.positive:
            # By custom a score is that of the greater label, and here the positive class is the lesser.
            labels, given = (
                (np.arange(2) == schema.positive).astype(int),
                "scores, and 1 for the positive class",
            )
    # scikit-learn's metrics, which take `labels`, expect the columns in sorted order.
    columns = labels.argsort() if first.score.ndim == 2 and "labels" in parameters else slice(None)

    def call(rows: Rows, weights: Array | None) -> float:
        truth = labels[rows.truth] if schema.classes else rows.truth.copy()
        predicted = labels[rows.pred] if schema.classes and not scores else rows.pred
        output = np.array(rows.score[..., columns] if scores else predicted)
        # A thousand resamples would repeat each warning a thousand times.
        with caught_warnings():
            return float(
                function(truth, output, **fixed, **({} if weights is None else {"sample_weight": weights}))
            )

    return call, f"given {given}" if len(first.score) else ""


def _rises_with_quality(function: Function, name: str, call: Call, rows: Rows, value: float) -> bool:
    """The function's ``higher_is_better`` attribute, or else how it rates perfect predictions."""
    if hasattr(function, "higher_is_better"):
        return bool(function.higher_is_better)
    perfect = replace(rows, pred=rows.truth)
    if isinstance(rows.truth[0], list):
        perfect = replace(rows, pred=np.array([references[0] for references in rows.truth], dtype=object))
    if rows.score.ndim == 2:
        perfect = replace(perfect, score=np.eye(rows.score.shape[1])[rows.truth])
    elif len(rows.score):
        perfect = replace(perfect, score=(rows.truth == rows.schema.positive).astype(float))
    shuffled = replace(perfect[np.random.default_rng(0).permutation(len(rows))], truth=rows.truth)
    best, poor = (_or_undefined(call, outputs, None) for outputs in (perfect, shuffled))
    for other in (poor, value):
        if best > other or best < other:
            return bool(best > other)
    raise InputError(
        f"Cannot tell whether a higher {name!r} is better: it gives {best:g} for perfect predictions and "
        f"{value:g} for these. Say which with `{name}.higher_is_better = True` or False."
    )
