"""The one scoring path: checked rows in; every estimate, difference and finding out."""

from __future__ import annotations

import hashlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np

from trueerror.data.rows import Dataset
from trueerror.data.sites import whole_group_note, with_whole_groups_opened
from trueerror.data.usage import USAGE
from trueerror.results.breakdown import SliceGap, SliceTest
from trueerror.results.evaluation import Scores
from trueerror.results.finding import Finding
from trueerror.results.records import DataInfo, Difference, Estimate
from trueerror.results.sites import AcrossSites
from trueerror.scoring.baselines import Baselines
from trueerror.scoring.differences import differences, gaps
from trueerror.scoring.evidence import Evidence, Parts
from trueerror.scoring.losses import changes
from trueerror.scoring.metric import Measure, Setting
from trueerror.scoring.options import Options
from trueerror.scoring.over_time import over_time
from trueerror.scoring.runs.estimator import Runs, by_method
from trueerror.scoring.runs.spread import across_runs, drawn_runs, of_drawn_runs
from trueerror.scoring.samples import Samples
from trueerror.scoring.score import Score, SliceLabels, score
from trueerror.scoring.sites.typical import AtSites, across_sites, typical_gaps
from trueerror.scoring.sites.verdict import about_sites
from trueerror.scoring.slice_gaps import MOST_LINES, Sliced, slice_gaps
from trueerror.scoring.task import Task
from trueerror.scoring.threads import whole_scores
from trueerror.stats.intervals.paired import Gap
from trueerror.stats.layout import Layout
from trueerror.stats.serial.design import Serial


class Lines(NamedTuple):
    """What one metric adds to a result."""

    estimates: list[Estimate]
    differences: list[Difference]
    gap: Gap | None = None


class OfSlices(NamedTuple):
    """What the slices add to a result, and how many units each has."""

    units: list[float]
    lines: list[Lines]
    findings: list[Finding]
    tests: list[SliceTest]
    gaps: list[SliceGap]
    parts: list[Parts]


