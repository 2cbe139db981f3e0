"""The lines that the results of choosing models are made of."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any, Literal

from trueerror.results.digits import decimals, number
from trueerror.results.records import Estimate, Verdict


def beside(value: float, like: Estimate) -> str:
    """A score alone, to the digits of the estimate that it belongs with."""
    if math.isnan(value):
        return "undefined"
    return number(value, 2 if math.isnan(like.value) else decimals(like.value, like.low, like.high))


@dataclass(frozen=True, slots=True)
class Fold:
    """``repeat`` and ``number`` count from 1. ``label`` is the one group, or the span of time, that it holds out."""

    repeat: int
    number: int
    training_rows: int
    validation_rows: int
    label: str | None = None


@dataclass(frozen=True, slots=True)
class FoldScores:
    """One value for each of the result's ``folds``, NaN where the score is undefined."""

    model: str
    metric: str
    validation: list[float]
    training: list[float]


@dataclass(frozen=True, slots=True)
class Trial:
    """One setting, on the main metric. A value that JSON cannot hold is spelled as text."""

    params: dict[str, Any]
    training: Estimate | None
    validation: Estimate | None
    # Whether these rows cannot tell it from the best.
    tied: bool = False
    failed_because: str | None = None


@dataclass(frozen=True, slots=True)
class ParameterCurve:
    """The main metric against one parameter. The two indexes are places in ``values``.

    In a grid the other parameters stay at their chosen values, so the best setting may lie off the curve.
    """

    parameter: str
    values: list[Any]
    training: tuple[Estimate, ...]
    validation: tuple[Estimate, ...]
    chosen_index: int
    best_index: int | None = None


@dataclass(frozen=True, slots=True)
class Reference:
    """A standard learner on the same folds. ``verdict`` is about it, against the model that was diagnosed."""

    name: str
    role: Literal["baseline", "simple", "flexible"]
    training: Estimate | None
    validation: Estimate
    verdict: Verdict
    p_value: float


@dataclass(frozen=True, slots=True)
class LearningPoint:
    """The main metric when the model is fitted on about this many rows."""

    rows: int
    training: Estimate
    validation: Estimate
