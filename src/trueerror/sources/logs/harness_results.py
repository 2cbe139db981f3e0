"""What the results file of lm-evaluation-harness declares about a task."""

from __future__ import annotations

import json
import math
from collections.abc import Iterator, Mapping
from contextlib import suppress
from statistics import fmean
from typing import Any

from trueerror.sources.logs.marks import BRIER, OF_CLASSES, OF_TEXT
from trueerror.sources.logs.run import Grade, Run, TaskGroup, Total, is_missing, is_number, model_settings

Record = dict[str, Any]

# Our metric for each of the harness's aggregations whose value on a line is a pair.
_OF_PAIRS = {
    "weighted_perplexity": "perplexity",
    "bits_per_byte": "bits_per_byte",
    "f1": "f1",
    "matthews_corrcoef": "mcc",
    "bleu": "bleu",
    "chrf": "chrf",
    "chrf++": "chrf++",
    "brier_score": BRIER,
}
# A metric's aggregation where the task names none, unless the two have one name.
_USUAL = {
    "word_perplexity": "weighted_perplexity",
    "byte_perplexity": "weighted_perplexity",
    "mcc": "matthews_corrcoef",
}


def describe(run: Run, results: Record) -> None:
    """Add the model's settings, the task's version and its groups."""
    config = results.get("config") or {}
    arguments = {"revision": config.get("model_revision"), **_arguments(config.get("model_args"))}
    run.settings = model_settings(arguments, _arguments(config.get("gen_kwargs")))
    if commit := config.get("model_sha"):
        run.settings["commit"] = str(commit)[:8]
    version = (results.get("versions") or {}).get(run.task)
    # A task that states no version gets one of these.
    run.version = None if version in (None, "Yaml", "N/A") else str(version).removesuffix(".0")
    run.groups = tuple(_groups(results, run.task))


def _arguments(given: Any) -> Record:
    """From a dictionary, or from text such as ``pretrained=org/model,revision=step1000``."""
    if not isinstance(given, str):
        return dict(given or {})
    pairs = (part.partition("=") for part in given.split(","))
    return {name.strip(): _literal(value.strip()) for name, _, value in pairs if name.strip()}


def _literal(text: str) -> Any:
    with suppress(ValueError):
        return json.loads(text.lower() if text in ("True", "False") else text)
    return text


def _config(results: Record, task: str) -> Record:
    return (results.get("configs") or {}).get(task) or {}


def filters(results: Record, task: str) -> list[str]:
    """In the order in which they were applied."""
    declared = [str(entry["name"]) for entry in _config(results, task).get("filter_list") or ()]
    return declared or list(dict.fromkeys(grade.filter for grade in _totals(results, task))) or ["none"]


def _totals(results: Record, name: str) -> dict[Grade, Total]:
    entries = ((key.partition(","), value) for key, value in results.get("results", {}).get(name, {}).items())
    return {
        Grade(metric, chosen): Total(value)
        for (metric, _, chosen), value in entries
        if chosen and is_number(value) and not metric.endswith("_stderr")
    }


def _groups(results: Record, task: str) -> Iterator[TaskGroup]:
    members = results.get("group_subtasks") or {}

    def tasks_in(name: str) -> Iterator[str]:
        for member in members[name]:
            yield from tasks_in(member) if members.get(member) and member != name else [member]

    for name in members:
        if name != task and task in (tasks := tuple(dict.fromkeys(tasks_in(name)))):
            totals = _totals(results, name)
            yield TaskGroup(name, tasks, totals, _is_by_size(results, tasks, totals))


