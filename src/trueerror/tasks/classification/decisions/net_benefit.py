"""What acting on the model gains, where the threshold says how a false alarm weighs against a find."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from trueerror.data.rows import ABSENT, Rows
from trueerror.errors import InputError
from trueerror.scoring.estimators import Compared, Sums
from trueerror.scoring.metric import SHARE, Baseline, Metric, Rule, Setting
from trueerror.scoring.options import Options
from trueerror.scoring.tally import averaged
from trueerror.stats.arrays import Array
from trueerror.stats.intervals.paired import Gap
from trueerror.stats.intervals.rules import BoundedMean
from trueerror.stats.means import mean_of
from trueerror.tasks.classification.calibration.risks import risks


def harm(threshold: Array | float) -> Array:
    """How many finds one false alarm cancels."""
    return np.asarray(threshold / (1 - threshold))


def gains(rows: Rows, threshold: float) -> tuple[Array, Array]:
    """What treating each row gains, and whether the model treats it."""
    said, happened = risks(rows)
    return happened * (1 + harm(threshold)) - harm(threshold), said >= threshold


def gap_margin(variance: Array, q: Array, threshold: Array | float, rows: Array, effect: Array) -> Array:
    """Of a gap in net benefit. The costlier mistake is rare, so pseudo-rows stand for those not seen."""
    unseen = 0.75 * effect * (q * np.maximum(harm(threshold), 1.0) / rows) ** 2
    return q * np.sqrt(variance + unseen)


@dataclass(frozen=True, eq=False, kw_only=True)
class NetBenefit(Sums):
    threshold: float

    def difference(self, compared: Compared, options: Options) -> Gap:
        a, b, layout = compared.a, compared.b, compared.samples[0].layout
        spread, rows = self.pairs(compared).spread(), layout.effective_rows()
        # Among independent rows the pseudo-rows already allow for a gap that rests on a few.
        single = layout.design.changes_nothing(layout.rows)
        spread = spread._replace(df=np.where(single, np.maximum(rows - 1, 1.0), spread.df))
        gap, q = a.value - b.value, spread.critical(options.tail)
        margin = gap_margin(spread.variance, q, self.threshold, rows, rows / np.minimum(a.support, b.support))
        margin = np.where(spread.blind, np.inf, margin)
        p_value = spread._replace(variance=(margin / q) ** 2).p_value(gap)
        return Gap(gap, gap - margin, gap + margin, p_value, np.sqrt(spread.variance), "bounded_t")


def _net_benefit(setting: Setting, threshold: float | None = None) -> Rule:
    cut = threshold or (None if setting.scores_only else setting.dataset.threshold)
    if cut is None or not 0 < cut < 1:
        raise InputError(
            "Net benefit needs the risk at which acting is just worth it, between 0 and 1. "
            "Give it as in 'net_benefit:threshold=0.2', which accepts four false alarms for each find."
        )
    tally, worst = averaged(lambda rows: np.multiply(*gains(rows, cut))), -float(harm(cut))
    return Rule(NetBenefit(tally, mean_of, BoundedMean(worst, 1.0), threshold=cut), (worst, 1.0))


def _treating(risk: float, like: Rows) -> Rows:
    return replace(like, score=np.broadcast_to(risk, len(like)), probabilities=True, decisions=ABSENT)


WITHOUT_A_MODEL = (
    Baseline("treating no one", partial(_treating, 0.0), can_be_exact=True),
    Baseline("treating everyone", partial(_treating, 1.0)),
)
NET_BENEFIT = Metric(
    name="net_benefit",
    title="net benefit",
    meaning="True positives per row, less the false positives weighted by the odds of the threshold.",
    needs="probabilities",
    rule=_net_benefit,
    has_fixed_best=False,
    options={"threshold": SHARE},
    of_one_class=True,
)
