"""Marks that a judge has already given, as numbers."""

from __future__ import annotations

import numpy as np

from trueerror.data.class_names import first_cell
from trueerror.errors import InputError
from trueerror.io.column import Column
from trueerror.stats.arrays import Array

_RIGHT = "1 true t yes y correct c right pass passed success ok ✓ ✔"
_WRONG = "0 false f no n incorrect i wrong fail failed failure ✗ ✘"
_HALF = "p partial partially"
_MARKS = {
    word: mark for words, mark in ((_RIGHT, 1.0), (_HALF, 0.5), (_WRONG, 0.0)) for word in words.split()
}
# C and F alone are letter grades, not "correct" and "false"; P beside F is "pass", not "partial".
_LETTER_SETS = ({"t", "f"}, {"y", "n"}, {"c", "p", "i", "n"})


def grade_numbers(column: Column) -> Array:
    if column.kind != "words" and not (column.is_text and _has_marks(column)):
        return column.numbers()
    codes, names, _ = column.labels(what="kinds of grade")
    words = [name.casefold() for name in names]
    letters = {word for word in words if len(word) == 1 and word.isalpha()}
    paired = letters not in ({"p"}, {"p", "n"}) and any(letters <= known for known in _LETTER_SETS)
    unknown = [
        code for code, word in enumerate(words) if word not in _MARKS or (word in letters and not paired)
    ]
    if unknown:
        raise InputError(
            f"{column.title} holds {first_cell(column, unknown[0])}, which is not a grade. Grades are "
            "numbers, or words such as correct, partial and incorrect, pass and fail, yes and no. Turn others into "
            "numbers."
        )
    return np.array([_MARKS[word] for word in words])[codes]


def _has_marks(column: Column) -> bool:
    if column.kind != "whole" or len(column.coded.distinct) > 50:
        return False
    return all(name.casefold() in _MARKS for name in column.labels().names)


def marks_or_nan(column: Column) -> Array:
    """With NaN for a row that has no mark."""
    if not len(column) or (absent := column.missing()) is None:
        return grade_numbers(column) if len(column) else np.empty(0)
    marks = np.full(len(column), np.nan)
    if not absent.all():
        marks[~absent] = grade_numbers(column.take(np.flatnonzero(~absent)))
    return marks
