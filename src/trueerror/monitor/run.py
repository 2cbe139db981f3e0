"""Is the model in use still as good as it was on its test set?"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from numbers import Integral
from typing import Any

import numpy as np

from trueerror.data.request import Output, Request
from trueerror.data.roles import as_table
from trueerror.errors import InputError
from trueerror.io.arrays import is_a
from trueerror.monitor import verdict
from trueerror.monitor.alarm import find_alarm
from trueerror.monitor.log import read_log, with_usual_output
from trueerror.monitor.reference import ReferenceResult
from trueerror.monitor.shift import find_shift
from trueerror.monitor.window_scores import WindowScores
from trueerror.monitor.windows import window_size
from trueerror.results.finding import Finding
from trueerror.results.tracking import Monitoring
from trueerror.scoring.metric import Measure, Setting
from trueerror.scoring.options import Options
from trueerror.scoring.score import applies, unavailable
from trueerror.scoring.scorecard import describe
from trueerror.tasks import catalog
from trueerror.tasks.classification.cost import cost_matrix
from trueerror.wording import listed, option

MOST_HORIZON = 10**9


def monitor(
    y_true: Any = None,
    y_pred: Any = None,
    *,
    against: Any,
    window: Any = 200,
    time: Any = None,
    horizon: int = 100,
    labels: Any = None,
    y_score: Any = None,
    grades: Any = None,
    data: Any = None,
    ids: Any = None,
    metrics: Any = None,
    task: str | None = None,
    pos_label: Any = None,
    classes: Any = None,
    threshold: float | None = None,
    costs: Any = None,
    groups: Any = None,
    by: Any = None,
    sample_weight: Any = None,
    level: float = 0.95,
    method: str = "auto",
    missing: str = "error",
    random_state: int = 0,
    ledger: Any = None,
    client: Any = None,
) -> Monitoring:
    """Score a log of predictions window by window, and set ``alarm`` if the model is worse than on its test set.

    The other arguments are those of ``evaluate``. The main metric, the positive class, the threshold and the
    costs are the test's unless given. A row without a label waits for one; it is counted, and not scored.

    Args:
        against: The model's evaluation on its test set, the path of a saved one, or one of its estimates.
        window: A number of rows or, with ``time``, a duration such as ``"7d"``, ``"12h"`` or ``"1mo"``.
        time: When each prediction was made. Without it, the rows are in order, oldest first.
        horizon: False alarms come in at most ``1 - level`` of runs of this many windows.
        labels: A frame or a path with the labels that have come so far, joined to ``data`` on ``ids``.
        ledger: Gets only a note, since a log is no test set.
        client: Gets only a note, since a log is scored in memory.

    >>> import trueerror as te
    >>> truth, mostly, often = [1, 0] * 1000, [1, 0] * 9 + [0, 1], [1, 0] * 7 + [0, 1] * 3
    >>> test = te.evaluate(truth, mostly * 100, metrics="accuracy")
    >>> result = monitor(truth, mostly * 60 + often * 40, against=test, window=200)
    >>> result.alarm, result.drop_window
    (True, 7)
    """
    options, size = Options.checked(level, method, random_state), window_size(window, time is not None)
    if isinstance(horizon, bool) or not isinstance(horizon, Integral) or not 1 <= horizon <= MOST_HORIZON:
        raise InputError(f"{option('horizon')} should be a number of windows from 1 up, not {horizon!r}.")
    reference = ReferenceResult.of(against, [y_pred, y_score, grades])
    wanted, costs = reference.metrics(metrics), reference.costs(costs)
    request = Request(
        {None: Output(y_pred, y_score, grades)},
        y_true=y_true,
        data=None
        if data is None
        else as_table(data.compute() if is_a(data, "dask.dataframe", "DataFrame") else data),
        ids=ids,
        task=task,
        implied=catalog.family(wanted, costs),
        pos_label=pos_label,
        classes=classes,
        threshold=threshold,
        groups=groups,
        by=by,
        sample_weight=sample_weight,
        missing=missing,
    )
    notes = list(_unused(ledger, client))
    request = reference.completed(with_usual_output(request, notes, request.implied == "graded"))
    log = read_log(request, time, size, labels, () if reference.data is None else reference.data.classes)
    if log.dataset.slices is not None and list(log.dataset.slices.labels[0]) == ["window"]:
        raise InputError(
            f"{option('by')} names a column 'window', as the monitor's own slices are named. Rename it."
        )
    windowed, output = WindowScores(log, options), request.outputs[None]
    matrix = None if costs is None else cost_matrix(costs, log.dataset.schema)
    setting = Setting(windowed.dataset, matrix, output.y_pred is None and output.y_score is not None)
    settings = {
        "window": size.name,
        "horizon": int(horizon),
        "threshold": log.dataset.threshold,
        "costs": None if matrix is None else matrix.tolist(),
        **vars(options),
    }
    # An undefined score is a NaN that is reported with its reason, so NumPy need not warn of one.
    with np.errstate(all="ignore"):
        return _result(windowed, catalog.settle(wanted, setting), setting, reference, settings, notes)


def _unused(ledger: Any, client: Any) -> Iterator[Finding]:
    if ledger is not None:
        message = "a log of a model in use is no test set, so nothing was recorded in the ledger."
        yield Finding("ledger-unused", "note", message)
    if client is not None:
        yield Finding("cluster-unused", "note", "a log is scored in memory, so the cluster was not used.")


def _result(
    windowed: WindowScores,
    measures: Sequence[Measure],
    setting: Setting,
    reference: ReferenceResult,
    settings: dict[str, Any],
    notes: list[Finding],
) -> Monitoring:
    main, log, horizon = measures[0], windowed.log, settings["horizon"]
    test = reference.score(main, setting, windowed.has_labels)
    notes = [*notes, *log.dataset.findings, *_checked(windowed, measures)]
    alarm = find_alarm(windowed, main, test, reference.result, horizon)
    shift = find_shift(log, reference.result, horizon, windowed.options.level)
    estimates = (*windowed.overall(measures), *windowed.by_window(measures))
    result = Monitoring(
        summary="",
        estimates=estimates,
        differences=(windowed.difference(main, estimates[0], test),),
        metrics=tuple(map(catalog.described, measures)),
        data=replace(describe(log.dataset), fingerprint=None, design_fingerprint=None),
        settings=settings,
        alarm=alarm.window is not None,
        test_score=test,
        timeline=windowed.timeline(main, test, alarm.evidence),
        alarm_window=alarm.window,
        drop_window=alarm.drop_window,
        since_drop=None if alarm.drop_window is None else windowed.since(main, alarm.drop_window - 1),
        shift_window=None if shift is None else shift.place + 1,
        missing_labels=int((log.windows.sizes - windowed.labelled).sum()),
    )
    notes += [
        *verdict.findings(result, windowed, alarm, reference.data),
        *([] if shift is None else [shift.finding]),
    ]
    return replace(
        result, summary=verdict.summary(result, windowed, alarm), findings=tuple(dict.fromkeys(notes))
    )


def _checked(windowed: WindowScores, measures: Sequence[Measure]) -> list[Finding]:
    """Refuse an alarm that could never sound, and pass on what the metrics have to say."""
    found = [finding for measure in measures for finding in measure.rule.findings]
    if not windowed.has_labels:
        return found
    sample, method = windowed.windows.whole[windowed.model], windowed.options.method
    if reason := unavailable(measures[0], sample):
        raise InputError(f"Cannot watch {measures[0].title}, as {reason}. Give the output as it was tested.")
    if method != "auto" and (others := [m.name for m in measures if not applies(method, m, sample)]):
        message = f"{method} does not apply to {listed(others, 12)}, so the default method is used there."
        found.append(Finding("method-not-applied", "note", message))
    return found
