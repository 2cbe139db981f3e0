"""The test result that a model in use is held to, and the settings that come with it."""

from __future__ import annotations

import math
import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.special import ndtri

from trueerror.data.request import Request
from trueerror.errors import InputError
from trueerror.io.labels import in_order, likeness
from trueerror.results.base import Result
from trueerror.results.comparison import Comparison
from trueerror.results.evaluation import Counts, Evaluation
from trueerror.results.records import DataInfo, Estimate
from trueerror.results.storage import load
from trueerror.scoring.metric import Measure, Setting
from trueerror.tasks import catalog
from trueerror.tasks.registry import task_named
from trueerror.wording import listed, option

# The metric's name in an interval from counts, which could be of any share.
_ANY_SHARE = "proportion"


@dataclass(frozen=True)
class ReferenceResult:
    """A saved evaluation, or only one estimate."""

    first: Estimate
    result: Evaluation | None = None

    @classmethod
    def of(cls, against: Any, names: Sequence[Any]) -> ReferenceResult:
        """``names`` are the log's output columns, which say whose scores to take from a comparison."""
        against = load(against) if isinstance(against, str | os.PathLike) else against
        against = (
            getattr(against, "test", against) if getattr(against, "kind", "") == "selection" else against
        )
        if isinstance(against, Comparison) and against.kind == Comparison.kind:
            model = next((name for name in names if isinstance(name, str) and name in against.models), None)
            if model is None:
                raise InputError(
                    f"{option('against')} compares {listed(against.models)}, and the log's column is named after "
                    "none of them. Give the evaluation of the one model in use."
                )
            against = against[model]
        if isinstance(against, Evaluation):
            return cls(against.estimate(), against)
        if isinstance(against, Counts | Estimate):
            return cls(against.estimates[0] if isinstance(against, Counts) else against)
        what = f"a result of kind {against.kind!r}" if isinstance(against, Result) else f"{against!r:.60}"
        raise InputError(
            f"{option('against')} should be the model's evaluation on its test set, or the path of one, but is "
            f"{what}. Save one with: trueerror evaluate test.csv --out test.json"
        )

    @property
    def data(self) -> DataInfo | None:
        return None if self.result is None else self.result.data

    def metrics(self, asked: Any) -> list[catalog.Wanted]:
        if asked is not None:
            return catalog.parse(asked)
        if self.first.metric == _ANY_SHARE:
            raise InputError(
                f"An interval from counts does not say what was counted. Give {option('metrics')}."
            )
        try:
            return catalog.parse(self.first.metric)
        except InputError:
            raise InputError(
                f"The test's main metric, {self.first.metric!r}, is not a built-in one. Pass its function, or name "
                f"another of the test's metrics, with {option('metrics')}."
            ) from None

    def costs(self, given: Any) -> Any:
        return self._setting("costs") if given is None else given

    def completed(self, request: Request) -> Request:
        """The request with the test's settings wherever it has none of its own."""
        data, output = self.data, request.outputs[None]
        if data is None:
            return request
        # The columns of scores and costs follow the test's classes, of which a young log may lack some.
        ordered = output.y_score is not None or self._setting("costs") is not None
        fixed = ordered and (len(data.classes) > 2 or list(data.classes) != in_order(data.classes))
        fixed = fixed or task_named(data.task).counts_absent_classes
        cuts = self._setting("thresholds") or self._setting("threshold")
        inherited: dict[str, Any] = {
            "task": data.task,
            "pos_label": data.positive,
            "classes": list(data.classes) if fixed else None,
            "threshold": cuts if output.y_pred is None else None,
        }
        return replace(request, **{k: v for k, v in inherited.items() if getattr(request, k) is None})

    def score(self, measure: Measure, setting: Setting, has_labels: bool) -> Estimate:
        """The test's score on this metric, if the log is scored in the same way."""
        if self.result is None:
            found = self.first if self.first.metric in (measure.name, _ANY_SHARE) else None
        else:
            found = self.result[measure.name] if measure.name in self.result else None  # noqa: SIM401
        if found is None:
            has = [self.first.metric] if self.result is None else [info.name for info in self.result.metrics]
            raise InputError(
                f"The test result has no {measure.name}, only {listed(has, 20)}. Watch one of those, or evaluate "
                f"the test set again with {option('metrics')} {measure.name}."
            )
        if not all(measure.metric.merit(limit) > -math.inf for limit in (found.low, found.high)):
            why = found.undefined_because or "its interval has no end"
            raise InputError(f"The test's {measure.title} sets no bar, as {why}. Watch another metric.")
        self._check_alike(measure, setting, found.metric, has_labels)
        return replace(found, metric=measure.name)

    def _check_alike(self, measure: Measure, setting: Setting, name: str, has_labels: bool) -> None:
        if self.result is None or self.data is None:
            return
        dataset, schema = setting.dataset, setting.dataset.schema
        info = next(info for info in self.result.metrics if info.name == name)
        positive = None if schema.positive is None else schema.classes[schema.positive]
        if positive and self.data.positive and positive not in self.data.classes:
            # True is the test's class 1, and Yes its class yes.
            positive = self.data.positive if likeness(positive) == likeness(self.data.positive) else positive
        costs = None if setting.costs is None else setting.costs.tolist()
        cuts = dict(zip(schema.classes, schema.thresholds, strict=False))
        pairs = {
            "positive class": (self.data.positive, positive) if measure.metric.of_one_class else (),
            "threshold": (
                self._setting("thresholds") or self._setting("threshold"),
                cuts or dataset.threshold,
            )
            if measure.metric.needs == "labels"
            else (),
            "costs": (self._setting("costs"), costs) if measure.metric.unit == "cost" else (),
            # A text metric's settings go by the references, so they are unknown until some have come.
            "settings of the metric": _without_version(info.signature, measure.rule.signature)
            if has_labels
            else (),
            "metric's ideal value": (info.ideal, measure.metric.ideal),
            "metric's direction, or whether higher is better": (
                info.higher_is_better,
                measure.metric.higher_is_better,
            ),
        }
        for title, pair in pairs.items():
            if pair and None not in pair and pair[0] != pair[1]:
                raise InputError(
                    f"The log and the test differ in the {title} ({pair[1]} against {pair[0]}), so their scores "
                    "cannot be compared. Score both in the same way."
                )

    def _setting(self, name: str) -> Any:
        return None if self.result is None else self.result.settings.get(name)


def at_level(score: Estimate, tail: float) -> tuple[float, float]:
    """The score's limits, stretched to this level if need be. Those that a ledger has widened stay so."""
    stretch = np.maximum(ndtri(tail) / ndtri((1 + score.level) / 2), 1.0)
    return score.value - stretch * (score.value - score.low), score.value + stretch * (
        score.high - score.value
    )


def _without_version(*signatures: str) -> tuple[str, ...]:
    """A test that an earlier release scored is still the same test."""
    return tuple(signature.partition("|trueerror:")[0] for signature in signatures)
