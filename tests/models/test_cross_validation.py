import json

import joblib
import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse, stats
from sklearn import datasets, metrics
from sklearn import model_selection as ms
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression, Ridge, RidgeClassifier
from sklearn.naive_bayes import GaussianNB, MultinomialNB
from sklearn.pipeline import make_pipeline
from sklearn.tree import DecisionTreeClassifier

import trueerror as te

X, Y = datasets.make_classification(150, 5, flip_y=0.15, random_state=0)
GROUPS = np.arange(150) // 5


def codes(result):
    return {finding.code for finding in result.findings}


def fold_scores(result, model, metric):
    return next(line for line in result.fold_scores if (line.model, line.metric) == (model, metric))


@pytest.mark.parametrize(("rows", "k"), [(60, 2), (100, 3), (200, 6), (299, 9), (300, 10), (5000, 10)])
def test_auto_is_a_fold_for_each_thirty_rows(rows, k):
    assert (
        te.Folds().get_n_splits(np.zeros((rows, 1))) == len(list(te.Folds().split(np.zeros((rows, 1))))) == k
    )


def test_auto_warns_below_sixty_rows():
    with pytest.warns(UserWarning, match="59 rows"):
        assert len(list(te.Folds().split(np.zeros((59, 1))))) == 2


@pytest.mark.parametrize("groups", [None, GROUPS])
def test_each_repeat_scores_every_row_once(groups):
    folds = list(te.Folds(5, repeats=2, groups=groups).split(X, Y))
    for repeat in (folds[:5], folds[5:]):
        assert sorted(np.concatenate([held for _, held in repeat])) == list(range(150))
    assert {tuple(held) for _, held in folds[:5]} != {tuple(held) for _, held in folds[5:]}
    for fit, held in folds:
        assert Y[held].mean() == pytest.approx(Y.mean(), abs=0.04 if groups is None else 0.12)
        assert groups is None or not set(groups[fit]) & set(groups[held])


def test_folds_agree_with_scikit_learns_fixed_splitters():
    def listed(folds):
        return [(fit.tolist(), held.tolist()) for fit, held in folds]

    assert listed(te.Folds(6, time=np.arange(150)).split(X)) == listed(ms.TimeSeriesSplit(6).split(X))
    assert listed(te.Folds("groups", groups=GROUPS).split(X)) == listed(
        ms.LeaveOneGroupOut().split(X, Y, GROUPS)
    )


def test_folds_carry_their_groups_into_a_grid_search():
    rng = np.random.default_rng(0)
    marks, labels = rng.normal(size=(30, 3))[GROUPS], rng.integers(0, 2, 30)[GROUPS]
    best = [
        ms.GridSearchCV(DecisionTreeClassifier(random_state=0), {"max_depth": [20]}, cv=cv)
        .fit(marks, labels)
        .best_score_
        for cv in (te.Folds(), te.Folds(groups=GROUPS))
    ]
    assert best[0] > 0.95
    assert best[1] < 0.7


@pytest.mark.parametrize("model", [LogisticRegression(), RidgeClassifier()])
@pytest.mark.parametrize("classes", [2, 3])
def test_fold_scores_are_scikit_learns(model, classes):
    features, y = datasets.make_classification(120, 6, n_informative=4, n_classes=classes, random_state=1)
    names = {"accuracy": "accuracy", "macro_f1": "f1_macro"}
    if classes == 2:
        names |= {"roc_auc": "roc_auc", "recall": "recall"}
    elif hasattr(model, "predict_proba"):
        names |= {"roc_auc": "roc_auc_ovr", "log_loss": "neg_log_loss"}
    cv = ms.StratifiedKFold(3, shuffle=True, random_state=0)
    ours = te.cross_validate({"m": model}, features, y, cv=cv, metrics=list(names))
    theirs = ms.cross_validate(model, features, y, cv=cv, scoring=names, return_train_score=True)
    for name in names:
        assert fold_scores(ours, "m", name).validation == pytest.approx(abs(theirs[f"test_{name}"]))
        assert fold_scores(ours, "m", name).training == pytest.approx(abs(theirs[f"train_{name}"]))


@pytest.fixture(scope="module")
def race():
    return te.cross_validate({"bayes": GaussianNB(), "tree": DecisionTreeClassifier()}, X, Y)


def test_the_interval_is_nadeau_and_bengios_with_nine_degrees_of_freedom(race):
    bayes, tree = (np.array(fold_scores(race, name, "f1").validation) for name in race.models)
    assert len(bayes) == 30
    for found, values in (
        (race["bayes"]["f1"], bayes),
        (race.difference("bayes", "tree", "f1"), bayes - tree),
    ):
        error = values.std(ddof=1) * np.sqrt(1 / 30 + 1 / 9)
        assert (found.low, found.high) == pytest.approx(stats.t.interval(0.95, 9, values.mean(), error))
    assert found.p_value == pytest.approx(2 * stats.t.sf(abs(values.mean()) / error, 9))


