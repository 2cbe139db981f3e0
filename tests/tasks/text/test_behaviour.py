"""What a user of the text metrics sees: shapes of input, scripts, findings and intervals."""

import gzip
import json
import tracemalloc
import unicodedata
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest

import trueerror as te
from benchmarks.coverage.text import Population, Study
from trueerror.cli.main import run
from trueerror.tasks.text.metrics import sequences
from trueerror.tasks.text.task import Text

TEXT_METRICS = [metric.name for metric in Text.metrics]
URDU = "وہ کل کتاب لینے شہر گئی تھی۔"
URDU_IN_ARABIC_LETTERS = URDU.translate(str.maketrans("یکہ", "يكه"))
SENTENCES = {
    "Urdu": URDU,
    "Hindi": "वह कल किताब लेने शहर गई थी।",
    "Arabic": "ذهبت أمس إلى المدينة لشراء كتاب",
    "Chinese": "她昨天进城去买书了。",
    "Japanese": "彼女は昨日本を買いに町へ行きました。",
    "Thai": "เมื่อวานเธอไปซื้อหนังสือในเมือง",
}


def translations(items=60, seed=0, slips=0.3):
    """References, and predictions whose share of wrong words depends on the document, which has 3 items."""
    rng = np.random.default_rng(seed)
    words = np.array([f"w{i}" for i in range(50)])
    truth = [words[np.random.default_rng(i).integers(50, size=5 + i % 9)] for i in range(items)]
    rates = np.repeat(rng.beta(2, 2 / slips - 2, items), 3)
    predicted = [
        np.where(rng.random(t.size) < rate, "oops", t) for t, rate in zip(truth, rates, strict=False)
    ]
    return list(map(" ".join, truth)), list(map(" ".join, predicted))


def value(truth, predicted, metric, **arguments):
    return te.evaluate(truth, predicted, metrics=metric, **arguments).estimates[0].value


def said(truth, predicted, metrics):
    return {f.code: f.message for f in te.evaluate(truth, predicted, metrics=metrics).findings}


def numbers(result, where=None):
    return [x for e in result.estimates if e.slice == where for x in (e.value, e.low, e.high)]


@pytest.mark.parametrize("text", SENTENCES.values(), ids=SENTENCES)
def test_a_text_is_a_perfect_copy_of_itself_in_any_script(text):
    result = te.evaluate([text], [text], metrics=TEXT_METRICS)
    for line in result.estimates:
        best = 0 if line.metric in ("wer", "cer") else 100 if line.metric[:4] in ("bleu", "chrf") else 1
        assert line.value == pytest.approx(best, abs=0.003), line.metric
        assert line.low < line.high


@pytest.mark.parametrize(
    ("reference", "predicted", "expected"),
    [
        ("schön", "schün", 0),
        ("كتاب", "كتـــاب", 1),
        ("خوش حال", "خوش\u200cحال", 1),
        ("one two", "\ufeffone\u200btwo", 1),
        ("cooperate", "co\u00adoperate", 1),
        ("买书", "买iPhone", 0.5),
        ("ที่ดี", "ทีดี", 0.5),
        ("دِل", "دَل", 0),
    ],
)
def test_what_counts_as_one_word(reference, predicted, expected):
    assert value([reference], [predicted], "rouge1") == expected


def test_urdu_letters_are_folded_only_when_asked():
    pair = [URDU + " ۱۲"], [URDU_IN_ARABIC_LETTERS + " 12"]
    for metric, best in {"bleu": 100, "chrf++": 100, "rouge2": 1, "exact_match": 1, "cer": 0}.items():
        assert value(*pair, f"{metric}:fold=urdu") == pytest.approx(best)
        assert value(*pair, metric) != pytest.approx(best, abs=0.2)
    assert said(*pair, ["chrf", "rouge1"])["mixed-letter-forms"].endswith("to 100.0.")
    assert "mixed-letter-forms" not in said(*pair, "chrf:fold=urdu")
    assert "mixed-letter-forms" not in said([SENTENCES["Arabic"]], [SENTENCES["Arabic"]], "chrf")


