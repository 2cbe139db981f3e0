"""Rows that follow each other in time."""

import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter

import trueerror as te
from benchmarks.coverage import forecasts
from benchmarks.reference import reference_module
from trueerror.cli.main import run
from trueerror.report.paragraph import methods
from trueerror.stats.serial import design
from trueerror.tasks.registry import TASKS


def series(steps=200, rho=0.8, seed=0):
    rng = np.random.default_rng(seed)
    level, a, b = lfilter([1.0], [1.0, -rho], rng.standard_normal((3, steps)))
    y = 100 + 3 * level
    return pd.DataFrame({"day": pd.date_range("2024-01-01", periods=steps), "y": y, "a": y + a, "b": y + b})


def panel():
    return pd.concat([series(60, seed=i).assign(shop=i) for i in range(8)], ignore_index=True)


def limits(found):
    return pytest.approx((found.value, found.low, found.high))


def codes(result):
    return [finding.code for finding in result.findings]


@pytest.mark.parametrize("case", forecasts.CASES[:11], ids=lambda case: case.name)
def test_intervals_are_those_of_the_reference(case):
    if (module := reference_module("dependence")) is None:
        pytest.skip("needs the outside test data")
    rows = case.draw(np.random.default_rng(1))
    expected = forecasts.reference(module, case.metric, rows)
    assert forecasts.limits(case.metric, rows) == pytest.approx(expected, rel=5e-3)


def test_an_interval_is_pinned():
    found = te.evaluate("y", "a", data=series(), time="day")["mae"]
    assert (found.low, found.high) == pytest.approx((0.8880, 1.6503), abs=1e-4)


@pytest.mark.parametrize("metric", ["mae", "r2", "median_ae", "mase:season=7"])
def test_neither_the_order_of_the_rows_nor_the_spelling_of_the_times_matters(metric):
    table = panel().drop(index=[5, 70, 71]).assign(w=lambda d: 1 + d.index % 3)
    mixed = table.sample(frac=1, random_state=0)
    first, *others = (
        te.evaluate(d.y, d.a, time=time, groups=d.shop, sample_weight=d.w, metrics=metric)[metric]
        for d, time in (
            (table, table.day),
            (mixed, mixed.day.dt.strftime("%d %b %Y")),
            (mixed, mixed.day.dt.strftime("%Y%m%d").astype(int)),
            (mixed, mixed.day.dt.day_of_year),
        )
    )
    assert [(own.value, own.low, own.high) for own in others] == [limits(first)] * 3


def test_a_slice_is_scored_as_a_series_of_its_own():
    table = panel().sample(frac=1, random_state=0)
    race = te.compare(
        "y", ["a", "b"], data=table, time="day", groups="shop", by="shop", metrics=["mae", "mase"]
    )
    alone = te.compare("y", ["a", "b"], data=table[table.shop == 3], time="day", metrics=["mae", "mase"])
    for metric in ("mae", "mase"):
        gap, own = race.difference("a", "b", metric, slice=3), race["a"].estimate(metric, slice=3)
        assert (gap.value, gap.low, gap.high) == limits(alone.difference("a", "b", metric))
        assert (own.value, own.low, own.high) == limits(alone["a"][metric])


@pytest.mark.parametrize("shuffled", [False, True])
def test_a_long_series_summed_by_stretch_gets_the_interval_of_its_steps(monkeypatch, shuffled):
    table = series(40_000, 0.99).sample(frac=1, random_state=0)
    table = table if shuffled else table.sort_index()
    quick = te.evaluate(table.y, table.a, time=table.index, metrics=["mae", "r2"])
    monkeypatch.setattr(design.Serial, "_stretches", None)
    plain = te.evaluate(table.y, table.a, time=table.index, metrics=["mae", "r2"])
    assert [(e.value, e.low, e.high) for e in quick.estimates] == [limits(e) for e in plain.estimates]


def _outputs(task, rng):
    if task == "regression":
        y = rng.uniform(5, 9, 120)
        return {"y_true": y, "y_pred": y + rng.normal(0, 0.8, 120)}
    score = rng.beta(2, 2, 120)
    return {"y_true": 1 * (rng.random(120) < score), "y_score": score}


