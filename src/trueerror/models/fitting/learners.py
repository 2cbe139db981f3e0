"""Standard scikit-learn learners by name, each behind the steps that a raw table needs."""

from __future__ import annotations

import math
import re
from collections.abc import Callable
from typing import Any

import numpy as np
from sklearn import ensemble, linear_model, naive_bayes, neighbors, neural_network, preprocessing, svm, tree
from sklearn.base import BaseEstimator
from sklearn.compose import TransformedTargetRegressor
from sklearn.model_selection import FixedThresholdClassifier
from sklearn.pipeline import Pipeline

from trueerror.errors import InputError
from trueerror.models.copies import Plain
from trueerror.models.encoding import encoder
from trueerror.models.problem import Problem
from trueerror.wording import option, suggestion

Grid = dict[str, list[Any]]
# The estimator, and the few settings that are most worth trying.
Learner = tuple[Any, Grid]

_STRENGTHS = [0.001, 0.01, 0.1, 1.0, 10.0, 100.0]
_MOST_TERMS = 2000
_ALIASES = {
    "ridge": "linear", "regularised_linear": "linear", "regularized_linear": "linear", "linear_regression": "linear",
    "logistic_regression": "logistic", "poly": "polynomial", "bayes": "naive_bayes", "nb": "naive_bayes",
    "nearest_neighbours": "knn", "nearest_neighbors": "knn", "neighbours": "knn", "neighbors": "knn",
    "decision_tree": "tree", "random_forest": "forest", "rf": "forest", "gradient_boosting": "boosting",
    "svc": "svm", "svr": "svm", "neural_network": "mlp",
}  # fmt: skip


def _linear(classes: bool, rows: int) -> Learner:
    if classes:
        model = linear_model.LogisticRegression(max_iter=1000)
        # From scikit-learn 1.10, alpha = 1 / C takes the place of C.
        if "alpha" in model.get_params():
            return model, {"alpha": [1 / strength for strength in reversed(_STRENGTHS)]}
        return model, {"C": _STRENGTHS}
    return linear_model.Ridge(), {"alpha": [10 * strength for strength in _STRENGTHS]}


def _naive_bayes(classes: bool, rows: int) -> Learner:
    return naive_bayes.GaussianNB(), {"var_smoothing": [1e-9, 1e-3, 1e-2, 1e-1, 1.0]}


def _knn(classes: bool, rows: int) -> Learner:
    kind = neighbors.KNeighborsClassifier if classes else neighbors.KNeighborsRegressor
    counts = [count for count in (1, 5, 15, 45, 135) if count <= max(rows / 3, 1)]
    return kind(counts[:3][-1]), {"n_neighbors": counts}


def _tree(classes: bool, rows: int) -> Learner:
    kind = tree.DecisionTreeClassifier if classes else tree.DecisionTreeRegressor
    return kind(max_depth=6, min_samples_leaf=3), {"max_depth": [2, 4, 6, 10, None]}


def _forest(classes: bool, rows: int) -> Learner:
    kind = ensemble.RandomForestClassifier if classes else ensemble.RandomForestRegressor
    # A regression tree tries every feature at each split, which takes several times as long.
    return kind(100 if classes else 50), {"min_samples_leaf": [1, 5, 20]}


