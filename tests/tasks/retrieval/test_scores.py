"""Retrieval scores against trec_eval's, their intervals, and what is said about them."""

import json
from collections import Counter

import numpy as np
import pytest
import pytrec_eval
from hypothesis import given
from hypothesis import strategies as st

import trueerror as te

TREC_EVAL = {
    "ndcg@3": "ndcg_cut_3",
    "ndcg": "ndcg",
    "map": "map",
    "map@4": "map_cut_4",
    "mrr": "recip_rank",
    "recall@2": "recall_2",
    "precision@5": "P_5",
    "hit@2": "success_2",
}
ids = st.sampled_from(["9", "10", "100", "a", "B", "b", "é", "d-1"])
# Some differ only in double precision.
scores = st.sampled_from([-2.5, -1.0, -0.0, 0.0, 0.3, 0.3 + 1e-12, 1.0, 7.0, 1e30])
judged = st.tuples(st.dictionaries(ids, st.integers(0, 3), min_size=1), st.dictionaries(ids, scores))


def said(result, code):
    return " ".join(f"{f.severity}: {f.message}" for f in result.findings if f.code == code)


def collection(rng, queries=60, skill=1.0):
    """The same judgments for any skill."""
    grades = np.random.default_rng(1).choice(3, (queries, 12), p=[0.7, 0.2, 0.1])
    found = skill * grades + rng.normal(size=grades.shape)
    return [
        {f"q{q}": {f"d{q}-{d}": n for d, n in enumerate(own)} for q, own in enumerate(m.tolist())}
        for m in (grades, found)
    ]


@given(st.lists(judged, min_size=1, max_size=5), st.sampled_from([1, 2]))
def test_values_are_trec_evals(queries, level):
    qrels, run = ({str(i): own[side] for i, own in enumerate(queries)} for side in (0, 1))
    evaluator = pytrec_eval.RelevanceEvaluator(qrels, set(TREC_EVAL.values()), relevance_level=level)
    theirs = evaluator.evaluate({query: own for query, own in run.items() if own})
    names = [name if "ndcg" in name or level == 1 else f"{name}:relevance=2" for name in TREC_EVAL]
    result = te.evaluate(qrels, run, metrics=names)
    for name, measure in zip(names, TREC_EVAL.values(), strict=True):
        expected = sum(own[measure] for own in theirs.values()) / len(qrels)
        assert result[name].value == pytest.approx(expected, abs=1e-9), name


@given(st.lists(st.sets(ids, min_size=1), min_size=1, max_size=6))
def test_the_baseline_ranks_what_other_queries_found_relevant(relevant):
    def popular(query):
        counts = Counter(doc for other, own in enumerate(relevant) if other != query for doc in own)
        return sorted(counts, key=lambda doc: (counts[doc], doc), reverse=True)

    result = te.evaluate(relevant, list(map(popular, range(len(relevant)))), metrics="map")
    assert result.baselines[0].value == pytest.approx(result["map"].value)


def test_trec_robust(shared, as_json):
    folder = shared / "data" / "studies"
    expected = json.loads((folder / "expected.json").read_text())["trec"]
    race = as_json("compare --qrels", folder / "trec/robust03.qrels", *sorted(folder.glob("trec/*.gz")))
    theirs = {"ndcg@10": "nDCG@10", "precision@10": "P@10", "recall@100": "R@100", "map": "AP", "mrr": "RR"}
    lines = [line for line in race["estimates"] if line["metric"] in theirs]
    assert len(lines) == 15
    for line in lines:
        assert line["value"] == pytest.approx(expected[line["model"]][theirs[line["metric"]]], abs=1e-9)
    (ties,) = (finding for finding in race["findings"] if finding["code"] == "ties-decide")
    assert (
        ties["severity"] == "warning" and "rutcor03100" in ties["message"] and "pirc" not in ties["message"]
    )