@pytest.mark.parametrize(
    ("task", "metric"),
    [(t.name, m) for t in TASKS if t.name in ("regression", "classification") for m in t.metrics],
    ids=lambda value: getattr(value, "name", value),
)
def test_no_metric_takes_copies_of_a_row_for_new_evidence(task, metric):
    once = _outputs(task, np.random.default_rng(0))
    copied = {name: np.repeat(column, 16) for name, column in once.items()}
    try:
        timed = te.evaluate(**copied, time=np.arange(16 * 120), metrics=metric.name).estimate()
    except te.InputError as error:
        if "cannot be drawn at random" not in str(error):
            pytest.skip("needs options or other input")
        return
    plain = te.evaluate(**once, time=np.arange(120), metrics=metric.name).estimate()
    assert not timed.high - timed.low < 0.6 * (plain.high - plain.low)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"time": [1] * 200}, "one time only"),
        ({"time": ["soon"] * 199 + ["2024-01-01"]}, "should hold dates"),
        ({"time": "day", "method": "bootstrap"}, "cannot be drawn at random"),
        ({"time": "day", "metrics": lambda y, p: np.abs(y - p).max()}, "cannot be drawn at random"),
        ({"time": "day", "sites": [0, 1] * 100}, "cannot go with"),
        ({"metrics": "mase"}, "time="),
        ({"time": "day", "metrics": "mase:season=7,scale=2"}, "not both"),
    ],
)
def test_what_cannot_allow_for_time_is_refused(arguments, message):
    with pytest.raises(te.InputError, match=message):
        te.evaluate("y", "a", data=series(), **arguments)


def test_naive_baselines_pair_values_by_series_and_date():
    table = panel().drop(index=[10, 11, 100]).sample(frac=1, random_state=0)
    result = te.evaluate("y", "a", data=table, time="day", groups="shop", metrics="mae")
    wide = table.pivot(index="day", columns="shop", values="y")
    found = {line.model: line.value for line in result.baselines}
    assert found["the last value"] == pytest.approx(np.nanmean((wide - wide.ffill().shift()).abs()))
    assert found["the value 7 steps before"] == pytest.approx(np.nanmean(wide.diff(7).abs()))
    assert len(found) == 3
    assert "one-step forecasts" in " ".join(str(result).split())


@pytest.mark.parametrize(
    ("start", "days", "metric", "is_seasonal"),
    [
        (np.datetime64("2023-03-15"), 70, "mae", True),
        (np.datetime64("2023-03-15"), 12, "mae", False),
        (45000, 70, "mae", False),
        (45000, 70, "mase:season=7", True),
    ],
)
def test_a_report_says_when_no_seasonal_baseline_was_scored(rng, start, days, metric, is_seasonal):
    truth = np.arange(days) % 7 + rng.normal(size=days)
    result = te.evaluate(truth, truth + rng.normal(size=days), time=start + np.arange(days), metrics=metric)
    assert any(line.model == "the value 7 steps before" for line in result.baselines) == is_seasonal
    assert ("no seasonal baseline" in " ".join(str(result).split())) != is_seasonal


def test_the_last_value_does_not_beat_itself():
    table = series(rho=0.95)
    result = te.evaluate(table.y, table.y.shift().bfill(), time=table.day, metrics="mae")
    assert (result.versus_baseline[0].versus, result.versus_baseline[0].value) == ("the last value", 0)
    assert result.verdict == "undecided"


def test_mase_names_a_flat_series_and_scores_the_others():
    table = panel()
    table.loc[table.shop == 2, "y"] = 0.1
    result = te.evaluate("y", "a", data=table, time="day", groups="shop", by="shop", metrics="mase")
    assert "never differ in series '2'" in result["mase"].undefined_because
    own = table[table.shop == 1]
    expected = (own.y - own.a).abs().mean() / own.y.diff().abs().mean()
    assert result.estimate(slice=1).value == pytest.approx(expected)


def test_mase_says_when_series_may_have_been_mixed():
    assert "several-rows-a-step" in codes(te.evaluate("y", "a", data=panel(), time="day", metrics="mase"))


