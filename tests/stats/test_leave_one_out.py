"""The closed forms against really leaving each unit out."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics as sk

import trueerror as te
from trueerror.stats.intervals.multiplicity import holm
from trueerror.stats.ranking import sorting

REFERENCES = {
    "roc_auc": sk.roc_auc_score,
    "average_precision": sk.average_precision_score,
    "mcc": lambda y, s: sk.matthews_corrcoef(y, s >= 0.5),
    "macro_f1": lambda y, s: sk.f1_score(y, s >= 0.5, average="macro"),
}


def standard_error(metric, y, score, groups=None):
    line = te.evaluate(y, y_score=score, groups=groups, metrics=metric, method="wald", level=0.2)[metric]
    return (line.high - line.low) / 2 / 0.2533471031357997


def by_leaving_out(metric, y, score, units):
    values = np.array([REFERENCES[metric](y[units != u], score[units != u]) for u in np.unique(units)])
    return np.sqrt((values.size - 1) * values.var())


@pytest.mark.parametrize("metric", REFERENCES)
@pytest.mark.parametrize("groups", [None, 7])
def test_the_jackknife_is_exact(metric, groups):
    rng = np.random.default_rng(3)
    y = rng.integers(0, 2, 40)
    score = (0.3 * y + 0.7 * rng.random(40)).round(1)
    units = np.arange(40) % (groups or 40)
    expected = by_leaving_out(metric, y, score, units)
    assert standard_error(metric, y, score, groups and units) == pytest.approx(expected, rel=1e-9)


@pytest.mark.parametrize("metric", ["roc_auc", "average_precision"])
def test_many_small_groups_come_within_a_percent_of_exact(metric):
    rng = np.random.default_rng(4)
    units = np.arange(1200) % 120
    y = (rng.standard_normal(120)[units] + rng.standard_normal(1200) > 0.5).astype(int)
    score = y + rng.standard_normal(120)[units] + rng.standard_normal(1200)
    assert standard_error(metric, y, score, units) == pytest.approx(
        by_leaving_out(metric, y, score, units), rel=0.01
    )


SCORES = st.one_of(
    st.floats(allow_nan=False, allow_infinity=False), st.sampled_from([0.0, -0.0, 0.5, 1.0, -1.0])
)


@given(st.lists(st.tuples(SCORES, st.booleans()), min_size=1, max_size=30))
def test_keys_sort_any_scores_exactly(rows):
    score, positive = map(np.array, zip(*rows, strict=True))
    keys, decode = sorting.rank_keys(score, positive)
    assert (decode(keys) == score).all()
    assert ((keys[:, None] >> 1 < keys >> 1) == (score[:, None] > score)).all()


@pytest.mark.parametrize("shape", ["saturated", "tied", "logits", "sorted"])
def test_scores_that_differ_in_their_last_bits_keep_their_order(shape):
    rng = np.random.default_rng(5)
    y = rng.integers(0, 2, 6000)
    latent = y + rng.standard_normal(6000)
    score = {
        "saturated": np.r_[0.0, 1 - 1e-13 / (1 + np.exp(latent[1:]))],
        "tied": np.full(6000, 0.25),
        "logits": 30 * latent,
        "sorted": np.sort(latent),
    }[shape]
    for groups in (None, np.arange(6000) // 3):
        result = te.evaluate(y, y_score=score, groups=groups, metrics=["roc_auc", "average_precision"])
        assert result["roc_auc"].value == pytest.approx(sk.roc_auc_score(y, score), abs=1e-12)
        assert result["average_precision"].value == pytest.approx(
            sk.average_precision_score(y, score), abs=1e-12
        )


def test_holm_leaves_undefined_tests_out():
    adjusted = holm(np.array([[0.04], [np.nan], [0.01], [0.03]]))
    np.testing.assert_allclose(adjusted[:, 0], [0.06, np.nan, 0.03, 0.06])
