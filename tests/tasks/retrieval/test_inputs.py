"""Every form of judgments and runs gives the same scores, and bad input is refused by name."""

import gzip
import json

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.metrics import ndcg_score

import trueerror as te

pytestmark = pytest.mark.usefixtures("in_scratch_folder")

QRELS = {"1": {"a": 2, "b": 0, "c": 1}, "2": {"d": 1}, "3": {"007": 1}}
RUN = {"1": {"b": 0.9, "a": 0.5, "x": 0.1}, "2": {"y": 3.0, "z": 2.0, "d": -1.0}, "3": {"7": 2.0, "007": 1.0}}
MAP = (1 / 4 + 1 / 3 + 1 / 2) / 3
JUDGED, FOUND = ([(q, d, n) for q, own in side.items() for d, n in own.items()] for side in (QRELS, RUN))
QRELS_TEXT = "".join(f"{q} 0 {d} {n}\n" for q, d, n in JUDGED)
RUN_TEXT = "".join(f"{q} Q0 {d} 0 {n} mine\n" for q, d, n in FOUND)


def value(*args, **kwargs):
    return te.evaluate(*args, metrics="map", **kwargs)["map"].value


def test_mappings_lists_and_frames():
    ranked = {int(query): list(own) for query, own in RUN.items()}
    relevant = [[doc for doc, grade in own.items() if grade] for own in QRELS.values()]
    judged = pd.DataFrame(JUDGED, columns=["qid", "docno", "label"])
    found = pl.DataFrame(FOUND[::-1], ["query_id", "doc_id", "score"], orient="row")
    by_row = {"gold": relevant, "top": list(ranked.values())}
    values = [
        value(QRELS, ranked),
        value(QRELS, y_score=RUN),
        value(dict(zip(QRELS, map(set, relevant), strict=True)), RUN),
        value(list(QRELS.values()), list(RUN.values())),
        value("gold", "top", data=by_row),
        value(pd.Series(relevant), pd.Series(by_row["top"])),
        value(judged, found),
        value(judged[judged.label > 0].groupby("qid").docno.agg(list), RUN),
    ]
    assert values == pytest.approx([MAP] * len(values))


def test_a_long_table(as_json, refusal):
    table = pd.DataFrame(JUDGED, columns=["q", "d", "y"]).merge(
        pd.DataFrame(FOUND, columns=["q", "d", "s"]), how="outer"
    )
    table = table.assign(
        rank=table.groupby("q").s.rank(ascending=False), user_id=table.q.map({"1": 1, "2": 1, "3": 2})
    )
    table.sample(frac=1, random_state=0).to_csv("long.csv", index=False)
    for output in ("--score s", "--pred s", "--pred rank", "--score s --groups user_id"):
        result = as_json(f"evaluate long.csv --truth y --groups q --id d --metric map {output}")
        assert result["estimates"][0]["value"] == pytest.approx(MAP)
        assert (result["data"]["rows"], result["data"]["groups"]) == (3, 2 if "user" in output else None)
    assert value(table.y, y_score=table.s, groups=table.q) == pytest.approx(MAP)
    assert "in query '1'" in refusal(value, "y", "s", data=table, groups="q", by="d")
    assert "name each row's query" in refusal(value, table.y, table.s)


def test_scikit_learns_matrices(rng):
    grades, scores = rng.integers(0, 4, (9, 6)), rng.random((9, 6))
    assert te.evaluate(grades, y_score=scores, metrics="ndcg@3")["ndcg@3"].value == pytest.approx(
        ndcg_score(grades, scores, k=3)
    )


@pytest.mark.parametrize(
    "change",
    [
        str.encode,
        lambda text: gzip.compress(text.encode()),
        lambda text: text.replace(" ", "\t").replace("\n", "\r\n").encode("utf-8-sig"),
        lambda text: (
            "# a comment\n\n " + text.replace(" ", " \t ").replace("\n", " \n\n").rstrip()
        ).encode(),
    ],
)
def test_trec_files_as_people_save_them(saved, change):
    assert value(saved(change(QRELS_TEXT), "qrels"), saved(change(RUN_TEXT), "run")) == pytest.approx(MAP)


def test_beirs_files_and_a_file_of_slices(saved, as_json):
    saved("query-id\tcorpus-id\tscore\n" + "".join(f"{q}\t{d}\t{n}\n" for q, d, n in JUDGED), "test.tsv")
    saved(json.dumps(RUN), "run.json")
    saved("3 de\n1 en\n2 en\n", "language.txt")
    result = as_json("evaluate run.json --qrels test.tsv --metric map --by language.txt")
    assert [(line["slice"], line["value"]) for line in result["estimates"]] == [
        (None, pytest.approx(MAP)),
        ({"language": "de"}, 0.5),
        ({"language": "en"}, pytest.approx(7 / 24)),
    ]


def test_columns_that_describe_the_queries(refusal):
    topics = pd.DataFrame({"qid": [3, 2, 1], "w": [2, 0, 0]})
    for weights in (
        {"sample_weight": "w", "data": topics},
        {"sample_weight": topics.set_index("qid").w},
        {"sample_weight": [0, 0, 2]},
    ):
        assert value(QRELS, RUN, **weights) == 0.5
    assert "query '2'" in refusal(value, QRELS, RUN, groups={"1": "a", "3": "b"})
    assert "3 queries" in refusal(value, QRELS, RUN, groups=[1, 2])


@pytest.mark.parametrize(
    ("run", "words"),
    [
        ({"1": ["a", "b", "a"]}, "document 'a' twice for query '1'"),
        ({"1": {7: 1.0, "7": 2.0}}, "document '7' twice"),
        ({"1": ["a"], 1: ["b"]}, "query '1' twice"),
        ({"2": {"a": np.nan}}, "document 'a' of query '2'"),
        ({"2": {"a": "high"}}, "'high'"),
        ({"2": {"a", "b"}}, "best first"),
        ({"2": "a"}, "query '2'"),
        ({"2": [("a", 0.5)]}, "a document's id is needed"),
        ({"2": [0.3, 0.5]}, "a document's id is needed"),
        ({"q1": ["a"]}, "none of the judged queries"),
        ([["a"], ["b"], ["c"]], "different forms"),
    ],
)
def test_a_bad_run_is_refused(refusal, run, words):
    assert words in refusal(value, QRELS, run)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (
            RUN_TEXT + "\n1 Q0 a 9 0.2 mine\n",
            "twice for query '1', in line 2 of bad.run and line 10 of bad.run",
        ),
        (RUN_TEXT + "3 Q0 k 9\n", "Line 9 of bad.run"),
        (RUN_TEXT + "3 Q0 k 9 1 my run\n", "Line 9 of bad.run"),
        (RUN_TEXT.replace("0.5", "0,5"), "line 2 of bad.run is '0,5'"),
        (QRELS_TEXT, "looks like judgments"),
        ("\n", "is empty"),
        ('{"1": {"a": 1, "a": 2}}', "'a' twice"),
    ],
)
def test_a_bad_file_is_refused(saved, command, text, words):
    saved(QRELS_TEXT, "qrels"), saved(text, "bad.run")
    code, _, error = command("evaluate bad.run --qrels qrels")
    assert code == 2 and words in error
