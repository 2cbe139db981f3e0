"""Name the row that leaves a score undefined."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

import numpy as np

from trueerror.data.rows import Dataset, Rows
from trueerror.scoring.score import Score
from trueerror.scoring.tally import Sample
from trueerror.stats.arrays import Array


def with_row_named(found: Score, dataset: Dataset) -> Score:
    """For a score of the whole test set."""
    outside = found.measure.rule.outside
    if outside is None or not np.isnan(found.value[0]):
        return found
    # A table in parts keeps no record of where its rows came from.
    where = dataset.where if any(found.sample.rows is own for own in dataset.models.values()) else None
    start = 0
    for size, first in found.sample.each_part(partial(_first_outside, outside)):
        for row, truth, pred in first:
            place = f"row {start + row + 1} of those scored" if where is None else where(row)
            reason = f"{found.undefined_because}: {place} has truth {truth:g} and prediction {pred:g}"
            return found._replace(undefined_because=reason)
        start += size
    return found


def _first_outside(
    outside: Callable[[Rows], Array], part: Sample
) -> tuple[int, list[tuple[int, float, float]]]:
    rows = part.rows
    return len(rows), [
        (int(i), float(rows.truth[i]), float(rows.pred[i])) for i in np.flatnonzero(outside(rows))[:1]
    ]
