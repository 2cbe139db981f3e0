"""pass@k and pass^k, from every way of laying out the samples."""

import json
from math import comb
from pathlib import Path

import numpy as np
import pytest

import trueerror as te
from benchmarks.reference import reference_module
from tests.sources.logs.writers import epochs_log, harness_log

pytestmark = pytest.mark.usefixtures("in_scratch_folder")

MARKS = {
    "sort": [0, 0, 1],
    "parse": [1, 1, 0, 1, 1, 1, 0, 1],
    "merge": [0, 0, 0, 0],
    "split": [0, 1, 0, 0, 1],
}
METRICS = ["pass@1", "pass@3", "pass^2"]
EXPECTED = [0.370833333, 0.725, 0.158928571]
IDS = [name for name, own in MARKS.items() for _ in own]
FLAT = [mark for own in MARKS.values() for mark in own]


def numbers(result):
    return np.array([(own.value, own.low, own.high) for own in result.estimates])


def test_every_layout_gives_the_same_scores_and_intervals(write):
    long, lists = te.evaluate(grades=FLAT, ids=IDS, metrics=METRICS), list(MARKS.values())
    assert numbers(long)[:, 0] == pytest.approx(EXPECTED)
    words = [["CI"[1 - mark] for mark in own] for own in lists]
    for arguments in (
        {"grades": lists},
        {"grades": words},
        {"grades": list(map(sum, lists)), "samples": list(map(len, lists))},
        {"grades": "marks", "data": write("lists.jsonl", marks=lists)},
        {"grades": "marks", "data": write("lists.csv", marks=[str([bool(m) for m in own]) for own in lists])},
        {"data": epochs_log(Path("log.json"), "m", words, config={"epochs_reducer": ["max"]})},
    ):
        np.testing.assert_allclose(
            numbers(te.evaluate(**arguments, metrics=METRICS)), numbers(long), rtol=1e-9
        )


def test_the_intervals_are_pinned():
    right = np.arange(40) % 6
    result = te.evaluate(grades=right, samples=5, metrics=["pass@2", "pass^5"])
    assert result["pass@2"].value == pytest.approx(np.mean([1 - comb(5 - c, 2) / 10 for c in right]))
    assert (result["pass@2"].low, result["pass@2"].high) == pytest.approx((0.5247, 0.7607), abs=1e-4)
    # With just k samples, a problem is solved or not.
    share = te.interval(6, 40)
    assert numbers(result)[1] == pytest.approx([share.value, share.low, share.high])


@pytest.mark.parametrize("metric", ["pass@2", "pass^3", "pass@4"])
def test_against_the_reference(shared, rng, metric):
    ids = np.repeat(np.arange(30), 4)
    marks = 1.0 * (rng.random(120) < rng.beta(0.5, 1, 30)[ids])
    expected = reference_module("judging").pass_rate(metric, marks, ids)
    assert numbers(te.evaluate(grades=marks, ids=ids, metrics=metric))[0] == pytest.approx(expected)


def test_groups_slices_weights_and_gaps_are_those_of_the_problems_scores(rng):
    right, problems = rng.integers(0, 5, (2, 60)), np.repeat(np.arange(60), 4)
    design = {"groups": np.arange(60) // 3, "by": np.arange(60) % 2, "sample_weight": rng.random(60) + 1}
    order = rng.permutation(240)
    marks = {m: (np.arange(240) % 4 < own[problems])[order] for m, own in zip("ab", right, strict=True)}
    long = {name: own[problems][order] for name, own in design.items()}
    found = te.compare(grades=marks, ids=problems[order], metrics="pass^2", **long)
    expected = te.compare(grades=dict(zip("ab", right * (right - 1) / 12, strict=True)), **design)
    np.testing.assert_allclose(numbers(found), numbers(expected))
    gaps = [[(gap.value, gap.low, gap.high) for gap in race.differences] for race in (found, expected)]
    np.testing.assert_allclose(*gaps)


def test_a_bootstrap_draws_whole_problems():
    right = np.arange(30) % 3
    marks, ids = np.arange(90) % 3 < np.repeat(right, 3), np.repeat(np.arange(30), 3)
    long = te.evaluate(grades=marks, ids=ids, metrics="pass@2", method="bootstrap")
    counts = te.evaluate(grades=right, samples=3, metrics="pass@2", method="bootstrap")
    np.testing.assert_allclose(numbers(long), numbers(counts))


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"grades": FLAT, "ids": IDS, "metrics": "pass@4"}, "problem 'sort' has 3 samples"),
        ({"grades": FLAT, "ids": IDS, "metrics": "pass@2", "by": np.arange(20) % 2}, "1 sample in one slice"),
        ({"grades": FLAT, "groups": IDS, "metrics": "pass^2"}, "Name the problem of each row"),
        ({"grades": [[1, 0], [0.5, 0.5]], "metrics": "pass@2"}, "row 2 has another grade"),
        ({"grades": [[1, 0], [1, None]], "metrics": "pass@2"}, "no value"),
        ({"grades": [1, 4], "samples": 3}, "from 0 to 3"),
        ({"grades": [1, 0], "samples": [2, 0]}, "whole numbers from 1"),
        ({"grades": [1, 0], "metrics": "pass@k"}, "'pass@5'"),
        ({"y_true": [1, 0], "y_pred": [1, 1], "samples": 3}, "already marked"),
    ],
)
def test_refusals(refusal, arguments, words):
    assert words in refusal(te.evaluate, **arguments)


