"""Calibration: its scores, their intervals, and the finding in words."""

import json

import numpy as np
import pytest
from scipy.special import expit, softmax

import trueerror as te
from benchmarks.reference import reference_module
from tests.tasks.classification.risk_references import calibration_error

FITS = ["calibration_slope", "calibration_intercept", "oe_ratio"]


def risks(rows=2000, centre=-1.0, shift=0.0, stretch=1.0, seed=0):
    rng = np.random.default_rng(seed)
    odds = rng.normal(centre, 1.3, rows)
    return (rng.random(rows) < expit(odds)).astype(int), expit(shift + stretch * odds)


def many(stretch, rows=2000):
    rng = np.random.default_rng(0)
    odds = 1.5 * rng.standard_normal((rows, 4))
    return (odds + rng.gumbel(size=odds.shape)).argmax(1), softmax(stretch * odds, axis=1)


def numbers(line):
    return line.value, line.low, line.high


def said(result, code="miscalibrated"):
    return " ".join(found.message for found in result.findings if found.code == code)


def test_three_hospitals_get_the_values_of_statsmodels_and_the_swiss_one_is_named(shared):
    folder = shared / "data" / "studies"
    expected = json.loads((folder / "expected.json").read_text())["heart_external_validation.csv"]
    columns = {"y_true": "disease", "y_score": "full", "data": folder / "heart_external_validation.csv"}
    result = te.evaluate(**columns, by="hospital", metrics=FITS)
    for place, values in expected["slope, intercept, O/E"].items():
        found = [result.estimate(name, slice=None if place == "all" else place).value for name in FITS]
        assert found == pytest.approx(values, abs=5e-4)
    for parts in ("by", "sites"):
        summary = te.evaluate(**columns, **{parts: "hospital"}).summary
        assert "risks are about a quarter too low where hospital is 'switzerland'." in summary


@pytest.mark.parametrize("grouped", [False, True])
def test_intervals_agree_with_the_reference_implementation(shared, grouped):
    (y, p), plain = risks(600, shift=0.4, stretch=1.5), reference_module("measures")
    groups = np.arange(600) // 15 if grouped else None
    result = te.evaluate(y, y_score=p, groups=groups, metrics=[*FITS, "calibration_error"])
    for name in FITS[:2]:
        assert numbers(result[name]) == pytest.approx(plain.calibration(name, y, p, groups))
    assert numbers(result["oe_ratio"]) == pytest.approx(plain.oe_ratio(y, p, groups))
    assert numbers(result["calibration_error"]) == pytest.approx(
        plain.calibration_error(y, p, groups), rel=0.02
    )


def test_intervals_are_pinned():
    y, p = risks(500, shift=0.4, stretch=1.5)
    result = te.evaluate(y, y_score=p, metrics=[*FITS, "calibration_error", "ece"])
    assert [str(result[name]) for name in result] == [
        "0.92 [0.75, 1.10]",
        "-0.11 [-0.35, 0.14]",
        "0.96 [0.86, 1.06]",
        "0.000 [0.000, 0.083]",
        "0.042 [0.000, 0.075]",
    ]


@pytest.mark.parametrize("groups", [None, np.arange(300) % 20])
@pytest.mark.parametrize("weights", [None, 1 + np.arange(300) % 7])
def test_calibration_error_counts_only_pairs_of_different_units(groups, weights):
    y, p = risks(300, shift=1.0)
    found = te.evaluate(
        y, y_score=p.round(1), groups=groups, sample_weight=weights, metrics="calibration_error"
    )
    assert found["calibration_error"].value == pytest.approx(
        calibration_error(y, p.round(1), weights, groups)
    )


