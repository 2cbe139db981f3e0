"""Mean grades with rare failures, leaderboards over fixed tasks, and gaps that rest on a few rows.

python -m benchmarks.coverage.gaps [DRAWS]
"""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from scipy.special import ndtr, ndtri

import trueerror as te
from benchmarks.simulate import slack
from benchmarks.timing import header, line
from trueerror.tasks.graded.estimator import FixedTasks

Draw = Callable[[np.random.Generator], dict[str, Any]]
_RATES = np.array([[0.9, 0.2, 0.85, 0.3, 0.7, 0.6], [0.3, 0.7, 0.35, 0.75, 0.55, 0.55]])


def rare_failure(items: int) -> Draw:
    def draw(rng: np.random.Generator) -> dict[str, Any]:
        b = rng.beta(32, 8, items)
        a = (b + rng.uniform(0.05, 0.2, items) * (1 - b)) * (rng.random(items) < 0.8 / 0.825)
        return {"grades": {"a": a, "b": b}}

    return draw


def steady_lead(items: int) -> Draw:
    def draw(rng: np.random.Generator) -> dict[str, Any]:
        b = rng.beta(14, 6, items)
        return {"grades": {"a": b + (1 - b) * rng.beta(1, 5, items), "b": b}}

    return draw


def failing_questions(rng: np.random.Generator) -> dict[str, Any]:
    ids = np.repeat(np.arange(30), 8)
    return {"grades": rng.random(240) < 0.97 * (rng.random(30) < 0.95)[ids], "ids": ids}


def failing_passages(rng: np.random.Generator) -> dict[str, Any]:
    groups = np.repeat(np.arange(40), np.tile([3, 5, 8, 12], 10))
    return {"grades": rng.beta(18, 2, groups.size) * (rng.random(40) < 0.96)[groups], "groups": groups}


def fixed_tasks(rng: np.random.Generator) -> dict[str, Any]:
    tasks = np.repeat(np.arange(6), 60)
    a, b = 0.8 * rng.standard_normal(360) + 0.6 * rng.standard_normal((2, 360)) < ndtri(_RATES)[:, tasks]
    return {"grades": {"a": a, "b": b}, "by": FixedTasks("task", tasks)}


def near_perfect(aucs: tuple[float, float], positives: int) -> Draw:
    def draw(rng: np.random.Generator) -> dict[str, Any]:
        truth = np.arange(800) < positives
        noise = np.sqrt(0.8) * rng.standard_normal(800) + np.sqrt(0.2) * rng.standard_normal((2, 800))
        a, b = noise + np.sqrt(2) * ndtri(aucs)[:, None] * truth
        return {"y_true": truth, "y_score": {"a": ndtr(a / 3), "b": ndtr(b / 3)}, "metrics": "roc_auc"}

    return draw


def heavy_tails(rows: int) -> Draw:
    def draw(rng: np.random.Generator) -> dict[str, Any]:
        truth, errors = rng.normal(size=rows), rng.standard_t(3, rows)
        return {"y_true": truth, "y_pred": {"a": truth + errors, "b": truth + 0.9 * errors}, "metrics": "mse"}

    return draw


SCENARIOS: dict[str, tuple[float, Draw]] = {
    "equal grades, one model rarely fails, 30 items": (0.0, rare_failure(30)),
    "the same, 100 items": (0.0, rare_failure(100)),
    "a steady lead of 0.05 in grades, 30 items": (0.05, steady_lead(30)),
    "the same, 300 items": (0.05, steady_lead(300)),
    "30 questions asked 8 times, some always fail": (0.97 * 0.95, failing_questions),
    "40 unequal passages, some fail": (0.9 * 0.96, failing_passages),
    "a gap over 6 fixed tasks of 60 items": (float(np.mean(_RATES[0] - _RATES[1])), fixed_tasks),
    "equal AUCs of 0.995, 30 positives": (0.0, near_perfect((0.995, 0.995), 30)),
    "AUCs of 0.998 and 0.99, 30 positives": (0.008, near_perfect((0.998, 0.99), 30)),
}
# The squared errors have no finite variance, so no method reaches 95%.
HARD = {"a gap in MSE, t(3) errors, 300 rows": (3 * 0.19, heavy_tails(300))}


def _outcome(call: dict[str, Any], truth: float, **more: Any) -> tuple[bool, bool, bool]:
    """Whether the interval holds the truth, whether it misses with no warning, and whether a model wins."""
    if any(isinstance(value, dict) for value in call.values()):
        result: te.Result = te.compare(**call, **more)
        found: Any = result.difference("a", "b")
    else:
        result = te.evaluate(**call, **more)
        found = result["mean"]
    covers = found.low <= truth <= found.high
    warns = any(finding.code == "few-rows-dominate" for finding in result.findings)
    return covers, not (covers or warns), getattr(found, "verdict", "") in ("better", "worse")


def coverage(count: int) -> Iterator[str]:
    header("Scenario", "Coverage", "Misses with no warning", "Wins", "Textbook coverage", "Textbook wins")
    for name, (truth, draw) in (SCENARIOS | HARD).items():
        rng = np.random.default_rng(0)
        calls = [draw(rng) for _ in range(count)]
        textbook = "delong" if "y_score" in calls[0] else "t"
        ours = 100 * np.mean([_outcome(call, truth) for call in calls], axis=0)
        theirs = 100 * np.mean([_outcome(call, truth, method=textbook) for call in calls], axis=0)
        line(name, *ours, theirs[0], theirs[2])
        if name in SCENARIOS and (ours[0] < 93 - slack(93, count) or (truth == 0 and ours[2] > 6)):
            yield name


if __name__ == "__main__":
    sys.exit(int(bool(list(coverage(*map(int, sys.argv[1:] or [1000]))))))
