import subprocess
import sys
from pathlib import Path

import click
import pytest
from click.testing import CliRunner

from trueerror.cli.flags import READING, any_input, shared
from trueerror.cli.inputs import arguments, input_paths, read_table
from trueerror.data.request import Output, Request
from trueerror.errors import InputError
from trueerror.tasks.prepare import prepare

FILES = {
    "wide.csv": "y,a,b,pa,pb,site\n1,1,0,0.9,0.4,x\n0,0,0,0.2,0.1,z\n",
    "classes.csv": "y,a_x,a_z,b_z,b_x\nx,0.9,0.1,0.2,0.8\nz,0.3,0.7,0.6,0.4\n",
    "truth.csv": "id,y,site\n007,cat,x\n7,dog,x\n12,dog,z\n30,cat,z\n41,cat,z\n",
    "solution.csv": "id,y\n007,cat\n7,dog\n12,dog\n30,cat\n41,cat\n",
    "shuffled.csv": "id,y\n41,dog\n7,dog\n30,cat\n007,cat\n12.0,dog\n",
    "other.csv": "ID;guess\n7;cat\n007;cat\n12;cat\n30;cat\n41;cat\n",
    "twice.csv": "id,y\n007,cat\n7,dog\n12,dog\n12,cat\n30,cat\n41,dog\n",
    "short.csv": "id,y\n007,cat\n7,dog\n12,dog\n30,cat\n99,cat\n",
    "blank.csv": "id,y\n007,cat\n,dog\n",
    "old/run.csv": "id,label,pred\n1,1,1\n2,0,1\n",
    "new/run.csv": "id,label,pred\n2,False,0\n1,1.0,1\n",
    "wrong.csv": "id,label,pred\n1,1,1\n2,1,1\n",
    "swapped.csv": "id,label,pred\n2,0,0\n1,1,0\n",
    "part1.csv": "label,pred\n1,1\n0,1\n",
    "part2.csv": "pred,label\n0,1\n0,0\n",
    "visits1.csv": "patient,label,pred\n1,1,1\n1,1,1\n2,1,0\n2,0,0\n",
    "visits2.csv": "patient,label,pred\n1,1,1\n1,1,1\n2,1,1\n2,0,0\n",
    "visits3.csv": "patient,label,pred\n2,1,1\n1,1,1\n1,1,1\n2,0,0\n",
    "names1.csv": "image,label,pred\nu,1,1\nv,1,0\n",
    "names2.csv": "image,label,pred\nv,1,1\nu,1,0\n",
}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, text in FILES.items():
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_text(text)


def run(line, stdin=None):
    """The dataset that a command line leads to."""
    verb, *words = line.split()

    @click.command()
    @click.argument("files", nargs=-1)
    @any_input()
    @shared(*READING)
    def command(**flags):
        given = arguments(flags, many=verb == "compare")
        columns = {role: given.pop(role) for role in ("y_pred", "y_score", "grades") if role in given}
        if verb == "evaluate":
            return prepare(Request({None: Output(**columns)}, **given))
        names = next(iter(columns.values()))
        return prepare(Request({n: Output(**{r: c[n] for r, c in columns.items()}) for n in names}, **given))

    return (
        CliRunner().invoke(command, words, stdin, catch_exceptions=False, standalone_mode=False).return_value
    )


def accuracies(dataset):
    return {name: (rows.truth == rows.pred).mean() for name, rows in dataset.models.items()}


