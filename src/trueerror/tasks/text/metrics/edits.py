"""The word and character error rates."""

from __future__ import annotations

from functools import partial

import numpy as np

from trueerror.scoring.metric import Metric, Rule, Setting
from trueerror.stats.intervals.rules import Loss
from trueerror.tasks.text.advice import advice
from trueerror.tasks.text.corpus import Corpus
from trueerror.tasks.text.encoding import Reading, tokenised
from trueerror.tasks.text.metrics.sequences import edit_distances
from trueerror.tasks.text.rules import (
    ANY_TOKENISER,
    FOLD,
    SWITCH,
    Scorer,
    Tables,
    case_field,
    corpus_of,
)
from trueerror.tasks.text.tokens import best_pairs, by_pair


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
