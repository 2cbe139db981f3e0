"""What a monitor's result means, in words."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from trueerror.monitoring.alarm import Alarm
from trueerror.monitoring.window_scores import WindowScores
from trueerror.results.digits import counted, percent, with_interval
from trueerror.results.finding import Finding
from trueerror.results.records import DataInfo, Difference
from trueerror.results.tracking import FEWEST_IN_STEP, Monitoring
from trueerror.results.verdicts import sentence
from trueerror.stats.intervals.rules import FEW_UNITS
from trueerror.wording import option


def summary(result: Monitoring, windowed: WindowScores, alarm: Alarm, drop: Difference | None) -> str:
    parts = [_sounded(result, windowed, alarm, drop) if result.alarm else _quiet(result, windowed, alarm)]
    if windowed.has_labels and result.missing_labels:
        parts.append(
            f"{counted(result.missing_labels, 'label')} {'is' if result.missing_labels == 1 else 'are'} missing."
        )
    if result.shift_window is not None and not alarm.stuck:
        parts.append(f"The predictions shifted in window {result.shift_window:,}.")
    return " ".join(parts)


def _sounded(result: Monitoring, windowed: WindowScores, alarm: Alarm, drop: Difference | None) -> str:
    assert alarm.window is not None
    assert alarm.drop_window is not None
    title, test, start = (
        result.metrics[0].title,
        result.test_score,
        windowed.log.windows.name(alarm.drop_window - 1),
    )
    later = f", and the alarm sounded in window {alarm.window:,}" if alarm.window > alarm.drop_window else ""
    size = ""
    if drop is not None and not drop.undefined_because:
        size = f": a {'fall' if drop.value < 0 else 'rise'} of {_unsigned(-drop if drop.value < 0 else drop)}"
    if not alarm.stuck:
        return (
            f"Alarm: {title} got worse in {start}{later}. Since the drop it is {result.since_drop}, against {test} "
            f"on the test set{size}."
        )
    rows = windowed.dataset.models[windowed.model][
        (windowed.codes >= alarm.drop_window - 1) & (windowed.codes < alarm.window)
    ]
    unpredicted = np.bincount(rows.truth[~np.isin(rows.truth, rows.pred)], minlength=len(rows.schema.classes))
    positive = rows.schema.positive
    lost = positive if positive is not None and unpredicted[positive] else unpredicted.argmax()
    return (
        f"Alarm: the model stopped predicting the class {rows.schema.classes[lost]!r} in {start}{later}. That "
        f"leaves {title} undefined, against {test} on the test set."
    )


def _unsigned(gap: Difference) -> str:
    return with_interval(gap.value, gap.low, gap.high)


def _quiet(result: Monitoring, windowed: WindowScores, alarm: Alarm) -> str:
    title = result.metrics[0].title
    if not windowed.has_labels:
        return (
            f"No labels have come for the {counted(result.missing_labels, 'row')}, so there is no score yet."
        )
    if (labelled := int(windowed.labelled.sum())) < FEWEST_IN_STEP:
        return (
            f"Too early to tell: {counted(labelled, 'label')} so far, and the alarm needs {FEWEST_IN_STEP}."
        )
    if not alarm.judged:
        return f"Cannot watch {title}: no window has a score with an interval."
    scores = (
        f"{sentence(title)} is {result.estimates[0]} in use, against {result.test_score} on the test set."
    )
    if alarm.has_blind_spot:
        which = "the latest" if alarm.blind[-1] else "many"
        return f"No alarm, but {which} windows could not be judged, so a drop there could be missed. {scores}"
    if result.differences[0].verdict == "worse":
        scores += " That is worse, though not by enough for an alarm that allows for repeated looks."
    return f"No alarm in {counted(len(windowed.labelled), 'window')}. {scores}"


def findings(
    result: Monitoring, windowed: WindowScores, alarm: Alarm, test: DataInfo | None
) -> Iterator[Finding]:
    yield from _missing(result, windowed)
    if windowed.has_labels:
        yield from () if alarm.stuck else _undefined(result, windowed, alarm)
        yield from _small_windows(windowed)
        yield from _groups(windowed, test)
        yield from _course(result, alarm)


def _missing(result: Monitoring, windowed: WindowScores) -> Iterator[Finding]:
    rows, empty = len(windowed.log.windows.codes), int(np.count_nonzero(windowed.labelled == 0))
    if not result.missing_labels:
        return
    if not windowed.has_labels:
        message = (
            f"none of the {rows:,} rows has a label. If the log holds them, name their column with "
            f"{option('y_true')}."
        )
    else:
        message = (
            f"{result.missing_labels:,} of {rows:,} rows ({percent(result.missing_labels / rows)}) have no label yet"
            f"{', including all of ' + counted(empty, 'window') if empty else ''}. The scores are of the other "
            "rows, and mislead if some outcomes are reported sooner than others."
        )
    yield Finding("labels-missing", "note", message)


def _undefined(result: Monitoring, windowed: WindowScores, alarm: Alarm) -> Iterator[Finding]:
    line, filled = result.timeline, windowed.labelled > 0
    if blank := np.count_nonzero(filled & ~np.isfinite(np.subtract(line.high, line.low))):
        why = next((e.undefined_because for e in result.estimates if e.rows and e.undefined_because), None)
        message = (
            f"there is no {result.metrics[0].title} with an interval in {blank:,} of "
            f"{counted(int(filled.sum()), 'labelled window')}, where {why or 'there are too few rows'}. Such a "
            f"window gives the alarm little to go on. Give a larger {option('window')}."
        )
        yield Finding("windows-undefined", "warning" if alarm.has_blind_spot else "note", message)


def _small_windows(windowed: WindowScores) -> Iterator[Finding]:
    grouped = windowed.dataset.groups is not None
    typical = int(
        np.median(windowed.windows.layout.units if grouped else windowed.labelled[windowed.labelled > 0])
    )
    if typical < FEW_UNITS:
        message = (
            f"a typical window has only {counted(typical, 'labelled group' if grouped else 'labelled row')}, so its "
            f"score is rough, and only a large drop can sound the alarm. Give a larger {option('window')}."
        )
        yield Finding("small-windows", "warning", message)


def _groups(windowed: WindowScores, test: DataInfo | None) -> Iterator[Finding]:
    groups = windowed.dataset.groups
    if groups is None and test is not None and test.groups is not None and test.groups < test.rows:
        message = (
            f"the test set's rows came in groups ({test.groups_name}), but the log's are taken as independent. If "
            f"they belong together too, false alarms are more likely: pass {option('groups')}."
        )
        yield Finding("groups-not-given", "warning", message)
    elif groups is not None and (spread := windowed.windows.layout.units.sum() / groups.count) > 2:
        message = (
            f"a group ({groups.name}) turns up in {spread:.1f} windows on average, so the windows are not independent "
            "and false alarms are more likely than stated. An alarm then says that these groups do worse than the "
            f"test's. A larger {option('window')} helps."
        )
        yield Finding("groups-span-windows", "warning", message)


def _course(result: Monitoring, alarm: Alarm) -> Iterator[Finding]:
    count, horizon = alarm.judged, result.settings["horizon"]
    if result.alarm and result.timeline.evidence[-1] < 1:
        message = (
            "the evidence of a drop has since fallen below the limit, so the model may have recovered. The alarm "
            "stands while those windows are in the log; once you know the cause, start the log after them."
        )
        yield Finding("recovered", "note", message)
    if count > horizon:
        message = (
            f"the log has {count:,} scored windows, past the horizon of {horizon:,}. From there on the limit rises, "
            f"which keeps false alarms under {percent(min(2 * (1 - result.settings['level']), 1.0))} however long it "
            f"runs. Set {option('horizon')} to the number of windows that you plan for."
        )
        yield Finding("past-horizon", "note", message)
