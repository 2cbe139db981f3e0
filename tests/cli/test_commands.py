import json
import subprocess
import sys
from pathlib import Path

import pytest

import trueerror as te
from trueerror.cli.main import COMMANDS, run

VISITS = str(Path(__file__).parents[2] / "examples" / "visits.csv")
ROLES = [VISITS, "--truth", "sick", "--groups", "patient"]
BOTH = ["compare", *ROLES, "--score", "old", "--score", "new"]


@pytest.fixture
def as_json(capsys):
    def call(*arguments):
        assert run([*map(str, arguments), "--json"]) == 0
        return json.loads(capsys.readouterr().out)

    return call


def test_the_command_gives_what_the_function_gives(as_json):
    flags = [
        "--score",
        "new",
        "--by",
        "site",
        "--cost",
        "fn=5,fp=1",
        "--level",
        "0.9",
        "--metric",
        "auc,fbeta:beta=2",
    ]
    expected = te.evaluate(
        "sick", y_score="new", data=VISITS, groups="patient", by="site", costs={"fn": 5, "fp": 1}, level=0.9,
        metrics=["roc_auc", "fbeta:beta=2"],
    )  # fmt: skip
    assert as_json("evaluate", *ROLES, *flags) == expected.to_dict()


def test_a_cost_matrix(as_json):
    by_name, matrix = (
        as_json("evaluate", *ROLES, "--score", "new", "--cost", c) for c in ("fn=5,fp=1", "0,1;5,0")
    )
    assert by_name["estimates"] == matrix["estimates"]


@pytest.mark.parametrize(
    ("flags", "code"),
    [
        ([], 0),
        (["--require", "better"], 0),
        (["--require", "better", "--baseline", "new"], 1),
        (["--require", "better", "--metric", "specificity", "--level", "0.9999"], 3),
        (["--require", "not-worse", "--margin", "0.1", "--baseline", "new"], 0),
        (["--require", "not-worse", "--margin", "0.05", "--baseline", "new"], 3),
        (["--require", "not-worse", "--margin", "0.01", "--baseline", "new"], 1),
        (["--require", "not-worse", "--margin", "0.01", "--metric", "log_loss"], 0),
        (["--require", "not-worse"], 2),
    ],
)
def test_the_gates_exit_codes(flags, code):
    assert run([*BOTH, *flags]) == code


def test_saved_results_feed_compare_and_plan(as_json, tmp_path):
    for model in ("old", "new"):
        as_json("evaluate", *ROLES, "--score", model, "--out", tmp_path / f"{model}.json")
    race = as_json("compare", tmp_path / "old.json", tmp_path / "new.json")
    assert race["differences"][0]["value"] == pytest.approx(as_json(*BOTH)["differences"][0]["value"])
    assert as_json("plan", tmp_path / "new.json", "--margin", "0.01")["groups"] > 400
    assert run(["compare", str(tmp_path / "old.json"), str(tmp_path / "new.json"), "--groups", "site"]) == 2


def test_interval_threshold_and_rank(as_json, capsys, tmp_path):
    assert run(["interval", "12/40", "--method", "wald"]) == 0
    assert "0.300 [0.158, 0.442]" in capsys.readouterr().out
    assert as_json("interval", "1,200/4,000")["estimates"][0]["value"] == 0.3
    assert as_json("threshold", *ROLES, "--score", "new", "--cost", "fn=4,fp=1")[
        "threshold"
    ] == pytest.approx(0.2, abs=0.07)
    (tmp_path / "t.csv").write_text("task,a,b\n1,0.1,0.2\n2,0.3,0.4\n")
    assert [
        line["value"] for line in as_json("rank", tmp_path / "t.csv", "--lower-is-better")["estimates"]
    ] == [1, 2]


def test_the_sampl7_entries_are_joined_by_id(as_json, shared):
    tables = shared / "data/tables"
    entries = sorted(tables.glob("logp_submission_*.csv"))
    flags = ["--truth-file", tables / "logp_solution.csv", "--id", "id", "--truth", "logp", "--pred", "logp"]
    race, expected = (
        as_json("compare", *entries, *flags),
        json.loads((tables / "expected.json").read_text())["files"],
    )
    assert len(race["estimates"]) == 9
    for line in race["estimates"]:
        assert line["value"] == pytest.approx(
            expected[f"{line['model']}.csv"]["scikit_learn"][line["metric"]]
        )


