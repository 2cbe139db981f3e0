"""Many simulated test sets through the public functions. Each is a slice, so one call scores them all."""

from __future__ import annotations

import zlib
from collections.abc import Sequence
from typing import Any

import numpy as np

import trueerror as te
from benchmarks.scenarios import SCORE_METRICS, Array, NullPair, Scenario

Draws = Sequence[dict[str, Any]]


def draws(scenario: Scenario | NullPair, count: int) -> Draws:
    rng = np.random.default_rng(zlib.crc32(scenario.name.encode()))
    return [scenario.draw(rng) for _ in range(count)]


def stacked(sets: Draws) -> dict[str, Any]:
    columns = {name: np.concatenate([rows[name] for rows in sets]) for name in sets[0] if name != "costs"}
    sizes = [len(next(iter(rows.values()))) for rows in sets]
    return {**columns, "costs": sets[0].get("costs"), "by": np.repeat(np.arange(len(sets)), sizes)}


def limits(scenario: Scenario, sets: Draws, **options: Any) -> Array:
    """The lower and upper limit of each draw."""
    result = te.evaluate(**{**stacked(sets), **options}, metrics=[scenario.metric])
    return np.array([(line.low, line.high) for line in result.estimates if line.slice is not None])


def coverage(found: Array, truth: float) -> float:
    """In percent. An undefined interval is a miss."""
    return 100 * float(np.mean((found[:, 0] <= truth) & (truth <= found[:, 1])))


def slack(share: float, count: int) -> float:
    """Two standard errors of a simulated percentage."""
    return 2 * float(np.sqrt(share * (100 - share) / count))


def width(found: Array) -> float:
    return float(np.nanmedian(found[:, 1] - found[:, 0]))


def verdicts(metric: str, sets: Draws, models: Sequence[str] = ("a", "b"), **options: Any) -> Array:
    """The verdict of each draw (rows) and pair (columns)."""
    columns = {**stacked(sets), **options}
    outputs = {
        "y_score" if metric in SCORE_METRICS else "y_pred": {name: columns.pop(name) for name in models}
    }
    race = te.compare(**columns, **outputs, metrics=[metric])
    return np.array([gap.verdict for gap in race.differences if gap.slice is not None]).reshape(len(sets), -1)


def wins(found: Array) -> float:
    """The percentage of draws in which some pair has a winner."""
    return 100 * float(np.isin(found, ["better", "worse"]).any(axis=1).mean())


def silent_misses(scenario: Scenario, sets: Draws) -> float:
    """The percentage of draws whose interval misses the truth with no warning that it might."""
    doubts = {"few-rows-dominate", "few-groups", "few-rows", "unseen-heavy-rows"}
    results = (te.evaluate(**rows, metrics=[scenario.metric]) for rows in sets)
    warned = np.array([bool(doubts & {finding.code for finding in result.findings}) for result in results])
    low, high = limits(scenario, sets).T
    return 100 * float(np.mean(~warned & ~((low <= scenario.truth) & (scenario.truth <= high))))
