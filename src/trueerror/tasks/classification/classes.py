"""Gather one list of classes from the truth, the predictions and the names of the score columns."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Any

import numpy as np

from trueerror.data.class_names import first_cell, missing_lookalikes
from trueerror.errors import InputError
from trueerror.io import limits
from trueerror.io.codes import recode
from trueerror.io.column import Column
from trueerror.io.labels import AS_DIGIT, in_order, likeness, typed
from trueerror.results.finding import Finding
from trueerror.stats.arrays import Array
from trueerror.wording import listed, option, suggestion

# PyTorch's ignore_index, the void of segmentation masks, and Stata's missing values.
_PADDING = re.compile(r"-100|-9999?|255|\.[a-z]")


class Classes:
    """The classes met so far, and which class each spelling stands for."""

    def __init__(self, given: dict[str, Any]) -> None:
        self.held = dict(given)
        self.is_fixed = bool(given)
        self._class_of = {name: name for name in given}
        self._alike: dict[str, str] = {}
        self._merged: dict[str, str] = {}

    def __len__(self) -> int:
        return len(self.held)

    def names(self) -> list[str]:
        return list(self.held) if self.is_fixed else in_order(self.held)

    def find(self, name: str) -> str | None:
        """The class that a canonical name stands for."""
        if name in self._class_of:
            return self._class_of[name]
        if not self._alike:
            self._alike = {likeness(known): known for known in reversed(self.held)}
        return self._alike.get(likeness(name))

    def add(self, name: str, held: Any = None) -> None:
        """A class that no row may show. Its label takes the type of the others."""
        if held is None:
            held = name if any(isinstance(label, str) for label in self.held.values()) else typed([name])[0]
        self.held[name] = held
        self._class_of[name] = name
        if self._alike:
            self._alike.setdefault(likeness(name), name)

    def read(self, columns: list[Column]) -> None:
        """Take in the truth, then each column of predictions."""
        has_digits = any(name in ("0", "1") for column in columns for name in column.labels().names)
        for column in columns:
            _, names, held = column.labels()
            for code, name in enumerate(names):
                if name not in self._class_of:
                    as_digit = has_digits and not self.is_fixed and name in AS_DIGIT
                    self._meet(column, code, AS_DIGIT[name] if as_digit else name, held[code])
            if len(self) > limits.CLASSES:
                raise InputError(
                    f"With {column.mention} there are {len(self):,} classes, and the limit is "
                    f"{limits.CLASSES:,}. Check that it holds classes, spelled as in the truth."
                )

    def _meet(self, column: Column, code: int, name: str, held: Any) -> None:
        spelling = column.labels().names[code]
        known = self.find(name)
        if known is None and self.is_fixed:
            raise InputError(
                f"{column.title} holds {first_cell(column, code)}, which is not among "
                f"{option('classes')}: {listed(self.held, 10)}.{suggestion(name, list(self.held))} "
                "List every class."
            )
        if known is None:
            self.add(name, held)
        elif AS_DIGIT.get(known, known) != AS_DIGIT.get(name, name):
            self._merged[name] = known
        self._class_of[spelling] = known or name

    def of(self, column: Column) -> list[str]:
        """The class of each of a column's labels."""
        return [self._class_of[name] for name in column.labels().names]

    def encode(self, column: Column, code_of: Mapping[str, int]) -> Array:
        return recode(column.labels().codes, [code_of[name] for name in self.of(column)], len(code_of))

    def findings(self) -> list[Finding]:
        if not self._merged:
            return []
        pairs = [f"{listed([spelling])} as {listed([name])}" for spelling, name in self._merged.items()]
        more = f" and {len(pairs) - 3:,} more" if len(pairs) > 3 else ""
        message = (
            f"some labels differ only in case, spaces or form, and were counted as one class: "
            f"{', '.join(pairs[:3])}{more}. To keep them apart, list every class in {option('classes')}."
        )
        return [Finding("labels-alike", "warning", message)]


