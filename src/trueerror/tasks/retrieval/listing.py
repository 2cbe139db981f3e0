"""Each query's documents, with their relevance or their scores, from mappings, lists and tables."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Sequence, Set
from dataclasses import dataclass
from itertools import chain, repeat
from typing import TYPE_CHECKING, Any

import numpy as np

from trueerror.data.fingerprint import scrambled
from trueerror.data.ragged import check_as_long, check_complete, column_named, is_blank
from trueerror.errors import InputError
from trueerror.io.codes import code_text
from trueerror.io.column import Column
from trueerror.io.location import Where
from trueerror.io.table import Table
from trueerror.stats.arrays import Array
from trueerror.wording import listed

if TYPE_CHECKING:
    import polars as pl

QUERY_NAMES = "query_id qid q_id topic_id topic question_id user_id query question user"
DOCUMENT_NAMES = "doc_id docno document_id corpus_id passage_id pid chunk_id item_id doc document item"
_GRADE_NAMES = "relevance rel label grade rating score"
_SCORE_NAMES = "score prediction rank"


@dataclass(frozen=True)
class Listing:
    """Judgments or a run. The documents come query by query, and none is listed twice for one."""

    name: str
    # None where the queries are known only by their position.
    queries: list[str] | None
    sizes: Array
    documents: pl.Series
    # Relevance, or scores in single precision, as trec_eval keeps them.
    numbers: Array
    # The name of the model whose run this is.
    model: str | None = None


def id_text(value: Any) -> str:
    """Ids are text, so 7 in a run is "7" in the judgments."""
    return str(value).removesuffix(".0") if isinstance(value, float | np.floating) else str(value)


def id_texts(column: Column) -> pl.Series:
    return column.text().str.strip_chars() if column.is_text else column.text().str.strip_suffix(".0")


def query_at(queries: Sequence[str] | None) -> Where:
    return lambda row: f"query {row + 1:,}" if queries is None else f"query {listed([queries[row]])}"


def from_cells(name: str, cells: list[Any], keys: Iterable[Any] | None, *, judged: bool) -> Listing:
    """Each cell is ``{document: number}``, or the relevant documents, or a ranking with the best first."""
    import polars as pl

    queries = None if keys is None else list(map(id_text, keys))
    where = query_at(queries)
    if queries is not None and len(set(queries)) < len(queries):
        twice = int(pl.Series(queries).is_duplicated().arg_true()[0])
        raise InputError(f"{name} has {where(twice)} twice, as a number and as text. Keep one.")
    cells = [
        cell if type(cell) is dict else _checked(cell, name, where, i, judged) for i, cell in enumerate(cells)
    ]
    sizes = np.fromiter(map(len, cells), np.int64, len(cells))
    rows, ids = np.repeat(np.arange(len(cells)), sizes), list(chain.from_iterable(cells))
    if not (kinds := set(map(type, ids))) <= {str}:
        if not all(issubclass(kind, str | int | np.integer) and kind is not bool for kind in kinds):
            _check_ids(ids, rows, name, where)
        ids = list(map(id_text, ids))
    given = list(chain.from_iterable(_numbers_of(cell, judged) for cell in cells))
    try:
        numbers = np.fromiter(given, float, len(given))
    except (TypeError, ValueError):
        numbers = np.array([n if isinstance(n, int | float | np.number) else np.nan for n in given], float)
    if (bad := ~np.isfinite(numbers) if judged else np.isnan(numbers)).any():
        at = int(bad.argmax())
        raise InputError(
            f"{name} has {given[at]!r:.60} for document {listed([ids[at]])} of {where(rows[at])}, where its "
            f"{'relevance' if judged else 'score'} is needed. Give a number, or leave the document out."
        )
    return _listing(name, queries, len(cells), rows, pl.Series(ids, dtype=pl.String), numbers, judged)


def _checked(cell: Any, name: str, where: Where, row: int, judged: bool) -> Any:
    if is_blank(cell):
        return ()
    if hasattr(cell, "tolist") and np.ndim(cell) == 1:
        return cell.tolist()
    if isinstance(cell, Mapping | list | tuple | range) or (judged and isinstance(cell, Set)):
        return cell
    wanted = (
        "{document: relevance}, or a list of the relevant documents"
        if judged
        else ("{document: score}, or a list of documents with the best first")
    )
    raise InputError(f"{name} has {cell!r:.60} for {where(row)}. Give {wanted}.")


def _check_ids(ids: list[Any], rows: Array, name: str, where: Where) -> None:
    for row, value in zip(rows.tolist(), ids, strict=True):
        is_fraction = isinstance(value, float | np.floating) and not float(value).is_integer()
        if is_fraction or is_blank(value) or isinstance(value, bool | np.bool_ | list | tuple | Mapping):
            raise InputError(
                f"{name} has {value!r:.60} for {where(row)}, where a document's id is needed. Give documents with "
                "their numbers as {document: number}, or a matrix of scores as y_score."
            )


def _numbers_of(cell: Any, judged: bool) -> Iterable[Any]:
    if isinstance(cell, Mapping):
        return cell.values()
    return repeat(1, len(cell)) if judged else range(0, -len(cell), -1)


def coded_queries(cells: pl.Series) -> tuple[Array, list[str]]:
    """Codes in the order in which the queries first come. A query's lines are usually together."""
    starts = cells.ne_missing(cells.shift(1)).arg_true().to_numpy().astype(np.intp)
    codes, distinct = code_text(cells.gather(starts))
    order = np.argsort(np.unique(codes, return_index=True)[1])
    lines = np.repeat(np.argsort(order).astype(np.int32)[codes], np.diff(starts, append=len(cells)))
    return lines, distinct.gather(order).to_list()


