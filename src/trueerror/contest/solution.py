"""A contest's rules and its solution, cut into a public part and a hidden one."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from trueerror.api.compare import compare
from trueerror.api.evaluate import evaluate
from trueerror.contest.hidden import hidden_rows
from trueerror.data.missing import gaps_in
from trueerror.data.request import Output, Request
from trueerror.data.rows import Dataset
from trueerror.data.usual_names import columns_assumed, no_column, usual_column, usual_columns
from trueerror.errors import InputError
from trueerror.io.arrays import as_column
from trueerror.io.column import Column
from trueerror.io.join import align
from trueerror.io.table import Table, plain_name
from trueerror.results.comparison import Comparison
from trueerror.results.evaluation import Evaluation
from trueerror.results.finding import Finding
from trueerror.scoring.task import Task
from trueerror.tasks import catalog
from trueerror.tasks.prepare import prepare, roles_of
from trueerror.tasks.registry import TASKS, task_named
from trueerror.wording import listed, option


@dataclass(frozen=True)
class Rules:
    """All that is settled when a contest is made."""

    name: str
    metric: str
    task: str
    id_name: str
    limit: int
    level: float
    classes: tuple[str, ...] = ()
    positive: str | None = None
    costs: list[list[float]] | None = None
    # Whether the solution and the entries are files with one text on each line, whose ids are the lines' numbers.
    lines: bool = False

    @property
    def needs(self) -> str:
        return _named(self.metric).metric.needs


@dataclass(frozen=True)
class Solution:
    """``rows`` has the columns id and hidden, and any of truth, groups and weight.

    An entry is a frame in the same order, with the column pred or grade, or with scores in the classes' order.
    """

    rules: Rules
    rows: pl.DataFrame

    @property
    def lists_classes(self) -> bool:
        """Whether a row can have several classes."""
        return bool(self.rules.classes) and self.rows["truth"].dtype.is_nested()

    def evaluate(self, team: str, entry: pl.DataFrame, *, hidden: bool) -> Evaluation:
        role, column = self._output(entry.filter(self.rows["hidden"] == hidden), team)
        return evaluate(**self._arguments(hidden), **{role: column}, level=self.rules.level)

    def compare(self, entries: Mapping[str, pl.DataFrame], *, hidden: bool, level: float) -> Comparison:
        chosen = self.rows["hidden"] == hidden
        outputs = {name: self._output(entry.filter(chosen), name) for name, entry in entries.items()}
        columns: dict[str, Any] = {}
        for name, (role, column) in outputs.items():
            columns.setdefault(role, {})[name] = column
        return compare(**self._arguments(hidden), **columns, level=level)

    def _arguments(self, hidden: bool) -> dict[str, Any]:
        rows, rules = self.rows.filter(pl.col("hidden") == hidden), self.rules
        names = {"y_true": "truth", "groups": "groups", "sample_weight": "weight"}
        return {argument: rows[name] for argument, name in names.items() if name in rows.columns} | {
            "metrics": rules.metric,
            "task": rules.task,
            "classes": list(rules.classes) or None,
            "pos_label": rules.positive,
            "costs": rules.costs,
        }

    @staticmethod
    def _output(entry: pl.DataFrame, name: str) -> tuple[str, Any]:
        role = {"pred": "y_pred", "grade": "grades"}.get(entry.columns[0], "y_score")
        return role, entry.to_numpy() if role == "y_score" else entry.to_series().rename(name)


@dataclass(frozen=True)
class ContestSetup:
    """What the organiser asks for. ``hidden`` is a share of the rows, or the column that gives each row's part."""

    metric: str
    limit: int = 5
    hidden: float | str = 0.5
    y_true: str | None = None
    ids: str | None = None
    groups: Sequence[str] = ()
    sample_weight: str | None = None
    task: str | None = None
    pos_label: str | None = None
    classes: Sequence[str] | None = None
    costs: Any = None
    level: float = 0.95
    random_state: int = 0
    lines: bool = False


