"""A user's own ``f(y_true, y_pred)`` as a metric."""

from __future__ import annotations

import inspect
import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from trueerror.data.rows import Rows, Schema
from trueerror.errors import InputError
from trueerror.quiet import caught_warnings
from trueerror.results.finding import Finding
from trueerror.scoring.estimators import Bootstrap
from trueerror.scoring.metric import Metric, Rule, Setting
from trueerror.stats.arrays import Array
from trueerror.tasks.registry import task_named
from trueerror.wording import listed, option

Call = Callable[[Rows, Array | None], float]

# Second parameters by which scikit-learn's metrics, and functions like them, ask for scores or for classes.
_SCORE_PARAMETERS = (
    *("y_score", "y_scores", "score", "scores", "pred_decision", "decision", "logits"),
    *(
        "y_prob",
        "y_proba",
        "y_pred_proba",
        "prob",
        "probs",
        "proba",
        "probas",
        "probas_pred",
        "probabilities",
    ),
)
_LABEL_PARAMETERS = ("labels_pred", "pred_labels", "y_label", "predicted_labels")
_NEEDS = {"scores": True, "probabilities": True, "labels": False, "predictions": False}


@dataclass(frozen=True)
class OwnFunction:
    """A function, with what the user has said about it."""

    function: Callable[..., Any]
    name: str
    takes_scores: bool | None = None
    # "higher", "lower" or the ideal value.
    better: str | float | None = None

    @classmethod
    def bare(cls, function: Callable[..., Any]) -> OwnFunction:
        name = getattr(function, "__name__", None) or getattr(_unwrapped(function), "__name__", "custom")
        higher = getattr(function, "higher_is_better", None)
        return cls(
            function, name.strip("<>"), better=None if higher is None else "higher" if higher else "lower"
        )

    @classmethod
    def described(cls, name: Any, about: Any) -> OwnFunction:
        """From one entry of ``metrics={name: ...}``: a function, or a mapping that describes one."""
        given = dict(about) if isinstance(about, Mapping) else {"function": about}
        function, needs, better = (given.pop(key, None) for key in ("function", "needs", "better"))
        is_ideal = isinstance(better, Real) and not isinstance(better, bool) and math.isfinite(better)
        if given:
            fault = f"has the key {listed(given)}"
        elif not callable(function):
            fault = f"has {function!r} as its function"
        elif needs not in (None, *_NEEDS):
            fault = f"has {needs!r} as what it needs"
        elif not is_ideal and better not in (None, "higher", "lower"):
            fault = f"has {better!r} as what is better"
        else:
            better = float(better) if is_ideal else better or cls.bare(function).better
            return cls(function, str(name), _NEEDS.get(needs), better)
        raise InputError(
            f"The metric {name!r} {fault}. Give a function f(y_true, y_pred), or a mapping with the keys 'function', "
            "'needs' ('scores' or 'labels') and 'better' ('higher', 'lower' or the ideal value)."
        )

    def saying(self, key: str, value: str) -> str:
        return f"metrics={{{self.name!r}: {{'function': f, {key!r}: {value}}}}}"


def _unwrapped(function: Callable[..., Any]) -> Any:
    return getattr(function, "func", function)


def _as_arrays(rows: Rows) -> Rows:
    """A truth and predictions that a task keeps in a form of its own, as its models take and give them."""
    if len(rows.truth) or (learning := task_named(rows.schema.task).learning) is None:
        return rows
    own = learning(rows.schema)
    return replace(
        rows, schema=Schema(rows.schema.task), truth=own.truth(rows), pred=own.pred(rows), items=None
    )


def _or_undefined(call: Call, rows: Rows, weights: Array | None) -> float:
    try:
        return call(rows, weights)
    except Exception:
        # It worked on all the rows, so this slice, resample or baseline has no such score.
        return np.nan


class _Caller(NamedTuple):
    call: Call
    takes_scores: bool
    # What it is given, where there is a choice.
    given: str
    findings: tuple[Finding, ...]


def from_function(own: OwnFunction, setting: Setting) -> Metric:
    dataset = setting.dataset
    models = [_as_arrays(rows) for rows in dataset.models.values()]
    if not len(models[0].truth):
        raise InputError(
            f"The function {own.name!r} needs a truth and predictions, one of each for every row."
        )
    call, takes_scores, given, findings = _caller(own, setting)
    try:
        values = [call(rows, dataset.weights) for rows in models]
    except Exception as error:
        hint = f" It was {given}; {option('threshold')} turns those into classes." * takes_scores
        raise InputError(
            f"The function {own.name!r} failed: {type(error).__name__}: {error}. It must take (y_true, y_pred) as "
            f"arrays and return one number.{hint}"
        ) from error
    better, doubts = own.better, tuple[Finding, ...]()
    if better is None:
        better, doubts = _direction(
            own, partial(_or_undefined, call, weights=dataset.weights), models[0], values
        )
    return Metric(
        name=own.name,
        title=own.name,
        meaning="A function of your own.",
        needs="scores" if takes_scores else "output",
        rule=Rule(Bootstrap.of(partial(_or_undefined, call)), (-np.inf, np.inf), given, findings + doubts),
        higher_is_better=better == "higher",
        ideal=None if isinstance(better, str) else better,
        shows_skill=isinstance(better, str),
        has_direction=not doubts,
        undefined_when="the function gives no number for these rows",
        unit=own.name,
    )


