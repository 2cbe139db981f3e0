"""Identify a test set by its content, whatever it was stored in.

The content is a sum over the rows, so that the parts of a large table add up to the whole. It tells test
sets apart that differ by accident, and is no defence against someone who wants two to match.
"""

from __future__ import annotations

import hashlib
from enum import IntEnum
from functools import cache, lru_cache
from typing import NamedTuple

import numpy as np

from trueerror.io.column import Column
from trueerror.io.labels import AS_DIGIT, likeness
from trueerror.stats.arrays import Array

_STRETCH = 1 << 14
# Numbers this many times further from zero than from each other lose their differences in single precision.
_FAR_FROM_ZERO = 1000


class IdForm(IntEnum):
    """What ids are hashed as. A table has the last form that any of its parts needs."""

    WHOLE = 0
    FRACTIONS = 1
    TEXT = 2


def id_form(ids: Column) -> IdForm:
    distinct = ids.ids.distinct
    if not isinstance(distinct, np.ndarray):
        return IdForm.TEXT
    whole = distinct.dtype.kind != "f" or ((np.rint(distinct) == distinct) & (abs(distinct) < 2.0**63)).all()
    return IdForm.WHOLE if whole else IdForm.FRACTIONS


class Hashes(NamedTuple):
    """A truth as 64 bits for each row or, with each row's code, for each class. No model's output has a say."""

    words: Array
    codes: Array | None = None

    @classmethod
    def of_numbers(cls, truth: Column) -> Hashes:
        return cls(truth.numbers().view(np.uint64))

    @classmethod
    def of_classes(cls, truth: Column) -> Hashes:
        codes, names, _ = truth.labels()
        keys = [
            likeness(name) if truth.is_text or "." in name else AS_DIGIT.get(name, name) for name in names
        ]
        return cls(np.array([_common_word(key) for key in keys], np.uint64), codes)

    @property
    def rows(self) -> int:
        return len(self.words if self.codes is None else self.codes)


def fingerprint(truth: Hashes | None, ids: Column | None) -> str:
    """A hash of the pairs of id and truth in any order, or of the truth in order. Empty with neither."""
    if truth is not None:
        return from_content(content(truth, ids), truth.rows)
    return "" if ids is None else from_content(content(None, ids), len(ids))


def from_content(total: int, rows: int) -> str:
    return hashlib.sha256(f"{rows}:{total % 2**64}".encode()).hexdigest()[:16]


def content(truth: Hashes | None, ids: Column | None, *, start: int = 0, form: IdForm | None = None) -> int:
    """What these rows add to the content of a table in which they come after ``start`` others."""
    truth = truth or Hashes(np.zeros(1, np.uint64))
    words, codes = truth
    if ids is not None:
        own = _folded(words) if codes is None else words.take(codes)
        return int(scrambled(_id_words(ids, id_form(ids) if form is None else form) + scrambled(own)).sum())
    total, rows, row = 0, truth.rows, 0
    while row < rows:
        stretch, place = divmod(start + row, _STRETCH)
        part = slice(row, row + _STRETCH - place)
        total += _times_factors(truth, part, place) * _common_word(str(stretch))
        row = part.stop
    return total


def _times_factors(truth: Hashes, rows: slice, place: int) -> int:
    """The sum of these rows' words, each times the factor of its place in the stretch."""
    words, codes = truth
    if codes is not None and words.size == 2:
        own, (first, second) = codes[rows].astype(np.uint8), words.tolist()
        return int(first * _factor_sum(place, own.size) + (second - first) * _dot(own, place))
    return _dot(_folded(words[rows]) if codes is None else words.take(codes[rows], mode="clip"), place)


def _dot(words: Array, place: int) -> int:
    return int(np.einsum("i,i", words, _factors()[place : place + words.size]))


@lru_cache(maxsize=8)
def _factor_sum(place: int, size: int) -> int:
    return _dot(np.ones(size, np.uint8), place)


def _id_words(ids: Column, form: IdForm) -> Array:
    codes, distinct = ids.ids
    if form != IdForm.TEXT:
        numbers = distinct.astype(np.int64 if form == IdForm.WHOLE else np.float64)
        return scrambled(numbers.view(np.uint64)).take(codes)
    if isinstance(distinct, np.ndarray):
        distinct = Column(ids.name, distinct).text().str.strip_suffix(".0")
    # Each id's bytes, and a closing zero, times a factor for each place in the id.
    letters = np.frombuffer(distinct.str.join("\0").item().encode() + b"\0", np.uint8)
    lengths = distinct.str.len_bytes().to_numpy().astype(np.intp) + 1
    starts = np.cumsum(lengths) - lengths
    factors = _factors().take(np.arange(letters.size) - np.repeat(starts, lengths), mode="wrap")
    return scrambled(np.add.reduceat(factors * letters, starts)).take(codes)


# For the few texts that every call hashes: the names of classes, and the numbers of stretches.
@lru_cache(maxsize=1024)
def _common_word(text: str) -> int:
    return text_word(text)


def text_word(text: str) -> int:
    return int.from_bytes(hashlib.sha256(text.encode(errors="replace")).digest()[:8], "little") | 1


def _folded(bits: Array) -> Array:
    """A product keeps only low bits, so a number's sign and exponent are brought down. Minus zero is zero."""
    words = (bits.view(np.float64) + 0.0).view(np.uint64)
    words ^= words >> np.uint64(40)
    return words


def scrambled(words: Array) -> Array:
    """SplitMix64's scrambling step."""
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        words = (words ^ (words >> np.uint64(shift))) * np.uint64(factor)
    return words ^ (words >> np.uint64(31))


@cache
def _factors() -> Array:
    return scrambled(np.arange(1, _STRETCH + 1, dtype=np.uint64) * np.uint64(0x9E3779B97F4A7C15)) | np.uint64(
        1
    )


def number_bits(numbers: Array) -> Array:
    """Rounded to the 24 leading bits that single precision keeps."""
    fraction, exponent = np.frexp(numbers + 0.0)
    return np.ldexp(fraction.astype(np.float32), exponent, dtype=np.float64).view(np.uint64)


def amount_bits(truth: Array, pred: Array) -> tuple[Array, Array]:
    # Errors keep their digits where predictions near 1e9 would not, but differ in a 32-bit copy.
    is_far = np.abs(truth).max() > _FAR_FROM_ZERO * np.ptp(truth)
    return number_bits(truth), number_bits(pred - truth if is_far else pred)
