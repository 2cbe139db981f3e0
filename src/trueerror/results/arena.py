"""The result of votes between pairs of models."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import ClassVar

from trueerror.errors import InputError
from trueerror.results.comparison import Comparison
from trueerror.results.records import Estimate

ELO_CENTRE, ELO_SCALE = 1000.0, 400 / math.log(10)


@dataclass(frozen=True, slots=True)
class Tally:
    """One model's votes."""

    model: str
    wins: int
    ties: int
    losses: int


@dataclass(frozen=True, slots=True)
class Sides:
    """The votes for each side. ``left_share`` is what left would take between equal models, with a tie as half."""

    left: int
    right: int
    ties: int
    left_share: Estimate


@dataclass(frozen=True, slots=True)
class Grouping:
    """A column, such as the prompt or the voter, whose votes belong together."""

    name: str
    groups: int


@dataclass(frozen=True, kw_only=True, repr=False)
class Arena(Comparison):
    """Models on the metrics ``strength`` and ``elo``, the strongest first. A row of ``data`` is a vote."""

    kind: ClassVar[str] = "arena"

    tallies: tuple[Tally, ...]
    sides: Sides
    groupings: tuple[Grouping, ...] = ()
    # Whether the strengths are Firth's, since those of maximum likelihood are infinite.
    penalised: bool = False

    def require(self, requirement: str, *, margin: float | None = None) -> None:
        """Assert that every other model is ``"better"`` than the arena's ``baseline``, or ``"not-worse"``.

        Args:
            requirement: ``"better"`` or ``"not-worse"``.
            margin: For ``"not-worse"``, the loss in strength to tolerate. 0.1 is 17 Elo points.

        >>> import trueerror as te
        >>> te.arena(["old"] * 50, ["new"] * 50, ["new"] * 40 + ["old"] * 10, baseline="old").require("better")
        """
        __tracebackhide__ = True
        # A comparison falls back on its first model, but here that is the strongest, which none can beat.
        if self.settings.get("baseline") is None:
            raise InputError(
                "Votes do not say which model is the one to beat. Name it with baseline= in te.arena."
            )
        super().require(requirement, margin=margin)
