"""Items that are already marked: the mean of their grades, or the perplexity of their log-likelihoods."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import partial

import numpy as np

from trueerror.data.rows import Array, Rows
from trueerror.errors import InputError
from trueerror.metrics.metric import Mean, Metric, Rule, Setting, mean_of, number, one_of, proportion, summed
from trueerror.results.finding import Finding
from trueerror.stats.intervals import BoundedMean, Loss


@summed
def _grade(rows: Rows) -> Mean:
    return Mean(rows.pred)


def _mean(
    setting: Setting, low: float | None = None, high: float | None = None, better: str | None = None
) -> Rule:
    grades = [rows.pred for rows in setting.dataset.models.values()]
    least, most = min(float(g.min()) for g in grades), max(float(g.max()) for g in grades)
    # Without a stated scale, take 0 to 1 where that fits, and else the grades that were given.
    ends = (0.0, 1.0) if least >= 0 and most <= 1 else (least, most) if least < most else sorted((0.0, most))
    guessed = low is None or high is None
    low, high = ends[0] if low is None else low, ends[1] if high is None else high
    if not low <= least <= most <= high or low == high:
        raise InputError(
            f"The grades run from {least:g} to {most:g}, which does not fit a scale from {low:g} to {high:g}. "
            "Give the scale's two ends, as in 'mean:low=1,high=5'."
        )
    if (low, high) == (0, 1) and all(((g == 0) | (g == 1)).all() for g in grades):
        rule = proportion(_grade, lambda n: n.amount, lambda n: n.rows)
    else:
        findings = (_scale_assumed(low, high),) if guessed and (low, high) != (0, 1) else ()
        rule = Rule(_grade, mean_of, BoundedMean(low, high), (low, high), findings=findings)
    # A log may say which way its grades point.
    lower = better == "lower" if better else "mean:better=lower" in setting.dataset.metrics
    return rule._replace(higher_is_better=not lower)


def _scale_assumed(low: float, high: float) -> Finding:
    message = (
        f"took the scale to run from {low:g} to {high:g}, going by the grades given. If it is wider, the intervals "
        "may be too narrow: give its ends, as in 'mean:low=1,high=10'."
    )
    return Finding("scale-assumed", "note", message)


def _surprise(sums: Mean) -> Array:
    return -mean_of(sums)


def _of_likelihoods(setting: Setting, then: Callable[[Array], Array], least: float) -> Rule:
    for name, rows in setting.dataset.models.items():
        if rows.pred.max() > 0:
            raise InputError(
                f"This metric takes grades that are log-likelihoods, which are never above 0, but {name!r} has "
                f"{rows.pred.max():g}. For marks, use 'mean'."
            )
    return Rule(_grade, lambda sums: then(_surprise(sums)), Loss(_surprise, then), (least, np.inf))


MEAN = Metric(
    name="mean",
    title="mean grade",
    meaning="The average grade of the items: for right or wrong, the share that are right.",
    needs="grades",
    rule=_mean,
    options={"low": number(), "high": number(), "better": one_of("higher", "lower")},
    unit="grade",
)
PERPLEXITY = Metric(
    name="perplexity",
    title="perplexity",
    meaning="How many equally likely choices the model is, in effect, guessing among. Lower is better.",
    needs="grades",
    rule=partial(_of_likelihoods, then=np.exp, least=1.0),
    higher_is_better=False,
    unit="perplexity",
)
BITS_PER_BYTE = Metric(
    name="bits_per_byte",
    title="bits per byte",
    meaning="The bits that the model needs to encode one byte of the text. Lower is better.",
    needs="grades",
    rule=partial(_of_likelihoods, then=lambda nats: nats / math.log(2), least=0.0),
    higher_is_better=False,
    unit="bits",
)
