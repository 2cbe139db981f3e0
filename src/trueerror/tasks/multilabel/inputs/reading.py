"""Whatever form a multi-label argument has, as a ``LabelColumn``."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Set
from dataclasses import replace
from typing import Any

import numpy as np

from trueerror.data.class_names import given_classes
from trueerror.data.request import Request
from trueerror.errors import InputError
from trueerror.io.arrays import as_array, as_column, is_a, series_name
from trueerror.io.column import Column
from trueerror.io.table import Table, frame_table
from trueerror.tasks.multilabel.inputs.cells import is_list, tidy
from trueerror.tasks.multilabel.inputs.column import LabelColumn
from trueerror.tasks.multilabel.inputs.lists import Lists
from trueerror.tasks.multilabel.inputs.matrices import as_labels, as_scores, numbered, side_by_side
from trueerror.wording import listed, option

# Enough rows to tell a column of plain values, which nearly every call has, without reading it all.
HEAD = 50


def with_label_columns(request: Request, table: Table | None) -> Request:
    truth = read_labels(request.y_true, "y_true", table)
    if request.task is None and _holds_classes(request.y_true, truth, table):
        raise InputError(
            f"The metrics named are for multi-label data, but {truth.mention} holds one class in each row. Choose "
            f"a metric for classes, or set {option('task')} to 'multilabel' if a row could have several labels."
        )
    outputs = {}
    for key, output in request.outputs.items():
        whose = "" if key is None else f"[{key!r}]"
        pred, score = output.y_pred, output.y_score
        outputs[key] = replace(
            output,
            y_pred=None if pred is None else read_labels(pred, f"y_pred{whose}", table, truth.is_listed),
            y_score=None if score is None else read_scores(score, f"y_score{whose}", table),
        )
    if truth.is_numbered and len(names := given_names(request.classes)) == truth.width:
        # The test set is then the same one as in a file with these names.
        truth = replace(truth, stems=names)
    return replace(request, y_true=truth, outputs=outputs)


def _holds_classes(value: Any, truth: LabelColumn, table: Table | None) -> bool:
    """Classes would pass for sets of one label, but their Hamming loss, for one, is another number."""
    if not truth.is_listed or (np.diff(truth.values.indptr) != 1).any():
        return False
    return not has_several(value, table)


def given_names(classes: Any) -> tuple[str, ...]:
    """The labels in ``classes=``."""
    return tuple(tidy(own) if isinstance(own, str) else name for name, own in given_classes(classes).items())


def read_labels(value: Any, argument: str, table: Table | None, beside_lists: bool = False) -> LabelColumn:
    if isinstance(value, LabelColumn):
        return value
    found = unchecked(value, argument, table)
    if isinstance(found, Lists) and not found.is_matrix(beside_lists):
        return found.labels()
    return as_labels(found.matrix() if isinstance(found, Lists) else found, argument)


def read_scores(value: Any, argument: str, table: Table | None) -> LabelColumn:
    if isinstance(value, LabelColumn):
        return value
    found = unchecked(value, argument, table, scores=True)
    return as_scores(found.matrix() if isinstance(found, Lists) else found)


def unchecked(value: Any, argument: str, table: Table | None, scores: bool = False) -> LabelColumn | Lists:
    """A matrix, or the list in each row."""
    if (columns := table_columns(value, argument, table)) is not None:
        pattern = value if isinstance(value, str) and table is not None and value not in table else ""
        if len(columns) > 1 or (pattern and not columns[0].holds_lists):
            return side_by_side(columns, argument, pattern, scores)
        return _of_column(columns[0], scores)
    name = series_name(value)
    like = Column(name or argument, None, named=name is not None)
    if hasattr(value, "tocsr") or _is_sparse_tensor(value):
        return numbered(like, _in_compressed_rows(value, argument))
    if isinstance(value, list | tuple) or (hasattr(value, "__next__") and isinstance(value, Iterable)):
        rows = list(value)
    else:
        array = as_array(value, argument)
        if not isinstance(array, np.ndarray):
            return _of_column(replace(as_column(array, argument, lists=True), name=like.name), scores)
        if array.ndim > 2:
            raise _wrong_shape(argument, array.shape)
        if array.ndim == 2 and array.dtype.kind in "biuf":
            return numbered(like, array)
        rows = array.tolist()
    if not any(hasattr(row, "__len__") and not isinstance(row, str | bytes) for row in rows):
        return _of_column(as_column(rows, argument, name), scores)
    return Lists.of_objects(like, rows)


def table_columns(value: Any, argument: str, table: Table | None) -> list[Column] | None:
    """The columns of a frame, or those that names and patterns stand for."""
    if isinstance(value, Column):
        return [value]
    if isinstance(value, str) and table is None:
        raise InputError(
            f"{argument}={listed([value])} names columns, but no data= was given. "
            "Pass the frame or path as data=, or pass the values themselves."
        )
    names = [value] if isinstance(value, str) else value
    if isinstance(names, list | tuple) and names and all(isinstance(item, Column) for item in names):
        return list(names)
    if table is not None and _are_names(names, table):
        return [table.column(name, lists=True) for item in names for name in table.matching(item)]
    if (frame := frame_table(value)) is None:
        return None
    if not frame.names:
        raise InputError(f"{argument} has no columns. Give one for each label.")
    columns = [frame.column_at(place) for place in range(len(frame.names))]
    if isinstance(value, Mapping) and (short := [own for own in columns if len(own) != len(frame)]):
        raise InputError(
            f"{argument} has {len(frame):,} rows for the label {columns[0].name!r}, but {len(short[0]):,} for "
            f"{short[0].name!r}. Every label needs one value for each row."
        )
    return columns


def _are_names(value: Any, table: Table) -> bool:
    if not (isinstance(value, list | tuple) or is_a(value, "pandas", "Index")):
        return False
    if not len(value) or not all(isinstance(item, str) for item in value):
        return False
    return len(value) == 1 or len(value) != len(table) or all(item in table for item in value)


def _of_column(column: Column, scores: bool) -> Lists:
    if column.holds_lists:
        return Lists.of_objects(column, column.values.to_list())
    if scores and column.kind != "words":
        raise InputError(
            f"{column.title} holds one score in each row, but multi-label scores need one for each label. "
            f"Give {option('y_score')} a matrix, or a pattern such as 'p_*'."
        )
    if column.is_text:
        return Lists.of_text(column, scores)
    # Cells that each list one number at the most are read as a column of numbers.
    cells = [{number} if number == number else set() for number in column.values.tolist()]
    return Lists(column, cells, np.arange(len(column)), np.isnan(column.values))


def _is_sparse_tensor(value: Any) -> bool:
    return hasattr(value, "detach") and "sparse" in str(getattr(value, "layout", ""))


def _in_compressed_rows(value: Any, argument: str) -> Any:
    from scipy.sparse import csr_array

    if len(value.shape) != 2:
        raise _wrong_shape(argument, tuple(value.shape))
    if _is_sparse_tensor(value):
        entries = value.to_sparse_coo().coalesce()
        places = tuple(as_array(entries.indices(), argument))
        return csr_array((as_array(entries.values(), argument), places), shape=tuple(value.shape))
    matrix = csr_array(value.tocsr())
    if not matrix.has_canonical_format:
        # The user's own arrays are never changed.
        matrix = matrix.copy()
        matrix.sum_duplicates()
    return matrix


def _wrong_shape(argument: str, shape: tuple[int, ...]) -> InputError:
    advice = (
        " For a list of each label's predict_proba, pass np.column_stack([p[:, 1] for p in scores])."
        if len(shape) == 3 and shape[2] == 2
        else ""
    )
    return InputError(
        f"{argument} has shape {shape}, but should have a row for each item and a column for each label.{advice}"
    )


def has_several(value: Any, table: Table | None) -> bool:
    """Whether the rows hold more than one plain value, by their shape or by the first few."""
    if isinstance(value, LabelColumn):
        return True
    if value is None or (isinstance(value, str) and table is None):
        return False
    if len(shape := list(getattr(value, "shape", ()))) > 1 and not hasattr(value, "columns"):
        return len(shape) == 2 and shape[1] > 1
    if getattr(getattr(value, "dtype", None), "kind", "O") not in "OUT":
        return False
    if (columns := table_columns(value, "y_true", table)) is not None:
        if len(columns) > 1 or columns[0].holds_lists:
            return True
        value = columns[0].values if columns[0].is_text else ()
    if not hasattr(value, "__getitem__") or not hasattr(value, "__len__"):
        return False
    head = getattr(value, "iloc", value)[:HEAD]
    cells = [
        cell for cell in (head.to_pylist() if hasattr(head, "to_pylist") else head) if not _is_blank(cell)
    ]
    return bool(cells) and all(map(_is_list, cells))


def _is_blank(cell: Any) -> bool:
    return cell is None or (isinstance(cell, str | float) and (cell != cell or cell == ""))


def _is_list(cell: Any) -> bool:
    if isinstance(cell, str):
        return is_list(cell)
    return isinstance(cell, list | tuple | Set) or len(getattr(cell, "shape", ())) == 1
