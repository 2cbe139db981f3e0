"""Models that predict several labels. They are fitted on a dense 0/1 matrix, as scikit-learn's expect."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from trueerror.data.rows import ABSENT, Rows
from trueerror.errors import InputError
from trueerror.io.arrays import as_array
from trueerror.scoring.learning import Learning, are_probabilities, finite, scoring_method
from trueerror.scoring.metric import Baseline, Measure, Setting
from trueerror.scoring.tally import Sample
from trueerror.stats.arrays import Array
from trueerror.stats.bins import Bins
from trueerror.stats.layout import Layout
from trueerror.tasks.multilabel import sparse
from trueerror.tasks.multilabel.baselines import constant_labels
from trueerror.tasks.multilabel.sets import LabelSets, sets_of


class LearningLabels(Learning):
    def truth(self, rows: Rows) -> Array:
        return sparse.spread_out(sets_of(rows).truth, "a model or a function of your own")

    def pred(self, rows: Rows) -> Array:
        pred = sets_of(rows).predicted()
        return ABSENT if pred is None else np.asarray(pred.toarray())

    def rows(self, truth: Array, pred: Array = ABSENT) -> Rows:
        sets = LabelSets(sparse.from_mask(truth), sparse.from_mask(pred) if len(pred) else None)
        return Rows(self.schema, items=sets)

    def perfect(self, truth: Array) -> Rows:
        return replace(self.rows(truth, truth), score=np.broadcast_to(0.0, truth.shape), probabilities=True)

    def items(self, parts: Sequence[Rows]) -> LabelSets:
        sets = [sets_of(rows) for rows in parts]
        return LabelSets(
            sparse.stacked([own.truth for own in sets]), sparse.stacked([own.predicted() for own in sets])
        )

    def adapted(self, model: Any) -> Any:
        from sklearn.multiclass import OneVsRestClassifier

        return OneVsRestClassifier(model)

    def ask(self, model: Any, X: Any, truth: Array, seen: Array, needs: frozenset[str]) -> Rows:
        pred = _for_each_label(model.predict(X), truth, "predict")
        if not np.isin(pred, (0, 1)).all():
            raise InputError(
                "predict should give 0 or 1 for each label, and predict_proba their probabilities."
            )
        rows = self.rows(truth, pred)
        if (method := scoring_method(model, needs, hasattr(model, "decision_function"))) is None:
            return rows
        given = getattr(model, method)(X)
        if isinstance(given, list) and np.ndim(given[0]) == 2:
            # A matrix for each label. It has one column where the training rows all had the label, or all lacked it.
            given = np.column_stack(
                [own[:, -1] * own_seen.any() for own, own_seen in zip(given, seen.T, strict=True)]
            )
        score = _for_each_label(given, truth, method)
        return replace(
            rows, score=score, probabilities=method == "predict_proba" and are_probabilities(score)
        )

    def guess(self, seen: Array, measure: Measure, setting: Setting) -> Baseline:
        return constant_labels(measure, Sample(self.rows(seen), Layout.of(Bins(len(seen)))))

    def kind_of_guess(self, measure: Measure) -> str:
        return measure.metric.name


def _for_each_label(output: Any, truth: Array, method: str) -> Array:
    array = (
        output.toarray()
        if hasattr(output, "toarray")
        else np.asarray(as_array(output, f"The result of {method}"))
    )
    if array.shape != truth.shape:
        raise InputError(
            f"{method} gave the shape {array.shape}, but the rows and labels have {truth.shape}."
        )
    return finite(array, method)
