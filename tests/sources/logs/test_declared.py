"""What a log declares about its tasks, scores and model is followed."""

import pytest
from sklearn.metrics import f1_score

import trueerror as te
from tests.sources.logs.writers import TIME, epochs_log, harness_log, inspect_log, rewritten

MARKS = {"small": [1] * 10, "large": [1, 0, 0] * 10, "lone": [0, 0, 0, 1] * 5}


def grouped_logs(folder, total, tasks=("small", "large")):
    results = {task: {"acc,none": sum(MARKS[task]) / len(MARKS[task])} for task in tasks}
    header = {
        "results": {**results, "exam": {} if total is None else {"acc,none": total}},
        "n-samples": {task: {"effective": len(MARKS[task])} for task in tasks},
        "group_subtasks": {"exam": ["small", "large"]},
    }
    for task in tasks:
        harness_log(folder, "m", task, MARKS[task], header=header)


@pytest.mark.parametrize(("total", "expected"), [(0.5, 0.5), (2 / 3, 2 / 3), (None, 2 / 3)])
def test_a_group_is_weighted_as_its_total_shows(tmp_path, command, total, expected):
    grouped_logs(tmp_path, total)
    printed = command("evaluate", tmp_path)
    assert printed.first["value"] == pytest.approx(expected) and "header-disagrees" not in printed.codes


def test_a_groups_total_that_no_weighting_gives_is_shown_beside_ours(tmp_path, command):
    grouped_logs(tmp_path, 0.9)
    assert "0.9 for 'exam:acc', but its samples give 0.5" in command("evaluate", tmp_path).said(
        "header-disagrees"
    )


@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        ("", (0.5 + 0.25) / 2),
        ("--grade exam", 0.5),
        ("--grade exam:acc", 0.5),
        ("--grade small --grade large", 2 / 3),
        ("--weight tasks", (1 + 1 / 3 + 0.25) / 3),
        ("--weight items", 25 / 60),
    ],
)
def test_a_group_counts_as_one_task(tmp_path, command, flags, expected):
    grouped_logs(tmp_path, 0.5, tuple(MARKS))
    assert command("evaluate", tmp_path, *flags.split()).first["value"] == pytest.approx(expected)


@pytest.mark.parametrize("average", ["macro", "micro", "weighted"])
def test_the_headers_total_tells_which_f1_a_task_means(tmp_path, command, average):
    pairs = [[0, 0]] * 9 + [[0, 1], [1, 1], [1, 2], [2, 0], [2, 2], [2, 0]]
    total = f1_score(*zip(*pairs, strict=True), average=average)
    harness_log(tmp_path, "m", "t", pairs, name="f1", header={"results": {"t": {"f1,none": total}}})
    printed = command("evaluate", tmp_path)
    assert printed.first["value"] == pytest.approx(total) and "header-disagrees" not in printed.codes


def test_an_item_that_a_metric_does_not_apply_to_is_not_missing(tmp_path, command):
    header = {"configs": {"t": {"metric_list": [{"metric": "acc", "aggregation": "nanmean"}]}}}
    harness_log(tmp_path, "m", "t", [1, float("nan"), 0, 1], header=header)
    printed = command("evaluate", tmp_path, "--missing", "wrong")
    assert printed.first["value"] == pytest.approx(2 / 3)


def test_lines_that_name_no_filter_follow_the_headers_order(tmp_path, command):
    header = {"configs": {"t": {"filter_list": [{"name": "strict"}, {"name": "loose"}]}}}
    blocks = [harness_log(tmp_path, "m", "t", marks, header=header).read_text() for marks in ([0, 0], [0, 1])]
    harness_log(tmp_path, "m", "t", []).write_text("".join(blocks).replace('"filter": "none", ', ""))
    assert [command("evaluate", tmp_path, "--filter", f).first["value"] for f in ("strict", "loose")] == [
        0,
        0.5,
    ]


def test_numpy_booleans_written_as_text(tmp_path, command):
    assert (
        command("evaluate", harness_log(tmp_path, "m", "t", ["True", "False", "0.5"])).first["value"] == 0.5
    )


@pytest.mark.parametrize(
    ("one", "other", "models"),
    [
        ({"model_args": "pretrained=m,revision=step1"}, {"model_args": "pretrained=m,revision=step2"}, 2),
        ({"gen_kwargs": "temperature=0"}, {"gen_kwargs": {"temperature": 0.7}}, 2),
        ({"gen_kwargs": "temperature=0"}, {"gen_kwargs": {"temperature": 0.0}}, 1),
        ({"model_args": "device=cpu,revision=main"}, {"model_args": "device=cuda,api_key=secret"}, 1),
    ],
)
def test_revisions_and_generation_settings_make_other_models(tmp_path, command, one, other, models):
    harness_log(tmp_path, "m", "a", [1, 0], header={"config": one})
    harness_log(tmp_path, "m", "b", [1, 1], header={"config": other}, time=TIME.replace("2030", "2031"))
    if models == 1:
        assert command("evaluate", tmp_path).first["value"] == 0.75
    else:
        assert "2 models" in command("evaluate", tmp_path, code=2)


