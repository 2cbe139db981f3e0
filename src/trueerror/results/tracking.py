"""Results that unfold over time: looks at a test set, a contest's board, and a model in use."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import ClassVar

from trueerror.results.base import ByMetric, Result
from trueerror.results.records import Estimate
from trueerror.typing import MetricLike, SliceLike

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
    # Where the predicted classes were cut from scores.
    threshold: float | None = None


@dataclass(frozen=True, slots=True)
class Usage:
    """How much one test set has been used. ``models`` counts the different predictions scored on it."""

    fingerprint: str
    task: str
    rows: int
    looks: int
    models: int
    budget: int | None
    # Of the split that made the test set, where ``select`` did.
    split_fingerprint: str | None = None


def short_name(usage: Usage) -> str:
    """Enough of the fingerprint to tell test sets apart, and to name one in a command."""
    return usage.fingerprint[:8]


@dataclass(frozen=True, kw_only=True, repr=False)
class History(Result):
    """What a ledger holds, oldest first. ``budget`` is for every test set without one of its own."""

    kind: ClassVar[str] = "ledger"

    test_sets: tuple[Usage, ...] = ()
    looks: tuple[Look, ...] = ()
    budget: int | None = None
    # Each metric's title, by its name.
    titles: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class Standing:
    """A team's line on the board. ``entry`` is its last clear improvement, counted from 1.

    Once the contest is closed, ``entry`` is the one that counted, ``hidden`` is its score on the hidden part, and
    the team could hold any place from ``best`` to ``worst``.
    """

    team: str
    entries: int
    entry: int
    # When that entry came, in UTC.
    time: str
    public: Estimate
    hidden: Estimate | None = None
    best: int | None = None
    worst: int | None = None


@dataclass(frozen=True, kw_only=True, repr=False)
class Board(Result):
    """A contest, the best team first. ``estimates`` has the public scores or, once closed, the hidden ones."""

    kind: ClassVar[str] = "contest"

    name: str
    closed: bool
    # The most entries that a team may make.
    limit: int
    public_rows: int
    hidden_rows: int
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
    missing_labels: list[int]
    # The main score.
    value: list[float]
    low: list[float]
    high: list[float]
    # The limits of the score minus the test score, allowing for the uncertainty of both.
    difference_low: list[float]
    difference_high: list[float]
    # The evidence of a drop that has built up so far. The alarm sounds at 1.
    evidence: list[float]


@dataclass(frozen=True, kw_only=True, repr=False)
class Monitoring(ByMetric):
    """A model in use, against its ``test_score``. Windows are numbered from 1.

    ``estimates`` has the scores over all the labelled rows, and then each window's, in the slice
    ``{"window": "3"}``. ``differences`` has the first minus the test score.
    """

    kind: ClassVar[str] = "monitor"

    alarm: bool
    test_score: Estimate
    timeline: Timeline
    # Where the alarm first sounded, and where the drop most likely began.
    alarm_window: int | None = None
    drop_window: int | None = None
    # The main score from the start of the drop to the end of the log.
    since_drop: Estimate | None = None
    # Where the predictions most likely began to shift, which shows without any labels.
    shift_window: int | None = None
    missing_labels: int = 0

    def estimate(
        self, metric: MetricLike | None = None, *, window: int | None = None, slice: SliceLike | None = None
    ) -> Estimate:
        """The main or named score, over all the labelled rows, in one window, or in one slice of ``by``.

        Args:
            metric: A metric's name, alias or function. By default, the main one.
            window: One window, counted from 1.
            slice: One slice of ``by``, as ``{"site": "A"}`` or just ``"A"``.

        >>> import trueerror as te
        >>> truth, pred = [1, 0] * 200, [1, 0] * 100 + [1, 0, 1, 1] * 50
        >>> result = te.monitor(truth, pred, against=te.evaluate(truth, pred, metrics="accuracy"))
        >>> result.estimate().value, result.estimate(window=2).value
        (0.875, 0.75)
        """
        return self._lines(self.estimates, metric, slice if window is None else {"window": window}, None)[0]