def make_solution(name: str, table: Table, setup: ContestSetup, findings: list[Finding]) -> Solution:
    _refuse_other_tasks(setup)
    findings += table.findings
    id_name = setup.ids or next(iter(usual_columns(table, "ids")), None)
    if id_name is None:
        raise InputError(
            f"Entries are joined to the solution by id. Name that column with {option('ids')}. The columns of "
            f"{table.source} are {listed(table.names, 20)}."
        )
    align(table, table, id_name)
    truth = _truth(table, setup, id_name, findings)
    dataset = _checked(table, truth, setup)
    findings += dataset.findings
    schema, task = dataset.schema, task_named(dataset.schema.task)
    costs = None if setup.costs is None else task.cost_matrix(setup.costs, schema).tolist()
    if costs is not None and _named(setup.metric).metric.unit != "cost":
        raise InputError(
            f"{option('costs')} would go unused, since the metric is {setup.metric}. Leave it out."
        )
    positive = None if schema.positive is None else schema.classes[schema.positive]
    rules = Rules(
        name,
        setup.metric,
        schema.task,
        id_name,
        setup.limit,
        setup.level,
        schema.classes,
        positive,
        costs,
        setup.lines,
    )
    columns = {
        "id": table.column(id_name).text(),
        "hidden": hidden_rows(table, dataset, setup.hidden, setup.random_state),
        "truth": None if truth is None else task.cells(dataset.models["solution"], of_truth=True),
        "groups": None if dataset.groups is None else dataset.groups.codes,
        "weight": dataset.weights,
    }
    return Solution(
        rules, pl.DataFrame({key: column for key, column in columns.items() if column is not None})
    )


def perfect_entry(solution: Solution) -> pl.DataFrame:
    """An entry to try the rules on."""
    rules, rows = solution.rules, solution.rows
    if "truth" not in rows.columns:
        metric, options = _named(rules.metric).metric, _named(rules.metric).options
        # Within any stated scale. The other metrics of grades take log-likelihoods, which are below 0.
        low = options.get("low", options.get("high", 1.0) - 1) if metric.name == "mean" else -2.0
        return pl.DataFrame({"grade": np.linspace(low, options.get("high", low + 1), rows.height)})
    if rules.needs not in ("scores", "probabilities"):
        answers = task_named(rules.task).right_answers(as_column(rows["truth"], "y_true", lists=True))
        return pl.DataFrame({"pred": answers.values})
    has = rows["truth"].list.contains if solution.lists_classes else rows["truth"].eq
    return pl.DataFrame({str(i): has(name).cast(pl.Float64) for i, name in enumerate(rules.classes)})


def _named(name: str) -> catalog.Named:
    (named,) = catalog.parse(name)
    assert isinstance(named, catalog.Named)
    return named


def _tasks(setup: ContestSetup) -> list[Task]:
    """Those that the organiser may mean."""
    if setup.task is not None:
        return [task_named(setup.task)]
    return [task for task in TASKS if task.name in _named(setup.metric).by_task]


def _refuse_other_tasks(setup: ContestSetup) -> None:
    if not (task := _tasks(setup)[0]).in_contests:
        raise InputError(
            f"A contest cannot take the task {task.name!r}, whose entries are not one answer for each id of a table. "
            "Compare the teams' files with trueerror compare, and count the looks with a ledger."
        )


def _truth(table: Table, setup: ContestSetup, id_name: str, findings: list[Finding]) -> Column | str | None:
    if _named(setup.metric).metric.needs == "grades":
        if setup.y_true is not None:
            raise InputError(f"Entries of grades are already marked, so leave out {option('y_true')}.")
        return None
    name = setup.y_true
    if name is None:
        taken = [id_name, *setup.groups, setup.sample_weight or "", str(setup.hidden)]
        rest = [column for column in table.names if plain_name(column) not in map(plain_name, taken)]
        name = rest[0] if len(rest) == 1 else usual_column(table, "y_true", taken)
        if name is None:
            raise no_column(table, "y_true")
        findings.append(columns_assumed({"y_true": name}))
    # A pattern is left to the task, for which its * may stand for a label.
    return table.column(name, lists=True) if table.matching(name) == [name] else name


def _checked(table: Table, truth: Column | str | None, setup: ContestSetup) -> Dataset:
    """The solution, checked as any test set is, with itself for the predictions."""
    itself = _tasks(setup)[0].right_answers(truth) if isinstance(truth, Column) else truth
    request = Request(
        {"solution": Output(grades=np.ones(len(table))) if truth is None else Output(itself)},
        y_true=truth,
        data=table.with_findings(()) if isinstance(truth, str) else None,
        task=setup.task,
        implied=catalog.implied(catalog.parse(setup.metric)),
        pos_label=setup.pos_label,
        classes=setup.classes,
        groups=[table.column(name) for name in setup.groups] or None,
        sample_weight=None if setup.sample_weight is None else table.column(setup.sample_weight),
    )
    roles = roles_of(request, request.data, [])
    for column, absent in gaps_in(roles, request):
        raise InputError(
            f"{column.title} has no value in {column.where(int(absent.argmax()))}. Fill it in, or take the row "
            "out of the solution."
        )
    dataset = prepare(request)
    if len(dataset.models["solution"]) > len(table):
        raise InputError(
            f"A contest takes one answer for each id, but the truth has several values in each row. "
            f"Give each value a row and an id of its own, and name the old id with {option('groups')}."
        )
    if len(dataset.models["solution"]) < len(table):
        raise InputError(
            "Some rows have the weight zero, and would not count. Take them out of the solution."
        )
    return dataset
