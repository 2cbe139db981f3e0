"""What a result keeps about a judge beside people, and about repeated samples."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass

from trueerror.results.digits import counted, rounded_up


@dataclass(frozen=True, slots=True)
class JudgeCheck:
    """The judge of one model's answers, against people's marks on ``labelled`` of them.

    ``bias`` is the judge's mean less the estimate of people's, and ``agreement`` the share of equal marks. Both are
    NaN where the two use different scales. With the judge, the marks are as precise as ``worth`` would be alone.
    """

    model: str
    labelled: int
    judge_mean: float
    bias: float
    bias_low: float
    bias_high: float
    agreement: float
    correlation: float
    worth: float


@dataclass(frozen=True, slots=True)
class Precision:
    """Of a corrected mean, or of its gap to ``versus``: the share of its variance that more human marks cannot cut."""

    model: str
    versus: str | None
    labelled: int
    from_items: float

    def needs(self, growth: float, items: int) -> tuple[int, int]:
        """The human marks and items that would divide the variance by ``growth``. Items grow only if they must."""
        room = 1 / growth - self.from_items
        if room > 0 and (marks := math.ceil(self.labelled * (1 - self.from_items) / room)) <= items:
            return marks, items
        return math.ceil(self.labelled * growth), round(items * growth)


def precision_of(lines: Sequence[Precision], model: str, versus: str | None) -> Precision:
    """Of the gap or, where results were saved apart and it has none, of a model."""
    return next((own for own in lines if {own.model, own.versus} == {model, versus}), lines[0])


def judge_sentence(check: JudgeCheck) -> str:
    return (
        f"That is what people would give, going by {counted(check.labelled, 'human mark')}. The judge alone gives "
        f"{check.judge_mean:.{2 if abs(check.judge_mean) < 1 else 3}g}."
    )


def more_marks(precision: Precision, growth: float, items: int) -> str:
    """Such as ``300 human marks for each model``."""
    marks, needed = precision.needs(growth, items)
    if needed == items:
        return f"{counted(min(rounded_up(marks), items), 'human mark')} for each model"
    return f"{rounded_up(marks):,} human marks for each model on {counted(rounded_up(needed), 'item')}"


@dataclass(frozen=True, slots=True)
class PassCurve:
    """``metric`` is ``pass@k`` or ``pass^k``, with its score and interval at each k."""

    model: str
    metric: str
    k: list[int]
    values: list[float]
    lows: list[float]
    highs: list[float]
