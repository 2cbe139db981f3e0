"""A list in each row: of the labels that apply, or of a mark or a score for every label."""

from __future__ import annotations

from collections.abc import Mapping, Sequence, Set
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain
from numbers import Real
from typing import Any

import numpy as np

from trueerror.errors import InputError
from trueerror.io.column import Column
from trueerror.io.labels import canonical, in_order
from trueerror.stats.arrays import Array
from trueerror.tasks.multilabel import sparse
from trueerror.tasks.multilabel.inputs.cells import listed_in, tidy
from trueerror.tasks.multilabel.inputs.column import LabelColumn
from trueerror.tasks.multilabel.inputs.matrices import numbered
from trueerror.wording import option


@dataclass(frozen=True)
class Lists:
    """``cells`` has each row's list or, with ``codes``, each distinct one. None stands for a missing list."""

    like: Column
    cells: Sequence[Any]
    codes: Array | None = None
    # The rows whose cell of text is blank.
    blanks: Array | None = None

    @classmethod
    def of_text(cls, column: Column, scores: bool) -> Lists:
        codes, distinct = column.coded
        texts, cells = distinct.to_list(), []
        for code, text in enumerate(texts):
            try:
                cells.append(listed_in(text, scores=scores) or (None if scores else []))
            except ValueError:
                raise InputError(
                    f"{column.title} holds {column.cite(int(np.argmax(codes == code)))}, which is not a whole list "
                    "of labels. Write it as ['a', 'b'] or as a|b."
                ) from None
        return cls(column, cells, codes, np.array([not tidy(text) for text in texts])[codes])

    @classmethod
    def of_objects(cls, like: Column, rows: Sequence[Any]) -> Lists:
        if not set(map(type, rows)) <= {list, tuple, set, frozenset}:
            rows = [_as_list(like, row, place) for place, row in enumerate(rows)]
        return cls(like, rows)

    @cached_property
    def given(self) -> Sequence[Any]:
        return [cell for cell in self.cells if cell is not None]

    @cached_property
    def sizes(self) -> Array:
        return np.fromiter(map(len, self.given), np.intp, len(self.given))

    @cached_property
    def distinct(self) -> list[Any]:
        try:
            return list(dict.fromkeys(chain.from_iterable(self.given)))
        except TypeError:
            raise InputError(
                f"{self.like.title} holds lists within the lists of its rows. Give each row one flat list of labels."
            ) from None

    @property
    def is_ragged(self) -> bool:
        return bool(self.sizes.size and self.sizes.min() < self.sizes.max())

    @property
    def has_sets(self) -> bool:
        return any(issubclass(kind, Set) for kind in set(map(type, self.given)))

    @cached_property
    def repeats(self) -> bool:
        """Whether some row holds one value twice, as a list of labels never needs to."""
        return bool(self.distinct) and any(len(set(cell)) < len(cell) for cell in self.given)

    def is_matrix(self, beside_lists: bool = False) -> bool:
        """[0, 1] could mark the second of two labels, or list both. It lists them where the truth is listed."""
        values = [value for value in self.distinct if value is not None and value == value]
        if self.has_sets or not values or not all(isinstance(value, Real | np.bool_) for value in values):
            return False
        if any(0 < value < 1 for value in values):
            return True
        if set(values) <= {0, 1}:
            return self.repeats or not (self.is_ragged or beside_lists or self.sizes[0] < 2)
        return self.repeats and not (self.is_ragged or beside_lists)

    def matrix(self) -> LabelColumn:
        sizes = np.array([-1 if cell is None else len(cell) for cell in self.cells])
        sizes = sizes if self.codes is None else sizes[self.codes]
        width = int(np.bincount(sizes[sizes >= 0], minlength=1).argmax())
        if (odd := (sizes >= 0) & (sizes != width)).any():
            row, usual = int(odd.argmax()), int((sizes == width).argmax())
            raise InputError(
                f"{self.like.title} has {sizes[row]:,} values in {self.like.where(row)}, but {width:,} in "
                f"{self.like.where(usual)}. A matrix needs one for each label in every row."
            )
        try:
            values = np.array([[np.nan] * width if cell is None else cell for cell in self.cells], float)
        except (TypeError, ValueError):
            raise InputError(
                f"{self.like.title} should hold a number for each label in every row. If it lists the predicted "
                f"labels, give it as {option('y_pred')}."
            ) from None
        return numbered(self.like, values if self.codes is None else values[self.codes])

    def labels(self) -> LabelColumn:
        spelled = {value: self._name(value) for value in self.distinct}
        names = tuple(in_order(set(spelled.values())))
        place_of = {name: place for place, name in enumerate(names)}
        code_of = {value: place_of[name] for value, name in spelled.items()}
        gaps = np.array([cell is None for cell in self.cells], bool)
        sizes = np.zeros(len(self.cells) + 1, np.int64)
        sizes[1:][~gaps] = self.sizes
        codes = np.fromiter(map(code_of.__getitem__, chain.from_iterable(self.given)), np.int32, sizes.sum())
        matrix, like = sparse.marked(codes, sizes.cumsum(), len(names)), self.like
        found = LabelColumn(
            like.name, matrix, like.named, like.where, like.style, like.model,
            headers=names, stems=names, is_listed=True,
        )  # fmt: skip
        if self.codes is None:
            return replace(found, gaps=gaps)
        return replace(found, values=matrix[self.codes], gaps=gaps[self.codes], blanks=self.blanks)

    def _name(self, value: Any) -> str:
        if isinstance(value, str) and (name := tidy(value)):
            return name
        if isinstance(value, bytes) or (isinstance(value, Real | np.bool_) and value == value):
            return canonical(value)
        if value is not None and not isinstance(value, str | Real | tuple):
            return str(value)
        # NaN equals nothing, not even itself.
        place = next(
            i for i, cell in enumerate(self.cells) if any(repr(v) == repr(value) for v in cell or ())
        )
        row = place if self.codes is None else int(np.argmax(self.codes == place))
        raise InputError(
            f"{self.like.title} lists {value!r} in {self.like.where(row)}, which is not a label. Leave it out: "
            "a row with no labels has an empty list."
        )


def _as_list(like: Column, row: Any, place: int) -> Any:
    row = row.tolist() if hasattr(row, "tolist") else row
    if row is None or type(row).__name__ == "NAType" or (isinstance(row, float) and np.isnan(row)):
        return None
    if isinstance(row, str | bytes | Mapping) or not hasattr(row, "__len__"):
        raise InputError(
            f"{like.title} holds {str(row)[:60]!r} in {like.where(place)}, where a list is needed. Give every row "
            "a list or a set, even if it has one label."
        )
    return row
