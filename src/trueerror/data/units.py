"""Groups, slices and weights."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from trueerror.data.class_names import missing_lookalikes
from trueerror.data.rows import Groups, Slices
from trueerror.errors import InputError
from trueerror.io import limits
from trueerror.io.codes import code_numbers, is_ascii
from trueerror.io.column import Column
from trueerror.io.labels import MISSING_WORDS, likeness
from trueerror.results.finding import Finding
from trueerror.stats.arrays import Array
from trueerror.wording import listed, option

if TYPE_CHECKING:
    import polars as pl


def _cross(parts: list[tuple[Array, int]]) -> tuple[Array, int]:
    """Codes for the combinations that occur, in the order of the first part, then the second."""
    codes, count = parts[0]
    for other, size in parts[1:]:
        crossed = code_numbers(codes.astype(np.int64) * size + other)
        codes, count = crossed.codes, len(crossed.distinct)
    return codes, count


def make_groups(columns: list[Column], findings: list[Finding] | None = None) -> Groups | None:
    """The ids are checked only for a caller that takes ``findings``."""
    if not columns:
        return None
    codes, count = _cross([(column.ids.codes, len(column.ids.distinct)) for column in columns])
    name = " × ".join(column.name if column.named else "groups" for column in columns)
    groups = Groups(name, codes.astype(np.intp), count)
    if findings is not None:
        findings += _doubts(columns, groups)
    return groups


def _doubts(columns: list[Column], groups: Groups) -> Iterator[Finding]:
    for column in columns:
        if not isinstance(distinct := column.ids.distinct, np.ndarray):
            lower = distinct.str.to_lowercase()
            yield from spelled_alike(column, distinct.filter(_may_be_alike(lower)).to_list(), "groups")
            yield from missing_lookalikes(column, distinct.filter(lower.is_in(MISSING_WORDS)), "group")
    if groups.count > (fewest := min(len(column.ids.distinct) for column in columns)):
        message = (
            f"took each combination of {groups.name} as an independent group, which makes {groups.count:,}, where one "
            f"column alone makes {fewest:,}. If rows that share just one value belong together, give only that column."
        )
        yield Finding("groups-crossed", "note", message)


def _may_be_alike(lower: pl.Series) -> pl.Series:
    """A quick sieve, since there can be millions of groups and ``likeness`` takes one name at a time."""
    if not is_ascii(lower):
        lower = lower.str.normalize("NFKC").str.to_lowercase()
    return lower.str.replace_all(r"[\s\p{Cf}]", "").is_duplicated()


def make_slices(columns: list[Column], findings: list[Finding]) -> Slices | None:
    if not columns:
        return None
    keys = [
        column.name if column.named else "slice" if len(columns) == 1 else f"slice {i + 1}"
        for i, column in enumerate(columns)
    ]
    if len(set(keys)) < len(keys):
        raise InputError(f"{option('by')} names a column twice: {listed(keys)}. Give each once.")
    parts = [column.labels(limits.SLICES, "slices") for column in columns]
    for column, part in zip(columns, parts, strict=True):
        if column.is_text:
            findings += spelled_alike(column, part.names, "slices")
    codes, count = _cross([(part.codes, len(part.names)) for part in parts])
    if count > limits.SLICES:
        raise InputError(
            f"Crossing {listed(keys)} gives {count:,} slices, and the limit is {limits.SLICES:,}. "
            f"Give {option('by')} fewer or coarser columns."
        )
    if len(parts) == 1:
        return Slices(codes.astype(np.intp), tuple({keys[0]: name} for name in parts[0].names))
    example = np.empty(count, dtype=np.intp)
    example[codes] = np.arange(len(codes))
    names = [[part.names[code] for code in part.codes[example].tolist()] for part in parts]
    labels = tuple(dict(zip(keys, row, strict=True)) for row in zip(*names, strict=True))
    return Slices(codes.astype(np.intp), labels)


def spelled_alike(column: Column, names: list[str], what: str) -> list[Finding]:
    seen: dict[str, str] = {}
    for name in names:
        if (other := seen.setdefault(likeness(name), name)) != name:
            message = (
                f"{column.mention} holds {listed([other, name])}, which differ only in case, spaces or form, "
                f"and were kept as separate {what}. If they are one, spell them the same way."
            )
            return [Finding("labels-alike", "warning", message)]
    return []


def check_weights(column: Column) -> Array:
    weights = column.numbers()
    if column.low < 0:
        raise InputError(
            f"{column.title} holds the negative weight {column.cite(int(np.argmax(weights < 0)))}. "
            "A weight says how many rows of the population a row stands for, so make it zero or more."
        )
    if column.high == 0:
        raise InputError(f"{column.title} gives every row the weight zero, so there is nothing to score.")
    return weights
