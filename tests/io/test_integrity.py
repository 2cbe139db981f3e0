import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest

import trueerror as te
from benchmarks.damage import DAMAGE, STORED, outcomes
from trueerror.contest import rounds
from trueerror.ledger.file import set_budget
from trueerror.ledger.history import history

pytestmark = pytest.mark.usefixtures("in_scratch_folder")


def sql(statement):
    with closing(sqlite3.connect("x.db", isolation_level=None)) as db:
        return db.execute(statement).fetchall()


def read(name):
    return history("x.db") if name.startswith("ledger") else rounds.board("x.db")


@pytest.mark.parametrize("file", sorted(STORED.glob("*.db")), ids=lambda file: file.stem)
def test_damage_is_refused_or_changes_nothing(file):
    data = file.read_bytes()
    for damage in DAMAGE if "sealed" in file.stem else ("zero 16 bytes", "truncate"):
        positions = range(3, len(data), 2003 if damage == "truncate" else 251)
        counts = outcomes(data, file.name.partition("-")[0], damage, positions)
        assert counts["refused"] > counts["same"], damage
        assert counts["changed"] == counts["crashed"] == 0, damage


@pytest.mark.parametrize(
    ("name", "edit"),
    [
        ("contest-1-open", "UPDATE entries SET output = (SELECT output FROM entries WHERE team = 'red')"),
        ("contest-1-open", "UPDATE teams SET shown = 1"),
        ("contest-1-open", "DELETE FROM teams WHERE key = 'red'"),
        ("contest-1-open", "UPDATE contest SET rules = replace(rules, 'positive', 'posItive')"),
        ("contest-1-closed", "UPDATE contest SET closed = NULL"),
        ("ledger-1", "DELETE FROM looks WHERE rowid = 1"),
        ("ledger-1", "DELETE FROM models WHERE test_set = 2"),
        ("contest-1-closed-sealed", "UPDATE contest SET board = replace(board, 'red', 'rod')"),
        ("contest-1-open-sealed", "UPDATE contest SET rules = replace(rules, '0.95', '0.85')"),
        ("ledger-1-sealed", "UPDATE looks SET time = '2020-01-01T00:00:00Z'"),
        ("ledger-1-sealed", "DELETE FROM seal"),
        ("ledger-1-sealed", "DROP TABLE seal"),
    ],
)
def test_changed_values_in_a_sound_database_are_refused(name, edit):
    shutil.copy(STORED / f"{name}.db", "x.db")
    sql(edit)
    with pytest.raises(te.InputError, match="damaged"):
        read(name)


@pytest.mark.parametrize("name", ["ledger-1", "contest-1-open"])
def test_an_older_file_gains_its_checksum_at_its_first_change(name):
    shutil.copy(STORED / f"{name}.db", "x.db")
    before = read(name)
    assert Path("x.db").read_bytes() == (STORED / f"{name}.db").read_bytes()
    if name == "ledger-1":
        set_budget("x.db", 3)
        assert read(name) == before
    else:
        assert [s.public for s in rounds.close("x.db").standings] == [s.public for s in before.standings]
    assert sql("PRAGMA user_version") == [(1,)]
    assert len(sql("SELECT sha256 FROM seal")[0][0]) == 64
    after = read(name)
    sql("VACUUM")
    assert read(name) == after


@pytest.mark.parametrize(
    ("name", "change"),
    [
        ("ledger-1-sealed", "UPDATE settings SET budget = 9"),
        ("ledger-1-sealed", "UPDATE test_sets SET budget = 9"),
        ("ledger-1-sealed", "UPDATE test_sets SET split = '0123456789abcdef'"),
        ("contest-1-open-sealed", "UPDATE teams SET final = 1"),
    ],
)
def test_a_change_by_a_release_that_keeps_no_checksum_is_no_damage(name, change):
    shutil.copy(STORED / f"{name}.db", "x.db")
    before = read(name)
    sql(change)
    assert read(name).estimates == before.estimates


def test_a_damaged_ledger_is_not_written_to():
    shutil.copy(STORED / "ledger-1.db", "x.db")
    sql("UPDATE looks SET time = 'never'")
    before = Path("x.db").read_bytes()
    with pytest.raises(te.InputError, match="damaged"):
        te.evaluate(np.arange(50) % 2, np.arange(50) % 2, ledger="x.db")
    assert Path("x.db").read_bytes() == before
