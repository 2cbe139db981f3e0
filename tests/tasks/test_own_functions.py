import math
from functools import partial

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


def test_hinge_loss_gets_the_scores_where_classes_are_given_too():
    rng = np.random.default_rng(0)
    truth = rng.integers(0, 2, 60)
    margins = 2.0 * truth - 1 + rng.normal(size=60)
    found = te.evaluate(truth, 1 * (margins > 0), y_score=margins, metrics=sk.hinge_loss)
    assert found["hinge_loss"].value == pytest.approx(sk.hinge_loss(truth, margins))
    assert found.metrics[0].higher_is_better is False
    assert "function-assumed" not in [finding.code for finding in found.findings]


def test_a_function_whose_signature_does_not_tell_gets_classes_and_a_warning_until_it_is_described():
    def squared(truth, output):
        return np.mean((truth - output) ** 2)

    truth, risk = np.tile([0, 1], 20), np.tile([0.2, 0.7, 0.6, 0.9], 10)
    call = {"y_true": truth, "y_pred": 1 * (risk > 0.5), "y_score": risk}
    guessed = te.evaluate(**call, metrics=squared)
    told = te.evaluate(**call, metrics={"mine": {"function": squared, "needs": "scores", "better": "lower"}})
    assert (guessed["squared"].value, told["mine"].value) == pytest.approx((0.25, 0.125))
    assert ["function-assumed" in [f.code for f in own.findings] for own in (guessed, told)] == [True, False]


def test_a_function_that_takes_labels_gets_the_order_of_the_classes():
    order, rng = ["low", "medium", "high"], np.random.default_rng(0)
    truth = rng.integers(0, 3, 40)
    pred = np.clip(truth + rng.integers(-1, 2, 40), 0, 2)
    kappa = partial(sk.cohen_kappa_score, weights="quadratic")
    found = te.evaluate(np.take(order, truth), np.take(order, pred), classes=order, metrics=kappa)
    assert found["cohen_kappa_score"].value == pytest.approx(kappa(truth, pred))


def slope(y_true, y_pred):
    return np.cov(y_pred, y_true)[0, 1] / np.var(y_pred, ddof=1)


def slopes(metrics):
    signal, noise = np.random.default_rng(0).normal(size=(2, 200))
    return te.compare(signal + noise / 4, {"right": signal, "timid": signal / 4}, metrics=metrics)


def test_a_direction_that_the_data_contradict_gives_no_verdict(tmp_path):
    race = slopes(slope)
    assert race.difference("timid", "right").low > 2
    assert race.difference("timid", "right").verdict == "undecided"
    assert "not known whether a higher slope" in race.summary
    race.save(tmp_path / "race.json")
    for own in (race, te.load(tmp_path / "race.json")):
        with pytest.raises(AssertionError, match="Gate undecided"):
            own.require("not-worse", margin=0.1)


def test_with_an_ideal_value_the_verdict_is_about_the_distance_from_it(tmp_path):
    race = slopes({"slope": {"function": slope, "better": 1.0}})
    gap = race.difference("timid", "right")
    assert (gap.verdict, gap.value) == ("worse", pytest.approx(3, abs=0.1))
    assert race.summary.startswith("right beats timid: distance of the slope from 1")
    race.save(tmp_path / "race.json")
    with pytest.raises(AssertionError, match="Gate failed"):
        te.load(tmp_path / "race.json").require("not-worse", margin=0.1)


@pytest.mark.parametrize(
    ("about", "words"),
    [
        ({"function": slope, "best": 1}, "the key 'best'"),
        ({"function": "f1"}, "'f1' as its function"),
        ({"function": slope, "needs": "odds"}, "'odds' as what it needs"),
        ({"function": slope, "better": "more"}, "'more' as what is better"),
        ({"function": slope, "needs": "scores"}, "needs scores"),
    ],
)
def test_a_mapping_that_cannot_be_followed_is_refused(about, words):
    with pytest.raises(te.InputError, match=words):
        slopes({"slope": about})
