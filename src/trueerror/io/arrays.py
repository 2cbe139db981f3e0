"""Lists, arrays, series and tensors become columns. Only libraries that the user brought are touched."""

from __future__ import annotations

import json
import re
import sys
from collections.abc import Iterable, Mapping, Set
from typing import TYPE_CHECKING, Any

import numpy as np

from trueerror.errors import InputError
from trueerror.io.column import Column
from trueerror.stats.arrays import Array

if TYPE_CHECKING:
    import polars as pl

_NUMBERS = (int, float, np.integer, np.floating, np.bool_)
_NESTED = (list, tuple, set, frozenset, dict, np.ndarray)


def is_a(value: Any, library: str, *classes: str) -> bool:
    """``isinstance`` for a library that may not be imported, in which case the answer is no."""
    module = sys.modules.get(library)
    return module is not None and any(isinstance(value, getattr(module, name, ())) for name in classes)


def series_name(value: Any) -> str | None:
    name = getattr(value, "name", None)
    return str(name) if isinstance(name, str | int) and name != "" else None


def as_array(value: Any, argument: str) -> Any:
    """A NumPy array of any shape, or a polars series."""
    if type(value) is np.ndarray or is_a(value, "polars", "Series"):
        return value
    if isinstance(value, np.ma.MaskedArray):
        return _from_list(value.tolist()) if np.ma.is_masked(value) else value.data
    if is_a(value, "pandas", "Series", "Index", "Categorical"):
        return _from_pandas(value)
    if is_a(value, "pyarrow", "Array", "ChunkedArray"):
        import polars as pl

        return pl.Series(value)
    if hasattr(value, "detach"):
        return _from_tensor(value, argument)
    if hasattr(value, "toarray"):
        return value.toarray()
    if hasattr(value, "__array__") and np.ndim(value):
        return np.asarray(value)
    if isinstance(value, str | bytes | Mapping | Set) or not isinstance(value, Iterable):
        raise InputError(
            f"{argument} should be a column (a list, an array or a series, with one value per row) "
            f"or a column's name as a string, but is of type {type(value).__name__}."
        )
    items = value if isinstance(value, list) else list(value)
    _refuse_batches(items, argument)
    return _from_list(items)


def _refuse_batches(items: list[Any], argument: str) -> None:
    """A loop over a data loader leaves tensors of one length, and a shorter one at the end."""
    ends = [*items[:1], *items[-1:]]
    if all(hasattr(end, "detach") and end.ndim for end in ends) and len(set(map(len, ends))) > 1:
        raise InputError(
            f"{argument} is a list of {len(items):,} batches. Join them first, with torch.cat()."
        )


def as_column(value: Any, argument: str, name: str | None = None, *, lists: bool = False) -> Column:
    """One column. Shape (n, 1) counts as one, so that nothing is ever broadcast."""
    name = series_name(value) if name is None else name
    array = as_array(value, argument)
    if isinstance(array, np.ndarray) and array.ndim == 2 and array.shape[1] == 1:
        array = array[:, 0]
    if lists and isinstance(array, np.ndarray) and array.ndim == 2 and array.dtype.kind in "OU":
        array = np.fromiter(array.tolist(), dtype=object, count=len(array))
    elif (
        lists
        and isinstance(array, np.ndarray)
        and array.ndim == 2
        and array.size
        and array.dtype.kind in "iuf"
    ):
        import polars as pl

        array = pl.Series(array.astype(np.float64, copy=False))
    column = Column(argument if name is None else name, array, named=name is not None)
    if isinstance(array, np.ndarray) and array.ndim != 1:
        raise not_one_column(argument, f"has shape {array.shape}")
    column.values = _from_numpy(column) if isinstance(array, np.ndarray) else _from_polars(column)
    if column.holds_lists and not lists:
        raise column.not_single()
    return column


def not_one_column(argument: str, evidence: str) -> InputError:
    advice = {
        "y_true": " Give the predictions the same shape, or, for references, set task= to 'text'.",
        "y_pred": " If these are scores for each class, pass them as y_score.",
    }
    return InputError(f"{argument} should have one value per row, but {evidence}.{advice.get(argument, '')}")


def _from_tensor(tensor: Any, argument: str) -> Array:
    device = str(getattr(tensor, "device", "cpu"))
    if not device.startswith("cpu"):
        raise InputError(f"{argument} is a tensor on {device}. Move it first, with .cpu().")
    tensor = tensor.detach()
    try:
        # NumPy lacks these narrow types.
        return np.asarray(tensor.float() if re.search("bfloat|float8", str(tensor.dtype)) else tensor)
    except (TypeError, RuntimeError) as error:
        raise InputError(f"{argument} is a tensor that cannot be read as it is: {error}") from error


