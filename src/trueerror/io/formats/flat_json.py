"""The quick way to read JSON Lines, for a large file whose records hold plain values under the same keys."""

from __future__ import annotations

import json

import numpy as np
import polars as pl

from trueerror.io import limits
from trueerror.stats.arrays import block_slices

# A smaller file is read in Python, which keeps each number as it was spelled.
_LARGE = 1 << 20


def flat_records(data: bytes) -> pl.DataFrame | None:
    """Every value as text, with a record on each line. None for any file that polars might read otherwise."""
    if len(data) < _LARGE or (keys := _flat_keys(data[: data.find(b"\n")])) is None:
        return None
    try:
        frame = pl.read_ndjson(data, schema=dict.fromkeys(keys, pl.String))
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException):
        return None
    if _count(data, b"\n") + (not data.endswith(b"\n")) != frame.height or not _has_every_key(data, frame):
        return None
    has_nested = b"[" in data or _count(data, b"{") != frame.height
    if has_nested and any(cells.str.contains(r"^[\[{]").any() for cells in frame):
        return None
    return frame


def _flat_keys(line: bytes) -> list[str] | None:
    try:
        pairs = json.loads(line, object_pairs_hook=tuple)
    except (ValueError, RecursionError):
        return None
    if not isinstance(pairs, tuple) or any(isinstance(value, tuple | list) for _, value in pairs):
        return None
    keys = [key for key, _ in pairs]
    is_plain = all(key.isprintable() for key in keys) and len(set(keys)) == len(keys)
    return keys if is_plain and 0 < len(keys) <= limits.COLUMNS else None


def _count(data: bytes, byte: bytes) -> int:
    """Several times faster than ``data.count``."""
    values = np.frombuffer(data, np.uint8)
    return sum(int(np.count_nonzero(values[own] == byte[0])) for own in block_slices(len(data), _LARGE))


def _has_every_key(data: bytes, frame: pl.DataFrame) -> bool:
    """polars passes over keys that the first record lacks, so every colon has to be accounted for."""
    nulls = sum(frame.null_count().row(0))
    written = frame.height * frame.width - nulls
    written += data.count(b":null") + data.count(b": null") if nulls else 0
    written += frame.height * "".join(frame.columns).count(":")
    if (colons := _count(data, b":")) == written:
        return True
    return colons == written + sum(int(cells.str.count_matches(":", literal=True).sum()) for cells in frame)