@pytest.mark.parametrize(
    ("reference", "predicted", "metric", "code", "cure"),
    [
        (URDU, URDU[:-1] + " ۔", "bleu", "unmatched-punctuation", "bleu:tokenize=intl"),
        ("un été âgé", unicodedata.normalize("NFD", "un été âgé"), "chrf", "unnormalised-text", "rouge1"),
        ("a b c d", "\ufeffa b c d", "bleu", "unnormalised-text", "rouge1"),
        (SENTENCES["Thai"], SENTENCES["Thai"], "wer", "unsuitable-tokeniser", "cer"),
        (SENTENCES["Chinese"], "她", "bleu", "tokeniser-assumed", "bleu:tokenize=zh"),
        (URDU, URDU, "rouge1:tokenize=ascii", "unsuitable-tokeniser", "rouge1"),
        ("?!", "?!", "rouge1", "unsuitable-tokeniser", "chrf"),
        ("north gate", "north gate", "bleu", "text-too-short", "bleu2"),
        ("a b", "a b", "rougeLsum", "no-line-breaks", "rougeL"),
        ("hoy llueve mucho en la ciudad y nadie quiere salir de casa", "hoy", "meteor", "exact-matches-only",
         "meteor:match=exact"),
        ("il pleut sur la ville et personne ne veut sortir de la maison", "il", "meteor", "exact-matches-only",
         "meteor:match=synonyms"),
    ],
)  # fmt: skip
def test_a_finding_speaks_only_where_it_applies(reference, predicted, metric, code, cure):
    assert code in said([reference], [predicted], metric)
    assert code not in said([reference], [predicted], cure)


def test_a_few_unnormalised_texts_among_many_are_only_a_note():
    for items, severity in ((50, "warning"), (200, "note")):
        result = te.evaluate(["été"] * items, ["e\u0301té"] + ["été"] * (items - 1), metrics="chrf")
        assert [(f.code, f.severity) for f in result.findings] == [("unnormalised-text", severity)]


def test_the_references_alone_choose_the_tokeniser():
    def signature(reference, predicted):
        return te.evaluate([reference], [predicted], metrics="bleu").metrics[0].signature

    assert (
        signature("she went", SENTENCES["Chinese"])
        == f"nrefs:1|case:mixed|eff:no|tok:13a|smooth:exp|trueerror:{te.__version__}"
    )
    assert "tok:zh" in signature(SENTENCES["Chinese"], "she went")
    assert "tok:char" in signature(SENTENCES["Japanese"], "") and "tok:char" in signature(
        SENTENCES["Thai"], ""
    )


def test_references_come_in_any_usual_shape(tmp_path):
    first, second, predicted = ["a b c", "d e", "12"], ["a x y", "d f", "13"], ["a x y", "d e g", "13"]
    lists = [list(pair) for pair in zip(first, second, strict=True)]
    columns = {"ref1": first, "ref2": second, "refs": lists, "out": predicted}
    path = tmp_path / "texts.jsonl"
    pl.DataFrame(columns).write_ndjson(path)
    expected = pytest.approx((1 + 0.8 + 1) / 3)
    for truth in (
        lists,
        np.array(lists),
        pd.Series(lists),
        pl.Series(lists),
        pd.DataFrame(columns)[["ref1", "ref2"]],
    ):
        assert value(truth, np.array(predicted), "rouge1") == expected
    assert value([lists[0], "d e", ("13", None, " ")], predicted, "rouge1") == expected
    for data in (columns, pd.DataFrame(columns), pl.DataFrame(columns), path):
        for truth in ("refs", ["ref1", "ref2"], "ref?"):
            assert value(truth, "out", "rouge1", data=data) == expected


def test_a_blank_reference_does_not_cancel_the_brevity_penalty():
    assert value([["a b c d e f g h i j", ""]], ["a b c d"], "bleu") == pytest.approx(
        100 * np.exp(1 - 10 / 4)
    )


