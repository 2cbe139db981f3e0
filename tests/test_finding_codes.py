"""Findings that no other test meets: what sets each off, and a near case that does not."""

import json
from pathlib import Path

import numpy as np
import openpyxl
import pytest

import trueerror as te

pytestmark = pytest.mark.usefixtures("in_scratch_folder")


def said(result, code):
    """The messages with this code, of a result or of its JSON."""
    if isinstance(result, dict):
        return " ".join(f["message"] for f in result["findings"] if f["code"] == code)
    return " ".join(f.message for f in result.findings if f.code == code)


def test_few_negatives():
    few, enough = ([0] * count + [1] * (200 - count) for count in (9, 60))
    assert "only 9 of 200 rows are negative" in said(te.evaluate(few, few), "few-negatives")
    assert not said(te.evaluate(enough, enough), "few-negatives")


def test_rare_classes():
    rare, enough = (["a", "b"] * 30 + ["c"] * count for count in (9, 10))
    assert "1 of 3 classes have fewer than 10 rows ('c')" in said(te.evaluate(rare, rare), "rare-classes")
    assert not said(te.evaluate(enough, enough), "rare-classes")


def test_unseen_heavy_rows():
    truth = np.repeat([0, 1], 100)

    def with_false_alarms(count):
        predictions = np.r_[np.ones(count, int), truth[count:]]
        return te.evaluate(truth, predictions, sample_weight=np.where(truth, 1, 20))

    assert "only 4 false alarms" in said(with_false_alarms(4), "unseen-heavy-rows")
    assert not said(with_false_alarms(5), "unseen-heavy-rows")


def test_class_counted_as_zero():
    truth = list("abc") * 20
    result = te.evaluate(truth, list("abb") * 20, metrics="macro_precision")
    assert "'c' never get predicted" in said(result, "class-counted-as-zero")
    assert not said(te.evaluate(truth, truth, metrics="macro_precision"), "class-counted-as-zero")


def test_few_tasks(rng):
    few, enough = (te.rank({name: rng.random(tasks) for name in "abc"}) for tasks in (9, 10))
    assert "only 9 tasks" in said(few, "few-tasks")
    assert not said(enough, "few-tasks")


def test_a_plan_says_what_it_assumed():
    assert said(te.plan(margin=0.02), "score-assumed")
    assert not said(te.plan(margin=0.02, score=0.9), "score-assumed")
    assert "give disagreement" in said(te.plan(gap=0.02, score=0.9), "independence-assumed")
    assert not said(te.plan(gap=0.02, score=0.9, disagreement=0.1), "independence-assumed")


def test_small_pilot():
    small, enough = (te.evaluate(grades=[1, 1, 0, 1, 0] * times) for times in (5, 6))
    assert "only 25 independent units" in said(te.plan(small, margin=0.05), "small-pilot")
    assert not said(te.plan(enough, margin=0.05), "small-pilot")


def test_sheet_assumed():
    book = openpyxl.Workbook()
    for sheet in (book.active, book.create_sheet("second")):
        for row in (["y", "p"], [1, 1], [0, 1], [0, 0]):
            sheet.append(row)
    book.save("book.xlsx")
    assert "To read 'second' instead" in said(te.evaluate("y", "p", data="book.xlsx"), "sheet-assumed")
    assert not said(te.evaluate("y", "p", data=te.read("book.xlsx", sheet="second")), "sheet-assumed")


def test_short_rows(saved):
    short, whole = (saved(f"y,p,note\n1,1,a\n0,1{end}\n0,0,b\n", f"{len(end)}.csv") for end in ("", ","))
    assert "1 of its rows, first in line 3" in said(te.evaluate("y", "p", data=short), "short-rows")
    assert not said(te.evaluate("y", "p", data=whole), "short-rows")


def test_split_changed(as_json, write, rng):
    write("all.csv", x=rng.random(60), y=[0, 1] * 30)
    as_json("split all.csv --target y --out parts")
    assert not said(as_json("split --check parts/split.json"), "split-changed")
    with Path("parts/test.csv").open("a") as file:
        file.write("0.5,1\n")
    assert "'test.csv'" in said(as_json("split --check parts/split.json", code=1), "split-changed")


def test_uneven_sizes():
    uneven, even = np.repeat([0, 1, 2], [90, 5, 5]), np.arange(100) // 2
    assert "90%, 5%, 5%" in said(te.split(list(range(100)), groups=uneven), "uneven-sizes").replace(".0", "")
    assert not said(te.split(list(range(100)), groups=even), "uneven-sizes")


def test_columns_differ():
    train, test = {"x": [1, 2, 3], "extra": [4, 5, 6]}, {"x": [7, 8], "extra": [9, 0]}
    assert "'extra'" in said(te.check_split(train, {"x": test["x"]}), "columns-differ")
    assert not said(te.check_split(train, test), "columns-differ")


def test_task_assumed(rng):
    data = {"x": rng.random(84), "y": np.arange(84) % 21}
    assert "21 different whole numbers" in said(te.split(data, target="y"), "task-assumed")
    assert not said(te.split(data, target="y", task="regression"), "task-assumed")


def test_numbers_as_categories(write, rng):
    doses = [str(dose % 7) for dose in range(60)]
    for cell, expected in (("high", True), ("3", False)):
        path = write("doses.csv", dose=[*doses[:-1], cell], y=rng.random(60))
        message = said(te.cross_validate("linear", path, "y", cv=2), "numbers-as-categories")
        assert ("'high'" in message) is expected


def test_rows_in_time(rng):
    X, y = rng.random((60, 1)), rng.random(60)
    assert "too narrow" in said(te.select("linear", X, y, time=np.arange(60), cv=2), "rows-in-time")


def test_blank_references():
    predictions = ["the cat sat", "a dog ran"]
    blank, full = ([["the cat sat", other], ["a dog ran", "dogs run"]] for other in (" ", "cats sit"))
    assert "ignored 1 blank reference" in said(
        te.evaluate(blank, predictions, metrics="chrf"), "blank-references"
    )
    assert not said(te.evaluate(full, predictions, metrics="chrf"), "blank-references")


def test_tasks_of_a_log_say_how_they_were_combined_and_which_lack_a_field(as_json):
    Path("logs/model").mkdir(parents=True)
    for task, doc in {"sums": {"topic": "maths"}, "maps": {}}.items():
        fields = {"doc": doc, "filtered_resps": [], "filter": "none", "metrics": ["acc"]}
        lines = [
            json.dumps({"doc_id": i, "doc_hash": f"{task}{i}", "acc": i % 2, **fields}) for i in range(8)
        ]
        Path(f"logs/model/samples_{task}_2030-01-02T03-04-05.000006.jsonl").write_text("\n".join(lines))
    plain, sliced = as_json("evaluate logs"), as_json("evaluate logs --by topic --weight items")
    assert "the mean of the 2 tasks' scores" in said(plain, "tasks-weighted")
    assert "pools the items of the 2 tasks" in said(sliced, "tasks-weighted")
    assert "the items of 'maps' have no field 'topic'" in said(sliced, "field-missing")
    assert not said(plain, "field-missing")


def test_prediction_shift():
    truth = np.arange(2000) % 2
    steady = np.where(np.arange(2000) % 7, truth, 1 - truth)
    test, moved = (
        te.evaluate(truth, steady),
        np.where(np.arange(2000) < 1200, steady, np.arange(2000) % 10 > 0),
    )
    assert "window 7" in said(te.monitor(truth, moved, against=test, window=200), "prediction-shift")
    assert not said(te.monitor(truth, steady, against=test, window=200), "prediction-shift")
