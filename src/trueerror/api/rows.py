"""The rows behind a result: each one's id, truth, predictions and loss, the worst first."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from trueerror.data.missing import gaps_in, usable
from trueerror.data.request import Request
from trueerror.data.rows import Rows
from trueerror.data.unanswered import Unanswered
from trueerror.errors import InputError
from trueerror.io.column import Column
from trueerror.results.breakdown import RowSource
from trueerror.scoring.losses import is_right_or_wrong, losses, usual_loss
from trueerror.scoring.metric import Measure
from trueerror.scoring.scorecard import Scorecard
from trueerror.stats.arrays import Array
from trueerror.tasks.prepare import Found
from trueerror.wording import option

if TYPE_CHECKING:
    import polars as pl


class Prepared(NamedTuple):
    """A request that is ready to score. ``found`` has its columns before any row was left out under the ``rule``."""

    card: Scorecard
    request: Request
    found: Found
    rule: str
    lacking: Mapping[str, Unanswered]


def scored_rows(ready: Prepared) -> Array:
    """The places, among the columns found, of the rows that are scored."""
    roles, scored = ready.found.roles, len(next(iter(ready.card.setting.dataset.models.values())))
    places = np.arange(len(roles.columns()[0]))
    if places.size == scored:
        return places
    gaps = [] if ready.rule == "wrong" else gaps_in(roles, ready.request)
    return (
        usable(replace(roles, others={"places": Column("places", places)}), gaps, "drop")[0]
        .others["places"]
        .values
    )


def row_source(
    ready: Prepared, measure: Measure | None = None, more: Callable[[], dict[str, pl.Series]] = dict
) -> RowSource:
    seen = [rows.glimpse() for rows in ready.card.setting.dataset.models.values()]
    # A result need not keep a whole table alive.
    if ready.request.data is not None:
        ready = ready._replace(
            request=replace(ready.request, data=None), found=ready.found._replace(table=None)
        )
    return RowSource(_Behind(ready, seen, measure, more).frame)


@dataclass(frozen=True)
class _Behind:
    ready: Prepared
    # Arrays are scored where they lie, so their owner can change them afterwards.
    seen: Sequence[bytes]
    measure: Measure | None
    # Any further columns.
    more: Callable[[], dict[str, pl.Series]]

    def frame(self, model: str | None) -> pl.DataFrame:
        import polars as pl

        card, roles, dataset = self.ready.card, self.ready.found.roles, self.ready.card.setting.dataset
        if [rows.glimpse() for rows in dataset.models.values()] != self.seen:
            raise InputError("The predictions have been changed since they were scored. Score them again.")
        measure = self.measure or usual_loss(card.task, card.setting, card.measures[:1], card.measures[1:])
        if measure is None:
            raise InputError(
                "No metric here gives each row a loss of its own, so there is no worst row. For scores that are not "
                f"probabilities, say where to cut them with {option('threshold')}."
            )
        names = sorted(dataset.models, key=lambda name: name != card.baseline)
        names = names if model is None else list(card.runs.get(model, [model]))
        first, lost = dataset.models[names[0]], {n: losses(measure, dataset.models[n]).values for n in names}
        kept, where = scored_rows(self.ready), roles.columns()[0].where
        # Rows that were ignored are already gone from the columns, which still know where each came from.
        numbers = (
            [getattr(where(row), "row", None) for row in kept.tolist()] if roles.ignored.rows else kept + 1
        )

        columns: dict[str, pl.Series | None] = {"row": pl.Series(numbers)}
        if roles.ids is not None:
            columns["id"] = _cells(roles.ids, kept)
        if roles.truth is not None:
            columns["truth"] = pl.Series(first.truth) if first.holds_amounts else _cells(roles.truth, kept)
        for name in names:
            own = self._outputs(name, kept) | {"loss": pl.Series(lost[name], nan_to_null=True)}
            columns |= {key if len(names) == 1 else f"{key}_{name}": cells for key, cells in own.items()}
        # No run is a change from another.
        old, *others = names[:1] if card.runs else names
        for name in others:
            columns["change" if len(others) == 1 else f"change_{name}"] = _marks(lost[old], lost[name])
        columns |= self.more()
        for column in (*roles.groups, *roles.by, *roles.others.values(), *filter(None, [roles.weights])):
            if column is not roles.ids:
                columns[column.name + "_" * (column.name in columns)] = _cells(column, kept)

        worst = np.mean([lost[name] for name in others or names], axis=0)
        keys = [_sureness(dataset.models[names[-1]]), worst, *([worst - lost[old]] if others else [])]
        frame = pl.DataFrame(
            {
                key.encode(errors="backslashreplace").decode(): own
                for key, own in columns.items()
                if own is not None
            }
        )
        return frame[np.lexsort([-key for key in keys])]

    def _outputs(self, name: str, kept: Array) -> dict[str, pl.Series | None]:
        import polars as pl

        given, rows = self.ready.found.roles.models[name], self.ready.card.setting.dataset.models[name]
        found: dict[str, pl.Series | None] = {}
        if given.grades is not None:
            found["grade"] = pl.Series(rows.pred)
        elif rows.holds_amounts and len(rows.pred):
            found["prediction"] = pl.Series(rows.pred)
        elif given.pred is not None:
            found["prediction"] = _cells(given.pred, kept)
        elif rows.schema.coded and len(rows.pred):
            found["prediction"] = pl.Series(rows.schema.classes).gather(rows.pred)
        if len(rows.score) and rows.score.ndim == 1:
            found["score"] = pl.Series(rows.score)
        return found


def _cells(column: Column, kept: Array) -> pl.Series | None:
    return (column if len(kept) == len(column) else column.take(kept)).shown()


def _marks(old: Array, new: Array) -> pl.Series:
    import polars as pl

    known = ~np.isnan(old + new)
    words = ("fixed", "broken") if is_right_or_wrong(old[known], new[known]) else ("better", "worse")
    return pl.Series([None, *words]).gather((new < old) + 2 * (new > old))


def _sureness(rows: Rows) -> Array:
    """Among rows with the same loss, those whose true class scored lowest come first."""
    if not rows.schema.coded or not len(rows.score):
        return np.zeros(len(rows))
    if rows.score.ndim == 2:
        return -np.take_along_axis(rows.score, rows.truth[:, None], 1)[:, 0]
    return np.where(rows.truth == rows.schema.positive, 1 - rows.score, rows.score)