def _is_by_size(results: Record, tasks: tuple[str, ...], totals: Mapping[Grade, Total]) -> bool | None:
    """The file leaves out a group's ``weight_by_size``, but its total is one of two means of its tasks' totals."""
    for grade, total in totals.items():
        key, scores, sizes = f"{grade.name},{grade.filter}", [], []
        for task in tasks:
            own = results.get("results", {}).get(task, {})
            size = own.get("sample_len") or results.get("n-samples", {}).get(task, {}).get("effective")
            if is_number(own.get(key)) and is_number(size) and size > 0:
                scores.append(own[key])
                sizes.append(size)
        if scores:
            by_size, alike = (abs(fmean(scores, weights) - total.value) for weights in (sizes, None))
            if min(by_size, alike) < 1e-3 and not math.isclose(by_size, alike, abs_tol=1e-9):
                return by_size < alike
    return None


def read_aggregations(run: Run, results: Record, targets: Mapping[str, str]) -> None:
    """Add the totals, and how each grade is aggregated, once the run has its marks."""
    run.totals = {(grade, "mean"): total for grade, total in _totals(results, run.task).items()}
    run.headline = next((g for group in run.groups for g in group.totals if g in run.marks), None)
    declared = {
        e.get("metric"): e.get("aggregation") for e in _config(results, run.task).get("metric_list") or ()
    }
    directions = (results.get("higher_is_better") or {}).get(run.task) or {}
    for grade, marks in run.marks.items():
        aggregation = str(declared.get(grade.name) or _USUAL.get(grade.name, grade.name))
        for item, values in list(marks.items()):
            # These are how a task says that the metric does not apply to an item.
            if all(value == [] or (aggregation == "nanmean" and is_missing(value)) for value in values):
                del marks[item]
        example = next((value for values in marks.values() for value in values if not is_missing(value)), 0)
        if isinstance(example, list) and aggregation in _OF_PAIRS and aggregation != "f1":
            run.metrics[grade] = (_OF_PAIRS[aggregation],)
        elif is_number(example) and aggregation == "perplexity":
            run.metrics[grade] = ("perplexity",)
        elif isinstance(example, list) and not (
            _is_checklist(example) and "f1" not in (aggregation, grade.name)
        ):
            run.metrics[grade] = _own_aggregation(run, grade, targets)
            if total := run.totals.get((grade, "mean")):
                run.totals[grade, "mean"] = total._replace(may_be_percentage=True)
        elif not (is_number(example) or _is_checklist(example)) or aggregation == "bypass":
            run.metrics[grade] = ()
        elif directions.get(grade.name) is False:
            run.metrics[grade] = ("mean:better=lower",)
        if isinstance(directions.get(grade.name), bool):
            run.directed.add(grade)


def _is_checklist(value: Any) -> bool:
    """Several right-or-wrong marks for one item, as for the instructions of an IFEval prompt."""
    return isinstance(value, list) and all(isinstance(mark, bool) for mark in value)


def _own_aggregation(run: Run, grade: Grade, targets: Mapping[str, str]) -> tuple[str, ...]:
    """The metrics that a task's own code may work out from its pairs. The header's total will tell which."""
    pairs = {item: pair for item, values in run.marks[grade].items() for pair in values if pair is not None}
    usual = _OF_PAIRS.get(_USUAL.get(grade.name, grade.name))
    if usual not in (None, "f1"):
        return (str(usual),)
    if not all(
        isinstance(p, list) and len(p) == 2 and all(isinstance(v, str | int | float) for v in p)
        for p in pairs.values()
    ):
        return ()
    # Some tasks put the prediction first.
    first, second = (all(str(pair[side]) == targets[item] for item, pair in pairs.items()) for side in (0, 1))
    if second and not first:
        for pair in pairs.values():
            pair.reverse()
    truths = [pair[0] for pair in pairs.values()]
    if all(isinstance(truth, str) for truth in truths) and len(set(truths)) > max(len(truths) / 2, 20):
        return OF_TEXT
    if any(isinstance(value, float) and not value.is_integer() for pair in pairs.values() for value in pair):
        return ()
    return OF_CLASSES if {value for pair in pairs.values() for value in pair} <= {0, 1} else OF_CLASSES[1:]
