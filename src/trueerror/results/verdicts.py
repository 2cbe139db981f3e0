"""One model's verdict in words."""

from __future__ import annotations

import math
import re
from collections.abc import Sequence

from trueerror.results.digits import decimals, number
from trueerror.results.records import Difference, Estimate, MetricInfo

CHANCE = "chance"

# The customary words for an AUC from each value up, after Hosmer and Lemeshow.
_AUC_WORDS = ((0.9, "outstanding"), (0.8, "excellent"), (0.7, "acceptable"))


def auc_word(auc: float) -> str:
    below = "poor" if auc > 0.5 else "no discrimination"
    return next((word for least, word in _AUC_WORDS if auc >= least), below)


def auc_rating(estimate: Estimate) -> str:
    """The customary word, or a range of them where the interval spans several."""
    if estimate.high < 0.5:
        return "worse than chance"
    low, high = auc_word(estimate.low), auc_word(estimate.high)
    return low if low == high else f"{low} to {high}"


def sentence(text: str) -> str:
    """With a capital, unless it opens on a name that has its own spelling, such as chrF or gpt-4."""
    return text[:1].upper() + text[1:] if re.match(r"[a-z]+(?:-[a-z]+)*(?:[ ,:]|$)", text) else text


def with_caveat(summary: str, caveat: str) -> str:
    """On the first line, which may be all that is read."""
    first, newline, rest = summary.partition("\n")
    return f"{first} {caveat}".rstrip() + newline + rest


def overall(lines: Sequence[Estimate]) -> list[Estimate]:
    return [line for line in lines if line.slice is None and line.class_ is None]


def baseline_phrase(baseline: Estimate, gap: Difference) -> str:
    if baseline.model == CHANCE:
        return f"chance ({baseline.value:g})"
    return (
        f"the baseline, {baseline.model} ({number(baseline.value, decimals(gap.value, gap.low, gap.high))})"
    )


def evaluation_summary(
    main: MetricInfo, estimates: Sequence[Estimate], baselines: Sequence[Estimate], gaps: Sequence[Difference]
) -> str:
    """``estimates`` starts with the main metric's, and ``baselines`` with its strongest."""
    score = estimates[0]
    if math.isnan(score.value):
        return f"{sentence(main.title)} is undefined: {score.undefined_because}."
    aucs = [
        e for e in overall(estimates) if e.metric.partition(":")[0] == "roc_auc" and not math.isnan(e.value)
    ]
    parts = [f"{sentence(main.title)} {score}{f' ({auc_rating(score)})' if score in aucs else ''}."]
    if gaps:
        parts.append(against_baseline(main, gaps[0], baselines[0]))
    if aucs and score not in aucs:
        parts.append(f"ROC AUC {aucs[0]} ({auc_rating(aucs[0])}).")
    return " ".join(parts)


def against_baseline(main: MetricInfo, gap: Difference, baseline: Estimate) -> str:
    if math.isnan(gap.value):
        has = "no" if math.isnan(baseline.value) else "a perfect"
        return f"The baseline, {baseline.model}, has {has} {main.title}, so judge the model by other metrics too."
    if gap.verdict == "better":
        return f"The model beats {baseline_phrase(baseline, gap)}."
    if gap.verdict == "worse":
        return f"The model does not beat {baseline_phrase(baseline, gap)}: it is worse."
    if main.merit(gap.value) > 0:
        return f"Cannot tell whether the model beats {baseline_phrase(baseline, gap)}."
    return f"The model does not beat {baseline_phrase(baseline, gap)}."
