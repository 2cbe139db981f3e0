import numpy as np
import pytest
from sklearn import metrics as sk

import trueerror as te


def scored(size=1500, seed=0, skill=1.5):
    rng = np.random.default_rng(seed)
    truth = (rng.random(size) < 0.3).astype(int)
    return truth, (skill * truth + rng.standard_normal(size)).round(2)


def test_the_textbook_sizes():
    assert te.plan(margin=0.05).rows == 385
    assert te.plan(score=0.9, rows=865).margin == pytest.approx(0.02, abs=1e-4)


def test_rows_gap_and_power_solve_for_each_other():
    rows = te.plan(score=0.8, gap=0.04, disagreement=0.1).rows
    assert rows < te.plan(score=0.8, gap=0.04).rows
    assert te.plan(score=0.8, rows=rows, disagreement=0.1).gap == pytest.approx(0.04, rel=0.01)
    assert te.plan(score=0.8, rows=rows, gap=0.04, disagreement=0.1).power == pytest.approx(0.8, abs=0.005)


def test_a_grouped_pilot_plans_in_groups():
    truth, score = scored()
    pilot = te.evaluate(truth, y_score=score, groups=np.arange(1500) // 5)
    half = (pilot.estimate().high - pilot.estimate().low) / 2
    planned = te.plan(pilot, margin=half / 2)
    assert (planned.groups, planned.rows) == pytest.approx((1200, 6000), abs=1)


@pytest.mark.parametrize(
    "arguments",
    [{}, {"margin": 2}, {"score": 90, "margin": 0.02}, {"score": 0.99, "gap": 0.05}, {"rows": 100, "margin": 0.1},
     {"rows": 100, "gap": 0.1, "power": 0.9}, {"margin": 0.1, "power": 0.9}, {"margin": 1e-300}, {"rows": 0}],
)  # fmt: skip
def test_plans_that_make_no_sense(arguments):
    with pytest.raises(te.InputError):
        te.plan(**arguments)


@pytest.mark.parametrize("weighted", [False, True])
def test_the_threshold_has_the_least_cost_of_any(weighted):
    truth, score = scored()
    weights = np.random.default_rng(1).lognormal(size=1500) if weighted else None

    def cost(threshold):
        return np.average(np.where(truth == 1, 20 * (score < threshold), score >= threshold), weights=weights)

    chosen = te.choose_threshold(truth, score, costs={"fn": 20, "fp": 1}, sample_weight=weights)
    assert cost(chosen.threshold) == pytest.approx(min(map(cost, np.unique(score))))
    assert "cross-fitted" in [finding.code for finding in chosen.findings]


def test_the_threshold_has_the_best_f1_for_a_positive_class_that_sorts_first():
    truth, score = scored(200)
    chosen = te.choose_threshold(np.where(truth, "ill", "well"), score, metric="f1", pos_label="ill")
    best = max(sk.f1_score(truth, score >= threshold) for threshold in np.unique(score))
    assert sk.f1_score(truth, score >= chosen.threshold) == pytest.approx(best)


def test_cross_fitting_does_not_flatter_noise():
    scores = [te.choose_threshold(*scored(100, seed, skill=0)).estimate().value for seed in range(25)]
    assert np.mean(scores) < 0.53


@pytest.mark.parametrize("groups", [None, np.arange(1500) // 10])
def test_the_whole_interval_meets_a_constraint(groups):
    truth, score = scored()
    threshold = te.choose_threshold(truth, score, constraint="recall at least 0.9", groups=groups).threshold
    recall = te.evaluate(truth, y_score=score, threshold=threshold, groups=groups)["recall"]
    assert 0.9 <= recall.low < 0.92


def test_a_constraint_that_the_rows_cannot_show_is_refused():
    with pytest.raises(te.InputError, match=r"the most that they can promise is 0\.8"):
        te.choose_threshold(*scored(100), constraint="recall>=0.95")


def test_other_rows_are_reported_on_as_they_are():
    validation, test = scored(), scored(seed=1)
    chosen = te.choose_threshold(*validation, metric="f1", test=test)
    assert chosen["f1"].value == pytest.approx(sk.f1_score(test[0], test[1] >= chosen.threshold))
    assert chosen.findings == ()
    with pytest.raises(te.InputError, match="are the validation rows"):
        te.choose_threshold(*validation, test=validation)


def test_a_plan_for_a_high_score_allows_for_the_few_mistakes_there_will_be():
    rows = te.plan(score=0.99, margin=0.02).rows
    line = te.interval(round(0.99 * rows), rows)
    assert (line.high - line.low) / 2 == pytest.approx(0.02, abs=0.003)
    perfect = te.evaluate([0, 1] * 200, [0, 1] * 200, metrics="accuracy")
    rows = te.plan(perfect, margin=0.02).rows
    assert te.interval(rows, rows).low >= 0.975


def test_test_rows_that_contradict_the_constraint_or_repeat_the_validation_rows():
    truth, score = scored()
    shifted = te.choose_threshold(truth, score, constraint="recall>=0.9", test=(truth, score - 1))
    assert shifted.findings[0].code == "constraint-missed"
    score = score + np.random.default_rng(0).random(1500) / 100
    reused = te.choose_threshold(truth, score, test=(truth[:300], score[:300]))
    assert [finding.code for finding in reused.findings] == ["test-overlaps"]


@pytest.mark.parametrize("seed", range(4))
def test_under_a_constraint_the_intervals_hold_those_of_the_chosen_threshold(seed):
    rng = np.random.default_rng(seed)
    truth = (rng.random(600) < 0.3).astype(int)
    score = 1.5 * truth + rng.standard_normal(600)
    chosen = te.choose_threshold(truth, score, constraint="recall>=0.9")
    own = te.evaluate(truth, y_score=score, threshold=chosen.threshold, metrics=list(chosen))
    for name in chosen:
        assert chosen[name].low <= own[name].low < own[name].high <= chosen[name].high
