"""Pair the models' items by id, and check that they are the same questions."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

from trueerror.errors import InputError
from trueerror.results.digits import counted
from trueerror.results.finding import Finding
from trueerror.sources.logs.marks import Mark, marks_of
from trueerror.sources.logs.run import Grade, Item, Run, is_missing
from trueerror.sources.logs.totals import disagreement, total_of
from trueerror.wording import listed, option


@dataclass(frozen=True, eq=False)
class GradedTask:
    """Every model's run of one task, and how it is scored."""

    name: str
    runs: Mapping[str, Run]
    grade: Grade
    metric: str
    reducer: str

    def marks_of(self, model: str, fill: float | None = None) -> dict[str, Mark]:
        return marks_of(self.runs[model], self.grade, self.metric, self.reducer, fill)

    @cached_property
    def marks(self) -> dict[str, dict[str, Mark]]:
        """For each model, the mark of each item that has one."""
        return {model: self.marks_of(model) for model in self.runs}

    @cached_property
    def items(self) -> dict[str, Item]:
        """All that some model has a mark for, or should have."""
        items: dict[str, Item] = {}
        for run in self.runs.values():
            graded = run.marks.get(self.grade, run.items)
            for name, item in run.items.items():
                if (name in graded or not item.logged) and not (name in items and items[name].logged):
                    items[name] = item
        return items

    @cached_property
    def shared(self) -> list[str]:
        return [item for item in self.items if all(item in own for own in self.marks.values())]

    @cached_property
    def incomplete(self) -> dict[str, set[str]]:
        """For each model, the items that lack their mark or that of a repeat."""
        return {
            model: {
                item
                for item in self.items
                if item not in self.marks[model] or any(map(is_missing, run.marks[self.grade][item]))
            }
            for model, run in self.runs.items()
        }

    @cached_property
    def most_repeats(self) -> int:
        return max(
            (len(own) for run in self.runs.values() for own in run.marks.get(self.grade, {}).values()),
            default=1,
        )

    def rows(self, every: bool) -> list[Row]:
        """With ``every``, also the items that some model has no mark for."""
        if not (every or self.shared):
            marks = list(self.marks.items())[:5]
            held = "; ".join(f"{model} has {listed(own, 3) or 'none'}" for model, own in marks)
            raise InputError(
                f"No item of {self.name!r} has a grade {str(self.grade)!r} from every model: {held}. Items are "
                "paired by id, so run the models on the same dataset."
            )
        return [
            Row(self, item, self.items[item], {m: own[item] for m, own in self.marks.items() if item in own})
            for item in (self.items if every else self.shared)
        ]


class Row(NamedTuple):
    task: GradedTask
    id: str
    item: Item
    # Of the models that have one.
    marks: dict[str, Mark]

    @property
    def full_id(self) -> str:
        return f"{self.task.name}/{self.id}"


def task_findings(tasks: Sequence[GradedTask], *, counted_wrong: bool) -> Iterator[Finding]:
    """Raises where the runs of a task were asked different questions."""
    set_ups: list[tuple[str, Finding]] = []
    for task in tasks:
        _check_same_questions(task)
        for model, run in task.runs.items():
            yield from run.findings
            if total := run.totals.get((task.grade, task.reducer)):
                found, whose = (
                    total_of(task.marks[model].values(), task.metric),
                    f"{run.path.name} gives {model}",
                )
                yield from disagreement(total, found, f"the header of {whose}", str(task.grade), task.metric)
        if not counted_wrong:
            yield from _left_out(task)
        set_ups += _set_ups(task)
    # What was run differently or repeated tends to be so in every task, and a benchmark has dozens.
    counts = Counter(topic for topic, _ in set_ups)
    for topic, finding in set_ups:
        if count := counts.pop(topic, 0):
            others = f" The same goes for {count - 1:,} more of the tasks."
            yield replace(finding, message=finding.message + others * (count > 1))


def _left_out(task: GradedTask) -> Iterator[Finding]:
    if lost := len(task.items) - len(task.shared):
        lacking = {
            model: [item for item in task.items if item not in own] for model, own in task.marks.items()
        }
        lists = "; ".join(f"{model} has none for {listed(own, 20)}" for model, own in lacking.items() if own)
        message = (
            f"left out {lost:,} of {counted(len(task.items), 'item')} of {task.name!r} for want of a grade: "
            f"{lists}. The scores hold for the other items, which may be the easier ones. To count a missing "
            f"grade as wrong, set {option('missing')} to 'wrong'."
        )
        yield Finding("unmatched-items", "warning", message)
    for model, marks in task.marks.items():
        if partial := [item for item in marks if item in task.incomplete[model]]:
            message = f"{model} has unscored repeats in {task.name!r}, which are left out: id {listed(partial, 20)}."
            yield Finding("unscored-samples", "warning", message)


def _differing(part: str, task: GradedTask) -> tuple[str, list[str]]:
    """The first two runs that disagree on this part of the items, and the items on which they do."""
    seen: dict[str, tuple[str, str]] = {}
    for model, run in task.runs.items():
        digests = {name: digest for name, item in run.items.items() if (digest := getattr(item, part))}
        odd = [
            item for item, digest in digests.items() if seen.setdefault(item, (model, digest))[1] != digest
        ]
        if odd:
            return f"{seen[odd[0]][0]} and {model}", odd
    return "", []


def _check_same_questions(task: GradedTask) -> None:
    for part, given in (("question", "asked different questions"), ("choices", "given different choices")):
        models, items = _differing(part, task)
        if items:
            raise InputError(
                f"{models} were {given} under the same ids in {task.name!r}: {len(items):,} of "
                f"{counted(len(task.items), 'item')} differ, such as id {listed(items, 3)}. Run both on the same "
                "version of the dataset, in the same order."
            )


def _set_ups(task: GradedTask) -> Iterator[tuple[str, Finding]]:
    """Each finding with its topic."""
    meanings = {
        "target": "Unless the choices were shuffled, they were marked against different keys.",
        "prompt": "A gap may come from the template or the examples, and not the model.",
    }
    for part, meaning in meanings.items():
        models, items = _differing(part, task)
        if items:
            message = f"{models} have different {part}s for {counted(len(items), 'item')} of {task.name!r}. {meaning}"
            yield part, Finding("runs-differ", "warning" if part == "target" else "note", message)
    versions = {run.version: model for model, run in task.runs.items() if run.version is not None}
    if len(versions) > 1:
        used = ", ".join(f"{model} ran version {version}" for version, model in versions.items())
        message = (
            f"the runs of {task.name!r} differ: {used}. A gap may come from the task, and not the model."
        )
        yield "version", Finding("runs-differ", "warning", message)
    if (most := task.most_repeats) > 1:
        how = "with its mean grade" if task.reducer == "mean" else f"reduced by {task.reducer!r}"
        message = f"the questions of {task.name!r} were asked up to {most} times. Each counts once, {how}."
        yield f"repeats {how}", Finding("repeats-grouped", "note", message)
