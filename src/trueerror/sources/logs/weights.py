"""How much each task counts in the overall score, and what the harness's groups of tasks say about it."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from statistics import fmean

from trueerror.results.finding import Finding
from trueerror.sources.logs.pairing import GradedTask
from trueerror.sources.logs.run import TaskGroup
from trueerror.sources.logs.totals import disagreement, total_of
from trueerror.wording import listed, option

# What `sample_weight` can say counts alike, in place of what the logs declare.
BY_ITEMS, BY_TASKS = "items", "tasks"


def declared_groups(tasks: Sequence[GradedTask], wanted: Sequence[str]) -> list[TaskGroup]:
    """Groups with a total, each cut down to the tasks in hand, of which no two share a task.

    A group that was named comes first, and then the one that covers the most. A task that was named stands alone.
    """
    named = {name.partition(":")[0] for name in wanted}
    free = {task.name for task in tasks} - named
    known: dict[str, TaskGroup] = {}
    for group in (group for task in tasks for run in task.runs.values() for group in run.groups):
        if group.totals and (group.name not in known or known[group.name].by_size is None):
            known[group.name] = group
    taken = []
    for group in sorted(
        known.values(), key=lambda g: (g.name not in named, -len(free.intersection(g.tasks)), len(g.tasks))
    ):
        if own := tuple(task for task in group.tasks if task in free):
            free -= set(own)
            # Weighting by size is the harness's default.
            taken.append(group._replace(tasks=own, by_size=group.by_size is not False))
    return taken


def task_shares(sizes: Mapping[str, int], groups: Sequence[TaskGroup]) -> dict[str, float]:
    """A group counts as much as a task that is in none."""
    shares = dict.fromkeys(sizes, 1.0)
    for group in groups:
        own = {task: sizes[task] if group.by_size else 1 for task in group.tasks}
        shares |= {task: size / sum(own.values()) for task, size in own.items()}
    return shares


def about_weights(
    tasks: Sequence[GradedTask], groups: Sequence[TaskGroup], pooled: bool
) -> Iterator[Finding]:
    if len(tasks) < 2:
        return
    advice = f"To count each item the same, set {option('sample_weight')} to {BY_ITEMS!r}."
    if pooled:
        message = (
            f"the overall score pools the items of the {len(tasks)} tasks, so a larger task counts for more."
        )
    elif not groups:
        message = (
            f"the overall score is the mean of the {len(tasks)} tasks' scores, whatever their sizes. {advice}"
        )
    else:
        choice = f"To choose, set {option('sample_weight')} to {BY_ITEMS!r} or {BY_TASKS!r}."
        message = f"{_as_declared(len(tasks), groups)} {choice}"
    yield Finding("tasks-weighted", "note", message)
    if tasks[0].metric.startswith("mean"):
        yield from _unlike_scales(tasks)


def _as_declared(tasks: int, groups: Sequence[TaskGroup]) -> str:
    ways = {True: "by their sizes", False: "alike"}
    kinds = {way: [group.name for group in groups if group.by_size == key] for key, way in ways.items()}
    within = ", and ".join(
        f"the tasks of {listed(names)} count {way}" for way, names in kinds.items() if names
    )
    parts = len(groups) + tasks - sum(len(group.tasks) for group in groups)
    overall = f" The overall score is the mean of {parts} scores, one for each group or lone task."
    return f"as the logs declare, {within}.{overall * (parts > 1)}"


def _unlike_scales(tasks: Sequence[GradedTask]) -> Iterator[Finding]:
    wide = [
        task.name
        for task in tasks
        if any(not 0 <= mark.value <= 1 for marks in task.marks.values() for mark in marks.values())
    ]
    if 0 < len(wide) < len(tasks):
        message = (
            f"the grades of {listed(wide)} go beyond 0 to 1, and those of the other tasks do not, so the wider "
            "scale dominates the overall score. Read the scores per task."
        )
        yield Finding("grade-scales-differ", "warning", message)


def group_disagreements(tasks: Sequence[GradedTask], groups: Sequence[TaskGroup]) -> Iterator[Finding]:
    """Each model's total for a group is checked where all of the group's tasks were scored on one grade."""
    by_name = {task.name: task for task in tasks}
    for group in groups:
        members = [by_name[name] for name in group.tasks]
        first = members[0]
        for model, run in first.runs.items():
            own = next((g for g in run.groups if (g.name, g.tasks) == (group.name, group.tasks)), None)
            is_one_run = len({(task.grade, task.runs[model].batch) for task in members}) == 1
            marks = [list(task.marks[model].values()) for task in members]
            if own is None or not is_one_run or not all(marks):
                continue
            if first.metric.startswith("mean"):
                sizes = list(map(len, marks)) if group.by_size else None
                found = fmean([total_of(part, first.metric) for part in marks], sizes)
            else:
                found = total_of((mark for part in marks for mark in part), first.metric)
            what = f"{group.name}:{first.grade}"
            yield from disagreement(
                own.totals.get(first.grade), found, f"the results file gives {model}", what, first.metric
            )
