import csv
from dataclasses import replace

import polars as pl
import pytest

import trueerror as te
from trueerror.cli.main import run
from trueerror.report.paths import without_folders
from trueerror.results.finding import Finding

PLAIN = te.evaluate([0, 1, 1, 0], [0, 1, 0, 0], metrics="accuracy")


def shown(message):
    return without_folders(replace(PLAIN, findings=(Finding("x", "note", message),))).findings[0].message


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        ("row 1 (line 2 of /home/me/My Data (old)/a b.csv). Next", "row 1 (line 2 of a b.csv). Next"),
        (
            r"in 'C:\\Users\\me\\ref.de', such as line 2 of C:\Users\me\ref",
            "in 'ref.de', such as line 2 of ref",
        ),
        ("'/m/09x0r' in ~/work/a.csv and secret/b.csv.gz", "'/m/09x0r' in a.csv and b.csv.gz"),
        ("in '/home/me/long/fol...', such as", "in 'fol...', such as"),
    ],
)
def test_a_file_goes_by_its_name(message, expected):
    assert shown(message) == expected


def test_other_slashes_stay():
    message = "'org/gpt-4.1' has 3 of 12/40 in km/h for '/m/09x0r' and '/api/v1/users'. Set ids= / --id, as in a.csv."
    assert shown(message) == message


def test_no_folder_is_named_in_what_is_sent(tmp_path):
    folder = tmp_path / "confidential files"
    folder.mkdir()
    (folder / "ref.txt").write_text("a b c d\n\nb c d e\n" * 5)
    (folder / "hyp.txt").write_text("a b c d\nx\n\n" * 5)
    outs = [tmp_path / f"out.{extension}" for extension in ("html", "md", "tex")]
    line = [
        "evaluate",
        folder / "hyp.txt",
        "--ref",
        folder / "ref.txt",
        "--missing",
        "drop",
        "--metric",
        "chrf",
    ]
    assert run([*map(str, line), *(f"--out={out}" for out in outs)]) == 0
    for text in (out.read_text(encoding="utf-8") for out in outs):
        assert "line 3 of hyp.txt" in text
        assert "confidential" not in text


def test_slices_that_join_to_the_same_words_both_show():
    data = pl.DataFrame({"y": [0, 1] * 4, "p": [0, 1, 0, 1, 1, 0, 1, 0]})
    data = data.with_columns(u=pl.Series(["a, b"] * 4 + ["a"] * 4), v=pl.Series(["c"] * 4 + ["b, c"] * 4))
    lines = str(te.evaluate("y", "p", data=data, by=["u", "v"], metrics="accuracy")).splitlines()
    scores = {
        line[:9]: line.split()[4] for line in reversed(lines) if line.startswith(("'a, b', c", "a, 'b, c'"))
    }
    assert scores == {"'a, b', c": "1.00", "a, 'b, c'": "0.00"}


def test_a_spreadsheet_has_the_looks_and_the_ranks(results, tmp_path):
    def column(kind, name):
        results[kind].save(tmp_path / "out.csv")
        lines = (tmp_path / "out.csv").read_text(encoding="utf-8-sig").splitlines()
        return [int(line[name]) for line in csv.DictReader(lines)]

    assert column("ledger", "look") == [1, 2]
    assert column("contest", "worst_rank") == [own.worst for own in results["contest"].standings]


def test_a_frame_takes_a_name_that_is_no_utf8():
    race = te.compare([0, 1], {"a\udc80": [0, 1], "b": [1, 1]}, metrics="accuracy")
    assert set(race.to_frame()["model"]) == {r"a\udc80", "b"}
