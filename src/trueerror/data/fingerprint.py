"""Identify a test set by its content, whatever it was stored in."""

from __future__ import annotations

import hashlib

import numpy as np

from trueerror.data.codes import recode
from trueerror.data.column import Column
from trueerror.data.labels import AS_DIGIT, likeness
from trueerror.data.rows import Array


def fingerprint(truth: Column | None, ids: Column | None, *, as_classes: bool) -> str:
    """A hash of the pairs of id and truth in any order, or of the truth in order. Empty with neither."""
    if truth is None and ids is None:
        return ""
    digest = hashlib.sha256()
    values = None
    if truth is not None:
        names, values = _classes(truth) if as_classes else ("", truth.numbers() + 0.0)
        digest.update(f"{len(values)}:{names}\0".encode())
    if ids is not None:
        spelled, ranks = _ids(ids)
        digest.update(spelled)
        order = _order(ranks, values)
        digest.update(ranks[order].astype("<i8").data)
        values = None if values is None else values[order]
    if values is not None:
        digest.update(np.ascontiguousarray(values, dtype=values.dtype.newbyteorder("<")).data)
    return digest.hexdigest()[:16]


def _classes(truth: Column) -> tuple[str, Array]:
    """Codes that depend on the truth alone, not on the classes that a model or an argument adds."""
    codes, names, _ = truth.labels()
    keys = [likeness(name) if truth.is_text or "." in name else AS_DIGIT.get(name, name) for name in names]
    code_of = {key: code for code, key in enumerate(sorted(set(keys)))}
    return "\0".join(code_of), recode(codes, [code_of[key] for key in keys], len(code_of))


def _ids(ids: Column) -> tuple[bytes, Array]:
    """The sorted ids, and each row's rank among them."""
    codes, distinct = ids.ids
    if not isinstance(distinct, np.ndarray):
        return distinct.str.join("\0").item().encode(), codes
    is_whole = (
        distinct.dtype.kind != "f" or ((np.rint(distinct) == distinct) & (abs(distinct) < 2.0**63)).all()
    )
    return distinct.astype("<i8" if is_whole else "<f8").tobytes(), codes


def _order(ranks: Array, values: Array | None) -> Array:
    if int(ranks.max()) + 1 < len(ranks):
        return np.lexsort([ranks] if values is None else [values, ranks])
    order = np.empty(len(ranks), dtype=np.intp)
    order[ranks] = np.arange(len(ranks))
    return order