def test_a_result_says_what_the_series_is_worth_and_keeps_it(tmp_path):
    race = te.compare("y", ["a", "b"], data=series(rho=0.9), time="day")
    assert all(10 < line.effective_rows < 70 for line in race.over_time)
    race.save(tmp_path / "race.json")
    again = te.load(tmp_path / "race.json")
    assert again.over_time == race.over_time
    assert "effective number of rows" in " ".join(str(again).split())
    assert "serially dependent" in methods(again)
    assert "Rows were taken to be independent" not in methods(again)
    first = again["a"].over_time[0]
    errors = (series(rho=0.9).eval("y - a") ** 2)[:7]
    assert (first.starts[:2], first.values[0]) == (
        ["2024-01-01", "2024-01-08"],
        pytest.approx(errors.mean() ** 0.5),
    )
    assert len(again.plot("over_time").lines) == 2


def test_saved_results_with_and_without_time_are_not_compared():
    results = {time: te.evaluate("y", "a", data=series(), time=time) for time in ("day", None)}
    with pytest.raises(te.InputError, match="number of time steps"):
        te.compare(results)


def test_a_short_or_slow_series_gets_a_warning():
    found = [
        codes(te.evaluate("y", "a", data=series(*own), time="day"))
        for own in ((12, 0), (100, 0.99), (100, 0))
    ]
    assert ["short-series" in own for own in found] == [True, True, False]


def test_a_plan_asks_for_a_longer_period_and_for_more_series():
    pilot = te.evaluate("y", "a", data=panel(), time="day", groups="shop")
    half = (pilot["rmse"].high - pilot["rmse"].low) / 2
    plan = te.plan(pilot, margin=half / 1.999)
    assert plan.summary.startswith("32 series over 240 time steps (7,680 rows)")
    assert te.plan(pilot, rows=7680).margin == pytest.approx(half / 2)


def test_autocorrelated_errors_beside_dates_get_one_warning():
    table = series().sample(frac=1, random_state=0).assign(also=lambda d: d.day)
    table.iloc[:30, 2] = np.nan
    race = te.compare("y", ["a", "b"], data=table, missing="drop")
    assert [f.message[-23:] for f in race.findings if f.code == "autocorrelated-errors"] == [
        "ime='day' / --time day."
    ]
    for quiet in (
        te.evaluate("y", "a", data=series(rho=0)),
        te.evaluate("y", "a", data=series(), time="day"),
        te.evaluate("y", "a", data=series().drop(columns="day")),
    ):
        assert "autocorrelated-errors" not in codes(quiet)


def test_ridge_does_not_beat_the_seasonal_forecast_of_bicycle_hires(shared, capsys):
    path = str(shared / "data" / "studies" / "bike_forecasts.csv")
    gate = ["compare", path, "--truth", "cnt", "--pred", "snaive", "--pred", "ridge", "--metric", "mae"]
    assert run([*gate, "--require", "better"]) == 0
    assert "autocorrelated-errors" in capsys.readouterr().out
    assert run([*gate, "--require", "better", "--time", "dteday"]) == 3


def test_folds_leave_a_gap_as_scikit_learn_does():
    from sklearn.model_selection import TimeSeriesSplit

    rows = np.zeros(50)
    ours, theirs = te.Folds(4, time=np.arange(50), gap=3).split(rows), TimeSeriesSplit(4, gap=3).split(rows)
    assert [[side.tolist() for side in fold] for fold in ours] == [
        [s.tolist() for s in fold] for fold in theirs
    ]
    time = np.tile(np.arange(25), 2)
    assert {
        time[held].min() - time[fit].max() for fit, held in te.Folds(4, time=time, gap=2).split(rows)
    } == {3}
    for folds, message in (
        (te.Folds(4, gap=1), "forward in time"),
        (te.Folds(4, time=time, gap=5), "nothing to"),
    ):
        with pytest.raises(te.InputError, match=message):
            folds.split(rows)


def test_each_class_curve_of_a_series_without_memory_is_worth_most_of_its_rows():
    rng = np.random.default_rng(0)
    truth = rng.integers(3, size=3000)
    scores = rng.dirichlet(np.ones(3), 3000) + 0.2 * np.eye(3)[truth]
    result = te.evaluate(truth, y_score=scores / 1.2, time=np.arange(3000))
    worth = np.array([curve.effective_positives for curve in result.curves]) / np.bincount(truth)
    assert ((worth > 0.5) & (worth <= 1)).all()
