"""Confidences, labelled scores, padding, and other columns that are not what they seem."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.special import softmax
from sklearn.metrics import roc_auc_score

import trueerror as te

pytestmark = pytest.mark.usefixtures("in_scratch_folder")

RNG = np.random.default_rng(1)
Y = RNG.integers(0, 2, 80)
P = softmax(1.5 * np.eye(2)[Y] + RNG.normal(size=(80, 2)), axis=1)[:, 1]
SURE, CALLED, BINARY_AUC = np.maximum(P, 1 - P), (P > 0.5).astype(int), pytest.approx(roc_auc_score(Y, P))
CLASS = RNG.integers(0, 3, 80)
LOGITS = 2 * np.eye(3)[CLASS] + RNG.normal(size=(80, 3))
PROBA = softmax(LOGITS, axis=1)
AUC = pytest.approx(roc_auc_score(CLASS, PROBA, multi_class="ovr"))
TREES = np.array(["oak", "elm", "ash"])


def said(result, code):
    return " ".join(finding.message for finding in result.findings if finding.code == code)


def aucs(result):
    return [
        own["value"] for own in result["estimates"] if own["metric"] == "roc_auc" and not own.get("class")
    ]


def test_confidence_gives_the_scores_of_two_classes():
    for positive in (0, 1):
        assert te.evaluate(Y, CALLED, confidence=SURE, pos_label=positive)["roc_auc"].value == BINARY_AUC
    race = te.compare(Y, {"a": CALLED, "b": 1 - CALLED}, confidence={"b": SURE, "a": SURE})
    assert aucs(race.to_dict()) == [BINARY_AUC, pytest.approx(1 - roc_auc_score(Y, P))]


def test_confidence_in_files(as_json, write):
    for name in ("a.csv", "b.csv"):
        write(name, y=Y, pred=CALLED, score=SURE, other=CALLED, sure=SURE)
    assert aucs(as_json("evaluate a.csv --confidence score")) == [BINARY_AUC]
    for line in (
        "a.csv --truth y --pred pred --pred other --confidence score --confidence sure",
        "a.csv b.csv --truth y --pred pred --confidence score",
        "a.csv b.csv --confidence score",
    ):
        assert aucs(as_json(f"compare {line}")) == [BINARY_AUC] * 2, line


def test_confidence_is_not_taken_for_a_score(refusal):
    assert "confidence=" in refusal(te.evaluate, Y, CALLED, y_score=SURE)
    assert said(te.evaluate(Y, y_score=SURE), "confidence-as-score")
    assert not said(te.evaluate(Y, y_score=P), "confidence-as-score")
    assert said(te.evaluate(CLASS, PROBA.argmax(1), confidence=PROBA.max(1)), "confidence-unused")


def test_score_labels_in_each_row_or_for_all(as_json):
    order = RNG.permuted(np.tile(np.arange(3), (80, 1)), axis=1)
    scores, labels = np.take_along_axis(PROBA, order, axis=1), TREES[order]
    for given in (labels, labels.tolist(), pd.Series(labels.tolist())):
        assert te.evaluate(TREES[CLASS], y_score=scores, score_labels=given)["roc_auc"].value == AUC
    assert te.evaluate(TREES[CLASS], y_score=PROBA, score_labels=list(TREES))["roc_auc"].value == AUC
    assert te.evaluate(CLASS, y_score=scores, score_labels=order)["roc_auc"].value == AUC
    assert (
        aucs(te.compare(TREES[CLASS], y_score={"a": PROBA, "b": PROBA}, score_labels=TREES).to_dict())
        == [AUC] * 2
    )
    frame = pd.DataFrame(
        {"y": TREES[CLASS], "a": scores.tolist(), "b": scores.tolist(), "names": labels.tolist()}
    )
    frame.to_csv("a.csv", index=False)
    frame.to_parquet("b.parquet")
    for line in ("a.csv --score a --score b", "b.parquet --score a --score b"):
        assert aucs(as_json(f"compare {line} --truth y --score-labels names")) == [AUC] * 2, line
    assert aucs(as_json("compare a.csv b.parquet --truth y --score a --score-labels names")) == [AUC] * 2


@pytest.mark.parametrize("mark", [-100, 255, ".a"])
def test_padding_is_pointed_out_or_left_out(mark):
    truth, pred = [mark] * 20 + CLASS.tolist(), [0] * 20 + PROBA.argmax(1).tolist()
    assert f"--ignore {mark}" in said(te.evaluate(truth, pred), "padding-label")
    result = te.evaluate(truth, [None] * 20 + pred[20:], ignore=mark)
    assert "20 of 100 rows" in said(result, "rows-ignored")
    assert result.estimates == te.evaluate(CLASS, PROBA.argmax(1)).estimates
    assert not said(te.evaluate(Y * 255, CALLED * 255), "padding-label")


def test_ignore_in_amounts_and_comparisons(as_json, write):
    write("a.csv", y=np.r_[-999, -9, P], a=np.r_[0, 0, SURE], b=np.r_[0, 0, P])
    result = as_json("compare a.csv --truth y --pred a --pred b --metric mae --ignore -999,-9")
    assert [own["value"] for own in result["estimates"]] == pytest.approx([np.abs(P - SURE).mean(), 0])


@pytest.mark.parametrize("written", ["(100)", "100-", "-100,00"])
def test_ignored_numbers_as_spreadsheets_write_them(written):
    Path("a.csv").write_text(f"y;p\n{written};1\n" + "1;1\n0;0\n" * 5)
    assert te.evaluate("y", "p", data="a.csv", ignore=-100)["accuracy"].value == 1


def test_the_monitor_takes_confidences_and_ignored_rows():
    test, days = te.evaluate(Y, CALLED, confidence=SURE), np.arange(80).astype("datetime64[D]")
    truth, kept = np.where(np.arange(80) % 8, Y, -100), np.arange(80) % 8 > 0
    result = te.monitor(truth, CALLED, confidence=SURE, ignore=-100, against=test, time=days, window="40d")
    by_hand = te.monitor(Y[kept], CALLED[kept], y_score=P[kept], against=test, time=days[kept], window="40d")
    assert aucs(result.to_dict()) == pytest.approx(aucs(by_hand.to_dict()))
    assert aucs(result.to_dict())
    assert "10 of 80 rows" in said(result, "rows-ignored")


def test_large_tables_agree_on_ignored_rows_and_confidences():
    dask = pytest.importorskip("dask.dataframe")
    frame = pd.DataFrame(
        {"y": np.r_[[-100] * 40, Y], "pred": np.r_[Y[:40], CALLED], "sure": np.r_[SURE[:40], SURE]}
    )
    result = te.evaluate("y", "pred", confidence="sure", ignore=-100, data=dask.from_pandas(frame, 3))
    assert result["roc_auc"].value == BINARY_AUC
    assert "40 of 120 rows" in said(result, "rows-ignored")
    assert not said(result, "read-whole")


def test_unnamed_columns_follow_scikit_learns_order():
    numbers = np.arange(66) % 11 + 1
    for truth in (numbers, numbers.astype(str), pd.Series(numbers.astype(str), dtype="category")):
        scores = (np.asarray(truth)[:, None] == np.unique(np.asarray(truth))) * 0.89 + 0.01
        for form in (np.asarray, pd.DataFrame):
            assert te.evaluate(truth, y_score=form(scores), metrics="roc_auc")["roc_auc"].value == 1
    # A file does not say that its digits were text.
    assert said(te.evaluate(numbers, y_score=scores), "score-order")


def test_logits_of_many_classes_get_a_word_about_softmax():
    assert "softmax" in said(te.evaluate(CLASS, y_score=LOGITS), "logits")
    for scores in (PROBA, np.log(PROBA)):
        assert not said(te.evaluate(CLASS, y_score=scores), "logits")


@pytest.mark.parametrize("name", ["rowIndex", ".row", "row_ids", "row_index"])
def test_rows_repeated_by_resampling(name):
    data = {"id": [f"Fold{i % 10}" for i in range(160)], name: [*range(80)] * 2, "y": [*Y] * 2, "p": [*P] * 2}
    assert f"--groups {name}" in said(te.evaluate("y", y_score="p", data=data), "repeated-ids")


def test_a_pattern_leaves_out_columns_with_another_role(as_json, write):
    scores = {f"p_{tree}": PROBA[:, i] for i, tree in enumerate(TREES)}
    write("a.csv", p_true=TREES[CLASS], p_class=TREES[PROBA.argmax(1)], **scores)
    write("b.csv", p_class=TREES[PROBA.argmax(1)], **scores)
    for files in ("a.csv", "b.csv --truth-file a.csv"):
        assert aucs(as_json(f"evaluate {files} --truth p_true --pred p_class --score p_*")) == [AUC]


def test_shuffled_series_in_a_mapping_are_refused(refusal):
    scores = {0: pd.Series(1 - P), 1: pd.Series(P)}
    shuffled = {name: own.sample(frac=1, random_state=0) for name, own in scores.items()}
    assert te.evaluate(pd.Series(Y), y_score=scores)["roc_auc"].value == BINARY_AUC
    assert "another order" in refusal(te.evaluate, pd.Series(Y), y_score=shuffled)
    assert "another order" in refusal(
        te.evaluate, "y", y_score="p", data={"y": pd.Series(Y), "p": shuffled[1]}
    )


def test_a_frames_numbered_column_names_no_class():
    assert te.evaluate(Y, y_score=pd.DataFrame(P)[0])["roc_auc"].value == BINARY_AUC
    for truth in (Y + 1, Y + 2):
        numbered = te.evaluate(truth, y_score=pd.Series(P, name=2))
        assert numbered["roc_auc"].value == te.evaluate(truth, y_score=P)["roc_auc"].value


def test_an_empty_reference_is_silence_to_error_rates(refusal):
    references, heard = ["a b c d", "", "e f"], ["a b c", "x y", "e f"]
    result = te.evaluate(references, heard, metrics="wer")
    assert result["wer"].value == pytest.approx(3 / 6)
    assert "counts as inserted" in said(result, "blank-references")
    assert "empty reference" in refusal(te.evaluate, references, heard, metrics="bleu")


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"confidence": SURE}, "goes with y_pred="),
        ({"y_pred": CALLED, "y_score": P, "confidence": SURE}, "in place of y_score="),
        ({"y_pred": CALLED, "confidence": SURE * 100}, "Divide percentages"),
        ({"y_pred": CALLED, "confidence": SURE, "metrics": "mae"}, "confidence="),
        ({"y_pred": CALLED, "score_labels": [0, 1]}, "y_score="),
        ({"y_score": np.c_[1 - P, P], "score_labels": [0, 1, 2]}, "3 labels"),
        ({"y_pred": CALLED, "ignore": [0, 1]}, "nothing left"),
    ],
)
def test_arguments_that_do_not_go_together(arguments, words, refusal):
    assert words in refusal(te.evaluate, Y, **arguments)
