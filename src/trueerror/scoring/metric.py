"""What a metric is."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

import numpy as np

from trueerror.data.rows import Dataset, Rows
from trueerror.results.finding import Finding
from trueerror.stats.arrays import Array
from trueerror.stats.intervals.rules import IntervalRule, Proportion
from trueerror.stats.layout import Layout
from trueerror.stats.totals import Formula, RowTotals, Statistics, Totals

Needs = Literal["labels", "scores", "probabilities", "numbers", "text", "grades", "anything"]


@dataclass(frozen=True)
class Sample:
    """One model's rows. Metrics that share a tally share its totals, so the rows are tallied once."""

    rows: Rows
    layout: Layout
    # Whether leave-one-out values must keep the order of the rows, to be paired with another model's.
    aligned: bool = False
    _totals: dict[Tally, Totals] = field(default_factory=dict, init=False)

    def totals(self, tally: Tally) -> Any:
        if tally not in self._totals:
            self._totals[tally] = tally(self)
        return self._totals[tally]


Tally = Callable[[Sample], Totals]


def summed(statistics: Callable[[Rows], Statistics]) -> Tally:
    """The tally that adds up these statistics of each row."""

    def tally(sample: Sample) -> RowTotals:
        rows = sample.rows
        return RowTotals(lambda block: statistics(rows[block]), sample.layout)

    return tally


class Rule(NamedTuple):
    """How a score is computed: statistics of the rows, a formula over their sums, and an interval."""

    tally: Tally
    formula: Any
    interval: IntervalRule
    bounds: tuple[float, float] = (0.0, 1.0)
    # The settings that it takes to reproduce the score, where its name does not give them all.
    signature: str = ""
    # What the metric has to say about this data.
    findings: tuple[Finding, ...] = ()
    # Set where an option turns the metric's usual direction around.
    higher_is_better: bool | None = None

    def value(self, sample: Sample) -> Array:
        value = sample.totals(self.tally).value(self.formula)
        return np.where(
            np.isfinite(value), np.minimum(np.maximum(value, self.bounds[0]), self.bounds[1]), np.nan
        )


def proportion(tally: Tally, successes: Formula, trials: Formula, **options: Any) -> Rule:
    interval = Proportion(successes, trials, **options)
    return Rule(tally, interval.score if options else interval.share, interval)


class Setting(NamedTuple):
    """What a rule may depend on besides its options."""

    dataset: Dataset
    # Costs with true classes along the rows and predicted classes along the columns.
    costs: Array | None = None
    # Whether the user gave scores alone, with neither predicted classes nor a threshold.
    scores_only: bool = False


class Option(NamedTuple):
    """An option after the colon. ``parse`` raises ValueError for a value that is not ``expected``."""

    parse: Callable[[str], Any]
    expected: str


def whole_number(least: int, most: int | None = None) -> Option:
    def parse(text: str) -> int:
        if int(text) < least or (most is not None and int(text) > most):
            raise ValueError(text)
        return int(text)

    return Option(parse, f"a whole number from {least} {'up' if most is None else f'to {most}'}")


def number(above: float = -np.inf) -> Option:
    def parse(text: str) -> float:
        if not max(above, -1e100) < float(text) < 1e100:
            raise ValueError(text)
        return float(text)

    return Option(parse, "a number" if above == -np.inf else f"a number above {above:g}")


def one_of(*choices: str) -> Option:
    return Option(lambda text: choices[choices.index(text.lower())], " or ".join(choices))


@dataclass(frozen=True, eq=False)
class Metric:
    name: str
    title: str
    # One line for someone who is not a statistician.
    meaning: str
    needs: Needs
    # The rule, or a function of the Setting and the options that makes it.
    rule: Rule | Callable[..., Rule]
    aliases: tuple[str, ...] = ()
    options: Mapping[str, Option] = field(default_factory=dict)
    higher_is_better: bool = True
    undefined_when: str = "the values are too large to add up"
    # What the score is measured in, where it is not a pure number.
    unit: str = ""
    # The score of every model without skill, where that does not depend on the data.
    chance: float | None = None
    # Whether the score is about the positive class alone.
    of_one_class: bool = False
    # Whether guessing at random can outscore the majority class.
    rewards_guessing: bool = False


class Measure(NamedTuple):
    """A metric with its options settled."""

    name: str
    title: str
    metric: Metric
    rule: Rule
