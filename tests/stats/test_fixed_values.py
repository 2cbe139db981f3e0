"""Small corrections that simulations chose, each pinned where leaving it out moves a number."""

import numpy as np
import pytest
from scipy import stats

import trueerror as te


def limits(estimate):
    return estimate.low, estimate.high


def test_groups_never_make_rows_worth_more_than_independent_ones():
    # The groups are more alike than chance allows, so the measured design effect is about 0.1.
    right = np.array([[1, 1, 1, 0]] * 38 + [[1, 1, 0, 0], [1, 1, 1, 1]]).ravel()
    truth = np.arange(160) % 2
    predictions = np.where(right, truth, 1 - truth)
    alone = te.evaluate(truth, predictions, metrics="accuracy")["accuracy"]
    grouped = te.evaluate(truth, predictions, metrics="accuracy", groups=np.arange(160) // 4)["accuracy"]
    assert grouped.low < alone.low and alone.high < grouped.high
    assert limits(grouped) == pytest.approx((0.6464003, 0.8314197), abs=1e-6)


def test_a_bounded_mean_takes_in_pseudo_rows_at_both_ends():
    grades = np.array([0.9, 0.8, 1.0, 0.7, 0.9] * 4)
    q = stats.t.ppf(0.975, len(grades) - 1)
    values, weights = np.r_[grades, 0, 1], np.r_[np.ones(len(grades)), q * q / 4, q * q / 4]
    size, centre = weights.sum(), np.average(values, weights=weights)
    half = q * np.sqrt(weights @ (values - centre) ** 2 / (size * (size - 1)))
    assert limits(te.evaluate(grades=grades)["mean"]) == pytest.approx((centre - half, centre + half))


@pytest.mark.parametrize("rows", [4, 5])
def test_a_gap_that_is_the_same_on_every_row_gets_the_sign_test(rows):
    truth = np.arange(rows) * 10.0
    error = 1.0 + np.arange(rows) / 64
    result = te.compare(truth, {"near": truth + error, "far": truth + error + 8}, metrics="mae")
    assert result.difference("near", "far").p_value == pytest.approx(stats.binomtest(rows, rows).pvalue)


def test_the_grouped_auc_counts_a_pair_inside_one_group_once():
    row = np.arange(300)
    group = row // 5
    truth = (row * 7 % 11 < 3 + group % 3).astype(int)
    scores = truth * (group * 13 % 7) / 7 + (row * 37 % 101) / 101
    auc = te.evaluate(truth, y_score=scores, groups=group, metrics="roc_auc")["roc_auc"]
    # Counting such pairs twice moves each limit by about 3e-5.
    assert limits(auc) == pytest.approx((0.651187350, 0.809570743), abs=1e-8)


def test_a_corpus_score_takes_in_one_unusual_unit():
    pairs = {
        "the cat sat on the mat": "the cat sat on a mat",
        "a dog barked at night": "a dog barks at night",
        "rain fell on the town": "rain fell on a town",
        "we walked to the sea": "we walk to the sea",
        "she read the whole book": "she read the full book",
    }
    chrf = te.evaluate(list(pairs), list(pairs.values()), metrics="chrf")["chrf"]
    assert limits(chrf) == pytest.approx((54.7795182, 71.5771269), abs=1e-6)
