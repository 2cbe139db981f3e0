import subprocess
import sys

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import trueerror as te


def sides(parts):
    return [rows for rows in (parts.train, parts.validation, parts.test) if len(rows)]


def codes(result, severity="warning"):
    return {finding.code for finding in result.findings if finding.severity == severity}


@given(st.lists(st.integers(3, 200), min_size=2, max_size=5), st.integers(0, 99))
def test_parts_cover_the_rows_and_hold_every_class_in_balance(counts, seed):
    y = np.repeat(np.arange(len(counts)), counts)
    parts = te.split(np.zeros((len(y), 1)), target=y, random_state=seed)
    assert sorted(np.concatenate(sides(parts))) == list(range(len(y)))
    for rows, share in zip(sides(parts), (0.6, 0.2, 0.2), strict=True):
        held = np.bincount(y[rows], minlength=len(counts))
        assert held.min() >= 1
        assert np.abs(held - share * np.array(counts)).max() <= 2


@given(st.lists(st.integers(1, 60), min_size=3, max_size=30), st.integers(0, 99))
def test_groups_stay_whole_and_no_part_is_empty(sizes, seed):
    groups = np.repeat(np.arange(len(sizes)), sizes)
    parts = te.split(groups[:, None], groups=groups, random_state=seed)
    assert len(sides(parts)) == 3
    assert sum(len(set(groups[rows])) for rows in sides(parts)) == len(sizes)


@pytest.mark.parametrize("count", [40, 5000])
def test_groups_keep_sizes_and_classes_near_their_shares(count):
    rng = np.random.default_rng(0)
    groups = np.repeat(np.arange(count), rng.integers(1, 30, count))
    y = (rng.random(count) < 0.3)[groups]
    parts = te.split(groups[:, None], target=y, groups=groups)
    for rows, share in zip(sides(parts), (0.6, 0.2, 0.2), strict=True):
        assert len(rows) / len(y) == pytest.approx(share, abs=0.015)
        assert y[rows].mean() == pytest.approx(y.mean(), abs=0.03)
    assert te.split(groups[:, None], target=y, groups=groups, random_state=1).fingerprint != parts.fingerprint


@given(st.lists(st.integers(0, 12), min_size=3, max_size=80).filter(lambda times: len(set(times)) > 2))
def test_no_cut_falls_inside_a_time(times):
    parts, times = te.split({"t": times}, time="t"), np.array(times)
    assert times[parts.train].max() < times[parts.validation].min()
    assert times[parts.validation].max() < times[parts.test].min()


def test_dates_are_ordered_as_dates():
    days = pd.date_range("2024-12-20", periods=40).strftime("%d/%m/%Y")[::-1]
    assert te.split({"day": days}, time="day", sizes=(75, 25)).test.tolist() == list(range(10))


def test_groups_and_time_together_keep_both_or_refuse():
    time = np.arange(100)
    parts = te.split(time[:, None], time=time, groups=time // 7)
    assert [rows[0] for rows in sides(parts)] == [0, 63, 77]
    with pytest.raises(te.InputError, match="overlap"):
        te.split(time[:, None], time=time, groups=time % 7)


def test_the_fingerprint_follows_the_content_and_survives_saving(tmp_path):
    data = {"x": list(range(50)), "y": ["a", "b"] * 25}
    pl.DataFrame(data).write_csv(tmp_path / "t.csv")
    forms = (data, pd.DataFrame(data), pl.DataFrame(data), tmp_path / "t.csv")
    assert len({te.split(form, target="y").fingerprint for form in forms}) == 1
    parts = te.split(data, target="y", sizes=(0.8, 0.2))
    parts.save(tmp_path / "s.json")
    loaded = te.load(tmp_path / "s.json")
    assert loaded.test.tolist() == parts.test.tolist()
    assert (len(loaded.validation), str(loaded)) == (0, str(parts))


def test_rows_without_a_target_are_refused_or_counted():
    data = {"y": [None, *[0, 1] * 10]}
    with pytest.raises(te.InputError, match="no value in 1 of 21 rows"):
        te.split(data, target="y")
    parts = te.split(data, target="y", missing="drop")
    assert sorted(np.concatenate(sides(parts))) == list(range(1, 21))
    assert "rows-dropped" in codes(parts, "note")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"target": [0] * 19 + [1]}, "Class '1' is in only 1 row"),
        ({"groups": [0, 1] * 10}, "only 2 groups"),
        ({"time": [1] * 20}, "only 1 different time"),
        ({"sizes": (0.5, 0.2)}, "add up"),
        ({"sizes": (1.2, -0.2)}, "positive"),
        ({"target": [0, 1]}, "2 values, but the data have 20"),
        ({"target": "xx"}, "Did you mean 'x'"),
        ({"target": "x", "groups": "x"}, "cannot also be"),
        ({"target": "x", "drop": "x"}, "is the target"),
    ],
)
def test_bad_input_names_its_cause(arguments, message):
    with pytest.raises(te.InputError, match=message):
        te.split({"x": range(20)}, **arguments)


