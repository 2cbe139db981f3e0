"""What the parts of a split, or the two sides of a fold, have in common and should not."""

from __future__ import annotations

import re
import shlex
from collections.abc import Iterator, Mapping
from itertools import chain, combinations

import numpy as np

from trueerror.data.fingerprint import scrambled
from trueerror.data.repeats import is_id_name
from trueerror.io.column import array_row
from trueerror.io.table import Table, plain_name
from trueerror.models.inputs.features import columns_of, comparable, is_kind, narrowed
from trueerror.models.inputs.split_basis import SplitBasis
from trueerror.results.digits import counted, percent
from trueerror.results.finding import Finding
from trueerror.stats.arrays import Array
from trueerror.wording import joined, listed, option

# Each part's rows by its name, in the order in which they are used.
Parts = Mapping[str, Array]

_PLACE = re.compile(
    "(?:hospital|site|clinic|cent(?:er|re)|school|store|device|machine|batch|lab)(?:name|code|no)?"
)
_FEWEST_UNITS = 5
# The share of a part's rows that would have to change class for it to match the training part.
_UNEVEN = 0.1


def shared_groups(basis: SplitBasis, parts: Parts) -> Iterator[Finding]:
    if basis.groups is None:
        return
    for (first, earlier), (second, later) in combinations(parts.items(), 2):
        codes = basis.groups.codes
        if (seen := later[np.isin(codes[later], codes[earlier])]).size:
            message = (
                f"{first} and {second} share {counted(len(np.unique(codes[seen])), 'group')} ({basis.groups.name}), "
                f"such as {listed([basis.group_of(seen[0])])}, with {percent(len(seen) / len(later))} of the {second} "
                "rows. A model can score by recognising a group, so the scores do not hold for new ones. Let "
                f"{option('groups')} make the split and the folds."
            )
            yield Finding("shared-groups", "warning", message)


def time_overlap(basis: SplitBasis, parts: Parts) -> Iterator[Finding]:
    if basis.moments is None:
        return
    for (first, earlier), (second, later) in combinations(parts.items(), 2):
        if (early := later[basis.moments[later] <= basis.moments[earlier].max()]).size:
            message = (
                f"{len(early):,} of {len(later):,} {second} rows, from {basis.span(early)[0]} on, are no later "
                f"than the last {first} row ({basis.span(earlier)[1]}). The model would see the future that it is "
                f"tested on. Let {option('time')} make the split and the folds."
            )
            yield Finding("time-overlap", "warning", message)


def shared_rows(
    features: Table, basis: SplitBasis, parts: Parts, *, strict: bool = False
) -> Iterator[Finding]:
    """Rows that agree in every column but their identifiers. Unless ``strict``, a handful is only noted."""
    keys, by_chance = _row_keys(features, basis)
    for (first, earlier), (second, later) in combinations(parts.items(), 2):
        copies, excuse = later[np.isin(later, earlier)], ""
        if keys is not None and not copies.size:
            copies = later[np.isin(keys[later], keys[earlier])]
            expected = len(later) * -np.expm1(-by_chance * len(earlier))
            if expected > 0.05 and len(copies) <= 1.5 * expected + 3 * expected**0.5:
                excuse = "The columns take few values, so chance alone explains that."
            elif not strict and len(copies) <= max(2, 0.01 * len(later)):
                excuse = "So few barely move a score, but check that they are not copies."
        if copies.size:
            where = next((column.where for column in columns_of(features)), array_row)(int(copies[0]))
            advice = (
                excuse or "A model can score on those from memory. Remove the copies first, or group them."
            )
            message = f"{len(copies):,} of {len(later):,} {second} rows are also in {first}, such as {where}. {advice}"
            yield Finding("shared-rows", "note" if excuse else "warning", message)


def _row_keys(features: Table, basis: SplitBasis) -> tuple[Array | None, float]:
    """Each row's hash, or None where all the rows differ; and the chance that two unrelated rows agree."""
    lines = (comparable(column)[0] for column in columns_of(features) if not is_kind(column, "identifier"))
    if (first := next(lines, None)) is None:
        return None, 0.0
    roles = (*basis.targets(), basis.moments, basis.group_codes)
    keys, by_chance = np.zeros(basis.rows, np.uint64), 1.0
    for count, values in enumerate(chain([first], (role for role in roles if role is not None), lines), 1):
        keys = _mixed(keys, values)
        # A column or two usually tell every row apart, which spares hashing the rest.
        if count.bit_count() == 1 and np.diff(np.sort(keys)).all():
            return None, 0.0
        if by_chance > 1e-18:
            by_chance *= _chance_of_a_tie(values)
    return keys, by_chance


