"""Items that a judge or a test has already marked."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from trueerror.data.fingerprint import Hashes, amount_bits
from trueerror.data.repeats import repeated_questions
from trueerror.data.request import Request
from trueerror.data.roles import Roles
from trueerror.data.rows import Dataset, Rows, Schema
from trueerror.data.unanswered import Unanswered
from trueerror.errors import InputError
from trueerror.io.column import Column
from trueerror.io.table import Table
from trueerror.results.finding import Finding
from trueerror.scoring.checks import usual_checks
from trueerror.scoring.evidence import Evidence
from trueerror.scoring.metric import Measure, Metric, Setting
from trueerror.scoring.task import Outputs, Remarks, Task
from trueerror.stats.arrays import Array
from trueerror.stats.bins import Bins
from trueerror.tasks.graded.checks import all_zero
from trueerror.tasks.graded.columns import HUMAN, SAMPLES, beside, with_graded_columns
from trueerror.tasks.graded.estimator import FixedTasks, Questions, questions_of
from trueerror.tasks.graded.judge_checks import about_judges, human_marks
from trueerror.tasks.graded.marks import grade_numbers
from trueerror.tasks.graded.metrics import BITS_PER_BYTE, MEAN, PERPLEXITY
from trueerror.tasks.graded.passes import PASS_ALL, PASS_AT, curves
from trueerror.wording import option


def _questions(roles: Roles, findings: list[Finding]) -> Iterator[Questions | None]:
    """Each model's."""
    ids, size = repeated_questions(roles, []), len(roles.columns()[0])
    tasks = next((column for column in roles.by if isinstance(column, FixedTasks)), None)
    shared = Questions(
        size,
        None if ids is None else Bins(size, ids.codes, ids.count),
        None if tasks is None else Bins(size, tasks.ids.codes, len(tasks.ids.distinct)),
    )
    for place, model in enumerate(roles.models.values()):
        human, samples = beside(roles, HUMAN, place), beside(roles, SAMPLES, place)
        if ids is None and tasks is None and human is None and samples is None:
            yield None
            continue
        if human is not None and np.isnan(human.values).all():
            raise InputError(
                f"{human.title} has no marks, so the judge cannot be corrected. Mark some items, which "
                f"`trueerror sample` draws, or leave {option(HUMAN)} out."
            )
        findings += [] if human is None else human.findings
        yield replace(
            shared,
            places=np.arange(size),
            source=model.grades if roles.ids is None else roles.ids,
            has_ids=roles.ids is not None,
            samples=None if samples is None else samples.values,
            human=None if human is None else human.values,
        )


class Graded(Task):
    name = "graded"
    names = ("graded",)
    metrics = (MEAN, PASS_AT, PASS_ALL, PERPLEXITY, BITS_PER_BYTE)
    checks = (*usual_checks(), human_marks, all_zero)
    truth_role = None
    in_contests = True
    usual_metric = "'mean' (the share that is right, for such marks)"

    def not_in_batches(self, request: Request) -> str | None:
        may_repeat = request.ids is not None
        return "grades that share an id are one item, wherever they stand" if may_repeat else None

    def columns(self, request: Request, table: Table | None) -> Request:
        return with_graded_columns(request, table) if self.recognises(request, table) else request

    def rows(self, request: Request, roles: Roles, findings: list[Finding]) -> Outputs:
        schema = Schema(self.name)
        grades = {name: model.grades for name, model in roles.models.items() if model.grades is not None}
        models = zip(grades.items(), _questions(roles, findings), strict=True)
        return Outputs(
            {name: Rows(schema, pred=grade_numbers(own), items=items) for (name, own), items in models}
        )

    def recognises(self, request: Request, table: Table | None) -> bool:
        return any(output.grades is not None for output in request.outputs.values())

    def truth_hashes(self, truth: Column) -> Hashes:
        return Hashes.of_numbers(truth)

    def default_metrics(self, setting: Setting, method: str) -> Sequence[str]:
        return ("mean",)

    def check_metric(self, metric: Metric, dataset: Dataset) -> None:
        if questions_of(next(iter(dataset.models.values()))).human is None:
            return
        if metric is not MEAN:
            raise InputError(
                f"{option(HUMAN)} corrects the metric 'mean' only, and not {metric.name!r}. Leave one out."
            )
        if dataset.dependence is not None:
            raise InputError(
                f"{option(HUMAN)} goes with groups, but not with {option('time')}. Leave one out."
            )

    def remarks(self, evidence: Evidence) -> list[Remarks]:
        return [Remarks(details={**about_judges(evidence), "pass_curves": tuple(curves(evidence))})]

    def filled(
        self, rows: Rows, gaps: Unanswered, measure: Measure, setting: Setting, *, best: bool
    ) -> Rows | None:
        if measure.metric.unit != MEAN.unit or (mark := measure.extreme(best=best)) is None:
            return None
        regrade, items = gaps.with_missing_as, questions_of(rows)
        if items.human is not None:
            filled = 1.0 * gaps.rows if regrade is None else regrade(1.0) - regrade(0.0)
            return replace(rows, items=replace(items, filled=filled, filling=mark))
        return replace(rows, pred=np.where(gaps.rows, mark, rows.pred) if regrade is None else regrade(mark))

    def output_hashes(self, rows: Rows) -> Iterator[Array]:
        yield from amount_bits(np.zeros(len(rows)), rows.pred)
