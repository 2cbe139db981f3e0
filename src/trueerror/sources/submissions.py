"""Line up files of predictions with the truth, and with each other."""

from __future__ import annotations

import re
import shlex
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from trueerror.data.repeats import is_id_name
from trueerror.data.usual_names import usual_columns
from trueerror.errors import InputError
from trueerror.io.column import Column
from trueerror.io.formats.files import STANDARD_INPUT
from trueerror.io.join import align, differing_rows, end_to_end
from trueerror.io.table import Table, plain_name
from trueerror.results.finding import Finding
from trueerror.sources.samples import aligned_samples
from trueerror.wording import option


def line_up(
    tables: Sequence[Table],
    id_name: str | None,
    used: Sequence[str],
    groups: Sequence[str],
    *,
    grades: Sequence[str] = (),
    may_lack: Sequence[str] | None = None,
) -> tuple[list[Table], str | None, list[Finding]]:
    """The tables in the first one's row order, and the id column that they were joined on, if any.

    ``used`` names the columns that have another role, and so are not ids. With ``grades``, an id may repeat.
    With ``may_lack``, a later table may lack ids. Those of its columns that it names are then empty there.
    """
    base, findings = tables[0], []
    if id_name is None:
        if (id_name := obvious_id(tables, used, groups)) is None:
            return list(tables), None, [_pair_by_position(tables, _shared_names(tables, used))]
        message = f"joined the files on column {id_name!r}. Name another with {option('ids')}."
        findings.append(Finding("columns-assumed", "note", message))
    if grades and (aligned := aligned_samples(tables, id_name, grades)):
        return aligned, id_name, findings
    others = tables[1:] if may_lack is None else [_padded(base, t, id_name, may_lack) for t in tables[1:]]
    return [base, *(align(base, table, id_name) for table in others)], id_name, findings


def _padded(base: Table, table: Table, id_name: str, outputs: Sequence[str]) -> Table:
    """With a row for each id of ``base`` that it lacks. What the two share, but for outputs, is taken from there."""
    import polars as pl

    both = end_to_end([base.column(id_name), table.column(id_name)])
    if both.missing() is not None:
        return table
    rows = np.flatnonzero(~np.isin(both.ids.codes[: len(base)], both.ids.codes[len(base) :]))
    if not len(rows):
        return table
    own = {plain_name(name) for pattern in outputs for name in table.matching(pattern)}

    def fetch(position: int) -> Column:
        column = table.column_at(position)
        is_shared = column.name in base and plain_name(column.name) not in own
        if is_shared and (outputs or plain_name(column.name) == plain_name(id_name)):
            return end_to_end([column, base.column(column.name, lists=True).take(rows)])
        empty = pl.Series([None] * len(rows), dtype=column.text().dtype)
        return end_to_end([column, replace(base.column(id_name).take(rows), values=empty)])

    return Table(table.names, len(table) + len(rows), fetch, table.source, table.findings)


def _shared_names(tables: Sequence[Table], used: Sequence[str]) -> list[str]:
    base, roles = tables[0], {plain_name(name) for name in used}
    shared = [n for n in base.names if plain_name(n) not in roles and all(n in table for table in tables)]
    # Without headers, the first column of one file has nothing to do with the first of another.
    return [] if shared and base.column_at(0).is_numbered else shared


def obvious_id(tables: Sequence[Table], used: Sequence[str], groups: Sequence[str]) -> str | None:
    base, shared = tables[0], _shared_names(tables, used)
    usual = [name for name in usual_columns(base, "ids") if name in shared]
    for name in [*usual, *filter(is_id_name, shared)]:
        if _is_unique(base.column(name, lists=True)):
            return name
    # A column named "id" that repeats is still taken, so that the join says what is wrong with it.
    return next((name for name in usual if plain_name(name) not in map(plain_name, groups)), None)


def _is_unique(column: Column) -> bool:
    return not column.holds_lists and column.missing() is None and len(column.ids.distinct) == len(column)


def _pair_by_position(tables: Sequence[Table], shared: list[str]) -> Finding:
    base = tables[0]
    for table in tables[1:]:
        if len(table) != len(base):
            raise InputError(
                f"{base.source} has {len(base):,} rows, but {table.source} has {len(table):,}, so they "
                f"cannot be paired by position. Give them a column of ids, and name it with {option('ids')}."
            )
    for name in shared[:10]:
        ours = base.column(name, lists=True)
        if _is_unique(ours) or (is_id_name(name) and not ours.holds_lists):
            for table in tables[1:]:
                _refuse_reordered(ours, table.column(name, lists=True), table)
    message = (
        "paired the files' rows by position, as they share no column of ids. "
        f"If their order may differ, add one and name it with {option('ids')}."
    )
    return Finding("paired-by-position", "note", message)


def _refuse_reordered(ours: Column, theirs: Column, table: Table) -> None:
    if not ours.text().equals(theirs.text()) and ours.text().sort().equals(theirs.text().sort()):
        raise InputError(
            f"{ours.title} has the same values in another order in {table.source}, so the rows cannot be paired by "
            f"position. If it identifies a row, join on it: --id {shlex.quote(ours.name)}. Otherwise add a column of "
            "ids."
        )


def agreed_column(tables: Sequence[Table], name: str) -> Column:
    """A column from the first of the lined-up tables that has it. Any other that has it must agree."""
    first, *others = [table.column(name) for table in tables if name in table] or [tables[0].column(name)]
    for other in others:
        if not first.text().equals(other.text()) and len(rows := differing_rows(first, other)):
            raise InputError(
                f"The files disagree about column {name!r} in {len(rows):,} of {len(first):,} rows, first "
                f"{first.cite(rows[0])} against {other.cite(rows[0])}. Models can be compared only on the "
                "same rows: check the ids, or give one version in --truth-file."
            )
    return first


def model_names(paths: Sequence[str]) -> list[str]:
    """Each file's stem, or as much of its path as tells it from the others."""
    files = [Path("stdin" if path == STANDARD_INPUT else path).absolute() for path in paths]
    stems = [Path(re.sub(r"(?i)\.(?:gz|bz2|xz)$", "", file.name)).stem for file in files]
    names = list(stems)
    for depth in range(1, max(len(file.parts) for file in files)):
        counts = Counter(names)
        for i in [i for i, name in enumerate(names) if counts[name] > 1]:
            names[i] = "/".join([*files[i].parts[-1 - depth : -1], stems[i]])
    counts = Counter(names)
    return [name if counts[name] == 1 else path for name, path in zip(names, paths, strict=True)]