def test_a_sample_that_errored(tmp_path, refusal):
    log = epochs_log(tmp_path / "log.json", "m", ["CC?", "CII", "???"])
    assert te.evaluate(data=log, metrics="pass^2")["pass^2"].value == pytest.approx(1 / 2)
    assert te.evaluate(data=log, metrics="pass^2", missing="wrong")["pass^2"].value == pytest.approx(1 / 9)
    assert "problem 'quiz/0' has 2 samples" in refusal(te.evaluate, data=log, metrics="pass@3")
    assert "leave the reducer 'max' out" in refusal(
        te.evaluate, data=log, grades="judge,max", metrics="pass@2"
    )


def test_the_repeats_of_the_harness(tmp_path):
    path = harness_log(tmp_path, "m", "code", [1, 0, 0, 0])
    path.write_text(path.read_text() + harness_log(tmp_path / "again", "m", "code", [1, 1, 0, 0]).read_text())
    assert numbers(te.evaluate(data=path, metrics=["pass@2", "pass^2"]))[:, 0] == pytest.approx([0.5, 0.25])


def test_models_with_different_numbers_of_samples(write, as_json):
    write("a.jsonl", task_id=IDS, passed=FLAT)
    write("b.jsonl", task_id=[*MARKS] * 3, passed=[1, 0, 0, 0] * 3)
    write(
        "long.csv", model=["a"] * 20 + ["b"] * 12, task_id=IDS + [*MARKS] * 3, passed=FLAT + [1, 0, 0, 0] * 3
    )
    write("counts.csv", a=[1, 6, 0, 2], b=[3, 0, 0, 0], n=[3, 8, 4, 5])
    for line in ("a.jsonl b.jsonl", "long.csv --model-column model"):
        race = as_json(f"compare {line} --grade passed --id task_id --metric pass@3")
        assert [own["value"] for own in race["estimates"]] == pytest.approx([0.725, 0.25])
    race = as_json("compare counts.csv --grade * --samples n --metric pass@3")
    assert [own["value"] for own in race["estimates"]] == pytest.approx([0.725, 0.25])


def test_the_curve_over_k_is_saved_and_drawn():
    result = te.evaluate(grades=FLAT, ids=IDS, metrics=METRICS)
    result.save("result.json")
    any_of, all_of = te.load("result.json").pass_curves
    assert (any_of.k, any_of.values[2], any_of.lows[2]) == (
        [1, 2, 3],
        pytest.approx(0.725),
        result["pass@3"].low,
    )
    assert all_of.values[:2] == pytest.approx(EXPECTED[::2])
    assert result.plot("pass^k").get_ylabel() == "pass^k"


def test_published_values(shared):
    folder = shared / "data" / "studies"
    expected = json.loads((folder / "expected.json").read_text())
    crux = {name: own for name, own in expected["cruxeval-o-temp0.8.csv"].items() if " " not in name}
    metrics = {"pass@1": "published_pass@1_percent", "pass@5": "published_pass@5_percent", "pass^5": "pass^5"}
    race = te.compare(
        grades=[*crux], ids="problem", data=folder / "cruxeval-o-temp0.8.csv", metrics=[*metrics]
    )
    for model, own in crux.items():
        published = [own[key] / (100 if "percent" in key else 1) for key in metrics.values()]
        assert [race[model][name].value for name in metrics] == pytest.approx(published, rel=1e-10)
    names = [f"pass^{k}" for k in range(1, 5)]
    tau = te.evaluate(grades="reward", ids="task_id", data=folder / "tau-airline-gpt-4o.csv", metrics=names)
    assert numbers(tau)[:, 0] == pytest.approx([0.42, 0.273, 0.22, 0.2], abs=5e-4)
