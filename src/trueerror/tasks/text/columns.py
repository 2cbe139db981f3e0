"""References and predicted text, from lists, frames and files."""

from __future__ import annotations

import os
import zlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import chain, repeat
from typing import Any

import numpy as np

from trueerror.data.request import Request
from trueerror.data.roles import Roles
from trueerror.data.rows import Rows, Schema
from trueerror.errors import InputError
from trueerror.io.arrays import as_array, series_name
from trueerror.io.column import Column
from trueerror.io.table import Table, frame_table
from trueerror.results.digits import counted
from trueerror.results.finding import Finding
from trueerror.stats.arrays import Array
from trueerror.tasks.text.corpus import Corpus, Segments
from trueerror.tasks.text.input_checks import slips
from trueerror.wording import joined, listed, option

_MOST_CHARACTERS = 5_000_000
_MOST_REFERENCES = 100
_SEVERAL = (list, tuple, np.ndarray)


class Texts(Column):
    """Strings as objects, exactly as given. "NA" is a word like any other, and a blank is an answer."""

    def missing(self, labels: frozenset[str] = frozenset()) -> Array | None:
        return None


class References(Column):
    """A string for each item, or a list of strings for each."""

    @property
    def several(self) -> bool:
        return len(self) > 0 and isinstance(self.values[0], list)

    def missing(self, labels: frozenset[str] = frozenset()) -> Array | None:
        """The items with nothing to be scored against."""
        blank = _blanks(list(map("".join, self.values)) if self.several else self.values)
        return blank if blank.any() else None


class _WithSilence(References):
    """An empty reference is what a silent clip says. The metrics that cannot score one refuse it."""

    def missing(self, labels: frozenset[str] = frozenset()) -> Array | None:
        return None


def objects(items: Sequence[Any]) -> Array:
    return np.fromiter(items, dtype=object, count=len(items))


def _blanks(texts: Sequence[str] | Array) -> Array:
    if all(map(str.strip, texts)):
        return np.zeros(len(texts), bool)
    return ~np.fromiter(map(bool, map(str.strip, texts)), bool, len(texts))


def with_text_columns(request: Request, table: Table | None) -> Request:
    """The request with its truth and predictions as columns of text."""
    if any(output.y_score is not None for output in request.outputs.values()):
        raise InputError(f"{option('y_score')} is for classes. Give predicted text as {option('y_pred')}.")
    references = _references(_sources(request.y_true, "y_true", table))
    outputs = {}
    for name, output in request.outputs.items():
        columns = _sources(output.y_pred, "y_pred" if name is None else f"y_pred[{name!r}]", table)
        _refuse_swapped(references, columns[0])
        predicted = _predictions(columns)
        _check_counts(references, predicted)
        outputs[name] = replace(output, y_pred=predicted)
    if request.missing == "error":
        references = _WithSilence(references.name, references.values, references.named, references.where)
    return replace(request, y_true=references, outputs=outputs)


def _sources(value: Any, argument: str, table: Table | None) -> list[Column]:
    """The columns that an argument gives or names, with their cells unchecked."""
    items = list(value) if isinstance(value, list | tuple) else [value]
    if items and all(isinstance(item, Column) for item in items):
        return items
    if isinstance(value, os.PathLike) or (isinstance(value, str) and table is None and os.path.isfile(value)):  # noqa: PTH113 - never raises
        raise InputError(
            f"{argument} is a path, where texts are needed. Give the file's lines, as in "
            f"list(open({os.fspath(value)!r}, encoding='utf-8')), or give a table as data=."
        )
    if isinstance(value, str) and table is None:
        raise InputError(
            f"{argument} is one string, {listed([value])}. Give a list with a text for each item, or, if this "
            "names a column, pass the frame or path as data=."
        )
    if table is not None and items and all(isinstance(item, str) for item in items):
        # A list as long as the table holds a text for each row, unless those are all names of columns.
        are_texts = (
            not isinstance(value, str) and len(items) == len(table) and not all(i in table for i in items)
        )
        if not are_texts:
            return [table.column(name, lists=True) for item in items for name in table.matching(item)]
    if isinstance(value, list | tuple):
        return [Column(argument, objects(value), named=False)]
    if isinstance(value, Mapping) and any(isinstance(text, str) for text in value.values()):
        raise InputError(
            f"{argument} is a dict of texts. Give the references and the predictions as lists in the same order, "
            "as in [texts[key] for key in keys]."
        )
    if (frame := frame_table(value)) is not None and frame.names:
        return [frame.column_at(position) for position in range(len(frame.names))]
    name = series_name(value)
    return [Column(name or argument, as_array(value, argument), named=name is not None)]


