"""Missing predictions and marks: left out, counted as wrong, or set against the candidate for a gate."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from trueerror.api.rows import Prepared, row_source
from trueerror.data.missing import gaps_in, usable
from trueerror.data.request import Request
from trueerror.data.runs import methods_of
from trueerror.data.unanswered import Unanswered, unanswered, with_stand_ins
from trueerror.data.usage import USAGE
from trueerror.errors import InputError
from trueerror.results.comparison import Comparison
from trueerror.results.evaluation import Evaluation
from trueerror.results.finding import Finding
from trueerror.results.gate import Incomplete
from trueerror.results.verdicts import with_caveat
from trueerror.scoring.metric import Measure
from trueerror.scoring.outcome import result_of
from trueerror.scoring.scorecard import Scorecard
from trueerror.sources.logs.arguments import with_arguments
from trueerror.sources.logs.table import Logs
from trueerror.tasks.prepare import Found, find_columns, from_roles
from trueerror.tasks.question import Question
from trueerror.wording import joined, listed, option

ERROR, DROP, WRONG, WORST_CASE = "error", "drop", "wrong", "worst-case"


class Scored(NamedTuple):
    card: Scorecard
    result: Evaluation | Comparison


class _Counts(NamedTuple):
    """How many items there are, how many lack some model's output, and how many lack each model's."""

    items: int = 0
    incomplete: int = 0
    by_model: Mapping[str, int] = {}

    def __str__(self) -> str:
        own = sorted(((n, model) for model, n in self.by_model.items() if n), key=lambda pair: -pair[0])
        clauses = [f"{model} has no mark for {n:,} of {self.items:,} items" for n, model in own[:1]]
        clauses += [f"{model} has none for {n:,}" for n, model in own[1:3]]
        return joined(clauses + [f"{len(own) - 3:,} more lack some"] * (len(own) > 3))


def check_rule(missing: str, *, compares: bool) -> None:
    rules = (ERROR, DROP, WRONG, WORST_CASE) if compares else (ERROR, DROP, WRONG)
    if missing not in rules:
        choices = f"{', '.join(map(repr, rules[:-1]))} or {rules[-1]!r}"
        raise InputError(f"{option('missing')} should be {choices}, not {missing!r}.")


def prepared(request: Request, question: Question) -> Prepared:
    # Logs are seldom whole, so what they lack is left out unless the call says otherwise.
    rule = WORST_CASE if isinstance(request.data, Logs) and request.missing == ERROR else request.missing
    if request.missing not in (DROP, ERROR):
        request = replace(request, missing=ERROR)
    found = find_columns(request)
    lacking = {} if rule == ERROR else _unanswered(request, found)
    if rule == WRONG:
        card = _filled(request, found, lacking, question, favoured=())
    else:
        card = question.scorecard(from_roles(replace(request, missing=DROP) if lacking else request, *found))
    return Prepared(card, request, found, rule, lacking)


def score_in_memory(request: Request, question: Question) -> Scored:
    logs = request.data if isinstance(request.data, Logs) else None
    card, request, found, rule, lacking = ready = prepared(request, question)
    result = replace(result_of(card), _rows=row_source(ready))
    if logs is not None and rule != WORST_CASE:
        result = replace(result, settings={**result.settings, "missing": rule})
    if not isinstance(result, Comparison) or rule == ERROR:
        return Scored(card, result)
    counts = _Counts() if rule == WRONG else _counts(found, lacking, logs)
    if any(count < counts.incomplete for count in counts.by_model.values()):
        result = replace(
            result, summary=with_caveat(result.summary, f"Items were left out unevenly: {counts}.")
        )
    incomplete = Incomplete()
    if rule == WORST_CASE and counts.incomplete:
        incomplete = _worst_case(request, found, lacking, question, counts)
    if logs is not None:
        lost = () if rule == DROP else logs.omissions.lost
        incomplete = replace(incomplete, doubts=(*incomplete.doubts, *lost), damaged=logs.omissions.damaged)
    return Scored(card, result if incomplete == Incomplete() else replace(result, incomplete=incomplete))


def _unanswered(request: Request, found: Found) -> dict[str, Unanswered]:
    """Raises for a gap in the truth or another column that the models share, unless such rows are to be dropped."""
    roles, gaps = found.roles, gaps_in(found.roles, request)
    outputs = {column for model in roles.models.values() for column in model.columns()}
    if request.missing == ERROR and (
        shared := [(column, gap) for column, gap in gaps if column not in outputs]
    ):
        usable(roles, shared, ERROR)
    return unanswered(roles, dict(gaps))


def _counts(found: Found, lacking: Mapping[str, Unanswered], logs: Logs | None) -> _Counts:
    if logs is not None:
        return _Counts(logs.omissions.items, logs.omissions.incomplete, logs.omissions.by_model)
    if not lacking:
        return _Counts()
    incomplete = np.logical_or.reduce([own.rows for own in lacking.values()])
    by_model = dict.fromkeys(found.roles.models, 0) | {m: int(own.rows.sum()) for m, own in lacking.items()}
    return _Counts(len(incomplete), int(incomplete.sum()), by_model)


def _worst_case(
    request: Request, found: Found, lacking: Mapping[str, Unanswered], question: Question, counts: _Counts
) -> Incomplete:
    """Every item is scored again. What the baseline lacks is right, and what any other model lacks is wrong."""
    runs = methods_of(question.runs, list(found.roles.models))
    baseline = question.baseline or next(iter(runs or found.roles.models))
    favoured = runs.get(baseline, (baseline,))
    try:
        if isinstance(request.data, Logs) and (every_item := request.data.omissions.with_every_item):
            request = with_arguments(request, every_item(favoured), many=True)
            found = find_columns(request)
            lacking = _unanswered(request, found)
        found = found._replace(roles=replace(found.roles, by=[]), findings=[])
        card = _filled(request, found, lacking, replace(question, wanted=question.wanted[:1]), favoured)
        gaps = replace(card, measures=card.measures[:1], class_measures=()).scores().differences
    except InputError as error:
        reason = error.reason if isinstance(error, _NoWorstValueError) else str(error).rstrip(".")
        return Incomplete(doubts=(f"{counts}, and the worst case cannot be scored: {reason}",))
    return Incomplete(str(counts), tuple(gap for gap in gaps if gap.versus == baseline))


class _NoWorstValueError(InputError):
    reason = ""


def _no_worst_value(measure: Measure) -> InputError:
    reason = f"the metric {measure.name!r} has no worst value here"
    scale = " state the scale, as in 'mean:low=0,high=10', or" * ("low" in measure.metric.options)
    error = _NoWorstValueError(
        f"What is missing cannot be counted as wrong, since {reason}. Choose another metric, or{scale} set "
        f"{option('missing')} to 'drop'."
    )
    error.reason = reason
    return error


def _filled(
    request: Request,
    found: Found,
    lacking: Mapping[str, Unanswered],
    question: Question,
    favoured: Collection[str],
) -> Scorecard:
    """With the worst output in every gap, or the best in those of the ``favoured`` models."""
    if (roles := with_stand_ins(found.roles, lacking)) is None:
        raise InputError("No model has a prediction or a mark for any row, so there is nothing to score.")
    card = question.scorecard(from_roles(request, roles, found.table, found.findings))
    dataset, none = card.setting.dataset, Unanswered(np.zeros(0, bool))
    no_rows = next(iter(dataset.models.values()))[:0]
    unbounded = [
        m
        for m in card.measures
        if m.metric.needs != USAGE and card.task.filled(no_rows, none, m, card.setting, best=False) is None
    ]
    if unbounded and (question.wanted or unbounded[0] is card.measures[0]):
        raise _no_worst_value(unbounded[0])
    if not lacking:
        return card
    if roles.weights is not None and roles.weights.low == 0:
        weighted = found.roles.take(np.flatnonzero(roles.weights.numbers()))
        lacking = unanswered(weighted, dict(gaps_in(weighted, request)))
    models = dict(dataset.models)
    for name, own in lacking.items():
        rows = card.task.filled(models[name], own, card.measures[0], card.setting, best=name in favoured)
        if rows is None:
            raise _no_worst_value(card.measures[0])
        models[name] = replace(rows, usage=models[name].usage)
    left_out = [measure.name for measure in unbounded]
    message = (
        f"{_counts(found, lacking, None)}, and each counts as wrong, or as the worst grade on the scale."
    )
    message += f" Left out {listed(left_out)}, for which no prediction is the worst." * bool(left_out)
    findings = (*dataset.findings, Finding("missing-counted-wrong", "note", message))
    card = question.scorecard(replace(dataset, models=models, findings=findings))
    return replace(card, measures=[measure for measure in card.measures if measure.name not in left_out])
