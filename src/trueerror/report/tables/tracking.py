"""The tables of a ledger, a contest and a monitor."""

from __future__ import annotations

import math
from collections.abc import Iterator
from statistics import median_low

from trueerror.report.labels import slice_name
from trueerror.report.phrases import left_out
from trueerror.report.tables.table import MOST_LINES, MOST_MODEL_LINES, ReportTable
from trueerror.results.digits import counted, decimals, keeps_two_digits, number, with_interval
from trueerror.results.tracking import Board, History, Look, Monitoring, Standing, short_name

# A long timeline shows this many windows around the drop, and this many of the latest.
_WINDOWS_SHOWN = 8
_WINDOWS_BEFORE_DROP = 2
# Up to this many, every window is shown.
_FEW_WINDOWS = 20


def _minute(time: str) -> str:
    return time[: len("2025-04-03T14:30")].replace("T", " ")


def ledger(history: History) -> Iterator[ReportTable]:
    earlier = left_out(len(history.test_sets) - MOST_LINES, "earlier test sets")
    for usage in history.test_sets[-MOST_LINES:]:
        looks = [look for look in history.looks if look.fingerprint == usage.fingerprint]
        thresholds_differ = len({look.threshold for look in looks} - {None}) > 1
        lines = [line for look in looks for line in _look(look, thresholds_differ, history.titles)]
        title = (
            f"Test set {short_name(usage)} ({counted(usage.rows, 'row')}, {usage.task}): "
            f"{counted(usage.looks, 'look')}{'' if usage.budget is None else f' of {usage.budget:,} allowed'}, "
            f"{counted(usage.models, 'model')}"
        )
        title += f", from split {usage.split_fingerprint}" if usage.split_fingerprint else ""
        note = left_out(len(lines) - MOST_LINES)
        header = ["look", "when (UTC)", "model", "metric", "score"]
        yield ReportTable(title, header, lines[-MOST_LINES:], labels=3, note=note).with_notes(
            earlier if usage is history.test_sets[-1] else ""
        )


def _look(look: Look, with_threshold: bool, titles: dict[str, str]) -> Iterator[list[str]]:
    cut = f" at {look.threshold:g}" if with_threshold and look.threshold is not None else ""
    for place, score in enumerate(look.scores):
        start = ["", ""] if place else [str(look.number), _minute(look.time)]
        yield [*start, f"{score.model}{cut}", titles.get(score.metric, score.metric), str(score)]


def contest(board: Board) -> ReportTable:
    title, shown = board.metrics[0].title, board.standings[:MOST_MODEL_LINES]
    note = left_out(len(board.standings) - len(shown))
    if board.closed:
        lines = [[s.team, _places(s), str(s.hidden), str(s.public), f"{s.entry:,}"] for s in shown]
        return ReportTable("", ["team", "rank", f"hidden {title}", "public", "entry"], lines, note=note)
    lines = [
        [s.team, str(s.public), f"{s.entry:,}", _minute(s.time), f"{board.limit - s.entries:,}"]
        for s in shown
    ]
    return ReportTable(
        "", ["team", f"public {title}", "entry", "when (UTC)", "entries left"], lines, note=note
    )


def _places(standing: Standing) -> str:
    return str(standing.best) if standing.best == standing.worst else f"{standing.best}-{standing.worst}"


def monitor(result: Monitoring) -> Iterator[ReportTable]:
    shown = _windows_to_show(result)
    yield _timeline(result, shown)
    if len(result.metrics) > 1:
        yield _other_metrics(result, shown)
    yield from _slices(result)


def _timeline(result: Monitoring, shown: list[int]) -> ReportTable:
    line = result.timeline
    # The same digits all the way down, so that windows can be compared at a glance.
    digits = [
        decimals(line.value[i], line.low[i], line.high[i])
        for i in shown
        if math.isfinite(line.high[i] - line.low[i])
    ]
    lines = [_window(result, place, median_low(digits or [2])) for place in shown]
    header = ["window", "from" if line.start else "rows", "labels", result.metrics[0].title, "minus test"]
    return ReportTable("", header, lines, labels=2, note=left_out(len(line.value) - len(shown)))


def _other_metrics(result: Monitoring, shown: list[int]) -> ReportTable:
    others, windows = result.metrics[1:], [str(place + 1) for place in shown]
    scores = {(e.metric, e.slice["window"]): e for e in result.estimates if e.slice and _is_window(e.slice)}
    lines = [[window, *(str(scores[m.name, window]) for m in others)] for window in windows]
    return ReportTable("Other metrics, which raise no alarm", ["window", *(m.title for m in others)], lines)


def _slices(result: Monitoring) -> Iterator[ReportTable]:
    main = result.metrics[0].name
    slices = [e.slice for e in result.estimates if e.metric == main and e.slice and not _is_window(e.slice)]
    if slices:
        lines = [
            [slice_name(labels), *(str(result.estimate(m.name, slice=labels)) for m in result.metrics)]
            for labels in slices[:MOST_LINES]
        ]
        title, note = f"By {', '.join(slices[0])}, over the whole log", left_out(len(slices) - MOST_LINES)
        yield ReportTable(title, ["", *(m.title for m in result.metrics)], lines, note=note)


def _is_window(labels: dict[str, str]) -> bool:
    return len(labels) == 1 and "window" in labels


def _windows_to_show(result: Monitoring) -> list[int]:
    count = len(result.timeline.value)
    if count <= _FEW_WINDOWS:
        return list(range(count))
    places = set(range(count - _WINDOWS_SHOWN, count))
    if result.drop_window is not None:
        first = result.drop_window - 1 - _WINDOWS_BEFORE_DROP
        places.update(range(first, first + _WINDOWS_SHOWN))
    places.update(window - 1 for window in (result.alarm_window, result.shift_window) if window is not None)
    return sorted(place for place in places if 0 <= place < count)


def _window(result: Monitoring, place: int, digits: int) -> list[str]:
    def cell(value: float, low: float, high: float, signed: bool = False) -> str:
        # A saved timeline has NaN for a limit without end.
        low, high = -math.inf if math.isnan(low) else low, math.inf if math.isnan(high) else high
        # Whether a gap's interval holds zero must not be lost to rounding.
        hides_zero = signed and 0 in (round(low, digits), round(high, digits))
        if hides_zero or (not signed and not keeps_two_digits(value, digits)):
            return with_interval(value, low, high, signed)
        return "{} [{}, {}]".format(*(number(x, digits, signed) for x in (value, low, high)))

    line = result.timeline
    first, last, value = line.first_row[place], line.last_row[place], line.value[place]
    labelled = last - first + 1 - line.missing_labels[place]
    events = {result.shift_window: " shift", result.drop_window: " drop", result.alarm_window: " ALARM"}
    start = [
        f"{place + 1}{events.get(place + 1, '')}",
        _minute(line.start[place]) if line.start else f"{first:,}-{last:,}",
        f"{labelled:,}",
    ]
    if math.isnan(value):
        return [*start, "undefined" if labelled else "no labels yet", ""]
    gap = value - result.test_score.value
    return [
        *start,
        cell(value, line.low[place], line.high[place]),
        cell(gap, line.difference_low[place], line.difference_high[place], signed=True),
    ]
