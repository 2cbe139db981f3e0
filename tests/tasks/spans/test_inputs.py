"""Tags as lists, as a column and in CoNLL files give the same scores, and bad input is refused by name."""

import numpy as np
import pandas as pd
import pytest

import trueerror as te

pytestmark = pytest.mark.usefixtures("in_scratch_folder")

TRUTH = [["B-PER", "I-PER", "O"], ["B-LOC"], ["B-LOC", "O", "B-PER"]]
PREDICTED = [["B-PER", "O", "O"], ["B-LOC"], ["I-LOC", "O", "B-PER"]]
F1 = pytest.approx(0.75)
LONG = pd.DataFrame(
    {
        "doc": list("aaaabbb"),
        "n": [1, 1, 1, 2, 1, 1, 1],
        "s": [1, 1, 1, 2, 3, 3, 3],
        "y": np.concatenate(TRUTH),
        "p": np.concatenate(PREDICTED),
    }
)


def f1(*args, **kwargs):
    return te.evaluate(*args, metrics="span_f1", **kwargs)["span_f1"].value


def conll(*sides, gap=" "):
    sentences = (zip(*own, strict=True) for own in zip(*sides, strict=True))
    return "\n".join("".join(gap.join(["#", *tags]) + "\n" for tags in own) for own in sentences)


def test_lists_and_columns():
    values = [
        f1(pd.Series(TRUTH), [np.array(own) for own in PREDICTED]),
        te.evaluate("y", "p", data={"y": TRUTH, "p": PREDICTED})["span_f1"].value,
        f1(list(LONG.y), list(LONG.p), groups=list(LONG.s)),
        f1("y", "p", data=LONG.rename(columns={"s": "sentence_id"})),
    ]
    assert values == [F1] * 4


@pytest.mark.parametrize("groups", [["doc", "n"], ["s", "doc"]])
def test_a_column_with_documents(groups):
    result = te.evaluate("y", "p", data=LONG, groups=groups, task="spans")
    assert (result["span_f1"].value, result.data.rows, result.data.groups) == (F1, 3, 2)


def test_padded_numbers():
    names = ["O", "B-PER", "I-PER", "B-LOC", "I-LOC"]
    truth = np.array([[-100, 1, -100, 2, 0], [3, -100, -100, -100, -100], [3, 0, 1, -100, -100]])
    predicted = np.array([[3, 1, 1, 0, 0], [3, 4, 1, 1, 1], [4, 0, 1, 2, 2]])
    assert f1(truth, predicted, classes=names, ignore=-100) == F1
    assert f1(truth.ravel(), predicted.ravel(), groups=np.arange(15) // 5, classes=names, ignore=-100) == F1


def test_conll_files(saved, as_json):
    saved(conll(TRUTH, PREDICTED), "out.txt")
    saved("-DOCSTART- O\n\n" + conll(TRUTH[:2]) + "\n-DOCSTART- O\n\n" + conll(TRUTH[2:]), "gold.conll")
    saved("# a comment\n" + conll(PREDICTED, gap="\t").replace("\n", "\r\n"), "mine.conll")
    saved(conll(TRUTH, TRUTH), "perfect.txt")
    assert [f1("gold.conll", "mine.conll"), te.evaluate(data="out.txt")["span_f1"].value] == [F1, F1]
    apart = as_json("evaluate mine.conll --truth-file gold.conll")
    assert (apart["estimates"][0]["value"], apart["data"]["groups"]) == (F1, 2)
    assert [
        line["value"] for line in as_json("compare out.txt perfect.txt --metric span_f1")["estimates"]
    ] == [F1, 1]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (conll(PREDICTED).replace("# B-LOC", "x B-LOC"), "'x' of sentence 2 in line 5 of mine.conll"),
        (conll(PREDICTED).replace("\n\n", "\n", 1), "line 4 of mine.conll"),
        (conll(PREDICTED[:2]), "only one goes on"),
        (conll(PREDICTED).replace("# B-LOC", "B-LOC"), "Line 5 of mine.conll"),
    ],
)
def test_files_that_do_not_line_up(saved, command, text, words):
    saved(conll(TRUTH), "gold.conll"), saved(text, "mine.conll")
    code, _, error = command("evaluate mine.conll --truth-file gold.conll")
    assert code == 2 and words in error


@pytest.mark.parametrize(
    ("predicted", "words"),
    [
        ([PREDICTED[0], ["O", "O"], PREDICTED[2]], "1 tag in sentence 2, but y_pred has 2"),
        (PREDICTED[1:], "3 sentences, but y_pred has 2"),
        ([*PREDICTED[:2], ["O", "PER", "O"]], "'PER' in token 2 of sentence 3"),
        ([*PREDICTED[:2], [0, 1, 2]], "classes="),
        ([*PREDICTED[:2], "O O O"], "sentence 3, where a list"),
        (list(LONG.p), "different forms"),
    ],
)
def test_bad_tags_are_refused(refusal, predicted, words):
    assert words in refusal(f1, TRUTH, predicted)


def test_a_column_needs_its_sentences(refusal):
    assert "name each row's sentence" in refusal(f1, LONG.y, LONG.p)
    assert "comes back to an earlier sentence with 1 in row 5" in refusal(f1, "y", "p", data=LONG, groups="n")
    assert "in sentence 1" in refusal(f1, "y", "p", data=LONG, groups="s", by="y")
