"""What one log holds, whichever tool wrote it."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from types import MappingProxyType
from typing import Any, NamedTuple, TypeGuard, TypeVar

from trueerror.results.finding import Finding

Key = TypeVar("Key")
# A damaged header may count any number of samples that are not there.
MOST_LOST = 1_000_000


class Grade(NamedTuple):
    """A scorer or metric, and the filter that the answers went through, if the tool has filters."""

    name: str
    filter: str = ""

    def __str__(self) -> str:
        return self.name if self.filter in ("", "none") else f"{self.name},{self.filter}"


class Item(NamedTuple):
    # Digests of the question, its choices in any order, its right answer and the prompt. Empty where the log
    # does not tell.
    question: str = ""
    choices: str = ""
    target: str = ""
    prompt: str = ""
    # The fields that were asked for, of those that the item has.
    fields: Mapping[str, str] = MappingProxyType({})
    # The cluster that the log puts the item in.
    cluster: str | None = None
    # False for an item that the header counts and the log does not hold.
    logged: bool = True
    # For each epoch, what the answer used, by kind.
    usage: Mapping[Any, Mapping[str, float]] = MappingProxyType({})


class Total(NamedTuple):
    """An overall score in a log's header."""

    value: float
    # What the header calls it, where that is not simply the grade's mean.
    name: str = ""
    may_be_percentage: bool = False


class TaskGroup(NamedTuple):
    """Tasks that lm-evaluation-harness reports together, such as the subjects of MMLU."""

    name: str
    tasks: tuple[str, ...]
    totals: Mapping[Grade, Total]
    # Whether tasks count by their size or alike. None where the header's totals do not tell.
    by_size: bool | None


@dataclass
class Run:
    """One model on one task."""

    path: Path
    model: str
    task: str
    # When the run started, in a form that sorts, and a short name that tells it from the model's other runs.
    started: str
    label: str
    # What the logs of several tasks share if one command made them.
    batch: str
    # The folder that the user gave, in which the log was found. None where the user gave the file.
    folder: Path | None = None
    items: dict[str, Item] = field(default_factory=dict)
    # For each grade and item, the value of every repeat, with None for a missing one. An item to which the
    # grade does not apply has no entry.
    marks: dict[Grade, dict[str, list[Any]]] = field(default_factory=dict)
    # For each grade whose values are not simply to be averaged, the metrics of ours that it may stand for, the
    # likeliest first. None at all where only the task's own code can add them up.
    metrics: dict[Grade, tuple[str, ...]] = field(default_factory=dict)
    # The grades of which the log says whether higher is better.
    directed: set[Grade] = field(default_factory=set)
    # The header's scores, by grade and by how the repeats of an item were reduced to one mark.
    totals: dict[tuple[Grade, str], Total] = field(default_factory=dict)
    # What the log declares: its main grade, its reducer, the field that names clusters, and the task's groups.
    headline: Grade | None = None
    reducer: str = "mean"
    cluster: str | None = None
    groups: tuple[TaskGroup, ...] = ()
    version: str | None = None
    # Whether equal digests prove that two items are one question.
    questions_are_whole: bool = False
    finished: bool = True
    # What the task was called with, and the revision and generation settings of the model.
    arguments: dict[str, str] = field(default_factory=dict)
    settings: dict[str, str] = field(default_factory=dict)
    field_names: dict[str, None] = field(default_factory=dict)
    findings: list[Finding] = field(default_factory=list)

    def mark(self, grade: Grade, item: str, value: Any) -> None:
        self.marks.setdefault(grade, {}).setdefault(item, []).append(value)

    def rename(self, old: Grade, new: Grade) -> None:
        self.marks[new] = self.marks.pop(old)
        self.headline = new if self.headline == old else self.headline
        self.totals = {(new if g == old else g, how): total for (g, how), total in self.totals.items()}

    def fields_of(self, record: Any, prefix: str, wanted: Sequence[str]) -> dict[str, str]:
        """The wanted fields of an item. ``a.b`` is inside ``a``, and the tool's own ``prefix`` may come first."""
        if not wanted or not isinstance(record, dict):
            return {}
        found = dict(_flattened(record))
        self.field_names.update(dict.fromkeys(found))
        values = {name: found.get(name, found.get(name.removeprefix(prefix))) for name in wanted}
        return as_texts(values)


# For each task, each model's run.
RunsByTask = dict[str, dict[str, Run]]

# The arguments of a model that choose its weights or how it samples. Others, such as the device or the size of a
# batch, leave it the same model, and some hold secrets.
_MODEL_SETTINGS = (
    *("revision", "pretrained", "subfolder", "gguf_file", "lora_local_path"),
    *("quantization", "load_in_4bit", "load_in_8bit"),
    *("temperature", "top_p", "top_k", "do_sample", "enable_thinking", "reasoning_effort"),
)


def model_settings(arguments: Mapping[str, Any], generation: Mapping[str, Any]) -> dict[str, str]:
    given = {name: arguments.get(name) for name in _MODEL_SETTINGS}
    if given["revision"] == "main":
        del given["revision"]
    # One log may write 0 where another has 0.0.
    settings = {**given, **generation}
    return as_texts(
        {n: int(v) if isinstance(v, float) and v.is_integer() else v for n, v in settings.items()}
    )


def as_texts(values: Mapping[str, Any]) -> dict[str, str]:
    return {
        name: value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, sort_keys=True)
        for name, value in values.items()
        if value is not None
    }


def grouped(runs: Iterable[Run], key: Callable[[Run], Key]) -> dict[Key, list[Run]]:
    groups: dict[Key, list[Run]] = {}
    for run in runs:
        groups.setdefault(key(run), []).append(run)
    return groups


def _flattened(record: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in record.items():
        yield prefix + key, value
        if isinstance(value, dict):
            yield from _flattened(value, f"{prefix}{key}.")


def is_number(value: Any) -> TypeGuard[float]:
    return isinstance(value, int | float)


def is_missing(value: Any) -> bool:
    return value is None or value != value
