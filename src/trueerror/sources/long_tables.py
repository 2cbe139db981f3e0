"""A long table, with a row for each model and item, as the wide one with a column for each model."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import fields, replace
from typing import Any

import numpy as np

from trueerror.data.arguments import as_table, check_lengths, one_column, several_columns
from trueerror.data.request import Output, Request
from trueerror.data.units import make_groups
from trueerror.data.usage import USAGE
from trueerror.data.usual_names import with_usual_columns
from trueerror.errors import InputError
from trueerror.io import limits
from trueerror.io.column import Column
from trueerror.io.join import differing_rows
from trueerror.io.location import Location
from trueerror.io.table import Table
from trueerror.results.finding import Finding
from trueerror.stats.arrays import Array
from trueerror.tasks.graded.columns import HUMAN, SAMPLES
from trueerror.tasks.graded.human import is_file
from trueerror.tasks.graded.samples import mean_grades
from trueerror.wording import listed, option

_SHARED = ("y_true", "ids", "groups", "by", "sample_weight")


class _Pairing:
    """Which row of the long table each model has for each row of the wide one. Repeats of an id pair up in order."""

    def __init__(self, models: Column, ids: Column, groups: list[Column], request: Request) -> None:
        can_average = any(output.grades is not None for output in request.outputs.values())
        for column in (models, ids, *groups):
            if (absent := column.missing()) is not None:
                raise InputError(
                    f"{column.title} is empty in {np.count_nonzero(absent):,} of {len(column):,} rows, first in "
                    f"{column.where(int(absent.argmax()))}. Rows are paired by model and id, so give each both."
                )
        self._ids, (self._model, firsts) = ids, _as_first_seen(models.ids.codes)
        self.names: list[str] = models.take(firsts).text().str.strip_chars().to_list()
        if not 1 < len(self.names) <= limits.MODELS:
            raise InputError(
                f"A comparison takes from 2 to {limits.MODELS:,} models, but {models.mention} names "
                f"{len(self.names):,}: {listed(self.names)}."
            )
        items = make_groups([ids, *groups])
        assert items is not None
        pairs, repeat, counts = _repeats(items.codes * len(self.names) + self._model)
        most = np.zeros(items.count, np.intp)
        np.maximum.at(most, pairs // len(self.names), counts)
        # Samples that cannot be paired one to one are averaged first.
        self._averages = can_average and bool((counts != most[pairs // len(self.names)]).any())
        keys = items.codes if self._averages else items.codes * int(most.max()) + repeat
        self._place, self.firsts = _as_first_seen(keys)
        if np.bincount(self._place).max() == 1:
            raise InputError(
                f"No two models share a value of {ids.mention}, so there is nothing to pair. Name the column that "
                f"identifies an item, whatever the model, with {option('ids')}."
            )

    def absent(self, model: int) -> Array:
        return np.bincount(self._place[self._model == model], minlength=len(self.firsts)) == 0

    def shared(self, column: Column) -> Column:
        return column.take(self.firsts)

    def agreed(self, column: Column) -> Column:
        first = column.take(self.firsts[self._place])
        same = column.values.equals(first.values) if column.is_text else (column.values == first.values).all()
        if not same and len(rows := _differing(column, first)):
            raise InputError(
                f"The models disagree about {column.mention} for the same id in {len(rows):,} rows, first "
                f"{first.where(rows[0])} against {column.where(rows[0])}. Models can be compared only on the same "
                f"items: check {option('ids')}."
            )
        return self.shared(column)

    def own(self, model: int, column: Column, *, is_grade: bool) -> Column:
        rows = np.flatnonzero(self._model == model)
        lacking = np.flatnonzero(self.absent(model))
        places, rows = np.append(self._place[rows], lacking), np.append(rows, np.full(len(lacking), -1))
        order = np.argsort(places, kind="stable")
        places, rows = places[order], rows[order]

        def where(row: int) -> Any:
            if rows[row] >= 0:
                return column.where(int(rows[row]))
            return Location(row=self._ids.take(self.firsts[places[row : row + 1]]).text()[0], row_word="item")

        found = replace(_with_gaps(column, rows), name=f"{self.names[model]}: {column.name}", where=where)
        if not self._averages:
            return found
        firsts = np.flatnonzero(np.diff(places, prepend=-1))
        return mean_grades(found, places, firsts) if is_grade else found.take(firsts)


def _as_first_seen(keys: Array) -> tuple[Array, Array]:
    """The keys numbered in the order in which they first appear, and the row where each does."""
    _, firsts, codes = np.unique(keys, return_index=True, return_inverse=True)
    order = np.argsort(firsts)
    return np.argsort(order)[codes], firsts[order]


def _repeats(keys: Array) -> tuple[Array, Array, Array]:
    """The distinct keys, how many rows before each row have its key, and how many have each key."""
    order = np.argsort(keys, kind="stable")
    starts = np.flatnonzero(np.diff(keys[order], prepend=-1))
    counts, before = np.diff(starts, append=keys.size), np.empty(keys.size, np.intp)
    before[order] = np.arange(keys.size) - np.repeat(starts, counts)
    return keys[order[starts]], before, counts


def _differing(one: Column, other: Column) -> Array:
    return (
        np.flatnonzero(one.values.ne_missing(other.values)) if one.holds_lists else differing_rows(one, other)
    )


def _with_gaps(column: Column, rows: Array) -> Column:
    """Empty where the row is -1."""
    import polars as pl

    if (rows >= 0).all():
        return column.take(rows)
    if not column.is_text and column.values.dtype.kind == "f":
        return replace(column, values=np.where(rows < 0, np.nan, column.values[rows]), matrix=None)
    cells = column.values if column.is_text else column.text()
    return replace(column, values=cells.gather(pl.Series(rows).replace(-1, None)), matrix=None)


def widened(request: Request, model_column: Any) -> Request:
    """``request`` has one output, whose columns hold those of every model."""
    table = None if request.data is None else as_table(request.data)
    findings: list[Finding] = []
    if table is not None:
        taken = replace(request, others={**request.others, "model_column": model_column})
        request = replace(with_usual_columns(taken, table, "y_true", findings), others=request.others)
    models, ids = one_column(model_column, "model_column", table), one_column(request.ids, "ids", table)
    if models is None or ids is None:
        raise InputError(
            f"With {option('model_column')}, name the column that identifies an item in {option('ids')}."
        )
    (output,), groups = request.outputs.values(), several_columns(request.groups, "groups", table)
    check_lengths([models, ids, *groups])
    pairing = _Pairing(models, ids, groups, request)
    wide = _Wide(table, models, pairing)
    shared = {name: wide.moved(getattr(request, name), name, pairing.agreed) for name in _SHARED}
    others = {name: wide.other(value, name) for name, value in request.others.items()}
    outputs: dict[str | None, Output] = {
        name: Output(
            **{kind.name: wide.own(place, getattr(output, kind.name), kind.name) for kind in fields(Output)}
        )
        for place, name in enumerate(pairing.names)
    }
    absent: dict[str | None, Array] = {
        name: pairing.absent(place) for place, name in enumerate(pairing.names)
    }
    return replace(
        request, outputs=outputs, absent=absent, data=wide.table(findings), others=others, **shared
    )


class _Wide:
    """Names stay names, since a task may read a pattern or a column of lists in its own way."""

    def __init__(self, long: Table | None, models: Column, pairing: _Pairing) -> None:
        self._long, self._models, self._pairing = long, models, pairing
        self._columns: dict[str, Column] = {}

    def own(self, model: int, value: Any, argument: str) -> Any:
        def move(column: Column) -> Column:
            return self._pairing.own(model, column, is_grade=argument in ("grades", HUMAN, USAGE))

        name = self._pairing.names[model]
        # A model's name must not be read as a pattern.
        prefix = f"model {model + 1}" if set(name) & set("*?") else name
        return self.moved(value, argument, move, f"{prefix}: ")

    def other(self, value: Any, argument: str) -> Any:
        """Usage, people's marks and the numbers of samples are each model's own. Other columns are shared."""
        if argument == USAGE and value is not None:
            return {kind: self._each(own, argument) for kind, own in self._kinds(value).items()}
        if argument not in (HUMAN, SAMPLES):
            return self.moved(value, argument, self._pairing.agreed)
        if value is None or is_file(value, self._long) or isinstance(value, int):
            return value
        return self._each(value, argument)

    def _each(self, value: Any, argument: str) -> dict[str, Any]:
        return {name: self.own(place, value, argument) for place, name in enumerate(self._pairing.names)}

    def _kinds(self, usage: Any) -> Mapping[str, Any]:
        names = [usage] if isinstance(usage, str) else usage
        if self._long is not None and _are_names(names, self._long):
            return {name: name for pattern in names for name in self._long.matching(pattern)}
        return usage if isinstance(usage, Mapping) else {getattr(usage, "name", None) or USAGE: usage}

    def moved(self, value: Any, argument: str, move: Callable[[Column], Column], prefix: str = "") -> Any:
        if value is None:
            return None
        names = [value] if isinstance(value, str) else value
        if self._long is not None and _are_names(names, self._long):
            for name in (name for pattern in names for name in self._long.matching(pattern)):
                column = move(self._long.column(name, lists=True))
                self._columns[prefix + name] = replace(column, name=prefix + name)
            return prefix + value if isinstance(value, str) else [prefix + name for name in names]
        columns = several_columns(value, argument, self._long)
        check_lengths([self._models, *columns])
        return move(columns[0]) if len(columns) == 1 else list(map(move, columns))

    def table(self, findings: list[Finding]) -> Table | None:
        if (long := self._long) is None:
            return None
        columns = list(self._columns.values())
        return Table(
            list(self._columns),
            len(self._pairing.firsts),
            columns.__getitem__,
            long.source,
            [*long.findings, *findings],
        )


def _are_names(value: Any, table: Table) -> bool:
    """A list as long as the table holds a value for each row, unless those are all names of columns."""
    are_words = isinstance(value, list | tuple) and all(isinstance(item, str) for item in value)
    return are_words and (len(value) != len(table) or all(name in table for name in value))
