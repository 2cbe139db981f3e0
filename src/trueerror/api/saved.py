"""Earlier evaluations side by side, where they are of one test set and one method."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from trueerror.errors import InputError
from trueerror.results.base import Result
from trueerror.results.comparison import Comparison
from trueerror.results.evaluation import PER_MODEL, Evaluation, Scores
from trueerror.results.finding import Finding
from trueerror.results.gate import Incomplete
from trueerror.results.records import Difference, Estimate, MetricInfo
from trueerror.scoring.differences import differences
from trueerror.scoring.standings import comparison, pairs_of
from trueerror.stats.intervals import paired
from trueerror.stats.intervals.ideal import with_distance
from trueerror.wording import listed

_MUST_MATCH = {
    "task": "task",
    "rows": "number of rows",
    "fingerprint": "fingerprint of the test rows",
    "positive": "positive class",
    "groups": "number of groups",
    "steps": "number of time steps",
    "design_fingerprint": "fingerprint of the groups and weights",
    "level": "level",
    "method": "method",
    "costs": "costs",
}
# These are compared only among the results that have one.
_MUST_MATCH_IF_KNOWN = {
    "split_fingerprint": "fingerprint of the split",
    "threshold": "threshold",
    "thresholds": "thresholds",
}

_UNPAIRED = Finding(
    "unpaired",
    "warning",
    "saved results hold no rows, so the differences allow for any correlation and only a large gap can show. "
    "Compare the predictions themselves for a much sharper test.",
)


def holds_results(given: Any) -> bool:
    items = given.values() if isinstance(given, Mapping) else given if isinstance(given, list | tuple) else ()
    return isinstance(next(iter(items), None), Result)


def side_by_side(
    given: Any, metrics: Any, baseline: Any, margin: float | None, arguments: Sequence[str]
) -> Comparison:
    if stray := [name for name in arguments if name not in ("metrics", "baseline", "margin")]:
        raise InputError(
            f"Saved results are already scored, so {listed(stray)} cannot apply. Compare the predictions."
        )
    results = _named(given)
    _check_alike(results)
    first, baseline = next(iter(results.values())), None if baseline is None else str(baseline)
    shared, pairs = _shared_metrics(results, metrics), pairs_of(list(results), baseline)
    scores = {info.name: {name: result[info.name] for name, result in results.items()} for info in shared}
    same_main = all(result.metrics[0].name == shared[0].name for result in results.values())

    def renamed(part: str) -> tuple[Any, ...]:
        return tuple(replace(line, model=name) for name, r in results.items() for line in getattr(r, part))

    own_lines: dict[str, Any] = {part: renamed(part) for part in PER_MODEL}
    together = replace(
        Scores(summary="", **own_lines),
        estimates=tuple(replace(e, model=name) for own in scores.values() for name, e in own.items()),
        baselines=tuple(line for info in shared for line in first.baselines if line.metric == info.name),
        differences=tuple(
            gap
            for info in shared
            for gap in _unpaired(info, scores[info.name], pairs, margin if info is shared[0] else None)
        ),
        findings=(_UNPAIRED, *_own_findings(results)),
        metrics=tuple(shared),
        data=first.data,
        settings=first.settings,
        versus_baseline=renamed("versus_baseline") if same_main else (),
    )
    race = comparison(together, tuple(results), baseline, margin)
    doubts = tuple(f"{name} was scored with marks missing" for name, r in results.items() if _lacks_marks(r))
    return replace(race, incomplete=Incomplete(doubts=doubts)) if doubts else race


def _lacks_marks(result: Evaluation) -> bool:
    """Logs leave out what is missing without being asked to."""
    codes = {finding.code for finding in result.findings}
    is_whole = codes.isdisjoint(("unmatched-items", "unscored-samples", "log-incomplete"))
    return not is_whole and "missing" not in result.settings


def _named(given: Any) -> dict[str, Evaluation]:
    items = list(given.values() if isinstance(given, Mapping) else given)
    if len(items) < 2 or not all(isinstance(item, Evaluation) for item in items):
        kinds = listed(getattr(item, "kind", type(item).__name__) for item in items)
        raise InputError(
            f"Setting results side by side takes two or more evaluations, but these are {kinds}."
        )
    names = [
        str(name) for name in (given if isinstance(given, Mapping) else (r.estimates[0].model for r in items))
    ]
    if len(set(names)) < len(names):
        raise InputError(
            f"The results' models are named {listed(names)}. Tell them apart: {{'old': a, 'new': b}}."
        )
    return dict(zip(names, items, strict=True))


def _check_alike(results: Mapping[str, Evaluation]) -> None:
    unlike = []
    for key, title in (_MUST_MATCH | _MUST_MATCH_IF_KNOWN).items():
        values = {
            name: result.settings.get(key, getattr(result.data, key, None))
            for name, result in results.items()
        }
        values = {name: value for name, value in values.items() if value is not None or key in _MUST_MATCH}
        first = next(iter(values), "")
        if other := next((name for name in values if values[name] != values[first]), None):
            unlike.append(f"the {title} ({values[first]} for {first}, {values[other]} for {other})")
    if unlike:
        raise InputError(
            f"These results cannot be compared, because they differ in {'; '.join(unlike)}. Evaluate every model "
            "on the same rows with the same settings."
        )


def _shared_metrics(results: Mapping[str, Evaluation], metrics: Any) -> list[MetricInfo]:
    first = next(iter(results.values()))
    asked = (
        [info.name for info in first.metrics]
        if metrics is None
        else [metrics]
        if not isinstance(metrics, list | tuple)
        else metrics
    )
    shared = [name for name in asked if all(name in result for result in results.values())]
    if not shared or (metrics is not None and len(shared) < len(asked)):
        has = "; ".join(
            f"{name} has {listed(info.name for info in r.metrics)}" for name, r in results.items()
        )
        wanted = "a metric" if metrics is None else listed(name for name in asked if name not in shared)
        raise InputError(f"These results do not share {wanted}: {has}. Evaluate them with the same metrics.")
    infos = {info.name: info for info in first.metrics}
    return [infos[first[name].metric] for name in shared]


def _unpaired(
    info: MetricInfo, scores: Mapping[str, Estimate], pairs: Sequence[tuple[str, str]], margin: float | None
) -> Iterator[Difference]:
    level = next(iter(scores.values())).level
    a, b = (
        paired.Side(
            *np.array([(scores[n].value, scores[n].low, scores[n].high, math.nan) for n in names]).T[
                ..., None
            ]
        )
        for names in zip(*pairs, strict=True)
    )
    with np.errstate(all="ignore"):
        gap = paired.combined(a, b, -1.0, (1 + level) / 2)._replace(method="unpaired")
    gap = with_distance(gap, a, b, info.ideal, (1 + level) / 2, correlation=1.0)
    return differences(gap, pairs, info.name, info.direction, level, margin=margin)


def _own_findings(results: Mapping[str, Evaluation]) -> Iterator[Finding]:
    for finding in dict.fromkeys(finding for result in results.values() for finding in result.findings):
        owners = [name for name, result in results.items() if finding in result.findings]
        everyone = len(owners) == len(results)
        yield finding if everyone else replace(finding, message=f"for {listed(owners)}, {finding.message}")
