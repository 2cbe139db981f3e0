"""Whether the shape of a call's input says that it is multi-label, where ``task=`` does not."""

from __future__ import annotations

from collections.abc import Set
from typing import Any

import numpy as np

from trueerror.data.request import Request
from trueerror.errors import InputError
from trueerror.io.table import Table
from trueerror.tasks.multilabel import sparse
from trueerror.tasks.multilabel.cells import is_list
from trueerror.tasks.multilabel.column import LabelColumn
from trueerror.tasks.multilabel.lists import Lists
from trueerror.tasks.multilabel.matrices import holds_only_marks
from trueerror.tasks.multilabel.reading import table_columns, unchecked

# Enough rows to tell a column of plain values, which nearly every call has, without reading it all.
_HEAD = 50


def is_multilabel(request: Request, table: Table | None) -> bool:
    """A 0/1 matrix that is not one-hot, sets, or lists of different lengths that could each be a set."""
    if isinstance(request.y_true, LabelColumn):
        return True
    try:
        if not _has_several(request.y_true, table):
            return False
        truth = unchecked(request.y_true, "y_true", table)
        if isinstance(truth, LabelColumn):
            return _is_indicator(truth.values)
        if truth.is_matrix():
            return not truth.is_ragged and _is_indicator(truth.matrix().values)
        # A string beside a list is a text with its references.
        preds = [output.y_pred for output in request.outputs.values() if output.y_pred is not None]
        return _are_label_lists(truth, request) and all(_has_several(pred, table) for pred in preds)
    except InputError:
        # What cannot be read as labels is left to the other tasks, and to their messages.
        return False


def _has_several(value: Any, table: Table | None) -> bool:
    """Whether the rows hold more than one plain value, by their shape or by the first few."""
    if value is None or (isinstance(value, str) and table is None):
        return False
    if len(shape := getattr(value, "shape", ())) > 1 and not hasattr(value, "columns"):
        return len(shape) == 2 and shape[1] > 1
    if getattr(getattr(value, "dtype", None), "kind", "O") not in "OUT":
        return False
    if (columns := table_columns(value, "y_true", table)) is not None:
        if len(columns) > 1 or columns[0].holds_lists:
            return True
        value = columns[0].values if columns[0].is_text else ()
    if not hasattr(value, "__getitem__") or not hasattr(value, "__len__"):
        return False
    head = getattr(value, "iloc", value)[:_HEAD]
    cells = [cell for cell in (head.to_pylist() if hasattr(head, "to_pylist") else head) if not _is_blank(cell)]
    return bool(cells) and all(map(_is_list, cells))


def _is_blank(cell: Any) -> bool:
    return cell is None or (isinstance(cell, str | float) and (cell != cell or cell == ""))


def _is_list(cell: Any) -> bool:
    if isinstance(cell, str):
        return is_list(cell)
    return isinstance(cell, list | tuple | Set) or len(getattr(cell, "shape", ())) == 1


def _are_label_lists(truth: Lists, request: Request) -> bool:
    if truth.codes is not None and (request.classes is not None and is_list(str(next(iter(request.classes), "")))):
        return False
    is_amount = any(isinstance(value, float) and not value.is_integer() for value in truth.distinct)
    return truth.has_sets or (truth.is_ragged and not truth.repeats and not is_amount)


def _is_indicator(matrix: Any) -> bool:
    if not isinstance(matrix, np.ndarray):
        return holds_only_marks(matrix.data) and _varies(sparse.row_sums(matrix, matrix.data.astype(float)))
    parts = matrix[:_HEAD], matrix
    return all(map(holds_only_marks, parts)) and any(_varies(part.sum(1)) for part in parts)


def _varies(labels_per_row: Any) -> bool:
    """Whether some row has no label or several. A row with a missing value has no say."""
    return bool(((labels_per_row == 0) | (labels_per_row > 1)).any())
