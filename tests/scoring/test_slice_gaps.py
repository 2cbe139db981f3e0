"""Whether given slices differ, and each one's gap to the rest."""

import numpy as np
import pytest

import trueerror as te

ROWS = np.arange(900)
PART = np.array(list("abc"))[ROWS // 300]
RIGHT = np.where(PART == "c", ROWS % 10 < 6, ROWS % 10 < 9)


def test_the_sexes_in_a_real_validation(shared):
    path = shared / "data" / "studies" / "heart_external_validation.csv"
    result = te.evaluate(
        "disease", y_score="full", by="sex", threshold=0.2, metrics=["recall", "fpr"], data=path
    )
    assert [(round(own.range, 3), own.differ) for own in result.slice_tests] == [(0.288, True), (0.497, True)]
    assert "much worse where sex = F" in result.summary


def test_each_gap_is_to_the_other_rows_and_allows_for_the_number_of_slices():
    result = te.evaluate(grades=RIGHT, by={"part": PART})
    a, _, c = result.slice_gaps
    assert (a.value, a.rest, c.value, c.verdict) == (pytest.approx(0.15), 0.75, pytest.approx(-0.3), "worse")
    assert (c.low, c.high) == pytest.approx((-0.3760, -0.2248), abs=1e-4)
    alone = te.evaluate(grades=RIGHT, by=PART == "c").slice_gaps[1]
    assert c.low < alone.low < alone.high < c.high
    assert "much worse where part = c" in result.summary


def test_equal_slices_seldom_differ():
    rng = np.random.default_rng(0)
    results = [te.evaluate(grades=rng.random(900) < 0.8, by=ROWS % 6) for _ in range(100)]
    assert sum(result.slice_tests[0].differ for result in results) <= 9


def test_copies_within_groups_are_no_evidence():
    right, part = np.repeat(RIGHT[::31], 30), np.repeat(PART[::31], 30)
    assert te.evaluate(grades=right, by=part).slice_tests[0].differ
    assert not te.evaluate(grades=right, by=part, groups=ROWS // 30).slice_tests[0].differ


def test_a_thousand_small_equal_slices_seldom_differ():
    rng, by = np.random.default_rng(0), np.arange(20_000) % 1000
    shares = (te.evaluate(grades=rng.random(20_000) < 0.9, by=by) for _ in range(40))
    losses = (te.evaluate(0.0 * by, rng.lognormal(size=20_000), by=by, metrics="mae") for _ in range(20))
    assert sum(result.slice_tests[0].differ for result in shares) <= 2
    assert sum(result.slice_tests[0].differ for result in losses) <= 2
    assert te.evaluate(grades=(rng.random(20_000) < 0.9) & (by > 0), by=by).slice_gaps[0].verdict == "worse"
