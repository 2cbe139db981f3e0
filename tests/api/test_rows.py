"""The rows behind a result."""

import pickle
from pathlib import Path

import polars as pl
import pytest

import trueerror as te

pytestmark = pytest.mark.usefixtures("in_scratch_folder")

TABLE = {
    "id": ["=cmd()", "secret-b", "c", "d", "e"],
    "y": [1, 0, 1, 0, 1],
    "old": [1, 1, 0, 0, 0],
    "new": [0, 0, 1, 0, 0],
}


def test_one_models_rows_come_worst_first_with_their_place_in_the_input():
    rows = te.evaluate([1.5, 2.5, None, 4.5], [1.5, 5.5, 3.0, 3.5], missing="drop", metrics="mae").to_rows()
    assert rows.select("row", "truth", "prediction", "loss").rows() == [
        (2, 2.5, 5.5, 3.0),
        (4, 4.5, 3.5, 1.0),
        (1, 1.5, 1.5, 0.0),
    ]


def test_two_models_mark_what_was_fixed_and_broken():
    race = te.compare("y", ["old", "new"], ids="id", data=TABLE)
    assert (race.changes[0].fixed, race.changes[0].broken) == (2, 1)
    assert "new fixed 2 rows that old got wrong, and broke 1." in str(race)
    assert race.to_rows()["change"].to_list() == ["broken", None, None, "fixed", "fixed"]
    assert race["old"].to_rows()["loss"].to_list() == [1, 1, 1, 0, 0]


def test_the_file_keeps_text_as_text_and_nothing_else_holds_rows(write, command):
    write("in.csv", **TABLE)
    line = "compare in.csv --truth y --pred old --pred new --id id --out r.json --out r.html --rows-out"
    assert command(f"{line} rows.csv")[0] == command(f"{line} rows.parquet")[0] == 0
    assert (pl.read_csv("rows.csv")["id"][0], pl.read_parquet("rows.parquet")["id"][0]) == (
        "'=cmd()",
        "=cmd()",
    )
    assert not any("secret" in Path(name).read_text() for name in ("r.json", "r.html"))
    assert "is one of the inputs" in command(f"{line} in.csv")[2]
    assert "'.csv'" in command(f"{line} rows.xls")[2]


def test_a_saved_result_has_no_rows(refusal):
    result = te.evaluate("y", "new", ids="id", data=TABLE)
    result.save("r.json")
    assert b"secret" not in pickle.dumps(result)
    assert "no rows" in refusal(te.load("r.json").to_rows)
