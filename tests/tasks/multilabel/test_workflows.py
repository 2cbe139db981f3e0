"""Multi-label data in cross-validation, a ledger, the monitor and a contest."""

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import make_multilabel_classification
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score
from sklearn.model_selection import KFold, cross_validate
from sklearn.multiclass import OneVsRestClassifier
from sklearn.tree import DecisionTreeClassifier

import trueerror as te

pytestmark = pytest.mark.usefixtures("in_scratch_folder")

NAMES = ["a", "b", "c"]
X, Y = make_multilabel_classification(120, 6, n_classes=3, random_state=0)


def drawn(rng, rows, flips):
    truth = rng.random((rows, 3)) < [0.5, 0.3, 0.2]
    return truth * 1, (truth ^ (rng.random((rows, 3)) < flips)) * 1


def cells(matrix):
    return [str([name for name, mark in zip(NAMES, row, strict=True) if mark]) for row in matrix]


def wide(matrix, prefix=""):
    return {prefix + name: column for name, column in zip(NAMES, matrix.T, strict=True)}


@pytest.mark.parametrize(
    "model", [DecisionTreeClassifier(max_depth=3, random_state=0), OneVsRestClassifier(LogisticRegression())]
)
def test_fold_scores_equal_scikit_learns(model):
    names = ["f1_macro", "f1_micro", "accuracy", "roc_auc"]
    ours = te.cross_validate(model, X, Y, cv=KFold(3), metrics=names)
    theirs = cross_validate(model, X, Y, cv=KFold(3), scoring=names)
    for name, own in zip(names, ours.fold_scores, strict=True):
        np.testing.assert_allclose(own.validation, theirs[f"test_{name}"], atol=1e-12)
    assert ours.model.predict(X).shape == Y.shape
    assert ours.baselines[0].model == "always every label"
    assert {"true_0", "pred_1", "score_2"} <= set(ours.predictions().columns)


def test_named_learners_take_columns_of_labels_and_a_leak_is_found():
    frame = pd.DataFrame(X).add_prefix("x").assign(**wide(Y, "is_"))
    result = te.cross_validate(["naive_bayes", "tree"], frame, "is_*", cv=3)
    assert result.data.classes == tuple(NAMES)
    assert result.pooled_score().value < 0.9
    leaky = te.cross_validate("tree", frame.assign(copy=Y[:, 1]), "is_*", cv=3)
    assert any(f.code == "target-leak" and "the label 'b'" in f.message for f in leaky.findings)


def test_select_tests_its_choice_on_lists_of_labels():
    result = te.select(["naive_bayes"], X, cells(Y), cv=2)
    rows = result.split.test
    assert result.test["macro_f1"].value == pytest.approx(
        f1_score(Y[rows], result.model.predict(X[rows]), average="macro")
    )


def test_a_ledger_knows_the_test_set_in_any_form(rng):
    y, p = drawn(rng, 50, 0.1)
    te.evaluate(y, p, classes=NAMES, ledger="looks.db")
    assert te.evaluate(cells(y), cells(p), ledger="looks.db").settings["looks"] == 1
    assert te.evaluate(cells(y), cells(p[::-1]), ledger="looks.db").settings["looks"] == 2


def test_the_monitor_sees_a_drop_and_waits_for_blank_labels(rng, write):
    test = te.evaluate(*map(cells, drawn(rng, 2000, 0.05)))
    y, p = drawn(rng, 2000, np.where(np.arange(2000) < 1000, 0.05, 0.2)[:, None])
    assert te.monitor(y, p, against=test, window=200).drop_window == 6
    write("log.csv", id=range(1200), y=[*cells(y[:1000]), *[None] * 200], p=cells(p[:1200]))
    waiting = te.monitor("y", "p", data="log.csv", against=test, window=200)
    assert (waiting.alarm, waiting.missing_labels) == (False, 200)
    assert te.monitor(y_pred=p, against=test, window=200).missing_labels == 2000


def test_the_monitor_keeps_the_tests_thresholds(rng, refusal):
    y, score = drawn(rng, 400, 0)[0], rng.random((400, 3))
    test = te.evaluate(y, y_score=score, threshold=[0.2, 0.5, 0.8])
    assert te.monitor(y, y_score=score, against=test).estimates[0].value == test["macro_f1"].value
    assert "differ in the threshold" in refusal(te.monitor, y, y_score=score, against=test, threshold=0.5)


@pytest.mark.parametrize("metric", ["macro_f1", "roc_auc"])
def test_a_contest(rng, write, as_json, command, metric):
    (y, p), ids = drawn(rng, 200, 0.2), range(200)
    write("solution.csv", id=ids, part=["public", "hidden"] * 100, **wide(y, "is_"))
    as_json(f"contest create race.db solution.csv --truth is_* --hidden part --metric {metric}")
    write("red.csv", id=ids, **wide(p))
    write("blue.csv", id=ids, **({"tags": cells(y)} if metric == "macro_f1" else wide(0.9 * y)))
    write("bad.csv", id=ids, **wide(np.where(np.arange(200)[:, None] == 7, np.nan, p)))
    assert "An entry needs one for every id" in command("contest submit race.db bad.csv --team red")[2]
    for team in ("red", "blue"):
        as_json(f"contest submit race.db {team}.csv --team {team}")
    expected = te.evaluate(y[1::2], p[1::2], y_score=p[1::2], metrics=metric)[metric].value
    assert [own["value"] for own in as_json("contest close race.db")["estimates"]] == pytest.approx(
        [1, expected]
    )


def test_files_join_by_id(rng, write, as_json):
    y, p = drawn(rng, 50, 0.2)
    write("truth.csv", id=range(50), **wide(y, "is_"))
    write("model.csv", id=range(50)[::-1], **wide(p[::-1], "p_"))
    result = as_json("evaluate model.csv --truth-file truth.csv --truth is_* --pred p_* --out page.html")
    assert result["estimates"][0]["value"] == pytest.approx(f1_score(y, p, average="macro"))


def test_other_tasks_are_taken_or_refused_in_words(write, command, refusal):
    tags, run = [["B-X", "O"], ["O"]] * 50, {f"q{i}": ["a", "b"] for i in range(100)}
    for task, truth, output in [
        ("spans", tags, tags),
        ("retrieval", {query: {"a": 1} for query in run}, run),
    ]:
        test = te.evaluate(truth, output, task=task)
        assert not te.monitor(truth, output, against=test, window=50).alarm
        assert te.monitor(y_pred=output, against=test, window=50).missing_labels == 100
    write("solution.csv", id=range(4), y=["O"] * 4)
    assert "cannot take the task 'spans'" in command("contest create c.db solution.csv --metric span_f1")[2]
    assert "cannot be fitted for the task 'spans'" in refusal(
        te.cross_validate, "tree", X, Y, metrics="span_f1"
    )
