"""Inspect's ways to reduce the epochs of an item to one mark."""

from __future__ import annotations

import math
import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from statistics import fmean, median

from trueerror.results.finding import Finding
from trueerror.sources.logs.run import Grade, Run
from trueerror.wording import listed, option

# From the marks that are there, and the number of epochs, to one mark. NaN where they are too few to tell.
Reducer = Callable[[Sequence[float], int], float]


def _majority(marks: Sequence[float], epochs: int) -> float:
    mark, count = Counter(marks).most_common(1)[0]
    return mark if 2 * count > epochs else math.nan


def _at_least(k: int, marks: Sequence[float], _: int) -> float:
    return float(sum(mark >= 1 for mark in marks) >= k)


def _all_of_k(k: int, hits: int, marks: Sequence[float]) -> float:
    return math.comb(hits, k) / math.comb(len(marks), k) if k <= len(marks) else math.nan


def _pass_at(k: int, marks: Sequence[float], _: int) -> float:
    return 1 - _all_of_k(k, sum(mark < 1 for mark in marks), marks)


def _pass_k(k: int, marks: Sequence[float], _: int) -> float:
    return _all_of_k(k, sum(mark >= 1 for mark in marks), marks)


_PLAIN: dict[str, Reducer] = {
    "mean": lambda marks, _: fmean(marks),
    "median": lambda marks, _: median(marks),
    "mode": lambda marks, _: Counter(marks).most_common(1)[0][0],
    "majority": _majority,
    "max": lambda marks, _: max(marks),
    "min": lambda marks, _: min(marks),
}
_WITH_K = {"at_least": _at_least, "pass_at": _pass_at, "pass_k": _pass_k}


def reducer_named(name: str) -> Reducer | None:
    if match := re.fullmatch(rf"({'|'.join(_WITH_K)})_([1-9]\d{{0,5}})", name):
        return partial(_WITH_K[match[1]], int(match[2]))
    return _PLAIN.get(name)


def common_reducer(runs: Mapping[str, Run], grade: Grade) -> tuple[str, Finding | None]:
    """The one that the runs of a task declare, or the mean if that would not be fair to all of them."""
    task, declared = next(iter(runs.values())).task, list(dict.fromkeys(run.reducer for run in runs.values()))
    if declared == ["mean"]:
        return "mean", None
    epochs = {max(map(len, run.marks[grade].values())) for run in runs.values() if grade in run.marks}
    if len(declared) > 1:
        fault = f"the runs of {task!r} reduce their epochs in different ways, {listed(declared)}"
    elif reducer_named(declared[0]) is None:
        message = f"{task!r} reduces its epochs with code of its own, {declared[0]!r}. Here each item gets their mean."
        return "mean", Finding("header-disagrees", "note", message)
    elif len(epochs) > 1 and not declared[0].startswith("pass_"):
        fault = f"the runs of {task!r} have {listed(sorted(epochs))} epochs, which {declared[0]!r} depends on"
    else:
        return declared[0], None
    choice = f"{grade.name},{next(name for name in declared if name != 'mean')}"
    advice = f"To choose another reducer, give {option('grades')} as in {choice!r}."
    return "mean", Finding("runs-differ", "warning", f"{fault}, so each item gets their mean. {advice}")
