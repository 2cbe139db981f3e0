import numpy as np
import pytest

import trueerror as te

RNG = np.random.default_rng(0)
TRUTH = RNG.integers(0, 2, 1000)


def wrong_on(rows, truth=TRUTH):
    pred = truth.copy()
    pred[rows] = 1 - pred[rows]
    return pred


OLD, NEW, CLOSE = wrong_on(slice(0, 200)), wrong_on(slice(100, 220)), wrong_on(slice(30, 222))


def race(**models):
    options = {name: models.pop(name) for name in ("baseline", "margin", "by") if name in models}
    return te.compare(TRUTH, models, metrics=["accuracy", "error_rate"], **options)


def test_the_winner_comes_first_and_the_direction_is_the_metrics():
    result = race(new=NEW, old=OLD)
    assert result.summary.startswith("new beats old: accuracy +0.08")
    assert result.difference("new", "old").value == pytest.approx(0.08)
    assert result.difference("new", "old", "error_rate").value == pytest.approx(-0.08)
    assert [result.difference("new", "old", name).verdict for name in ("accuracy", "error_rate")] == [
        "better"
    ] * 2
    assert result.difference("old", "new").verdict == "worse"
    assert result["new"]["accuracy"].low == te.evaluate(TRUTH, NEW)["accuracy"].low


def test_a_small_gap_is_not_called_and_says_what_would_tell():
    result = race(old=OLD, close=CLOSE)
    assert result.summary.startswith("Cannot tell whether close beats old")
    assert "Roughly 6,400 rows in all" in result.summary
    assert te.plan(result).rows == pytest.approx(6400, rel=0.02)


def test_groups_take_away_a_win_that_rests_on_a_few():
    groups = np.arange(1000) // 100
    result = te.compare(TRUTH, {"old": OLD, "new": NEW}, groups=groups, metrics="accuracy")
    assert result.difference("new", "old").verdict == "undecided"
    with pytest.raises(te.InputError, match="independent rows"):
        te.compare(TRUTH, {"old": OLD, "new": NEW}, groups=groups, method="mcnemar")


def test_ranks_are_ranges_where_pairs_are_undecided():
    result = race(old=OLD, close=CLOSE, new=NEW, baseline="old")
    assert {rank.model: str(rank) for rank in result.ranks} == {"old": "2-3", "close": "2-3", "new": "1"}
    assert "new beats both other models" in result.summary
    assert "The baseline, old, is beaten by new." in result.summary


def test_holm_can_take_a_win_away_and_says_so():
    slightly = wrong_on(slice(25, 210))
    assert race(old=OLD, b=slightly).difference("b", "old").verdict == "better"
    result = race(old=OLD, b=slightly, **{f"m{i}": wrong_on(slice(10 + i, 205 + i)) for i in range(4)})
    gap = result.difference("b", "old")
    assert gap.p_value < 0.05 < gap.p_adjusted
    assert gap.verdict == "undecided"
    assert "multiple-comparisons" in [finding.code for finding in result.findings]


def test_a_slice_has_its_own_differences():
    half = np.arange(1000) < 150
    gap = race(old=OLD, new=NEW, by=half).difference("new", "old", slice="True")
    alone = te.compare(TRUTH[half], {"old": OLD[half], "new": NEW[half]}, metrics="accuracy").difference(
        "new", "old"
    )
    assert (gap.value, gap.low, gap.high, gap.p_value) == pytest.approx(
        (alone.value, alone.low, alone.high, alone.p_value)
    )


def test_equivalence_needs_the_whole_interval_inside_the_margin():
    assert race(old=OLD, close=CLOSE, margin=0.03).difference("close", "old").verdict == "equivalent"
    assert race(old=OLD, close=CLOSE, margin=0.01).difference("close", "old").verdict == "undecided"
    assert race(old=OLD, new=NEW, margin=0.2).difference("new", "old").verdict == "equivalent"


def test_a_margin_in_the_targets_unit_is_not_applied_to_r2():
    truth, noise = 100 * RNG.standard_normal((2, 500))
    result = te.compare(truth, {"a": truth + noise / 10, "b": truth + noise / 8}, margin=5)
    assert [result.difference("a", "b", name).verdict for name in ("rmse", "r2")] == ["equivalent", "better"]


def test_identical_predictions_are_called_identical():
    assert "identical" in race(a=OLD, b=OLD.copy()).summary


