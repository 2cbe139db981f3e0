"""Exact match, and the word and character error rates."""

from __future__ import annotations

import unicodedata
from collections.abc import Sequence
from functools import partial

import numpy as np

from trueerror.scoring.metric import Metric, Rule, Setting
from trueerror.stats.arrays import Array
from trueerror.stats.intervals.rules import Loss, Proportion
from trueerror.tasks.text.advice import advice
from trueerror.tasks.text.corpus import Corpus
from trueerror.tasks.text.metrics.sequences import edit_distances
from trueerror.tasks.text.rules import (
    ANY_TOKENISER,
    FOLD,
    SWITCH,
    Scorer,
    Tables,
    case_field,
    corpus_of,
    each_counted_once,
)
from trueerror.tasks.text.spelling import spelling_advice
from trueerror.tasks.text.tokens import Reading, best_pairs, by_pair, firsts, tokenised


def _edit_tables(corpus: Corpus, reading: Reading) -> Tables:
    """The edits to the nearest reference, and that reference's length."""
    text, tables = tokenised(corpus, reading), {}
    for model, predicted in text.predictions.items():
        work = partial(by_pair, edit_distances, predicted, text.references, corpus.counts)
        edits = corpus.once(("edits", reading, model), work).astype(float)
        nearest = best_pairs(corpus.counts, -edits, text.references.lengths)
        tables[model] = np.stack([edits[nearest], text.references.lengths[nearest]])
    return tables


def _error_rate(setting: Setting, title: str, tokenize: str, lowercase: str = "", fold: str = "") -> Rule:
    reading = Reading(tokenize, lowercase == "true", fold == "urdu")
    scorer = Scorer(setting, title, reading, partial(_edit_tables, corpus_of(setting, takes_silence=True)))
    return scorer.rule(Loss(), np.inf, f"{case_field(reading)}|tok:{tokenize}", advice(scorer))


def _match_tables(corpus: Corpus, reading: Reading) -> Tables:
    def tidy(texts: Sequence[str]) -> Array:
        return np.array(
            [unicodedata.normalize("NFC", t).strip() for t in reading.prepared(texts)], dtype=object
        )

    references, starts = tidy(corpus.references), firsts(corpus.counts)
    return {
        model: each_counted_once(
            np.logical_or.reduceat(np.repeat(tidy(texts), corpus.counts) == references, starts)
        )
        for model, texts in corpus.predictions.items()
    }


def _exact_match(setting: Setting, lowercase: str = "", fold: str = "") -> Rule:
    reading = Reading("none", lowercase == "true", fold == "urdu")
    scorer = Scorer(setting, "exact match", reading, partial(_match_tables, corpus_of(setting)))
    share = Proportion(lambda sums: sums.table[0], lambda sums: sums.table[1], paired=True)
    return scorer.rule(share, 1.0, case_field(reading), spelling_advice(scorer, untouched=False))


EXACT_MATCH = Metric(
    name="exact_match",
    title="exact match",
    meaning="The share of predictions that equal a reference, apart from white space around them.",
    needs="text",
    rule=_exact_match,
    aliases=("em",),
    options={"lowercase": SWITCH, "fold": FOLD},
)
WER = Metric(
    name="wer",
    title="word error rate",
    meaning="The words to change, add or remove, for each word of the references. It can pass 1.",
    needs="text",
    rule=partial(_error_rate, title="WER", tokenize="none"),
    aliases=("word_error_rate",),
    options={"tokenize": ANY_TOKENISER, "lowercase": SWITCH, "fold": FOLD},
    higher_is_better=False,
    undefined_when="the references hold no words",
)
CER = Metric(
    name="cer",
    title="character error rate",
    meaning="The characters to change, add or remove, for each character of the references. It can pass 1.",
    needs="text",
    rule=partial(_error_rate, title="CER", tokenize="char+space"),
    aliases=("character_error_rate",),
    options={"lowercase": SWITCH, "fold": FOLD},
    higher_is_better=False,
    undefined_when="the references hold no characters",
)
