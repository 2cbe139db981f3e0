"""How a score, its interval and the gap between two scores are computed."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, NamedTuple

import numpy as np

from trueerror.data.rows import Rows
from trueerror.errors import InputError
from trueerror.scoring.options import Options
from trueerror.scoring.tally import RowTally, Sample, Tally
from trueerror.stats.arrays import Array
from trueerror.stats.bins import Bins
from trueerror.stats.intervals import bootstrap, mcnemar, paired, proportions
from trueerror.stats.intervals.paired import Gap, Pairs, Side
from trueerror.stats.intervals.rules import BoundedMean, IntervalRule, Limits, Proportion
from trueerror.stats.layout import Layout
from trueerror.stats.means import mean_of
from trueerror.stats.proxies import ProxyTotals
from trueerror.stats.quantiles import MedianTotals
from trueerror.stats.ranking.ranks import OneRanking

MOST_BOOTSTRAP_ROWS = 2_000_000


class Compared(NamedTuple):
    """Scores of the same rows, the positions of those to subtract, and the two sides of each such pair."""

    samples: Sequence[Sample]
    limits: Sequence[Limits]
    first: Array
    second: Array
    a: Side
    b: Side
    # The largest gap that the metric allows.
    span: float


class Estimator(ABC):
    """Every array has one value for each slice."""

    # Whether it draws from the rows themselves, which equal rows counted as one cannot give.
    resamples: ClassVar[bool] = False

    @abstractmethod
    def value(self, sample: Sample) -> Array: ...

    @abstractmethod
    def interval(self, sample: Sample, options: Options) -> Limits: ...

    @abstractmethod
    def difference(self, compared: Compared, options: Options) -> Gap: ...

    def with_room(self, gap: Gap, compared: Compared, options: Options) -> Gap:
        """Widened for rows of a kind too rare to have been seen, where the metric allows for those."""
        return gap

    def methods(self, sample: Sample) -> frozenset[str]:
        """The textbook methods that apply, besides the bootstrap, which always does."""
        return frozenset()

    def is_constant(self, sample: Sample, limits: Limits) -> bool:
        """Whether other rows like these would give the very same score."""
        return False

    def bias(self, sample: Sample) -> Array | float:
        """How far the score is expected to lie above the truth, where that is known."""
        return 0.0

    @property
    def is_mean(self) -> bool:
        """Whether each row has a score of its own, and that of any rows is the mean of theirs by ``trials``."""
        return False

    def trials(self, sample: Sample) -> Array | None:
        """What a score that ``is_mean`` is a mean over, such as the rows, the positive rows or the words."""
        return None

    @property
    def in_batches(self) -> bool:
        """Whether the parts of a large table can be scored one at a time."""
        return False


@dataclass(frozen=True, eq=False)
class Sums(Estimator):
    """Statistics of the rows, a formula over their sums, and a rule that makes an interval of the jackknife."""

    tally: Tally
    formula: Any
    rule: IntervalRule
    # Whether any unit could make two models differ, and not only those that their intervals rest on.
    all_units_count: bool = False
    # From the totals, the trials of a mean that is neither ``mean_of`` nor a share.
    mean_over: Callable[[Any], Array] | None = field(default=None, kw_only=True)
    # Whether its interval can reach much further on one side than a gap to a like model does.
    lopsided: ClassVar[bool] = False

    def value(self, sample: Sample) -> Array:
        return sample.totals(self.tally).value(self.formula)

    def interval(self, sample: Sample, options: Options) -> Limits:
        return self.rule(sample.totals(self.tally), self.formula, options.tail)

    def difference(self, compared: Compared, options: Options) -> Gap:
        gap = paired.jackknife_gap(
            compared.a, compared.b, self.pairs(compared), options.tail, gradual=self.lopsided
        )
        if not np.isfinite(compared.span):
            return gap
        # Units that all agree leave room for a share of others that would not, each by the whole scale.
        support = np.minimum(compared.a.support, compared.b.support)
        trials = compared.samples[0].layout.units if self.all_units_count else support
        room = compared.span * (1 - (1 - options.tail) ** (1 / trials))
        room = np.where((gap.error == 0) & (gap.value == 0), room, np.nan)
        # A limit that could not be worked out stays so.
        low, high = np.where(gap.low > -room, -room, gap.low), np.where(gap.high < room, room, gap.high)
        return gap._replace(low=low, high=high)

    def pairs(self, compared: Compared) -> Pairs:
        totals = [sample.totals(self.tally) for sample in compared.samples]
        return Pairs(totals, self.formula, compared.first, compared.second)

    @property
    def share(self) -> Proportion | None:
        """The rule, where the score is plainly successes over trials."""
        return self.rule if isinstance(self.rule, Proportion) and self.rule.is_plain else None

    @property
    def is_mean(self) -> bool:
        return (
            bool(self.mean_over or self.share)
            or self.formula is mean_of
            or isinstance(self.rule, BoundedMean)
        )

    def trials(self, sample: Sample) -> Array | None:
        if self.mean_over is not None:
            return self.mean_over(sample.totals(self.tally))
        if self.share is not None:
            return self.share.trials(sample.totals(self.tally).total)
        return sample.layout.rows if self.is_mean else None

    def methods(self, sample: Sample) -> frozenset[str]:
        if self.share is None:
            is_mean = self.formula is mean_of or isinstance(self.rule, BoundedMean)
            return frozenset(["wald", "t"] if is_mean else ["wald"])
        return frozenset([*proportions.METHODS, *(("t", *mcnemar.METHODS) if self.share.paired else ())])

    def is_constant(self, sample: Sample, limits: Limits) -> bool:
        spread = sample.totals(self.tally).spread(self.formula)
        return bool(spread.variance[0] == 0 and not spread.blind[0])

    def bias(self, sample: Sample) -> Array | float:
        if self.formula is mean_of or isinstance(self.rule, Proportion):
            return 0.0
        spread = sample.totals(self.tally).spread(self.formula)
        return np.where(spread.blind, np.nan, spread.bias)

    @property
    def in_batches(self) -> bool:
        return isinstance(self.tally, RowTally)


class Ranks(Sums):
    """A score of the order of the rows. After a sort, what each row adds to it is a statistic like any other."""

    lopsided = True

    def methods(self, sample: Sample) -> frozenset[str]:
        is_one_auc = self.formula.pairwise and isinstance(sample.totals(self.tally), OneRanking)
        return frozenset(["wald", "delong"] if is_one_auc else ["wald"])

    @property
    def in_batches(self) -> bool:
        return True


@dataclass(frozen=True)
class ByProxy(Estimator):
    """A score with an interval of its own. A gap combines two of those, as far as their proxies move together."""

    tally: Callable[[Sample], ProxyTotals]

    def value(self, sample: Sample) -> Array:
        return sample.once(self.tally).value(None)

    def interval(self, sample: Sample, options: Options) -> Limits:
        return sample.once(self.tally).limits(options.tail)

    def difference(self, compared: Compared, options: Options) -> Gap:
        totals = [sample.once(self.tally) for sample in compared.samples]
        pairs = Pairs(totals, None, compared.first, compared.second)
        return paired.proxy_gap(compared.a, compared.b, pairs, options.tail)


class Median(ByProxy):
    """The median of one number for each row, from order statistics."""

    def __init__(self, of: Callable[[Rows], Array]) -> None:
        super().__init__(lambda sample: MedianTotals(of(sample.rows), sample.layout))


@dataclass(frozen=True)
class Bootstrap(Estimator):
    """Any score at all, by resampling units. Unless ``textbook``, the percentiles widen where units are few."""

    score: Callable[[Sample], Array]
    textbook: bool = False
    resamples: ClassVar[bool] = True

    @classmethod
    def of(cls, function: Callable[[Rows, Array | None], float]) -> Bootstrap:
        """From a function of some rows and their weights, which gives NaN where the score is undefined."""

        def of_slices(sample: Sample) -> Array:
            weights, slices = sample.layout.weights, sample.layout.slices.members()
            values = np.array(
                [function(sample.rows[s], None if weights is None else weights[s]) for s in slices]
            )
            return np.where(np.isfinite(values), values, np.nan)

        return cls(of_slices)

    def value(self, sample: Sample) -> Array:
        return self.score(sample)

    def interval(self, sample: Sample, options: Options) -> Limits:
        replicates, units = self._replicates(sample, options), sample.layout.units
        low, high = bootstrap.percentiles(replicates, self._tail(units, options))
        if self.textbook:
            return Limits(low, high, "bootstrap", units, replicates=replicates)
        # Resamples that all agree say nothing about the rows that were not seen.
        low, high = np.where(high - low > 1e-12 * np.abs(high), [low, high], np.nan)
        return Limits(low, high, "expanded_bootstrap", units, replicates=replicates)

    def difference(self, compared: Compared, options: Options) -> Gap:
        samples, limits, first, second, a, b, _ = compared
        replicates = np.stack([own.replicates for own in limits if own.replicates is not None], axis=1)
        tail, gap = self._tail(samples[0].layout.units, options), a.value - b.value
        low, high = bootstrap.percentiles(replicates[:, first] - replicates[:, second], tail)
        # Resamples that all agree on a gap give no measure of it.
        measured = (high - low > 1e-12 * np.abs(a.value)) | (gap == 0)
        low, high = (
            np.where(measured, np.minimum(low, gap), -np.inf),
            np.where(measured, np.maximum(high, gap), np.inf),
        )
        return paired.from_limits(gap, low, high, options.tail, limits[0].method)

    def is_constant(self, sample: Sample, limits: Limits) -> bool:
        assert limits.replicates is not None
        return bool(np.allclose(limits.replicates, self.value(sample), rtol=1e-12, atol=0))

    def _tail(self, units: Array, options: Options) -> float | Array:
        return options.tail if self.textbook else bootstrap.expanded(options.tail, units)

    def _replicates(self, sample: Sample, options: Options) -> Array:
        rows, weights = sample.rows, sample.layout.weights
        if len(rows) > MOST_BOOTSTRAP_ROWS:
            raise InputError(
                f"A bootstrap takes up to {MOST_BOOTSTRAP_ROWS:,} rows, and there are {len(rows):,}. "
                "The built-in metrics need none with the default method."
            )

        def resampled(drawn: Array) -> float:
            layout = Layout.of(Bins(drawn.size), weights=None if weights is None else weights[drawn])
            return self.score(Sample(rows[drawn], layout))[0]

        return bootstrap.replicates(resampled, sample.layout, options.tail, options.random_state)
