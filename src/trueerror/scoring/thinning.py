"""A sample of the rows, for chart data that would take a pass over them all."""

from __future__ import annotations

import math
from functools import lru_cache

import numpy as np

from trueerror.scoring.tally import Sample
from trueerror.stats.arrays import Array

MOST_ROWS = 50_000
# With many classes a row has many scores, and the sample is smaller.
MOST_SCORES = 1_000_000

_GOLDEN = (math.sqrt(5) - 1) / 2


def thinned(sample: Sample) -> Sample:
    return sample if len(sample.rows) <= _most(sample) else sample.once(_drawn)


def _most(sample: Sample) -> int:
    return min(MOST_ROWS, max(MOST_SCORES // math.prod(sample.rows.score.shape[1:]), 1000))


def _drawn(sample: Sample) -> Sample:
    return sample.take(spaced(len(sample.rows), _most(sample)))


@lru_cache(maxsize=4)
def spaced(rows: int, most: int) -> Array:
    """One row from each of some equal stretches, at a place that varies so that no period in the data fits."""
    steps = np.arange(most + 1)
    starts, turns = steps * rows // most, steps[:-1] * _GOLDEN
    return starts[:-1] + ((turns - np.floor(turns)) * np.diff(starts)).astype(np.intp)
