"""Graded items from arrays and tables, and from the logs of lm-evaluation-harness and Inspect."""

import ast
import json
import math
import re

import pytest
import sacrebleu
from sklearn.metrics import f1_score, matthews_corrcoef

import trueerror as te
from tests.sources.logs.writers import TIME, harness_log, inspect_log, rewritten
from trueerror.data.request import Output, Request
from trueerror.sources.logs.arguments import log_arguments, with_logs_read
from trueerror.tasks.prepare import prepare


@pytest.fixture
def llm(shared):
    return shared / "data" / "text" / "llm"


def test_none_right_of_sixty_still_has_room_above_zero():
    found = te.evaluate(grades=[0] * 60)["mean"]
    assert (found.value, found.low) == (0, 0) and 0.05 < found.high < 0.08


def test_letters_give_partial_credit():
    assert te.evaluate(grades=["C", "P", "I", "P"])["mean"].value == 0.5
    assert te.evaluate(grades=["correct", "partial", "incorrect", "correct"])["mean"].value == 0.625
    with pytest.raises(te.InputError, match="not a grade"):
        te.evaluate(grades=["P", "F"])


def test_a_rating_scale_is_stated_or_said_to_be_assumed():
    assumed, stated = (
        te.evaluate(grades=[4, 5] * 20, metrics=name) for name in ("mean", "mean:low=0,high=10")
    )
    assert [f.code for f in assumed.findings] == ["scale-assumed"] and not stated.findings
    assert stated.estimates[0].low < assumed.estimates[0].low


def test_grades_can_be_better_when_lower():
    race = te.compare(grades={"a": [1, 1, 0] * 20, "b": [0, 0, 0] * 20}, metrics="mean:better=lower")
    assert race.difference("b", "a").verdict == "better"