def test_a_clean_sweep_of_a_few_rows_is_no_win():
    for size, verdict in ((4, "undecided"), (40, "better")):
        truth = TRUTH[:size]
        result = te.compare(truth, {"a": truth, "b": 1 - truth}, metrics="accuracy")
        assert result.difference("a", "b").verdict == verdict


def test_a_model_with_logits_has_no_difference_in_log_loss():
    score = 0.3 * TRUTH + 0.7 * RNG.random(1000)
    result = te.compare(TRUTH, y_score={"logits": 8 * score - 4, "a": score, "b": score**2})
    assert result.difference("a", "logits", "log_loss").undefined_because
    ours = result.difference("a", "b", "log_loss")
    alone = te.compare(TRUTH, y_score={"a": score, "b": score**2}).difference("a", "b", "log_loss")
    assert (ours.low, ours.p_adjusted) == pytest.approx((alone.low, alone.p_adjusted))


def test_the_gate_as_an_assertion():
    race(old=OLD, new=NEW).require("better")
    race(old=OLD, close=CLOSE).require("not-worse", margin=0.02)
    with pytest.raises(AssertionError, match="Gate undecided"):
        race(old=OLD, close=CLOSE).require("better")
    with pytest.raises(AssertionError, match="Gate failed"):
        race(old=OLD, new=NEW, baseline="new").require("not-worse", margin=0.02)
    with pytest.raises(te.InputError, match="margin"):
        race(old=OLD, new=NEW).require("not-worse")


@pytest.mark.parametrize(
    ("arguments", "mentions"),
    [
        ({"y_pred": {"a": OLD}}, "at least two"),
        ({"y_pred": OLD}, "names each model"),
        ({"y_pred": {"a": OLD, "b": NEW[:-1]}}, "999"),
        ({"y_pred": {"a": OLD, "b": NEW}, "y_score": {"a": OLD, "c": NEW}}, "same names"),
        ({"y_pred": {"old": OLD, "b": NEW}, "baseline": "olde"}, "Did you mean 'old'"),
        ({"y_pred": {"a": OLD, "b": NEW}, "margin": -1}, "above 0"),
    ],
)
def test_bad_comparisons(arguments, mentions):
    with pytest.raises(te.InputError, match=mentions):
        te.compare(TRUTH, **arguments)


