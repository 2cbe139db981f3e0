"""Does anything leak between the parts of a split that was made elsewhere?"""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np

from trueerror.errors import InputError
from trueerror.io.arrays import as_column
from trueerror.io.column import Column
from trueerror.io.location import File, Location
from trueerror.io.table import Table
from trueerror.models.inputs.features import feature_table, features_of
from trueerror.models.inputs.roles import complete_rows, count_rows, find_roles, table_of
from trueerror.models.inputs.split_basis import make_basis
from trueerror.models.leakage.overlaps import Parts
from trueerror.models.leakage.split_checks import data_info, describe_parts, inspect, leak_sentence
from trueerror.results.finding import Finding
from trueerror.results.splits import SplitCheck
from trueerror.stats.arrays import Array
from trueerror.typing import ColumnLike, ColumnNames, FeaturesLike
from trueerror.wording import listed


def check_split(
    train: FeaturesLike,
    test: FeaturesLike,
    *,
    validation: FeaturesLike | None = None,
    data: FeaturesLike | None = None,
    target: ColumnLike | None = None,
    groups: ColumnLike | None = None,
    time: ColumnLike | None = None,
    drop: ColumnNames | None = None,
    task: str | None = None,
) -> SplitCheck:
    """Look for leaks in a split, wherever it was made. ``result.passed`` says whether none was found.

    It finds the same rows, groups or ids on two sides, test rows that are no later than training rows,
    features that give the target away alone or in pairs, and classes that are spread very differently.

    Args:
        train: The training part: a frame, an array or a path or, with ``data``, row positions or a mask.
        test: The test part, in the same form.
        validation: The validation part, if there is one.
        data: The whole table, where the parts are row positions.
        target: The column to predict: its name or, with ``data``, its values.
        groups: The independent unit of each row, such as a patient.
        time: When each row happened, as dates or numbers.
        drop: Columns that no model will see.
        task: ``"binary"``, ``"multiclass"`` or ``"regression"``, where the target leaves a doubt.

    >>> visits = {"patient": [1, 1, 2, 2, 3, 3], "weight": [71, 72, 85, 84, 60, 62]}
    >>> result = check_split([0, 1, 2], [3, 4, 5], data=visits, groups="patient")
    >>> result.passed, result.findings[0].code
    (False, 'shared-groups')
    """
    given = {"train": train, "validation": validation, "test": test}
    given = {name: part for name, part in given.items() if name != "validation" or not _is_empty(part)}
    table: Table | None
    if data is None:
        table, parts, findings = _stacked(given, [n for n in (target, groups, time) if isinstance(n, str)])
        data = table
    else:
        table = table_of(data)
        rows = count_rows(data if table is None else table)
        parts, findings = {name: _positions(name, part, rows) for name, part in given.items()}, []
    roles = find_roles(data, table, target, groups, time, task)
    complete_rows(roles, None)
    design = make_basis(roles, task=task)
    features, others = (features_of(data, table, roles.taken, names) for names in (drop, None))
    findings += inspect(features, others, design, parts, strict=True)
    return SplitCheck(
        summary=leak_sentence(findings, design),
        parts=describe_parts(design, parts),
        findings=tuple(findings),
        data=data_info(design),
    )


def _is_empty(part: Any) -> bool:
    return part is None or (isinstance(part, list | np.ndarray) and not len(part))


def _positions(name: str, part: Any, rows: int) -> Array:
    positions = np.asarray(part)
    if positions.dtype == bool and positions.shape == (rows,):
        positions = np.flatnonzero(positions)
    if positions.ndim != 1 or not positions.size or positions.dtype.kind not in "iu":
        raise InputError(
            f"With data=, {name} should be some row positions, or a mask with a value for each row."
        )
    if not 0 <= positions.min() <= positions.max() < rows:
        stray = positions.min() if positions.min() < 0 else positions.max()
        raise InputError(
            f"{name} holds the position {stray}, but the rows of the data run from 0 to {rows - 1:,}."
        )
    return positions


def _stacked(given: dict[str, Any], needed: list[str]) -> tuple[Table, Parts, list[Finding]]:
    """The parts as one table of the columns that all have, and each part's rows in it."""
    tables = []
    for name, part in given.items():
        table = feature_table(part) if table_of(part) is None and np.ndim(part) == 2 else table_of(part)
        if table is None or not len(table):
            raise InputError(
                f"{name} should be a table with some rows. If it holds row positions, pass data= too."
            )
        for column in needed:
            table.column(column)
        tables.append(table)
    names = [name for name in tables[0].names if all(name in table for table in tables)]
    if not names:
        raise InputError(f"The parts have no column in common: train has {listed(tables[0].names)}.")
    findings = [finding for table in tables for finding in table.findings]
    whole = Table(names, sum(map(len, tables)), lambda i: _joined(names[i], list(given), tables), "the parts")
    if others := dict.fromkeys(name for table in tables for name in table.names if name not in whole):
        findings.append(
            Finding("columns-differ", "note", f"not in every part, and so not checked: {listed(others)}.")
        )
    starts = np.cumsum([0, *map(len, tables)])
    return whole, {name: np.arange(starts[i], starts[i + 1]) for i, name in enumerate(given)}, findings


def _joined(name: str, parts: list[str], tables: list[Table]) -> Column:
    import polars as pl

    columns, starts = [table.column(name) for table in tables], np.cumsum([0, *map(len, tables)])

    def where(row: int) -> Location:
        place = int(np.searchsorted(starts, row, side="right")) - 1
        own = columns[place].where(row - int(starts[place]))
        return own if own.file else replace(own, file=File(parts[place]))

    if any(column.is_text for column in columns):
        return replace(columns[0], values=pl.concat([column.text() for column in columns]), where=where)
    return replace(as_column(np.concatenate([column.values for column in columns]), name, name), where=where)
