"""Labels as users name them in ``classes=``, and as messages cite them."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Set
from typing import Any

import numpy as np

from trueerror.errors import InputError
from trueerror.io.column import Column
from trueerror.io.labels import AS_DIGIT, MISSING_WORDS, canonical
from trueerror.results.finding import Finding
from trueerror.wording import listed, option


def given_classes(classes: Any) -> dict[str, Any]:
    """``classes=`` as canonical names, each with the label as it was given."""
    if classes is None:
        return {}
    if isinstance(classes, str | bytes | Set | Mapping) or not isinstance(classes, Iterable):
        raise InputError(f"{option('classes')} should be a list of the classes in order, not {classes!r}.")
    labels = list(classes.to_pylist() if hasattr(classes, "to_pylist") else classes)
    labels = [label.item() if hasattr(label, "item") else label for label in labels]
    given = {canonical(label): label for label in labels}
    if len({AS_DIGIT.get(name, name) for name in given}) != len(labels) or len(labels) < 2:
        raise InputError(
            f"{option('classes')} should name two or more classes, once each, but is "
            f"{listed(labels, 10) or 'empty'}."
        )
    return given


def first_cell(column: Column, code: int) -> str:
    return column.cite(int(np.argmax(column.labels().codes == code)))


def missing_lookalikes(column: Column, names: Iterable[str], what: str) -> list[Finding]:
    # "None" is too often a real answer to be worth a note.
    odd = [name for name in names if name.lower() in MISSING_WORDS and name.lower() != "none"]
    message = (
        f"{column.mention} holds {listed(odd)}, which was taken as a {what}. If it marks a missing value, "
        f"empty those cells and set {option('missing')} to 'drop'."
    )
    return [Finding("odd-label", "note", message)] if odd else []
