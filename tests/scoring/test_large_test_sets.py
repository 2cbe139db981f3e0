"""What a large test set does to save time changes no score."""

import numpy as np
import pytest

import trueerror as te
from trueerror.data.rows import Rows, Schema
from trueerror.scoring import samples, threads
from trueerror.scoring.tally import Sample
from trueerror.stats.bins import Bins, SortedBins
from trueerror.stats.layout import Layout
from trueerror.stats.means import MeanTotals, mean_of
from trueerror.stats.quadrature import stand_ins
from trueerror.tasks.regression.fit import FitTotals, unexplained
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


def test_threads_give_the_same_errors_and_the_same_log(monkeypatch):
    test = te.evaluate(TRUTH[:500], y_score=SCORES["a"][:500], metrics="roc_auc")

    def results():
        log = te.monitor(TRUTH, y_score=SCORES["b"], against=test, window=5000, metrics=["roc_auc", "brier"])
        return te.evaluate(*SCORES.values(), metrics=["rmse", "mae", "r2", "mape"]), log

    expected = results()
    monkeypatch.setattr(threads, "MANY_ROWS", 1)
    assert results() == expected


TRUTHS = {
    "usual": lambda z: 100 + 10 * z,
    "far from zero": lambda z: 1e9 + z,
    "one far off": lambda z: np.append(z[1:], 1e7),
    "all alike but one": lambda z: np.append(0 * z[1:], 1.0),
}


@pytest.mark.parametrize("kind", TRUTHS)
@pytest.mark.parametrize("rows", [3, 200, ROWS])
@np.errstate(all="ignore")
def test_plain_rows_leave_r2_as_the_general_way_has_them(kind, rows):
    z, noise = np.random.default_rng(rows).normal(size=(2, rows))
    both = Rows(Schema("regression"), TRUTHS[kind](z), TRUTHS[kind](z) + noise)
    found, expected = (
        np.concatenate([block.shifts for block in FitTotals(Sample(both, layout)).without_rows(unexplained)])
        for layout in (Layout(Bins(rows)), Layout(Bins(rows), weights=np.ones(rows)))
    )
    np.testing.assert_allclose(found, expected, rtol=1e-3, atol=1e-8 * np.nanmax(np.abs(expected)))


@pytest.mark.parametrize(("centre", "size"), [(1, 1), (0, 0), (5, 0), (5, 1e-7), (0, 1e-120), (0, 1e120)])
@np.errstate(all="ignore")
def test_the_means_of_sorted_slices_have_the_spread_of_any_others(centre, size):
    amounts, slices = np.random.default_rng(0).exponential(size=600), SortedBins.of_sizes(np.full(3, 200))
    amounts[200:400] = centre + size * amounts[200:400]
    found, expected = (
        np.array(MeanTotals(amounts.__getitem__, Layout(own)).spread(mean_of)[:4])
        for own in (slices, Bins(600, slices.codes, 3))
    )
    np.testing.assert_allclose(found, expected, rtol=1e-6)
