"""Predictions and residuals counted on a grid, for their charts."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import Literal, NamedTuple

import numpy as np

from trueerror.results.records import Density
from trueerror.scoring.tally import Sample
from trueerror.stats.arrays import Array

GRID_STEPS = 36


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
