"""Which model is best over many data sets or tasks?"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations
from typing import Any

import numpy as np

from trueerror.data.arguments import as_table
from trueerror.data.rows import Dataset, Rows, Schema
from trueerror.errors import InputError
from trueerror.io import limits
from trueerror.io.table import Table, plain_name
from trueerror.results.base import recast
from trueerror.results.decisions import Friedman, Ranking
from trueerror.results.digits import counted
from trueerror.results.evaluation import Scores
from trueerror.results.finding import Finding
from trueerror.results.records import MetricInfo
from trueerror.scoring.differences import differences
from trueerror.scoring.options import Options
from trueerror.scoring.standings import comparison, pairs_of
from trueerror.stats import friedman
from trueerror.stats.arrays import Array
from trueerror.stats.intervals import paired
from trueerror.stats.intervals.mcnemar import mcnemar
from trueerror.stats.power import critical
from trueerror.tasks import catalog
from trueerror.tasks.question import Question
from trueerror.tasks.registry import GRADED
from trueerror.typing import TableLike
from trueerror.wording import listed, option

_MEAN_RANK = MetricInfo(
    "mean_rank", "mean rank", "The model's place on each task, averaged: 1 is best.", False
)
_TASK_HEADERS = (
    "", "id", "index", "name", "task", "taskid", "dataset", "datasetid", "benchmark", "subject", "fold", "seed", "run",
)  # fmt: skip
_FEW_TASKS = 10


def rank(
    scores: TableLike,
    *,
    models: Sequence[str] | None = None,
    higher_is_better: bool = True,
    level: float = 0.95,
) -> Ranking:
    """Mean ranks, Friedman's test and the pairs that differ, from one score per task and model.

    Args:
        scores: A frame, a path or ``{model: scores}``, with a row for each task and a column for each model.
        models: The columns to rank. By default, all but those that name the tasks.
        higher_is_better: False for errors and losses.
        level: The level of the intervals and tests.

    >>> table = {"a": [0.9, 0.8, 0.7] * 4, "b": [0.8, 0.7, 0.6] * 4, "c": [0.7, 0.6, 0.65] * 4}
    >>> rank(table).difference("a", "c").verdict
    'better'
    """
    if isinstance(scores, np.ndarray) and scores.ndim == 2:
        scores = {f"model {place + 1}": column for place, column in enumerate(scores.T)}
    options, table = Options.checked(level), as_table(scores)
    names = _model_columns(table) if models is None else [models] if isinstance(models, str) else list(models)
    values = _values(table, names)
    ranks = friedman.task_ranks(values if higher_is_better else -values)
    pairs, (gaps, test) = pairs_of(names, None), _tests(ranks, options)
    # No pair differs unless the models do.
    lines = (
        line if test.p_value <= line.p_adjusted else replace(line, p_adjusted=test.p_value)
        for line in differences(gaps, pairs, _MEAN_RANK.name, False, level)
    )
    ranked = Scores(
        summary="",
        estimates=_mean_ranks(ranks, names, options),
        differences=tuple(replace(x, verdict="undecided") if x.p_adjusted >= 1 - level else x for x in lines),
        findings=(
            *table.findings,
            *(_left_out(table, names) if models is None else ()),
            *_few_tasks(len(ranks)),
        ),
        metrics=(_MEAN_RANK,),
        settings={"level": level, "higher_is_better": higher_is_better, "tasks": len(ranks)},
    )
    race = comparison(ranked, tuple(names))
    finds = "finds that the models differ" if test.p_value < 1 - level else "cannot tell the models apart"
    summary = f"{race.summary}\nOver {counted(len(ranks), 'task')}, Friedman's test {finds} (p = {test.p_value:.2g})."
    return recast(race, Ranking, summary=summary, friedman=test)


def _tests(ranks: Array, options: Options) -> tuple[paired.Gap, Friedman]:
    """Of each later model against each earlier one, and of them all. Two models get the exact sign test."""
    test = Friedman(*friedman.friedman(ranks), friedman.critical_difference(ranks, options.level))
    if ranks.shape[1] == 2:
        behind, ahead = (np.array([[np.sum(ranks[:, 1] == place)]], float) for place in (2, 1))
        with np.errstate(all="ignore"):
            gap = mcnemar(behind, ahead, np.array([len(ranks)], float), options.tail, "mcnemar_exact")
        return gap._replace(method="sign_test"), replace(test, p_value=float(gap.p_value[0, 0]))
    gaps = np.array([[later - earlier] for earlier, later in combinations(ranks.mean(0), 2)])
    half = critical(options.level) * friedman.rank_gap_error(ranks)
    return paired.from_limits(gaps, gaps - half, gaps + half, options.tail, "friedman_z"), test


def _model_columns(table: Table) -> list[str]:
    def names_tasks(place: int, name: str) -> bool:
        column = table.column_at(place)
        if plain_name(name) in _TASK_HEADERS or (column.is_text and column.kind == "words"):
            return True
        numbered = place == 0 and len(table.names) > 2 < len(table) and column.missing() is None
        return numbered and column.low in (0, 1) and bool((np.diff(column.numbers()) == 1).all())

    # Only the leading columns may name the tasks; words further on are scores that cannot be read.
    first = next((i for i, name in enumerate(table.names) if not names_tasks(i, name)), len(table.names))
    return list(table.names[first:])


def _left_out(table: Table, models: Sequence[str]) -> list[Finding]:
    """A column of numbers that was taken to name the tasks might be a model's."""
    numbered = [
        name for name in table.names if name and name not in models and table.column(name).kind != "words"
    ]
    message = (
        f"took {listed(numbered)} to name the tasks. To rank it, name every model with {option('models')}."
    )
    return [Finding("columns-assumed", "note", message)] if numbered else []


def _values(table: Table, names: Sequence[str]) -> Array:
    if not 2 <= len(set(names)) == len(names) <= limits.MODELS or len(table) < 2:
        raise InputError(
            f"Ranking takes a row for each of two or more tasks, and a column for each of 2 to {limits.MODELS:,} "
            f"differently named models. Here there are {counted(len(table), 'row')}, and the models are "
            f"{listed(names) or 'none'}. Name their columns with {option('models')}."
        )
    columns = [table.column(name) for name in names]
    for column in columns:
        if len(column) != len(table):
            raise InputError(
                f"{column.title} has {len(column)} scores for {len(table)} tasks. Give one for each."
            )
        if (missing := column.missing()) is not None:
            raise InputError(
                f"{column.title} has no score in {column.where(int(missing.argmax()))}. Ranks need every model on "
                "every task: fill it in, or remove that task or model."
            )
    return np.stack([column.numbers() for column in columns], axis=1)


def _mean_ranks(ranks: Array, names: Sequence[str], options: Options) -> Any:
    """A rank is a grade on a known scale, with the tasks as the units."""
    schema = Schema(GRADED.name)
    dataset = Dataset(
        schema, {name: Rows(schema, pred=column) for name, column in zip(names, ranks.T, strict=True)}
    )
    scores = Question(catalog.parse(f"mean:low=1,high={len(names)}"), options).scorecard(dataset).scores()
    return tuple(replace(estimate, metric=_MEAN_RANK.name) for estimate in scores.estimates)


def _few_tasks(tasks: int) -> list[Finding]:
    message = (
        f"only {tasks} tasks. With fewer than {_FEW_TASKS}, the tests are rough and show only a large gap. Add "
        "tasks, or compare the models on each task's own rows."
    )
    return [Finding("few-tasks", "warning", message)] if tasks < _FEW_TASKS else []
