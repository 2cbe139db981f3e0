"""Whether a score differs between the slices of ``by``, and each slice's gap to the rest."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from scipy.special import ndtri

from trueerror.results.breakdown import SliceGap, SliceTest
from trueerror.scoring.estimators import Bootstrap, Median, Sums
from trueerror.scoring.options import Options
from trueerror.scoring.score import Score
from trueerror.scoring.textbook import Textbook
from trueerror.stats.arrays import Array
from trueerror.stats.design import Grouped, Independent
from trueerror.stats.intervals.rest import Parts, gaps_to_rest
from trueerror.stats.intervals.rules import FEW_UNITS

# With more slices times models than this, only the main metric has gaps.
MOST_LINES = 200
# The four-fifths rule, turned around.
_MUCH = 1.25
# Set by simulation, on rare mistakes and lognormal losses in up to 1,000 slices.
_SKEW_OF_BOUNDED, _SKEW_OF_UNBOUNDED = 0.3, 1.0


class Sliced(NamedTuple):
    """The slices' labels, and the mean weight of each one's rows."""

    labels: Sequence[dict[str, str]]
    mean_weights: Array | float


def slice_gaps(
    whole: Mapping[str, Score], parts: Mapping[str, Score], sliced: Sliced, options: Options
) -> Iterator[tuple[SliceTest, list[SliceGap]]]:
    """Of one metric, for each model."""
    for model, own in parts.items():
        if own.estimator is not None and len(sliced.labels) > 1:
            yield _of_model(model, whole[model], own, sliced, options)


def _of_model(
    model: str, whole: Score, own: Score, sliced: Sliced, options: Options
) -> tuple[SliceTest, list[SliceGap]]:
    assert own.estimator is not None
    defined, trials = np.isfinite(own.value), own.measure.rule.estimator.trials(own.sample)
    count, layout, independent = int(defined.sum()), own.sample.layout, _are_independent(whole, own)
    spread = float(np.ptp(own.value[defined])) if count > 1 else np.nan
    test = SliceTest(model, own.measure.name, count, spread, np.nan, False, trials is not None, independent)
    # Another score can be biased in a small slice, and a mean of many such scores keeps the bias.
    in_rest = defined & (layout.units >= FEW_UNITS) if trials is None and count > 2 else defined
    if reason := _not_given(count, int(in_rest.sum()), own.estimator.resamples):
        return replace(test, undefined_because=reason), []

    # Two slices have one gap between them.
    tests = count if count > 2 else 1
    wider = replace(options, level=1 - (1 - options.level) / tests)
    weight = np.where(in_rest, (layout.rows if trials is None else trials) * sliced.mean_weights, 0.0)
    bias = np.nan_to_num(own.estimator.bias(own.sample)) if trials is None and count > 2 else 0.0
    error = (own.limits.high - own.limits.low) / (2 * ndtri(options.tail)) if count > 2 else 0 * weight
    margins = _margins(own, wider, options) * _for_skew(own, wider, options)
    parts = Parts(own.value, margins, error, bias + 0 * weight, weight, layout.units)
    adds_up = trials is not None and np.isclose(
        np.average(own.value[in_rest], weights=weight[in_rest]), whole.value[0], rtol=1e-9, atol=0
    )
    of_whole = _margins(whole, wider, options) if adds_up else None
    gap, rest = gaps_to_rest(parts, of_whole, wider.tail, independent=independent)

    metric, (least, most) = own.measure.metric, own.measure.rule.bounds
    low, high = np.fmax(gap.low, least - most), np.fmin(gap.high, most - least)
    p_value = np.fmin(gap.p_value * tests, 1.0)
    clear = (p_value < 1 - options.level) & ((low > 0) | (high < 0))
    named: Any = np.where((gap.value > 0) == metric.higher_is_better, "better", "worse")
    verdicts = np.where(
        clear, named if metric.has_direction and metric.ideal is None else "differs", "undecided"
    )
    best = most if metric.higher_is_better else least
    much = (
        (verdicts == "worse")
        & metric.has_fixed_best
        & (np.isinf(best) | (np.abs(own.value - best) >= _MUCH * np.abs(rest - best)))
    )
    columns = (column.tolist() for column in (gap.value, low, high, rest, p_value, verdicts, much))
    lines = [
        SliceGap(model, labels, test.metric, *line, level=options.level)  # type: ignore[misc]
        for labels, *line in zip(sliced.labels, *columns, strict=True)
        if line[0] == line[0]
    ]
    return replace(test, p_value=float(p_value.min()), differ=bool(clear.any())), lines


def _not_given(defined: int, large: int, resamples: bool) -> str | None:
    if defined < 2:
        return "the score is defined in fewer than two slices"
    if resamples and defined > 2:
        return "a bootstrap's resamples are too few to correct for more than two slices"
    return f"fewer than two slices have {FEW_UNITS} independent units" if large < 2 else None


def _are_independent(whole: Score, own: Score) -> bool:
    """Whether no unit lies in two slices, and nothing else, such as time or a training run, ties them together."""
    layout = own.sample.layout
    return (
        type(layout.design) in (Independent, Grouped)
        and isinstance(own.estimator, Sums | Textbook | Median | Bootstrap)
        and bool(layout.units.sum() == whole.sample.layout.units[0])
    )


def _margins(found: Score, wider: Options, usual: Options) -> Array:
    """How far the interval reaches down and up at a higher level."""
    assert found.estimator is not None
    limits = found.limits if wider == usual else found.estimator.interval(found.sample, wider)
    least, most = found.measure.rule.bounds
    reach = [found.value - np.fmax(limits.low, least), np.fmin(limits.high, most) - found.value]
    return np.maximum(reach, 0.0)


def _for_skew(found: Score, wider: Options, usual: Options) -> Array:
    """Far into its tails a small slice's score is not normal, so the margin grows by a Cornish-Fisher term."""
    far, near = (abs(ndtri(own.tail)) for own in (wider, usual))
    skew = _SKEW_OF_UNBOUNDED if np.isinf(found.measure.rule.bounds).any() else _SKEW_OF_BOUNDED
    return 1 + skew * (far**2 - near**2) / (far * np.sqrt(np.maximum(found.sample.layout.units, 1)))
