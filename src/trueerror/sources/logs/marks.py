"""One value for each item of a run."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any, NamedTuple

from trueerror.errors import InputError
from trueerror.sources.logs.reducers import reducer_named
from trueerror.sources.logs.run import Grade, Run, is_missing, is_number
from trueerror.wording import option

# Metrics for which a log keeps the truth and the prediction. ROUGE-1 is the F1 of the words.
OF_TEXT = ("rouge1", "bleu", "chrf", "chrf++", "rougeL", "exact_match")
OF_CLASSES = ("f1", "macro_f1", "micro_f1", "weighted_f1", "mcc", "balanced_accuracy")
OF_PAIRS = (*OF_TEXT, *OF_CLASSES)
# Metrics of the mean log-likelihood. Past e to the 700th, a float overflows.
OF_LIKELIHOODS: dict[str, Callable[[float], float]] = {
    "perplexity": lambda mean: math.exp(min(-mean, 700.0)),
    "bits_per_byte": lambda mean: -mean / math.log(2),
}
# The harness sums the squared errors over all the choices, so an item's Brier score is a grade from 0 to 2.
BRIER = "mean:low=0,high=2,better=lower"


class Mark(NamedTuple):
    # A grade, the mean log-likelihood of the item's words or bytes, or a prediction.
    value: Any
    # How many words, bytes or parts the value is the mean of.
    size: float = 1.0
    truth: Any = None
    # Each repeat's own value, in the log's order. Missing ones are left out, unless they were filled in.
    samples: tuple[Any, ...] = ()


def marks_of(
    run: Run, grade: Grade, metric: str, reducer: str = "mean", fill: float | None = None
) -> dict[str, Mark]:
    """The repeats of a question are reduced to one mark. A missing one counts as ``fill``, or is left out."""
    marks, reduce = {}, reducer_named(reducer)
    assert reduce is not None
    for item, values in run.marks.get(grade, {}).items():
        try:
            repeats = [None if is_missing(value) else _mark(value, metric) for value in values]
        except (ValueError, TypeError, LookupError, ZeroDivisionError):
            raise InputError(
                f"{run.path} gives item {item!r} the {grade.name} {values!r:.80}, which is not a grade. Grades are "
                f"numbers, C, P, I, N, yes or no. Choose another scorer with {option('grades')}."
            ) from None
        if (first := next(filter(None, repeats), None)) is None:
            continue
        samples = tuple(fill if m is None else m.value for m in repeats if m is not None or fill is not None)
        value = first.value if metric in OF_PAIRS else reduce(samples, len(values))  # type: ignore[arg-type]
        if not is_missing(value):
            marks[item] = Mark(value, first.size, first.truth, samples)
    return marks


def _mark(value: Any, metric: str) -> Mark:
    if metric in OF_PAIRS:
        truth, predicted = value
        return Mark(predicted, truth=truth)
    if metric == BRIER:
        right, chances = value
        return Mark(sum(float(chance) ** 2 for chance in chances) - 2 * float(chances[right]) + 1)
    if isinstance(value, list):
        total, size = map(float, value) if metric in OF_LIKELIHOODS else (sum(value), len(value))
        return Mark(total / size, float(size))
    if not (is_number(value) and math.isfinite(value)):
        raise ValueError(value)
    return Mark(float(value))
