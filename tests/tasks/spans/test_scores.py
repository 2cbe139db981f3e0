"""Span scores against seqeval's, their intervals, and what is said about them."""

import json
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from seqeval import scheme as schemes
from seqeval.metrics import classification_report, f1_score, precision_score, recall_score

import trueerror as te

PEERS = {"span_f1": f1_score, "span_precision": precision_score, "span_recall": recall_score}
SCHEMES = {"iob1": "BI", "iob2": "BI", "ioe2": "IE", "iobes": "BIES", "bilou": "BILU"}


def said(result, code):
    return " ".join(f.message for f in result.findings if f.code == code)


def tagged(rng, prefixes, sentences=30):
    """Any tags in any order, and a copy with some changed."""
    tags = ["O", "O", *(f"{prefix}-{kind}" for prefix in prefixes for kind in ("X", "to-Y"))]
    truth = [rng.choice(tags, rng.integers(0, 9)).tolist() for _ in range(sentences)]
    return truth, [[tag if rng.random() < 0.8 else str(rng.choice(tags)) for tag in own] for own in truth]


@given(st.integers(0, 10**6), st.sampled_from(["BI", "IE", "BIES"]))
def test_the_default_is_seqevals_for_each_type_too(seed, prefixes):
    truth, predicted = tagged(np.random.default_rng(seed), prefixes)
    report = classification_report(truth, predicted, output_dict=True, zero_division=0)
    result = te.evaluate(truth, predicted, task="spans")
    assert len(result.estimates) == 9
    for line in result.estimates:
        expected = report[line.class_ or "micro avg"][line.metric[5:].replace("f1", "f1-score")]
        assert np.nan_to_num(line.value) == pytest.approx(expected, abs=1e-9)


@given(st.integers(0, 10**6), st.sampled_from(list(SCHEMES)))
def test_strict_schemes_are_seqevals(seed, name):
    truth, predicted = tagged(np.random.default_rng(seed), SCHEMES[name])
    option = ":scheme=" + (name if name == "iob1" or seed % 2 else "strict")
    result = te.evaluate(truth, predicted, metrics=[metric + option for metric in PEERS])
    for metric, peer in PEERS.items():
        expected = peer(
            truth, predicted, mode="strict", scheme=getattr(schemes, name.upper()), zero_division=0
        )
        assert np.nan_to_num(result[metric + option].value) == pytest.approx(expected, abs=1e-9)


def test_wnut(shared):
    folder = shared / "data" / "studies"
    expected = json.loads((folder / "expected.json").read_text())["wnut17.csv"]
    models = [name for name in expected if name != "peer"]
    theirs = {name: name[5:] for name in PEERS} | {"span_f1:scheme=strict": "f1 strict IOB2"}
    race = te.compare("gold", models, data=folder / "wnut17.csv", groups="sentence", metrics=list(theirs))
    for line in race.estimates:
        assert line.value == pytest.approx(expected[line.model][theirs[line.metric]], abs=1e-9)
    assert "13 in mic-cis" in said(race, "ill-formed-tags") and "34 in spinningbytes" in said(
        race, "ill-formed-tags"
    )


def test_iob1_is_known_by_its_tags(refusal):
    truth = [["I-X", "B-X", "O", "I-Y"]]
    result = te.evaluate(truth, truth, metrics="span_recall:scheme=strict")
    assert result.estimates[0].value == 1 and not said(result, "ill-formed-tags")
    assert "no S- or U- tags" in refusal(te.evaluate, truth, [["S-X"] * 4], metrics="span_f1:scheme=strict")


def test_a_score_without_spans_is_undefined():
    result = te.evaluate([["B-X", "O"]], [["O", "O"]])
    assert (
        result["span_f1"].value == 0 and result["span_precision"].undefined_because == "no span is predicted"
    )
    assert math.isnan(te.evaluate([["O"]], [["O"]], task="spans")["span_f1"].value)
    assert "'Y'" in said(te.evaluate([["B-X", "O"]], [["B-Y", "O"]]), "class-only-predicted")


def test_spans_that_fail_together_count_as_one():
    def interval(copies, **design):
        truth, predicted = [["B-X"] * copies] * 100, [["B-X"] * copies] * 70 + [["O"] * copies] * 30
        found = te.evaluate(truth, predicted, metrics="span_recall", **design)["span_recall"]
        return found.low, found.high

    assert interval(1) == pytest.approx((0.6026, 0.7820), abs=5e-4)
    assert interval(10) == pytest.approx(interval(1), abs=0.002)
    assert np.ptp(interval(1, groups=np.arange(100) // 10)) > 2.5 * np.ptp(interval(1))


def test_slices_and_weights(rng):
    (truth, predicted), part = tagged(rng, "BI", 60), np.arange(60) % 2
    sliced = te.evaluate(truth, predicted, by=part, metrics="span_f1").estimates[-1]
    alone = te.evaluate(truth[1::2], predicted[1::2])["span_f1"]
    assert (sliced.value, sliced.low, sliced.high) == pytest.approx((alone.value, alone.low, alone.high))
    weighted = te.evaluate(truth, predicted, sample_weight=part + 1)["span_f1"]
    assert weighted.value == pytest.approx(f1_score(truth + truth[1::2], predicted + predicted[1::2]))


def test_a_sentence_without_a_prediction(refusal):
    truth, predicted = [["B-X", "O"], ["B-X"], ["B-X", "B-Y"]], [["B-X", "O"], None, ["B-X", "O"]]
    assert "sentence 2" in refusal(te.evaluate, truth, predicted)
    assert te.evaluate(truth, predicted, missing="drop")["span_recall"].value == pytest.approx(2 / 3)
    assert te.evaluate(truth, predicted, missing="wrong")["span_recall"].value == 0.5


def test_a_gate_a_plan_a_ledger_and_a_page(rng, tmp_path):
    truth, old = tagged(rng, "BI", 80)
    race = te.compare(truth, {"old": old, "new": truth}, baseline="old")
    race.require("better")
    assert "0.01" in te.plan(race["old"], margin=0.01).summary
    race["old"].save(tmp_path / "page.html")
    assert "By entity type" in (tmp_path / "page.html").read_text()
    looks = [te.evaluate(truth, own, ledger=tmp_path / "ledger.db") for own in (old, old, truth)]
    assert [look.settings["looks"] for look in looks] == [1, 1, 2]
    assert te.evaluate(old, old).data.fingerprint != looks[0].data.fingerprint