def test_the_pooled_score_is_that_of_the_predictions(race):
    first = race.predictions("tree").filter(pl.col("repeat") == 1)
    assert first["row"].to_list() == list(range(150))
    assert race.pooled_score("f1", "tree").value == pytest.approx(metrics.f1_score(Y, first["y_pred"]))
    assert race.pooled_score("auc", "tree").value == pytest.approx(metrics.roc_auc_score(Y, first["y_score"]))


def test_a_result_repeats_and_survives_saving(race, tmp_path):
    given = {"bayes": GaussianNB(), "tree": DecisionTreeClassifier()}
    with joblib.parallel_config(backend="threading"):
        assert te.cross_validate(given, X, Y, n_jobs=2).estimates == race.estimates
    assert vars(given["tree"]) == vars(DecisionTreeClassifier())
    race.save(tmp_path / "r.json")
    assert str(te.load(tmp_path / "r.json")) == str(race)
    assert json.loads((tmp_path / "r.json").read_text())["kind"] == "cross_validation"


def test_the_final_model(race):
    assert (race.chosen, race.model.class_count_.sum()) == ("bayes", 150)
    result = te.cross_validate(GaussianNB(), X, Y, cv=5, final="nearest")
    scores = np.array(result.fold_scores[0].validation)
    held = result.predictions().filter(pl.col("fold") == np.abs(scores - scores.mean()).argmin() + 1)
    assert result.model.predict_proba(X[held["row"]])[:, 1] == pytest.approx(held["y_score"].to_numpy())
    assert result["f1"] == result["GaussianNB"]["f1"]


def test_identical_models_are_undecided_and_named():
    result = te.cross_validate([GaussianNB(), GaussianNB()], X, Y, cv=3)
    gap = result.difference("GaussianNB-1", "GaussianNB-2")
    assert (gap.value, gap.p_value, gap.verdict) == (0, 1, "undecided")
    assert "identical-predictions" in codes(result)


def test_a_perfect_score_keeps_an_interval():
    result = te.cross_validate(DecisionTreeClassifier(), Y[:, None], Y, cv=5, metrics="accuracy")
    assert result["accuracy"].low == pytest.approx(te.evaluate(Y, Y)["accuracy"].low)
    assert result.versus_baseline[0].verdict == "better"


def test_the_positive_class_turns_the_scores_round():
    words = np.array(["ill", "well"])[Y]
    for model in (GaussianNB(), RidgeClassifier()):
        ill, well = (te.cross_validate(model, X, words, cv=3, pos_label=label) for label in ("ill", "well"))
        # Probabilities that round to 1 tie, where their complements do not.
        assert ill["roc_auc"].value == pytest.approx(well["roc_auc"].value, abs=0.002)
        assert ill["roc_auc"].value > 0.8
        assert ill["recall"].value == pytest.approx(well["specificity"].value)


def test_costs_and_functions_are_metrics_too():
    result = te.cross_validate(GaussianNB(), X, Y, cv=3, costs={"fn": 5, "fp": 1})
    rows = result.predictions()
    misses, alarms = ((rows["y_true"] > rows["y_pred"]).sum(), (rows["y_true"] < rows["y_pred"]).sum())
    assert result[None].value == pytest.approx((5 * misses + alarms) / 150)
    assert result.baselines[0].model == "always '1'"

    def hits(y_true, y_pred):
        return (y_true == y_pred).mean()

    result = te.cross_validate(GaussianNB(), X, Y, cv=3, metrics=[hits, "accuracy"])
    assert result["hits"].low == pytest.approx(result["accuracy"].low)


class Network:
    """One hidden layer of fixed weights, with nothing but fit and predict."""

    def fit(self, X, y):
        self.first = np.random.default_rng(0).normal(size=(X.shape[1], 12)) / 4
        self.second = np.linalg.lstsq(np.tanh(X @ self.first), y)[0]

    def predict(self, X):
        return (np.tanh(X @ self.first) @ self.second)[:, None]


class Broken(Network):
    def fit(self, X, y):
        raise RuntimeError("out of memory")


def test_a_plain_object_works_and_a_failure_stops_no_other():
    network = Network()
    result = te.cross_validate({"net": network, "bad": Broken()}, X, X[:, 0], cv=3)
    assert result["net"]["r2"].value > 0.9
    assert (result.failed, vars(network)) == ({"bad": "RuntimeError: out of memory."}, {})
    assert "model-failed" in codes(result)


def test_every_form_of_features_gives_the_same_scores(tmp_path):
    frame = pd.DataFrame(X, columns=list("abcde"), index=np.arange(150)[::-1]).assign(y=Y, g=GROUPS)
    model, shared = DecisionTreeClassifier(max_depth=2), {"cv": 3, "metrics": "accuracy"}
    expected = te.cross_validate(model, X, Y, groups=GROUPS, **shared)["accuracy"]
    frame.to_csv(tmp_path / "t.csv", index=False)
    for data in (frame, pl.from_pandas(frame), frame.to_dict("list"), tmp_path / "t.csv"):
        assert te.cross_validate(model, data, "y", groups="g", **shared)["accuracy"] == expected
    for data in (X.tolist(), sparse.coo_matrix(X)):
        found = te.cross_validate(model, data, list(Y), cv=te.Folds(3, groups=GROUPS), metrics="accuracy")
        assert found["accuracy"] == expected
    texts = [f"a {'fine' if y else 'poor'} film" for y in Y]
    assert (
        te.cross_validate(make_pipeline(CountVectorizer(), MultinomialNB()), texts, Y, **shared)[None].value
        == 1
    )


