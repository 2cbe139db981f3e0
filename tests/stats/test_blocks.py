"""The quick ways with long arrays give what the plain ways give. Sizes lie on both sides of a block's border."""

import numpy as np
import polars as pl
import pytest

from trueerror.data.fingerprint import Hashes, content
from trueerror.io.codes import code_numbers, code_text
from trueerror.stats.arrays import BLOCK_ROWS, extremes
from trueerror.stats.bins import Bins, SortedBins
from trueerror.stats.design import INDEPENDENT, Grouped
from trueerror.stats.jackknife import Block, power_sums, summed
from trueerror.stats.layout import Layout
from trueerror.stats.ranking.ranks import RowRanks
from trueerror.stats.ranking.sorting import rank_keys, sort_with_order
from trueerror.stats.ranking.steps import Shape
from trueerror.stats.tables import TableTotals
from trueerror.tasks.classification import tables
from trueerror.tasks.classification.ranking import AUC, PRECISION_AREA

LONG = 2 * BLOCK_ROWS + 17
SCORES = {
    "distinct": lambda rng, n: rng.random(n),
    "tied": lambda rng, n: rng.random(n).round(2),
    "signed": lambda rng, n: rng.normal(size=n).round(5),
    "apart in the last digits": lambda rng, n: 0.5 + rng.integers(10 * n, size=n) * 2.0**-53,
    "close in pairs": lambda rng, n: (
        np.repeat(rng.random(n), 2)[:n] * (1 + rng.integers(3, size=n) * 2.0**-52)
    ),
}


@pytest.mark.parametrize("rows", [100, 3000, BLOCK_ROWS + 1, LONG])
@pytest.mark.parametrize("kind", SCORES)
def test_packed_sort_keeps_the_order_the_ties_and_the_classes(kind, rows):
    rng = np.random.default_rng(rows)
    keys, _ = rank_keys(SCORES[kind](rng, rows), rng.random(rows) < 0.4)
    found, order = sort_with_order(keys)
    exact = np.sort(keys)
    assert np.array_equal(np.sort(order), np.arange(rows))
    assert np.array_equal(keys[order], exact)
    assert np.array_equal(found & 1, exact & 1)
    assert np.array_equal(np.sign(np.diff(found >> 1)), np.sign(np.diff(exact >> 1)))


@pytest.mark.parametrize("formula", [AUC, PRECISION_AREA])
@pytest.mark.parametrize(("grouped", "weighted"), [(True, False), (False, True), (True, True)])
@pytest.mark.parametrize("kind", ["distinct", "tied"])
def test_rows_left_in_sorted_order_have_the_same_spread(formula, grouped, weighted, kind):
    rng = np.random.default_rng(0)
    score, groups = SCORES[kind](rng, LONG), rng.integers(200, size=LONG) * (rng.random(LONG) < 0.9)
    layout = Layout.of(
        Bins(LONG, rng.integers(3, size=LONG), 3),
        Grouped.of(groups, 200) if grouped else INDEPENDENT,
        rng.lognormal(size=LONG) if weighted else None,
    )
    positive = rng.random(LONG) < score
    own, other = (RowRanks(score, positive, layout, aligned) for aligned in (False, True))
    assert own.value(formula) == pytest.approx(other.value(formula), rel=1e-12)
    for spread in (lambda ranks: ranks.spread(formula), lambda ranks: ranks.by_row(formula).spread):
        assert np.array(spread(own)[:3]) == pytest.approx(np.array(spread(other)[:3]), rel=1e-7)


def keys_of(rows):
    rng = np.random.default_rng(rows)
    sizes = rng.multinomial(rows, np.repeat([1 / 600, 0], 600)[rng.permutation(1200)])
    return [
        Bins(rows),
        Bins(rows, rng.integers(5, size=rows).astype(np.int8), 5),
        Bins(rows, rng.integers(3000, size=rows), 3000),
        SortedBins.of_sizes(sizes),
        Bins(rows, np.sort(rng.integers(3, size=rows)), 3).in_runs(),
    ]


