"""Where the way that text is cut into tokens, and not its meaning, moves a score."""

from __future__ import annotations

import unicodedata
from collections.abc import Iterator

import numpy as np

from trueerror.results.digits import counted
from trueerror.results.finding import Finding
from trueerror.tasks.text.corpus import Corpus
from trueerror.tasks.text.encoding import tokenised
from trueerror.tasks.text.rules import Scorer
from trueerror.tasks.text.spelling import spelling_advice
from trueerror.tasks.text.tokenisers import OF_WORDS
from trueerror.tasks.text.tokens import firsts
from trueerror.tasks.text.unicode import OTHER_PUNCTUATION, UNSPACED, censuses_of

# Marks of Urdu, Arabic, Hindi and Chinese, and the ASCII that is typed for each.
_ASCII_MARKS = dict(zip("\u06d4\u060c\u061f\u0964\u3002\uff0c\uff1f\uff01", ".,?..,?!", strict=True))


def unspaced_tokeniser(corpus: Corpus) -> str | None:
    """The BLEU tokeniser for references without spaces. They alone decide, so that models share it."""
    census = censuses_of(corpus)[0]
    if not census.is_mostly(UNSPACED):
        return None
    return "zh" if census.count(r"\p{Han}") > 0.9 * census.count(f"[{UNSPACED}]") else "char"


def advice(scorer: Scorer) -> Iterator[Finding]:
    tokenize = scorer.reading.tokenize
    yield from scorer.advice(
        {
            _unspaced: tokenize in ("13a", "intl", "none"),
            _dropped_letters: tokenize == "ascii",
            _wordless: tokenize in OF_WORDS,
            _punctuation: tokenize in ("13a", "none"),
            _other_marks: tokenize not in OF_WORDS,
        }
    )
    yield from spelling_advice(scorer, untouched=not scorer.reading.fold and tokenize not in OF_WORDS)


def _unspaced(scorer: Scorer) -> Finding | None:
    sample = "".join(scorer.corpus.references[:200])
    already_cut = sample.count(" ") > len(sample) / 7
    if already_cut or (better := unspaced_tokeniser(scorer.corpus)) is None:
        return None
    message = (
        f"the references put no spaces between words, so {scorer.title} with tokenize={scorer.reading.tokenize} "
        f"takes whole phrases for words. Use tokenize={better}, or a metric of characters: chrf or cer."
    )
    return Finding("unsuitable-tokeniser", "warning", message)


def _dropped_letters(scorer: Scorer) -> Finding | None:
    if not (letters := sum(census.count(r"\p{L}") for census in censuses_of(scorer.corpus))):
        return None
    change = scorer.change(scorer.reading._replace(tokenize="unicode"))
    message = (
        f"tokenize=ascii, like rouge-score, throws away every letter but a to z: {letters:,} of them here. "
        f"Leaving the option out keeps them, and {change}."
    )
    return Finding("unsuitable-tokeniser", "warning", message)


def _wordless(scorer: Scorer) -> Finding | None:
    corpus = scorer.corpus
    lengths = tokenised(corpus, scorer.reading).references.lengths
    empty = np.flatnonzero(np.add.reduceat(lengths, firsts(corpus.counts)) == 0)
    if not empty.size:
        return None
    message = (
        f"the references of {counted(empty.size, 'item')}, first item {empty[0] + 1:,}, hold no letter or digit "
        f"that {scorer.title} can see, so no prediction can match them. chrf counts every character."
    )
    return Finding(
        "unsuitable-tokeniser", "warning" if empty.size > 0.01 * corpus.counts.size else "note", message
    )


def _punctuation(scorer: Scorer) -> Finding | None:
    censuses = censuses_of(scorer.corpus)
    marks = dict.fromkeys(mark for census in censuses for mark in census.matching(OTHER_PUNCTUATION))
    # A stray mark in a large corpus costs nothing that shows.
    rare = sum(census.count(OTHER_PUNCTUATION) for census in censuses) < 0.01 * scorer.corpus.counts.size
    if rare or unspaced_tokeniser(scorer.corpus):
        return None
    names = ", ".join(unicodedata.name(mark, mark).title() for mark in list(marks)[:2])
    message = (
        f"tokenize={scorer.reading.tokenize} leaves non-Latin punctuation ({names}) joined to the word before it, "
        f"so right words go unmatched. The option tokenize=intl separates it, and "
        f"{scorer.change(scorer.reading._replace(tokenize='intl'))}."
    )
    return Finding("unmatched-punctuation", "warning", message)


def _other_marks(scorer: Scorer) -> Finding | None:
    """One side writes a script's own mark where the other mostly writes ASCII."""
    corpus, (references, *predicted) = scorer.corpus, censuses_of(scorer.corpus)
    share = corpus.counts.size / len(corpus.references)
    for (model, texts), census in zip(corpus.predictions.items(), predicted, strict=True):
        for mark, plain in _ASCII_MARKS.items():
            wanted, given = references.count(mark) * share, census.count(mark)
            if max(wanted, given) <= 2 * min(wanted, given) + 0.02 * len(texts):
                continue
            surplus = "".join(texts).count(plain) - "".join(corpus.references).count(plain) * share
            if surplus / (wanted - given) > 0.5:
                marks = [f"the {unicodedata.name(mark).title()}", f"the ASCII {plain!r}"]
                theirs, ours = marks if wanted > given else marks[::-1]
                message = (
                    f"{model} mostly writes {ours} where the references have {theirs}, which {scorer.title} "
                    "counts as a mistake. If that is not one, make the punctuation the same first."
                )
                return Finding("unmatched-punctuation", "warning", message)
    return None
