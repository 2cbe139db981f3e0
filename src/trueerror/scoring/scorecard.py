"""The one scoring path: checked rows in; every estimate, difference and finding out."""

from __future__ import annotations

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from trueerror.data.rows import Dataset
from trueerror.results.records import DataInfo, Difference, Estimate
from trueerror.scoring.baselines import Baselines
from trueerror.scoring.checks import findings
from trueerror.scoring.differences import differences, gaps
from trueerror.scoring.evidence import Evidence
from trueerror.scoring.metric import Measure, Setting
from trueerror.scoring.options import Options
from trueerror.scoring.samples import Samples
from trueerror.scoring.score import Score, SliceLabels, score
from trueerror.stats.layout import Layout
from trueerror.tasks import catalog
from trueerror.tasks.classification.cost import COST, cost_matrix
from trueerror.tasks.classification.diagrams import diagrams

# The table per class is left out past this many lines, counting each model's.
MOST_CLASS_LINES = 1000


@dataclass
class Scorecard:
    """Scores every model, and the differences of ``pairs`` (model, versus)."""

    setting: Setting
    measures: Sequence[Measure]
    options: Options
    pairs: Sequence[tuple[str, str]] = ()
    margin: float | None = None
    # The metrics for the table per class.
    class_measures: Sequence[Measure] = ()
    # Gives the rows to tally. Those of a table in parts are not the dataset's own.
    samples: Callable[..., Samples] = field(default_factory=lambda: Samples.of)
    estimates: list[Estimate] = field(default_factory=list, init=False)
    differences: list[Difference] = field(default_factory=list, init=False)

    @classmethod
    def of(
        cls,
        dataset: Dataset,
        wanted: Sequence[catalog.Wanted],
        options: Options,
        *,
        costs: Any = None,
        scores_only: bool = False,
        pairs: Sequence[tuple[str, str]] = (),
        margin: float | None = None,
    ) -> Scorecard:
        """With nothing ``wanted``, the task's default panel and a table per class."""
        matrix = None if costs is None else cost_matrix(costs, dataset.schema)
        setting = Setting(dataset, matrix, scores_only)
        # Costs that were given are always reported, whatever else is asked for.
        named = [*wanted, catalog.Named(COST, {})] if wanted and costs is not None else wanted
        measures = catalog.settle(named or catalog.panel(setting, options.method), setting)
        per_class = catalog.class_panel(setting) if not wanted else []
        fits = len(dataset.schema.classes) * len(dataset.models) <= MOST_CLASS_LINES
        return cls(setting, measures, options, pairs, margin, per_class if fits and len(pairs) <= 10 else ())

    def parts(self) -> dict[str, Any]:
        """The fields of a ``Scores`` result, all but its summary."""
        # An undefined score is a NaN that is reported with its reason, so NumPy need not warn of one.
        with np.errstate(all="ignore"):
            return self._parts()

    def _parts(self) -> dict[str, Any]:
        dataset, level, main = self.setting.dataset, self.options.level, self.measures[0]
        paired_with_baseline = main.metric.needs == "scores" and main.metric.chance is None
        whole = self.samples(dataset, aligned=bool(self.pairs) or paired_with_baseline)
        scores = [self._add(measure, whole) for measure in self.measures]
        trivial = Baselines(whole, self.setting, self.options)
        baselines = [trivial.scores(measure) for measure in self.measures]
        strongest = list(baselines[0].items())[:1]
        versus = tuple(line for name, found in strongest for line in trivial.versus(scores[0], name, found))
        self._add_classes(whole)
        slice_units = self._add_slices()
        evidence = Evidence(
            self.setting, whole, trivial, self.measures, scores, versus, slice_units, self.options
        )
        return {
            "estimates": tuple(self.estimates),
            "baselines": tuple(
                e for found in baselines for n, s in found.items() for e in s.estimates(n, level)
            ),
            "differences": tuple(self.differences),
            "findings": tuple(dict.fromkeys((*dataset.findings, *findings(evidence)))),
            "metrics": tuple(
                {m.name: catalog.described(m) for m in (*self.measures, *self.class_measures)}.values()
            ),
            "data": describe(dataset, whole.layout),
            "settings": self._settings(),
            "versus_baseline": versus,
            **diagrams(*whole.for_charts(self.measures), self.setting),
        }

    def _add(
        self, measure: Measure, samples: Samples, slices: SliceLabels = (None,), class_: str | None = None
    ) -> dict[str, Score]:
        options, metric = self.options, measure.metric
        rows = samples.whole if options.method == "bootstrap" else samples.for_measure(measure)
        scores = {name: score(measure, sample, options) for name, sample in rows.items()}
        for name, found in scores.items():
            self.estimates += found.estimates(name, options.level, slices, class_)
        if self.pairs:
            places = {name: place for place, name in enumerate(scores)}
            first, second = np.array([[places[name] for name in pair] for pair in self.pairs]).T
            gap = gaps(list(scores.values()), first, second, options)
            # A margin is in the main metric's unit, and means nothing in another.
            margin = self.margin if metric.unit == self.measures[0].metric.unit else None
            self.differences += differences(
                gap, self.pairs, measure.name, metric.higher_is_better, options.level,
                margin=margin, slices=slices, class_=class_,
            )  # fmt: skip
        return scores

    def _add_classes(self, whole: Samples) -> None:
        for code, name in enumerate(self.setting.dataset.schema.classes if self.class_measures else ()):
            samples = whole.of_class(code)
            for measure in self.class_measures:
                self._add(measure, samples, class_=name)

    def _add_slices(self) -> list[float]:
        dataset = self.setting.dataset
        if dataset.slices is None:
            return []
        sliced = self.samples(dataset, sliced=True, aligned=bool(self.pairs))
        for measure in self.measures:
            self._add(measure, sliced, dataset.slices.labels)
        return sliced.layout.units.tolist()

    def _settings(self) -> dict[str, Any]:
        costs = self.setting.costs
        return {
            "level": self.options.level,
            "method": self.options.method,
            "random_state": self.options.random_state,
            "threshold": self.setting.dataset.threshold,
            "costs": None if costs is None else costs.tolist(),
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
        truth_name=None if schema.task == "graded" else dataset.truth_name,
        groups_name=None if groups is None else groups.name,
        weights_name=dataset.weights_name,
        fingerprint=dataset.fingerprint,
        design_fingerprint=_design_fingerprint(layout),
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