def _boosting(classes: bool, rows: int) -> Learner:
    kind = ensemble.HistGradientBoostingClassifier if classes else ensemble.HistGradientBoostingRegressor
    model = kind(max_depth=4, min_samples_leaf=min(20, max(2, rows // 20)))
    return model, {"max_depth": [1, 2, 4, 8]}


def _svm(classes: bool, rows: int) -> Learner:
    return (
        (svm.SVC(), {"C": _STRENGTHS[2:]}) if classes else _on_scaled_target(svm.SVR(), {"C": _STRENGTHS[2:]})
    )


def _mlp(classes: bool, rows: int) -> Learner:
    kind = neural_network.MLPClassifier if classes else neural_network.MLPRegressor
    learner = (
        kind(hidden_layer_sizes=(64,), alpha=0.1, learning_rate_init=0.005, tol=1e-3, max_iter=300),
        {"alpha": _STRENGTHS[1:5]},
    )
    return learner if classes else _on_scaled_target(*learner)


def _on_scaled_target(model: Any, grid: Grid) -> Learner:
    scaled = TransformedTargetRegressor(model, transformer=preprocessing.StandardScaler())
    return scaled, _within("regressor", grid)


def _within(step: str, grid: Grid) -> Grid:
    return {f"{step}__{name}": values for name, values in grid.items()}


LEARNERS: dict[str, Callable[[bool, int], Learner]] = {
    "linear": _linear, "polynomial": _linear, "logistic": _linear, "naive_bayes": _naive_bayes, "knn": _knn,
    "tree": _tree, "forest": _forest, "boosting": _boosting, "svm": _svm, "mlp": _mlp,
}  # fmt: skip


def usual_names(problem: Problem) -> list[str]:
    return ["logistic" if problem.schema.classes else "linear", "knn", "forest", "boosting"]


def standard(written: str, problem: Problem) -> Learner:
    name = re.sub(r"[\s-]+", "_", written.strip().lower())
    name, classes = _ALIASES.get(name, name), bool(problem.schema.classes)
    if name not in LEARNERS:
        raise InputError(
            f"There is no learner named {written!r}.{suggestion(name, list(LEARNERS))} {option('models')} "
            f"takes {', '.join(LEARNERS)}, or a model of your own (module:object in the command)."
        )
    if name in ("logistic", "naive_bayes") and not classes:
        raise InputError(
            f"The learner {written!r} predicts classes, but the target holds amounts. Try 'linear'."
        )
    model, grid = LEARNERS[name](classes, problem.design.rows)
    if name == "polynomial":
        return _polynomial(_adapted(model, problem), problem)
    ready = _adapted(model, problem)
    return prepared(ready, problem), _within("model" if ready is model else "model__estimator", grid)


def _adapted(model: Any, problem: Problem) -> Any:
    """For the task's target. With costs, it flags a row from the probability at which that costs least."""
    threshold, schema = problem.cheapest_threshold, problem.schema
    if threshold is None or schema.positive is None or not hasattr(model, "predict_proba"):
        return problem.learning.adapted(model)
    return FixedThresholdClassifier(model, threshold=threshold, pos_label=schema.labels[schema.positive])


def prepared(model: Any, problem: Problem, expand: Any = None) -> Pipeline:
    last = model if isinstance(model, BaseEstimator) else Plain(model)
    return Pipeline([("prepare", encoder(problem.X, problem.kinds, expand)), ("model", last)])


def _polynomial(model: Any, problem: Problem) -> Learner:
    count = problem.numeric_features
    degrees = [degree for degree in range(1, 7) if math.comb(count + degree, degree) <= _MOST_TERMS]
    if not count or 2 not in degrees:
        raise InputError(
            f"A polynomial takes from 1 to 61 numeric features, and there are {count:,}. Try 'svm'."
        )
    terms = Pipeline(
        [
            ("terms", preprocessing.PolynomialFeatures(include_bias=False)),
            ("scale", preprocessing.StandardScaler()),
        ]
    )
    return prepared(model, problem, terms), {"prepare__numbers__expand__terms__degree": degrees}


def references(problem: Problem) -> dict[str, Any]:
    """A straight fit, a smooth curve in each feature, and a forest: each needs no tuning to be a fair yardstick."""
    classes = bool(problem.schema.classes)

    def linear() -> Any:
        return (
            _adapted(_linear(True, 0)[0], problem)
            if classes
            else linear_model.RidgeCV(np.logspace(-3, 3, 13))
        )

    forest = (
        ensemble.RandomForestClassifier(40)
        if classes
        else ensemble.RandomForestRegressor(25, max_features=0.5)
    )
    found = {"linear": prepared(linear(), problem)}
    if 0 < problem.numeric_features <= _MOST_TERMS / 10:
        splines = preprocessing.SplineTransformer(n_knots=4, extrapolation="linear")
        found["splines"] = prepared(linear(), problem, splines)
    return found | {"forest": prepared(_adapted(forest, problem), problem)}