def test_blank_predictions_are_scored_and_words_like_na_are_text():
    truth, predicted = ["NA", "None", "7", "x", "y", "z"], ["NA", " None ", 7, None, np.nan, ""]
    assert value(truth, predicted, "exact_match") == 0.5
    assert "3" in said(truth, predicted, "exact_match")["blank-predictions"]
    nothing = te.evaluate(["a b"] * 3, [""] * 3, metrics=TEXT_METRICS)
    assert [line.value for line in nothing.estimates] == [
        float(name in ("wer", "cer")) for name in TEXT_METRICS
    ]


def test_an_item_without_a_reference_is_dropped_only_on_request():
    result = te.evaluate(["a", "", "c"], ["a", "b", "d"], metrics="exact_match", missing="drop")
    assert result["exact_match"].value == 0.5 and "rows-dropped" in {f.code for f in result.findings}


@pytest.mark.parametrize(
    ("truth", "predicted", "arguments", "message"),
    [
        (
            [["a", "b", "c"], ["d", "e", "f"]],
            ["a", "b", "c"],
            {},
            "2 items.*3 predictions.*sacrebleu's shape",
        ),
        (["a", "b", "c"], [["a", "b", "c"]], {}, "3 texts.*1 list.*sacrebleu's order"),
        (__file__, ["a"], {}, "is a path"),
        (["a"], Path("hyp.txt"), {}, "y_pred is a path.*'hyp.txt'"),
        ([[["a", "b"]], [["c"]]], ["a b", "c"], {}, "Join tokens"),
        (["a b", "c"], [["a", "b"], ["c"]], {}, "Join tokens"),
        ("a b", "a b", {}, "one string"),
        ([], [], {}, "empty"),
        (["a"], ["a" * 5_000_001], {}, "limit is 5,000,000"),
        (["a"], ["a"], {"pos_label": "a"}, "for classes"),
        (["a"], ["a"], {"metrics": "accuracy"}, "task is text"),
        (["a"], ["a"], {"metrics": "bleu:tokenize=14a"}, "13a or intl"),
        (["a"], None, {"y_score": [0.5]}, "for classes"),
    ],
)
def test_bad_input_names_the_problem(truth, predicted, arguments, message):
    with pytest.raises(te.InputError, match=message):
        te.evaluate(truth, predicted, task="text", **arguments)


def test_sentences_stay_classes_without_a_task_but_the_user_is_told():
    result = te.evaluate(*translations(40))
    assert result.data.task == "multiclass" and "looks-like-text" in {f.code for f in result.findings}


def test_sentences_that_fail_as_classes_point_to_the_text_task():
    truth, _ = translations(40)
    with pytest.raises(te.InputError, match="--task to 'text'"):
        te.evaluate(truth, [text + " more" for text in truth])


def test_usual_names_need_no_arguments():
    data = {"reference": ["a b c d"], "prediction": ["a b"]}
    assert te.evaluate(data=data, metrics="ROUGE1_recall:stem=false").estimates[0].value == 0.5


def test_a_table_large_enough_for_batches_is_still_scored_as_one_corpus(tmp_path, monkeypatch):
    truth, predicted = translations()
    pl.DataFrame({"ref": truth, "out": predicted}).write_csv(tmp_path / "texts.csv")
    monkeypatch.setattr("trueerror.io.formats.parts.LARGE_BYTES", 1)
    assert value("ref", "out", "bleu", data=tmp_path / "texts.csv") == value(truth, predicted, "bleu")


def test_order_slices_and_copies_within_groups_change_nothing():
    truth, predicted = (np.array(texts) for texts in translations())
    documents, half = np.arange(60) // 3, np.arange(60) < 30

    def scored(rows, **arguments):
        return te.evaluate(
            truth[rows], predicted[rows], metrics=TEXT_METRICS, groups=documents[rows], **arguments
        )

    whole = scored(slice(None), by=half)
    assert numbers(scored(np.random.default_rng(0).permutation(60))) == pytest.approx(numbers(whole))
    assert numbers(scored(half)) == pytest.approx(numbers(whole, {"slice": "True"}))
    doubled = scored(np.repeat(np.arange(60), 2))
    assert numbers(doubled)[::3] == pytest.approx(numbers(whole)[::3])
    assert doubled["bleu"].low == pytest.approx(whole["bleu"].low)


