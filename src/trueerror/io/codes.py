"""Number the distinct values of a column, without sorting the rows where that can be avoided."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from trueerror.stats.arrays import BLOCK_ROWS, Array, block_slices, extremes

if TYPE_CHECKING:
    import polars as pl

_HEAD = 2048
_GOLDEN = np.uint64(0x9E3779B97F4A7C15)


class Coded(NamedTuple):
    """``distinct[codes]`` is the column. ``distinct`` is a sorted array or series, with no value unused."""

    codes: Array
    distinct: Any


def code_type(count: int) -> type[np.signedinteger[Any]]:
    return np.int8 if count <= 127 else np.int16 if count <= 32_767 else np.int32


def recode(codes: Array, new: list[int] | Array, count: int) -> Array:
    """Replace each code by ``new[code]``, which is below ``count``."""
    table = np.asarray(new, dtype=code_type(count))
    if codes.dtype == table.dtype and table.tolist() == list(range(len(table))):
        return codes
    return table.take(codes)


def code_numbers(values: Array) -> Coded:
    """Code booleans, integers, or floats that hold no NaN."""
    dtype, values = values.dtype, _narrowed(values)
    low, high = extremes(values)
    if not (high - low < max(4 * len(values), 1024) and low > -(2**53) and high < 2**53):
        return _code_scattered(values)
    if values.dtype.kind != "f":
        return _code_range(values, int(low), int(high), dtype)
    whole = values.astype(np.int8 if low >= -128 and high <= 127 else np.int64)
    if np.array_equal(whole, values):
        return _code_range(whole, int(low), int(high), dtype)
    return _code_scattered(values)


def _narrowed(values: Array) -> Array:
    """Many small integers in one byte each. They are checked and copied while they are in the cache."""
    if values.size <= BLOCK_ROWS or values.dtype.kind not in "iu" or values.itemsize == 1:
        return values
    narrow = np.empty(values.size, np.int8)
    for rows in block_slices(values.size):
        if not 0 <= np.bitwise_or.reduce(values[rows]) <= 127:
            return values
        narrow[rows] = values[rows]
    return narrow


def _code_range(values: Array, low: int, high: int, dtype: np.dtype[Any]) -> Coded:
    span = high - low + 1
    offsets = values if low == 0 else values - low if low > 0 else np.subtract(values, low, dtype=np.int64)
    if span > 2:
        seen = np.zeros(span, dtype=bool)
        # The first rows usually show every value, which saves a pass over the rest.
        seen[offsets[: max(_HEAD, 16 * span)]] = True
        if not seen.all():
            seen[offsets] = True
        present = np.flatnonzero(seen)
        if len(present) < span:
            table = (np.cumsum(seen) - 1).astype(code_type(len(present)))
            return Coded(table[offsets], (present + low).astype(dtype))
    # Values of another type are a copy already.
    return Coded(
        offsets.astype(code_type(span), copy=values.dtype == dtype), np.arange(low, high + 1).astype(dtype)
    )


def _code_scattered(values: Array) -> Coded:
    ordered = np.sort(values)
    distinct = ordered[np.concatenate([[True], ordered[1:] != ordered[:-1]])]
    # A hash table places most rows in one step; binary search is left with the collisions.
    bits = min(len(distinct).bit_length() + 5, 22)
    table = np.zeros(1 << bits, dtype=code_type(len(distinct)))
    table[_slots(distinct, bits)] = np.arange(len(distinct))
    codes = table[_slots(values, bits)]
    collided = np.flatnonzero(distinct[codes] != values)
    codes[collided] = np.searchsorted(distinct, values[collided])
    return Coded(codes, distinct)


def _slots(values: Array, bits: int) -> Array:
    wide = values.astype(np.float64 if values.dtype.kind == "f" else np.int64, copy=False).view(np.uint64)
    slots = wide * _GOLDEN
    slots >>= np.uint64(64 - bits)
    return slots.view(np.int64)


def on_all_cores(cells: pl.Series, *expressions: pl.Expr) -> pl.DataFrame:
    """A column for each expression of ``pl.first()``. A series' own methods use one core."""
    named = {str(place): own for place, own in enumerate(expressions)}
    frame = cells.to_frame()
    return (
        frame.select(**named)
        if len(cells) < BLOCK_ROWS
        else frame.lazy().select(**named).collect(engine="streaming")
    )


def is_ascii(cells: pl.Series) -> bool:
    return cells.str.len_bytes().sum() == cells.str.len_chars().sum()


def code_text(cells: pl.Series) -> Coded:
    """Code text that holds no nulls."""
    import polars as pl

    distinct = cells.head(_HEAD).unique().sort()
    if len(cells) > BLOCK_ROWS and all(len(cell) == 1 and cell.isascii() for cell in distinct):
        letters = on_all_cores(cells, pl.first().cast(pl.Binary).bin.reinterpret(dtype=pl.UInt8)).to_series()
        if not letters.null_count():
            codes, used = code_numbers(letters.to_numpy())
            return Coded(codes, pl.Series(cells.name, list(map(chr, used))))
    if len(distinct) <= 2:
        first, second = on_all_cores(cells, pl.first() == distinct[0], pl.first() == distinct[-1])
        if (first | second).all():
            return Coded(second.to_numpy().view(np.int8) - np.int8(2 - len(distinct)), distinct)
    if len(distinct) > _HEAD * 0.99:
        codes = cells.rank("dense").to_numpy().astype(np.int32) - 1
        rows = np.empty(codes.max() + 1, dtype=np.int64)
        rows[codes] = np.arange(len(codes))
        return Coded(codes, cells.gather(rows))
    coded = cells.cast(pl.Enum(distinct), strict=False)
    if coded.null_count():
        distinct = cells.unique().sort()
        coded = cells.cast(pl.Enum(distinct))
    # polars does not promise which integer stands for which category, so it is asked.
    physical = distinct.cast(coded.dtype).to_physical().to_numpy()
    code_of = np.empty(int(physical.max()) + 1, dtype=code_type(len(distinct)))
    code_of[physical] = np.arange(len(distinct))
    return Coded(code_of.take(coded.to_physical().to_numpy()), distinct)