def test_splitting_imports_neither_scikit_learn_nor_pandas():
    script = "import sys, trueerror; trueerror.split({'y': [0, 1] * 9}, target='y'); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
    assert not {"sklearn", "pandas"} & set(loaded.split())


@pytest.fixture
def table():
    rng = np.random.default_rng(1)
    frame = pd.DataFrame(rng.uniform(1, 3, size=(400, 5)), columns=list("abcde"))
    return frame.assign(y=frame.a + frame.b + frame.c + rng.normal(size=400))


def test_a_clean_split_passes(table):
    assert te.check_split(table[:300], table[300:], target="y").findings == ()


def test_copied_rows_are_found_whatever_their_ids(table):
    train, test = table[:300].assign(id=range(300)), table[299:].assign(id=range(500, 601))
    result = te.check_split(train, test, target="y")
    assert not result.passed
    assert "1 of 101 test rows are also in train, such as row 1 of test" in result.findings[0].message
    assert codes(te.check_split(range(300), range(290, 400), data=table)) == {"shared-rows"}


def test_rows_that_agree_by_chance_are_no_leak():
    coins = np.random.default_rng(0).integers(0, 2, size=(400, 5))
    result = te.check_split(coins[:300], coins[300:])
    assert result.passed
    assert codes(result, "note") == {"shared-rows"}


@pytest.mark.parametrize(
    ("column", "roles", "expected"),
    [
        ({"g": np.arange(400) % 50}, {"groups": "g"}, {"shared-groups"}),
        ({"g": np.arange(400) // 10}, {"groups": "g"}, set()),
        ({"patient_id": np.arange(400) % 50}, {}, {"repeated-ids"}),
        ({"patient_id": np.arange(400) % 50}, {"drop": "patient_id"}, {"repeated-ids"}),
        ({"patient_id": np.arange(400) // 10}, {}, set()),
        ({"t": np.arange(400) // 7}, {"time": "t"}, {"time-overlap"}),
        ({"t": np.arange(400) // 10}, {"time": "t"}, set()),
        (
            {"k": np.where(np.arange(400) < 300, np.arange(400) % 10, np.arange(400) % 2) == 0},
            {"target": "k"},
            {"uneven-classes"},
        ),
    ],
)
def test_each_kind_of_leak(table, column, roles, expected):
    table = table.assign(**column)
    assert codes(te.check_split(table[:300], table[300:], **roles)) == expected


@pytest.mark.parametrize(
    ("target", "named"),
    [
        (lambda t: np.sin(3 * t.c), "'c' alone"),
        (lambda t: t.c > 2.2, "'c' alone"),
        (lambda t: 3 * t.b - 2 * t.e, "'b' and 'e' together"),
        (lambda t: t.a / t.d, "'a' and 'd' together"),
        (lambda t: t.a > t.d, "'a' and 'd' together"),
        (lambda t: t.p ^ t.q, "'p' and 'q' together"),
        (lambda t: t.refund.isna(), "'refund' alone"),
    ],
)
def test_features_that_give_the_target_away(table, target, named):
    coins = np.random.default_rng(2).random((3, 400)) < 0.5
    table = table.assign(p=coins[0], q=coins[1], refund=np.where(coins[2], table.y, np.nan))
    parts = te.split(table.assign(y=target(table)), target="y")
    assert [named in f.message for f in parts.findings if f.code == "target-leak"] == [True]


@pytest.mark.parametrize(("name", "noted"), [("dose", True), ("patient_id", False)])
def test_a_strong_feature_is_noted_unless_it_is_an_id(table, name, noted):
    table = table.assign(**{name: table.y + 0.3 * np.random.default_rng(3).normal(size=400)})
    assert ("strong-feature" in codes(te.split(table, target="y"), "note")) == noted


def test_noise_gives_nothing_away():
    for seed in range(30):
        rng = np.random.default_rng(seed)
        y = np.sort(rng.integers(0, 2, 40))
        X = np.column_stack([rng.normal(size=(40, 30)), rng.integers(0, 3, (40, 10)), np.ones(40)])
        assert "target-leak" not in codes(te.split(X, target=y))


def test_the_leaks_of_the_real_tables(shared):
    tables = shared / "data/tables"
    bike = te.split(tables / "bike_sharing_daily.csv", target="cnt", time="dteday")
    assert "'casual' and 'registered'" in next(f.message for f in bike.findings if f.code == "target-leak")
    voices = te.read(tables / "parkinsons_telemonitoring.csv")
    assert codes(te.split(voices, target="total_UPDRS")) == {"repeated-ids"}
    assert te.split(voices, target="total_UPDRS", groups="subject#").passed
    assert te.split(tables / "bank_marketing.csv", target="y").passed
