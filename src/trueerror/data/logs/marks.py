"""One value for each item of a run, and a check of the log's own total against them."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from statistics import fmean
from typing import Any, NamedTuple

from trueerror.data.logs.run import Grade, Run, is_number
from trueerror.errors import InputError, option
from trueerror.results.finding import Finding

# Metrics for which a log keeps the truth and the prediction, and the task that each is of.
OF_PAIRS = {"bleu": "text", "chrf": "text", "chrf++": "text", "f1": None, "mcc": None}
_OF_LIKELIHOODS: dict[str, Callable[[float], float]] = {
    "perplexity": lambda mean: math.exp(-mean),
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
        total, size = value if metric in _OF_LIKELIHOODS else (sum(value), len(value))
        return Mark(total / size, float(size))
    if not (is_number(value) and math.isfinite(value)):
        raise ValueError(value)
    return Mark(float(value))


def header_check(name: str, run: Run, grade: Grade, metric: str, marks: dict[str, Mark]) -> Iterator[Finding]:
    claim = run.claims.get(grade)
    if claim is None or not math.isfinite(claim) or not marks:
        return
    if metric in OF_PAIRS:
        message = (
            f"The header gives {name} {claim:.4g} for {str(grade)!r} on {run.task!r}. Compare the score here."
        )
        yield Finding("header-score", "note", message)
        return
    mean = fmean([mark.value for mark in marks.values()], [mark.size for mark in marks.values()])
    found = _OF_LIKELIHOODS[metric](max(mean, -700.0)) if metric in _OF_LIKELIHOODS else mean
    # A header may have been rounded.
    slack = 0.5 * 10.0 ** -max(len(repr(claim).partition(".")[2]), 3) + 1e-6 * abs(claim)
    scales = (1, 100) if run.claims_may_be_percentages and claim > 1 else (1,)
    if all(abs(claim - scale * found) > slack for scale in scales):
        message = (
            f"The header of {run.path.name} gives {name} {claim:.4g} for {str(grade)!r}, but its samples give "
            f"{found:.4g}. The scores here come from the samples."
        )
        yield Finding("header-disagrees", "warning", message)
