"""From ``cv=`` to the rows of every fold."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from numbers import Integral, Real
from typing import Any

import numpy as np

from trueerror.errors import InputError
from trueerror.models.inputs.split_basis import SplitBasis
from trueerror.models.leakage import overlaps
from trueerror.models.problem import Problem
from trueerror.models.splitting.folds import (
    ROWS_A_FOLD,
    Folds,
    Sides,
    count_folds,
    make_folds,
    most_folds,
    too_few_rows,
)
from trueerror.models.splitting.sites import BY_SITE, site_folds, site_names
from trueerror.models.splitting.splits import assign_parts, refuse_rare_classes
from trueerror.quiet import ignored_warnings
from trueerror.results.digits import counted
from trueerror.results.finding import Finding
from trueerror.results.model_records import Fold
from trueerror.results.splits import Split
from trueerror.stats.arrays import Array
from trueerror.stats.intervals.folds import Overlap
from trueerror.wording import aside, option

REPEATS = 3
HOLD_OUT = "holdout"
_HELD_OUT_SHARE = 0.25
_FEW_FOLDS = 5


@dataclass(frozen=True)
class FoldPlan:
    """The folds in order. ``repeats`` gives each one's repeat, within which no row is scored twice."""

    sides: list[Sides]
    repeats: list[int]
    words: str
    findings: tuple[Finding, ...] = ()
    # The rows that may be used, where a test part is kept from all of this.
    rows: Array | None = None
    # The name of each fold's site, where each is one.
    sites: tuple[str, ...] = ()

    @property
    def is_hold_out(self) -> bool:
        return len(self.sides) == 1

    @property
    def is_scored_pooled(self) -> bool:
        """Whether the predictions are scored as one test set is, and not by the mean over the folds."""
        return self.is_hold_out or bool(self.sites)

    @cached_property
    def first_repeat(self) -> FoldPlan:
        count = self.repeats.count(1)
        count = count if count > 1 else len(self.sides)
        return replace(self, sides=self.sides[:count], repeats=self.repeats[:count])

    @cached_property
    def overlap(self) -> Overlap:
        training, validation = np.array([[len(rows) for rows in sides] for sides in self.sides]).T
        return Overlap.of(training, validation, self.repeats[-1])

    def describe(self, basis: SplitBasis) -> Iterator[Fold]:
        for place, ((training, validation), repeat) in enumerate(zip(self.sides, self.repeats, strict=True)):
            label = self.sites[place] if self.sites else None
            if basis.time is not None:
                label = " to ".join(dict.fromkeys(basis.span(validation)))
            elif not self.sites and basis.groups is not None and np.ptp(basis.groups.codes[validation]) == 0:
                label = basis.group_of(validation[0])
            yield Fold(repeat, place - self.repeats.index(repeat) + 1, len(training), len(validation), label)


def make_plan(cv: Any, problem: Problem) -> FoldPlan:
    basis, seed = problem.design, problem.options.random_state
    if basis.sites is not None:
        return _by_site(cv, basis)
    if isinstance(cv, str) and (
        spelled := re.fullmatch(r"([0-9]{1,9})(?:x([0-9]{1,3}))?", cv.strip().lower())
    ):
        cv = Folds(int(spelled[1]), repeats=int(spelled[2] or 1), random_state=seed)
    elif isinstance(cv, Integral) or (isinstance(cv, str) and cv in ("auto", "groups")):
        cv = Folds(cv if isinstance(cv, str) else int(cv), random_state=seed)
    if cv is None:
        return own_folds(basis, *usual_folds(basis), seed)
    if isinstance(cv, Folds):
        plan = own_folds(basis, count_folds(cv.k, basis), cv.repeats, cv.random_state, cv.gap)
        few = cv.k == "auto" and basis.rows < 2 * ROWS_A_FOLD
        return (
            replace(plan, findings=(Finding("few-folds", "warning", too_few_rows(basis.rows)),))
            if few
            else plan
        )
    if isinstance(cv, Split):
        return _from_split(cv, basis)
    share = _HELD_OUT_SHARE if names_hold_out(cv) else cv
    if isinstance(share, str) and re.fullmatch(r"0?\.[0-9]+", share.strip()):
        share = float(share)
    if isinstance(share, Real) and 0 < float(share) < 1:
        held = assign_parts(basis, np.array([1 - float(share), float(share)]), seed) == 1
        return hold_out(np.flatnonzero(~held), np.flatnonzero(held))
    return _from_splitter(cv, problem)


def _by_site(cv: Any, basis: SplitBasis) -> FoldPlan:
    if cv is not None and not (isinstance(cv, str) and cv == BY_SITE):
        raise InputError(f"With {option('sites')} each fold is one site, so leave {option('cv')} out.")
    assert basis.sites is not None
    names = tuple(site_names(basis.sites))
    sides = site_folds(basis.sites.codes, len(names))
    words = f"{len(sides):,} folds of one site each"
    return FoldPlan(sides, [1] * len(sides), words, _crossings(sides, basis, "by site"), sites=names)


def names_hold_out(cv: Any) -> bool:
    return isinstance(cv, str) and cv.replace("-", "") == HOLD_OUT


