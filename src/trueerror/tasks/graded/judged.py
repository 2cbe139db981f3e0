"""The mean grade that people would give, where a judge marked every item and people a random part."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from trueerror.scoring.estimators import Compared, Estimator
from trueerror.scoring.options import Options
from trueerror.scoring.tally import Sample
from trueerror.stats.arrays import Array
from trueerror.stats.intervals.grades import Scale
from trueerror.stats.intervals.judged import Corrected, Marks, corrected, corrected_gap
from trueerror.stats.intervals.paired import Gap
from trueerror.stats.intervals.rules import Limits
from trueerror.tasks.graded.estimator import questions_of

_METHOD = "prediction_powered"
# The corners weigh on the slope too, and the value shown should not move with the level.
_TAIL_OF_VALUE = Options().tail


@dataclass(frozen=True)
class JudgedMean(Estimator):
    # Of people's marks.
    scale: Scale

    @property
    def span(self) -> float:
        return self.scale[1] - self.scale[0]

    def marks(self, sample: Sample) -> Marks:
        items, least = questions_of(sample.rows), self.scale[0]
        assert items.human is not None
        human, filling = (items.human - least) / self.span, (items.filling - least) / self.span
        return Marks(sample.rows.pred, human, items.filled, filling)

    def fit(self, sample: Sample, tail: float) -> Corrected:
        """On a scale from 0 to 1."""
        return sample.once(_Fit(self, tail))

    def gap(self, a: Sample, b: Sample, tail: float) -> Corrected:
        apart = self.fit(a, tail), self.fit(b, tail)
        return corrected_gap((self.marks(a), self.marks(b)), apart, a.layout, tail)

    def value(self, sample: Sample) -> Array:
        return self.scale[0] + self.span * self.fit(sample, _TAIL_OF_VALUE).value

    def interval(self, sample: Sample, options: Options) -> Limits:
        fit = self.fit(sample, options.tail)
        centre, half = self.scale[0] + self.span * fit.centre, self.span * fit.half_width(options.tail)
        return Limits(centre - half, centre + half, _METHOD, fit.labelled / fit.design_effect)

    def difference(self, compared: Compared, options: Options) -> Gap:
        lines = []
        for first, second in zip(compared.first, compared.second, strict=True):
            pair = compared.samples[first], compared.samples[second]
            fit = self.gap(*pair, options.tail)
            if options.tail != _TAIL_OF_VALUE:
                fit = fit._replace(value=self.gap(*pair, _TAIL_OF_VALUE).value)
            half = fit.half_width(options.tail)
            lines.append(
                (fit.value, fit.centre - half, fit.centre + half, np.sqrt(fit.variance), fit.p_value(0))
            )
        *sizes, p_value = np.array(lines).swapaxes(0, 1)
        value, low, high, error = (self.span * size for size in sizes)
        return Gap(value, low, high, p_value, error, _METHOD)


@dataclass(frozen=True)
class _Fit:
    """Equal for equal settings, so that a sample keeps its fit."""

    mean: JudgedMean
    tail: float

    def __call__(self, sample: Sample) -> Corrected:
        return corrected(self.mean.marks(sample), sample.layout, self.tail)
