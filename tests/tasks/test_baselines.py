"""The baseline is the best constant for the metric in hand."""

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics

import trueerror as te
from trueerror.io.formats import parts


def baseline(result):
    return result.baselines[0]


def pinball(y_true, y_pred):
    return metrics.mean_pinball_loss(y_true, y_pred, alpha=0.9)


LOSSES = {
    "mae": metrics.mean_absolute_error,
    "mape": metrics.mean_absolute_percentage_error,
    "mse": metrics.mean_squared_error,
    "median_ae": metrics.median_absolute_error,
}


@pytest.mark.parametrize("name", LOSSES)
@pytest.mark.parametrize("seed", range(3))
def test_no_constant_beats_the_baseline(name, seed):
    truth = np.random.default_rng(seed).lognormal(size=61)
    best = baseline(te.evaluate(truth, truth + 1, metrics=name)).value
    tried = np.concatenate([truth, np.linspace(0, 4, 400)])
    errors = np.abs(truth - tried[:, None])
    by_hand = {
        "mae": errors.mean(1),
        "mape": (errors / truth).mean(1),
        "mse": (errors**2).mean(1),
        "median_ae": np.median(errors, 1),
    }[name]
    assert by_hand[0] == pytest.approx(LOSSES[name](truth, np.full(61, tried[0])))
    assert by_hand.min() - 0.01 < best <= by_hand.min() + 1e-12


@pytest.mark.parametrize("ties", [False, True])
def test_the_median_of_many_rows_is_exact_with_weights_and_in_parts(ties, tmp_path, monkeypatch):
    rng = np.random.default_rng(1)
    truth, weights = rng.lognormal(size=60_001), rng.integers(1, 4, 60_001)
    truth = truth.round() if ties else truth
    expected = np.average(np.abs(truth - np.median(np.repeat(truth, weights))), weights=weights)
    pd.DataFrame({"y": truth, "p": truth + 1, "w": weights}).to_parquet(tmp_path / "rows.parquet")
    monkeypatch.setattr(parts, "PART_BYTES", 400_000)
    for large in (parts.LARGE_BYTES, 0):
        monkeypatch.setattr(parts, "LARGE_BYTES", large)
        found = te.evaluate("y", "p", data=tmp_path / "rows.parquet", sample_weight="w", metrics="mae")
        assert baseline(found).value == pytest.approx(expected, rel=1e-12)


def test_a_constant_does_not_beat_the_baseline_under_a_pinball_loss():
    truth = np.random.default_rng(0).normal(size=200)
    found = te.evaluate(truth, np.full(200, 1.28), metrics=pinball)
    assert baseline(found).value == pytest.approx(min(pinball(truth, np.full(200, c)) for c in truth))
    assert "no-better-than-baseline" in [finding.code for finding in found.findings]


@pytest.mark.parametrize("metric", ["f1", metrics.f1_score])
def test_the_baseline_of_f1_flags_everyone(metric):
    truth = np.repeat([0, 1], [55, 45])
    best = baseline(te.evaluate(truth, truth[::-1], metrics=[metric]))
    assert (best.model, best.value) == ("always '1'", pytest.approx(90 / 145))


def test_the_baseline_of_accuracy_is_the_majority_class():
    truth = np.repeat([0, 1], [55, 45])
    best = baseline(te.evaluate(truth, truth[::-1], metrics="accuracy"))
    assert (best.model, best.value) == ("always '0'", pytest.approx(0.55))
