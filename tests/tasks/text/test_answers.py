"""Exact match and token F1 of short answers."""

import json
import re
import string

import pytest
from hypothesis import given
from hypothesis import strategies as st

import trueerror as te

BOTH = ["exact_match:normalize=squad", "token_f1"]
PIECES = ["the", "The", "a", "An", "cat", "Cat.", "it's", "1,000", "—", "“cat”", "café", "a-b", " ", "_"]
texts = st.lists(st.sampled_from(PIECES), min_size=1, max_size=5).map(" ".join)


def scores(references, answers):
    result = te.evaluate(references, answers, metrics=BOTH)
    return [result[name].value for name in BOTH]


def by_squad(references, answer):
    def words(text):
        return re.sub(
            r"\b(a|an|the)\b", " ", re.sub(f"[{re.escape(string.punctuation)}]", "", text.lower())
        ).split()

    def f1(ours, theirs):
        shared = sum(min(ours.count(word), theirs.count(word)) for word in set(ours))
        return 2 * shared / (len(ours) + len(theirs)) if ours or theirs else 1

    pairs = [(words(answer), words(reference)) for reference in references]
    return [float(any(a == b for a, b in pairs)), max(f1(a, b) for a, b in pairs)]


@given(st.lists(texts.map(lambda text: text if text.strip() else "cat"), min_size=1, max_size=3), texts)
def test_english_follows_squads_rule(references, answer):
    assert scores([references], [answer]) == pytest.approx(by_squad(references, answer), abs=1e-12)


@pytest.mark.parametrize(
    ("reference", "answer", "expected"),
    [
        ("红楼梦", "“红楼梦”", [1, 1]),
        ("维生素A", "维生素", [0, 6 / 7]),
        ("東京タワー", "東京", [0, 4 / 7]),
        ("Война и мир", "«война и мир»", [1, 1]),
        ("नई दिल्ली", "दिल्ली।", [0, 2 / 3]),
        ("لاہور", "لاہور۔", [1, 1]),
        ("Hà Nội", "Ha\u0300 No\u0323\u0302i", [1, 1]),
        ("α–helix", "αhelix", [0, 0]),
    ],
)
def test_other_scripts(reference, answer, expected):
    assert scores([reference], [answer]) == pytest.approx(expected)


def test_options_that_contradict_each_other_are_refused():
    with pytest.raises(te.InputError, match="lower case"):
        te.evaluate(["a"], ["a"], metrics="exact_match:normalize=squad,lowercase=false")


def test_natural_questions(shared):
    folder = shared / "data" / "studies"
    expected = json.loads((folder / "expected.json").read_text())["nq-open.jsonl"]
    models = ["DPR", "FiD-KD", "EMDR2", "R2D2"]
    race = te.compare("answers", models, data=folder / "nq-open.jsonl", metrics=BOTH)
    for model in models:
        found = [race[model][name].value for name in BOTH]
        assert found == pytest.approx([expected[model]["em"], expected[model]["f1"]], abs=1e-9)
