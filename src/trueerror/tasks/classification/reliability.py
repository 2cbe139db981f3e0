"""The points of a calibration curve."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np
from scipy.special import ndtri

from trueerror.results.records import Reliability
from trueerror.scoring.tally import Sample
from trueerror.stats.arrays import Array
from trueerror.stats.bins import Bins
from trueerror.stats.intervals.rules import effective_size
from trueerror.stats.layout import Layout
from trueerror.stats.means import Mean, mean_of
from trueerror.stats.totals import RowTotals

RELIABILITY_BINS = 12


FEWEST_IN_BIN = 15


# Few groups widen an interval through Student's t. Effective sizes take that in at the usual level.
TAIL = 0.975


def at_normal_quantile(size: Array, critical: Array) -> Array:
    """The size that gives as wide an interval with the normal quantile as ``size`` does with ``critical``."""
    return size * (ndtri(TAIL) / critical) ** 2


def reliability(model: str, sample: Sample) -> Iterator[Reliability]:
    rows, layout, schema = sample.rows, sample.layout, sample.rows.schema
    if not rows.probabilities or len(rows) < 2 * FEWEST_IN_BIN:
        return
    if schema.positive is None:
        said, happened = rows.score.max(1), rows.score.argmax(1) == rows.truth
    else:
        said = rows.score if rows.score.ndim == 1 else rows.score[:, schema.positive]
        happened = rows.truth == schema.positive
    edges = _edges(np.sort(said))
    # With so few edges, comparing with each is quicker than a search.
    passed = np.add.reduce((said >= edges[:, None]).view(np.int8), axis=0, dtype=np.int8)
    bins = Bins(said.size, passed.astype(np.intp), edges.size + 1)
    mass, effective = bins.sum(layout.weigh(1.0)), bins.sizes
    if not layout.design.is_independent or layout.weights is not None:
        totals = RowTotals(
            lambda block: Mean(happened[block] * 1.0), Layout.of(bins, layout.design, layout.weights)
        )
        effective = at_normal_quantile(*effective_size(totals, mean_of, lambda n: n.rows, TAIL))
    predicted, observed = ((bins.sum(layout.weigh(x)) / mass).tolist() for x in (said, happened))
    name = None if schema.positive is None else schema.classes[schema.positive]
    yield Reliability(model, name, said.size, predicted, observed, effective.tolist())


def _edges(ordered: Array) -> Array:
    """Halfway between bins of equal width and of equal count, which suits rare events and sure models alike."""
    size = ordered.size
    progress = ordered + np.arange(size) / size
    places = progress[:-1].searchsorted(np.arange(1, RELIABILITY_BINS) * (2 / RELIABILITY_BINS))
    kept = [0]
    # Equal probabilities stay in one bin.
    for place in ordered.searchsorted(ordered[places]).tolist():
        if place - kept[-1] >= FEWEST_IN_BIN <= size - place:
            kept.append(place)
    return ordered[kept[1:]]