def _cells(column: Column) -> list[Any]:
    return column.values.to_list() if column.is_text else column.values.tolist()


def _text(cell: Any, column: Column, row: int) -> str:
    if isinstance(cell, str):
        return str(cell)
    if cell is None or type(cell).__name__ == "NAType" or (isinstance(cell, float) and cell != cell):
        return ""
    if isinstance(cell, int | float | np.number):
        return str(cell).removesuffix(".0")
    raise InputError(
        f"{column.title} holds {cell!r:.60} in {column.where(row)}, where text is needed. Give one string for "
        "each prediction, and a string or a list of strings for each item's references. Join tokens with spaces."
    )


def _checked(cells: list[Any], column: Column) -> Array:
    if set(map(type, cells)) != {str}:
        cells = [_text(cell, column, row) for row, cell in enumerate(cells)]
    _check_length(list(map(len, cells)), column)
    return objects(cells)


def _check_length(lengths: list[int], column: Column) -> None:
    if (longest := max(lengths, default=0)) > _MOST_CHARACTERS:
        raise InputError(
            f"{column.title} has a text of {longest:,} characters in {column.where(lengths.index(longest))}, and "
            f"the limit is {_MOST_CHARACTERS:,}. Cut the document into sections, and give it as their group."
        )


def _refuse_swapped(references: References, predicted: Column) -> None:
    """sacrebleu takes the predictions first, and then a list for each set of references."""
    if references.several or len(predicted) == len(references) or predicted.is_text or not len(predicted):
        return
    if all(isinstance(cell, _SEVERAL) and len(cell) == len(references) for cell in predicted.values):
        raise InputError(
            f"{references.title} has {counted(len(references), 'text')}, and {predicted.mention} has "
            f"{counted(len(predicted), 'list')} of as many, which is sacrebleu's order. Give the references first, "
            "with a list for each item: evaluate(list(zip(*references)), predictions)."
        )


def _predictions(columns: list[Column]) -> Texts:
    column, *others = columns
    if others:
        names = listed(c.name for c in columns)
        raise InputError(f"One model's predictions are one column, but {names} were given. Use compare.")
    cells = _cells(column)
    if cells and all(isinstance(cell, _SEVERAL) and len(cell) == 1 for cell in cells):
        cells = [cell[0] for cell in cells]
    return Texts(column.name, _checked(cells, column), column.named, column.where, model=column.model)


def _references(columns: list[Column]) -> References:
    first, parts = columns[0], [_cells(column) for column in columns]
    for column in columns:
        if len(column) != len(first):
            raise InputError(
                f"{first.title} has {len(first):,} references, but {column.mention} has {len(column):,}. "
                "Each needs one for every item, in the same order; it may be blank."
            )
    if len(columns) == 1 and not any(issubclass(kind, _SEVERAL) for kind in set(map(type, parts[0]))):
        return References(first.name, _checked(parts[0], first), first.named, first.where)
    items = [
        [
            text if type(text) is str else _text(text, column, row)
            for column, cell in zip(columns, cells, strict=True)
            for text in (cell if isinstance(cell, _SEVERAL) else [cell])
        ]
        for row, cells in enumerate(zip(*parts, strict=True))
    ]
    _check_length([max(map(len, item), default=0) for item in items], first)
    return References(" + ".join(column.name for column in columns), objects(items), first.named, first.where)


