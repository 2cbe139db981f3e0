"""Recall, specificity and precision at the threshold where another of them reaches a target."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from trueerror.results.digits import counted
from trueerror.results.finding import Finding
from trueerror.scoring.estimators import ByProxy
from trueerror.scoring.metric import SHARE, Metric, Rule, Setting
from trueerror.scoring.tally import Sample
from trueerror.stats.ranking.operating_points import OTHERS_OVER, PURITY_UNDER, OperatingPoint, Reading
from trueerror.tasks.classification.counts import PRECISION, RECALL, SPECIFICITY

# With fewer rows than this beyond the threshold, the rows cannot place it.
_FEWEST_BEYOND = 4


def _at(metric: Metric, held: str, reading: Reading, meaning: str) -> Metric:
    """``held`` is "recall" or "specificity"."""
    holds_positives = held == "recall"

    def rule(setting: Setting, **options: float) -> Rule:
        target = options[held]

        def tally(sample: Sample) -> OperatingPoint:
            rows, positive = sample.rows, sample.rows.schema.positive
            score = rows.ranked_by if rows.score.ndim == 1 else rows.score[:, positive]
            in_class = (rows.truth == positive) == holds_positives
            return OperatingPoint(
                -score if holds_positives else score, in_class, sample.layout, target, reading
            )

        # Flagging rows at random gives a precision of the base rate, which depends on the data.
        chance = round(1 - target, 12) if reading is OTHERS_OVER else None
        return Rule(ByProxy(tally), findings=tuple(_too_few(setting, held, target)), chance=chance)

    return replace(
        metric,
        meaning=meaning,
        needs="scores",
        rule=rule,
        options={held: SHARE},
        undefined_when="the truth holds only one class",
    )


def _too_few(setting: Setting, held: str, target: float) -> Iterator[Finding]:
    rows, kind = next(iter(setting.dataset.models.values())), "positive" if held == "recall" else "negative"
    positives = int(np.count_nonzero(rows.truth == rows.schema.positive))
    count, needed = (
        positives if held == "recall" else len(rows) - positives,
        round(_FEWEST_BEYOND / (1 - target)),
    )
    if 0 < count < needed:
        message = (
            f"{counted(count, f'{kind} row')} cannot show where the {held} is {target:g}, so the lower limit of a "
            f"score at that point can be as low as any threshold gives. That takes about {needed:,} {kind} rows, or "
            "a lower target."
        )
        yield (
            Finding("few-positives", "warning", message)
            if held == "recall"
            else Finding("few-negatives", "warning", message)
        )


RECALL_AT_SPECIFICITY = _at(
    RECALL, "specificity", OTHERS_OVER, "The best recall of any threshold that reaches this specificity."
)
SPECIFICITY_AT_RECALL = _at(
    SPECIFICITY, "recall", OTHERS_OVER, "The best specificity of any threshold that reaches this recall."
)
PRECISION_AT_RECALL = _at(
    PRECISION, "recall", PURITY_UNDER, "The best precision of any threshold that reaches this recall."
)
METRICS = (RECALL_AT_SPECIFICITY, SPECIFICITY_AT_RECALL, PRECISION_AT_RECALL)
