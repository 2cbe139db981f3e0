"""The type of every array, and ways to read a long one block by block."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

# Rows handled at once, so that a chain of array operations stays in the processor's cache.
BLOCK_ROWS = 32_768


def block_slices(rows: int, step: int = BLOCK_ROWS) -> list[slice]:
    return [slice(start, start + step) for start in range(0, rows, step)]


def extremes(values: Array) -> tuple[Any, Any]:
    """The least and the most, or NaN if any value is. A long array is read from memory once for both."""
    if values.size <= 2 * BLOCK_ROWS or values.ndim > 1:
        return values.min().item(), values.max().item()
    ends = np.array(
        [extremes(values[rows]) for rows in block_slices(values.size, 2 * BLOCK_ROWS)], values.dtype
    )
    return ends.min().item(), ends.max().item()


def taken(values: Array, places: Array) -> Array:
    """``values[places]`` for places that are known to be in range, without first widening them all."""
    found = np.empty(places.size, values.dtype)
    for rows in block_slices(places.size):
        values.take(places[rows], out=found[rows], mode="clip")
    return found


def gaps_from(start: int, values: Array) -> Array:
    """How far each value is from the one before, and the first from ``start``. ``np.diff`` would copy them first."""
    gaps = np.empty_like(values)
    gaps[:1] = values[:1] - start
    np.subtract(values[1:], values[:-1], out=gaps[1:])
    return gaps
