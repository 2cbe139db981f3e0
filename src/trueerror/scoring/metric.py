"""What a metric is."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np

from trueerror.data.rows import Dataset, Rows
from trueerror.results.finding import Finding
from trueerror.results.records import MetricInfo, merit_of
from trueerror.scoring.estimators import Estimator, Sums
from trueerror.scoring.tally import Sample, Tally
from trueerror.stats.arrays import Array
from trueerror.stats.intervals.rules import Proportion
from trueerror.stats.totals import Formula


class Baseline(NamedTuple):
    """A model that ignores its input. ``rows`` gives any rows with its output in place of their own."""

    name: str
    rows: Callable[[Rows], Rows]
    # Whether a score that does not vary from row to row is known exactly, and is no accident of the sample.
    can_be_exact: bool = False
    # The rows that it has an output for, where that is not all. ``rows`` is then given just those.
    only: slice | Array | None = None


class Rule(NamedTuple):
    """How a metric is computed on some data, with its options settled."""

    estimator: Estimator
    bounds: tuple[float, float] = (0.0, 1.0)
    # The settings that it takes to reproduce the score, where its name does not give them all.
    signature: str = ""
    # What the metric has to say about this data.
    findings: tuple[Finding, ...] = ()
    # Set where an option turns the metric's usual direction around.
    higher_is_better: bool | None = None
    # A sentence that must go with a comparison's verdict.
    caveat: str = ""
    # Whether each bound is only as far as the data go, and so not the worst or the best that could be.
    open_ends: tuple[bool, bool] = (False, False)
    # The constant prediction that scores best on the rows given, where that is not the task's usual one.
    best_constant: Callable[[Sample], Baseline] | None = None
    # Which rows lie outside the metric's domain, and so leave it undefined.
    outside: Callable[[Rows], Array] | None = None
    # Why the score is undefined on this data, where the metric's usual reason does not say.
    undefined_when: str = ""
    # The score of every model without skill, where the options settle it.
    chance: float | None = None

    def value(self, sample: Sample) -> Array:
        value, (low, high) = self.estimator.value(sample), self.bounds
        return np.where(np.isfinite(value), np.minimum(np.maximum(value, low), high), np.nan)


def proportion(tally: Tally, successes: Formula, trials: Formula, **options: Any) -> Rule:
    interval = Proportion(successes, trials, **options)
    return Rule(Sums(tally, interval.share if interval.is_plain else interval.score, interval))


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


def _share(text: str) -> float:
    if not 0 < float(text) < 1:
        raise ValueError(text)
    return float(text)


SHARE = Option(_share, "a number between 0 and 1")


def one_of(*choices: str) -> Option:
    return Option(lambda text: choices[choices.index(text.lower())], " or ".join(choices))


@dataclass(frozen=True, eq=False)
class Metric:
    # One that ends in @k or ^k, as its title then does, is asked for with its option k in that place.
    name: str
    title: str
    # One line for someone who is not a statistician.
    meaning: str
    # The output that it reads: "labels", "scores" or "probabilities" for classes, and else the task's own word.
    needs: str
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
    # False where a perfect model's score depends on the rows, so that a lower one in a slice shows no fault.
    has_fixed_best: bool = True
    # Whether guessing at random can outscore the majority class.
    rewards_guessing: bool = False
    # The best value, where that is neither end of the scale. Such a metric has ``higher_is_better=False``.
    ideal: float | None = None
    # False where a constant can be perfect, as the base rate is calibrated. There is then no baseline.
    shows_skill: bool = True
    # False where ``higher_is_better`` is a guess that the data contradict. There is then no verdict.
    has_direction: bool = True
    # Whether asking for it on many classes also gives it for each class against the rest.
    by_class: bool = False

    @property
    def direction(self) -> bool | None:
        return self.higher_is_better if self.has_direction else None

    def merit(self, value: Any) -> Any:
        """Rises with quality."""
        return merit_of(value, self.higher_is_better, self.ideal)

    def measure(self, setting: Setting, options: Mapping[str, Any] | None = None) -> Measure:
        metric, options = self, dict(options or {})
        rule = self.rule if isinstance(self.rule, Rule) else self.rule(setting, **options)
        if rule.higher_is_better not in (None, self.higher_is_better):
            metric = replace(self, higher_is_better=not self.higher_is_better)
        if rule.undefined_when:
            metric = replace(metric, undefined_when=rule.undefined_when)
        if rule.chance is not None:
            metric = replace(metric, chance=rule.chance)
        name, title = self.name, self.title
        if name.endswith(("@k", "^k")) and "k" in options:
            k = options.pop("k")
            name, title = f"{name[:-1]}{k}", f"{title[:-1]}{k}"
        if not options:
            return Measure(name, title, metric, rule)
        spelled = ",".join(f"{key}={value}".removesuffix(".0") for key, value in options.items())
        return Measure(f"{name}:{spelled}", f"{title} ({spelled})", metric, rule)


class Measure(NamedTuple):
    """A metric with its options settled."""

    name: str
    title: str
    metric: Metric
    rule: Rule
    # Short names in common use for the metric with these very options.
    shorthands: tuple[str, ...] = ()

    def extreme(self, *, best: bool) -> float | None:
        """The best or the worst score that there can be, if there is one."""
        if self.metric.ideal is not None:
            return self.metric.ideal if best else None
        end = int(best == self.metric.higher_is_better)
        value = self.rule.bounds[end]
        return value if np.isfinite(value) and not self.rule.open_ends[end] else None

    def described(self) -> MetricInfo:
        """What a result keeps of it."""
        metric = self.metric
        open_end = "k" if metric.name.endswith(("@k", "^k")) else ""
        options = self.name.removeprefix(metric.name.removesuffix(open_end))
        aliases = (*(alias.removesuffix(open_end) + options for alias in metric.aliases), *self.shorthands)
        return MetricInfo(
            self.name,
            self.title,
            metric.meaning,
            metric.higher_is_better,
            aliases,
            self.rule.signature,
            metric.ideal,
            metric.has_direction,
        )
