"""Mean grades: rare failures, repeated questions and fixed tasks."""

import numpy as np
import pytest
from scipy import stats

import trueerror as te
from tests.sources.logs.writers import harness_log

STEADY = np.random.default_rng(0).beta(14, 6, 30)
AHEAD = STEADY + np.random.default_rng(1).uniform(0.03, 0.07, 30)


def test_a_steady_lead_on_few_items_leaves_room_for_rare_failures():
    race = te.compare(grades={"a": AHEAD, "b": STEADY})
    gap, room = race.difference("a", "b"), 1 - 0.025 ** (1 / 30)
    assert gap.verdict == "undecided"
    assert gap.low == pytest.approx(gap.value - room * AHEAD.mean())
    assert "steady" in race.summary
    assert "'t'" in race.summary or '"t"' in race.summary


def test_the_items_that_the_summary_asks_for_are_enough():
    growth = te.compare(grades={"a": AHEAD, "b": STEADY}).difference("a", "b").growth_needed
    verdicts = [
        te.compare(grades={"a": np.tile(AHEAD, times), "b": np.tile(STEADY, times)})
        .difference("a", "b")
        .verdict
        for times in (int(growth), int(growth) + 1)
    ]
    assert verdicts == ["undecided", "better"]


def test_the_t_method_is_the_textbook_one():
    race = te.compare(grades={"a": AHEAD, "b": STEADY}, method="t")
    gap, expected = race.difference("a", "b"), stats.ttest_rel(AHEAD, STEADY)
    assert (gap.low, gap.high) == pytest.approx(tuple(expected.confidence_interval()))
    assert gap.p_value == pytest.approx(expected.pvalue, rel=1e-6)
    mean = race["a"]["mean"]
    assert (mean.low, mean.high) == pytest.approx(tuple(stats.ttest_1samp(AHEAD, 0).confidence_interval()))


def test_repeats_of_a_question_leave_as_much_room_as_the_questions_do():
    once = te.compare(grades={"a": AHEAD, "b": STEADY}).difference("a", "b")
    often = te.compare(
        grades={"a": np.tile(AHEAD, 9), "b": np.tile(STEADY, 9)}, ids=np.tile(np.arange(30), 9)
    )
    assert often.difference("a", "b").low == pytest.approx(once.low)


def test_repeated_questions_allow_for_one_that_always_fails():
    marks, ids = np.ones(240), np.repeat(np.arange(30), 8)
    marks[[3, 50, 99, 180, 230]] = 0
    mean = te.evaluate(grades=marks, ids=ids)["mean"]
    assert (mean.low, mean.high) == pytest.approx((0.882007, 1.0), abs=1e-6)


def test_fixed_tasks_that_suit_the_models_differently_add_no_noise(tmp_path):
    wrong = {"a": [6, 48, 9, 42, 18, 24], "b": [42, 18, 39, 15, 27, 27]}
    marks = {model: [(np.arange(60) >= n).astype(float) for n in own] for model, own in wrong.items()}
    for model, own in marks.items():
        for task, column in enumerate(own):
            harness_log(tmp_path, model, f"task{task}", column.tolist())
    gap = te.compare(data=tmp_path).difference("a", "b")
    mixed = te.compare(grades={model: np.concatenate(own) for model, own in marks.items()}).difference(
        "a", "b"
    )
    assert gap.value == pytest.approx(mixed.value)
    assert (gap.verdict, mixed.verdict) == ("better", "undecided")
    assert (gap.low, gap.high) == pytest.approx((0.011498, 0.104550), abs=1e-6)
