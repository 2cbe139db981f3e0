"""A seeded, smaller run of the coverage study. Each bound leaves about 2.5 standard errors for chance."""

import importlib.util
import sys
from functools import cache

import numpy as np
import pytest

import trueerror as te
from benchmarks import simulate
from benchmarks.coverage import decisions
from benchmarks.more_scenarios import MORE, MORE_HARD
from benchmarks.scenarios import HARD, NULL_PAIRS, SCENARIOS


def named(scenarios):
    return pytest.mark.parametrize("scenario", scenarios, ids=lambda scenario: scenario.name)


@cache
def covered(scenario, count=600, level=0.95):
    return simulate.coverage(
        simulate.limits(scenario, simulate.draws(scenario, count), level=level), scenario.truth
    )


def test_95_covers_95_in_each_scenario_and_on_average():
    found = {scenario.name: covered(scenario) for scenario in SCENARIOS}
    assert {name: share for name, share in found.items() if share < 91} == {}
    assert 94.5 <= np.mean(list(found.values())) <= 96.5


@named(MORE)
def test_the_other_metrics_and_weights_cover(scenario):
    assert covered(scenario, 1000) >= 91


@pytest.mark.parametrize(("level", "least", "most"), [(0.8, 78, 85), (0.99, 98.3, 99.8)])
def test_other_levels_cover(level, least, most):
    assert least <= np.mean([covered(scenario, 200, level) for scenario in SCENARIOS[::3]]) <= most


@named(HARD + MORE_HARD)
def test_where_intervals_fall_short_a_warning_usually_says_so(scenario):
    assert simulate.silent_misses(scenario, simulate.draws(scenario, 80)) <= 20


@named(NULL_PAIRS)
def test_equal_models_are_seldom_told_apart(scenario):
    assert simulate.wins(simulate.verdicts(scenario.metric, simulate.draws(scenario, 600))) <= 7.5


def test_ten_equal_models_seldom_have_any_winner():
    assert decisions.false_wins_among_ten(400) <= 7.5


def test_accuracy_has_the_power_of_mcnemars_exact_test():
    ours, exact = decisions.accuracy_power(100, 0.1, 600)
    assert ours >= exact > 30


def test_a_planned_size_has_its_power():
    assert decisions.planned_power(0.8, 0.08, 0.8, 800) == pytest.approx(80, abs=5)


def test_limits_equal_those_of_the_methods_that_were_measured(shared):
    spec = importlib.util.spec_from_file_location("methods", shared / "statistics" / "methods.py")
    methods = sys.modules["methods"] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(methods)
    for scenario in SCENARIOS + HARD:
        for rows in simulate.draws(scenario, 3):
            output = rows.get("y_pred", rows.get("y_score"))
            expected = methods.interval(scenario.metric, rows["y_true"], output, rows.get("groups"))
            line = te.evaluate(**rows, metrics=scenario.metric).estimate()
            assert (line.value, line.low, line.high) == pytest.approx(expected, rel=2e-3), scenario.name
