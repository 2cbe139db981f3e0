"""Cost and latency beside quality."""

import json

import numpy as np
import pytest

import trueerror as te
from tests.sources.logs.writers import inspect_log

pytestmark = pytest.mark.usefixtures("in_scratch_folder")

ITEMS = np.arange(200)
RIGHT = {"big": 1 * (ITEMS % 10 < 8), "mid": 1 * ((ITEMS + 1) % 50 < 39), "tiny": 1 * (ITEMS % 10 < 4)}
PRICE = {model: price * (1 + ITEMS % 4) for model, price in (("big", 8.0), ("mid", 2.0), ("tiny", 1.0))}


def three(line):
    return line.value, line.low, line.high


@pytest.fixture(scope="module")
def race():
    return te.compare(grades=RIGHT, usage={"price": PRICE})


def test_the_cheapest_model_that_is_not_shown_to_be_worse(race):
    assert "not shown to be worse than big is mid: price per item 5.00 [4.70, 5.32]" in race.summary
    assert f"may be up to {race.difference('big', 'mid').high:.2f} worse" in race.summary
    assert race.difference("mid", "big", "price").verdict == "better"
    alone = te.compare(
        grades={name: RIGHT[name] for name in ("big", "tiny")}, usage={"big": ITEMS, "tiny": ITEMS / 9}
    )
    assert "big is also the cheapest" in alone.summary


def test_a_lower_loss_is_the_better_quality():
    errors = {"big": np.sin(ITEMS), "mid": 1.02 * np.cos(ITEMS), "tiny": 3 * np.cos(ITEMS)}
    found = te.compare(
        ITEMS / 7, {m: ITEMS / 7 + own for m, own in errors.items()}, usage=PRICE, metrics="mae"
    )
    assert f"may be up to {found.difference('mid', 'big').high:.3f} worse" in found.summary


def test_a_mean_usage_is_scored_as_any_loss_is():
    design = {"groups": ITEMS // 5, "by": ITEMS % 3, "sample_weight": 1 + ITEMS % 7}
    found = te.evaluate(grades=RIGHT["big"], usage=PRICE["big"], **design)
    loss = te.evaluate(0.5 + ITEMS, 0.5 + ITEMS + PRICE["big"], metrics="mae", **design)
    for part in (None, "1"):
        assert three(found.estimate("usage", slice=part)) == pytest.approx(three(loss.estimate(slice=part)))


def test_every_layout(race, write, as_json, tmp_path):
    write("wide.csv", **RIGHT, **{f"price_{model}": PRICE[model] for model in reversed(PRICE)})
    both = {"right": np.concatenate([*RIGHT.values()]), "price": np.concatenate([*PRICE.values()])}
    write("long.csv", id=[*ITEMS] * 3, model=np.repeat([*RIGHT], 200), **both)
    for model in RIGHT:
        write(f"{model}.csv", id=ITEMS[::-1], right=RIGHT[model][::-1], price=PRICE[model][::-1])
        path = inspect_log(tmp_path / "logs" / f"{model}.json", model, RIGHT[model].tolist())
        log = json.loads(path.read_text())
        for sample, tokens in zip(log["samples"], PRICE[model], strict=True):
            sample["model_usage"] = {model: {"total_tokens": tokens}, "grader": {"total_tokens": 999}}
        path.write_text(json.dumps(log))
    for line in (
        "wide.csv --grade * --usage price_*",
        "wide.csv --grade mid --grade big --grade tiny --usage price_mid --usage price_big --usage price_tiny",
        "long.csv --model-column model --id id --grade right --usage price",
        "big.csv mid.csv tiny.csv --id id --grade right --usage price",
        "logs --usage tokens",
    ):
        found = as_json(f"compare {line}")
        (kind,) = found["settings"]["usage"]
        assert kind == ("tokens" if "logs" in line else "price")
        used = {
            e["model"]: (e["value"], e["low"], e["high"]) for e in found["estimates"] if e["metric"] == kind
        }
        assert used == {model: pytest.approx(three(race[model]["price"])) for model in RIGHT}, line


def test_a_crashed_answer_has_no_usage_and_still_counts_under_a_gate():
    grades, price = (own | {"mid": np.where(ITEMS < 40, np.nan, own["mid"])} for own in (RIGHT, PRICE))
    wrong = te.compare(grades=grades, usage=price, missing="wrong")
    assert wrong["mid"]["usage"].value == pytest.approx(5)
    assert "mid has no usage for 40 of 200" in str(wrong)
    assert te.compare(grades=grades, usage=price, missing="worst-case").incomplete.worst_case[0].high < 0


def test_the_chart_is_drawn_from_a_saved_result(race):
    race.save("race.json")
    chart = te.load("race.json").plot("usage")
    assert (chart.get_xlabel(), {text.get_text() for text in chart.texts}) == ("Price per item", {*RIGHT})


def test_refusals(refusal, tmp_path):
    assert "from 0 up" in refusal(te.evaluate, grades=RIGHT["big"], usage=ITEMS - 1)
    assert "needs its own" in refusal(te.compare, grades=RIGHT, usage=ITEMS)
    log = inspect_log(tmp_path / "log.json", "m", "CI" * 20)
    assert "do not record 'tokens'" in refusal(te.evaluate, data=log, usage="tokens")
