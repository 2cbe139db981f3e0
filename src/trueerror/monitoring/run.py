"""Is the model in use still as good as it was on its test set?"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from numbers import Integral
from typing import Any

import numpy as np

from trueerror.data.arguments import as_table
from trueerror.data.request import Output, Request
from trueerror.errors import InputError
from trueerror.io.arrays import is_a
from trueerror.monitoring import verdict
from trueerror.monitoring.alarm import find_alarm
from trueerror.monitoring.log import read_log, with_usual_output
from trueerror.monitoring.reference import ReferenceResult
from trueerror.monitoring.shift import find_shift
from trueerror.monitoring.window_scores import WindowScores
from trueerror.monitoring.windows import window_size
from trueerror.results.base import Result
from trueerror.results.finding import Finding
from trueerror.results.records import Estimate
from trueerror.results.tracking import Monitoring
from trueerror.scoring.metric import Measure, Setting
from trueerror.scoring.options import Options
from trueerror.scoring.score import unavailable
from trueerror.scoring.scorecard import describe
from trueerror.scoring.textbook import applies
from trueerror.scoring.threads import threads_pay
from trueerror.stats.threads import in_threads
from trueerror.tasks import catalog
from trueerror.tasks.question import Question
from trueerror.tasks.registry import TASKS
from trueerror.typing import (
    ColumnLike,
    CostsLike,
    DaskClient,
    FilePath,
    Label,
    MetricsLike,
    TableLike,
    ThresholdLike,
    WindowLike,
)
from trueerror.wording import listed, option

MOST_HORIZON = 10**9


def monitor(
    y_true: ColumnLike | None = None,
    y_pred: ColumnLike | None = None,
    *,
    against: Result | Estimate | FilePath,
    window: WindowLike = 200,
    time: ColumnLike | None = None,
    horizon: int = 100,
    labels: TableLike | None = None,
    y_score: ColumnLike | None = None,
    grades: ColumnLike | None = None,
    confidence: ColumnLike | None = None,
    score_labels: ColumnLike | None = None,
    data: TableLike | None = None,
    ids: ColumnLike | None = None,
    metrics: MetricsLike | None = None,
    task: str | None = None,
    pos_label: Label | None = None,
    classes: Iterable[Label] | None = None,
    threshold: ThresholdLike | None = None,
    costs: CostsLike | None = None,
    groups: ColumnLike | None = None,
    by: ColumnLike | None = None,
    sample_weight: ColumnLike | None = None,
    level: float = 0.95,
    method: str = "auto",
    missing: str = "error",
    ignore: Label | Iterable[Label] | None = None,
    random_state: int = 0,
    ledger: FilePath | None = None,
    client: DaskClient | str | None = None,
) -> Monitoring:
    """Score a log of predictions window by window, and set ``alarm`` if the model is worse than on its test set.

    A column is a list, an array or a series, or the name of a column in ``data``. The main metric, the positive
    class, the threshold and the costs are the test's unless given. A row without a label waits for one; it is
    counted, and not scored.

    Args:
        y_true: The true classes, numbers or text, missing where no label has come yet.
        y_pred: The predicted classes, numbers or text.
        against: The model's evaluation on its test set, the path of a saved one, or one of its estimates.
        window: A number of rows or, with ``time``, a duration such as ``"7d"``, ``"12h"`` or ``"1mo"``.
        time: When each prediction was made. Without it, the rows are in order, oldest first.
        horizon: False alarms come in at most ``1 - level`` of runs of this many windows.
        labels: A frame or a path with the labels that have come so far, joined to ``data`` on ``ids``.
        y_score: The positive class's score, or one column per class.
        grades: Instead of a truth and predictions, items that are already marked.
        confidence: In place of ``y_score``, the probability of whichever class was predicted.
        score_labels: The class of each score: a column with a list in each row, or one list for all rows.
        ignore: Values of the truth that mark rows to leave out.
        data: The log: a frame, a path or a glob of paths.
        ids: The column that joins ``labels`` to ``data``.
        metrics: Names or functions, of which the first can sound the alarm. By default, the test's main metric.
        task: As in ``evaluate``. By default, the test's.
        pos_label: The positive class.
        classes: The classes, in the order of the score columns.
        threshold: Rows that score at least this are predicted positive.
        costs: ``{"fn": 20, "fp": 1}``, or a matrix with the true classes along its rows.
        groups: The independent unit of each row, such as a patient or a document.
        by: One or more columns whose slices get their own scores.
        sample_weight: Sampling weights. Scaling them all changes nothing.
        level: How often the intervals hold the true score.
        method: ``"auto"``, or a textbook method: ``"wald"``, ``"wilson"``, ``"clopper_pearson"``, ``"delong"`` or
            ``"bootstrap"``.
        missing: ``"error"``, or ``"drop"`` to leave out rows that lack their output, group or time, and say how
            many.
        random_state: The seed of a bootstrap.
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
        {None: Output(y_pred, y_score, grades, confidence, score_labels)},
        y_true=y_true,
        data=None
        if data is None
        else as_table(data.compute() if is_a(data, "dask.dataframe", "DataFrame") else data),
        ids=ids,
        task=task,
        implied=catalog.implied(wanted, costs),
        pos_label=pos_label,
        classes=classes,
        threshold=threshold,
        groups=groups,
        by=by,
        sample_weight=sample_weight,
        missing=missing,
        ignore=ignore,
    )
    notes = list(_unused(ledger, client))
    is_graded = any(task.truth_role is None for task in TASKS if task.name in request.implied)
    request = reference.completed(with_usual_output(request, notes, is_graded))
    log = read_log(request, time, size, labels, () if reference.data is None else reference.data.classes)
    if log.dataset.slices is not None and list(log.dataset.slices.labels[0]) == ["window"]:
        raise InputError(
            f"{option('by')} names a column 'window', as the monitor's own slices are named. Rename it."
        )
    windowed, output = WindowScores(log, options), request.outputs[None]
    scores_only = output.y_pred is None and output.y_score is not None
    setting = Question(wanted, options, costs, scores_only).setting(windowed.dataset)
    settings = {
        "window": size.name,
        "horizon": int(horizon),
        "threshold": log.dataset.threshold,
        "costs": None if setting.costs is None else setting.costs.tolist(),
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
    alarm, overall, shift = in_threads(
        [
            partial(find_alarm, windowed, main, test, reference.result, horizon),
            lambda: list(windowed.overall(measures)),
            partial(find_shift, log, reference.result, horizon, windowed.options.level),
        ],
        threads=threads_pay(len(log.windows.codes), measures, windowed.options),
    )
    estimates = (*overall, *windowed.by_window(measures))
    result = Monitoring(
        summary="",
        estimates=estimates,
        differences=(windowed.difference(main, estimates[0], test),),
        metrics=tuple(measure.described() for measure in measures),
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
    drop = None if result.since_drop is None else windowed.difference(main, result.since_drop, test)
    return replace(
        result, summary=verdict.summary(result, windowed, alarm, drop), findings=tuple(dict.fromkeys(notes))
    )


def _checked(windowed: WindowScores, measures: Sequence[Measure]) -> list[Finding]:
    """Refuse an alarm that could never sound, and pass on what the metrics have to say."""
    found = [finding for measure in measures for finding in measure.rule.findings]
    if not windowed.has_labels:
        return found
    sample, method = windowed.windows.whole[windowed.model], windowed.options.method
    if reason := unavailable(measures[0], sample):
        raise InputError(f"Cannot watch {measures[0].title}, as {reason}. Give the output as it was tested.")
    if method != "auto" and (others := [m.name for m in measures if not applies(method, m.rule, sample)]):
        message = f"{method} does not apply to {listed(others, 12)}, so the default method is used there."
        found.append(Finding("method-not-applied", "note", message))
    return found
