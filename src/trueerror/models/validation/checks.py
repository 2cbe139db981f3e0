"""What could mislead a reader of cross-validated scores."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from trueerror.models.fitting.plans import FoldPlan
from trueerror.models.leakage import overlaps
from trueerror.models.leakage.target_leak import target_leaks
from trueerror.models.problem import Problem
from trueerror.models.validation.fold_scores import ScoredFolds
from trueerror.results.finding import Finding
from trueerror.results.records import Difference, Estimate
from trueerror.wording import listed

# Past this many columns, hashing every row would cost more than a quick model's fits.
_MOST_HASHED_COLUMNS = 200
# Of the findings about pooled predictions, those that are judged over the folds instead, or cannot happen here.
_NOT_FOR_FOLDS = ("no-variation", "reversed-scores", "hard-labels")


def about_the_data(problem: Problem, plan: FoldPlan) -> Iterator[Finding]:
    basis, features = problem.design, problem.features
    yield from plan.findings
    yield from basis.findings
    if features is None:
        return
    yield from features.findings
    sides = dict(zip(("training", "validation"), plan.sides[0], strict=True))
    yield from overlaps.unused_roles(features, basis, sides)
    if len(features.names) <= _MOST_HASHED_COLUMNS:
        copies = (f for f in overlaps.shared_rows(features, basis, sides) if f.severity == "warning")
        yield from (replace(f, message=f"in the first fold, {f.message}") for f in copies)
    rows = plan.rows
    yield from (
        target_leaks(features, basis) if rows is None else target_leaks(features.take(rows), basis.take(rows))
    )


def of_pooled_rows(findings: Sequence[Finding], plan: FoldPlan) -> Iterator[Finding]:
    passed_over = _NOT_FOR_FOLDS if plan.is_scored_pooled else (*_NOT_FOR_FOLDS, "no-better-than-baseline")
    return (finding for finding in findings if finding.code not in passed_over)


def no_better(versus_baseline: Sequence[Difference], title: str) -> Iterator[Finding]:
    if gaps := [gap for gap in versus_baseline if gap.verdict != "better" and not gap.undefined_because]:
        gap = f" (difference {gaps[0]})" if len(gaps) == 1 else ""
        message = (
            f"these folds do not show {listed(gap.model for gap in gaps)} to be better than {gaps[0].versus} on "
            f"{title}{gap}. te.diagnose says whether the model or the data are at fault."
        )
        yield Finding("no-better-than-baseline", "warning", message)


def undefined_folds(scored: ScoredFolds) -> Iterator[Finding]:
    """A mean that leaves folds out says so."""
    total = len(scored.plan.sides)
    lacking = {
        (measure.title, name): (count, measure.metric.undefined_when)
        for measure in scored.measures
        for name in scored.fits
        if 0 < (count := int(np.isnan(scored.values(name, measure)).sum())) < total - 1
    }
    if lacking:
        ((title, name), (count, reason)), *_ = lacking.items()
        others = dict.fromkeys(other for other, _ in lacking if other != title)
        message = (
            f"the {title} of {name!r} is undefined in {count} of {total} folds, where {reason}"
            f"{f'; in some folds so is {listed(others)}' if others else ''}. Such a mean is over the other folds, "
            "which may be the easier ones. Read the pooled score, or use fewer folds."
        )
        yield Finding("small-folds", "warning" if title == scored.main.title else "note", message)


def one_row_folds(
    scored: ScoredFolds, means: Sequence[Estimate], pooled: Sequence[Estimate]
) -> Iterator[Finding]:
    """On one row, RMSE is the absolute error and F1 is right or wrong, so their means are other metrics."""
    if max(len(validation) for _, validation in scored.plan.sides) > 1:
        return
    together, titles = {(e.model, e.metric): e for e in pooled}, {m.name: m.title for m in scored.measures}
    if unlike := dict.fromkeys(
        titles[e.metric] for e in means if not np.isclose(e.value, together[e.model, e.metric].value)
    ):
        message = (
            f"each fold holds one row, on which {listed(unlike)} cannot be measured, so a mean over the folds is "
            "not that score, and neither are the verdicts about it. Read the pooled score, or use 10 folds."
        )
        yield Finding("small-folds", "warning" if scored.main.title in unlike else "note", message)


def pooled_differs(
    scored: ScoredFolds, means: Sequence[Estimate], pooled: Sequence[Estimate]
) -> Iterator[Finding]:
    """Explain the largest gap between a mean over the folds and its pooled score, where there is a large one."""
    # Of a default panel, one score or another nearly always differs, and only these two are read that closely.
    measures = {
        m.name: m for m in scored.measures if scored.problem.wanted or m.name in (scored.main.name, "r2")
    }
    together, gaps = {(e.model, e.metric): e for e in pooled}, []
    for mean in (line for line in means if line.metric in measures):
        other, metric = together[mean.model, mean.metric], measures[mean.metric].metric
        is_amount = bool(metric.unit) or metric.name in ("log_loss", "mape")
        gap = abs(mean.value - other.value) / (2 * abs(other.value) or 1 if is_amount else 1)
        if gap > 0.05:
            gaps.append((gap, mean, other))
    if gaps:
        _, mean, other = max(gaps, key=lambda found: found[0])
        measure = measures[mean.metric]
        message = (
            f"the {measure.title} of {mean.model!r} is {mean.value:.3g} as a mean over the folds, but "
            f"{other.value:.3g} pooled. {_why(measure.metric.name, measure.metric.needs, scored.plan)}"
        )
        yield Finding("pooled-differs", "note", message)


def _why(metric: str, needs: str, plan: FoldPlan) -> str:
    if metric.endswith("r2"):
        return (
            "A fold's R² is measured against that fold's own spread, which is small when it holds few rows, few "
            "groups or one season. The pooled R² is measured against the spread of all the rows."
        )
    if needs == "scores":
        return (
            "The mean ranks rows only within a fold. The pooled score also ranks them across folds, whose models "
            "score on scales of their own and whose classes may be spread differently."
        )
    sizes = [len(validation) for _, validation in plan.sides]
    if max(sizes) > 1.5 * min(sizes):
        return f"The folds hold from {min(sizes):,} to {max(sizes):,} rows, and only the mean counts them all alike."
    return "This score is not a plain average over rows, so small or unlike folds move its mean."
