"""Text metrics beside sacrebleu, rouge-score and nltk, on generated text that is meant to be awkward."""

import json
import lzma
import shutil
import warnings
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import trueerror as te
from scripts import build_wordnet
from trueerror.tasks.text import encoding, tokens
from trueerror.tasks.text.encoding import Reading, encode
from trueerror.tasks.text.metrics import sequences, wordnet

sacrebleu = pytest.importorskip("sacrebleu")
rouge_scorer = pytest.importorskip("rouge_score.rouge_scorer")

WORDNET = Path("/usr/share/wordnet")
ROUGES = ["rouge1", "rouge2", "rougeL", "rougeLsum"]
AWKWARD = [
    *"aab19 .,-'(\"$%\n\t\u00a0\u2003\u2028\x1f",
    *"雨大。—€۔،بİΣé\u0301\u200b😀𠀀٣",
    *("  ", "&amp;", "&quot;", "lt;", "<skipped>", "-\n", "the ", "1.5", "..."),
]
ENGLISH = "the a car cars auto quick fast quickly run ran running go went big large is was Dog dogs 12 . , \n"


def pick(rng, pieces, most, joiner=""):
    return joiner.join(pieces[i] for i in rng.integers(len(pieces), size=rng.integers(most + 1)))


def corpus(seed, pieces, items=40, most=25, references=3, joiner=""):
    rng = np.random.default_rng(seed)
    truth = [
        [pick(rng, pieces, most, joiner) + joiner + "a" for _ in range(rng.integers(1, references + 1))]
        for _ in range(items)
    ]
    return truth, [pick(rng, pieces, most, joiner) for _ in range(items)]


def streams(truth):
    return [[item[i] if i < len(item) else None for item in truth] for i in range(max(map(len, truth)))]


def values(truth, predicted, metrics):
    return [line.value for line in te.evaluate(truth, predicted, metrics=metrics).estimates]


@pytest.mark.parametrize("name", ["13a", "intl", "zh", "char", "none"])
@pytest.mark.parametrize("many", [1000, 10_000])
def test_tokens_are_sacrebleus(name, many, monkeypatch):
    monkeypatch.setattr(encoding, "_MANY_TEXTS", many)
    rng = np.random.default_rng(0)
    texts = [pick(rng, AWKWARD, 8) for _ in range(4000)] + ["".join(map(chr, range(0x1F00, 0x10100, 3)))]
    # Half a character would keep polars out.
    texts[-1] = texts[-1].encode(errors="ignore").decode() if many < len(texts) else texts[-1]
    (found,), words = encode([texts], Reading(name))
    peer = sacrebleu.BLEU(tokenize=name).tokenizer
    for text, ids in zip(texts, found.lists(), strict=True):
        assert [words[i] for i in ids] == peer(text.rstrip()).split(), repr(text)


@given(
    seed=st.integers(0, 10_000),
    items=st.sampled_from([1, 2, 12]),
    name=st.sampled_from(["13a", "intl", "zh", "char", "none"]),
    order=st.integers(1, 4),
    lowercase=st.booleans(),
)
def test_bleu_is_sacrebleus(seed, items, name, order, lowercase):
    truth, predicted = corpus(seed, AWKWARD, items)
    peer = sacrebleu.BLEU(tokenize=name, max_ngram_order=order, lowercase=lowercase)
    ours = values(truth, predicted, f"bleu{order}:tokenize={name},lowercase={lowercase}")
    assert ours == pytest.approx([peer.corpus_score(predicted, streams(truth)).score], abs=1e-9)


@given(seed=st.integers(0, 10_000), items=st.sampled_from([1, 2, 12]), most=st.sampled_from([3, 25]))
def test_chrf_is_sacrebleus(seed, items, most):
    truth, predicted = corpus(seed, AWKWARD, items, most)
    peers = [sacrebleu.CHRF(), sacrebleu.CHRF(word_order=2), sacrebleu.CHRF(10, 1, 3, lowercase=True)]
    ours = values(
        truth, predicted, ["chrf", "chrf++", "chrf:char_order=10,word_order=1,beta=3,lowercase=true"]
    )
    assert ours == pytest.approx([p.corpus_score(predicted, streams(truth)).score for p in peers], abs=1e-9)


def test_an_alphabet_too_large_for_one_sort_gives_the_same_chrf():
    rng = np.random.default_rng(0)
    truth = ["".join(map(chr, 0x4E00 + rng.integers(9000, size=60))) for _ in range(100)]
    predicted = [text[:20] + text[25:40] + text[10:30] for text in truth]
    assert values(truth, predicted, "chrf") == pytest.approx(
        [sacrebleu.corpus_chrf(predicted, [truth]).score]
    )


