"""Inspect: one ``.json`` or ``.eval`` file for each model and task."""

from __future__ import annotations

import hashlib
import json
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from trueerror.errors import InputError
from trueerror.results.digits import counted
from trueerror.results.finding import Finding
from trueerror.sources.logs.archive import Archive
from trueerror.sources.logs.run import Grade, Item, Run, is_number
from trueerror.wording import listed

# Correct, partly correct, incorrect and no answer.
_LETTERS = {"C": 1.0, "P": 0.5, "I": 0.0, "N": 0.0}
_WORDS = {"yes": 1.0, "true": 1.0, "no": 0.0, "false": 0.0}
# An archive's summaries cut long texts short. Two logs agree on this much, whichever kind each is.
_QUESTION_CHARACTERS = 5000
_TARGET_CHARACTERS = 200
_THINNED = re.compile(r"Key removed from summary|\.\.\.$")

Record = dict[str, Any]


def is_log(path: Path) -> bool:
    if path.suffix.lower() != ".json":
        return path.suffix.lower() == ".eval"
    with path.open("rb") as file:
        start = file.read(1 << 16)
    # The index of a set of runs holds each log's header under its file's name, and is not a log.
    opens_object = bool(re.match(rb'(?:\xef\xbb\xbf)?\s*\{(?!\s*"[^"]*\.(?:eval|json)")', start))
    return opens_object and all(re.search(key, start) for key in (rb'"eval"\s*:\s*\{', rb'"task"\s*:'))


def read_log(path: Path, fields: Sequence[str]) -> Run:
    if path.suffix.lower() == ".json":
        log = json.loads(path.read_bytes())
        return _run(path, log, log.get("samples") or [], fields)
    with path.open("rb") as file:
        archive = Archive(file, str(path))
        # A run that was killed leaves only its journal and the samples so far.
        header = archive.read("header.json" if "header.json" in archive.names else "_journal/start.json")
        if "summaries.json" in archive.names:
            run = _run(path, header, archive.read("summaries.json"), fields)
            values = [value for item in run.items.values() for value in item.fields.values()]
            if len(values) == len(fields) * len(run.items) and not any(map(_THINNED.search, values)):
                return run
        names = [name for name in archive.names if name.startswith("samples/") and name.endswith(".json")]
        return _run(path, header, map(archive.read, names), fields)


def _run(path: Path, header: Record, samples: Iterable[Record], fields: Sequence[str]) -> Run:
    about, status = header["eval"], header.get("status", "started")
    model, task, started, batch = (str(about.get(key, "")) for key in ("model", "task", "created", "run_id"))
    run = Run(path, model or path.stem, task, started, path.stem, batch, claims_may_be_percentages=True)
    run.finished = status == "success"
    run.arguments = {
        name: value if isinstance(value, str) else json.dumps(value, sort_keys=True)
        for name, value in (about.get("task_args") or {}).items()
    }
    attempts = _attempts(run, samples, fields)
    for (item, _), (scores, _) in attempts.items():
        for name, value in scores.items():
            run.mark(Grade(name), item, _as_number(value))
    # An epoch that a scorer passed over without an error is listed as unscored.
    for (item, _), (scores, error) in attempts.items():
        for grade, marks in run.marks.items():
            if not error and item in marks and grade.name not in scores:
                marks[item].append(None)
    if not attempts:
        raise InputError(f"{path} holds no samples to score. Run the task with samples logged.")
    _read_claims(run, header)
    errors = {attempt: error for attempt, (_, error) in attempts.items() if error}
    run.findings += _troubles(run, header, errors, len(attempts))
    return run


