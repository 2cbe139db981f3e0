"""How closely predictions follow the truth, whatever their level."""

from __future__ import annotations

from functools import partial
from typing import NamedTuple

import numpy as np

from trueerror.scoring.estimators import Sums
from trueerror.scoring.metric import Metric, Rule
from trueerror.scoring.tally import RowTally, Sample
from trueerror.stats.arrays import Array
from trueerror.stats.intervals.rules import Loss
from trueerror.stats.intervals.signed import fisher
from trueerror.stats.ranking.midranks import MidRanks
from trueerror.stats.totals import RowTotals


class _Moments(NamedTuple):
    """Of the truth, x, and of a second column, y."""

    x: Array
    y: Array
    xx: Array
    yy: Array
    xy: Array | float = 0.0
    rows: Array | float = 1.0


def _moments(sample: Sample, *, of_errors: bool) -> RowTotals:
    columns, layout = (sample.rows.truth, sample.rows.pred), sample.layout
    # Measuring each column from one of its own values keeps the digits of values near 1e9.
    origins = [layout.slices.any_of(own) if layout.origins is None else layout.origins for own in columns]

    def statistics(rows: slice) -> _Moments:
        x, y = (
            own[rows] - layout.slices[rows].at(origin) for own, origin in zip(columns, origins, strict=True)
        )
        if of_errors:
            y -= x
        return _Moments(x, y, x * x, y * y, 0.0 if of_errors else x * y)

    return RowTotals(statistics, layout)


def _variation(total: Array, squares: Array, rows: Array | float) -> Array:
    variation = squares - total * total / rows
    # What is left when the only differing row is taken out is rounding, not variation.
    variation[variation <= 1e-12 * squares] = np.nan
    return variation


def _pearson(n: _Moments) -> Array:
    spreads = np.sqrt(_variation(n.x, n.xx, n.rows)) * np.sqrt(_variation(n.y, n.yy, n.rows))
    return (n.xy - n.x * n.y / n.rows) / spreads


def _unexplained(n: _Moments) -> Array:
    return np.maximum(n.yy - n.y * n.y / n.rows, 0.0) / _variation(n.x, n.xx, n.rows)


class _RankProducts(NamedTuple):
    xx: Array
    yy: Array
    xy: Array


def _rank_products(sample: Sample) -> RowTotals:
    """A row counts for its own product, and for raising the ranks of the rows above it."""
    layout = sample.layout
    x, y = MidRanks(sample.rows.truth, layout), MidRanks(sample.rows.pred, layout)

    def products(a: MidRanks, b: MidRanks) -> Array:
        own = a.centred * b.centred
        raised = 2 * a.above(a.centred) if a is b else a.above(b.centred) + b.above(a.centred)
        mean = layout.sum(own) / layout.sum(1.0)
        return own + raised - 2 * layout.slices.at(mean)

    found = _RankProducts(products(x, x), products(y, y), products(x, y))
    return RowTotals(lambda rows: _RankProducts(*(column[rows] for column in found)), layout)


def _spearman(n: _RankProducts) -> Array:
    return np.where((n.xx > 1e-12) & (n.yy > 1e-12), n.xy / np.sqrt(n.xx * n.yy), np.nan)


PEARSON = Metric(
    name="pearson",
    title="Pearson correlation",
    meaning="How closely predictions and truth lie on a straight line: 0 is unrelated and 1 is perfect.",
    needs="numbers",
    rule=Rule(Sums(RowTally(partial(_moments, of_errors=False)), _pearson, fisher), (-1.0, 1.0)),
    aliases=("pearsonr", "pearson_r"),
    undefined_when="every true value, or every prediction, is the same",
    chance=0.0,
)
SPEARMAN = Metric(
    name="spearman",
    title="Spearman correlation",
    meaning="How closely predictions follow the order of the truth: 0 is unrelated and 1 is perfect.",
    needs="numbers",
    rule=Rule(Sums(_rank_products, _spearman, fisher), (-1.0, 1.0)),
    aliases=("spearmanr", "spearman_rho"),
    undefined_when=PEARSON.undefined_when,
    chance=0.0,
)
EXPLAINED_VARIANCE = Metric(
    name="explained_variance",
    title="explained variance",
    meaning="Like R², but it forgives an error that is the same on every row.",
    needs="numbers",
    rule=Rule(
        Sums(
            RowTally(partial(_moments, of_errors=True)),
            lambda n: 1 - _unexplained(n),
            Loss(_unexplained, lambda share: 1 - share),
        ),
        (-np.inf, 1.0),
    ),
    undefined_when="every true value is the same",
    chance=0.0,
)
