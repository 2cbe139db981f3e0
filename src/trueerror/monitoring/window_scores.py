"""Score a log window by window."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import compress

import numpy as np

from trueerror.monitoring.log import Log
from trueerror.monitoring.reference import at_level
from trueerror.results.bulk import in_bulk
from trueerror.results.records import Difference, Estimate
from trueerror.results.tracking import Timeline
from trueerror.scoring.differences import differences
from trueerror.scoring.metric import Measure
from trueerror.scoring.options import Options
from trueerror.scoring.samples import Samples
from trueerror.scoring.score import Score, score
from trueerror.stats.arrays import Array
from trueerror.stats.bins import Bins
from trueerror.stats.intervals import paired
from trueerror.stats.intervals.ideal import with_distance
from trueerror.stats.layout import Layout

NO_LABELS = "no labels have come yet"


def scored(measure: Measure, samples: Samples, options: Options) -> Score:
    (sample,) = samples.for_measure(measure, options).values()
    return score(measure, sample, options)


class WindowScores:
    """The labelled rows of a log, whose windows are the slices of one layout."""

    def __init__(self, log: Log, options: Options) -> None:
        self.log, self.options = log, options
        (self.model,) = log.dataset.models
        self.dataset, self.codes, self.labelled = log.dataset, log.windows.codes, log.windows.sizes
        if log.labelled is not None:
            rows = np.flatnonzero(log.labelled)
            self.codes = self.codes[rows]
            self.labelled = np.bincount(self.codes, minlength=len(self.labelled))
            self.dataset = log.dataset.take(rows) if len(rows) else log.dataset
        self.has_labels = len(self.codes) > 0
        self._scores: dict[tuple[str, Options], Score] = {}

    @cached_property
    def windows(self) -> Samples:
        """Of the windows that have any labels."""
        if self.log.labelled is None:
            return self.sliced(self.log.windows.bins)
        filled = self.labelled > 0
        return self.sliced(Bins(len(self.codes), (np.cumsum(filled) - 1)[self.codes], int(filled.sum())))

    def sliced(self, bins: Bins) -> Samples:
        dataset = self.dataset
        return Samples(dataset.models, Layout.of(bins, dataset.design, dataset.weights))

    def overall(self, measures: Sequence[Measure]) -> Iterator[Estimate]:
        """Over all the labelled rows, and in each slice."""
        if not self.has_labels:
            yield from (self._without_labels(measure, None) for measure in measures)
            return
        slices = self.dataset.slices
        for labels in [(None,), *([] if slices is None else [slices.labels])]:
            samples = Samples.of(self.dataset, sliced=labels[0] is not None)
            for measure in measures:
                yield from scored(measure, samples, self.options).estimates(
                    self.model, self.options.level, labels
                )

    def by_window(self, measures: Sequence[Measure]) -> list[Estimate]:
        scores = [self.in_windows(measure, self.options) if self.has_labels else None for measure in measures]
        with in_bulk():
            return self._lines(measures, scores)

    def _lines(self, measures: Sequence[Measure], scores: Sequence[Score | None]) -> list[Estimate]:
        labels = [{"window": str(number)} for number in range(1, len(self.labelled) + 1)]
        filled = (self.labelled > 0).tolist()
        with_labels, lines = list(compress(labels, filled)), list[Estimate]()
        for measure, found in zip(measures, scores, strict=True):
            known = [] if found is None else found.estimates(self.model, self.options.level, with_labels)
            if len(known) < len(labels):
                rest = iter(known)
                known = [
                    next(rest) if has else self._without_labels(measure, own)
                    for own, has in zip(labels, filled, strict=True)
                ]
            lines += known
        return lines

    def since(self, measure: Measure, place: int) -> Estimate:
        """From a window to the end of the log."""
        samples = Samples.of(self.dataset.take(np.flatnonzero(self.codes >= place)))
        return scored(measure, samples, self.options).estimates(self.model, self.options.level)[0]

    def timeline(self, measure: Measure, test: Estimate, evidence: Array) -> Timeline:
        windows, columns = self.log.windows, self._columns(measure, self.options)
        gap, last = self._gap(columns, test), np.cumsum(windows.sizes)
        numbers = (*columns, gap.low, gap.high, evidence)
        return Timeline(
            (last - windows.sizes + 1).tolist(),
            last.tolist(),
            windows.start,
            windows.end,
            (windows.sizes - self.labelled).tolist(),
            *(column.tolist() for column in numbers),
        )

    def difference(self, measure: Measure, own: Estimate, test: Estimate) -> Difference:
        gap = self._gap(np.reshape([own.value, own.low, own.high], (3, 1, 1)), test, measure.metric.ideal)
        higher = measure.metric.direction
        return next(differences(gap, [(self.model, "test")], measure.name, higher, self.options.level))

    def _gap(self, columns: Array, test: Estimate, ideal: float | None = None) -> paired.Gap:
        """The log and the test set share no rows, so their errors are independent."""
        tail, (value, low, high) = self.options.tail, columns
        other = paired.Side(*np.array([test.value, *at_level(test, tail), np.nan]))
        own = paired.Side(value, low, high, np.array(np.nan))
        gap = paired.combined(own, other, 0.0, tail)._replace(method="independent")
        return with_distance(gap, own, other, ideal, tail, correlation=0.0)

    def _columns(self, measure: Measure, options: Options) -> Array:
        """The value and its two limits in every window."""
        columns = np.full((3, len(self.labelled)), np.nan)
        if self.has_labels:
            found = self.in_windows(measure, options)
            columns[:, self.labelled > 0] = found.value, found.limits.low, found.limits.high
        return columns

    def in_windows(self, measure: Measure, options: Options) -> Score:
        if (measure.name, options) not in self._scores:
            self._scores[measure.name, options] = scored(measure, self.windows, options)
        return self._scores[measure.name, options]

    def _without_labels(self, measure: Measure, labels: dict[str, str] | None) -> Estimate:
        nan, level = float("nan"), self.options.level
        return Estimate(self.model, labels, None, measure.name, nan, nan, nan, level, "none", 0, 0, NO_LABELS)
