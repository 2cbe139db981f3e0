"""What a call asks of its data."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from trueerror.data.rows import Dataset
from trueerror.data.runs import Patterns, methods_of
from trueerror.errors import InputError
from trueerror.scoring.metric import Setting
from trueerror.scoring.options import Options
from trueerror.scoring.scorecard import Scorecard
from trueerror.scoring.standings import pairs_of
from trueerror.scoring.usage import usage_measures
from trueerror.tasks import catalog
from trueerror.tasks.registry import task_named
from trueerror.wording import listed, option

# The table per class is left out past this many lines, counting each model's, or this many pairs.
MOST_CLASS_LINES, MOST_CLASS_PAIRS = 1000, 10


@dataclass(frozen=True)
class Question:
    """With nothing ``wanted``, the task's default metrics and a table per class."""

    wanted: Sequence[catalog.Wanted]
    options: Options
    costs: Any = None
    # Whether the user gave scores alone, with neither predicted classes nor a threshold.
    scores_only: bool = False
    # Whether to test every pair of models, the one to beat, and a gap too small to matter.
    compares: bool = False
    baseline: str | None = None
    margin: float | None = None
    runs: Patterns = field(default_factory=dict)

    def setting(self, dataset: Dataset) -> Setting:
        task = task_named(dataset.schema.task)
        return Setting(
            dataset,
            None if self.costs is None else task.cost_matrix(self.costs, dataset.schema),
            self.scores_only,
        )

    def scorecard(self, dataset: Dataset) -> Scorecard:
        runs = methods_of(self.runs, list(dataset.models))
        if len(runs) > 1 and not self.compares:
            raise InputError(
                f"evaluate scores one method, but {option('runs')} leaves {listed(runs)}. To score several, use "
                "compare."
            )
        pairs = pairs_of(tuple(runs or dataset.models), self.baseline) if self.compares else []
        task, setting, wanted = task_named(dataset.schema.task), self.setting(dataset), self.wanted
        if not wanted:
            wanted = catalog.parse(dataset.metrics or task.default_metrics(setting, self.options.method))
        elif self.costs is not None:
            # Costs that were given are always reported, whatever else is asked for.
            wanted = [*wanted, *catalog.parse("cost")]
        measures = catalog.settle(wanted, setting)
        measures += usage_measures(setting, measures)
        fits = (
            len(dataset.schema.classes) * len(dataset.models) <= MOST_CLASS_LINES
            and len(pairs) <= MOST_CLASS_PAIRS
        )
        if not self.wanted:
            per_class = [metric.measure(setting) for metric in task.class_metrics(setting)]
        else:
            per_class = [own for own in measures if own.metric.by_class and dataset.schema.positive is None]
        return Scorecard(
            task, setting, measures, self.options, pairs, self.baseline, self.margin, per_class if fits else [],
            runs=runs, compares=self.compares,
        )  # fmt: skip
