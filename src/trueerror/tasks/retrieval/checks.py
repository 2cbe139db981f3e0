"""What could mislead a reader of retrieval scores."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from trueerror.results.digits import percent
from trueerror.results.finding import Finding
from trueerror.scoring.evidence import Evidence
from trueerror.tasks.retrieval.metrics import MeanOverQueries
from trueerror.tasks.retrieval.rankings import Judgments, Run, queries_of
from trueerror.wording import joined, listed, option

# How far the order of ties must be able to move a score for a note, and for a warning.
_VISIBLE, _WORRYING = 0.001, 0.01
_USUAL_DEPTH, _MOST_MODELS = 10, 4


def _for_each(clauses: Mapping[str, str], models: int) -> str:
    shown = [
        clause + f" for {model}" * (models > 1) for model, clause in list(clauses.items())[:_MOST_MODELS]
    ]
    return joined(shown)


def about_queries(judgments: Judgments, runs: Mapping[str, Run]) -> Iterator[Finding]:
    for model, run in runs.items():
        assert run.sizes is not None and run.source is not None
        if (lacking := np.flatnonzero(run.sizes == 0)).size:
            named = joined(
                [run.source.where(int(row)) for row in lacking[:3]] + ["others"] * (lacking.size > 3)
            )
            message = (
                f"{model if len(runs) > 1 else 'the run'} has no documents for {lacking.size:,} of {judgments.count:,} "
                f"judged queries ({named}), and each counts 0. To leave them out, set {option('missing')} to 'drop'."
            )
            yield Finding("queries-unanswered", "warning", message)
    if barren := judgments.count - np.unique(judgments.ideal.query).size:
        message = (
            f"no document is judged relevant for {barren:,} of {judgments.count:,} queries. Each counts 0, as in "
            "trec_eval, so no run can score 1."
        )
        yield Finding("nothing-relevant", "note", message)


def ties_decide(evidence: Evidence) -> Iterator[Finding]:
    """About the main metric, unless ties matter only for another."""
    dataset, found = evidence.dataset, []
    for measure in evidence.measures:
        estimator, ranges = measure.rule.estimator, dict[str, Any]()
        for model, rows in dataset.models.items():
            run, places = queries_of(rows).run, queries_of(rows).places
            if isinstance(estimator, MeanOverQueries) and run.ties is not None:
                each = (estimator.scores(run.judgments, hits)[places] for hits in run.ties)
                low, high = (np.average(own, weights=dataset.weights) for own in each)
                ranges |= (
                    {model: (high - low, f"from {low:.3f} to {high:.3f}")} if high - low >= _VISIBLE else {}
                )
        if ranges:
            widest = sorted(ranges, key=ranges.__getitem__, reverse=True)
            message = (
                f"ties decide part of {measure.title}: other orders of the documents with equal scores give "
                f"{_for_each({model: ranges[model][1] for model in widest}, len(dataset.models))}. They were put in "
                "descending order of their ids, as in trec_eval. To keep your own order, give scores that differ."
            )
            found.append(
                Finding(
                    "ties-decide",
                    "warning" if ranges[widest[0]][0] >= _WORRYING else "note",
                    message,
                    (measure.name,),
                )
            )
    yield from sorted(found, key=lambda finding: finding.severity != "warning")[:1]


def unjudged_documents(evidence: Evidence) -> Iterator[Finding]:
    depth = getattr(evidence.measures[0].rule.estimator, "depth", None) or _USUAL_DEPTH
    shares, models = {}, evidence.dataset.models
    for model, rows in models.items():
        run = queries_of(rows).run
        assert run.sizes is not None and run.judged_ranks is not None and run.source is not None
        if not (listed_in_all := np.minimum(run.sizes, depth).sum()):
            continue
        shares[model] = 1 - np.count_nonzero(run.judged_ranks <= depth) / listed_in_all
        if not run.judged_ranks.size:
            message = (
                f"no document that {evidence.subject([model])} retrieved was judged for its query. Its ids look like "
                f"{listed(run.source.documents.head(2))}, and the judged ones like "
                f"{listed(run.judgments.documents.head(2))}. Check that they are spelled in the same way."
            )
            yield Finding("unjudged-documents", "warning", message)
    if shares:
        most_first = {model: percent(shares[model]) for model in sorted(shares, key=lambda own: -shares[own])}
        each = _for_each(most_first, len(models))
        message = f"the share of the top {depth:,} documents that were never judged is {each}."
        if any(shares.values()):
            message += (
                " They count as not relevant, which understates a run that finds what the judges never saw."
            )
        yield Finding("unjudged-documents", "note", message)
