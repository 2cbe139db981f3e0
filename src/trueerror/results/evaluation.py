"""The result of scoring one model."""

from __future__ import annotations

from dataclasses import dataclass
from typing import ClassVar

from trueerror.results.base import ByMetric, Result, WithRows
from trueerror.results.breakdown import Change, SliceGap, SliceTest, much_worse
from trueerror.results.graded import JudgeCheck, PassCurve, Precision, judge_sentence
from trueerror.results.records import (
    Confusion,
    Curve,
    DecisionCurve,
    Density,
    Difference,
    Estimate,
    Reliability,
    Verdict,
)
from trueerror.results.runs import AcrossRuns, runs_sentence
from trueerror.results.series import OverTime
from trueerror.results.sites import AcrossSites, sites_sentence
from trueerror.results.verdicts import evaluation_summary
from trueerror.typing import Label, MetricLike, SliceLike

# The fields of Scores whose lines each belong to one model.
PER_MODEL = (
    "estimates",
    "versus_baseline",
    "confusions",
    "curves",
    "reliability",
    "densities",
    "decision_curves",
    "judges",
    "pass_curves",
    "runs",
    "sites",
    "over_time",
    "slice_tests",
    "slice_gaps",
)


@dataclass(frozen=True, kw_only=True, repr=False)
class Scores(WithRows):
    """What is known of each model on one test set."""

    # Each model minus the trivial baseline, on the main metric.
    versus_baseline: tuple[Difference, ...] = ()
    confusions: tuple[Confusion, ...] = ()
    curves: tuple[Curve, ...] = ()
    reliability: tuple[Reliability, ...] = ()
    densities: tuple[Density, ...] = ()
    decision_curves: tuple[DecisionCurve, ...] = ()
    # With human=, each model's judge against people, and what limits each corrected mean and gap.
    judges: tuple[JudgeCheck, ...] = ()
    precisions: tuple[Precision, ...] = ()
    pass_curves: tuple[PassCurve, ...] = ()
    # With runs=, how each method's runs differ.
    runs: tuple[AcrossRuns, ...] = ()
    # With sites=, each score at the typical site, and each gap there.
    sites: tuple[AcrossSites, ...] = ()
    site_differences: tuple[Difference, ...] = ()
    # With time=, each model's main metric in windows, and its effective number of rows.
    over_time: tuple[OverTime, ...] = ()
    # With by=, whether the slices differ, and each one's gap to the rest.
    slice_tests: tuple[SliceTest, ...] = ()
    slice_gaps: tuple[SliceGap, ...] = ()
    # In a comparison, the rows that each model fixed and broke, against the baseline or else the first.
    changes: tuple[Change, ...] = ()


def summary_of(result: Scores) -> str:
    """The verdict on a single model or method."""
    main, unit = result.metrics[0], "row" if result.data is None or result.data.groups is None else "group"
    lines = [
        evaluation_summary(main, result.estimates, result.baselines, result.versus_baseline),
        *map(judge_sentence, result.judges),
        *(runs_sentence(own, unit) for own in result.runs if own.metric == main.name),
        *(sites_sentence(own, main.title) for own in result.sites if own.metric == main.name),
        much_worse(result.slice_gaps, result.metrics),
    ]
    return "\n".join(filter(None, lines))


@dataclass(frozen=True, kw_only=True, repr=False)
class Evaluation(Scores, ByMetric):
    """One model's scores. ``result["f1"]`` is an Estimate over all the rows, and looping gives the metrics.

    >>> import trueerror as te
    >>> result = te.evaluate([1, 0, 1, 1, 0] * 20, [1, 0, 0, 1, 0] * 20, metrics=["recall", "f1"])
    >>> {name: str(result[name]) for name in result}
    {'recall': '0.67 [0.54, 0.77]', 'f1': '0.80 [0.70, 0.87]'}
    """

    kind: ClassVar[str] = "evaluation"

    def estimate(
        self, metric: MetricLike | None = None, *, slice: SliceLike | None = None, class_: Label | None = None
    ) -> Estimate:
        """The main or named score, over all the rows, in one slice or of one class.

        Args:
            metric: A metric's name, alias or function. By default, the main one.
            slice: One slice of ``by``, as ``{"site": "A"}`` or just ``"A"``.
            class_: One class, for a score that is given per class.

        >>> import trueerror as te
        >>> result = te.evaluate([1, 0, 1, 0] * 20, [1, 0, 0, 0] * 20, by=["A", "A", "B", "B"] * 20)
        >>> result.estimate("accuracy", slice="B").value, result.estimate("recall", class_=0).value
        (0.5, 1.0)
        """
        return self._lines(self.estimates, metric, slice, class_)[0]

    @property
    def verdict(self) -> Verdict | None:
        """The model against the trivial baseline on the main metric. Grades have no baseline."""
        return self.versus_baseline[0].verdict if self.versus_baseline else None


@dataclass(frozen=True, kw_only=True, repr=False)
class Counts(Result):
    """The interval for a count of successes, as the ``interval`` command saves it."""

    kind: ClassVar[str] = "interval"
