import gc
from datetime import timedelta
from inspect import signature

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.figure import Figure

import trueerror as te
from benchmarks.coverage import tracking as simulated
from trueerror.report.headline import status
from trueerror.stats import cusum

pytestmark = pytest.mark.usefixtures("in_scratch_folder")


def rows(accuracies, size=200, seed=0):
    """Truth and predictions with just these accuracies, window by window."""
    rng = np.random.default_rng(seed)
    wrong = np.concatenate([rng.permutation(size) >= round(size * share) for share in accuracies])
    truth = rng.integers(2, size=len(wrong))
    return truth, truth ^ wrong


TEST = te.evaluate(*rows([0.9] * 10, seed=1), metrics=["accuracy", "f1"])
STEADY, FALLING = rows([0.9] * 8), rows([0.9] * 5 + [0.8] * 3)


def codes(result):
    return {finding.code for finding in result.findings}


def test_a_fall_sounds_the_alarm_and_is_dated():
    result = te.monitor(*FALLING, against=TEST)
    assert (result.alarm, result.drop_window, result.alarm_window) == (True, 6, 7)
    assert (result.since_drop.value, result.since_drop.rows) == (0.8, 600)
    assert "window 6 (from row 1,001)" in result.summary
    assert result.timeline.value == [0.9] * 5 + [0.8] * 3


def test_a_steady_or_a_better_model_sounds_none():
    for log in (STEADY, rows([0.99] * 8)):
        result = te.monitor(*log, against=TEST)
        assert (result.alarm, result.drop_window, result.findings) == (False, None, ())


def test_the_tests_own_uncertainty_counts():
    log = rows([0.85] * 30)
    assert te.monitor(*log, against=TEST).alarm
    assert not te.monitor(*log, against=te.interval(45, 50), metrics="accuracy").alarm


def test_the_gap_to_the_test_is_newcombes():
    # His 1998 paper gives 0.0524 to 0.3339 for 56/70 minus 48/80, from Wilson's intervals.
    test = te.interval(48, 80, method="wilson")
    result = te.monitor(*rows([0.8], 70), against=test, metrics="accuracy", method="wilson")
    limits = [result.differences[0].low, result.differences[0].high]
    assert limits == pytest.approx([0.0524, 0.3339], abs=5e-5)
    assert [*result.timeline.difference_low, *result.timeline.difference_high] == pytest.approx(limits)