def test_inspects_settings_name_the_models_but_its_connections_do_not(tmp_path, command):
    for task, connections in (("a", 1), ("b", 9)):
        for heat, marks in ((0, "CC"), (1, "CI")):
            config = {"temperature": heat, "max_connections": connections}
            inspect_log(tmp_path / f"{task}{heat}.json", "m", marks, task=task, model_generate_config=config)
    assert command("compare", tmp_path).scores() == {"m (temperature=0)": 1, "m (temperature=1)": 0.5}


@pytest.mark.parametrize("name", ["a.json", "a.eval"])
def test_declared_clusters_are_the_units_unless_groups_are_given(tmp_path, name):
    scorers = [{"name": "judge", "metrics": [{"name": "stderr", "options": {"cluster": "passage"}}]}]
    marks, passages = "CCCCIIII" * 5, [i // 4 for i in range(40)]
    path = inspect_log(
        tmp_path / name, "m", marks, scorers=scorers, metadata=lambda i: {"passage": i // 4, "n": i}
    )
    found, expected = te.evaluate(path)["mean"], te.evaluate(grades=list(marks), groups=passages)["mean"]
    assert (found.low, found.high, found.units) == pytest.approx((expected.low, expected.high, 10))
    assert te.evaluate(path, groups="n")["mean"].units == 40


@pytest.mark.parametrize(
    ("reducer", "expected"),
    [("mean", 1 / 2), ("max", 3 / 4), ("median", 1 / 2), ("mode", 1 / 2), ("at_least_3", 1 / 4),
     ("pass_at_2", (1 + 1 + 2 / 3) / 4), ("pass_k_2", (1 + 1 / 3) / 4)],
)  # fmt: skip
def test_epochs_are_reduced_as_declared(tmp_path, command, reducer, expected):
    path = epochs_log(
        tmp_path / "a.json", "m", ["CCC", "CCI", "CII", "III"], config={"epochs_reducer": [reducer]}
    )
    assert command("evaluate", path).first["value"] == pytest.approx(expected)
    assert command("evaluate", path, "--grade", "judge,min").first["value"] == 0.25


def test_models_are_never_compared_under_different_reducers(tmp_path, command):
    epochs_log(tmp_path / "a.json", "a", ["CI"] * 4, config={"epochs_reducer": ["max"]})
    epochs_log(tmp_path / "b.json", "b", ["CI"] * 4)
    printed = command("compare", tmp_path)
    assert printed.scores() == {"a": 0.5, "b": 0.5} and "'judge,max'" in printed.said("runs-differ")
    assert command("compare", tmp_path, "--grade", "judge,max").scores() == {"a": 1, "b": 1}


def test_the_headline_score_is_the_default(tmp_path, command):
    path = inspect_log(
        tmp_path / "a.json", "m", [{"tone": 1, "facts": 0}] * 3, headline_metric={"score": "facts"}
    )
    assert command("evaluate", path).first["value"] == 0


def test_a_metric_of_the_logs_own_is_shown_beside_the_mean(tmp_path, command):
    results = {"scores": [{"name": "judge", "scorer": "judge", "metrics": {"harmonic": {"value": 0.31}}}]}
    said = command("evaluate", inspect_log(tmp_path / "a.json", "m", "CI", results=results)).said(
        "header-disagrees"
    )
    assert "0.31 for 'judge' by its own metric 'harmonic', but its samples give 0.5" in said


@pytest.mark.parametrize(("choices", "code"), [(["y", "x"], 0), (["x", "z"], 2)])
def test_choices_may_be_shuffled_but_not_changed(tmp_path, command, choices, code):
    for model, own in (("a", ["x", "y"]), ("b", choices)):
        path = inspect_log(tmp_path / f"{model}.json", model, "CI")
        rewritten(path, lambda log, own=own: log["samples"][0].update(choices=own))
    command("compare", tmp_path, code=code)


def test_versions_of_a_task_are_told(tmp_path, command):
    for model, version in (("a", 1), ("b", 2)):
        inspect_log(tmp_path / f"{model}.json", model, "CI", task_version=version)
    assert "a ran version 1, b ran version 2" in command("compare", tmp_path).said("runs-differ")


@pytest.mark.parametrize("merged", [True, False])
def test_shards_are_one_run(tmp_path, command, merged):
    for shard in (0, 1):
        path = inspect_log(tmp_path / "run.shards" / str(shard) / "log.json", "m", "CCCI")
        rewritten(path, lambda log, k=shard: log.update(samples=log["samples"][2 * k : 2 * k + 2]))
    if merged:
        inspect_log(tmp_path / "run.eval", "m", "CCCI")
    first = command("evaluate", tmp_path).first
    assert (first["value"], first["rows"]) == (0.75, 4)
