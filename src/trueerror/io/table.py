"""A table of named columns, from a file or a frame."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from fnmatch import fnmatchcase
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from trueerror.errors import InputError
from trueerror.io import limits
from trueerror.io.arrays import as_column, is_a
from trueerror.io.column import Column
from trueerror.io.location import Where
from trueerror.io.style import Style
from trueerror.io.vectors import object_scores, spread, unwrapped
from trueerror.results.finding import Finding
from trueerror.stats.arrays import Array
from trueerror.wording import listed, suggestion

if TYPE_CHECKING:
    import polars as pl


def plain_name(name: str) -> str:
    """Equal for headers that differ only in case, or in how their words are joined."""
    return re.sub(r"[\s_\u200b\ufeff]+|(?<=\w)-", "", unicodedata.normalize("NFKC", name).casefold())


class Table:
    """Named columns of one length, to pass as ``data=``. A column is converted only when it is asked for.

    ``table.names`` and ``len(table)`` are public. All else is for this package's own use, and may change.
    """

    # The metrics that the source calls for, as a log of perplexities does.
    metrics: tuple[str, ...] = ()

    def __init__(
        self,
        names: Sequence[str],
        rows: int,
        fetch: Callable[[int], Column],
        source: str = "the data",
        findings: Sequence[Finding] = (),
        hint: Callable[[str], str] = lambda _: "",
    ) -> None:
        self.names = tuple(names)
        self.source = source
        self.findings = tuple(findings)
        self._rows = rows
        self._fetch = fetch
        self._hint = hint
        self._columns: dict[int, Column] = {}

    def __len__(self) -> int:
        return self._rows

    def __repr__(self) -> str:
        return f"<Table of {self._rows:,} rows from {self.source}: {listed(self.names, 12)}>"

    def __dir__(self) -> list[str]:
        return ["names"]

    def __contains__(self, name: str) -> bool:
        return bool(self._positions(name))

    def column(self, name: str, *, lists: bool = False) -> Column:
        """The column of that name, in any letter case. ``name#2`` is the second of two with one name."""
        positions = self._positions(name)
        column = self.column_at(positions[0]) if positions else self._field(name)
        if column is None:
            raise InputError(
                f"There is no column {name!r} in {self.source}.{suggestion(name, self.names)} "
                f"Its columns are {listed(self.names, 20)}.{self._hint(name)}"
            )
        if not all(self.column_at(other).text().equals(column.text()) for other in positions[1:]):
            raise InputError(
                f"{len(positions)} columns of {self.source} are named {name!r} (columns "
                f"{', '.join(str(i + 1) for i in positions[:5])}), and they differ. "
                f"Say which you mean as '{name}#1' or '{name}#2', or rename one."
            )
        if not lists and (column := unwrapped(column)).holds_lists:
            raise column.not_single()
        return column if column.name == name else replace(column, name=name)

    def column_at(self, position: int) -> Column:
        if position not in self._columns:
            self._columns[position] = self._fetch(position)
        return self._columns[position]

    def parted(self, texts: Sequence[str]) -> list[str]:
        """The names in texts such as ``a,b``. A column's own name may hold a comma."""
        return [name for text in texts for name in ([text] if text in self else text.split(","))]

    def matching(self, pattern: str, taken: Sequence[str] = ()) -> list[str]:
        """The names that a pattern such as ``p_*`` stands for. A column's own name stands for itself.

        A pattern leaves out those in ``taken``, which have another role.
        """
        if pattern in self or not ("*" in pattern or "?" in pattern):
            return [pattern]
        wanted = pattern.replace("[", "[[]")
        used = {position for name in taken for position in self._positions(name)}
        free = [name for position, name in enumerate(self.names) if position not in used]
        found = [name for name in free if fnmatchcase(name, wanted)]
        found = found or [name for name in free if fnmatchcase(_loose(name), _loose(wanted))]
        if not found:
            raise InputError(
                f"No column of {self.source} matches {pattern!r}. Its columns are {listed(self.names, 20)}."
            )
        return found

    def take(self, rows: Array) -> Table:
        """The rows at the given positions, in that order."""
        return Table(
            self.names, len(rows), lambda i: self.column_at(i).take(rows), self.source, self.findings
        )

    def with_columns(self, fetch: Callable[[int], Column]) -> Table:
        return Table(self.names, self._rows, fetch, self.source, self.findings, self._hint)

    def with_findings(self, findings: Sequence[Finding]) -> Table:
        return Table(self.names, self._rows, self.column_at, self.source, findings, self._hint)

    def spread(self, patterns: Sequence[str], labels: Column | None = None) -> list[Column]:
        """The scores that names and patterns stand for. A column of lists or objects gives one for each class."""
        found = []
        for name in (name for pattern in patterns for name in self.matching(pattern)):
            fields = [] if name in self else [own for own in self.names if own.startswith(f"{name}.")]
            if fields and labels is None:
                columns = {own[len(name) + 1 :]: self.column(own, lists=True) for own in fields}
                found += object_scores(name, columns)
            else:
                found += spread(self.column(name, lists=True), labels)
        return found

    def _field(self, name: str) -> Column | None:
        """``meta.site``, where a frame has the column ``meta`` of structs."""
        outer, _, field = name.rpartition(".")
        if not outer:
            return None
        column = self.column(outer, lists=True) if outer in self else self._field(outer)
        if column is None or not column.holds_lists or field not in _field_names(column):
            return None
        return replace(
            column, name=name, values=as_column(column.values.struct[field], name, lists=True).values
        )

    def _positions(self, name: str) -> list[int]:
        exact, plain = self._index
        if found := exact.get(name) or plain.get(plain_name(name)):
            return found
        stem, _, nth = name.rpartition("#")
        if stem and re.fullmatch("[1-9][0-9]{0,5}", nth):
            return (exact.get(stem) or plain.get(plain_name(stem), []))[int(nth) - 1 : int(nth)]
        return []

    @cached_property
    def _index(self) -> tuple[dict[str, list[int]], dict[str, list[int]]]:
        exact: dict[str, list[int]] = {}
        plain: dict[str, list[int]] = {}
        for position, name in enumerate(self.names):
            exact.setdefault(name, []).append(position)
            plain.setdefault(plain_name(name), []).append(position)
        return exact, plain


