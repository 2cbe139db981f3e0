"""The mean grade's intervals: for questions that are asked again, for fixed tasks, and for rare failures."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from trueerror.data.rows import Items, Rows
from trueerror.io.column import Column
from trueerror.scoring.estimators import Compared, Sums
from trueerror.scoring.options import Options
from trueerror.scoring.tally import Sample
from trueerror.stats.arrays import Array
from trueerror.stats.bins import Bins
from trueerror.stats.design import Grouped, Independent
from trueerror.stats.intervals.grades import OverTasks, Scale, over_questions, with_room
from trueerror.stats.intervals.paired import Gap
from trueerror.stats.intervals.rules import Limits
from trueerror.stats.layout import Layout
from trueerror.stats.means import Mean
from trueerror.stats.totals import RowTotals
from trueerror.wording import listed

_OVER_TASKS = "stratified_t"


class FixedTasks(Column):
    """Which task of a benchmark each item is from. The tasks are given, and only their items are a sample."""


@dataclass(frozen=True)
class Questions(Items):
    """What is known of each row besides its grade. Any of it may be unknown."""

    size: int
    # Which question each row answers, and which of some fixed tasks it belongs to.
    ids: Bins | None = None
    tasks: Bins | None = None
    # Each row's place in ``source``, which is the column of ids if ``has_ids``.
    places: Array | None = None
    source: Column | None = None
    has_ids: bool = False
    # How many right-or-wrong samples the grade is the mean of. NaN where some have partial credit.
    samples: Array | None = None
    # People's marks, with NaN where nobody looked.
    human: Array | None = None
    # Beside those, the share of each row that has no mark from the judge, and what it counts as.
    filled: Array | None = None
    filling: float = 0.0

    def __len__(self) -> int:
        return self.size

    def __getitem__(self, index: slice | Array) -> Questions:
        per_row = {
            name: getattr(self, name) for name in ("ids", "tasks", "places", "samples", "human", "filled")
        }
        taken: dict[str, Any] = {name: own[index] for name, own in per_row.items() if own is not None}
        return replace(self, size=Bins(self.size)[index].size, **taken)

    def same_output(self, other: Any) -> bool:
        other = other or Questions(self.size)
        pairs = (self.human, other.human), (self.filled, other.filled)
        return all(
            a is b or (a is not None and b is not None and np.array_equal(a, b, True)) for a, b in pairs
        )

    def name(self, row: int) -> str:
        """A row's problem, for a message."""
        if self.source is None or self.places is None:
            return f"row {row + 1:,}"
        place = int(self.places[row])
        return (
            f"problem {listed([self.source.values[place]])}"
            if self.has_ids
            else str(self.source.where(place))
        )


def questions_of(rows: Rows) -> Questions:
    return rows.items if isinstance(rows.items, Questions) else Questions(len(rows))


def questions_in(sample: Sample) -> Array:
    """How many distinct questions of equal weight each slice is worth. Groups do not lower it."""
    layout, items = sample.layout, sample.rows.items
    if not isinstance(items, Questions) or items.ids is None:
        return layout.effective_rows()
    by_question = Grouped(items.ids, Bins(items.ids.count))
    return Layout.of(layout.slices, by_question, layout.weights).effective_groups()


def _by_task(sample: Sample) -> tuple[Layout, Array] | None:
    """The layout with each fixed task as a slice, and the tasks' shares, where the tasks are sampled apart."""
    layout, items = sample.layout, sample.rows.items
    if not isinstance(items, Questions) or items.tasks is None or layout.slices.count > 1:
        return None
    tasks = items.tasks.take(np.arange(len(items)))
    if tasks.count < 2 or type(layout.design) not in (Independent, Grouped):
        return None
    apart = Layout.of(tasks, layout.design, layout.weights)
    # A group with rows in two tasks ties them together, and a task of one unit shows no spread.
    if apart.units.sum() != layout.units[0] or apart.units.min() < 2:
        return None
    mass = tasks.sum(layout.weigh(1.0))
    return apart, mass / mass.sum()


@dataclass(frozen=True, eq=False)
class MeanGrade(Sums):
    scale: Scale = (0.0, 1.0)

    def interval(self, sample: Sample, options: Options) -> Limits:
        layout, tail = sample.layout, options.tail
        if (tasks := sample.once(_by_task)) is not None:
            low, high = _over_tasks(sample.rows.pred, tasks, self.scale, 1 / 2, tail).limits(tail)
            return Limits(np.array([low]), np.array([high]), _OVER_TASKS, layout.effective_groups())
        singles = layout.design.changes_nothing(layout.rows)
        if not isinstance(layout.design, Grouped) or singles.all():
            return super().interval(sample, options)
        limits = over_questions(sample.totals(self.tally), self.scale, tail)
        if not singles.any():
            return limits
        plain = super().interval(sample, options)
        return limits._replace(
            low=np.where(singles, plain.low, limits.low), high=np.where(singles, plain.high, limits.high)
        )

    def difference(self, compared: Compared, options: Options) -> Gap:
        tasks = compared.samples[0].once(_by_task)
        gap = (
            super().difference(compared, options)
            if tasks is None
            else _task_gaps(compared, tasks, options.tail)
        )
        return self.with_room(gap, compared, options)

    def with_room(self, gap: Gap, compared: Compared, options: Options) -> Gap:
        questions = compared.samples[0].once(questions_in)
        return with_room(gap, compared.a.value, compared.b.value, questions, self.scale, options.tail)


def _over_tasks(
    values: Array, tasks: tuple[Layout, Array], scale: Scale, pseudo_rows: float, tail: float
) -> OverTasks:
    return OverTasks.of(
        RowTotals(lambda rows: Mean(values[rows]), tasks[0]), tasks[1], scale, pseudo_rows, tail
    )


def _task_gaps(compared: Compared, tasks: tuple[Layout, Array], tail: float) -> Gap:
    grades, gaps, lines = [own.rows.pred for own in compared.samples], compared.a.value - compared.b.value, []
    for first, second, (gap,) in zip(compared.first, compared.second, gaps, strict=True):
        mean = _over_tasks(
            grades[first] - grades[second], tasks, (-compared.span, compared.span), 1 / 4, tail
        )
        lines.append((*mean.limits(tail), mean.p_value(gap), mean.error))
    low, high, p_value, error = np.array(lines).T[..., None]
    return Gap(gaps, np.minimum(low, gaps), np.maximum(high, gaps), p_value, error, _OVER_TASKS)
