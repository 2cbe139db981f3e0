"""From a scorecard to a result, with its verdict in words."""

from __future__ import annotations

from dataclasses import replace

from trueerror.results.base import recast
from trueerror.results.breakdown import much_worse
from trueerror.results.comparison import Comparison
from trueerror.results.evaluation import Evaluation, summary_of
from trueerror.results.verdicts import with_caveat
from trueerror.scoring.runs.spread import about_runs
from trueerror.scoring.scorecard import Scorecard
from trueerror.scoring.standings import comparison


def result_of(card: Scorecard) -> Evaluation | Comparison:
    scores, dataset = replace(card, breaks_down=True).scores(), card.setting.dataset
    twins = card.samples(dataset).twins() if card.pairs or card.runs else []
    if card.runs:
        scores, twins = replace(scores, findings=(*scores.findings, *about_runs(card.runs, twins))), []
    if card.pairs or card.compares:
        race = comparison(scores, tuple(card.runs or dataset.models), card.baseline, card.margin, twins)
        lines = [
            with_caveat(race.summary, card.measures[0].rule.caveat),
            much_worse(race.slice_gaps, race.metrics),
            scores.summary,
        ]
        return replace(race, summary="\n".join(filter(None, lines)))
    summary = summary_of(scores)
    if any(finding.code == "no-better-than-guessing" for finding in scores.findings):
        caveat = "But so can a model without skill, and these rows do not show this one to have any."
        summary = with_caveat(summary, caveat)
    return recast(scores, Evaluation, summary="\n".join(filter(None, [summary, scores.summary])))
