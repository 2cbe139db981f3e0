import os
import shutil
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest

import trueerror as te
from trueerror.contest import rounds
from trueerror.contest.file import CONTEST
from trueerror.contest.solution import ContestSetup
from trueerror.data.arguments import as_table
from trueerror.io import sqlite
from trueerror.ledger.file import LEDGER, set_budget
from trueerror.ledger.history import history

pytestmark = pytest.mark.usefixtures("in_scratch_folder")

HERE = Path(__file__).parent
STORED = HERE.parent / "tracking" / "formats"
TRUTH, IDS = np.arange(200) % 2, np.arange(200)

both = pytest.mark.parametrize("kind", ["ledger", "contest"])
posix = pytest.mark.skipif(os.name != "posix", reason="needs fork and a limit on file size")


def crowd(kind, *arguments):
    """What was accepted, the reasons for what was not, and the writers' exit codes."""
    line = [sys.executable, HERE / "crowd.py", kind, "x.db", *map(str, arguments)]
    done = subprocess.run(line, capture_output=True, text=True, check=True, timeout=300)
    *lines, exits = (line.split(" ", 1) for line in done.stdout.splitlines())
    accepted, refused = (
        [rest for word, rest in lines if word == wanted] for wanted in ("accepted", "refused")
    )
    return accepted, refused, list(map(int, exits[1].split()))


def start(kind, limit=1000):
    if kind == "ledger":
        set_budget("x.db", limit)
    else:
        rounds.create("x.db", as_table({"id": IDS, "y": TRUTH}), ContestSetup("accuracy", limit))


def add(kind, seed):
    pred = np.random.default_rng(seed).integers(2, size=200)
    if kind == "ledger":
        te.evaluate(TRUTH, pred, metrics="accuracy", ledger="x.db")
    else:
        rounds.submit("x.db", "first", as_table({"id": IDS, "p": pred}))


def held(kind):
    found = (
        len(history("x.db").looks)
        if kind == "ledger"
        else sum(s.entries for s in rounds.board("x.db").standings)
    )
    with closing(sqlite3.connect("x.db")) as db:
        assert db.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
    return found


@posix
def test_eight_writers_make_one_new_ledger():
    accepted, refused, exits = crowd("ledger", 8, 4)
    looks = history("x.db").looks
    assert (refused, exits) == ([], [0] * 8)
    assert sorted(look.scores[0].model for look in looks) == sorted(accepted)
    assert [look.number for look in looks] == list(range(1, 33))


@posix
@pytest.mark.parametrize(("kind", "limit", "word"), [("ledger", 12, "budget"), ("contest", 3, "limit of 3")])
def test_eight_writers_keep_to_the_limit(kind, limit, word):
    start(kind, limit)
    accepted, refused, exits = crowd(kind, 8, 3)
    assert (len(accepted), held(kind), len(refused), exits) == (12, 12, 12, [0] * 8)
    assert all(word in reason for reason in refused)


@posix
@both
@pytest.mark.parametrize("trouble", ["full", "killed"])
def test_a_write_that_cannot_finish_loses_nothing(kind, trouble):
    start(kind)
    for seed in range(12):
        add(kind, seed)
    accepted, refused, exits = crowd(kind, 1, 100, trouble)
    if trouble == "killed":
        assert exits == [-signal.SIGXFSZ]
        assert Path("x.db-journal").stat().st_size, "the process should have died inside its transaction"
    else:
        assert "the disk is full" in refused[0]
    assert held(kind) == 12 + len(accepted)
    add(kind, 12)
    assert held(kind) == 13 + len(accepted)


def other_database():
    with closing(sqlite3.connect("x.db")) as db:
        db.execute("CREATE TABLE customers (name)")


@both
@pytest.mark.parametrize("content", ["table", "byte", "database", "other kind", "newer", "cut short"])
def test_another_file_is_refused_and_left_alone(kind, content, command, write):
    file, reason = Path("x.db"), f"is not a {kind}"
    if content in ("table", "byte"):
        file.write_text("y,p\n" + "1,0\n" * 500 if content == "table" else "x")
    elif content == "database":
        other_database()
    else:
        start({"ledger": "contest", "contest": "ledger"}[kind] if content == "other kind" else kind)
    if content == "newer":
        reason = "Upgrade"
        with closing(sqlite3.connect(file)) as db:
            db.execute("PRAGMA user_version = 99")
    if content == "cut short":
        reason = "damaged"
        file.write_bytes(file.read_bytes()[:5000])
    before = file.read_bytes()
    write("t.csv", id=IDS, y=TRUTH)
    lines = {
        "ledger": [
            "evaluate t.csv --truth y --pred y --ledger x.db",
            "ledger x.db",
            "ledger x.db --budget 1",
        ],
        "contest": [
            "contest create x.db t.csv --metric f1",
            "contest submit x.db t.csv --team a",
            "contest close x.db",
        ],
    }
    for line in lines[kind]:
        code, out, err = command(line)
        assert (code, out) == (2, "")
        assert reason in err
    assert file.read_bytes() == before


