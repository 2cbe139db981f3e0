"""What a result is about and how it was worked out, in a few phrases."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from trueerror.report import slices
from trueerror.report.arena import vote_phrases
from trueerror.report.designs import runs_and_sites
from trueerror.report.phrases import rows_in_groups
from trueerror.report.series import time_phrases
from trueerror.report.tables.table import ReportTable, marks_key
from trueerror.results.arena import Arena
from trueerror.results.base import Result
from trueerror.results.decisions import Threshold
from trueerror.results.digits import counted, level_name, percent
from trueerror.results.models import CrossValidation, Diagnosis, Selection, Tuning
from trueerror.results.records import DataInfo
from trueerror.results.slices import SliceSearch
from trueerror.results.splits import Split, SplitCheck
from trueerror.results.tracking import Board, History, Monitoring
from trueerror.wording import aside


def footer(result: Result, shown: Iterable[ReportTable]) -> list[str]:
    phrases = [*score_phrases(result), *design_phrases(result), marks_key(*shown)]
    return list(dict.fromkeys(filter(None, phrases)))


def score_phrases(result: Result) -> Iterator[str]:
    """The phrases that any result with data, scores or differences has."""
    settings = result.settings
    yield from data_phrases(result)
    if settings.get("threshold") is not None and not isinstance(result, Threshold):
        yield f"threshold {settings['threshold']:g}"
    if settings.get("thresholds"):
        yield "a threshold for each label"
    if settings.get("margin") is not None:
        yield f"margin {settings['margin']:g}"
    if result.estimates:
        named = settings.get("method", "auto")
        level = level_name(result.estimates[0].level)
        yield f"{level} intervals" if named == "auto" else f"{level} intervals ({named})"
    yield from (f"{info.title}: {info.signature}" for info in result.metrics if info.signature)


def data_phrases(result: Result) -> list[str]:
    if isinstance(result, Arena):
        return vote_phrases(result)
    return (
        []
        if result.data is None
        else [*_of_rows(result.data), *time_phrases(result), *runs_and_sites(result)]
    )


def _of_rows(data: DataInfo) -> Iterator[str]:
    named = "" if data.groups is None else aside(data.groups_name)
    yield rows_in_groups(data.rows, data.groups, data.row_noun) + named
    yield f"multiclass, {len(data.classes):,} classes" if data.task == "multiclass" else data.task
    if data.classes and data.class_noun != "class":
        yield counted(len(data.classes), data.class_noun)
    if data.positive is not None:
        yield f"positive class {data.positive}"
    if data.weights_name is not None:
        yield f"weighted by {data.weights_name}"


def design_phrases(result: Result) -> list[str]:
    """The phrases that only some kinds of result have: their folds, their board or their windows."""
    match result:
        case SplitCheck() | CrossValidation() | Tuning() | Diagnosis() | Selection():
            return list(dict.fromkeys(_of_models(result)))
        case History() if result.looks:
            return ["intervals as for a single look"]
        case SliceSearch():
            return slices.phrases(result)
        case Board():
            return [
                f"{result.public_rows:,} public and {counted(result.hidden_rows, 'hidden row')}",
                f"up to {result.limit:,} {'entry' if result.limit == 1 else 'entries'} for each team",
                "rank ranges after Holm's correction" if result.closed else "only clear improvements show",
            ]
        case Monitoring():
            return list(_of_monitoring(result))
    return []


def _of_models(result: Result) -> Iterator[str]:
    settings = result.settings
    yield from filter(None, [settings.get("split"), settings.get("folds")])
    if isinstance(result, Selection):
        yield f"split fingerprint {result.split.fingerprint}"
    elif isinstance(result, Split):
        yield f"fingerprint {result.fingerprint}"
    elif result.estimates and result.estimates[0].method == "nadeau_bengio":
        yield "intervals are approximate, and about the training procedure, not one fitted model"
    if isinstance(result, CrossValidation) and settings.get("final_model"):
        yield f"model: {settings['final_model']}"
    if settings.get("random_state") is not None:
        yield f"seed {settings['random_state']}"


def _of_monitoring(result: Monitoring) -> Iterator[str]:
    settings = result.settings
    size = counted(settings["window"], "row") if isinstance(settings["window"], int) else settings["window"]
    yield f"{counted(len(result.timeline.value), 'window')} of {size}"
    horizon = counted(settings["horizon"], "window")
    yield f"CUSUM with at most {percent(1 - settings['level'])} false alarms in {horizon}"