def _check_counts(references: References, predicted: Texts) -> None:
    sizes = set(map(len, references.values)) if references.several else {1}
    if len(references) != len(predicted):
        advice = "Each item needs one prediction, and its references, in the same order."
        if references.several and sizes == {len(predicted)}:
            advice = (
                f"The references are {counted(len(references), 'list')} of {len(predicted):,}, which is "
                "sacrebleu's shape. Give a list for each item instead: list(zip(*references))."
            )
        raise InputError(
            f"{references.title} has references for {counted(len(references), 'item')}, but "
            f"{predicted.mention} has {counted(len(predicted), 'prediction')}. {advice}"
        )
    if max(sizes) > _MOST_REFERENCES:
        raise InputError(
            f"{references.title} has an item with {max(sizes):,} references, and the limit is "
            f"{_MOST_REFERENCES}. A reference is a whole string, not a list of tokens."
        )


def text_rows(roles: Roles, findings: list[Finding]) -> dict[str, Rows]:
    truth = roles.truth
    assert isinstance(truth, References)
    columns = {name: model.pred for name, model in roles.models.items() if model.pred is not None}
    values = truth.values
    if truth.several:
        items = [[text for text in item if text.strip()] or [""] for item in values]
        references, counts = list(chain.from_iterable(items)), np.array(list(map(len, items)))
        if blanks := sum(max(len(item), 1) for item in values) - len(references):
            message = f"ignored {counted(blanks, 'blank reference')} of items that have another."
            findings.append(Finding("blank-references", "note", message))
        values = objects(items if counts.max() > 1 else references)
    else:
        references, counts = values.tolist(), np.ones(len(values), np.int64)
    empty, silent = None, References.missing(truth)
    if silent is not None:
        empty = (
            f"has only an empty reference for {np.count_nonzero(silent):,} of {len(silent):,} items, first in "
            f"{truth.where(int(silent.argmax()))}"
        )
        message = (
            f"{truth.mention} {empty}. Whatever is predicted there counts as inserted. If those references are "
            f"only missing, set {option('missing')} to 'drop'."
        )
        findings.append(Finding("blank-references", "warning", message))
    findings += _blank_predictions(columns, silent)
    predictions = {name: column.values.tolist() for name, column in columns.items()}
    corpus = Corpus(references, counts, predictions, empty and f"{truth.title} {empty}")
    findings += slips(corpus)
    schema, places = Schema("text"), np.arange(len(values))
    return {n: Rows(schema, values, c.values, items=Segments(corpus, n, places)) for n, c in columns.items()}


def _blank_predictions(columns: dict[str, Column], silent: Array | None) -> Iterator[Finding]:
    spoken = True if silent is None else ~silent
    blanks = {name: blank for name, own in columns.items() if (blank := _blanks(own.values) & spoken).any()}
    if not blanks:
        return
    name, first = next(iter(blanks.items()))
    shares = [
        f"{blank.sum():,} of {counted(len(blank), 'item')}" + f" in {model}" * (len(columns) > 1)
        for model, blank in blanks.items()
    ]
    message = (
        f"the prediction is blank for {joined(shares)}, such as {columns[name].where(int(first.argmax()))}. "
        "Those are scored as wrong, not left out. If generation failed there, run it again."
    )
    yield Finding("blank-predictions", "warning", message)


def digests(truth: Column) -> Column:
    """A number for each item's references, from which the test set's fingerprint is made."""
    texts = truth.values
    if isinstance(texts[0], list):
        texts = ["\0".join(sorted(text for text in item if text.strip())) for item in texts]
    codes = map(zlib.crc32, map(str.encode, texts, repeat("utf-8"), repeat("replace")))
    return Column(truth.name, np.fromiter(codes, np.float64, len(texts)))
