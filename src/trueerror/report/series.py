"""What is said and drawn of rows that follow each other in time."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence

from trueerror.report.labels import label
from trueerror.results.base import Result
from trueerror.results.digits import counted
from trueerror.results.records import Estimate
from trueerror.results.series import is_naive, naive_name
from trueerror.wording import aside

ONE_STEP = (
    "Baselines that repeat an earlier value are one-step forecasts: they see the truth up to the step before."
)


def has_naive(baselines: Sequence[Estimate]) -> bool:
    return any(is_naive(line.model) for line in baselines)


def _lacks_season(baselines: Sequence[Estimate]) -> bool:
    return {line.model for line in baselines if is_naive(line.model)} == {naive_name(None)}


def _effective_rows(result: Result) -> str:
    """For the main metric, as a range where the models differ."""
    known = (line.effective_rows for line in getattr(result, "over_time", ()))
    rows = sorted(max(round(float(f"{own:.2g}")), 1) for own in known if math.isfinite(own))
    most = result.data.rows if result.data else 0
    return " to ".join(dict.fromkeys(f"{min(own, most):,}" for own in rows[:1] + rows[-1:]))


def time_phrases(result: Result) -> Iterator[str]:
    if (data := result.data) is None or data.steps is None:
        return
    yield counted(data.steps, "time step") + aside(data.time_name)
    if worth := _effective_rows(result):
        yield f"effective number of rows about {worth}"
    if _lacks_season(result.baselines):
        yield "the naive baseline is a one-step forecast"
        yield "no seasonal baseline, which needs two seasons of regular dates, or mase:season="
    elif has_naive(result.baselines):
        yield "the naive baselines are one-step forecasts"


def time_methods(result: Result) -> Iterator[str]:
    data = result.data
    assert data is not None and data.steps is not None
    named = "" if data.time_name in (None, "time") else f" ('{label(str(data.time_name))}')"
    yield (
        f"The rows fell into {counted(data.steps, 'time step')}{named}, which were taken to be evenly spaced and "
        "serially dependent, from a process that does not drift. Each variance was the long-run variance of the "
        "steps' jackknife values, estimated from their lowest-frequency cosine terms, and never less than that of "
        "independent steps."
    )
    if data.groups is not None and data.groups > 1:
        named = "" if data.groups_name in (None, "groups") else f" ('{label(str(data.groups_name))}')"
        yield f"Each group{named} was one series, and the variance between the series was added."
    if worth := _effective_rows(result):
        yield f"For {result.metrics[0].title}, the effective number of rows was about {worth}."
    if has_naive(result.baselines):
        yield f"{ONE_STEP} They were scored on the rows that have such a value."
    if _lacks_season(result.baselines):
        yield "No seasonal baseline was scored."