def test_a_gain_may_be_a_fraction():
    result = te.evaluate({"q": {"a": 0.5, "b": 0.25}}, {"q": ["b", "a"]})
    assert result["ndcg@10"].value == pytest.approx((0.25 + 0.5 / np.log2(3)) / (0.5 + 0.25 / np.log2(3)))
    assert result["map"].value == 1


def test_ties_are_reported_only_where_they_move_the_score():
    qrels = {"q": {"a": 1}}
    assert "warning: ties decide part of MRR" in said(
        tied := te.evaluate(qrels, {"q": dict.fromkeys("abcd", 1)}, metrics="mrr"), "ties-decide"
    )
    assert "from 0.250 to 1.000" in said(tied, "ties-decide")
    assert not said(te.evaluate(qrels, {"q": {"a": 2, "b": 1, "c": 1}}), "ties-decide")


def test_what_was_not_judged_or_not_answered_is_said():
    qrels = {"q": {"a": 1, "b": 0}, "lost": {"a": 1}, "barren": {"a": 0}, "blank": {}}
    run = {"q": ["a", "x", "b"], "barren": ["a"], "new": ["a"]}
    result = te.evaluate(qrels, run)
    assert result["mrr"].value == pytest.approx(1 / 3)
    assert "never judged is 25" in said(result, "unjudged-documents")
    assert "1 of 3 judged queries (query 'lost')" in said(result, "queries-unanswered")
    assert "'blank' and 'new'" in said(result, "queries-unjudged")
    assert "1 of 3 queries" in said(result, "nothing-relevant")
    assert te.evaluate(qrels, run, missing="drop")["mrr"].value == 0.5
    assert te.evaluate(qrels, run, missing="wrong")["mrr"].value == pytest.approx(1 / 3)
    assert "spelled" in said(te.evaluate(qrels, {"q": ["A"]}), "unjudged-documents")


@pytest.mark.parametrize("design", [(), ("groups",), ("sample_weight", "by"), ("time",)])
def test_intervals_and_gaps_are_those_of_the_queries_scores(rng, design):
    (qrels, a), (_, b) = collection(rng), collection(rng, skill=2)
    columns = {
        "groups": np.arange(60) // 3,
        "sample_weight": rng.random(60),
        "by": np.arange(60) % 2,
        "time": np.arange(60),
    }
    columns = {name: columns[name] for name in design}
    evaluator = pytrec_eval.RelevanceEvaluator(qrels, {"map"})
    grades = {name: [evaluator.evaluate(run)[q]["map"] for q in qrels] for name, run in (("a", a), ("b", b))}
    by_query = {name: dict(reversed(list(zip(qrels, own, strict=True)))) for name, own in columns.items()}
    ours, theirs = (
        te.compare(qrels, {"a": a, "b": b}, metrics="map", **by_query),
        te.compare(grades=grades, **columns),
    )
    found, expected = (
        [(x.value, x.low, x.high) for x in (*r.estimates, *r.differences)] for r in (ours, theirs)
    )
    np.testing.assert_allclose(found, expected, atol=1e-9)


def test_a_gate_a_plan_a_ledger_and_a_page(rng, tmp_path):
    (qrels, old), (_, new) = collection(rng, skill=0.2), collection(rng, skill=3)
    race = te.compare(qrels, {"old": old, "new": new, "same": new}, baseline="old")
    race.require("better")
    assert "'new' and 'same'" in said(race, "identical-predictions")
    assert "0.01" in te.plan(race["old"], margin=0.01).summary
    race.save(tmp_path / "page.html")
    assert "nDCG@10" in (tmp_path / "page.html").read_text()
    shuffled = {query: dict(reversed(own.items())) for query, own in reversed(qrels.items())}
    looks = [
        te.evaluate(*pair, ledger=tmp_path / "ledger.db")
        for pair in ((qrels, old), (shuffled, old), (qrels, new))
    ]
    assert [look.settings["looks"] for look in looks] == [1, 1, 2]
    assert te.evaluate(qrels | {"q0": {"x": 1}}, old).data.fingerprint != looks[0].data.fingerprint
