"""What goes with each model's grades: people's marks, and how many samples a grade stands for."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from trueerror.data.arguments import one_column
from trueerror.data.indexes import check_indexes
from trueerror.data.per_model import Beside, for_each_model
from trueerror.data.request import Output, Request
from trueerror.data.roles import Roles
from trueerror.data.unanswered import RepeatedMarks
from trueerror.errors import InputError
from trueerror.io.table import Table
from trueerror.tasks.graded.human import Items, human_marks, is_table_of_marks
from trueerror.tasks.graded.samples import from_counts, from_lists
from trueerror.wording import option

HUMAN, SAMPLES = "human", "samples"


def beside(roles: Roles, argument: str, place: int) -> Beside | None:
    """Of the model at that place."""
    column = roles.others.get(f"{argument} {place}")
    return column if isinstance(column, Beside) else None


def refuse_without_grades(request: Request) -> None:
    """For a request that ``with_graded_columns`` has had, if it has grades."""
    for argument in (HUMAN, SAMPLES):
        if request.others.get(argument) is not None:
            raise InputError(
                f"{option(argument)} is for items that are already marked. Give the marks as {option('grades')}, "
                "in place of a truth and predictions."
            )


def with_graded_columns(request: Request, table: Table | None) -> Request:
    """With one grade in each row, and each model's own columns among the request's ``others``."""
    others, keys = dict(request.others), list(request.outputs)
    human, samples = others.pop(HUMAN, None), others.pop(SAMPLES, None)
    if human is not None and samples is not None:
        raise InputError(
            f"People mark single answers, so {option(HUMAN)} does not go with {option(SAMPLES)}."
        )
    outputs: dict[str | None, Output] = {}
    for place, (key, output) in enumerate(request.outputs.items()):
        argument = _spelled("grades", key)
        if samples is None:
            grades = from_lists(output.grades, argument, table) or output.grades
        else:
            own = for_each_model(samples, SAMPLES, keys, table, may_share=True)[place]
            grades = from_counts(output.grades, own, argument, table)
        marks = (
            table.column(grades, lists=True)
            if isinstance(grades, str) and table and grades in table
            else grades
        )
        if isinstance(marks, RepeatedMarks) and marks.samples is not None:
            others[f"{SAMPLES} {place}"] = Beside(SAMPLES, marks.samples, named=False)
        outputs[key] = replace(output, grades=grades)
    request = replace(request, outputs=outputs, others=others)
    return request if human is None else replace(request, others=others | _of_people(human, request, table))


def _of_people(human: Any, request: Request, table: Table | None) -> dict[str, Beside]:
    keys, given = list(request.outputs), [output.grades for output in request.outputs.values()]
    grades = [one_column(own, _spelled("grades", key), table) for key, own in zip(keys, given, strict=True)]
    names = [key or own.model or own.name for key, own in zip(keys, grades, strict=True) if own is not None]
    items = Items(table, one_column(request.ids, "ids", table), len(grades[0] or ()))
    is_shared = is_table_of_marks(human, items)
    each = for_each_model(human, HUMAN, keys, table, may_share=is_shared)
    check_indexes([*(("grades", own) for own in given), *((HUMAN, own) for own in each)])
    return {
        f"{HUMAN} {place}": human_marks(
            own, _spelled(HUMAN, key), name, names if is_shared else [name], items
        )
        for place, (own, key, name) in enumerate(zip(each, keys, names, strict=True))
    }


def _spelled(argument: str, key: str | None) -> str:
    return argument if key is None else f"{argument}[{key!r}]"
