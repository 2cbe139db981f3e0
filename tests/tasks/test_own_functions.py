import math

import numpy as np
import pytest
from sklearn import metrics as sk

import trueerror as te

RNG = np.random.default_rng(0)
TRUTH = RNG.standard_normal(200)
PRED = TRUTH + 0.5 * RNG.standard_normal(200)


def mean_error(y_true, y_pred, sample_weight=None):
    return np.average(np.abs(y_true - y_pred), weights=sample_weight)


def test_a_function_gets_about_the_interval_of_its_built_in_twin():
    result = te.evaluate(TRUTH, PRED, metrics=[mean_error, "mae"], sample_weight=1 + (TRUTH > 0))
    own, built_in = result[mean_error], result["mae"]
    assert own.value == pytest.approx(built_in.value)
    assert (own.low, own.high) == pytest.approx((built_in.low, built_in.high), rel=0.04)
    assert result.metrics[0].higher_is_better is False
    assert result.verdict == "better"


def test_the_seed_fixes_the_interval():
    lows = [
        te.evaluate(TRUTH, PRED, metrics=mean_error, random_state=seed).estimate().low for seed in (1, 1, 2)
    ]
    assert lows[0] == lows[1] != lows[2]


def test_whole_groups_are_resampled():
    once = te.evaluate(TRUTH, PRED, metrics=mean_error).estimate()
    copied = te.evaluate(
        TRUTH.repeat(5), PRED.repeat(5), groups=np.arange(200).repeat(5), metrics=mean_error
    ).estimate()
    assert (copied.low, copied.high) == pytest.approx((once.low, once.high))


def test_a_function_sees_the_users_own_labels_and_is_compared_in_pairs():
    def cats_found(y_true, y_pred):
        return np.mean(y_pred[y_true == "cat"] == "cat")

    truth = np.array(["cat", "dog"] * 40)
    poor, good = np.where(np.arange(80) < 40, "dog", truth), np.where(np.arange(80) < 4, "dog", truth)
    gap = te.compare(truth, {"poor": poor, "good": good}, metrics=cats_found).difference("good", "poor")
    assert (gap.value, gap.verdict) == (pytest.approx(0.45), "better")


def test_a_function_that_asks_for_scores_gets_them():
    def mean_score(y_true, y_score):
        return y_score[y_true == 1].mean() - y_score[y_true == 0].mean()

    result = te.evaluate([0, 1] * 10, [0, 1] * 10, y_score=[0.2, 0.9] * 10, metrics=mean_score)
    assert result.estimate().value == pytest.approx(0.7)
    assert (result.estimate().low, result.estimate().high) == (-math.inf, math.inf)
    assert "no-variation" in [finding.code for finding in result.findings]


def test_a_function_that_fails_or_ignores_weights_is_refused():
    with pytest.raises(te.InputError, match="'f1_score' failed"):
        te.evaluate(TRUTH, PRED, metrics=sk.f1_score)
    with pytest.raises(te.InputError, match="sample_weight"):
        te.evaluate(TRUTH, PRED, metrics=lambda y, p: 0.0, sample_weight=1 + (TRUTH > 0))


@pytest.mark.parametrize(
    ("function", "name"), [(sk.roc_auc_score, "roc_auc"), (sk.brier_score_loss, "brier"), (sk.f1_score, "f1")]
)
def test_a_function_follows_the_positive_class_and_the_threshold(function, name, monkeypatch):
    monkeypatch.setattr("trueerror.stats.intervals.bootstrap.resample_count", lambda _: 20)
    truth, score = np.where(TRUTH > 0, "ill", "well"), 1 / (1 + np.exp(-PRED))
    result = te.evaluate(truth, y_score=score, pos_label="ill", threshold=0.4, metrics=[function, name])
    assert result.estimates[0].value == pytest.approx(result.estimates[1].value)
    assert result.metrics[0].higher_is_better == result.metrics[1].higher_is_better


def test_a_scorer_is_told_apart_from_a_metric():
    with pytest.raises(te.InputError, match="is a scorer, which takes a model"):
        te.evaluate([0, 1, 1], [0, 1, 0], metrics=[sk.make_scorer(sk.f1_score)])
