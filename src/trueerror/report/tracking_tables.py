"""The tables and method phrases of a ledger, a contest and a monitor."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from trueerror.report.method import score_phrases
from trueerror.report.tables import MOST_LINES, MOST_MODEL_LINES, Table
from trueerror.results.base import Result
from trueerror.results.digits import counted, percent, with_interval
from trueerror.results.tracking import Board, History, Monitoring, Standing

# Enough of a fingerprint to tell test sets apart, and to name one in a command.
_FINGERPRINT_SHOWN = 8
# A long timeline shows this many windows around the drop, and this many of the latest.
_WINDOWS_SHOWN = 8


def tables(result: Result) -> list[Table]:
    if isinstance(result, History):
        return list(_history(result))
    if isinstance(result, Board):
        return [_board(result)]
    return list(_monitoring(result)) if isinstance(result, Monitoring) else []


def phrases(result: Result) -> list[str]:
    if isinstance(result, History):
        return ["times in UTC", "intervals as for a single look"] if result.looks else []
    if isinstance(result, Board):
        return [
            *score_phrases(replace(result, differences=())),
            f"{result.public_rows:,} public and {counted(result.final_rows, 'hidden row')}",
            f"up to {_entries(result.limit)} for each team",
            "rank ranges after Holm's correction" if result.closed else "only clear improvements show",
        ]
    if not isinstance(result, Monitoring):
        return []
    settings = result.settings
    size = counted(settings["window"], "row") if isinstance(settings["window"], int) else settings["window"]
    return [
        *score_phrases(replace(result, differences=())),
        f"{counted(len(result.timeline.value), 'window')} of {size}",
        f"CUSUM with at most {percent(1 - settings['level'])} false alarms in "
        + counted(settings["horizon"], "window"),
    ]


def _entries(count: int) -> str:
    return f"{count:,} {'entry' if count == 1 else 'entries'}"


def _minute(time: str) -> str:
    return time[:16].replace("T", " ")


def _history(history: History) -> Iterator[Table]:
    for usage in history.test_sets[-MOST_LINES:]:
        lines = [
            [
                *((str(look.number), _minute(look.time)) if not place else ("", "")),
                str(e.model),
                e.metric,
                str(e),
            ]
            for look in history.looks
            if look.fingerprint == usage.fingerprint
            for place, e in enumerate(look.scores)
        ]
        title = (
            f"Test set {usage.fingerprint[:_FINGERPRINT_SHOWN]} ({counted(usage.rows, 'row')}, {usage.task}): "
            f"{counted(usage.looks, 'look')}{'' if usage.budget is None else f' of {usage.budget:,} allowed'}, "
            f"{counted(usage.models, 'model')}"
        )
        earlier = len(lines) - MOST_LINES
        note = f"{earlier:,} earlier scores are in the JSON." if earlier > 0 else ""
        yield Table(title, ["look", "when", "model", "metric", "score"], lines[-MOST_LINES:], 3, note)


def _board(board: Board) -> Table:
    title, shown = board.metrics[0].title, board.standings[:MOST_MODEL_LINES]
    rest = len(board.standings) - len(shown)
    note = f"{rest:,} more are in the JSON." if rest else ""
    if board.closed:
        lines = [[s.team, _places(s), str(s.final), str(s.public), _counted_entry(s)] for s in shown]
        return Table("", ["team", "rank", f"final {title}", "public", "entry"], lines, note=note)
    lines = [[s.team, str(s.public), _counted_entry(s), _minute(s.time)] for s in shown]
    return Table("", ["team", f"public {title}", "entry", "when (UTC)"], lines, note=note)


def _places(standing: Standing) -> str:
    return str(standing.best) if standing.best == standing.worst else f"{standing.best}-{standing.worst}"


def _counted_entry(standing: Standing) -> str:
    return f"{standing.entry:,} of {standing.entries:,}"


def _monitoring(result: Monitoring) -> Iterator[Table]:
    timeline, shown = result.timeline, _windows_to_show(result)
    lines = [_window(result, place) for place in shown]
    header = [
        "window",
        "from" if timeline.start else "rows",
        "labels",
        result.metrics[0].title,
        "minus test",
    ]
    hidden = len(timeline.value) - len(shown)
    note = (
        f"{counted(hidden, 'other window')} {'is' if hidden == 1 else 'are'} in the JSON." if hidden else ""
    )
    yield Table("", header, lines, labels=2, note=note)
    scores = {(e.metric, *e.slice.items()): e for e in result.estimates if e.slice is not None}
    if others := result.metrics[1:]:
        numbers = [str(place + 1) for place in shown]
        lines = [[number, *(str(scores[m.name, ("window", number)]) for m in others)] for number in numbers]
        yield Table("Other metrics, which raise no alarm", ["window", *(m.title for m in others)], lines)
    if slices := list(
        dict.fromkeys(
            tuple(e.slice.items()) for e in result.estimates if e.slice and list(e.slice) != ["window"]
        )
    ):
        lines = [
            [", ".join(value for _, value in labels), *(str(scores[m.name, *labels]) for m in result.metrics)]
            for labels in slices[:MOST_LINES]
        ]
        title = f"By {', '.join(name for name, _ in slices[0])}, over the whole log"
        note = f"{len(slices) - MOST_LINES:,} more are in the JSON." if len(slices) > MOST_LINES else ""
        yield Table(title, ["", *(m.title for m in result.metrics)], lines, note=note)


def _windows_to_show(result: Monitoring) -> list[int]:
    count = len(result.timeline.value)
    if count <= 2 * _WINDOWS_SHOWN + 4:
        return list(range(count))
    places = set(range(count - _WINDOWS_SHOWN, count))
    if result.drop_window is not None:
        places.update(range(result.drop_window - 3, result.drop_window - 3 + _WINDOWS_SHOWN))
    places.update(window - 1 for window in (result.alarm_window, result.shift_window) if window is not None)
    return sorted(place for place in places if 0 <= place < count)


def _window(result: Monitoring, place: int) -> list[str]:
    line = result.timeline
    first, last, value = line.first_row[place], line.last_row[place], line.value[place]
    labelled = last - first + 1 - line.missing[place]
    gap = with_interval(
        value - result.reference.value, line.gap_low[place], line.gap_high[place], signed=True
    )
    events = {"shift": result.shift_window, "drop": result.drop_window, "ALARM": result.alarm_window}
    return [
        " ".join([str(place + 1), *(event for event, window in events.items() if window == place + 1)]),
        _minute(line.start[place]) if line.start else f"{first:,}-{last:,}",
        f"{labelled:,}",
        with_interval(value, line.low[place], line.high[place]) if labelled else "no labels yet",
        gap if value == value else "",
    ]
