import json
import math

import numpy as np
import pytest

import trueerror as te
from trueerror.results.digits import with_interval

RNG = np.random.default_rng(0)
TRUTH = RNG.integers(0, 2, 80)
SCORES = {name: 0.3 * TRUTH + 0.7 * RNG.random(80) for name in ("old", "new")}

MAKERS = {
    "evaluation": lambda: te.evaluate(TRUTH, np.zeros(80), by=np.arange(80) % 2),
    "unbounded": lambda: te.evaluate([0.5, 1.5, 2.5], [0.5, 1.5, 2.5]),
    "comparison": lambda: te.compare(TRUTH, y_score=SCORES, groups=np.arange(80) // 2, margin=0.1),
    "plan": lambda: te.plan(score=0.9, margin=0.02),
    "threshold": lambda: te.choose_threshold(TRUTH, SCORES["new"], costs={"fn": 3, "fp": 1}),
    "ranking": lambda: te.rank({"a": [3, 3, 3], "b": [2, 2, 2], "c": [1, 1, 1]}),
}


@pytest.mark.parametrize("kind", MAKERS)
def test_a_saved_result_opens_whole(kind, tmp_path):
    result = MAKERS[kind]()
    result.save(tmp_path / "x.json")
    loaded = te.load(tmp_path / "x.json")
    assert type(loaded) is type(result)
    assert json.loads((tmp_path / "x.json").read_text()) == result.to_dict() == loaded.to_dict()
    assert str(loaded) == str(result)
    assert len(loaded.to_frame()) == len(result.estimates)


def test_the_json_has_the_promised_fields():
    saved = MAKERS["comparison"]().to_dict()
    common = {
        "model",
        "slice",
        "class",
        "metric",
        "value",
        "low",
        "high",
        "level",
        "method",
        "undefined_because",
    }
    assert (saved["format"], saved["kind"]) == (1, "comparison")
    assert set(saved["estimates"][0]) == set(saved["baselines"][0]) == common | {"rows", "units"}
    assert set(saved["differences"][0]) >= common | {"versus", "p_value", "p_adjusted", "verdict"}
    assert (saved["estimates"][0]["rows"], saved["estimates"][0]["units"]) == (80, 40)
    assert (saved["differences"][0]["model"], saved["differences"][0]["versus"]) == ("new", "old")


def test_null_is_undefined_beside_a_reason_and_unbounded_beside_a_value(tmp_path):
    MAKERS["unbounded"]().save(tmp_path / "a.json")
    MAKERS["evaluation"]().save(tmp_path / "b.json")
    assert te.load(tmp_path / "a.json")["mae"].high == math.inf
    assert math.isnan(te.load(tmp_path / "b.json")["precision"].high)


@pytest.mark.parametrize(
    ("content", "mentions"),
    [
        ('{"format": 2, "kind": "evaluation"}', "newer release"),
        ('{"format": 1, "kind": "evaluation"}', "damaged"),
        ('{"format": 1, "kind": "evaluation", "summary": "", "estimates": [3]}', "damaged"),
        ("[1, 2]", "not a saved result"),
        ("a,b\n1,2", "not JSON"),
        ("[" * 100_000, "not JSON"),
    ],
    ids=range(6),
)
def test_files_that_are_not_ours(content, mentions, tmp_path):
    (tmp_path / "x.json").write_text(content)
    with pytest.raises(te.InputError, match=mentions):
        te.load(tmp_path / "x.json")


def test_a_failed_save_leaves_nothing_behind(tmp_path):
    (tmp_path / "taken.json").mkdir()
    for name in ("taken.json", "no/such.json", "x.docx"):
        with pytest.raises(te.InputError):
            MAKERS["plan"]().save(tmp_path / name)
    assert [path.name for path in tmp_path.iterdir()] == ["taken.json"]


@pytest.mark.parametrize(
    ("numbers", "text"),
    [
        ((0.7612, 0.6701, 0.8432), "0.76 [0.67, 0.84]"),
        ((0.95804, 0.95571, 0.96029), "0.9580 [0.9557, 0.9603]"),
        ((0.9963, 0.85, 1.0), "0.996 [0.850, 1.000]"),
        ((12345.6, 11000.1, 13900.9), "12,300 [11,000, 13,900]"),
        ((0.0, 0.0, math.inf), "0.00 [0.00, inf]"),
    ],
)
def test_digits_stop_where_the_interval_does(numbers, text):
    assert with_interval(*numbers) == text
