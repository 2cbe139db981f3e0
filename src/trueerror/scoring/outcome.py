"""From a scorecard to a result, with its verdict in words."""

from __future__ import annotations

from dataclasses import replace

from trueerror.results.base import recast
from trueerror.results.comparison import Comparison
from trueerror.results.evaluation import Evaluation
from trueerror.results.verdicts import evaluation_summary, with_caveat
from trueerror.scoring.scorecard import Scorecard
from trueerror.scoring.standings import comparison


def result_of(card: Scorecard) -> Evaluation | Comparison:
    scores, dataset = card.scores(), card.setting.dataset
    if card.pairs:
        twins = card.samples(dataset).twins()
        race = comparison(scores, tuple(dataset.models), card.baseline, card.margin, twins)
        return replace(race, summary=with_caveat(race.summary, card.measures[0].rule.caveat))
    summary = evaluation_summary(
        scores.metrics[0], scores.estimates, scores.baselines, scores.versus_baseline
    )
    if any(finding.code == "no-better-than-guessing" for finding in scores.findings):
        summary += " But so can a model without skill, and these rows do not show this one to have any."
    return recast(scores, Evaluation, summary=summary)
