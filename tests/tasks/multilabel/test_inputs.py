"""Every form of multi-label input gives the same scores, and what does not line up is named."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse

import trueerror as te

pytestmark = pytest.mark.usefixtures("in_scratch_folder")

NAMES = ["fever", "rash", "sore throat"]
_rng = np.random.default_rng(0)
Y = (_rng.random((40, 3)) < 0.4) * 1
SCORE = (0.3 * Y + 0.7 * _rng.random((40, 3))).round(2)
P = (SCORE >= 0.5) * 1


def lists(matrix):
    return [[name for name, mark in zip(NAMES, row, strict=True) if mark] for row in matrix]


def frame(matrix, prefix=""):
    return pd.DataFrame(matrix, columns=[prefix + name for name in NAMES])


def numbers(result):
    return np.array([(line.value, line.low, line.high) for line in result.estimates if line.class_ is None])


FORMS = {
    "booleans": lambda m: m.astype(bool),
    "floats": lambda m: np.asfortranarray(m, np.float32),
    "nested lists": lambda m: m.tolist(),
    "csr": sparse.csr_matrix,
    "coo": sparse.coo_array,
    "pandas": frame,
    "polars": lambda m: pl.DataFrame(m, schema=NAMES),
    "lists": lists,
    "sets": lambda m: [set(row) for row in lists(m)],
    "numbered sets": lambda m: [set(np.flatnonzero(row)) for row in m],
    "pandas lists": lambda m: pd.Series(lists(m)),
    "polars lists": lambda m: pl.Series(lists(m)),
    "text of lists": lambda m: [str(row) for row in lists(m)],
    "text of arrays": lambda m: [str(np.array(row)) for row in lists(m)],
}


@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
def test_each_form_is_recognised_and_scores_alike(form):
    result = te.evaluate(form(Y), form(P))
    assert result.data.task == "multilabel"
    np.testing.assert_allclose(numbers(result), numbers(te.evaluate(Y, P)))


def test_named_labels_pair_by_name_in_any_order():
    expected = te.evaluate(Y, P, classes=NAMES)
    for y, p in [(frame(Y), frame(P).iloc[:, ::-1]), (lists(Y), frame(P, "p_")), (frame(Y, "y_"), lists(P))]:
        result = te.evaluate(y, p)
        assert result.estimate("f1", class_="rash") == expected.estimate("f1", class_="rash")
        assert result.data.fingerprint == expected.data.fingerprint


@pytest.mark.parametrize("separator", ["|", ";", "; "])
@pytest.mark.parametrize("name", ["tags.csv", "tags.parquet", "tags.jsonl"])
def test_labels_in_a_cell(write, separator, name):
    write(
        name,
        id=range(40),
        y=[separator.join(row) for row in lists(Y)],
        p=[separator.join(row[::-1]) for row in lists(P)],
    )
    np.testing.assert_allclose(
        numbers(te.evaluate("y", "p", data=name, task="multilabel")), numbers(te.evaluate(Y, P))
    )


def test_lists_of_one_length_are_labels_unless_each_place_has_a_meaning():
    def task(y, p):
        return te.evaluate(y, p).data.task

    assert task([["a", "b"], ["b", "c"]], [["b", "a"], ["c", "b"]]) == "multilabel"
    assert task([[1, 2], [3, 4]], [[1], [3, 4]]) == "multilabel"
    assert task([["red", "big"], ["blue", "small"]], [["red", "big"], ["red", "big"]]) == "multiclass"
    assert task([["a", "b"], ["b", "c"]], [["a", "a"], ["b", "c"]]) == "multiclass"


def test_codes_stay_text():
    result = te.evaluate(["250|250.0", "007", "7"], ["250", "7", "7"], task="multilabel")
    assert set(result.data.classes) == {"250", "250.0", "007", "7"}


def test_patterns_pair_columns_by_what_the_star_matches(as_json):
    pd.concat([frame(Y, "true_"), frame(P, "a_").iloc[:, ::-1], frame(Y, "b_")], axis=1).to_csv("t.csv")
    race = as_json("compare t.csv --truth true_* --pred a_* --pred b_* --require better")
    assert race["estimates"][0]["value"] == pytest.approx(te.evaluate(Y, P)["macro_f1"].value)


def test_a_threshold_for_each_label():
    cuts = [0.3, 0.5, 0.7]
    expected = te.evaluate(Y, cuts <= SCORE, metrics="macro_f1")["macro_f1"].value
    for threshold in (cuts, np.array(cuts), dict(zip(NAMES[::-1], cuts[::-1], strict=True))):
        result = te.evaluate(frame(Y), y_score=SCORE.astype(np.float32), threshold=threshold)
        assert result["macro_f1"].value == pytest.approx(expected)
        assert result.settings["thresholds"] == dict(zip(NAMES, cuts, strict=True))
    assert te.evaluate(Y, y_score=sparse.csr_array(SCORE), threshold=cuts)["macro_f1"].value == expected


def test_the_command_takes_a_threshold_for_each_label(as_json, command):
    pd.concat([frame(Y, "true_"), frame(SCORE, "p_")], axis=1).to_csv("t.csv")
    line = "evaluate t.csv --truth true_* --score p_* --threshold"
    for text in ("0.3,0.5,0.7", "rash=0.5, sore throat=0.7, fever=0.3"):
        assert list(as_json(line, text)["settings"]["thresholds"].values()) == [0.3, 0.5, 0.7]
    for text in ("half", "", "rash=0.5,0.3,0.7", "rash=0.5,rash=0.3"):
        code, _, error = command(line, text)
        assert (code, "is not a number" in error) == (2, True)


def test_doubts_about_the_input_are_findings():
    def codes(*given, **options):
        return {finding.code for finding in te.evaluate(*given, **options, task="multilabel").findings}

    assert "labels-paired-in-order" in codes(frame(Y), pd.DataFrame(P, columns=list("xyz")))
    assert "one-label-per-row" in codes(["a,b", "b"], ["a", "b"])
    assert "labels-alike" in codes([["a"], ["b"]], [["A"], ["b"]])
    assert "threshold-out-of-range" in codes(Y, y_score=SCORE, threshold=50)
    assert not codes(frame(Y), frame(P))


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"y_true": Y, "y_pred": P[:, :2]}, "y_pred has 2 columns, but y_true has 3 labels"),
        ({"y_true": Y, "y_pred": P[1:]}, "40 rows, but y_pred has 39"),
        ({"y_true": Y, "y_pred": SCORE}, "give them as y_score"),
        ({"y_true": Y, "y_pred": 2 * P - 1}, "in row 1"),
        (
            {"y_true": [[0, 1, 1], [1, 1], [1, 0, 0]], "y_pred": P[:3], "task": "multilabel"},
            "2 values in row 2",
        ),
        ({"y_true": [["a"], "b"], "y_pred": [["a"], []], "task": "multilabel"}, "'b' in row 2"),
        ({"y_true": [["a"], ["a", "b"]], "y_pred": [["a"], None]}, "first in row 2"),
        ({"y_true": ["['a', 'b']", "['a"], "y_pred": ["a", "a"], "task": "multilabel"}, "in row 2"),
        ({"y_true": frame(Y), "y_pred": frame(P).iloc[:, 1:]}, "lacks 'fever'"),
        ({"y_true": frame(Y), "y_pred": [["rush"], *lists(P)[1:]]}, "'rush' in row 1"),
        ({"y_true": Y, "y_score": SCORE, "threshold": [0.5, 0.5]}, "2 values, but there are 3 labels"),
        ({"y_true": frame(Y), "y_score": SCORE, "threshold": {"rash": 0.5}}, "no value for 'fever'"),
        ({"y_true": Y, "y_score": 9 * SCORE, "metrics": "macro_f1"}, "not probabilities"),
        ({"y_true": Y, "y_pred": P, "metrics": "roc_auc"}, "needs a score for each label"),
        ({"y_true": [0, 1, 2], "y_pred": [0, 2, 2], "metrics": "samples_f1"}, "one class in each row"),
    ],
)
def test_bad_input_is_named(refusal, arguments, words):
    assert words in refusal(te.evaluate, **arguments)


def test_a_row_that_is_blank_in_every_cell_is_not_lost_silently(saved):
    for text, expected in {"y,p\na|b,a\n,\nb,b\n": True, "y,p\na|b,a\n,b\nb,b\n": False}.items():
        result = te.evaluate("y", "p", data=saved(text), task="multilabel")
        assert any("left out 1 blank line" in finding.message for finding in result.findings) is expected
