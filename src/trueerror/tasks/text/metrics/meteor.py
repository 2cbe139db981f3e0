"""METEOR, equal to nltk's on English. Other languages get exact matches."""

from __future__ import annotations

from collections import Counter
from functools import partial

import numpy as np

from trueerror.results.finding import Finding
from trueerror.scoring.metric import Metric, Rule, Setting, one_of
from trueerror.stats.intervals.rules import BoundedMean
from trueerror.tasks.text.advice import advice
from trueerror.tasks.text.corpus import Corpus
from trueerror.tasks.text.encoding import Reading, tokenised
from trueerror.tasks.text.metrics import wordnet
from trueerror.tasks.text.metrics.alignment import Lexicon, matches_and_chunks
from trueerror.tasks.text.rules import (
    ANY_TOKENISER,
    FOLD,
    Scorer,
    Tables,
    corpus_of,
    divided,
    each_counted_once,
)
from trueerror.tasks.text.tokenisers import TOKENISERS, porter_stems
from trueerror.tasks.text.tokens import Vocabulary, best_pairs, by_pair

# nltk's alpha, beta and gamma.
_RECALL_WEIGHT, _PENALTY_POWER, _MOST_PENALTY = 0.9, 3.0, 0.5
# Each choice of match= and the stages that it runs.
_STAGES = {"exact": "exact", "stems": "exact+stem", "synonyms": "exact+stem+wordnet3.0"}

# Common English words that WordNet leaves out.
_FUNCTION_WORDS = (
    "the of and to for that this these those with from into onto upon without among against during since until "
    "you your yours we our ours they them their theirs she her hers him his my its itself myself yourself "
    "himself herself themselves which what when where whom whose how if because although unless whether than "
    "nor would could should shall cannot anyone anything everyone everything something else per via ll ve"
)
_WORDS_SAMPLED = 2000
_FEW_WORDS = 10


def _is_english(corpus: Corpus) -> bool:
    """Whether most words of the references are English. Of a few words in ASCII, some may be names."""
    texts = corpus.references[:: 1 + len(corpus.references) // 200]
    sample = [word for text in texts for word in text.split(maxsplit=_WORDS_SAMPLED)[:_WORDS_SAMPLED]]
    cut = TOKENISERS["unicode"].cut(sample)
    words = Counter(token for tokens in cut for token in tokens if not token.isdigit())
    in_ascii = {word: count for word, count in words.items() if word.isascii()}
    function_words = set(_FUNCTION_WORDS.split())
    known = sum(count for word, count in in_ascii.items() if word in function_words or wordnet.synonyms(word))
    few = words.total() < _FEW_WORDS and len(in_ascii) == len(words)
    return known >= (1 / 3 if few else 2 / 3) * words.total()


def _lexicon(words: list[str], match: str) -> Lexicon | None:
    if match == "exact":
        return None
    vocabulary = Vocabulary()
    stems = vocabulary.number(porter_stems(words), len(words))
    if match == "stems":
        return Lexicon(stems, None)
    # nltk looks up the stem, and compares its synonyms with the reference's stems.
    known = set(vocabulary.words)
    return Lexicon(stems, vocabulary.tokens([list(wordnet.synonyms(s) & known) for s in vocabulary.words]))


def _tables(corpus: Corpus, match: str, reading: Reading) -> Tables:
    text, tables = tokenised(corpus, reading), {}
    align = partial(matches_and_chunks, lexicon=_lexicon(text.words, match))
    for model, predicted in text.predictions.items():
        matches, chunks = by_pair(align, predicted, text.references, corpus.counts)
        given = np.repeat(predicted.lengths, corpus.counts)
        mean = divided(matches, _RECALL_WEIGHT * text.references.lengths + (1 - _RECALL_WEIGHT) * given)
        scores = mean * (1 - _MOST_PENALTY * divided(chunks, matches) ** _PENALTY_POWER)
        tables[model] = each_counted_once(scores[best_pairs(corpus.counts, scores)])
    return tables


def _meteor(setting: Setting, match: str | None = None, tokenize: str = "unicode", fold: str = "") -> Rule:
    corpus, findings = corpus_of(setting), []
    stages = match or ("synonyms" if _is_english(corpus) else "exact")
    if match is None and stages == "exact":
        message = (
            "the references do not look like English, so METEOR counts exact matches only, with no stems or "
            "synonyms. If they are English, ask for 'meteor:match=synonyms'."
        )
        findings.append(Finding("exact-matches-only", "note", message))

    def tables(reading: Reading) -> Tables:
        return corpus.once(("meteor", stages, reading), partial(_tables, corpus, stages, reading))

    reading = Reading.caseless(tokenize, fold == "urdu")
    scorer = Scorer(setting, "METEOR", reading, tables)
    settings = f"tok:{tokenize}|match:{_STAGES[stages]}"
    return scorer.rule(BoundedMean(), 1.0, settings, [*findings, *advice(scorer)])


METEOR = Metric(
    name="meteor",
    title="METEOR",
    meaning="How many of a reference's words are matched, and in order, from 0 to 1. In English, synonyms count.",
    needs="text",
    rule=_meteor,
    options={"match": one_of(*_STAGES), "tokenize": ANY_TOKENISER, "fold": FOLD},
)
