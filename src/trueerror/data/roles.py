"""The columns that a call uses, by their role."""

from __future__ import annotations

from dataclasses import dataclass, field

from trueerror.data.ignored import Ignored
from trueerror.io.column import Column
from trueerror.stats.arrays import Array


@dataclass
class Model:
    pred: Column | None
    scores: list[Column]
    grades: Column | None
    score_name: str
    # The rows that it has no output for, whatever their cells hold.
    absent: Array | None = None

    def columns(self) -> list[Column]:
        return [column for column in (self.pred, *self.scores, self.grades) if column is not None]

    def take(self, rows: Array) -> Model:
        pred, grades = (None if column is None else column.take(rows) for column in (self.pred, self.grades))
        absent = None if self.absent is None else self.absent[rows]
        return Model(pred, [column.take(rows) for column in self.scores], grades, self.score_name, absent)


@dataclass
class Roles:
    """Every column that a call uses."""

    truth: Column | None
    models: dict[str, Model]
    ids: Column | None = None
    groups: list[Column] = field(default_factory=list)
    by: list[Column] = field(default_factory=list)
    weights: Column | None = None
    others: dict[str, Column] = field(default_factory=dict)
    # The task that the arguments or the shape of the columns have settled, before any value is read.
    task: str | None = None
    # The rows that `ignore=` has already taken out.
    ignored: Ignored = field(default_factory=Ignored)

    def columns(self) -> list[Column]:
        found = [self.truth]
        for model in self.models.values():
            found += model.columns()
        found += [self.ids, *self.groups, *self.by, self.weights, *self.others.values()]
        return [column for column in found if column is not None]

    def take(self, rows: Array) -> Roles:
        def one(column: Column | None) -> Column | None:
            return None if column is None else column.take(rows)

        def each(columns: list[Column]) -> list[Column]:
            return [column.take(rows) for column in columns]

        models = {name: model.take(rows) for name, model in self.models.items()}
        shared = one(self.ids), each(self.groups), each(self.by), one(self.weights)
        others = {name: column.take(rows) for name, column in self.others.items()}
        return Roles(one(self.truth), models, *shared, others, self.task, self.ignored)
