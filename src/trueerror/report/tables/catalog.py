"""The tables that each kind of result has."""

from __future__ import annotations

from collections.abc import Iterable

from trueerror.report.sites import without_sites
from trueerror.report.tables import (
    arena,
    breakdown,
    comparison,
    evaluation,
    judges,
    models,
    runs,
    sites,
    slices,
    splits,
    tracking,
)
from trueerror.report.tables.table import ReportTable
from trueerror.results.arena import Arena
from trueerror.results.base import Result
from trueerror.results.comparison import Comparison
from trueerror.results.evaluation import Evaluation, Scores
from trueerror.results.models import CrossValidation, Diagnosis, Selection, Tuning
from trueerror.results.slices import SliceSearch
from trueerror.results.splits import SplitCheck
from trueerror.results.tracking import Board, History, Monitoring


def tables(result: Result) -> list[ReportTable]:
    found = list(_tables(without_sites(result)))
    if isinstance(scores := result.test if isinstance(result, Selection) else result, Scores):
        found = [
            *found[:1],
            *judges.tables(scores),
            *runs.tables(scores),
            *sites.tables(scores),
            *found[1:],
            *breakdown.tables(scores),
        ]
    return [table for table in found if table.lines]


def _tables(result: Result) -> Iterable[ReportTable]:
    match result:
        # These two are also comparisons, so they come first.
        case Arena():
            return arena.tables(result)
        case CrossValidation():
            return models.cross_validation(result)
        case Comparison(models=[only]):
            return evaluation.tables(result[only])
        case Comparison():
            return comparison.tables(result)
        case Evaluation():
            return evaluation.tables(result)
        case SliceSearch():
            return [slices.table(result)]
        case SplitCheck():
            return [splits.parts(result)]
        case Tuning():
            return [models.tuning(result)]
        case Diagnosis():
            return models.diagnosis(result)
        case Selection():
            return models.selection(result)
        case History():
            return tracking.ledger(result)
        case Board():
            return [tracking.contest(result)]
        case Monitoring():
            return tracking.monitor(result)
    return []
