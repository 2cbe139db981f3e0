"""Does 95% cover 95%? Prints Markdown tables, and exits with 1 if a target is missed.

    python -m benchmarks.coverage [DRAWS]

The peers, and the simulations that take a call for each draw, get a quarter of the draws.
"""

from __future__ import annotations

import sys
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from benchmarks import peer_intervals, simulate
from benchmarks.coverage import (
    arena,
    calibration,
    decisions,
    forecasts,
    gaps,
    judged,
    multilabel,
    runs_and_sites,
    search_and_spans,
    slices,
    usual_metrics,
)
from benchmarks.more_scenarios import MORE, MORE_HARD
from benchmarks.reference import reference_module
from benchmarks.scenarios import HARD, NULL_PAIRS, SCENARIOS, Design, Scenario, regression_pair
from benchmarks.simulate import slack
from benchmarks.timing import exit_code, header, line


def width_ratio(methods: Any, scenario: Scenario, sets: simulate.Draws) -> float:
    outputs = (rows.get("y_pred", rows.get("y_score")) for rows in sets)
    theirs = [
        methods.interval(scenario.metric, r["y_true"], out, r.get("groups"))[1:]
        for r, out in zip(sets, outputs, strict=True)
    ]
    return simulate.width(simulate.limits(scenario, sets)) / simulate.width(np.array(theirs))


def peers(scenario: Scenario, sets: simulate.Draws) -> list[float]:
    rng, metric = np.random.default_rng(0), scenario.metric
    found = [
        simulate.limits(scenario, sets, method="wald", groups=None),
        np.array([peer_intervals.percentile_bootstrap(metric, rows, rng) for rows in sets]),
    ]
    if metric in peer_intervals.PACKAGE_METRICS:
        found.append(np.array([peer_intervals.confidenceinterval_package(metric, rows) for rows in sets]))
    return [*(simulate.coverage(limits, scenario.truth) for limits in found), np.nan][:3]


