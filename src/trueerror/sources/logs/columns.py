"""The paired items of all the tasks, as columns."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from trueerror.data.unanswered import RepeatedMarks
from trueerror.errors import InputError
from trueerror.io.arrays import as_column
from trueerror.io.column import Column
from trueerror.io.location import Location
from trueerror.results.finding import Finding
from trueerror.sources.logs.marks import OF_PAIRS, OF_TEXT
from trueerror.sources.logs.pairing import GradedTask, Row
from trueerror.sources.logs.run import Item, TaskGroup
from trueerror.sources.logs.weights import task_shares
from trueerror.stats.arrays import Array
from trueerror.tasks.graded.estimator import FixedTasks
from trueerror.tasks.graded.human import LoggedIds
from trueerror.tasks.text.columns import objects
from trueerror.wording import listed, option, suggestion

# The field that every item has.
TASK = "task"


class Columns:
    """With ``every``, an item that a model has no mark for is a row too, with a missing value."""

    def __init__(self, tasks: Sequence[GradedTask], findings: list[Finding], *, every: bool) -> None:
        self._tasks, self._findings, self._every = tasks, findings, every
        self._rows = [row for task in tasks for row in task.rows(every)]
        self._runs = [run for task in tasks for run in task.runs.values()]

    def __len__(self) -> int:
        return len(self._rows)

    def _where(self, row: int) -> Location:
        return Location(row=f"{self._rows[row].id} of {self._rows[row].task.name}", row_word="item")

    def _column(self, name: str, cells: list[Any], *, is_text: bool = False) -> Column:
        column = Column(name, objects(cells)) if is_text else as_column(cells, name, name)
        return replace(column, where=self._where)

    def ids(self) -> Column:
        return LoggedIds(
            "id",
            self._column("id", [row.full_id for row in self._rows]).values,
            where=self._where,
            own=self._column("id", [row.id for row in self._rows]),
            reducer=next((task.reducer for task in self._tasks if task.reducer != "mean"), None),
        )

    def outputs(self, many: bool, favoured: Sequence[str] = ()) -> dict[str, Any]:
        """Text has no missing value: what is lacking is empty or, for a ``favoured`` model, right."""
        metric, models = self._tasks[0].metric, list(self._tasks[0].runs)
        if metric not in OF_PAIRS:
            grades = {model: self._grades(model) for model in models}
            return {"y_true": None, "grades": grades if many else grades[models[0]]}
        is_text = metric in OF_TEXT
        truths = [next((mark.truth for mark in row.marks.values()), None) for row in self._rows]
        predictions = {}
        for model in models:
            fills = map(_first_reference, truths) if is_text and model in favoured else [None] * len(truths)
            pairs = zip(self._rows, fills, strict=True)
            cells = [row.marks[model].value if model in row.marks else fill for row, fill in pairs]
            predictions[model] = self._column(model, cells, is_text=is_text)
        return {
            "y_true": self._column("target", truths, is_text=is_text),
            "y_pred": predictions if many else predictions[models[0]],
            **({"task": "text"} if is_text else {}),
        }

    def _grades(self, model: str) -> Column:
        def with_missing_as(fill: float) -> Array:
            marks = {task: task.marks_of(model, fill) for task in self._tasks}
            return np.array([m.value if (m := marks[row.task].get(row.id)) else fill for row in self._rows])

        values = [row.marks[model].value if model in row.marks else np.nan for row in self._rows]
        return RepeatedMarks(
            model,
            np.array(values, float),
            where=self._where,
            incomplete=np.array([self._every and row.id in row.task.incomplete[model] for row in self._rows]),
            with_missing_as=with_missing_as,
            samples=np.array([self._samples(row, model) for row in self._rows], float),
        )

    def _samples(self, row: Row, model: str) -> float:
        marked = row.marks[model].samples if model in row.marks else ()
        if not all(mark in (0, 1) for mark in marked):
            return np.nan
        if not self._every:
            return len(marked)
        return (
            len(row.task.runs[model].marks.get(row.task.grade, {}).get(row.id, ())) or row.task.most_repeats
        )

    def usage(self, kinds: Sequence[str], many: bool) -> dict[str, Any]:
        """Of each kind, each model's mean over the epochs of an item."""
        found: dict[str, Any] = {}
        for kind in kinds:
            own = {model: self._used(model, kind) for model in self._tasks[0].runs}
            found[kind] = own if many else next(iter(own.values()))
        return found

    def _used(self, model: str, kind: str) -> Column:
        items = [row.task.runs[model].items.get(row.id, Item()) for row in self._rows]
        amounts = [[epoch[kind] for epoch in item.usage.values() if kind in epoch] for item in items]
        if not any(amounts):
            known = dict.fromkeys(name for item in items for epoch in item.usage.values() for name in epoch)
            has = (
                f"They record {listed(known)}."
                if known
                else "They record no tokens, seconds or cost, so leave it out."
            )
            raise InputError(f"The logs of {model} do not record {kind!r} for {option('usage')}. {has}")
        return self._column(kind, [sum(own) / len(own) if own else np.nan for own in amounts])

    def field(self, name: str, *, grouping: bool = False) -> Column:
        cells = [row.task.name if name == TASK else row.item.fields.get(name) for row in self._rows]
        having = {row.task for row, cell in zip(self._rows, cells, strict=True) if cell is not None}
        if not having:
            known = list(dict.fromkeys([*(found for run in self._runs for found in run.field_names), TASK]))
            raise InputError(
                f"The items in the logs have no field {name!r}.{suggestion(name, known)} They have {listed(known, 20)}."
            )
        if lacking := [task.name for task in self._tasks if task not in having]:
            fate = "each is a group of its own" if grouping else "they are not sliced by it"
            message = f"the items of {listed(lacking)} have no field {name!r}, so {fate}."
            self._findings.append(Finding("field-missing", "note", message))
        for place, row in enumerate(self._rows):
            if cells[place] is None and not (row.task in having and row.item.logged):
                cells[place] = row.full_id if grouping else "all" if row.item.logged else "not logged"
        column = self._column(name, cells)
        return FixedTasks(name, column.values, where=self._where) if name == TASK else column

    def declared_units(self) -> Column | None:
        """The clusters that the logs declare. Failing those, one question under two ids is one unit."""
        units = list(map(_unit, self._rows))
        if len(set(units)) == len(units):
            return None
        if clusters := list(dict.fromkeys(run.cluster for run in self._runs if run.cluster)):
            held = f"{len(set(units)):,} clusters by {listed(clusters)}, as the logs declare"
        else:
            held = f"{len(set(units)):,} questions"
        message = f"the {len(units):,} items hold {held}, and each is one unit."
        self._findings.append(Finding("repeats-grouped", "note", message))
        return self._column(" or ".join(clusters) or "question", units)

    def weights(self, groups: Sequence[TaskGroup], pooled: bool) -> Column | None:
        sizes = [next((mark.size for mark in row.marks.values()), 1.0) for row in self._rows]
        lengths = self._column("length", sizes) if len(set(sizes)) > 1 else None
        if pooled or len(self._tasks) == 1:
            return lengths
        totals = defaultdict[str, float](float)
        for row, size in zip(self._rows, sizes, strict=True):
            totals[row.task.name] += size
        shares = task_shares(Counter(row.task.name for row in self._rows), groups)
        factors = {task: shares[task] / total for task, total in totals.items()}
        if np.allclose(np.array(list(factors.values())) / max(factors.values()), 1, rtol=1e-12, atol=0):
            return lengths
        cells = [size * factors[row.task.name] for row, size in zip(self._rows, sizes, strict=True)]
        return self._column("share of the task" if groups else "1 / task size", cells)


def _unit(row: Row) -> str:
    own = [run.items[row.id] for run in row.task.runs.values() if row.id in run.items]
    if (cluster := next((item.cluster for item in own if item.cluster is not None), None)) is not None:
        return f"{row.task.name} cluster {cluster}"
    is_whole = all(run.questions_are_whole for run in row.task.runs.values())
    return (is_whole and row.item.question) or row.full_id


def _first_reference(truth: Any) -> Any:
    return next(iter(truth), None) if isinstance(truth, list) else truth