def test_a_weight_counts_as_that_many_copies():
    truth, predicted = (np.array(texts) for texts in translations())
    weights = 1 + np.arange(60) % 3
    copies = te.evaluate(truth.repeat(weights), predicted.repeat(weights), metrics=TEXT_METRICS)
    weighted = te.evaluate(truth, predicted, metrics=TEXT_METRICS, sample_weight=weights / 7)
    assert numbers(weighted)[::3] == pytest.approx(numbers(copies)[::3])


def test_a_copy_is_never_different_and_a_better_system_wins_in_each_direction(tmp_path):
    truth, poor = translations(slips=0.5)
    race = te.compare(
        truth, {"a": poor, "copy": list(poor), "good": translations(slips=0.1)[1]}, metrics=["bleu", "wer"]
    )
    assert race.difference("copy", "a").verdict == "undecided" and race.difference("copy", "a").p_value == 1
    assert "identical-predictions" in {finding.code for finding in race.findings}
    assert race.difference("good", "a").verdict == race.difference("good", "a", "wer").verdict == "better"
    race.save(tmp_path / "race.json")
    assert str(te.load(tmp_path / "race.json")) == str(race) and "tok:13a" in str(race)


def test_the_bootstrap_sums_counts_in_each_resample():
    truth, predicted = translations(120)
    default, resampled = (
        te.evaluate(truth, predicted, metrics="bleu", method=m)["bleu"] for m in ("auto", "bootstrap")
    )
    assert (resampled.low, resampled.high) == pytest.approx((default.low, default.high), abs=1)


def test_a_function_of_your_own_sees_the_texts():
    def among(y_true, y_pred):
        return np.mean([text in references for references, text in zip(y_true, y_pred, strict=True)])

    result = te.evaluate([["a", "b"], ["c"]] * 5, ["b", "d"] * 5, task="text", metrics=among)
    assert result["among"].value == 0.5 and result.metrics[0].higher_is_better


