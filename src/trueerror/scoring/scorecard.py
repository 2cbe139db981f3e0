"""The one scoring path: checked rows in; every estimate, difference and finding out."""

from __future__ import annotations

import hashlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from trueerror.data.rows import Dataset
from trueerror.results.evaluation import Scores
from trueerror.results.records import DataInfo, Difference, Estimate
from trueerror.scoring.baselines import Baselines
from trueerror.scoring.differences import differences, gaps
from trueerror.scoring.domain import with_row_named
from trueerror.scoring.evidence import Evidence
from trueerror.scoring.metric import Measure, Setting
from trueerror.scoring.options import Options
from trueerror.scoring.samples import Samples
from trueerror.scoring.score import Score, SliceLabels, score
from trueerror.scoring.task import Task
from trueerror.stats.intervals.paired import Gap
from trueerror.stats.layout import Layout


class Lines(NamedTuple):
    """What one metric adds to a result."""

    estimates: list[Estimate]
    differences: list[Difference]
    gap: Gap | None = None


@dataclass(frozen=True)
class Scorecard:
    """Scores every model, and the differences of ``pairs`` (model, versus)."""

    task: Task
    setting: Setting
    measures: Sequence[Measure]
    options: Options
    pairs: Sequence[tuple[str, str]] = ()
    # The model to beat, and a gap too small to matter.
    baseline: str | None = None
    margin: float | None = None
    # The metrics for the table per class.
    class_measures: Sequence[Measure] = ()
    # Gives the rows to tally. Those of a table in parts are not the dataset's own.
    samples: Callable[..., Samples] = field(default_factory=lambda: Samples.of)

    # An undefined score is a NaN that is reported with its reason, so NumPy need not warn of one.
    @np.errstate(all="ignore")
    def scores(self) -> Scores:
        """A result that lacks only its summary."""
        dataset, level, main = self.setting.dataset, self.options.level, self.measures[0]
        paired_with_baseline = main.metric.needs == "scores" and main.metric.chance is None
        whole = self.samples(dataset, aligned=bool(self.pairs) or paired_with_baseline)
        scores = [
            {name: with_row_named(own, dataset) for name, own in self._scored(measure, whole).items()}
            for measure in self.measures
        ]
        lines = [self._lines(own) for own in scores]
        overall_gaps = [own.gap for own in lines]

        trivial = Baselines(self.task, whole, self.setting, self.options)
        baselines = [trivial.scores(measure) for measure in self.measures]
        strongest = list(baselines[0].items())[:1]
        versus = tuple(line for name, found in strongest for line in trivial.versus(scores[0], name, found))

        lines += self._of_classes(whole)
        slice_units, of_slices = self._of_slices()
        lines += of_slices

        evidence = Evidence(
            self.setting, whole, self.measures, scores, overall_gaps, versus, slice_units, self.options
        )
        findings = (
            *dataset.findings,
            *(finding for measure in self.measures for finding in measure.rule.findings),
            *(finding for check in self.task.checks for finding in check(evidence)),
        )
        return Scores(
            summary="",
            estimates=tuple(line for own in lines for line in own.estimates),
            baselines=tuple(
                e for found in baselines for n, s in found.items() for e in s.estimates(n, level)
            ),
            differences=tuple(line for own in lines for line in own.differences),
            findings=tuple(dict.fromkeys(findings)),
            metrics=tuple({m.name: m.described() for m in (*self.measures, *self.class_measures)}.values()),
            data=describe(dataset, whole.layout),
            settings=self._settings(),
            versus_baseline=versus,
            **self.task.details(whole, self.measures, self.setting),
        )

    def _scored(self, measure: Measure, samples: Samples) -> dict[str, Score]:
        own = samples.for_measure(measure, self.options)
        return {name: score(measure, sample, self.options) for name, sample in own.items()}

    def _lines(
        self, scores: dict[str, Score], slices: SliceLabels = (None,), class_: str | None = None
    ) -> Lines:
        level, measure = self.options.level, next(iter(scores.values())).measure
        estimates = [
            e for name, found in scores.items() for e in found.estimates(name, level, slices, class_)
        ]
        if not self.pairs:
            return Lines(estimates, [])
        places = {name: place for place, name in enumerate(scores)}
        first, second = np.array([[places[name] for name in pair] for pair in self.pairs]).T
        gap = gaps(list(scores.values()), first, second, self.options)
        # A margin is in the main metric's unit, and means nothing in another.
        margin = self.margin if measure.metric.unit == self.measures[0].metric.unit else None
        found = differences(
            gap, self.pairs, measure.name, measure.metric.direction, level,
            margin=margin, slices=slices, class_=class_,
        )  # fmt: skip
        return Lines(estimates, list(found), gap)

    def _of_classes(self, whole: Samples) -> Iterator[Lines]:
        for code, name in enumerate(self.setting.dataset.schema.classes if self.class_measures else ()):
            samples = whole.of_class(code)
            yield from (self._lines(self._scored(m, samples), class_=name) for m in self.class_measures)

    def _of_slices(self) -> tuple[list[float], list[Lines]]:
        """How many units each slice has, and its scores."""
        dataset = self.setting.dataset
        if dataset.slices is None:
            return [], []
        sliced = self.samples(dataset, sliced=True, aligned=bool(self.pairs))
        lines = [self._lines(self._scored(m, sliced), dataset.slices.labels) for m in self.measures]
        return sliced.layout.units.tolist(), lines

    def _settings(self) -> dict[str, Any]:
        costs, schema = self.setting.costs, self.setting.dataset.schema
        cuts = dict(zip(schema.classes, schema.thresholds, strict=False))
        return {
            "level": self.options.level,
            "method": self.options.method,
            "random_state": self.options.random_state,
            "threshold": self.setting.dataset.threshold,
            "costs": None if costs is None else costs.tolist(),
            **({"thresholds": cuts} if cuts else {}),
        }


def describe(dataset: Dataset, layout: Layout | None = None) -> DataInfo:
    layout = layout or Samples.of(dataset).layout
    schema, groups = dataset.schema, dataset.groups
    return DataInfo(
        task=schema.task,
        rows=int(layout.rows[0]),
        groups=None if groups is None else groups.count,
        classes=schema.classes,
        positive=None if schema.positive is None else schema.classes[schema.positive],
        truth_name=dataset.truth_name,
        groups_name=None if groups is None else groups.name,
        weights_name=dataset.weights_name,
        fingerprint=dataset.fingerprint,
        design_fingerprint=_design_fingerprint(layout),
        class_noun=schema.class_noun,
    )


def _design_fingerprint(layout: Layout) -> str | None:
    """Of the groups' sizes, in any order, and of how uneven the weights are."""
    parts = []
    if layout.groups is not None:
        sizes = layout.groups.sum(1.0 if layout.counts is None else layout.counts)
        parts.append(np.sort(sizes.round().astype("<i8")).tobytes())
    if layout.weights is not None:
        parts.append(f"{layout.effective_rows()[0]:.6g}".encode())
    return hashlib.sha256(b"|".join(parts)).hexdigest()[:16] if parts else None
