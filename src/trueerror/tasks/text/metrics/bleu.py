"""Corpus BLEU, equal to sacrebleu's."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

import numpy as np

from trueerror.results.finding import Finding
from trueerror.scoring.metric import Metric, Rule, Setting, one_of
from trueerror.stats.arrays import Array
from trueerror.stats.intervals.corpus import CorpusScore
from trueerror.tasks.text.advice import advice, unspaced_tokeniser
from trueerror.tasks.text.corpus import Corpus
from trueerror.tasks.text.encoding import Reading, tokenised
from trueerror.tasks.text.metrics.ngrams import ngram_totals, shared_ngrams
from trueerror.tasks.text.rules import (
    FOLD,
    NOTHING,
    SACREBLEU_TOKENISERS,
    SWITCH,
    Scorer,
    Tables,
    TextCounts,
    case_field,
    corpus_of,
)
from trueerror.tasks.text.tokens import Tokens, best_pairs, by_item
from trueerror.wording import listed

_ORDERS = 4


def _tables(corpus: Corpus, reading: Reading) -> Tables:
    """The matches of each order, the predicted n-grams of each order, and the closest reference length."""

    def table(predicted: Tokens, references: Tokens) -> Array:
        matches = by_item(partial(shared_ngrams, orders=_ORDERS), predicted, references, corpus.counts)
        apart = np.abs(references.lengths - np.repeat(predicted.lengths, corpus.counts))
        closest = references.lengths[best_pairs(corpus.counts, -apart, -references.lengths)]
        return np.vstack([matches, ngram_totals(predicted.lengths, _ORDERS), closest]).astype(float)

    text = tokenised(corpus, reading)
    return corpus.once(
        ("bleu", reading),
        lambda: {name: table(own, text.references) for name, own in text.predictions.items()},
    )


def _score(sums: TextCounts, order: int) -> Array:
    matches, totals, reference = sums.table[:order], sums.table[_ORDERS : _ORDERS + order], sums.table[-1]
    unmatched = matches < NOTHING
    # The first order without a match counts half a match, the next a quarter, and so on.
    smoothed = (
        np.where(unmatched, 0.5 ** np.cumsum(unmatched, axis=0), matches) if unmatched.any() else matches
    )
    brevity = np.minimum(1 - reference / totals[0], 0.0)
    score = 100 * np.exp(brevity + np.log(np.minimum(smoothed / totals, 1.0)).mean(axis=0))
    return np.where(unmatched[0] | (totals[-1] < NOTHING), 0.0, score)


def _findings(scorer: Scorer, order: int, chosen: str | None) -> Iterator[Finding]:
    if chosen is not None:
        message = (
            f"the references' script puts no spaces between words, so BLEU uses the {chosen} tokeniser, and not "
            "13a. Name another as in 'bleu:tokenize=13a'."
        )
        yield Finding("tokeniser-assumed", "note", message)
    tables = scorer.tables(scorer.reading)
    short = [name for name, t in tables.items() if t[_ORDERS].any() and not t[_ORDERS + order - 1].any()]
    if short:
        message = (
            f"no prediction{f' of {listed(short)}' if len(tables) > 1 else ''} has {order} tokens, so "
            f"{scorer.title} is 0 even for perfect answers. For text this short, use chrf, bleu1 or exact_match."
        )
        yield Finding("text-too-short", "warning", message)
    yield from advice(scorer)


def _bleu(name: str, title: str, order: int, aliases: tuple[str, ...]) -> Metric:
    def rule(setting: Setting, tokenize: str | None = None, lowercase: str = "", fold: str = "") -> Rule:
        corpus = corpus_of(setting)
        chosen = unspaced_tokeniser(corpus) if tokenize is None else None
        reading = Reading(tokenize or chosen or "13a", lowercase == "true", fold == "urdu")
        scorer = Scorer(setting, title, reading, partial(_tables, corpus), partial(_score, order=order))
        settings = f"{case_field(reading)}|eff:no|tok:{reading.tokenize}|smooth:exp"
        return scorer.rule(CorpusScore(), 100.0, settings, _findings(scorer, order, chosen))

    runs = "words" if order == 1 else f"runs of up to {order} words"
    return Metric(
        name=name,
        title=title,
        meaning=f"How many of the predicted {runs} are in a reference, from 0 to 100. Short output loses points.",
        needs="text",
        rule=rule,
        aliases=aliases,
        options={"tokenize": one_of(*SACREBLEU_TOKENISERS), "lowercase": SWITCH, "fold": FOLD},
        unit="points",
    )


BLEU = _bleu("bleu", "BLEU", _ORDERS, ("sacrebleu", "corpus_bleu"))
BY_ORDER = tuple(_bleu(f"bleu{n}", f"BLEU-{n}", n, (f"bleu_{n}",)) for n in range(1, _ORDERS + 1))
