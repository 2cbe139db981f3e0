"""Does anything leak between the parts of a split?"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from trueerror.data.arrays import as_column
from trueerror.data.column import Column
from trueerror.data.rows import Array
from trueerror.data.table import Table
from trueerror.errors import InputError, listed
from trueerror.models import overlaps
from trueerror.models.design import (
    Design,
    as_names,
    complete_rows,
    count_rows,
    feature_positions,
    find_roles,
    make_design,
    narrowed,
    table_of,
)
from trueerror.models.features import feature_table
from trueerror.models.giveaways import giveaways
from trueerror.models.overlaps import Parts
from trueerror.results.finding import Finding
from trueerror.results.models import LEAKS, Part, SplitCheck
from trueerror.results.records import DataInfo

_LEAK_WORDS = {
    "shared-rows": "the same rows on two sides",
    "shared-groups": "the same groups on two sides",
    "repeated-ids": "the same ids on two sides",
    "time-overlap": "parts that overlap in time",
    "target-leak": "features that give the target away",
    "already-fitted": "models that were trained beforehand",
    "split-changed": "files that changed since the split",
}


def check_split(
    train: Any,
    test: Any,
    *,
    validation: Any = None,
    data: Any = None,
    target: Any = None,
    groups: Any = None,
    time: Any = None,
    drop: Any = None,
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
    roles = find_roles(data, table, target, groups, time)
    complete_rows(roles, None)
    design = make_design(roles, task=task)
    features, others = (features_of(data, table, roles.taken, names) for names in (drop, None))
    findings += inspect(features, others, design, parts, strict=True)
    return SplitCheck(
        summary=leak_sentence(findings, design),
        parts=describe_parts(design, parts),
        findings=tuple(findings),
        data=data_info(design),
    )


def features_of(
    data: Any, table: Table | None, taken: frozenset[str], drop: Any, kept: Array | None = None
) -> Table | None:
    if table is None and as_names(drop):
        raise InputError("drop= names columns, but the data have no named columns. Pass a frame.")
    found = (
        feature_table(data)
        if table is None
        else narrowed(table, feature_positions(table, taken, as_names(drop)))
    )
    return found if found is None or kept is None else found.take(kept)


def inspect(
    features: Table | None, others: Table | None, design: Design, parts: Parts, *, strict: bool = False
) -> Iterator[Finding]:
    """``others`` has the dropped columns too: rows of one patient are alike whether or not a model sees the id."""
    nothing = Table((), design.rows, lambda _: Column("", None))
    features, others = (nothing if table is None else table for table in (features, others))
    yield from features.findings
    # No score is computed here, so the positive class does not matter.
    yield from (finding for finding in design.findings if finding.code != "positive-assumed")
    yield from overlaps.shared_rows(features, design, parts, strict=strict)
    yield from overlaps.shared_groups(design, parts)
    yield from overlaps.time_overlap(design, parts)
    yield from overlaps.unused_roles(others, design, parts)
    yield from giveaways(features, design)
    yield from overlaps.uneven_classes(design, parts)


def leaks_in_words(findings: Sequence[Finding]) -> str:
    codes = {finding.code for finding in findings if finding.severity == "warning"}
    return "; ".join(_LEAK_WORDS[code] for code in LEAKS if code in codes)


def leak_sentence(findings: list[Finding], design: Design) -> str:
    if found := leaks_in_words(findings):
        return f"The split leaks: {found}."
    roles = {"the target": design.target, "groups": design.groups, "time": design.time}
    unchecked = ", ".join(name for name, given in roles.items() if given is None)
    return "No leak was found." + (f" Not given, and so not checked: {unchecked}." if unchecked else "")


def describe_parts(design: Design, parts: Parts) -> tuple[Part, ...]:
    def describe(name: str, rows: Array) -> Part:
        part = Part(name, len(rows))
        if design.groups is not None:
            part = replace(part, groups=len(np.unique(design.groups.codes[rows])))
        if design.strata is not None:
            counts = np.bincount(design.strata[rows], minlength=len(design.classes)).tolist()
            part = replace(part, classes=dict(zip(design.classes, counts, strict=True)))
        elif design.truth is not None:
            part = replace(part, mean=float(design.truth[rows].mean()))
        first, last = (None, None) if design.time is None else design.span(rows)
        return replace(part, first=first, last=last)

    return tuple(describe(name, rows) for name, rows in parts.items())


def data_info(design: Design) -> DataInfo | None:
    if design.schema is None or design.target is None:
        return None
    groups = design.groups
    return DataInfo(
        task=design.schema.task,
        rows=design.rows,
        groups=None if groups is None else groups.count,
        classes=design.classes,
        truth_name=design.target.name,
        groups_name=None if groups is None else groups.name,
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
            Finding("columns-differ", "note", f"Not in every part, and so not checked: {listed(others)}.")
        )
    starts = np.cumsum([0, *map(len, tables)])
    return whole, {name: np.arange(starts[i], starts[i + 1]) for i, name in enumerate(given)}, findings


def _joined(name: str, parts: list[str], tables: list[Table]) -> Column:
    import polars as pl

    columns, starts = [table.column(name) for table in tables], np.cumsum([0, *map(len, tables)])

    def where(row: int) -> str:
        place = int(np.searchsorted(starts, row, side="right")) - 1
        own = columns[place].where(row - int(starts[place]))
        return own if " of " in own else f"{own} of {parts[place]}"

    if any(column.is_text for column in columns):
        return replace(columns[0], values=pl.concat([column.text() for column in columns]), where=where)
    return replace(as_column(np.concatenate([column.values for column in columns]), name, name), where=where)