def _from_pandas(series: Any) -> Any:
    if isinstance(series.dtype, np.dtype) and series.dtype.kind != "O":
        return series.to_numpy()
    if getattr(series.dtype, "storage", None) == "pyarrow":
        return as_array(sys.modules["pyarrow"].array(series), "")
    absent = np.asarray(series.isna())
    if not absent.any():
        return np.asarray(series)
    cells = np.array(series.astype(object), dtype=object)
    cells[absent] = None
    return cells


def _from_list(items: list[Any]) -> Array:
    types = set(map(type, items))
    if type(np.ma.masked) in types:
        return _from_list([None if item is np.ma.masked else item for item in items])
    if all(issubclass(kind, _NUMBERS) for kind in types):
        return np.asarray(items)
    if all(hasattr(kind, "detach") for kind in types):
        return _from_list([item.tolist() for item in items])
    if all(issubclass(kind, list | tuple | np.ndarray) for kind in types):
        rows = [row.tolist() if isinstance(row, np.ndarray) else row for row in items]
        if len({len(row) if isinstance(row, list | tuple) else None for row in rows}) == 1:
            if not isinstance(rows[0], list | tuple):
                return _from_list(rows)
            flat = _from_list([cell for row in rows for cell in row])
            return flat.reshape(len(rows), len(rows[0]), *flat.shape[1:])
    return np.fromiter(items, dtype=object, count=len(items))


def _from_numpy(column: Column) -> Any:
    array = column.values
    if array.dtype.kind in "biuf":
        return array
    if array.dtype.kind == "M":
        import polars as pl

        return _times_as_text(pl.Series(array.astype("datetime64[us]")))
    if array.dtype.kind in "cV":
        raise InputError(f"{column.title} has the type {array.dtype}. Pass real numbers or labels.")
    return _from_objects(column, array.tolist())


def _from_objects(column: Column, items: list[Any]) -> Any:
    types = set(map(type, items))
    if type(np.ma.masked) in types:
        return _from_objects(column, [None if item is np.ma.masked else item for item in items])
    if any(issubclass(kind, _NESTED) for kind in types):
        return _from_lists(column, items)
    if all(kind is type(None) or issubclass(kind, _NUMBERS) for kind in types):
        numbers = np.asarray([np.nan if item is None else item for item in items])
        # Long ids would lose digits as floats.
        if numbers.dtype.kind in "biu" or (numbers.dtype.kind == "f" and not (abs(numbers) > 2**53).any()):
            return numbers
    import polars as pl

    try:
        cells = items if types <= {str, type(None)} else [_as_text(item) for item in items]
        return pl.Series(cells, dtype=pl.String)
    except UnicodeError as error:
        raise InputError(f"{column.title} holds text that is not valid UTF-8. Decode it first.") from error


def _from_lists(column: Column, items: list[Any]) -> pl.Series:
    import polars as pl

    cells = [list(item) if isinstance(item, list | tuple | np.ndarray) else [item] for item in items]
    if any(isinstance(cell, dict) for row in cells for cell in row):
        # As in a JSON file, an object in a list is kept as its text.
        texts = [[json.dumps(cell, default=_as_text) for cell in row] for row in cells]
        return pl.Series(texts, dtype=pl.List(pl.String))
    if any(isinstance(cell, str) for row in cells for cell in row):
        if any(isinstance(cell, _NESTED) for row in cells for cell in row):
            raise column.not_single()
        return pl.Series([list(map(_as_text, row)) for row in cells], dtype=pl.List(pl.String))
    try:
        rows = [
            item if item is None else np.asarray(item, dtype=np.float64).ravel().tolist() for item in items
        ]
    except (TypeError, ValueError):
        raise column.not_single() from None
    return pl.Series(rows, dtype=pl.List(pl.Float64))


def _as_text(item: Any) -> str | None:
    if item is None or type(item).__name__ in ("NAType", "NaTType"):
        return None
    if isinstance(item, float | np.floating) and np.isnan(item):
        return None
    return item.decode() if isinstance(item, bytes) else str(item)


def _from_polars(column: Column) -> Any:
    import polars as pl

    series = column.values
    dtype = series.dtype
    if dtype == pl.String or dtype.is_nested():
        return series
    if dtype in (pl.Object, pl.Binary, pl.Duration):
        return _from_objects(column, series.to_list())
    if dtype == pl.Datetime:
        return _times_as_text(series)
    if dtype.is_float() or dtype == pl.Boolean:
        return (series.cast(pl.Float64) if series.null_count() else series).to_numpy()
    # Wider integers, which NumPy lacks, stay text.
    if dtype in (pl.Int8, pl.Int16, pl.Int32, pl.Int64, pl.UInt8, pl.UInt16, pl.UInt32, pl.UInt64):
        exact = not series.null_count() or not (series.cast(pl.Float64).abs() > 2**53).any()
        return series.to_numpy() if exact else series.cast(pl.String)
    return series.cast(pl.String)


def _times_as_text(times: pl.Series) -> pl.Series:
    return times.dt.to_string("iso").str.replace(r"(?: 00:00:00)?\.0+$", "")
