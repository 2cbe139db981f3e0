"""The difference between scores on the same rows, and the verdict on it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import numpy as np

from trueerror.errors import InputError
from trueerror.results.records import Difference
from trueerror.scoring.options import Options
from trueerror.scoring.score import Score, SliceLabels, applies, bootstrap_tail
from trueerror.stats.arrays import Array
from trueerror.stats.intervals import bootstrap, mcnemar, paired
from trueerror.stats.intervals.multiplicity import holm
from trueerror.stats.intervals.paired import Gap, Pairs, Side
from trueerror.stats.intervals.rules import Proportion
from trueerror.wording import option


def side(scores: Sequence[Score], chosen: Array) -> Side:
    columns = np.array([(s.value, s.limits.low, s.limits.high, s.limits.support) for s in scores])[chosen]
    return Side(*columns.swapaxes(0, 1))


def gaps(scores: Sequence[Score], first: Array, second: Array, options: Options) -> Gap:
    """``first - second`` for each pair of positions in ``scores``, shaped (pairs, slices)."""
    # A model without this score, such as log loss of logits, borrows another's rows; its gaps stay undefined.
    known = next((s for s in scores if s.limits.method != "none"), None)
    a, b = side(scores, first), side(scores, second)
    if known is None:
        return paired.combined(a, b, 0.0, options.tail)._replace(method="none")
    gap = _gaps([known if s.limits.method == "none" else s for s in scores], first, second, a, b, options)
    value, bounds = gap.value + 0 * (a.value + b.value), known.measure.rule.bounds
    span = bounds[1] - bounds[0]
    low, high = np.minimum(np.fmax(gap.low, -span), value), np.maximum(np.fmin(gap.high, span), value)
    if gap.method == "paired_jackknife" and np.isfinite(span):
        # Units that all agree leave room for a share of others that would not, each by the whole scale.
        trials = (
            known.sample.layout.units
            if known.measure.metric.unit == "cost"
            else np.minimum(a.support, b.support)
        )
        room = np.where(
            (gap.error == 0) & (value == 0), span * (1 - (1 - options.tail) ** (1 / trials)), np.nan
        )
        low, high = np.fmin(low, -room), np.fmax(high, room)
    return Gap(value, low, high, np.fmin(gap.p_value, 1.0) + 0 * value, gap.error + 0 * value, *gap[5:])


def _gaps(scores: Sequence[Score], first: Array, second: Array, a: Side, b: Side, options: Options) -> Gap:
    one, tail = scores[0], options.tail
    if one.replicates is not None:
        return _bootstrap_gaps(scores, first, second, a, b, options)
    if options.method in mcnemar.METHODS and applies(options.method, one.measure, one.sample):
        return _mcnemar_gaps(scores, first, second, options)
    pairs = Pairs([s.jackknife for s in scores], first, second)
    if one.limits.method == "order_statistics":
        return paired.median_gap(a, b, pairs, tail)
    if one.limits.method.startswith(("wald", "delong")):
        return paired.normal_gap(a, b, pairs, tail, one.limits.method)
    return paired.jackknife_gap(a, b, pairs, tail)


def _bootstrap_gaps(
    scores: Sequence[Score], first: Array, second: Array, a: Side, b: Side, options: Options
) -> Gap:
    replicates = np.stack([s.replicates for s in scores if s.replicates is not None], axis=1)
    tail = bootstrap_tail(scores[0].sample.layout, options)
    low, high = bootstrap.percentiles(replicates[:, first] - replicates[:, second], tail)
    gap = a.value - b.value
    # Resamples that all agree on a gap give no measure of it.
    low, high = np.where(
        (high - low > 1e-12 * np.abs(a.value)) | (gap == 0),
        [low, high],
        np.reshape([-np.inf, np.inf], (2, 1, 1)),
    )
    return paired.from_limits(
        gap, np.minimum(low, gap), np.maximum(high, gap), options.tail, scores[0].limits.method
    )


def _mcnemar_gaps(scores: Sequence[Score], first: Array, second: Array, options: Options) -> Gap:
    layout, rule = scores[0].sample.layout, scores[0].measure.rule
    if layout.groups is not None or layout.weights is not None:
        raise InputError(
            "McNemar's test needs independent rows of equal weight, and with groups it finds wins that are not "
            f"there. Leave {option('method')} out: the default allows for groups and weights."
        )
    assert isinstance(rule.interval, Proportion)
    totals = [s.sample.totals(rule.tally) for s in scores]
    hits = [1.0 * rule.interval.successes(own.statistics(slice(None))) for own in totals]
    ahead = np.array(
        [
            [
                layout.slices.sum(layout.weigh(np.maximum(hits[i] - hits[j], 0.0)))
                for i, j in (pair, pair[::-1])
            ]
            for pair in zip(first, second, strict=True)
        ]
    )
    return mcnemar.mcnemar(
        ahead[:, 0], ahead[:, 1], rule.interval.trials(totals[0].total), options.tail, options.method
    )


def differences(
    gap: Gap,
    pairs: Sequence[tuple[str, str]],
    metric: str,
    higher_is_better: bool,
    level: float,
    *,
    margin: float | None = None,
    slices: SliceLabels = (None,),
    class_: str | None = None,
) -> Iterator[Difference]:
    """Each gap with its verdict, after Holm's correction over the pairs of each slice."""
    adjusted = gap.p_value if len(pairs) == 1 else holm(gap.p_value)
    # The test and the interval agree but for rounding, and a win needs both.
    clear = (adjusted < 1 - level) & ((gap.low > 0) | (gap.high < 0))
    verdicts = np.where(clear, np.where((gap.value > 0) == higher_is_better, "better", "worse"), "undecided")
    if margin is not None:
        verdicts = np.where((gap.low > -margin) & (gap.high < margin), "equivalent", verdicts)
    columns = (
        x.T.tolist() for x in (gap.value, gap.low, gap.high, gap.error, gap.p_value, adjusted, verdicts)
    )
    for labels, *lines in zip(slices, *columns, strict=True):
        for (model, versus), value, low, high, *test in zip(pairs, *lines, strict=True):
            reason = None if value == value else "one of the two scores is undefined"
            error, p_value, p_adjusted, verdict = test
            yield Difference(
                model, versus, labels, class_, metric, value, low, high, level, gap.method, error,
                p_value, p_adjusted, verdict, reason,
            )  # fmt: skip
