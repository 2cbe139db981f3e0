"""Scoring a table in parts from start to end, or saying why it cannot be done that way."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from typing import Any, TypeVar

from trueerror.batches.cluster import Cluster, connected, default_client
from trueerror.batches.engine import Engine, Threads
from trueerror.batches.samples import PartSamples, StoredParts
from trueerror.batches.survey import marks_shown, uncounted, with_mark
from trueerror.data.request import Request
from trueerror.data.rows import Dataset
from trueerror.errors import InputError
from trueerror.io import limits
from trueerror.io.formats.parts import DaskPartition, LargeTable, NeedsWholeError, TablePart, WholeFile
from trueerror.io.numerals import DoubtfulMarkError
from trueerror.scoring.metric import Measure
from trueerror.scoring.samples import Samples
from trueerror.scoring.scorecard import Scorecard
from trueerror.stats.intervals import mcnemar
from trueerror.stats.intervals.rules import Proportion
from trueerror.stats.ranking.ranks import RankFormula
from trueerror.stats.totals import RowTotals
from trueerror.tasks.classification.ranking import AUC

Made = TypeVar("Made")


def in_batches(
    request: Request,
    table: LargeTable,
    client: Any,
    card_of: Callable[[Dataset], Scorecard],
    finish: Callable[[Scorecard], Made],
) -> Made:
    """Raises NeedsWholeError for what only the whole table, in memory, can give."""
    if client is None and isinstance(table.parts[0], DaskPartition):
        client = default_client()
    _check_request(request, table, client)
    with ExitStack() as stack:
        engine = Threads() if client is None else Cluster(stack.enter_context(connected(client)))
        stack.enter_context(engine)
        try:
            kept = _kept(engine, request, table, card_of)
        except InputError as error:
            raise InputError(uncounted(table.located(str(error)))) from None
        findings = tuple(replace(own, message=table.located(own.message)) for own in kept.dataset.findings)
        card = card_of(replace(kept.dataset, findings=findings))
        return finish(replace(card, samples=_samples_of(kept, card)))


def _kept(
    engine: Engine, request: Request, table: LargeTable, card_of: Callable[[Dataset], Scorecard]
) -> StoredParts:
    def keep(parts: Sequence[TablePart]) -> StoredParts:
        kept = StoredParts(engine, request, table.names, parts)
        trial = card_of(kept.dataset)
        for measure in trial.measures:
            _check(measure, trial)
        kept.convert()
        return kept

    parts = table.parts_for(_width(request, table))
    try:
        return keep(parts)
    except DoubtfulMarkError as doubt:
        # As in a small file, any row of the column may show the decimal mark.
        tasks = [engine.on_part(partial(marks_shown, doubt.column), part) for part in parts]
        marks = set().union(*engine.map("Reading", tasks))
        if len(marks) != 1 or isinstance(parts[0], DaskPartition):
            raise
        return keep([with_mark(part, *marks) for part in parts])


def _samples_of(kept: StoredParts, card: Scorecard) -> Callable[..., Samples]:
    # One shuffle serves every ranking metric, and a check on a poor model may ask for the AUC.
    ranked = [m.rule.formula for m in card.measures if isinstance(m.rule.formula, RankFormula)]
    formulas, made = list(dict.fromkeys([*ranked, AUC])), dict[bool, Samples]()

    def samples(_: Dataset, *, sliced: bool = False, aligned: bool = False) -> Samples:
        if sliced not in made:
            made[sliced] = PartSamples(kept, formulas, sliced, aligned)
        return made[sliced]

    return samples


def _check_request(request: Request, table: LargeTable, client: Any) -> None:
    if not all(map(_is_name, _columns(request))):
        raise NeedsWholeError("some columns were given as values, not by name")
    if request.is_text:
        raise NeedsWholeError("text is scored as a whole corpus")
    graded = any(output.grades is not None for output in request.outputs.values())
    if graded and request.ids is not None and request.groups is None:
        raise NeedsWholeError("grades that share an id are one item, wherever they stand")
    if client is None and len(table.parts) == 1 and isinstance(table.parts[0], WholeFile):
        raise NeedsWholeError("only Parquet and plain text can be cut into parts")


def _width(request: Request, table: LargeTable) -> int:
    """About how many columns the request reads."""
    given = [[column] if isinstance(column, str) else column or () for column in _columns(request)]
    return max(sum(len(table.matching(name)) if "*" in name else 1 for names in given for name in names), 1)


def _columns(request: Request) -> Iterator[Any]:
    yield from (request.y_true, request.ids, request.groups, request.by, request.sample_weight)
    for output in request.outputs.values():
        yield from (output.y_pred, output.y_score, output.grades)


def _is_name(column: Any) -> bool:
    if isinstance(column, list | tuple):
        return len(column) <= limits.COLUMNS and all(isinstance(item, str) for item in column)
    return column is None or isinstance(column, str)


def _check(measure: Measure, card: Scorecard) -> None:
    method, needs, rule = card.options.method, measure.metric.needs, measure.rule
    # McNemar's test counts the rows of two models side by side, which the summary keeps only for classes.
    by_row = method in mcnemar.METHODS and needs != "labels" and isinstance(rule.interval, Proportion)
    if by_row or method in ("bootstrap", "delong"):
        raise NeedsWholeError(f"the method {method!r} needs all the rows at once")
    if needs == "labels" or isinstance(rule.formula, RankFormula):
        return
    witnesses = next(iter(Samples.of(replace(card.setting.dataset, groups=None)).whole.values()))
    if needs in ("anything", "text") or not isinstance(witnesses.totals(rule.tally), RowTotals):
        raise NeedsWholeError(f"the metric {measure.name!r} needs all the rows at once")
