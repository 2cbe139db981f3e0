"""Missing predictions and marks in arrays and tables: counted as wrong, or set against the candidate."""

import numpy as np
import pytest
from sklearn.metrics import accuracy_score

import trueerror as te
from trueerror.cli.main import run

NAN = float("nan")
OLD, NEW = [1] * 80 + [0] * 20, [NAN] * 70 + [1] * 30


@pytest.mark.parametrize(
    ("grades", "metric", "expected"),
    [
        ([1, 1, 0, None], "mean", 0.5),
        (["C", "", "P", "C"], "mean", 0.625),
        ([5, 4, NAN, 2], "mean", 3),
        ([5, 4, NAN, 3], "mean:low=0,high=10", 3),
        ([5, 4, NAN, 1], "mean:low=0,high=10,better=lower", 5),
        ([23, 1, NAN, 0], "mean", 6),
    ],
)
def test_a_missing_grade_is_the_scales_worst(grades, metric, expected):
    result = te.evaluate(grades=grades, metrics=metric, missing="wrong")
    assert (result.estimates[0].value, result.data.rows) == (pytest.approx(expected), 4)
    assert "missing-counted-wrong" in [finding.code for finding in result.findings]


@pytest.mark.parametrize(
    ("truth", "predicted", "expected"),
    [
        ([1, 0, 1, 0], [1, NAN, NAN, 0], {"accuracy": 0.5, "precision": 0.5, "recall": 0.5}),
        (list("abcabc"), ["a", "b", None, "a", None, None], {"accuracy": 0.5, "balanced_accuracy": 0.5}),
    ],
)
def test_a_missing_class_is_a_miss(truth, predicted, expected):
    result = te.evaluate(truth, predicted, missing="wrong")
    assert {name: result[name].value for name in expected} == pytest.approx(expected)
    assert te.evaluate(truth, predicted, missing="wrong", metrics=accuracy_score).estimates[0].value == 0.5


def test_a_miss_is_the_costliest_class():
    costs = [[0, 9, 1], [1, 0, 1], [1, 1, 0]]
    assert te.evaluate([0, 1, 2], [None, 1, 2], costs=costs, missing="wrong")["cost"].value == 3


@pytest.mark.parametrize("scale", [1, 10])
def test_a_missing_score_ranks_as_badly_as_can_be(scale):
    result = te.evaluate([1, 1, 0, 0], y_score=np.array([0.9, NAN, 0.2, 0.4]) * scale, missing="wrong")
    assert result["roc_auc"].value == 0.5 and "log_loss" not in result


def test_missing_scores_for_several_classes():
    scores = [[0.8, 0.1, 0.1], [NAN] * 3, [0.1, 0.1, 0.8], [0.1, 0.8, 0.1]]
    result = te.evaluate(
        [0, 1, 2, 1], y_score=scores, metrics=["accuracy", "top_k_accuracy:k=2"], missing="wrong"
    )
    assert [estimate.value for estimate in result.estimates] == [0.75, 0.75]


def test_a_missing_text_is_empty():
    assert (
        te.evaluate(["a b", "c"], ["a b", None], metrics="exact_match", missing="wrong").estimates[0].value
        == 0.5
    )


def test_rows_of_no_weight_and_a_model_with_no_marks():
    grades = {"a": [1, NAN, NAN, 1], "b": [NAN] * 4}
    race = te.compare(grades=grades, sample_weight=[1, 0, 1, 2], missing="wrong")
    assert [race[name]["mean"].value for name in race] == [0.75, 0]


@pytest.mark.parametrize(
    "arguments",
    [
        {"y_true": [1.5, 2.5, 3.1], "y_pred": [1.4, NAN, 3.0]},
        {"y_true": [1, 0, 1], "y_score": [0.9, NAN, 0.8], "metrics": ["roc_auc", "log_loss"]},
        {"grades": [-1.5, NAN, -3.0], "metrics": "perplexity"},
        {"grades": [120, NAN, 700]},
        {"grades": [12, NAN, 23], "metrics": "mean:better=lower"},
    ],
)
def test_a_metric_with_no_worst_value_is_refused(arguments):
    with pytest.raises(te.InputError, match="no worst value"):
        te.evaluate(**arguments, missing="wrong")