@pytest.mark.parametrize("bins", [*keys_of(500), *keys_of(LONG)])
def test_sums_and_counts_by_bin_equal_bincount(bins):
    rng = np.random.default_rng(1)
    codes = np.zeros(bins.size, int) if bins.codes is None else bins.codes.astype(int)
    a, b = rng.normal(size=(2, bins.size))
    for values in (a, a > 0):
        assert bins.sum(values) == pytest.approx(np.bincount(codes, values, bins.count))
    assert bins.dot(a, b) == pytest.approx(np.bincount(codes, a * b, bins.count))
    for counts in (None, b):
        expected = [np.bincount(codes, a**k * (1 if counts is None else b), bins.count) for k in (1, 2, 3, 4)]
        assert bins.powers(a, counts) == pytest.approx(np.array(expected))
    for count in (1, 4, 40):
        kinds = rng.integers(count, size=bins.size).astype(np.int8)
        expected = np.bincount(codes * count + kinds, minlength=bins.count * count)
        assert np.array_equal(bins.crossed(kinds, count).ravel(), expected)
        weighted = np.bincount(codes * count + kinds, a, bins.count * count)
        assert bins.crossed(kinds, count, a).ravel() == pytest.approx(weighted)
    assert all((codes[own] == code).all() for code, own in enumerate(bins.members()))
    assert [codes[own].size for own in bins.members()] == bins.sizes.tolist()


def test_blocks_of_many_sorted_slices_add_up_to_the_whole():
    bins, shifts = keys_of(LONG)[3], np.random.default_rng(2).normal(size=LONG)
    shifts[[5, LONG - 1]] = np.nan
    blocks = [
        Block(shifts[own], bins[own]) for own in (slice(0, 999), slice(999, 40_000), slice(40_000, None))
    ]
    found = summed([blocks], lambda block: power_sums(*block))
    defined = np.nan_to_num(shifts)
    expected = [np.isnan(shifts), ~np.isnan(shifts), *(defined**power for power in (1, 2, 3, 4))]
    assert found == pytest.approx(np.array([np.bincount(bins.codes, own, bins.count) for own in expected]))


@pytest.mark.parametrize("late", [0, 127, 128, -1, 2**40])
def test_a_late_value_is_coded_whatever_the_first_rows_hold(late):
    values = np.append(np.arange(LONG) % 3 * 2, late)
    codes, distinct = code_numbers(values)
    assert distinct.dtype == values.dtype
    assert np.array_equal(distinct, np.unique(values))
    assert np.array_equal(distinct[codes], values)


def test_extremes_keep_a_late_nan_and_the_digits_of_a_long_integer():
    assert np.isnan(extremes(np.append(np.ones(LONG), np.nan))).all()
    assert extremes(np.append(np.ones(LONG, int), 2**60 + 1)) == (1, 2**60 + 1)


@pytest.mark.parametrize("metric", [tables.MCC, tables.BALANCED_ACCURACY, tables.KAPPA])
def test_rows_that_are_looked_up_have_the_shifts_of_rows_of_weight_one(metric):
    rng = np.random.default_rng(3)
    truth, pred = rng.integers(3, size=(2, 9000)).astype(np.int8)
    slices, formula = Bins(9000, rng.integers(2, size=9000), 2), metric.rule.estimator.formula
    found, expected = (
        next(TableTotals(truth, pred, 3, Layout(slices, weights=weights)).without_rows(formula)).shifts
        for weights in (None, np.ones(9000))
    )
    assert np.ptp(found) > 0
    assert found == pytest.approx(expected, abs=1e-15)


@pytest.mark.parametrize("seed", range(20))
def test_the_steps_of_slices_are_those_of_each_alone_even_where_scores_tie_across_a_border(seed):
    rng = np.random.default_rng(seed)
    sizes = rng.integers(5, size=30)
    parts = [np.sort(rng.integers(4, size=size)) for size in sizes[sizes > 0]]
    shape = Shape.of(np.concatenate(parts), SortedBins.of_sizes(sizes))
    expected = []
    for keys in parts:
        steps = [*np.unique(keys[keys % 2 == 1]), 99]
        for above, key in zip([-1, *steps], steps, strict=False):
            expected.append([sum(keys == key), sum((keys > above) & (keys < key - 1)), sum(keys == key - 1)])
    positives, between, tied = shape.split(shape.sizes)
    found = np.column_stack([positives, between, np.bincount(shape.tied_at, tied, positives.size)])
    assert found.tolist() == expected


@pytest.mark.parametrize("late", ["0", "2", "", "10", "é"])
def test_a_late_label_is_coded_whatever_the_first_rows_hold(late):
    cells = pl.Series(["1", "0"] * BLOCK_ROWS + [late])
    codes, distinct = code_text(cells)
    assert distinct.to_list() == sorted({"0", "1", late})
    assert distinct.gather(codes).equals(cells)


@pytest.mark.parametrize("start", [0, 12_345])
def test_two_classes_have_the_fingerprint_that_their_words_give(start):
    words = np.array([2**64 - 3, 7, 9], np.uint64)
    codes = np.random.default_rng(0).integers(2, size=LONG).astype(np.int8)
    found, expected = (content(Hashes(own, codes), None, start=start) % 2**64 for own in (words[:2], words))
    assert found == expected
