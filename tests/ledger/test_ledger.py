from pathlib import Path

import numpy as np
import polars as pl
import pytest
from scipy.special import ndtri

import trueerror as te
from trueerror.ledger.file import set_budget
from trueerror.ledger.history import history
from trueerror.ledger.record import AfterSplit, level_for_best

pytestmark = pytest.mark.usefixtures("in_scratch_folder")

TRUTH = np.random.default_rng(1).integers(2, size=300)


def model(seed):
    return TRUTH ^ (np.random.default_rng(100 + seed).random(300) < 0.2)


def look(pred, truth=TRUTH, **more):
    return te.evaluate(truth, pred, ledger="looks.db", **more)


def reuse(result):
    return next((f.message for f in result.findings if f.code == "test-reused"), None)


def counts():
    return [(usage.looks, usage.models) for usage in history("looks.db").test_sets]


def test_no_file_is_made_unless_asked_for():
    te.evaluate(TRUTH, model(0))
    assert list(Path().iterdir()) == []


def test_the_first_look_and_its_reruns_change_nothing():
    plain = te.evaluate(TRUTH, model(0))
    for result in (look(model(0)), look(model(0).tolist())):
        assert (result.estimates, result.findings) == (plain.estimates, plain.findings)
    assert reuse(look(model(0), metrics="f1", level=0.9)) is None
    assert counts() == [(1, 1)]


def test_later_looks_get_bonferronis_interval():
    for seed in range(20):
        result = look(model(seed), metrics="accuracy")
    score, z = result["accuracy"], ndtri(1 - 0.05 / 20 / 2)
    centre = (300 * score.value + z * z / 2) / (300 + z * z)
    half = z * np.sqrt(centre * (1 - centre) / (300 + z * z))
    assert (score.low, score.high, score.level) == pytest.approx((centre - half, centre + half, 0.9975))
    assert score.value == np.mean(model(19) == TRUTH)
    assert "20 looks" in reuse(result)
    assert str(score) in reuse(result)
    assert str(score) in result.summary


def test_going_back_to_the_best_model_costs_no_look_but_allows_for_the_others():
    first = look(model(0))
    look(model(1))
    again = look(model(0))
    assert again.estimate().low < first.estimate().low
    assert "adds none" in reuse(again)
    assert counts() == [(2, 2)]


def test_a_comparison_is_one_look_whose_models_all_count_later():
    models = {name: model(seed) for seed, name in enumerate("abc")}
    assert reuse(te.compare(TRUTH, models, ledger="looks.db")) is None
    assert reuse(look(models["b"])) is None
    later = te.compare(TRUTH, {"a": model(0), "d": model(3), "e": model(3)}, baseline="d", ledger="looks.db")
    assert counts() == [(2, 4)]
    assert later.difference("a", "d").level == pytest.approx(0.988)
    assert later.settings["baseline"] == "d"
    assert "identical-predictions" in {finding.code for finding in later.findings}


def test_models_that_tie_are_still_different_models():
    one, other = TRUTH.copy(), TRUTH.copy()
    one[np.flatnonzero(TRUTH)[0]] = other[np.flatnonzero(TRUTH)[1]] = 0
    look(one, ids=np.arange(300))
    assert reuse(look(other, ids=np.arange(300)))


def test_another_threshold_is_another_look(rng, command):
    score = rng.random(300)
    for threshold in (0.5, 0.5, 0.3):
        look(None, y_score=score, threshold=threshold)
    assert counts() == [(2, 2)]
    assert all(f"at {threshold}" in command("ledger looks.db")[1] for threshold in (0.5, 0.3))


def test_a_test_set_and_a_model_are_known_in_any_file_and_row_order(rng, write):
    order, score = rng.permutation(300), rng.random(300)
    columns = {"id": np.array([f"r{i}" for i in range(300)]), "y": TRUTH, "p": score}
    write("a.csv", **columns)
    write("b.parquet", **{name: c[order] for name, c in (columns | {"p": score.astype("f4")}).items()})
    write("c.jsonl", **(columns | {"y": TRUTH == 1}))
    for name in ("a.csv", "b.parquet", "c.jsonl"):
        te.evaluate("y", y_score="p", ids="id", data=name, ledger="looks.db")
    assert counts() == [(1, 1)]


def test_the_order_of_the_classes_makes_no_new_model(rng):
    truth, scores = rng.choice(list("abc"), 90), rng.dirichlet([1, 1, 1], 90)
    look(None, truth, y_score=scores)
    look(None, truth, y_score=scores[:, ::-1], classes=list("cba"))
    assert counts() == [(1, 1)]


def test_other_labels_or_another_order_without_ids_are_another_test_set():
    look(model(0))
    look(model(0)[::-1], TRUTH[::-1])
    look(model(0), 1 - TRUTH)
    assert counts() == [(1, 1)] * 3


def test_predictions_near_a_billion_are_told_apart(rng):
    truth = 1e9 + rng.normal(size=50)
    for _ in range(2):
        look(truth + rng.normal(size=50), truth)
    assert counts() == [(2, 2)]


