"""Cross-validation beside scikit-learn's, for the same fits and scores, and the time of a whole selection.

Run ``python -m benchmarks.speed.models``. Times are CPU seconds. Where TRUEERROR_TEST_DATA names the folder of outside
test data, the selection is timed on its heart disease table too.
"""

from __future__ import annotations

import os
from functools import partial
from pathlib import Path

import numpy as np
from sklearn import datasets, ensemble, linear_model, model_selection

import trueerror as te
from benchmarks.timing import best_time

# Each of our metrics as scikit-learn's scorer.
CLASS_PANEL = {
    "roc_auc": "roc_auc", "average_precision": "average_precision", "log_loss": "neg_log_loss",
    "brier": "neg_brier_score", "balanced_accuracy": "balanced_accuracy", "accuracy": "accuracy",
    "precision": "precision", "recall": "recall", "f1": "f1", "mcc": "matthews_corrcoef",
}  # fmt: skip
ACCURACY, R2 = {"accuracy": "accuracy"}, {"r2": "r2"}


def cross_validation() -> None:
    small = datasets.make_classification(1000, 20, random_state=0)
    large = datasets.make_classification(100_000, 20, random_state=0)
    amounts = datasets.make_regression(1000, 20, noise=10, random_state=0)
    logistic, forest = linear_model.LogisticRegression(), ensemble.RandomForestClassifier(30, random_state=0)
    cases = [
        ("logistic, 1,000 rows, 10 metrics", logistic, small, CLASS_PANEL, 3),
        ("logistic, 1,000 rows, accuracy", logistic, small, ACCURACY, 3),
        ("ridge, 1,000 rows, R²", linear_model.Ridge(), amounts, R2, 3),
        ("logistic, 100,000 rows, accuracy", logistic, large, ACCURACY, 1),
        ("forest, 1,000 rows, accuracy", forest, small, ACCURACY, 1),
    ]
    print(f"{'':34}{'fits':>5}{'ours':>8}{'scikit-learn':>14}{'ratio':>7}{'without its training score':>28}")
    for name, model, (X, y), metrics, repeats in cases:
        cv = model_selection.RepeatedKFold(n_splits=10, n_repeats=repeats, random_state=0)
        own = partial(te.cross_validate, model, X, y, cv=cv, metrics=list(metrics), final=None)
        peer = partial(model_selection.cross_validate, model, X, y, cv=cv, scoring=metrics)
        # Taking turns gives all three the same share of any other load on the machine.
        works = (own, partial(peer, return_train_score=True), peer)
        ours, same, less = np.min([[best_time(work, 1) for work in works] for _ in range(7)], axis=0)
        print(f"{name:34}{10 * repeats:5}{ours:8.3f}{same:14.3f}{ours / same:7.2f}{ours / less:28.2f}")


def selection() -> None:
    heart = Path(os.environ.get("TRUEERROR_TEST_DATA", "")) / "data/tables/heart_disease_4_hospitals.csv"
    if heart.is_file():
        for groups in (None, "hospital"):
            seconds = best_time(partial(te.select, None, heart, "disease", groups=groups), 1)
            print(f"select on the heart table, groups={groups}: {seconds:.0f} s")
    else:
        seconds = best_time(partial(te.select, None, *datasets.load_breast_cancer(return_X_y=True)), 1)
        print(f"select on the breast cancer table: {seconds:.0f} s")


if __name__ == "__main__":
    cross_validation()
    selection()
