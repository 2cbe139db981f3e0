"""Is this model better than that one?"""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

from trueerror.api.execute import execute
from trueerror.api.saved import holds_results, side_by_side
from trueerror.data.request import Output, Request
from trueerror.data.runs import run_patterns
from trueerror.errors import InputError
from trueerror.results.base import Result
from trueerror.results.comparison import Comparison
from trueerror.scoring.options import Options, positive
from trueerror.sources.logs.arguments import with_logs_read
from trueerror.sources.logs.table import Logs, model_named
from trueerror.tasks import catalog
from trueerror.tasks.question import Question
from trueerror.typing import (
    ColumnLike,
    CostsLike,
    DaskClient,
    FilePath,
    Label,
    MetricsLike,
    OutputsLike,
    RunsLike,
    TableLike,
    ThresholdLike,
)
from trueerror.wording import listed


def compare(
    y_true: ColumnLike | Mapping[str, Result | FilePath] | None = None,
    y_pred: OutputsLike | None = None,
    *,
    y_score: OutputsLike | None = None,
    grades: OutputsLike | None = None,
    confidence: OutputsLike | None = None,
    score_labels: OutputsLike | None = None,
    human: OutputsLike | TableLike | None = None,
    samples: OutputsLike | int | None = None,
    usage: OutputsLike | Mapping[str, OutputsLike] | None = None,
    data: TableLike | None = None,
    ids: ColumnLike | None = None,
    metrics: MetricsLike | None = None,
    task: str | None = None,
    pos_label: Label | None = None,
    classes: Iterable[Label] | None = None,
    threshold: ThresholdLike | None = None,
    costs: CostsLike | None = None,
    groups: ColumnLike | None = None,
    time: ColumnLike | None = None,
    sites: ColumnLike | None = None,
    runs: RunsLike | None = None,
    by: ColumnLike | None = None,
    sample_weight: ColumnLike | None = None,
    model_column: ColumnLike | None = None,
    baseline: Label | None = None,
    margin: float | None = None,
    level: float = 0.95,
    method: str = "auto",
    missing: str = "error",
    ignore: Label | Iterable[Label] | None = None,
    random_state: int = 0,
    ledger: FilePath | None = None,
    client: DaskClient | str | None = None,
) -> Comparison:
    """Score several models on the same rows, and test every pair.

    Given only ``{name: result}``, it sets earlier evaluations of one test set side by side.

    Args:
        y_true: The true classes, numbers or text, as for ``evaluate``.
        y_pred: Each model's predictions, as ``{name: column}`` or as a list of names in ``data``.
        y_score: Likewise, each model's scores.
        grades: Likewise, each model's marks. With logs, the scorer's name.
        confidence: The probability of the predicted class: by model, or a list of names in the models' order.
        score_labels: The class of each score: likewise, or one for all the models.
        human: People's marks on a random part of each model's answers: likewise, or one file of marks.
        samples: How many samples each problem has, where ``grades`` count the right ones.
        usage: What each model's answers used, such as their price or seconds, or ``{kind: columns}`` for several
            kinds. The summary then names the cheapest model that is not shown to be worse than the best.
        data: A frame, a path or a glob of paths, or logs of lm-evaluation-harness or Inspect.
        ids: What identifies each row.
        metrics: Names or functions. The first is the main one, which decides the verdict.
        task: As for ``evaluate``.
        pos_label: The positive class.
        classes: The classes, in the order of the score columns.
        threshold: Rows that score at least this are predicted positive. By default 0.5.
        costs: ``{"fn": 20, "fp": 1}``, or a matrix with the true classes along its rows.
        groups: The independent unit of each row, such as a patient or a document.
        time: Each row's date or number in a series, for errors that carry over in time.
        sites: Which of a few sites each row is from. Adds the gap at each site and at the typical one.
        runs: ``{method: names or a pattern}``, to compare methods over their training seeds or readers.
        by: One or more columns whose slices get their own scores and gaps.
        sample_weight: Sampling weights.
        model_column: For a long table, with a row for each model and item: the column that names the model.
            The outputs are then single columns, and rows are paired by ``ids``.
        baseline: The name of the model to beat, such as the one in use.
        margin: A gap too small to matter. A pair whose interval lies inside it is ``"equivalent"``.
        level: The confidence level of the intervals. Tests use one minus this.
        method: As for ``evaluate``, or ``"mcnemar"`` (exact), ``"mcnemar_midp"`` or ``"mcnemar_chi2"``.
        missing: As for ``evaluate``, or ``"worst-case"``: rows that a model has no output for are left out,
            and ``require`` passes only if it would with each set against the candidate. Logs do so by default.
        ignore: Values of the truth that mark rows to leave out.
        random_state: The seed of a bootstrap.
        ledger: The path of a ledger, in which to record this look at the test set.
        client: A Dask client, or a scheduler's address.

    >>> truth = [1, 0] * 50
    >>> race = compare(truth, {"old": [1, 1] * 10 + [1, 0] * 40, "new": truth}, metrics="accuracy")
    >>> race.difference("new", "old").verdict
    'better'
    """
    given = dict(locals())
    margin = None if margin is None else positive("margin", margin)
    if holds_results(y_true):
        defaults = {"y_pred": None, **(compare.__kwdefaults__ or {})}
        stray = [name for name, default in defaults.items() if not _is_default(given[name], default)]
        return side_by_side(y_true, metrics, baseline, margin, stray)
    options, wanted = Options.checked(level, method, random_state, paired=True), catalog.parse(metrics)
    request = Request(
        {None: Output(y_pred, y_score, grades, confidence, score_labels)},
        y_true=y_true,
        data=data,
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
        others={"time": time, "sites": sites, "human": human, "samples": samples, "usage": usage},
    )
    # Logs name their own models.
    baseline = None if baseline is None else str(baseline)
    if model_column is not None:
        from trueerror.sources.long_tables import widened

        request = widened(request, model_column)
    request = with_logs_read(request, metrics, many=True, baseline=baseline)
    if None in request.outputs:
        request = replace(request, outputs=outputs_by_name(request.outputs[None], has_runs=runs is not None))
    patterns = run_patterns(runs)
    if baseline is not None and baseline not in patterns and isinstance(request.data, Logs):
        baseline = model_named(baseline, request.data.other_names)
    scores_only = y_pred is None and y_score is not None and threshold is None
    question = Question(
        wanted, options, costs, scores_only, compares=True, baseline=baseline, margin=margin, runs=patterns
    )
    result = execute(request, question, client=client, ledger=ledger)
    assert isinstance(result, Comparison)
    return result


