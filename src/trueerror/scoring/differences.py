"""The difference between scores on the same rows, and the verdict on it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import numpy as np

from trueerror.results.records import Difference
from trueerror.scoring.estimators import Compared
from trueerror.scoring.options import Options
from trueerror.scoring.score import Score, SliceLabels
from trueerror.stats.arrays import Array
from trueerror.stats.intervals import paired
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
    return Gap(value, low, high, np.fmin(gap.p_value, 1.0) + 0 * value, gap.error + 0 * value, *gap[5:])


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
    growth = np.full(gap.value.shape, np.nan) if gap.growth_needed is None else gap.growth_needed
    columns = (
        x.T.tolist()
        for x in (gap.value, gap.low, gap.high, gap.error, gap.p_value, adjusted, verdicts, growth)
    )
    for labels, *lines in zip(slices, *columns, strict=True):
        for (model, versus), value, low, high, *test in zip(pairs, *lines, strict=True):
            reason = None if value == value else "one of the two scores is undefined"
            error, p_value, p_adjusted, verdict, times = test
            yield Difference(
                model, versus, labels, class_, metric, value, low, high, level, gap.method, error,
                p_value, p_adjusted, verdict, reason, times if times == times else None,
            )  # fmt: skip
