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
from trueerror.sources.logs import inspect_header
from trueerror.sources.logs.archive import Archive
from trueerror.sources.logs.run import Grade, Item, Run, is_missing, is_number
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


def may_open_log(path: Path, start: bytes) -> bool:
    """Whether broken JSON has a log's name or first key, or nothing at all."""
    opening = rb'(?:\xef\xbb\xbf)?[\s\0]*(?:\{\s*(?:"(?:version|status|eval)"|"?\w*$)|$)'
    return bool(re.match(r"\d{4}-\d\d-\d\dT", path.name) or re.match(opening, start))


def read_log(path: Path, fields: Sequence[str]) -> Run:
    if path.suffix.lower() == ".json":
        log = json.loads(path.read_bytes())
        return _run(path, log, log.get("samples") or [], fields)
    with path.open("rb") as file:
        archive = Archive(file, str(path))
        # A run that was killed leaves only its journal and the samples so far.
        header = archive.read("header.json" if "header.json" in archive.names else "_journal/start.json")
        names = _sample_names(archive)
        if "summaries.json" in archive.names:
            summaries = archive.read("summaries.json")
            run = _run(path, header, summaries, fields)
            # The summaries of older versions leave the choices out.
            if _has_whole_fields(run, fields) and (
                not names or "choices" in summaries[0] or not archive.read(names[0]).get("choices")
            ):
                return run
        return _run(path, header, map(archive.read, names), fields)


def samples_of(path: Path) -> Iterator[Record]:
    """In full, where ``read_log`` may do with their summaries."""
    if path.suffix.lower() == ".json":
        yield from json.loads(path.read_bytes()).get("samples") or []
        return
    with path.open("rb") as file:
        archive = Archive(file, str(path))
        yield from map(archive.read, _sample_names(archive))


def _sample_names(archive: Archive) -> list[str]:
    return [name for name in archive.names if name.startswith("samples/") and name.endswith(".json")]


def _has_whole_fields(run: Run, fields: Sequence[str]) -> bool:
    items = [item for item in run.items.values() if item.logged]
    values = [item.fields.get(name) for item in items for name in fields]
    values += [item.cluster for item in items if run.cluster]
    return not any(value is None or _THINNED.search(value) for value in values)


def _run(path: Path, header: Record, samples: Iterable[Record], fields: Sequence[str]) -> Run:
    run = inspect_header.described(path, header)
    attempts = _attempts(run, samples, fields, header["eval"].get("model"))
    if not attempts:
        raise InputError(f"{path} holds no samples to score. Run the task with samples logged.")
    errors = {attempt: error for attempt, (_, error) in attempts.items() if error}
    run.findings += _troubles(run, header, errors, len(attempts))
    for item, epoch in inspect_header.planned_samples(header, len(attempts)):
        attempts.setdefault((item, epoch), ({}, None))
        run.items.setdefault(item, Item(logged=False))
    # A scorer that gives dictionaries writes a bare NaN for a sample that it does not score.
    names = {
        n: None for scores, _ in attempts.values() for n, value in scores.items() if not is_missing(value)
    }
    for name in names:
        for (item, _), (scores, _) in attempts.items():
            run.mark(Grade(name), item, _as_number(scores.get(name)))
    inspect_header.read_results(run, header)
    return run


def _attempts(
    run: Run, samples: Iterable[Record], fields: Sequence[str], model: Any
) -> dict[tuple[str, Any], tuple[Record, Any]]:
    """The scores and the error of each item and epoch. A sample that was run again replaces the first try."""
    attempts: dict[tuple[str, Any], tuple[Record, Any]] = {}
    for sample in samples:
        item, epoch = str(sample["id"]), sample.get("epoch", 1)
        question = _digest(sample.get("input"), _QUESTION_CHARACTERS)
        choices = _digest(sorted(map(str, sample.get("choices") or ())), _QUESTION_CHARACTERS)
        if item not in run.items:
            target, metadata = _digest(sample.get("target"), _TARGET_CHARACTERS), sample.get("metadata")
            found = run.fields_of(metadata, "metadata.", fields)
            cluster = run.fields_of(metadata, "", [run.cluster]).get(run.cluster) if run.cluster else None
            run.items[item] = Item(question, choices, target, fields=found, cluster=cluster)
        elif (item, epoch) in attempts and (question, choices) != run.items[item][:2]:
            raise InputError(
                f"{run.path} has different questions under the id {item!r}, so they cannot be told apart. Give "
                "each sample an id of its own, and run the task again."
            )
        known = run.items[item]
        run.items[item] = known._replace(usage={**known.usage, epoch: _usage(sample, model)})
        attempts[item, epoch] = dict(_values(sample.get("scores") or {})), sample.get("error")
    return attempts


def _usage(sample: Record, model: Any) -> dict[str, float]:
    """Of the model under test, and not of a model that grades it. Time spent on rate limits does not count."""
    own = (sample.get("model_usage") or {}).get(model) or {}
    seconds = sample.get("working_time") or sample.get("total_time")
    amounts = {"cost": own.get("total_cost"), "tokens": own.get("total_tokens"), "seconds": seconds}
    return {kind: amount for kind, amount in amounts.items() if is_number(amount)}


def _digest(content: Any, most: int) -> str:
    """Of the text in a string, in messages or in a list of answers."""
    text = "\0".join(part[:most].strip() for part in texts_in(content))
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:16] if text else ""


def texts_in(content: Any) -> Iterator[str]:
    if isinstance(content, str):
        yield content
    elif isinstance(content, list):
        for part in content:
            yield from texts_in(part)
    elif isinstance(content, dict):
        # A summary puts "(Image)" in place of an image, and likewise for other media.
        yield from texts_in(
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
            f"id {where}, with {listed([reason])}."
        )
        yield Finding("unscored-samples", "warning", message)
    if not run.finished or expected > samples or header.get("invalidated"):
        state = "has samples marked invalid" if header.get("invalidated") else f"has the status {status!r}"
        of_all = f" of {expected:,}" if expected > samples else ""
        message = f"{run.path} {state}. It holds {samples:,}{of_all} samples."
        yield Finding("log-incomplete", "warning", message)
