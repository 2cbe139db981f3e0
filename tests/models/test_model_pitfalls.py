"""Natural calls that must not leak, ignore an argument or mislead in silence."""

import numpy as np
import pandas as pd
import pytest
import sklearn
from sklearn import model_selection as ms
from sklearn.compose import make_column_transformer
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

import trueerror as te

_rng = np.random.default_rng(0)
X = _rng.normal(size=(120, 3))
AMOUNT = X[:, 0] + _rng.normal(size=120)
Y, GROUPS = (AMOUNT > 0).astype(int), np.repeat(np.arange(24), 5)


def codes(result):
    return {finding.code for finding in result.findings}


class Memory:
    def __init__(self, forgets):
        self.forgets, self.seen = forgets, {}

    def fit(self, X, y):
        self.seen = ({} if self.forgets else self.seen) | dict(zip(X[:, 0], y, strict=True))
        return self

    def predict(self, X):
        return np.array([self.seen.get(x, 0) for x in X[:, 0]])


class Wrapper:
    def fit(self, X, y):
        self.inner = DecisionTreeClassifier(random_state=0).fit(X, y)
        return self

    def predict(self, X):
        return self.inner.predict(X)


def test_a_model_that_keeps_an_earlier_fit_is_flagged():
    frozen = FrozenEstimator(DecisionTreeClassifier().fit(X, Y))
    for model in (frozen, Memory(False).fit(X, Y)):
        result = te.cross_validate(model, X, Y, cv=3)
        assert "already-fitted" in codes(result) and "far too good" in result.summary
    assert "already-fitted" in codes(te.tune(Memory(False).fit(X, Y), {"forgets": [False]}, X, Y, cv=2))
    for model in (Memory(False), Wrapper().fit(X, Y), DecisionTreeClassifier().fit(X, Y)):
        assert "already-fitted" not in codes(te.cross_validate(model, X, Y, cv=3))


def test_a_shuffled_index_is_not_paired_by_position():
    frame, y = pd.DataFrame(X), pd.Series(Y)
    with pytest.raises(te.InputError, match="X and y have the same index values"):
        te.cross_validate(GaussianNB(), frame.sort_values(0), y)
    with pytest.raises(te.InputError, match="X and groups"):
        te.split(frame, groups=pd.Series(GROUPS)[::-1])
    assert len(te.split(frame[::-1], target=y[::-1]).test) == 24


