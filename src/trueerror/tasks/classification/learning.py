"""Models that predict a class."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np

from trueerror.data.rows import ABSENT, Rows
from trueerror.errors import InputError
from trueerror.io.labels import canonical, likeness
from trueerror.scoring.learning import (
    SCORES,
    Learning,
    are_probabilities,
    finite,
    output_of,
    predicted,
    scoring_method,
)
from trueerror.scoring.metric import Baseline, Measure, Setting
from trueerror.stats.arrays import Array
from trueerror.wording import listed


class LearningClasses(Learning):
    def held(self, values: Array) -> Array:
        return np.asarray(np.array(self.schema.labels)[values])

    def perfect(self, truth: Array) -> Rows:
        scores = np.broadcast_to(0.0, (len(truth), len(self.schema.classes)))
        return Rows(self.schema, truth, truth, self._kept(scores), True)

    def guess(self, seen: Array, measure: Measure, setting: Setting) -> Baseline:
        shares = np.bincount(seen, minlength=len(self.schema.classes)) / len(seen)
        costs = setting.costs if self.kind_of_guess(measure) else None
        code, rates = shares.argmax() if costs is None else (shares @ costs).argmin(), self._kept(shares)

        def guessed(like: Rows) -> Rows:
            scores = np.broadcast_to(rates, (len(like), *rates.shape))
            return Rows(self.schema, like.truth, np.full(len(like), code, seen.dtype), scores, True)

        return Baseline(f"always {self.schema.classes[code]!r}", guessed)

    def kind_of_guess(self, measure: Measure) -> bool:
        return measure.metric.unit == "cost"

    def name_of_guesses(self, measure: Measure) -> str:
        return "the cheapest class" if self.kind_of_guess(measure) else "the commonest class"

    def ask(self, model: Any, X: Any, truth: Array, seen: Array, needs: frozenset[str]) -> Rows:
        rows = Rows(self.schema, truth)
        if not needs <= SCORES:
            rows = replace(rows, pred=self._codes(predicted(model, X, len(truth))).astype(truth.dtype))
        if (method := scoring_method(model, needs, self._decides(model))) is None:
            return rows
        given = finite(output_of(model, method, X, len(truth)), method)
        known = self._codes(np.asarray(model.classes_) if hasattr(model, "classes_") else np.unique(seen))
        proper = method == "predict_proba" and are_probabilities(given)
        rows = replace(rows, score=self._scores(given, known, proper), probabilities=proper)
        if method == "predict_proba" and needs & {"scores", "output"} and self._decides(model):
            return replace(rows, decisions=self._decisions(model, X, len(truth), known))
        return rows

    def _kept(self, scores: Array) -> Array:
        """Of two classes, only the positive one's."""
        return scores[..., self.schema.positive] if self.schema.task == "binary" else scores

    def _decisions(self, model: Any, X: Any, rows: int, known: Array) -> Array:
        """Where they are of no use, the probabilities still rank the rows."""
        method = "decision_function"
        try:
            return self._scores(finite(output_of(model, method, X, rows), method), known, False)
        except (InputError, NotImplementedError):
            return ABSENT

    def _decides(self, model: Any) -> bool:
        # An SVM can give a column for each pair of classes, and three classes have three pairs.
        settings = model.get_params() if hasattr(model, "get_params") else getattr(model, "__dict__", {})
        by_pairs = len(self.schema.classes) > 2 and any(
            str(key).endswith("decision_function_shape") and value == "ovo" for key, value in settings.items()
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
        return np.ascontiguousarray(self._kept(scores))
