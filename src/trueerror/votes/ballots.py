"""From the user's columns to checked votes."""

from __future__ import annotations

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.sparse.csgraph import connected_components

from trueerror.data.class_names import missing_lookalikes
from trueerror.data.missing import Dropped, LeftOut
from trueerror.data.rows import Groups
from trueerror.data.units import make_groups, spelled_alike
from trueerror.errors import InputError
from trueerror.io import limits
from trueerror.io.labels import in_order
from trueerror.results.digits import counted
from trueerror.results.finding import Finding
from trueerror.stats.arrays import Array
from trueerror.stats.bradley_terry import Votes
from trueerror.votes.columns import VoteColumns, vote_columns
from trueerror.votes.winners import left_scores
from trueerror.wording import listed, option

_MOST_ISLANDS_NAMED = 5


@dataclass(frozen=True)
class Ballots:
    """Votes that link all the ``models``."""

    models: list[str]
    votes: Votes
    groupings: list[Groups]
    columns: VoteColumns

    def fingerprint(self) -> str:
        """The same for the same votes, in any order and however the winners are written."""
        counts = [self.votes.table(1.0 * (self.votes.score == x)).astype("<i8") for x in (0, 0.5, 1)]
        return hashlib.sha256(ascii(self.models).encode() + np.array(counts).tobytes()).hexdigest()[:16]


def read_ballots(given: dict[str, Any], missing: str, findings: list[Finding]) -> Ballots:
    """``given`` has the arguments left, right, winner, groups and data."""
    columns = _complete(vote_columns(given, findings), missing, findings)
    models, left, right = _models(columns)
    if (alone := left == right).any():
        columns = _without_self_votes(columns, alone, findings)
        models, left, right = _models(columns)
    findings += spelled_alike(columns.left, models, "models") + missing_lookalikes(
        columns.left, models, "model"
    )
    score = left_scores(columns.winner, (columns.left, columns.right), (left, right), models)
    votes = Votes(left, right, score, len(models))
    _check_linked(votes, models)
    groupings = [groups for column in columns.groups if (groups := make_groups([column], findings))]
    return Ballots(models, votes, groupings, columns)


def _complete(columns: VoteColumns, missing: str, findings: list[Finding]) -> VoteColumns:
    if missing not in ("error", "drop"):
        raise InputError(f"For votes, {option('missing')} should be 'error' or 'drop', not {missing!r}.")
    gaps = [(column, gap) for column in columns.each() if (gap := column.missing()) is not None]
    if not gaps:
        return columns
    column, gap = gaps[0]
    first = column.where(int(gap.argmax()))
    if missing == "error":
        raise InputError(
            f"{column.title} has no value in {np.count_nonzero(gap):,} of {len(gap):,} votes, first in {first}. "
            "Fill them in, or leave such votes out with missing='drop' / --missing drop."
        )
    absent = np.logical_or.reduce([gap for _, gap in gaps])
    lost = LeftOut(len(absent), Dropped(int(absent.sum()), tuple(column.name for column, _ in gaps), first))
    if not lost.kept:
        raise lost.nothing_left()
    findings += lost.findings()
    return columns.take(np.flatnonzero(~absent))


def _models(columns: VoteColumns) -> tuple[list[str], Array, Array]:
    """Their names, and the number of each vote's left and right model."""
    sides = [column.labels(limits.MODELS, "models") for column in (columns.left, columns.right)]
    models = in_order({name for side in sides for name in side.names})
    if len(models) > limits.MODELS:
        raise InputError(
            f"The votes are on {len(models):,} models, and the limit is {limits.MODELS:,}. Keep the votes "
            "on the models that matter."
        )
    code = {name: place for place, name in enumerate(models)}
    left, right = (np.array([code[name] for name in side.names])[side.codes] for side in sides)
    return models, left, right


def _without_self_votes(columns: VoteColumns, alone: Array, findings: list[Finding]) -> VoteColumns:
    first = columns.left.cite(int(alone.argmax()))
    if alone.all():
        raise InputError(
            f"Every vote has one model on both sides, such as {first}. Give the columns of the two models as "
            f"{option('left')} and {option('right')}."
        )
    message = (
        f"left out {np.count_nonzero(alone):,} of {alone.size:,} votes that have one model on both sides, first "
        f"{first}. They say nothing about strength."
    )
    findings.append(Finding("rows-dropped", "note", message))
    return columns.take(np.flatnonzero(~alone))


def _check_linked(votes: Votes, models: Sequence[str]) -> None:
    count, island = connected_components(votes.table() > 0, directed=False)
    if count == 1:
        return
    # The smallest come first, as they are the ones to link or remove.
    parts = sorted(
        ([models[i] for i in np.flatnonzero(island == own).tolist()] for own in range(count)), key=len
    )
    named = [listed(part, 10) for part in parts[:_MOST_ISLANDS_NAMED]]
    if count > _MOST_ISLANDS_NAMED:
        named.append(counted(count - _MOST_ISLANDS_NAMED, "more set"))
    raise InputError(
        f"No chain of votes connects these {count:,} sets of models, so their strengths cannot be compared: "
        f"{'; '.join(named)}. Check the names' spelling, add votes between the sets, or rate each set on its own."
    )