@given(seed=st.integers(0, 10_000), stem=st.booleans(), ascii_only=st.booleans())
def test_rouge_is_rouge_scores(seed, stem, ascii_only):
    pieces = [*ENGLISH.split(" "), "it's", "x_y", *(["élève", "雨", "İ"] if ascii_only else [])]
    truth, predicted = corpus(seed, pieces, items=5, joiner=" ")
    scorer = rouge_scorer.RougeScorer(ROUGES, use_stemmer=stem)
    peer = [scorer.score_multi(item, text) for item, text in zip(truth, predicted, strict=True)]
    options = f"stem={stem},tokenize={'ascii' if ascii_only else 'unicode'}"
    asked = [f"{name}:{options},measure={m}" for name in ROUGES for m in ("precision", "recall", "f1")]
    expected = np.mean([[item[name] for name in ROUGES] for item in peer], axis=0)
    assert values(truth, predicted, asked) == pytest.approx(expected.ravel().tolist(), abs=1e-12)


def test_lsum_breaks_ties_between_subsequences_as_rouge_score_does(monkeypatch):
    monkeypatch.setattr(sequences, "_COLUMNS_HELD", 4)
    truth, predicted = corpus(0, [*"aaabbbccd", "\n"], items=200, most=40, references=1, joiner=" ")
    scorer = rouge_scorer.RougeScorer(["rougeLsum"])
    peer = [scorer.score(t[0], p)["rougeLsum"].fmeasure for t, p in zip(truth, predicted, strict=True)]
    result = te.evaluate(truth, predicted, metrics="rougeLsum", by=range(200))
    assert [line.value for line in result.estimates if line.slice] == pytest.approx(peer, abs=1e-12)


def test_the_size_of_a_block_changes_nothing(monkeypatch):
    truth, predicted = corpus(1, ENGLISH.split(" "), items=60, joiner=" ")
    metrics = ["bleu", "chrf++", *ROUGES, "meteor", "wer", "cer"]
    whole = values(truth, predicted, metrics)
    monkeypatch.setattr(tokens, "_BLOCK_TOKENS", 50)
    assert values(truth, predicted, metrics) == whole


@pytest.fixture(scope="module")
def nltk_wordnet(tmp_path_factory):
    if not (WORDNET / "index.sense").exists():
        pytest.skip("Debian's wordnet-base and wordnet-sense-index are not installed")
    from benchmarks.speed.text import nltk_wordnet

    folder = tmp_path_factory.mktemp("nltk_data")
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        yield nltk_wordnet(folder)
    shutil.rmtree(folder)


def test_meteor_is_nltks(nltk_wordnet):
    from nltk.translate.meteor_score import meteor_score

    truth, predicted = corpus(0, ENGLISH.lower().split()[:-2], items=300, most=14, joiner=" ")
    peer = [
        meteor_score([text.split() for text in item], own.split(), wordnet=nltk_wordnet)
        for item, own in zip(truth, predicted, strict=True)
    ]
    result = te.evaluate(truth, predicted, metrics="meteor", by=range(300))
    assert [line.value for line in result.estimates if line.slice] == pytest.approx(peer, abs=1e-12)


def test_synonyms_are_nltks(nltk_wordnet):
    irregular = [line.split()[0] for line in (WORDNET / "noun.exc").read_text().splitlines()[::5]]
    lemmas = sorted(nltk_wordnet.all_lemma_names())[::300]
    for word in [*irregular, *lemmas, *(lemma + end for lemma in lemmas for end in ("s", "ed", "er"))]:
        if "_" not in word:
            names = {name for synset in nltk_wordnet.synsets(word) for name in synset.lemma_names()}
            assert wordnet.synonyms(word) == {name for name in names if "_" not in name}, word


def test_the_shipped_table_is_what_the_script_builds():
    if not (WORDNET / "data.noun").exists():
        pytest.skip("Debian's wordnet-base is not installed")
    shipped = json.loads(lzma.decompress((build_wordnet.PACKAGE / wordnet.TABLE).read_bytes()))
    assert shipped == build_wordnet.table(WORDNET)
    assert (build_wordnet.PACKAGE / "WORDNET-LICENSE").read_text() == shipped["notice"]


def edits(a, b):
    row = list(range(len(b) + 1))
    for i, x in enumerate(a, 1):
        above, row = row, [i]
        for j, y in enumerate(b, 1):
            row.append(min(above[j] + 1, row[-1] + 1, above[j - 1] + (x != y)))
    return row[-1]


@given(seed=st.integers(0, 10_000))
def test_error_rates_are_edits_to_the_nearest_reference_over_its_length(seed):
    truth, predicted = corpus(seed, AWKWARD, items=4, most=12)
    expected = []
    for cut in (str.split, str.strip):
        nearest = [
            min((edits(cut(own), cut(text)), -len(cut(text))) for text in item)
            for item, own in zip(truth, predicted, strict=True)
        ]
        expected.append(sum(count for count, _ in nearest) / -sum(length for _, length in nearest))
    assert values(truth, predicted, ["wer", "cer"]) == pytest.approx(expected)
