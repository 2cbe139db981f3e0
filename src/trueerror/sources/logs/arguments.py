"""From logs to the ordinary arguments of ``evaluate`` and ``compare``."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from trueerror.data.request import Output, Request
from trueerror.data.usage import USAGE
from trueerror.errors import InputError
from trueerror.results.finding import Finding
from trueerror.sources.logs import grades as choice
from trueerror.sources.logs import grid, weights
from trueerror.sources.logs.columns import TASK, Columns
from trueerror.sources.logs.find import holds_logs, read_runs
from trueerror.sources.logs.models import Models, models_in, other_names
from trueerror.sources.logs.pairing import GradedTask, task_findings
from trueerror.sources.logs.reducers import common_reducer
from trueerror.sources.logs.run import RunsByTask, TaskGroup
from trueerror.sources.logs.table import Logs, Omissions, model_named
from trueerror.wording import option


def with_logs_read(
    request: Request, metrics: Any = None, *, many: bool = False, baseline: str | None = None
) -> Request:
    """Where ``data`` or a lone first argument is logs, the request for what they hold.

    Naming a truth or predictions in them reads them as a table.
    """
    output = request.outputs.get(None)
    if output is None or output.y_pred is not None or output.y_score is not None:
        return request
    given = [source for source in (request.data, request.y_true) if source is not None]
    if len(given) != 1 or not holds_logs(given[0]):
        return request
    names = {n: getattr(request, n) for n in ("task", "groups", "by", "sample_weight", "ids", "missing")}
    names[USAGE] = request.others.get(USAGE)
    found = log_arguments(
        given[0], many=many, grades=output.grades, metrics=metrics, baseline=baseline, **names
    )
    return with_arguments(request, found, many=many)


def with_arguments(request: Request, arguments: dict[str, Any], *, many: bool) -> Request:
    role = "y_pred" if "y_pred" in arguments else "grades"
    columns = arguments[role] if many else {None: arguments[role]}
    shared = {name: value for name, value in arguments.items() if name not in (role, USAGE)}
    others = {**request.others, USAGE: arguments.get(USAGE)}
    return replace(
        request, outputs={name: Output(**{role: c}) for name, c in columns.items()}, others=others, **shared
    )


@dataclass(frozen=True)
class _Layout:
    """The tasks to score, and how their items are grouped, sliced and weighted."""

    tasks: Sequence[GradedTask]
    task_groups: Sequence[TaskGroup]
    pooled: bool
    groups: Sequence[str]
    by: Sequence[str]
    many: bool

    def arguments(
        self, findings: list[Finding], *, every: bool, favoured: Sequence[str] = ()
    ) -> dict[str, Any]:
        columns, by = Columns(self.tasks, findings, every=every), [TASK] * (len(self.tasks) > 1) + [*self.by]
        return {
            **columns.outputs(self.many, favoured),
            "ids": columns.ids(),
            "groups": [columns.field(name, grouping=True) for name in self.groups]
            or columns.declared_units(),
            "by": [columns.field(name) for name in dict.fromkeys(by)] or None,
            "sample_weight": columns.weights(self.task_groups, self.pooled),
        }

    def omissions(self) -> Omissions:
        counts = {m: sum(len(task.incomplete[m]) for task in self.tasks) for m in self.tasks[0].runs}
        if not any(counts.values()):
            return Omissions()
        return Omissions(
            sum(len(task.items) for task in self.tasks),
            sum(len(set().union(*task.incomplete.values())) for task in self.tasks),
            counts,
            lambda favoured: self.arguments([], every=True, favoured=favoured),
        )


def log_arguments(
    source: Any,
    *,
    many: bool | None,
    grades: Any = None,
    filters: Sequence[str] = (),
    task: Any = None,
    metrics: Any = None,
    groups: Any = None,
    by: Any = None,
    sample_weight: Any = None,
    ids: Any = None,
    usage: Any = None,
    missing: str = "error",
    baseline: str | None = None,
) -> dict[str, Any]:
    """The data arguments for ``compare`` (with ``many``) or ``evaluate``. None suits the logs.

    The others name what is in the logs.
    """
    wanted, groups, by = _names(grades, "grades"), _names(groups, "groups"), _names(by, "by")
    weighting, every, findings = _weighting(ids, sample_weight), missing == "wrong", list[Finding]()
    runs, damaged = read_runs(source, [name for name in dict.fromkeys(groups + by) if name != TASK], findings)
    models = models_in(runs, findings, many=many is not False)
    many = len(models.runs) > 1 if many is None else many
    offered, names = grid.by_task(models.runs), other_names(models.runs)
    wanted, reducer = choice.without_reducer(offered, wanted)
    reducer = choice.reducer_for(metrics, reducer, offered)
    candidates, metric = choice.candidates(offered, wanted, findings)
    choice.check_not_meant_as_grades(offered, metric, task, metrics)
    graded, ungraded = choice.graded_runs(offered, candidates, findings, keep_unscored=every)
    if many:
        baseline = None if baseline is None else model_named(baseline, names)
        scored = grid.largest_grid(graded, baseline, [*damaged, *ungraded])
        baseline = baseline if baseline in models.runs else next(iter(models.runs))
        findings += grid.outside_grid(graded, scored, baseline)
    else:
        scored = grid.only_model(graded)
    tasks = list(
        _graded_tasks(scored, choice.with_filters(scored, candidates, filters), metric, reducer, findings)
    )
    findings += [choice.grades_taken(scored, {t.name: t.grade for t in tasks}, wanted)]
    findings += task_findings(tasks, counted_wrong=every)
    declared = [] if weighting else weights.declared_groups(tasks, wanted)
    pooled = weighting == weights.BY_ITEMS or not metric.startswith("mean")
    layout = _Layout(tasks, declared, pooled, groups, by, many)
    arguments = layout.arguments(findings, every=every)
    if kinds := _names(usage, USAGE):
        arguments[USAGE] = Columns(tasks, [], every=every).usage(kinds, many)
    findings += [
        *weights.about_weights(tasks, declared, pooled),
        *weights.group_disagreements(tasks, declared),
    ]
    omissions = replace(
        Omissions() if every else layout.omissions(),
        lost=tuple(_lost(graded, scored, models, baseline)) if baseline is not None and many else (),
        damaged=tuple(damaged),
    )
    logs = Logs(len(arguments["ids"]), metric, findings, omissions=omissions, other_names=names, tasks=tasks)
    return {"data": logs, **arguments}


def _graded_tasks(
    scored: RunsByTask, grades: choice.Chosen, metric: str, reducer: str | None, findings: list[Finding]
) -> Iterator[GradedTask]:
    for name, grade in grades.items():
        own, doubt = (reducer, None) if reducer else common_reducer(scored[name], grade)
        findings += filter(None, [doubt])
        yield GradedTask(name, scored[name], grade, metric, own)


def _lost(graded: RunsByTask, scored: RunsByTask, models: Models, baseline: str) -> Iterator[str]:
    lost = grid.lost_tasks(graded, list(models.runs), baseline)
    yield from lost
    compared = next(iter(scored.values()))
    if not lost and (absent := [model for model in models.runs if model not in compared]):
        yield f"{absent[0]} was left out, for want of tasks that the other models have"
    for run in models.unfinished:
        if run.task in scored:
            yield f"the latest run of {run.model} on {run.task!r} did not finish, and an older one was scored"


def _names(value: Any, argument: str) -> list[str]:
    names = [] if value is None else list(value) if isinstance(value, list | tuple) else [value]
    if not all(isinstance(name, str) for name in names):
        raise InputError(
            f"With logs, {option(argument)} names what is in them. Give a name, or a list of names."
        )
    return names


def _weighting(ids: Any, sample_weight: Any) -> str | None:
    if ids is not None:
        raise InputError(f"Logs have ids of their own, so {option('ids')} does not apply. Leave it out.")
    names = _names(sample_weight, "sample_weight")
    if names not in ([], [weights.BY_ITEMS], [weights.BY_TASKS]):
        raise InputError(
            f"With logs, {option('sample_weight')} can only be {weights.BY_ITEMS!r} or {weights.BY_TASKS!r}, to "
            "count those equally."
        )
    return next(iter(names), None)
