"""Users' words, made fit to show."""

from __future__ import annotations

import re

from trueerror.errors import printable

LONGEST_LABEL = 120


def legible(text: str) -> str:
    """With control characters spelled out, and the two others that XML cannot hold."""
    return re.sub("[\ufffe\uffff]", lambda match: ascii(match[0])[1:-1], printable(text))


def label(text: str, most: int = LONGEST_LABEL) -> str:
    """Long names often differ only at the end, so the middle goes."""
    text = legible(text)
    return text if len(text) <= most else f"{text[: most // 2]}…{text[most // 2 + 1 - most :]}"


# The part of a cell such as ``0.76 [0.67, 0.84]`` that follows the value.
INTERVAL = re.compile(r"(?<=\d) \[[-+]?(?:inf|\d[\d.,e+-]*), [-+]?(?:inf|\d[\d.,e+-]*)\]")


def is_number(cell: str) -> bool:
    """Whether a cell holds one plain number, so that its column reads best from the right."""
    return re.fullmatch(r"[-+]?\d[\d,]*(\.\d+)?", cell) is not None
