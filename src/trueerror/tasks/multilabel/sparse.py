"""Matrices in compressed rows, which take memory only for the labels present. SciPy is imported on first use."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import pairwise
from typing import Any, TypeAlias

import numpy as np

from trueerror.errors import InputError
from trueerror.stats.arrays import Array

# A scipy.sparse.csr_array.
Sparse: TypeAlias = Any
# The most rows times labels that are ever spread out.
MOST_DENSE_CELLS = 100_000_000


def compressed(values: Array, columns: Array, starts: Array, width: int) -> Sparse:
    """Row ``i`` has the ``values`` and ``columns`` from ``starts[i]`` up to ``starts[i + 1]``."""
    from scipy.sparse import csr_array

    kind = np.int32 if max(width, columns.size) < 2**31 else np.int64
    places = columns.astype(kind, copy=False), starts.astype(kind, copy=False)
    return csr_array((values, *places), shape=(starts.size - 1, width))


def marked(columns: Array, starts: Array, width: int) -> Sparse:
    """With a 1 in each of these places, however often it is listed."""
    matrix = compressed(np.ones(columns.size, bool), columns, starts, width)
    matrix.sum_duplicates()
    return compressed(matrix.data.view(np.int8), matrix.indices, matrix.indptr, width)


def from_mask(mask: Array) -> Sparse:
    rows, width = mask.shape
    places = np.flatnonzero(mask).astype(np.int32 if mask.size < 2**31 else np.int64)
    starts = np.searchsorted(places, np.arange(rows + 1, dtype=places.dtype) * width)
    return compressed(np.ones(places.size, np.int8), places - places // width * width, starts, width)


def kept(matrix: Sparse, chosen: Array) -> Sparse:
    """With a 1 for each chosen entry."""
    found = compressed(chosen.astype(np.int8), matrix.indices.copy(), matrix.indptr.copy(), matrix.shape[1])
    found.eliminate_zeros()
    return found


def renumbered(matrix: Sparse, codes: Array, width: int) -> Sparse:
    """With column ``j`` moved to ``codes[j]``."""
    if width == matrix.shape[1] and (codes == np.arange(width)).all():
        return matrix
    moved = compressed(matrix.data.copy(), codes.take(matrix.indices), matrix.indptr, width)
    moved.sort_indices()
    return moved


def stacked(matrices: Sequence[Sparse]) -> Sparse:
    from scipy.sparse import vstack

    return vstack(matrices, format="csr")


def spread_out(matrix: Sparse, purpose: str) -> Array:
    rows, width = matrix.shape
    if rows * width > MOST_DENSE_CELLS:
        raise InputError(
            f"There are {rows:,} rows of {width:,} labels, and the limit for {purpose} is {MOST_DENSE_CELLS:,} rows "
            "times labels. Use fewer of either."
        )
    return np.asarray(matrix.toarray())


def as_lists(matrix: Sparse, names: Sequence[str]) -> Any:
    """A polars series with the names of each row's labels."""
    import polars as pl

    listed = np.array(names, object)[matrix.indices].tolist()
    return pl.Series(
        [listed[start:end] for start, end in pairwise(matrix.indptr.tolist())], dtype=pl.List(pl.String)
    )


def per_entry(matrix: Sparse, per_row: Array) -> Array:
    """Each entry's value of its row."""
    return np.repeat(per_row, np.diff(matrix.indptr))


def row_sums(matrix: Sparse, values: Array) -> Array:
    """Add up, for each row, one value for each of its entries."""
    summed = compressed(values, matrix.indices, matrix.indptr, matrix.shape[1])
    return np.asarray(summed @ np.ones(matrix.shape[1], values.dtype))


def row_of(matrix: Sparse, entry: int) -> int:
    return int(np.searchsorted(matrix.indptr, entry, "right")) - 1