def check_truth(truth: Column, classes: Classes, findings: list[Finding]) -> None:
    """Refuse lists of labels written as text, and point out labels that are unlikely to be classes."""
    names = truth.labels().names
    if truth.is_text and all(name[0] + name[-1] in ("[]", "{}") for name in names):
        several = [code for code, name in enumerate(names) if "," in name or " " in name]
        if several and not classes.is_fixed:
            raise InputError(
                f"{truth.title} holds lists, such as {first_cell(truth, several[0])}. Multi-label data need "
                f"{option('task')} set to 'multilabel'. If each is one class, list them in "
                f"{option('classes')}."
            )
    if len(names) == len(truth) >= 30:
        message = (
            f"{truth.mention} has a different value in each of its {len(truth):,} rows, and each was taken as "
            f"a class. If it holds ids, name another column with {option('y_true')}."
        )
        findings.append(Finding("one-row-per-class", "warning", message))
    if truth.is_text and not classes.is_fixed:
        findings += missing_lookalikes(truth, names, "class") + _words_among_numbers(truth)


def padding_in(truth: Column, classes: Classes) -> str | None:
    """Where the truth holds a value that frameworks use for "do not score this", a sentence that says so."""
    names = truth.labels().names
    if classes.is_fixed or not (marks := [name for name in names if _PADDING.fullmatch(name)]):
        return None
    others = [name for name in names if name not in marks]
    # The other classes count up from about 0 and end well short of it. With only one, it may be a mask of 0 and 255.
    if not all(name.isdigit() and int(name) < 250 for name in others) or (
        len(others) < 2 and marks == ["255"]
    ):
        return None
    return (
        f"{truth.mention} holds {first_cell(truth, names.index(marks[0]))}, which usually marks padding or a missing "
        f"label. Leave such rows out with ignore={listed(marks, 1) if marks[0][0] == '.' else marks[0]} / "
        f"--ignore {','.join(marks)}. If it is a class, list them all in {option('classes')}."
    )


def _words_among_numbers(truth: Column) -> list[Finding]:
    """A note typed in a cell, or a stray row, would otherwise pass for a class."""
    codes, names, _ = truth.labels()
    words = [code for code, name in enumerate(names) if not any(map(str.isdigit, AS_DIGIT.get(name, name)))]
    if not 0 < 2 * len(words) < len(names) or truth.kind != "whole":
        return []
    # A word that recurs is a class, but an excerpt cannot show whether it does.
    if not truth.is_excerpt and np.bincount(codes)[words].max() > 1:
        return []
    message = (
        f"{truth.mention} holds numbers, but also {first_cell(truth, words[0])}, which was taken as a class of "
        f"its own. Correct the cell, or, if it is a class, list them all in {option('classes')}."
    )
    return [Finding("odd-label", "warning", message)]


def check_predictions(truth: Column, pred: Column, classes: Classes, findings: list[Finding]) -> None:
    """Predictions in another vocabulary would all count as wrong."""
    true, predicted = set(classes.of(truth)), classes.of(pred)
    if classes.is_fixed or true.issuperset(predicted):
        return
    unknown = [code for code, name in enumerate(predicted) if name not in true]
    if len(true.union(predicted)) <= 2 and (truth.kind == "words") == (pred.kind == "words"):
        return
    as_numbers = f" If they are amounts, set {option('task')} to 'regression'." * (
        truth.kind == pred.kind == "whole"
    )
    if len(unknown) == len(predicted):
        raise InputError(
            f"{pred.title} holds {listed(predicted)}, but the truth holds {listed(in_order(true))}, so no "
            f"prediction could be right. Spell the classes the same way in both, or, if all of these are "
            f"classes, list them in {option('classes')}.{as_numbers}"
        )
    rows = np.count_nonzero(np.isin(pred.labels().codes, unknown))
    message = (
        f"{pred.mention} predicts {listed(predicted[code] for code in unknown)}, which the truth never holds, "
        f"in {pred.share(rows)}, first {first_cell(pred, unknown[0])}. They count as wrong, "
        f"and as classes of their own. Check the spelling.{as_numbers}"
    )
    findings.append(Finding("class-only-predicted", "warning" if len(true) <= 2 else "note", message))
