"""The steps of an exact ranking over parts. They run wherever the data are.

Each part sorts its rows, joins equal ones, and cuts the run into ranges of slice and score. Each range is
ranked as a stretch of the whole curve, and sends every part the gains of its entries. Rows with no
groups, weights, slices or other model to pair with are anonymous: their gains can stay with the range.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from trueerror.batches.exchange import Parcel
from trueerror.data.rows import ABSENT
from trueerror.scoring.tally import Sample
from trueerror.stats.arrays import Array
from trueerror.stats.bins import Bins
from trueerror.stats.ranking.ranks import RankFormula, RankSums, masses_by_round
from trueerror.stats.ranking.sorting import are_positive, rank_keys, sort_with_order
from trueerror.stats.ranking.steps import Cuts, Ranking, Steps
from trueerror.tasks.classification.ranking import contest

_SAMPLES = 256

# The positive class, and the one class that it faces or None for all the rest.
Pair = tuple[int, int | None]


class Entries(NamedTuple):
    """Rows that agree on all but their weight, as one. A field is None where it is the same for all."""

    score: Array
    positive: Array
    slices: Array | None
    turns: Array | None
    counts: Array | None
    weights: Array | None


class Tails(NamedTuple):
    """For each range but the last, where the entries start and stop whose slice goes on in the next."""

    starts: Array
    stops: Array

    def entries(self) -> tuple[Array, Array]:
        """Each of those, and its range."""
        sizes = self.stops - self.starts
        ranges = np.repeat(np.arange(sizes.size), sizes)
        return (self.starts - (np.cumsum(sizes) - sizes))[ranges] + np.arange(ranges.size), ranges


class Return(NamedTuple):
    """What a part needs to give its entries' gains back to its rows."""

    rows: int
    chosen: slice | Array
    entry_of_row: Array
    positive: Array
    tails: Tails


class Stretch(NamedTuple):
    """Where a range lies in the whole ranking."""

    place: int
    first_slice: int
    # The positive mass, negative mass and rows of the first slice in earlier ranges: in no round, then by round.
    above: Array
    class_totals: Array
    round_masses: Sequence[Array]
    stride: int
    anonymous: bool


class Ranked(NamedTuple):
    """What one range adds to each formula."""

    totals: Array
    without_large: Array
    upward: Array
    cuts: Cuts | None


