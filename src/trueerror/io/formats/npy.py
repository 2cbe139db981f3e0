"""Read what ``numpy.save`` and ``numpy.savez`` write. Nothing is ever unpickled."""

from __future__ import annotations

import io
import zipfile
from dataclasses import replace

import numpy as np

from trueerror.errors import InputError
from trueerror.io.arrays import as_column
from trueerror.io.column import Column
from trueerror.io.formats.files import NoRowsError, check_unpacked, damaged
from trueerror.io.formats.grid import check_width
from trueerror.io.location import rows_of
from trueerror.io.options import ReadOptions
from trueerror.io.style import Style
from trueerror.io.table import Table
from trueerror.stats.arrays import Array
from trueerror.wording import listed


def read_arrays(data: bytes, name: str, options: ReadOptions) -> Table:
    """One array's columns are its fields, or are numbered from 1. An archive's columns are its arrays."""
    arrays = _loaded(data, name)
    for array in arrays.values():
        if array.ndim not in (1, 2):
            raise InputError(
                f"{name} holds an array of shape {array.shape}, and a table has one or two dimensions. Load it "
                "with numpy.load(), and pass it to trueerror.evaluate()."
            )
    if len({len(array) for array in arrays.values()}) > 1:
        lengths = listed(f"{key}: {len(array):,}" for key, array in arrays.items())
        raise InputError(
            f"The arrays of {name} differ in length ({lengths}). Save each with one entry for each row."
        )
    first = next(iter(arrays.values()))
    if not first.size:
        raise NoRowsError(f"{name} has no rows, so there is nothing to score.")
    is_bare = "" in arrays and not first.dtype.names
    if is_bare:
        matrix = first.reshape(len(first), -1)
        check_width(matrix.shape[1], name)
        arrays = {str(place): column for place, column in enumerate(matrix.T, 1)}
    elif "" in arrays:
        arrays = {field: first[field] for field in first.dtype.names or ()}
    names, style = list(arrays), Style(options.decimal, options.dates, header_row=0 if is_bare else None)

    def fetch(position: int) -> Column:
        header = names[position]
        return replace(
            as_column(arrays[header], header, header, lists=True), where=rows_of(name), style=style
        )

    return Table(names, len(first), fetch, name)


def _loaded(data: bytes, name: str) -> dict[str, Array]:
    """A lone array has the empty name."""
    try:
        if not data.startswith(b"PK"):
            return {"": _array(data, name)}
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            check_unpacked(sum(member.file_size for member in archive.infolist()), name)
            return {key.removesuffix(".npy"): _array(archive.read(key), name) for key in archive.namelist()}
    except InputError:
        raise
    # NumPy parses the header as Python, so damage raises errors of many kinds.
    except Exception as error:
        raise damaged(name, "NumPy", error) from error


def _array(data: bytes, name: str) -> Array:
    if b"'|O'" in data[: data.find(b"\n", 10)]:
        raise InputError(
            f"{name} holds Python objects, which are not loaded since that can run code. Save the array after "
            ".astype(str) or .astype(float)."
        )
    return np.lib.format.read_array(io.BytesIO(data), allow_pickle=False)
