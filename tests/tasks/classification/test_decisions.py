"""Net benefit and the decision curve, operating points, likelihood ratios and weighted kappa."""

import numpy as np
import pytest
from scipy.special import expit
from sklearn.metrics import cohen_kappa_score

import trueerror as te
from benchmarks.reference import reference_module

RNG = np.random.default_rng(0)
P = expit(RNG.normal(-1, 1.3, 900)).round(2)
Y = (RNG.random(900) < P).astype(int)
GROUPS = np.arange(900) // 20
GRADES = RNG.integers(0, 4, 900)
GIVEN = (GRADES + RNG.integers(-1, 2, 900)).clip(0, 3)
BENEFIT, KAPPA = "net_benefit:threshold=0.2", "kappa:weights=quadratic"


def numbers(line):
    return line.value, line.low, line.high


@pytest.mark.parametrize("groups", [None, GROUPS])
def test_intervals_agree_with_the_reference_implementation(shared, groups):
    plain, metrics = (
        reference_module("measures"),
        [BENEFIT, "recall:specificity=0.9", "specificity:recall=0.8"],
    )
    result = te.evaluate(Y, y_score=P, groups=groups, metrics=metrics)
    expected = [
        plain.net_benefit(Y, P, 0.2, groups),
        plain.recall_at_specificity(Y, P, 0.9, groups),
        plain.recall_at_specificity(1 - Y, -P, 0.8, groups),
    ]
    np.testing.assert_allclose([numbers(result[name]) for name in metrics], expected, atol=2e-3)
    kappa = te.evaluate(GRADES, GIVEN, groups=groups, metrics=KAPPA)[KAPPA]
    assert numbers(kappa) == pytest.approx(plain.kappa(GRADES, GIVEN, 2, groups))


def test_intervals_are_pinned():
    metrics = [
        BENEFIT,
        "recall:specificity=0.9",
        "precision:recall=0.9",
        "lr+",
        "lr_minus",
        "npv:prevalence=0.1",
    ]
    result = te.evaluate(Y, y_score=P, metrics=metrics)
    found = [*(result[name] for name in result), te.evaluate(GRADES, GIVEN, metrics=KAPPA)[KAPPA]]
    assert list(map(str, found)) == [
        "0.220 [0.186, 0.254]",
        "0.40 [0.34, 0.53]",
        "0.47 [0.40, 0.53]",
        "4.0 [3.1, 5.2]",
        "0.63 [0.56, 0.70]",
        "0.935 [0.928, 0.941]",
        "0.808 [0.785, 0.824]",
    ]


def test_each_has_the_baseline_of_a_model_without_skill():
    metrics = [BENEFIT, "recall:specificity=0.9", "precision:recall=0.9", "precision:prevalence=0.02", "lr+"]
    found = [(own.model, own.value) for own in te.evaluate(Y, y_score=P, metrics=metrics).baselines]
    assert found == [
        ("treating everyone", pytest.approx(Y.mean() - (1 - Y.mean()) / 4)),
        ("treating no one", 0.0),
        ("chance", 0.1),
        ("the base rate", pytest.approx(Y.mean())),
        ("chance", 0.02),
        ("chance", 1.0),
    ]


@pytest.mark.parametrize("design", [{}, {"groups": GROUPS}])
@pytest.mark.parametrize("threshold", [0.03, 0.29, 0.58])
def test_the_curve_agrees_with_the_metric_and_its_verdict(design, threshold):
    result = te.evaluate(Y, y_score=P, metrics=f"net_benefit:threshold={threshold}", **design)
    (curve,) = result.decision_curves
    at = curve.thresholds.index(threshold)
    assert (curve.net_benefit[at], curve.low[at], curve.high[at]) == pytest.approx(numbers(result.estimate()))
    assert curve.treat_all[at] == pytest.approx(Y.mean() - (1 - Y.mean()) * threshold / (1 - threshold))
    assert curve.helps[at] == (result.verdict == "better") == (threshold > 0.1)


