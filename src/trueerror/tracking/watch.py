"""Score a log window by window, and decide whether the model has got worse."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from trueerror.data.rows import Array, Dataset, Groups, Slices
from trueerror.metrics.metric import Measure
from trueerror.results.records import Difference, Estimate
from trueerror.results.tracking import FEWEST_IN_STEP, Timeline
from trueerror.scoring.gaps import differences
from trueerror.scoring.options import Options
from trueerror.scoring.samples import Samples
from trueerror.scoring.score import Score, score
from trueerror.stats import cusum, paired
from trueerror.stats.intervals import Proportion
from trueerror.stats.keys import Key, compact
from trueerror.stats.layout import Layout
from trueerror.stats.means import mean_of
from trueerror.tracking.log import Log
from trueerror.tracking.reference import at_level

NO_LABELS = "no labels have come yet"


def part(dataset: Dataset, rows: Array) -> Dataset:
    """Some of the rows, with no group or slice left unused."""
    groups, slices = dataset.groups, dataset.slices
    if groups is not None:
        used, codes = compact(groups.codes[rows], groups.count)
        groups = Groups(groups.name, codes, len(used))
    if slices is not None:
        used, codes = compact(slices.codes[rows], len(slices.labels))
        slices = Slices(codes, tuple(slices.labels[code] for code in used))
    models = {name: own[rows] for name, own in dataset.models.items()}
    weights = None if dataset.weights is None else dataset.weights[rows]
    return replace(dataset, models=models, groups=groups, slices=slices, weights=weights)


def _step_ends(sizes: Array) -> Array:
    """The windows that complete a step of the alarm. Thin ones wait for the next, as do the last few rows."""
    if (sizes[:-1] >= FEWEST_IN_STEP).all():
        return np.flatnonzero(sizes >= FEWEST_IN_STEP)
    ends, waiting = [], 0
    for place, size in enumerate(sizes.tolist()):
        waiting += size
        if waiting >= FEWEST_IN_STEP:
            ends.append(place)
            waiting = 0
    return np.array(ends, dtype=np.intp)


def _shortfalls(found: Score, test: Estimate, tail: float) -> Array:
    """The bar is the worse end of the test's interval, so that a lucky test set does not sound the alarm."""
    # Everything is turned, if need be, so that higher is better.
    sign = 1 if found.measure.metric.higher_is_better else -1
    low, high = (sign * found.limits.low, sign * found.limits.high)[::sign]
    bar = min(sign * limit for limit in at_level(test, tail)) + np.fmin(sign * _bias(found), 0.0)
    return cusum.shortfalls(sign * found.value, low, high, bar, tail)


def _bias(found: Score) -> Array | float:
    """Quenouille's estimate of how far a score of so few rows is off on average, as a macro F1 or an R² is.

    It is small in any one window, but a CUSUM would add it up.
    """
    rule = found.measure.rule
    if (
        found.replicates is not None
        or rule.formula in (None, mean_of)
        or isinstance(rule.interval, Proportion)
    ):
        return 0.0
    shifts = sum(
        block.slices.sum(block.shifts if block.counts is None else block.shifts * block.counts)
        for block in found.jackknife.blocks()
    )
    units = found.sample.layout.units
    # One window's estimate is noisy. The bias falls as 1 / units, so those so far can be pooled.
    scaled = np.asarray(shifts * (units - 1))
    known = np.isfinite(scaled)
    return np.cumsum(np.where(known, scaled, 0.0)) / np.cumsum(known) / units


