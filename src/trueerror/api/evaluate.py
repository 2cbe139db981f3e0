"""How good is this model?"""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import replace

from trueerror.api.compare import outputs_by_name
from trueerror.api.execute import execute
from trueerror.data.request import Output, Request
from trueerror.data.runs import run_patterns
from trueerror.results.evaluation import Evaluation
from trueerror.scoring.options import Options
from trueerror.sources.logs.arguments import with_logs_read
from trueerror.tasks import catalog
from trueerror.tasks.question import Question
from trueerror.typing import (
    ColumnLike,
    CostsLike,
    DaskClient,
    FilePath,
    Label,
    MetricsLike,
    RunsLike,
    TableLike,
    ThresholdLike,
)


def evaluate(
    y_true: ColumnLike | None = None,
    y_pred: ColumnLike | None = None,
    *,
    y_score: ColumnLike | None = None,
    grades: ColumnLike | None = None,
    confidence: ColumnLike | None = None,
    score_labels: ColumnLike | None = None,
    human: ColumnLike | TableLike | None = None,
    samples: ColumnLike | int | None = None,
    usage: ColumnLike | Mapping[str, ColumnLike] | None = None,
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
    level: float = 0.95,
    method: str = "auto",
    missing: str = "error",
    ignore: Label | Iterable[Label] | None = None,
    random_state: int = 0,
    ledger: FilePath | None = None,
    client: DaskClient | str | None = None,
) -> Evaluation:
    """Score one model, with an interval on every score and a verdict against a trivial baseline.

    A column is a list, an array, a series or a tensor, or the name of a column in ``data``. The truth may also be
    one-hot. Masks, horizons and several outputs are flattened, with the first axis as the group.

    Args:
        y_true: The true classes or numbers. For text, a string or a list of strings for each item.
        y_pred: The predicted classes, numbers or text.
        y_score: The positive class's score, or one column per class.
        grades: Instead of the three above, items that are already marked. With logs, the scorer's name.
        confidence: In place of ``y_score``, the probability of whichever class was predicted.
        score_labels: The class of each score: a column with a list in each row, or one list for all rows.
        human: People's marks on a random part of the items, and missing elsewhere, or a file of marks that is
            joined by id. ``grades`` are then a judge's, and ``mean`` estimates what people would give on all.
        samples: How many samples each problem has, where ``grades`` count the right ones. For ``pass@k``.
        usage: What each answer used, such as its price or its seconds, or ``{kind: column}`` for several kinds.
            Their means join the metrics. With Inspect's logs, ``"tokens"``, ``"seconds"`` or ``"cost"``.
        data: A frame, a path or a glob of paths, or logs of lm-evaluation-harness or Inspect.
        ids: What identifies each row. It makes the fingerprint independent of the rows' order.
        metrics: Names such as ``"f1"`` or ``"fbeta:beta=2"``, or functions ``f(y_true, y_pred)``. The first
            is the main one. By default, a short panel for the task.
        task: ``"binary"``, ``"multiclass"``, ``"multilabel"``, ``"regression"``, ``"text"``, ``"graded"``,
            ``"retrieval"`` or ``"spans"``. Strings are classes unless this or a text metric says otherwise.
        pos_label: The positive class.
        classes: The classes, in the order of the score columns.
        threshold: Rows that score at least this are predicted positive. By default 0.5. For multi-label
            data, also a list or a mapping with one for each label.
        costs: ``{"fn": 20, "fp": 1}``, or a matrix with the true classes along its rows.
        groups: The independent unit of each row, such as a patient or a document.
        time: Each row's date or number in a series. The intervals then allow for errors that carry over from one
            time to the next. Rows of one time are one step, and ``groups`` names the series, if there are many.
        sites: Which of a few sites, such as hospitals, each row is from. Adds each site's scores, the typical
            site's, and the range to expect at a new one.
        runs: ``{method: names or a pattern}``, where the outputs are ``{name: column}`` for training seeds,
            samplings or readers. A method's score is the mean over its runs, and its interval allows for them.
        by: One or more columns whose slices get their own scores.
        sample_weight: Sampling weights. Scaling them all changes nothing.
        level: How often the intervals hold the true score.
        method: ``"auto"``, or a textbook method: ``"wald"``, ``"wilson"``, ``"clopper_pearson"``,
            ``"t"``, ``"delong"`` or ``"bootstrap"``.
        missing: ``"error"``, ``"drop"`` to leave out rows with a missing value and say how many, or ``"wrong"``
            to count a missing prediction or mark as a miss, or as the scale's worst.
        ignore: Values of the truth that mark rows to leave out, such as ``-100`` for padding.
        random_state: The seed of a bootstrap.
        ledger: The path of a ledger, in which to record this look at the test set.
        client: A Dask client, or a scheduler's address, on which to score files or a Dask frame.

    Raises:
        InputError: The input cannot give a right answer.

    >>> result = evaluate([1, 0, 1, 1, 0] * 20, [1, 0, 0, 1, 0] * 20)
    >>> print(result["accuracy"])
    0.80 [0.71, 0.87]
    """
    options, wanted = Options.checked(level, method, random_state), catalog.parse(metrics)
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
    scores_only = y_pred is None and y_score is not None and threshold is None
    question = Question(wanted, options, costs, scores_only, runs=run_patterns(runs))
    request = with_logs_read(request, metrics, many=runs is not None)
    if runs is not None and None in request.outputs:
        request = replace(request, outputs=outputs_by_name(request.outputs[None], has_runs=True))
    result = execute(request, question, client=client, ledger=ledger)
    assert isinstance(result, Evaluation)
    return result