def _field_names(column: Column) -> list[str]:
    return [field.name for field in getattr(column.values.dtype, "fields", ())]


def _loose(name: str) -> str:
    return re.sub(r"[\s-]", "_", name.casefold())


def file_table(
    frame: pl.DataFrame,
    names: Sequence[str],
    source: str,
    where: Where,
    style: Style,
    findings: Sequence[Finding] = (),
    hint: Callable[[str], str] = lambda _: "",
    *,
    short_cells: bool = False,
) -> Table:
    """A file's cells, whose columns know where each row came from. With ``short_cells``, none is past the limit."""
    style = replace(style, sample=frame.head(200))

    def fetch(position: int) -> Column:
        column = as_column(frame.to_series(position), names[position], names[position], lists=True)
        if column.is_text and not column.holds_lists and not short_cells:
            _check_cell_length(column, where)
        return replace(column, where=where, style=style)

    return Table(names, frame.height, fetch, source, findings, hint)


def _check_cell_length(column: Column, where: Where) -> None:
    cells, most = column.values, limits.CELL_CHARACTERS
    if (cells.str.len_bytes().max() or 0) > most and cells.str.len_chars().max() > most:
        raise InputError(
            f"{column.title} has a cell longer than the limit of {most:,} characters, in "
            f"{where(cells.str.len_chars().arg_max())}. Check the file's quotes, or name another column."
        )


def frame_table(data: Any) -> Table | None:
    """A pandas, polars or Arrow frame, a Dataset, a record array or a dict of columns, or None for anything else."""
    if isinstance(data, Table):
        return data
    if is_a(data, "polars", "LazyFrame"):
        data = data.collect()
    if is_a(data, "pandas", "DataFrame"):
        return _lazy(list(data.columns), len(data), lambda i: data.iloc[:, i], data.index.names)
    if is_a(data, "polars", "DataFrame"):
        return _lazy(data.columns, data.height, data.to_series)
    if is_a(data, "pyarrow", "Table", "RecordBatch"):
        return _lazy(data.schema.names, data.num_rows, data.column)
    if is_dataset(data):
        # One column at a time, since others may hold images.
        headers = list(data.column_names)
        return _lazy(headers, len(data), lambda i: dataset_column(data, headers[i]))
    if isinstance(data, np.ndarray) and (fields := data.dtype.names):
        return _lazy(fields, len(data), lambda i: data[fields[i]])
    if isinstance(data, Mapping):
        columns = list(data.values())
        rows = next((len(column) for column in columns if hasattr(column, "__len__")), 0)
        return _lazy(list(data), rows, columns.__getitem__)
    return None


def is_dataset(data: Any) -> bool:
    """Whether this is a Hugging Face ``Dataset``. Its relatives that are not one table are refused."""
    if is_a(data, "datasets", "DatasetDict", "IterableDatasetDict"):
        raise InputError(
            f"The data have the splits {listed(data)}. Pass one of them, such as data[{[*data][-1]!r}]."
        )
    if is_a(data, "datasets", "IterableDataset"):
        raise InputError("The data are a stream. Pass list(data), or load them without streaming=True.")
    return isinstance(getattr(data, "column_names", None), list | tuple) and hasattr(data, "__getitem__")


def dataset_column(data: Any, name: str) -> Any:
    # Asked for Python objects, a Dataset converts one row at a time.
    return data.with_format("arrow", [name])[:][name] if is_a(data, "datasets", "Dataset") else data[name]


def _lazy(
    headers: Sequence[Any], rows: int, values: Callable[[int], Any], index: Sequence[Any] = ()
) -> Table:
    names = [str(header) for header in headers]

    def hint(name: str) -> str:
        return " That is the name of its index: call reset_index() first." if name in index else ""

    return Table(names, rows, lambda i: as_column(values(i), names[i], names[i], lists=True), hint=hint)
