"""Folds that carry their groups or their time, so that nothing has to pass them on."""

from __future__ import annotations

import warnings
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, ClassVar

import numpy as np
from sklearn.model_selection import (
    BaseCrossValidator,
    RepeatedKFold,
    RepeatedStratifiedKFold,
    TimeSeriesSplit,
)

from trueerror.errors import InputError
from trueerror.io.arrays import as_column
from trueerror.io.column import Column
from trueerror.io.table import Table
from trueerror.models.inputs.roles import SplitRoles, are_names, complete_rows, find_roles, table_of
from trueerror.models.inputs.split_basis import SplitBasis, make_basis
from trueerror.models.splitting.assign import assign_groups, cut_periods, periods_of
from trueerror.results.digits import counted
from trueerror.scoring.options import Options
from trueerror.stats.arrays import Array
from trueerror.tasks.detect import MOST_WHOLE_CLASSES
from trueerror.tasks.registry import CLASSIFICATION
from trueerror.typing import ColumnLike, FeaturesLike
from trueerror.wording import option

MOST_FOLDS = 10
ROWS_A_FOLD = 30

# The rows to fit on, and the rows to score.
Sides = tuple[Array, Array]


class Folds(BaseCrossValidator):  # type: ignore[misc]
    """A scikit-learn splitter: balanced in its classes, by whole groups, or forward in time.

    It works as ``cv=`` in ``GridSearchCV`` and the like, with no metadata routing.

    Args:
        k: The number of folds. ``"auto"`` is a fold for each 30 rows, from 2 to 10, or fewer where the groups
            or times are fewer. ``"groups"`` leaves one group out at a time.
        repeats: How many times to shuffle the rows into new folds.
        groups: The independent unit of each row, or the name of that column in ``X``.
        time: When each row happened, or the name of that column. Each fold is fitted on all that came before it.
        gap: How many distinct times before each fold to keep out of its training rows. Use the forecast's horizon
            less one, where a truth is known only that much later.
        random_state: The seed.

    >>> patients = np.repeat(np.arange(20), 5)
    >>> folds = Folds(groups=patients)
    >>> folds.get_n_splits()
    3
    >>> any(set(patients[fit]) & set(patients[held]) for fit, held in folds.split(patients))
    False
    """

    # Where metadata routing is on, groups that are passed to a search reach split().
    __metadata_request__split: ClassVar = {"groups": True}

    def __init__(
        self,
        k: int | str = "auto",
        *,
        repeats: int = 1,
        groups: ColumnLike | None = None,
        time: ColumnLike | None = None,
        gap: int = 0,
        random_state: int = 0,
    ) -> None:
        if not (
            k in ("auto", "groups") if isinstance(k, str) else isinstance(k, int | np.integer) and k >= 2
        ):
            raise InputError(
                f"The number of folds should be a whole number from 2 up, 'auto' or 'groups', not {k!r}."
            )
        if not isinstance(repeats, int | np.integer) or repeats < 1:
            raise InputError(f"repeats= should be a whole number from 1 up, not {repeats!r}.")
        if not isinstance(gap, int | np.integer) or gap < 0:
            raise InputError(f"gap= should be a whole number of time steps from 0 up, not {gap!r}.")
        self.k: int | str = k
        self.gap: int = gap
        self.repeats: int = repeats
        self.groups: Any = groups
        self.time: Any = time
        self.random_state: int = Options.checked(0.95, random_state=random_state).random_state

    def __repr__(self) -> str:
        roles = {"groups": self.groups, "time": self.time}
        carried = "".join(
            f", {name}={repr(value) if isinstance(value, str) else '...'}"
            for name, value in roles.items()
            if value is not None
        )
        return f"Folds({self.k!r}, repeats={self.repeats}{carried}{f', gap={self.gap}' if self.gap else ''})"

    def split(
        self, X: FeaturesLike, y: ColumnLike | None = None, groups: ColumnLike | None = None
    ) -> Iterator[Sides]:
        """The positions of the rows to fit on and to score, for each fold.

        Args:
            X: The features, or anything else with a line for each row.
            y: The target. Its classes, if it has any, are kept in balance.
            groups: The independent unit of each row, unless these folds carry it.

        >>> [held.tolist() for _, held in Folds(2, time=range(6)).split(np.zeros(6))]
        [[2, 3], [4, 5]]
        """
        basis = self._basis(X, y, groups)
        if self.k == "auto" and basis.rows < 2 * ROWS_A_FOLD:
            warnings.warn(too_few_rows(basis.rows), UserWarning, stacklevel=2)
        return iter(make_folds(basis, count_folds(self.k, basis), self.repeats, self.random_state, self.gap))

    def get_n_splits(
        self, X: FeaturesLike | None = None, y: ColumnLike | None = None, groups: ColumnLike | None = None
    ) -> int:
        """The number of folds in all the repeats.

        Args:
            X: The features. Needed only where the number of folds depends on the data.
            y: The target, whose length serves in the place of ``X``.
            groups: The independent unit of each row, unless these folds carry it.

        >>> Folds(repeats=2).get_n_splits(np.zeros(200))
        12
        """
        if not isinstance(self.k, str):
            return int(self.k * self.repeats)
        columns = (y, self.groups, groups, self.time)
        X = next((c for c in (X, *columns) if c is not None and not isinstance(c, str)), None)
        if X is None:
            raise InputError(f"The number of folds of {self!r} depends on the data. Pass X.")
        return count_folds(self.k, self._basis(X, None, groups)) * self.repeats

    def _basis(self, X: Any, y: Any, groups: Any) -> SplitBasis:
        table = table_of(X)
        roles = with_roles_of(self, find_roles(X, table, _classes_in(y), groups, None), X, table)
        complete_rows(roles, None)
        return make_basis(roles, implied=(CLASSIFICATION.name,))


