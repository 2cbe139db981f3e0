"""Results that unfold over time: looks at a test set, a contest's board, and a model in use."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, ClassVar

from trueerror.results.base import Result
from trueerror.results.records import Estimate

# The scores of fewer labelled rows than this are too far from normal for the alarm's limits to hold.
FEWEST_IN_STEP = 20


@dataclass(frozen=True, slots=True)
class Look:
    """The ``number``-th look at a test set, from 1, with each model's main score, not widened for reuse."""

    fingerprint: str
    number: int
    # In UTC, such as 2025-04-03T14:30:00Z.
    time: str
    scores: tuple[Estimate, ...]


@dataclass(frozen=True, slots=True)
class Usage:
    """How much one test set has been used. ``models`` counts the different predictions scored on it."""

    fingerprint: str
    task: str
    rows: int
    looks: int
    models: int
    budget: int | None


@dataclass(frozen=True, kw_only=True, repr=False)
class History(Result):
    """What a ledger holds, oldest first. ``budget`` is for every test set without one of its own."""

    kind: ClassVar[str] = "ledger"

    test_sets: tuple[Usage, ...] = ()
    looks: tuple[Look, ...] = ()
    budget: int | None = None


@dataclass(frozen=True, slots=True)
class Standing:
    """A team's line on the board. ``entry`` is its last clear improvement, counted from 1.

    Once the contest is closed, ``entry`` is the one that counted, ``final`` is its score on the hidden part, and
    the team could hold any place from ``best`` to ``worst``.
    """

    team: str
    entries: int
    entry: int
    # When that entry came, in UTC.
    time: str
    public: Estimate
    final: Estimate | None = None
    best: int | None = None
    worst: int | None = None


@dataclass(frozen=True, kw_only=True, repr=False)
class Board(Result):
    """A contest, the best team first. ``estimates`` has the public scores or, once closed, the final ones."""

    kind: ClassVar[str] = "contest"

    name: str
    closed: bool
    # The most entries that a team may make.
    limit: int
    public_rows: int
    final_rows: int
    standings: tuple[Standing, ...] = ()


@dataclass(frozen=True, slots=True)
class Timeline:
    """A list for each field, with one item for each window, oldest first. Undefined numbers are NaN."""

    # The window's first and last row, counted from 1 in the order of time.
    first_row: list[int]
    last_row: list[int]
    # The times of those rows, such as 2025-04-03 or 2025-04-03T14:30:00. Empty without a time column.
    start: list[str]
    end: list[str]
    # Rows whose label has not come.
    missing: list[int]
    # The main score.
    value: list[float]
    low: list[float]
    high: list[float]
    # The limits of the score minus the test score, allowing for the uncertainty of both.
    gap_low: list[float]
    gap_high: list[float]
    # The evidence of a drop that has built up so far. The alarm sounds at 1.
    evidence: list[float]


@dataclass(frozen=True, kw_only=True, repr=False)
class Monitoring(Result):
    """A model in use, against its test score ``reference``. Windows are numbered from 1.

    ``estimates`` has the scores over all the labelled rows, and then each window's, in the slice
    ``{"window": "3"}``. ``differences`` has the first minus the test score.
    """

    kind: ClassVar[str] = "monitor"

    alarm: bool
    reference: Estimate
    timeline: Timeline
    # Where the alarm first sounded, and where the drop most likely began.
    alarm_window: int | None = None
    drop_window: int | None = None
    # The main score from the start of the drop to the end of the log.
    since_drop: Estimate | None = None
    # Where the predictions most likely began to shift, which shows without any labels.
    shift_window: int | None = None
    missing_labels: int = 0

    def __getitem__(self, metric: Any) -> Estimate:
        return self.estimate(metric)

    def estimate(self, metric: Any = None, *, window: int | None = None, slice: Any = None) -> Estimate:
        """The main or named score, over all the labelled rows, in one window, or in one slice of ``by``."""
        return self._lines(self.estimates, metric, slice if window is None else {"window": window}, None)[0]
