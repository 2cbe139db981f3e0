import numpy as np
import pandas as pd
import pytest

import trueerror as te
from trueerror.cli.main import run

RNG = np.random.default_rng(0)
N = 40
TRUTH = RNG.integers(0, 3, N)
WORDS = np.array(["a cat sat", "the dog ran off", "birds sing"])
KINDS = {
    "classes": (WORDS[TRUTH], "y_pred", lambda: WORDS[RNG.integers(0, 3, N)], {}),
    "cells": (WORDS[TRUTH], "y_pred", lambda: WORDS[RNG.integers(0, 3, N)], {"task": "multilabel"}),
    "codes": (TRUTH, "y_pred", lambda: RNG.integers(0, 3, N), {}),
    "flags": (TRUTH > 0, "y_pred", lambda: RNG.random(N) > 0.3, {}),
    "scores": (1 * (TRUTH > 0), "y_score", lambda: RNG.random(N), {}),
    "vectors": (TRUTH, "y_score", lambda: RNG.dirichlet([1, 1, 1], N).tolist(), {}),
    "numbers": (TRUTH + 0.5, "y_pred", lambda: TRUTH + RNG.random(N), {}),
    "text": (WORDS[TRUTH], "y_pred", lambda: WORDS[RNG.integers(0, 3, N)], {"metrics": "chrf"}),
    "labels": (
        [[f"l{t}", "x"] for t in TRUTH],
        "y_pred",
        lambda: [[f"l{t}"] for t in RNG.integers(0, 3, N)],
        {"task": "multilabel"},
    ),
    "grades": (None, "grades", lambda: RNG.random(N), {}),
}


def numbers(race):
    return [(line.value, line.low, line.high) for line in (*race.estimates, *race.differences)]


@pytest.mark.parametrize("lacking", [0, 3])
@pytest.mark.parametrize("kind", KINDS)
def test_a_long_table_gives_the_wide_tables_result(kind, lacking):
    truth, role, draw, more = KINDS[kind]
    wide = pd.DataFrame({"item": np.arange(N), "y": truth, "g": np.arange(N) // 2, "s": np.arange(N) % 2})
    wide = wide.assign(old=draw(), new=draw())
    parts = [wide.assign(model=name, out=wide[name]).drop(columns=["old", "new"]) for name in ("old", "new")]
    long = pd.concat([parts[0], parts[1].iloc[lacking:].sample(frac=1, random_state=0)])
    call = {"y_true": None if truth is None else "y", "ids": "item", "groups": "g", "by": "s", **more}
    found = te.compare(**call, **{role: "out"}, data=long, model_column="model", missing="drop")
    expected = te.compare(**call, **{role: ["old", "new"]}, data=wide.iloc[lacking:])
    assert found.models == ("old", "new")
    np.testing.assert_allclose(numbers(found), numbers(expected), rtol=1e-9)


def marks(*rows):
    return pd.DataFrame([row.split() for row in rows], columns=["model", "item", "mark"])


def test_columns_can_be_given_as_values():
    long = marks("a q1 1", "a q2 0", "b q2 1", "b q1 1")
    race = te.compare(grades=long["mark"], ids=long["item"], model_column=long["model"])
    assert race.difference("b", "a").value == 0.5


def test_unequal_numbers_of_samples_are_averaged_for_each_item():
    long = marks("a q1 1", "a q1 0", "a q1 0", "a q1 0", "a q2 1", "b q1 1", "b q2 0", "b q2 1")
    race = te.compare(grades="mark", ids="item", model_column="model", data=long)
    assert [race[model]["mean"].value for model in "ab"] == [0.625, 0.75]


@pytest.mark.parametrize(
    ("rows", "call", "words"),
    [
        (["a q1 1", "a q2 0", "b q1 1"], {}, "item q2"),
        (["a q1 1", "b q1 1"], {"ids": None}, "identifies an item"),
        (["a q1 1", "a q2 1"], {}, "names 1: 'a'"),
        (["a q1 1", "b q2 1"], {}, "nothing to pair"),
        (
            ["a q1 1", "b q1 0"],
            {"y_true": "mark", "y_pred": "mark", "grades": None},
            "disagree about column 'mark'",
        ),
    ],
)
def test_what_cannot_be_paired_is_refused(rows, call, words):
    with pytest.raises(te.InputError, match=words):
        te.compare(**{"grades": "mark", "ids": "item", **call}, model_column="model", data=marks(*rows))


def test_a_gate_on_a_long_table_fails_closed(tmp_path):
    rows = [f"old q{i} {int(i < 80)}" for i in range(100)] + [f"new q{i} 1" for i in range(70, 100)]
    marks(*rows).to_csv(tmp_path / "long.csv", index=False)
    command = [
        "compare",
        str(tmp_path / "long.csv"),
        "--grade",
        "mark",
        "--id",
        "item",
        "--model-column",
        "model",
    ]
    assert run([*command, "--require", "better"]) == 3
    assert run([*command, "--require", "better", "--missing", "drop"]) == 0


def test_a_text_that_has_no_row_is_missing_and_not_blank():
    rows = [
        (model, item, "the cat sat down", "the cat sat") for model in ("old", "new") for item in range(40)
    ]
    long = pd.DataFrame(rows[5:], columns=["model", "item", "ref", "out"])
    call = {"data": long, "ids": "item", "model_column": "model", "metrics": "chrf"}
    with pytest.raises(te.InputError, match="item 0"):
        te.compare("ref", "out", **call)
    assert te.compare("ref", "out", **call, missing="wrong").difference("new", "old").value > 0
    with pytest.raises(AssertionError, match="Gate undecided"):
        te.compare("ref", "out", **call, missing="worst-case").require("not-worse", margin=30)
