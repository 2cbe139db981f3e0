import numpy as np
import pandas as pd
import polars as pl
import pytest

from trueerror.data.request import Output, Request
from trueerror.tasks.prepare import prepare


def rows(dataset):
    return next(iter(dataset.models.values()))


def said(dataset):
    return {finding.code: finding.severity for finding in dataset.findings}


def positive(dataset):
    return dataset.schema.classes[dataset.schema.positive]


@pytest.mark.parametrize(
    "pred",
    [
        ["1", "0"],
        [1.0, 0.0],
        [True, False],
        ["TRUE", "false"],
        [" 1.00", "0.0"],
        ["1,0", "0,0"],
        ["1.0e+00", "-0.0"],
    ],
)
def test_spellings_of_a_number_are_one_class(one, pred):
    dataset = one([1, 0], pred)
    assert (dataset.schema.classes, dataset.schema.labels, said(dataset)) == (("0", "1"), (0, 1), {})
    assert rows(dataset).pred.tolist() == [1, 0]


@pytest.mark.parametrize(
    ("labels", "classes"),
    [
        (["011", "11", "0011"], ("0011", "011", "11")),
        ([10, 9, -1], ("-1", "9", "10")),
        (["10", "9", "-1"], ("-1", "9", "10")),
        (["None", "Mild", "Severe"], ("Mild", "None", "Severe")),
        ([True, False], ("False", "True")),
        ([1, "1.0", True, 0], ("0", "1")),
        (["caf\u00e9", "cafe\u0301 ", "tea", "x"], ("café", "tea", "x")),
        (["A", "A*", "<s>", "</s>"], ("</s>", "<s>", "A", "A*")),
        (["1E3", "1000", "2"], ("1000", "1E3", "2")),
    ],
)
def test_class_names(one, labels, classes):
    dataset = one(labels, labels)
    assert (dataset.schema.classes, said(dataset)) == (classes, {})


@pytest.mark.parametrize(
    "spelling",
    [
        "new york",
        "New  York",
        "Ｎew York",
        "New\u00a0York",
        "New York.",
        "**New York**",
        "'New York'",
        "<b>New York</b>&nbsp;",
        "\x1b[32mNew York\x1b[0m",
    ],
)
def test_near_spellings_are_merged_aloud(one, spelling):
    dataset = one(["New York", "Oslo", "Rome"], [spelling, "Oslo", "Rome"])
    assert (rows(dataset).pred.tolist(), said(dataset)) == ([0, 1, 2], {"labels-alike": "warning"})


def test_listed_classes_stay_apart_and_in_order(one, refusal):
    dataset = one(["a", "A", "NA"], ["A", "A", "a"], classes=["a", "NA", "A"])
    assert (rows(dataset).truth.tolist(), said(dataset)) == ([0, 2, 1], {})
    assert len(rows(one(["1", "2", "None"], [1, 2, 2], classes=["None", 1, 2]))) == 3
    assert "'c' in row 2" in refusal(one, ["a", "c"], ["a", "b"], classes=["a", "b"])
    assert "once each" in refusal(one, [0, 1], [0, 1], classes=[0, 1, 1.0])


def test_doubtful_input_is_pointed_out(one):
    assert said(one(["0", "1", "1", "see note"], [0, 1, 1, 1])) == {"odd-label": "warning"}
    assert said(one(["a", "b", "NA"], ["a", "b", "b"])) == {"odd-label": "note"}
    assert said(one([0, 1], y_score=[0.1, 0.9], threshold=50)) == {"threshold-out-of-range": "warning"}
    ids = [f"u{i}" for i in range(30)]
    assert said(one(ids, ids)) == {"one-row-per-class": "warning"}


def test_predictions_outside_the_truth(one, refusal):
    assert "no prediction could be right" in refusal(one, ["yes", "no"], [1, 0])
    assert said(one([0, 1], [1, 2])) == {"class-only-predicted": "warning"}
    assert said(one([0, 0], [1, 1])) == {}


@pytest.mark.parametrize(
    ("truth", "more", "classes", "expected", "findings"),
    [
        (["Yes", "No"], {}, ("No", "Yes"), "Yes", {}),
        ([-1, 1], {}, ("-1", "1"), "1", {}),
        ([1, 2], {}, ("1", "2"), "1", {"positive-assumed": "note"}),
        (["ham", "spam"], {}, ("ham", "spam"), "spam", {"positive-assumed": "note"}),
        (
            ["ham", "spam"],
            {"classes": ["spam", "ham"]},
            ("spam", "ham"),
            "spam",
            {"positive-assumed": "note"},
        ),
        (["ham", "spam"], {"pos_label": "Ham"}, ("ham", "spam"), "ham", {}),
        ([True, False], {"pos_label": "0"}, ("False", "True"), "False", {}),
        ([0, 0], {}, ("0", "1"), "1", {}),
        ([1, 1], {"pos_label": 1}, ("0", "1"), "1", {}),
        ([False, False], {"pos_label": 1}, ("False", "True"), "True", {}),
        (["NO", "NO"], {}, ("NO", "YES"), "YES", {}),
        (["ham", "ham"], {"pos_label": "spam"}, ("ham", "spam"), "spam", {}),
        (["ham", "ham"], {}, ("ham", "not ham"), "ham", {"positive-assumed": "note"}),
    ],
)
def test_positive_class(one, truth, more, classes, expected, findings):
    dataset = one(truth, truth, **more)
    assert (dataset.schema.classes, positive(dataset), said(dataset)) == (classes, expected, findings)


