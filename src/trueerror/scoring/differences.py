"""The difference between scores on the same rows, and the verdict on it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import numpy as np

from trueerror.results.records import Difference, Distance
from trueerror.scoring.estimators import Compared
from trueerror.scoring.options import Options
from trueerror.scoring.score import Score, SliceLabels
from trueerror.stats.arrays import Array
from trueerror.stats.intervals import paired
from trueerror.stats.intervals.ideal import with_distance
from trueerror.stats.intervals.multiplicity import holm
from trueerror.stats.intervals.paired import Gap, Side


def side(scores: Sequence[Score], chosen: Array) -> Side:
    columns = np.array([(s.value, s.limits.low, s.limits.high, s.limits.support) for s in scores])[chosen]
    return Side(*columns.swapaxes(0, 1))


def gaps(scores: Sequence[Score], first: Array, second: Array, options: Options) -> Gap:
    """``first - second`` for each pair of positions in ``scores``, shaped (pairs, slices)."""
    known = next((s for s in scores if s.estimator is not None), None)
    a, b = side(scores, first), side(scores, second)
    if known is None or known.estimator is None:
        return paired.combined(a, b, 0.0, options.tail)._replace(method="none")
    # A model without this score, such as log loss of logits, borrows another's rows; its gaps stay undefined.
    scores, (least, most) = [known if s.estimator is None else s for s in scores], known.measure.rule.bounds
    compared = Compared(
        [s.sample for s in scores], [s.limits for s in scores], first, second, a, b, most - least
    )
    gap = known.estimator.difference(compared, options)
    value = gap.value + 0 * (a.value + b.value)
    low, high = (
        np.minimum(np.fmax(gap.low, least - most), value),
        np.maximum(np.fmin(gap.high, most - least), value),
    )
    gap = Gap(value, low, high, np.fmin(gap.p_value, 1.0) + 0 * value, gap.error + 0 * value, *gap[5:])
    return with_distance(gap, a, b, known.measure.metric.ideal, options.tail)


def differences(
    gap: Gap,
    pairs: Sequence[tuple[str, str]],
    metric: str,
    higher_is_better: bool | None,
    level: float,
    *,
    margin: float | None = None,
    slices: SliceLabels = (None,),
    class_: str | None = None,
) -> Iterator[Difference]:
    """Each gap with its verdict, after Holm's correction over the pairs of each slice."""
    judged = gap.judged
    adjusted = judged.p_value if len(pairs) == 1 else holm(judged.p_value)
    # The test and the interval agree but for rounding, and a win needs both.
    clear = (adjusted < 1 - level) & ((judged.low > 0) | (judged.high < 0)) & (higher_is_better is not None)
    verdicts = np.where(
        clear, np.where((judged.value > 0) == higher_is_better, "better", "worse"), "undecided"
    )
    if margin is not None:
        verdicts = np.where((judged.low > -margin) & (judged.high < margin), "equivalent", verdicts)
    growth = np.full(judged.value.shape, np.nan) if judged.growth_needed is None else judged.growth_needed
    columns = (
        x.T.tolist()
        for x in (gap.value, gap.low, gap.high, gap.error, gap.p_value, adjusted, verdicts, growth)
    )
    for labels, *lines in zip(slices, *columns, _distances(gap), strict=True):
        for (model, versus), value, low, high, *test in zip(pairs, *lines, strict=True):
            reason = None if value == value else "one of the two scores is undefined"
            error, p_value, p_adjusted, verdict, times, distance = test
            yield Difference(
                model, versus, labels, class_, metric, value, low, high, level, gap.method, error,
                p_value, p_adjusted, verdict, reason, distance, times if times == times else None,
            )  # fmt: skip


def _distances(gap: Gap) -> Sequence[Sequence[Distance | None]]:
    """For each slice and pair."""
    if (own := gap.distance) is None:
        return [[None] * gap.value.shape[0]] * gap.value.shape[1]
    lines = np.array([own.value, own.low, own.high, own.error, own.p_value]).T.tolist()
    return [[Distance(*line) for line in of_slice] for of_slice in lines]
