"""The search for weak slices."""

import numpy as np
import pandas as pd
import pytest

import trueerror as te
from benchmarks.reference import reference_module

pytestmark = pytest.mark.usefixtures("in_scratch_folder")

RNG = np.random.default_rng(0)
N = 4000
FEATURES = pd.DataFrame(
    {
        "site": RNG.choice(list("ABCD"), N),
        "age": RNG.integers(20, 90, N),
        "weight": np.where(RNG.random(N) < 0.1, np.nan, RNG.normal(70, 9, N)),
        "day": pd.date_range("2020-01-01", periods=N // 10).repeat(10),
        "note": [" ".join(["word"] * size) + f" {row}" for row, size in enumerate(RNG.integers(1, 99, N))],
    }
)
LUCK, TRUTH = RNG.random(N), RNG.integers(0, 2, N)


def predicted(weak, rate=0.5):
    return TRUTH ^ (np.where(weak, rate, 0.1) > LUCK)


@pytest.mark.parametrize(
    ("weak", "columns", "words"),
    [
        (FEATURES["site"] == "B", {"site"}, "site = B"),
        ((FEATURES["site"] == "B") & (FEATURES["age"] > 72), {"site", "age"}, "age over 7"),
        (FEATURES["weight"].isna(), {"weight"}, "weight is missing"),
        (np.arange(N) >= 0.75 * N, {"day"}, "day after 2020-10-26"),
        (FEATURES["note"].str.len() > 450, {"note"}, "length of note over"),
    ],
)
def test_a_planted_slice_is_found_alone_and_in_words(weak, columns, words):
    (found,) = te.find_slices(TRUTH, predicted(weak), features=FEATURES).slices
    assert (set(found.columns), words in found.description) == (columns, True)
    assert found.low < 0.5 < found.high
    assert found.elsewhere == pytest.approx(0.1, abs=0.015)


def test_a_slice_has_the_score_that_by_would_give_it():
    weak, groups = FEATURES["site"] == "B", np.arange(N) // 8
    result = te.find_slices(TRUTH, predicted(weak), features=FEATURES, groups=groups)
    (found,) = result.to_dict()["slices"]
    own = te.evaluate(TRUTH, predicted(weak), by=FEATURES["site"], groups=groups, metrics="error_rate")
    own = own.estimate(slice="B")
    assert [found[key] for key in ("rows", "value", "low", "high")] == pytest.approx(
        [own.rows, own.value, own.low, own.high]
    )
    assert "looks worse than it is" in result.findings[0].message
    result.save("found.json")
    assert str(te.load("found.json")) == str(result)


def test_the_p_value_is_the_reference_implementations(shared):
    wrong, table = 1.0 * (np.where(FEATURES["site"] == "B", 0.17, 0.1) > LUCK), FEATURES[["site"]]
    (found,) = te.find_slices(grades=1 - wrong, features=table).slices
    (expected,) = reference_module("slices").find_slices(wrong, {"site": table["site"].to_numpy()})
    assert found.p_adjusted == pytest.approx(expected.p_adjusted, rel=0.02)


def test_without_a_weak_slice_it_says_what_could_have_gone_unseen():
    result = te.find_slices(TRUTH, predicted(False), features=FEATURES)
    assert not result.slices
    assert "a slice of 400 rows could have gone unseen" in result.summary
    assert 0.15 < result.unseen.value < 0.22


def test_noise_seldom_gives_a_slice_even_with_skewed_losses_and_groups():
    rng, groups = np.random.default_rng(1), np.arange(600) // 10

    def finds(**design):
        errors = rng.lognormal(0, 1, 60)[groups] * rng.exponential(1, 600)
        features = {name: rng.random(60)[groups] for name in "abc"}
        return bool(te.find_slices(groups + 0.5, groups + 0.5 + errors, features=features, **design).slices)

    assert sum(finds(groups=groups) for _ in range(30)) <= 3
    assert sum(finds() for _ in range(10)) >= 6


def test_two_models_give_where_the_new_one_got_worse():
    hard, broken = FEATURES["site"] == "A", FEATURES["site"] == "C"
    models = {"old": predicted(hard), "new": predicted(hard | broken)}
    assert [own.description for own in te.find_slices(TRUTH, models, features=FEATURES).slices] == [
        "site = C"
    ]
    assert not te.find_slices(TRUTH, models, features=FEATURES, baseline="new").slices


def test_ids_the_truth_and_outputs_are_not_features(write, as_json, refusal):
    wrong = LUCK < 0.1 + 0.4 * TRUTH
    path = write("rows.csv", id=np.argsort(np.argsort(wrong)), y=TRUTH, p=TRUTH ^ wrong, prob=wrong * 0.5,
                 site=FEATURES["site"].to_numpy())  # fmt: skip
    found = as_json("slices rows.csv --truth y --pred p")
    assert (found["slices"], found["features"]) == ([], ["site"])
    assert "cannot be a feature" in refusal(te.find_slices, "y", "p", data=path, features=["y", "site"])


def test_other_tasks_with_a_loss_for_each_row():
    weak = (FEATURES["site"] == "D").to_numpy()
    wrong = np.where(weak, 0.5, 0.1) > LUCK
    for arguments in (
        {"y_true": LUCK, "y_pred": LUCK + wrong},
        {"grades": 5 - 3 * wrong},
        {"y_true": ["a b c"] * N, "y_pred": np.where(wrong, "a x", "a b c").tolist(), "metrics": "wer"},
        {"y_true": [["a", "b"]] * N, "y_pred": [["a"] if own else ["a", "b"] for own in wrong]},
    ):
        found = te.find_slices(**arguments, features=FEATURES[["site", "age"]])
        assert [own.description for own in found.slices] == ["site = D"]


def test_refusals(refusal):
    some = predicted(False)
    assert "mean of each row's own loss" in refusal(
        te.find_slices, TRUTH, some, features=FEATURES, metrics="f1"
    )
    assert "no columns to search" in refusal(te.find_slices, TRUTH, some)
    assert "has 10" in refusal(te.find_slices, TRUTH, some, features=FEATURES[:10])
