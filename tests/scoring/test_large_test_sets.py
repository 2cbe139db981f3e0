"""What a large test set does to save time changes no score."""

import numpy as np
import pytest

import trueerror as te
from trueerror.scoring import samples, threads
from trueerror.stats.quadrature import stand_ins
from trueerror.tasks.text import encoding

RNG = np.random.default_rng(0)
ROWS = 70_000
TRUTH = RNG.integers(0, 2, ROWS)
SCORES = {name: (0.3 * TRUTH + 0.7 * RNG.random(ROWS)) for name in "ab"}


def numbers(result):
    return np.array(
        [
            (own.value, own.low, own.high)
            for own in (*result.estimates, *result.baselines, *result.differences)
        ]
    )


@pytest.mark.parametrize("design", [{}, {"groups": np.arange(ROWS) // 7}, {"time": np.arange(ROWS)}])
def test_threads_give_the_same_result(design, monkeypatch):
    expected = te.compare(TRUTH, y_score=SCORES, **design)
    monkeypatch.setattr(threads, "MANY_ROWS", 1)
    assert te.compare(TRUTH, y_score=SCORES, **design) == expected


@pytest.mark.parametrize("by", [None, np.arange(ROWS) % 2])
@pytest.mark.parametrize("weights", [RNG.lognormal(0, 1, ROWS), 1.0 + 9 * TRUTH, RNG.pareto(1.1, ROWS) + 0.1])
def test_a_few_weights_stand_for_many(weights, by, monkeypatch):
    arguments = {
        "y_true": TRUTH,
        "y_pred": {m: s > 0.5 for m, s in SCORES.items()},
        "sample_weight": weights,
        "by": by,
    }
    found = te.compare(**arguments)
    monkeypatch.setattr(samples, "_MANY_ALIKE", ROWS)
    expected = te.compare(**arguments)
    np.testing.assert_allclose(numbers(found)[:, 0], numbers(expected)[:, 0], rtol=1e-10, atol=1e-12)
    np.testing.assert_allclose(numbers(found), numbers(expected), atol=1e-6)
    assert (found.changes, found.data, found.findings) == (expected.changes, expected.data, expected.findings)


def test_stand_ins_have_the_same_sums_of_powers():
    values = RNG.lognormal(size=5000)
    points, counts = stand_ins(values)
    assert [counts @ points**k for k in range(6)] == pytest.approx([np.sum(values**k) for k in range(6)])


@pytest.mark.parametrize("odd", ["a\tb\nc  d\u00a0É", "ΟΔΟΣ 猫が", "", "half \ud800"])
def test_many_texts_are_cut_as_few_are(odd, monkeypatch):
    references, texts = ["The cat sat, twice.", "a b c d é οδος 猫"] * 20, ["the cat  sat", odd] * 20
    metrics = ["rouge2", "rougeL", "wer", "chrf++", "bleu", "rouge1:stem=true,tokenize=none"]
    expected = numbers(te.evaluate(references, texts, metrics=metrics))
    monkeypatch.setattr(encoding, "_MANY_TEXTS", 16)
    np.testing.assert_array_equal(numbers(te.evaluate(references, texts, metrics=metrics)), expected)
