"""Charts of a contest's board, a monitor's timeline and a ledger's looks."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from trueerror.report.charts import comparison, scores
from trueerror.report.charts.shapes import Chart, Plot, ReferenceLine, Series
from trueerror.results.digits import level_name
from trueerror.results.tracking import Board, History, Monitoring, short_name
from trueerror.results.verdicts import sentence

_MOST_WINDOWS = 400
_MOST_SCORES = 200
# More windows than this are drawn as a line in a band, and not as points with bars.
_FEW_WINDOWS = 50
_MOST_TEST_SETS = 2
_MOST_EVIDENCE = 2.0


def contest(board: Board) -> Iterator[Chart]:
    if not board.standings:
        return
    chart = scores.model_scores(board, [replace(s.hidden or s.public, model=s.team) for s in board.standings])
    yield replace(chart, title=f"{'Hidden' if board.closed else 'Public'} {board.metrics[0].title}")
    ranges = {s.team: (s.best, s.worst) for s in board.standings if s.best and s.worst}
    if len(ranges) > 1:
        yield comparison.rank_ranges(ranges)


def monitor(result: Monitoring) -> Iterator[Plot]:
    line, main, count = result.timeline, result.metrics[0], len(result.timeline.value)
    every = math.ceil(count / _MOST_WINDOWS)
    shown = np.union1d(np.arange(0, count, every), [(result.alarm_window or count) - 1, count - 1])
    value, low, high, evidence = (
        np.array(x)[shown] for x in (line.value, line.low, line.high, line.evidence)
    )
    drop = None if result.drop_window == result.alarm_window else result.drop_window
    events = [("drop began", drop, 3), ("alarm", result.alarm_window, 1)]
    marks = [
        ReferenceLine(f"{name}: window {at:,}", "x", at, colour)
        for name, at, colour in events
        if at is not None
    ]
    thinned = f" One window in {every:,} is drawn." if every > 1 else ""
    x_label = f"Window, from {line.start[0][:10]} to {line.end[-1][:10]}" if line.start else "Window"
    yield Plot(
        kind="timeline",
        title=f"{sentence(main.title)} in each window",
        caption=f"{scores.explained(main)} Each window has its {level_name(result.settings['level'])} interval. "
        f"A few stray by chance, so the alarm waits for the evidence to build up.{thinned}",
        x_label=x_label,
        y_label=sentence(main.title),
        series=[Series("in use", shown + 1, value, low, high, "linked" if count <= _FEW_WINDOWS else "line")],
        rules=[ReferenceLine(f"test score: {result.test_score}", "y", result.test_score.value), *marks],
        x_scale="count",
        wide=True,
    )
    # The evidence goes on growing after an alarm, which would flatten the part that led up to it.
    yield Plot(
        kind="evidence",
        title="Evidence of a drop",
        caption=f"Bad windows add to the evidence, and good ones take from it. The alarm sounds at 1, and the chart "
        f"stops at {_MOST_EVIDENCE:g}.{thinned}",
        x_label=x_label,
        y_label="Evidence",
        series=[Series("evidence so far", shown + 1, np.minimum(evidence, _MOST_EVIDENCE))],
        rules=[ReferenceLine("alarm level", "y", 1.0), *marks],
        y_span=(0.0, _MOST_EVIDENCE if result.alarm else 1.1),
        x_scale="count",
        wide=True,
    )


def ledger(history: History) -> Iterator[Plot]:
    """Of the test sets used last, on the metric of the last look."""
    for usage in history.test_sets[-_MOST_TEST_SETS:]:
        lines = [
            (look.number, e)
            for look in history.looks
            if look.fingerprint == usage.fingerprint
            for e in look.scores
        ]
        lines = [(number, e) for number, e in lines if e.metric == lines[-1][1].metric]
        if len({number for number, _ in lines}) > 1:
            x, y, low, high = np.array([(n, e.value, e.low, e.high) for n, e in lines[-_MOST_SCORES:]]).T
            yield Plot(
                kind="looks",
                title=f"Looks at test set {short_name(usage)}",
                caption="The more looks that guide your choices, the more the best score owes to luck."
                + (f" The last {x.size} scores are drawn." if x.size < len(lines) else ""),
                x_label="Look",
                y_label=lines[-1][1].metric,
                series=[Series("score, with its interval", x, y, low, high, "points")],
                x_scale="count",
                wide=True,
            )
