"""The questions and answers of some items, for people to read."""

from __future__ import annotations

import json
from collections.abc import Collection, Iterator
from typing import Any, NamedTuple

from trueerror.sources.logs import harness, inspect_ai
from trueerror.sources.logs.run import Grade, Run


class Transcript(NamedTuple):
    question: str = ""
    target: str = ""
    answer: str = ""


def transcripts(run: Run, grade: Grade, items: Collection[str]) -> dict[str, Transcript]:
    """Of the first scored answer to each of the items that the run's own file holds."""
    found: dict[str, Transcript] = {}
    if run.path.is_file():
        read = _of_harness if harness.is_samples(run.path) else _of_inspect
        for item, transcript in read(run, grade):
            if item in items:
                found.setdefault(item, transcript)
    return found


def _of_harness(run: Run, grade: Grade) -> Iterator[tuple[str, Transcript]]:
    for line in harness.lines_of(run.path):
        if line.get("filter", grade.filter) == grade.filter:
            parts = line["doc"], line.get("target"), line.get("resps") or line["filtered_resps"]
            yield str(line["doc_id"]), Transcript(*map(_written, parts))


def _of_inspect(run: Run, _: Grade) -> Iterator[tuple[str, Transcript]]:
    for sample in (sample for sample in inspect_ai.samples_of(run.path) if sample.get("scores")):
        output = sample.get("output") or {}
        answer = output.get("completion") or [choice.get("message") for choice in output.get("choices") or ()]
        parts = [sample.get("input"), sample.get("choices")], sample.get("target"), answer
        yield str(sample["id"]), Transcript(*("\n".join(inspect_ai.texts_in(part)) for part in parts))


def _written(value: Any) -> str:
    while isinstance(value, list) and len(value) == 1:
        value = value[0]
    return (
        value
        if isinstance(value, str)
        else ""
        if value in (None, [])
        else json.dumps(value, ensure_ascii=False)
    )
