"""The lines that results are made of."""

from __future__ import annotations

import math
from dataclasses import asdict, dataclass, replace
from itertools import groupby
from typing import Any, Literal

from trueerror.results.digits import with_far_limits_unbounded, with_interval
from trueerror.results.plain import plain

Verdict = Literal["better", "worse", "undecided", "equivalent"]

_MIRRORED: dict[Verdict, Verdict] = {"better": "worse", "worse": "better"}


def _unbound_far_limits(line: Estimate | Difference) -> None:
    """Here, so that text, JSON and charts agree, and no axis is stretched to a limit such as -3e177."""
    low, high = with_far_limits_unbounded(line.value, line.low, line.high)
    if low is not line.low or high is not line.high:
        object.__setattr__(line, "low", low)
        object.__setattr__(line, "high", high)


@dataclass(frozen=True, slots=True)
class Estimate:
    """A score and its interval. An undefined score is NaN, and ``undefined_because`` says why.

    ``rows`` were scored, and ``units`` of them are independent: the groups, or else the rows.

    >>> import trueerror as te
    >>> share = te.interval(12, 40)
    >>> str(share), f"{share:.0%}", float(share)
    ('0.30 [0.18, 0.46]', '30%', 0.3)
    """

    model: str | None
    slice: dict[str, str] | None
    class_: str | None
    metric: str
    value: float
    low: float
    high: float
    level: float
    method: str
    rows: int
    units: int
    undefined_because: str | None = None

    def __post_init__(self) -> None:
        _unbound_far_limits(self)

    def __float__(self) -> float:
        return self.value

    def __str__(self) -> str:
        return with_interval(self.value, self.low, self.high)

    def __format__(self, spec: str) -> str:
        return format(self.value, spec) if spec else str(self)

    def to_dict(self) -> dict[str, Any]:
        return plain(self)


@dataclass(frozen=True, slots=True)
class Distance:
    """How much further one score lies from a metric's ideal value than another does."""

    value: float
    low: float
    high: float
    standard_error: float
    p_value: float

    def __neg__(self) -> Distance:
        return replace(self, value=0.0 - self.value, low=0.0 - self.high, high=0.0 - self.low)


@dataclass(frozen=True, slots=True)
class Difference:
    """``model`` minus ``versus``. The interval and ``p_value`` are for this pair alone.

    ``p_adjusted`` allows for the other pairs, and decides ``verdict``, which is about ``model``.
    Where the best score is an ideal value, both are about ``distance``: the gap in the distances from it.

    >>> import trueerror as te
    >>> gap = te.compare([1, 0] * 50, {"a": [1, 1] * 10 + [1, 0] * 40, "b": [1, 0] * 50}).difference("b", "a")
    >>> gap.verdict, (-gap).verdict
    ('better', 'worse')
    """

    model: str
    versus: str
    slice: dict[str, str] | None
    class_: str | None
    metric: str
    value: float
    low: float
    high: float
    level: float
    method: str
    standard_error: float
    p_value: float
    p_adjusted: float
    verdict: Verdict
    undefined_because: str | None = None
    distance: Distance | None = None
    # Set where the lead is steady, and only too few items to rule out rare outright failures leave it undecided:
    # how many times as many would settle it.
    growth_needed: float | None = None

    def __post_init__(self) -> None:
        _unbound_far_limits(self)

    def __float__(self) -> float:
        return self.value

    def __str__(self) -> str:
        return with_interval(self.value, self.low, self.high, signed=True)

    def __neg__(self) -> Difference:
        """The same difference, seen from the other model."""
        return replace(
            self,
            model=self.versus,
            versus=self.model,
            value=0.0 - self.value,
            low=0.0 - self.high,
            high=0.0 - self.low,
            verdict=_MIRRORED.get(self.verdict, self.verdict),
            distance=self.distance and -self.distance,
        )

    def to_dict(self) -> dict[str, Any]:
        return plain(self)


def judged(gap: Difference) -> Difference:
    """The difference that the verdict is about: of the distances from an ideal, or else of the scores."""
    return gap if gap.distance is None else replace(gap, distance=None, **asdict(gap.distance))


@dataclass(frozen=True, slots=True)
class Rank:
    """The places that a model could hold, given the pairs that the data can tell apart."""

    model: str
    slice: dict[str, str] | None
    metric: str
    best: int
    worst: int

    def __str__(self) -> str:
        return str(self.best) if self.best == self.worst else f"{self.best}-{self.worst}"