class OfSites(NamedTuple):
    """What the sites add to a result."""

    lines: list[Lines]
    typical: list[AcrossSites]
    gaps: list[Difference]
    findings: list[Finding]
    parts: list[Parts]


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
    # Where the dataset's models are runs, the methods that are scored and paired in their place.
    runs: Runs = field(default_factory=dict)
    # Whether the result is a comparison even with no pairs, as that of a single method is.
    compares: bool = False
    # Whether to test the gaps between slices, count the rows that each model fixed and broke, and make remarks.
    breaks_down: bool = False

    # An undefined score is a NaN that is reported with its reason, so NumPy need not warn of one.
    @np.errstate(all="ignore")
    def scores(self) -> Scores:
        """A result that lacks only its verdict. Its summary holds the task's remarks."""
        dataset, level, main = self.setting.dataset, self.options.level, self.measures[0]
        paired_with_baseline = main.metric.needs == "scores" and main.metric.chance is None
        whole = self.samples(dataset, aligned=self._aligned or paired_with_baseline)
        trivial = Baselines(self.task, whole, self.setting, self.options)
        singles, baselines = whole_scores(self.measures, whole, trivial, dataset, self.options)
        scores = [by_method(own, self.runs, self.options) for own in singles]
        lines = [self._lines(own) for own in scores]
        overall_gaps = [own.gap for own in lines]

        strongest = list(baselines[0].items())[:1]
        versus = tuple(line for name, found in strongest for line in trivial.versus(scores[0], name, found))

        lines += self._of_classes(whole)
        slices = self._of_slices(scores, whole.in_memory)
        sites = self._of_sites(scores, overall_gaps)
        lines += [*slices.lines, *sites.lines]

        evidence = Evidence(
            self.setting,
            whole,
            self.measures,
            singles,
            overall_gaps,
            versus,
            slices.units,
            self.options,
            self.runs,
            [*slices.parts, *sites.parts],
        )
        drawn, setting = of_drawn_runs(whole, self.setting, drawn_runs(scores[0], self.runs))
        remarks = self.task.remarks(evidence._replace(samples=drawn)) if self.breaks_down else ()
        details = self.task.details(drawn, self.measures, setting)
        for own in remarks:
            details |= own.details
        findings = (
            *dataset.findings,
            *(
                replace(own, metrics=(measure.name,))
                for measure in self.measures
                for own in measure.rule.findings
            ),
            *(finding for check in self.task.checks for finding in check(evidence)),
            *slices.findings,
            *sites.findings,
            *(finding for own in remarks for finding in own.findings),
        )
        return Scores(
            summary="\n".join(sentence for own in remarks for sentence in own.sentences),
            estimates=tuple(line for own in lines for line in own.estimates),
            baselines=tuple(
                e for found in baselines for n, s in found.items() for e in s.estimates(n, level)
            ),
            differences=tuple(line for own in lines for line in own.differences),
            findings=tuple(dict.fromkeys(findings)),
            metrics=tuple({m.name: m.described() for m in (*self.measures, *self.class_measures)}.values()),
            data=describe(dataset, whole.layout),
            settings=self.settings(),
            versus_baseline=versus,
            over_time=over_time(dataset, singles[0]),
            runs=tuple(across_runs(scores, self.runs, self.options.tail)),
            sites=tuple(sites.typical),
            site_differences=tuple(sites.gaps),
            slice_tests=tuple(slices.tests),
            slice_gaps=tuple(slices.gaps),
            changes=tuple(
                changes(
                    self.task,
                    self.setting,
                    self.measures,
                    whole,
                    self.pairs if self.breaks_down and not self.runs else (),
                )
            ),
            **details,
        )

    def lines(self, measure: Measure, samples: Samples, slices: SliceLabels = (None,)) -> Lines:
        """One metric alone, with no baseline or check."""
        return self._lines(self._scored(measure, samples), slices)

    @property
    def _aligned(self) -> bool:
        return bool(self.pairs or self.runs)

    def _scored(self, measure: Measure, samples: Samples) -> dict[str, Score]:
        return by_method(self._each(measure, samples), self.runs, self.options)

    def _each(self, measure: Measure, samples: Samples) -> dict[str, Score]:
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
        return Lines(estimates, self._judged(gap, measure, slices, class_), gap)

    def _judged(
        self, gap: Gap, measure: Measure, slices: SliceLabels = (None,), class_: str | None = None
    ) -> list[Difference]:
        # A margin is in the main metric's unit, and means nothing in another.
        margin = self.margin if measure.metric.unit == self.measures[0].metric.unit else None
        found = differences(
            gap, self.pairs, measure.name, measure.metric.direction, self.options.level,
            margin=margin, slices=slices, class_=class_,
        )  # fmt: skip
        return list(found)

    def _of_classes(self, whole: Samples) -> Iterator[Lines]:
        for code, name in enumerate(self.setting.dataset.schema.classes if self.class_measures else ()):
            samples = whole.of_class(code)
            yield from (self._lines(self._scored(m, samples), class_=name) for m in self.class_measures)

    def _of_slices(self, pooled: Sequence[dict[str, Score]], in_memory: bool) -> OfSlices:
        dataset = self.setting.dataset
        if dataset.slices is None:
            return OfSlices([], [], [], [], [], [])
        opened, whole_groups = with_whole_groups_opened(dataset) if in_memory else (dataset, np.empty(0, int))
        sliced = self.samples(opened, sliced=True, aligned=self._aligned)
        units, labels = sliced.layout.units, dataset.slices.labels
        note = whole_group_note(dataset, whole_groups[units[whole_groups] > 1])
        found = OfSlices(units.tolist(), [], note, [], [], [Parts(labels, sliced)])
        for measure, whole in zip(self.measures, pooled, strict=True):
            each = self._scored(measure, sliced)
            found.lines.append(self._lines(each, labels))
            if self.breaks_down and (whole is pooled[0] or len(labels) * len(each) <= MOST_LINES):
                for test, own in slice_gaps(whole, each, Sliced(labels, sliced.mean_weights), self.options):
                    found.tests.append(test)
                    found.gaps.extend(own)
        return found

    def _of_sites(self, pooled: Sequence[dict[str, Score]], pooled_gaps: Sequence[Gap | None]) -> OfSites:
        dataset, tail, found = self.setting.dataset, self.options.tail, OfSites([], [], [], [], [])
        if dataset.sites is None:
            return found
        sliced = self.samples(replace(dataset, slices=dataset.sites), sliced=True, aligned=self._aligned)
        found.parts.append(Parts(dataset.sites.labels, sliced))
        names = [name for labels in dataset.sites.labels for name in labels.values()]
        for measure, whole, gap in zip(self.measures, pooled, pooled_gaps, strict=True):
            each = self._scored(measure, sliced)
            models = {name: AtSites(each[name], whole[name]) for name in each}
            typical = {name: across_sites(name, own, names, tail) for name, own in models.items()}
            found.lines.append(self._lines(each, dataset.sites.labels))
            found.typical.extend(typical.values())
            if gap is not None:
                found.gaps.extend(self._judged(typical_gaps(models, typical, self.pairs, gap, tail), measure))
            if measure is self.measures[0]:
                found.findings.extend(about_sites(models, found.typical, names))
        return found

    def settings(self) -> dict[str, Any]:
        costs, schema = self.setting.costs, self.setting.dataset.schema
        cuts = dict(zip(schema.classes, schema.thresholds, strict=False))
        used = [measure.name for measure in self.measures if measure.metric.needs == USAGE]
        return {
            "level": self.options.level,
            "method": self.options.method,
            "random_state": self.options.random_state,
            "threshold": self.setting.dataset.threshold,
            "costs": None if costs is None else costs.tolist(),
            **({"thresholds": cuts} if cuts else {}),
            **({"usage": used} if used else {}),
        }


def describe(dataset: Dataset, layout: Layout | None = None) -> DataInfo:
    layout = layout or Samples.of(dataset).layout
    schema, groups = dataset.schema, dataset.groups
    clock = dataset.dependence.clock if isinstance(dataset.dependence, Serial) else None
    return DataInfo(
        task=schema.task,
        rows=int(layout.rows[0]),
        groups=None if groups is None else groups.count,
        classes=schema.classes,
        positive=None if schema.positive is None else schema.classes[schema.positive],
        truth_name=dataset.truth_name,
        groups_name=None if groups is None else groups.name,
        weights_name=dataset.weights_name,
        sites_name=None if dataset.sites is None else next(iter(dataset.sites.labels[0])),
        fingerprint=dataset.fingerprint,
        design_fingerprint=_design_fingerprint(layout),
        time_name=None if clock is None else clock.name,
        steps=None if clock is None else clock.times.size,
        class_noun=schema.class_noun,
        row_noun=schema.row_noun,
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
