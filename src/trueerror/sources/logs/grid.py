"""Which models met on which tasks."""

from __future__ import annotations

from collections.abc import Sequence

from trueerror.errors import InputError
from trueerror.results.digits import counted
from trueerror.results.finding import Finding
from trueerror.sources.logs.models import RunsByModel
from trueerror.sources.logs.run import RunsByTask
from trueerror.wording import listed


def by_task(models: RunsByModel) -> RunsByTask:
    tasks: RunsByTask = {}
    for model, runs in models.items():
        for run in runs:
            tasks.setdefault(run.task, {})[model] = run
    return tasks


def only_model(tasks: RunsByTask) -> RunsByTask:
    models = dict.fromkeys(model for runs in tasks.values() for model in runs)
    if len(models) > 1:
        raise InputError(
            f"The logs hold {len(models):,} models or runs ({listed(models)}), but evaluate scores one. "
            "Name one model's file or folder, or use compare."
        )
    return tasks


def largest_grid(tasks: RunsByTask, baseline: str | None, faults: Sequence[str]) -> RunsByTask:
    """The most runs that make a full grid of models by tasks, since a comparison needs the same items.

    ``faults`` says what was wrong with the logs that are not among these.
    """
    rivals = [list(runs) for runs in tasks.values() if len(runs) > 1]
    if not rivals:
        held = "; ".join(f"{listed(runs)} on {task!r}" for task, runs in list(tasks.items())[:5])
        raise InputError(
            f"A comparison needs two models on one task, but the logs hold only {held}. "
            + (" ".join(faults[:3]) or "Run another model on the same task, or use evaluate.")
        )

    def tasks_of(models: list[str]) -> list[str]:
        return [task for task, runs in tasks.items() if runs.keys() >= set(models)]

    models = max(rivals, key=lambda own: (baseline in own, len(own) * len(tasks_of(own)), len(own)))
    return {task: {model: tasks[task][model] for model in models} for task in tasks_of(models)}


def outside_grid(tasks: RunsByTask, grid: RunsByTask, baseline: str) -> list[Finding]:
    """A task that was added since the baseline takes nothing away from the comparison, so it is only noted."""
    models = next(iter(grid.values())).keys()
    left = [
        (task, model) for task, runs in tasks.items() for model in runs if model not in grid.get(task, ())
    ]
    if not left:
        return []
    if all(baseline not in tasks[task] and model in models for task, model in left):
        added = list(dict.fromkeys(task for task, _ in left))
        message = (
            f"left out {counted(len(added), 'task')} that {baseline} was not run on: {listed(added, 20)}."
        )
        return [Finding("skipped-tasks", "note", message)]
    logs = [f"{tasks[task][model].path.name} ({model} on {task})" for task, model in left]
    message = (
        f"skipped {counted(len(logs), 'log')}, so that every model is scored on the same tasks: "
        f"{', '.join(logs[:20])}{', ...' * (len(logs) > 20)}. To score one, name its file."
    )
    return [Finding("skipped-files", "warning", message)]


def lost_tasks(tasks: RunsByTask, models: Sequence[str], baseline: str) -> list[str]:
    """A clause for each model that lacks some of the baseline's tasks, or has none of those that count."""
    wanted = [task for task, runs in tasks.items() if baseline in runs]
    if not wanted:
        return [f"{baseline} has no marks for any of the tasks"]
    lacking = {model: [task for task in wanted if model not in tasks[task]] for model in models}
    return [
        f"{model} has no marks for {counted(len(lost), 'task')} that {baseline} has ({listed(lost)})"
        for model, lost in lacking.items()
        if lost
    ]
