"""chrF and chrF++, equal to sacrebleu's."""

from __future__ import annotations

from functools import partial

import numpy as np

from trueerror.scoring.metric import Metric, Rule, Setting, number, whole_number
from trueerror.stats.arrays import Array
from trueerror.stats.intervals.corpus import CorpusScore
from trueerror.tasks.text.advice import advice
from trueerror.tasks.text.corpus import Corpus
from trueerror.tasks.text.encoding import Reading, tokenised
from trueerror.tasks.text.metrics.ngrams import ngram_totals, shared_ngrams
from trueerror.tasks.text.rules import (
    FOLD,
    NOTHING,
    SWITCH,
    Scorer,
    Tables,
    TextCounts,
    case_field,
    corpus_of,
    divided,
)
from trueerror.tasks.text.tokens import best_pairs, by_pair

_MOST_ORDERS = 10


def _pair_counts(corpus: Corpus, reading: Reading, model: str, orders: int) -> Array:
    """Matched, predicted and reference n-grams, shaped (3, orders, references)."""
    text = tokenised(corpus, reading)
    predicted = text.predictions[model]
    matches = corpus.once(
        ("ngrams", reading, model, orders),
        lambda: by_pair(partial(shared_ngrams, orders=orders), predicted, text.references, corpus.counts),
    )
    wanted = ngram_totals(text.references.lengths, orders)
    # An order that the reference is too short for does not count against the prediction.
    given = ngram_totals(np.repeat(predicted.lengths, corpus.counts), orders) * (wanted > 0)
    return np.array([matches, given, wanted], dtype=float)


def _tables(corpus: Corpus, char_order: int, word_order: int, beta: float, reading: Reading) -> Tables:
    levels = [(reading, char_order), (reading._replace(tokenize="chrf"), word_order)]
    tables = {}
    for model in corpus.predictions:
        parts = [_pair_counts(corpus, level, model, orders) for level, orders in levels if orders]
        table = np.concatenate(parts, axis=1).reshape(-1, len(corpus.references))
        if len(corpus.references) > corpus.counts.size:
            table = table.take(best_pairs(corpus.counts, _score(TextCounts(table), beta)), axis=1)
        tables[model] = table
    return tables


def _score(sums: TextCounts, beta: float) -> Array:
    matches, given, wanted = np.split(sums.table, 3)
    counted = (given > NOTHING) & (wanted > NOTHING)
    orders = np.maximum(counted.sum(axis=0), 1)
    precision = divided(matches, given * counted).sum(axis=0) / orders
    recall = divided(matches, wanted * counted).sum(axis=0) / orders
    return 100 * divided((1 + beta**2) * precision * recall, beta**2 * precision + recall)


def _chrf(name: str, title: str, usual_word_order: int, meaning: str, aliases: tuple[str, ...]) -> Metric:
    def rule(
        setting: Setting,
        char_order: int = 6,
        word_order: int = usual_word_order,
        beta: float = 2.0,
        lowercase: str = "",
        fold: str = "",
    ) -> Rule:
        reading = Reading("char", lowercase == "true", fold == "urdu")
        tables = partial(_tables, corpus_of(setting), char_order, word_order, beta)
        scorer = Scorer(setting, title, reading, tables, partial(_score, beta=beta))
        settings = f"{case_field(reading)}|eff:yes|nc:{char_order}|nw:{word_order}|space:no"
        settings += f"|beta:{beta:g}" if beta != 2 else ""
        return scorer.rule(CorpusScore(), 100.0, settings, advice(scorer))

    options = {
        "char_order": whole_number(1, _MOST_ORDERS),
        "word_order": whole_number(0, _MOST_ORDERS),
        "beta": number(above=0),
        "lowercase": SWITCH,
        "fold": FOLD,
    }
    return Metric(name, title, meaning, "text", rule, aliases, options, unit="points")


_MEANING = (
    "How well runs of characters{} match a reference, from 0 to 100. A nearly right word earns part credit."
)
CHRF = _chrf("chrf", "chrF", 0, _MEANING.format(""), ("chrf2",))
CHRF_PLUS = _chrf("chrf++", "chrF++", 2, _MEANING.format(" and of words"), ("chrfpp", "chrf2++"))
