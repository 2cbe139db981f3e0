"""Which model do voters prefer?"""

from __future__ import annotations

import math
from dataclasses import replace
from itertools import combinations

import numpy as np
from scipy.special import expit

from trueerror.results.arena import ELO_CENTRE, ELO_SCALE, Arena, Grouping, Sides, Tally
from trueerror.results.evaluation import Scores
from trueerror.results.finding import Finding
from trueerror.results.records import DataInfo, Difference, Estimate, MetricInfo
from trueerror.scoring.differences import differences
from trueerror.scoring.options import Options
from trueerror.scoring.standings import comparison, pairs_of
from trueerror.stats.arrays import Array
from trueerror.stats.intervals.paired import Gap
from trueerror.stats.intervals.votes import Strengths, groups_seen, strengths
from trueerror.typing import ColumnLike, Label, TableLike
from trueerror.votes.ballots import Ballots, read_ballots
from trueerror.votes.checks import checks

_STRENGTH = MetricInfo(
    "strength",
    "strength",
    "The Bradley-Terry strength, on which the average model has 0. A gap is the log odds of winning a vote.",
    True,
)
_ELO = MetricInfo(
    "elo",
    "Elo rating",
    "The average model has 1,000. One that is 100 points ahead takes 64% of the votes, with a tie as half.",
    True,
    aliases=("rating",),
)
_SCALES = {_STRENGTH: (0.0, 1.0), _ELO: (ELO_CENTRE, ELO_SCALE)}


def arena(
    left: ColumnLike | None = None,
    right: ColumnLike | None = None,
    winner: ColumnLike | None = None,
    *,
    data: TableLike | None = None,
    groups: ColumnLike | None = None,
    baseline: Label | None = None,
    missing: str = "error",
    level: float = 0.95,
) -> Arena:
    """Bradley-Terry strengths and Elo-scale ratings, with rank ranges and every gap, from votes between pairs.

    Args:
        left, right: The two models of each vote. By default, the columns ``model_a`` and ``model_b``, or ``left``
            and ``right``.
        winner: A model's name, a side (``left``, ``a``, ``model_a``) or ``tie``, which counts half to each.
        data: A frame, a dict of columns or a path, whose columns the other arguments may name.
        groups: What votes share, such as the prompt. With two columns, such as the prompt and the voter, votes
            that share either belong together.
        baseline: The model to beat. The report gives the gaps to it, and ``require`` tests them.
        missing: ``"drop"`` leaves out the votes that lack a value.
        level: The level of the intervals and tests.

    >>> board = arena(["new", "old"] * 50, ["old", "new"] * 50, ["new"] * 70 + ["old"] * 20 + ["tie"] * 10)
    >>> round(board["new"]["elo"].value), board.difference("new", "old").verdict
    (1095, 'better')
    """
    options, findings = Options.checked(level), list[Finding]()
    given = {"left": left, "right": right, "winner": winner, "groups": groups, "data": data}
    ballots = read_ballots(given, missing, findings)
    reference = None if baseline is None else pairs_of(ballots.models, str(baseline))[0][1]
    found = strengths(ballots.votes, [grouping.codes for grouping in ballots.groupings], options.tail)
    sides = _sides(ballots, found.side, options.level)
    findings += checks(ballots, found, sides)
    return _board(ballots, found, sides, findings, options.level, reference)


def _board(
    ballots: Ballots,
    found: Strengths,
    sides: Sides,
    findings: list[Finding],
    level: float,
    baseline: str | None,
) -> Arena:
    # Strengths that differ only by rounding keep the order of their names.
    order = np.argsort(-found.own.value.round(9), kind="stable")
    models, data = tuple(ballots.models[i] for i in order), _data(ballots)
    estimates = {info: _estimates(ballots, found.own, order, info, level) for info in _SCALES}
    gaps = {info: _differences(found.gaps, order, models, info, level) for info in _SCALES}
    # The verdict is in Elo points, which readers know. It says how many more votes or groups would settle the
    # lead, which has no one answer with two groupings.
    in_elo = Scores(
        summary="",
        estimates=estimates[_ELO],
        differences=gaps[_ELO],
        findings=tuple(findings),
        metrics=(_ELO,),
        data=data if len(ballots.groupings) < 2 else None,
        settings={"level": level},
    )
    compared = comparison(in_elo, models, baseline)
    return Arena(
        summary=compared.summary,
        estimates=estimates[_STRENGTH] + estimates[_ELO],
        differences=gaps[_STRENGTH] + gaps[_ELO],
        findings=compared.findings,
        metrics=tuple(_SCALES),
        data=data,
        settings=compared.settings,
        models=models,
        ranks=tuple(replace(rank, metric=_STRENGTH.name) for rank in compared.ranks),
        tallies=_tallies(ballots, order),
        sides=sides,
        groupings=tuple(Grouping(grouping.name, grouping.count) for grouping in ballots.groupings),
        penalised=found.penalised,
    )