def _parameters(own: OwnFunction, setting: Setting) -> Mapping[str, inspect.Parameter]:
    try:
        parameters = inspect.signature(own.function).parameters
    except (TypeError, ValueError):
        parameters = inspect.signature(lambda y_true, y_pred: None).parameters
    if next(iter(parameters), None) == "estimator":
        raise InputError(
            f"{own.function!r} is a scorer, which takes a model. Give {option('metrics')} its name, such as 'f1', or "
            "the function that it wraps, with functools.partial for any arguments."
        )
    weighted = "sample_weight" in parameters or any(p.kind is p.VAR_KEYWORD for p in parameters.values())
    if setting.dataset.weights is not None and not weighted:
        raise InputError(
            f"The function {own.name!r} cannot use {option('sample_weight')}. Give it a parameter named sample_weight."
        )
    return parameters


def _asks_for_scores(own: OwnFunction, second: str) -> bool | None:
    """What the user or the function's signature says, if either does."""
    if own.takes_scores is not None:
        return own.takes_scores
    if second in _SCORE_PARAMETERS or second in _LABEL_PARAMETERS:
        return second in _SCORE_PARAMETERS
    plain = _unwrapped(own.function)
    if (getattr(plain, "__module__", None) or "").startswith("sklearn."):
        # In its older releases the log loss is alone in calling probabilities y_pred.
        return "log_loss" in getattr(plain, "__name__", "")
    return None


def _caller(own: OwnFunction, setting: Setting) -> _Caller:
    first = _as_arrays(next(iter(setting.dataset.models.values())))
    function, parameters, schema = own.function, _parameters(own, setting), first.schema
    has_scores, asks = len(first.score) > 0, _asks_for_scores(own, "".join(list(parameters)[1:2]))
    if own.takes_scores and not has_scores:
        raise InputError(f"The function {own.name!r} needs scores. Give {option('y_score')}.")
    if own.takes_scores is False and not len(first.pred):
        raise InputError(
            f"The function {own.name!r} needs classes. Give {option('y_pred')} or {option('threshold')}."
        )
    scores = has_scores and own.takes_scores is not False and bool(asks or setting.scores_only)
    findings: tuple[Finding, ...] = ()
    if has_scores and asks is None and not scores:
        message = (
            f"{own.name!r} was given the predicted classes, since its signature does not say whether it takes those "
            f"or scores. Say which, as in {own.saying('needs', repr('scores'))}."
        )
        findings = (Finding("function-assumed", "warning", message),)
    labels, fixed, given = np.array(schema.labels), {}, "scores" if scores else "predicted classes"
    unset = set(parameters) - set(getattr(function, "keywords", ()))
    if schema.task == "binary" and schema.positive is not None:
        if "pos_label" in unset:
            fixed["pos_label"] = labels[schema.positive].item()
        elif scores and labels.argmax() != schema.positive:
            # By custom a score is that of the greater label, and here the positive class is the lesser.
            labels, given = (
                (np.arange(2) == schema.positive).astype(int),
                "scores, and 1 for the positive class",
            )
    # scikit-learn's metrics, which take `labels`, expect the columns of scores in sorted order.
    columns = (
        labels.argsort() if schema.coded and first.score.ndim == 2 and "labels" in parameters else slice(None)
    )
    # Beside `average`, `labels` says which classes count, and not what their order is.
    if schema.classes and "labels" in unset and "average" not in parameters:
        fixed["labels"] = (np.sort(labels) if scores else labels).tolist()

    def call(rows: Rows, weights: Array | None) -> float:
        rows = _as_arrays(rows)
        truth = labels[rows.truth] if schema.classes else rows.truth.copy()
        predicted = labels[rows.pred] if schema.classes and not scores else rows.pred
        output = np.array(rows.score[..., columns] if scores else predicted)
        # A thousand resamples would repeat each warning a thousand times.
        with caught_warnings():
            return float(
                function(truth, output, **fixed, **({} if weights is None else {"sample_weight": weights}))
            )

    return _Caller(call, scores, f"given {given}" if has_scores else "", findings)


def _perfect(rows: Rows) -> Rows:
    perfect = replace(rows, pred=rows.truth)
    if isinstance(rows.truth[0], list):
        perfect = replace(rows, pred=np.array([references[0] for references in rows.truth], dtype=object))
    if rows.score.ndim == rows.truth.ndim == 2:
        return replace(perfect, score=1.0 * rows.truth)
    if rows.score.ndim == 2:
        return replace(perfect, score=np.eye(rows.score.shape[1])[rows.truth])
    if len(rows.score):
        is_positive = rows.truth == rows.schema.positive
        # Scores that are not probabilities are margins, and a perfect one is as sure as any that was given.
        sure = max(1.0, float(np.abs(rows.score).max()))
        return replace(
            perfect, score=1.0 * is_positive if rows.probabilities else sure * (2.0 * is_positive - 1)
        )
    return perfect


def _direction(
    own: OwnFunction, rate: Callable[[Rows], float], rows: Rows, values: list[float]
) -> tuple[str, tuple[Finding, ...]]:
    """Which way is better, by how the function rates perfect predictions, and whether the models contradict that."""
    perfect = _perfect(rows)
    shuffled = replace(perfect[np.random.default_rng(0).permutation(len(rows))], truth=rows.truth)
    best, poor = rate(perfect), rate(shuffled)
    slack = 1e-9 * np.nanmax(np.abs([1e-300, best, poor, *values]))
    sides = {"higher" if other < best else "lower" for other in (poor, *values) if abs(other - best) > slack}
    if len(sides) == 1:
        return sides.pop(), ()
    message = (
        f"cannot tell whether a higher {own.name!r} is better, so it gives no verdict: it is {best:.4g} for perfect "
        f"predictions, {poor:.4g} for shuffled ones and {', '.join(f'{v:.4g}' for v in values[:5])} here. Give "
        f"'higher', 'lower' or the ideal value, as in {own.saying('better', '1.0')}."
    )
    return "lower" if poor > best else "higher", (Finding("function-assumed", "warning", message),)
