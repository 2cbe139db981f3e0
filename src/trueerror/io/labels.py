"""When two spellings are one label."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterable
from decimal import Decimal
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from trueerror.stats.arrays import Array

# Spaces of every kind, with the zero-width ones that come along in copied text.
PADDING = "\0\x1a \t\r\n\u00a0\u2007\u2009\u202f\u3000\u200b\u2060\ufeff"
# What programs write for "no value". Among words, any of them may be a real label.
MISSING_WORDS = frozenset(
    {"na", "n/a", "n.a.", "nan", "<na>", "nat", "null", "none", "nil", "missing", "\\n"}
    | {"-", "--", "–", "—", "?", "."}
    | {"#n/a", "#div/0!", "#value!", "#ref!", "#num!", "#name?", "#null!"}
)
AS_DIGIT = {"False": "0", "True": "1"}

# A leading zero marks a code, and so does an exponent without its sign (1E3).
_NUMBER = re.compile(r"[+-]?(0|[1-9][0-9]{0,40})(\.[0-9]*)?([eE][+-][0-9]{1,2})?")
_COMMA_WHOLE = re.compile(r"(-?[1-9][0-9]*|0),00?")
# What a language model's answer, or text copied from a page or a terminal, brings around a label.
_DRESSING = re.compile(
    r"^(?P<mark>\*\*?|[`'\"])(?P<wrapped>[^*]+?)\.?(?P=mark)\.?$|^<(?P<tag>\w+)>(?P<tagged>.+)</(?P=tag)>"
    r"|\x1b\[[0-9;]*m|(?<=.)&nbsp;|(?<=\w)\.$"
)


class Labels(NamedTuple):
    """A column's codes into its sorted canonical ``names``, and the same labels as the user holds them."""

    codes: Array
    names: list[str]
    held: list[Any]


def from_scalar(value: Any) -> Any:
    """The value in a tensor or array of no dimensions, such as ``scores.median()``. Others pass through."""
    return value.item() if getattr(value, "ndim", None) == 0 and not isinstance(value, np.generic) else value


def canonical(label: Any) -> str:
    """One spelling for a label: ``"1"`` for 1, 1.0 and " 1.00", while ``"011"`` stays."""
    label = from_scalar(label)
    if isinstance(label, int | np.integer | np.bool_):
        return str(label)
    if isinstance(label, float | np.floating):
        return str(int(label)) if float(label).is_integer() else str(label)
    text = label.decode(errors="replace") if isinstance(label, bytes) else str(label)
    text = unicodedata.normalize("NFC", text.strip(PADDING))
    # Exports write ="011" so that a spreadsheet keeps the zero.
    text = text[2:-1] if len(text) > 3 and text.startswith('="') and text.endswith('"') else text
    if text.lower() in ("true", "false"):
        return text.capitalize()
    if whole := _COMMA_WHOLE.fullmatch(text):
        return whole[1]
    number = as_number(text.replace("−", "-"))
    return str(int(number)) if number is not None and number == int(number) else text


def as_number(name: str) -> Decimal | None:
    return Decimal(name) if _NUMBER.fullmatch(name) else None


@lru_cache(maxsize=256)
def likeness(name: str) -> str:
    """Equal for canonical names that differ only in case, spaces, Unicode form, markup or trailing zeros."""
    if "." in name and as_number(name) is not None:
        return repr(float(name))
    folded = unicodedata.normalize("NFKC", AS_DIGIT.get(name, name)).casefold()
    folded = _DRESSING.sub(lambda match: match["wrapped"] or match["tagged"] or "", folded)
    return "".join(c for c in folded if not c.isspace() and unicodedata.category(c) != "Cf")


def in_order(names: Iterable[str]) -> list[str]:
    """Sorted as scikit-learn sorts classes: numbers by value, anything else as text."""
    ordered = sorted(names)
    if all(map(_NUMBER.fullmatch, ordered)):
        ordered.sort(key=Decimal)
    return ordered


def typed(names: list[str]) -> list[Any]:
    """A file's labels as the numbers or booleans that they all spell, or else as text."""
    if all(name in AS_DIGIT for name in names):
        return [name == "True" for name in names]
    if all(map(_NUMBER.fullmatch, names)):
        return [int(name) if name.lstrip("-").isdigit() else float(name) for name in names]
    return list(names)
