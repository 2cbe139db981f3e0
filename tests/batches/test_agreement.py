"""Awkward tables give the same answer however they are cut into parts."""

import json
import random

import pytest

import trueerror as te
from trueerror.io.formats import parts
from trueerror.io.formats.detect import read_tables
from trueerror.io.options import ReadOptions

ROWS = 90


def labels(rng):
    """Some labels are in only a stretch of the rows, and may be words for a missing value."""
    usual = rng.choice([["yes", "no"], ["0", "1", "2"], ["cat", "dog"]])
    columns = [rng.choices(usual, k=ROWS) for _ in "yp"]
    for word in rng.sample(["None", "NA", "nan", "", "maybe", "mean"], 2):
        start, share = rng.randrange(ROWS), rng.choice([0.3, 1])
        for row in range(start, min(start + rng.choice([1, 10, 40]), ROWS)):
            if rng.random() < share:
                rng.choice([columns[0], *columns])[row] = word
    return [["y", "p"], *zip(*columns, strict=True)], {"y_true": "y", "y_pred": "p"}


def totals(rng):
    low, spell = rng.choice([-900, 0]), rng.choice(["{:.2f}", "${:,.2f}", "{:.1f}"]).format
    amounts = [[rng.randint(low, 900) + 0.5 for _ in "yp"] for _ in range(ROWS)]
    rows = [[f"s{row % 3}", *own] for row, own in enumerate(amounts)]
    above = rng.choice([amounts, amounts, amounts[-8:]])
    rows[3][0] = rng.choice(["s0", "s0", "Total"])
    rows += [[rng.choice(["", "s1", "Total"]), *map(sum, zip(*above, strict=True))]] * rng.choice([0, 1, 1])
    cells = [["shop", "y", "p"], *([shop, spell(y), spell(p)] for shop, y, p in rows)]
    return cells, {"y_true": "y", "y_pred": "p", **rng.choice([{}, {"by": "shop"}])}


def lone_column(rng):
    marks = [[rng.choices(["0", "1", ""], [10, 10, 2])[0]] for _ in range(3 * ROWS)]
    header = rng.choice([[], [["right"]], [["right"], ["(0/1)"]]])
    return [*header, ["1"], *marks], {"grades": "right" if header else "1"}


def bare_numbers(rng):
    rows = [[str(rng.randrange(3)) for _ in "yp"] for _ in range(2 * ROWS)]
    return [["2", "2"], *rows], {"y_true": "1", "y_pred": "2"}


def as_csv(make):
    def write(rng):
        rows, arguments = make(rng)
        options = {"totals": rng.choice([None, "drop"])}
        return "".join(";".join(row) + "\n" for row in rows), options, arguments

    return write


def late_keys(rng):
    start, key = rng.randrange(ROWS), rng.choice(["site", "score", "meta"])
    records = [{"meta": {"a": 1}, "y": rng.randrange(2), "pred": rng.randrange(2)} for _ in range(ROWS)]
    for record in records[start:]:
        record[key] = {"a": 1, "b": 2} if key == "meta" else rng.choice([0.25, 0.75])
    arguments = rng.choice([{}, {"y_true": "y", "y_pred": "pred", "by": rng.choice(["site", "meta.b"])}])
    return "\n".join(map(json.dumps, records)), {}, arguments


WRITERS = {own.__name__: as_csv(own) for own in (labels, totals, lone_column, bare_numbers)}
WRITERS["late_keys"] = late_keys


def answer(read, arguments):
    try:
        result = te.evaluate(data=read(), **arguments)
    except te.InputError:
        return "refused", False
    codes = {finding.code for finding in result.findings}
    values = [round(own.value, 9) for own in result.estimates]
    # In parts, a word among numbers is pointed out even where it recurs.
    return (result.data, values, codes - {"read-whole", "odd-label"}), "read-whole" not in codes


def check_seed(kind, seed, saved, monkeypatch):
    """Whether the table was scored in parts."""
    rng = random.Random(seed)
    text, options, arguments = WRITERS[kind](rng)
    arguments |= {"missing": rng.choice(["error", "drop", "drop"])}
    arguments |= {"metrics": "mae" if kind == "totals" else "mean" if "grades" in arguments else "accuracy"}
    path = str(saved(text))
    monkeypatch.setattr(parts, "LARGE_BYTES", 0)
    monkeypatch.setattr(parts, "PART_BYTES", len(text) // rng.randint(2, 5))
    monkeypatch.setattr(parts, "_TOP_BYTES", len(text) // 4)
    expected, _ = answer(lambda: read_tables([[path]], ReadOptions(**options))[0], arguments)
    found, in_parts = answer(lambda: te.read(path, **options), arguments)
    assert repr(found[:2]) == repr(expected[:2]) and found[2] == expected[2], (seed, arguments)
    return in_parts


@pytest.mark.parametrize(
    ("kind", "seeds"), [("labels", 12), ("totals", 8), ("lone_column", 3), ("bare_numbers", 1)]
)
def test_parts_give_the_whole_reads_answer(kind, seeds, saved, monkeypatch):
    assert sum(check_seed(kind, seed, saved, monkeypatch) for seed in range(seeds)) > 0


def test_a_key_that_first_appears_late(saved, monkeypatch):
    for seed in range(6):
        check_seed("late_keys", seed, saved, monkeypatch)


def test_json_lines_with_the_same_keys_are_never_read_whole(saved, monkeypatch, as_json):
    monkeypatch.setattr(parts, "LARGE_BYTES", 0)
    monkeypatch.setattr(parts, "PART_BYTES", 900)
    monkeypatch.setattr(parts, "read_tables", None)
    path = saved('{"y": 1, "p": 1, "site": "a"}\n{"y": 0, "p": 1, "site": "b"}\n' * 40)
    assert (
        as_json("evaluate --truth y --pred p --by site --metric accuracy", path)["estimates"][0]["value"]
        == 0.5
    )


def test_a_count_in_one_part_is_not_given_as_the_tables(saved, monkeypatch, refusal):
    monkeypatch.setattr(parts, "LARGE_BYTES", 0)
    monkeypatch.setattr(parts, "PART_BYTES", 200)
    path = saved("y,p\n" + "a,a\nb,c\na,\n" * 50)
    assert "no value in some rows" in refusal(te.evaluate, "y", "p", data=path)
    assert "never holds, in some rows" in str(te.evaluate("y", "p", data=path, missing="drop").findings)
