"""Set rows aside for validation and for the test."""

from __future__ import annotations

import hashlib
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from trueerror.data.fingerprint import fingerprint
from trueerror.errors import InputError
from trueerror.io.table import Table
from trueerror.models.inputs.features import features_of
from trueerror.models.inputs.roles import complete_rows, find_roles, table_of
from trueerror.models.inputs.split_basis import SplitBasis, make_basis
from trueerror.models.leakage.split_checks import data_info, describe_parts, inspect, leak_sentence
from trueerror.models.splitting.assign import (
    assign_groups,
    assign_rows,
    cut_periods,
    periods_of,
    reach_every_part,
)
from trueerror.results.digits import counted, percent
from trueerror.results.finding import Finding
from trueerror.results.splits import Split
from trueerror.scoring.options import Options
from trueerror.stats.arrays import Array
from trueerror.tasks.registry import task_named
from trueerror.typing import ColumnLike, ColumnNames, FeaturesLike
from trueerror.wording import aside, listed, option

SIZES = (0.6, 0.2, 0.2)
_NAMES = ("train", "validation", "test")
_LEFT_OUT = 3


def split(
    data: FeaturesLike,
    *,
    target: ColumnLike | None = None,
    groups: ColumnLike | None = None,
    time: ColumnLike | None = None,
    sizes: Sequence[float] = SIZES,
    stratify: bool = True,
    drop: ColumnNames | None = None,
    task: str | None = None,
    missing: str = "error",
    random_state: int = 0,
) -> Split:
    """Split rows into training, validation and test parts, and check the parts for leaks.

    Args:
        data: A frame, an array or a path.
        target: The column to predict, by name or as values. Its classes are kept in balance.
        groups: The independent unit of each row, such as a patient. Each stays in one part.
        time: When each row happened. The earliest rows train, the latest test, and no cut falls inside one time.
        sizes: Three shares or percentages, or two, which leave the validation part empty.
        stratify: False splits the rows without regard to their classes.
        drop: Columns that no model will see, which the leak check passes over.
        task: ``"binary"``, ``"multiclass"`` or ``"regression"``, where the target leaves a doubt.
        missing: ``"drop"`` puts rows that lack their target, group or time in no part, and says how many.
        random_state: The seed.

    >>> parts = split({"dose": range(100), "sick": [0, 0, 0, 1] * 25}, target="sick")
    >>> len(parts.train), len(parts.validation), len(parts.test)
    (60, 20, 20)
    >>> parts.parts[2].classes
    {'0': 15, '1': 5}
    """
    shares, seed = checked_shares(sizes), Options.checked(0.95, random_state=random_state).random_state
    if not isinstance(stratify, bool | np.bool_):
        raise InputError("stratify= should be True or False. Give the classes to balance as target=.")
    table = table_of(data)
    roles = find_roles(data, table, target, groups, time, task)
    kept, findings = complete_rows(roles, missing)
    features, others = (features_of(data, table, roles.taken, names, kept) for names in (drop, None))
    result = make_split(
        make_basis(roles, kept, task=task), features, others, shares, seed, stratify=bool(stratify)
    )
    return over_all_rows(result, kept, roles.rows, findings)


def checked_shares(sizes: Any) -> Array:
    """Three shares that sum to 1, of which the middle one may be 0."""
    try:
        shares = np.array(sizes, dtype=float)
    except (TypeError, ValueError):
        shares = np.empty(0)
    if shares.shape == (2,):
        shares = np.insert(shares, 1, 0.0)
    whole = shares.shape == (3,) and (abs(shares.sum() - 1) < 0.011 or abs(shares.sum() - 100) < 1.1)
    if not whole or shares[1] < 0 or min(shares[0], shares[2]) <= 0:
        raise InputError(
            f"{option('sizes')} should be two or three positive shares that add up to 1 or to 100, such as "
            f"0.6, 0.2, 0.2 or 80, 20, not {sizes!r}."
        )
    return shares / shares.sum()


