"""Which runs are one model, and which models met on which tasks."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import pairwise
from typing import TypeVar

from trueerror.errors import InputError
from trueerror.results.digits import counted
from trueerror.results.finding import Finding
from trueerror.sources.logs.run import Run
from trueerror.sources.submissions import model_names
from trueerror.wording import listed

# For each task, each model's run.
Field = dict[str, dict[str, Run]]
Key = TypeVar("Key")


def _grouped(runs: Iterable[Run], key: Callable[[Run], Key]) -> dict[Key, list[Run]]:
    groups: dict[Key, list[Run]] = {}
    for run in runs:
        groups.setdefault(key(run), []).append(run)
    return groups


def _name_by_arguments(runs: list[Run]) -> None:
    """Where a task's arguments gave one model different questions, as for two subjects, those are two tasks."""
    if not any(
        one.arguments != other.arguments and not _share_questions(one, other)
        for own in _grouped(runs, lambda run: run.model).values()
        for one, other in pairwise(own)
    ):
        return
    names = dict.fromkeys(name for run in runs for name in run.arguments)
    varied = [name for name in names if len({run.arguments.get(name) for run in runs}) > 1]
    for run in runs:
        if given := [f"{name}={run.arguments[name]}" for name in varied if name in run.arguments]:
            run.task += f"({', '.join(given)})"


def _share_questions(one: Run, other: Run) -> bool:
    ours, theirs = ({(key, item.question) for key, item in run.items.items()} for run in (one, other))
    return not ours.isdisjoint(theirs)


def entrants(runs: Sequence[Run], findings: list[Finding]) -> Field:
    """A model that was run twice may have had another prompt or solver, so its runs are never pooled."""
    field: Field = {}
    for same_name in _grouped(runs, lambda run: run.task).values():
        _name_by_arguments(same_name)
    for model, own in _grouped(runs, lambda run: run.model).items():
        finished = {run.task for run in own if run.finished}
        kept = [run for run in own if run.finished or run.task not in finished]
        apart = _told_apart(model, kept)
        for name, entered in apart.items():
            for run in entered:
                taken = field.setdefault(run.task, {})
                taken[str(run.path) if name in taken else name] = run
        if len(apart) > 1:
            message = (
                f"{model} was run {len(apart)} times, and each run is scored apart, as {listed(apart, 10)}."
            )
            findings.append(Finding("runs-kept-apart", "note", message))
        used = {run.path for entered in apart.values() for run in entered}
        if earlier := [run.path.name for run in own if run.path not in used]:
            message = (
                f"skipped {counted(len(earlier), 'log')} of {model} for a finished or later run of the same task: "
                f"{listed(earlier, 20)}. To score one of them, name its file."
            )
            findings.append(Finding("skipped-files", "warning", message))
    return field


def _told_apart(model: str, runs: list[Run]) -> dict[str, list[Run]]:
    tasks = Counter(run.task for run in runs)
    if max(tasks.values()) == 1:
        return {model: runs}
    folders = list(_grouped(runs, lambda run: run.path.absolute().parent).values())
    batches = list(_grouped(runs, lambda run: run.batch).values())
    if len(tasks) == 1 and len({run.label for run in runs}) == len(runs):
        return {run.label: [run] for run in runs}
    if all(sorted(run.task for run in part) == sorted(tasks) for part in folders):
        # Only the folders' names differ, and model_names finds as much of them as it takes.
        names = model_names([str(part[0].path.parent / "_") for part in folders])
        return {name.removesuffix("/_"): part for name, part in zip(names, folders, strict=True)}
    if all(sorted(run.task for run in part) == sorted(tasks) for part in batches):
        return {part[0].label: part for part in batches}
    return {model: list({run.task: run for run in sorted(runs, key=lambda run: run.started)}.values())}


def only_model(field: Field) -> Field:
    models = dict.fromkeys(model for runs in field.values() for model in runs)
    if len(models) > 1:
        raise InputError(
            f"The logs hold {len(models):,} models or runs ({listed(models)}), but evaluate scores one. "
            "Name one model's file or folder, or use compare."
        )
    return field


def common_ground(field: Field, findings: list[Finding]) -> Field:
    """The most runs that make a full grid of models by tasks, since a comparison needs the same items."""
    rivals = [list(runs) for runs in field.values() if len(runs) > 1]
    if not rivals:
        held = "; ".join(f"{listed(runs)} on {task!r}" for task, runs in list(field.items())[:5])
        skipped = [
            f.message[0].upper() + f.message[1:]
            for f in findings
            if f.code == "skipped-files" and f.severity == "warning"
        ]
        advice = " ".join(skipped[:3]) or "Use evaluate."
        raise InputError(
            f"A comparison needs two models on one task, but the logs hold only {held}. {advice}"
        )

    def tasks_of(models: list[str]) -> list[str]:
        return [task for task, runs in field.items() if runs.keys() >= set(models)]

    models = max(rivals, key=lambda models: (len(models) * len(tasks_of(models)), len(models)))
    kept = {task: {model: field[task][model] for model in models} for task in tasks_of(models)}
    if left := _left_out(field, kept):
        message = (
            f"skipped {counted(len(left), 'log')}, so that every model is scored on the same tasks: "
            f"{', '.join(left[:20])}{', ...' * (len(left) > 20)}. To score one, name its file."
        )
        findings.append(Finding("skipped-files", "warning", message))
    return kept


def _left_out(field: Field, kept: Mapping[str, Mapping[str, Run]]) -> list[str]:
    return [
        f"{run.path.name} ({model} on {task})"
        for task, runs in field.items()
        for model, run in runs.items()
        if model not in kept.get(task, ())
    ]
