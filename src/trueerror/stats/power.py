"""How a standard error, a gap and the chance of showing it trade against the size of a test set."""

from __future__ import annotations

from scipy.special import ndtr, ndtri


def critical(level: float) -> float:
    return float(ndtri((1 + level) / 2))


def smallest_gap(error: float, level: float, power: float) -> float:
    """The true gap that a test with this standard error shows with this chance."""
    return error * (critical(level) + float(ndtri(power)))


def growth_for_gap(error: float, gap: float, level: float, power: float) -> float:
    """How many times the present size it takes to show this gap."""
    return (smallest_gap(error, level, power) / gap) ** 2


def power_for_gap(error: float, gap: float, level: float) -> float:
    return float(ndtr(abs(gap) / error - critical(level)))
