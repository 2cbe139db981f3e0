"""The columns that a command names for each role, and how they pair up into models."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from trueerror.data.runs import Patterns
from trueerror.errors import InputError
from trueerror.io.column import Column
from trueerror.io.table import Table
from trueerror.wording import listed, option

Outputs = Mapping[str, Sequence[str]]


@dataclass(frozen=True)
class Names:
    """The columns named for each role. ``outputs`` has those for y_pred, y_score and grades."""

    y_true: str | None
    outputs: Outputs
    ids: str | None
    groups: Sequence[str]
    by: Sequence[str]
    sample_weight: str | None
    # For text, in place of the truth.
    references: Sequence[str] = ()
    # Whether an id that a model's file lacks is a missing output, and not an error.
    absent_is_missing: bool = False
    runs: Patterns = field(default_factory=dict)
    # Any other columns that the models share, by the name of their argument.
    others: Mapping[str, str] = field(default_factory=dict)
    # The columns of people's marks or of the numbers of samples, by the name of their argument.
    beside_grades: Outputs = field(default_factory=dict)
    usage: Sequence[str] = ()

    def used(self) -> list[str]:
        """Those that cannot also be the id. Groups can: each may be one row."""
        outputs = [name for names in (*self.outputs.values(), *self.beside_grades.values()) for name in names]
        others = (self.y_true, *self.references, *outputs, *self.usage, *self.by, self.sample_weight)
        return [name for name in others if name is not None]


def reference_columns(tables: Sequence[Table], patterns: Sequence[str]) -> list[Column]:
    """From the first of the lined-up tables. Any other that has such a column must have the same text."""
    first, columns = tables[0], []
    for name in (name for pattern in patterns for name in first.matching(pattern)):
        columns.append(first.column(name, lists=True))
        for other in (table for table in tables[1:] if name in table):
            if other.column(name, lists=True).text().to_list() != columns[-1].text().to_list():
                raise InputError(
                    f"{first.source} and {other.source} disagree about column {name!r}. Models can be compared "
                    "only on the same references: give one version in --truth-file."
                )
    return columns


def one_model(outputs: Outputs) -> dict[str, Any]:
    for role, columns in outputs.items():
        if len(columns) > 1 and role != "y_score":
            raise InputError(
                f"{option(role)} is given {len(columns)} times ({listed(columns)}), but evaluate scores one "
                "model. To score several, use compare."
            )
    return {role: columns[0] if len(columns) == 1 else list(columns) for role, columns in outputs.items()}


def paired_models(outputs: Outputs) -> dict[str, dict[str, Any]]:
    """Each model's columns, paired in order. A model is named after its first column."""
    if len({len(columns) for columns in outputs.values()}) > 1:
        counts = " and ".join(f"{len(columns)} for {option(role)}" for role, columns in outputs.items())
        raise InputError(
            f"The columns pair up in order, one of each kind for each model, but there are {counts}."
        )
    rows = list(zip(*outputs.values(), strict=True))
    firsts = [row[0] for row in rows]
    models = {
        row[0] if firsts.count(row[0]) == 1 else " + ".join(row): dict(zip(outputs, row, strict=True))
        for row in rows
    }
    if len(models) < len(rows):
        twice = next(row[0] for row in rows if rows.count(row) > 1)
        raise InputError(f"Column {twice!r} is given for two models. Name a different column for each.")
    return models


def by_role(models: Mapping[str, Mapping[str, Any]]) -> dict[str, Any]:
    arguments: dict[str, dict[str, Any]] = {}
    for name, columns in models.items():
        for role, column in columns.items():
            arguments.setdefault(role, {})[name] = column
    return arguments