def _is_default(value: Any, default: Any) -> bool:
    return value is default or (isinstance(value, str | int | float) and value == default)


def outputs_by_name(output: Output, *, has_runs: bool) -> dict[str | None, Output]:
    confidence, score_labels = output.confidence, output.score_labels
    kinds = {"y_pred": output.y_pred, "y_score": output.y_score, "grades": output.grades}
    # One pattern may stand for all the runs.
    kinds = {kind: [own] if has_runs and isinstance(own, str) else own for kind, own in kinds.items()}
    given = {kind: _by_name(kind, columns) for kind, columns in kinds.items() if columns is not None}
    models = list(next(iter(given.values()), ()))
    if len(models) < (1 if has_runs else 2):
        found = f"is one, {listed(models)}" if models else "are none"
        raise InputError(
            f"A comparison needs at least two models, but there {found}. "
            "Name each apart: y_pred={'old': a, 'new': b} / --pred old --pred new, and likewise for scores and "
            "grades. A column of predictions with one of scores, or a pattern such as 'p_*', describes a single model."
        )
    if confidence is not None:
        given["confidence"] = _in_order(confidence, models) or _by_name("confidence", confidence)
    if isinstance(score_labels, Mapping):
        given["score_labels"] = _by_name("score_labels", score_labels)
    elif score_labels is not None:
        by_name = isinstance(kinds["y_score"], list | tuple) and _in_order(score_labels, models)
        given["score_labels"] = by_name or dict.fromkeys(models, score_labels)
    for kind, columns in given.items():
        if set(columns) != set(models):
            raise InputError(
                f"Every model needs the same kinds of column, but {next(iter(given))} names {listed(models)} "
                f"and {kind} names {listed(columns)}. Use the same names in both."
            )
    return {name: Output(**{kind: columns[name] for kind, columns in given.items()}) for name in models}


def _in_order(names: Any, models: list[str]) -> dict[str, Any] | None:
    """For a list with one column's name for each model."""
    are_names = isinstance(names, list | tuple) and all(isinstance(name, str) for name in names)
    return dict(zip(models, names, strict=True)) if are_names and len(names) == len(models) else None


def _by_name(kind: str, columns: Any) -> dict[str, Any]:
    if isinstance(columns, Mapping):
        named = [(str(name), column) for name, column in columns.items()]
    elif isinstance(columns, list | tuple) and all(isinstance(name, str) for name in columns):
        named = [(name, name) for name in columns]
    elif hasattr(columns, "columns"):
        named = [(str(name), columns[name]) for name in getattr(columns, "column_names", columns.columns)]
    else:
        raise InputError(
            f"In a comparison or with runs, {kind} names each model's column, as in {{'old': a, 'new': b}}."
        )
    if len(dict(named)) < len(named):
        raise InputError(
            f"Two models in {kind} have the same name: {listed(name for name, _ in named)}. Rename one."
        )
    return dict(named)
