"""Put tables together: end to end as parts of one, or side by side by id."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate

import numpy as np

from trueerror.errors import InputError
from trueerror.io.column import Column
from trueerror.io.labels import PADDING, likeness
from trueerror.io.location import Location
from trueerror.io.table import Table, plain_name
from trueerror.results.finding import Finding
from trueerror.stats.arrays import Array
from trueerror.wording import listed


def stack(parts: Sequence[Table]) -> Table:
    """The rows of each part in turn. Columns are matched by name."""
    first = parts[0]
    if len(parts) == 1:
        return first
    names = [name for name in first.names if name]
    for part in parts[1:]:
        for one, other in ((first, part), (part, first)):
            if lacking := [name for name in one.names if name and name not in other]:
                raise InputError(
                    f"{other.source} lacks {listed(lacking)}, which {one.source} has. Files that are parts "
                    "of one table need the same columns. If they are different models, use compare."
                )

    def fetch(position: int) -> Column:
        nth = [plain_name(name) for name in names[: position + 1]].count(plain_name(names[position]))
        name = names[position] if names.count(names[position]) == 1 else f"{names[position]}#{nth}"
        return end_to_end([part.column(name, lists=True) for part in parts])

    source = f"{first.source} and {len(parts) - 1:,} more"
    findings = first_of_each([finding for part in parts for finding in part.findings])
    return Table(names, sum(map(len, parts)), fetch, source, findings)


def first_of_each(findings: Sequence[Finding]) -> tuple[Finding, ...]:
    """Every part may say the same thing, but rows that were skipped are each worth a line."""
    firsts: dict[object, Finding] = {}
    for finding in findings:
        firsts.setdefault(
            finding if finding.code == "not-data" else (finding.code, finding.severity), finding
        )
    return tuple(firsts.values())


def end_to_end(columns: Sequence[Column]) -> Column:
    import polars as pl

    starts = [0, *accumulate(map(len, columns))]

    def where(row: int) -> Location:
        part = bisect_right(starts, row) - 1
        return columns[part].where(row - starts[part])

    if not any(column.is_text for column in columns) and len({c.values.dtype.kind for c in columns}) == 1:
        return replace(columns[0], values=np.concatenate([column.values for column in columns]), where=where)
    if len({column.holds_lists for column in columns}) > 1:
        raise next(column for column in columns if column.holds_lists).not_single()
    values = pl.concat([column.text().rename("").to_frame() for column in columns], how="vertical_relaxed")
    return replace(columns[0], values=values.to_series().rechunk(), where=where)


def align(base: Table, other: Table, id_name: str) -> Table:
    """``other`` with its rows in the order of ``base``. Each id has to be in both, once."""
    ours, theirs = base.column(id_name), other.column(id_name)
    if (rows := _exact_rows(ours, theirs)) is not None:
        return other.take(rows)
    for column in (ours, theirs):
        if (absent := column.missing()) is not None:
            raise InputError(
                f"{column.title} has no id in {np.count_nonzero(absent):,} of {len(column):,} rows, first in "
                f"{column.where(int(absent.argmax()))}. Rows are joined by id, so give each one."
            )
    codes, distinct = end_to_end([ours, theirs]).ids
    our_codes, their_codes = codes[: len(ours)], codes[len(ours) :]
    in_ours, in_theirs = (np.bincount(side, minlength=len(distinct)) for side in (our_codes, their_codes))
    _refuse_repeats(base, ours, our_codes, in_ours)
    _refuse_repeats(other, theirs, their_codes, in_theirs)
    missing, extra = np.flatnonzero(in_theirs[our_codes] == 0), np.flatnonzero(in_ours[their_codes] == 0)
    problems = []
    if len(missing):
        problems.append(
            f"lacks {len(missing):,} of the {len(ours):,} ids in {base.source}: {_ids(ours, missing)}"
        )
    if len(extra):
        problems.append(f"has ids that are not in {base.source}: {_ids(theirs, extra)}")
    if problems:
        raise InputError(
            f"{other.source} {'; and it '.join(problems)}. Both files need the same ids in column "
            f"{id_name!r}, spelled alike, since scoring only the rows that match could flatter a model."
        )
    row_of = np.empty(len(distinct), dtype=np.intp)
    row_of[their_codes] = np.arange(len(theirs))
    return other.take(row_of[our_codes])


def _exact_rows(ours: Column, theirs: Column) -> Array | None:
    """The quick way, where both sides spell every id alike. A hash join spares sorting the text."""
    import polars as pl

    if len(ours) != len(theirs):
        return None
    if all(not own.is_text and own.values.dtype.kind == "i" for own in (ours, theirs)):
        left, right = (pl.DataFrame({"id": own.values}).cast(pl.Int64) for own in (ours, theirs))
    else:
        left, right = (column.text().str.strip_chars(PADDING).to_frame("id") for column in (ours, theirs))
        # Ids that have other spellings, or that may stand for none, take the careful way.
        if left["id"].str.contains(r"^[^0-9]{0,7}$|[.,]00?$|[^ -~]|^#").any():
            return None
    ids = left["id"]
    if ids.null_count() or ids.n_unique() < len(ids):
        return None
    rows = left.join(right.with_row_index("row"), on="id", how="left", maintain_order="left")["row"]
    return None if rows.null_count() or len(rows) != len(ids) else rows.to_numpy()


def _refuse_repeats(table: Table, ids: Column, codes: Array, counts: Array) -> None:
    if counts.max() > 1:
        repeated = np.flatnonzero(counts[codes] > 1)
        firsts = np.sort(repeated[np.unique(codes[repeated], return_index=True)[1]])
        one, two = np.flatnonzero(codes == codes[firsts[0]])[:2].tolist()
        raise InputError(
            f"{table.source} repeats ids in column {ids.name!r}: {_ids(ids, firsts)}. The first is in "
            f"{ids.where(one)} and again in {ids.where(two)}. Rows are joined by id, so keep one row for "
            "each."
        )


def _ids(column: Column, rows: Array) -> str:
    shown = column.take(rows[:5]).text().to_list()
    return listed([*shown, *[""] * (len(rows) - len(shown))])


def differing_rows(one: Column, other: Column) -> Array:
    """Where two columns in one row order hold different values, however each is spelled."""
    both = end_to_end([one, other])
    absent = both.missing()
    present = np.arange(len(both)) if absent is None else np.flatnonzero(~absent)
    values = np.full(len(both), np.nan)
    if len(present):
        both = both if absent is None else both.take(present)
        if both.kind == "fractional":
            # Each file may have its own decimal mark.
            sides = (
                one.take(present[present < len(one)]),
                other.take(present[present >= len(one)] - len(one)),
            )
            values[present] = np.concatenate([side.numbers() for side in sides if len(side)])
        else:
            codes, names, _ = both.labels(most=len(both))
            code_of: dict[str, int] = {}
            values[present] = np.array([code_of.setdefault(likeness(n), len(code_of)) for n in names])[codes]
    # Single precision, as in many Parquet files, keeps seven digits.
    slack = 2e-7 if len(present) and both.kind == "fractional" else 0
    return np.flatnonzero(
        ~np.isclose(values[: len(one)], values[len(one) :], rtol=slack, atol=0, equal_nan=True)
    )
