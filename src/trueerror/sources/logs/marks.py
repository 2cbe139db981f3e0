"""One value for each item of a run."""

from __future__ import annotations

import math
from collections.abc import Callable
from statistics import fmean
from typing import Any, NamedTuple

from trueerror.errors import InputError
from trueerror.sources.logs.run import Grade, Run, is_number
from trueerror.wording import option

# Metrics for which a log keeps the truth and the prediction.
OF_TEXT = ("bleu", "chrf", "chrf++")
OF_PAIRS = (*OF_TEXT, "f1", "mcc")
# Metrics of the mean log-likelihood. Past e to the 700th, a float overflows.
OF_LIKELIHOODS: dict[str, Callable[[float], float]] = {
    "perplexity": lambda mean: math.exp(min(-mean, 700.0)),
    "bits_per_byte": lambda mean: -mean / math.log(2),
}


class Mark(NamedTuple):
    # A grade, the mean log-likelihood of the item's words or bytes, or a prediction.
    value: Any
    # How many words, bytes or parts the value is the mean of.
    size: float = 1.0
    truth: Any = None


def marks_of(run: Run, grade: Grade, metric: str) -> dict[str, Mark]:
    """Repeats of a question are averaged into one mark. An item with no grade in any repeat has none."""
    marks = {}
    for item, values in run.marks.get(grade, {}).items():
        given = [value for value in values if value is not None and value == value and value != []]
        try:
            repeats = [_mark(value, metric) for value in given]
        except (ValueError, TypeError, ZeroDivisionError):
            raise InputError(
                f"{run.path} gives item {item!r} the {grade.name} {given!r:.80}, which is not a grade. Grades are "
                f"numbers, C, P, I, N, yes or no. Choose another scorer with {option('grades')}."
            ) from None
        if len(repeats) > 1 and metric not in OF_PAIRS:
            marks[item] = Mark(fmean(mark.value for mark in repeats), repeats[0].size)
        elif repeats:
            marks[item] = repeats[0]
    return marks


def _mark(value: Any, metric: str) -> Mark:
    if metric in OF_PAIRS:
        truth, predicted = value
        return Mark(predicted, truth=truth)
    if isinstance(value, list):
        total, size = value if metric in OF_LIKELIHOODS else (sum(value), len(value))
        return Mark(total / size, float(size))
    if not (is_number(value) and math.isfinite(value)):
        raise ValueError(value)
    return Mark(float(value))
