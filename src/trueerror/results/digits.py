"""Numbers as people read them: the digits stop where the interval stops supporting them."""

from __future__ import annotations

import math
import re

# A limit this many times the size of the rest of its interval says no more than infinity does.
FAR = 1e9


def with_far_limits_unbounded(value: float, low: float, high: float) -> tuple[float, float]:
    """The limits. The other limit counts towards the size, so that a gap near zero keeps both on any scale."""
    if low < -FAR and -low > FAR * max(abs(value), min(abs(high), FAR)):
        low = -math.inf
    if high > FAR and high > FAR * max(abs(value), min(abs(low), FAR)):
        high = math.inf
    return low, high


def decimals(value: float, low: float, high: float) -> int:
    """Decimal places that suit the interval, but that leave the value its first two digits however wide that is."""
    places = _interval_decimals(value, low, high)
    # Less than this is the noise of floating point.
    if not 1e-12 * min(high - low, 1) < abs(value) < math.inf:
        return places
    needed = _decimals_for(2, value)
    while needed < 5 and round(value, needed) == 1 and value < 1 - 1e-9:
        needed += 1
    return places if places >= needed or round(value, places) == round(value, needed) else needed


def keeps_two_digits(value: float, places: int) -> bool:
    return not 0 < abs(value) < math.inf or round(value, places) == round(
        value, max(places, _decimals_for(2, value))
    )


def _decimals_for(figures: int, value: float) -> int:
    return figures - 1 - math.floor(math.log10(abs(value)))


def _interval_decimals(value: float, low: float, high: float) -> int:
    """Those that give the interval's width two figures, and do not round a near miss to 0 or 1."""
    width = high - low
    reference = width if 0 < width < math.inf else abs(value) / 10 if 0 < abs(value) < math.inf else 0.1
    places = 1 - math.floor(math.log10(reference * 1.0001))
    if max(abs(value), abs(low), abs(high)) <= 1:
        places = max(places, 2)
    # No number of places would show a limit that is next to nothing beside the value.
    limits = [x for x in (low, high) if abs(value) / FAR < abs(x) < math.inf]
    for _ in range(3):
        hidden = round(value, places) in (0, 1) and 1e-9 < abs(value) < 1 - 1e-9
        if not hidden and not any(round(x, places) == 0 for x in limits):
            break
        places += 1
    # An exact 0.5 gains nothing from a third digit.
    while (
        low == high
        and places > 2
        and round(value, places - 1) == round(value, places) == round(value, 12) != 0
    ):
        places -= 1
    return places


def number(value: float, places: int, signed: bool = False) -> str:
    sign = "+" if signed else ""
    if math.isinf(value):
        return f"{value:{sign}}"
    if value != 0 and (abs(value) >= 1e12 or (places > 7 and abs(value) < 1e-3)):
        figures = min(max(math.floor(math.log10(abs(value))) + places, 0), 15)
        return f"{value:{sign}.{figures}e}"
    return f"{round(value, places):{sign}z,.{min(max(places, 0), 15 if value else 7)}f}"


def with_interval(
    value: float, low: float, high: float, signed: bool = False, least: int | None = None
) -> str:
    """Such as ``0.76 [0.67, 0.84]``. A value that is known exactly stands alone."""
    if math.isnan(value):
        return "undefined"
    low, high = with_far_limits_unbounded(value, low, high)
    places = decimals(value, low, high) if least is None else max(decimals(value, low, high), least)
    if low == high:
        return number(value, places, signed)
    enough = _interval_decimals(value, low, high) if least is None else places

    def limit(x: float) -> str:
        # Places that only a small value needs would be false precision in a limit far from it.
        own = _decimals_for(3, x) if 0 < abs(x) < math.inf else places
        return number(x, min(places, max(enough, own)), signed)

    return f"{number(value, places, signed)} [{limit(low)}, {limit(high)}]"


def percent(share: float) -> str:
    """A level or a share, with as many digits as keep it from reading as 0% or 100%."""
    for places in range(7):
        if 0 < round(100 * share, places) < 100 and (places or share >= 0.1):
            return f"{100 * share:.{places}f}".removesuffix(".0") + "%"
    return f"{share:.0%}"


def level_name(level: float) -> str:
    return f"{100 * level:.10g}%"


def rounded_up(count: float) -> int:
    """A rough count, to two figures."""
    step = 10 ** max(math.floor(math.log10(max(count, 1))) - 1, 0)
    return math.ceil(count / step) * step


def plural(noun: str) -> str:
    return re.sub("(?<=[^aeiou])y$", "ie", noun) + ("es" if noun.endswith("s") else "s")


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun if count == 1 else plural(noun)}"
