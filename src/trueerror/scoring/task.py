"""What a task is: all that the scoring path needs to know about what the rows mean."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, ClassVar, NamedTuple, TypedDict

import numpy as np

from trueerror.data.fingerprint import Hashes
from trueerror.data.request import Request
from trueerror.data.roles import Model, Roles
from trueerror.data.rows import Dataset, Rows, Schema
from trueerror.data.unanswered import Unanswered
from trueerror.errors import InputError
from trueerror.io.arrays import as_column
from trueerror.io.column import Column
from trueerror.io.table import Table
from trueerror.results.finding import Finding
from trueerror.results.graded import JudgeCheck, PassCurve, Precision
from trueerror.results.records import Confusion, Curve, DecisionCurve, Density, Reliability
from trueerror.scoring.checks import usual_checks
from trueerror.scoring.evidence import Check, Evidence
from trueerror.scoring.learning import Learning
from trueerror.scoring.metric import Baseline, Measure, Metric, Setting
from trueerror.scoring.samples import Samples
from trueerror.scoring.tally import Sample
from trueerror.stats.arrays import Array
from trueerror.wording import option


class Outputs(NamedTuple):
    """Each model's checked rows, and the threshold at which predictions were cut from scores, if they were."""

    models: dict[str, Rows]
    threshold: float | None = None


class Details(TypedDict, total=False):
    """The fields of a result that only some tasks fill."""

    confusions: tuple[Confusion, ...]
    curves: tuple[Curve, ...]
    reliability: tuple[Reliability, ...]
    densities: tuple[Density, ...]
    decision_curves: tuple[DecisionCurve, ...]
    judges: tuple[JudgeCheck, ...]
    precisions: tuple[Precision, ...]
    pass_curves: tuple[PassCurve, ...]


class Remarks(NamedTuple):
    """What a task adds to a result from its rows: sentences for the summary, their findings, and their charts."""

    sentences: tuple[str, ...] = ()
    findings: tuple[Finding, ...] = ()
    details: Details = {}  # noqa: RUF012 - never changed


class Task(ABC):
    """The methods come in the order in which a call meets them."""

    name: ClassVar[str]
    # What ``task=`` may be to ask for it. The schema of its rows has one of these.
    names: ClassVar[tuple[str, ...]]
    metrics: ClassVar[tuple[Metric, ...]]
    # Names in common use for a metric with an option set.
    shorthands: ClassVar[Mapping[str, str]] = {}
    checks: ClassVar[tuple[Check, ...]] = usual_checks()
    # Which of y_score, pos_label, classes, threshold and costs it takes. The others are refused.
    arguments: ClassVar[frozenset[str]] = frozenset()
    # The role whose usual column names point to its truth, or None where it has no truth.
    truth_role: ClassVar[str | None] = "y_true"
    # What to choose in place of another task's metric.
    usual_metric: ClassVar[str] = "another metric"
    # The metric that gives each row its loss, if it has one of this name and the main one gives none.
    usual_loss: ClassVar[str] = "error_rate"
    # How models are fitted for it, or None where cross-validation cannot take it.
    learning: ClassVar[type[Learning] | None] = None
    # Whether a contest can hold its truth and its entries as columns of a table. See ``cells``.
    in_contests: ClassVar[bool] = False
    # Whether a score depends on classes that no row has, so that a log must be scored on those of its test.
    counts_absent_classes: ClassVar[bool] = False
    # Whether its metrics are settled on the very rows that they score. Each part of a large table is then
    # scored alone, and keeps only its rows' statistics.
    scores_parts_alone: ClassVar[bool] = False

    def not_in_batches(self, request: Request) -> str | None:
        """Why a large table must be read whole, unless its parts can be scored one at a time."""
        return f"the task {self.name!r} needs all the rows at once"

    def recognises(self, request: Request, table: Table | None) -> bool:
        """Whether the shape of the input says that it is this task, where ``task=`` does not."""
        return False

    def columns(self, request: Request, table: Table | None) -> Request:
        """The request with a ``Column`` for any argument that is not one plain value in each row."""
        return request

    def stand_in(self, request: Request, model: Model, rows: int, classes: Sequence[str]) -> Column:
        """A truth that lets a model's output be checked before any label has come."""
        if model.pred is None:
            return as_column(np.zeros(rows), "y_true")
        return replace(model.pred, name="y_true", named=False)

    def pending(self, truth: Column, classes: frozenset[str]) -> Array | None:
        """The rows of a log that still wait for their truth."""
        return truth.missing(classes)

    @abstractmethod
    def rows(self, request: Request, roles: Roles, findings: list[Finding]) -> Outputs:
        """Check the values once, so that later code can trust them."""

    @abstractmethod
    def truth_hashes(self, truth: Column) -> Hashes:
        """For the fingerprint of the test set. Stored files hold it, so it never changes."""

    def cost_matrix(self, costs: Any, schema: Schema) -> Array:
        raise InputError(
            f"{option('costs')} prices wrong classes, but the task is {schema.task}. Leave it out."
        )

    @abstractmethod
    def default_metrics(self, setting: Setting, method: str) -> Sequence[str]:
        """The main one first."""

    def class_metrics(self, setting: Setting) -> Sequence[Metric]:
        """Those of the table per class, which are scored with each class as the positive one."""
        return ()

    def check_metric(self, metric: Metric, dataset: Dataset) -> None:  # noqa: B027 - most tasks have no need
        """Refuse one of its metrics that this data cannot give."""

    def filled(
        self, rows: Rows, gaps: Unanswered, measure: Measure, setting: Setting, *, best: bool
    ) -> Rows | None:
        """The rows with the worst or the best possible output in the gaps, or None if the metric has none.

        This is what ``missing="wrong"`` and a gate's worst case score. It is also asked with no rows at all.
        """
        return None

    def baselines(self, measure: Measure, seen: Sample, setting: Setting) -> Sequence[Baseline]:
        """Learned from the truth in ``seen``. The strongest is the one to beat."""
        return ()

    def remarks(self, evidence: Evidence) -> Sequence[Remarks]:
        return ()

    def details(self, samples: Samples, measures: Sequence[Measure], setting: Setting) -> Details:
        return {}

    def right_answers(self, truth: Column) -> Column:
        """The predictions of a perfect model."""
        return truth

    def check_entry(self, entry: Model, classes: Sequence[str]) -> None:  # noqa: B027 - most tasks have no need
        """Refuse what would do for a model of one's own, but not for a team's entry in a contest."""

    def cells(self, rows: Rows, *, of_truth: bool) -> Any:
        """The checked truth or predictions as a contest stores them, free of the spellings of a file."""
        return rows.truth if of_truth else rows.pred

    @abstractmethod
    def output_hashes(self, rows: Rows) -> Iterator[Array]:
        """For a ledger: the truth and then each column of output, as 64 bits a row. These never change either."""
