"""Where does this model fail?"""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from trueerror.api.compare import outputs_by_name
from trueerror.api.missing import check_rule, prepared
from trueerror.api.rows import row_source, scored_rows
from trueerror.data.arguments import as_table
from trueerror.data.request import Output, Request
from trueerror.data.rows import Slices
from trueerror.errors import InputError
from trueerror.io.table import frame_table
from trueerror.results.finding import Finding
from trueerror.results.slices import SliceSearch, Unseen, WeakSlice
from trueerror.scoring.losses import best_score, has_losses, losses, usual_loss
from trueerror.scoring.metric import Measure
from trueerror.scoring.options import Options
from trueerror.scoring.samples import Samples
from trueerror.scoring.scorecard import Lines, Scorecard, describe
from trueerror.search import summary
from trueerror.search.choice import FLAG, Choice, choose
from trueerror.search.features import Feature, UnusableError, feature_of
from trueerror.sources.logs.arguments import with_logs_read
from trueerror.sources.logs.table import Logs
from trueerror.stats.arrays import Array
from trueerror.stats.search.search import FEWEST_ROWS, Found, Problem, Search
from trueerror.tasks import catalog
from trueerror.tasks.question import Question
from trueerror.typing import ColumnLike, CostsLike, FeaturesLike, Label, MetricsLike, OutputsLike, TableLike
from trueerror.wording import listed, option

if TYPE_CHECKING:
    import polars as pl

# The slice whose limit of detection is given has this share of the rows.
_TYPICAL_SHARE = 0.1
_WHERE = "where"


def find_slices(
    y_true: ColumnLike | None = None,
    y_pred: OutputsLike | None = None,
    *,
    features: FeaturesLike | None = None,
    y_score: OutputsLike | None = None,
    grades: OutputsLike | None = None,
    confidence: OutputsLike | None = None,
    score_labels: OutputsLike | None = None,
    data: TableLike | None = None,
    ids: ColumnLike | None = None,
    metrics: MetricsLike | None = None,
    task: str | None = None,
    pos_label: Label | None = None,
    classes: Iterable[Label] | None = None,
    threshold: float | None = None,
    costs: CostsLike | None = None,
    groups: ColumnLike | None = None,
    sample_weight: ColumnLike | None = None,
    baseline: Label | None = None,
    level: float = 0.95,
    method: str = "auto",
    missing: str = "error",
    ignore: Label | Iterable[Label] | None = None,
    random_state: int = 0,
) -> SliceSearch:
    """Search for slices of the rows where the loss is higher than on the rest, corrected for having searched.

    The arguments are those of ``evaluate``. Given two models, as ``compare`` takes them, it finds where the second
    got worse than the first.

    Args:
        features: A frame, or the names of columns in ``data``. By default, all its other columns. A slice is a
            category, a range of numbers, dates or a text's length, or a missing value; or two of these.
        metrics: One that is a mean over rows. By default the error rate, the absolute error or the grade.
        baseline: Of two models, the old one. By default, the first.
        level: On data with no weak slice, how often none is listed.

    >>> site = ["A", "B", "C", "D"] * 100
    >>> right = [row % 40 > 3 and row % 8 != 1 for row in range(400)]
    >>> [own.description for own in find_slices(grades=right, features={"site": site}).slices]
    ['site = B']
    """
    options, wanted = Options.checked(level, method, random_state), catalog.parse(metrics)
    check_rule(missing, compares=False)
    output = Output(y_pred, y_score, grades, confidence, score_labels)
    request = Request(
        {None: output},
        y_true=y_true,
        data=data,
        ids=ids,
        task=task,
        implied=catalog.implied(wanted, costs),
        pos_label=pos_label,
        classes=classes,
        threshold=threshold,
        groups=groups,
        sample_weight=sample_weight,
        missing=missing,
        ignore=ignore,
    )
    baseline = None if baseline is None else str(baseline)
    request, features = _read(request, features, metrics, baseline)
    if (count := len(request.outputs)) > 2:
        raise InputError(
            f"The search takes one model, or an old and a new one, but there are {count:,}. Give two."
        )
    if count == 1 and baseline is not None:
        raise InputError(
            f"{option('baseline')} names the older of two models, but there is one. Leave it out."
        )
    scores_only = y_pred is None and y_score is not None and threshold is None
    question = Question(wanted, options, costs, scores_only, compares=count == 2, baseline=baseline)
    ready = prepared(request, question)
    card = replace(ready.card, measures=[_loss(ready.card, asked=len(wanted))])
    choice = choose(features, ready.request, ready.found)
    with np.errstate(all="ignore"):
        kept = scored_rows(ready)
        result, found = _searched(card, choice, kept)
    return replace(result, _rows=row_source(ready, card.measures[0], partial(_membership, found, kept.size)))


