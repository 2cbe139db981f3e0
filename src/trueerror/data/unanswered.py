"""The rows for which a model has no prediction or mark."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from trueerror.data.roles import Model, Roles
from trueerror.io.column import Column
from trueerror.stats.arrays import Array


@dataclass(eq=False, kw_only=True)
class RepeatedMarks(Column):
    """Grades that are each reduced from the repeats of a question, some of which may have no mark."""

    # The rows that lack a mark for some or all of their repeats.
    incomplete: Array
    # The grades, had every such repeat been given this mark.
    with_missing_as: Callable[[float], Array]
    # How many right-or-wrong repeats each grade is the mean of, where it is one. NaN where some have partial credit.
    samples: Array | None = None

    def missing(self, labels: frozenset[str] = frozenset()) -> Array | None:
        return self.incomplete if self.incomplete.any() else None

    def take(self, rows: Array) -> Column:
        taken, filled = super().take(rows), self.with_missing_as
        assert isinstance(taken, RepeatedMarks)
        return replace(
            taken,
            incomplete=self.incomplete[rows],
            samples=None if self.samples is None else self.samples[rows],
            with_missing_as=lambda mark: filled(mark)[rows],
        )


class Unanswered(NamedTuple):
    """``rows`` is True where one model lacks any of its output."""

    rows: Array
    # For repeated marks: every row's grade, given the mark of the repeats that have none.
    with_missing_as: Callable[[float], Array] | None = None


def output_columns(model: Model) -> list[Column]:
    return [column for column in (model.pred, *model.scores, model.grades) if column is not None]


def unanswered(roles: Roles, gaps: Mapping[Column, Array]) -> dict[str, Unanswered]:
    """For the models that have any. ``gaps`` has the rows in which each column lacks a value."""
    found = {}
    for name, model in roles.models.items():
        if own := [gaps[column] for column in output_columns(model) if column in gaps]:
            regrade = model.grades.with_missing_as if isinstance(model.grades, RepeatedMarks) else None
            found[name] = Unanswered(np.logical_or.reduce(own), regrade)
    return found


def _taken(model: Model, rows: Array) -> Model:
    pred, grades = (None if column is None else column.take(rows) for column in (model.pred, model.grades))
    return replace(model, pred=pred, scores=[column.take(rows) for column in model.scores], grades=grades)


def with_stand_ins(roles: Roles, lacking: Mapping[str, Unanswered]) -> Roles | None:
    """With a copy of some real output in each gap, so that the rows can be checked and coded like any others.

    None where no model has any output.
    """
    models: dict[str, Model] = {}
    for name, model in roles.models.items():
        absent = lacking[name].rows if name in lacking else None
        if isinstance(marks := model.grades, RepeatedMarks):
            model = replace(model, grades=Column(marks.name, marks.values, where=marks.where))
            absent = np.isnan(marks.values)
        if absent is None:
            models[name] = model
        elif not absent.all():
            models[name] = _taken(model, np.where(absent, absent.argmin(), np.arange(len(absent))))
    if not models:
        return None
    return replace(
        roles, models={name: models.get(name) or next(iter(models.values())) for name in roles.models}
    )
