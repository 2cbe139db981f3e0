"""Pair the models' items by id, and check that they are the same questions."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from trueerror.errors import InputError
from trueerror.results.digits import counted
from trueerror.results.finding import Finding
from trueerror.sources.logs.marks import Mark
from trueerror.sources.logs.run import Grade, Item, Run
from trueerror.wording import listed


class Paired(NamedTuple):
    """An item that every model has a mark for."""

    task: str
    id: str
    item: Item
    marks: dict[str, Mark]

    @property
    def full_id(self) -> str:
        return f"{self.task}/{self.id}"


# For each model, the mark of each item.
Marks = Mapping[str, Mapping[str, Mark]]


def paired(
    task: str, runs: Mapping[str, Run], grade: Grade, marks: Marks, findings: list[Finding]
) -> list[Paired]:
    findings += (finding for run in runs.values() for finding in run.findings)
    every = dict.fromkeys(item for run in runs.values() for item in run.items)
    common = [item for item in every if all(item in own for own in marks.values())]
    if not common:
        held = "; ".join(f"{model} has {listed(own, 3) or 'none'}" for model, own in list(marks.items())[:5])
        raise InputError(
            f"No item of {task!r} has a grade {str(grade)!r} from every model: {held}. Items are paired by id, "
            "so run the models on the same dataset."
        )
    if len(common) < len(every):
        findings.append(_unmatched(task, list(every), len(common), marks))
    _check_same_questions(task, runs, common)
    findings += [*_other_set_ups(task, runs, common), *_repeats(task, runs, grade)]
    first = next(iter(runs.values()))
    return [Paired(task, i, first.items[i], {model: own[i] for model, own in marks.items()}) for i in common]


def _unmatched(task: str, every: list[str], kept: int, marks: Marks) -> Finding:
    lacking = {model: [item for item in every if item not in own] for model, own in marks.items()}
    lists = "; ".join(
        f"{model} has none for {listed(items, 20)}" for model, items in lacking.items() if items
    )
    message = (
        f"left out {len(every) - kept:,} of {counted(len(every), 'item')} of {task!r} for want of a grade: {lists}. "
        "The scores hold for the other items, which may be the easier ones."
    )
    return Finding("unmatched-items", "warning", message)


def _differing(part: str, runs: Mapping[str, Run], common: list[str]) -> tuple[str, list[str]]:
    """The first two runs that disagree on this part of the items, and the items on which they do."""
    seen: dict[str, tuple[str, str]] = {}
    for model, run in runs.items():
        digests = {item: digest for item in common if (digest := getattr(run.items[item], part))}
        odd = [
            item for item, digest in digests.items() if seen.setdefault(item, (model, digest))[1] != digest
        ]
        if odd:
            return f"{seen[odd[0]][0]} and {model}", odd
    return "", []


def _check_same_questions(task: str, runs: Mapping[str, Run], common: list[str]) -> None:
    models, items = _differing("question", runs, common)
    if items:
        raise InputError(
            f"{models} were asked different questions under the same ids in {task!r}: {len(items):,} of "
            f"{counted(len(common), 'item')} differ, such as id {listed(items, 3)}. Run both on the same version "
            "of the dataset, in the same order."
        )


def _other_set_ups(task: str, runs: Mapping[str, Run], common: list[str]) -> Iterator[Finding]:
    meanings = {
        "target": "Unless the choices were shuffled, they were marked against different keys.",
        "prompt": "A gap may come from the template or the examples, and not the model.",
    }
    for part, meaning in meanings.items():
        models, items = _differing(part, runs, common)
        if items:
            message = (
                f"{models} have different {part}s for {counted(len(items), 'item')} of {task!r}. {meaning}"
            )
            yield Finding("runs-differ", "warning" if part == "target" else "note", message)


def _repeats(task: str, runs: Mapping[str, Run], grade: Grade) -> Iterator[Finding]:
    most = max(len(values) for run in runs.values() for values in run.marks[grade].values())
    if most > 1:
        message = (
            f"the questions of {task!r} were asked up to {most} times. Each counts once, with its mean grade."
        )
        yield Finding("repeats-grouped", "note", message)
    for model, run in runs.items():
        blank = [
            item for item, values in run.marks[grade].items() if any(v is None or v != v for v in values)
        ]
        if blank:
            message = f"{model} has unscored samples in {task!r}, which are left out: id {listed(blank, 20)}."
            yield Finding("unscored-samples", "warning", message)
