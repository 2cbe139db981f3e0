import numpy as np
import pytest
from scipy.special import expit, softmax
from sklearn import metrics as sk

import trueerror as te
from trueerror.results.verdicts import auc_word


def scored(size=2000, share=0.5, skill=1.5, seed=0):
    rng = np.random.default_rng(seed)
    truth = (rng.random(size) < share).astype(int)
    return truth, expit(skill * (skill * (truth - 0.5) + rng.standard_normal(size)))


def codes(result):
    return [finding.code for finding in result.findings]


def test_a_clean_balanced_test_set_gets_a_verdict_and_no_findings():
    truth, score = scored()
    result = te.evaluate(truth, y_score=score)
    assert result.findings == ()
    assert result.verdict == "better"
    assert "(excellent)" in result.summary
    assert "beats chance" in result.summary
    assert "threshold 0.5" in str(result)
    assert result.confusions[0].counts == sk.confusion_matrix(truth, score >= 0.5).tolist()


@pytest.mark.parametrize(
    ("auc", "word"),
    [
        (0.5, "no discrimination"),
        (0.6, "poor"),
        (0.7, "acceptable"),
        (0.85, "excellent"),
        (0.95, "outstanding"),
    ],
)
def test_the_customary_words(auc, word):
    assert auc_word(auc) == word


def test_a_wide_interval_spans_several_words():
    truth, score = scored(60)
    assert " to outstanding)" in te.evaluate(truth, y_score=score).summary


def test_curves_hold_scikit_learns_points():
    truth, score = scored(300)
    score = score.round(2)
    curve = te.evaluate(truth, y_score=score).curves[0]
    assert np.trapezoid(curve.tpr, curve.fpr) == pytest.approx(sk.roc_auc_score(truth, score))
    assert np.diff(curve.tpr) @ curve.precision[1:] == pytest.approx(sk.average_precision_score(truth, score))
    for threshold, tpr in zip(curve.thresholds[1:], curve.tpr[1:], strict=True):
        assert np.mean(score[truth == 1] >= threshold) == pytest.approx(tpr)


def test_a_long_curve_is_thinned_but_keeps_its_shape():
    truth, score = scored(50_000)
    result = te.evaluate(truth, y_score=score)
    curve = result.curves[0]
    assert len(curve.tpr) < 1000
    assert np.trapezoid(curve.tpr, curve.fpr) == pytest.approx(result["roc_auc"].value, abs=2e-4)


def test_the_table_per_class():
    rng = np.random.default_rng(1)
    truth = rng.integers(0, 3, 400)
    score = softmax(rng.standard_normal((400, 3)) + np.eye(3)[truth], axis=1)
    result = te.evaluate(truth, y_score=score)
    expected = sk.precision_recall_fscore_support(truth, score.argmax(1), average=None)
    for name, values in zip(("precision", "recall", "f1"), expected, strict=False):
        assert [result.estimate(name, class_=code).value for code in range(3)] == pytest.approx(values)
    assert result.estimate("roc_auc", class_=2).value == pytest.approx(
        sk.roc_auc_score(truth == 2, score[:, 2])
    )
    assert [curve.class_ for curve in result.curves] == ["0", "1", "2"]


def test_baselines_are_the_base_rate_and_the_mean():
    truth, score = scored(share=0.3)
    weights = 1.0 + truth
    result, rate = (
        te.evaluate(truth, y_score=score, sample_weight=weights),
        np.average(truth, weights=weights),
    )
    baselines = {line.metric: line.value for line in result.baselines}
    assert (baselines["average_precision"], baselines["brier"]) == pytest.approx((rate, rate * (1 - rate)))
    assert te.evaluate(score, score / 2).baselines[0].value == pytest.approx(score.std())


