"""Multi-label scores against scikit-learn, and their intervals against the reference implementation."""

import json
from functools import partial

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse
from scipy.special import expit
from sklearn import metrics as sk

import trueerror as te
from benchmarks.reference import reference_module
from tests.tasks import test_catalog as catalogue
from trueerror.tasks.registry import task_named

_FAMILIES = {
    "f1": sk.f1_score,
    "precision": sk.precision_score,
    "recall": sk.recall_score,
    "jaccard": sk.jaccard_score,
    "fbeta:beta=2": partial(sk.fbeta_score, beta=2),
}
LABELS, SCORES = ("multilabel", "y_pred"), ("multilabel", "y_score")
REFERENCES = {
    LABELS: {
        **{
            f"{average}_{name}": partial(function, average=average, zero_division=0)
            for average in ("macro", "micro", "weighted", "samples")
            for name, function in _FAMILIES.items()
        },
        "accuracy": sk.accuracy_score,
        "error_rate": sk.zero_one_loss,
        "hamming_loss": sk.hamming_loss,
    },
    SCORES: {
        f"{name}:average={average}": partial(function, average=average)
        for name, function in {
            "roc_auc": sk.roc_auc_score,
            "average_precision": sk.average_precision_score,
        }.items()
        for average in ("macro", "weighted")
    },
}
usual_columns = catalogue.columns


def columns(kind, design=(), seed=0, size=160):
    rng = np.random.default_rng(seed)
    truth = rng.random((size, 4)) < [0.5, 0.3, 0.2, 0.2]
    score = expit(2 * truth - 1 + rng.standard_normal((size, 4))).round(2)
    shared = usual_columns(("regression", "y_pred"), design, seed, size)
    output = score if kind == SCORES else (score > 0.5) * 1
    return {name: shared[name] for name in design} | {"y_true": truth * 1, kind[1]: output}


def said(result, code):
    return " ".join(finding.message for finding in result.findings if finding.code == code)


def test_every_metric_has_a_reference():
    covered = {name.partition(":")[0] for references in REFERENCES.values() for name in references}
    assert covered == {metric.name for metric in task_named("multilabel").metrics}


@pytest.mark.parametrize("kind", REFERENCES, ids="-".join)
@pytest.mark.parametrize("design", catalogue.DESIGNS, ids="+".join)
def test_it_passes_the_catalogues_invariance_tests(kind, design, monkeypatch):
    monkeypatch.setattr(catalogue, "columns", columns)
    monkeypatch.setitem(catalogue.REFERENCES, kind, REFERENCES[kind])
    catalogue.test_agrees_with_its_reference(kind, design)
    catalogue.test_a_model_shows_no_difference_from_itself(kind, design)
    catalogue.test_a_difference_agrees_with_its_scores_and_its_test(kind, design)
    if not design:
        catalogue.test_scaling_the_weights_changes_nothing(kind)
        catalogue.test_groups_of_one_row_are_no_groups(kind)
    catalogue.test_a_slice_equals_its_rows_alone(kind, design, monkeypatch)
    catalogue.test_row_order_and_block_size_change_nothing(kind, design, monkeypatch)


@settings(max_examples=25)
@given(st.integers(0, 2**32), st.integers(1, 12), st.integers(2, 6), st.booleans())
def test_tiny_sets_equal_scikit_learn_without_the_undefined_labels(seed, rows, labels, weighted):
    rng = np.random.default_rng(seed)
    y, score = (
        rng.random((rows, labels)) < rng.random(labels) ** 2,
        (rng.random((rows, labels)) ** 2).round(1),
    )
    p, weights = score >= 0.5, rng.lognormal(size=rows) if weighted else None
    precision, recall, f1, _ = sk.precision_recall_fscore_support(
        y, p, sample_weight=weights, zero_division=np.nan
    )
    ranked = {
        "roc_auc": (sk.roc_auc_score, y.any(0) & ~y.all(0)),
        "average_precision": (sk.average_precision_score, y.any(0)),
    }
    of_labels = {"macro_precision": precision, "macro_recall": recall, "macro_f1": f1} | {
        name: np.array(
            [function(y[:, j], score[:, j], sample_weight=weights) for j in np.flatnonzero(defined)]
        )
        for name, (function, defined) in ranked.items()
    }
    expected = {
        name: np.nanmean(own) if np.isfinite(own).any() else np.nan for name, own in of_labels.items()
    }
    expected["micro_f1"] = sk.f1_score(y, p, average="micro", sample_weight=weights, zero_division=np.nan)
    result = te.evaluate(y, y_score=score, sample_weight=weights, metrics=list(expected), task="multilabel")
    for name, value in expected.items():
        found = result[name]
        assert found.value == pytest.approx(value, abs=1e-12, nan_ok=True), name
        assert found.undefined_because or 0 <= found.low <= found.value <= found.high <= 1
        assert found.undefined_because or found.low < found.high


@pytest.mark.parametrize("design", [(), ("groups",)], ids=["plain", "grouped"])
def test_intervals_match_the_reference_implementation(shared, design):
    measures = reference_module("measures")
    of_labels = ("macro_f1", "micro_f1", "samples_f1", "accuracy", "hamming_loss")
    for kind, names in {LABELS: of_labels, SCORES: ("roc_auc", "average_precision")}.items():
        data = columns(kind, design)
        result = te.evaluate(**data, metrics=names)
        for name in names:
            expected = measures.multilabel(name, data["y_true"], data[kind[1]], data.get("groups"))
            found = result[name]
            assert (found.value, found.low, found.high) == pytest.approx(expected, abs=2e-3), name


