"""Has the model got worse, allowing for having looked after every window?"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from trueerror.monitoring.reference import at_level
from trueerror.monitoring.stuck import least_recalls, surprises
from trueerror.monitoring.window_scores import WindowScores, scored
from trueerror.results.evaluation import Evaluation
from trueerror.results.records import Estimate
from trueerror.results.tracking import FEWEST_IN_STEP
from trueerror.scoring.metric import Measure
from trueerror.scoring.score import Score
from trueerror.stats import cusum
from trueerror.stats.arrays import Array
from trueerror.stats.bins import Bins


class Alarm(NamedTuple):
    """The alarm goes by steps: windows, or runs of thin ones. Windows count from 1."""

    # After each window.
    evidence: Array
    # For each step, whether it lacks a score or an interval.
    blind: Array
    window: int | None = None
    drop_window: int | None = None
    # Whether it sounded for a model that stopped predicting a class, and not for a score that fell.
    stuck: bool = False

    @property
    def judged(self) -> int:
        return int(np.count_nonzero(~self.blind))

    @property
    def has_blind_spot(self) -> bool:
        """Whether the latest rows, or much of the log, could not be judged."""
        return bool(len(self.blind) and (self.blind[-1] or self.blind.mean() > 0.25))


def find_alarm(
    windowed: WindowScores, measure: Measure, test: Estimate, result: Evaluation | None, horizon: int
) -> Alarm:
    """``test`` is the score to keep up, and ``result`` the evaluation that it came from, if that is known."""
    filled, windows = np.flatnonzero(windowed.labelled), np.arange(len(windowed.labelled))
    ends = _step_ends(windowed.labelled[filled])
    if not len(ends):
        return Alarm(np.zeros(len(windows)), np.zeros(0, dtype=bool))
    firsts, lasts = filled[np.append(0, ends[:-1] + 1)], filled[ends]
    # The textbook methods are for reporting; the rate of false alarms rests on the default one.
    options, chance = replace(windowed.options, method="auto"), 1 - windowed.options.level
    if (firsts == lasts).all() and len(filled) <= len(ends) + 1:
        steps, found = windowed.windows, windowed.in_windows(measure, options)
    else:
        step_of = np.searchsorted(lasts, windows)
        steps = windowed.sliced(Bins(len(windowed.codes), step_of[windowed.codes], step_of[filled[-1]] + 1))
        found = scored(measure, steps, options)
    sides = [own[: len(ends)] for own in _shortfalls(found, test, options.tail)]
    changes = [cusum.watch(shortfalls, horizon, chance / len(sides)) for shortfalls in sides]
    has_classes = measure.metric.needs == "labels" and windowed.dataset.schema.coded
    if has_classes and (undefined := np.isnan(found.value)).any():
        recalls = least_recalls(windowed.dataset.schema.classes, result, options.tail)
        unlikely = surprises(measure, steps.whole[windowed.model], undefined, recalls)[: len(ends)]
        changes.append(cusum.streak(unlikely, horizon, chance / len(recalls)))
    # A window that completes no step keeps the evidence of the step before it.
    evidence = np.append(0.0, np.max([change.evidence for change in changes], axis=0))
    quiet = Alarm(evidence[np.searchsorted(lasts, windows, side="right")], np.isnan(sides[0]))
    first = min(changes, key=lambda change: len(ends) if change.alarm is None else change.alarm)
    if first.alarm is None or first.start is None:
        return quiet
    return quiet._replace(
        window=int(lasts[first.alarm]) + 1,
        drop_window=int(firsts[first.start]) + 1,
        stuck=all(first is not change for change in changes[: len(sides)]),
    )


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


def _shortfalls(found: Score, test: Estimate, tail: float) -> Iterator[Array]:
    """The bar is the worse end of the test's interval, so that a lucky test set does not sound the alarm.

    A score can stray from an ideal either way, so it has a bar on each side, as far off as that end.
    """
    metric = found.measure.metric
    worst = min(metric.merit(limit) for limit in at_level(test, tail))
    # Everything is turned, if need be, so that higher is better.
    for sign in (1, -1) if metric.ideal is not None else (1,) if metric.higher_is_better else (-1,):
        low, high = (sign * found.limits.low, sign * found.limits.high)[::sign]
        bar = sign * (metric.ideal or 0.0) + worst + np.fmin(sign * _bias(found), 0.0)
        yield cusum.shortfalls(sign * found.value, low, high, bar, tail)


def _bias(found: Score) -> Array | float:
    """Quenouille's estimate of how far a score of so few rows is off on average, as a macro F1 or an R² is.

    It is small in any one window, but a CUSUM would add it up.
    """
    units = found.sample.layout.units
    # One window's estimate is noisy. The bias falls as 1 / units, so those so far can be pooled.
    scaled = units * found.measure.rule.estimator.bias(found.sample)
    known = np.isfinite(scaled)
    return np.cumsum(np.where(known, scaled, 0.0)) / np.cumsum(known) / units
