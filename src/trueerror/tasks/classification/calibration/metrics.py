"""Scores of whether events happen as often as the model says."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np

from trueerror.data.rows import Rows
from trueerror.results.digits import counted
from trueerror.results.finding import Finding
from trueerror.scoring.estimators import ByProxy, Sums
from trueerror.scoring.metric import Metric, Rule, Setting, whole_number
from trueerror.scoring.tally import Sample, summed
from trueerror.stats.arrays import Array
from trueerror.stats.calibration import logistic
from trueerror.stats.calibration.binned import AbsoluteGaps, SquaredGaps
from trueerror.stats.intervals.ratios import Events, event_ratio, over_expected, symmetric
from trueerror.stats.totals import RowTotals
from trueerror.tasks.classification.calibration.risks import risks

_USUAL_BINS, _MOST_BINS = 15, 1000
_UNBOUNDED = (-np.inf, np.inf)


@summed
def events(rows: Rows) -> Events:
    said, happened = risks(rows)
    return Events(happened, said)


def _refitted(sample: Sample, *, free_slope: bool) -> RowTotals:
    return logistic.recalibration(*risks(sample.rows), sample.layout, free_slope=free_slope)


EVENT_RATIO = Sums(events, over_expected, event_ratio)
SLOPE_FIT = Sums(partial(_refitted, free_slope=True), logistic.slope, symmetric)
_INTERCEPT_FIT = Sums(partial(_refitted, free_slope=False), logistic.intercept, symmetric)


def _squared_gaps(sample: Sample) -> SquaredGaps:
    return SquaredGaps(*risks(sample.rows), sample.layout)


@dataclass(frozen=True)
class _Ece(ByProxy):
    def bias(self, sample: Sample) -> Array:
        return sample.totals(self.tally).bias()


def _about(setting: Setting) -> str:
    return "of the likeliest class" if setting.dataset.schema.positive is None else ""


def _sure_mistakes(setting: Setting) -> Iterator[Finding]:
    for name, rows in setting.dataset.models.items():
        if rows.probabilities and (wrong := int(np.count_nonzero(np.not_equal(*_sure(rows))))):
            message = (
                f"{setting.dataset.score_names.get(name, name)!r} gives a probability of exactly 0 or 1 that proves "
                f"wrong in {counted(wrong, 'row')}. The calibration slope takes it as {logistic.LEAST_RISK:g} from "
                "there, and depends on that choice. Give unrounded probabilities, or read calibration_error."
            )
            yield Finding("sure-mistakes", "warning", message)


def _sure(rows: Rows) -> tuple[Array, Array]:
    said, happened = risks(rows)
    sure = np.flatnonzero((said == 0) | (said == 1))
    return said[sure], happened[sure]


def _slope(setting: Setting) -> Rule:
    return Rule(SLOPE_FIT, _UNBOUNDED, _about(setting), tuple(_sure_mistakes(setting)))


def _ece(setting: Setting, bins: int = _USUAL_BINS) -> Rule:
    estimator = _Ece(lambda sample: AbsoluteGaps(*risks(sample.rows), sample.layout, bins))
    return Rule(
        estimator, signature=", ".join(filter(None, [f"{bins} bins of equal width", _about(setting)]))
    )


# The base rate is perfectly calibrated, so none of these has a baseline to beat.
_of_calibration = partial(
    Metric, needs="probabilities", higher_is_better=False, shows_skill=False, by_class=True
)

CALIBRATION_SLOPE = _of_calibration(
    name="calibration_slope",
    title="calibration slope",
    meaning="Under the ideal of 1 the probabilities are too extreme, and over it they are too timid.",
    rule=_slope,
    undefined_when="the probabilities are all equal or separate the outcomes perfectly, or only one outcome occurs",
    unit="slope",
    ideal=1.0,
)
CALIBRATION_INTERCEPT = _of_calibration(
    name="calibration_intercept",
    title="calibration intercept",
    meaning="The shift in log odds that the probabilities need. Over the ideal of 0 they are too low.",
    rule=lambda setting: Rule(_INTERCEPT_FIT, _UNBOUNDED, _about(setting)),
    aliases=("calibration_in_the_large",),
    undefined_when="only one outcome occurs",
    unit="log odds",
    ideal=0.0,
)
OE_RATIO = _of_calibration(
    name="oe_ratio",
    title="O/E ratio",
    meaning="Events observed over events expected. Over the ideal of 1 its risks are too low.",
    rule=lambda setting: Rule(EVENT_RATIO, (0.0, np.inf), _about(setting)),
    aliases=("observed_over_expected", "o/e"),
    undefined_when="every probability is 0",
    unit="ratio",
    ideal=1.0,
)
CALIBRATION_ERROR = _of_calibration(
    name="calibration_error",
    title="calibration error",
    meaning="The typical gap between a probability and how often its event happens, less what noise adds.",
    rule=lambda setting: Rule(ByProxy(_squared_gaps), signature=_about(setting)),
)
ECE = _of_calibration(
    name="ece",
    title="ECE",
    meaning="The mean gap between probability and outcome over bins. Noise alone makes it more than 0.",
    rule=_ece,
    aliases=("expected_calibration_error",),
    options={"bins": whole_number(1, _MOST_BINS)},
)
METRICS = (CALIBRATION_SLOPE, CALIBRATION_INTERCEPT, OE_RATIO, CALIBRATION_ERROR, ECE)