@pytest.mark.parametrize("centre", [0, 300])
def test_a_32_bit_copy_of_predicted_numbers_is_the_same_model(centre, rng, write):
    truth = rng.normal(centre, size=500)
    pred = truth + rng.normal(size=500)
    look(pred, truth)
    look(pred.astype("f4"), truth)
    te.evaluate("y", "p", data=write("copy.csv", y=truth, p=pred.astype("f4")), ledger="looks.db")
    assert counts() == [(1, 1)]
    look(pred + 1e-4, truth)
    assert counts() == [(2, 2)]


def test_the_split_that_made_a_test_set_is_kept(command):
    look(model(0))
    te.evaluate(TRUTH, model(0), ledger=AfterSplit("looks.db", "0123abcd"))
    look(model(1))
    assert [usage.split_fingerprint for usage in history("looks.db").test_sets] == ["0123abcd"]
    assert "from split 0123abcd" in command("ledger looks.db")[1]


def test_grades_need_ids():
    with pytest.raises(te.InputError, match="ids="):
        te.evaluate(grades=model(0), ledger="looks.db")
    assert not Path("looks.db").exists()
    for seed in (0, 0, 1):
        te.evaluate(grades=model(seed), ids=np.arange(300), ledger="looks.db")
    assert counts() == [(2, 2)]


def test_text_is_known_by_its_references():
    references = [[f"the cat number {i} sat down", f"cat {i} sat"] for i in range(40)]
    for word in ("cat", "cat", "dog"):
        look([f"the {word} number {i} sat" for i in range(40)], references, metrics="chrf")
    look(["a bird"] * 40, ["a bird flew"] * 40, metrics="chrf")
    assert counts() == [(2, 2), (1, 1)]


def test_the_ledger_holds_no_labels_or_ids():
    names = np.array(["benign", "malignant"])
    look(names[model(0)], names[TRUTH], ids=[f"patient{i}" for i in range(300)])
    held = Path("looks.db").read_bytes()
    assert b"balanced_accuracy" in held
    assert not any(word in held for word in (b"benign", b"malignant", b"patient"))


def test_past_the_budget_no_score_is_shown_or_saved(command, write):
    write("t.csv", y=TRUTH, a=model(0), b=model(1), c=model(2))
    evaluate = "evaluate t.csv --truth y --ledger looks.db --pred"
    assert command("ledger looks.db --budget 2")[0] == 0
    assert "budget-spent" not in command(evaluate, "a")[1]
    assert "budget-spent" in command(evaluate, "b")[1]
    code, out, err = command(evaluate, "c", "--out", "c.json")
    assert (code, out, Path("c.json").exists()) == (2, "", False)
    assert "budget in looks.db is 2" in err
    assert command(evaluate, "a")[0] == 0
    command("ledger looks.db --budget none")
    assert command(evaluate, "c")[0] == 0


def test_a_test_set_can_have_its_own_budget():
    fingerprint = look(model(0)).data.fingerprint
    set_budget("looks.db", 1, fingerprint[:6])
    with pytest.raises(te.InputError, match="budget"):
        look(model(1))
    for seed in range(3):
        look(model(seed), 1 - TRUTH)
    assert [usage.budget for usage in history("looks.db").test_sets] == [1, None]
    assert len(history("looks.db", fingerprint[:6]).looks) == 1


def test_the_command_lists_when_which_model_and_which_result(command, as_json):
    results = [look(pl.Series(name, model(seed))) for seed, name in enumerate(["forest", "boost"])]
    looks = as_json("ledger looks.db --out history.json")["looks"]
    assert [(x["number"], x["scores"][0]["model"], x["scores"][0]["value"]) for x in looks] == [
        (1, "forest", results[0].estimate().value),
        (2, "boost", results[1].estimate().value),
    ]
    assert abs(np.datetime64(looks[0]["time"][:-1]) - np.datetime64("now")) < np.timedelta64(5, "m")
    assert f"forest balanced accuracy {results[0].estimate()}" in command("ledger looks.db")[1]
    assert te.load("history.json") == history("looks.db")


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("ledger absent.db", "There is no ledger"),
        ("ledger looks.db --budget -1", "whole number"),
        ("ledger looks.db --test-set zz", "no test set"),
        ("ledger absent/looks.db --budget 1", "no folder"),
        ("ledger new.json --budget 1 --out new.json", "overwritten"),
    ],
)
def test_bad_requests_are_refused(command, line, message):
    look(model(0))
    code, _, err = command(line)
    assert code == 2
    assert message in err
    assert not Path("absent.db").exists()


@pytest.mark.parametrize("tries", [1, 2, 3, 7, 20, 999, 10_001])
def test_the_rounded_level_is_never_below_bonferronis(tries):
    assert 0.9 * 0.05 / tries < 1 - level_for_best(0.95, tries) <= 0.05 / tries * (1 + 1e-9)


def test_a_result_is_never_saved_over_the_ledger_that_it_made(command, write):
    write("a.csv", y=TRUTH, p=model(0))
    code, _, err = command("evaluate a.csv --truth y --pred p --ledger looks.json --out looks.json")
    assert (code, "would be overwritten" in err) == (2, True)
    assert not Path("looks.json").exists(), "the refusal should come before a look is spent"


def test_select_tells_the_ledger_its_split(rng):
    result = te.select(["naive_bayes"], rng.normal(size=(300, 2)), TRUTH, cv="holdout", ledger="looks.db")
    assert history("looks.db").test_sets[0].split_fingerprint == result.split.fingerprint
