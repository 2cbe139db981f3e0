"""What one log holds, whichever tool wrote it."""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple, TypeGuard

from trueerror.results.finding import Finding


class Grade(NamedTuple):
    """A scorer or metric, and the filter that the answers went through, if the tool has filters."""

    name: str
    filter: str = ""

    def __str__(self) -> str:
        return self.name if self.filter in ("", "none") else f"{self.name},{self.filter}"


class Item(NamedTuple):
    # Digests of the question, of its right answer and of the prompt. Empty where the log does not tell.
    question: str
    target: str
    prompt: str
    # The fields that were asked for, of those that the item has.
    fields: Mapping[str, str]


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
    items: dict[str, Item] = field(default_factory=dict)
    # For each grade and item, the value of every repeat.
    marks: dict[Grade, dict[str, list[Any]]] = field(default_factory=dict)
    # Our metric for each grade whose values are not simply to be averaged. None where we have no such metric.
    metrics: dict[Grade, str | None] = field(default_factory=dict)
    # The overall scores that the log's header gives.
    claims: dict[Grade, float] = field(default_factory=dict)
    claims_may_be_percentages: bool = False
    # Whether equal digests prove that two items are one question.
    questions_are_whole: bool = False
    finished: bool = True
    # What the task was called with, where the log tells.
    arguments: dict[str, str] = field(default_factory=dict)
    field_names: dict[str, None] = field(default_factory=dict)
    findings: list[Finding] = field(default_factory=list)

    def mark(self, grade: Grade, item: str, value: Any) -> None:
        self.marks.setdefault(grade, {}).setdefault(item, []).append(value)

    def rename(self, old: Grade, new: Grade) -> None:
        self.marks[new] = self.marks.pop(old)
        if old in self.claims:
            self.claims[new] = self.claims.pop(old)

    def fields_of(self, record: Any, prefix: str, wanted: Sequence[str]) -> dict[str, str]:
        """The wanted fields of an item. ``a.b`` is inside ``a``, and the tool's own ``prefix`` may come first."""
        if not wanted or not isinstance(record, dict):
            return {}
        found = dict(_flattened(record))
        self.field_names.update(dict.fromkeys(found))
        values = {name: found.get(name, found.get(name.removeprefix(prefix))) for name in wanted}
        return {
            name: value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, sort_keys=True)
            for name, value in values.items()
            if value is not None
        }


def _flattened(record: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in record.items():
        yield prefix + key, value
        if isinstance(value, dict):
            yield from _flattened(value, f"{prefix}{key}.")


def is_number(value: Any) -> TypeGuard[float]:
    return isinstance(value, int | float)
