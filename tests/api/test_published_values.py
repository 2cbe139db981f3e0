"""Real prediction files and published tables."""

import json
import math

import numpy as np
import polars as pl
import pytest
from scipy.stats import norm

import trueerror as te

SPELLINGS = {"roc_auc_ovr_macro": "roc_auc", "roc_auc_ovo_macro": "roc_auc:multi_class=ovo"}
RATERS = ["dnn", "cardiology_resident", "emergency_resident", "student"]


@pytest.fixture(scope="module")
def files(shared):
    found = json.loads((shared / "data/tables/expected.json").read_text())["files"]
    return {name: {**entry, "path": shared / "data/tables" / name} for name, entry in found.items()}


@pytest.fixture(scope="module")
def reference(shared):
    return json.loads((shared / "statistics/reference-values.json").read_text())


def check(expected, slice=None, tolerance=1e-9, **arguments):
    wanted = {
        SPELLINGS.get(k, k): v for k, v in expected.items() if k not in ("squared_correlation", "rows_used")
    }
    result = te.evaluate(**arguments, metrics=list(wanted))
    for name, value in wanted.items():
        line = result.estimate(name, slice=slice)
        assert (
            line.undefined_because if value is None else line.value == pytest.approx(value, abs=tolerance)
        ), name


@pytest.mark.parametrize(
    "name",
    [
        "two_class_example",
        "hpc_cv",
        "pathology",
        "solubility_test",
        "cifar10_predictions",
        "imdb_predictions",
    ],
)
def test_files_of_one_model(files, name):
    entry = files[f"{name}.csv"]
    roles = entry["roles"]
    columns = {"y_true": roles["truth"], "y_pred": roles["pred"], "y_score": roles.get("score")}
    check(entry["scikit_learn"], data=entry["path"], pos_label=roles.get("positive"), **columns)


def test_float32_parquet(files):
    entry = files["cifar10_predictions.csv"]
    path = entry["path"].with_suffix(".parquet")
    check(entry["scikit_learn"], tolerance=1e-6, data=path, y_true="label", y_score="p_*")


def test_hand_till_auc_by_fold(files):
    entry = files["hpc_cv.csv"]
    result = te.evaluate(
        "obs", y_score=["VF", "F", "M", "L"], data=entry["path"], by="Resample", metrics="roc_auc_ovo"
    )
    for fold, value in entry["published"]["roc_auc_ovo_macro_by_slice"].items():
        assert result.estimate(slice=fold).value == pytest.approx(value, abs=5e-4)


def test_every_rater_on_every_diagnosis(files):
    entry = files["ecg_all_diagnoses.csv"]
    table = te.read(entry["path"])
    for diagnosis, models in entry["scikit_learn"]["by_slice"].items():
        for model, expected in models.items():
            output = {"y_pred" if model in RATERS else "y_score": model}
            check(expected, diagnosis, data=table, y_true="truth", groups="exam", by="diagnosis", **output)


def test_forecasts_without_the_drawn_games(files):
    entry = files["nfl_forecasts.csv"]
    games = pl.read_csv(entry["path"], infer_schema_length=None).filter(pl.col("prob1_outcome") != 0.5)
    check(entry["scikit_learn"], data=games, y_true="prob1_outcome", y_score="prob1")


@pytest.mark.parametrize(
    ("name", "scores"), [("imdb_predictions.csv", "p_1"), ("cifar10_predictions.csv", "p_*")]
)
def test_clean_files_get_no_findings_but_on_their_calibration(files, name, scores):
    findings = te.evaluate("label", y_score=scores, data=files[name]["path"]).findings
    assert {own.code for own in findings} <= {"miscalibrated"}


def test_wilson_on_the_liver_scans(files):
    entry = files["pathology.csv"]
    result = te.evaluate("pathology", "scan", data=entry["path"], pos_label="abnorm", method="wilson")
    for name in ("recall", "specificity"):
        assert [result[name].low, result[name].high] == pytest.approx(
            entry["statsmodels"][f"{name}_wilson_95"]
        )
    assert "method-not-applied" in [finding.code for finding in result.findings]


