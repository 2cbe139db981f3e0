"""A score for each query, as trec_eval works it out, and their mean."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache, partial
from typing import NamedTuple

import numpy as np

from trueerror.data.ragged import places_within
from trueerror.data.rows import Rows
from trueerror.errors import InputError
from trueerror.scoring.metric import Metric, Rule, Setting, number, whole_number
from trueerror.scoring.tally import summed
from trueerror.stats.arrays import Array
from trueerror.stats.intervals.rules import BoundedMean, Proportion
from trueerror.stats.means import Mean, mean_of
from trueerror.tasks.graded.estimator import MeanGrade
from trueerror.tasks.retrieval.rankings import Hits, Judgments, Run, queries_of


class Cut(NamedTuple):
    """The relevant documents that were found down to a depth, and all that there are."""

    found: Hits
    relevant: Hits
    depth: float
    queries: int

    def sum(self, hits: Hits, values: Array | None = None) -> Array:
        return np.bincount(hits.query, values, self.queries).astype(float)


def _share(part: Array, whole: Array) -> Array:
    return np.divide(part, whole, out=np.zeros(part.size), where=whole > 0)


def _ndcg(cut: Cut) -> Array:
    ideal = cut.relevant.where(cut.relevant.rank <= cut.depth)
    return _share(*(cut.sum(hits, hits.gain / np.log2(hits.rank + 1)) for hits in (cut.found, ideal)))


def _average_precision(cut: Cut) -> Array:
    precisions = (places_within(cut.found.query) + 1) / cut.found.rank
    return _share(cut.sum(cut.found, precisions), cut.sum(cut.relevant))


def _reciprocal_rank(cut: Cut) -> Array:
    return cut.sum(cut.found, (places_within(cut.found.query) == 0) / cut.found.rank)


def _recall(cut: Cut) -> Array:
    return _share(cut.sum(cut.found), cut.sum(cut.relevant))


def _precision(cut: Cut) -> Array:
    return cut.sum(cut.found) / cut.depth


def _hit(cut: Cut) -> Array:
    return np.minimum(cut.sum(cut.found), 1.0)


@dataclass(frozen=True, eq=False, kw_only=True)
class MeanOverQueries(MeanGrade):
    """A query's score is a grade from 0 to 1."""

    scores: Callable[[Judgments, Hits], Array]
    depth: int | None


def _rule(
    name: str, score: Callable[[Cut], Array], _: Setting, k: int | None = None, relevance: float = 0.0
) -> Rule:
    if name.endswith("@k") and k is None:
        raise InputError(f"The metric {name!r} needs its depth, as in '{name[:-1]}10'.")
    depth = np.inf if k is None else k

    def scores(judgments: Judgments, hits: Hits) -> Array:
        found = hits.where((hits.rank <= depth) & (hits.gain >= relevance))
        return score(
            Cut(found, judgments.ideal.where(judgments.ideal.gain >= relevance), depth, judgments.count)
        )

    @cache
    def of_run(run: Run) -> Array:
        return scores(run.judgments, run.hits)

    @summed
    def tally(rows: Rows) -> Mean:
        queries = queries_of(rows)
        return Mean(of_run(queries.run)[queries.places])

    if score is _hit or (k == 1 and score in (_precision, _reciprocal_rank)):
        share = Proportion(lambda n: n.amount, lambda n: n.rows, paired=True)
        return Rule(MeanOverQueries(tally, share.share, share, scores=scores, depth=k))
    return Rule(MeanOverQueries(tally, mean_of, BoundedMean(), scores=scores, depth=k))


def _metrics(
    names: str, title: str, meaning: str, score: Callable[[Cut], Array], *, whole_list: bool = False
) -> Iterator[Metric]:
    """At a depth, and over the whole list where that means something."""
    options = {} if score is _ndcg else {"relevance": number(above=0)}
    for end in ("@k", "") if whole_list else ("@k",):
        name, *aliases = (own + end for own in names.split())
        yield Metric(
            name=name,
            title=title + end,
            meaning=meaning,
            needs="rankings",
            rule=partial(_rule, name, score),
            aliases=tuple(aliases),
            options={"k": whole_number(1, 10**9), **options} if end else options,
        )


METRICS = (
    *_metrics(
        "ndcg",
        "nDCG",
        "How near the top the relevant documents come, the most relevant counting most: 1 is the ideal order.",
        _ndcg,
        whole_list=True,
    ),
    *_metrics(
        "map",
        "MAP",
        "Mean average precision: the precision at each relevant document's rank, with 0 for one not found.",
        _average_precision,
        whole_list=True,
    ),
    *_metrics(
        "mrr rr",
        "MRR",
        "Mean reciprocal rank: 1 if the first relevant document comes first, 1/2 if second, and 0 if none is found.",
        _reciprocal_rank,
        whole_list=True,
    ),
    *_metrics(
        "recall r",
        "recall",
        "The share of a query's relevant documents that are among the top ones.",
        _recall,
    ),
    *_metrics(
        "precision p", "precision", "The share of the top places that hold a relevant document.", _precision
    ),
    *_metrics(
        "hit hit_rate success",
        "hit rate",
        "The share of queries with a relevant document among the top ones.",
        _hit,
    ),
)
