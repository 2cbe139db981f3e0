import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn import metrics as sk

import trueerror as te
from trueerror.io.formats import parts
from trueerror.tasks import catalog

RNG = np.random.default_rng(0)
PRED = RNG.lognormal(2, 0.5, 80)
TRUTH = PRED * RNG.lognormal(0, 0.3, 80)
_CLUSTERING = ("rand_score", "mutual_info", "completeness", "homogeneity", "v_measure", "fowlkes")


def test_every_scorer_name_for_classes_and_numbers_is_known():
    names = [name for name in sk.get_scorer_names() if not any(w in name for w in (*_CLUSTERING, "_samples"))]
    assert len(catalog.parse(names)) == len(names) >= 40


@pytest.mark.parametrize(
    ("metric", "limits"),
    [
        ("bias", (-0.677040, 0.608092)),
        ("pearson", (0.677490, 0.902736)),
        ("spearman", (0.795303, 0.905015)),
        ("d2_absolute_error", (0.278084, 0.566567)),
    ],
)
def test_limits_stay_as_simulated(metric, limits):
    found = te.evaluate(TRUTH, PRED, metrics=metric)[metric]
    assert (found.low, found.high) == pytest.approx(limits, abs=1e-5)


def test_the_standard_error_of_spearman_is_that_of_leaving_rows_out_and_ranking_again():
    truth, other = TRUTH.round(), RNG.permutation(PRED) + PRED
    rests = ~np.eye(80, dtype=bool)
    gaps = [stats.spearmanr(truth[m], PRED[m])[0] - stats.spearmanr(truth[m], other[m])[0] for m in rests]
    gap = te.compare(truth, {"b": other, "a": PRED}, metrics="spearman").differences[0]
    assert gap.standard_error == pytest.approx(np.sqrt(79 * np.var(gaps)), rel=0.04)


@pytest.mark.parametrize("metric", ["pearson", "explained_variance"])
def test_columns_far_from_zero_keep_their_digits(metric):
    near, far = (te.evaluate(TRUTH + a, PRED + b, metrics=metric)[metric] for a, b in ((0, 0), (1e9, -1e8)))
    assert (far.value, far.low) == pytest.approx((near.value, near.low), rel=1e-6)


def test_opposite_biases_of_one_size_have_no_winner():
    centred = PRED - np.mean(PRED - TRUTH)
    race = te.compare(TRUTH, {"high": centred + 3, "low": centred - 3, "right": centred}, metrics="bias")
    assert [race.difference("low", other).verdict for other in ("high", "right")] == ["undecided", "worse"]


def test_the_largest_error_has_no_upper_limit_and_gives_no_verdict():
    race = te.compare(TRUTH, {"a": PRED, "b": PRED + 50}, metrics="neg_max_error")
    found = race["a"]["max_error"]
    assert (found.value, found.low, found.high) == (sk.max_error(TRUTH, PRED), found.value, np.inf)
    assert race.difference("a", "b").verdict == "undecided"
    assert "no-upper-limit" in [finding.code for finding in race.findings]


@pytest.mark.parametrize("metric", ["msle", "rmsle", "poisson_deviance", "gamma_deviance"])
def test_a_value_outside_the_domain_is_named_by_its_row(metric):
    truth, pred = TRUTH.copy(), PRED.copy()
    truth[2], pred[6] = np.nan, -4
    found = te.evaluate(truth, pred, metrics=metric, missing="drop")[metric]
    assert np.isnan(found.value)
    assert "row 7 has" in found.undefined_because
    assert "prediction -4" in found.undefined_because


def test_parts_of_a_table_give_the_scores_of_the_whole(tmp_path, monkeypatch):
    names = ["pinball", "smape", "wape", "bias", "msle", "pearson", "explained_variance", "gamma_deviance"]
    pd.DataFrame({"y": TRUTH, "p": np.where(np.arange(80) == 70, 0, PRED)}).to_csv(
        tmp_path / "a.csv", index=False
    )
    whole = te.evaluate("y", "p", data=tmp_path / "a.csv", metrics=names)
    monkeypatch.setattr(parts, "LARGE_BYTES", 0)
    monkeypatch.setattr(parts, "PART_BYTES", 900)
    monkeypatch.setattr(parts, "read_tables", None)
    cut = te.evaluate("y", "p", data=tmp_path / "a.csv", metrics=names)
    for lines in ("estimates", "baselines"):
        numbers = [[(e.value, e.low, e.high) for e in getattr(own, lines)] for own in (cut, whole)]
        np.testing.assert_allclose(*numbers, rtol=1e-8)
    assert "row 71" in cut["gamma_deviance"].undefined_because


@pytest.mark.parametrize(
    "metric", ["pinball:quantile=0.9", "smape", "wape", "msle", "poisson_deviance", "max_error"]
)
def test_no_constant_beats_the_baseline(metric):
    best = te.evaluate(TRUTH, PRED, metrics=metric).baselines[0].value
    constants = np.linspace(2, 25, 60)
    tried = te.evaluate(np.tile(TRUTH, 60), constants.repeat(80), by=constants.repeat(80), metrics=metric)
    assert 0.97 < best / min(line.value for line in tried.estimates if line.slice) <= 1 + 1e-12