class Watch:
    """The labelled rows of a log, whose windows are the slices of one layout."""

    def __init__(self, log: Log, options: Options) -> None:
        self.log, self.options = log, options
        (self.model,) = log.dataset.models
        self.dataset, self._codes, self.labelled = log.dataset, log.windows.codes, log.windows.sizes
        if log.labelled is not None:
            rows = np.flatnonzero(log.labelled)
            self._codes = self._codes[rows]
            self.labelled = np.bincount(self._codes, minlength=len(self.labelled))
            self.dataset = part(log.dataset, rows) if len(rows) else log.dataset
        self.has_labels = len(self._codes) > 0
        # How many steps (windows, or runs of thin ones) have counted towards the alarm.
        self.steps = 0
        # Which steps could not, for lack of a score or an interval.
        self.blind = np.zeros(0, dtype=bool)
        self._scores: dict[tuple[str, Options], Score] = {}

    @cached_property
    def windows(self) -> Samples:
        """Of the windows that have any labels."""
        filled = self.labelled > 0
        return self._sliced(
            self._codes if filled.all() else (np.cumsum(filled) - 1)[self._codes], int(filled.sum())
        )

    def _sliced(self, codes: Array, count: int) -> Samples:
        size, groups = len(codes), self.dataset.groups
        units = None if groups is None else Key(size, groups.codes, groups.count)
        return Samples(self.dataset.models, Layout.of(Key(size, codes, count), units, self.dataset.weights))

    def overall(self, measures: Sequence[Measure]) -> Iterator[Estimate]:
        """Over all the labelled rows, and in each slice."""
        if not self.has_labels:
            yield from (self._without_labels(measure, None) for measure in measures)
            return
        slices = self.dataset.slices
        for labels in [(None,), *([] if slices is None else [slices.labels])]:
            samples = Samples.of(self.dataset, sliced=labels[0] is not None)
            for measure in measures:
                yield from self._score(measure, samples, self.options).estimates(
                    self.model, self.options.level, labels
                )

    def by_window(self, measures: Sequence[Measure]) -> Iterator[Estimate]:
        labels = [{"window": str(number)} for number in range(1, len(self.labelled) + 1)]
        filled = (self.labelled > 0).tolist()
        scored = [own for own, has in zip(labels, filled, strict=True) if has]
        for measure in measures:
            found = self._in_windows(measure, self.options) if scored else None
            lines = iter(()) if found is None else found.estimates(self.model, self.options.level, scored)
            for own, has in zip(labels, filled, strict=True):
                yield next(lines) if has else self._without_labels(measure, own)

    def since(self, measure: Measure, place: int) -> Estimate:
        """From a window to the end of the log."""
        samples = Samples.of(part(self.dataset, np.flatnonzero(self._codes >= place)))
        return next(self._score(measure, samples, self.options).estimates(self.model, self.options.level))

    def change(self, measure: Measure, test: Estimate, horizon: int) -> cusum.Change:
        """The evidence of a drop after each window, with the windows where it began and where it was enough."""
        filled = np.flatnonzero(self.labelled)
        ends = _step_ends(self.labelled[filled])
        scores = np.full(len(self.labelled), np.nan)
        if not len(ends):
            return cusum.watch(scores, horizon, 1 - self.options.level)
        # The textbook methods are for reporting; the rate of false alarms rests on the default one.
        options = replace(self.options, method="auto")
        if ends[-1] == len(ends) - 1 and len(filled) <= len(ends) + 1:
            found = self._in_windows(measure, options)
        else:
            step_of = np.searchsorted(filled[ends], np.arange(len(scores)))
            found = self._score(measure, self._sliced(step_of[self._codes], step_of[filled[-1]] + 1), options)
        scores[filled[ends]] = _shortfalls(found, test, options.tail)[: len(ends)]
        self.blind = np.isnan(scores[filled[ends]])
        self.steps = int(np.count_nonzero(~self.blind))
        change = cusum.watch(scores, horizon, 1 - options.level)
        if change.start is None:
            return change
        firsts = filled[np.append(0, ends[:-1] + 1)]
        return change._replace(start=int(firsts[np.searchsorted(filled[ends], change.start)]))

    @property
    def has_blind_spot(self) -> bool:
        """Whether the alarm could not judge the latest rows, or much of the log, as when a model stops flagging."""
        return bool(len(self.blind) and (self.blind[-1] or self.blind.mean() > 0.25))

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
        gap = self._gap(np.reshape([own.value, own.low, own.high], (3, 1, 1)), test)
        higher = measure.metric.higher_is_better
        return next(differences(gap, [(self.model, "test")], measure.name, higher, self.options.level))

    def _gap(self, columns: Array, test: Estimate) -> paired.Gap:
        """The log and the test set share no rows, so their errors are independent."""
        tail, (value, low, high) = self.options.tail, columns
        other = paired.Side(*np.array([test.value, *at_level(test, tail), np.nan]))
        gap = paired.combined(paired.Side(value, low, high, np.array(np.nan)), other, 0.0, tail)
        return gap._replace(method="independent")

    def _columns(self, measure: Measure, options: Options) -> Array:
        """The value and its two limits in every window."""
        columns = np.full((3, len(self.labelled)), np.nan)
        if self.has_labels:
            found = self._in_windows(measure, options)
            columns[:, self.labelled > 0] = found.value, found.limits.low, found.limits.high
        return columns

    def _in_windows(self, measure: Measure, options: Options) -> Score:
        if (measure.name, options) not in self._scores:
            self._scores[measure.name, options] = self._score(measure, self.windows, options)
        return self._scores[measure.name, options]

    def _score(self, measure: Measure, samples: Samples, options: Options) -> Score:
        rows = samples.whole if options.method == "bootstrap" else samples.for_measure(measure)
        return score(measure, rows[self.model], options)

    def _without_labels(self, measure: Measure, labels: dict[str, str] | None) -> Estimate:
        nan, level = float("nan"), self.options.level
        return Estimate(self.model, labels, None, measure.name, nan, nan, nan, level, "none", 0, 0, NO_LABELS)
