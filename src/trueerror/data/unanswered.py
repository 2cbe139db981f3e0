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


def unanswered(roles: Roles, gaps: Mapping[Column, Array]) -> dict[str, Unanswered]:
    """For the models that have any. ``gaps`` has the rows in which each column lacks a value."""
    found = {}
    for name, model in roles.models.items():
        if own := [gaps[column] for column in model.columns() if column in gaps]:
            regrade = model.grades.with_missing_as if isinstance(model.grades, RepeatedMarks) else None
            found[name] = Unanswered(np.logical_or.reduce(own), regrade)
    return found


def with_stand_ins(roles: Roles, lacking: Mapping[str, Unanswered]) -> Roles | None:
    """With a copy of some real output in each gap, so that the rows can be checked and coded like any others.

    None where no model has any output.
    """
    models: dict[str, Model] = {}
    for name, model in roles.models.items():
        # Where an empty cell is an answer, as a blank text is, it needs no stand-in.
        has_gaps = name in lacking and (
            model.absent is None or any(column.missing() is not None for column in model.columns())
        )
        absent = lacking[name].rows if has_gaps else None
        model = replace(model, absent=None)
        if isinstance(marks := model.grades, RepeatedMarks):
            model = replace(model, grades=Column(marks.name, marks.values, where=marks.where))
            absent = np.isnan(marks.values)
        if absent is None:
            models[name] = model
        elif not absent.all():
            models[name] = model.take(np.where(absent, absent.argmin(), np.arange(len(absent))))
    if not models:
        return None
    return replace(
        roles, models={name: models.get(name) or next(iter(models.values())) for name in roles.models}
    )