def _data(ballots: Ballots) -> DataInfo:
    winner, fewest = ballots.columns.winner, min(ballots.groupings, key=lambda g: g.count, default=None)
    return DataInfo(
        "pairwise votes",
        len(winner),
        groups=None if fewest is None else fewest.count,
        truth_name=winner.name if winner.named else None,
        groups_name=None if fewest is None else fewest.name,
        fingerprint=ballots.fingerprint(),
    )


def _estimates(
    ballots: Ballots, own: Gap, order: Array, info: MetricInfo, level: float
) -> tuple[Estimate, ...]:
    centre, scale = _SCALES[info]
    limits = (centre + scale * np.array([own.value, own.low, own.high])).T.tolist()
    votes = groups_seen(ballots.votes, None)
    units = np.min([votes, *(groups_seen(ballots.votes, g.codes) for g in ballots.groupings)], axis=0)
    return tuple(
        Estimate(
            ballots.models[i],
            None,
            None,
            info.name,
            value,
            low,
            high,
            level,
            own.method,
            int(votes[i]),
            int(units[i]),
        )
        for i in order
        for value, low, high in [limits[i]]
    )


def _differences(
    gaps: Gap, order: Array, models: tuple[str, ...], info: MetricInfo, level: float
) -> tuple[Difference, ...]:
    """The stronger model minus the weaker, from ``gaps`` in the order of the models' numbers."""
    pairs, place = np.triu_indices(len(order), 1), np.zeros((len(order), len(order)), np.intp)
    place[pairs] = np.arange(len(gaps.value))
    first, second = order[pairs[0]], order[pairs[1]]
    own, scale = (place + place.T)[first, second, None], _SCALES[info][1]
    signed = np.where(first < second, scale, -scale)[:, None]
    low, high = np.sort([signed * gaps.low[own], signed * gaps.high[own]], axis=0)
    value = np.where(np.abs(gaps.value[own]) < 1e-12, 0.0, signed * gaps.value[own])
    gap = Gap(value, low, high, gaps.p_value[own], scale * gaps.error[own], gaps.method)
    return tuple(differences(gap, list(combinations(models, 2)), info.name, True, level))


def _tallies(ballots: Ballots, order: Array) -> tuple[Tally, ...]:
    left, right, score, count = ballots.votes
    wins, ties, losses = (
        (
            np.bincount(left[score == x], minlength=count)
            + np.bincount(right[score == 1 - x], minlength=count)
        ).tolist()
        for x in (1, 0.5, 0)
    )
    return tuple(Tally(ballots.models[i], wins[i], ties[i], losses[i]) for i in order)


def _sides(ballots: Ballots, side: Gap | None, level: float) -> Sides:
    score = ballots.votes.score
    units = min([len(score), *(grouping.count for grouping in ballots.groupings)])
    reason = (
        "the sides follow from the models, so a preference for one side cannot be told from their strengths"
    )
    share = Estimate(
        None, None, None, "left_share", math.nan, math.nan, math.nan, level, "none", len(score), units, reason
    )
    if side is not None:
        value, low, high = (float(expit(x[0])) for x in (side.value, side.low, side.high))
        share = replace(share, value=value, low=low, high=high, method=side.method, undefined_because=None)
    left, right, ties = (int(np.count_nonzero(score == x)) for x in (1, 0, 0.5))
    return Sides(left, right, ties, share)
