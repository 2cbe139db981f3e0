"""Generated text, scored against references."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, ClassVar

import numpy as np

from trueerror.data.fingerprint import Hashes, text_word
from trueerror.data.request import Request
from trueerror.data.roles import Model, Roles
from trueerror.data.rows import Rows
from trueerror.data.unanswered import Unanswered
from trueerror.io.column import Column
from trueerror.io.table import Table
from trueerror.results.finding import Finding
from trueerror.scoring.metric import Measure, Setting
from trueerror.scoring.task import Outputs, Task
from trueerror.stats.arrays import Array
from trueerror.tasks.text.columns import References, digests, objects, text_rows, with_text_columns
from trueerror.tasks.text.metrics import answers, bleu, chrf, edits, meteor, rouge


class Text(Task):
    name = "text"
    names = ("text",)
    metrics = (
        bleu.BLEU,
        *bleu.BY_ORDER,
        chrf.CHRF,
        chrf.CHRF_PLUS,
        *rouge.ROUGES,
        meteor.METEOR,
        answers.EXACT_MATCH,
        answers.TOKEN_F1,
        edits.WER,
        edits.CER,
    )
    shorthands: ClassVar[Mapping[str, str]] = {
        f"{metric.name.lower()}_{measure}": f"{metric.name}:measure={measure}"
        for metric in rouge.ROUGES
        for measure in rouge.MEASURES
    }
    truth_role = "references"
    in_contests = True
    scores_parts_alone = True

    def not_in_batches(self, request: Request) -> None:
        return None

    def columns(self, request: Request, table: Table | None) -> Request:
        return with_text_columns(request, table)

    def stand_in(self, request: Request, model: Model, rows: int, classes: Sequence[str]) -> Column:
        return References("y_true", objects(["unknown"] * rows), named=False)

    def rows(self, request: Request, roles: Roles, findings: list[Finding]) -> Outputs:
        return Outputs(text_rows(roles, findings))

    def truth_hashes(self, truth: Column) -> Hashes:
        return Hashes.of_numbers(digests(truth))

    def default_metrics(self, setting: Setting, method: str) -> Sequence[str]:
        return "bleu", "chrf", "rouge1", "rouge2", "rougeL"

    def filled(
        self, rows: Rows, gaps: Unanswered, measure: Measure, setting: Setting, *, best: bool
    ) -> Rows | None:
        """A text that is missing was read as an empty one, which is the worst."""
        return None if best and gaps.rows.any() else rows

    def right_answers(self, truth: Column) -> Column:
        return Column("y_pred", truth.values.list.first()) if truth.holds_lists else truth

    def cells(self, rows: Rows, *, of_truth: bool) -> list[Any]:
        return list(rows.truth if of_truth else rows.pred)

    def output_hashes(self, rows: Rows) -> Iterator[Array]:
        references = (item if isinstance(item, str) else "\0".join(sorted(item)) for item in rows.truth)
        yield from (np.fromiter(map(text_word, texts), np.uint64) for texts in (references, rows.pred))
