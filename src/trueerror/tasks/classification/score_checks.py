"""Scores that are not what they were taken for: a confidence, logits, or columns in another order."""

from __future__ import annotations

import shlex
from collections.abc import Iterator

import numpy as np

from trueerror.data.rows import Rows, Schema
from trueerror.errors import InputError
from trueerror.io.column import Column
from trueerror.results.finding import Finding
from trueerror.stats.arrays import Array
from trueerror.wording import listed, option

# These faults show in any few rows, so no more are read.
_ROWS_READ = 2000
_FEWEST_ROWS = 10


def _some(rows: int) -> slice:
    return slice(None, None, max(rows // _ROWS_READ, 1))


def from_confidence(column: Column, pred: Array, schema: Schema) -> Array:
    """The positive class's probability, from that of whichever of two classes was predicted."""
    numbers = column.numbers()
    if column.low < 0 or column.high > 1 + 1e-4:
        raise InputError(
            f"{option('confidence')} should be a probability from 0 to 1, but {column.mention} holds "
            f"{column.cite(int(np.argmax((numbers < 0) | (numbers > 1))))}. Divide percentages by 100."
        )
    return np.where(pred == schema.positive, numbers, 1 - np.minimum(numbers, 1))


def check_not_confidence(column: Column, rows: Rows, has_pred: bool) -> Iterator[Finding]:
    """A score that is never below 0.5, whichever class is predicted, is not one class's probability."""
    if not rows.probabilities or column.low < 0.5 or column.low == column.high or len(rows) < _FEWEST_ROWS:
        return
    name = (
        f"confidence={column.name!r} / --confidence {shlex.quote(column.name)}"
        if column.named
        else "confidence="
    )
    if not has_pred:
        if len(rows) >= 2 * _FEWEST_ROWS:
            message = (
                f"{column.mention} is never below 0.5. If it is the probability of whichever class was predicted, "
                f"these scores are wrong: give the predictions with {option('y_pred')}, and it as {name}."
            )
            yield Finding("confidence-as-score", "warning", message)
        return
    called = rows.pred == rows.schema.positive
    # A threshold above 0.5 would leave the two predictions' scores apart.
    if called.any() and not called.all() and rows.score[~called].max() > rows.score[called].min():
        raise InputError(
            f"{column.title} is at least 0.5 whichever class is predicted, so it looks like the probability of the "
            f"predicted class, not of the positive one. Give it as {name}. If it is the positive class's, leave "
            f"out {option('y_pred')}."
        )


def check_order(name: str, columns: list[Column], rows: Rows, has_pred: bool) -> Iterator[Finding]:
    """``columns`` are in the order of the classes, and were put so without names to go by."""
    classes, some = rows.schema.classes, _some(len(rows))
    if len(rows) < _FEWEST_ROWS:
        return
    matrix = (
        rows.score[some]
        if rows.score.ndim == 2
        else np.column_stack([own.numbers()[some] for own in columns])
    )
    top = matrix.argmax(axis=1)
    if has_pred and (better := _order_of_predictions(top, rows.pred[some], len(classes))) is not None:
        evidence = "the highest score is then not the predicted class's, as it is with"
    elif (better := _other_sorting(top, rows.truth[some], classes)) is not None:
        evidence = "the highest score is the true class's far more often with"
    else:
        return
    code, other = next((code, own) for code, own in enumerate(better.tolist()) if own != code)
    message = (
        f"the columns of {name} may be in another order than was assumed: {evidence} {columns[code].mention} as "
        f"{listed([classes[other]])}, not {listed([classes[code]])}, and so on. List the classes in the columns' order "
        f"with {option('classes')}."
    )
    yield Finding("score-order", "warning", message)


def _order_of_predictions(top: Array, pred: Array, classes: int) -> Array | None:
    """The class of each column, where the predictions follow the highest score under other names."""
    if np.mean(top == pred) > 0.9:
        return None
    pairs, counts = np.unique(top.astype(np.int64) * classes + pred, return_counts=True)
    columns, called = np.divmod(pairs[counts.argsort(kind="stable")], classes)
    order = np.arange(classes)
    # The commonest pair of each column comes last, and so stays.
    order[columns] = called
    used = order[np.unique(top)]
    return order if np.unique(used).size == used.size > 1 and np.mean(order[top] == pred) > 0.95 else None


def _other_sorting(top: Array, truth: Array, classes: tuple[str, ...]) -> Array | None:
    """Digits sort one way as numbers and another as text, and a file does not say which they were."""
    as_text = np.argsort(classes)
    if not all(name.lstrip("-").isdigit() for name in classes):
        return None
    right = top == truth
    for order in (as_text, np.argsort(as_text)):
        gained, lost = np.sum((order[top] == truth) & ~right), np.sum((order[top] != truth) & right)
        if gained - lost > 4 * np.sqrt(gained + lost):
            return order
    return None


def are_logits(rows: Rows) -> bool:
    """Whether the rows of a matrix of scores differ by offsets that a softmax would remove."""
    if rows.score.ndim != 2 or rows.probabilities:
        return False
    scores = rows.score[_some(len(rows))]
    is_log_probability = np.allclose(np.logaddexp.reduce(scores, axis=1), 0, atol=0.02)
    return bool((scores.min() < 0 or scores.max() > 1) and not is_log_probability)
