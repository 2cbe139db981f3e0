"""Features that give the target away, alone or in pairs.

One measure serves every case, and fits no model: sort the rows by a feature, and see how well each row's
target is told by its neighbour's. It is near 0 for an unrelated feature, and 1 where the target is any smooth
function of it or follows from its categories.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from itertools import combinations

import numpy as np

from trueerror.data.repeats import is_id_name
from trueerror.io.column import Column
from trueerror.io.table import Table
from trueerror.models.inputs.features import columns_of, comparable, is_kind
from trueerror.models.inputs.split_basis import SplitBasis
from trueerror.results.digits import percent
from trueerror.results.finding import Finding
from trueerror.stats.arrays import Array
from trueerror.wording import listed, option

_MOST_LABELS = 30
MOST_ROWS = 2000
MOST_COLUMNS = 300
# Honest features seldom explain more than these shares. Classes are coarser, so they need less.
_ALONE = {"classes": 0.95, "numbers": 0.98}
_TOGETHER = {"classes": 0.97, "numbers": 0.995}
_STRONG = 0.85
_FEWEST_CHANGES = 10
_MOST_CROSSED, _MOST_LEVELS = 15, 12


class _Target:
    def __init__(self, truth: Array, is_classes: bool) -> None:
        self.values, self.kind = truth, "classes" if is_classes else "numbers"
        _, codes, counts = np.unique(truth, return_inverse=True, return_counts=True)
        # How often neighbours differ in a random order, and how often they must in the best one.
        self.changes, self.least = len(truth) * (1 - ((counts / len(truth)) ** 2).sum()), len(counts) - 1
        # Ranks keep a few huge values from deciding.
        self.ranks = (counts.cumsum() - counts / 2)[codes]

    def explained(self, features: Array) -> Array:
        """For each line of ``features``. The rows are shuffled, so the file's order cannot show among ties."""
        order = np.argsort(features, axis=1, kind="stable")
        if self.kind == "classes":
            changes = np.count_nonzero(np.diff(self.values[order]), axis=1)
            return 1 - (changes - self.least) / (self.changes - self.least)
        return 1 - (np.diff(self.ranks[order]) ** 2).mean(axis=1) / (2 * self.ranks.var())


def target_leaks(features: Table, basis: SplitBasis) -> Iterator[Finding]:
    if basis.schema is not None and basis.truth is not None and basis.truth.ndim == 2:
        # Each label is a target of two classes.
        for name, truth in zip(basis.schema.classes[:_MOST_LABELS], basis.targets(), strict=False):
            one = replace(basis, schema=replace(basis.schema, classes=("0", "1"), coded=True), truth=truth)
            yield from (
                replace(f, message=f"for the label {name!r}, {f.message}")
                for f in target_leaks(features, one)
            )
        return
    # A lone feature is a curve to be fitted, and is meant to explain the target.
    if basis.truth is None or len(features.names) < 2:
        return
    rows = np.random.default_rng(0).choice(basis.rows, min(basis.rows, MOST_ROWS), replace=False)
    target = _Target(basis.truth[rows], bool(basis.classes))
    columns = list(columns_of(features, MOST_COLUMNS))
    found = [(column.name, *comparable(column.take(rows))) for column in columns]
    if not found or target.changes < _FEWEST_CHANGES + (2 * target.least if basis.classes else 0):
        return
    names, values, numeric = (np.array(part) for part in zip(*found, strict=True))
    alone = target.explained(values)
    leaking = alone >= _ALONE[target.kind]
    if leaking.any():
        yield _finding(
            f"{listed(names[leaking])} {'each' if leaking.sum() > 1 else 'alone'} explains", alone.max()
        )
    names, values, numeric, alone = (part[~leaking] for part in (names, values, numeric, alone))
    with np.errstate(all="ignore"):
        share, pair = max(_pairs(values, numeric, target), default=(0.0, ()))
    # Where two features are all there is, only an exact formula for an amount is suspect.
    exact = target.kind == "numbers" and share >= target.explained(target.values[None])[0] - 1e-9
    if share >= _TOGETHER[target.kind] and (len(features.names) > 2 or exact):
        yield _finding(f"{listed(names[list(pair)])} together explain", share)
    elif len(names) > 4 and 1 <= (alone >= _STRONG).sum() <= 2:
        yield from _strong(next(c for c in columns if c.name == names[alone.argmax()]), alone.max())


