"""The wording that messages share."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence

_FLAGS = {
    "y_true": "truth",
    "y_pred": "pred",
    "y_score": "score",
    "grades": "grade",
    "ids": "id",
    "metrics": "metric",
    "models": "model",
    "pos_label": "positive",
    "costs": "cost",
    "sample_weight": "weight",
    "random_state": "seed",
}
# Control characters, and those that reorder or break the line around them.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def spelled(name: str) -> str:
    """A flag as it is typed."""
    return f"--{name.replace('_', '-')}"


def option(argument: str) -> str:
    """An argument as both kinds of user spell it, such as ``pos_label= / --positive``."""
    return f"{argument}= / {spelled(_FLAGS.get(argument, argument))}"


def flags_only(message: str) -> str:
    """For the command, without the Python half of each argument that ``option`` and its like spell twice."""
    return re.sub(
        r"""\b(?:read\(\w+=\)|\w+=(?:'[^']*'|"[^"]*"|\{[^}]*\}|\[[^]]*\]|[\w.]*)) / (?=--)""", "", message
    )


def joined(items: Iterable[str]) -> str:
    """Such as ``a, b and c``."""
    *rest, last = [*items] or [""]
    return f"{', '.join(rest)} and {last}" if rest else last


def listed(values: Iterable[object], most: int = 5) -> str:
    """A short quoted list, such as ``'a', 'b' and 3 more``."""
    items = list(values)
    shown = [repr(text if len(text) <= 60 else text[:57] + "...") for text in map(str, items[:most])]
    if len(items) > most:
        shown.append(f"{len(items) - most:,} more")
    return joined(shown)


def aside(name: str | None) -> str:
    """The name of a column of groups or times in brackets, unless it only repeats the argument's."""
    return "" if name in (None, "groups", "time") else f" ({name})"


def suggestion(name: str, known: Sequence[str], cutoff: float = 0.6) -> str:
    """`` Did you mean 'x'?`` for the nearest known name, or nothing."""
    from difflib import get_close_matches

    folded = {candidate.casefold(): candidate for candidate in known}
    near = get_close_matches(name.casefold()[:200], folded, n=1, cutoff=cutoff)
    return f" Did you mean {folded[near[0]]!r}?" if near else ""


def printable(text: str) -> str:
    """Users' text with anything that a terminal would act on spelled out."""
    return _UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], text)
