"""Chart data that takes a pass over the rows, and so is counted on a sample of them."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import Literal, NamedTuple

import numpy as np
from scipy.special import ndtri

from trueerror.results.records import Density, Reliability
from trueerror.scoring.metric import Sample
from trueerror.stats.arrays import Array
from trueerror.stats.bins import Bins, compact
from trueerror.stats.intervals.rules import effective_size
from trueerror.stats.layout import Layout
from trueerror.stats.means import Mean, mean_of
from trueerror.stats.totals import RowTotals

MOST_ROWS = 50_000
# With many classes a row has many scores, and the sample is smaller.
MOST_SCORES = 1_000_000
RELIABILITY_BINS = 12
FEWEST_IN_BIN = 15
GRID_STEPS = 36
# Few groups widen an interval through Student's t. Effective sizes take that in at the usual level.
TAIL = 0.975

_GOLDEN = (math.sqrt(5) - 1) / 2


def thinned(sample: Sample) -> Sample:
    """One row from each of some equal stretches, at a place that varies so that no period in the data fits."""
    rows, layout = sample.rows, sample.layout
    most = min(MOST_ROWS, max(MOST_SCORES // math.prod(rows.score.shape[1:]), 1000))
    if len(rows) <= most:
        return sample
    steps = np.arange(most + 1)
    starts, turns = steps * len(rows) // most, steps[:-1] * _GOLDEN
    chosen = starts[:-1] + ((turns - np.floor(turns)) * np.diff(starts)).astype(np.intp)
    part, groups = layout[chosen], None
    if part.groups is not None and part.groups.codes is not None:
        used, codes = compact(part.groups.codes, part.groups.count)
        groups = Bins(most, codes, used.size)
    return Sample(rows[chosen], Layout.of(Bins(most), groups, part.weights))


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
    bins = Bins(said.size, edges.searchsorted(said, "right"), edges.size + 1)
    mass, effective = bins.sum(layout.weigh(1.0)), bins.sizes
    if layout.groups is not None or layout.weights is not None:
        totals = RowTotals(
            lambda block: Mean(happened[block] * 1.0), Layout.of(bins, layout.groups, layout.weights)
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


class _Axis(NamedTuple):
    start: float
    step: float
    steps: int
    whole: bool

    def cells(self, values: Array) -> Array:
        """Each value's step, counted from 1. The values that lie outside are at 0 and past the last."""
        places = (values - self.start) / self.step + 1
        return (places if self.whole else places.clip(0, self.steps + 1)).astype(np.intp)


def _axis(values: Array) -> _Axis | None:
    """Round steps that span the values, but for a few that would squeeze the rest into a corner."""
    low, high, whole = float(values.min()), float(values.max()), True
    some = np.sort(values[:: 1 + values.size // 500])
    first, last = float(some[some.size // 100]), float(some[-1 - some.size // 100])
    if 0 < 4 * (last - first) < high - low:
        low, high, whole = max(low, first - (last - first) / 2), min(high, last + (last - first) / 2), False
    least = max((high - low) / GRID_STEPS, abs(high) * 1e-12) or 0.1
    if not 1e-300 < least < 1e300:
        return None
    power = 10.0 ** math.floor(math.log10(least))
    step = next(power * round_ for round_ in (1, 1.25, 2, 2.5, 4, 5, 10) if power * round_ >= least)
    # Cells are centred on round numbers, so that whole-numbered data sits in the middle of its cells.
    start = (math.floor(low / step + 0.5) - 0.5) * step
    start -= step * (start > low)
    return _Axis(start, step, int((high - start) / step + 1), whole)


def densities(model: str, sample: Sample) -> Iterator[Density]:
    rows = sample.rows
    residuals = rows.truth - rows.pred
    both, errors = _axis(np.concatenate([rows.truth, rows.pred])), _axis(residuals)
    if both is None or errors is None:
        return
    across = both.cells(rows.pred)
    sides: list[tuple[Literal["actual", "residual"], _Axis, Array]] = [
        ("actual", both, rows.truth),
        ("residual", errors, residuals),
    ]
    for of, axis, values in sides:
        shape, mass = (both.steps + 2, axis.steps + 2), sample.layout.mass
        cells = across * shape[1] + axis.cells(values)
        plain = np.bincount(cells, minlength=math.prod(shape)).reshape(shape)[1:-1, 1:-1]
        grid = (
            plain if mass is None else np.bincount(cells, mass, math.prod(shape)).reshape(shape)[1:-1, 1:-1]
        )
        x, y = grid.nonzero()
        yield Density(
            model, of, len(rows), len(rows) - int(plain.sum()), both.start, both.step, axis.start, axis.step,
            x.tolist(), y.tolist(), grid[x, y].tolist(),
        )  # fmt: skip
