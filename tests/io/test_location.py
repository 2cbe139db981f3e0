import pytest

import trueerror as te
from trueerror.io.formats import parts
from trueerror.io.location import File, Location

ROWS = 300


@pytest.fixture
def small_parts(monkeypatch):
    monkeypatch.setattr(parts, "LARGE_BYTES", 100)
    monkeypatch.setattr(parts, "PART_BYTES", 600)


@pytest.mark.parametrize(
    ("location", "text"),
    [
        (Location(row=3), "row 3"),
        (Location(File("a.parquet"), row=3), "row 3 of a.parquet"),
        (Location(File("a.txt"), 3), "line 3 of a.txt"),
        (Location(File("a.xlsx"), 4, 3, "data row", "sheet row"), "data row 3 (sheet row 4 of a.xlsx)"),
        (Location(File("a.csv", 1, lambda: 100), 4, 3, "data row"), "line 104 of a.csv"),
    ],
)
def test_how_a_location_prints(location, text):
    assert str(location) == text


def test_rewording_a_location_leaves_batching_on(saved, small_parts, monkeypatch):
    monkeypatch.setattr(Location, "__str__", lambda _: "somewhere")
    monkeypatch.setattr(parts, "read_tables", None)
    table = te.read(saved("Title\n\ny,p\n" + "1,1\n0,1\n0,0\n" * ROWS))
    assert len(table.parts) > 2
    assert te.evaluate("y", "p", data=table)["accuracy"].value == pytest.approx(2 / 3)


@pytest.mark.parametrize(
    ("name", "row", "fault", "words"),
    [
        ("a.csv", b"1,0.5\n", b"1,0.5,2\n", "Line 252 of"),
        ("a.csv", b"1,0.5\n", b"1,\xff\n", "line 252 has bytes"),
        ("a.csv", b"1,0.5\n", b"1,\n", "in line 252 of"),
        ("a.jsonl", b'{"y": 1, "p": 0.5}\n', b"{oops}\n", "Line 251 of"),
        ("a.jsonl", b'{"y": 1, "p": 0.5}\n', b'{"y": 1}\n', "in line 251 of"),
    ],
)
def test_a_fault_in_a_late_part_has_its_line_in_the_whole_file(
    saved, refusal, small_parts, monkeypatch, name, row, fault, words
):
    monkeypatch.setattr(parts, "_TOP_BYTES", 200)
    path = saved(b"y,p\n" * name.endswith("csv") + row * 250 + fault + row * 50, name)
    assert len(te.read(path).parts) > 2
    assert words in refusal(te.evaluate, "y", y_score="p", data=path)