def test_positive_must_be_a_class(one, refusal):
    assert "Did you mean 'spam'" in refusal(one, ["ham", "spam"], ["ham", "ham"], pos_label="spm")


@pytest.mark.parametrize(
    ("truth", "column", "more", "expected", "findings"),
    [
        ([0, 1], "p_1", {}, "1", {}),
        ([0, 1], "p_0", {}, "0", {"positive-assumed": "warning"}),
        ([0, 1], "p_0", {"pos_label": 1}, "1", {"score-names-other-class": "warning"}),
        ([0, 1], "model_0", {}, "1", {}),
        (["cat", "dog"], "P(cat)", {}, "cat", {"positive-assumed": "note"}),
        (["cat", "dog"], "cat_prob", {}, "cat", {"positive-assumed": "note"}),
        (["cat", "dog"], "p_not_cat", {}, "dog", {"positive-assumed": "warning"}),
        (["no", "yes"], "no_show_risk", {}, "yes", {}),
    ],
)
def test_score_column_named_after_a_class(one, truth, column, more, expected, findings):
    dataset = one(truth, y_score=pl.Series(column, [0.9, 0.1]), **more)
    assert (positive(dataset), said(dataset)) == (expected, findings)
    assert dataset.schema.classes[rows(dataset).pred[0]] == expected


@pytest.mark.parametrize("spelling", ["{}", "p_{}", "{}_prob", "P({})"])
def test_score_columns_are_matched_by_name(one, spelling):
    scores = {spelling.format(name): [p, p] for name, p in [("cow", 0.5), ("CAT", 0.3), ("car", 0.2)]}
    dataset = one(["cat", "car"], y_score=pd.DataFrame(scores))
    assert dataset.schema.classes == ("car", "cat", "cow")
    assert (rows(dataset).score[0].tolist(), rows(dataset).pred.tolist()) == ([0.2, 0.3, 0.5], [2, 2])
    assert said(dataset) == {"class-only-predicted": "note"}


@pytest.mark.parametrize(
    "make", [np.array, list, pd.DataFrame, lambda m: pl.DataFrame(np.array(m)), pd.Series, pl.Series]
)
def test_a_bare_matrix_follows_the_classes(one, refusal, make):
    matrix = make([[0.5, 0.3, 0.2]] * 4)
    assert rows(one([10, 2, 1, 1], y_score=matrix)).pred.tolist() == [0] * 4
    ordered = one(list("abcc"), y_score=matrix, classes=list("cab"))
    assert (ordered.schema.classes, rows(ordered).truth.tolist()) == (("c", "a", "b"), [1, 2, 0, 0])
    assert "--classes" in refusal(one, [0, 1, 1, 1], y_score=matrix)


def test_score_columns_that_name_no_class(one, refusal):
    data = {"y": [0, 1, 2], "p_1": [0.2] * 3, "p_2": [0.3] * 3, "p_3": [0.5] * 3}
    assert "cannot be matched" in refusal(one, "y", y_score="p_*", data=data)
    assert "one column" in refusal(one, "y", y_score="p_1", data=data)
    assert rows(one("y", y_score="p_*", data=data, classes=[0, 1, 2])).score[0].tolist() == [0.2, 0.3, 0.5]


def test_two_columns_give_the_positive_one(one):
    dataset = one(["a", "b"], y_score=[[0.8, 0.2], [0.4, 0.6]], pos_label="a")
    assert (rows(dataset).score.tolist(), rows(dataset).pred.tolist()) == ([0.8, 0.4], [0, 1])


@pytest.mark.parametrize(
    ("scores", "expected"),
    [
        ([-1e-6, 1.00001], True),
        ([0.2, 1.1], False),
        ([[0.33, 0.33, 0.33]] * 2, True),
        ([[0.17] * 6] * 2, True),
        ([[0.9, 0.8, 0.1]] * 2, False),
    ],
)
def test_probabilities(one, scores, expected):
    classes = range(np.shape(scores)[-1])
    found = rows(one([0, 1], y_score=scores, classes=classes))
    assert (found.probabilities, found.score.tolist()) == (expected, scores)


def test_logits_are_cut_only_at_a_given_threshold(one):
    assert len(rows(one([0, 1], y_score=[-2, 3])).pred) == 0
    cut = one([0, 1], y_score=[-2, 0], threshold=0)
    assert (rows(cut).pred.tolist(), cut.threshold) == ([0, 1], 0)
    mixed = prepare(Request({"a": Output(y_score=[0.1, 0.9]), "b": Output(y_score=[-2, 3])}, [0, 1]))
    assert [len(model.pred) for model in mixed.models.values()] == [0, 0]
