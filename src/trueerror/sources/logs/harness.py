"""lm-evaluation-harness: ``samples_TASK_TIME.jsonl``, beside a ``results_TIME.json`` for all of a run's tasks."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from trueerror.errors import InputError
from trueerror.io.formats.files import as_utf8, load
from trueerror.results.finding import Finding
from trueerror.sources.logs.marks import OF_PAIRS
from trueerror.sources.logs.run import Grade, Item, Run, is_number
from trueerror.wording import listed

_TIME = r"\d{4}-\d\d-\d\dT\d\d-\d\d-\d\d(?:\.\d+)?"
_SAMPLES_NAME = re.compile(rf"(?i)(?:samples_)?(.+?)(?:_({_TIME}))?\.jsonl")
# A line's other keys are its metrics. Newer versions list those as well.
_NOT_METRICS = {
    *("doc_id", "doc", "target", "arguments", "resps", "filtered_resps", "filter", "metrics"),
    *("doc_hash", "prompt_hash", "target_hash"),
}
# Metrics whose value on a line is a pair, to be aggregated over the corpus, and ours for each.
_AGGREGATED = {name: name for name in (*OF_PAIRS, "bits_per_byte")} | {
    "word_perplexity": "perplexity",
    "byte_perplexity": "perplexity",
}


def is_samples(path: Path) -> bool:
    if path.suffix.lower() != ".jsonl":
        return False
    with path.open("rb") as file:
        line = file.readline(1 << 24)
    return all(key in line for key in (b'"doc_id"', b'"doc"', b'"filtered_resps"'))


def is_results(path: Path) -> bool:
    return (
        path.suffix.lower() == ".json"
        and _time(path) is not None
        and bool(path.name.startswith("results_") or samples_beside(path))
    )


def _time(path: Path) -> str | None:
    match = re.search(rf"(?i)_({_TIME})\.jsonl?$", path.name)
    return match[1] if match else None


def samples_beside(results: Path) -> list[Path]:
    time = _time(results) if results.suffix.lower() == ".json" else None
    return sorted(results.parent.glob(f"samples_*_{time}.jsonl")) if time else []


def _results_beside(samples: Path) -> dict[str, Any]:
    time = _time(samples)
    path = next(samples.parent.glob(f"*_{time}.json"), None) if time else None
    if path is None:
        return {}
    try:
        return dict(json.loads(path.read_bytes()))
    except (ValueError, TypeError) as error:
        raise InputError(f"{path} is not valid JSON ({error}). Copy it again, or remove it.") from error


def tasks_without_samples(results: Path) -> Iterator[Finding]:
    samples = samples_beside(results)
    present = {name[1] for path in samples if (name := _SAMPLES_NAME.fullmatch(path.name))}
    try:
        absent = [task for task in _results_beside(samples[0]).get("n-samples", ()) if task not in present]
    except (InputError, OSError, TypeError):
        # Reading the samples reports a damaged results file.
        return
    if absent:
        message = (
            f"{results} has totals for {listed(absent, 20)} but no samples beside it, so those are left out. "
            "Copy their samples files too."
        )
        yield Finding("skipped-tasks", "warning", message)


def read_samples(path: Path, fields: Sequence[str]) -> Run:
    name, results = _SAMPLES_NAME.fullmatch(path.name), _results_beside(path)
    task, time = (name[1], name[2] or "") if name else (path.stem, "")
    model = results.get("model_name") or path.absolute().parent.name.replace("__", "/")
    label = f"{model} ({time})" if time else path.stem
    # A file that was renamed says nothing about its task, and its name is then likely to be the model's.
    if not path.name.startswith("samples_"):
        model, task = path.stem, "samples"
    run = Run(path, str(model), task, time, label, batch=time, questions_are_whole=True)
    for number, line in enumerate(as_utf8(load(str(path)), "utf-8", str(path)).split(b"\n"), 1):
        if line.strip():
            try:
                _add(run, json.loads(line), fields)
            except json.JSONDecodeError as error:
                raise InputError(
                    f"Line {number} of {path} is not valid JSON ({error.msg}), as when a run is cut short. "
                    "Remove that line, or run the task again."
                ) from error
    _describe(run, results)
    return run


def _add(run: Run, line: dict[str, Any], fields: Sequence[str]) -> None:
    item = str(line["doc_id"])
    if item in run.items and "filter" not in line:
        raise InputError(
            f"{run.path} has several lines for doc_id {item} and does not say which filter each is for, so they "
            "cannot be told apart. Log the run with a newer lm-evaluation-harness."
        )
    if item not in run.items:
        digests = (str(line.get(f"{part}_hash") or "") for part in ("doc", "target", "prompt"))
        question, target, prompt = digests
        question = question or (json.dumps(line["doc"], sort_keys=True) if line["doc"] else "")
        run.items[item] = Item(question, target, prompt, run.fields_of(line["doc"], "doc.", fields))
    for name in line.get("metrics") or [key for key in line if key not in _NOT_METRICS]:
        run.mark(Grade(name, str(line.get("filter", "none"))), item, line.get(name))


def _describe(run: Run, results: dict[str, Any]) -> None:
    """Add what the results file says about the task, and how each grade is aggregated."""
    claims = results.get("results", {}).get(run.task, {})
    directions = results.get("higher_is_better", {}).get(run.task, {})
    for grade, marks in run.marks.items():
        if is_number(claim := claims.get(f"{grade.name},{grade.filter}")):
            run.claims[grade] = claim
        example = next((value for values in marks.values() for value in values if value is not None), 0)
        if isinstance(example, list) and grade.name in _AGGREGATED:
            run.metrics[grade] = _AGGREGATED[grade.name]
        elif grade.name == "perplexity":
            run.metrics[grade] = "perplexity"
        elif not (is_number(example) or _is_checklist(example)):
            run.metrics[grade] = None
        elif directions.get(grade.name) is False:
            run.metrics[grade] = "mean:better=lower"
    expected = results.get("n-samples", {}).get(run.task, {}).get("effective")
    if is_number(expected) and expected > len(run.items):
        message = (
            f"{run.path} holds {len(run.items):,} items, but its results file counts {expected:,}. The scores "
            "are of those that are there."
        )
        run.findings.append(Finding("log-incomplete", "warning", message))


def _is_checklist(value: Any) -> bool:
    """Several right-or-wrong marks for one item, as for the instructions of an IFEval prompt."""
    return isinstance(value, list) and all(isinstance(mark, bool) for mark in value)