def test_noise_inflates_ece_but_its_interval_and_the_calibration_error_allow_for_it():
    y, p = risks(40_000)
    result = te.evaluate(y, y_score=p, by=np.arange(40_000) // 200, metrics=["ece", "calibration_error"])
    ece, error = (
        np.array([numbers(e) for e in result.estimates if e.slice and e.metric == name]) for name in result
    )
    assert ece[:, 0].mean() > 0.06 > 0.03 > error[:, 0].mean()
    assert min(np.mean(ece[:, 1] == 0), np.mean(error[:, 1] == 0)) > 0.92


@pytest.mark.parametrize("p", [[0.1, 0.2, 0.7, 0.9], [0.9, 0.7, 0.2, 0.1], [0.1, 0.5, 0.5, 0.9], [0.3] * 4])
def test_a_slope_without_a_maximum_is_undefined(p):
    result = te.evaluate([0, 0, 1, 1], y_score=p, metrics=FITS)
    assert "separate" in result["calibration_slope"].undefined_because
    assert np.isfinite(result["calibration_intercept"].value)


@pytest.mark.parametrize(("shift", "stretch"), [(9.0, 1.0), (-14.0, 0.01), (0.0, -3.0)])
def test_the_fit_is_found_from_far_away(shift, stretch):
    y, p = risks()
    near, far = (
        te.evaluate(y, y_score=own, metrics=FITS[0])[FITS[0]]
        for own in (p, risks(2000, -1, shift, stretch)[1])
    )
    assert far.value * stretch == pytest.approx(near.value, rel=1e-6)


def test_no_events_give_a_ratio_of_zero_with_room_above():
    found = te.evaluate([0] * 100, y_score=[0.02] * 100, metrics="oe_ratio")["oe_ratio"]
    assert numbers(found) == pytest.approx((0, 0, 2.2206), abs=1e-4)


def test_a_sure_mistake_is_pointed_out_beside_the_slope():
    y, p = risks(200)
    p[np.flatnonzero(y)[:2]] = 0.0
    assert "wrong in 2 rows" in said(te.evaluate(y, y_score=p, metrics=FITS[0]), "sure-mistakes")


def test_scores_that_are_not_probabilities_have_no_calibration():
    y, p = risks(200)
    result = te.evaluate(
        y, y_score=5 * p, metrics=[*FITS, "ece", "calibration_error", "net_benefit:threshold=0.2"]
    )
    assert {result[name].undefined_because for name in result} == {"the scores are not probabilities"}


def test_many_classes_get_the_likeliest_class_and_each_against_the_rest():
    y, p = many(2.0)
    result = te.evaluate(y, y_score=p, metrics=[*FITS, "ece", "calibration_error"])
    top = te.evaluate(p.argmax(1) == y, y_score=p.max(1), metrics=list(result))
    one = te.evaluate(y == 2, y_score=p[:, 2], metrics=list(result))
    for name in result:
        assert numbers(result[name]) == pytest.approx(numbers(top[name]))
        assert numbers(result.estimate(name, class_=2)) == pytest.approx(numbers(one[name]))
    assert not result.baselines


def test_the_model_nearer_the_ideal_wins_from_either_side():
    y, p = risks(5000)
    scores = {"right": p, "bold": risks(5000, stretch=2.0)[1], "timid": risks(5000, stretch=0.5)[1]}
    for metric in ("calibration_slope", "calibration_error", "ece"):
        race = te.compare(y, y_score=scores, metrics=metric)
        assert [race.difference("right", other).verdict for other in ("bold", "timid")] == ["better"] * 2
    assert "The risks of 'bold' are" in race.summary


@pytest.mark.parametrize(
    ("rows", "factor", "words"),
    [
        (20_000, 0.75, "about a quarter too low"),
        (200_000, 1.5, "about a half too high"),
        (20_000, 3.0, "about 3 times too high"),
    ],
)
def test_the_summary_says_how_far_off_the_risks_are(rows, factor, words):
    rng = np.random.default_rng(1)
    p = rng.uniform(0.05, 0.25, rows)
    result = te.evaluate(rng.random(rows) < p, y_score=p * factor)
    assert f"The predicted risks are {words}" in result.summary
    assert "observed/expected" in said(result)


@pytest.mark.parametrize(("stretch", "words"), [(1.8, "too confident"), (0.5, "not confident enough")])
def test_the_summary_says_when_the_probabilities_are_too_bold_or_too_timid(stretch, words):
    for y, p in (risks(stretch=stretch), risks(30_000, stretch=stretch), many(stretch)):
        assert words in te.evaluate(y, y_score=p).summary


def test_calibrated_models_and_trifling_faults_get_no_finding():
    draws = [risks(300, seed=seed) for seed in range(60)]
    assert sum(bool(said(te.evaluate(y, y_score=p, metrics="brier"))) for y, p in draws) <= 3
    for y, p in (risks(200_000, shift=0.06), many(1.0)):
        assert not said(te.evaluate(y, y_score=p, metrics="brier"))


def test_slices_that_are_off_as_the_whole_is_are_not_named():
    y, p = risks(6000, shift=-0.6)
    part = np.minimum(np.arange(6000) % 20, 2)
    summary = te.evaluate(y, y_score=np.where(part == 1, p / 4, p), by={"ward": part}).summary
    summary = summary.splitlines()[-1]
    assert (summary.count("where"), summary.count("where ward is '1'")) == (1, 1)


def test_copies_of_a_row_in_one_group_are_no_evidence_of_miscalibration():
    y, p = (np.repeat(column, 100) for column in risks(40, shift=0.4))
    assert said(te.evaluate(y, y_score=p, metrics="brier"))
    assert not said(te.evaluate(y, y_score=p, groups=np.arange(4000) // 100, metrics="brier"))
