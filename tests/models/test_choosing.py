from typing import ClassVar

import numpy as np
import pytest
from scipy import stats
from sklearn import datasets
from sklearn import model_selection as ms
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures
from sklearn.tree import DecisionTreeClassifier

import trueerror as te
from trueerror.io.arrays import as_column
from trueerror.models.fitting.learners import LEARNERS
from trueerror.models.fitting.scheme import choose_scheme
from trueerror.models.inputs.features import kind_of
from trueerror.models.inputs.split_basis import SplitBasis

X, Y = datasets.make_classification(200, 5, flip_y=0.15, random_state=0)
_rng = np.random.default_rng(0)
LINE = _rng.uniform(-3, 3, (60, 1))
CUBIC = LINE[:, 0] ** 3 - 3 * LINE[:, 0] + 2 * _rng.normal(size=60)
DEGREE = "polynomialfeatures__degree"


def polynomial(degree=2):
    return make_pipeline(PolynomialFeatures(degree), LinearRegression())


def codes(result):
    return {finding.code for finding in result.findings}


class Spy(RegressorMixin, BaseEstimator):
    """Notes the rows that it meets, which are numbered in the first column."""

    calls: ClassVar[list] = []

    def __init__(self, shift=0.0):
        self.shift = shift

    def fit(self, X, y):
        self.calls.append(("fit", set(X[:, 0].astype(int))))
        return self

    def predict(self, X):
        self.calls.append(("predict", set(X[:, 0].astype(int))))
        return X[:, 1] + self.shift


NUMBERED, AMOUNTS = np.column_stack([np.arange(200), X[:, 0]]), X[:, 0] + _rng.normal(size=200)


def test_tuning_finds_the_degree_and_draws_its_curve(tmp_path):
    result = te.tune(polynomial(), {DEGREE: np.array([12, 1, 2, 3, 5])}, LINE, CUBIC, cv=5)
    assert result.best_params == {DEGREE: 3}
    assert result.model.get_params()[DEGREE] == 3
    (curve,) = result.parameter_curves
    assert (curve.values, curve.chosen_index) == ([1, 2, 3, 5, 12], 2)
    assert [point.value for point in curve.training] == sorted(
        (p.value for p in curve.training), reverse=True
    )
    assert "grid-edge" not in codes(result)
    result.save(tmp_path / "t.json")
    loaded = te.load(tmp_path / "t.json")
    assert (loaded.best_params, str(loaded)) == ({DEGREE: 3}, str(result))


def test_scores_are_those_of_a_grid_search_and_an_edge_is_named():
    grid, cv = {"C": [1e-4, 1e-3, 1e-2]}, ms.KFold(3)
    ours = te.tune(LogisticRegression(), grid, X, Y, cv=cv, metrics="log_loss")
    theirs = ms.GridSearchCV(LogisticRegression(), grid, cv=cv, scoring="neg_log_loss").fit(X, Y)
    assert [t.validation.value for t in ours.trials] == pytest.approx(-theirs.cv_results_["mean_test_score"])
    assert "C=0.01, the highest" in next(f.message for f in ours.findings if f.code == "grid-edge")


def test_of_the_tied_settings_the_smallest_gap_wins():
    result = te.tune(
        KNeighborsClassifier(), {"n_neighbors": [1, 9, 15, 31, 160]}, X, Y, cv=5, metrics="accuracy"
    )
    gaps = {i: abs(t.training.value - t.validation.value) for i, t in enumerate(result.trials) if t.tied}
    assert len(gaps) > 1
    assert result.chosen_index == min(gaps, key=gaps.get)
    # Always guessing one class has no gap at all, and must not count as tied.
    assert not result.trials[4].tied


def test_a_random_sample_and_a_setting_that_fails():
    drawn = te.tune(Ridge(), {"alpha": stats.loguniform(0.01, 100)}, X, AMOUNTS, cv=3, samples=4)
    assert len(drawn.parameter_curves[0].values) == 4
    result = te.tune(Ridge(), {"alpha": [-1, 1]}, X, AMOUNTS, cv=3)
    assert result.best_params == {"alpha": 1}
    assert "alpha" in result.trials[0].failed_because
    assert "failed" in str(result)


def test_nested_folds_take_back_what_the_choice_flattered():
    rng = np.random.default_rng(3)
    noise, coins = rng.normal(size=(60, 8)), rng.integers(0, 2, 60)
    model, grid = DecisionTreeClassifier(max_features=1), {"random_state": range(12)}
    result = te.tune(model, grid, noise, coins, cv=4, metrics="accuracy", nested=True)
    assert result.nested.low < 0.5 < result.nested.high
    assert result.nested.value < result.trials[result.best_index].validation.value