@pytest.mark.parametrize(
    "arguments",
    [["evaluate", "absent.csv"], ["evaluate", *ROLES, "--score", "nwe"], ["interval", "12:40"], ["interval", "41/40"],
     ["evaluate", *ROLES, "--score", "new", "--cost", "fn"], ["evaluate", *ROLES, "--score", "new", "--out", "x.docx"],
     ["plan"], ["evalute"], ["compare", *ROLES, "--score", "new"]],
)  # fmt: skip
def test_bad_input_exits_with_2_and_no_result(arguments, capsys):
    assert run(arguments) == 2
    printed = capsys.readouterr()
    assert printed.out == ""
    assert "Error: " in printed.err


def test_an_input_is_never_written_over(tmp_path):
    source = tmp_path / "visits.csv"
    source.write_bytes(Path(VISITS).read_bytes())
    (tmp_path / "link.csv").symlink_to(source)
    assert (
        run(
            [
                "evaluate",
                str(source),
                "--truth",
                "sick",
                "--score",
                "new",
                "--out",
                str(tmp_path / "link.csv"),
            ]
        )
        == 2
    )
    assert source.read_bytes() == Path(VISITS).read_bytes()


@pytest.mark.parametrize(
    ("error", "code", "says"), [(KeyboardInterrupt, 130, ""), (ZeroDivisionError, 4, "a fault")]
)
def test_interruptions_and_faults_show_no_traceback(error, code, says, monkeypatch, capsys):
    def fail(*_, **__):
        raise error

    monkeypatch.delenv("TRUEERROR_DEBUG", raising=False)
    monkeypatch.setattr(te, "interval", fail)
    assert run(["interval", "1/2"]) == code
    assert says in capsys.readouterr().err


def test_a_closed_pipe_ends_quietly():
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-m", "trueerror", *BOTH], **pipes) as command:
        command.stdout.close()
        assert command.stderr.read() == b""
    assert command.wait() == 0


def test_help_imports_nothing_heavy():
    script = "import sys; from trueerror.cli.main import run; run(['--help']); print(*sys.modules, file=sys.stderr)"
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    assert not {"numpy", "polars", "scipy", "rich", "sklearn"} & set(done.stderr.split())


@pytest.mark.parametrize("command", COMMANDS)
def test_every_commands_help_shows_an_example(command, capsys):
    assert run([command, "--help"]) == 0
    assert f"    trueerror {command} " in capsys.readouterr().out


@pytest.mark.parametrize(
    ("arguments", "advice"),
    [
        (["evaluate", *ROLES, "--pred", "new"], "pass them as scores: --score new."),
        (["evaluate", *ROLES, "--score", "new", "--level", "95"], "Error: --level must"),
        (["compare", *ROLES, "--score", "new"], "Name each apart: --pred old --pred new"),
    ],
)
def test_errors_speak_of_flags_and_not_of_python(arguments, advice, capsys):
    assert run(arguments) == 2
    assert advice in capsys.readouterr().err


def test_a_flag_that_takes_one_value_says_so_when_it_is_repeated(capsys):
    assert run([*BOTH, "--threshold", "0.3", "--threshold=0.6", "--metric", "f1"]) == 0
    printed = capsys.readouterr()
    assert printed.err == "Warning: --threshold is given 2 times, but takes one value. The last is used.\n"
    assert "threshold 0.6" in printed.out
    assert run(["threshold", *ROLES, "--score", "old", "--score", "new"]) == 2
    assert "takes one" in capsys.readouterr().err


def test_a_closed_standard_error_is_no_failed_gate(tmp_path):
    words = [
        sys.executable,
        "-m",
        "trueerror",
        "split",
        VISITS,
        "--target",
        "sick",
        "--out",
        tmp_path / "parts",
    ]
    with subprocess.Popen(words, stdout=subprocess.PIPE, stderr=subprocess.STDOUT) as command:
        command.stdout.close()
    assert command.returncode == 0


def test_crossed_groups_are_pointed_out(as_json):
    def codes(*groups):
        found = as_json("evaluate", VISITS, "--truth", "sick", "--score", "new", *groups)["findings"]
        return [finding["code"] for finding in found]

    assert codes("--groups", "patient") == []
    assert codes("--groups", "patient", "--groups", "site") == ["groups-crossed"]


def test_rank_takes_its_models_with_commas(as_json, tmp_path):
    (tmp_path / "scores.csv").write_text("task,a,b,c\nx,1,2,3\ny,2,4,1\n")
    assert as_json("rank", tmp_path / "scores.csv", "--model", "a,c")["models"] == ["a", "c"]
