"""How a model is fitted for a task, and how what it predicts becomes checked rows."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from trueerror.data.rows import ABSENT, Items, Rows, Schema
from trueerror.errors import InputError
from trueerror.io.arrays import as_array
from trueerror.scoring.metric import Baseline, Measure, Setting
from trueerror.stats.arrays import Array

SCORES = frozenset(["scores", "probabilities"])


@dataclass(frozen=True)
class Learning(ABC):
    """A ``truth`` or a ``pred`` here is an array with a line for each row, so that folds can index it."""

    schema: Schema
    # As scikit-learn tags the models that predict it.
    estimator_type: ClassVar[str] = "classifier"

    def truth(self, rows: Rows) -> Array:
        return rows.truth

    def pred(self, rows: Rows) -> Array:
        return rows.pred

    def held(self, values: Array) -> Array:
        """A truth or a prediction as the user holds it, and as a model is given it."""
        return values

    def rows(self, truth: Array, pred: Array = ABSENT) -> Rows:
        return Rows(self.schema, truth, pred)

    def perfect(self, truth: Array) -> Rows:
        """With every kind of output that a model could give."""
        return self.rows(truth, truth)

    def items(self, parts: Sequence[Rows]) -> Items | None:
        """Those of several folds, end to end."""
        return None

    def adapted(self, model: Any) -> Any:
        """A standard learner of one target, made to predict this."""
        return model

    @abstractmethod
    def ask(self, model: Any, X: Any, truth: Array, seen: Array, needs: frozenset[str]) -> Rows:
        """The outputs in ``needs``, of a model fitted on the target ``seen``. "output" asks for all that it has."""

    @abstractmethod
    def guess(self, seen: Array, measure: Measure, setting: Setting) -> Baseline:
        """What the training rows' truth says without their features."""

    def kind_of_guess(self, measure: Measure) -> Hashable:
        """Equal for the measures that share a guess."""
        return None

    def name_of_guesses(self, measure: Measure) -> str:
        """For where the folds do not all guess the same."""
        return "the best constant guess"


def output_of(model: Any, method: str, X: Any, rows: int) -> Array:
    array = np.asarray(as_array(getattr(model, method)(X), f"The result of {method}"))
    if len(array) != rows:
        raise InputError(f"{method} gave {len(array):,} values for {rows:,} rows.")
    return array[:, 0] if array.shape[1:] == (1,) else array


def predicted(model: Any, X: Any, rows: int) -> Array:
    pred = output_of(model, "predict", X, rows)
    if pred.ndim != 1:
        raise InputError(f"predict gave the shape {pred.shape}, where one value for each row is needed.")
    return pred


def finite(values: Array, method: str) -> Array:
    numbers = values.astype(float)
    if not np.isfinite(numbers).all():
        raise InputError(
            f"{method} gave NaN or infinity for {np.count_nonzero(~np.isfinite(numbers)):,} values."
        )
    return numbers


def scoring_method(model: Any, needs: frozenset[str], decides: bool) -> str | None:
    """None where no scores are wanted, or the model has none and the metrics can do without."""
    method = "predict_proba" if hasattr(model, "predict_proba") else "decision_function" if decides else None
    if method is None and needs & SCORES:
        raise InputError(
            "the metrics need scores, but it has no predict_proba, and no decision_function for each class."
        )
    return None if needs == {"labels"} else method


def are_probabilities(values: Array) -> bool:
    return bool(values.min(initial=0) >= -1e-4 and values.max(initial=0) <= 1 + 1e-4)
