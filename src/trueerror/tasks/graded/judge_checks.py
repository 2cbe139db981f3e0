"""How a judge compares with people, and whether the items that people marked look like a random sample."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import combinations

import numpy as np

from trueerror.results.digits import counted
from trueerror.results.finding import Finding
from trueerror.results.graded import JudgeCheck, Precision
from trueerror.scoring.evidence import Evidence
from trueerror.scoring.tally import Sample
from trueerror.scoring.task import Details
from trueerror.stats.arrays import Array
from trueerror.stats.intervals.judged import Corrected, corrected, p_value_of_choice
from trueerror.tasks.graded.estimator import questions_of
from trueerror.tasks.graded.judged import JudgedMean
from trueerror.tasks.graded.metrics import judge_shares_scale

_FEW_MARKS = 20
# How often a truly random sample may be called hand-picked.
_FALSE_ALARMS = 0.005
_MOST_SLICES, _MOST_MODELS = 20, 8


def _judged(evidence: Evidence) -> JudgedMean | None:
    estimator = evidence.measures[0].rule.estimator
    return estimator if isinstance(estimator, JudgedMean) else None


def about_judges(evidence: Evidence) -> Details:
    if (mean := _judged(evidence)) is None:
        return {}
    samples, tail = evidence.samples.whole, evidence.options.tail
    fits: list[tuple[str, str | None, Corrected]] = [(m, None, mean.fit(s, tail)) for m, s in samples.items()]
    fits += [(b, a, mean.gap(samples[b], samples[a], tail)) for a, b in combinations(samples, 2)]
    same_scale = judge_shares_scale(evidence.dataset, mean.scale)
    return {
        "judges": tuple(_check(name, own, mean, tail, same_scale) for name, own in samples.items()),
        "precisions": tuple(
            Precision(
                model, versus, int(fit.labelled[0]), min(float(fit.from_items[0] / fit.variance[0]), 1.0)
            )
            for model, versus, fit in fits
        ),
    }


def _check(model: str, sample: Sample, mean: JudgedMean, tail: float, same_scale: bool) -> JudgeCheck:
    fit, marks, layout = mean.fit(sample, tail), mean.marks(sample), sample.layout
    judge, human = marks.judge, mean.scale[0] + mean.span * marks.human
    seen, weights = ~np.isnan(human), np.ones(judge.size) if layout.weights is None else layout.weights
    whole = (
        judge if marks.filled is None else judge + marks.filled * (questions_of(sample.rows).filling - judge)
    )
    own_mean, value = np.average(whole, weights=weights), mean.value(sample)[0]
    pulls = weights * (whole - own_mean) / weights.sum() / mean.span - fit.pulls
    bias = fit._replace(variance=fit.design_effect * (pulls @ pulls + fit.corners))
    centre, half = own_mean - mean.scale[0] - mean.span * fit.centre[0], mean.span * bias.half_width(tail)[0]
    on_one_scale = (
        own_mean - value,
        max(min(centre - half, own_mean - value), own_mean - mean.scale[1]),
        min(max(centre + half, own_mean - value), own_mean - mean.scale[0]),
        np.average(np.isclose(judge[seen], human[seen]), weights=weights[seen]),
    )
    varies = np.ptp(judge[seen]) > 0 and np.ptp(human[seen]) > 0
    moments = np.cov(judge[seen], human[seen], aweights=weights[seen]) if varies else np.full((2, 2), np.nan)
    alone = corrected(marks._replace(judge=np.zeros(judge.size)), layout, tail)
    worth = fit.labelled[0] * alone.variance[0] / fit.variance[0]
    shift, low, high, agreement = (float(x) if same_scale else np.nan for x in on_one_scale)
    return JudgeCheck(
        model,
        int(fit.labelled[0]),
        float(own_mean),
        shift,
        low,
        high,
        agreement,
        float(moments[0, 1] / np.sqrt(moments[0, 0] * moments[1, 1])),
        float(min(worth, judge.size)),
    )


def human_marks(evidence: Evidence) -> Iterator[Finding]:
    if _judged(evidence) is None:
        return
    models = evidence.dataset.models
    seen = {name: ~np.isnan(np.asarray(questions_of(rows).human)) for name, rows in models.items()}
    message = (
        "the scores estimate what people would give on all the items. That holds only if the items they marked "
        "were drawn at random, as `trueerror sample` draws them."
    )
    yield Finding("judge-corrected", "note", message)
    if few := [name for name, own in seen.items() if own.sum() < _FEW_MARKS]:
        fewest = counted(int(min(seen[name].sum() for name in few)), "human mark")
        message = (
            f"{evidence.subject(few)} {'has' if len(few) == 1 else 'have'} as few as {fewest}. With fewer than "
            f"{_FEW_MARKS}, the judge can hardly be corrected, and the intervals are wide. Mark more items."
        )
        yield Finding("few-human-marks", "warning", message)
    tests = [
        (p_value_of_choice(values, own, evidence.samples.layout.groups), what, values, own)
        for what, values, own in _traits(evidence, seen)
    ]
    p_value, what, values, own = min(tests, key=lambda test: test[0])
    if p_value * len(tests) < _FALSE_ALARMS:
        message = (
            f"the items that people marked do not look like a random sample: {what} is {values[own].mean():.2f} on "
            f"them and {values[~own].mean():.2f} on the rest. With hand-picked items, no score or interval here "
            "holds. Draw the items with `trueerror sample`, and mark them all."
        )
        yield Finding("human-marks-not-random", "warning", message)


def _traits(evidence: Evidence, seen: dict[str, Array]) -> Iterator[tuple[str, Array, Array]]:
    """What items are commonly picked by, each with the rows that were marked."""
    models, slices = evidence.dataset.models, evidence.dataset.slices
    for name, rows in models.items():
        whose = "" if len(models) == 1 else f" for {name}"
        yield f"the judge's mean{whose}", rows.pred, seen[name]
        if np.ptp(away := np.abs(rows.pred - (rows.pred.min() + rows.pred.max()) / 2)):
            yield f"the distance of the judge's mark{whose} from the middle of its range", away, seen[name]
    for a, b in combinations(list(models)[:_MOST_MODELS], 2):
        differ = 1.0 * (models[a].pred != models[b].pred)
        yield f"the share on which the judge marks {a} and {b} differently", differ, seen[a] | seen[b]
    if slices is not None and len(slices.labels) <= _MOST_SLICES:
        marked = np.logical_or.reduce(list(seen.values()))
        for code, label in enumerate(slices.labels):
            yield f"the share of {', '.join(label.values())}", 1.0 * (slices.codes == code), marked
