import csv
import json
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
import polars as pl
import pytest

import trueerror as te
from trueerror.cli.main import run


@pytest.fixture(autouse=True)
def raw(tmp_path, monkeypatch):
    """A table as people have them, in which only the free text and the dose tell the outcome."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    rng = np.random.default_rng(0)
    rows = [["code", "patient", "ward", "dose", "day", "notes", "outcome"]]
    for i in range(150):
        ill = rng.random() < 0.4
        word = "fever" if ill == (rng.random() < 0.9) else "rested"
        dose = "?" if i % 9 == 0 else f"{rng.normal(5 + ill):.2f}".replace(".", ",")
        notes = f'seen "{word}"; said {rng.integers(9)} words,\nthen {rng.integers(9)}'
        day = f"2025-01-{rng.integers(1, 29):02}"
        rows.append(
            [
                f"r{i:03}",
                f"{i // 3:03}",
                rng.choice(["a", "b", "?"]),
                dose,
                day,
                notes,
                "yes" if ill else "no",
            ]
        )
    with Path("raw.csv").open("w", newline="") as file:
        csv.writer(file, delimiter=";").writerows(rows)
    return rows


def cells(path):
    with Path(path).open(newline="") as file:
        return list(csv.reader(file, delimiter=";"))


SPLIT = ["split", "raw.csv", "--target", "outcome", "--groups", "patient"]


def test_split_writes_the_cells_as_they_were(raw, capsys):
    assert run([*SPLIT, "--out", "parts", "--json"]) == 0
    parts = te.load("parts/split.json")
    assert json.loads(capsys.readouterr().out)["fingerprint"] == parts.fingerprint
    for name in ("train", "validation", "test"):
        assert cells(f"parts/{name}.csv") == [raw[0], *(raw[row + 1] for row in getattr(parts, name))]
    assert run(SPLIT) == run(SPLIT) == 0
    assert cells(f"raw-split-{parts.fingerprint[:6]}/test.csv") == cells("parts/test.csv")


def test_a_split_can_be_checked_and_is_replaced_only_while_unchanged(capsys):
    run([*SPLIT, "--out", "parts"])
    assert run([*SPLIT, "--out", "parts", "--sizes", "80/20", "--drop", "notes,ward"]) == 0
    assert sorted(path.name for path in Path("parts").iterdir()) == ["split.json", "test.csv", "train.csv"]
    assert cells("parts/test.csv")[0] == ["code", "patient", "dose", "day", "outcome"]
    assert run(["split", "--check", "parts"]) == 0
    assert run(["split", "--check", "parts/train.csv", "parts/test.csv", "--groups", "patient"]) == 0
    assert run(["split", "--check", "raw.csv", "parts/test.csv", "--groups", "patient"]) == 1
    Path("parts/test.csv").write_text("mine")
    assert run(["split", "--check", "parts/split.json"]) == 1
    assert run([*SPLIT, "--out", "parts"]) == 2
    assert Path("parts/test.csv").read_text() == "mine"
    assert run(["split", "parts/train.csv", "--out", "parts"]) == 2
    assert "is the input" in capsys.readouterr().err


def test_parquet_keeps_its_types():
    frame = pl.DataFrame(
        {"day": pl.date_range(pl.date(2025, 1, 1), pl.date(2025, 1, 10), eager=True), "n": range(10)}
    )
    frame.write_parquet("t.parquet")
    assert run(["split", "t.parquet", "--time", "day", "--out", "parts"]) == 0
    assert pl.read_parquet("parts/test.parquet").equals(frame[8:])


def test_select_takes_a_raw_table_and_saves_a_model_that_reads_one(capsys):
    flags = [
        "--model",
        "logistic,decision-tree",
        "--cv",
        "holdout",
        "--out",
        "chosen",
        "--out",
        "chosen/copy.json",
    ]
    assert run(["select", *SPLIT[1:], *flags]) == 0
    printed = capsys.readouterr()
    result = te.load("chosen/result.json")
    assert printed.out.strip() == str(result) == str(te.load("chosen/copy.json"))
    assert "Comparing the models" in printed.err
    taken = next(f.message for f in result.findings if f.code == "features-assumed")
    for column, kind in [
        ("dose", "numbers"),
        ("day", "dates"),
        ("ward", "categories"),
        ("notes", "free text"),
        ("code", "identifiers"),
    ]:
        assert f"'{column}' as {kind}" in taken
    assert result["roc_auc"].value > 0.85
    model, frame = (
        joblib.load("chosen/model.joblib"),
        pd.read_csv("raw.csv", sep=";", decimal=",", na_values="?"),
    )
    test = frame.iloc[result.split.test]
    assert (model.predict(test) == test.outcome).mean() == pytest.approx(result["accuracy"].value)
    assert model.predict_proba("raw.csv") == pytest.approx(model.predict_proba(frame))


def test_select_takes_the_users_own_models(capsys):
    Path("own_models.py").write_text(
        "from sklearn import compose, feature_extraction, linear_model, pipeline\n"
        "words = compose.make_column_transformer((feature_extraction.text.CountVectorizer(), 'notes'))\n"
        "reader = pipeline.make_pipeline(words, linear_model.LogisticRegression())\n"
        "def broken(): return linear_model.LogisticRegression(C=-1)\n"
    )
    models = ["own_models:reader", "own_models.py:broken", "sklearn.naive_bayes:GaussianNB"]
    assert (
        run(
            [
                "select",
                "raw.csv",
                "--target",
                "outcome",
                "--model",
                ",".join(models),
                "--cv",
                "holdout",
                "--json",
            ]
        )
        == 0
    )
    saved = json.loads(capsys.readouterr().out)
    assert (saved["comparison"]["models"], list(saved["comparison"]["failed"])) == (models[::2], models[1:2])
    assert {"repeated-ids", "model-failed", "time-not-used"} <= {
        finding["code"] for finding in saved["findings"]
    }


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("select raw.csv", "--target"),
        ("select raw.csv --target outcom", "Did you mean 'outcome'"),
        ("select raw.csv --target outcome --model nowhere:thing", "No module named"),
        ("select raw.csv --target outcome --model svn", "Did you mean 'svm'"),
        ("select raw.csv --target outcome --ledger no/ledger.db", "no folder"),
        ("select raw.csv --target dose", "--missing drop"),
        ("select raw.csv --target code", "too few to split"),
        ("split raw.csv --out parts --out parts/copy.pdf", "what format"),
        ("split raw.csv --sizes most", "60,20,20"),
        ("split raw.csv --out raw.csv", "one of the inputs"),
        ("split --check raw.csv", "training and the test"),
        ("split --check raw.csv raw.csv --sizes 80,20", "--sizes has no use"),
    ],
)
def test_bad_input_exits_with_two_and_writes_nothing(arguments, message, capsys):
    assert run(arguments.split()) == 2
    assert message in capsys.readouterr().err
    assert [path.name for path in Path().iterdir()] == ["raw.csv"]


def test_accuracy_is_flagged_as_flattered_on_the_bank_table(shared, capsys):
    bank = str(shared / "data/tables/bank_marketing.csv")
    assert run(["select", bank, "--target", "y", "--model", "naive_bayes", "--cv", "holdout"]) == 0
    assert "flatters accuracy" in " ".join(capsys.readouterr().out.split())
