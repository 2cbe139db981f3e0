"""The textbook intervals and tests that ``method=`` names, in place of a metric's own."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

from trueerror.errors import InputError
from trueerror.scoring.estimators import Bootstrap, Compared, Estimator, Sums
from trueerror.scoring.metric import Rule
from trueerror.scoring.options import Options
from trueerror.scoring.tally import Sample
from trueerror.stats.arrays import Array
from trueerror.stats.intervals import mcnemar, paired, proportions
from trueerror.stats.intervals.paired import Gap
from trueerror.stats.intervals.rules import Limits
from trueerror.stats.jackknife import Spread, paired_spread
from trueerror.wording import option


def applies(method: str, rule: Rule, sample: Sample) -> bool:
    return method in ("auto", "bootstrap") or method in rule.estimator.methods(sample)


def estimator_for(method: str, rule: Rule, sample: Sample) -> Estimator:
    """That of the method named where it applies, and else the metric's own."""
    own = rule.estimator
    if method == "bootstrap":
        return Bootstrap(rule.value, textbook=True)
    if method == "auto" or method not in own.methods(sample) or not isinstance(own, Sums):
        return own
    return _TEXTBOOK[method](own, method)


def _is_plain(sample: Sample) -> bool:
    return sample.layout.design.is_independent and sample.layout.weights is None


@dataclass(frozen=True)
class Textbook(Estimator):
    """Groups and weights still count: through the effective size of a share, or the design's spread."""

    own: Sums
    method: str

    def value(self, sample: Sample) -> Array:
        return self.own.value(sample)

    def interval(self, sample: Sample, options: Options) -> Limits:
        return self.own.interval(sample, options)

    def difference(self, compared: Compared, options: Options) -> Gap:
        return self.own.difference(compared, options)

    def is_constant(self, sample: Sample, limits: Limits) -> bool:
        return self.own.is_constant(sample, limits)

    @property
    def in_batches(self) -> bool:
        return self.own.in_batches

    def name(self, sample: Sample) -> str:
        return self.method if _is_plain(sample) else f"{self.method}_adjusted"


class OfShare(Textbook):
    def interval(self, sample: Sample, options: Options) -> Limits:
        assert self.own.share is not None
        limits = self.own.share(sample.totals(self.own.tally), self.own.formula, options.tail, self.method)
        return limits._replace(method=self.name(sample))


class Wald(OfShare):
    def interval(self, sample: Sample, options: Options) -> Limits:
        if self.own.share is not None:
            return super().interval(sample, options)
        value, spread = self.value(sample), self.spread(sample)
        half = np.where(spread.blind, np.inf, ndtri(options.tail) * np.sqrt(spread.variance))
        return Limits(value - half, value + half, self.name(sample), sample.layout.units)

    def difference(self, compared: Compared, options: Options) -> Gap:
        gap, name = compared.a.value - compared.b.value, self.name(compared.samples[0])
        return paired.normal_gap(gap, self.paired_spread(compared), options.tail, name)

    def spread(self, sample: Sample) -> Spread:
        return sample.totals(self.own.tally).spread(self.own.formula)

    def paired_spread(self, compared: Compared) -> Spread:
        return self.own.pairs(compared).spread()


class DeLong(Wald):
    """The jackknife within each class, which only independent rows of equal weight allow."""

    def spread(self, sample: Sample) -> Spread:
        if not _is_plain(sample):
            return super().spread(sample)
        return sample.totals(self.own.tally).within_classes(self.own.formula).spread

    def paired_spread(self, compared: Compared) -> Spread:
        if not _is_plain(compared.samples[0]):
            return super().paired_spread(compared)
        within = [own.totals(self.own.tally).within_classes(self.own.formula) for own in compared.samples]
        return paired_spread(within, compared.first, compared.second)

    @property
    def in_batches(self) -> bool:
        return False


class StudentT(Textbook):
    """The t interval for a mean and the paired t test, over groups where there are any."""

    def interval(self, sample: Sample, options: Options) -> Limits:
        value, spread = self.value(sample), sample.totals(self.own.tally).spread(self.own.formula)
        half = self._half(self._with_usual_df(spread, sample), options)
        return Limits(value - half, value + half, self.name(sample), sample.layout.units)

    def difference(self, compared: Compared, options: Options) -> Gap:
        gap, sample = compared.a.value - compared.b.value, compared.samples[0]
        spread = self._with_usual_df(self.own.pairs(compared).spread(), sample)
        half, p_value = (
            self._half(spread, options),
            np.where(spread.blind | (gap == 0), 1.0, spread.p_value(gap)),
        )
        return Gap(
            gap, gap - half, gap + half, p_value, np.sqrt(spread.variance), self.name(sample), spread.df
        )

    def _with_usual_df(self, spread: Spread, sample: Sample) -> Spread:
        units, share = sample.layout.units, self.own.share
        if share is not None:
            # Recall is a mean over the positive rows alone.
            units = np.minimum(units, np.round(share.trials(sample.totals(self.own.tally).total)))
        return spread._replace(df=np.maximum(units - 1, 1.0) + np.zeros_like(spread.df))

    @staticmethod
    def _half(spread: Spread, options: Options) -> Array:
        return np.where(spread.blind, np.inf, spread.critical(options.tail) * np.sqrt(spread.variance))


class McNemar(Textbook):
    def difference(self, compared: Compared, options: Options) -> Gap:
        layout, share = compared.samples[0].layout, self.own.share
        if not _is_plain(compared.samples[0]):
            raise InputError(
                "McNemar's test needs independent rows of equal weight, and with groups it finds wins that are not "
                f"there. Leave {option('method')} out: the default allows for groups and weights."
            )
        assert share is not None
        totals = [sample.totals(self.own.tally) for sample in compared.samples]
        hits = [1.0 * share.successes(own.statistics(slice(None))) for own in totals]

        def ahead(winners: Array, losers: Array) -> Array:
            leads = (np.maximum(hits[i] - hits[j], 0.0) for i, j in zip(winners, losers, strict=True))
            return np.array([layout.sum(lead) for lead in leads])

        only_first, only_second = (
            ahead(compared.first, compared.second),
            ahead(compared.second, compared.first),
        )
        return mcnemar.mcnemar(
            only_first, only_second, share.trials(totals[0].total), options.tail, self.method
        )

    @property
    def in_batches(self) -> bool:
        return False


_TEXTBOOK: dict[str, type[Textbook]] = {
    **dict.fromkeys(proportions.METHODS, OfShare),
    **dict.fromkeys(mcnemar.METHODS, McNemar),
    "wald": Wald,
    "delong": DeLong,
    "t": StudentT,
}
