"""Turn what a fitted model predicts into checked rows."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from trueerror.data.rows import ABSENT, Rows, Schema
from trueerror.errors import InputError
from trueerror.io.arrays import as_array
from trueerror.io.labels import canonical, likeness
from trueerror.models.copies import parameters
from trueerror.models.inputs.problem import Problem
from trueerror.stats.arrays import Array
from trueerror.tasks import catalog
from trueerror.wording import listed


@dataclass(frozen=True)
class Asker:
    """Asks a fitted model for what the metrics need."""

    schema: Schema
    needs: frozenset[str]

    @classmethod
    def of(cls, problem: Problem) -> Asker:
        needs = {
            item.metric.needs if isinstance(item, catalog.Named) else "output" for item in problem.wanted
        }
        return cls(
            problem.schema,
            frozenset(needs or ["output"]) | ({"labels"} if problem.costs is not None else set()),
        )

    def rows(self, model: Any, X: Any, truth: Array, seen: Array, *, in_full: bool = True) -> Rows:
        """``seen`` is the target that the model was fitted on. ``in_full`` asks for classes that no metric needs."""
        if not self.schema.classes:
            return Rows(self.schema, truth, _finite(_predicted(model, X, len(truth)), "predict"))
        rows = Rows(self.schema, truth)
        if in_full or not self.needs <= {"scores", "probabilities"}:
            rows = replace(rows, pred=self._codes(_predicted(model, X, len(truth))).astype(truth.dtype))
        method = self._scoring_method(model)
        if method is None and self.needs & {"scores", "probabilities"}:
            raise InputError(
                "the metrics need scores, but it has no predict_proba, and no decision_function for each class."
            )
        if method is None or self.needs == {"labels"}:
            return rows
        given = _finite(_matrix(getattr(model, method)(X), len(truth), method), method)
        known = self._codes(np.asarray(model.classes_) if hasattr(model, "classes_") else np.unique(seen))
        proper = method == "predict_proba" and given.min() >= -1e-4 and given.max() <= 1 + 1e-4
        rows = replace(rows, score=self._scores(given, known, proper), probabilities=bool(proper))
        if method == "predict_proba" and self.needs & {"scores", "output"} and self._decides(model):
            return replace(rows, decisions=self._decisions(model, X, len(truth), known))
        return rows

    def _decisions(self, model: Any, X: Any, rows: int, known: Array) -> Array:
        """Where they are of no use, the probabilities still rank the rows."""
        method = "decision_function"
        try:
            return self._scores(
                _finite(_matrix(model.decision_function(X), rows, method), method), known, False
            )
        except (InputError, NotImplementedError):
            return ABSENT

    def _scoring_method(self, model: Any) -> str | None:
        if hasattr(model, "predict_proba"):
            return "predict_proba"
        return "decision_function" if self._decides(model) else None

    def _decides(self, model: Any) -> bool:
        # An SVM can give a column for each pair of classes, and three classes have three pairs.
        by_pairs = len(self.schema.classes) > 2 and any(
            str(key).endswith("decision_function_shape") and value == "ovo"
            for key, value in parameters(model).items()
        )
        return hasattr(model, "decision_function") and not by_pairs

    def _codes(self, labels: Array) -> Array:
        distinct, places = np.unique(labels, return_inverse=True)
        exact = {label: code for code, label in enumerate(self.schema.labels)}
        if any(label not in exact for label in distinct.tolist()):
            alike = {likeness(name): code for code, name in enumerate(self.schema.classes)}
            exact |= {
                label: alike.get(likeness(canonical(label)), -1)
                for label in distinct.tolist()
                if label not in exact
            }
        codes = np.array([exact[label] for label in distinct.tolist()])
        if (codes < 0).any():
            raise InputError(
                f"predict gave {listed(distinct[codes < 0], 2)}, but the classes are {listed(self.schema.classes)}. "
                "It should give classes, and predict_proba their probabilities. For amounts, pass task='regression'."
            )
        return codes[places]

    def _scores(self, given: Array, known: Array, proper: bool) -> Array:
        """A column for each class, or the positive one's of two. A class that was never seen scores lowest."""
        if given.ndim == 1:
            given = given[:, None] if len(known) == 1 else np.column_stack([proper - given, given])
        elif len(known) == 2 == given.shape[1] and not proper:
            given = given - given[:, ::-1]
        if given.shape[1:] != known.shape:
            raise InputError(f"it gave {given.shape[1]} columns of scores for {len(known)} classes.")
        scores = np.full((len(given), len(self.schema.classes)), 0.0 if proper else given.min() - 1)
        scores[:, known] = given
        return scores[:, self.schema.positive].copy() if self.schema.task == "binary" else scores


def _matrix(output: Any, rows: int, method: str) -> Array:
    array = np.asarray(as_array(output, f"The result of {method}"))
    if len(array) != rows:
        raise InputError(f"{method} gave {len(array):,} values for {rows:,} rows.")
    return array[:, 0] if array.shape[1:] == (1,) else array


def _predicted(model: Any, X: Any, rows: int) -> Array:
    pred = _matrix(model.predict(X), rows, "predict")
    if pred.ndim != 1:
        raise InputError(f"predict gave the shape {pred.shape}, where one value for each row is needed.")
    return pred


def _finite(values: Array, method: str) -> Array:
    numbers = values.astype(float)
    if not np.isfinite(numbers).all():
        raise InputError(
            f"{method} gave NaN or infinity for {np.count_nonzero(~np.isfinite(numbers)):,} values."
        )
    return numbers
