"""One-hot truth, and masks, horizons and several outputs."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse
from scipy.special import softmax
from sklearn.metrics import roc_auc_score

import trueerror as te

pytestmark = pytest.mark.usefixtures("in_scratch_folder")

RNG = np.random.default_rng(0)
CLASS = RNG.integers(0, 3, 60)
HOT = np.eye(3)[CLASS]
PROBA = softmax(HOT + RNG.normal(size=HOT.shape), axis=1)
AUC = pytest.approx(roc_auc_score(CLASS, PROBA, multi_class="ovr"))
ACCURACY = pytest.approx(np.mean(PROBA.argmax(1) == CLASS))
AMOUNT = RNG.normal(size=(40, 3)).round(3)
FORECAST = (AMOUNT + RNG.normal(size=(40, 1)) + RNG.normal(size=(40, 3))).round(3)
MAE = pytest.approx(np.abs(AMOUNT - FORECAST).mean())
MASK = RNG.integers(0, 3, (8, 4, 5))
SOFT = softmax(np.eye(3)[MASK] + RNG.normal(size=(8, 4, 5, 3)), axis=-1)
PETS = ["dog", "cat", "bird"]
FORMS = {
    "array": np.asarray,
    "lists": np.ndarray.tolist,
    "arrays": list,
    "frame": pd.DataFrame,
    "polars": pl.DataFrame,
    "cells": lambda values: pd.Series(list(values)),
    "polars cells": lambda values: pl.Series(values.tolist()),
}


def codes(result):
    return {finding.code for finding in result.findings}


def limits(result, metric):
    return pytest.approx((result[metric].value, result[metric].low, result[metric].high))


@pytest.mark.parametrize("form", [*FORMS.values(), sparse.csr_array], ids=[*FORMS, "sparse"])
def test_one_hot_truth(form):
    result = te.evaluate(form(HOT), y_score=PROBA)
    assert result["roc_auc"].value == AUC
    assert "one-hot" in codes(result)
    for pred in (PROBA.argmax(1), form(np.eye(3)[PROBA.argmax(1)])):
        assert te.evaluate(form(HOT), pred)["accuracy"].value == ACCURACY


def test_one_hot_columns_keep_their_order_and_names():
    truth = pd.DataFrame(HOT.astype(bool), columns=[f"is_{pet}" for pet in PETS])
    named = pd.DataFrame(PROBA, columns=[f"p_{pet}" for pet in PETS])
    for scores in (PROBA, named, named.iloc[:, ::-1]):
        assert te.evaluate(truth, y_score=scores)["roc_auc"].value == AUC
    pets = np.array(PETS)[PROBA.argmax(1)]
    assert te.evaluate(truth, pets)["accuracy"].value == ACCURACY
    assert te.evaluate(HOT, pets, y_score=PROBA, classes=PETS)["roc_auc"].value == AUC


def test_a_one_hot_class_may_have_no_rows():
    seen = CLASS != 1
    result = te.evaluate(HOT[seen], y_score=PROBA[seen], metrics="log_loss")
    assert result["log_loss"].value == pytest.approx(-np.log(PROBA[seen, CLASS[seen]]).mean())


def test_a_one_hot_row_may_be_missing():
    for truth in (np.vstack([HOT, [np.nan] * 3]), [*HOT.tolist(), None]):
        assert (
            te.evaluate(truth, y_score=np.vstack([PROBA, PROBA[0]]), missing="drop")["roc_auc"].value == AUC
        )


def test_masks_in_json(as_json):
    pd.DataFrame({"y": MASK.tolist(), "p": SOFT.argmax(-1).tolist()}).to_json(
        "m.jsonl", orient="records", lines=True
    )
    result = as_json("evaluate m.jsonl --truth y --pred p --metric accuracy")
    assert result["estimates"][0]["value"] == pytest.approx(np.mean(SOFT.argmax(-1) == MASK))


def test_a_metric_or_the_task_overrules_one_hot():
    assert te.evaluate(HOT, PROBA, metrics="mse")["mse"].value == pytest.approx(np.mean((HOT - PROBA) ** 2))
    cells = te.evaluate(HOT, PROBA > 0.5, task="binary")
    assert cells["accuracy"].value == pytest.approx(np.mean((PROBA > 0.5) == HOT))


def test_one_hot_in_files(as_json):
    frame = pd.DataFrame(np.c_[HOT, PROBA], columns=[f"{kind}_{pet}" for kind in "yp" for pet in PETS])
    frame.to_csv("wide.csv", index=False)
    pd.DataFrame({"y": HOT.astype(int).tolist(), "p": PROBA.tolist()}).to_csv("cells.csv", index=False)
    pd.DataFrame({"y": HOT.tolist(), "p": PROBA.tolist()}).to_json(
        "cells.jsonl", orient="records", lines=True
    )
    np.save("truth.npy", HOT)
    np.save("scores.npy", PROBA)
    for line in (
        "wide.csv --truth y_* --score p_*",
        "cells.csv --truth y --score p",
        "cells.jsonl --truth y --score p",
        "scores.npy --truth-file truth.npy",
    ):
        assert as_json(f"evaluate {line}")["estimates"][0]["value"] == AUC, line


@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
def test_horizons_are_flattened_with_the_row_as_the_group(form):
    by_hand = te.evaluate(AMOUNT.ravel(), FORECAST.ravel(), groups=np.arange(40).repeat(3), metrics="mae")
    result = te.evaluate(form(AMOUNT), form(FORECAST), metrics="mae")
    assert (result["mae"].value, result["mae"].low, result["mae"].high) == limits(by_hand, "mae")
    assert "flattened" in codes(result)


def test_other_columns_have_a_value_for_each_row_or_for_each_value():
    site, weight, step = np.arange(40) // 2, RNG.uniform(1, 2, 40), np.tile([1, 2, 3], (40, 1))
    result = te.evaluate(AMOUNT, FORECAST, groups=site, sample_weight=weight, by=step, ids=np.arange(40))
    by_hand = te.evaluate(
        AMOUNT.ravel(),
        FORECAST.ravel(),
        groups=site.repeat(3),
        sample_weight=weight.repeat(3),
        by=step.ravel(),
    )
    assert result.estimates == by_hand.estimates


def test_horizons_in_a_series():
    by_hand = te.evaluate(AMOUNT.ravel(), FORECAST.ravel(), time=np.arange(40).repeat(3))
    assert te.evaluate(AMOUNT, FORECAST, time=np.arange(40)).estimates == by_hand.estimates


def test_outputs_of_one_name_are_paired_by_it():
    truth, pred = (pd.DataFrame(values, columns=list("abc")) for values in (AMOUNT, FORECAST))
    assert te.evaluate(truth, pred[list("cab")], metrics="mae")["mae"].value == MAE


def test_horizons_in_files(as_json):
    frame = pd.DataFrame(
        np.c_[AMOUNT, FORECAST], columns=[f"{kind}{step}" for kind in "yp" for step in "123"]
    )
    frame.to_csv("wide.csv", index=False)
    frame.iloc[:, :3].to_csv("truth.csv", index=False)
    frame.iloc[:, 3:].to_csv("pred.csv", index=False)
    pl.DataFrame({"y": AMOUNT.tolist(), "p": FORECAST.tolist()}).write_parquet("lists.parquet")
    np.save("truth.npy", AMOUNT)
    np.save("pred.npy", FORECAST)
    for line in (
        "wide.csv --truth y* --pred p*",
        "pred.csv --truth-file truth.csv --truth y* --pred p*",
        "lists.parquet --truth y --pred p",
        "pred.npy --truth-file truth.npy",
    ):
        assert as_json(f"evaluate {line} --metric mae")["estimates"][0]["value"] == MAE, line


def test_masks_with_scores_for_each_class():
    auc = pytest.approx(roc_auc_score(MASK.ravel(), SOFT.reshape(-1, 3), multi_class="ovr"))
    for truth in (MASK, MASK[:, None], np.eye(3)[MASK]):
        assert te.evaluate(truth, y_score=SOFT)["roc_auc"].value == auc
    assert te.evaluate(MASK, y_score=np.moveaxis(SOFT, -1, 1))["roc_auc"].value == auc
    # Three classes on three by three pixels: only the sums tell the axes apart.
    small, soft = MASK[:, :3, :3], SOFT[:, :3, :3]
    assert (
        te.evaluate(small, y_score=np.moveaxis(soft, -1, 1)).estimates
        == te.evaluate(small, y_score=soft).estimates
    )


def test_masks_of_different_sizes_and_padding():
    truth, pred = ([mask[: 2 + i % 3] for i, mask in enumerate(own)] for own in (MASK, SOFT.argmax(-1)))
    padded = np.array([np.pad(mask, ((0, 4 - len(mask)), (0, 0)), constant_values=255) for mask in truth])
    ragged = te.evaluate(truth, pred, metrics="accuracy")
    assert ragged["accuracy"].value == pytest.approx(np.mean(np.concatenate(truth) == np.concatenate(pred)))
    assert te.evaluate(padded, SOFT.argmax(-1), ignore=255, metrics="accuracy").estimates == ragged.estimates


def test_models_are_compared_on_masks():
    models = {"rough": SOFT.argmax(-1), "exact": MASK}
    assert te.compare(MASK, models, metrics="accuracy").difference("exact", "rough").verdict == "better"


def test_a_matrix_of_grades():
    marks = RNG.integers(0, 2, (40, 4))
    by_hand = te.evaluate(grades=marks.ravel(), groups=np.arange(40).repeat(4))
    found, expected = te.evaluate(grades=marks)["mean"], by_hand["mean"]
    assert (found.value, found.units) == (expected.value, expected.units)
    assert (found.low, found.high) == pytest.approx((expected.low, expected.high), abs=0.01)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"y_true": AMOUNT, "y_pred": FORECAST.T}, "has shape (40, 3), but y_pred has (3, 40)"),
        ({"y_true": AMOUNT, "y_pred": FORECAST[:, 0]}, "shape (40, 3)"),
        ({"y_true": AMOUNT, "y_pred": FORECAST, "groups": [1, 2, 3]}, "groups has 3 rows"),
        ({"y_true": AMOUNT, "y_pred": np.where(np.eye(40, 3, -5), np.nan, FORECAST)}, "value 1 of row 6"),
        ({"y_true": [[0.5, 1], [2.5]], "y_pred": [[0.5], [1, 2.5]]}, "2 values in row 1"),
        ({"y_true": HOT, "y_pred": PROBA}, "y_score="),
        ({"y_true": HOT, "y_score": PROBA, "classes": ["a", "b"]}, "3 columns"),
        ({"y_true": MASK, "y_pred": SOFT}, "y_score="),
        ({"y_true": MASK[:, :3, :3], "y_score": np.log(SOFT[:, :3, :3])}, "second axis or on the last"),
    ],
)
def test_shapes_that_do_not_fit(arguments, words, refusal):
    assert words in refusal(te.evaluate, **arguments)


def test_a_table_in_parts_is_flattened_whole():
    frame = pd.DataFrame(
        np.c_[AMOUNT, FORECAST], columns=[f"{kind}{step}" for kind in "yp" for step in "123"]
    )
    parts = pytest.importorskip("dask.dataframe").from_pandas(frame, 3)
    assert te.evaluate("y*", "p*", data=parts).estimates == te.evaluate("y*", "p*", data=frame).estimates
    assert te.evaluate("y*", "p*", data=frame)["mae"].value == MAE