def _strong(column: Column, share: float) -> Iterator[Finding]:
    """An id or a row counter is known beforehand, and has findings of its own."""
    if not is_id_name(column.name) and not is_kind(column, "identifier"):
        evidence = f"{listed([column.name])} alone explains about {percent(share)} of the target."
        yield Finding("strong-feature", "note", f"{evidence} Check that it is known before the target is.")


def _finding(subject: str, share: float) -> Finding:
    message = (
        f"{subject} {'all' if share > 0.9995 else percent(share)} of the target. A feature that gives the target "
        "away is often made from it or known only after it, and then every score is too good. Unless it will "
        f"be at hand when the model is used, leave it out ({option('drop')} in split and select)."
    )
    return Finding("target-leak", "warning", message)


def _pairs(values: Array, numeric: Array, target: _Target) -> Iterator[tuple[float, tuple[int, ...]]]:
    """The share that each likely pair explains: by a weighted sum, a product or ratio, or crossed categories."""
    amounts = np.flatnonzero(numeric & np.isfinite(values).any(axis=1))
    known = np.where(np.isfinite(values[amounts]), values[amounts], np.nan)
    filled = np.where(np.isnan(known), np.nanmean(known, axis=1, keepdims=True), known)
    goal, positive = target.values.astype(float), (filled > 0).all(axis=1)
    scales = [(amounts, filled, goal)]
    if target.kind == "classes" or (goal > 0).all():
        scales.append(
            (amounts[positive], np.log(filled[positive]), goal if target.kind == "classes" else np.log(goal))
        )
    for places, lines, scaled in scales:
        for i, j, a, b in _best_sums(lines, scaled):
            mixes = np.array([a * lines[i] + b * lines[j], lines[i] + lines[j], lines[i] - lines[j]])
            yield float(target.explained(mixes).max()), (places[i], places[j])
    few = [i for i, line in enumerate(values) if len(set(line[: 2 * _MOST_LEVELS].tolist())) <= _MOST_LEVELS]
    coded = {i: np.unique(values[i], return_inverse=True)[1] for i in few[: 2 * _MOST_CROSSED]}
    levels = [i for i, codes in coded.items() if codes.max() < _MOST_LEVELS][:_MOST_CROSSED]
    if pairs := list(combinations(levels, 2)):
        crossed = np.array([coded[i] * _MOST_LEVELS + coded[j] for i, j in pairs], dtype=np.uint8)
        yield from zip(target.explained(crossed).tolist(), pairs, strict=True)


def _best_sums(lines: Array, goal: Array) -> Iterator[tuple[int, int, float, float]]:
    """The two pairs with the best least-squares fit, and their weights, from one matrix of correlations."""
    if len(lines) < 2:
        return
    scale = lines.std(axis=1)
    unit = (lines - lines.mean(axis=1, keepdims=True)) / scale[:, None]
    between, with_goal = unit @ unit.T / len(goal), unit @ (goal - goal.mean()) / (len(goal) * goal.std())
    weights = (with_goal[:, None] - between * with_goal) / (1 - between**2)
    fit = np.triu(np.where(between**2 < 1 - 1e-9, weights * with_goal[:, None] + weights.T * with_goal, 0), 1)
    for flat in np.argsort(-fit, axis=None)[:2]:
        i, j = divmod(int(flat), len(lines))
        if fit[i, j] > 0.3:
            yield i, j, weights[i, j] / scale[i], weights[j, i] / scale[j]
