"""What a model that ignores its input would score, and whether each model beats that."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import cached_property, partial

import numpy as np

from trueerror.data.rows import Rows
from trueerror.results.records import Difference
from trueerror.results.verdicts import CHANCE
from trueerror.scoring.differences import differences, gaps, side
from trueerror.scoring.metric import Measure, Sample, Setting
from trueerror.scoring.options import Options
from trueerror.scoring.samples import Samples, by_truth
from trueerror.scoring.score import Score, score
from trueerror.stats.arrays import Array
from trueerror.stats.intervals import paired
from trueerror.stats.intervals.rules import FEW_UNITS, Limits

_SETTLED = 1e-6


class Baselines:
    """The majority class, the base rate or the mean, taken from the test rows themselves."""

    def __init__(self, samples: Samples, setting: Setting, options: Options) -> None:
        self._samples, self._setting, self._options = samples, setting, options
        self._schema = setting.dataset.schema
        self._constants: dict[tuple[int, type, float], Sample] = {}

    def scores(self, measure: Measure) -> dict[str, Score]:
        """Each baseline for this metric by name, the strongest first."""
        if measure.metric.chance is not None:
            sample = self._any(self._samples.whole)
            return {CHANCE: _exact(measure, sample, np.array([measure.metric.chance]))}
        # A bootstrap draws from the rows themselves.
        resampled = self._options.method == "bootstrap" or measure.metric.needs == "anything"
        like = self._any(self._samples.whole) if resampled else self._smallest
        found = {
            name: self._score(measure, self._constant(like, guess)) for name, guess in self._guesses(measure)
        }
        sign = -1 if measure.metric.higher_is_better else 1
        return dict(sorted(found.items(), key=lambda item: sign * item[1].value[0]))

    def versus(self, models: Mapping[str, Score], name: str, baseline: Score) -> Iterator[Difference]:
        """Each model minus the baseline. A baseline that does not vary leaves the model's own interval."""
        measure, options = baseline.measure, self._options
        first, second = np.array([[0], [1]])
        # Never flagging a row has perfect specificity, which says nothing against a model.
        if (
            measure.metric.of_one_class
            and baseline.value[0] == measure.rule.bounds[measure.metric.higher_is_better]
        ):
            baseline = baseline._replace(value=np.array([np.nan]))
        for model, own in models.items():
            gap = paired.combined(side([own], first), side([baseline], first), -1.0, options.tail)
            # Intervals that lie far apart settle it whatever their correlation, without a pass over the rows.
            if (
                baseline.limits.method == "exact"
                or np.isnan(gap.value[0, 0])
                or (gap.p_value[0, 0] < _SETTLED and own.limits.support[0] >= FEW_UNITS)
            ):
                gap = gap._replace(
                    method=own.limits.method if baseline.limits.method == "exact" else "unpaired"
                )
            else:
                like = own.sample if own.sample.layout.groups is None else baseline.sample
                aligned = baseline._replace(sample=self._constant(like, baseline.sample.rows.pred[0]))
                gap = gaps([own, aligned], first, second, options)
            yield from differences(
                gap, [(model, name)], measure.name, measure.metric.higher_is_better, options.level
            )

    @cached_property
    def class_shares(self) -> Array:
        sample = self._smallest
        mass = np.bincount(sample.rows.truth, sample.layout.mass, len(self._schema.classes))
        return mass / mass.sum()

    @cached_property
    def _smallest(self) -> Sample:
        return (
            by_truth(self._any(self._samples.collapsed))
            if self._schema.classes
            else self._any(self._samples.whole)
        )

    @cached_property
    def _mean(self) -> float:
        return float(np.average(self._smallest.rows.truth, weights=self._smallest.layout.mass))

    @staticmethod
    def _any(samples: Mapping[str, Sample]) -> Sample:
        return next(iter(samples.values()))

    def _guesses(self, measure: Measure) -> list[tuple[str, float]]:
        schema, costs, needs = self._schema, self._setting.costs, measure.metric.needs
        if not schema.classes:
            return [("always the mean", self._mean)] if schema.task == "regression" else []
        majority = int(self.class_shares.argmax())
        if needs in ("scores", "probabilities") or (needs == "anything" and self._setting.scores_only):
            return [("the base rate", majority)]
        if measure.metric.unit != "cost" or costs is None:
            return [(f"always {schema.classes[majority]!r}", majority)]
        if schema.task == "binary" and schema.positive is not None:
            return [("flagging no one", 1 - schema.positive), ("flagging everyone", schema.positive)]
        cheapest = int((self.class_shares @ costs).argmin())
        return [(f"always {schema.classes[cheapest]!r}", cheapest)]

    def _constant(self, like: Sample, guess: float) -> Sample:
        """The rows of ``like``, with the same prediction and the same scores for each."""
        key, schema = (id(like.layout), type(like), guess), self._schema
        if key not in self._constants:
            rates = self.class_shares if schema.classes else None
            rates = rates[schema.positive] if rates is not None and schema.task == "binary" else rates
            self._constants[key] = self._samples.derived(like, partial(_constant_rows, guess, rates))
        return self._constants[key]

    def _score(self, measure: Measure, sample: Sample) -> Score:
        found = score(measure, sample, self._options)
        if found.replicates is not None:
            fixed = np.allclose(found.replicates, found.value, rtol=1e-12, atol=0)
        else:
            spread = found.jackknife.spread
            fixed = spread.variance[0] == 0 and not spread.blind[0]
        # With one class in the truth, the lack of variation is the sample's and not the baseline's.
        if fixed and self._schema.classes and np.count_nonzero(self.class_shares) > 1:
            return _exact(measure, sample, found.value)
        return found


def _constant_rows(guess: float, rates: Array | None, like: Rows) -> Rows:
    rows = Rows(like.schema, like.truth, np.broadcast_to(guess, len(like)))
    if rates is None:
        return rows
    return replace(rows, score=np.broadcast_to(rates, (len(like), *rates.shape)), probabilities=True)


def _exact(measure: Measure, sample: Sample, value: Array) -> Score:
    limits = Limits(value, value, "exact", sample.layout.units)
    return Score(measure, sample, value, limits, measure.metric.undefined_when)
