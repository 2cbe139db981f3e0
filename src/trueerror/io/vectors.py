"""Cells that hold several values: a vector of scores, or scores beside their labels."""

from __future__ import annotations

import ast
import json
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from trueerror.errors import InputError
from trueerror.io import limits
from trueerror.io.arrays import as_column
from trueerror.io.column import Column
from trueerror.io.labels import PADDING, canonical, in_order
from trueerror.wording import listed, option

if TYPE_CHECKING:
    import polars as pl

# As Python, NumPy, PyTorch, Spark and Postgres print a vector.
_OPENS = r"(?:(?:tensor|array|DenseVector|np\.\w+)\()?[\[({]*\s*"
_CLOSES = r",?\s*[\])}]+(?:,\s*(?:dtype|device|grad_fn)=.*\))?"
_NUMBER = r"[+-]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]+)?|nan|NaN|-?inf"
# Round brackets alone make a number negative in a spreadsheet.
_ONE = rf"^\s*(?:(?:tensor|array|np\.\w+)\(\[*|\[+)\s*({_NUMBER}){_CLOSES}\s*$"
_SEVERAL = rf"^\s*{_OPENS}((?:{_NUMBER})(?:(?:\s*,\s*|\s+)(?:{_NUMBER}))*){_CLOSES}\s*$"
_LABEL_KEYS = ("label", "class", "name", "category")
_SCORE_KEYS = ("score", "probability", "prob", "confidence")


def unwrapped(column: Column) -> Column:
    """A column of vectors of one, such as ``[21.08]``, as the plain values. Any other comes back as it is."""
    import polars as pl

    if not column.is_text:
        return column
    if column.holds_lists:
        lists = _as_list(column.values)
        if lists.dtype != pl.List or not (lists.list.len() == 1).all() or _holds_objects(lists):
            return column
        return _with_values(column, lists.list.first())
    if not _has_brackets(head := _head(column.values)) or not head.str.contains(_ONE).any():
        return column
    return replace(column, values=column.values.str.replace(_ONE, "${1}"))


def spread(column: Column, labels: Column | None = None) -> list[Column]:
    """One column for each score in a cell, named after its class where the cells or ``labels`` say which."""
    import polars as pl

    cells = nested(column)
    if cells is None and labels is None:
        # A position is never the name of a class.
        return [replace(column, name=f"column {column.name}", named=False) if column.is_numbered else column]
    if cells is not None and cells.dtype == pl.Struct and labels is None:
        return object_scores(
            column.name, {own.name: _with_values(column, own) for own in cells.struct.unnest()}
        )
    if cells is None or cells.dtype != pl.List:
        raise InputError(
            f"{column.title} should hold a list of scores in each row"
            + (f", one for each label in {labels.mention}." if labels else ".")
        )
    if labels is None and _holds_objects(cells):
        return _by_label(column, *_labels_and_scores(column, cells))
    if labels is not None:
        if (names := nested(labels)) is None or names.dtype != pl.List:
            raise InputError(
                f"{labels.title} should hold a list of classes in each row, in the order of its scores."
            )
        return _by_label(column, names, cells)
    width = _width(column, cells)
    places = (_with_values(column, cells.list.get(i)) for i in range(width))
    return [replace(own, name=f"{column.name}[{i}]", named=False) for i, own in enumerate(places)]


def object_scores(name: str, fields: dict[str, Column]) -> list[Column]:
    """The scores in a column of objects: Spark's vectors, or a score under the name of each class."""
    if "values" in fields and "type" in fields:
        if "indices" in fields and fields["indices"].text().is_not_null().any():
            raise InputError(
                f"Column {name!r} holds sparse vectors. Save it after Spark's vector_to_array()."
            )
        return spread(replace(fields["values"], name=name))
    if (pair := _pair_of_keys(fields)) is not None:
        raise _only_the_best(f"Column {name!r}", *(repr(f"{name}.{key}") for key in pair))
    return [replace(own, name=key, named=True) for key, own in fields.items()]


def nested(column: Column) -> pl.Series | None:
    """The cells as lists or structs, where they are such or are written as such."""
    if not column.is_text:
        return None
    if column.holds_lists:
        return _as_list(column.values)
    if not _has_brackets(head := _head(column.values)):
        return None
    if head.str.contains(r"""^\s*(?:\[\s*)?[\[{]\s*['"]""").any():
        rows = [_literal(column, row, cell) for row, cell in enumerate(column.values)]
        return as_column(np.fromiter(rows, object, len(rows)), column.name, lists=True).values
    # A spreadsheet writes a negative number as (1,234).
    if not (head.str.contains(_SEVERAL) & head.str.contains(r"[\[{]|,\s")).any():
        return None
    numbers = column.values.str.extract(_SEVERAL)
    if (unread := numbers.is_null() & (column.values.str.strip_chars(PADDING) != "")).any():
        raise _not_a_list(column, unread.arg_true()[0])
    import polars as pl

    return numbers.str.extract_all(_NUMBER).cast(pl.List(pl.Float64))


def _literal(column: Column, row: int, cell: str | None) -> Any:
    """A cell as JSON or Python writes it. NumPy leaves out the commas between words."""
    try:
        return ast.literal_eval(cell.strip(PADDING).replace("' '", "', '")) if cell else None
    except (ValueError, TypeError, SyntaxError, RecursionError, MemoryError):
        raise _not_a_list(column, row) from None