def test_the_summary_and_the_page_say_where_the_model_helps(tmp_path):
    result = te.evaluate(Y, y_score=P, metrics=BENEFIT)
    assert result.decision_curves[0].helpful_ranges() == [(0.06, 0.11), (0.13, 0.75)]
    assert "treating no one at thresholds from 0.13 to 0.75, and at some others." in result.summary
    result.save(tmp_path / "saved.json")
    loaded = te.load(tmp_path / "saved.json")
    assert loaded.decision_curves == result.decision_curves
    assert loaded.plot("decision_curve").get_ylabel() == "Net benefit"
    assert "not shown to beat both" in te.evaluate(Y, y_score=P[::-1], metrics=BENEFIT).summary


def test_rare_events_get_finer_thresholds():
    result = te.evaluate(np.arange(900) < 9, y_score=P / 50, metrics="net_benefit:threshold=0.005")
    assert result.decision_curves[0].thresholds[:10] == [k / 1000 for k in range(1, 11)]


def test_sparing_a_few_rows_without_a_miss_is_no_win_over_treating_everyone():
    # At a threshold of 0.05, a useless model spares 30 rows without a miss one time in five.
    y, p = [0] * 30 + [0, 1] * 100, [0.01] * 30 + [0.5] * 200
    assert te.evaluate(y, y_score=p, metrics="net_benefit:threshold=0.05").verdict == "undecided"


def test_net_benefit_needs_a_threshold(refusal):
    assert "net_benefit:threshold=0.2" in refusal(te.evaluate, Y, y_score=P, metrics="net_benefit")
    assert "between 0 and 1" in refusal(te.evaluate, Y, y_score=P, metrics="net_benefit:threshold=20")
    given = te.evaluate(Y, y_score=P, threshold=0.2, metrics=["net_benefit", BENEFIT])
    assert numbers(given["net_benefit"]) == numbers(given[BENEFIT])


def test_an_operating_point_needs_scores_but_not_probabilities(refusal):
    metric = "sensitivity:specificity=0.9"
    assert "needs the model's scores" in refusal(te.evaluate, Y, P > 0.5, metrics=metric)
    assert "only one of" in refusal(te.evaluate, Y, y_score=P, metrics="precision:recall=0.9,prevalence=0.1")
    assert len({numbers(te.evaluate(Y, y_score=s, metrics=metric)[metric]) for s in (P, 9 * P - 4)}) == 1


def test_too_few_negatives_to_place_the_threshold_are_pointed_out():
    result = te.evaluate(Y, y_score=P, metrics="recall:specificity=0.999")
    assert result.estimate().low == 0
    assert any(own.code == "few-negatives" and "4,000 negative" in own.message for own in result.findings)


def test_without_false_alarms_the_ratio_is_undefined_but_precision_is_not():
    y, called = [1] * 50 + [0] * 50, [1] * 40 + [0] * 60
    result = te.evaluate(y, called, metrics=["lr+", "precision:prevalence=0.02"])
    assert "no false alarm" in result["lr+"].undefined_because
    assert numbers(result["precision:prevalence=0.02"]) == pytest.approx((1, 0.184, 1), abs=2e-3)


def test_words_take_their_order_from_classes_and_are_never_sorted(refusal):
    words = np.array(["none", "mild", "moderate", "severe"])
    assert "order of the classes" in refusal(te.evaluate, words[GRADES], words[GIVEN], metrics=KAPPA)
    result = te.evaluate(words[GRADES], words[GIVEN], classes=list(words), metrics=KAPPA)
    assert result[KAPPA].value == pytest.approx(cohen_kappa_score(GRADES, GIVEN, weights="quadratic"))
    assert "none < mild < moderate < severe" in str(result)


def test_numbers_keep_their_distances_unless_they_are_listed():
    marks = np.array([1, 2, 4, 10])
    truth, given = marks[GRADES], marks[GIVEN]
    for classes, labels in ((None, range(1, 11)), ([2, 1, 4, 10], [2, 1, 4, 10])):
        expected = cohen_kappa_score(truth, given, labels=list(labels), weights="quadratic")
        assert te.evaluate(truth, given, classes=classes, metrics=KAPPA)[KAPPA].value == pytest.approx(
            expected
        )
