"""How often the 95% intervals of an arena hold the truth, and how often equal models get a winner.

python -m benchmarks.coverage.arena [DRAWS]

Each model has its own good or bad form on each prompt, and in each voter's eyes. The true strengths are the
Bradley-Terry fit to the chances of winning, averaged over prompts and voters.
"""

from __future__ import annotations

import sys
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np
from scipy.special import expit, ndtri

import trueerror as te
from benchmarks import simulate
from benchmarks.reference import reference_module
from benchmarks.scenarios import Array, Design
from benchmarks.timing import exit_code, header, line
from trueerror.stats.bradley_terry import fit

_NORMAL = ndtri((np.arange(20_000) + 0.5) / 20_000)
_FORM, _TASTE = 0.7, 0.5


@dataclass(frozen=True)
class Voting:
    """Skills are evenly spread over ``span``, and ``ties`` is their share between equal models."""

    design: Design
    span: float
    ties: float
    models: int = 6
    voters: int = 0
    # The model whose gap to the best is checked.
    versus: int = 1

    @property
    def name(self) -> str:
        design = self.design
        prompts = f" on {design.groups} {'unequal ' * bool(design.spread)}prompts" * bool(design.groups)
        voters = f" by {self.voters} voters" * bool(self.voters)
        skills = f"span {self.span:g}" if self.span else "all equal"
        return f"{design.rows:,} votes{prompts}{voters}, {self.models} models, {skills}, {self.ties:.0%} ties"

    @property
    def skill(self) -> Array:
        return np.linspace(self.span / 2, -self.span / 2, self.models)

    def truth(self) -> Array:
        spread = np.sqrt(2) * np.hypot(_FORM * bool(self.design.groups), _TASTE * bool(self.voters))
        chance = expit((self.skill[:, None] - self.skill)[..., None] + spread * _NORMAL).mean(-1)
        return fit(chance * (1 - np.eye(self.models)), firth=False).strength

    def draws(self, count: int) -> Iterator[tuple[Array, Array, Array, list[Array]]]:
        """The left and right models, left's score and the groupings."""
        rng, prompt, k = (
            np.random.default_rng(zlib.crc32(self.name.encode())),
            self.design.labels(),
            self.models,
        )
        for _ in range(count):
            left, voter = rng.integers(0, k, prompt.size), rng.integers(0, max(self.voters, 1), prompt.size)
            right = (left + rng.integers(1, k, prompt.size)) % k
            shared = [(prompt, _FORM)] * bool(self.design.groups) + [(voter, _TASTE)] * bool(self.voters)
            gap = self.skill[left] - self.skill[right]
            for codes, size in shared:
                form = rng.normal(0, size, (codes.max() + 1, k))
                gap += form[codes, left] - form[codes, right]
            p, luck = expit(gap), rng.random(prompt.size)
            # Ties come evenly from both sides, which keeps the expected score.
            half_tie = 2 * self.ties * p * (1 - p)
            score = (1.0 * (luck < p - half_tie) + (luck < p + half_tie)) / 2
            yield left, right, score, [codes for codes, _ in shared]


_DESIGNS = Design(100), Design(1000), Design(900, 15), Design(1000, 50, 0.8)
SCENARIOS = [
    *(Voting(design, *skills) for design, skills in product(_DESIGNS, [(1, 0.3), (5, 0)])),
    Voting(Design(80), 4, 0, models=5),
    Voting(Design(1500, 15), 2, 0.3, models=8, versus=3),
    Voting(Design(1500, 15), 2, 0.3, voters=20),
    Voting(Design(2000, 100, 0.8), 2, 0.3, voters=40),
]
EQUAL = [
    Voting(Design(100), 0, 0, models=2),
    Voting(Design(900, 15), 0, 0.3, models=2),
    *(Voting(design, 0, 0.3, models=8) for design in _DESIGNS),
    Voting(Design(1500, 15), 0, 0.3, models=8, voters=20),
]


def board_of(left: Array, right: Array, score: Array, groups: list[Array]) -> te.Arena:
    winner = np.array(["right", "tie", "left"])[(2 * score).astype(int)]
    return te.arena(left, right, winner, groups=groups or None)


def limits(voting: Voting, count: int) -> Array:
    """Of the best model's strength, of its lead and of left's share, each shaped (draws, 2)."""
    boards = (board_of(*votes) for votes in voting.draws(count))
    lines = ((b[0]["strength"], b.difference(0, voting.versus), b.sides.left_share) for b in boards)
    return np.array([[(x.low, x.high) for x in own] for own in lines]).swapaxes(0, 1)


def width_ratios(reference: Any, voting: Voting, ours: Array) -> list[float]:
    boards = [reference.arena(*votes, *groups) for *votes, groups in voting.draws(ours.shape[1])]
    theirs = (np.array([b.contrast(0, versus)[1:3] for b in boards]) for versus in (None, voting.versus))
    return [simulate.width(own) / simulate.width(other) for own, other in zip(ours, theirs, strict=False)]


def coverage(count: int) -> Iterator[str]:
    header("Arena", "Strength", "Gap", "Left's share")
    ratios, reference = [], reference_module("judging")
    for voting in SCENARIOS:
        found, truth = limits(voting, count), voting.truth()
        covered = list(map(simulate.coverage, found, (truth[0], truth[0] - truth[voting.versus], 0.5)))
        line(voting.name, *covered)
        if min(covered) < 93 - simulate.slack(93, count):
            yield f"arena: {voting.name}"
        # The reference takes one grouping.
        ratios += width_ratios(reference, voting, found[:, :100]) if reference and not voting.voters else []
    if ratios:
        print(
            f"\nWidths are {min(ratios):.3f} to {max(ratios):.3f} times those of the reference implementation."
        )
    if any(abs(ratio - 1) > 0.15 for ratio in ratios):
        yield "arena: widths"


def false_wins(count: int) -> Iterator[str]:
    header("Arena of equal models", "Some false win")
    for voting in EQUAL:
        verdicts = [[gap.verdict for gap in board_of(*votes).differences] for votes in voting.draws(count)]
        line(voting.name, share := simulate.wins(np.array(verdicts)))
        if share > 6:
            yield f"arena: false wins, {voting.name}"


def main(count: int = 2000) -> int:
    missed = [*coverage(count), *false_wins(count)]
    return exit_code(missed)


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