@dataclass(frozen=True, slots=True)
class MetricInfo:
    """What a reader needs to know of a metric. ``aliases`` are its other names."""

    name: str
    title: str
    meaning: str
    higher_is_better: bool
    aliases: tuple[str, ...] = ()
    signature: str = ""
    # The best value, where that is neither end of the scale. A lower distance from it is then better.
    ideal: float | None = None
    # False where it is not known which way is better.
    has_direction: bool = True

    @property
    def direction(self) -> bool | None:
        return self.higher_is_better if self.has_direction else None

    @property
    def judged_title(self) -> str:
        """Of what verdicts are about."""
        return self.title if self.ideal is None else f"distance of the {self.title} from {self.ideal:g}"

    def merit(self, value: float) -> float:
        """Rises with quality, and is lowest for an undefined score."""
        return -math.inf if math.isnan(value) else merit_of(value, self.higher_is_better, self.ideal)


def merit_of(value: Any, higher_is_better: bool, ideal: float | None) -> Any:
    if ideal is not None:
        return -abs(value - ideal)
    return value if higher_is_better else -value


@dataclass(frozen=True, slots=True)
class Confusion:
    """``counts[i][j]`` rows of ``classes[i]`` were predicted as ``classes[j]``. Weights average 1."""

    model: str
    classes: tuple[str, ...]
    counts: list[list[float]]


@dataclass(frozen=True, slots=True)
class Curve:
    """The ROC curve (``fpr``, ``tpr``) and the precision-recall curve (``tpr``, ``precision``) of one class.

    Each point flags the rows that score at least its threshold. The first flags none, so it has neither a
    threshold nor a precision.
    """

    model: str
    class_: str
    thresholds: list[float | None]
    fpr: list[float]
    tpr: list[float]
    precision: list[float | None]
    # The rows that it was drawn from, which are a sample where that is fewer than the test set has.
    rows: int | None = None
    # How many independent rows each class is worth, and all the rows for the base rate, given the groups
    # and weights. The bands follow from these.
    effective_positives: float | None = None
    effective_negatives: float | None = None
    effective_rows: float | None = None


@dataclass(frozen=True, slots=True)
class Reliability:
    """For each bin of rows, the mean ``predicted`` probability and the ``observed`` share of ``class_``.

    Without a class, the probability is that of each row's likeliest class. ``effective_rows`` is how many
    independent rows each bin is worth.
    """

    model: str
    class_: str | None
    rows: int
    predicted: list[float]
    observed: list[float]
    effective_rows: list[float]


@dataclass(frozen=True, slots=True)
class DecisionCurve:
    """The net benefit of treating the rows whose risk of ``class_`` is at least each threshold, with its limits.

    Treating no one gains 0. ``helps`` says where the model is shown to beat both that and treating everyone.
    """

    model: str
    class_: str
    thresholds: list[float]
    net_benefit: list[float]
    low: list[float]
    high: list[float]
    treat_all: list[float]
    helps: list[bool]

    def helpful_ranges(self) -> list[tuple[float, float]]:
        """The first and the last threshold of each stretch in which the model helps."""
        runs = groupby(zip(self.helps, self.thresholds, strict=True), key=lambda pair: pair[0])
        stretches = ([threshold for _, threshold in run] for helps, run in runs if helps)
        return [(own[0], own[-1]) for own in stretches]


@dataclass(frozen=True, slots=True)
class Density:
    """Rows counted on a grid: the prediction across, and the actual value or the residual up.

    ``counts[k]`` rows lie in the cell ``across[k]`` steps from ``x_start`` and ``up[k]`` steps from
    ``y_start``. Weights average 1. Of the ``rows``, ``outside`` lie far off and are in no cell.
    """

    model: str
    of: Literal["actual", "residual"]
    rows: int
    outside: int
    x_start: float
    x_step: float
    y_start: float
    y_step: float
    across: list[int]
    up: list[int]
    counts: list[float]


@dataclass(frozen=True, slots=True)
class DataInfo:
    """The test set that a result is about. It holds no rows."""

    task: str
    rows: int
    groups: int | None = None
    classes: tuple[str, ...] = ()
    positive: str | None = None
    truth_name: str | None = None
    groups_name: str | None = None
    weights_name: str | None = None
    # Of the truth; and of the groups and weights, which change the intervals.
    fingerprint: str | None = None
    design_fingerprint: str | None = None
    # Of the split that made the test set, where that is known.
    split_fingerprint: str | None = None
    sites_name: str | None = None
    # What one of the classes is, such as a label or an entity type.
    class_noun: str = "class"
    row_noun: str = "row"
    # Where the rows follow each other in time: the column that says so, and how many distinct times it has.
    time_name: str | None = None
    steps: int | None = None