def test_the_ecg_studys_p_values(files):
    entry = files["ecg_all_diagnoses.csv"]
    chi2, exact = (
        te.compare("truth", RATERS, data=entry["path"], by="diagnosis", method=method, metrics="accuracy")
        for method in ("mcnemar_chi2", "mcnemar")
    )
    for diagnosis, pairs in entry["published"]["mcnemar_chi2_p_by_slice"].items():
        for pair, p_value in pairs.items():
            models, expected = (
                pair.split(" vs "),
                entry["statsmodels"]["mcnemar_exact_by_slice"][diagnosis][pair],
            )
            assert chi2.difference(*models, slice=diagnosis).p_value == pytest.approx(p_value, abs=5e-4)
            assert exact.difference(*models, slice=diagnosis).p_value == pytest.approx(expected["p"])
    for gap in chi2.differences + exact.differences:
        assert (gap.p_value < 0.05) == (gap.low > 0 or gap.high < 0)


def test_newcombes_proportions(reference):
    for case in reference["proportions"]["cases"]:
        for method in ("wilson", "clopper_pearson", "agresti_coull"):
            hits, trials = case["successes"], case["trials"]
            graded = te.evaluate(grades=[1] * hits + [0] * (trials - hits), method=method).estimate()
            for line in (te.interval(hits, trials, method=method), graded):
                assert [line.low, line.high] == pytest.approx(case[method], abs=1e-12)


def test_delong_on_asah(shared, reference):
    asah, path = reference["asah"], shared / "statistics/asah.csv"
    race = te.compare(
        "poor_outcome", y_score=list(asah["scores"]), data=path, metrics="roc_auc", method="delong"
    )
    for name, expected in asah["scores"].items():
        for result in (race[name], te.evaluate("poor_outcome", y_score=name, data=path, method="delong")):
            line = result["roc_auc"]
            assert [line.value, line.low, line.high] == pytest.approx(
                [expected["auc"], *expected["delong_interval"]]
            )
    for test in asah["paired_tests"]:
        gap = race.difference(test["a"], test["b"])
        assert [gap.p_value, gap.low, gap.high] == pytest.approx([test["p"], *test["difference_interval"]])
        assert norm.isf(gap.p_value / 2) == pytest.approx(test["z"])


def test_mcnemars_tables(reference):
    for table in reference["mcnemar"]["tables"]:
        counts = [table[cell] for cell in ("both", "only_a", "only_b", "neither")]
        grades = {"a": np.repeat([1, 1, 0, 0], counts), "b": np.repeat([1, 0, 1, 0], counts)}
        for method, key in (("mcnemar", "p_exact"), ("mcnemar_midp", "p_mid"), ("mcnemar_chi2", "p")):
            gap = te.compare(grades=grades, method=method).difference("a", "b")
            assert (gap.value, gap.p_value) == pytest.approx((table["difference"], table[key]))
        assert [gap.low, gap.high] == pytest.approx(table["tango_interval"], abs=1e-4)


def test_demsars_table(shared, reference):
    demsar, expected = reference["demsar"], reference["demsar"]["as_printed"]
    ranking = te.rank(shared / "statistics/demsar.csv")
    test = ranking.friedman
    assert [line.value for line in ranking.estimates] == pytest.approx(expected["mean_ranks"])
    assert (test.chi2, test.f) == pytest.approx((expected["friedman_chi2"], expected["iman_davenport_f"]))
    assert test.chi2_tie_corrected == pytest.approx(expected["friedman_chi2_tie_corrected"])
    assert test.critical_difference == pytest.approx(demsar["nemenyi_cd_05"])
    assert {gap.verdict for gap in ranking.differences} == {"undecided"}
    assert (
        te.rank(shared / "statistics/demsar.csv", level=0.9).difference("c45_m_cf", "c45").verdict == "better"
    )


def test_longley(shared, reference):
    expected = reference["longley"]
    path, metrics = shared / "statistics/longley.csv", ["r2", "adjusted_r2:features=6", "mse"]
    values = [line.value for line in te.evaluate("employed", "fitted", data=path, metrics=metrics).estimates]
    assert values == pytest.approx(
        [expected["certified"]["r2"], *expected["derived_from_certified"].values()], rel=1e-9
    )
    assert not any(map(math.isnan, values))
