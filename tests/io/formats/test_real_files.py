import json

import numpy as np
import pytest


def test_cases_from_users(one, refusal, shared):
    folder = shared / "data" / "cases"
    for case in json.loads((folder / "cases.json").read_text(encoding="utf-8")):
        arguments = {
            "y_true": case["truth"],
            "y_pred": case["pred"],
            "y_score": case["score"],
            "pos_label": case["positive"],
            "groups": case["group"],
            "data": folder / case["file"],
        }
        if "error_mentions" in case:
            assert all(word in refusal(one, **arguments) for word in case["error_mentions"]), case["name"]
            continue
        (rows,) = one(**arguments).models.values()
        expected = case.get("expect", {})
        assert (rows.schema.task == "regression") == ("mae" in expected), case["name"]
        if "accuracy" in expected:
            assert np.mean(rows.truth == rows.pred) == pytest.approx(expected["accuracy"]), case["name"]
        if "brier" in expected:
            brier = np.mean((rows.score - (rows.truth == rows.schema.positive)) ** 2)
            assert (pytest.approx(brier) if rows.probabilities else None) == expected["brier"], case["name"]


@pytest.mark.parametrize(
    ("file", "truth", "pred", "score"),
    [
        ("imdb_predictions.csv", "label", "predicted", "p_1"),
        ("cifar10_predictions.csv", "label", "predicted", "p_*"),
        ("cifar10_predictions.parquet", "label", "predicted", "p_*"),
        ("hpc_cv.csv", "obs", "pred", ["VF", "F", "M", "L"]),
    ],
)
def test_published_scores_give_the_published_labels(one, shared, file, truth, pred, score):
    path = shared / "data" / "tables" / file
    dataset = one(truth, y_score=score, data=path)
    ((scored,), (labelled,)) = dataset.models.values(), one(truth, pred, data=path).models.values()
    assert scored.probabilities and dataset.findings == ()
    assert np.mean(scored.pred == labelled.pred) > 0.999


def test_drawn_games_are_not_regression(one, refusal, shared):
    path = shared / "data" / "tables" / "nfl_forecasts.csv"
    for role in ("y_pred", "y_score"):
        message = refusal(one, "prob1_outcome", data=path, **{role: "prob1"})
        assert all(word in message for word in ("'prob1_outcome'", "7 of 1,889", "'0.5'", "line 147"))


def test_repeated_exams_are_noticed(one, shared):
    tables = shared / "data" / "tables"
    assert "--groups exam" in one("truth", "dnn", data=tables / "ecg_all_diagnoses.csv").findings[0].message
    assert one("truth", "dnn", data=tables / "ecg_av_block.csv").findings == ()
