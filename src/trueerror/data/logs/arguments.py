"""From logs to the ordinary arguments of ``evaluate`` and ``compare``."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from trueerror.data.arrays import as_column
from trueerror.data.column import Column
from trueerror.data.logs import choice
from trueerror.data.logs.entrants import Field, common_ground, entrants, only_model
from trueerror.data.logs.find import holds_logs, read_runs
from trueerror.data.logs.marks import OF_PAIRS
from trueerror.data.logs.pairing import Paired, paired
from trueerror.data.request import Output, Request
from trueerror.data.table import Table
from trueerror.data.texts import objects
from trueerror.errors import InputError, listed, option, suggestion
from trueerror.results.finding import Finding

_TASK, _BY_ITEMS = "task", "items"


def with_logs_read(request: Request, *, many: bool = False) -> Request:
    """Where ``data`` is logs, the request for what they hold. Naming columns reads them as a table."""
    output = request.outputs.get(None)
    if output is None or request.y_true is not None or not holds_logs(request.data):
        return request
    if output.y_pred is not None or output.y_score is not None:
        return request
    names = {name: getattr(request, name) for name in ("groups", "by", "sample_weight", "ids")}
    found = log_arguments(request.data, many=many, grades=output.grades, **names)
    role = "y_pred" if "y_pred" in found else "grades"
    columns = found.pop(role) if many else {None: found.pop(role)}
    return replace(request, outputs={name: Output(**{role: c}) for name, c in columns.items()}, **found)


def log_arguments(
    source: Any,
    *,
    many: bool,
    grades: Any = None,
    filters: Sequence[str] = (),
    groups: Any = None,
    by: Any = None,
    sample_weight: Any = None,
    ids: Any = None,
) -> dict[str, Any]:
    """The data arguments for ``compare`` (with ``many``) or ``evaluate``. The others name what is in the logs."""
    wanted, groups, by = _names(grades, "grades"), _names(groups, "groups"), _names(by, "by")
    if ids is not None:
        raise InputError(f"Logs have ids of their own, so {option('ids')} does not apply. Leave it out.")
    if _names(sample_weight, "sample_weight") not in ([], [_BY_ITEMS]):
        raise InputError(
            f"With logs, {option('sample_weight')} can only be {_BY_ITEMS!r}, to count items equally."
        )
    findings: list[Finding] = []
    field = entrants(
        read_runs(source, [n for n in dict.fromkeys(groups + by) if n != _TASK], findings), findings
    )
    candidates = choice.candidates(field, wanted, findings)
    field = choice.graded_runs(field, candidates, findings)
    field = common_ground(field, findings) if many else only_model(field)
    chosen = choice.with_filters(field, candidates, filters)
    findings.append(choice.grades_taken(field, chosen))
    metric = next(str(choice.metric_of(field[task], grade)) for task, grade in chosen.items())
    rows = [
        row for task, grade in chosen.items() for row in paired(task, field[task], grade, metric, findings)
    ]
    items = _Items(rows, field, findings)
    arguments = {
        **items.outputs(metric, many),
        "ids": items.column("id", [f"{row.task}/{row.id}" for row in rows]),
        "groups": [items.field(name, grouping=True) for name in groups] or items.repeated_questions(),
        "by": [items.field(name) for name in dict.fromkeys([_TASK] * (len(field) > 1) + by)] or None,
        "sample_weight": items.weights(metric, equal_tasks=sample_weight is None),
    }
    table = Table((), len(rows), [].__getitem__, "the logs", findings)
    table.metrics = (metric,)
    return {"data": table, **arguments}


def _names(value: Any, argument: str) -> list[str]:
    names = [] if value is None else list(value) if isinstance(value, list | tuple) else [value]
    if not all(isinstance(name, str) for name in names):
        raise InputError(
            f"With logs, {option(argument)} names what is in them. Give a name, or a list of names."
        )
    return names


class _Items:
    """The paired items of all the tasks, as columns."""

    def __init__(self, rows: list[Paired], field: Field, findings: list[Finding]) -> None:
        self._rows, self._findings = rows, findings
        self._runs = [run for runs in field.values() for run in runs.values()]

    def _where(self, row: int) -> str:
        return f"item {self._rows[row].id} of {self._rows[row].task}"

    def column(self, name: str, cells: list[Any], *, is_text: bool = False) -> Column:
        column = Column(name, objects(cells)) if is_text else as_column(cells, name, name)
        return replace(column, where=self._where)

    def outputs(self, metric: str, many: bool) -> dict[str, Any]:
        models, is_text = list(self._rows[0].marks), OF_PAIRS.get(metric) == "text"
        columns = {
            m: self.column(m, [row.marks[m].value for row in self._rows], is_text=is_text) for m in models
        }
        output = columns if many else columns[models[0]]
        if metric not in OF_PAIRS:
            return {"grades": output}
        truth = self.column("target", [row.marks[models[0]].truth for row in self._rows], is_text=is_text)
        return {"y_true": truth, "y_pred": output, **({"task": "text"} if is_text else {})}

    def field(self, name: str, *, grouping: bool = False) -> Column:
        cells = [row.task if name == _TASK else row.item.fields.get(name) for row in self._rows]
        having = {row.task for row, cell in zip(self._rows, cells, strict=True) if cell is not None}
        if not having:
            known = list(dict.fromkeys([*(found for run in self._runs for found in run.field_names), _TASK]))
            raise InputError(
                f"The items in the logs have no field {name!r}.{suggestion(name, known)} They have {listed(known, 20)}."
            )
        if lacking := list(dict.fromkeys(row.task for row in self._rows if row.task not in having)):
            fate = "each is a group of its own" if grouping else "they are not sliced by it"
            message = f"The items of {listed(lacking)} have no field {name!r}, so {fate}."
            self._findings.append(Finding("field-missing", "note", message))
            for place, row in enumerate(self._rows):
                if row.task not in having:
                    cells[place] = f"{row.task}/{row.id}" if grouping else "all"
        return self.column(name, cells)

    def repeated_questions(self) -> Column | None:
        """One question under two ids, or in two tasks, is one unit."""
        questions = [row.item.question or f"{row.task}/{row.id}" for row in self._rows]
        if not all(run.questions_are_whole for run in self._runs) or len(set(questions)) == len(questions):
            return None
        message = (
            f"The {len(questions):,} items hold {len(set(questions)):,} questions, and each is one unit."
        )
        self._findings.append(Finding("repeats-grouped", "note", message))
        return self.column("question", questions)

    def weights(self, metric: str, equal_tasks: bool) -> Column | None:
        sizes = [next(iter(row.marks.values())).size for row in self._rows]
        totals = defaultdict[str, float](float)
        for row, size in zip(self._rows, sizes, strict=True):
            totals[row.task] += size
        lengths = self.column("length", sizes) if len(set(sizes)) > 1 else None
        if len(totals) == 1:
            return lengths
        equal_tasks = equal_tasks and metric.startswith("mean")
        self._findings += self._about_tasks(metric, len(totals), equal_tasks)
        if not equal_tasks or (lengths is None and len(set(totals.values())) == 1):
            return lengths
        return self.column(
            "1 / task size", [s / totals[row.task] for row, s in zip(self._rows, sizes, strict=True)]
        )

    def _about_tasks(self, metric: str, tasks: int, equal_tasks: bool) -> Iterator[Finding]:
        message = (
            f"The overall score is the mean of the {tasks} tasks' scores: each task counts the same, whatever its "
            f"size. To count each item the same, set {option('sample_weight')} to {_BY_ITEMS!r}."
            if equal_tasks
            else f"The overall score pools the items of the {tasks} tasks, so a larger task counts for more."
        )
        yield Finding("tasks-weighted", "note", message)
        if metric.startswith("mean"):
            wide = {
                row.task: None for row in self._rows if any(not 0 <= m.value <= 1 for m in row.marks.values())
            }
            if 0 < len(wide) < tasks:
                message = (
                    f"The grades of {listed(wide)} go beyond 0 to 1, and those of the other tasks do not, so the "
                    "wider scale dominates the overall score. Read the scores per task."
                )
                yield Finding("mixed-scales", "warning", message)
