"""Colours and line styles, shared by matplotlib and the page's legends."""

from __future__ import annotations

# Each colour's name in the page's style sheet, and its value on white. The first four stay apart without
# colour vision, and each also has its own dashes and marker.
PALETTE = {
    "c0": "#1763c6",
    "c1": "#d55e00",
    "c2": "#00876a",
    "c3": "#a352b0",
    "grey": "#a9b0ba",
    "ink": "#1b2330",
    "soft": "#586273",
    "line": "#e1e5ea",
    "paper": "#ffffff",
}
LINE_WIDTH = 1.6
# In line widths.
DASHES = ((), (4.0, 1.5), (1.2, 1.2), (5.0, 1.2, 1.2, 1.2))
MARKERS = "osD^"
TONES = {
    "plain": "c0",
    "better": "c0",
    "worse": "c1",
    "undecided": "soft",
    "equivalent": "c2",
    "rough": "soft",
}


def colour_name(colour: int | None) -> str:
    return "grey" if colour is None else f"c{colour}"


def rule_colour(colour: int | None) -> str:
    return "soft" if colour is None else colour_name(colour)


def shade(share: float) -> float:
    """How strongly a cell is tinted. The root lets a small share show, and the cap keeps its text legible."""
    return 0.5 * share**0.5 if share > 0 else 0.0
