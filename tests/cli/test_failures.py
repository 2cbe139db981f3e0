"""What the command does when the operating system refuses."""

import errno
import io
import os
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest

import trueerror as te
from trueerror.cli.main import run

resource = pytest.importorskip("resource")

GATE = "compare t.csv --truth y --pred bad --pred good --require better"
SELECT = "select t.csv --target y --drop good,bad --model tree --cv holdout"


@pytest.fixture(autouse=True)
def table(in_scratch_folder):
    rows = (f"{i % 2},{i % 2},{i // 2 % 2},{i * 37 % 101}\n" for i in range(200))
    Path("t.csv").write_text("y,good,bad,x\n" + "".join(rows))


def everything():
    return {path: path.is_file() and path.read_bytes() for path in Path().rglob("*")}


@contextmanager
def files_up_to(size):
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


class FullDisk(io.StringIO):
    def write(self, text):
        raise OSError(errno.ENOSPC, "No space left on device")


@pytest.mark.parametrize(
    ("first", "second", "size"),
    [
        ("split t.csv --out q", "split t.csv --out q --sizes 10,90", 1000),
        ("split t.csv --out q", "split t.csv --out new/q", 1000),
        (f"{SELECT} --out q", f"{SELECT} --out q --seed 1", 9000),
        (f"{GATE} --out a.txt", "interval 1/9 --out a.txt --out b.json", 300),
    ],
)
def test_a_write_that_fails_part_way_changes_no_file(first, second, size, command):
    assert command(first)[0] == 0
    before = everything()
    with files_up_to(size):
        code, out, err = command(second)
    assert (code, everything()) == (2, before)
    assert "No output file was changed" in err
    assert "Wrote" not in err
    assert out


@pytest.mark.parametrize(
    "line",
    [
        "split t.csv --out q --out q/test.csv",
        "split t.csv --out new --out ./new/../new/train.csv",
        "split t.csv --out new --out new/TEST.csv",
        "split t.csv --out new.json/ --out new.json",
        "split --check q --out q/test.csv",
        "split --check q --out q/split.json",
        f"{SELECT} --out q --ledger q/model.joblib",
        f"{GATE} --ledger looks.json --out looks.json",
    ],
)
def test_no_output_replaces_another(line, command):
    command("split t.csv --out q")
    before = everything()
    assert (command(line)[0], everything()) == (2, before)


@pytest.mark.parametrize("place", ["x" * 300, "~nouser/x", "loop/x", "t.csv/x"])
@pytest.mark.parametrize(
    "line",
    [
        "evaluate {}.csv",
        "report {}.json",
        "ledger {}.db",
        "contest board {}.db",
        "contest create {}.db t.csv --id x --metric f1",
        "split --check {}.json",
        "interval 1/9 --out {}.json",
        "select t.csv --target y --ledger {}/x.db",
        "monitor t.csv --against {}.json",
        "compare {}.json t.csv",
    ],
)
def test_a_path_that_cannot_be_used_is_bad_input(line, place, command):
    Path("loop").symlink_to("loop")
    code, _, err = command(line.format(place))
    assert (code, err[:6]) == (2, "Error:")


def test_a_deleted_working_folder_is_bad_input(command, monkeypatch):
    source = Path("t.csv").resolve()
    Path("gone").mkdir()
    monkeypatch.chdir("gone")
    Path.cwd().rmdir()
    for line in ("interval 1/9 --out a.json", f"split {source}", "ledger x.db --budget 1", "evaluate t.csv"):
        assert command(line)[0] == 2


@pytest.mark.parametrize("line", [f"{GATE} --out a.json", "split t.csv --out q --out a.json"])
def test_files_are_written_though_printing_fails(line, monkeypatch, command):
    monkeypatch.setattr(sys, "stdout", FullDisk())
    code, _, err = command(line)
    assert code == 2
    assert "Cannot print the result: No space left on device. The output files were written." in err
    assert te.load("a.json").summary


def test_the_exit_code_does_not_depend_on_standard_error(monkeypatch):
    monkeypatch.setattr(sys, "stderr", FullDisk())
    lines = (f"{GATE} --seed 1 --seed 2", "evaluate --nothing", "evaluate absent.csv")
    assert [run(line.split()) for line in lines] == [0, 2, 2]


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
def test_python_keeps_the_exit_code_when_it_cannot_flush():
    buffered = {name: value for name, value in os.environ.items() if name != "PYTHONUNBUFFERED"}
    with Path("/dev/full").open("w") as full:
        line = [sys.executable, "-m", "trueerror", "--version"]
        assert subprocess.run(line, stdout=full, stderr=full, env=buffered, check=False).returncode == 2
