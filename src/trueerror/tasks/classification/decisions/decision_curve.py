"""Net benefit at every threshold, with its band, and the thresholds at which the model is shown to help."""

from __future__ import annotations

from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.special import stdtrit

from trueerror.data.rows import Rows
from trueerror.results.records import DecisionCurve
from trueerror.results.verdicts import sentence
from trueerror.scoring.evidence import Evidence
from trueerror.scoring.tally import Sample, summed
from trueerror.scoring.task import Remarks
from trueerror.stats.arrays import Array
from trueerror.stats.intervals.rules import padded_t
from trueerror.tasks.classification.calibration.risks import risks
from trueerror.tasks.classification.decisions.net_benefit import NetBenefit, gains, gap_margin, harm

# Risks are counted in this many equal steps, and every threshold is the start of one.
_STEPS = 10_000
# Groups and weights are measured at the thresholds that treat these shares of the rows, and at those asked for.
_TREATED_AT_KNOTS = np.array([0.9, 0.65, 0.35, 0.1, 0.02])


class _Gains(NamedTuple):
    over_no_one: Array
    over_everyone: Array
    rows: Array | float = 1.0


_MEANS = (lambda n: n.over_no_one / n.rows, lambda n: n.over_everyone / n.rows)


def usefulness(evidence: Evidence) -> Remarks:
    asked = [own.threshold for m in evidence.measures if isinstance(own := m.rule.estimator, NetBenefit)]
    curves = tuple(
        _curve(name, sample, asked, evidence.options.tail)
        for name, sample in evidence.samples.whole.items()
        if asked and sample.rows.probabilities
    )
    leading = evidence.leading() if curves else []
    told = [curve for curve in curves if curve.model in leading]
    sentences = (_in_words(curve, sentence(evidence.named(curve.model) or "the model")) for curve in told)
    return Remarks(tuple(sentences), details={"decision_curves": curves})


def _in_words(curve: DecisionCurve, subject: str) -> str:
    rivals, ranges = "both treating everyone and treating no one", curve.helpful_ranges()
    if not ranges:
        return f"{subject} is not shown to beat {rivals} at any threshold."
    first, last = max(ranges, key=lambda own: own[1] - own[0])
    span = f"thresholds from {first:g} to {last:g}" if first < last else f"a threshold of {first:g}"
    return f"{subject} beats {rivals} at {span}{', and at some others' * (len(ranges) > 1)}."


def _masses(sample: Sample) -> Array:
    """Of the non-events and the events in each step of risk."""
    found = np.zeros(2 * (_STEPS + 1))
    for rows, block in sample.layout.blocks:
        said, happened = risks(sample.rows[rows])
        # A risk of 0.29 must not fall a step short by rounding.
        steps = (said * (_STEPS * (1 + 1e-15))).astype(np.intp)
        found += np.bincount(2 * steps + happened, block.mass, found.size)
    return found.reshape(-1, 2).T


def _steps(rate: float) -> Array:
    """Each hundredth, and finer thresholds near 0 where events are rare."""
    finer = [np.arange(1, 10) * unit for unit in (1, 10) if rate < 50 * unit / _STEPS]
    return np.concatenate([*finer, np.arange(100, _STEPS, 100)])


def _curve(model: str, sample: Sample, asked: list[float], tail: float) -> DecisionCurve:
    from_top = np.cumsum(np.asarray(sum(sample.each_part(_masses)))[:, ::-1], axis=1)[:, ::-1]
    from_top /= from_top[:, 0].sum()
    rate, rows = from_top[1, 0], sample.layout.effective_rows()
    steps = _steps(rate)
    at, (alarms, found) = steps / _STEPS, from_top[:, steps]
    cost, missed, spared = harm(at), rate - found, 1 - rate - alarms
    means = np.array([found - cost * alarms, cost * spared - missed])
    squares = np.array([found + cost**2 * alarms, cost**2 * spared + missed])
    variances = np.maximum(squares - means**2, 0.0) / np.maximum(rows - 1, 1.0)

    knots = np.append(np.searchsorted(-(alarms + found), -_TREATED_AT_KNOTS), np.searchsorted(at, asked))
    effects, q = _design_effects(sample, at, variances, np.unique(knots.clip(max=at.size - 1)), tail)
    span = 1 + cost
    limits = padded_t((means[0] + cost) / span, variances[0] / span**2, rows, q[0], effects[0])
    low, high = np.minimum(limits[0] * span - cost, means[0]), np.maximum(limits[1] * span - cost, means[0])
    helps = (low > 0) & (means[1] > gap_margin(variances[1] * effects[1], q[1], at, rows, effects[0]))
    schema = sample.rows.schema
    columns = (at, means[0], low, high, rate - cost * (1 - rate), helps)
    return DecisionCurve(model, schema.classes[schema.positive or 0], *(own.tolist() for own in columns))


def _of_threshold(threshold: float, rows: Rows) -> _Gains:
    gain, treated = gains(rows, threshold)
    return _Gains(gain * treated, -gain * ~treated)


def _design_effects(sample: Sample, at: Array, variances: Array, knots: Array, tail: float) -> Array:
    """By how much groups and weights raise each variance, and the critical values, drawn between a few knots."""
    layout = sample.layout
    found = np.ones((2, *variances.shape))
    found[1] = stdtrit(np.maximum(layout.effective_rows() - 1, 1.0), tail)
    if layout.design.is_independent and layout.weights is None:
        return found
    totals = [sample.totals(summed(partial(_of_threshold, at[knot]))) for knot in knots]
    for which, mean in enumerate(_MEANS):
        spreads = [own.spread(mean) for own in totals]
        effect = np.concatenate([own.variance for own in spreads]) / variances[which, knots]
        known = np.isfinite(effect) & (effect > 0)
        if not known.any():
            found[0, which] = layout.effective_rows() / layout.effective_groups()
            continue
        critical = np.concatenate([own.critical(tail) for own in spreads])
        measured = [effect] if layout.design.is_independent else [effect, critical]
        for kind, values in enumerate(measured):
            found[kind, which] = np.maximum(
                np.interp(at, at[knots][known], values[known]), found[kind, which]
            )
    return found