@pytest.mark.parametrize("rule", ["wrong", "worst-case"])
def test_a_missing_truth_is_no_models_fault(rule):
    with pytest.raises(te.InputError, match="y_true has no value"):
        te.compare([1, NAN, 0], {"a": [1, 1, NAN], "b": [1, 0, 0]}, missing=rule)


def test_a_gate_on_arrays():
    grades = {"old": OLD, "new": NEW}
    with pytest.raises(te.InputError, match="no value in 70"):
        te.compare(grades=grades)
    with pytest.raises(AssertionError, match=r"undecided: new has no mark for 70 of 100 items.*-0\.50"):
        te.compare(grades=grades, missing="worst-case").require("better")
    dropped = te.compare(grades=grades, missing="drop")
    dropped.require("better")
    assert "unevenly: new has no mark for 70 of 100" in dropped.summary.splitlines()[0]


def test_rows_that_every_model_lacks_are_left_out_evenly():
    assert "uneven" not in te.compare(grades={"a": [1, 0, NAN], "b": [1, 1, NAN]}, missing="drop").summary


@pytest.mark.parametrize("seed", range(10))
def test_a_gate_that_passes_would_pass_on_the_worst_marks(seed):
    rng = np.random.default_rng(seed)
    old, new = (np.where(rng.random(120) < 0.01 * seed, NAN, rng.random(120) < p) for p in (0.5, 0.8))
    worst = te.compare(grades={"old": np.nan_to_num(old, nan=1), "new": np.nan_to_num(new, nan=0)})
    race = te.compare(grades={"old": old, "new": new}, missing="worst-case")
    assert (race.incomplete.worst_case if race.incomplete else race.differences) == worst.differences


@pytest.mark.parametrize(
    "columns", ["--grade old --grade new", "--truth y --pred p --pred q --metric accuracy"]
)
@pytest.mark.parametrize(
    ("flags", "code"), [("", 3), ("--missing wrong", 1), ("--missing drop", 0), ("--missing error", 2)]
)
def test_a_gate_on_a_table(tmp_path, columns, flags, code):
    lines = [
        f"{a},{b},{i % 2},{(i + 1 - a) % 2},{b and i % 2}"
        for i, (a, b) in enumerate(zip(OLD, [""] * 70 + [1] * 30, strict=True))
    ]
    (path := tmp_path / "marks.csv").write_text("\n".join(["old,new,y,p,q", *lines]))
    assert run(["compare", str(path), *columns.split(), "--require", "better", *flags.split()]) == code


def test_each_question_counts_once_however_often_it_was_asked():
    grades, ids = [1] + [0] * 9, ["a"] + ["b"] * 9
    assert te.evaluate(grades=grades, ids=ids)["mean"].value == pytest.approx(0.5)
    assert te.evaluate(grades=grades, ids=ids, groups=list("xyyyyyyyyy"))["mean"].value == pytest.approx(0.5)
    assert te.evaluate(grades=grades, ids=ids, sample_weight=[3] + [1] * 9)["mean"].value == pytest.approx(
        0.75
    )
    assert te.evaluate(grades=[1, NAN, 0, 0], ids=list("aabb"), missing="drop")["mean"].value == 0.5


def test_a_question_counts_once_in_each_slice():
    result = te.evaluate(grades=[1, 0, 1], ids=[0, 1, 0], by=["x", "x", "y"])
    assert [estimate.value for estimate in result.estimates] == pytest.approx([0.5, 0.5, 1])


@pytest.mark.parametrize(
    ("a", "metric", "said"),
    [
        ([120.0, 310.5], "mean", True),
        ([0.002, 0.004], "mean", True),
        ([2, 4], "mean", True),
        ([0, 1], "mean", False),
        ([0.3, 1], "mean", False),
        ([2, 4], "mean:low=1,high=5", False),
        ([120.0, 310.5], "mean:better=higher", False),
    ],
)
def test_the_first_line_says_when_higher_was_taken_as_better(a, metric, said):
    race = te.compare(grades={"cost_a": a * 20, "cost_b": a[::-1] * 20}, metrics=metric)
    assert ("Higher was taken as better" in race.summary.splitlines()[0]) == said
