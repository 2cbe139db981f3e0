"""Inverting a test. Importing ``scipy.optimize`` for this would double the start-up time."""

from __future__ import annotations

from collections.abc import Callable

# Enough to find a point between 0 and 1 to about 14 digits.
_HALVINGS = 48


def crossing(beyond: Callable[[float], bool], inside: float, outside: float) -> float:
    """The point between ``inside`` and ``outside`` at which ``beyond`` turns true, by bisection."""
    for _ in range(_HALVINGS):
        middle = (inside + outside) / 2
        inside, outside = (inside, middle) if beyond(middle) else (middle, outside)
    return outside
