"""The paired items of all the tasks, as columns."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from trueerror.errors import InputError
from trueerror.io.arrays import as_column
from trueerror.io.column import Column
from trueerror.results.finding import Finding
from trueerror.sources.logs.entrants import Field
from trueerror.sources.logs.marks import OF_PAIRS, OF_TEXT
from trueerror.sources.logs.pairing import Paired
from trueerror.tasks.text.columns import objects
from trueerror.wording import listed, option, suggestion

# The field that every item has, and the weight that counts items equally.
TASK, BY_ITEMS = "task", "items"


class Items:
    def __init__(self, rows: list[Paired], field: Field, findings: list[Finding]) -> None:
        self._rows, self._findings = rows, findings
        self._runs = [run for runs in field.values() for run in runs.values()]

    def _where(self, row: int) -> str:
        return f"item {self._rows[row].id} of {self._rows[row].task}"

    def _column(self, name: str, cells: list[Any], *, is_text: bool = False) -> Column:
        column = Column(name, objects(cells)) if is_text else as_column(cells, name, name)
        return replace(column, where=self._where)

    def ids(self) -> Column:
        return self._column("id", [row.full_id for row in self._rows])

    def outputs(self, metric: str, many: bool) -> dict[str, Any]:
        models, is_text = list(self._rows[0].marks), metric in OF_TEXT
        columns = {
            m: self._column(m, [row.marks[m].value for row in self._rows], is_text=is_text) for m in models
        }
        output = columns if many else columns[models[0]]
        if metric not in OF_PAIRS:
            return {"y_true": None, "grades": output}
        truth = self._column("target", [row.marks[models[0]].truth for row in self._rows], is_text=is_text)
        return {"y_true": truth, "y_pred": output, **({"task": "text"} if is_text else {})}

    def field(self, name: str, *, grouping: bool = False) -> Column:
        cells = [row.task if name == TASK else row.item.fields.get(name) for row in self._rows]
        having = {row.task for row, cell in zip(self._rows, cells, strict=True) if cell is not None}
        if not having:
            known = list(dict.fromkeys([*(found for run in self._runs for found in run.field_names), TASK]))
            raise InputError(
                f"The items in the logs have no field {name!r}.{suggestion(name, known)} They have {listed(known, 20)}."
            )
        if lacking := list(dict.fromkeys(row.task for row in self._rows if row.task not in having)):
            fate = "each is a group of its own" if grouping else "they are not sliced by it"
            message = f"the items of {listed(lacking)} have no field {name!r}, so {fate}."
            self._findings.append(Finding("field-missing", "note", message))
            for place, row in enumerate(self._rows):
                if row.task not in having:
                    cells[place] = row.full_id if grouping else "all"
        return self._column(name, cells)

    def repeated_questions(self) -> Column | None:
        """One question under two ids, or in two tasks, is one unit."""
        questions = [row.item.question or row.full_id for row in self._rows]
        if not all(run.questions_are_whole for run in self._runs) or len(set(questions)) == len(questions):
            return None
        message = (
            f"the {len(questions):,} items hold {len(set(questions)):,} questions, and each is one unit."
        )
        self._findings.append(Finding("repeats-grouped", "note", message))
        return self._column("question", questions)

    def weights(self, metric: str, equal_tasks: bool) -> Column | None:
        sizes = [next(iter(row.marks.values())).size for row in self._rows]
        totals = defaultdict[str, float](float)
        for row, size in zip(self._rows, sizes, strict=True):
            totals[row.task] += size
        lengths = self._column("length", sizes) if len(set(sizes)) > 1 else None
        if len(totals) == 1:
            return lengths
        equal_tasks = equal_tasks and metric.startswith("mean")
        self._findings += self._about_tasks(metric, len(totals), equal_tasks)
        if not equal_tasks or (lengths is None and len(set(totals.values())) == 1):
            return lengths
        return self._column(
            "1 / task size", [s / totals[row.task] for row, s in zip(self._rows, sizes, strict=True)]
        )

    def _about_tasks(self, metric: str, tasks: int, equal_tasks: bool) -> Iterator[Finding]:
        message = (
            f"the overall score is the mean of the {tasks} tasks' scores, whatever their sizes. To count each "
            f"item the same, set {option('sample_weight')} to {BY_ITEMS!r}."
            if equal_tasks
            else f"the overall score pools the items of the {tasks} tasks, so a larger task counts for more."
        )
        yield Finding("tasks-weighted", "note", message)
        if metric.startswith("mean"):
            wide = {
                row.task: None for row in self._rows if any(not 0 <= m.value <= 1 for m in row.marks.values())
            }
            if 0 < len(wide) < tasks:
                message = (
                    f"the grades of {listed(wide)} go beyond 0 to 1, and those of the other tasks do not, so the "
                    "wider scale dominates the overall score. Read the scores per task."
                )
                yield Finding("grade-scales-differ", "warning", message)
