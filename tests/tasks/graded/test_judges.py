"""A judge's mean, corrected by people's marks on some of the items."""

import math
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import trueerror as te
from benchmarks.reference import reference_module
from tests.sources.logs.writers import epochs_log, harness_log, inspect_log

pytestmark = pytest.mark.usefixtures("in_scratch_folder")

ITEMS = np.arange(400)
SEEN = np.random.default_rng(1).permutation(400) < 60
# People pass 60% of a's answers and 80% of b's. The judge passes 80% of each.
PEOPLE = {"a": 1.0 * (ITEMS % 10 < 6), "b": 1.0 * (ITEMS % 10 < 8)}
JUDGE = {"a": 1.0 * (ITEMS % 10 < 8), "b": 1.0 * ((ITEMS + 1) % 10 < 8)}
HUMAN = {model: np.where(SEEN, own, np.nan) for model, own in PEOPLE.items()}


def three(line):
    return line.value, line.low, line.high


def codes(result):
    return {finding.code for finding in result.findings}


@pytest.fixture(scope="module")
def race():
    return te.compare(grades=JUDGE, human=HUMAN)


def test_the_scores_are_pinned(race):
    assert three(race["a"]["mean"]) == pytest.approx((0.6115, 0.5101, 0.7247), abs=1e-4)
    assert three(race.difference("b", "a")) == pytest.approx((0.1833, 0.0645, 0.2903), abs=1e-4)
    assert [str(rank) for rank in race.ranks] == ["2", "1"]
    assert te.compare(grades=JUDGE).difference("b", "a").verdict == "undecided"
    assert codes(race) == {"judge-corrected"}