def test_tuning_on_a_split_leaves_its_test_part_alone():
    parts, Spy.calls[:] = te.split(NUMBERED), []
    te.tune(Spy(), {"shift": [0, 1]}, NUMBERED, AMOUNTS, cv=parts, nested=True)
    assert set().union(*(rows for _, rows in Spy.calls)) == {*parts.train, *parts.validation}


@pytest.mark.parametrize(
    ("grid", "message"),
    [
        ({"degree": [1]}, f"Did you mean '{DEGREE}'"),
        ({DEGREE: 3}, "list of values"),
        ({}, "name parameters"),
        ({DEGREE: range(20_000)}, "limit"),
    ],
)
def test_a_bad_grid_names_its_fault(grid, message):
    with pytest.raises(te.InputError, match=message):
        te.tune(polynomial(), grid, LINE, CUBIC)


@pytest.mark.parametrize(("degree", "verdict"), [(1, "underfit"), (3, "good"), (15, "overfit")])
def test_polynomials_on_a_cubic(degree, verdict, tmp_path):
    result = te.diagnose(polynomial(degree), LINE, CUBIC, cv=10)
    assert result.verdict == verdict
    assert [point.rows for point in result.learning_curve] == [13, 27, 40, 54]
    result.save(tmp_path / "d.json")
    assert str(te.load(tmp_path / "d.json")) == str(result)


def test_a_forests_perfect_training_score_is_no_fault_but_a_trees_can_be():
    forest = te.diagnose(RandomForestClassifier(20), X, Y, cv=5)
    assert forest.training.value > 0.999
    assert forest.verdict == "good"
    assert all(finding.severity == "note" for finding in forest.findings)
    assert te.diagnose(DecisionTreeClassifier(), X, Y, cv=10).verdict == "overfit"


def test_select_looks_at_the_test_rows_once_and_last():
    groups, Spy.calls[:] = np.arange(200) // 4, []
    result = te.select(
        {"spy": (Spy(), {"shift": [-2, 0, 2]}), "far": Spy(9)}, NUMBERED, AMOUNTS, groups=groups, cv=3
    )
    test = set(result.split.test)
    assert Spy.calls[-2:] == [("fit", set(range(200)) - test), ("predict", test)]
    assert not any(rows & test for _, rows in Spy.calls[:-1])
    assert all(len(rows) % 4 == 0 for _, rows in Spy.calls)
    assert (result.chosen, result.tuning.best_params) == ("spy", {"shift": 0})
    rows = result.split.test
    plain = te.evaluate(AMOUNTS[rows], X[rows, 0], groups=groups[rows])["rmse"]
    assert (result.test["rmse"].low, result["rmse"].high) == pytest.approx((plain.low, plain.high))
    assert result.test.data.split_fingerprint == te.split(NUMBERED, target=AMOUNTS, groups=groups).fingerprint


def test_select_records_its_scheme_and_its_look(tmp_path):
    first = te.select(GaussianNB(), X[:60], np.arange(60) % 12 == 0, ledger=tmp_path / "ledger.db")
    again = te.select(GaussianNB(), X[:60], np.arange(60) % 12 == 0, cv=first.cv)
    assert first.cv == "4x3"
    assert first.comparison.estimates == again.comparison.estimates
    assert (first.test.settings["looks"], again.test.settings.get("looks")) == (1, None)
    first.save(tmp_path / "s.json")
    assert str(te.load(tmp_path / "s.json")) == str(first)


@pytest.mark.parametrize(
    ("rows", "seconds", "scheme"),
    [
        (500, 1, "10x3"),
        (500, 10, "10"),
        (500, 60, "holdout"),
        (100, 60, "5"),
        (3000, 1, "10"),
        (9000, 0, "holdout"),
    ],
)
def test_the_scheme_follows_the_size_and_the_time(rows, seconds, scheme):
    assert choose_scheme(SplitBasis(rows), np.arange(rows // 4), lambda: seconds)[0] == scheme


@pytest.mark.parametrize("classes", [True, False])
def test_every_standard_learner_learns(classes):
    names = [name for name in LEARNERS if classes or name not in ("logistic", "naive_bayes")]
    race = te.cross_validate(names, X, Y if classes else 1000 * X[:, 0], cv="holdout", final=None)
    assert [gap.verdict for gap in race.versus_baseline] == ["better"] * len(names)


@pytest.mark.parametrize(
    ("spelling", "kind"),
    [
        ("2025-01-{}", "dates"),
        ("{}/01/2025 09:30", "dates"),
        ("{} January 2025", "dates"),
        ("Jan {}, 2025", "dates"),
        ("{},5 €", "numbers"),
        ("case-{}", "identifier"),
    ],
)
def test_a_columns_kind_does_not_depend_on_its_spelling(spelling, kind):
    assert kind_of(as_column(["?", *map(spelling.format, range(1, 29))], "x")) == kind
