"""A gate on logs passes only if it would with every missing mark set against the candidate."""

import pytest

import trueerror as te
from tests.sources.logs.writers import epochs_log, harness_log, inspect_log

BETTER, NOT_WORSE = ("--require", "better"), ("--require", "not-worse", "--margin", "0.2")


def crashed(folder, old, new):
    return [epochs_log(folder / f"{name}.json", name, marks) for name, marks in (("old", old), ("new", new))]


def folders(root, **tasks):
    for folder, names in tasks.items():
        for task in names:
            inspect_log(root / folder / f"{task}.json", "m", "CCCI" * 10, task=task)
    return [root / folder for folder in tasks]


def test_a_candidate_that_crashes_on_the_hard_items_does_not_pass(tmp_path, command):
    logs = crashed(tmp_path, "C" * 80 + "I" * 20, "?" * 70 + "C" * 30)
    result = command("compare", *logs, *BETTER, code=3).result
    assert "new has no mark for 70 of 100 items" in result["gate"]["message"]
    assert "left out unevenly" in result["summary"].splitlines()[0]
    assert command("compare", *logs, *BETTER, "--missing", "wrong", code=1).scores() == {
        "old": 0.8,
        "new": 0.3,
    }
    command("compare", *logs, *BETTER, "--missing", "drop")


def test_the_gate_is_the_same_in_python_and_after_saving(tmp_path):
    logs = crashed(tmp_path, "C" * 80 + "I" * 20, "?" * 70 + "C" * 30)
    te.compare(logs).save(tmp_path / "race.json")
    for race in (te.compare(logs), te.load(tmp_path / "race.json")):
        with pytest.raises(AssertionError, match=r"Gate undecided.*-0\.5"):
            race.require("better")
    te.compare(logs, missing="drop").require("better")


@pytest.mark.parametrize(
    ("old", "new", "code"),
    [
        ("CI" * 50, "?" + "C" * 99, 0),
        ("I" * 20 + "?" * 80, "C" * 20 + "I" * 80, 3),
        ("I" * 20 + "?" * 980, "C" * 20 + "?" * 980, 3),
        ("C" * 100, "I" * 90 + "?" * 10, 1),
        (["CCI"] * 60, ["C??"] * 60, 3),
        (["CII"] * 60, ["CCC"] * 59 + ["CC?"], 0),
        ("C" * 80 + "I" * 20, "", 2),
    ],
)
def test_marks_are_set_against_the_candidate_on_both_sides(tmp_path, command, old, new, code):
    command("compare", *crashed(tmp_path, old, new), *BETTER, code=code)


def test_a_missing_epoch_counts_as_wrong_within_its_question(tmp_path, command):
    logs = crashed(tmp_path, ["CC", "C?", "??", "CI"], "????")
    assert command("compare", *logs, "--missing", "wrong").scores() == {"old": 0.5, "new": 0}


def test_a_run_that_stopped_short_lacks_the_marks_that_it_planned(tmp_path, command):
    for model, marks in (("a", "I" * 20), ("b", "C" * 20)):
        dataset = {"sample_ids": list(range(100))}
        inspect_log(tmp_path / f"{model}.json", model, marks, status="cancelled", dataset=dataset)
    command("compare", tmp_path, *BETTER, code=3)


def test_lower_grades_may_be_the_better_ones(tmp_path, command):
    header = {"higher_is_better": {"t": {"toxic": False}}}
    harness_log(tmp_path, "a", "t", [1] * 30 + [0] * 70, name="toxic", header=header)
    harness_log(tmp_path, "b", "t", [0] * 30, name="toxic", header=header)
    command("compare", tmp_path, *BETTER, code=3)
    assert command("compare", tmp_path, "--missing", "wrong").scores() == {"a": 0.3, "b": 0.7}


@pytest.mark.parametrize(
    ("name", "right", "wrong"),
    [("f1", [[1, 1], [0, 0]], [[1, 0], [0, 1]]), ("chrf", [["abc", "abc"]] * 2, [["abc", "xyz"]] * 2)],
)
@pytest.mark.parametrize(("held", "code"), [(30, 3), (99, 0)])
def test_a_gate_on_a_corpus_metric(tmp_path, command, name, right, wrong, held, code):
    harness_log(tmp_path, "a", "t", wrong * 15 + right * 35, name=name)
    harness_log(tmp_path, "b", "t", (right * 50)[:held], name=name)
    command("compare", tmp_path, *BETTER, code=code)


def test_a_metric_with_no_worst_value_cannot_pass_with_marks_missing(tmp_path, command):
    harness_log(tmp_path, "a", "t", [-3.0, -4.0] * 30, name="perplexity")
    harness_log(tmp_path, "b", "t", [-1.0, -1.5] * 29, name="perplexity")
    assert "no worst value" in command("compare", tmp_path, *BETTER, code=3).result["gate"]["message"]
    assert "no worst value" in command("compare", tmp_path, "--missing", "wrong", code=2)


@pytest.mark.parametrize("tasks", ["a", "ab"])
def test_folders_of_one_model_are_named_as_typed(tmp_path, command, monkeypatch, tasks):
    folders(tmp_path, main=tasks, pr=tasks)
    monkeypatch.chdir(tmp_path)
    printed = command("compare", "pr/", "main/", "--baseline", "main/", *NOT_WORSE)
    assert printed.result["models"] == ["pr", "main"] and printed.result["settings"]["baseline"] == "main"
    assert te.compare(["pr", "main"], baseline="main/").settings["baseline"] == "main"


def test_an_added_task_is_noted_and_a_lost_one_stops_the_gate(tmp_path, command):
    main, pr = folders(tmp_path, main="ab", pr="abc")
    assert "'c'" in command("compare", main, pr, *NOT_WORSE).said("skipped-tasks")
    assert "('c')" in command("compare", pr, main, *NOT_WORSE, code=3).result["gate"]["message"]
    command("compare", pr, main, *NOT_WORSE, "--missing", "drop")


def test_a_candidate_that_falls_outside_the_grid_stops_the_gate(tmp_path, command):
    command("compare", *folders(tmp_path, main="abc", pr="abc", other="a"), *NOT_WORSE, code=3)


def test_an_older_run_does_not_stand_in_for_one_that_crashed(tmp_path, command):
    main, pr = folders(tmp_path, main="a", pr="a")
    inspect_log(pr / "late.json", "m", "I", task="a", status="error", created="2031")
    assert "did not finish" in command("compare", main, pr, *NOT_WORSE, code=3).result["gate"]["message"]


@pytest.mark.parametrize(
    ("name", "content"), [("c.eval", b"PK"), ("c.json", b'{"version": 2, "sta'), ("c.json", b"")]
)
def test_a_damaged_log_is_an_error_under_a_gate_alone(tmp_path, command, name, content):
    main, pr = folders(tmp_path, main="ab", pr="ab")
    (pr / name).write_bytes(content)
    assert name in command("compare", main, pr).said("skipped-files")
    assert name in command("compare", main, pr, *NOT_WORSE, "--missing", "drop", code=2)
    with pytest.raises(te.InputError, match="damaged"):
        te.compare([main, pr]).require("not-worse", margin=0.2)


def test_saved_evaluations_with_missing_marks_do_not_pass(tmp_path):
    old, new = map(te.evaluate, crashed(tmp_path, ["CCI"] * 200, ["C??"] * 200))
    with pytest.raises(AssertionError, match="Gate undecided"):
        te.compare({"old": old, "new": new}).require("better")