def _mixed(keys: Array, values: Array) -> Array:
    """Fold one more column into each row's 64-bit hash."""
    bits = np.where(values == values, values.astype(float) + 0.0, np.nan).view(np.uint64)
    return scrambled(keys ^ bits)


def _chance_of_a_tie(values: Array) -> float:
    """That two rows agree here. Copies would raise the count for a measurement, which is taken never to tie."""
    counts = np.unique(values[:: 1 + len(values) // 20_000], return_counts=True)[1]
    return 0.0 if 10 * len(counts) > counts.sum() > 100 else float(((counts / counts.sum()) ** 2).sum())


def unused_roles(features: Table, basis: SplitBasis, parts: Parts | None = None) -> Iterator[Finding]:
    """Columns that look like the groups or the time, where none were given."""
    if basis.groups is None:
        yield from _repeated_ids(features, parts)
    if basis.time is None:
        head = features.take(np.arange(min(len(features), 50)))
        dated = [
            column.name for column in columns_of(head, 100) if column.is_text and is_kind(column, "dates")
        ]
        if dated:
            message = (
                f"column {dated[0]!r} holds dates, but time played no part here. If the model will be used on later "
                f"rows, it should be tested on later rows: pass time={dated[0]!r} / --time {shlex.quote(dated[0])}."
            )
            yield Finding("time-not-used", "note", message)


def _repeated_ids(features: Table, parts: Parts | None) -> Iterator[Finding]:
    named = [
        i for i, name in enumerate(features.names) if is_id_name(name) or _PLACE.fullmatch(plain_name(name))
    ]
    for column in columns_of(narrowed(features, named[:10])):
        absent, is_id = column.missing(), is_id_name(column.name)
        values = np.where(False if absent is None else absent, np.nan, comparable(column)[0])
        distinct, counts = np.unique(values[~np.isnan(values)], return_counts=True)
        if not (_FEWEST_UNITS if is_id else 3) <= len(distinct) < counts.sum() or (distinct % 1 != 0).any():
            continue
        if parts and not any(np.isin(values[b], values[a]).any() for a, b in combinations(parts.values(), 2)):
            continue
        message = (
            f"{column.mention} has {len(distinct):,} different values in {len(column):,} rows, and rows that share "
            "one are both trained and tested on. A model can then score by recognising them, and do far worse on "
            f"new ones. To test on new ones, pass groups={column.name!r} / --groups {shlex.quote(column.name)}."
        )
        # New rows may well come from the same few sites, but seldom from the same patients.
        yield Finding("repeated-ids", "warning" if is_id else "note", message)


def uneven_classes(basis: SplitBasis, parts: Parts) -> Iterator[Finding]:
    if basis.strata is None:
        return
    counts = {
        name: np.bincount(basis.strata[rows], minlength=len(basis.classes)) for name, rows in parts.items()
    }
    first, *others = counts
    odd = {name: code for name in others if (code := _odd_class(counts[name], counts[first])) is not None}
    if odd:
        code = odd[[*odd][-1]]
        base, *shares = (
            f"{percent(counts[name][code] / counts[name].sum())} of {name}" for name in (first, *odd)
        )
        is_forced = basis.groups is not None or basis.time is not None
        message = (
            f"class {listed([basis.classes[code]])} is {base}, but {joined(shares)}. Accuracy, precision and "
            "calibration move with these shares, so the scores hold only where the classes are spread like that."
        )
        yield Finding("uneven-classes", "warning", message + ("" if is_forced else " Balance the classes."))


def _odd_class(counts: Array, base: Array) -> int | None:
    """The class that only one part has or else, where the parts differ much and clearly, that differs most."""
    from scipy.special import chdtrc

    if (lacking := np.flatnonzero((counts == 0) != (base == 0))).size:
        return int(lacking[0])
    ours, theirs, present = counts / counts.sum(), base / base.sum(), counts + base > 0
    pooled = (counts + base)[present] / (counts + base).sum()
    chi2 = ((ours - theirs)[present] ** 2 / pooled).sum() / (1 / counts.sum() + 1 / base.sum())
    ratio = np.abs(np.log((ours + 1 / counts.sum()) / (theirs + 1 / counts.sum())))
    large = np.abs(ours - theirs).sum() / 2 > _UNEVEN or ratio.max() > np.log(2)
    return int(ratio.argmax()) if large and chdtrc(present.sum() - 1, chi2) < 0.01 else None
