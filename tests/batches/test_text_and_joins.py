"""Text, and files that are joined by id, give in batches what they give in memory."""

from pathlib import Path

import numpy as np
import polars as pl
import pytest

from trueerror.io.formats import parts
from trueerror.sources import line_parts

pytestmark = pytest.mark.usefixtures("in_scratch_folder")

RNG = np.random.default_rng(0)
ROWS = np.arange(900)
WORDS = np.array(["the", "cat", "sat", "on", "a", "mat", "NA", "1.5", "and", "dog"])
REFERENCES = [" ".join(RNG.choice(WORDS, 9)) for _ in ROWS]
TEXTS = {
    m: [" ".join(w for w in text.split() if RNG.random() < p) for text in REFERENCES]
    for m, p in (("a", 0.7), ("b", 0.8))
}
TRUTH = RNG.integers(0, 2, 900)


@pytest.fixture
def both_ways(as_json, monkeypatch):
    """Checks a command's result in batches against that in memory, and gives the former."""

    def check(line):
        expected = as_json(line)
        with monkeypatch.context() as patch:
            for name, value in {
                "LARGE_ROWS": 9,
                "LARGE_BYTES": 9,
                "PART_ROWS": 250,
                "PART_BYTES": 4000,
                "_TOP_BYTES": 2000,
            }.items():
                patch.setattr(parts, name, value)
            patch.setattr(parts, "_USUAL_COLUMNS", 100)
            patch.setattr(line_parts, "_PART_LINES", 300)
            patch.setattr(parts.LargeTable, "whole", property(lambda _: pytest.fail("read whole")))
            found = as_json(line)
        for part in ("estimates", "differences"):
            for ours, theirs in zip(found[part], expected[part], strict=True):
                assert [ours[key] for key in ("model", "metric", "slice")] == [
                    theirs[k] for k in ("model", "metric", "slice")
                ]
                assert ours["value"] == pytest.approx(theirs["value"], abs=1e-10)
                assert (ours["low"], ours["high"]) == pytest.approx(
                    (theirs["low"], theirs["high"]), rel=0.01, abs=1e-3
                )
        assert (found["data"]["fingerprint"], found["metrics"]) == (
            expected["data"]["fingerprint"],
            expected["metrics"],
        )
        assert {own["code"] for own in found["findings"]} == {own["code"] for own in expected["findings"]}
        assert found.get("changes") == expected.get("changes")
        return found

    return check


@pytest.mark.parametrize(
    "design", ["", "--groups doc --by part", "--weight w --metric exact_match,wer,chrf++"]
)
@pytest.mark.parametrize("kind", ["csv", "parquet"])
def test_a_table_of_text(kind, design, both_ways):
    frame = pl.DataFrame(
        {"ref": REFERENCES, **TEXTS, "doc": ROWS // 7, "part": ROWS % 2, "w": 1 + ROWS // 450}
    )
    getattr(frame, f"write_{kind}")(f"texts.{kind}")
    both_ways(f"compare texts.{kind} --ref ref --pred a --pred b {design}")


@pytest.mark.parametrize("end", ["", "\r\n"])
def test_files_of_lines(end, both_ways):
    texts = {"ref": REFERENCES, "docs": map(str, ROWS // 7), **TEXTS, "b": ["", *TEXTS["b"][1:]]}
    for name, lines in texts.items():
        Path(f"{name}.txt").write_bytes(("\ufeff" + (end or "\n").join(lines) + end).encode())
    found = both_ways("compare a.txt b.txt --ref ref.txt --groups docs.txt")
    assert "line 1 of b.txt" in found["findings"][0]["message"]
    both_ways("evaluate a.txt --ref ref.txt --metric meteor:match=exact")


def submissions(ids, spelled=lambda own: own):
    pl.DataFrame({"id": ids, "y": TRUTH, "patient": ROWS // 3}).write_parquet("truth.parquet")
    for model in "ab":
        order, score = RNG.permutation(900), 0.2 * TRUTH + 0.8 * RNG.random(900)
        frame = pl.DataFrame({"id": [spelled(own) for own in ids], "y": 1 * (score > 0.5), "score": score})
        frame[order].write_csv(f"{model}.csv")


@pytest.mark.parametrize(
    ("ids", "spelled"), [(ROWS.tolist(), "{}.0".format), ([f"é{row}" for row in ROWS], " {}".format)]
)
def test_files_in_other_orders(ids, spelled, both_ways):
    submissions(ids, spelled)
    both_ways(
        "compare a.csv b.csv --truth-file truth.parquet --id id --truth y --score score --groups patient"
    )
    both_ways("evaluate a.csv --truth-file truth.parquet --truth y --pred y")


def test_an_id_that_one_side_lacks_is_named(command, monkeypatch):
    submissions(ROWS.tolist(), lambda own: own + 1000 * (own == 77))
    monkeypatch.setattr(parts, "LARGE_ROWS", 9)
    monkeypatch.setattr(parts, "PART_ROWS", 250)
    code, _, said = command("evaluate a.csv --truth-file truth.parquet --id id --truth y --score score")
    assert (code, "77'" in said, "of one batch" in said) == (2, True, True)
