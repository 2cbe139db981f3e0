"""A call's judgments and runs as columns with a row for each judged query."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from trueerror.data.arguments import one_column, several_columns
from trueerror.data.ragged import (
    Lists,
    cells_of,
    check_as_long,
    check_complete,
    column_named,
    given_column,
    holds_several,
    one_for_each,
    with_each_column,
)
from trueerror.data.request import Output, Request
from trueerror.errors import InputError
from trueerror.io.arrays import as_column, is_a, series_name
from trueerror.io.column import Column
from trueerror.io.table import Table, frame_table
from trueerror.results.finding import Finding
from trueerror.stats.arrays import Array
from trueerror.tasks.retrieval.listing import (
    DOCUMENT_NAMES,
    QUERY_NAMES,
    Listing,
    coded_queries,
    from_cells,
    from_lines,
    from_table,
    id_text,
    id_texts,
    numbers_in,
    query_at,
)
from trueerror.wording import listed, option

if TYPE_CHECKING:
    import polars as pl


@dataclass(eq=False, kw_only=True)
class Documents(Lists):
    documents: pl.Series
    # The relevance or the score of each.
    amounts: Array


class _Read(NamedTuple):
    """``request`` has its groups, slices, weights and ids as columns, with a row for each query of the judgments."""

    request: Request
    judgments: Listing
    runs: dict[str | None, Listing]


def with_query_rows(request: Request, table: Table | None) -> Request:
    if request.ignore is not None:
        raise InputError(f"{option('ignore')} does not apply to rankings. Remove those judgments instead.")
    truth = _source(request.y_true, "y_true", table, judged=True)
    outputs = {name: _output(name, output, table) for name, output in request.outputs.items()}
    if isinstance(truth, Listing):
        read = _by_key(request, table, truth, outputs)
    else:
        read = (_by_position if holds_several(truth) else _long_table)(request, table, truth, outputs)
    request, judgments, runs = read
    if not judgments.sizes.any():
        raise InputError(f"{judgments.name} judges no document, so there is nothing to score.")
    # Told to drop what is missing, the caller counts and reports those rows itself.
    drops = request.missing == "drop"
    kept = np.arange(judgments.sizes.size) if drops else np.flatnonzero(judgments.sizes)
    where = query_at(judgments.queries)
    judged = _documents(judgments, np.arange(judgments.sizes.size), where, True)
    judged = replace(judged, findings=tuple(_unjudged(judgments, runs, drops)))
    predicted = {
        name: Output(_documents(run, _places(judgments, run), where, drops).take(kept))
        for name, run in runs.items()
    }
    request = with_each_column(
        request, lambda columns, _: [own.take(kept) for own in _as_long(columns, judged)]
    )
    ids = None if request.ids is None else _as_long([request.ids], judged)[0].take(kept)
    return replace(request, y_true=judged.take(kept), outputs=predicted, ids=ids)


def _as_long(columns: list[Column], judged: Column) -> list[Column]:
    for column in columns:
        if len(column) != len(judged):
            raise InputError(
                f"{judged.title} has {len(judged):,} queries, but {column.mention} has {len(column):,} values. Give "
                "one for each query in the same order, or a mapping from each query to its value."
            )
    return columns


def _documents(listing: Listing, places: Array, where: Callable[[int], Any], lacks: bool) -> Documents:
    """A query that the listing does not have gets an empty list, which comes last."""
    sizes = np.append(listing.sizes, 0)
    return Documents(
        listing.name, places, False, where, model=listing.model, sizes=sizes, absent=(sizes == 0) & lacks,
        documents=listing.documents, amounts=listing.numbers,
    )  # fmt: skip


def _output(name: str | None, output: Output, table: Table | None) -> tuple[str, Listing | Column]:
    if output.y_pred is not None and output.y_score is not None:
        raise InputError(f"A run is one ranking. Give either {option('y_pred')} or {option('y_score')}.")
    role, given = ("y_score", output.y_score) if output.y_pred is None else ("y_pred", output.y_pred)
    return role, _source(given, role if name is None else f"{role}[{name!r}]", table, judged=False)


def _source(value: Any, argument: str, table: Table | None, *, judged: bool) -> Listing | Column:
    """A listing where the value names its own queries, and else a column."""
    if isinstance(value, Listing):
        return value
    if isinstance(value, list) and len(value) == 1 and isinstance(value[0], Column):
        return value[0]
    if isinstance(value, os.PathLike) or (isinstance(value, str) and table is None):
        from trueerror.tasks.retrieval.files import read_listing

        return read_listing(os.fspath(value), judged=judged)
    # Such as groupby("query").agg(list) makes.
    if (
        is_a(value, "pandas", "Series")
        and value.index.name
        and holds_several(given_column(value, argument, None))
    ):
        value = _by_label(value, argument)
    if isinstance(value, Mapping):
        return from_cells(argument, list(value.values()), value, judged=judged)
    frame = frame_table(value)
    return (
        given_column(value, argument, table) if frame is None else from_table(frame, argument, judged=judged)
    )


def _by_label(series: Any, argument: str) -> dict[Any, Any]:
    if series.index.has_duplicates:
        twice = series.index[series.index.duplicated()]
        raise InputError(f"The index of {argument} has the query {listed(twice[:1])} twice. Keep one row.")
    return series.to_dict()


def _different_forms(truth: Listing | Column, run: Listing | Column) -> InputError:
    return InputError(
        f"{truth.name} and {run.name} have different forms, so their queries cannot be paired. Give both as "
        "mappings from each query, both as a list for each query, or both as columns of one long table."
    )


def _by_key(
    request: Request, table: Table | None, judgments: Listing, outputs: Mapping[str | None, tuple[str, Any]]
) -> _Read:
    queries = judgments.queries
    assert queries is not None
    for _, run in outputs.values():
        if not isinstance(run, Listing):
            raise _different_forms(judgments, run)
    keys, where = one_column(request.ids, "ids", table) or column_named(table, QUERY_NAMES), query_at(queries)

    def looked_up(values: Mapping[Any, Any], argument: str, name: str | None) -> Column:
        by_text = {id_text(key): value for key, value in values.items()}
        return replace(as_column([by_text.get(query) for query in queries], argument, name), where=where)

    def per_query(value: Any, argument: str, name: str | None = None) -> list[Column]:
        if is_a(value, "pandas", "Series") and keys is None:
            labels = list(map(id_text, value.index))
            if labels != list(map(str, range(len(value)))) or set(labels) >= set(queries):
                value, name = _by_label(value, argument), name or series_name(value)
        if isinstance(value, Mapping):
            if all(np.isscalar(own) or own is None for own in value.values()):
                return [looked_up(value, argument, name)]
            return [column for key, own in value.items() for column in per_query(own, argument, str(key))]
        columns = several_columns(value if name is None else {name: value}, argument, table)
        if keys is None and table is None:
            return [replace(column, where=where) for column in columns]
        texts = _keys_of(keys, columns[0])
        return [looked_up(dict(zip(texts, cells_of(c), strict=True)), argument, c.name) for c in columns]

    request = replace(with_each_column(request, per_query), ids=as_column(queries, "query"))
    return _Read(request, judgments, {name: run for name, (_, run) in outputs.items()})


def _keys_of(keys: Column | None, like: Column) -> list[str]:
    if keys is None:
        raise InputError(f"Name the column that says which query each row describes, with {option('ids')}.")
    check_complete([keys], like, "query")
    if (twice := (texts := id_texts(keys)).is_duplicated()).any():
        raise InputError(f"{keys.title} has {keys.cite(twice.arg_true()[0])} and again later. Keep one row.")
    return texts.to_list()


def _by_position(
    request: Request, table: Table | None, truth: Column, outputs: Mapping[str | None, tuple[str, Any]]
) -> _Read:
    """A list for each query. Beside scores, they are scikit-learn's matrices, whose columns are the documents."""
    grades, runs = cells_of(truth), {}
    are_matrices = all(role == "y_score" and _holds_numbers(run) for role, run in outputs.values())
    for name, (_, run) in outputs.items():
        if isinstance(run, Listing):
            raise _different_forms(truth, run)
        check_as_long(run, truth)
        cells = _by_column(cells_of(run), grades, run) if are_matrices else _whole(cells_of(run), run)
        runs[name] = replace(from_cells(run.name, cells, None, judged=False), model=_model_of(run))
    cells = _by_column(grades, grades, truth) if are_matrices else _whole(grades, truth)
    request = with_each_column(request, lambda value, argument: several_columns(value, argument, table))
    request = replace(request, ids=one_column(request.ids, "ids", table))
    return _Read(request, from_cells(truth.name, cells, None, judged=True), runs)