@pytest.mark.parametrize("place", [".", "", 5, "absent/x.db"])
def test_a_place_that_is_no_file_is_refused(place):
    with pytest.raises(te.InputError, match=r"ledger|folder"):
        te.evaluate(TRUTH, TRUTH, ledger=place)


@pytest.mark.parametrize("name", ["empty.db", "what? 100% #1 é.db", ":memory:"])
def test_any_name_is_a_file_and_an_empty_file_is_a_new_ledger(name):
    Path("empty.db").touch()
    te.evaluate(TRUTH, TRUTH, ledger=name)
    assert Path(name).stat().st_size
    assert len(history(name).looks) == 1


def test_a_writer_that_never_lets_go_gets_a_message(monkeypatch):
    monkeypatch.setattr(sqlite, "WAIT_SECONDS", 0.01)
    with LEDGER.transaction("x.db", "create"), pytest.raises(te.InputError, match="another process"):
        add("ledger", 0)


@both
@pytest.mark.skipif(os.name != "posix" or os.geteuid() == 0, reason="needs permissions that hold")
def test_a_read_only_file_can_be_read_and_says_why_it_takes_no_more(kind):
    start(kind)
    add(kind, 0)
    Path("x.db").chmod(0o444)
    with pytest.raises(te.InputError, match="access was refused"):
        add(kind, 1)
    assert held(kind) == 1


# The files in formats/ were written by the release that brought in each format. Never write them again.
@pytest.mark.parametrize("version", range(1, LEDGER.format + 1))
def test_every_format_of_ledger_opens_and_still_knows_its_test_sets(version):
    shutil.copy(STORED / f"ledger-{version}.db", "x.db")
    before = history("x.db")
    assert (before.budget, [usage.looks for usage in before.test_sets]) == (3, [2, 1, 1, 1])
    assert [look.scores[0].value for look in before.looks[:2]] == [0.9, 0.8]
    for arguments in fixed_looks():
        te.evaluate(**arguments, ledger="x.db")
    assert history("x.db") == before
    assert te.evaluate(TRUTH, TRUTH, ledger="x.db").settings["looks"] == 3


def fixed_looks():
    """Changing how a test set or a model is hashed would make every ledger forget them."""
    names, texts = [f"r{i}" for i in IDS], [f"item number {i}" for i in IDS]
    yield {"y_true": TRUTH, "y_pred": TRUTH ^ (IDS < 20), "metrics": "accuracy"}
    yield {"y_true": TRUTH, "y_pred": TRUTH ^ (IDS < 40), "metrics": "accuracy"}
    yield {"y_true": TRUTH, "y_score": IDS / 200, "ids": names}
    yield {"y_true": IDS / 8, "y_pred": IDS / 7, "ids": IDS}
    yield {"y_true": texts, "y_pred": texts[::-1], "metrics": "chrf"}


@pytest.mark.parametrize("version", range(1, CONTEST.format + 1))
def test_every_format_of_contest_opens_and_goes_on(version):
    for state in ("open", "closed"):
        shutil.copy(STORED / f"contest-{version}-{state}.db", f"{state}.db")
    assert [(s.team, s.entries) for s in rounds.board("open.db").standings] == [("blue", 2), ("red", 1)]
    again = rounds.submit("open.db", "red", as_table({"id": IDS, "p": TRUTH ^ (IDS < 80)}))
    assert "costs no attempt" in again.summary
    rounds.submit("open.db", "green", as_table({"id": IDS, "p": TRUTH}))
    finals = [
        [(s.team, s.hidden.value) for s in rounds.close(name).standings] for name in ("open.db", "closed.db")
    ]
    assert finals == [[("green", 1.0), ("blue", 0.9), ("red", 0.6)], [("blue", 0.9), ("red", 0.6)]]
