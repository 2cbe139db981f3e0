"""Models that predict a number."""

from __future__ import annotations

from typing import Any

import numpy as np

from trueerror.data.rows import Rows
from trueerror.scoring.learning import Learning, finite, predicted
from trueerror.scoring.metric import Baseline, Measure, Setting
from trueerror.stats.arrays import Array


class LearningAmounts(Learning):
    estimator_type = "regressor"

    def ask(self, model: Any, X: Any, truth: Array, seen: Array, needs: frozenset[str]) -> Rows:
        return self.rows(truth, finite(predicted(model, X, len(truth)), "predict"))

    def guess(self, seen: Array, measure: Measure, setting: Setting) -> Baseline:
        return Baseline(
            "the training mean", lambda like: self.rows(like.truth, np.full(len(like), seen.mean()))
        )
