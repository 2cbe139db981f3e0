"""One metric on one model's rows, with the default interval or a textbook one."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from trueerror.errors import InputError
from trueerror.results.records import Estimate
from trueerror.scoring.metric import Measure, Sample
from trueerror.scoring.options import Options
from trueerror.stats.arrays import Array
from trueerror.stats.bins import Bins
from trueerror.stats.intervals import bootstrap, mcnemar, proportions
from trueerror.stats.intervals.rules import Limits, Proportion
from trueerror.stats.jackknife import Jackknife
from trueerror.stats.layout import Layout
from trueerror.tasks.classification.ranking import AUC, ranking
from trueerror.wording import option

MOST_BOOTSTRAP_ROWS = 2_000_000
# Shares whose trials depend on the truth alone, so that two models meet on the same ones.
_PAIRED_SHARES = (
    "accuracy",
    "error_rate",
    "recall",
    "specificity",
    "fpr",
    "fnr",
    "mean",
    "top_k_accuracy",
    "exact_match",
)

SliceLabels = Sequence[dict[str, str] | None]


class Score(NamedTuple):
    """One value per slice, with what it takes to compare it with another model's."""

    measure: Measure
    sample: Sample
    value: Array
    limits: Limits
    undefined_because: str
    replicates: Array | None = None

    @property
    def jackknife(self) -> Jackknife:
        totals, formula = self.sample.totals(self.measure.rule.tally), self.measure.rule.formula
        if self.limits.method == "delong":
            return totals.within_classes(formula)
        return totals.by_unit(formula)

    def estimates(
        self, model: str, level: float, slices: SliceLabels = (None,), class_: str | None = None
    ) -> Iterator[Estimate]:
        layout, limits, name = self.sample.layout, self.limits, self.measure.name
        columns = (
            column.tolist() for column in (self.value, limits.low, limits.high, layout.rows, layout.units)
        )
        for labels, value, low, high, rows, units in zip(slices, *columns, strict=True):
            reason = None if value == value else self.undefined_because
            yield Estimate(
                model,
                labels,
                class_,
                name,
                value,
                low,
                high,
                level,
                limits.method,
                int(rows),
                int(units),
                reason,
            )


def applies(method: str, measure: Measure, sample: Sample) -> bool:
    """Whether a method that the user named is defined for this metric."""
    rule = measure.rule
    plain_share = isinstance(rule.interval, Proportion) and rule.interval.is_plain
    if method == "wald":
        return rule.formula is not None
    if method == "delong":
        return rule.formula is AUC and rule.tally == ranking and ranking.is_single(sample.rows)
    if method in mcnemar.METHODS:
        return plain_share and measure.metric.name in _PAIRED_SHARES
    return plain_share or method not in proportions.METHODS


def score(measure: Measure, sample: Sample, options: Options) -> Score:
    reason = unavailable(measure, sample)
    if reason is not None:
        nothing = np.full(sample.layout.slices.count, np.nan)
        return Score(measure, sample, nothing, Limits(nothing, nothing, "none", nothing), reason)
    rule, replicates = measure.rule, None
    value = rule.value(sample)
    if options.method == "bootstrap" or measure.metric.needs == "anything":
        replicates = _replicates(measure, sample, options)
        limits = _bootstrap(replicates, sample.layout, options)
    elif options.method in ("auto", *mcnemar.METHODS) or not applies(options.method, measure, sample):
        limits = rule.interval(sample.totals(rule.tally), rule.formula, options.tail)
    else:
        limits = _textbook(measure, sample, options)
    # A limit that could not be worked out is the end of the range, and an interval always holds its value.
    low = np.minimum(np.fmax(limits.low, rule.bounds[0]), value)
    high = np.maximum(np.fmin(limits.high, rule.bounds[1]), value)
    limits = Limits(low, high, *limits[2:])
    return Score(measure, sample, value, limits, measure.metric.undefined_when, replicates)


def unavailable(measure: Measure, sample: Sample) -> str | None:
    needs, rows = measure.metric.needs, sample.rows
    if needs == "probabilities" and not rows.probabilities:
        return "the scores are not probabilities" + ("" if rows.score.ndim == 1 else " that sum to 1")
    if needs == "labels" and not len(rows.pred):
        whose = "another model's" if rows.probabilities else "the"
        return f"{whose} scores are not probabilities, so classes need {option('threshold')}"
    return None


def _textbook(measure: Measure, sample: Sample, options: Options) -> Limits:
    """Groups and weights still count: through the effective size of a share, or the jackknife over units."""
    rule, layout, method = measure.rule, sample.layout, options.method
    totals = sample.totals(rule.tally)
    suffix = "" if layout.groups is None and layout.weights is None else "_adjusted"
    if isinstance(rule.interval, Proportion) and rule.interval.is_plain:
        return rule.interval(totals, rule.formula, options.tail, method)._replace(method=method + suffix)
    delong = method == "delong" and not suffix
    jackknife = totals.within_classes(rule.formula) if delong else totals.by_unit(rule.formula)
    spread = jackknife.spread
    half = np.where(spread.blind, np.inf, ndtri(options.tail) * np.sqrt(spread.variance))
    return Limits(jackknife.value - half, jackknife.value + half, method + suffix, layout.units)


def _replicates(measure: Measure, sample: Sample, options: Options) -> Array:
    rows, weights = sample.rows, sample.layout.weights
    if len(rows) > MOST_BOOTSTRAP_ROWS:
        raise InputError(
            f"A bootstrap takes up to {MOST_BOOTSTRAP_ROWS:,} rows, and there are {len(rows):,}. "
            "The built-in metrics need none with the default method."
        )

    def resampled(drawn: Array) -> float:
        layout = Layout.of(Bins(drawn.size), weights=None if weights is None else weights[drawn])
        return measure.rule.value(Sample(rows[drawn], layout))[0]

    return bootstrap.replicates(resampled, sample.layout, options.tail, options.random_state)


def bootstrap_tail(layout: Layout, options: Options) -> float | Array:
    return options.tail if options.method == "bootstrap" else bootstrap.expanded(options.tail, layout.units)


def _bootstrap(replicates: Array, layout: Layout, options: Options) -> Limits:
    low, high = bootstrap.percentiles(replicates, bootstrap_tail(layout, options))
    if options.method == "bootstrap":
        return Limits(low, high, "bootstrap", layout.units)
    # Resamples that all agree say nothing about the rows that were not seen.
    low, high = np.where(high - low > 1e-12 * np.abs(high), [low, high], np.nan)
    return Limits(low, high, "expanded_bootstrap", layout.units)