def make_split(
    basis: SplitBasis,
    features: Table | None,
    others: Table | None,
    shares: Array,
    seed: int,
    *,
    stratify: bool = True,
) -> Split:
    used = np.flatnonzero(shares)
    marks = used[assign_parts(basis, shares[used], seed, stratify=stratify)].astype(np.uint8)
    parts = {_NAMES[mark]: np.flatnonzero(marks == mark) for mark in used}
    findings = [*inspect(features, others, basis, parts), *_uneven_sizes(basis, parts, shares[used])]
    how = _how(basis, stratify)
    held = ", ".join(f"{len(rows):,} {name}" for name, rows in parts.items())
    columns = {"target": basis.target, "time": basis.time}
    return Split(
        summary=f"Split {counted(basis.rows, 'row')} {how}: {held}.\n{leak_sentence(findings, basis)}",
        parts=describe_parts(basis, parts),
        findings=tuple(findings),
        data=data_info(basis),
        fingerprint=_fingerprint(basis, marks),
        assignment=(marks + ord("0")).tobytes().decode(),
        settings={
            "split": f"split {how}",
            "sizes": shares[used].round(10).tolist(),
            "stratify": stratify,
            **{role: column.name if column and column.named else None for role, column in columns.items()},
            "groups": [column.name for column in basis.group_columns if column.named],
            "random_state": seed,
        },
    )


def over_all_rows(result: Split, kept: Array | None, rows: int, findings: list[Finding]) -> Split:
    """A split of the rows that were kept, with positions in the data as given."""
    if kept is None:
        return result
    marks = np.full(rows, ord("0") + _LEFT_OUT, np.uint8)
    marks[kept] = np.frombuffer(result.assignment.encode(), np.uint8)
    return replace(result, assignment=marks.tobytes().decode(), findings=(*findings, *result.findings))


def assign_parts(basis: SplitBasis, shares: Array, seed: int, *, stratify: bool = True) -> Array:
    """Each row's place among the shares."""
    count, rng = len(shares), np.random.default_rng(seed)
    if basis.units < count:
        named = "" if basis.groups is None else f" ({basis.groups.name})"
        two = f", or give two shares in {option('sizes')}"
        raise InputError(
            f"There {'is' if basis.units == 1 else 'are'} only {counted(basis.units, basis.unit)}{named}, too "
            f"few for {count} parts. Collect more {basis.unit}s{two if basis.units == 2 else ''}."
        )
    if basis.time is not None:
        return cut_periods(periods_of(basis, count), shares)
    strata = basis.strata if stratify else None
    if strata is not None:
        refuse_rare_classes(basis, count, f"{count} parts")
    if basis.groups is not None:
        return assign_groups(basis.groups, strata, shares, rng, polish=True)
    parts = assign_rows(basis.rows, strata, shares, rng)
    if strata is not None:
        reach_every_part(parts, strata, count, rng)
    return parts


def refuse_rare_classes(basis: SplitBasis, needed: int, purpose: str) -> None:
    units = basis.class_units()
    if (rare := np.flatnonzero((units > 0) & (units < needed))).size:
        others = f" So are {rare.size - 1:,} more of the {len(units):,} classes." if rare.size > 1 else ""
        is_number = basis.target is not None and basis.target.kind != "words" and len(units) > 2
        amounts = f" If the target is an amount, set {option('task')} to 'regression'." if is_number else ""
        raise InputError(
            f"Class {listed([basis.classes[rare[0]]])} is in only {counted(int(units[rare[0]]), basis.unit)}, too "
            f"few to split into {purpose}.{others} Merge it with another class, leave it out, or collect more."
            f"{amounts}"
        )


def _how(basis: SplitBasis, stratify: bool) -> str:
    if basis.time is not None:
        return f"by time{aside(basis.time.name)}" + (", with groups whole" if basis.groups else "")
    how = "at random" if basis.groups is None else f"by group{aside(basis.groups.name)}"
    return f"{how}, balancing the classes" if stratify and basis.classes else how


def _uneven_sizes(basis: SplitBasis, parts: dict[str, Array], shares: Array) -> list[Finding]:
    actual = np.array([len(rows) for rows in parts.values()]) / basis.rows
    if np.abs(actual - shares).max() <= 0.05 + 1 / basis.rows:
        return []
    message = (
        f"the parts hold {', '.join(map(percent, actual))} of the rows rather than {', '.join(map(percent, shares))}, "
        f"since each {'group' if basis.groups else 'time'} stays whole."
    )
    return [Finding("uneven-sizes", "note", message)]


def _fingerprint(basis: SplitBasis, marks: Array) -> str:
    """The same for the same rows in the same parts, whatever the data were stored in."""
    digest = hashlib.sha256(marks.tobytes())
    if basis.target is not None and basis.schema is not None:
        digest.update(fingerprint(task_named(basis.schema.task).truth_hashes(basis.target), None).encode())
    for codes in (basis.group_codes, basis.moments):
        digest.update(b"|" if codes is None else codes.astype("<i8").tobytes())
    return digest.hexdigest()[:16]