@pytest.mark.parametrize(
    "metric", ["roc_auc", "average_precision", "log_loss", "accuracy", "mcc", "balanced_accuracy"]
)
@pytest.mark.parametrize("groups", [None, np.arange(2000) // 4])
def test_skill_beats_the_baseline_and_noise_does_not(metric, groups):
    truth, score = scored(share=0.4)
    assert te.evaluate(truth, y_score=score, metrics=metric, groups=groups).verdict == "better"
    noise = te.evaluate(truth, y_score=scored(seed=1)[1], metrics=metric, groups=groups)
    assert noise.verdict != "better"
    assert "no-better-than-baseline" in codes(noise)


def test_guessing_is_not_passed_off_as_skill():
    truth, guesses = scored(share=0.3)[0], scored(seed=1)[0]
    assert "no-better-than-baseline" in codes(te.evaluate(truth, guesses, metrics="f1"))
    assert te.evaluate(truth, truth, metrics="specificity").findings == ()


def test_findings_on_small_or_lopsided_test_sets():
    truth, score = scored(29)
    assert "few-rows" in codes(te.evaluate(truth, y_score=score))
    truth, score = scored()
    assert codes(te.evaluate(truth, y_score=score, groups=np.arange(2000) % 29, metrics="auc")) == [
        "few-groups"
    ]
    assert codes(te.evaluate(truth, y_score=score, by=np.arange(2000) < 10)) == ["small-slices"]
    patients = np.where(truth == 1, np.arange(2000) % 12, np.arange(2000))
    assert "few-positives" in codes(te.evaluate(truth, y_score=score, groups=patients))
    truth, score = scored(share=0.05)
    assert "precision and recall" in te.evaluate(truth, y_score=score, metrics="auc").findings[0].message
    assert te.evaluate(truth, y_score=score, metrics="average_precision").findings == ()


def test_findings_on_scores_of_the_wrong_kind():
    truth, score = scored()
    assert "hard-labels" in codes(te.evaluate(truth, y_score=score.round()))
    for metric in (None, "brier"):
        assert "reversed-scores" in codes(te.evaluate(truth, y_score=1 - score, metrics=metric))
    logits = te.evaluate(truth, y_score=np.log(score / (1 - score)), metrics=["auc", "brier", "f1"])
    assert logits["auc"].value == pytest.approx(sk.roc_auc_score(truth, score))
    assert "not probabilities" in logits["brier"].undefined_because
    assert "threshold" in logits["f1"].undefined_because


def test_a_few_rows_that_dominate_a_loss():
    truth, errors = np.random.default_rng(0).standard_normal((2, 500))
    assert te.evaluate(3 * truth, 3 * truth + errors).findings == ()
    errors[0] = 25
    assert "few-rows-dominate" in codes(te.evaluate(3 * truth, 3 * truth + errors))


def test_all_the_positives_in_one_group_are_one_observation():
    truth = np.repeat([1, 0], [100, 400])
    pred = np.where(np.arange(500) % 10 == 0, 1 - truth, truth)
    line = te.evaluate(
        truth, pred, groups=np.where(truth == 1, -1, np.arange(500)), metrics="recall"
    ).estimate()
    assert line.low < 0.25


@pytest.mark.parametrize("method", ["wald", "wilson", "clopper_pearson", "bootstrap"])
def test_textbook_methods_do_not_ignore_groups(method):
    truth, score = scored(100)
    once = te.evaluate(truth, y_score=score, metrics="accuracy", method=method).estimate()
    copies = {"y_true": truth.repeat(10), "y_score": score.repeat(10), "groups": np.arange(100).repeat(10)}
    copied = te.evaluate(**copies, metrics="accuracy", method=method).estimate()
    assert copied.high - copied.low == pytest.approx(once.high - once.low, rel=0.08)
    counted = te.interval(round(once.value * 100), 100, method=method)
    assert (once.low, once.high) == pytest.approx(
        (counted.low, counted.high), abs=0.011 if method == "bootstrap" else 1e-12
    )


def test_twelve_errors_in_forty():
    line = te.interval(12, 40, method="wald")
    assert (line.value, line.low, line.high) == pytest.approx((0.3, 0.158, 0.442), abs=5e-4)


@pytest.mark.parametrize("counts", [(41, 40), (-1, 40), (0, 0), (0.3, 40), ("12", 40), (float("nan"), 4)])
def test_counts_that_are_no_share(counts):
    with pytest.raises(te.InputError):
        te.interval(*counts)


def test_costs_replace_the_warning_on_imbalance_and_point_to_their_threshold():
    truth = np.arange(2000) % 20 == 0
    risk = np.clip(0.05 + 0.5 * truth + np.random.default_rng(0).normal(0, 0.1, 2000), 0.001, 0.999)

    def findings(**options):
        found = te.evaluate(truth, y_score=risk, **options).findings
        return {own.code: own.message for own in found if own.code != "miscalibrated"}

    assert list(findings()) == ["imbalance"]
    assert list(findings(costs={"fn": 19, "fp": 1})) == ["threshold-ignores-costs"]
    assert "least at 0.05." in findings(costs={"fn": 19, "fp": 1})["threshold-ignores-costs"]
    assert not findings(costs={"fn": 19, "fp": 1}, threshold=0.5)
    assert not findings(costs={"fn": 1, "fp": 1})