def count_folds(k: int | str, basis: SplitBasis) -> int:
    if k == "groups":
        if basis.groups is None or basis.time is not None:
            raise InputError(f"Leaving one group out needs {option('groups')}, and no {option('time')}.")
        return basis.groups.count
    return max(2, min(basis.rows // ROWS_A_FOLD, most_folds(basis))) if k == "auto" else int(k)


def too_few_rows(rows: int) -> str:
    return (
        f"{counted(rows, 'row')} are too few for two folds of {ROWS_A_FOLD}, so there are 2 folds, and each model "
        "learns from half the rows. Name more folds, or collect more rows."
    )


def _classes_in(y: Any) -> Column | None:
    """The target where it holds classes. Anything else, such as several outputs, needs no balance."""
    try:
        column = None if y is None else as_column(y, "y")
        if column is None or column.missing() is not None or column.kind == "fractional":
            return None
    except InputError:
        return None
    counts = np.bincount(column.coded.codes)
    is_amount = column.kind == "whole" and len(counts) > MOST_WHOLE_CLASSES and counts.min() < 3
    return None if is_amount or counts.max() < 2 else column


def most_folds(basis: SplitBasis) -> int:
    """Ten, or as many as the groups or the times allow."""
    if basis.time is not None:
        return min(MOST_FOLDS, int(periods_of(basis, 3).max()))
    return min(MOST_FOLDS, basis.units)


def make_folds(basis: SplitBasis, k: int, repeats: int, seed: int, gap: int = 0) -> list[Sides]:
    if gap and basis.time is None:
        raise InputError(
            f"gap= is for folds that go forward in time. Give {option('time')}, or leave it out."
        )
    if basis.units < max(k, 2):
        named = "" if basis.groups is None else f" ({basis.groups.name})"
        advice = (
            f"Ask for at most {basis.units} folds." if basis.units > 1 else f"Collect more {basis.unit}s."
        )
        raise InputError(
            f"Cannot make {max(k, 2)} folds from {counted(basis.units, basis.unit)}{named}. {advice}"
        )
    if repeats > 1 and (basis.time is not None or k == basis.units):
        fixed = "Folds forward in time" if basis.time is not None else f"Folds of one {basis.unit} each"
        raise InputError(f"{fixed} are the same each time, so repeats add nothing. Leave repeats= out.")
    if basis.time is not None:
        return _forward(basis, k, gap)
    if basis.groups is not None:
        rng, shares = np.random.default_rng(seed), np.full(k, 1 / k)
        assignments = [assign_groups(basis.groups, basis.strata, shares, rng) for _ in range(repeats)]
        return [
            (np.flatnonzero(f != fold), np.flatnonzero(f == fold)) for f in assignments for fold in range(k)
        ]
    stratified = basis.strata is not None and basis.class_units().max() >= k
    kind = RepeatedStratifiedKFold if stratified else RepeatedKFold
    splitter = kind(n_splits=k, n_repeats=repeats, random_state=seed % 2**32)
    return list(splitter.split(np.empty(basis.rows), basis.strata))


def _forward(basis: SplitBasis, k: int, gap: int) -> list[Sides]:
    """Equal folds at the end, and the remainder in the first training rows, as in TimeSeriesSplit."""
    shares = np.full(k + 1, basis.rows // (k + 1) / basis.rows)
    shares[0] = 1 - shares[1:].sum()
    blocks = cut_periods(periods_of(basis, k + 1), shares)
    assert basis.moments is not None
    # A model that keeps state from row to row gets its rows in order of time.
    order = np.argsort(basis.moments, kind="stable")
    blocks, steps = blocks[order], np.unique(basis.moments[order], return_inverse=True)[1]
    starts = steps[blocks.searchsorted(np.arange(1, k + 1))]
    if gap >= starts[0]:
        raise InputError(
            f"gap={gap} leaves the first fold nothing to train on, since only {counted(int(starts[0]), 'time step')} "
            "come before it. Ask for a smaller gap or fewer folds."
        )
    return [(order[steps < start - gap], order[blocks == fold]) for fold, start in enumerate(starts, 1)]


def with_roles_of(cv: Any, roles: SplitRoles, data: Any, table: Table | None) -> SplitRoles:
    """The roles of a call, with the groups and the time that its folds carry."""
    if isinstance(cv, TimeSeriesSplit) and roles.time is None:
        # It says that the rows are in order of time, which a test part must respect too.
        return replace(roles, time=as_column(np.arange(roles.rows), "time", "row order"))
    if not isinstance(cv, Folds):
        return roles
    for role, carried in (("groups", cv.groups), ("time", cv.time)):
        if hasattr(carried, "__len__") and not are_names(carried, roles.rows) and len(carried) != roles.rows:
            raise InputError(
                f"Folds carries the {role} of {counted(len(carried), 'row')}, but was given {roles.rows:,}. Where it "
                "gets only some rows, as in nested folds, name a column of X instead, or use "
                "te.tune(nested=True)."
            )
    own = find_roles(data, table, None, cv.groups, cv.time)
    _require_same(own, roles)
    time = roles.time if own.time is None else own.time
    return replace(roles, groups=own.groups or roles.groups, time=time, taken=roles.taken | own.taken)


def _require_same(own: SplitRoles, given: SplitRoles) -> None:
    """Folds can follow only one set of groups and one time, and the other must not be ignored."""
    if not (own.groups and given.groups) and (own.time is None or given.time is None):
        return
    ours, theirs = (make_basis(replace(roles, target=None)) for roles in (own, given))
    for role, a, b in (
        ("groups", ours.group_codes, theirs.group_codes),
        ("time", ours.moments, theirs.moments),
    ):
        if a is None or b is None:
            continue
        pairs = len(np.unique(a.astype(np.int64) * len(a) + b))
        if not (pairs == a.max() + 1 == b.max() + 1 if role == "groups" else np.array_equal(a, b)):
            raise InputError(
                f"{role}= differs from the {role} that Folds carries. Give it in one place only."
            )
