"""The ends of an axis, and its ticks."""

from __future__ import annotations

import math
from collections.abc import Iterable

from trueerror.report.charts.settings import SETTINGS_LOCK

Span = tuple[float, float]


def span_of(values: Iterable[float]) -> Span:
    """An axis with round ends that holds every finite value, with room on a side that is unbounded."""
    values = list(values)
    finite = [value for value in values if math.isfinite(value)] or [0.0, 1.0]
    low, high = min(finite), max(finite)
    if high - low <= abs(high) * 1e-9:
        low, high = low - (abs(low) / 10 or 1.0), high + (abs(high) / 10 or 1.0)
    room = (high - low) / 10
    ticks = round_numbers(low - room * (-math.inf in values), high + room * (math.inf in values))
    return ticks[0], ticks[-1]


def round_numbers(low: float, high: float, whole: bool = False) -> list[float]:
    """Ticks that reach at least from ``low`` to ``high``, without the noise of floating point."""
    from matplotlib.ticker import MaxNLocator

    with SETTINGS_LOCK:
        ticks = MaxNLocator(5, steps=[1, 2, 2.5, 5, 10], integer=whole).tick_values(low, high)
    return [float(f"{tick:.13g}") if abs(tick) > (high - low) * 1e-9 else 0.0 for tick in ticks]


def tick_text(value: float) -> str:
    return f"{value:z,.10g}" if abs(value) < 1e7 else f"{value:.7g}".replace("e+0", "e").replace("e+", "e")
