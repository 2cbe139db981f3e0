"""The naive forecasts of a series: as baselines, and as the scale of the mean absolute scaled error."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from trueerror.errors import InputError
from trueerror.results.finding import Finding
from trueerror.results.series import naive_name
from trueerror.scoring.estimators import Sums
from trueerror.scoring.metric import Baseline, Measure, Metric, Rule, Setting, number, whole_number
from trueerror.scoring.tally import Sample, averaged
from trueerror.stats.added import Part
from trueerror.stats.arrays import Array
from trueerror.stats.bins import Bins, compact
from trueerror.stats.intervals.rules import Loss
from trueerror.stats.jackknife import Spread
from trueerror.stats.layout import Layout
from trueerror.stats.means import MeanTotals, mean_of
from trueerror.stats.serial.clock import Clock
from trueerror.stats.serial.design import Serial
from trueerror.tasks.regression.constants import Quantile
from trueerror.wording import listed, option

# A naive forecast that most rows lack, for want of an earlier one, is no baseline for them.
_LEAST_COVERED = 0.5


def naive_baselines(measure: Measure, seen: Sample) -> list[Baseline]:
    """The last value, and that of the season before: the metric's own season, or else the calendar's."""
    design, tally = seen.layout.design, getattr(measure.rule.estimator, "tally", None)
    if not isinstance(design, Serial) or len(seen.rows) != design.clock.steps.size:
        return []
    own = tally.season if isinstance(tally, _ScaledErrors) else 1
    season = own if own > 1 else design.clock.grid.season
    found = (seen.once(_Naive(lag)) for lag in ([None] if season is None else [None, season]))
    return [baseline for baseline in found if baseline is not None]


@dataclass(frozen=True)
class _Naive:
    """The truth ``lag`` steps before or, with no lag, at the last time that has one."""

    lag: int | None

    def __call__(self, seen: Sample) -> Baseline | None:
        assert isinstance(seen.layout.design, Serial)
        rows, forecast = seen.layout.design.clock.lagged(seen.rows.truth, self.lag)
        if forecast.size < max(_LEAST_COVERED * len(seen.rows), 2):
            return None
        return Baseline(naive_name(self.lag), lambda like: replace(like, pred=forecast), only=rows)


class _Scale(NamedTuple):
    """Of each row, the naive forecast's error or NaN. Of each series, those errors' count, mean and variance."""

    naive: Array
    size: Array
    mean: Array
    variance: Array

    @classmethod
    def of(cls, truth: Array, clock: Clock, season: int) -> _Scale:
        rows, forecast = clock.lagged(truth, season)
        errors, series, naive = (
            np.abs(truth[rows] - forecast),
            clock.series[rows],
            np.full(truth.size, np.nan),
        )
        naive[rows] = errors
        with np.errstate(all="ignore"):
            mean = series.sum(errors) / series.sizes
            # The mean of equal values can differ from them by rounding.
            mean[mean <= 1e-14 * series.sum(np.abs(forecast)) / series.sizes] = np.nan
            errors -= series.at(mean)
            return cls(naive, series.sizes, mean, series.dot(errors, errors) / series.sizes)


class _ScaledTotals(MeanTotals):
    """``elsewhere`` is the variance that each slice takes, through the scales, from rows outside it."""

    def __init__(self, amounts: Array, layout: Layout, elsewhere: Array) -> None:
        super().__init__(amounts.__getitem__, layout)
        self._elsewhere = elsewhere

    def spread(self, formula: Any) -> Spread:
        own = super().spread(formula)
        if not (self._elsewhere > 0).any():
            return own
        effect = np.fmax(own.variance / self.by_row(formula).spread.variance, 1.0)
        return own.plus(Part(effect * self._elsewhere, own.fewest_df))._replace(df=own.df)


@dataclass(frozen=True, eq=False)
class _ScaledErrors:
    """Each row's scaled error, less what it does to the score through the scale, which is an estimate too.

    Those terms add up to 0 in each series and slice, so they move the interval and never the score.
    """

    scale: _Scale
    season: int

    def __call__(self, sample: Sample) -> _ScaledTotals:
        layout, scale, design = sample.layout, self.scale, sample.layout.design
        assert isinstance(design, Serial)
        cells, series, slices = _series_in_slices(design, layout.slices)
        scaled = np.abs(sample.rows.truth - sample.rows.pred) / cells.at(scale.mean[series])
        naive = design.own(scale.naive)
        paired = ~np.isnan(naive)
        naive, count = np.where(paired, naive, 0.0), cells.sum(paired)
        naive -= cells.at(cells.sum(naive) / np.maximum(count, 1.0))
        slope = cells.sum(layout.weigh(scaled)) / (scale.mean * scale.size)[series]
        naive *= paired
        naive *= cells.at(slope) if layout.weights is None else cells.at(slope) / layout.weights
        outside = slope**2 * scale.variance[series] * (scale.size[series] - count)
        return _ScaledTotals(scaled - naive, layout, slices.sum(outside) / layout.rows**2)


def _series_in_slices(design: Serial, slices: Bins) -> tuple[Bins, Array, Bins]:
    """The rows of each series in each slice, and which series and slice those are."""
    series = design.clock.series
    if series.codes is None and slices.codes is None:
        return slices, np.zeros(1, np.intp), Bins(1)
    keys = slices.at(np.arange(slices.count) * series.count)
    used, codes = compact(
        keys + (0 if series.codes is None else design.own(series.codes)), slices.count * series.count
    )
    owners = Bins(used.size, used // series.count, slices.count)
    return Bins(codes.size, codes, used.size).in_runs(), used % series.count, owners


def _mase(setting: Setting, season: int | None = None, scale: float | None = None) -> Rule:
    design = setting.dataset.design
    if scale is not None:
        if season is not None:
            raise InputError("MASE takes its scale from season= or from scale=, not both. Leave one out.")
        errors = averaged(lambda rows: np.abs(rows.truth - rows.pred) / scale)
        return Rule(Sums(errors, mean_of, Loss()), (0.0, np.inf), best_constant=Quantile(0.5, "the median"))
    if not isinstance(design, Serial):
        raise InputError(
            f"MASE divides by the error of a naive forecast. Give {option('time')} to evaluate or compare, which "
            "take that from the test rows, or state it, as in 'mase:scale=12.5'."
        )
    clock, season = design.clock, season or 1
    truth = next(iter(setting.dataset.models.values())).truth
    found = _Scale.of(truth, clock, season)
    return Rule(
        Sums(_ScaledErrors(found, season), mean_of, Loss()),
        (0.0, np.inf),
        findings=tuple(_shared_steps(truth, clock)),
        best_constant=Quantile(0.5, "the median"),
        undefined_when=_no_scale(found, clock, season),
    )


def _no_scale(scale: _Scale, clock: Clock, season: int) -> str:
    apart = "one step apart" if season == 1 else f"{season:,} steps apart"
    reasons = []
    for lacking, why in (
        (np.isnan(scale.mean) & (scale.size > 0), f"values {apart} never differ"),
        (scale.size == 0, f"no two values lie {apart}"),
    ):
        if lacking.any():
            codes = np.flatnonzero(lacking).tolist()
            names = [clock.series_name(code) if place < 5 else "" for place, code in enumerate(codes)]
            reasons.append(why + ("" if clock.series.codes is None else f" in series {listed(names)}"))
    return f"{', and '.join(reasons)}, which leaves no naive error to divide by" if reasons else ""


def _shared_steps(truth: Array, clock: Clock) -> Iterator[Finding]:
    cells = clock.cells.of_row
    if cells.count < cells.size and (cells.at(cells.any_of(truth)) != truth).any():
        message = (
            "rows of one time have different true values, so MASE's naive forecast is the mean of an earlier time. "
            f"If they are separate series, name them in {option('groups')}, or MASE may look too good."
        )
        yield Finding("several-rows-a-step", "warning", message)


MASE = Metric(
    name="mase",
    title="MASE",
    meaning="The mean absolute error over that of a naive forecast: under 1 is better than repeating an earlier value.",
    needs="numbers",
    rule=_mase,
    aliases=("mean_absolute_scaled_error",),
    options={"season": whole_number(1), "scale": number(above=0)},
    higher_is_better=False,
    unit="naive errors",
)
