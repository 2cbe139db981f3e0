"""Ranked documents, scored against judgments of relevance. The query is the unit."""

from __future__ import annotations

import zlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from trueerror.data.fingerprint import Hashes, number_bits, scrambled
from trueerror.data.request import Request
from trueerror.data.roles import Model, Roles
from trueerror.data.rows import Rows, Schema
from trueerror.data.unanswered import Unanswered
from trueerror.io.column import Column
from trueerror.io.table import Table
from trueerror.results.finding import Finding
from trueerror.scoring.checks import usual_checks
from trueerror.scoring.metric import Baseline, Measure, Setting
from trueerror.scoring.tally import Sample
from trueerror.scoring.task import Outputs, Task
from trueerror.stats.arrays import Array
from trueerror.tasks.retrieval.checks import about_queries, ties_decide, unjudged_documents
from trueerror.tasks.retrieval.columns import Documents, with_query_rows
from trueerror.tasks.retrieval.metrics import METRICS
from trueerror.tasks.retrieval.rankings import Judgments, Queries, Run, queries_of


def _documents(column: Column | None) -> Documents:
    assert isinstance(column, Documents)
    return column


def _sums(queries: Array, words: Array, numbers: Array, count: int) -> Array:
    """One hash for each query, of its pairs of a word and a number in any order."""
    sums = np.zeros(count, np.uint64)
    np.add.at(sums, queries, scrambled(scrambled(words.astype(np.uint64)) + number_bits(numbers)))
    return sums


def _judgment_hashes(judgments: Judgments) -> Array:
    words = np.fromiter(map(zlib.crc32, map(str.encode, judgments.documents.to_list())), np.uint64)
    return _sums(judgments.query, words, judgments.relevance, judgments.count)


def _most_popular(rows: Rows) -> Rows:
    queries = queries_of(rows)
    return replace(rows, items=replace(queries, run=queries.run.judgments.popular))


class Retrieval(Task):
    name = "retrieval"
    names = ("retrieval",)
    metrics = METRICS
    checks = (*usual_checks(), ties_decide, unjudged_documents)
    arguments = frozenset(["y_score"])
    usual_metric = "a metric of rankings, such as ndcg@10, map or recall@100"

    def recognises(self, request: Request, table: Table | None) -> bool:
        truth = request.y_true
        return isinstance(truth, Mapping) and isinstance(next(iter(truth.values()), None), Mapping)

    def columns(self, request: Request, table: Table | None) -> Request:
        return with_query_rows(request, table)

    def stand_in(self, request: Request, model: Model, rows: int, classes: Sequence[str]) -> Column:
        run = _documents(model.pred)
        return replace(run, name="y_true", amounts=np.ones(run.amounts.size), absent=run.absent & False)

    def rows(self, request: Request, roles: Roles, findings: list[Finding]) -> Outputs:
        truth = _documents(roles.truth)
        judgments = Judgments.of(truth)
        runs = {name: Run.of(judgments, _documents(model.pred)) for name, model in roles.models.items()}
        findings += [*truth.findings, *about_queries(judgments, runs)]
        schema, places = Schema(self.name, row_noun="query"), np.arange(judgments.count)
        return Outputs({name: Rows(schema, items=Queries(run, places)) for name, run in runs.items()})

    def truth_hashes(self, truth: Column) -> Hashes:
        return Hashes(
            (_judgment_hashes(Judgments.of(_documents(truth))) >> np.uint64(12)).astype(float).view(np.uint64)
        )

    def default_metrics(self, setting: Setting, method: str) -> Sequence[str]:
        usual = ["ndcg@10", "map", "mrr", "recall@100", "precision@10", "hit@5"]
        return usual[::-1] if method.startswith("mcnemar") else usual

    def filled(
        self, rows: Rows, gaps: Unanswered, measure: Measure, setting: Setting, *, best: bool
    ) -> Rows | None:
        """A query that a run lacks already counts 0, which leaves no gap."""
        return rows

    def baselines(self, measure: Measure, seen: Sample, setting: Setting) -> Sequence[Baseline]:
        return [Baseline("the most popular documents", _most_popular)]

    def output_hashes(self, rows: Rows) -> Iterator[Array]:
        """Runs that put the relevant documents in the same places score alike, so they are one look."""
        run, places = queries_of(rows).run, queries_of(rows).places
        yield _judgment_hashes(run.judgments)[places]
        yield _sums(*run.hits, run.judgments.count)[places]
