"""Whether the shape of a call's input says that it is multi-label, where ``task=`` does not."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import numpy as np

from trueerror.data.request import Request
from trueerror.errors import InputError
from trueerror.io.table import Table
from trueerror.tasks.multilabel import sparse
from trueerror.tasks.multilabel.inputs.cells import is_list
from trueerror.tasks.multilabel.inputs.column import LabelColumn
from trueerror.tasks.multilabel.inputs.lists import Lists
from trueerror.tasks.multilabel.inputs.matrices import holds_only_marks
from trueerror.tasks.multilabel.inputs.reading import HEAD, given_names, has_several, unchecked


def is_multilabel(request: Request, table: Table | None) -> bool:
    """A 0/1 matrix that is not one-hot, sets, or lists that could each be a set and have no fixed places."""
    if isinstance(request.y_true, LabelColumn):
        return True
    try:
        if not has_several(request.y_true, table):
            return False
        truth = unchecked(request.y_true, "y_true", table)
        if isinstance(truth, LabelColumn):
            return _is_indicator(truth.values)
        if truth.is_matrix():
            return not truth.is_ragged and _is_indicator(truth.matrix().values)
        # A string beside a list is a text with its references.
        preds = [output.y_pred for output in request.outputs.values() if output.y_pred is not None]
        if not all(has_several(pred, table) for pred in preds):
            return False
        return _are_label_lists(truth, request, (unchecked(pred, "y_pred", table) for pred in preds))
    except InputError:
        # What cannot be read as labels is left to the other tasks, and to their messages.
        return False


def _are_label_lists(truth: Lists, request: Request, preds: Iterable[Any]) -> bool:
    if truth.codes is not None and any(map(is_list, given_names(request.classes))):
        # Each whole cell is one class.
        return False
    is_amount = any(isinstance(value, float) and not value.is_integer() for value in truth.distinct)
    if truth.has_sets or truth.repeats or is_amount:
        return truth.has_sets
    if truth.is_ragged:
        return True
    # Several outputs have words of their own in each place, and a sequence repeats some.
    places = [set(words) for words in zip(*truth.given, strict=True)]
    is_unordered = sum(map(len, places)) > len(truth.distinct) and isinstance(truth.distinct[0], str)
    lists = [pred for pred in preds if isinstance(pred, Lists)]
    return not any(own.repeats for own in lists) and (is_unordered or any(own.is_ragged for own in lists))


def _is_indicator(matrix: Any) -> bool:
    if not isinstance(matrix, np.ndarray):
        return holds_only_marks(matrix.data) and _varies(sparse.row_sums(matrix, matrix.data.astype(float)))
    parts = matrix[:HEAD], matrix
    return all(map(holds_only_marks, parts)) and any(_varies(part.sum(1)) for part in parts)


def _varies(labels_per_row: Any) -> bool:
    """Whether some row has no label or several. A row with a missing value has no say."""
    return bool(((labels_per_row == 0) | (labels_per_row > 1)).any())