def test_earlier_results_stand_side_by_side_only_when_they_match():
    old, new = (te.evaluate(TRUTH, pred, metrics="accuracy") for pred in (OLD, NEW))
    gap = te.compare({"old": old, "new": new}).difference("new", "old")
    assert (gap.value, gap.verdict, gap.method) == (pytest.approx(0.08), "better", "unpaired")
    assert gap.low < race(old=OLD, new=NEW).difference("new", "old").low
    for other, mentions in (
        (te.evaluate(TRUTH[::-1], NEW, metrics="accuracy"), "fingerprint of the test rows"),
        (te.evaluate(TRUTH, NEW, metrics="accuracy", level=0.9), "level"),
        (te.evaluate(TRUTH, NEW, metrics="accuracy", groups=np.arange(1000) // 2), "groups"),
        (te.evaluate(TRUTH, NEW, metrics="f1"), "share a metric"),
    ):
        with pytest.raises(te.InputError, match=mentions):
            te.compare({"old": old, "new": other})
    with pytest.raises(te.InputError, match="'level' cannot apply"):
        te.compare({"old": old, "new": new}, level=0.9)


def test_ranking_follows_the_direction_and_refuses_gaps():
    table = {"task": list("abcdefghijkl"), "low": np.arange(12.0), "high": np.arange(12.0) + 1}
    assert te.rank(table).difference("high", "low").verdict == "better"
    assert te.rank(table, higher_is_better=False).difference("high", "low").verdict == "worse"
    with pytest.raises(te.InputError, match="no score in row 1"):
        te.rank({**table, "low": [np.nan, *range(11)]})


def test_logs_name_their_own_models(shared):
    result = te.compare(data=shared / "data/text/llm/inspect-toy")
    assert te.compare(shared / "data/text/llm/inspect-toy").summary == result.summary
    assert [result[name].estimate().value for name in result.models] == pytest.approx([0.65, 0.725, 0.625])


def test_each_slice_shows_its_ranks():
    lines = str(race(old=OLD, close=CLOSE, new=NEW, by={"part": np.arange(1000) < 100})).splitlines()
    assert next(line for line in lines if line.startswith("True")).split()[:3] == ["True", "new", "1"]


def test_agreeing_on_a_few_rows_does_not_pass_the_gate():
    result = te.compare([0, 1] * 5, {"a": [0] * 10, "b": [0] * 10}, metrics="accuracy", margin=0.02)
    assert result.differences[0].high == pytest.approx(te.interval(0, 10, method="clopper_pearson").high)
    with pytest.raises(AssertionError, match="undecided"):
        result.require("not-worse")
    race(a=OLD, b=OLD.copy()).require("not-worse", margin=0.02)


def test_a_row_or_three_win_nothing():
    assert (
        te.compare([0], {"a": [0], "b": [1]}, metrics="macro_f1", classes=[0, 1, 2]).differences[0].verdict
        == "undecided"
    )
    assert te.evaluate([0, 1, 2], y_score=np.eye(3) * 0.7 + 0.1, metrics="log_loss").verdict == "undecided"


def test_one_threshold_for_logits_and_probabilities_is_pointed_out():
    score = 0.3 * TRUTH + 0.7 * RNG.random(1000)
    result = te.compare(TRUTH, y_score={"a": score, "b": 8 * score - 4}, threshold=0.5)
    assert "mixed-scales" in [finding.code for finding in result.findings]


def test_two_models_are_ranked_by_the_sign_test_and_a_count_is_no_model():
    few, more = (
        te.rank({"n": range(1, tasks + 1), "a": [0.9] * tasks, "b": [0.8] * tasks}) for tasks in (4, 6)
    )
    assert few.models == ("a", "b")
    assert (few.difference("a", "b").p_value, few.difference("a", "b").verdict) == (0.125, "undecided")
    assert (more.friedman.p_value, more.difference("a", "b").verdict) == (pytest.approx(1 / 32), "better")


def test_the_table_keeps_the_sign_of_the_summary_unless_a_baseline_is_named():
    assert "new - old" in str(race(new=NEW, old=OLD))
    assert "new - old" in str(race(old=OLD, new=NEW))
    assert "old - new" in str(race(old=OLD, new=NEW, baseline="new"))


def test_results_can_be_looped_over_and_asked_what_they_hold():
    result = race(old=OLD, new=NEW, by=np.arange(1000) % 2)
    assert (list(result), "new" in result, "newer" in result) == (["old", "new"], True, False)
    assert list(result["new"]) == ["accuracy", "error_rate"]
    with pytest.raises(KeyError, match="its slices are '0' and '1'"):
        result.difference("new", "old", slice="north")


def test_clear_gaps_in_slices_come_with_a_caution():
    result = race(old=wrong_on(slice(0, 100)), new=TRUTH, by=np.arange(1000) < 500)
    assert "A gap is clear in 1 of 2 slices" in str(result)


def test_ranking_says_when_it_takes_a_column_of_numbers_for_the_tasks_names():
    scores = {"a": [1, 2, 3, 4, 5, 6], "b": [0, 1, 2, 3, 4, 5], "c": [0] * 6}
    assert "took 'a' to name the tasks" in str(te.rank(scores))
    assert te.rank(scores, models=list(scores)).models == ("a", "b", "c")
    assert "took" not in str(te.rank({"task": list("uvwxyz"), "b": scores["b"], "c": scores["c"]}))


def test_a_gap_between_near_perfect_aucs_is_not_many_times_wider_than_delongs(shared):
    call = {"data": shared / "data/studies/ecg_multilabel_10_seeds.csv", "metrics": "roc_auc"}
    call |= {"y_true": "true_1dAVb", "y_score": ["seed1_1dAVb", "seed3_1dAVb"]}
    gap = te.compare(**call).differences[0]
    assert (gap.low, gap.high) == pytest.approx((-0.0111, 0.0082), abs=1e-4)


def test_a_gap_that_a_few_large_errors_dominate_gets_a_warning():
    rng = np.random.default_rng(3)
    truth, light = rng.normal(size=(2, 2000))
    for errors, warns in ((light, False), (light * np.where(np.arange(2000) < 6, 12, 1), True)):
        race = te.compare(truth, {"a": truth + errors, "b": truth + 0.9 * errors}, metrics="mse")
        assert any("dominate the gap" in finding.message for finding in race.findings) == warns
