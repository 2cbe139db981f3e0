"""Users' words, made fit to show."""

from __future__ import annotations

import re

from trueerror.wording import printable

_LONGEST_LABEL = 120
# The part of a cell such as ``0.76 [0.67, 0.84]`` that follows the value.
INTERVAL = re.compile(r"(?<=\d) \[[-+]?(?:inf|\d[\d.,e+-]*), [-+]?(?:inf|\d[\d.,e+-]*)\]")


def legible(text: str) -> str:
    """With control characters spelled out, and the two others that XML cannot hold."""
    return re.sub("[\ufffe\uffff]", lambda match: ascii(match[0])[1:-1], printable(text))


def label(text: str, most: int = _LONGEST_LABEL) -> str:
    """Long names often differ only at the end, so the middle goes."""
    text = legible(text)
    head, tail = most // 2, (most - 1) // 2
    return text if len(text) <= most else f"{text[:head]}…{text[-tail:]}"


def slice_name(labels: dict[str, str] | None) -> str:
    """Tables are keyed by this, so ("a, b", "c") and ("a", "b, c") must differ."""
    values = list((labels or {}).values())
    return ", ".join(repr(value) if len(values) > 1 and ", " in value else value for value in values)


def slice_text(labels: dict[str, str] | None) -> str | None:
    """With the columns' names, such as ``site=A, sex=f``."""
    return ", ".join(f"{name}={value}" for name, value in labels.items()) if labels else None


def is_number(cell: str) -> bool:
    """Whether a cell holds one plain number, so that its column reads best from the right."""
    return re.fullmatch(r"[-+]?\d[\d,]*(\.\d+)?", cell) is not None