def test_intervals_cover_when_documents_are_the_groups():
    (truth, first), (_, second) = translations(900), translations(900, seed=1)
    population = Population("simulated", truth, [first, second], [str(i // 3) for i in range(900)])
    study = Study(population, ("bleu", "chrf", "rougeL"))
    assert min(min(shares) for shares in study.coverage(30, 1000).values()) > 93
    assert study.coverage(30, 1000, grouped=False)["bleu"][0] < 91


def test_a_very_long_document_needs_little_memory():
    words = np.random.default_rng(0).integers(2000, size=(600, 20)).astype(str)
    reference = "\n".join(map(" ".join, words))
    predicted = "\n".join(map(" ".join, words[:, :15]))
    tracemalloc.start()
    result = te.evaluate([reference], [predicted], metrics=["bleu", "chrf", "rougeL", "wer", "cer"])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert result["rougeL"].value == pytest.approx(6 / 7) and result["wer"].value == 0.25
    assert peak < 40e6
    assert value([reference], [predicted], "rougeLsum") == pytest.approx(6 / 7)


def test_a_document_past_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr(sequences, "MOST_TOKENS", 3)
    with pytest.raises(te.InputError, match="too long for ROUGE-L"):
        value(["a b c d"], ["a b c d"], "rougeL")


@pytest.fixture
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (truth, poor), good = translations(slips=0.5), translations(slips=0.1)[1]
    truth[0] += " élève\u2028two\x85three\rfour"
    for name, lines in {
        "ref": truth,
        "a": poor,
        "b": good,
        "docs": [f"d{i // 3}" for i in range(60)],
    }.items():
        (tmp_path / f"{name}.txt").write_bytes("\n".join(lines).encode() + b"\n")
    pl.DataFrame({"ref": truth, "a": poor, "b": good}).write_parquet("all.parquet")
    return tmp_path


def output(capsys, command, code=0):
    assert run([*command.split(), "--json"]) == code
    printed = capsys.readouterr()
    return printed.err if code == 2 else json.loads(printed.out)


def test_files_of_lines_and_columns_of_a_table_agree(files, capsys):
    lines = output(capsys, "compare a.txt b.txt --ref ref.txt --groups docs.txt --require better")
    table = output(capsys, "compare all.parquet --ref ref --pred a --pred b --groups docs.txt")
    assert (
        lines["estimates"] == table["estimates"]
        and lines["data"]["fingerprint"] == table["data"]["fingerprint"]
    )
    assert (lines["estimates"][0]["metric"], lines["estimates"][0]["units"]) == ("bleu", 20)


def test_files_with_ids_are_joined(files, capsys):
    (files / "key.jsonl").write_text('{"id": 1, "refs": ["a b", "c"]}\n{"id": 2, "refs": ["d"]}\n')
    (files / "x.csv").write_text("id,text\n2,d\n1,c\n")
    (files / "y.csv").write_text("id,text\n1,a b\n2,\n")
    result = output(
        capsys, "compare x.csv y.csv --truth-file key.jsonl --ref refs --pred text --metric exact_match"
    )
    assert [line["value"] for line in result["estimates"]] == [1, 0.5]


@pytest.mark.parametrize(
    "resave",
    [lambda b: b"\xef\xbb\xbf" + b, lambda b: b.replace(b"\n", b"\r\n"), lambda b: b[:-1], gzip.compress],
    ids=["bom", "crlf", "no last line feed", "gzip"],
)
def test_a_file_saved_another_way_scores_the_same(files, capsys, resave):
    command = "evaluate a.txt --ref ref.txt --groups docs.txt --metric bleu,cer"
    clean = output(capsys, command)
    for path in files.glob("*.txt"):
        path.write_bytes(resave(path.read_bytes()))
    assert output(capsys, command) == clean


@pytest.mark.parametrize(
    ("content", "command", "message"),
    [
        (b"one\n", "evaluate x.txt --ref ref.txt", "x.txt has 1 line, but ref.txt has 60"),
        (b"d\n" * 60 + b"\n", "evaluate a.txt --ref ref.txt --groups x.txt", "ends in blank lines"),
        (b"one\rtwo\r", "evaluate x.txt --ref x.txt", "carriage return"),
        (b"caf\xe9\n", "evaluate x.txt --ref x.txt", "--encoding"),
        (b"one\n\nthree\n", "evaluate x.txt --ref x.txt", "line 2 of x.txt"),
        (b"", "evaluate x.txt --ref ref.txt", "empty"),
        (b"", "evaluate all.parquet --ref ref.txt", "--pred COL"),
        (b'one\n"two\n', "evaluate x.txt --metric bleu", "--ref FILE"),
        (b"", "compare a.txt b.txt --truth ref.txt", "--ref ref.txt"),
        (b"", "evaluate a.txt b.txt --ref ref.txt", "use compare"),
        (b"", "evaluate a.txt --ref ref.txt --truth y", "--truth"),
        (b"", "evaluate a.txt --ref ref.txt --sheet 1", "--sheet"),
        (b"", "evaluate a.txt --ref ref.txt --task binary", "--task"),
        (b"", "evaluate a.txt --ref ref.txt --filter none", "--filter"),
    ],
)
def test_the_command_refuses_what_it_cannot_score(files, capsys, content, command, message):
    (files / "x.txt").write_bytes(content)
    assert message in output(capsys, command, code=2)


@pytest.mark.parametrize("flag", ["--ref", "--groups"])
def test_no_input_is_written_over(files, capsys, flag):
    before = (files / "ref.txt").read_bytes()
    (files / "in.md").write_bytes(before)
    assert "overwritten" in output(capsys, f"evaluate a.txt --ref ref.txt {flag} in.md --out in.md", code=2)
    assert (files / "in.md").read_bytes() == before