@pytest.mark.parametrize(
    ("line", "expected", "notes"),
    [
        ("evaluate wide.csv --truth y --pred b --by site --groups site", {"b": 0.5}, []),
        ("evaluate wide.csv --truth y --score pb --threshold 0.3", {"pb": 1}, []),
        ("evaluate classes.csv --truth y --score a_z --score a_x --positive x", {"model": 1}, []),
        (
            "evaluate classes.csv --truth y --score a_x --score b_z --classes x,z --positive x --threshold "
            "0.5",
            {"model": 1},
            ["one-score-column-used"],
        ),
        ("evaluate part*.csv", {"pred": 0.5}, ["columns-assumed"]),
        ("compare wide.csv --truth y --pred a --pred b --score pa --score pb", {"a": 1, "b": 0.5}, []),
        ("compare classes.csv --truth y --score a_* --score b_* --positive x", {"a_*": 1, "b_*": 1}, []),
        (
            "evaluate shuffled.csv --truth-file truth.csv --id id --truth y --pred y --positive cat --by "
            "site",
            {"shuffled": 0.8},
            [],
        ),
        (
            "evaluate shuffled.csv --truth-file solution.csv --positive cat",
            {"shuffled": 0.8},
            ["columns-assumed", "columns-assumed"],
        ),
        (
            "compare shuffled.csv other.csv --truth-file truth.csv --id id --truth y --pred y --pred guess "
            "--positive cat",
            {"shuffled": 0.8, "other": 0.6},
            [],
        ),
        (
            "compare visits[12].csv --groups patient",
            {"visits1": 0.75, "visits2": 1},
            ["paired-by-position", "columns-assumed"],
        ),
        ("compare old/run.csv swapped.csv --id id", {"run": 0.5, "swapped": 0.5}, ["columns-assumed"]),
        ("compare */run.csv", {"new/run": 1, "old/run": 0.5}, ["columns-assumed", "columns-assumed"]),
        (
            "compare part1.csv part2.csv --truth label --pred pred",
            {"part1": 0.5, "part2": 0.5},
            ["paired-by-position"],
        ),
    ],
)
def test_forms_of_input(line, expected, notes):
    dataset = run(line)
    assert (accuracies(dataset), [finding.code for finding in dataset.findings]) == (expected, notes)


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("evaluate twice.csv --truth-file solution.csv", ["twice.csv repeats", "'12'", "line 5"]),
        ("evaluate short.csv --truth-file solution.csv --missing drop", ["lacks 1 of the 5", "'41'", "'99'"]),
        ("evaluate blank.csv --truth-file solution.csv", ["no id", "line 3"]),
        ("evaluate part1.csv --truth-file solution.csv --id id", ["no column 'id' in part1.csv"]),
        ("evaluate part1.csv --truth-file solution.csv", ["5 rows", "has 2"]),
        ("compare old/run.csv wrong.csv", ["disagree", "'label'", "line 3 of wrong.csv"]),
        ("compare visits1.csv visits3.csv", ["'patient'", "another order"]),
        ("compare names1.csv names2.csv", ["another order", "--id image"]),
        ("compare wide.csv --truth y", ["--pred", "'pa'"]),
        ("compare wide.csv --truth y --pred a --pred a", ["two models"]),
        ("compare wide.csv --truth y --pred a --pred b --score pa", ["pair up in order"]),
        ("evaluate wide.csv --truth y --pred a --pred b", ["use compare"]),
        ("evaluate wide.csv --truth y --pred a --sheet 2", ["--sheet", "does not apply"]),
        ("evaluate wide.csv --truth y --pred a --by sight --by site", ["no column 'sight'"]),
        ("evaluate - --truth-file -", ["only once"]),
    ],
)
def test_bad_forms(line, words):
    with pytest.raises(InputError) as caught:
        run(line)
    assert all(word in str(caught.value) for word in words), caught.value


def test_standard_input():
    dataset = run(
        "evaluate - --encoding utf-16 --separator tab", "label\tpred\n1\t1\n0\t1\n".encode("utf-16")
    )
    assert accuracies(dataset) == {"pred": 0.5}


def test_paths_and_tables_for_other_commands():
    flags = {"files": ("part*.csv", "-"), "truth_file": "truth.csv", "header_row": 0}
    assert input_paths(flags) == [Path("part1.csv"), Path("part2.csv"), Path("truth.csv")]
    assert read_table("part1.csv", flags).names == ("1", "2")


def test_flags_load_without_the_heavy_libraries():
    script = "import sys, trueerror.cli.inputs; assert not {'numpy', 'polars'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", script], check=True)
