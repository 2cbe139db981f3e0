"""Scoring a table in parts from start to end, or saying why it cannot be done that way."""

from __future__ import annotations

import fnmatch
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, suppress
from dataclasses import replace
from functools import partial, reduce
from operator import add
from typing import Any

from trueerror.batches.agreement import assumptions_in
from trueerror.batches.cluster import Cluster, connected, default_client
from trueerror.batches.engine import Engine, Threads
from trueerror.batches.samples import PartSamples, StoredParts
from trueerror.batches.survey import marks_shown, with_mark
from trueerror.batches.tallied import of_tallied, signatures, tallied
from trueerror.data.request import Request
from trueerror.data.rows import Dataset
from trueerror.errors import InputError
from trueerror.io import limits
from trueerror.io.formats.parts import (
    DaskPartition,
    LargeTable,
    NeedsWholeError,
    TablePart,
    WholeFile,
    compute_once,
)
from trueerror.io.numerals import DoubtfulMarkError
from trueerror.io.table import Table
from trueerror.results.comparison import Comparison
from trueerror.results.evaluation import Evaluation
from trueerror.scoring.estimators import Ranks
from trueerror.scoring.metric import Measure
from trueerror.scoring.outcome import result_of
from trueerror.scoring.samples import Samples
from trueerror.scoring.scorecard import Scorecard
from trueerror.scoring.textbook import estimator_for
from trueerror.tasks.classification.ranking import AUC
from trueerror.tasks.detect import declared_task
from trueerror.tasks.question import Question
from trueerror.wording import option

# A cell that is not one number takes about as much memory as this many that are.
_WIDTH_OF_TEXT = 50


def in_batches(
    request: Request, table: LargeTable, client: Any, question: Question
) -> Evaluation | Comparison:
    """Raises NeedsWholeError for what only the whole table, in memory, can give."""
    if client is None and isinstance(table.parts[0], DaskPartition):
        client = default_client()
    _check_request(request, table, client)
    with ExitStack() as stack:
        engine = Threads() if client is None else Cluster(stack.enter_context(connected(client)))
        stack.enter_context(engine)
        if isinstance(table.parts[0], DaskPartition):
            engine.compute_once(table.parts) if isinstance(engine, Cluster) else compute_once(table)
        task = declared_task(request, None)
        is_alone = task is not None and task.scores_parts_alone
        parts = table.parts_for(_width(request, table.top) * (_WIDTH_OF_TEXT if is_alone else 1))
        request = replace(request, task=task.names[0]) if task is not None and is_alone else request
        try:
            kept = _kept(engine, request, table, parts, question)
        except InputError:
            _confirm_refusal(engine, replace(request, data=None), table, parts)
            raise
        card = question.scorecard(kept.dataset)
        if card.task.scores_parts_alone:
            card = replace(card, measures=[of_tallied(measure) for measure in card.measures])
        return result_of(replace(card, samples=_samples_of(kept, card)))


def _confirm_refusal(engine: Engine, request: Request, table: LargeTable, parts: Sequence[TablePart]) -> None:
    """The whole table may be fine: a missing value may be a label, lie in the totals, or be a later key's."""
    tasks = [engine.on_part(partial(assumptions_in, request, table.top.names), part) for part in parts]
    with suppress(InputError):
        reduce(add, engine.map("Reading", tasks)).confirm()


def _kept(
    engine: Engine, request: Request, table: LargeTable, parts: Sequence[TablePart], question: Question
) -> StoredParts:
    def keep(parts: Sequence[TablePart]) -> StoredParts:
        kept = StoredParts(engine, request, table.top.names, parts)
        trial = question.scorecard(kept.dataset)
        if reason := trial.task.not_in_batches(request):
            raise NeedsWholeError(reason)
        for measure in trial.measures:
            _check(measure, trial)
        kept.convert(partial(tallied, question, signatures(trial)) if trial.task.scores_parts_alone else None)
        return kept

    try:
        return keep(parts)
    except DoubtfulMarkError as doubt:
        # As in a small file, any row of the column may show the decimal mark.
        tasks = [engine.on_part(partial(marks_shown, doubt.column), part) for part in parts]
        marks = set().union(*engine.map("Reading", tasks))
        if len(marks) != 1 or not hasattr(parts[0], "options"):
            raise
        return keep([with_mark(part, *marks) for part in parts])


def _samples_of(kept: StoredParts, card: Scorecard) -> Callable[..., Samples]:
    # One shuffle serves every ranking metric, and a check on a poor model may ask for the AUC.
    ranked = [m.rule.estimator.formula for m in card.measures if isinstance(m.rule.estimator, Ranks)]
    formulas, made = list(dict.fromkeys([*ranked, AUC])), dict[bool, Samples]()

    def samples(_: Dataset, *, sliced: bool = False, aligned: bool = False) -> Samples:
        if sliced not in made:
            made[sliced] = PartSamples(kept, formulas, sliced, aligned)
        return made[sliced]

    return samples


def _check_request(request: Request, table: LargeTable, client: Any) -> None:
    if not all(map(_is_name, _columns(request))):
        raise NeedsWholeError("some columns were given as values, not by name")
    if given := [name for name, column in request.others.items() if column is not None]:
        raise NeedsWholeError(f"{option(given[0])} needs all the rows at once")
    if (task := declared_task(request, None)) is not None and (reason := task.not_in_batches(request)):
        raise NeedsWholeError(reason)
    if client is None and len(table.parts) == 1 and isinstance(table.parts[0], WholeFile):
        raise NeedsWholeError("only Parquet and plain text can be cut into parts")


def _width(request: Request, table: Table) -> int:
    """About how many columns the request reads."""
    given = [[column] if isinstance(column, str) else column or () for column in _columns(request)]
    wanted = [name for names in given for name in names]
    return max(sum(len(fnmatch.filter(table.names, name)) or 1 if "*" in name else 1 for name in wanted), 1)


def _columns(request: Request) -> Iterator[Any]:
    yield from (request.y_true, request.ids, request.groups, request.by, request.sample_weight)
    for output in request.outputs.values():
        yield from vars(output).values()


def _is_name(column: Any) -> bool:
    if isinstance(column, list | tuple):
        return len(column) <= limits.COLUMNS and all(isinstance(item, str) for item in column)
    return column is None or isinstance(column, str)


def _check(measure: Measure, card: Scorecard) -> None:
    dataset, method = card.setting.dataset, card.options.method
    estimator = estimator_for(method, measure.rule, Samples.of(replace(dataset, groups=None)).first)
    # The summary counts each combination of true and predicted classes, which is all that their metrics read.
    is_counted = dataset.schema.coded and measure.metric.needs == "labels" and not estimator.resamples
    if not (is_counted or estimator.in_batches):
        what = (
            f"the metric {measure.name!r}"
            if estimator is measure.rule.estimator
            else f"the method {method!r}"
        )
        raise NeedsWholeError(f"{what} needs all the rows at once")