def from_lines(
    name: str,
    coded: tuple[Array, list[str]],
    documents: pl.Series,
    numbers: Array,
    where: Where,
    *,
    judged: bool,
) -> Listing:
    """A line for each query and document. One whose number is NaN was not judged, or not retrieved."""
    (rows, queries), kept = coded, None
    if np.isnan(numbers).any() or (rows[1:] < rows[:-1]).any():
        kept = np.flatnonzero(~np.isnan(numbers))
        kept = kept[np.argsort(rows[kept], kind="stable")]
        rows, documents, numbers = rows[kept], documents.gather(kept), numbers[kept]
    lines = where if kept is None else lambda entry: where(int(kept[entry]))
    return _listing(name, queries, len(queries), rows, documents, numbers, judged, lines)


def numbers_in(column: Column, *, judged: bool) -> Array:
    """With NaN for a blank. A column of whole numbers that is named as ranks puts the lowest first."""
    numbers, gaps = np.full(len(column), np.nan), column.missing()
    if gaps is not None and gaps.all():
        return numbers
    given = column if gaps is None else column.take(np.flatnonzero(~gaps))
    are_ranks = not judged and re.search(r"(?i)(?<![a-z])(?:rank|position)s?(?![a-z])", column.name)
    numbers[slice(None) if gaps is None else ~gaps] = given.numbers()
    return -numbers if are_ranks and given.kind == "whole" else numbers


def from_table(table: Table, name: str, *, judged: bool) -> Listing:
    """Judgments or a run in a table of their own, whose columns have their usual names."""
    columns = []
    wanted = {"query": QUERY_NAMES, "document": DOCUMENT_NAMES}
    for what, names in (
        wanted | ({"relevance": _GRADE_NAMES} if judged else {"score": _SCORE_NAMES})
    ).items():
        if (column := column_named(table, names)) is None:
            raise InputError(
                f"Cannot tell which column of {name} holds the {what}. Name it {names.split()[0]!r}. The columns "
                f"are {listed(table.names, 20)}."
            )
        columns.append(column)
    query, document, number = columns
    check_as_long(query, number)
    check_complete([query, document], number, "query and document")
    numbers = numbers_in(number, judged=judged)
    if np.isnan(numbers).any():
        raise InputError(
            f"{number.title} of {name} has no value in {number.where(int(np.isnan(numbers).argmax()))}. Fill it "
            "in, or remove the row."
        )
    return from_lines(
        name, coded_queries(id_texts(query)), id_texts(document), numbers, query.where, judged=judged
    )


def _listing(
    name: str,
    queries: list[str] | None,
    count: int,
    rows: Array,
    documents: pl.Series,
    numbers: Array,
    judged: bool,
    lines: Where | None = None,
) -> Listing:
    if twice := _repeated(rows, documents):
        first, second = twice
        places = "" if lines is None else f", in {lines(first)} and {lines(second)}"
        raise InputError(
            f"{name} lists document {listed([documents[first]])} twice for {query_at(queries)(rows[first])}{places}. "
            f"Keep {'one judgment' if judged else 'only its best place, also where several passages share one id'}."
        )
    with np.errstate(over="ignore"):
        numbers = numbers if judged else numbers.astype(np.float32)
    return Listing(name, queries, np.bincount(rows, minlength=count), documents, numbers)


def _repeated(rows: Array, documents: pl.Series) -> list[int]:
    """Two entries with one query and document, if there are any. Hashes rule that out quickly."""
    import polars as pl

    keys = documents.hash().to_numpy() + scrambled(np.arange(rows.max(initial=0) + 1, dtype=np.uint64))[rows]
    keys.sort()
    if (keys[1:] != keys[:-1]).all():
        return []
    pairs = pl.DataFrame({"row": rows, "document": documents})
    repeats = pairs.is_duplicated().arg_true()
    if not len(repeats):
        return []
    first = int(repeats[0])
    return np.flatnonzero((rows == rows[first]) & (documents == documents[first]).to_numpy())[:2].tolist()
