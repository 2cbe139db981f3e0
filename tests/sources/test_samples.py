"""Tables and files of grades with several samples of each question."""

import json

import pytest

from trueerror.cli.main import run

pytestmark = pytest.mark.usefixtures("in_scratch_folder")


@pytest.fixture
def scores(capsys):
    def call(command, **files):
        for name, lines in files.items():
            with open(f"{name}.csv", "w", encoding="utf-8") as file:  # noqa: PTH123
                file.write("\n".join(lines))
        code, printed = run([*command.split(), "--json"]), capsys.readouterr()
        if code == 2:
            return " ".join(printed.err.split())
        call.result = json.loads(printed.out)
        main = call.result["metrics"][0]["name"]
        return {
            e["model"]: e["value"] for e in call.result["estimates"] if e["metric"] == main and not e["class"]
        }

    return call


def test_samples_are_paired_within_their_question(scores):
    a, b = ["q,ok", "x,1", "y,0", "x,0", "z,1"], ["q,ok", "z,1", "x,1", "x,0", "y,0"]
    assert scores("compare a.csv b.csv --grade ok --id q", a=a, b=b) == pytest.approx({"a": 0.5, "b": 0.5})
    assert "identical-predictions" in [finding["code"] for finding in scores.result["findings"]]


@pytest.mark.parametrize(("last", "flags", "expected"), [("1", "", 0.75), ("", "--missing wrong", 0.5)])
def test_different_numbers_of_samples_are_averaged_first(scores, last, flags, expected):
    a, b = ["q,ok", "x,1", "y,0"], ["q,ok", "y,0", "x,1", "x,1", "x,1", f"y,{last}"]
    assert scores(f"compare a.csv b.csv --grade ok --id q {flags}", a=a, b=b) == {"a": 0.5, "b": expected}


def test_a_question_that_one_file_lacks_is_an_error(scores):
    assert "lacks 1 of the 2 ids" in scores(
        "compare a.csv b.csv --grade ok --id q", a=["q,ok", "x,1", "x,0", "y,1"], b=["q,ok", "x,1", "x,0"]
    )


@pytest.mark.parametrize("columns", ["--truth y --pred y", ""])
def test_an_id_that_a_file_of_predictions_lacks_can_count_as_wrong(scores, columns):
    files = {"truth": ["id,y", "1,a", "2,b", "3,a", "4,b"], "a": ["id,y", "4,b", "1,a"]}
    command = f"evaluate a.csv --truth-file truth.csv --id id {columns} --metric accuracy"
    assert "lacks 2 of the 4 ids" in scores(command, **files)
    assert scores(f"{command} --missing wrong") == {"a": 0.5}


@pytest.mark.parametrize("flags", ["", "--id problem", "--groups problem"])
def test_a_pattern_passes_over_counters(scores, flags):
    rows = [f"{3 * q + s},{q},{s},{(q + s) % 2},{1 + (q * s) % 3}" for q in range(12) for s in (2, 0, 1)]
    assert list(scores(f"compare t.csv --grade * {flags}", t=["n,problem,sample,a,b", *rows])) == ["a", "b"]
    assert "sample" in scores("compare t.csv --grade sample --grade a*")


def test_the_models_of_cruxeval(shared, scores, monkeypatch):
    monkeypatch.chdir(shared / "data" / "studies")
    found = scores("compare cruxeval-o-temp0.8.csv --grade * --id problem")
    assert len(found) == 5 and max(found, key=found.get) == "gpt-4-0613"
