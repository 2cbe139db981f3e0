"""Intervals for Bradley-Terry strengths, their gaps and the advantage of a side, with up to two groupings of votes."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.sparse.csgraph import connected_components
from scipy.special import stdtr, stdtrit

from trueerror.stats.arrays import Array
from trueerror.stats.bradley_terry import SideFit, Votes, fit, fit_side
from trueerror.stats.intervals.paired import Gap
from trueerror.stats.jackknife import spread_of
from trueerror.stats.vote_jackknife import VoteJackknife


class Noise(NamedTuple):
    variance: Array
    df: Array


class Strengths(NamedTuple):
    """``own`` has each model's strength, and ``gaps`` each pair's, in the order of ``triu_indices``."""

    own: Gap
    gaps: Gap
    # Whether the values shown are Firth's, since those of maximum likelihood are infinite.
    penalised: bool
    # The log odds that left wins between equal models, and how far allowing for it moves each strength.
    side: Gap | None
    side_shift: Array


def strengths(votes: Votes, groupings: Sequence[Array], tail: float) -> Strengths:
    """The votes must link all the models. Each grouping numbers its groups from 0, and leaves no number out."""
    wins, k = votes.wins(), votes.models
    firth, penalised = fit(wins, firth=True), connected_components(wins > 0, connection="strong")[0] > 1
    shown = firth if penalised else fit(wins, firth=False)
    jackknife, units = VoteJackknife(votes, firth), _with_overlap(groupings)

    def noise(groups: Array | None) -> Noise:
        found = _noise(jackknife.power_sums(groups))
        if groups is None:
            return found
        # A model's own groups are all that show how it varies, however many the others have.
        seen, (first, second) = groups_seen(votes, groups), np.triu_indices(k, 1)
        most = np.maximum(np.concatenate([seen, np.minimum(seen[first], seen[second])]) - 1, 1)
        return found._replace(df=np.minimum(found.df, most))

    value, centre = (jackknife.contrasts(x.strength) for x in (shown, firth))
    found = _interval(value, centre, jackknife.added_variance(), [noise(x) for x in units], tail)
    side = fit_side(votes, firth)
    return Strengths(
        _part(found, slice(k)),
        _part(found, slice(k, None)),
        bool(penalised),
        None if side is None else _side_interval(votes, side, units, tail),
        np.zeros(k) if side is None else side.strength - firth.strength,
    )


def groups_seen(votes: Votes, groups: Array | None) -> Array:
    """How many groups, or else votes, each model is in."""
    models = np.concatenate([votes.left, votes.right])
    if groups is not None:
        cells = np.sort(np.tile(groups, 2) * votes.models + models)
        models = cells[np.diff(cells, prepend=-1) > 0] % votes.models
    return np.bincount(models, minlength=votes.models)


def _with_overlap(groupings: Sequence[Array]) -> list[Array | None]:
    """The units to leave out in turn. Two groupings bring a third: the votes that share both groups."""
    if len(groupings) < 2:
        return [*groupings] or [None]
    first, second = groupings
    return [first, second, np.unique(first * (second.max() + 1) + second, return_inverse=True)[1]]


def _noise(sums: Array) -> Noise:
    with np.errstate(all="ignore"):
        spread = spread_of(sums, np.ones(1), 1.0)
    return Noise(np.where(spread.blind, np.inf, spread.variance), spread.df)


def _two_way(first: Noise, second: Noise, overlap: Noise) -> Noise:
    """Cameron, Gelbach and Miller's variance, with Satterthwaite's degrees of freedom."""
    with np.errstate(all="ignore"):
        variance = np.fmax(first.variance + second.variance - overlap.variance, 0.0)
        df = variance**2 / (first.variance**2 / first.df + second.variance**2 / second.df)
    return Noise(variance, np.fmax(df, np.minimum(first.df, second.df)))


def _interval(value: Array, centre: Array, added: Array, noises: Sequence[Noise], tail: float) -> Gap:
    """With two groupings, the widest of each one's interval and that of both, since the overlap is noisy too."""
    if len(noises) > 1:
        noises = [*noises[:2], _two_way(*noises)]
    error, df = np.sqrt(np.array([x.variance for x in noises]) + added), np.array([x.df for x in noises])
    half, p_value = (stdtrit(df, tail) * error).max(0), 2 * stdtr(df, -np.abs(centre) / error).max(0)
    low, high = np.minimum(centre - half, value), np.maximum(centre + half, value)
    method = "one_step_jackknife" if len(noises) == 1 else "two_way_jackknife"
    return Gap(value, low, high, p_value, error.max(0), method)


def _part(gap: Gap, part: slice) -> Gap:
    return Gap(gap.value[part], gap.low[part], gap.high[part], gap.p_value[part], gap.error[part], gap.method)


def _side_interval(votes: Votes, side: SideFit, units: Sequence[Array | None], tail: float) -> Gap:
    p, cell = side.chance, (votes.left, votes.right)
    each = p * (1 - p) * side.contrast**2
    information = ((votes.table() + side.pseudo) * each).sum()
    # A vote's residual is shrunk by its part in every estimate, and a group's by its part in this one.
    pull = side.contrast[cell] * (votes.score - p[cell]) / np.sqrt(1 - side.leverage[cell])

    def noise(groups: Array | None) -> Noise:
        own, share = (x if groups is None else np.bincount(groups, x) for x in (pull, each[cell]))
        shifts = own / (information - share)
        squares = shifts * shifts
        sums = [0, shifts.size, shifts.sum(), squares.sum(), squares @ shifts, squares @ squares]
        return _noise(np.array(sums)[:, None])

    added = (side.pseudo * side.contrast**2 * (p**2 + (1 - p) ** 2) / 2).sum() / information**2
    value = np.array([side.advantage])
    return _interval(value, value, added, [noise(x) for x in units], tail)