def usual_folds(basis: SplitBasis) -> tuple[int, int]:
    """Ten folds three times, or fewer where the groups, the classes or the time force it."""
    k = min(most_folds(basis), basis.rows // 2)
    if basis.time is not None:
        return max(k, 2), 1
    if basis.classes:
        units = basis.class_units()
        k = min(k, int(units[units > 0].min()))
    return max(k, 2), 1 if k >= basis.units else REPEATS


def own_folds(basis: SplitBasis, k: int, repeats: int, seed: int, gap: int = 0) -> FoldPlan:
    if basis.classes and basis.time is None and basis.units > 1:
        refuse_rare_classes(basis, 2, "folds")
    # Folds that lack a class get a finding of their own.
    with ignored_warnings("The least populated class"):
        sides = make_folds(basis, k, repeats, seed, gap)
    words = f"{k:,} folds"
    if basis.time is not None:
        words += f" forward in time{aside(basis.time.name)}"
        words += f" with a gap of {counted(gap, 'step')}" if gap else ""
    elif basis.groups is not None:
        words += f" {'of one group each' if k == basis.units else 'by group'}{aside(basis.groups.name)}"
    # Where each group is a fold, no more can be made, and few-groups says what matters.
    message = (
        f"with only {k} folds the intervals are wide, and each model learns from far fewer rows than the final one. "
        "Ten folds are better, where the groups, the rarest class and the time allow them."
    )
    return FoldPlan(
        sides,
        np.repeat(np.arange(1, repeats + 1), k).tolist(),
        words + (f" repeated {repeats} times" if repeats > 1 else ""),
        (Finding("few-folds", "note", message),) if k < min(_FEW_FOLDS, basis.units) else (),
    )


def hold_out(training: Array, validation: Array) -> FoldPlan:
    return FoldPlan([(training, validation)], [1], f"a validation part of {counted(len(validation), 'row')}")


def _from_split(parts: Split, basis: SplitBasis) -> FoldPlan:
    if len(parts.assignment) != basis.rows:
        raise InputError(
            f"The split is of {counted(len(parts.assignment), 'row')}, but X has {basis.rows:,}. Pass all the rows "
            "that were split: the test part is left alone."
        )
    if not len(parts.validation):
        raise InputError(
            "The split has no validation part. Give it three sizes, or pass only its training rows."
        )
    plan = hold_out(parts.train, parts.validation)
    findings = _crossings(plan.sides, basis)
    if parts.parts[0].groups is not None and basis.groups is None:
        message = (
            "the split was made by group, but this call was given no groups, so its intervals take the rows as "
            "independent and are too narrow. Pass the same groups= here."
        )
        findings += (Finding("groups-not-given", "warning", message),)
    return replace(plan, rows=np.union1d(parts.train, parts.validation), findings=findings)


def _from_splitter(cv: Any, problem: Problem) -> FoldPlan:
    basis = problem.design
    if isinstance(cv, str) or not (hasattr(cv, "split") or isinstance(cv, Iterable)):
        raise InputError(
            f"{option('cv')} should be a number of folds, folds and repeats such as '10x3', 'groups', 'holdout', a "
            f"share to hold out, a split or a scikit-learn splitter, not {cv!r}."
        )
    if isinstance(cv, type):
        raise InputError(f"{option('cv')} is a class. Pass an instance, such as {cv.__name__}().")
    try:
        # Whether the groups were kept whole is checked below.
        with ignored_warnings("The groups parameter is ignored"):
            groups = None if basis.groups is None else basis.groups.codes
            given = list(cv.split(problem.X, problem.y, groups) if hasattr(cv, "split") else cv)
        every = np.arange(basis.rows)
        sides = [
            (every[np.asarray(training)], every[np.asarray(validation)]) for training, validation in given
        ]
    except (ValueError, TypeError, IndexError) as error:
        raise InputError(
            f"{option('cv')} gives no usable folds for these {basis.rows:,} rows: {error}"
        ) from error
    repeats = list(_repeats(sides, basis.rows))
    if not sides:
        raise InputError(f"{option('cv')} gives no folds. A generator of folds can be used only once.")
    words = counted(len(sides), "fold") + (
        f" from {type(cv).__name__}" if hasattr(cv, "split") else " as given"
    )
    used = np.zeros(basis.rows, dtype=bool)
    for training, validation in sides:
        used[training] = used[validation] = True
    # Rows that a list of folds leaves out may be a test part, so the final model leaves them out too.
    rows = None if used.all() or hasattr(cv, "split") else np.flatnonzero(used)
    return FoldPlan(sides, repeats, words, _crossings(sides, basis), rows)


def _repeats(sides: list[Sides], rows: int) -> Iterator[int]:
    """A new repeat starts where a row is scored again."""
    scored, repeat = np.zeros(rows, dtype=int), 1
    for number, (training, validation) in enumerate(sides, 1):
        if not len(training) or not len(validation) or np.isin(validation, training).any():
            raise InputError(
                f"Fold {number} of {option('cv')} has an empty side, or rows on both. Keep the sides apart."
            )
        repeat += bool((scored[validation] == repeat).any())
        scored[validation] = repeat
        yield repeat


def _crossings(sides: list[Sides], basis: SplitBasis, made: str = "from cv=") -> tuple[Finding, ...]:
    """The first fold that parts a group, and the first that sees the future."""
    folds = [{"training": training, "validation": validation} for training, validation in sides]
    firsts = (
        next((finding for parts in folds for finding in check(basis, parts)), None)
        for check in (overlaps.shared_groups, overlaps.time_overlap)
    )
    return tuple(replace(f, message=f"in the folds {made}, {f.message}") for f in firsts if f is not None)
