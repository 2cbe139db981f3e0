"""Tagged tokens, scored as whole spans. The sentence is the unit."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from trueerror.data.fingerprint import Hashes, scrambled, text_word
from trueerror.data.request import Request
from trueerror.data.roles import Roles
from trueerror.data.rows import Rows, Schema
from trueerror.data.unanswered import Unanswered
from trueerror.errors import InputError
from trueerror.io import limits
from trueerror.io.column import Column
from trueerror.io.table import Table
from trueerror.results.finding import Finding
from trueerror.scoring.metric import Baseline, Measure, Metric, Setting
from trueerror.scoring.tally import Sample
from trueerror.scoring.task import Outputs, Task
from trueerror.stats.arrays import Array
from trueerror.tasks.spans.checks import about_tags
from trueerror.tasks.spans.chunks import Sentences, Tagging, Tokens, sentences_of
from trueerror.tasks.spans.columns import holds_tagged_sentences, with_sentence_rows
from trueerror.tasks.spans.metrics import SPAN_F1, SPAN_PRECISION, SPAN_RECALL
from trueerror.tasks.spans.tags import Tags


def _tags(column: Column | None) -> Tags:
    assert isinstance(column, Tags)
    return column


def _hashes(tokens: Tokens, types: Sequence[str], sentences: int) -> Array:
    """One for each sentence, of its tags and their places."""
    places = (tokens.position.astype(np.uint32).astype(np.uint64) << np.uint64(2)) + tokens.prefix.astype(
        np.uint64
    )
    words = scrambled(places + np.array(list(map(text_word, types)), np.uint64)[tokens.kind])
    sums = np.zeros(sentences, np.uint64)
    np.add.at(sums, tokens.sentence, words)
    return sums


def _with_predicted(rows: Rows, predicted: Tokens) -> Rows:
    own = sentences_of(rows)
    return replace(rows, items=replace(own, tagging=replace(own.tagging, predicted=predicted)))


def _tagging_nothing(rows: Rows) -> Rows:
    return _with_predicted(rows, sentences_of(rows).tagging.truth.where(np.zeros(0, int)))


class Spans(Task):
    name = "spans"
    names = ("spans",)
    metrics = (SPAN_F1, SPAN_PRECISION, SPAN_RECALL)
    arguments = frozenset(["classes"])
    usual_metric = "span_f1, span_precision or span_recall"
    usual_loss = "span_recall"

    def recognises(self, request: Request, table: Table | None) -> bool:
        return holds_tagged_sentences(request.y_true, table)

    def columns(self, request: Request, table: Table | None) -> Request:
        return with_sentence_rows(request, table)

    def rows(self, request: Request, roles: Roles, findings: list[Finding]) -> Outputs:
        truth, columns = _tags(roles.truth), {name: _tags(model.pred) for name, model in roles.models.items()}
        used = ((own.types, own.kinds[own.entries()[1]]) for own in (truth, *columns.values()))
        types = sorted({names[kind] for names, kinds in used for kind in np.flatnonzero(np.bincount(kinds))})
        if len(types) > limits.CLASSES:
            raise InputError(
                f"The tags have {len(types):,} entity types, and the limit is {limits.CLASSES:,}."
            )
        true, predicted = (
            Tokens.of(truth, types),
            {name: Tokens.of(own, types) for name, own in columns.items()},
        )
        findings += [*truth.findings, *about_tags(true, predicted, types, truth.where)]
        schema = Schema(self.name, tuple(types), class_noun="entity type", row_noun="sentence")
        places = np.arange(len(truth))
        return Outputs(
            {
                name: Rows(schema, items=Sentences(Tagging(len(truth), true, own), places))
                for name, own in predicted.items()
            }
        )

    def truth_hashes(self, truth: Column) -> Hashes:
        tags = _tags(truth)
        words = _hashes(Tokens.of(tags, tags.types), tags.types, len(tags)) >> np.uint64(13)
        return Hashes((words.astype(float) + tags.lengths[tags.values]).view(np.uint64))

    def default_metrics(self, setting: Setting, method: str) -> Sequence[str]:
        return [metric.name for metric in self.metrics]

    def class_metrics(self, setting: Setting) -> Sequence[Metric]:
        return self.metrics if len(setting.dataset.schema.classes) > 1 else ()

    def filled(
        self, rows: Rows, gaps: Unanswered, measure: Measure, setting: Setting, *, best: bool
    ) -> Rows | None:
        """A sentence with no prediction misses all its spans, which costs no precision."""
        if measure.metric is SPAN_PRECISION:
            return None
        own = sentences_of(rows)
        truth, predicted, lacking = own.tagging.truth, own.tagging.predicted, own.places[gaps.rows]
        parts = (
            predicted.where(~np.isin(predicted.sentence, lacking)),
            truth.where(np.isin(truth.sentence, lacking) & best),
        )
        both = Tokens(*map(np.concatenate, zip(*parts, strict=True)))
        return _with_predicted(rows, both.where(np.argsort(both.position)))

    def baselines(self, measure: Measure, seen: Sample, setting: Setting) -> Sequence[Baseline]:
        return [Baseline("tagging nothing", _tagging_nothing, can_be_exact=True)]

    def output_hashes(self, rows: Rows) -> Iterator[Array]:
        own = sentences_of(rows)
        for tokens in (own.tagging.truth, own.tagging.predicted):
            yield _hashes(tokens, rows.schema.classes, own.tagging.sentences)[own.places]
