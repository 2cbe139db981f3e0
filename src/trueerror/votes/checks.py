"""What a reader of the leaderboard should know about the votes behind it."""

from __future__ import annotations

import re
import shlex
from collections.abc import Iterator, Sequence

import numpy as np
from scipy.sparse.csgraph import connected_components

from trueerror.data.units import make_groups
from trueerror.errors import InputError
from trueerror.io.table import plain_name
from trueerror.results.arena import ELO_SCALE, Sides
from trueerror.results.digits import counted
from trueerror.results.finding import Finding
from trueerror.stats.intervals.rules import FEW_UNITS
from trueerror.stats.intervals.votes import Strengths, groups_seen
from trueerror.votes.ballots import Ballots
from trueerror.votes.columns import MOST_GROUPINGS
from trueerror.wording import aside, joined, listed, option

_FEW_OF_A_MODEL = 10
# The usual names of the prompt's column, and of the voter's.
_SHARED = [
    re.compile(f"(?:{words.replace(' ', '|')})(?:id|no|number|name|key|hash)?")
    for words in (
        "prompt question query instruction item conversation",
        "voter worker judge annotator rater user participant",
    )
]


def checks(ballots: Ballots, found: Strengths, sides: Sides) -> Iterator[Finding]:
    yield from _unused_groups(ballots)
    yield from _few_units(ballots)
    if found.penalised:
        yield _unbeaten(ballots)
    yield from _seldom_seen(ballots)
    yield from _side_preference(ballots.models, found, sides)


def _unused_groups(ballots: Ballots) -> Iterator[Finding]:
    table, given = ballots.columns.table, [grouping.name for grouping in ballots.groupings]
    if table is None or len(given) == MOST_GROUPINGS:
        return
    counts: dict[str, int] = {}
    for usual in _SHARED:
        names = (name for name in table.names if usual.fullmatch(plain_name(name)))
        counts |= next(({name: count} for name in names if (count := _further_groups(ballots, name))), {})
    if counts:
        names_ = [*given, *counts][:MOST_GROUPINGS]
        evidence = joined(f"{count:,} values of {name!r}" for name, count in counts.items())
        flags = " ".join(f"--groups {shlex.quote(name)}" for name in names_)
        message = (
            f"the {len(ballots.votes.score):,} votes share {evidence}. Votes on one prompt, or by one voter, are not "
            f"independent, so these intervals may be too narrow: pass groups={names_!r} / {flags}."
        )
        yield Finding("repeated-ids", "warning", message)


def _further_groups(ballots: Ballots, name: str) -> int:
    """How many groups a column makes, or 0 if it ties no votes together that the given groups leave apart."""
    assert ballots.columns.table is not None
    try:
        column = ballots.columns.table.column(name)
    except InputError:
        # A column that nobody asked for need not be readable.
        return 0
    absent = column.missing()
    rows = np.arange(len(column)) if absent is None else np.flatnonzero(~absent)
    if not rows.size or (own := make_groups([column.take(rows)])) is None:
        return 0
    units = ballots.groupings[0].codes[rows] if ballots.groupings else rows
    example = np.empty(own.count, np.intp)
    example[own.codes] = units
    return own.count if own.count > 1 and (example[own.codes] != units).any() else 0


def _few_units(ballots: Ballots) -> Iterator[Finding]:
    votes = len(ballots.votes.score)
    for grouping in (grouping for grouping in ballots.groupings if grouping.count < FEW_UNITS):
        effect = (
            "One group cannot show how groups differ, so the intervals are unbounded."
            if grouping.count == 1
            else f"With fewer than {FEW_UNITS}, the intervals are rough, and other groups may favour other models."
        )
        message = (
            f"{counted(votes, 'vote')} in only {counted(grouping.count, 'group')}{aside(grouping.name)}. {effect} "
            "More groups help more than further votes in these."
        )
        yield Finding("few-groups", "warning", message)
    if not ballots.groupings and votes < FEW_UNITS:
        message = (
            f"only {counted(votes, 'vote')}. With fewer than {FEW_UNITS}, a few votes decide every rating and the "
            "intervals are rough. Collect more before you rely on them."
        )
        yield Finding("few-rows", "warning", message)


def _unbeaten(ballots: Ballots) -> Finding:
    """Names the sets of models that won, or lost, every vote against the rest."""
    beats = ballots.votes.wins() > 0
    count, part = connected_components(beats, connection="strong")
    across, claims = beats & (part[:, None] != part), []
    for verb, has_one in (("lost to", across.any(0)), ("beat", across.any(1))):
        sets = [np.flatnonzero(part == own) for own in range(count) if not has_one[part == own].any()]
        if alone := [ballots.models[own[0]] for own in sets if own.size == 1]:
            claims.append(f"{listed(alone)} never {verb} or tied with another model")
        elif (fewest := min(sets, key=len)).size <= len(part) / 2:
            claims.append(
                f"{listed(ballots.models[i] for i in fewest)} never {verb} or tied with the other models"
            )
    message = (
        f"{', and '.join(claims)}. The votes put no limit on such a gap, so all strengths are from Firth's penalised "
        "fit, which keeps them finite. Trust its direction more than its size, and add votes against closer rivals."
    )
    return Finding("unbeaten-or-winless", "warning", message)


def _seldom_seen(ballots: Ballots) -> Iterator[Finding]:
    counts = [(groups_seen(ballots.votes, g.codes), f"groups{aside(g.name)}") for g in ballots.groupings]
    for seen, noun in counts or [(groups_seen(ballots.votes, None), "votes")]:
        if few := [ballots.models[i] for i in np.argsort(seen, kind="stable") if seen[i] < _FEW_OF_A_MODEL]:
            message = (
                f"{listed(few)} {'is' if len(few) == 1 else 'are'} in fewer than {_FEW_OF_A_MODEL} {noun}, and as few "
                f"as {seen.min()}. Such a rating rests on little: collect more before you rely on it."
            )
            yield Finding("few-votes", "warning", message)


def _side_preference(models: Sequence[str], found: Strengths, sides: Sides) -> Iterator[Finding]:
    share = sides.left_share
    if share.undefined_because:
        message = (
            f"{share.undefined_because}. Any such preference is part of the ratings. Show each pair in both orders, "
            f"and give the order shown as {option('left')} and {option('right')}."
        )
        yield Finding("sides-fixed", "note", message)
    elif not share.low <= 0.5 <= share.high:
        # Against the standard error, as a bias of half of it starts to cost coverage.
        bias = np.abs(found.side_shift) / found.own.error
        worst, matters = int(bias.argmax()), bias.max() > 0.5
        effect = (
            f"The models were not on each side equally often, so allowing for it would move {models[worst]!r} by "
            f"{ELO_SCALE * found.side_shift[worst]:+.0f} Elo points. Choose the sides at random."
            if matters
            else "Allowing for it would move no rating by much, given its interval."
        )
        message = (
            f"voters prefer the {'left' if share.value > 0.5 else 'right'} side: between equal models, left takes "
            f"{share} of the votes. {effect}"
        )
        yield Finding("side-preference", "warning" if matters else "note", message)
