"""The likelihood ratios, and the predictive values that they imply at another prevalence."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from trueerror.scoring.estimators import Sums
from trueerror.scoring.metric import SHARE, Metric, Rule, Setting
from trueerror.stats.intervals.ratios import ShareRatio
from trueerror.stats.intervals.rules import Proportion
from trueerror.tasks.classification.counts import NPV, PRECISION, confusion_counts

_FLAGGED = ShareRatio(
    Proportion(lambda n: n.tp, lambda n: n.tp + n.fn), Proportion(lambda n: n.fp, lambda n: n.fp + n.tn)
)
_CLEARED = ShareRatio(
    Proportion(lambda n: n.fn, lambda n: n.tp + n.fn), Proportion(lambda n: n.tn, lambda n: n.fp + n.tn)
)


class _OfRatio(Sums):
    lopsided = True


def _rule(ratio: ShareRatio, most: float = 1.0, chance: float | None = None) -> Rule:
    return Rule(_OfRatio(confusion_counts, ratio.score, ratio), (0.0, most), chance=chance)


def _precision(_: Setting, prevalence: float) -> Rule:
    odds = prevalence / (1 - prevalence)
    return _rule(replace(_FLAGGED, then=lambda ratio: 1 / (1 + 1 / (odds * ratio))), chance=prevalence)


def _npv(_: Setting, prevalence: float) -> Rule:
    odds = prevalence / (1 - prevalence)
    return _rule(replace(_CLEARED, then=lambda ratio: 1 / (1 + odds * ratio)), chance=1 - prevalence)


POSITIVE_RATIO = Metric(
    name="positive_likelihood_ratio",
    title="positive likelihood ratio",
    meaning="By how many times a flag multiplies the odds that a row is positive: 1 is chance.",
    needs="labels",
    rule=_rule(_FLAGGED, np.inf),
    aliases=("lr+", "lr_plus"),
    undefined_when="there is no false alarm to divide by, or no positive row",
    unit="ratio",
    chance=1.0,
    of_one_class=True,
)
NEGATIVE_RATIO = Metric(
    name="negative_likelihood_ratio",
    title="negative likelihood ratio",
    meaning="What is left of the odds that a row is positive when it is not flagged: 1 is chance.",
    needs="labels",
    rule=_rule(_CLEARED, np.inf),
    aliases=("lr_minus", "neg_negative_likelihood_ratio"),
    higher_is_better=False,
    undefined_when="no negative row is left alone, or there is no positive row",
    unit="ratio",
    chance=1.0,
    of_one_class=True,
)
PRECISION_AT_PREVALENCE = replace(
    PRECISION,
    meaning="The share of flags that would be right if this share of the rows were positive.",
    rule=_precision,
    options={"prevalence": SHARE},
    undefined_when="no row is predicted positive, or the truth holds only one class",
)
NPV_AT_PREVALENCE = replace(
    NPV,
    meaning="The share of rows left alone that would be negative if this share of all rows were positive.",
    rule=_npv,
    options={"prevalence": SHARE},
    undefined_when="no row is predicted negative, or the truth holds only one class",
)
METRICS = (POSITIVE_RATIO, NEGATIVE_RATIO, PRECISION_AT_PREVALENCE, NPV_AT_PREVALENCE)
