"""Items that a judge or a test has already marked."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from trueerror.data.fingerprint import Hashes, amount_bits
from trueerror.data.repeats import repeated_questions
from trueerror.data.request import Request
from trueerror.data.roles import Roles
from trueerror.data.rows import Rows, Schema
from trueerror.data.unanswered import Unanswered
from trueerror.io.column import Column
from trueerror.io.table import Table
from trueerror.results.finding import Finding
from trueerror.scoring.metric import Measure, Setting
from trueerror.scoring.task import Outputs, Task
from trueerror.stats.arrays import Array
from trueerror.stats.bins import Bins
from trueerror.tasks.graded.estimator import FixedTasks, Questions
from trueerror.tasks.graded.marks import grade_numbers
from trueerror.tasks.graded.metrics import BITS_PER_BYTE, MEAN, PERPLEXITY


def _questions(roles: Roles) -> Questions | None:
    ids = repeated_questions(roles, [])
    tasks = next((column for column in roles.by if isinstance(column, FixedTasks)), None)
    if ids is None and tasks is None:
        return None
    size = len(roles.columns()[0])
    return Questions(
        size,
        None if ids is None else Bins(size, ids.codes, ids.count),
        None if tasks is None else Bins(size, tasks.ids.codes, len(tasks.ids.distinct)),
    )


class Graded(Task):
    name = "graded"
    names = ("graded",)
    metrics = (MEAN, PERPLEXITY, BITS_PER_BYTE)
    truth_role = None
    in_contests = True
    usual_metric = "'mean' (the share that is right, for such marks)"

    def not_in_batches(self, request: Request) -> str | None:
        may_repeat = request.ids is not None
        return "grades that share an id are one item, wherever they stand" if may_repeat else None

    def rows(self, request: Request, roles: Roles, findings: list[Finding]) -> Outputs:
        schema = Schema(self.name)
        grades = {name: model.grades for name, model in roles.models.items() if model.grades is not None}
        items = _questions(roles)
        return Outputs(
            {name: Rows(schema, pred=grade_numbers(own), items=items) for name, own in grades.items()}
        )

    def recognises(self, request: Request, table: Table | None) -> bool:
        return any(output.grades is not None for output in request.outputs.values())

    def truth_hashes(self, truth: Column) -> Hashes:
        return Hashes.of_numbers(truth)

    def default_metrics(self, setting: Setting, method: str) -> Sequence[str]:
        return ("mean",)

    def filled(
        self, rows: Rows, gaps: Unanswered, measure: Measure, setting: Setting, *, best: bool
    ) -> Rows | None:
        if measure.metric.unit != MEAN.unit or (mark := measure.extreme(best=best)) is None:
            return None
        regrade = gaps.with_missing_as
        return replace(rows, pred=np.where(gaps.rows, mark, rows.pred) if regrade is None else regrade(mark))

    def output_hashes(self, rows: Rows) -> Iterator[Array]:
        yield from amount_bits(np.zeros(len(rows)), rows.pred)
