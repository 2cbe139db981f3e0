import numpy as np
import pytest
from sklearn import model_selection
from sklearn.datasets import make_classification
from sklearn.linear_model import LogisticRegression

import trueerror as te

FOLDS = model_selection.StratifiedKFold(3)


class Saturated(LogisticRegression):
    def fit(self, X, y):
        super().fit(X, y)
        self.coef_ *= 1000
        return self


class Undecided(LogisticRegression):
    def decision_function(self, X):
        return np.full(len(X), np.nan)

    def predict(self, X):
        return (self.predict_proba(X)[:, 1] > 0.5).astype(int)

    def predict_proba(self, X):
        rate = 1 / (1 + np.exp(-super().decision_function(X)))
        return np.column_stack([1 - rate, rate])


def table(classes):
    return make_classification(240, 8, n_informative=4, n_classes=classes, flip_y=0.2, random_state=0)


@pytest.mark.parametrize(
    ("classes", "names"),
    [
        (2, {"roc_auc": "roc_auc", "average_precision": "average_precision", "brier": "neg_brier_score"}),
        (4, {"roc_auc": "roc_auc_ovr", "average_precision": "average_precision", "top_k": "top_k_accuracy"}),
    ],
)
def test_saturated_probabilities_are_scored_as_by_scikit_learn(classes, names):
    X, y = table(classes)
    theirs = model_selection.cross_validate(Saturated(), X, y, cv=FOLDS, scoring=names)
    ours = te.cross_validate(Saturated(), X, y, cv=FOLDS, metrics=list(names))
    for name in names:
        assert ours[name].value == pytest.approx(abs(theirs[f"test_{name}"].mean()), abs=1e-12), name


def test_either_class_may_be_the_positive_one():
    X, y = table(2)
    one, other = (te.cross_validate(Saturated(), X, y, cv=FOLDS, pos_label=label) for label in (0, 1))
    expected = model_selection.cross_val_score(Saturated(), X, y, cv=FOLDS, scoring="roc_auc").mean()
    assert one["roc_auc"].value == pytest.approx(expected) == other["roc_auc"].value


def test_probabilities_rank_the_rows_where_decision_values_are_of_no_use():
    X, y = table(2)
    broken, sound = (
        te.cross_validate(m(), X, y, cv=FOLDS, metrics="auc") for m in (Undecided, LogisticRegression)
    )
    assert broken["auc"].value == pytest.approx(sound["auc"].value)
