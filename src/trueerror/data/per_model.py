"""Columns that each model has beside its output, such as people's marks or the cost of each answer."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from os.path import commonprefix
from typing import Any

from trueerror.errors import InputError
from trueerror.io.column import Column
from trueerror.io.table import Table, frame_table
from trueerror.results.finding import Finding
from trueerror.wording import listed, option


@dataclass(eq=False)
class Beside(Column):
    """Numbers that go with one model's output. A NaN among them is no reason to leave its row out."""

    findings: tuple[Finding, ...] = ()

    def missing(self, labels: frozenset[str] = frozenset()) -> None:
        return None


def for_each_model(
    value: Any, argument: str, keys: Sequence[str | None], table: Table | None, *, may_share: bool = False
) -> list[Any]:
    """Each model's part of an argument: by name from a mapping, a frame or a pattern, or in order from a list."""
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
        names = _in_the_models_order(table.matching(value), [str(key) for key in keys])
    if (
        isinstance(names, list | tuple)
        and len(names) == len(keys)
        and all(isinstance(n, str | Column) for n in names)
    ):
        return list(names)
    if may_share:
        return [value] * len(keys)
    raise InputError(
        f"Each of the {len(keys):,} models needs its own {option(argument)}. Name a column for each, in the order of "
        "the models."
    )


def _in_the_models_order(names: list[str], models: list[str]) -> list[str]:
    """Where the names differ just as the models' do, as cost_a and cost_b beside grade_b and grade_a."""
    by_rest, wanted = dict(zip(_differing_parts(names), names, strict=True)), _differing_parts(models)
    return [by_rest[key] for key in wanted] if sorted(by_rest) == sorted(wanted) else names


def shared_ends(names: Sequence[str]) -> tuple[str, str]:
    return commonprefix(names), commonprefix([name[::-1] for name in names])[::-1]  # noqa: RUF071 - not paths


def _differing_parts(names: Sequence[str]) -> list[str]:
    start, end = shared_ends(names)
    return [name.removeprefix(start).removesuffix(end) for name in names]
