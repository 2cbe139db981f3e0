"""Results that are a choice: a test set's size, a threshold, or an order over many tasks."""

from __future__ import annotations

from dataclasses import dataclass
from typing import ClassVar

from trueerror.results.base import Result
from trueerror.results.comparison import Comparison
from trueerror.results.evaluation import Evaluation


@dataclass(frozen=True, kw_only=True, repr=False)
class Plan(Result):
    """A test set of ``rows`` (in ``groups``) measures a score to ``margin``, and shows ``gap`` with ``power``."""

    kind: ClassVar[str] = "plan"

    rows: int
    groups: int | None = None
    margin: float | None = None
    gap: float | None = None
    power: float | None = None
    # Of each method, where the pilot had runs.
    runs: int | None = None
    # In all, for each model, where people corrected the pilot's judge.
    human_marks: int | None = None


@dataclass(frozen=True, kw_only=True, repr=False)
class Threshold(Evaluation):
    """Rows that score at least ``threshold`` are flagged. The scores are from rows that did not choose it."""

    kind: ClassVar[str] = "threshold"

    threshold: float


@dataclass(frozen=True, slots=True)
class Friedman:
    """Friedman's test that all models rank alike. ``p_value`` is that of Iman and Davenport's ``f``."""

    chi2: float
    chi2_tie_corrected: float
    f: float
    p_value: float
    # Nemenyi's: mean ranks further apart than this differ.
    critical_difference: float


@dataclass(frozen=True, kw_only=True, repr=False)
class Ranking(Comparison):
    """Models over many data sets or tasks. The metric is ``mean_rank``, in which 1 is best."""

    kind: ClassVar[str] = "ranking"

    friedman: Friedman