@pytest.mark.parametrize("groups", [None, ITEMS // 9])
def test_against_the_reference(shared, groups):
    judging, found = reference_module("judging"), te.compare(grades=JUDGE, human=HUMAN, groups=groups)
    gap = found.difference("a", "b")
    assert three(found["a"]["mean"]) == pytest.approx(judging.judged_mean(JUDGE["a"], HUMAN["a"], groups))
    assert (*three(gap), gap.p_value) == pytest.approx(
        judging.judged_gap(JUDGE["a"], HUMAN["a"], JUDGE["b"], HUMAN["b"], groups)
    )


def test_real_judges(shared):
    table = pl.read_csv(shared / "data" / "studies" / "nq301.csv")
    for name in (name for name in table.columns if name.endswith(("_em", "_gpt4"))):
        people = table[name.rpartition("_")[0] + "_human"].to_numpy()
        mean = te.evaluate(grades=table[name], human=np.where(table["labelled"], people, np.nan))["mean"]
        assert mean.low < people.mean() < mean.high, name


def test_what_is_shown_of_the_judge(race):
    race.save("race.json")
    (check,) = te.load("race.json")["a"].judges
    assert (check.labelled, check.judge_mean) == (60, pytest.approx(0.8))
    assert check.bias == pytest.approx(0.8 - race["a"]["mean"].value)
    assert 0 < check.bias_low < 0.2 < check.bias_high
    assert check.agreement == pytest.approx(np.mean(JUDGE["a"][SEEN] == PEOPLE["a"][SEEN]))
    assert check.correlation == pytest.approx(np.corrcoef(JUDGE["a"][SEEN], PEOPLE["a"][SEEN])[0, 1])
    assert check.worth > 70
    assert te.evaluate(grades=np.ones(400), human=HUMAN["a"]).judges[0].worth == pytest.approx(60)
    assert "The judge alone gives 0.8" in race["a"].summary
    assert "The judge against people" in str(race)


def test_either_side_may_have_any_scale(race):
    rated = te.evaluate(grades=1 + 9 * JUDGE["a"], human=1 + 4 * HUMAN["a"], metrics="mean:low=1,high=5")
    assert three(rated["mean"]) == pytest.approx([1 + 4 * x for x in three(race["a"]["mean"])])
    assert math.isnan(rated.judges[0].bias)
    assert "scale is not people's" in str(rated)
    words = [None if math.isnan(mark) else ["no", "yes"][int(mark)] for mark in HUMAN["a"]]
    assert three(te.evaluate(grades=JUDGE["a"], human=words)["mean"]) == three(race["a"]["mean"])


def test_a_slice_is_corrected_by_its_own_marks():
    by, groups = np.where(~SEEN & (ITEMS < 20), "unseen", np.where(ITEMS % 3, "x", "y")), ITEMS // 7
    sliced, own = te.compare(grades=JUDGE, human=HUMAN, by=by, groups=groups), by == "y"
    alone = te.compare(
        grades={m: JUDGE[m][own] for m in "ab"}, human={m: HUMAN[m][own] for m in "ab"}, groups=groups[own]
    )
    assert three(sliced.difference("b", "a", slice="y")) == pytest.approx(three(alone.difference("b", "a")))
    assert three(sliced["a"].estimate(slice="y")) == pytest.approx(three(alone["a"]["mean"]))
    assert "human mark" in sliced["a"].estimate(slice="unseen").undefined_because


def test_weights_count_in_both_means():
    weights = 1 + 3 * PEOPLE["a"]
    every = te.evaluate(grades=JUDGE["a"], human=PEOPLE["a"], sample_weight=weights)["mean"]
    assert every.value == pytest.approx(6 / 7)
    some = te.evaluate(grades=JUDGE["a"], human=HUMAN["a"], sample_weight=weights)["mean"]
    assert 0.7 < some.low < 6 / 7 < some.high


def test_models_marked_on_different_items():
    found = te.compare(
        grades=JUDGE, human={"a": HUMAN["a"], "b": np.where(np.roll(SEEN, 7), PEOPLE["b"], np.nan)}
    )
    gap = found.difference("b", "a")
    assert gap.value == pytest.approx(found["b"]["mean"].value - found["a"]["mean"].value)
    assert gap.low < 0.2 < gap.high


def test_answers_that_the_judge_did_not_mark():
    crashed = ~SEEN & (ITEMS < 200)
    judge = np.where(crashed, np.nan, JUDGE["b"])
    rest = te.evaluate(grades=judge, human=HUMAN["b"], missing="drop")["mean"].value
    wrong = te.evaluate(grades=judge, human=HUMAN["b"], missing="wrong")["mean"].value
    assert wrong == pytest.approx(rest * (1 - crashed.mean()))
    worst = te.compare(grades=JUDGE | {"b": judge}, human=HUMAN, missing="worst-case")
    assert worst.differences[0].value > 0 > worst.incomplete.worst_case[0].high


@pytest.mark.parametrize(
    ("picked", "words"),
    [
        (JUDGE["a"] == 0, "the judge's m"),
        (SEEN & (ITEMS < 200), "the share of"),
    ],
)
def test_hand_picked_items(picked, words):
    result = te.evaluate(grades=JUDGE["a"], human=np.where(picked, PEOPLE["a"], np.nan), by=ITEMS < 200)
    assert words in next(own.message for own in result.findings if own.code == "human-marks-not-random")


def test_few_marks():
    one = te.evaluate(grades=JUDGE["a"], human=[1] + [None] * 399)
    assert ("few-human-marks" in codes(one), one["mean"].low, one["mean"].high) == (True, 0, 1)


def test_a_plan_counts_human_marks(race):
    pilot = te.evaluate(grades=JUDGE["a"], human=HUMAN["a"])
    plan = te.plan(pilot, margin=0.07)
    assert (plan.rows, f"{plan.human_marks - 60} more marks" in plan.summary) == (400, True)
    marked = np.random.default_rng(1).permutation(400) < plan.human_marks
    reached = te.evaluate(grades=JUDGE["a"], human=np.where(marked, PEOPLE["a"], np.nan))["mean"]
    assert 0.06 < (reached.high - reached.low) / 2 < 0.072
    assert "no more are needed" in te.plan(pilot, margin=0.2).summary
    assert "more items too" in te.plan(race, gap=0.02).summary


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"human": [None] * 400}, "has no marks"),
        ({"human": HUMAN["a"][:50]}, "has 50"),
        ({"human": 3 * HUMAN["a"], "metrics": "mean:low=0,high=1"}, "human marks run from 0 to 3"),
        ({"metrics": "pass@1"}, "'mean' only"),
        ({"time": ITEMS}, "time"),
        ({"sites": ITEMS % 4}, "sites"),
        ({"method": "wald"}, "does not apply"),
    ],
)
def test_refusals(refusal, arguments, words):
    assert words in refusal(te.evaluate, **{"grades": JUDGE["a"], "human": HUMAN["a"], **arguments})


def test_each_model_needs_marks_of_its_own(refusal):
    assert "needs its own" in refusal(te.compare, grades=JUDGE, human=HUMAN["a"])
    assert "names 'a'" in refusal(te.compare, grades=JUDGE, human={"a": HUMAN["a"]})