def test_the_default_folds_give_way_to_groups_classes_and_time():
    def folds(y=Y, **roles):
        return len(te.cross_validate(DummyClassifier(), X, y, metrics="accuracy", **roles).folds)

    assert folds(groups=np.arange(150) % 4) == 4
    assert folds(y=np.arange(150) < 6) == 18
    assert folds(time=np.arange(150)) == 10
    assert folds(time=np.arange(150) // 30) == 4


def test_a_splitter_that_ignores_the_groups_or_the_time_is_caught():
    shuffled = ms.KFold(3, shuffle=True, random_state=0)
    assert "shared-groups" in codes(te.cross_validate(GaussianNB(), X, Y, groups=GROUPS, cv=shuffled))
    assert "time-overlap" in codes(te.cross_validate(GaussianNB(), X, Y, time=GROUPS, cv=shuffled))
    assert "shared-groups" not in codes(
        te.cross_validate(GaussianNB(), X, Y, groups=GROUPS, cv=ms.GroupKFold(3))
    )
    assert "shared-rows" in codes(te.cross_validate(GaussianNB(), np.vstack([X, X]), np.tile(Y, 2), cv=3))


def test_a_hold_out_is_a_plain_comparison():
    parts = te.split(X, target=Y)
    result = te.cross_validate({"a": GaussianNB(), "b": RidgeClassifier()}, X, Y, cv=parts, metrics="f1")
    plain = te.compare(
        Y[parts.validation], {name: result.predictions(name)["y_pred"] for name in "ab"}, metrics="f1"
    )
    assert result.differences == plain.differences


def test_folds_too_small_for_the_metric_say_so():
    result = te.cross_validate(Ridge(), X[:20], X[:20, 0], cv=ms.LeaveOneOut(), metrics="r2")
    assert result["r2"].undefined_because
    assert "pooled" in result.summary
    assert "small-folds" in codes(te.cross_validate(GaussianNB(), X, np.arange(150) < 4, cv=6))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"models": GaussianNB}, "is a class"),
        ({"models": {}}, "empty"),
        ({"models": "forrest"}, "Did you mean 'forest'"),
        ({"models": Broken()}, "out of memory"),
        ({"models": Network()}, "classes are '0' and '1'"),
        ({"y": np.arange(150) < 1}, "only 1 row"),
        ({"y": np.zeros(150)}, "only one value"),
        ({"groups": np.zeros(150)}, "from 1 group"),
        ({"groups": GROUPS % 3, "cv": 5}, "at most 3 folds"),
        ({"cv": 1}, "from 2 up"),
        ({"cv": "many"}, "number of folds"),
        ({"cv": [([0, 1, 2], [2, 3])]}, "rows on both"),
        ({"cv": "3x2", "time": GROUPS}, "repeats add nothing"),
        ({"metrics": "rmse", "task": "binary"}, "the task is binary"),
    ],
)
def test_bad_input_names_its_cause(arguments, message):
    with pytest.raises(te.InputError, match=message):
        te.cross_validate(**{"models": GaussianNB(), "X": X, "y": Y, **arguments})


def test_random_folds_flatter_a_forest_on_the_real_tables(shared):
    def both(model, table, target, metric, **role):
        features = table.drop(columns=[target, *role.values()])
        honest = {name: table[column] for name, column in role.items()}
        k = 4 if metric == "roc_auc" else 5
        found = [
            te.cross_validate(model, features, table[target], cv=k, metrics=metric, final=None, **r)
            for r in ({}, honest)
        ]
        return [result.pooled_score().value for result in found], codes(found[1])

    tables = shared / "data/tables"
    heart = pd.read_csv(tables / "heart_disease_4_hospitals.csv", na_values="?")
    scores, _ = both(RandomForestClassifier(30), heart, "disease", "roc_auc", groups="hospital")
    assert scores == pytest.approx([0.89, 0.82], abs=0.025)
    bike = pd.read_csv(tables / "bike_sharing_daily.csv").drop(columns=["instant", "casual", "registered"])
    scores, found = both(RandomForestRegressor(15), bike, "cnt", "r2", time="dteday")
    assert scores == pytest.approx([0.88, 0.4], abs=0.05)
    assert "pooled-differs" in found
    voices = pd.read_csv(tables / "parkinsons_telemonitoring.csv").drop(columns="motor_UPDRS")
    (random, honest), _ = both(RandomForestRegressor(3), voices, "total_UPDRS", "r2", groups="subject#")
    assert random > 0.93
    assert honest < 0
