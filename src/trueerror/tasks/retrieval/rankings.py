"""Where each run puts the judged documents, which is all that any metric needs of it."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from trueerror.data.ragged import places_within
from trueerror.data.rows import Items, Rows
from trueerror.stats.arrays import Array
from trueerror.tasks.retrieval.columns import Documents

if TYPE_CHECKING:
    import polars as pl


class Hits(NamedTuple):
    """Relevant documents in the order of their query and then their rank, which counts from 1."""

    query: Array
    rank: Array
    gain: Array

    def where(self, chosen: Array) -> Hits:
        return Hits(*(own[chosen] for own in self))

    def in_order(self) -> Hits:
        return self.where(np.lexsort((self.rank, self.query)))


@dataclass(frozen=True, eq=False)
class Judgments:
    count: int
    query: Array
    documents: pl.Series
    relevance: Array

    @classmethod
    def of(cls, column: Documents) -> Judgments:
        query, kept = column.entries()
        return cls(len(column), query, column.documents[kept], column.amounts[kept])

    @cached_property
    def ideal(self) -> Hits:
        relevant = np.flatnonzero(self.relevance > 0)
        order = relevant[np.lexsort((-self.relevance[relevant], self.query[relevant]))]
        return Hits(self.query[order], places_within(self.query[order]) + 1, self.relevance[order])

    @cached_property
    def popular(self) -> Run:
        """For each query, the documents that are relevant to the most other queries. Its own judgments have no say."""
        relevant = np.flatnonzero(self.relevance > 0)
        query, documents = self.query[relevant].astype(np.int64), self.documents.gather(relevant)
        codes = documents.rank("dense").to_numpy().astype(np.int64) - 1
        counts = np.bincount(codes)
        # Keys put documents in order by their count and then their id. A query's own documents each lose one.
        keys, span = counts * counts.size + np.arange(counts.size), (self.count + 1) * counts.size
        before, after = keys[codes], keys[codes] - counts.size

        def own_above(own: Array) -> Array:
            return -np.searchsorted(np.sort(query * span + own), query * span + after, "right")

        above = (
            counts.size
            - np.searchsorted(np.sort(keys), after, "right")
            - own_above(before)
            + own_above(after)
        )
        return Run(self, Hits(query, above + 1, self.relevance[relevant]).where(counts[codes] > 1).in_order())


class Ties(NamedTuple):
    """The hits, had the documents with equal scores come in another order."""

    worst: Hits
    best: Hits


@dataclass(frozen=True, eq=False)
class Run:
    judgments: Judgments
    hits: Hits
    # The rank of every judged document, relevant or not, and how many documents each query got.
    judged_ranks: Array | None = None
    sizes: Array | None = None
    ties: Ties | None = None
    source: Documents | None = None

    @classmethod
    def of(cls, judgments: Judgments, column: Documents) -> Run:
        import polars as pl

        query, kept = column.entries()
        documents, keys = column.documents[kept], _keys(query, column.amounts[kept])
        judged = pl.DataFrame(
            {"query": judgments.query, "id": judgments.documents, "gain": judgments.relevance}
        )
        found = (
            pl.DataFrame({"query": query, "id": documents})
            .with_row_index("entry")
            .join(judged, ["query", "id"])
        )
        entries, gain = found["entry"].to_numpy().astype(np.intp), found["gain"].to_numpy()
        sizes, in_order = column.sizes[column.values], (keys[1:] >= keys[:-1]).all()
        ordered, own = keys if in_order else np.sort(keys), keys[entries]
        first = np.searchsorted(ordered, own)
        tied = np.searchsorted(ordered, own, "right") - first
        query, top = query[entries], first - (np.cumsum(sizes) - sizes)[query[entries]] + 1
        ranks = top + _places_in_ties(keys, documents, entries, tied > 1)
        relevant = gain > 0
        ties = _ties(Hits(query, top, gain).where(relevant), tied[relevant])
        return cls(judgments, Hits(query, ranks, gain).where(relevant).in_order(), ranks, sizes, ties, column)


def _keys(query: Array, scores: Array) -> Array:
    """Whole numbers that sort by query, and then from the highest score down."""
    bits = (scores + np.float32(0)).view(np.int32)
    keys = query.astype(np.int64) << 32
    keys -= bits ^ ((bits >> 31) & 0x7FFFFFFF)
    return keys


def _places_in_ties(keys: Array, documents: pl.Series, entries: Array, is_tied: Array) -> Array:
    """How many documents with the same score come before each entry. trec_eval puts the greater id first."""
    import polars as pl

    places = np.zeros(entries.size, np.int64)
    if is_tied.any():
        members = pl.Series(keys).is_in(pl.Series(keys[entries[is_tied]]).implode()).arg_true().to_numpy()
        tied = pl.DataFrame({"key": keys[members], "id": documents.gather(members)})
        within = tied.select(pl.col("id").rank("ordinal", descending=True).over("key")).to_series().to_numpy()
        places[is_tied] = within[np.searchsorted(members, entries[is_tied])] - 1
    return places


def _ties(tops: Hits, sizes: Array) -> Ties | None:
    """``tops`` has the first rank of each hit's tie."""
    if not (sizes > 1).any():
        return None
    order = np.lexsort((-tops.gain, tops.rank, tops.query))
    tops, sizes = tops.where(order), sizes[order]
    places = places_within(np.cumsum(np.r_[False, (np.diff(tops.query) != 0) | (np.diff(tops.rank) != 0)]))
    worst = tops._replace(rank=tops.rank + sizes - 1 - places).in_order()
    return Ties(worst, tops._replace(rank=tops.rank + places))


@dataclass(frozen=True)
class Queries(Items):
    """Which queries of a run some rows are."""

    run: Run
    places: Array

    def __len__(self) -> int:
        return self.places.size

    def __getitem__(self, index: slice | Array) -> Queries:
        return replace(self, places=self.places[index])

    def same_output(self, other: Any) -> bool:
        ours, theirs = self.run.source, other.run.source
        if ours is None or theirs is None or not all(map(np.array_equal, self.run.hits, other.run.hits)):
            return False
        return ours.documents[ours.entries()[1]].equals(theirs.documents[theirs.entries()[1]])


def queries_of(rows: Rows) -> Queries:
    assert isinstance(rows.items, Queries)
    return rows.items
