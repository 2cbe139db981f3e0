"""Binary and multiclass classification."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, ClassVar

import numpy as np

from trueerror.data.class_names import given_classes
from trueerror.data.fingerprint import Hashes, number_bits, text_word
from trueerror.data.request import Request
from trueerror.data.roles import Model, Roles
from trueerror.data.rows import Dataset, Rows, Schema
from trueerror.data.unanswered import Unanswered
from trueerror.errors import InputError
from trueerror.io.arrays import as_column
from trueerror.io.column import Column
from trueerror.io.labels import likeness
from trueerror.results.finding import Finding
from trueerror.scoring.checks import usual_checks
from trueerror.scoring.evidence import Evidence
from trueerror.scoring.metric import Baseline, Measure, Metric, Setting
from trueerror.scoring.samples import Samples
from trueerror.scoring.tally import Sample
from trueerror.scoring.task import Details, Outputs, Remarks, Task
from trueerror.stats.arrays import Array
from trueerror.tasks.classification import cost, counts, probability, ranking, tables
from trueerror.tasks.classification.baselines import constant_classes
from trueerror.tasks.classification.calibration import metrics as calibration
from trueerror.tasks.classification.calibration.in_words import miscalibration
from trueerror.tasks.classification.checks import CLASS_CHECKS
from trueerror.tasks.classification.decisions import likelihood_ratios, net_benefit, operating_points
from trueerror.tasks.classification.decisions.decision_curve import usefulness
from trueerror.tasks.classification.diagrams import diagrams
from trueerror.tasks.classification.entries import check_entry
from trueerror.tasks.classification.learning import LearningClasses
from trueerror.tasks.classification.ordered import WEIGHTED_KAPPA
from trueerror.tasks.classification.rows import class_rows
from trueerror.tasks.classification.unanswered import with_answers
from trueerror.wording import listed, option

# The default metrics from predictions, and ahead of those from scores.
_OF_PREDICTIONS = {
    "binary": ("balanced_accuracy", "accuracy", "precision", "recall", "specificity", "f1", "mcc"),
    "multiclass": ("balanced_accuracy", "accuracy", "macro_f1", "mcc"),
}
_OF_SCORES = {
    "binary": ("roc_auc", "average_precision", "log_loss", "brier"),
    "multiclass": ("roc_auc", "log_loss"),
}


class Classification(Task):
    name = "classification"
    names = ("binary", "multiclass")
    metrics = (
        counts.ACCURACY,
        counts.ERROR_RATE,
        tables.BALANCED_ACCURACY,
        counts.PRECISION,
        counts.RECALL,
        counts.SPECIFICITY,
        counts.FPR,
        counts.FNR,
        counts.NPV,
        counts.F1,
        counts.FBETA,
        counts.JACCARD,
        tables.MCC,
        tables.KAPPA,
        cost.COST,
        *tables.AVERAGES,
        ranking.ROC_AUC,
        ranking.AVERAGE_PRECISION,
        ranking.TOP_K_ACCURACY,
        probability.LOG_LOSS,
        probability.BRIER,
        probability.D2_LOG_LOSS,
        probability.D2_BRIER,
        *calibration.METRICS,
        net_benefit.NET_BENEFIT,
        *operating_points.METRICS,
        *likelihood_ratios.METRICS,
        WEIGHTED_KAPPA,
    )
    shorthands: ClassVar[Mapping[str, str]] = {
        "roc_auc_ovo": "roc_auc:multi_class=ovo",
        "roc_auc_ovr_weighted": "roc_auc:average=weighted",
        "roc_auc_ovo_weighted": "roc_auc:multi_class=ovo,average=weighted",
        "f2": "fbeta:beta=2",
    }
    checks = (*usual_checks(), *CLASS_CHECKS)
    arguments = frozenset(["y_score", "pos_label", "classes", "threshold", "costs"])
    learning = LearningClasses
    in_contests = True

    def not_in_batches(self, request: Request) -> None:
        return None

    def stand_in(self, request: Request, model: Model, rows: int, classes: Sequence[str]) -> Column:
        if model.pred is not None and not model.scores:
            return super().stand_in(request, model, rows, classes)
        names = list(given_classes(request.classes) or classes) or list(
            map(str, range(max(len(model.scores), 2)))
        )
        return as_column(names, "y_true").take(np.arange(rows) % len(names))

    def rows(self, request: Request, roles: Roles, findings: list[Finding]) -> Outputs:
        assert roles.truth is not None
        return class_rows(request, roles, roles.truth, findings)

    def truth_hashes(self, truth: Column) -> Hashes:
        return Hashes.of_classes(truth)

    def cost_matrix(self, costs: Any, schema: Schema) -> Array:
        return cost.cost_matrix(costs, schema)

    def default_metrics(self, setting: Setting, method: str) -> list[str]:
        schema, models = setting.dataset.schema, list(setting.dataset.models.values())
        names = ["cost"] if setting.costs is not None else []
        names += ["accuracy"] if method.startswith("mcnemar") else []
        names += _OF_SCORES[schema.task] if len(models[0].score) else ()
        if any(len(model.pred) for model in models):
            names += _OF_PREDICTIONS[schema.task]
            if schema.task == "multiclass" and schema.positive is not None:
                names += ("precision", "recall", "specificity", "f1")
        return names

    def class_metrics(self, setting: Setting) -> list[Metric]:
        rows = next(iter(setting.dataset.models.values()))
        metrics = [counts.PRECISION, counts.RECALL, counts.F1] if len(rows.pred) else []
        return [*metrics, ranking.ROC_AUC] if rows.score.ndim == 2 else metrics

    def check_metric(self, metric: Metric, dataset: Dataset) -> None:
        schema, rows = dataset.schema, next(iter(dataset.models.values()))
        if metric.needs in ("scores", "probabilities") and not len(rows.score):
            raise InputError(
                f"The metric {metric.name!r} needs the model's {metric.needs}, not its predicted classes. "
                f"Give them with {option('y_score')}."
            )
        if metric.of_one_class and schema.positive is None:
            macro = f"macro_{metric.name}"
            average = f"ask for {macro!r}, or " if any(own.name == macro for own in self.metrics) else ""
            raise InputError(
                f"The metric {metric.name!r} is about one class, but there are {len(schema.classes):,} "
                f"({listed(schema.classes)}). To go on, {average}name the class with {option('pos_label')}."
            )

    def filled(
        self, rows: Rows, gaps: Unanswered, measure: Measure, setting: Setting, *, best: bool
    ) -> Rows | None:
        if measure.metric.needs in ("scores", "probabilities") and measure.extreme(best=best) is None:
            return None
        return with_answers(rows, gaps.rows, setting.costs, right=best)

    def baselines(self, measure: Measure, seen: Sample, setting: Setting) -> list[Baseline]:
        if measure.metric is net_benefit.NET_BENEFIT:
            return list(net_benefit.WITHOUT_A_MODEL)
        return constant_classes(measure, seen, setting.costs)

    def remarks(self, evidence: Evidence) -> list[Remarks]:
        return [miscalibration(evidence), usefulness(evidence)]

    def details(self, samples: Samples, measures: Sequence[Measure], setting: Setting) -> Details:
        return diagrams(*samples.for_charts(measures), setting)

    def check_entry(self, entry: Model, classes: Sequence[str]) -> None:
        check_entry(entry, classes)

    def cells(self, rows: Rows, *, of_truth: bool) -> Any:
        import polars as pl

        return pl.Series(rows.schema.classes).gather(rows.truth if of_truth else rows.pred)

    def output_hashes(self, rows: Rows) -> Iterator[Array]:
        names = np.array([text_word(likeness(name)) for name in rows.schema.classes], np.uint64)
        yield from (names[codes] for codes in (rows.truth, rows.pred) if len(codes))
        scores = [rows.score[:, code] for code in np.argsort(names)] if rows.score.ndim == 2 else [rows.score]
        yield from (number_bits(column) for column in scores if len(column))
