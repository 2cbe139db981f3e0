"""Repeated samples of each problem: the chance that any of k is right, or that all are."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.special import gammaln

from trueerror.data.rows import Dataset, Rows
from trueerror.errors import InputError
from trueerror.results.digits import counted
from trueerror.results.graded import PassCurve
from trueerror.scoring.estimators import Compared, Sums
from trueerror.scoring.evidence import Evidence
from trueerror.scoring.metric import Metric, Rule, Setting, whole_number
from trueerror.scoring.options import Options
from trueerror.scoring.score import score
from trueerror.scoring.tally import Sample
from trueerror.stats.arrays import Array
from trueerror.stats.bins import Bins, compact
from trueerror.stats.design import INDEPENDENT, Design, Grouped
from trueerror.stats.intervals.paired import Gap
from trueerror.stats.intervals.rules import BoundedMean, Limits
from trueerror.stats.layout import Layout
from trueerror.stats.means import mean_of
from trueerror.stats.totals import Totals
from trueerror.tasks.graded.estimator import questions_of
from trueerror.tasks.graded.metrics import MEAN, OF_MARKS, OF_SHARES, check_logged_kind
from trueerror.wording import option

_MOST_POINTS = 12


class Problems(NamedTuple):
    """For each problem of each slice: its samples, how many of them are right, and its first row."""

    samples: Array
    right: Array
    firsts: Array
    layout: Layout


def _problems(sample: Sample) -> Problems:
    items, layout = questions_of(sample.rows), sample.layout
    samples = np.ones(len(items)) if items.samples is None else items.samples
    right = np.rint(sample.rows.pred * samples)
    if items.ids is None or items.places is None:
        return Problems(samples, right, np.arange(len(items)), layout)
    within = Grouped(items.ids, Bins(items.ids.count)).within(layout.slices).groups
    assert within is not None
    rows = np.arange(len(items))
    problems = within.take(rows)
    firsts = problems.any_of(rows).astype(np.intp)
    # A resample that draws a problem twice gives it twice the weight, and not twice the samples.
    copies = np.bincount(items.places)[items.places]
    weights = problems.sum(layout.weigh(1.0))
    design: Design = INDEPENDENT
    if layout.groups is not None and layout.groups.count < problems.count:
        used, codes = compact(layout.groups.at(np.arange(layout.groups.count))[firsts], layout.groups.count)
        design = Grouped.of(codes, used.size)
    slices = layout.slices[firsts]
    is_even = np.allclose(weights, slices.at(slices.any_of(weights)), rtol=1e-9, atol=0)
    samples, right = (np.rint(problems.sum(own / copies)) for own in (samples, right))
    return Problems(samples, right, firsts, Layout.of(slices, design, None if is_even else weights))


def chance_of_all(chosen: Array, samples: Array, k: int) -> Array:
    """That k of the samples, drawn without replacement, are all among the chosen: C(chosen, k) / C(samples, k)."""
    enough = np.maximum(chosen, k)
    logs = (gammaln(enough + 1) - gammaln(samples + 1)) - (gammaln(enough - k + 1) - gammaln(samples - k + 1))
    return np.where(chosen < k, 0.0, np.exp(logs))


@dataclass(frozen=True)
class _Scores:
    """The sample with a row for each problem, whose grade is its unbiased estimate."""

    k: int
    every: bool

    def __call__(self, sample: Sample) -> Sample:
        samples, right, firsts, layout = sample.once(_problems)
        if self.every:
            grades = chance_of_all(right, samples, self.k)
        else:
            grades = 1 - chance_of_all(samples - right, samples, self.k)
        items = replace(questions_of(sample.rows)[firsts], ids=None)
        return Sample(Rows(sample.rows.schema, pred=grades, items=items), layout, sample.aligned)

    def totals(self, sample: Sample) -> Totals:
        return sample.once(self).totals(OF_SHARES.tally)


@dataclass(frozen=True, eq=False, kw_only=True)
class PassRate(Sums):
    """The mean grade of the problems' scores."""

    scores: _Scores

    def interval(self, sample: Sample, options: Options) -> Limits:
        # With just k samples, every score is 0 or 1.
        mean = OF_MARKS if sample.once(_problems).samples.max() == self.scores.k else OF_SHARES
        return mean.interval(sample.once(self.scores), options)

    def difference(self, compared: Compared, options: Options) -> Gap:
        problems = [sample.once(self.scores) for sample in compared.samples]
        return OF_SHARES.difference(compared._replace(samples=problems), options)


