"""What the checks on a result look at."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from types import MappingProxyType
from typing import NamedTuple

import numpy as np

from trueerror.data.rows import Dataset
from trueerror.results.finding import Finding
from trueerror.results.records import Difference
from trueerror.scoring.metric import Measure, Metric, Setting
from trueerror.scoring.options import Options
from trueerror.scoring.runs.estimator import Runs, by_method
from trueerror.scoring.samples import Samples
from trueerror.scoring.score import Score, score
from trueerror.stats.intervals.paired import Gap
from trueerror.stats.serial.design import Serial
from trueerror.wording import listed

_MOST_REMARKED = 4


class Parts(NamedTuple):
    """The rows by slice or by site."""

    labels: Sequence[dict[str, str]]
    samples: Samples


class Evidence(NamedTuple):
    setting: Setting
    samples: Samples
    measures: Sequence[Measure]
    # For each measure, each model's or run's score over all the rows.
    scores: Sequence[dict[str, Score]]
    # For each measure, the gaps between the pairs of models, if there are any.
    gaps: Sequence[Gap | None]
    versus_baseline: Sequence[Difference]
    slice_units: Sequence[float]
    options: Options
    runs: Runs = MappingProxyType({})
    parts: Sequence[Parts] = ()

    @property
    def dataset(self) -> Dataset:
        return self.setting.dataset

    @property
    def unit(self) -> str:
        design = self.dataset.dependence
        if isinstance(design, Serial) and design.groups is None:
            return "time step"
        return "row" if self.dataset.groups is None else "group"

    def asks_for(self, *names: str) -> list[Measure]:
        return [measure for measure in self.measures if measure.metric.name in names]

    def subject(self, models: Sequence[str]) -> str:
        return "the model" if len(self.dataset.models) == 1 else listed(models)

    def leading(self) -> list[str]:
        """The models to remark on: all of a few, or else the best on the main metric."""
        names, main = list(self.samples.whole), self.measures[0].metric
        if len(names) <= _MOST_REMARKED:
            return names
        merits = [main.merit(self.extra(main, name).value[0]) for name in names]
        return [names[place] for place in np.argsort(np.negative(merits), kind="stable")[:_MOST_REMARKED]]

    def named(self, model: str) -> str:
        """How a remark names a model, if there is need to."""
        if len(self.runs.get(model, ())) > 1:
            return f"a typical run of {model!r}"
        return repr(model) if len(self.dataset.models) > 1 else ""

    def extra(self, metric: Metric, model: str) -> Score:
        """A score that a check needs, whether or not it was asked for."""
        if model not in self.dataset.models:
            runs = {run: self.extra(metric, run) for run in self.runs[model]}
            return by_method(runs, {model: list(runs)}, self.options)[model]
        for measure, scores in zip(self.measures, self.scores, strict=True):
            if measure.metric is metric:
                return scores[model]
        measure = metric.measure(Setting(self.dataset))
        options = Options(self.options.level)
        return score(measure, self.samples.for_measure(measure, options)[model], options)


Check = Callable[[Evidence], Iterator[Finding]]
