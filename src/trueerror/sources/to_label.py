"""A random sample of items, laid out for people to mark."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from trueerror.data.usual_names import usual_columns
from trueerror.errors import InputError
from trueerror.io.table import Table, plain_name
from trueerror.sources.logs.table import Logs
from trueerror.sources.logs.transcripts import Transcript, transcripts
from trueerror.tasks.graded.human import ID, ROW, TASK, human_column, is_unique
from trueerror.wording import listed


class Sheet(NamedTuple):
    """Named columns, of which those in ``to_fill`` are empty, drawn from ``items`` items."""

    columns: list[tuple[str, list[Any]]]
    to_fill: list[str]
    items: int


def drawn(items: int, size: int, seed: int) -> list[int]:
    """In the order of the draw, so that the first few are a random sample too, and a larger one starts alike."""
    if size > items:
        raise InputError(
            f"--size is {size:,}, but there are only {items:,} items. Ask for that many or fewer."
        )
    return np.random.default_rng(seed).permutation(items)[:size].tolist()


def _sheet(columns: list[tuple[str, list[Any]]], models: Sequence[str], items: int) -> Sheet:
    to_fill, size = [human_column(model, len(models)) for model in models], len(columns[0][1])
    columns = [(name, cells) for name, cells in columns if plain_name(name) not in map(plain_name, to_fill)]
    return Sheet([*columns, *((name, [None] * size) for name in to_fill)], to_fill, items)


def from_table(table: Table, size: int, seed: int, grades: Sequence[str], id_name: str | None) -> Sheet:
    """The judge's columns are left out, so that its marks do not sway people's."""
    rows = drawn(len(table), size, seed)
    judges = [table.column(name, lists=True).name for pattern in grades for name in table.matching(pattern)]
    ids = [table.column(name) for name in ([id_name] if id_name else usual_columns(table, "ids")[:1])]
    hidden, sample = set(map(plain_name, judges)), table.take(np.array(rows))
    columns = [
        (name, sample.column_at(place).text().to_list())
        for place, name in enumerate(table.names)
        if plain_name(name) not in hidden
    ]
    if not any(map(is_unique, ids)):
        if ROW not in table:
            columns.insert(0, (ROW, [row + 1 for row in rows]))
        elif not is_unique(table.column(ROW)):
            raise InputError(
                f"No column of {table.source} is known to identify its rows, so the marks could not be joined back. "
                f"Name one with --id. The columns are {listed(table.names, 20)}."
            )
    return _sheet(columns, judges or [""], len(table))


def from_logs(logs: Logs, size: int, seed: int) -> Sheet:
    every = [row for task in logs.tasks for row in task.rows(every=False)]
    rows, models = [every[place] for place in drawn(len(every), size, seed)], list(logs.tasks[0].runs)
    read = {
        (task, model): transcripts(task.runs[model], task.grade, {row.id for row in rows if row.task is task})
        for task in {row.task for row in rows}
        for model in models
    }
    own = {model: [read[row.task, model].get(row.id, Transcript()) for row in rows] for model in models}
    texts = [
        ("question", [line.question for line in own[models[0]]]),
        ("target", [line.target for line in own[models[0]]]),
        *(("answer" + f"_{m}" * (len(models) > 1), [line.answer for line in own[m]]) for m in models),
    ]
    keys = [(TASK, [row.task.name for row in rows]), (ID, [row.id for row in rows])]
    return _sheet([*keys, *((name, cells) for name, cells in texts if any(cells))], models, len(every))