def _read(request: Request, features: Any, metrics: Any, baseline: str | None) -> tuple[Request, Any]:
    """With the models named, and any file read. The features of logs are the fields of their items."""
    output = request.outputs[None]
    logs = with_logs_read(
        replace(request, by=features), metrics, many=baseline is not None, baseline=baseline
    )
    if isinstance(logs.data, Logs):
        if not logs.by:
            raise InputError(f"Name the fields of the items in the logs to search, with {FLAG}.")
        return replace(logs, by=None), logs.by
    table = None if request.data is None else as_table(request.data)
    request = replace(request, data=request.data if frame_table(request.data) is not None else table)
    return replace(request, outputs=outputs_by_name(output, has_runs=False)) if _names_models(
        output, request
    ) else request, features


def _names_models(output: Output, request: Request) -> bool:
    """Whether the outputs are given as ``compare`` takes them. A mapping or a list may be one model's, too."""
    given: Any = next(
        (own for own in (output.y_pred, output.grades, output.y_score) if own is not None), None
    )
    if isinstance(given, list | tuple):
        names = (
            given is not output.y_score and 1 < len(given) < 9 and all(isinstance(own, str) for own in given)
        )
        return names and request.data is not None and all(own in as_table(request.data) for own in given)
    if not hasattr(given, "keys") or hasattr(given, "dtype") or hasattr(given, "columns"):
        return False
    # Rankings are keyed by the truth's queries, and a column for each label by its labels.
    return not (
        hasattr(request.y_true, "keys")
        and not hasattr(request.y_true, "dtype")
        and any(key in request.y_true for key in given)
    )


def _loss(card: Scorecard, asked: int) -> Measure:
    main = card.measures[0]
    if asked > 1:
        raise InputError(
            f"The search takes one metric, but {option('metrics')} names {asked}. Run it once for each."
        )
    if asked and has_losses(main, card.setting):
        return main
    usual = usual_loss(
        card.task, card.setting, card.measures[: card.setting.costs is not None], card.measures
    )
    if usual is None:
        raise InputError(
            "The search needs a loss for each row, and no metric gives one here. For scores that are not "
            f"probabilities, say where to cut them with {option('threshold')}."
        )
    if asked:
        raise InputError(
            f"The search needs a metric that is a mean of each row's own loss, and {main.name!r} is not one here. "
            f"Choose another, such as {usual.name!r}. For {main.title} in slices that you choose, use {option('by')} "
            "in evaluate."
        )
    return usual


def _problem(card: Scorecard) -> tuple[Problem, Array | None]:
    """And the rows that count, unless all do: recall, for one, is a mean over the positive rows."""
    dataset, measure = card.setting.dataset, card.measures[0]
    new, *old = (
        losses(measure, dataset.models[name]) for name in (card.pairs[0] if card.pairs else dataset.models)
    )
    if old and not np.array_equal(old[0].trials, new.trials):
        raise InputError(
            f"The two models' {measure.title} rests on different rows, so no row has a change of its own. Choose "
            "a metric that counts the same rows for both, such as the error rate or recall."
        )
    weights = new.trials if dataset.weights is None else new.trials * dataset.weights
    groups = None if dataset.groups is None else dataset.groups.codes
    problem = Problem(new.values - old[0].values if old else new.values, weights, groups, change=bool(old))
    counted = None if weights.all() else np.flatnonzero(weights)
    problem = problem if counted is None else problem.take(counted)
    if not problem.losses.size or not np.isfinite(problem.losses).all():
        raise InputError(
            f"Cannot search, since {measure.title} is undefined: {measure.metric.undefined_when}."
        )
    assert problem.weights is not None
    return replace(
        problem, weights=problem.weights / problem.weights.mean() if np.ptp(problem.weights) else None
    ), counted


