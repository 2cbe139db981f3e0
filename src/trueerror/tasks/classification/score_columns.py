"""Match score columns to classes, and tell probabilities from other scores."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from trueerror.errors import InputError
from trueerror.io.column import Column
from trueerror.io.labels import canonical, likeness
from trueerror.io.table import plain_name
from trueerror.stats.arrays import Array
from trueerror.tasks.classification.classes import Classes, padding_in
from trueerror.wording import listed, option

_SLACK = 1e-4


def classes_by_name(columns: list[Column], classes: Classes) -> list[str] | None:
    """Each column's class, where the names cover every class once a shared prefix and suffix are cut."""
    if not all(column.named for column in columns):
        return None
    headers = [column.name for column in columns]
    prefix, suffix = _shared_start(headers), _shared_start([header[::-1] for header in headers])
    loose = {plain_name(likeness(name)): name for name in classes.held}
    for start in range(prefix + 1):
        for end in range(suffix + 1):
            parts = [canonical(header[start : len(header) - end].strip("_")) for header in headers]
            found = [classes.find(part) or loose.get(plain_name(likeness(part)), part) for part in parts]
            if all(found) and len(set(found)) == len(found) and set(found).issuperset(classes.held):
                return None if classes.is_fixed and len(found) > len(classes) else found
    return None


def _shared_start(headers: list[str]) -> int:
    """How many first characters all the names share, up to a length that no real prefix exceeds."""
    first, last = min(headers)[:60], max(headers)[:60]
    return next((i for i, (a, b) in enumerate(zip(first, last, strict=False)) if a != b), len(first))


def in_class_order(
    columns: list[Column], named: list[str] | None, classes: Classes, name: str, truth: Column
) -> list[Column]:
    """One model's score columns, one for each class in code order."""
    names = classes.names()
    has_names = all(column.named for column in columns)
    if named is not None and len(named) == len(names):
        return _reordered(columns, named, names)
    if len(columns) == len(names) and (classes.is_fixed or not has_names):
        return _reordered(columns, _unnamed_order(columns, classes, truth), names)
    if padding := padding_in(truth, classes):
        raise InputError(f"{name} has no column for one of the classes, and {padding}")
    if has_names and len(columns) > 1:
        raise InputError(
            f"The score columns {listed(c.name for c in columns)} cannot be matched to the {len(names):,} "
            f"classes {listed(names)}. Give one column for each class, and name it after the class or list "
            f"the classes in the columns' order with {option('classes')}. "
            "If the columns are different models, use compare."
        )
    given = (
        f"{columns[0].mention} is one column" if len(columns) == 1 else f"{name} has {len(columns):,} columns"
    )
    raise InputError(
        f"There are {len(names):,} classes ({listed(names)}), but {given} of scores. Give one column for "
        f"each class, such as 'p_*'. If some classes have no rows, list them all with {option('classes')}."
        + f" The probability of the predicted class goes in {option('confidence')}."
        * (len(columns) == 1)
    )


def _unnamed_order(columns: list[Column], classes: Classes, truth: Column) -> list[str]:
    """As scikit-learn sorts the labels that the user holds: the text '10' comes before '2'."""
    names = classes.names()
    if classes.is_fixed or [column.digits for column in columns] == names:
        return names
    is_text = all(isinstance(label, str) for label in truth.labels().held)
    return sorted(names, key=lambda name: str(classes.held[name])) if is_text else names


def _reordered(columns: list[Column], order: list[str], names: list[str]) -> list[Column]:
    if order == names:
        return columns
    column_of = dict(zip(order, columns, strict=True))
    return [replace(column_of[name], matrix=None) for name in names]


def are_probabilities(columns: list[Column], scores: Array) -> bool:
    """``scores`` is the columns side by side, or the only one."""
    if not all(column.low >= -_SLACK and column.high <= 1 + _SLACK for column in columns):
        return False
    if len(columns) == 1:
        return True
    gap = float(np.abs(scores @ np.ones(len(columns)) - 1).max())
    # Half precision, common on GPUs, is good to about a hundredth.
    if gap <= 0.0101:
        return True
    for digits in (3, 2):
        if np.allclose(scores, scores.round(digits), rtol=0, atol=1e-6):
            rounding = len(columns) * 0.5 * 10.0**-digits
            if gap <= min(rounding, 0.2) + 1e-6:
                return True
    return False