def sampled(pair: Pair, sample: Sample) -> Array:
    """Some of the part's slices and negated scores, which rise along the ranking."""
    chosen, score, _ = contest(sample.rows, *pair)
    some = np.arange(0, score.size, 1 + score.size // _SAMPLES)
    slices = sample.layout.slices[chosen][some]
    return np.array([slices.at(np.arange(slices.count)) + np.zeros(some.size), -score[some]])


def cut_runs(
    pair: Pair, rounds: Array | None, anonymous: bool, place: int, cuts: Array, sample: Sample
) -> tuple[Array, Return | None, Parcel]:
    """The sums of each range's tail, the way back, and the entries with the range of each."""
    chosen, score, positive = contest(sample.rows, *pair)
    layout = sample.layout[chosen]
    turns = None if rounds is None or layout.groups is None else layout.groups.at(rounds)
    if anonymous:
        entries, entry_of_row = _anonymous_entries(score, positive), ABSENT
    else:
        entries, entry_of_row = _entries(score, positive, layout.slices, turns, layout.weights)
    borders, firsts = _borders(entries, cuts)
    tails = Tails(np.maximum(firsts, np.append(0, borders)[:-1]), borders)
    sums = _class_sums(entries, tails, 1 if rounds is None else int(rounds.max()) + 2)
    way_back = None if anonymous else Return(len(sample.rows), chosen, entry_of_row, entries.positive, tails)
    return (
        sums,
        way_back,
        Parcel.addressed(entries, place, np.diff(borders, prepend=0, append=entries.score.size)),
    )


def _borders(entries: Entries, cuts: Array) -> tuple[Array, Array]:
    """For each cut, the first entry past it, and the first of its slice."""
    falling = -entries.score
    if entries.slices is None:
        return np.searchsorted(falling, cuts[1]), np.zeros(cuts.shape[1], np.intp)
    firsts, ends = (np.searchsorted(entries.slices, cuts[0] + step) for step in (0, 1))
    inside = [np.searchsorted(falling[a:b], value) for a, b, value in zip(firsts, ends, cuts[1], strict=True)]
    return firsts + np.array(inside, np.intp), firsts


def _anonymous_entries(score: Array, positive: Array) -> Entries:
    keys, decode = rank_keys(score, positive)
    keys.sort()
    starts = np.flatnonzero(np.concatenate([[True], keys[1:] != keys[:-1]]))
    # Counts make a range slower to sort, so only a tie that could swell one is joined.
    runs = np.diff(starts, append=keys.size)
    counts = runs if runs.max() > max(keys.size // 1000, 1) else None
    keys = keys if counts is None else keys[starts]
    return Entries(decode(keys), are_positive(keys), None, None, counts, None)


def _entries(
    score: Array, positive: Array, slices: Bins, turns: Array | None, weights: Array | None
) -> tuple[Entries, Array]:
    keys, order = sort_with_order(rank_keys(score, positive)[0])
    if turns is not None and (keys[1:] == keys[:-1]).any():
        order = order[np.lexsort((turns[order], keys))]
    by_slice = slices[order].order()
    keys, order = keys[by_slice], order[by_slice]
    others = [None if column is None else column[order] for column in (slices.codes, turns)]
    fresh = np.ones(keys.size, dtype=bool)
    fresh[1:] = np.logical_or.reduce(
        [column[1:] != column[:-1] for column in (keys, *others) if column is not None]
    )
    starts, entry_of_row = np.flatnonzero(fresh), np.empty(keys.size, dtype=np.int32)
    entry_of_row[order] = np.cumsum(fresh, dtype=np.int32) - 1
    counts, firsts = np.diff(starts, append=keys.size), order[starts]
    slices_, turns_ = (None if column is None else column[starts] for column in others)
    repeats = None if starts.size == order.size else counts.astype(np.min_scalar_type(counts.max()))
    mass = None if weights is None else np.bincount(entry_of_row, weights, starts.size)
    return Entries(score[firsts], positive[firsts], slices_, turns_, repeats, mass), entry_of_row


def _class_sums(entries: Entries, tails: Tails, lines: int) -> Array:
    """Of each tail and round: the positive mass, the negative mass and the rows."""
    (chosen, ranges), size = tails.entries(), tails.starts.size * lines
    own = Entries._make(None if field is None else field[chosen] for field in entries)
    cells = ranges * lines + (0 if own.turns is None else own.turns + 1)
    by_class = np.bincount(
        2 * cells + ~own.positive, own.counts if own.weights is None else own.weights, 2 * size
    )
    return np.column_stack([by_class.reshape(size, 2), np.bincount(cells, own.counts, size)]).reshape(
        -1, lines, 3
    )


def rank_range(formulas: Sequence[RankFormula], stretch: Stretch, *parcels: Parcel) -> tuple[Any, ...]:
    """What the range adds to each formula, and then the gains: of each part's entries, or of its own kinds."""
    parcel, count = Parcel.joined(parcels), stretch.class_totals.shape[1]
    entries = Entries._make(parcel.columns)
    mass = entries.counts if entries.weights is None else entries.weights
    slices = Bins(entries.score.size, entries.slices, count)
    if stretch.anonymous and mass is None:
        (steps, scores_at), kinds = Steps.of_scores(entries.score, entries.positive), ABSENT
    else:
        ranking = Ranking.of(entries.score, entries.positive, slices)
        kinds, scores_at = ranking.kinds_of_rows(), ranking.scores_at
        steps = Steps.of_rows(ranking.shape, kinds, mass, entries.counts)
    above = stretch.above[..., None] * (np.arange(count) == stretch.first_slice)
    steps = replace(steps, class_totals=stretch.class_totals, above=above.sum(0))
    without = []
    if entries.turns is not None:
        masses = masses_by_round(steps, kinds, mass, entries.turns, len(stretch.round_masses))
        for taken in zip(masses, stretch.round_masses, above[1:], strict=True):
            rest = steps.without(*taken)
            without.append([formula.total(rest) for formula in formulas])
    gains = [formula.gains(steps) for formula in formulas]
    ranked = Ranked(
        np.array([formula.total(steps) for formula in formulas]),
        np.array(without),
        np.array([np.broadcast_to(own.upward, (2, count))[:, stretch.first_slice] for own in gains]),
        steps.cuts(scores_at, stretch.stride) if entries.slices is None else None,
    )
    if stretch.anonymous:
        counts = steps.mass.astype(np.min_scalar_type(int(steps.mass.max())))
        return ranked, *((stretch.place, own, steps.shape, counts) for own in gains)
    of_entries = np.array([own.of_kinds().take(kinds) for own in gains])
    return ranked, parcel.answered([of_entries])


def gains_of_rows(below: Array, way_back: Return, *parcels: Parcel) -> tuple[Any, ...]:
    """For each formula, the statistics of the part's rows. A row that takes no part has none."""
    (gains,) = Parcel.joined(parcels).columns
    assert gains is not None
    entries, ranges = way_back.tails.entries()
    if entries.size:
        gains[:, entries] += below[ranges, :, (~way_back.positive[entries]).view(np.int8)].T
    entry_of_row = way_back.entry_of_row.astype(np.intp)

    def of_rows(per_entry: Array) -> Array:
        if isinstance(way_back.chosen, slice):
            return per_entry.take(entry_of_row)
        column = np.zeros(way_back.rows, per_entry.dtype)
        column[way_back.chosen] = per_entry.take(entry_of_row)
        return column

    classes = of_rows(way_back.positive), of_rows(~way_back.positive)
    return None, *(RankSums(of_rows(gain), *classes) for gain in gains)