def _features(choice: Choice, kept: Array) -> list[Feature]:
    features = []
    for column in choice.columns:
        try:
            features.append(feature_of(column if len(column) == kept.size else column.take(kept)))
        except UnusableError as reason:
            choice.leave(column.name, str(reason))
    if not features:
        passed = f" Passed over {choice.reasons()}." if choice.left_out else ""
        raise InputError(
            f"There is no column to search.{passed} Give columns that describe the rows, such as a site or an age, "
            f"with {FLAG}."
        )
    return features


def _searched(card: Scorecard, choice: Choice, kept: Array) -> tuple[SliceSearch, dict[str, Array]]:
    """And each slice's rows."""
    dataset, measure = card.setting.dataset, card.measures[0]
    (problem, counted), features = _problem(card), _features(choice, kept)
    cells = [
        own.cells if counted is None else own.cells._replace(codes=own.cells.codes[counted])
        for own in features
    ]
    search = Search(problem, cells, card.options.level)
    scored = [_scored(card, features, own) for own in search.slices()]
    scored.sort(key=lambda own: measure.metric.merit(own[0].value))
    samples = Samples.of(dataset, aligned=bool(card.pairs))
    lines = [card.lines(measure, samples), *(own[1] for own in scored)]
    varies = bool(np.ptp(problem.losses))
    result = SliceSearch(
        summary="",
        estimates=tuple(e for own in lines for e in own.estimates if e.slice != {}),
        differences=tuple(gap for own in lines for gap in own.differences if gap.slice != {}),
        metrics=(measure.described(),),
        data=describe(dataset, samples.layout),
        settings=card.settings(),
        models=tuple(card.pairs[0][::-1] if card.pairs else dataset.models),
        slices=tuple(own[0] for own in scored),
        features=tuple(own.name for own in features),
        candidates=search.candidates,
        unseen=_unseen(search, measure, kept.size) if varies and search.candidates else None,
    )
    findings = [*dataset.findings, *measure.rule.findings, *choice.findings(), *summary.findings(result)]
    if alone := [features[place].name for place in search.grid.order[search.grid.crossed :]]:
        message = f"searched {listed(alone)} alone, and not in pairs, since the features have so many values in all."
        findings += [Finding("features-left-out", "note", message)] * (len(features) > 1)
    text = f"{summary.summary(result, varies=varies)} {measure.rule.caveat}".rstrip()
    return replace(result, summary=text, findings=tuple(findings)), {
        own[0].description: own[2] for own in scored
    }


def _scored(card: Scorecard, features: Sequence[Feature], found: Found) -> tuple[WeakSlice, Lines, Array]:
    """The slice's score and the rest's, as ``by`` would give them."""
    parts = [(features[place], condition) for place, condition in found.conditions]
    description = " and ".join(feature.conditions[condition] for feature, condition in parts)
    rows = np.logical_and.reduce([feature.cells.holds(condition) for feature, condition in parts])
    labels: tuple[dict[str, str], ...] = ({_WHERE: description}, {})
    dataset = replace(card.setting.dataset, slices=Slices((~rows).view(np.int8), labels))
    lines = card.lines(card.measures[0], Samples.of(dataset, sliced=True, aligned=bool(card.pairs)), labels)
    (inside, outside), size = lines.differences or lines.estimates, lines.estimates[0]
    columns = tuple(feature.name for feature, _ in parts)
    limits = inside.value, inside.low, inside.high
    return (
        WeakSlice(columns, description, size.rows, size.units, *limits, outside.value, found.p_adjusted),
        lines,
        rows,
    )


def _unseen(search: Search, measure: Measure, rows: int) -> Unseen:
    share = min(max(_TYPICAL_SHARE, FEWEST_ROWS / search.problem.losses.size), 0.5)
    loss, (least, most) = search.unseen(share), measure.rule.bounds
    origin = 0.0 if search.problem.change else best_score(measure)
    value = origin - loss if measure.metric.higher_is_better else loss
    is_possible = math.isfinite(value) and (
        loss < most - least if search.problem.change else least < value < most
    )
    return Unseen(round(share * rows), value if is_possible else None)


def _membership(slices: dict[str, Array], rows: int) -> dict[str, pl.Series]:
    """The worst slice that each row is in."""
    import polars as pl

    places = np.select([*slices.values(), True], range(len(slices) + 1)) + np.zeros(rows, int)
    return {"slice": pl.Series([*slices, None], dtype=pl.String).gather(places)}
