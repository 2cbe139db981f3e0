"""What the user's own models do that the folds cannot control."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from numbers import Number
from typing import Any

import numpy as np
from sklearn.model_selection import FixedThresholdClassifier, TimeSeriesSplit, TunedThresholdClassifierCV

from trueerror.models.copies import fresh, parameters
from trueerror.models.fitting.candidates import estimator_of, is_prepared
from trueerror.models.fitting.plans import FoldPlan
from trueerror.models.fitting.run import MOST_TRAINING_ROWS, Fit
from trueerror.models.inputs.features import preparation_findings
from trueerror.models.problem import Problem, take_rows
from trueerror.models.splitting.folds import Folds
from trueerror.quiet import caught_warnings
from trueerror.results.finding import Finding
from trueerror.stats.arrays import Array
from trueerror.wording import listed

# Fewer rows than this are predicted well by luck too often.
_FEWEST_ROWS = 20
# Shares of the baseline's loss: a useful model's at most, and the slack within which two models are alike.
_USEFUL, _ALIKE = 0.7, 0.05


def about_the_models(
    problem: Problem, plan: FoldPlan, given: Mapping[str, Any], fits: Mapping[str, Sequence[Fit]]
) -> Iterator[Finding]:
    models = {name: estimator_of(given[name]) for name in fits}
    if any(is_prepared(model, problem) for model in models.values()) and problem.features and problem.kinds:
        yield from preparation_findings(problem.features, problem.kinds)
    own = {name: model for name, model in models.items() if not isinstance(model, str)}
    if names := [name for name, model in own.items() if _keeps_a_fit(model, problem, plan, fits[name])]:
        message = (
            f"a copy of {listed(names)} predicts these rows well before any fit, and fit does not start it afresh. "
            "If it was ever trained on them, every score is too good. Pass an untrained model, or score a trained "
            "one on new rows with te.evaluate."
        )
        yield Finding("already-fitted", "warning", message)
    roles = {"groups": problem.design.groups, "time": problem.design.time}
    ignored = " and ".join(role for role, column in roles.items() if column is not None)
    if ignored and (names := [name for name, model in own.items() if _makes_folds(model)]):
        message = (
            f"the folds inside {listed(names)} take no notice of the {ignored}. The scores here are fair, but its "
            "settings may be chosen badly. te.tune chooses them on folds that do."
        )
        yield Finding("inner-folds", "note", message)
    threshold = problem.cheapest_threshold
    if threshold is not None and (
        names := [name for name, model in own.items() if not _has_threshold(model)]
    ):
        message = (
            f"the cost is counted on the predictions of {listed(names)} as they are, but well-calibrated probabilities "
            f"cost least at a threshold of {threshold:.2g}. Wrap the model in scikit-learn's "
            "FixedThresholdClassifier, or choose a threshold with te.choose_threshold."
        )
        yield Finding("threshold-ignores-costs", "note", message)


def _has_threshold(model: Any) -> bool:
    return any(
        isinstance(part, FixedThresholdClassifier | TunedThresholdClassifierCV)
        for part in (model, *parameters(model).values())
    )


def _makes_folds(model: Any) -> bool:
    """Whether it has folds of its own, other than those that can know the groups or the time."""
    return any(
        str(key).rpartition("__")[2] == "cv" and not isinstance(value, Folds | TimeSeriesSplit | str)
        for key, value in parameters(model).items()
    )


def _keeps_a_fit(model: Any, problem: Problem, plan: FoldPlan, fits: Sequence[Fit]) -> bool:
    """A copy of a frozen model, or of a plain object around a trained network, has already learnt."""
    try:
        with caught_warnings():
            copy = fresh(model, problem.options.random_state)
            if all(part is None or isinstance(part, Number | str) for part in vars(copy).values()):
                return False
            return _knows_the_rows(copy, problem, plan, fits) and not _starts_afresh(
                copy, problem, plan, fits
            )
    except Exception:
        # A model that has not been fitted refuses to predict, each in its own way.
        return False


def _knows_the_rows(copy: Any, problem: Problem, plan: FoldPlan, fits: Sequence[Fit]) -> bool:
    """Whether it is useful, and as good as the fitted ones, which an untrained network is not."""
    count = plan.repeats.count(1)
    rows = np.concatenate([held for _, held in plan.sides[:count]])[:MOST_TRAINING_ROWS]
    fitted = np.concatenate([problem.learning.pred(fit.validation) for fit in fits[:count]])[: len(rows)]
    truth, unfitted = problem.truth[rows], _predictions(copy, problem, rows)
    if problem.design.classes:
        scale = 1 - np.bincount(truth).max() / len(truth)
        before, after = (np.mean(pred != truth) for pred in (unfitted, fitted))
    else:
        scale = truth.var(axis=0).mean()
        before, after = (np.mean((pred - truth) ** 2) for pred in (unfitted, fitted))
    return bool(len(rows) >= _FEWEST_ROWS and before < min(_USEFUL * scale, after + _ALIKE * scale))


def _starts_afresh(copy: Any, problem: Problem, plan: FoldPlan, fits: Sequence[Fit]) -> bool:
    """Whether a fit on shuffled targets changes its predictions, and leaves no trace in the next fit."""
    training, held = plan.sides[0]
    predictions = []
    for targets in (np.random.default_rng(0).permutation(training), training):
        copy.fit(take_rows(problem.X, training), problem.y[targets])
        predictions.append(_predictions(copy, problem, held))
    shuffled, again = (np.allclose(pred, problem.learning.pred(fits[0].validation)) for pred in predictions)
    return again and not shuffled


def _predictions(model: Any, problem: Problem, rows: Array) -> Array:
    learning, needs = problem.learning, frozenset(["labels"])
    return learning.pred(
        learning.ask(model, take_rows(problem.X, rows), problem.truth[rows], problem.y, needs)
    )
