"""Multi-label classification. The row is the unit."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from trueerror.data.fingerprint import Hashes
from trueerror.data.request import Request
from trueerror.data.roles import Model, Roles
from trueerror.data.rows import Dataset, Rows
from trueerror.data.unanswered import Unanswered
from trueerror.errors import InputError
from trueerror.io.column import Column
from trueerror.io.table import Table
from trueerror.results.finding import Finding
from trueerror.scoring.checks import usual_checks
from trueerror.scoring.metric import Baseline, Measure, Metric, Setting
from trueerror.scoring.tally import Sample
from trueerror.scoring.task import Outputs, Task
from trueerror.stats.arrays import Array
from trueerror.tasks.multilabel import hashes, sparse
from trueerror.tasks.multilabel.baselines import constant_labels
from trueerror.tasks.multilabel.checks import LABEL_CHECKS
from trueerror.tasks.multilabel.inputs.reading import with_label_columns
from trueerror.tasks.multilabel.inputs.recognition import is_multilabel
from trueerror.tasks.multilabel.learning import LearningLabels
from trueerror.tasks.multilabel.metrics import LABEL_COUNTS, LABEL_RANKS, METRICS
from trueerror.tasks.multilabel.rows import NAME, label_column, label_rows, with_answers
from trueerror.tasks.multilabel.sets import sets_of
from trueerror.wording import option


class Multilabel(Task):
    name = NAME
    names = (NAME,)
    metrics = METRICS
    checks = (*usual_checks(), *LABEL_CHECKS)
    arguments = frozenset(["y_score", "classes", "threshold"])
    learning = LearningLabels
    in_contests = counts_absent_classes = True
    usual_metric = "an average over the labels, such as macro_f1 or micro_f1"

    def recognises(self, request: Request, table: Table | None) -> bool:
        return is_multilabel(request, table)

    def columns(self, request: Request, table: Table | None) -> Request:
        return with_label_columns(request, table)

    def stand_in(self, request: Request, model: Model, rows: int, classes: Sequence[str]) -> Column:
        output = label_column(model.scores[0] if model.pred is None else model.pred)
        no_labels = sparse.marked(np.zeros(0, int), np.zeros(rows + 1, int), output.width)
        return replace(output, name="y_true", named=False, values=no_labels, blanks=None)

    def pending(self, truth: Column, classes: frozenset[str]) -> Array | None:
        """In a log a blank cell is a label yet to come, and only [] says that there is none."""
        gaps = [own for own in (truth.missing(), label_column(truth).blanks) if own is not None]
        return np.logical_or.reduce(gaps) if gaps else None

    def rows(self, request: Request, roles: Roles, findings: list[Finding]) -> Outputs:
        return label_rows(request, roles, findings)

    def truth_hashes(self, truth: Column) -> Hashes:
        return hashes.truth_hashes(label_column(truth))

    def default_metrics(self, setting: Setting, method: str) -> list[str]:
        rows = next(iter(setting.dataset.models.values()))
        sets, names = sets_of(rows), ["accuracy"] if method.startswith("mcnemar") else []
        if sets.pred is not None or not len(rows.score):
            # It scores a row that rightly has no label as 0, so it misleads where there are any.
            of_rows = ["samples_f1"] if np.diff(sets.truth.indptr).all() else []
            names += ["macro_f1", "micro_f1", *of_rows, "accuracy", "hamming_loss"]
        ranked = ["roc_auc", "average_precision"] if len(rows.score) else []
        return ranked + names if setting.scores_only and not method.startswith("mcnemar") else names + ranked

    def class_metrics(self, setting: Setting) -> list[Metric]:
        rows = next(iter(setting.dataset.models.values()))
        return [
            *(() if sets_of(rows).pred is None else LABEL_COUNTS),
            *(LABEL_RANKS if len(rows.score) else ()),
        ]

    def check_metric(self, metric: Metric, dataset: Dataset) -> None:
        models = dataset.models.values()
        if metric.needs == "labels" and any(sets_of(rows).pred is None for rows in models):
            raise InputError(
                f"The metric {metric.name!r} needs predicted labels, but the scores are not probabilities. Say where "
                f"to cut them with {option('threshold')}, which for logits is usually 0."
            )
        if metric.needs == "scores" and not all(len(rows.score) for rows in models):
            raise InputError(
                f"The metric {metric.name!r} needs a score for each label of each row. Give them with "
                f"{option('y_score')}; if they are sparse, for up to {sparse.MOST_DENSE_CELLS:,} rows times labels."
            )

    def filled(
        self, rows: Rows, gaps: Unanswered, measure: Measure, setting: Setting, *, best: bool
    ) -> Rows | None:
        return with_answers(rows, gaps.rows, right=best)

    def baselines(self, measure: Measure, seen: Sample, setting: Setting) -> list[Baseline]:
        return [constant_labels(measure, seen)]

    def cells(self, rows: Rows, *, of_truth: bool) -> Any:
        sets = sets_of(rows)
        return sparse.as_lists(sets.truth if of_truth else sets.pred, rows.schema.classes)

    def output_hashes(self, rows: Rows) -> Iterator[Array]:
        return hashes.output_hashes(rows)
