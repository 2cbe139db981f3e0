"""Users' words in a matplotlib figure."""

from __future__ import annotations

from functools import cache
from typing import Any

from matplotlib import font_manager, rcParams

from trueerror.report.labels import label


def literal(*texts: str) -> dict[str, Any]:
    """Text properties under which these texts are never read as TeX, and every character has a font."""
    needed = frozenset(ord(c) for text in texts for c in label(text) if not c.isascii())
    usual = list(rcParams["font.family"])
    return {"parse_math": False, "usetex": False, "family": [*usual, *_fallbacks(needed, tuple(usual))]}


@cache
def _fallbacks(needed: frozenset[int], usual: tuple[str, ...]) -> list[str]:
    """matplotlib tries a list of families in turn, but does not look for them itself."""
    if not needed:
        return []
    missing = needed - _characters(font_manager.findfont(font_manager.FontProperties(family=list(usual))))
    upright = (
        font for font in font_manager.fontManager.ttflist if font.style == "normal" and font.weight == 400
    )
    families = []
    for font in sorted(upright, key=lambda font: ("Sans" not in font.name, "Mono" in font.name, font.name)):
        if not missing:
            break
        if not font.name.startswith("Last Resort") and missing & (known := _characters(font.fname)):
            families.append(font.name)
            missing -= known
    return families


@cache
def _characters(path: str) -> frozenset[int]:
    try:
        return frozenset(font_manager.get_font(path).get_charmap())
    except (OSError, RuntimeError):
        # matplotlib's list outlives fonts that were removed, and holds some that it cannot scale.
        return frozenset()