def beside_peers(count: int) -> Iterator[str]:
    header("Scenario", "trueerror", "Median width", "Wald", "Percentile bootstrap", "`confidenceinterval`")
    table, ratios, methods = [], [], reference_module("methods")
    for scenario in SCENARIOS:
        sets = simulate.draws(scenario, count)
        found = simulate.limits(scenario, sets)
        table.append([simulate.coverage(found, scenario.truth), *peers(scenario, sets[: count // 4])])
        line(scenario.name, table[-1][0], f"{simulate.width(found):.2f}", *table[-1][1:])
        ratios += [width_ratio(methods, scenario, sets[:100])] if methods else []
    for name, summary in (("Worst", np.nanmin(table, 0)), ("Mean", np.nanmean(table, 0))):
        line(f"**{name}**", summary[0], "", *summary[1:])
    ours = np.array(table)[:, 0]
    if ratios:
        print(
            f"\nWidths are {min(ratios):.3f} to {max(ratios):.3f} times those of the reference implementation."
        )
    if (
        ours.min() < 93 - slack(93, count)
        or not 94.5 <= ours.mean() <= 96.5
        or any(abs(r - 1) > 0.1 for r in ratios)
    ):
        yield "coverage or width in the main scenarios"


def alone(scenarios: Sequence[Scenario], count: int) -> Iterator[str]:
    header("Scenario", "Coverage", "Median width")
    for scenario in scenarios:
        found = simulate.limits(scenario, simulate.draws(scenario, count))
        line(
            scenario.name, covered := simulate.coverage(found, scenario.truth), f"{simulate.width(found):.2f}"
        )
        if covered < 93 - slack(93, count):
            yield scenario.name


def levels(count: int) -> None:
    header("Level", "Worst", "Mean")
    sets = [simulate.draws(scenario, count) for scenario in SCENARIOS]
    for level in (0.8, 0.9, 0.99):
        found = [
            simulate.coverage(simulate.limits(s, own, level=level), s.truth)
            for s, own in zip(SCENARIOS, sets, strict=True)
        ]
        line(f"{level:.0%}", min(found), float(np.mean(found)))


def hard(count: int) -> None:
    header("Hard scenario", "Coverage", "Misses with no warning")
    for scenario in HARD + MORE_HARD:
        sets = simulate.draws(scenario, count)
        covered = simulate.coverage(simulate.limits(scenario, sets), scenario.truth)
        line(scenario.name, covered, simulate.silent_misses(scenario, sets[: count // 4]))


def false_wins(count: int) -> Iterator[str]:
    header("Equal models", "False wins", "With the groups ignored")
    medians = [
        regression_pair("median error, 100 rows", "median_ae", Design(100), "laplace"),
        regression_pair("median error, near twins, 300 rows", "median_ae", Design(300), "t3", overlap=0.995),
        regression_pair("median error, 15 groups", "median_ae", Design(450, 15), "normal"),
    ]
    for pair in NULL_PAIRS + medians:
        sets = simulate.draws(pair, count)
        ours = simulate.wins(simulate.verdicts(pair.metric, sets))
        line(
            pair.name,
            ours,
            simulate.wins(simulate.verdicts(pair.metric, sets, groups=None))
            if "groups" in sets[0]
            else np.nan,
        )
        if ours > 6:
            yield f"false wins: {pair.name}"
    line("accuracy, any of ten models, 500 rows", among_ten := decisions.false_wins_among_ten(count), np.nan)
    if among_ten > 6:
        yield "false wins among ten"


def power(count: int) -> Iterator[str]:
    header("Power for accuracy", "trueerror", "Exact McNemar")
    for rows, gap in ((30, 0.2), (100, 0.12), (1000, 0.04)):
        ours, exact = decisions.accuracy_power(rows, gap, count)
        line(f"{rows} rows, gap {gap}", ours, exact)
        if ours < exact:
            yield f"power at {rows} rows"
    header("Planned size", "Stated power", "Simulated power")
    plans = {
        f"accuracy {score}, gap {gap}": (stated, decisions.planned_power(score, gap, stated, count))
        for score, gap, stated in ((0.8, 0.05, 0.8), (0.6, 0.2, 0.8), (0.95, 0.03, 0.9))
    }
    plans["ROC AUC gap 0.04, from a pilot of 2,000 groups"] = 0.8, decisions.piloted_power(count // 2)
    for name, (stated, reached) in plans.items():
        line(name, f"{100 * stated:.0f}", reached)
        if abs(reached - 100 * stated) > 5:
            yield f"planned power: {name}"


def thresholds(count: int) -> None:
    header("Threshold", "Constraint truly met", "Cross-fitted interval covers")
    for aim, design in (
        (None, Design(300)), (None, Design(1500, 100, 0.5)), ("recall>=0.9", Design(600)),
        ("recall>=0.8", Design(1500, 100, 0.5)), ("precision>=0.6", Design(600)),
    ):  # fmt: skip
        met, covered = decisions.thresholds(count, design, aim)
        size = f"{design.groups} groups" if design.groups else f"{design.rows} rows"
        line(f"{f'`{aim}`' if aim else 'least cost'}, {size}", met if aim else np.nan, covered)


def main(count: int = 2000) -> int:
    missed = [*beside_peers(count), *alone(MORE, count)]
    levels(count // 2)
    hard(count)
    missed += [*false_wins(2 * count), *power(count)]
    thresholds(count // 4)
    missed += [*usual_metrics.coverage(count // 2), *usual_metrics.false_wins(count // 2)]
    missed += gaps.coverage(count // 2)
    missed += search_and_spans.coverage(count // 2)
    missed += [*arena.coverage(count // 2), *arena.false_wins(count // 2)]
    missed += multilabel.coverage(count // 4)
    missed += calibration.everything(count // 2)
    missed += [*forecasts.coverage(count // 2), *forecasts.folds(count // 2)]
    missed += [*runs_and_sites.coverage(count // 2), *judged.coverage(count // 2)]
    missed += [*slices.search(count // 2), *slices.gaps(count // 2)]
    return exit_code(missed)


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