def _not_a_list(column: Column, row: int) -> InputError:
    return InputError(
        f"{column.title} should hold a whole list in each cell, such as [0.2, 0.8], but has {column.cite(row)}. "
        "Correct it, or save the lists in JSON Lines or Parquet."
    )


def _head(cells: pl.Series) -> pl.Series:
    return cells.drop_nulls().head(20) if cells[0:1].null_count() else cells.head(20)


def _has_brackets(head: pl.Series) -> bool:
    """A quick look, which spares most columns the patterns."""
    return not set("".join(filter(None, head.to_list()))).isdisjoint("[{(")


def _as_list(cells: pl.Series) -> pl.Series:
    import polars as pl

    return cells.arr.to_list() if cells.dtype == pl.Array else cells


def _with_values(column: Column, values: pl.Series) -> Column:
    return replace(column, values=as_column(values, column.name, lists=True).values)


def _holds_objects(lists: pl.Series) -> bool:
    import polars as pl

    items = _head(lists).list.first()
    return items.dtype == pl.Struct or (items.dtype == pl.String and bool(items.str.starts_with('{"').any()))


def _pair_of_keys(keys: Any) -> tuple[str, str] | None:
    label, score = (next((key for key in usual if key in keys), None) for usual in (_LABEL_KEYS, _SCORE_KEYS))
    return None if label is None or score is None else (label, score)


def _labels_and_scores(column: Column, lists: pl.Series) -> tuple[pl.Series, pl.Series]:
    """From lists of ``{label, score}``, or from one ``{class: score}`` in each row."""
    import polars as pl

    labels: list[list[str] | None] = []
    scores: list[list[str | None] | None] = []
    for row, items in enumerate(lists.to_list()):
        try:
            objects = [json.loads(own) if isinstance(own, str) else own for own in items or ()]
            pairs = [pair for own in objects if own is not None for pair in _pairs(own, len(objects))]
        except (ValueError, TypeError, AttributeError):
            raise InputError(
                f'{column.title} should hold objects such as {{"label": "cat", "score": 0.8}}, but has others in '
                f"{column.where(row)}."
            ) from None
        labels.append([str(label) for label, _ in pairs] or None)
        scores.append([None if score is None else str(score) for _, score in pairs] or None)
    return pl.Series(labels, dtype=pl.List(pl.String)), pl.Series(scores, dtype=pl.List(pl.String))


def _pairs(item: dict[str, Any], in_row: int) -> list[tuple[Any, Any]]:
    if (keys := _pair_of_keys(item)) is not None:
        return [(item[keys[0]], item[keys[1]])]
    if in_row > 1 and len(item) > 1:
        raise ValueError
    return list(item.items())


def _width(column: Column, lists: pl.Series) -> int:
    sizes = lists.list.len()
    width = int(sizes.max() or 0)  # type: ignore[arg-type]
    if sizes.min() != width or not 0 < width <= limits.CLASSES:
        raise InputError(
            f"{column.title} should hold one score for each class in every row, but has {sizes.min()!s} in "
            f"{column.where(sizes.arg_min() or 0)} and {width:,} in {column.where(sizes.arg_max() or 0)}."
        )
    return width


def _by_label(column: Column, labels: pl.Series, scores: pl.Series) -> list[Column]:
    """Each row may list the classes in an order of its own, but has to list them all."""
    import polars as pl

    width, rows = _width(column, scores), scores.is_not_null().arg_true()
    if (uneven := labels.gather(rows).list.len().fill_null(0) != width).any():
        row = rows[uneven.arg_true()[0]]
        raise InputError(
            f"{column.title} has {width:,} scores in {column.where(row)}, but not as many labels."
        )
    if width == 1:
        raise _only_the_best(column.title, "its label", "its score")
    codes, spelled = Column("", labels.gather(rows).explode().cast(pl.String)).coded
    names = in_order({canonical(name) for name in spelled})
    code_of = {name: code for code, name in enumerate(names)}
    codes = np.array([code_of[canonical(name)] for name in spelled])[codes].reshape(len(rows), width)
    order = codes.argsort(axis=1)
    is_whole = (np.take_along_axis(codes, order, axis=1) == np.arange(width)).all(axis=1) & (
        width == len(names)
    )
    if not is_whole.all():
        row = int(is_whole.argmin())
        lacking = [name for code, name in enumerate(names) if code not in codes[row]]
        has = listed(names[code] for code in codes[row])
        fault = f"has {has} and lacks {listed(lacking)}" if lacking else "has a class twice"
        raise InputError(
            f"{column.title} should hold one score for each class in every row, but {fault} in "
            f"{column.where(rows[row])}. Save the scores of all classes (in a pipeline, top_k=None)."
        )
    places = np.zeros((len(scores), width), dtype=np.int64)
    places[rows.to_numpy()] = order
    return [
        replace(_with_values(column, scores.list.get(pl.Series(own))), name=name, named=True)
        for name, own in zip(names, places.T, strict=True)
    ]


def _only_the_best(title: str, label: str, score: str) -> InputError:
    return InputError(
        f"{title} holds only the predicted class and its probability. Give {label} as {option('y_pred')} and "
        f"{score} as {option('confidence')}."
    )
