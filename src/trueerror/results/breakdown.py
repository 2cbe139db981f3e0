"""What lies behind an overall score: gaps between slices, rows that changed, and the rows themselves."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

from trueerror.results.digits import counted, with_interval
from trueerror.results.records import MetricInfo

if TYPE_CHECKING:
    import polars as pl


@dataclass(frozen=True, slots=True)
class SliceGap:
    """A slice's score minus ``rest``, that of the other slices. The interval and p allow for their number.

    The verdict is ``"differs"`` for a clear gap on a metric that is not simply better one way.
    """

    model: str
    slice: dict[str, str]
    metric: str
    value: float
    low: float
    high: float
    rest: float
    p_adjusted: float
    verdict: Literal["better", "worse", "differs", "undecided"]
    # Whether it is worse, and falls at least 1.25 times as far short of a perfect score as the rest does.
    much_worse: bool
    level: float

    def __str__(self) -> str:
        return with_interval(self.value, self.low, self.high, signed=True)


@dataclass(frozen=True, slots=True)
class SliceTest:
    """Whether a model's score differs between ``slices`` at all. ``range`` is the highest minus the lowest."""

    model: str
    metric: str
    slices: int
    range: float
    p_value: float
    differ: bool
    # Whether the rest is the score on all the other rows, and not the mean of the other slices' scores.
    pooled: bool
    # Whether the slices share no unit. Otherwise the intervals hold for any correlation, and are wider.
    independent: bool
    undefined_because: str | None = None


@dataclass(frozen=True, slots=True)
class Change:
    """On how many rows the loss of ``model`` is lower than that of ``versus``, and on how many it is higher."""

    model: str
    versus: str
    metric: str
    title: str
    fixed: int
    broken: int
    right_or_wrong: bool

    def __str__(self) -> str:
        if self.right_or_wrong:
            fixed = counted(self.fixed, "row")
            return f"{self.model} fixed {fixed} that {self.versus} got wrong, and broke {self.broken:,}."
        return (
            f"By {self.title}, {self.model} does better than {self.versus} on {counted(self.fixed, 'row')}, and worse "
            f"on {self.broken:,}."
        )


@dataclass(frozen=True)
class RowSource:
    """Makes the rows of a fresh result, for all its models or one. Rows can be private, so it is never pickled."""

    make: Callable[[str | None], pl.DataFrame] | None = None
    model: str | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        return RowSource, ()

    def __deepcopy__(self, _: object) -> RowSource:
        return self


def much_worse(gaps: Sequence[SliceGap], metrics: Sequence[MetricInfo]) -> str:
    """A sentence on a slice that is shown to be much worse, on the main metric if there is one.

    Several models, and the other metrics, are further chances to find one, so the p-value must allow for them too.
    """
    shown = [gap for gap in gaps if gap.much_worse]
    if not shown:
        return ""
    titles, main = {info.name: info.title for info in metrics}, metrics[0].name
    models, tested = len({gap.model for gap in gaps}), len({gap.metric for gap in gaps})
    shown = [g for g in shown if g.p_adjusted * models * (1 if g.metric == main else tested) < 1 - g.level]
    if not shown:
        return ""
    surest = min(shown, key=lambda gap: (gap.metric != main, gap.p_adjusted))
    alike = [gap for gap in shown if (gap.model, gap.metric) == (surest.model, surest.metric)]
    # The limit nearer zero is the harm that is shown, which the luck of a small slice does not inflate.
    worst = max(alike, key=lambda gap: min(abs(gap.low), abs(gap.high)))
    where = " and ".join(f"{column} = {value}" for column, value in worst.slice.items())
    subject = "The model" if models == 1 else worst.model
    more = f" So it is in {counted(len(alike) - 1, 'more slice')}." if len(alike) > 1 else ""
    return f"{subject} is much worse where {where}: {titles[worst.metric]} {worst} against the rest.{more}"