def _attempts(
    run: Run, samples: Iterable[Record], fields: Sequence[str]
) -> dict[tuple[str, Any], tuple[Record, Any]]:
    """The scores and the error of each item and epoch. A sample that was run again replaces the first try."""
    attempts: dict[tuple[str, Any], tuple[Record, Any]] = {}
    for sample in samples:
        item, epoch = str(sample["id"]), sample.get("epoch", 1)
        question = _digest(sample.get("input"), _QUESTION_CHARACTERS)
        if item not in run.items:
            target = _digest(sample.get("target"), _TARGET_CHARACTERS)
            found = run.fields_of(sample.get("metadata"), "metadata.", fields)
            run.items[item] = Item(question, target, "", found)
        elif (item, epoch) in attempts and question != run.items[item].question:
            raise InputError(
                f"{run.path} has different questions under the id {item!r}, so they cannot be told apart. Give "
                "each sample an id of its own, and run the task again."
            )
        attempts[item, epoch] = dict(_values(sample.get("scores") or {})), sample.get("error")
    return attempts


def _digest(content: Any, most: int) -> str:
    """Of the text in a string, in messages or in a list of answers."""
    text = "\0".join(part[:most].strip() for part in _texts(content))
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:16] if text else ""


def _texts(content: Any) -> Iterator[str]:
    if isinstance(content, str):
        yield content
    elif isinstance(content, list):
        for part in content:
            yield from _texts(part)
    elif isinstance(content, dict):
        # A summary puts "(Image)" in place of an image, and likewise for other media.
        yield from _texts(
            content.get("content", content.get("text", f"({str(content.get('type')).capitalize()})"))
        )


def _values(scores: Record) -> Iterator[tuple[str, Any]]:
    for scorer, score in scores.items():
        value = score.get("value")
        if isinstance(value, dict):
            yield from ((f"{scorer}.{key}", part) for key, part in value.items())
        else:
            yield scorer, value


def _as_number(value: Any) -> Any:
    """As Inspect reads it. What Inspect would count as 0 for want of a meaning stays, to be refused if used."""
    if not isinstance(value, str):
        return str(value) if isinstance(value, list) else value
    try:
        return _LETTERS[value] if value in _LETTERS else float(_WORDS.get(value.lower(), value))
    except ValueError:
        return value


def _read_claims(run: Run, header: Record) -> None:
    for score in (header.get("results") or {}).get("scores") or []:
        name, metrics = score.get("name"), score.get("metrics") or {}
        grade = next(
            (g for g in (Grade(f"{score.get('scorer')}.{name}"), Grade(name)) if g in run.marks), None
        )
        claim = (metrics.get("accuracy") or metrics.get("mean") or {}).get("value")
        if grade is not None and is_number(claim) and score.get("reducer") in (None, "mean"):
            run.claims[grade] = claim


def _troubles(
    run: Run, header: Record, errors: dict[tuple[str, Any], Any], samples: int
) -> Iterator[Finding]:
    status = header.get("status", "started")
    expected = (header.get("results") or {}).get("total_samples") or 0
    if errors:
        first = next(iter(errors.values()))
        reason = first.get("message", first) if isinstance(first, dict) else first
        where = listed((f"{item} (epoch {epoch})" for item, epoch in errors), 20)
        despite = ", although the log's status is success" if run.finished else ""
        message = (
            f"{len(errors):,} of {counted(samples, 'sample')} of {run.model} errored in {run.path.name}{despite}: "
            f"id {where}, with {listed([reason])}. A sample without a grade is left out, not marked wrong."
        )
        yield Finding("unscored-samples", "warning", message)
    if not run.finished or expected > samples or header.get("invalidated"):
        state = "has samples marked invalid" if header.get("invalidated") else f"has the status {status!r}"
        of_all = f" of {expected:,}" if expected > samples else ""
        message = f"{run.path} {state}. The scores are of the {samples:,}{of_all} samples that it holds."
        yield Finding("log-incomplete", "warning", message)
    reducers = (header["eval"].get("config") or {}).get("epochs_reducer") or ["mean"]
    if "mean" not in reducers and samples > len(run.items):
        message = (
            f"{run.path.name} reduces epochs with {listed(reducers)}. Here each item gets their mean, so the "
            "score differs from the log's own."
        )
        yield Finding("header-disagrees", "note", message)
