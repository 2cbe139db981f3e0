"""From each site's scores to the typical site's, and to the gap between two models there."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from trueerror.results.sites import AcrossSites
from trueerror.scoring.estimators import Ranks, Sums
from trueerror.scoring.score import Score
from trueerror.stats.intervals.ideal import with_distance
from trueerror.stats.intervals.paired import Gap, Side
from trueerror.stats.intervals.scales import Scale
from trueerror.stats.intervals.sites import METHOD, SiteScores, paired_t
from trueerror.stats.ranking.ranks import RankTotals


class AtSites(NamedTuple):
    """One model's score at each site, and over all their rows."""

    each: Score
    pooled: Score

    def scores(self) -> SiteScores:
        estimator, sample = self.each.measure.rule.estimator, self.each.sample
        is_share = isinstance(estimator, Sums) and estimator.share is not None
        trials = self.each.limits.support if is_share else sample.layout.units
        if isinstance(estimator, Ranks) and estimator.formula.pairwise and self.each.estimator is not None:
            totals = sample.totals(estimator.tally)
            if isinstance(totals, RankTotals):
                trials = np.prod(totals.class_sizes(by_group=sample.layout.groups is not None), axis=0)
        return SiteScores.of(
            self.each.value, trials, Scale(*self.each.measure.rule.bounds), is_share=is_share
        )

    def rests_on_pooled(self, sites: SiteScores) -> bool:
        """Whether the typical score is known no better than the pooled one.

        A pooled score that sets rows of different sites against each other, as AUC and R² do, is another
        quantity. It stands in only where the sites' own say too little.
        """
        is_among_them = sites.values.min() <= self.pooled.value[0] <= sites.values.max()
        return sites.shows_no_spread or (is_among_them and self.each.measure.metric.needs != "scores")


def across_sites(model: str, own: AtSites, names: Sequence[str], tail: float) -> AcrossSites:
    every, metric = own.scores(), own.each.measure.name
    defined = ~np.isnan(every.values)
    sites, left_out = every.take(defined), tuple(np.array(names, object)[~defined])
    count = sites.values.size
    if count < 2 or np.isnan(sites.free).any():
        reason = "every site's score is perfect, which gives no scale for an error"
        if count < 2:
            reason = f"fewer than two sites have a score, as at the others {own.each.undefined_because}"
        nothing = math.nan
        return AcrossSites(
            model, metric, count, nothing, nothing, nothing, nothing, nothing, left_out, reason
        )
    value, (low, high, new_low, new_high) = sites.typical, sites.limits(tail).tolist()
    if own.rests_on_pooled(sites):
        low, high = min(low, float(own.pooled.limits.low[0])), max(high, float(own.pooled.limits.high[0]))
    low, high = min(low, value), max(high, value)
    return AcrossSites(
        model, metric, count, value, low, high, min(new_low, low), max(new_high, high), left_out
    )


def typical_gaps(
    models: Mapping[str, AtSites],
    lines: Mapping[str, AcrossSites],
    pairs: Sequence[tuple[str, str]],
    pooled: Gap,
    tail: float,
) -> Gap:
    """The gap between each pair's typical scores, over the sites where both have one. Shaped (pairs, 1)."""
    scores, measure = (
        {name: own.scores() for name, own in models.items()},
        next(iter(models.values())).each.measure,
    )
    found = []
    for pair, *over_rows in zip(pairs, *(column[:, 0] for column in pooled[:4]), strict=True):
        both = ~np.isnan(scores[pair[0]].values + scores[pair[1]].values)
        a, b = (scores[name].take(both) for name in pair)
        if a.values.size < 2 or np.isnan(a.free + b.free).any():
            found.append([math.nan] * 5)
        else:
            takes_in = models[pair[0]].rests_on_pooled(a) or models[pair[1]].rests_on_pooled(b)
            found.append(_gap(a, b, over_rows, takes_in, tail))
    value, low, high, p_value, error = np.array(found).T[..., None]
    span = measure.rule.bounds[1] - measure.rule.bounds[0]
    gap = Gap(value, np.maximum(low, -span), np.minimum(high, span), p_value, error, METHOD)
    first, second = (_side([lines[name] for name in names]) for names in zip(*pairs, strict=True))
    return with_distance(gap, first, second, measure.metric.ideal, tail)


def _gap(a: SiteScores, b: SiteScores, pooled: Sequence[float], takes_in: bool, tail: float) -> list[float]:
    gap = a.typical - b.typical
    margin, p_value, error = paired_t(gap, a.deviations() - b.deviations(), tail)
    low, high = gap - margin, gap + margin
    if takes_in or np.ptp(a.values - b.values) == 0:
        value, pooled_low, pooled_high, pooled_p = pooled
        low, high = min(low, pooled_low), max(high, pooled_high)
        p_value = max(p_value, pooled_p) if gap * value > 0 else 1.0
    return [gap, low, high, p_value, error]


def _side(lines: Sequence[AcrossSites]) -> Side:
    return Side(*np.array([(own.value, own.low, own.high, own.sites) for own in lines]).T[..., None])