def _model_of(column: Column) -> str | None:
    return column.model or (column.name if column.named else None)


def _holds_numbers(run: Listing | Column) -> bool:
    first = cells_of(run.take(np.arange(min(len(run), 1)))) if isinstance(run, Column) else []
    return bool(first) and np.asarray(first[0]).dtype.kind in "iuf"


def _whole(cells: list[Any], column: Column) -> list[Any]:
    """A frame's objects all have every key, with a null for the documents of other rows."""
    if not column.is_text:
        return cells
    return [{k: v for k, v in c.items() if v is not None} if isinstance(c, dict) else c for c in cells]


def _by_column(cells: list[Any], grades: list[Any], column: Column) -> list[Any]:
    for row, (cell, own) in enumerate(zip(cells, grades, strict=True)):
        if np.ndim(own) != 1 or np.shape(cell) != np.shape(own):
            raise InputError(
                f"{column.title} does not have a score for each relevance in {column.where(row)}. Give both in one "
                f"shape, or give ranked documents as {option('y_pred')}."
            )
    return [dict(enumerate(cell)) for cell in cells]


def _long_table(
    request: Request, table: Table | None, truth: Column, outputs: Mapping[str | None, tuple[str, Any]]
) -> _Read:
    """A row for each query and document. Of several groups, the one with the most values is the query."""
    groups = several_columns(request.groups, "groups", table)
    groups = groups or [own for own in [column_named(table, QUERY_NAMES)] if own is not None]
    if not groups:
        raise InputError(
            f"{truth.title} has one value in each row, so name each row's query with {option('groups')} and its "
            f"document with {option('ids')}. Or give mappings: {{query: {{document: relevance}}}}."
        )
    document = one_column(request.ids, "ids", table) or column_named(table, DOCUMENT_NAMES)
    document = document or as_column(np.arange(len(truth)), "ids")
    check_complete([*groups, document], truth, "query and document")
    query = max(reversed(groups), key=lambda column: len(column.ids.distinct))
    coded, documents = coded_queries(id_texts(query)), id_texts(document)

    def listing(column: Listing | Column, judged: bool) -> Listing:
        if isinstance(column, Listing) or holds_several(column):
            raise _different_forms(truth, column)
        check_as_long(column, truth)
        checked = one_column(column.values, column.name, None) if type(column.values) is np.ndarray else None
        column = column if checked is None else replace(column, values=checked.values)
        own = from_lines(
            column.name, coded, documents, numbers_in(column, judged=judged), query.where, judged=judged
        )
        return replace(own, model=None if judged else _model_of(column))

    firsts, where = np.unique(coded[0], return_index=True)[1], query_at(coded[1])
    request = with_each_column(
        replace(request, groups=[own for own in groups if own is not query] or None),
        lambda value, name: [
            one_for_each(c, coded[0], firsts, where) for c in several_columns(value, name, table)
        ],
    )
    runs = {name: listing(run, False) for name, (_, run) in outputs.items()}
    return _Read(replace(request, ids=as_column(coded[1], "query")), listing(truth, True), runs)


def _places(judgments: Listing, run: Listing) -> Array:
    """Where each query of the judgments is in the run."""
    if judgments.queries is None or run.queries is None:
        return np.arange(judgments.sizes.size)
    place = {query: i for i, query in enumerate(run.queries)}
    places = np.array([place.get(query, len(place)) for query in judgments.queries])
    if place and (places == len(place)).all():
        raise InputError(
            f"{run.name} has none of the judged queries. Its own are {listed(run.queries, 3)}, and those of "
            f"{judgments.name} are {listed(judgments.queries, 3)}. Spell the ids in the same way."
        )
    return places


def _unjudged(judgments: Listing, runs: Mapping[str | None, Listing], drops: bool) -> Iterator[Finding]:
    names = judgments.queries or [str(row + 1) for row in range(judgments.sizes.size)]
    known = set(names)
    left = [] if drops else [names[row] for row in np.flatnonzero(judgments.sizes == 0)]
    left += dict.fromkeys(query for run in runs.values() for query in run.queries or () if query not in known)
    if left:
        count = "1 query that has" if len(left) == 1 else f"{len(left):,} queries that have"
        yield Finding("queries-unjudged", "note", f"left out {count} no judgments: {listed(left, 3)}.")
