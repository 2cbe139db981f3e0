"""Friedman's test on the ranks of several models over many tasks (Demšar 2006)."""

from __future__ import annotations

import math

import numpy as np
from scipy.special import fdtrc

from trueerror.stats.arrays import Array


def task_ranks(merit: Array) -> Array:
    """Ranks within each row of a (tasks, models) table: 1 for the highest, and their mean for ties."""
    from scipy.stats import rankdata

    return rankdata(-merit, axis=1)


def friedman(ranks: Array) -> tuple[float, float, float, float]:
    """Chi-squared, the same corrected for ties, Iman and Davenport's F, and its p-value."""
    tasks, models = ranks.shape
    middle = (models + 1) / 2
    between = tasks * float(((ranks.mean(0) - middle) ** 2).sum())
    within = float(((ranks - middle) ** 2).sum())
    chi2 = 12 * between / (models * (models + 1))
    corrected = tasks * (models - 1) * between / within if within else 0.0
    spare = tasks * (models - 1) - chi2
    f = (tasks - 1) * chi2 / spare if spare > 1e-9 else math.inf
    # No order can be rarer than the one on which every task agrees, which F overstates on few tasks.
    rarest = math.exp(-(tasks - 1) * math.lgamma(models + 1))
    return chi2, corrected, f, max(float(fdtrc(models - 1, (models - 1) * (tasks - 1), f)), rarest)


def rank_gap_error(ranks: Array) -> float:
    """The standard error of the gap between two mean ranks, where all models are alike."""
    tasks, models = ranks.shape
    return math.sqrt(models * (models + 1) / (6 * tasks))


def critical_difference(ranks: Array, level: float) -> float:
    """Nemenyi's, for all pairs."""
    from scipy.stats import studentized_range

    return float(studentized_range.ppf(level, ranks.shape[1], np.inf)) / math.sqrt(2) * rank_gap_error(ranks)
