"""Choosing a threshold, and scoring it on rows that did not choose it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from trueerror.api.threshold_search import Choice, Constraint, ThresholdSearch, cut
from trueerror.data.request import Output, Request
from trueerror.data.rows import Dataset, Rows
from trueerror.errors import InputError
from trueerror.results.base import recast
from trueerror.results.decisions import Threshold
from trueerror.results.digits import level_name
from trueerror.results.evaluation import Scores
from trueerror.results.finding import Finding
from trueerror.results.records import Estimate
from trueerror.results.verdicts import against_baseline
from trueerror.scoring.metric import Measure, Setting
from trueerror.scoring.options import Options
from trueerror.scoring.samples import Samples
from trueerror.scoring.tally import Sample
from trueerror.stats.arrays import Array
from trueerror.tasks import catalog
from trueerror.tasks.classification.cost import cost_matrix
from trueerror.tasks.prepare import prepare
from trueerror.tasks.question import Question
from trueerror.tasks.registry import CLASSIFICATION
from trueerror.typing import ColumnLike, CostsLike, Label, TableLike
from trueerror.wording import joined, listed, option

FOLDS = 10
_PANEL = ("recall", "precision", "specificity", "balanced_accuracy")


def choose_threshold(
    y_true: ColumnLike | None = None,
    y_score: ColumnLike | None = None,
    *,
    costs: CostsLike | None = None,
    metric: str | None = None,
    constraint: str | None = None,
    test: TableLike | tuple[ColumnLike, ...] | None = None,
    data: TableLike | None = None,
    pos_label: Label | None = None,
    groups: ColumnLike | None = None,
    sample_weight: ColumnLike | None = None,
    level: float = 0.95,
    missing: str = "error",
    random_state: int = 0,
) -> Threshold:
    """Choose the threshold on validation rows, and say how it does on others.

    Args:
        y_true: The true classes, of which there are two.
        y_score: The positive class's score.
        costs: Minimise the expected cost, as in ``{"fn": 20, "fp": 1}``.
        metric: Or get the best value of this metric. With neither, balanced accuracy; under a constraint
            on recall, specificity; and under any other constraint, recall.
        constraint: Such as ``"recall>=0.95"``, which the whole interval must meet.
        test: The rows to report on: a table with the same column names, or ``(y_true, y_score)`` with
            ``groups`` and ``sample_weight`` after them where those are used. Without it, the scores are
            cross-fitted: each tenth of the rows is judged by a threshold chosen on the rest.

    ``data``, ``pos_label``, ``groups``, ``sample_weight``, ``level``, ``missing`` and ``random_state`` are as
    for ``evaluate``.

    >>> truth, risk = [0, 0, 1, 1] * 20, [0.1, 0.2, 0.4, 0.8] * 20
    >>> round(choose_threshold(truth, risk, costs={"fn": 5, "fp": 1}).threshold, 2)
    0.3
    """
    options = Options.checked(level, random_state=random_state)
    request = Request(
        {None: Output(y_score=y_score)},
        y_true=y_true,
        data=data,
        implied=(CLASSIFICATION.name,),
        pos_label=pos_label,
        groups=groups,
        sample_weight=sample_weight,
        missing=missing,
    )
    dataset = _two_classes(prepare(request))
    setting = Setting(dataset, None if costs is None else cost_matrix(costs, dataset.schema))
    search = _search(setting, metric, constraint, options)
    (model, sample), *_ = Samples.of(dataset).whole.items()
    with np.errstate(all="ignore"):
        threshold = _accepted(search.choose(sample), search)
    names = list(dict.fromkeys(m.name for m in (search.objective, search.constrained) if m is not None))

    def scored(on: Dataset, thresholds: float | Array) -> Scores:
        rows = cut(next(iter(on.models.values())), thresholds)
        flagged = replace(on, models={model: rows}, threshold=threshold)
        return Question(catalog.parse([*names, *_PANEL]), options, costs).scorecard(flagged).scores()

    if test is not None:
        scores = scored(_test_set(request, test, dataset), threshold)
    else:
        dataset = replace(dataset, findings=(*dataset.findings, _CROSS_FITTED))
        scores = scored(dataset, _cross_fitted(sample, search))
        if constraint is not None:
            scores = replace(
                scores, estimates=_widened(scores.estimates, scored(dataset, threshold).estimates)
            )
    scored_on = "cross-fitted rows" if test is None else "test rows"
    settings = scores.settings | {"constraint": constraint, "scored_on": scored_on}
    result = recast(
        scores,
        Threshold,
        summary=_advice(threshold, search, sample.rows),
        threshold=threshold,
        settings=settings,
    )
    return replace(
        result,
        summary=f"{result.summary}\n{_outcome(result, len(names))}",
        findings=(*_missed(result, search), *result.findings),
    )


def _widened(cross_fitted: Sequence[Estimate], own: Sequence[Estimate]) -> tuple[Estimate, ...]:
    """Under a constraint a few rows fix the threshold, so those of the folds can all lie to one side of it.

    Each interval then also holds that of the chosen threshold itself.
    """
    return tuple(
        replace(line, low=min(line.low, other.low), high=max(line.high, other.high))
        for line, other in zip(cross_fitted, own, strict=True)
    )


def _outcome(result: Threshold, aims: int) -> str:
    reached = joined(f"{info.title} {result[info.name]}" for info in result.metrics[:aims])
    said = f"On {result.settings['scored_on']}, that gives {reached}."
    if result.settings["constraint"] is None and result.versus_baseline:
        said += " " + against_baseline(result.metrics[0], result.versus_baseline[0], result.baselines[0])
    return said


def _missed(result: Threshold, search: ThresholdSearch) -> Iterator[Finding]:
    if search.constraint is not None and search.constrained is not None:
        (_, at_least, bound), line = search.constraint, result[search.constrained.name]
        if line.value < bound if at_least else line.value > bound:
            message = (
                f"on {result.settings['scored_on']} the {search.constrained.title} is {line}, on the wrong side of "
                f"{bound:g}. The validation rows may be unlike these: choose the threshold on rows like those to come."
            )
            yield Finding("constraint-missed", "warning", message)


_CROSS_FITTED = Finding(
    "cross-fitted",
    "note",
    "the same rows chose the threshold and score it, so the scores are cross-fitted: each part of the rows is "
    "judged by a threshold chosen on the rest. Their intervals are approximate. For the scores of this very "
    f"threshold, give other rows with {option('test')}.",
)


def _two_classes(dataset: Dataset) -> Dataset:
    schema, rows = dataset.schema, next(iter(dataset.models.values()))
    if not len(rows.score):
        raise InputError(f"A threshold cuts scores, but there are none. Give them with {option('y_score')}.")
    if len(schema.classes) != 2 or rows.truth.min() == rows.truth.max():
        present = listed(schema.classes[code] for code in np.unique(rows.truth))
        raise InputError(
            f"Choosing a threshold needs rows of exactly two classes, but {dataset.truth_name!r} holds {present}."
        )
    return dataset


def _search(setting: Setting, metric: str | None, text: str | None, options: Options) -> ThresholdSearch:
    def of_labels(name: str) -> Measure:
        wanted = catalog.parse(name)
        found = (
            catalog.settle(wanted, setting)[0]
            if len(wanted) == 1 and isinstance(wanted[0], catalog.Named)
            else None
        )
        if found is None or found.metric.needs != "labels":
            raise InputError(
                f"A threshold is chosen by one metric of predicted classes, such as f1, not {name!r}."
            )
        return found

    constraint = None if text is None else Constraint.parse(text)
    constrained = None if constraint is None else of_labels(constraint.metric)
    if constraint is None or constrained is None:
        usual = "balanced_accuracy"
    elif not constrained.rule.bounds[0] < constraint.bound < constrained.rule.bounds[1]:
        raise InputError(
            f"No test set can show {text!r} with confidence. Give a bound inside the range, such as 0.95."
        )
    else:
        usual = "specificity" if constrained.metric.name in ("recall", "fnr", "npv") else "recall"
    objective = of_labels(metric or (usual if setting.costs is None else "cost"))
    return ThresholdSearch(objective, options, constraint, constrained)


def _accepted(choice: Choice, search: ThresholdSearch) -> float:
    constraint = search.constraint
    if constraint is not None and choice.slack < 0:
        nearest = constraint.bound + (choice.slack if constraint.at_least else -choice.slack)
        raise InputError(
            f"No threshold shows {_demand(search)} on these rows: the most that they can promise is {nearest:.3f}. "
            f"Ask for less, lower {option('level')}, or add rows of the rarer class."
        )
    return float(choice.threshold)


def _demand(search: ThresholdSearch) -> str:
    assert search.constraint is not None and search.constrained is not None
    side, level = "least" if search.constraint.at_least else "most", level_name(search.options.level)
    return f"{search.constrained.title} of at {side} {search.constraint.bound:g} with {level} confidence"


def _advice(threshold: float, search: ThresholdSearch, rows: Rows) -> str:
    flagged = rows.score >= threshold
    # Enough digits to flag the same rows.
    text = next(
        t for n in range(3, 18) if (flagged == (rows.score >= float(t := f"{threshold:.{n}g}"))).all()
    )
    info = search.objective.described()
    aim = f"the {'highest' if info.higher_is_better else 'lowest'} {info.judged_title}"
    demand = "" if search.constraint is None else f" that keeps {_demand(search)}"
    extent = " That flags every row." if flagged.all() else "" if flagged.any() else " That flags no row."
    return f"Flag the rows that score at least {text}, for {aim}{demand}.{extent}"


@np.errstate(all="ignore")
def _cross_fitted(sample: Sample, search: ThresholdSearch) -> Array:
    """For each row, the threshold that the other folds choose."""
    folds, thresholds = _folds(sample, search.options.random_state), np.empty(len(sample.rows))
    for fold in np.unique(folds):
        thresholds[folds == fold] = search.choose(sample.take(np.flatnonzero(folds != fold))).threshold
    return thresholds


def _folds(sample: Sample, seed: int) -> Array:
    """Whole units dealt out in turn, those with positive rows first, so that each fold has its share."""
    positive, groups = sample.rows.truth == sample.rows.schema.positive, sample.layout.groups
    holds_positive = positive if groups is None else groups.sum(positive) > 0
    if holds_positive.size < 2:
        raise InputError(
            f"One group cannot both choose a threshold and score it. Give other rows with {option('test')}."
        )
    order = np.random.default_rng(seed).permutation(holds_positive.size)
    folds = np.empty(order.size, dtype=np.int8)
    folds[order[np.argsort(~holds_positive[order], kind="stable")]] = np.arange(order.size) % FOLDS
    return folds if groups is None else groups.at(folds)


def _test_set(request: Request, test: Any, validation: Dataset) -> Dataset:
    schema = validation.schema
    used = [name for name in ("groups", "sample_weight") if getattr(request, name) is not None]
    if isinstance(test, tuple | list) and len(test) == 2 + len(used):
        extras: dict[str, Any] = dict(zip(used, test[2:], strict=True))
        request = replace(
            request, outputs={None: Output(y_score=test[1])}, y_true=test[0], data=None, **extras
        )
    elif isinstance(test, tuple | list) or request.data is None:
        raise InputError(f"test= must be ({', '.join(['y_true', 'y_score', *used])}), or a table like data=.")
    else:
        request = replace(request, data=test)
    found = prepare(replace(request, classes=schema.classes, pos_label=schema.classes[schema.positive or 0]))
    ours, theirs = (next(iter(dataset.models.values())) for dataset in (validation, found))
    if found.fingerprint == validation.fingerprint and np.array_equal(ours.score, theirs.score):
        raise InputError(
            f"The test rows are the validation rows. Leave {option('test')} out to cross-fit them."
        )
    findings = list(dict.fromkeys((*validation.findings, *found.findings)))
    # Where scores hardly ever repeat, equal ones mean the same rows.
    if (
        np.unique(ours.score).size > 0.95 * len(ours)
        and (seen := np.isin(theirs.score, ours.score)).mean() > 0.5
    ):
        message = (
            f"{seen.sum():,} of the {seen.size:,} test rows have the very score of a validation row, so they are "
            "probably the same rows, and flatter the threshold. Keep the two apart."
        )
        findings.append(Finding("test-overlaps", "warning", message))
    return replace(found, findings=tuple(findings))