@pytest.mark.parametrize("design", catalogue.DESIGNS, ids="+".join)
def test_the_error_of_a_gap_is_that_of_leaving_out_each_unit(design):
    data, other = columns(LABELS, design, size=30), columns(LABELS, seed=3, size=30)["y_pred"]
    y, p, weights = data["y_true"], data.pop("y_pred"), data.get("sample_weight", np.ones(30))
    units = data.get("groups", np.arange(30))

    def f1(pred, rows):
        return np.mean(2 * (weights * rows) @ (y * pred) / ((weights * rows) @ (y + pred)))

    gaps = [f1(p, units != unit) - f1(other, units != unit) for unit in set(units)]
    race = te.compare(**data, y_pred={"a": p, "b": other}, metrics="macro_f1")
    assert race.difference("a", "b").standard_error == pytest.approx(np.std(gaps) * np.sqrt(len(gaps) - 1))


@pytest.mark.parametrize("design", catalogue.DESIGNS, ids="+".join)
def test_a_baseline_scores_as_its_labels_would_if_predicted(design):
    data = columns(LABELS, design)
    baseline = te.evaluate(**data, metrics="macro_f1").baselines[0]
    spelled_out = te.evaluate(**data | {"y_pred": np.ones((160, 4), int)}, metrics="macro_f1")["macro_f1"]
    assert baseline.model == "always every label"
    assert baseline.value == pytest.approx(spelled_out.value)
    assert (baseline.low, baseline.high) == pytest.approx((spelled_out.low, spelled_out.high), abs=1e-3)


def test_the_base_rate_scores_as_constant_scores_would():
    data = columns(SCORES, ("groups",))
    baseline = te.evaluate(**data, metrics="average_precision").baselines[0]
    spelled_out = te.evaluate(
        **data | {"y_score": np.full((160, 4), 0.3)}, metrics="average_precision"
    ).estimate()
    assert baseline.value == pytest.approx(data["y_true"].mean())
    assert (baseline.low, baseline.high) == pytest.approx((spelled_out.low, spelled_out.high), abs=2e-3)


def test_the_table_gives_each_label_as_a_binary_task_would():
    data = columns(SCORES, ("groups",))
    result = te.evaluate(**data, classes=list("abcd"))
    alone = te.evaluate(data["y_true"][:, 2], y_score=data["y_score"][:, 2], groups=data["groups"])
    for name in ("precision", "recall", "f1", "roc_auc", "average_precision"):
        own, expected = result.estimate(name, class_="c"), alone[name]
        assert (own.value, own.low, own.high) == pytest.approx((expected.value, expected.low, expected.high))
    assert "By label" in str(result)


def test_the_ecg_study(shared, as_json):
    folder, name = shared / "data" / "studies", "ecg_multilabel_10_seeds.csv"
    expected = json.loads((folder / "expected.json").read_text(encoding="utf-8"))[name]
    for model, flag in {"dnn": "--pred", "seed1": "--score"}.items():
        result = as_json(f"evaluate --truth true_* {flag} {model}_*", folder / name)
        found = {line["metric"]: line["value"] for line in result["estimates"] if line["class"] is None}
        assert {metric: round(found[metric], 5) for metric in expected[model]} == expected[model]


def test_intervals_are_pinned():
    result = te.evaluate(**columns(SCORES))
    found = [(result[name].low, result[name].high) for name in ("macro_f1", "micro_f1", "roc_auc")]
    np.testing.assert_allclose(found, [(0.66289, 0.77023), (0.68587, 0.78501), (0.86559, 0.9269)], atol=1e-5)


def test_a_function_is_given_matrices(monkeypatch):
    monkeypatch.setattr("trueerror.stats.intervals.bootstrap.resample_count", lambda _: 20)
    y, score = columns(SCORES).values()
    functions = [sk.coverage_error, partial(sk.f1_score, average="macro")]
    result = te.evaluate(y, y_score=score, threshold=0.5, metrics=[*functions, "macro_f1"])
    assert result["coverage_error"].value == sk.coverage_error(y, score)
    assert result["f1_score"].value == pytest.approx(result["macro_f1"].value)
    assert [info.higher_is_better for info in result.metrics] == [False, True, True]


def test_findings_name_the_labels():
    y, p = [["a"], ["a", "b"]] * 10 + [["c"], []], [["a"], ["a", "b"]] * 10 + [["d"], []]
    result = te.evaluate(y, p, metrics=["macro_precision", "macro_recall", "samples_f1"])
    assert "1 of 4 labels ('c') is true in fewer than 10 rows" in said(result, "rare-labels")
    assert "('c') left the mean in the macro precision" in said(result, "labels-left-out")
    assert "('d') left the mean in the macro recall" in said(result, "labels-left-out")
    assert "('d') appeared in predictions" in said(result, "class-only-predicted")
    assert "1 of 22 rows have no true or predicted label" in said(result, "rows-without-labels")
    assert not te.evaluate(y[:20] * 5, p[:20] * 5).findings


def test_a_missing_prediction_can_count_as_wrong_in_every_label():
    y, p = [{"a"}, {"a", "b"}, {"c"}], [{"a"}, None, {"c"}]
    found, expected = te.evaluate(y, p, missing="wrong"), te.evaluate(y, [{"a"}, {"c"}, {"c"}])
    assert found.to_dict()["estimates"] == expected.to_dict()["estimates"]


def test_wide_sparse_labels_are_never_spread_out(rng):
    rows, width = 40_000, 50_000
    y, p = (
        sparse.csr_array((np.ones(rows), (np.arange(rows), labels)), (rows, width))
        for labels in (np.arange(rows) % 100, np.arange(rows) % 200)
    )
    result = te.evaluate(y, p, task="multilabel", metrics=["macro_f1", "hamming_loss"])
    assert result["macro_f1"].value == pytest.approx(1 / 3)
    assert result["hamming_loss"].value == pytest.approx(1 / width)
