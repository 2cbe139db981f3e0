import math

import numpy as np
import pytest
from sklearn import metrics as sk

import trueerror as te


def from_counts(tp, fp, fn, tn):
    return np.repeat([1, 0, 1, 0], [tp, fp, fn, tn]), np.repeat([1, 1, 0, 0], [tp, fp, fn, tn])


@pytest.mark.parametrize(
    ("sizes", "expected"), [((300, 300), 0.5), ((400, 200), 2 / 3), ((400, 250, 350), 0.4)]
)
def test_majority_baseline(sizes, expected):
    truth = np.repeat(np.arange(len(sizes)), sizes)
    assert te.evaluate(truth, truth, metrics="accuracy").baselines[0].value == pytest.approx(expected)


def test_always_saying_no():
    result = te.evaluate(["no"] * 995 + ["yes"] * 5, ["no"] * 1000)
    assert (result["accuracy"].value, result["recall"].value) == (0.995, 0)
    assert math.isnan(result["precision"].value)
    assert "predicted positive" in result["precision"].undefined_because
    assert "does not beat" in result.summary
    assert {"no-better-than-baseline", "imbalance", "few-positives"} <= {f.code for f in result.findings}


def test_f1_is_the_harmonic_mean():
    result = te.evaluate(*from_counts(18, 2, 72, 100))
    assert [result[name].value for name in ("precision", "recall", "f1")] == pytest.approx(
        [0.9, 0.2, 0.327], abs=5e-4
    )


def test_five_numbers():
    result = te.evaluate(
        [2.25, 1.94, 3.43, 1.86, 1.94], [2.00, 2.14, 2.00, 1.90, 2.00], metrics=["mae", "mse", "rmse"]
    )
    assert [line.value for line in result.estimates] == pytest.approx([0.396, 0.4305, 0.656], abs=2e-4)


def test_mcc_on_many_rows():
    assert te.evaluate(*from_counts(60_000, 9_000, 11_000, 70_000))["mcc"].value == pytest.approx(
        0.7324533918
    )


def test_cost_stands_beside_doing_nothing_and_flagging_everyone():
    result = te.evaluate(*from_counts(30, 40, 10, 920), costs={"fn": 20, "fp": 1})
    assert result.metrics[0].name == "cost"
    assert result["cost"].value == pytest.approx(0.24)
    baselines = {line.model: line.value for line in result.baselines if line.metric == "cost"}
    assert baselines == pytest.approx({"flagging no one": 0.8, "flagging everyone": 0.96})
    assert result.verdict == "better"


def test_costs_by_class_name_and_with_a_positive_that_sorts_first():
    truth, pred = ["ill", "ill", "well", "well"], ["well", "ill", "ill", "ill"]
    for costs in ({"fn": 20, "fp": 1}, {"ill": {"well": 20}, "well": {"ill": 1}}, [[0, 20], [1, 0]]):
        assert te.evaluate(truth, pred, costs=costs, pos_label="ill")["cost"].value == 5.5


def test_r2_keeps_its_digits_in_slices_far_apart():
    rng = np.random.default_rng(0)
    part = np.repeat([0, 1], 50)
    truth = rng.standard_normal(100) + 1e9 * part
    pred = truth + 0.5 * rng.standard_normal(100)
    result = te.evaluate(truth, pred, by=part)
    for value in (0, 1):
        expected = sk.r2_score(truth[part == value], pred[part == value])
        assert result.estimate("r2", slice=value).value == pytest.approx(expected, rel=1e-6)


@pytest.mark.parametrize("scale", [1e-60, 1e60])
def test_intervals_scale_with_the_target(scale):
    truth, pred = np.random.default_rng(0).standard_normal((2, 50))
    plain, scaled = (
        te.evaluate(truth, pred)["rmse"],
        te.evaluate(truth * scale, pred * scale, task="regression")["rmse"],
    )
    assert (scaled.low / scale, scaled.high / scale) == pytest.approx((plain.low, plain.high))


def test_a_perfect_regression_has_no_upper_limit():
    line = te.evaluate([0.5, 1.5, 2.5], [0.5, 1.5, 2.5])["mae"]
    assert (line.value, line.low, line.high) == (0, 0, math.inf)


def test_tied_classes_share_the_top_places():
    scores = np.full((6, 3), 1 / 3)
    assert te.evaluate(
        [0, 0, 0, 0, 1, 2], y_score=scores, metrics="top_k_accuracy"
    ).estimate().value == pytest.approx(2 / 3)


@pytest.mark.parametrize(
    ("asked", "name"),
    [("sensitivity", "recall"), ("AUC", "roc_auc"), ("neg_log_loss", "log_loss"), ("f1_macro", "macro_f1"),
     ("f2", "fbeta:beta=2"), ("fbeta: beta = 2.0", "fbeta:beta=2"), ("accuracy_score", "accuracy")],
)  # fmt: skip
def test_other_spellings_of_a_metric(asked, name):
    result = te.evaluate([0, 1, 1, 0], y_score=[0.1, 0.7, 0.4, 0.6], metrics=asked)
    assert result[asked].metric == result[name].metric == name


@pytest.mark.parametrize(
    ("arguments", "mentions"),
    [
        ({"metrics": "acuracy"}, "Did you mean 'accuracy'"),
        ({"metrics": "fbeta:b=2"}, "It takes 'beta'"),
        ({"metrics": "fbeta:beta=-1"}, "above 0"),
        ({"metrics": ["f1", "mae"]}, "different tasks"),
        ({"metrics": "roc_auc"}, "y_score"),
        ({"metrics": "cost"}, "costs="),
        ({"metrics": []}, "is empty"),
        ({"metrics": "adjusted_r2"}, "features"),
        ({"costs": {"fn": 20}}, "Give fn"),
        ({"costs": [[0, 1, 2]]}, "shape"),
        ({"costs": {"fn": "a lot", "fp": 1}}, "numbers"),
        ({"level": 95}, "write 0.95"),
        ({"method": "wilsen"}, "Did you mean 'wilson'"),
        ({"method": "mcnemar"}, "compares two models"),
        ({"method": "delong"}, "does not apply"),
    ],
)
def test_bad_arguments_name_the_way_out(arguments, mentions):
    with pytest.raises(te.InputError, match=mentions):
        te.evaluate([0, 1, 1, 0], [0, 1, 0, 0], **arguments)


def test_a_metric_of_one_class_needs_to_know_which():
    truth, pred = list("abcabc"), list("abcaab")
    with pytest.raises(te.InputError, match="macro_f1"):
        te.evaluate(truth, pred, metrics="f1")
    assert te.evaluate(truth, pred, metrics="f1", pos_label="a")["f1"].value == pytest.approx(0.8)
