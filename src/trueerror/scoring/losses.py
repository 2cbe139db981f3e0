"""Each row's own loss, for a metric that is a mean over rows, and how many rows a change fixed and broke."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from trueerror.data.rows import Rows
from trueerror.errors import InputError
from trueerror.results.breakdown import Change
from trueerror.scoring.metric import Measure, Rule, Setting
from trueerror.scoring.samples import Samples
from trueerror.scoring.score import unavailable
from trueerror.scoring.tally import Sample
from trueerror.scoring.task import Task
from trueerror.stats.arrays import BLOCK_ROWS, Array, block_slices
from trueerror.stats.bins import Bins
from trueerror.stats.layout import Layout

# Each model costs a pass over the rows, and so many are a leaderboard, not a change.
_MOST_CHANGES = 8


class Losses(NamedTuple):
    """How far each row's score is from the best, and how much it counts. One that does not count has NaN."""

    values: Array
    trials: Array


class _Apart(Bins):
    """Each item in a bin of its own."""

    def sum(self, values: Array | float) -> Array:
        return (
            values.astype(float, copy=False) if isinstance(values, np.ndarray) else np.full(self.size, values)
        )


def best_score(measure: Measure) -> float:
    """What losses are measured from."""
    best = measure.rule.bounds[1]
    return best if measure.metric.higher_is_better and np.isfinite(best) else 0.0


def _in_blocks(measure: Measure, rows: Rows) -> Iterator[Losses]:
    """Every row is scored as a slice of its own, so that no metric is written twice."""
    estimator, places = measure.rule.estimator, np.arange(min(len(rows), BLOCK_ROWS))
    for own in block_slices(len(rows)):
        block = rows[own]
        sample = Sample(block, Layout(_Apart(len(block), places[: len(block)], len(block))))
        with np.errstate(all="ignore"):
            values, trials = estimator.value(sample), estimator.trials(sample)
        assert trials is not None
        yield Losses(best_score(measure) - values if measure.metric.higher_is_better else values, trials)


def losses(measure: Measure, rows: Rows) -> Losses:
    values, trials = map(np.concatenate, zip(*_in_blocks(measure, rows), strict=True))
    values[trials == 0] = np.nan
    return Losses(values, trials)


def has_losses(measure: Measure, setting: Setting) -> bool:
    metric, models = measure.metric, setting.dataset.models.values()
    if not measure.rule.estimator.is_mean or metric.ideal is not None or not metric.has_direction:
        return False
    return not any(unavailable(measure, Sample(rows, Layout(Bins(len(rows))))) for rows in models)


def usual_loss(
    task: Task, setting: Setting, first: Sequence[Measure], then: Sequence[Measure], *, cheap: bool = False
) -> Measure | None:
    """The first that has a loss for every row: of ``first``, the task's usual one, ``then``, and its others.

    With ``cheap``, none that would have to be worked out first, as the metrics of text are.
    """

    def own(*, usual: bool) -> Iterator[Measure]:
        for metric in task.metrics:
            if (metric.name == task.usual_loss) == usual and (isinstance(metric.rule, Rule) or not cheap):
                try:
                    task.check_metric(metric, setting.dataset)
                    yield metric.measure(setting)
                except InputError:
                    continue

    def candidates() -> Iterator[Measure]:
        yield from first
        yield from own(usual=True)
        yield from then
        yield from own(usual=False)

    return next((m for m in candidates() if not m.metric.of_one_class and has_losses(m, setting)), None)


def is_right_or_wrong(*values: Array) -> bool:
    return all(((own == 0) | (own == 1)).all() for own in values)


def _counted(measure: Measure, old: Rows, new: Rows, counts: Array | None) -> Array:
    """Rows that got better, rows that got worse, and blocks in which a row is neither plainly right nor wrong."""
    found, start = np.zeros(3), 0
    for (before, _), (after, _) in zip(_in_blocks(measure, old), _in_blocks(measure, new), strict=True):
        each = None if counts is None else counts[start : start + before.size]
        for place, rows in enumerate((after < before, after > before)):
            found[place] += np.count_nonzero(rows) if each is None else each[rows].sum()
        found[2] += bool(found[2]) or not is_right_or_wrong(before, after)
        start += before.size
    return found


def changes(
    task: Task,
    setting: Setting,
    measures: Sequence[Measure],
    samples: Samples,
    pairs: Sequence[tuple[str, str]],
) -> Iterator[Change]:
    """Of each model against the one to beat, which the first pair names."""
    models = setting.dataset.models
    pairs = [pair for pair in pairs if pair[1] == pairs[0][1] and all(name in models for name in pair)]
    if (
        not 0 < len(pairs) <= _MOST_CHANGES
        or (measure := usual_loss(task, setting, measures[:1], measures[1:], cheap=True)) is None
    ):
        return
    for new, old in pairs:
        parts = samples.side_by_side(
            partial(_counted, measure), old, new, labels=measure.metric.needs == "labels"
        )
        fixed, broken, graded = np.sum(list(parts), axis=0).round().astype(int).tolist()
        yield Change(new, old, measure.name, measure.title, fixed, broken, right_or_wrong=not graded)