def _estimator(k: int, every: bool) -> PassRate:
    scores = _Scores(k, every)
    return PassRate(scores.totals, mean_of, BoundedMean(), scores=scores)


def _rule(setting: Setting, k: int | None = None, *, every: bool) -> Rule:
    sign, dataset = "^" if every else "@", setting.dataset
    if k is None:
        raise InputError(f"Give pass{sign}k its number of samples, as in 'pass{sign}5'.")
    name = f"pass{sign}{k}"
    check_logged_kind(setting, name)
    for model, rows in dataset.models.items():
        whose = f" of {model}" * (len(dataset.models) > 1)
        _check_marks(name, rows, whose)
        if dataset.dependence is not None and questions_of(rows).ids is not None:
            raise InputError(
                f"{name} cannot allow for times or runs where a problem has several rows. Give each problem one row, "
                f"with its count of right samples and {option('samples')}."
            )
        _check_enough(name, k, rows, dataset, whose)
    return Rule(_estimator(k, every))


def _check_marks(name: str, rows: Rows, whose: str) -> None:
    items = questions_of(rows)
    is_partial = (rows.pred != 0) & (rows.pred != 1) if items.samples is None else np.isnan(items.samples)
    if is_partial.any():
        counts = f" If the grades count each problem's right samples, give {option('samples')} too."
        raise InputError(
            f"{name} needs every sample marked right or wrong, but {items.name(int(is_partial.argmax()))}{whose} has "
            f"another grade. Turn the grades into 0 and 1, or use 'mean'.{counts * (items.samples is None)}"
        )


def _check_enough(name: str, k: int, rows: Rows, dataset: Dataset, whose: str) -> None:
    items, slices = questions_of(rows), dataset.slices
    parts = [("", Bins(len(rows)))]
    parts += [] if slices is None else [(" in one slice", Bins(len(rows), slices.codes, len(slices.labels)))]
    for where, bins in parts:
        samples, _, firsts, _ = _problems(Sample(rows, Layout(bins)))
        if (short := np.flatnonzero(samples < k)).size:
            worst, fewest = short[samples[short].argmin()], int(samples.min())
            others = f", and {short.size - 1:,} more have fewer than {k}" * (short.size > 1)
            advice = f"Draw more samples, or ask for a k of at most {fewest}."
            if samples.max() == 1 and not where:
                advice = f"Name the problem of each row with {option('ids')}, or run more samples or epochs."
            raise InputError(
                f"{name} needs {k} samples of every problem, but {items.name(firsts[worst])}{whose} has "
                f"{counted(fewest, 'sample')}{where}{others}. {advice}"
            )


def curves(evidence: Evidence) -> Iterator[PassCurve]:
    """Of each kind that was asked for, up to the fewest samples that a problem has."""
    for metric in (PASS_AT, PASS_ALL):
        asked = [m for m in evidence.measures if m.metric is metric]
        for model, sample in evidence.samples.whole.items() if asked and not evidence.runs else ():
            most = int(sample.once(_problems).samples.min())
            steps = (
                range(1, most + 1) if most <= _MOST_POINTS else np.geomspace(1, most, _MOST_POINTS).round()
            )
            ks = sorted({*map(int, steps), *(int(m.name[len(metric.name) - 1 :]) for m in asked)})
            rules = (Rule(_estimator(k, metric is PASS_ALL)) for k in ks)
            options = (
                evidence.options
                if evidence.options.method != "bootstrap"
                else Options(evidence.options.level)
            )
            found = [score(asked[0]._replace(rule=rule), sample, options) for rule in rules]
            lines = np.array([(s.value[0], s.limits.low[0], s.limits.high[0]) for s in found]).T.tolist()
            yield PassCurve(model, metric.name, ks, *lines)


PASS_AT = Metric(
    name="pass@k",
    title="pass@k",
    meaning="The chance that at least one of k samples of a problem is right.",
    needs="grades",
    rule=partial(_rule, every=False),
    options={"k": whole_number(1)},
    unit=MEAN.unit,
)
PASS_ALL = Metric(
    name="pass^k",
    title="pass^k",
    meaning="The chance that all of k samples of a problem are right.",
    needs="grades",
    rule=partial(_rule, every=True),
    options={"k": whole_number(1)},
    unit=MEAN.unit,
)