def test_groups_and_time_given_twice_must_agree():
    folds = te.Folds(3, groups=GROUPS)
    with pytest.raises(te.InputError, match="groups= differs"):
        te.cross_validate(GaussianNB(), X, Y, cv=folds, groups=np.arange(120) % 24)
    with pytest.raises(te.InputError, match="groups= differs"):
        folds.split(X, Y, GROUPS // 2)
    with pytest.raises(te.InputError, match="time= differs"):
        te.cross_validate(GaussianNB(), X, Y, cv=te.Folds(3, time=GROUPS), time=-GROUPS)
    assert te.cross_validate(GaussianNB(), X, Y, cv=folds, groups=[f"p{g}" for g in GROUPS]).data.groups == 24


def test_groups_that_reach_only_part_of_the_work_are_reported():
    parts = te.split(X, target=Y, groups=GROUPS)
    assert "groups-not-given" in codes(te.cross_validate(GaussianNB(), X, Y, cv=parts))
    search = ms.GridSearchCV(GaussianNB(), {"var_smoothing": [0.1]}, cv=2)
    found = codes(te.cross_validate(search, X, Y, cv=parts, groups=GROUPS))
    assert "inner-folds" in found and "groups-not-given" not in found


def test_select_tests_on_the_last_rows_under_a_time_series_splitter():
    result = te.select([Ridge()], X, AMOUNT, cv=ms.TimeSeriesSplit(2))
    assert result.split.test.tolist() == list(range(96, 120))


@pytest.mark.parametrize("cv", [ms.KFold(3).split(X[:90]), ms.PredefinedSplit(GROUPS[:96] % 3)])
def test_select_refuses_folds_of_fixed_rows(cv):
    with pytest.raises(te.InputError, match="cannot name rows"):
        te.select([GaussianNB()], X, Y, cv=cv)


def test_select_outlives_a_failed_search_and_records_a_scheme_that_cv_takes():
    models = [("lr", (LogisticRegression(), ms.ParameterGrid({"C": [-1, -2]}))), ("nb", GaussianNB())]
    result = te.select(models, X, Y, cv=0.3)
    assert result.comparison.models == ("lr", "nb") and "model-failed" in codes(result)
    assert te.cross_validate(GaussianNB(), X, Y, cv=result.cv).folds[0].validation_rows == 36
    with pytest.raises(te.InputError, match="does not fit"):
        te.select([(make_pipeline(Ridge()), {"ridge__alfa": [1]})], X, AMOUNT)


def test_leaving_one_row_out_does_not_pass_mae_off_as_rmse():
    result = te.cross_validate(Ridge(), X[:30], AMOUNT[:30], cv=ms.LeaveOneOut(), metrics=["rmse", "mae"])
    (finding,) = (f for f in result.findings if f.code == "small-folds")
    assert finding.severity == "warning" and "MAE" not in finding.message
    assert str(result.pooled_score()) in result.summary


def test_a_sound_model_is_good_on_few_folds_and_under_lopsided_costs():
    result = te.diagnose(LogisticRegression(), X, Y, cv=ms.LeaveOneGroupOut(), groups=GROUPS % 4)
    assert result.verdict == "good"
    result = te.diagnose(LogisticRegression(), X, Y, cv=0.5, costs={"fn": 9, "fp": 1})
    assert result.verdict == "good" and "threshold-ignores-costs" in codes(result)


def test_a_stump_that_falls_short_on_its_training_rows_is_not_told_to_shrink():
    result = te.select([DecisionTreeClassifier(max_depth=1)], X, Y, cv=2)
    assert result.diagnosis.verdict != "overfit"


def test_the_preparation_is_described_only_where_it_happened(tmp_path):
    frame = pd.DataFrame({"a": X[:, 0], "id": range(120), "y": Y})
    frame.to_csv(path := tmp_path / "t.csv", index=False)
    own = make_pipeline(make_column_transformer(("passthrough", ["a"])), GaussianNB())
    assert "features-assumed" not in codes(te.cross_validate(own, path, "y", cv=2))
    assert "features-assumed" in codes(te.cross_validate("naive_bayes", frame, "y", cv=2))


def test_two_features_that_sum_to_the_target_are_flagged_even_alone():
    assert "target-leak" in codes(te.split(X[:, :2], target=X[:, 0] + X[:, 1]))
    assert "target-leak" not in codes(te.split(X[:, :2], target=X[:, 0] + X[:, 1] + 0.05 * X[:, 2]))


def test_stratify_takes_no_column():
    with pytest.raises(te.InputError, match="as target="):
        te.split(X, stratify=Y)


class Shifted:
    """No tags, no get_params, and a fit that returns nothing."""

    def __init__(self):
        self.shift = 0.0

    def fit(self, X, y):
        self.weights = np.linalg.lstsq(X, y)[0]

    def predict(self, X):
        return X @ self.weights + self.shift


def test_a_plain_object_can_follow_the_steps_that_prepare_a_file(tmp_path):
    pd.DataFrame({"a": X[:, 0], "b": X[:, 1], "y": AMOUNT}).to_csv(path := tmp_path / "t.csv", index=False)
    result = te.tune(Shifted(), {"shift": [-5, 0, 5]}, path, "y", cv=2)
    assert list(result.best_params.values()) == [0]
    assert np.corrcoef(result.model.predict(path), AMOUNT)[0, 1] > 0.6


def test_folds_take_groups_under_metadata_routing():
    with sklearn.config_context(enable_metadata_routing=True):
        search = ms.GridSearchCV(GaussianNB(), {"var_smoothing": [0.1]}, cv=te.Folds("groups"))
        assert search.fit(X, Y, groups=GROUPS % 3).n_splits_ == 3


def test_folds_say_when_they_are_given_other_rows_than_their_own():
    with pytest.raises(te.InputError, match="groups of 120 rows, but was given 60"):
        te.Folds(2, groups=GROUPS).split(X[:60])


def test_an_inner_splitter_that_is_blind_to_the_groups_is_noted():
    search = ms.GridSearchCV(GaussianNB(), {"var_smoothing": [0.1]}, cv=ms.KFold(2))
    assert "inner-folds" in codes(te.cross_validate(search, X, Y, cv=0.5, groups=GROUPS))


def test_scores_for_pairs_of_classes_are_not_taken_for_those_of_classes():
    y = np.digitize(X[:, 0], [-0.5, 0.5])
    assert te.cross_validate(SVC(), X, y, cv=2, metrics="roc_auc")[None].value > 0.9
    with pytest.raises(te.InputError, match="no decision_function for each class"):
        te.cross_validate(SVC(decision_function_shape="ovo"), X, y, cv=2, metrics="roc_auc")


@pytest.mark.parametrize("positive", [0, 1])
def test_a_standard_learner_flags_from_the_cheapest_probability(positive):
    result = te.tune("logistic", {"C": [1.0]}, X, Y, cv=2, costs={"fn": 4, "fp": 1}, pos_label=positive)
    flagged = result.model.predict(X) == positive
    assert flagged.tolist() == (result.model.predict_proba(X)[:, positive] >= 0.2).tolist()
    assert "threshold-ignores-costs" not in codes(result)


def test_the_prepared_features_have_names_and_a_rare_gap_stays_small():
    notes = [f"seen on day {day}" for day in range(120)]
    frame = pd.DataFrame({"a": [np.nan, *X[1:, 0]], "ward": ["n", "s"] * 60, "notes": notes, "b": np.nan})
    result = te.cross_validate("logistic", frame, Y, cv=2)
    assert "fit-warning" not in codes(result)
    assert result.model.predict_proba(frame.assign(b=7.0)) == pytest.approx(result.model.predict_proba(frame))
    steps = result.model[:-1]
    first = dict(zip(steps.get_feature_names_out(), steps.transform(frame)[0], strict=True))
    assert (first["numbers__missingindicator_a"], first["categories__ward_n"]) == (1, 1)
    assert {"numbers__a", "text1__day"} < set(first)


def test_a_selection_names_its_few_test_groups_and_warns_of_uneven_classes_once():
    site = np.array(list("abcd"))[np.where(np.arange(120) % 5, 2 * Y + GROUPS % 2, GROUPS % 4)]
    result = te.select([GaussianNB(), LogisticRegression()], X, Y, groups=site)
    assert f"all from '{site[result.split.test[0]]}'" in result.summary
    found = [finding.code for finding in result.findings]
    assert (found.count("uneven-classes"), found.count("few-folds")) == (1, 0)
    assert str(result).count("\nspecificity") == 1 and "in each fold" in str(result)
    assert "tuning" not in str(result)


def test_tuning_and_diagnosis_warn_only_of_the_metrics_that_were_shown_or_asked_for():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(600, 2))
    y, groups = (X[:, 0] + rng.normal(size=600) > 1.4).astype(int), np.arange(600) // 3
    grid = {"var_smoothing": [1e-9]}
    for result in (
        te.tune("naive_bayes", grid, X, y, groups=groups, cv=5),
        te.diagnose("logistic", X, y, cv=5),
    ):
        assert "imbalance" not in [finding.code for finding in result.findings]
        assert "(groups)" not in str(result)
    asked = te.tune("naive_bayes", grid, X, y, cv=5, metrics=["roc_auc", "accuracy"])
    assert "imbalance" in [finding.code for finding in asked.findings]


@pytest.mark.parametrize("positive", [0, 1, 2])
def test_costs_of_one_class_among_many_set_no_threshold(positive):
    y = np.arange(90) % 3
    X = y[:, None] + np.random.default_rng(0).normal(0, 0.5, (90, 2))
    priced = te.cross_validate("logistic", X, y, cv=3, pos_label=positive, costs={"fn": 5, "fp": 1})
    plain = te.cross_validate("logistic", X, y, cv=3)
    assert priced.predictions()["y_pred"].to_list() == plain.predictions()["y_pred"].to_list()
