"""What goes with each model's grades: people's marks, and how many samples a grade stands for."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from trueerror.data.indexes import check_indexes
from trueerror.data.request import Output, Request
from trueerror.data.roles import Roles, one_column
from trueerror.data.unanswered import RepeatedMarks
from trueerror.errors import InputError
from trueerror.io.table import Table, frame_table
from trueerror.tasks.graded.human import Items, human_marks, is_table_of_marks
from trueerror.tasks.graded.marks import Beside
from trueerror.tasks.graded.samples import from_counts, from_lists
from trueerror.wording import listed, option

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
            own = _each(samples, SAMPLES, keys, table, may_share=True)[place]
            grades = from_counts(output.grades, own, argument, table)
        if isinstance(grades, RepeatedMarks) and grades.samples is not None:
            others[f"{SAMPLES} {place}"] = Beside(SAMPLES, grades.samples, named=False)
        outputs[key] = replace(output, grades=grades)
    request = replace(request, outputs=outputs, others=others)
    return request if human is None else replace(request, others=others | _of_people(human, request, table))


def _of_people(human: Any, request: Request, table: Table | None) -> dict[str, Beside]:
    keys, given = list(request.outputs), [output.grades for output in request.outputs.values()]
    grades = [one_column(own, _spelled("grades", key), table) for key, own in zip(keys, given, strict=True)]
    names = [key or own.model or own.name for key, own in zip(keys, grades, strict=True) if own is not None]
    items = Items(table, one_column(request.ids, "ids", table), len(grades[0] or ()))
    is_shared = is_table_of_marks(human, items)
    each = _each(human, HUMAN, keys, table, may_share=is_shared)
    check_indexes([*(("grades", own) for own in given), *((HUMAN, own) for own in each)])
    return {
        f"{HUMAN} {place}": human_marks(
            own, _spelled(HUMAN, key), name, names if is_shared else [name], items
        )
        for place, (own, key, name) in enumerate(zip(each, keys, names, strict=True))
    }


def _spelled(argument: str, key: str | None) -> str:
    return argument if key is None else f"{argument}[{key!r}]"


def _each(
    value: Any, argument: str, keys: Sequence[str | None], table: Table | None, may_share: bool
) -> list[Any]:
    """Each model's part of an argument: by name from a mapping or a frame, or in order from a list of names."""
    if keys == [None]:
        return [value]
    if not may_share and hasattr(value, "columns") and (frame := frame_table(value)) is not None:
        value = {name: frame.column(name) for name in frame.names}
    if isinstance(value, Mapping):
        named = {str(name): own for name, own in value.items()}
        if named.keys() != set(keys):
            raise InputError(
                f"The models are {listed(keys)}, but {option(argument)} names {listed(named)}. Use the same names."
            )
        return [named[str(key)] for key in keys]
    names = [value] if isinstance(value, str) else value
    if table is not None and isinstance(value, str) and not may_share:
        names = table.matching(value)
    if isinstance(names, list | tuple) and len(names) == len(keys) and all(isinstance(n, str) for n in names):
        return list(names)
    if may_share:
        return [value] * len(keys)
    raise InputError(
        f"Each of the {len(keys):,} models needs its own {option(argument)}: name a column for each, in the order of "
        "the grades, or give one file of marks."
    )
