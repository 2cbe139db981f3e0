"""What a result is about and how it was worked out, in a few phrases."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from trueerror.report.tables import MARKS, Table, own_layout
from trueerror.results.base import Result
from trueerror.results.decisions import Threshold
from trueerror.results.digits import counted, level_name
from trueerror.results.records import DataInfo


def method_phrases(result: Result) -> list[str]:
    layout = own_layout(result)
    return list(dict.fromkeys([*score_phrases(result), *(() if layout is None else layout.phrases(result))]))


def score_phrases(result: Result) -> Iterator[str]:
    """The phrases that any result with data, scores or differences has."""
    settings = result.settings
    if result.data is not None:
        yield from data_phrases(result.data)
    if settings.get("threshold") is not None and not isinstance(result, Threshold):
        yield f"threshold {settings['threshold']:g}"
    if settings.get("margin") is not None:
        yield f"margin {settings['margin']:g}"
    if result.estimates:
        named = settings.get("method", "auto")
        yield f"{level_name(result.estimates[0].level)} intervals" + (
            "" if named == "auto" else f" ({named})"
        )
    yield from (f"{info.title}: {info.signature}" for info in result.metrics if info.signature)


def marks_key(shown: Iterable[Table]) -> str:
    """What the marks after the differences in these tables mean."""
    ends = {cell[-2:] for table in shown for line in table.lines for cell in line[table.labels :]}
    return ", ".join(f"{mark} {verdict}" for verdict, mark in MARKS.items() if f" {mark}" in ends)


def data_phrases(data: DataInfo) -> Iterator[str]:
    size = counted(data.rows, "row")
    if data.groups is not None:
        size += f" in {counted(data.groups, 'group')}" + (
            "" if data.groups_name == "groups" else f" ({data.groups_name})"
        )
    yield size
    yield f"multiclass, {len(data.classes):,} classes" if data.task == "multiclass" else data.task
    if data.positive is not None:
        yield f"positive class {data.positive}"
    if data.weights_name is not None:
        yield f"weighted by {data.weights_name}"


def footer(result: Result, shown: Iterable[Table]) -> list[str]:
    return list(filter(None, [*method_phrases(result), marks_key(shown)]))
