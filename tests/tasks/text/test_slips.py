"""Input that would give a misleading score if nothing were said."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import trueerror as te
from trueerror.cli.main import run
from trueerror.sources.lines import line_advice, refuse_references_as_truth

TRUTH = ["the ferry leaves at noon", "our garden needs more rain", "prices fell sharply in spring"]
URDU = "وہ کل کتاب لینے شہر گئی تھی۔"
CHINESE = "她昨天进城\uff0c去买书了。"


def warnings(truth, predicted, metric, **arguments):
    found = te.evaluate(truth, predicted, metrics=metric, **arguments).findings
    return {finding.code for finding in found if finding.severity == "warning"} - {"few-rows"}


@pytest.mark.parametrize(
    ("truth", "predicted", "metric", "code"),
    [
        ([URDU.split()] * 2, [URDU] * 2, "chrf", "references-misshapen"),
        ([list(CHINESE)] * 2, [CHINESE] * 2, "chrf", "references-misshapen"),
        ([[CHINESE] * 5] * 2, [CHINESE] * 2, "chrf", None),
        ([TRUTH] * 3, TRUTH, "bleu", "references-misshapen"),
        ([[text] * 3 for text in TRUTH], TRUTH, "bleu", None),
        (TRUTH, [str([text]) for text in TRUTH], "bleu", "extras-in-text"),
        (['["a", "b"]'] * 2, ['["a", "c"]'] * 2, "chrf", None),
        (
            [f"u{i}\t{t}" for i, t in enumerate(TRUTH)],
            [f"u{i}\tx" for i in range(3)],
            "wer",
            "extras-in-text",
        ),
        (["1 apple", "2 pears", "2 plums"], ["1 apple", "2 pears", "2 figs"], "wer", None),
        (["Paris", "Rome"], ["Paris", "Rome"], "rouge2", "text-too-short"),
        ([URDU], [URDU.replace("کل", "\ufb90\ufede")], "rouge1:fold=urdu", "unnormalised-text"),
        ([f"{URDU} \u06f1\u06f2"], [f"{URDU} 12"], "rouge1", "mixed-letter-forms"),
        ([URDU], [URDU.replace("کت", "ک\u0650ت")], "chrf", "mixed-letter-forms"),
        ([f"{URDU} \u06f1\u06f2"], [f"{URDU} \u06f1\u06f2"], "rouge1", None),
        ([URDU], [URDU[:-1] + "."], "bleu:tokenize=intl", "unmatched-punctuation"),
        ([CHINESE.replace("\uff0c", ",")], [CHINESE], "bleu", "unmatched-punctuation"),
        ([URDU], [URDU[:-1]], "chrf", None),
        ([URDU], [f"{URDU[:-1]} {URDU[-1]}"], "wer", "unmatched-punctuation"),
        (["她 昨天 进城 去 买 书 了"], ["她 昨天 进城 去 买 菜 了"], "wer", None),
    ],
)
def test_a_likely_slip_is_named_and_its_innocent_twin_is_not(truth, predicted, metric, code):
    assert warnings(truth, predicted, metric) == ({code} if code else set())


def test_lists_of_references_saved_as_csv_are_noticed(tmp_path):
    pd.DataFrame({"ref": [[text, "or this"] for text in TRUTH], "pred": TRUTH}).to_csv(tmp_path / "a.csv")
    assert warnings("ref", "pred", "bleu", data=tmp_path / "a.csv") == {"extras-in-text"}


def test_a_dict_of_texts_is_refused_by_name():
    with pytest.raises(te.InputError, match="y_true is a dict of texts"):
        te.evaluate(dict(enumerate(TRUTH)), TRUTH, metrics="bleu")


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("a", "refined", "ref", "docids"):
        (tmp_path / f"{name}.txt").write_text("\n".join(f"{text} {name}" for text in TRUTH))
    (tmp_path / "ref2.de").write_text("\n".join(TRUTH))


@pytest.mark.parametrize(
    ("command", "models", "code"),
    [
        ("compare *.txt --ref ref.txt --groups docids.txt", ["a", "refined"], "skipped-files"),
        ("evaluate ./ref.txt a.txt --ref ref.txt", ["a"], "skipped-files"),
        ("compare a.txt refined.txt --ref ref.txt", ["a", "refined"], None),
        ("compare a.txt docids.txt --ref docids.txt", ["a", "docids"], "references-as-model"),
        ("compare a.txt --ref ref.txt ref2.de", ["a", "ref2"], "references-as-model"),
    ],
)
def test_references_and_ids_are_never_ranked_silently(folder, capsys, command, models, code):
    assert run([*command.split(), "--metric", "chrf", "--json"]) == 0
    result = json.loads(capsys.readouterr().out)
    assert [line["model"] for line in result["estimates"]] == models
    codes = {finding["code"] for finding in result["findings"]} & {"skipped-files", "references-as-model"}
    assert codes == ({code} if code else set())


@pytest.mark.parametrize(
    ("file", "are_lines"), [("a.txt", 1), ("ref2.de", 1), ("absent.txt", 0), ("a.csv", 0)]
)
def test_lines_that_failed_as_a_table_point_to_ref(folder, file, are_lines):
    Path("a.csv").touch()
    assert str(line_advice(te.InputError("Not a table."), [file])).count("--ref FILE") == are_lines


def test_references_given_as_the_truth_point_to_ref(folder):
    refuse_references_as_truth(["a.txt"], "label")
    with pytest.raises(te.InputError, match=r"--ref ref\.txt"):
        refuse_references_as_truth(["a.txt"], "ref.txt")


@pytest.mark.parametrize(
    ("grades", "low", "high"),
    [([4, 5], 1, 5), ([7, 9], 1, 10), ([0, 8], 0, 10), ([85, 95], 0, 100), ([0, 2], 0, 2), ([-2, 3], -2, 3)],
)
def test_a_guessed_scale_is_the_usual_one(grades, low, high):
    guessed = te.evaluate(grades=grades * 10)["mean"]
    stated = te.evaluate(grades=grades * 10, metrics=f"mean:low={low},high={high}").estimates[0]
    assert (guessed.low, guessed.high) == (stated.low, stated.high)


def test_ratings_are_covered_when_the_lowest_mark_is_rare():
    marks, shares = np.array([1, 7, 8, 9]), [0.05, 0.3, 0.5, 0.15]
    samples = np.random.default_rng(0).choice(marks, (100, 20), p=shares)
    found = [te.evaluate(grades=sample)["mean"] for sample in samples]
    assert sum(one.low <= marks @ shares <= one.high for one in found) >= 93


def test_models_graded_on_different_scales_are_noticed():
    race = te.compare(grades={"share": [0, 1, 0.5] * 12, "percent": [0, 100, 50] * 12})
    assert "grade-scales-differ" in {finding.code for finding in race.findings}


def test_sentences_with_a_blank_prediction_are_sent_to_the_text_task_and_not_to_dropping_rows():
    references = [f"the ferry leaves at {hour} sharp" for hour in range(10)]
    with pytest.raises(te.InputError, match="holds sentences"):
        te.evaluate(references, ["", *references[1:]])
