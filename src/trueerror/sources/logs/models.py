"""Which runs are one model, and what each model is called."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import combinations, pairwise
from pathlib import Path
from typing import NamedTuple

from trueerror.results.digits import counted
from trueerror.results.finding import Finding
from trueerror.sources.logs.run import Run, grouped
from trueerror.sources.logs.shards import with_parts_joined, with_shards_merged
from trueerror.sources.submissions import model_names
from trueerror.wording import listed

# Each model's runs, one for each of its tasks.
RunsByModel = dict[str, list[Run]]


class Models(NamedTuple):
    runs: RunsByModel
    # Runs that did not finish, and for which an older run of the task stands in.
    unfinished: list[Run]


def models_in(runs: Sequence[Run], findings: list[Finding], *, many: bool) -> Models:
    """In the order in which they were given. Runs that may differ in prompt or solver are never pooled."""
    runs = with_shards_merged(runs, findings)
    for same_name in grouped(runs, lambda run: run.task).values():
        _name_by_arguments(same_name)
    found: list[tuple[str | None, str, list[Run]]] = []
    unfinished: list[Run] = []
    for model, own in grouped(runs, lambda run: run.model).items():
        apart = [
            (place, name, part)
            for place, here in _by_place(own, many).items()
            for variant, alike in _by_settings(model, here).items()
            for name, part in _current(variant, alike, findings, unfinished, many).items()
        ]
        if len(apart) > 1 and _are_named_files([run for _, _, part in apart for run in part], len(apart)):
            apart = [(None, part[0].label, part) for _, _, part in apart]
        found += apart
    named = _named(found)
    findings += _kept_apart(named)
    return Models(named, unfinished)


def _name_by_arguments(runs: list[Run]) -> None:
    """Where a task's arguments gave one model different questions, as for two subjects, those are two tasks."""
    if not any(
        one.arguments != other.arguments and not _share_questions(one, other)
        for own in grouped(runs, lambda run: run.model).values()
        for one, other in pairwise(own)
    ):
        return
    varied = _varied([run.arguments for run in runs])
    for run in runs:
        if given := [f"{name}={run.arguments[name]}" for name in varied if name in run.arguments]:
            run.task += f"({', '.join(given)})"


def _share_questions(one: Run, other: Run) -> bool:
    ours, theirs = ({(key, i.question, i.choices) for key, i in run.items.items()} for run in (one, other))
    return not ours.isdisjoint(theirs)


def _varied(values: list[dict[str, str]]) -> list[str]:
    names = dict.fromkeys(name for own in values for name in own)
    return [name for name in names if len({own.get(name) for own in values}) > 1]


def _by_place(runs: list[Run], many: bool) -> dict[str | None, list[Run]]:
    """In a comparison, folders that hold one model's answers to the same items are rivals, as main/ and pr/ are."""
    places = grouped(runs, lambda run: run.folder or run.path.parent)
    items = [{(run.task, item) for run in own for item in run.items} for own in places.values()]
    if not many or all(ours.isdisjoint(theirs) for ours, theirs in combinations(items, 2)):
        return {None: runs}
    return {
        str(place) if own[0].folder else short: own
        for (place, own), short in zip(places.items(), _folder_names(list(places)), strict=True)
    }


def _folder_names(folders: list[Path]) -> list[str]:
    """As much of each path as it takes to tell it from the others."""
    return [name.removesuffix("/_") for name in model_names([str(folder / "_") for folder in folders])]


def _by_settings(model: str, runs: list[Run]) -> RunsByModel:
    varied = _varied([run.settings for run in runs])
    # A commit is known only where the hub could be reached, and a revision names it better.
    if "revision" in varied or not all("commit" in run.settings for run in runs):
        varied = [name for name in varied if name != "commit"]

    def name(run: Run) -> str:
        given = ", ".join(f"{name}={run.settings[name]}" for name in varied if name in run.settings)
        return f"{model} ({given})" if given else model

    return grouped(runs, name)


def _current(
    model: str, runs: list[Run], findings: list[Finding], unfinished: list[Run], many: bool
) -> RunsByModel:
    """Without the runs that a finished or a later one replaces."""
    runs = with_parts_joined(runs, findings)
    finished = {run.task: run.started for run in sorted(runs, key=lambda run: run.started) if run.finished}

    def counts(run: Run) -> bool:
        if run.finished or run.task not in finished:
            return True
        # A file that was named, and not retried since, is there to be compared.
        return many and run.folder is None and run.started >= finished[run.task]

    apart = _told_apart(model, list(filter(counts, runs)))
    used = {run.path for part in apart.values() for run in part}
    if replaced := [run for run in runs if run.path not in used]:
        message = (
            f"skipped {counted(len(replaced), 'log')} of {model} for a finished or later run of the same task: "
            f"{listed((run.path.name for run in replaced), 20)}. To score one of them, name its file."
        )
        findings.append(Finding("skipped-files", "warning", message))
        unfinished += (r for r in replaced if not r.finished and r.started > finished.get(r.task, r.started))
    return apart


def _told_apart(model: str, runs: list[Run]) -> RunsByModel:
    tasks = Counter(run.task for run in runs)
    if max(tasks.values()) == 1:
        return {model: runs}
    folders = grouped(runs, lambda run: run.path.absolute().parent)
    batches = list(grouped(runs, lambda run: run.batch).values())
    if len(tasks) == 1 and len({run.label for run in runs}) == len(runs):
        return {run.label: [run] for run in runs}
    if all(sorted(run.task for run in part) == sorted(tasks) for part in folders.values()):
        return dict(zip(_folder_names(list(folders)), folders.values(), strict=True))
    if all(sorted(run.task for run in part) == sorted(tasks) for part in batches):
        return {part[0].label: part for part in batches}
    return {model: list({run.task: run for run in sorted(runs, key=lambda run: run.started)}.values())}


def _are_named_files(runs: list[Run], models: int) -> bool:
    """Whether each model is one file that the user gave, with a name of its own."""
    is_one_task = len({run.task for run in runs}) == 1
    return is_one_task and len({run.label for run in runs if run.folder is None}) == len(runs) == models


def _named(found: list[tuple[str | None, str, list[Run]]]) -> RunsByModel:
    """A folder's name is enough where it holds a single model."""
    held = Counter(place for place, _, _ in found)
    named: RunsByModel = {}
    for place, own, runs in found:
        name = own if place is None else place if held[place] == 1 else f"{place}: {own}"
        named[str(runs[0].path) if name in named else name] = runs
    return named


def _kept_apart(models: RunsByModel) -> Iterator[Finding]:
    firsts = {name: runs[0] for name, runs in models.items()}
    for model, runs in grouped(firsts.values(), lambda run: run.model).items():
        if len(runs) > 1:
            names = [name for name, run in firsts.items() if run.model == model]
            varied = _varied([run.settings for run in runs])
            message = (
                f"{model} was run {len(runs)} times, and each run is scored apart, as {listed(names, 10)}."
            )
            yield Finding(
                "runs-kept-apart", "note", message + f" They differ in {listed(varied)}." * bool(varied)
            )


def other_names(models: RunsByModel) -> dict[str, str]:
    """The files and folders by which a model can be named too, where only one model answers to them."""
    owners: dict[str, set[str]] = {}
    for model, runs in models.items():
        for run in runs:
            paths = filter(None, (run.path, run.path.parent, run.folder))
            ends = [str(Path(*path.parts[start:])) for path in paths for start in range(len(path.parts))]
            for name in (run.label, *ends):
                owners.setdefault(name, set()).add(model)
    return {name: min(own) for name, own in owners.items() if len(own) == 1} | {m: m for m in models}
