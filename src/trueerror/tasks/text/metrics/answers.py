"""Short answers against the best reference: exact match, and the F1 of their words."""

from __future__ import annotations

import re
import string
import unicodedata
from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial
from operator import eq

import numpy as np

from trueerror.errors import InputError
from trueerror.results.finding import Finding
from trueerror.scoring.metric import Metric, Rule, Setting, one_of
from trueerror.stats.intervals.rules import BoundedMean, Proportion
from trueerror.tasks.text.corpus import Corpus
from trueerror.tasks.text.encoding import Reading
from trueerror.tasks.text.rules import FOLD, SWITCH, Scorer, Tables, case_field, corpus_of, each_counted_once
from trueerror.tasks.text.spelling import spelling_advice
from trueerror.tasks.text.tokens import firsts
from trueerror.tasks.text.unicode import OTHER_PUNCTUATION, UNSPACED, cleaned, pattern

_SQUAD = "squad"
_NO_PUNCTUATION = str.maketrans("", "", string.punctuation)
_ARTICLES = re.compile(r"\b(?:an?|the)\b")

Answer = Sequence[str]


def _squad_words(text: str) -> Answer:
    """In lower case, without punctuation or English articles. Without spaces, each character is a word."""
    text = text.lower().translate(_NO_PUNCTUATION)
    if text.isascii():
        return _ARTICLES.sub(" ", text).split()
    # SQuAD keeps dashes and curly quotes, so they go only from an answer in another script.
    if len(pattern(r"[\p{L}--\p{Latin}]").findall(text)) > len(pattern(r"\p{Latin}").findall(text)):
        text = pattern(r"\p{P}").sub("", cleaned(text))
    text = pattern(OTHER_PUNCTUATION).sub("", unicodedata.normalize("NFC", text))
    return pattern(rf"[{UNSPACED}]\p{{M}}*").sub(r" \g<0> ", _ARTICLES.sub(" ", text)).split()


def _as_written(text: str) -> Answer:
    return unicodedata.normalize("NFC", text).strip()


def _overlap(answer: Answer, reference: Answer) -> float:
    if answer == reference:
        return 1.0
    if set(answer).isdisjoint(reference):
        return 0.0
    return 2 * (Counter(answer) & Counter(reference)).total() / (len(answer) + len(reference))


def _best(corpus: Corpus, score: Callable[[Answer, Answer], float], reading: Reading) -> Tables:
    def read() -> list[list[Answer]]:
        tidy = _squad_words if reading.tokenize == _SQUAD else _as_written
        return [
            list(map(tidy, reading.prepared(t))) for t in (corpus.references, *corpus.predictions.values())
        ]

    references, *answers = corpus.once(("answers", reading), read)
    items, tables = np.repeat(np.arange(corpus.counts.size), corpus.counts).tolist(), {}
    for model, own in zip(corpus.predictions, answers, strict=True):
        scores = np.fromiter(map(score, map(own.__getitem__, items), references), float, len(items))
        tables[model] = each_counted_once(np.maximum.reduceat(scores, firsts(corpus.counts)))
    return tables


def _exact_match(setting: Setting, normalize: str = "", lowercase: str = "", fold: str = "") -> Rule:
    reading = _reading(normalize or "none", lowercase, fold)
    scorer = Scorer(setting, "exact match", reading, partial(_best, corpus_of(setting), eq))
    share = Proportion(lambda sums: sums.table[0], lambda sums: sums.table[1], paired=True)
    advice = [*scorer.advice({_form_decides: not normalize}), *spelling_advice(scorer, untouched=False)]
    return scorer.rule(share, 1.0, _settings(reading), advice)


def _form_decides(scorer: Scorer) -> Finding | None:
    normal = scorer.reading._replace(tokenize=_SQUAD, lowercase=True)
    if not scorer.is_moved_by(normal):
        return None
    message = (
        "some answers differ from a reference only in case, punctuation or articles, and count as wrong. "
        f"exact_match:normalize=squad forgives those, and {scorer.change(normal)}."
    )
    return Finding("unnormalised-text", "warning", message)


def _token_f1(setting: Setting, fold: str = "") -> Rule:
    reading = _reading(_SQUAD, "", fold)
    scorer = Scorer(setting, "token F1", reading, partial(_best, corpus_of(setting), _overlap))
    return scorer.rule(BoundedMean(), 1.0, _settings(reading), spelling_advice(scorer, untouched=False))


def _reading(normalize: str, lowercase: str, fold: str) -> Reading:
    if normalize == _SQUAD and lowercase == "false":
        raise InputError(
            "normalize=squad puts answers in lower case. Leave out either it or lowercase=false."
        )
    return Reading(normalize, lowercase == "true" or normalize == _SQUAD, fold == "urdu")


def _settings(reading: Reading) -> str:
    return case_field(reading) + "|norm:squad" * (reading.tokenize == _SQUAD)


EXACT_MATCH = Metric(
    name="exact_match",
    title="exact match",
    meaning="The share of predictions that equal a reference, apart from white space around them.",
    needs="text",
    rule=_exact_match,
    aliases=("em",),
    options={"normalize": one_of(_SQUAD, "none"), "lowercase": SWITCH, "fold": FOLD},
)
TOKEN_F1 = Metric(
    name="token_f1",
    title="token F1",
    meaning="How far an answer's words overlap those of its best reference, as in SQuAD: 1 is the same words.",
    needs="text",
    rule=_token_f1,
    options={"fold": FOLD},
)
