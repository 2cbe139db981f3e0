"""lm-evaluation-harness: ``samples_TASK_TIME.jsonl``, beside a ``results_TIME.json`` for all of a run's tasks."""

from __future__ import annotations

import json
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import count, islice
from pathlib import Path
from typing import Any

from trueerror.errors import InputError
from trueerror.io.formats.files import as_utf8, load
from trueerror.results.finding import Finding
from trueerror.sources.logs import harness_results
from trueerror.sources.logs.run import MOST_LOST, Grade, Item, Run, is_number
from trueerror.wording import listed

_TIME = r"\d{4}-\d\d-\d\dT\d\d-\d\d-\d\d(?:\.\d+)?"
_SAMPLES_NAME = re.compile(rf"(?i)(?:samples_)?(.+?)(?:_({_TIME}))?\.jsonl")
# A line's other keys are its metrics. Newer versions list those as well.
_NOT_METRICS = {
    *("doc_id", "doc", "target", "arguments", "resps", "filtered_resps", "filter", "metrics"),
    *("doc_hash", "prompt_hash", "target_hash"),
}


def is_samples(path: Path) -> bool:
    if path.suffix.lower() != ".jsonl":
        return False
    with path.open("rb") as file:
        line = file.readline(1 << 24)
    return all(key in line for key in (b'"doc_id"', b'"doc"', b'"filtered_resps"'))


def is_named_as_samples(path: Path) -> bool:
    return path.name.startswith("samples_") and path.suffix.lower() == ".jsonl" and _time(path) is not None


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
    harness_results.describe(run, results)
    filters, repeats, targets = harness_results.filters(results, task), Counter[str](), {}
    for line in lines_of(path):
        item = str(line["doc_id"])
        if item not in run.items:
            run.items[item], targets[item] = _item(run, line, fields), str(line.get("target"))
        # Up to 0.4.5 a line does not name its filter. Each filter has a block of lines, in the header's order.
        if "filter" not in line and repeats[item] >= len(filters):
            raise InputError(
                f"{run.path} has several lines for doc_id {item} and does not say which filter each is for, so they "
                "cannot be told apart. Put the run's results file beside it."
            )
        chosen = str(line["filter"]) if "filter" in line else filters[repeats[item]]
        repeats[item] += 1
        for metric in line.get("metrics") or [key for key in line if key not in _NOT_METRICS]:
            run.mark(Grade(metric, chosen), item, _from_text(line.get(metric)))
    harness_results.read_aggregations(run, results, targets)
    _add_lost_lines(run, results, repeats)
    return run


def lines_of(path: Path) -> Iterator[dict[str, Any]]:
    for number, line in enumerate(as_utf8(load(str(path)), "utf-8", str(path)).split(b"\n"), 1):
        if line.strip():
            try:
                yield json.loads(line)
            except json.JSONDecodeError as error:
                raise InputError(
                    f"Line {number} of {path} is not valid JSON ({error.msg}), as when a run is cut short. "
                    "Remove that line, or run the task again."
                ) from error


def _item(run: Run, line: dict[str, Any], fields: Sequence[str]) -> Item:
    question, target, prompt = (str(line.get(f"{part}_hash") or "") for part in ("doc", "target", "prompt"))
    question = question or (json.dumps(line["doc"], sort_keys=True) if line["doc"] else "")
    return Item(question, target=target, prompt=prompt, fields=run.fields_of(line["doc"], "doc.", fields))


def _from_text(value: Any) -> Any:
    """The harness writes NumPy's booleans and 32-bit floats as text."""
    if isinstance(value, list) and all(isinstance(part, bool) or part in ("True", "False") for part in value):
        return [part in (True, "True") for part in value]
    if isinstance(value, str):
        with suppress(ValueError):
            return value == "True" if value in ("True", "False") else float(value)
    return value


def _add_lost_lines(run: Run, results: dict[str, Any], lines: Counter[str]) -> None:
    """What a file that was cut short lacks is missing, and not merely absent."""
    expected = results.get("n-samples", {}).get(run.task, {}).get("effective")
    if is_number(expected) and expected > len(run.items):
        message = f"{run.path} holds {len(run.items):,} items, but its results file counts {expected:,}."
        run.findings.append(Finding("log-incomplete", "warning", message))
        unused = (item for item in map(str, count()) if item not in lines)
        for item in islice(unused, min(int(expected) - len(lines), MOST_LOST)):
            run.items[item] = Item(logged=False)
    most = max(lines.values(), default=0)
    for item in (item for item in run.items if lines[item] < most):
        for marks in run.marks.values():
            marks.setdefault(item, [None])