@pytest.mark.parametrize(
    ("draw", "metrics"),
    [
        (simulated.labels(0.8, 0.5, 4), ["macro_f1", "mcc"]),
        (simulated.scores, ["roc_auc", "log_loss", "f1"]),
        (simulated.numbers(5), ["rmse", "r2", "median_ae"]),
        (simulated.patients, ["accuracy"]),
    ],
)
@pytest.mark.parametrize("weighted", [False, True])
def test_each_window_is_its_labelled_rows_evaluated_alone(draw, metrics, weighted, rng):
    test, log = te.evaluate(**draw(rng, 1000, False), metrics=metrics), draw(rng, 1000, True)
    log |= {"sample_weight": rng.uniform(1, 3, 1000)} if weighted else {}
    known = (rng.random(1000) < 0.8) & (np.arange(1000) // 300 != 1)
    result = te.monitor(
        **log | {"y_true": np.where(known, log["y_true"], np.nan)}, against=test, window=300, metrics=metrics
    )
    assert result.alarm
    assert result.missing_labels == np.count_nonzero(~known)
    assert result.estimate(window=2).undefined_because == "no labels have come yet"
    for window in (1, 3, 4, None):
        chosen = known & (window is None or np.arange(1000) // 300 == window - 1)
        alone = te.evaluate(**{name: column[chosen] for name, column in log.items()}, metrics=metrics)
        for metric in metrics:
            a, b = result.estimate(metric, window=window), alone[metric]
            assert (a.value, a.low, a.high, a.rows, a.units) == pytest.approx(
                (b.value, b.low, b.high, b.rows, b.units)
            )


def test_false_alarms_are_rare_and_a_fall_is_caught_within_three_windows(rng):
    draw = simulated.labels(0.9, 0.8)
    alarms = [simulated.watched(rng, draw, "accuracy", 200, 100, 3, 2000).alarm_window for _ in range(200)]
    assert np.mean([window is not None and window <= 100 for window in alarms]) <= 0.05
    assert np.mean([window is not None and window > 100 for window in alarms]) >= 0.9


@pytest.mark.parametrize(
    ("draw", "metric", "window"),
    [(simulated.labels(0.8, 0, 10), "macro_f1", 40), (simulated.numbers(5), "mae", 3)],
)
def test_the_bias_of_small_windows_does_not_add_up_to_an_alarm(draw, metric, window, rng):
    assert sum(simulated.watched(rng, draw, metric, window, 100, 0, 20_000).alarm for _ in range(40)) <= 3


def test_thin_windows_are_pooled_for_the_alarm():
    result = te.monitor(*rows([1.0] * 8 + [0.0] * 6, 5), against=TEST, window=5)
    assert (result.drop_window, result.alarm_window) == (9, 12)
    assert "small-windows" in codes(result)
    assert "Too early" in te.monitor(*rows([0.0], 10), against=TEST).summary


@given(st.lists(st.floats(-5, 5) | st.just(np.nan), min_size=1, max_size=40), st.integers(1, 40))
def test_later_steps_never_change_the_evidence_so_far(scores, cut):
    whole, part = (cusum.watch(np.array(own), 10, 0.05) for own in (scores, scores[:cut]))
    assert whole.evidence[:cut] == pytest.approx(part.evidence)
    assert part.alarm is None or (part.alarm, part.start) == (whole.alarm, whole.start)


def test_the_limit_matches_the_published_run_length():
    # The textbook chart with k = 0.5 and h = 5 runs 931 steps to a one-sided false alarm.
    assert cusum._limit(0.5, np.array([931.0])) == pytest.approx(5.0, abs=0.02)


def test_a_long_log_keeps_its_false_alarms_down(rng):
    assert sum(cusum.watch(rng.normal(size=5000), 100, 0.05).alarm is not None for _ in range(200)) <= 20
    assert "past-horizon" in codes(te.monitor(*STEADY, against=TEST, horizon=5))


def test_an_old_alarm_stands_and_says_that_it_has_passed():
    result = te.monitor(*rows([0.8] * 2 + [0.92] * 8), against=TEST)
    assert result.alarm
    assert "recovered" in codes(result)


DAYS = np.datetime64("2025-01-30") + np.arange(1600) // 100


@pytest.mark.parametrize(
    "window", ["2d", "48h", "2 days", timedelta(days=2), np.timedelta64(2, "D"), 200, "200"]
)
def test_rows_are_put_in_the_order_of_time(window, rng):
    order = rng.permutation(1600)
    result = te.monitor(FALLING[0][order], FALLING[1][order], against=TEST, time=DAYS[order], window=window)
    assert result.timeline.value == [0.9] * 5 + [0.8] * 3
    assert (result.timeline.start[5], result.timeline.end[5]) == ("2025-02-09", "2025-02-10")
    assert "window 6 (from 2025-02-09)" in result.summary


def test_months_follow_the_calendar_and_a_pause_makes_no_window():
    time = np.where(np.arange(1600) < 1000, DAYS, DAYS + np.timedelta64(365, "D"))
    line = te.monitor(*STEADY, against=TEST, time=time, window="1mo").timeline
    assert (line.start, line.last_row) == (["2025-01-30", "2025-02-01", "2026-02-09"], [200, 1000, 1600])


@pytest.mark.parametrize("unit", ["s", "ms", "ns"])
def test_unix_time_is_a_time(unit):
    time = DAYS.astype(f"datetime64[{unit}]").astype(np.int64)
    assert te.monitor(*FALLING, against=TEST, time=time, window="2d").timeline.start[5] == "2025-02-09"
    with pytest.raises(te.InputError, match="should hold dates"):
        te.monitor(*FALLING, against=TEST, time=np.full(1600, 2025040314), window="2d")


def test_plain_numbers_give_an_order():
    backwards = te.monitor(FALLING[0][::-1], FALLING[1][::-1], against=TEST, time=-np.arange(1600))
    assert backwards.drop_window == 6


def test_dropped_rows_keep_times_and_labels_in_step():
    truth, pred = (np.append([np.nan, 1, 1], column) for column in FALLING)
    pred[1], weights = np.nan, np.append([1, 1, 0], np.ones(1600))
    log = {
        "time": np.append(DAYS[[900] * 3], DAYS),
        "sample_weight": weights,
        "window": "2d",
        "against": TEST,
    }
    result = te.monitor(truth, pred, **log, missing="drop")
    assert result.timeline.value == [0.9] * 5 + [0.8] * 3
    assert (result.data.rows, codes(result)) == (1600, {"rows-dropped"})
    with pytest.raises(te.InputError, match="no value in 2 of"):
        te.monitor(truth, pred, **log)


def test_late_labels_are_joined_by_id(rng, write, as_json):
    ids, come = np.array([f"e{i}" for i in range(1600)]), rng.permutation(1450)
    TEST.save("test.json")
    write("log.csv", id=ids, p=FALLING[1])
    write("late.parquet", id=[*ids[come], "stray", "e0"], y=[*FALLING[0][come], 1, FALLING[0][0]])
    result = as_json("monitor log.csv --truth-file late.parquet --pred p --against test.json", code=1)
    assert (result["missing_labels"], result["timeline"]["missing_labels"][-2:]) == (150, [0, 150])
    assert result["timeline"]["value"][:7] == [0.9] * 5 + [0.8] * 2
    assert {f["code"] for f in result["findings"]} == {"labels-missing", "labels-unmatched"}


def test_two_labels_for_one_id_are_refused():
    log, labels = pd.DataFrame({"id": [1, 2], "p": [0, 1]}), {"id": [2, 1, 2], "y": [1, 0, 0]}
    with pytest.raises(te.InputError, match="'2' has two labels"):
        te.monitor(y_pred="p", data=log, labels=labels, against=TEST)


@pytest.mark.parametrize("labels", ["", "--truth y", "--truth-file empty.csv"])
def test_a_shift_is_noted_before_any_label_comes(labels, write, as_json):
    TEST.save("test.json")
    pred = np.append(STEADY[1], np.arange(600) % 5 > 0)
    write("log.csv", id=np.arange(2200), p=pred, **({"y": [None] * 2200} if labels == "--truth y" else {}))
    write("empty.csv", id=[], y=[])
    result = as_json(f"monitor log.csv --pred p --against test.json {labels}")
    assert (result["alarm"], result["shift_window"], result["missing_labels"]) == (False, 9, 2200)
    assert result["estimates"][0]["value"] is None
    assert "80% of the rows have the prediction '1'" in result["findings"][-1]["message"]


@pytest.mark.parametrize("kind", ["scores", "numbers", "classes"])
def test_any_kind_of_output_can_shift(kind, rng):
    draw = {
        "scores": simulated.scores,
        "numbers": simulated.numbers(9),
        "classes": simulated.labels(0.8, 0, 15),
    }[kind]
    test, role = te.evaluate(**draw(rng, 2000, False)), "y_score" if kind == "scores" else "y_pred"
    output = draw(rng, 8000, False)[role]
    assert te.monitor(**{role: output}, against=test).shift_window is None
    # The scores stay on their own side of the threshold.
    output[6000:] = {
        "scores": abs(output) ** 0.5 * (output < 0.2),
        "numbers": output + 2,
        "classes": output // 3,
    }[kind][6000:]
    assert te.monitor(**{role: output}, against=test).shift_window == 31


def test_the_tests_settings_carry_over(rng):
    truth, score = (
        np.array(["ill", "well"])[(flags := rng.integers(2, size=600))],
        rng.random(600) / 2 + (1 - flags) / 4,
    )
    test = te.evaluate(truth, y_score=score, pos_label="ill", threshold=0.3, costs={"fn": 9, "fp": 1})
    assert te.monitor(truth, y_score=score, against=test)["cost"] == test["cost"]
    with pytest.raises(te.InputError, match="differ in the threshold"):
        te.monitor(truth, y_score=score, against=test, threshold=0.6)


def test_a_comparison_gives_the_model_of_the_columns_name():
    data = {"y": FALLING[0], "old": FALLING[1], "new": FALLING[0]}
    race = te.compare("y", ["old", "new"], data=data)
    assert te.monitor("y", "new", data=data, against=race).test_score == race["new"].estimate()


def test_grades_and_text_are_watched_too():
    grades = (FALLING[0] == FALLING[1]).astype(float)
    test = te.evaluate(grades=np.tile(grades[:1000], 2))
    result = te.monitor(grades=np.append(grades, [np.nan] * 5), against=test)
    assert (result.drop_window, result.missing_labels) == (6, 5)
    references = [f"the answer is {i}" for i in range(1600)]
    texts = [text if right else "no idea" for text, right in zip(references, grades, strict=True)]
    test = te.evaluate(references[:1000] * 2, texts[:1000] * 2, metrics="chrf")
    result = te.monitor([None, *references[1:]], texts, against=test)
    assert (result.drop_window, result.missing_labels) == (6, 1)
    alone = te.evaluate(references[1400:], texts[1400:], metrics="chrf")["chrf"]
    assert (result.estimate(window=8).value, result.estimate(window=8).low) == pytest.approx(
        (alone.value, alone.low)
    )
    assert te.monitor(y_pred=texts, against=test).missing_labels == 1600


def test_groups_that_would_spoil_the_guarantee_are_pointed_out():
    grouped = te.evaluate(*STEADY, groups=np.arange(1600) // 4, metrics="accuracy")
    assert "groups-not-given" in codes(te.monitor(*STEADY, against=grouped))
    assert "groups-span-windows" in codes(te.monitor(*STEADY, against=grouped, groups=np.arange(1600) % 50))


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        ({"window": 0}, "number of rows"),
        ({"window": 2.5}, "number of rows"),
        ({"window": "5m", "time": DAYS}, "15min"),
        ({"window": "7d"}, "needs each row's time"),
        ({"time": DAYS[1:]}, "1,599 rows"),
        ({"time": [None, *DAYS[1:].astype(str)]}, "time has no value in 1 of"),
        ({"horizon": 0}, "horizon"),
        ({"metrics": "mcc"}, "has no mcc, only 'accuracy' and 'f1'"),
        ({"metrics": "f1", "pos_label": 0}, "differ in the positive class"),
        ({"against": te.evaluate([0, 1], [0, 0], metrics=lambda a, b: np.mean(a == b))}, "Pass its function"),
        ({"against": 0.9}, "evaluation on its test set"),
        ({"against": "absent.json"}, "Cannot read"),
        ({"against": te.interval(9, 10)}, "what was counted"),
        ({"against": te.evaluate([0, 1], [0, 0], metrics="precision")}, "sets no bar"),
        ({"labels": {"id": [1], "y": [1]}}, "joined to it by id"),
    ],
)
def test_bad_input_is_refused(arguments, reason):
    with pytest.raises(te.InputError, match=reason):
        te.monitor(*STEADY, **({"against": TEST} | arguments))


def test_the_command_exits_with_1_on_an_alarm_and_its_result_loads(command, write):
    TEST.save("test.json")
    line = (
        "monitor log.csv --truth y --pred p --window 200 --against test.json --metric accuracy,f1 --by site"
    )
    for (truth, pred), expected in ((STEADY, 0), (FALLING, 1)):
        write("log.csv", y=truth, p=pred, site=["east", "west"] * 800)
        code, out, _ = command(line, "--out", "watch.json")
        assert (code, "7 ALARM" in out) == (expected, bool(expected))
    saved = te.load("watch.json")
    assert " ".join(str(saved).split()) == out
    assert saved.estimate(slice="east").value == np.mean((FALLING[0] == FALLING[1])[::2])
    assert "overwritten" in command(line, "--out", "test.json")[2]


def test_the_nfl_forecasts_hold_up_until_their_columns_are_swapped(shared):
    games = pl.read_csv(shared / "data/tables/nfl_forecasts.csv", infer_schema_length=None)
    games = games.filter(pl.col("prob1_outcome") != 0.5)
    test = te.evaluate(
        "prob1_outcome", y_score="prob1", data=games.filter(pl.col("season") < 2018), metrics="brier"
    )
    log = games.filter(pl.col("season") >= 2018)
    swapped = log.with_columns(prob1=pl.when(pl.col("season") == 2021).then("prob2").otherwise("prob1"))
    real, broken = (
        te.monitor("prob1_outcome", y_score="prob1", data=own, time="date", window="7d", against=test)
        for own in (log, swapped)
    )
    assert (real.alarm, broken.alarm) == (False, True)
    assert broken.timeline.start[broken.drop_window - 1].startswith("2021-09")


def test_a_log_may_spell_the_classes_otherwise_than_the_test():
    result = te.monitor(STEADY[0] == 1, STEADY[1] == 1, against=TEST, metrics="f1")
    assert (result.alarm, result.shift_window) == (False, None)


def test_silence_is_no_good_news_where_the_alarm_could_not_sound():
    truth, pred = STEADY
    test, early = te.evaluate(truth, pred, metrics="mcc"), np.arange(len(pred)) < 1400
    # With nothing to flag, a model that flags nothing is right.
    calm = te.monitor(truth * early, pred * early, against=test)
    assert "the latest windows could not be judged" in calm.summary
    assert ("windows-undefined", "warning") in {(found.code, found.severity) for found in calm.findings}
    waiting, steady = te.monitor(None, pred, against=test), te.monitor(truth, pred, against=test)
    assert [status(result).mood for result in (calm, waiting, steady)] == ["open", "open", "good"]


@pytest.mark.parametrize(("metric", "answer"), [("mcc", 0), ("mcc", 1), ("precision", 0), ("npv", 1)])
@pytest.mark.parametrize("good", [0, 5])
def test_a_model_stuck_on_one_class_sounds_the_alarm(metric, answer, good):
    truth, pred = STEADY
    test, pred = (
        te.evaluate(truth, pred, metrics=metric),
        np.where(np.arange(1600) < 200 * good, pred, answer),
    )
    for against in (test, test[metric]):
        result = te.monitor(truth, pred, against=against)
        assert (result.alarm, result.drop_window) == (True, good + 1)
        assert result.alarm_window <= good + (1 if against is test else 2)
        assert f"stopped predicting the class '{1 - answer}' in window {good + 1}" in result.summary
        assert result.estimate(window=8).undefined_because
        assert not {"windows-undefined", "recovered"} & codes(result)


def test_a_lost_class_among_several_sounds_the_alarm_from_the_command(rng, command, write):
    test, log = (simulated.labels(0.9, 0.9, 4)(rng, 2000, False) for _ in range(2))
    te.evaluate(**test, metrics="precision", pos_label=2).save("test.json")
    write("log.csv", y=log["y_true"], p=np.where(log["y_pred"] == 2, 3, log["y_pred"]))
    code, out, _ = command("monitor log.csv --truth y --pred p --against test.json --out page.html")
    assert (code, "stopped predicting the class '2' in window 1" in out) == (1, True)


def test_misses_of_one_group_count_once():
    test, truth = te.evaluate(*STEADY, metrics="precision"), np.arange(200) < 40
    assert te.monitor(truth, 0 * truth, against=test).alarm
    assert not te.monitor(truth, 0 * truth, against=test, groups=np.arange(200) // 20).alarm


def test_a_rare_flag_that_is_often_silent_is_not_stuck_until_it_is(rng):
    alarms = [simulated.watched(rng, simulated.rare, "precision", 200, 100, 20, 5000) for _ in range(40)]
    assert np.mean([np.isnan(result.timeline.value[:100]).mean() for result in alarms]) > 0.1
    assert sum(result.alarm and result.alarm_window > 100 for result in alarms) >= 38


def test_a_streak_sounds_when_its_chance_is_small_enough_and_a_break_ends_it():
    # 100 steps share a tenth of 5%, so the limit is a chance of 1 in 20,000.
    tenths = np.log([10, 10, 10, np.nan, 10, 10, 10, 10, 10])
    assert cusum.streak(tenths, 100, 0.05)[1:] == (8, 4)
    assert cusum.streak(tenths[:8], 100, 0.05).alarm is None


def test_every_argument_of_evaluate_is_taken_and_none_is_ignored_in_silence(tmp_path):
    of_test_sets = {"usage", "runs", "sites", "human", "samples"}
    assert set(signature(te.evaluate).parameters) - of_test_sets <= set(signature(te.monitor).parameters)
    result = te.monitor(*STEADY, against=TEST, ledger="looks.db", client=object())
    assert codes(result) == {"ledger-unused", "cluster-unused"}
    assert not list(tmp_path.iterdir())


def test_a_dask_frame_is_read_into_memory():
    log = pytest.importorskip("dask.dataframe").from_pandas(
        pd.DataFrame({"y": FALLING[0], "p": FALLING[1]}), 3
    )
    assert te.monitor("y", "p", data=log, against=TEST).drop_window == 6


@pytest.mark.parametrize("kind", [str, "datetime64[D]"])
def test_a_log_that_is_newest_first_is_pointed_out(kind):
    log = pl.DataFrame(
        {"wait_time": -np.arange(1600), "date": DAYS.astype(kind), "y": FALLING[0], "p": FALLING[1]}
    )
    assert "time-not-used" in codes(te.monitor("y", "p", data=log.reverse(), against=TEST))
    assert "time-not-used" not in codes(te.monitor("y", "p", data=log.reverse(), against=TEST, time="date"))
    with_births = log.select(pl.col("date").reverse().alias("birth_date"), pl.all())
    assert "time-not-used" not in codes(te.monitor("y", "p", data=with_births, against=TEST))


def test_a_shift_asks_for_labels_only_where_there_are_none():
    truth, pred = STEADY[0], np.arange(1600) % 5 > 0
    asks = ["get some" in te.monitor(own, pred, against=TEST).findings[-1].message for own in (truth, None)]
    assert asks == [False, True]


def test_the_result_loops_over_its_metrics():
    result = te.monitor(*STEADY, against=TEST, metrics=["accuracy", "f1"])
    assert (list(result), "mcc" in result) == (["accuracy", "f1"], False)


def test_the_chart_keeps_overwhelming_evidence_in_view():
    axes = te.monitor(*rows([0.1] * 3), against=TEST).plot("evidence", Figure().subplots())
    assert max(axes.lines[0].get_ydata()) <= axes.get_ylim()[1]


def test_a_file_of_labels_may_be_only_a_header(as_json, write, tmp_path):
    TEST.save("test.json")
    write("log.csv", id=range(400), p=STEADY[1][:400])
    (tmp_path / "labels.csv").write_text("id,y\n")
    found = as_json("monitor log.csv --truth-file labels.csv --id id --truth y --pred p --against test.json")
    result = te.monitor("y", "p", data="log.csv", labels="labels.csv", ids="id", against=TEST)
    assert found["missing_labels"] == result.missing_labels == 400


@pytest.mark.parametrize("collecting", [True, False])
def test_the_garbage_collector_is_left_as_it_was(collecting):
    truth, pred = [1, 0] * 200, [1, 0, 1, 1] * 100
    test, seen = te.evaluate(truth, pred, metrics="accuracy"), set()

    def own_metric(y_true, y_pred):
        seen.add(gc.isenabled())
        return np.mean(y_true == y_pred)

    (gc.enable if collecting else gc.disable)()
    try:
        te.monitor(truth, pred, against=test, metrics=["accuracy", own_metric])
        assert gc.isenabled() == collecting
        assert seen == {collecting}
    finally:
        gc.enable()