def test_every_layout_of_tables_and_logs(race, write, as_json, tmp_path):
    marks = {model: own[SEEN] for model, own in PEOPLE.items()}
    write("wide.csv", id=ITEMS, **JUDGE, ha=HUMAN["a"], hb=HUMAN["b"])
    write("marks.csv", id=ITEMS[SEEN][::-1], **{f"human_{m}": own[::-1] for m, own in marks.items()})
    write(
        "lines.csv", id=[*ITEMS[SEEN]] * 2, model=np.repeat(["a", "b"], 60), human=[*marks["a"], *marks["b"]]
    )
    both = {name: [*own["a"], *own["b"]] for name, own in (("judge", JUDGE), ("human", HUMAN))}
    write("long.csv", id=[*ITEMS] * 2, model=np.repeat(["a", "b"], 400), **both)
    for model, order in (("a", ITEMS), ("b", ITEMS[::-1])):
        write(f"{model}.csv", id=order, judge=JUDGE[model][order], human=HUMAN[model][order])
        inspect_log(tmp_path / "logs" / f"{model}.json", model, JUDGE[model].tolist())
    for line in (
        "wide.csv --grade a --grade b --human ha --human hb",
        "wide.csv --grade * --human h?",
        "wide.csv --grade a --grade b --human marks.csv",
        "a.csv b.csv --id id --grade judge --human human",
        "a.csv b.csv --id id --grade judge --human marks.csv",
        "long.csv --model-column model --id id --grade judge --human human",
        "long.csv --model-column model --id id --grade judge --human lines.csv",
        "logs --human marks.csv",
        "logs --human lines.csv",
    ):
        gap = as_json(f"compare {line} --baseline a --require better")["differences"][0]
        assert (gap["value"], gap["low"], gap["high"]) == pytest.approx(three(race.difference("b", "a"))), (
            line
        )


def test_marks_that_fit_no_item(write, tmp_path, refusal):
    for task in ("sums", "maps"):
        harness_log(tmp_path / "logs", "m", task, [1, 0] * 20)
    logs, ids = tmp_path / "logs", [0, 1, 2, 99]
    stray = te.evaluate(data=logs, human=write("m.csv", task=["sums"] * 4, id=ids, human=[1] * 4))
    assert ("human-marks-unmatched" in codes(stray), stray.judges[0].labelled) == (True, 3)
    assert "a column 'task'" in refusal(te.evaluate, data=logs, human=write("m.csv", id=ids, human=[1] * 4))
    assert "No item has" in refusal(te.evaluate, data=logs, human=write("m.csv", id=[98], human=[1]))
    assert "no marks yet" in refusal(te.evaluate, data=logs, human=write("m.csv", id=[1], human=[None]))
    best = epochs_log(tmp_path / "best.json", "m", ["CI"] * 4, config={"epochs_reducer": ["max"]})
    assert "'judge,mean'" in refusal(te.evaluate, data=best, human="m.csv")


def test_a_sample_of_a_table_comes_back_as_marks(write, command, as_json):
    write("answers.csv", answer=[f"={i}, said\nthe model" for i in ITEMS], judge=JUDGE["a"])
    assert command("sample answers.csv --grade judge --size 50 --out marks.csv")[0] == 0
    sheet = pl.read_csv("marks.csv")
    rows = sheet["row"].to_numpy() - 1
    assert (sheet.columns, len(set(rows))) == (["row", "answer", "human"], 50)
    assert sheet["answer"][0] == f"'={rows[0]}, said\nthe model"
    command("sample answers.csv --size 80 --out marks.csv")
    assert pl.read_csv("marks.csv")["row"][:50].equals(sheet["row"])

    sheet.with_columns(human=PEOPLE["a"][rows]).write_csv("marks.csv")
    expected = te.evaluate(grades=JUDGE["a"], human=np.where(np.isin(ITEMS, rows), PEOPLE["a"], np.nan))[
        "mean"
    ]
    assert (
        as_json("evaluate answers.csv --grade judge --human marks.csv")["estimates"][0]["low"] == expected.low
    )
    assert "may hold people's marks" in command("sample answers.csv --size 5 --out marks.csv")[2]
    assert (
        "is one of the inputs"
        in command("evaluate answers.csv --grade judge --human marks.csv --out marks.csv")[2]
    )
    assert "only 400 items" in command("sample answers.csv --size 401")[2]
    pl.read_csv("answers.csv").reverse().write_csv("answers.csv")
    assert "same order" in command("evaluate answers.csv --grade judge --human marks.csv")[2]


def test_a_sample_of_logs_has_the_questions_and_answers(tmp_path, command):
    harness_log(tmp_path / "harness", "m", "sums", [1, 0] * 5, resps=[["four"]], target="4")
    for model in "ab":
        inspect_log(tmp_path / "inspect" / f"{model}.eval", model, "CI" * 5)
    command("sample harness --size 3 --out one.jsonl")
    assert pl.read_ndjson("one.jsonl").select("task", "target", "answer", "human").row(0) == (
        "sums",
        "4",
        "four",
        None,
    )
    command("sample inspect --size 3 --out two.csv")
    header, first = Path("two.csv").read_text().splitlines()[:2]
    assert header == "task,id,question,human_a,human_b"
    assert first == "quiz,{0},q{0},,".format(first.split(",")[1])