def test_repeats_of_an_id_are_one_unit():
    marks, ids = [1, 1, 0, 0] * 20, [i // 2 for i in range(80)]
    result = te.evaluate(grades=marks, ids=ids)
    assert result["mean"] == te.evaluate(grades=marks, groups=ids)["mean"] and result["mean"].units == 40


def test_gsm8k_table(llm, shared, command):
    expected = json.loads((llm.parent / "expected.json").read_text())["data"]["llm/gsm8k-4-models.csv"]
    flags = [llm / "gsm8k-4-models.csv", *(f"--grade={name}" for name in expected["systems"])]
    wilson = command("compare", *flags, "--method", "wilson")
    for line in wilson.result["estimates"]:
        own = expected["systems"][line["model"]]
        assert [line["value"], line["low"], line["high"]] == pytest.approx([own["mean"], *own["wilson95"]])
    tested = command("compare", flags[0], "--grade", "*", "--method", "mcnemar").result["differences"]
    assert [gap["p_value"] for gap in tested] == pytest.approx(
        [p["mcnemar_exact_p"] for p in expected["pairs"]], abs=0, rel=1e-6
    )


def test_each_real_log_is_recomputed_from_its_samples(llm, command):
    data = json.loads((llm.parent / "expected.json").read_text())["data"]
    logs = {name: own for name, own in data.items() if name.startswith(("llm/inspect/", "llm/lm-eval/"))}
    assert len(logs) == 6
    for name, own in logs.items():
        printed = command("evaluate", llm.parent / name)
        assert (printed.first["value"], printed.first["rows"]) == (pytest.approx(own["mean"]), own["items"])
        assert ("header-disagrees" in printed.codes) == ("143734" in name)


def test_items_are_grouped_by_a_field_from_python_too(llm):
    result = te.evaluate(llm / "inspect" / "mmlu-gpt-4.eval", groups="subject")
    assert (result["mean"].rows, result["mean"].units) == (285, 57)


def test_inspect_folder_with_epochs_zstandard_and_an_errored_sample(llm, command):
    printed = command("compare", llm / "inspect-toy", "--grade", "includes")
    assert printed.scores() == pytest.approx({"mockllm/a": 0.65, "mockllm/b": 0.725, "mockllm/c": 0.625})
    assert printed.first["units"] == 20 and "header-disagrees" not in printed.codes
    assert "3 (epoch 2)" in printed.said("unscored-samples") and "timeout" in printed.said("unscored-samples")


def test_runs_of_one_model_stay_apart_and_a_lone_task_is_listed(llm, command):
    printed = command("compare", llm / "inspect")
    assert sorted(printed.scores().values()) == pytest.approx([3.5 / 26, 12.5 / 26, 15 / 26, 15.5 / 26])
    assert {"runs-differ", "runs-kept-apart", "header-disagrees"} <= printed.codes
    assert "mmlu-gpt-4.eval" in printed.said("skipped-files")


def test_every_total_in_the_harness_results_is_reproduced(llm, command):
    headers = [json.loads(path.read_text()) for path in sorted(llm.glob("lm-eval-toy/*/results_*.json"))]
    keys = [(t, k) for t, own in headers[0]["results"].items() for k in own if "," in k and "stderr" not in k]
    assert len(keys) == 8
    for task, key in keys:
        printed = command("compare", llm / "lm-eval-toy", "--grade", f"{task}:{key}")
        assert printed.scores() == pytest.approx({h["model_name"]: h["results"][task][key] for h in headers})
        assert "header-disagrees" not in printed.codes
        assert printed.result["metrics"][0]["higher_is_better"] == (task != "toy_ppl")


def test_a_filter_is_chosen_and_one_question_in_two_tasks_is_one_unit(llm, command):
    refusal = command("compare", llm / "lm-eval-toy", code=2)
    assert "strict-match" in refusal and "flexible-extract" in refusal
    printed = command("compare", llm / "lm-eval-toy", "--filter", "flexible-extract")
    assert printed.scores()["org/model-a"] == pytest.approx((0.5 + 0.3) / 2)
    assert (printed.first["rows"], printed.first["units"]) == (120, 60)
    assert "toy_ppl" in printed.said("skipped-tasks")
    assert (
        command("compare", llm / "lm-eval-toy", "--grade", "acc", "--groups", "passage").first["units"] == 12
    )


def test_tasks_count_equally_unless_items_are_asked_for(tmp_path, command):
    for model, small, large in (("a", 1, 0), ("b", 0, 1)):
        harness_log(tmp_path, model, "small", [small] * 10)
        harness_log(tmp_path, model, "large", [large] * 30)
    printed = command("compare", tmp_path)
    assert printed.scores() == pytest.approx({"a": 0.5, "b": 0.5})
    assert printed.scores(task="small") == {"a": 1, "b": 0}
    assert {rank["slice"] and rank["slice"]["task"] for rank in printed.result["ranks"]} == {
        None,
        "small",
        "large",
    }
    assert command("compare", tmp_path, "--weight", "items").scores() == {"a": 0.25, "b": 0.75}


def test_a_request_for_logs_can_hold_every_model(tmp_path):
    harness_log(tmp_path, "a", "t", [1, 0])
    harness_log(tmp_path, "b", "t", [1, 1])
    dataset = prepare(with_logs_read(Request({None: Output(grades="acc")}, data=tmp_path), many=True))
    assert {name: rows.pred.tolist() for name, rows in dataset.models.items()} == {"a": [1, 0], "b": [1, 1]}


def test_nothing_vanishes(tmp_path, command):
    for model in "abc":
        harness_log(tmp_path, model, "one", [1, 0, 1, 1][: 3 if model == "b" else 4])
        harness_log(tmp_path, model, "two", [1, 0])
    harness_log(tmp_path, "crashed", "one", [1, 0, 1, 1])
    (tmp_path / "notes.txt").write_text("hello")
    (tmp_path / "cut.eval").write_bytes(b"PK\x03\x04")
    (tmp_path / f"results_{TIME}.json").write_text("{}")
    printed = command("compare", tmp_path)
    assert list(printed.scores()) == ["a", "b", "c"] and printed.first["rows"] == 5
    assert "b has none for '3'" in printed.said("unmatched-items")
    for name in ("notes.txt", "cut.eval", "--log_samples", "crashed on one"):
        assert name in printed.said("skipped-files")


def test_what_the_results_file_says_is_used_and_checked(tmp_path, command):
    header = {"results": {"t": {"toxic,none": 0.9}}, "higher_is_better": {"t": {"toxic": False}}}
    harness_log(
        tmp_path, "a", "t", [1] * 40, name="toxic", header={**header, "n-samples": {"t": {"effective": 50}}}
    )
    harness_log(tmp_path, "b", "t", [0] * 40, name="toxic")
    for flags in ([], ["--metric", "mean:low=0,high=1"]):
        printed = command("compare", tmp_path, *flags)
        assert printed.result["differences"][0]["verdict"] == "better"
    assert {"header-disagrees", "log-incomplete"} <= printed.codes


@pytest.mark.parametrize(
    ("name", "marks", "expected"),
    [
        ("word_perplexity", [[-2.0, 1], [-4.0, 9]], math.exp(0.6)),
        ("bits_per_byte", [[-2.0, 1], [-4.0, 9]], 0.6 / math.log(2)),
        ("perplexity", [-1.0, -3.0], math.exp(2)),
        ("inst_level_acc", [[True], [True, False, False]], 0.5),
        ("f1", [[1, 1], [1, 0], [0, 0]], 2 / 3),
        ("brier_score", [[0, [0.5, 0.5]], [2, [0.8, 0.1, 0.1]]], (0.5 + 1.46) / 2),
        ("chrf", [[["abc", "xyz"], "xyz"], ["q", "q"]], 100),
    ],
)
def test_corpus_metrics_are_aggregated_and_not_averaged(tmp_path, command, name, marks, expected):
    assert command("evaluate", harness_log(tmp_path, "a", "t", marks, name=name)).first[
        "value"
    ] == pytest.approx(expected)


ENGLISH = [
    ["the ferry leaves at noon today", "the ferry leaves at noon"],
    ["we need more rain", "we need sun"],
]
CHINESE = [["她昨天进城去买书了", "她昨天进城去买菜了"]] * 2
CLASSES = [[1, 1], [1, 0], [0, 0], [1, 1], [0, 1]]


def by_sacrebleu(score, **options):
    return lambda truth, predicted: score(list(predicted), [list(truth)], **options).score


@pytest.mark.parametrize(
    ("name", "pairs", "peer"),
    [
        ("bleu", ENGLISH, by_sacrebleu(sacrebleu.corpus_bleu)),
        ("bleu", CHINESE, by_sacrebleu(sacrebleu.corpus_bleu)),
        ("chrf", ENGLISH, by_sacrebleu(sacrebleu.corpus_chrf)),
        ("chrf++", ENGLISH, by_sacrebleu(sacrebleu.corpus_chrf, word_order=2)),
        ("f1", CLASSES, f1_score),
        ("mcc", CLASSES, matthews_corrcoef),
    ],
)
@pytest.mark.parametrize("error", [0, 0.01])
def test_a_corpus_total_is_checked_on_all_of_its_own_samples(tmp_path, name, pairs, peer, error):
    total = float(peer(*zip(*pairs, strict=True))) + error
    harness_log(tmp_path, "a", "t", pairs, name=name, header={"results": {"t": {f"{name},none": total}}})
    harness_log(tmp_path, "b", "t", pairs[:-1], name=name)
    codes = [finding.code for finding in te.compare(tmp_path).findings]
    assert codes.count("header-disagrees") == bool(error)


@pytest.mark.parametrize(
    ("slip", "message"),
    [
        ({"task": "quiz"}, "leave task= / --task out. Name 'quiz' there."),
        ({"task": "quizz"}, "Did you mean 'quiz'"),
        ({"metrics": ["acc"]}, "leave metrics= / --metric out. Name 'acc' there."),
        ({"metrics": "accuracy"}, "grades= / --grade chooses.*'quiz' has 'acc'"),
    ],
)
def test_the_logs_own_task_and_metric_are_chosen_as_a_grade(tmp_path, slip, message):
    path = harness_log(tmp_path, "a", "quiz", [1, 0])
    assert log_arguments(path, many=False, task="graded", metrics="mean:low=0,high=1")["grades"]
    with pytest.raises(te.InputError, match=message):
        log_arguments(path, many=False, **slip)


def test_a_total_that_cannot_be_recomputed_stops_nothing(tmp_path, command):
    header = {"results": {"t": {"f1,none": 0.5}}}
    harness_log(tmp_path, "a", "t", [[0, 0], [1, 1], [2, 2]], name="f1", header=header)
    assert command("evaluate", tmp_path, "--metric", "macro_f1").first["value"] == 1


def test_what_holds_for_every_task_is_said_once(tmp_path, command):
    for model in "ab":
        for task in range(12):
            harness_log(tmp_path, model, f"t{task}", [1, 0], prompt_hash=model, target_hash=model)
    printed = command("compare", tmp_path)
    found = [f for f in printed.result["findings"] if f["code"] == "runs-differ"]
    assert [f["severity"] for f in found] == ["warning", "note"]
    assert all("11 more of the tasks" in f["message"] for f in found)


def test_other_grades_are_offered_only_if_none_was_named(llm, command):
    for grade, offered in (("toy_mc", True), ("acc", False)):
        printed = command("compare", llm / "lm-eval-toy", "--grade", grade)
        assert ("acc_norm" in printed.said("grade-taken")) == offered


def test_a_model_run_twice_on_several_tasks_is_never_pooled(tmp_path, command):
    for task in ("one", "two"):
        harness_log(tmp_path / "zero-shot", "m", task, [0, 0])
        harness_log(tmp_path / "five-shot", "m", task, [1, 1], time=TIME.replace("2030", "2031"))
    assert command("compare", tmp_path).scores() == {"five-shot/m": 1, "zero-shot/m": 0}
    harness_log(tmp_path / "zero-shot", "m", "one", [1, 1], time=TIME.replace("2030", "2032"))
    rerun = command("evaluate", tmp_path / "zero-shot")
    assert rerun.first["value"] == 0.5 and f"samples_one_{TIME}" in rerun.said("skipped-files")


def test_items_are_paired_by_id_and_not_by_line(tmp_path, command):
    harness_log(tmp_path, "a", "t", [1, 1, 0, 0])
    other = harness_log(tmp_path, "b", "t", [1, 1, 0, 0], prompt_hash="x")
    other.write_text("\n".join(reversed(other.read_text().splitlines())))
    assert "identical-predictions" in command("compare", tmp_path).codes
    other.write_text(other.read_text().replace('"t2"', '"another question"'))
    assert "different questions" in command("compare", tmp_path, code=2)


def test_an_archives_shortened_summaries_mislead_nothing(tmp_path, command):
    long = "{} " + "word " * 2000
    inspect_log(tmp_path / "a.eval", "a", "CPIN", question=long, metadata=lambda i: {"passage": [i // 2]})
    inspect_log(tmp_path / "b.json", "b", ["yes", True, "0.5", 0], question=long)
    printed = command("compare", tmp_path, "--groups", "metadata.passage")
    assert printed.scores() == {"a": 0.375, "b": 0.625} and printed.first["units"] == 2
    inspect_log(tmp_path / "b.json", "b", "CCCC", question="other {}")
    assert "different questions" in command("compare", tmp_path, code=2)


def test_a_killed_run_is_read_unless_a_finished_one_replaces_it(tmp_path, command):
    inspect_log(tmp_path / "first.eval", "a", "CI", status="started")
    assert "log-incomplete" in command("evaluate", tmp_path).codes
    inspect_log(tmp_path / "retry.eval", "a", "CICC")
    printed = command("evaluate", tmp_path)
    assert printed.first["value"] == 0.75 and "first.eval" in printed.said("skipped-files")


def test_a_score_with_several_parts_and_an_unscored_sample(tmp_path, command):
    path = inspect_log(tmp_path / "a.json", "a", [{"tone": 4, "facts": "C"}, {"tone": 2, "facts": None}])
    assert command("evaluate", path, "--grade", "judge.tone").first["value"] == 3
    facts = command("evaluate", path, "--grade", "judge.facts")
    assert facts.first["value"] == 1 and "'1'" in facts.said("unmatched-items")


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("compare --grade ac", "Did you mean 'acc'"),
        ("compare --filter strict", "no filter 'strict'"),
        ("compare --groups topic.nam", "Did you mean 'topic.name'"),
        ("compare --id doc_id", "ids of their own"),
        ("compare --weight topic", "'items'"),
        ("compare --truth-file x.csv", "--truth-file"),
        ("compare --sheet 2", "--sheet"),
        ("compare --task t", "--grade chooses"),
        ("compare --metric accuracy", "--grade chooses"),
        ("evaluate", "use compare"),
    ],
)
def test_a_flag_that_does_not_fit_the_logs_is_refused(tmp_path, command, flags, message):
    for model in "ab":
        harness_log(tmp_path, model, "t", [1, 0])
    assert message in command(*flags.split(), tmp_path, code=2)


def test_a_log_that_cannot_give_a_right_answer_is_refused(tmp_path, command):
    assert "not a grade" in command("evaluate", inspect_log(tmp_path / "x.json", "a", "CB"), code=2)
    assert "no samples" in command("evaluate", inspect_log(tmp_path / "x.json", "a", ""), code=2)
    odd = harness_log(tmp_path, "a", "t", [{"tree": []}], name="parse")
    assert "not grades" in command("evaluate", odd, "--grade", "parse", code=2)
    path = harness_log(tmp_path, "a", "t", [1, 0])
    path.write_text(path.read_text().replace('"filter": "none", ', "") * 2)
    assert "which filter" in command("evaluate", path, code=2)
    path.write_text(path.read_text().splitlines()[0] + '\n{"doc_id": 1, "do')
    assert "Line 2" in command("evaluate", path, code=2)


def test_a_log_saved_on_another_system_reads_the_same(tmp_path, command):
    for path in (harness_log(tmp_path, "a", "t", [1, 0]), inspect_log(tmp_path / "b.json", "b", "CI")):
        copy = path.with_suffix(path.suffix.upper())
        copy.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n"))
        assert command("evaluate", copy).result["estimates"] == command("evaluate", path).result["estimates"]


def test_a_log_in_the_folder_is_not_written_over(tmp_path, command):
    path = inspect_log(tmp_path / "a.json", "a", "CI")
    assert "overwritten" in command("evaluate", tmp_path, "--out", path, code=2)
    for _ in range(2):
        assert command("evaluate", tmp_path, "--out", tmp_path / "result.json").first["value"] == 0.5


@pytest.mark.parametrize("metric", ["bits_per_byte", "mean"])
def test_likelihoods_per_word_give_no_other_metric(tmp_path, command, metric):
    path = harness_log(tmp_path, "a", "wiki", [[-9.0, 4], [-5.0, 3]], name="word_perplexity")
    assert "choose what to score with --grade" in command("evaluate", path, "--metric", metric, code=2)


def test_linked_folders_are_searched_once(tmp_path, command):
    for folder, model in (("logs", "a"), ("logs", "b"), ("elsewhere", "c")):
        harness_log(tmp_path / folder, model, "quiz", [1, 0, 1])
    (tmp_path / "logs" / "c").symlink_to(tmp_path / "elsewhere" / "c")
    (tmp_path / "logs" / "a" / "up").symlink_to(tmp_path / "logs")
    assert set(command("compare", tmp_path / "logs").scores()) == {"a", "b", "c"}


def test_a_task_with_totals_but_no_samples_is_listed(tmp_path, command):
    path = harness_log(tmp_path, "a", "quiz", [1, 0], header={"n-samples": {"quiz": {}, "exam": {}}})
    assert "totals for 'exam' but" in command("evaluate", tmp_path).said("skipped-tasks")
    assert "skipped-tasks" not in command("evaluate", path).codes


def test_the_index_of_a_set_of_runs_is_not_a_damaged_log(tmp_path, command):
    log = inspect_log(tmp_path / "a.json", "a", "CIC")
    (tmp_path / "logs.json").write_text(json.dumps({log.name: json.loads(log.read_text())}, indent=2))
    assert "no known kind of log: 'logs.json'" in command("evaluate", tmp_path).said("skipped-files")


@pytest.mark.parametrize(("question", "models"), [("{}", 2), ("q", 4)])
def test_arguments_make_another_task_only_with_other_questions(tmp_path, command, question, models):
    for model in "ab":
        for part, marks in (("x", "CCCI"), ("y", "CIII")):
            path = tmp_path / f"{model}{part}.json"
            inspect_log(path, model, marks, question=question.format(part) + "{}")
            rewritten(path, lambda log, part=part: log["eval"].update(task_args={"part": part, "shots": 5}))
    printed = command("compare", tmp_path)
    assert len(printed.scores()) == models
    assert printed.scores(task="quiz(part=y)") == ({"a": 0.25, "b": 0.25} if models == 2 else {})


def test_one_id_cannot_hide_another_question(tmp_path, command):
    path = rewritten(
        inspect_log(tmp_path / "a.json", "a", "CIC"), lambda log: log["samples"][1].update(id="0")
    )
    assert "different questions under the id '0'" in command("evaluate", path, code=2)


def test_an_epoch_without_a_score_is_listed(tmp_path, command):
    again = {"id": 1, "epoch": 2, "input": "q1", "scores": {}}
    path = rewritten(inspect_log(tmp_path / "a.json", "a", "CIC"), lambda log: log["samples"].append(again))
    assert "id '1'" in command("evaluate", path).said("unscored-samples")


def test_a_perfect_header_is_not_taken_for_one_percent(tmp_path, command):
    results = {"scores": [{"name": "judge", "metrics": {"accuracy": {"value": 1.0}}}]}
    path = inspect_log(tmp_path / "a.json", "a", "C" + "I" * 99)
    assert (
        "header-disagrees"
        in command("evaluate", rewritten(path, lambda log: log.update(results=results))).codes
    )


def test_the_default_grade_is_one_that_most_runs_have(tmp_path, command):
    for model, name in (("a", "acc"), ("b", "acc_norm")):
        harness_log(tmp_path, model, "quiz", [1, 0, 1], name=name)
    assert "which has no grade 'acc'" in command("compare", tmp_path, code=2)
    harness_log(tmp_path, "c", "quiz", [1, 0, 1], name="acc_norm")
    assert set(command("compare", tmp_path).scores()) == {"b", "c"}


def test_the_advice_on_filters_gives_one_board_in_python_and_in_the_command(llm, command):
    with pytest.raises(te.InputError) as raised:
        te.compare(llm / "lm-eval-toy")
    grades, name = re.search(r"grades=(.*) / --filter (\S+)\.", str(raised.value)).groups()
    race = te.compare(llm / "lm-eval-toy", grades=ast.literal_eval(grades))
    assert (
        race.to_dict()["estimates"]
        == command("compare", llm / "lm-eval-toy", "--filter", name).result["estimates"]
    )
