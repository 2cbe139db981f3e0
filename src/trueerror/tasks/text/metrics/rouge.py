"""ROUGE-1, 2, L and Lsum: the mean of the items' scores, each against its best reference."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice

import numpy as np

from trueerror.results.finding import Finding
from trueerror.scoring.metric import Metric, Rule, Setting, one_of
from trueerror.stats.arrays import Array
from trueerror.stats.intervals.rules import BoundedMean
from trueerror.tasks.text.advice import advice
from trueerror.tasks.text.corpus import Corpus
from trueerror.tasks.text.encoding import Reading, encode, tokenised
from trueerror.tasks.text.metrics.ngrams import shared_ngrams
from trueerror.tasks.text.metrics.sequences import common_subsequences, summary_hits
from trueerror.tasks.text.rules import (
    ANY_TOKENISER,
    FOLD,
    SWITCH,
    Scorer,
    Tables,
    corpus_of,
    divided,
    each_counted_once,
)
from trueerror.tasks.text.tokens import best_pairs, by_pair, firsts

MEASURES = ("f1", "precision", "recall")

# One model's matches with each reference.
Hits = Callable[[Corpus, Reading, str], Array]


def _ngram_hits(order: int, corpus: Corpus, reading: Reading, model: str) -> Array:
    text, count = tokenised(corpus, reading), partial(shared_ngrams, orders=2)
    work = partial(by_pair, count, text.predictions[model], text.references, corpus.counts)
    return corpus.once(("ngrams", reading, model, 2), work)[order - 1]


def _subsequence_hits(corpus: Corpus, reading: Reading, model: str) -> Array:
    text = tokenised(corpus, reading)
    work = partial(by_pair, common_subsequences, text.predictions[model], text.references, corpus.counts)
    return corpus.once(("subsequences", reading, model), work)


def _sentence_hits(corpus: Corpus, reading: Reading, model: str) -> Array:
    def work() -> Array:
        hits, predictions = _subsequence_hits(corpus, reading, model).copy(), corpus.predictions[model]
        items = np.repeat(np.arange(corpus.counts.size), corpus.counts).tolist()
        pairs = {
            pair: (predictions[item].split("\n"), reference.split("\n"))
            for pair, (item, reference) in enumerate(zip(items, corpus.references, strict=True))
            if "\n" in reference or "\n" in predictions[item]
        }
        if pairs:
            lines = [line for texts in pairs.values() for text in texts for line in text]
            tokens, start = encode([lines], reading)[0][0], 0
            for pair, (predicted, reference) in pairs.items():
                stop = start + len(predicted) + len(reference)
                sentences, start = iter(tokens.between(start, stop).lists()), stop
                hits[pair] = summary_hits(list(islice(sentences, len(predicted))), list(sentences))
        return hits

    return corpus.once(("sentences", reading, model), work)


def _tables(corpus: Corpus, hits: Hits, order: int, measure: str, reading: Reading) -> Tables:
    text, tables = tokenised(corpus, reading), {}
    for model, predicted in text.predictions.items():
        matched = hits(corpus, reading, model)
        precision = divided(matched, np.repeat(predicted.lengths, corpus.counts) - (order - 1))
        recall = divided(matched, text.references.lengths - (order - 1))
        f1 = divided(2 * precision * recall, precision + recall)
        scores = (f1, precision, recall)[MEASURES.index(measure)]
        tables[model] = each_counted_once(scores[best_pairs(corpus.counts, f1)])
    return tables


def _findings(scorer: Scorer, hits: Hits, order: int) -> Iterator[Finding]:
    corpus = scorer.corpus
    columns = {"the references": corpus.references, **corpus.predictions} if hits is _sentence_hits else {}
    unbroken = [name for name, texts in columns.items() if not any("\n" in text.strip() for text in texts)]
    if unbroken:
        effect = "equals ROUGE-L" if len(unbroken) == len(columns) else "takes each of those for one sentence"
        where = "the text" if len(unbroken) == len(columns) else ", ".join(unbroken[:5])
        message = (
            f"ROUGE-Lsum ends sentences only at line breaks. There are none in {where}, so it {effect}. "
            "Put each sentence on a line of its own, in a table's cell or a Python string."
        )
        yield Finding("no-line-breaks", "note", message)
    if order > 1 and 2 * (short := _one_word_items(scorer)) > corpus.counts.size:
        message = (
            f"the references of {short:,} of {corpus.counts.size:,} items have one word, so {scorer.title} is 0 "
            "there even for perfect answers. For text this short, use rouge1, chrf or exact_match."
        )
        yield Finding("text-too-short", "warning", message)
    yield from advice(scorer)


def _one_word_items(scorer: Scorer) -> int:
    counts, lengths = scorer.corpus.counts, tokenised(scorer.corpus, scorer.reading).references.lengths
    return int(np.count_nonzero(np.maximum.reduceat(lengths, firsts(counts)) == 1))


def _rouge(kind: str, meaning: str, hits: Hits, order: int = 1) -> Metric:
    def rule(
        setting: Setting, measure: str = "f1", tokenize: str = "unicode", stem: str = "", fold: str = ""
    ) -> Rule:
        reading = Reading.caseless(tokenize, fold == "urdu", stem == "true")
        tables = partial(_tables, corpus_of(setting), hits, order, measure)
        scorer = Scorer(setting, f"ROUGE-{kind}", reading, tables)
        settings = f"tok:{tokenize}|stem:{'yes' if reading.stem else 'no'}"
        return scorer.rule(BoundedMean(), 1.0, settings, _findings(scorer, hits, order))

    return Metric(
        name=f"rouge{kind}",
        title=f"ROUGE-{kind}",
        meaning=f"{meaning}, from 0 to 1, averaged over the items.",
        needs="text",
        rule=rule,
        aliases=(f"rouge_{kind.lower()}",),
        options={"measure": one_of(*MEASURES), "tokenize": ANY_TOKENISER, "stem": SWITCH, "fold": FOLD},
    )


ROUGES = (
    _rouge("1", "The overlap of words with a reference", partial(_ngram_hits, 1)),
    _rouge("2", "The overlap of pairs of words with a reference", partial(_ngram_hits, 2), order=2),
    _rouge("L", "The share of words that a reference has in the same order", _subsequence_hits),
    _rouge("Lsum", "The share of words in the same order, sentence by sentence", _sentence_hits),
)
