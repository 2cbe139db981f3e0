"""Where the way that text is written or cut into tokens, and not its meaning, moves a score."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Callable, Iterator
from functools import partial
from itertools import filterfalse

import numpy as np

from trueerror.data.rows import Corpus
from trueerror.metrics.text.rules import Scorer
from trueerror.metrics.text.tokens import Reading, tokenised
from trueerror.metrics.text.unicode import UNSPACED, URDU_LETTERS, Census
from trueerror.results.digits import counted
from trueerror.results.finding import Finding

# Punctuation outside the blocks that Latin scripts use.
_OTHER_PUNCTUATION = r"[\p{P}--[\u0000-\u036f\u2000-\u2e7f]]"
_LETTER_NAMES = {"\u06cc": "yeh", "\u06a9": "kaf", "\u06c1": "heh"}
# The shapes of letters and the ligatures that text copied from a PDF holds. Those of whole words are typed too.
_PRESENTATION_FORMS = "[\ufb00-\ufb06\ufb50-\ufbb1\ufbd3-\ufd3d\ufe70-\ufefc]"
# Letters that tell Urdu from Arabic and Persian: tteh, ddal, rreh, noon ghunna, heh goal and yeh barree.
_ONLY_URDU = "[\u0679\u0688\u0691\u06ba\u06c1\u06d2]"
# Marks of Urdu, Arabic, Hindi and Chinese, and the ASCII that is typed for each.
_ASCII_MARKS = dict(zip("\u06d4\u060c\u061f\u0964\u3002\uff0c\uff1f\uff01", ".,?..,?!", strict=True))


def reference_census(corpus: Corpus) -> Census:
    return corpus.once("reference census", lambda: Census(corpus.references))


def _censuses(corpus: Corpus) -> list[Census]:
    predicted = corpus.once("prediction censuses", lambda: list(map(Census, corpus.predictions.values())))
    return [reference_census(corpus), *predicted]


def unspaced_tokeniser(corpus: Corpus) -> str | None:
    """The BLEU tokeniser for references without spaces. They alone decide, so that models share it."""
    census = reference_census(corpus)
    if not census.is_mostly(UNSPACED):
        return None
    return "zh" if census.count(r"\p{Han}") > 0.9 * census.count(f"[{UNSPACED}]") else "char"


def advice(scorer: Scorer) -> Iterator[Finding]:
    """Each point is made once, about the first metric that it applies to."""
    reading = scorer.reading
    untouched = not reading.fold and reading.tokenize != "unicode"
    checks: list[tuple[bool, Callable[[Scorer], Finding | None]]] = [
        (reading.tokenize in ("13a", "intl", "none"), _unspaced),
        (reading.tokenize == "ascii", _dropped_letters),
        (reading.tokenize in ("unicode", "ascii"), _wordless),
        (reading.tokenize in ("13a", "none"), _punctuation),
        (reading.tokenize not in ("unicode", "ascii"), _other_marks),
        (untouched, _not_composed),
        (untouched, _invisible),
    ]
    yield from letter_forms(scorer)
    for applies, check in checks:
        if applies and (finding := scorer.corpus.once(check, partial(check, scorer))):
            yield finding


def letter_forms(scorer: Scorer) -> Iterator[Finding]:
    applies = scorer.reading.tokenize != "ascii" and not scorer.reading.fold
    if applies and (finding := scorer.corpus.once(_mixed_forms, partial(_mixed_forms, scorer))):
        yield finding
    if finding := scorer.corpus.once(_presentation_forms, partial(_presentation_forms, scorer.corpus)):
        yield finding


def _change(scorer: Scorer, reading: Reading) -> str:
    """What another reading would do to the model that it affects most."""
    before, after = scorer.scores(scorer.reading), scorer.scores(reading)
    model = max(before, key=lambda name: abs(after[name] - before[name]))
    subject = scorer.title if len(before) == 1 else f"the {scorer.title} of {model}"
    decimals = 1 if max(before[model], after[model]) > 2 else 3
    old, new = f"{before[model]:.{decimals}f}", f"{after[model]:.{decimals}f}"
    return f"leaves {subject} at {old}" if old == new else f"takes {subject} from {old} to {new}"


def _unspaced(scorer: Scorer) -> Finding | None:
    sample = "".join(scorer.corpus.references[:200])
    already_cut = sample.count(" ") > len(sample) / 7
    if already_cut or (better := unspaced_tokeniser(scorer.corpus)) is None:
        return None
    message = (
        f"the references put no spaces between words, so {scorer.title} with tokenize={scorer.reading.tokenize} "
        f"takes whole phrases for words. Use tokenize={better}, or a metric of characters: chrf or cer."
    )
    return Finding("unspaced-script", "warning", message)


def _dropped_letters(scorer: Scorer) -> Finding | None:
    if not (letters := sum(census.count(r"\p{L}") for census in _censuses(scorer.corpus))):
        return None
    change = _change(scorer, scorer.reading._replace(tokenize="unicode"))
    message = (
        f"tokenize=ascii, like rouge-score, throws away every letter but a to z: {letters:,} of them here. "
        f"Leaving the option out keeps them, and {change}."
    )
    return Finding("letters-dropped", "warning", message)


def _wordless(scorer: Scorer) -> Finding | None:
    corpus = scorer.corpus
    lengths = tokenised(corpus, scorer.reading).references.lengths
    empty = np.flatnonzero(np.add.reduceat(lengths, np.cumsum(corpus.counts) - corpus.counts) == 0)
    if not empty.size:
        return None
    message = (
        f"the references of {counted(empty.size, 'item')}, first item {empty[0] + 1:,}, hold no letter or digit "
        f"that {scorer.title} can see, so no prediction can match them. chrf counts every character."
    )
    return Finding("no-words", "warning" if empty.size > 0.01 * corpus.counts.size else "note", message)


def _punctuation(scorer: Scorer) -> Finding | None:
    censuses = _censuses(scorer.corpus)
    marks = dict.fromkeys(mark for census in censuses for mark in census.matching(_OTHER_PUNCTUATION))
    # A stray mark in a large corpus costs nothing that shows.
    rare = sum(census.count(_OTHER_PUNCTUATION) for census in censuses) < 0.01 * scorer.corpus.counts.size
    if rare or unspaced_tokeniser(scorer.corpus):
        return None
    names = ", ".join(unicodedata.name(mark, mark).title() for mark in list(marks)[:2])
    message = (
        f"tokenize={scorer.reading.tokenize} leaves non-Latin punctuation ({names}) joined to the word before it, "
        f"so right words go unmatched. The option tokenize=intl separates it, and "
        f"{_change(scorer, scorer.reading._replace(tokenize='intl'))}."
    )
    return Finding("non-latin-punctuation", "warning", message)


def _other_marks(scorer: Scorer) -> Finding | None:
    """One side writes a script's own mark where the other mostly writes ASCII."""
    corpus, (references, *predicted) = scorer.corpus, _censuses(scorer.corpus)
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
                return Finding("different-punctuation", "warning", message)
    return None


def _presentation_forms(corpus: Corpus) -> Finding | None:
    found = [character for census in _censuses(corpus) for character in census.matching(_PRESENTATION_FORMS)]
    if not found:
        return None
    count, where = _affected(corpus, re.compile(_PRESENTATION_FORMS).search)
    message = (
        f"ligatures or shaped letters such as U+{ord(found[0]):04X}, as copied from a PDF, are in "
        f"{counted(count, 'text')} ({where}). They do not match the plain letters. Normalise the text to NFKC first."
    )
    return Finding("presentation-forms", "warning" if count > 0.01 * corpus.counts.size else "note", message)


def _urdu_digits_or_vowels(scorer: Scorer) -> Finding | None:
    """Most Urdu has a few of these, so they are worth a word only where they move the score."""
    censuses = _censuses(scorer.corpus)
    kinds = {"Arabic-script digits": "[\u0660-\u0669\u06f0-\u06f9]", "short vowels": "[\u064b-\u0652\u0670]"}
    found = [kind for kind, source in kinds.items() if any(census.count(source) for census in censuses)]
    if not (found and censuses[0].count(_ONLY_URDU)):
        return None
    folded = scorer.reading._replace(fold=True)
    before, after = scorer.scores(scorer.reading), scorer.scores(folded)
    if not any(abs(after[model] - score) > 0.01 * score for model, score in before.items()):
        return None
    message = (
        f"the Urdu text has {' and '.join(found)}, which match only where both sides write them alike. Give each "
        f"metric the option fold=urdu, which {_change(scorer, folded)}."
    )
    return Finding("mixed-letter-forms", "warning", message)


def _mixed_forms(scorer: Scorer) -> Finding | None:
    seen = set("".join(census.characters for census in _censuses(scorer.corpus)))
    mixed = [_LETTER_NAMES[urdu] for arabic, urdu in URDU_LETTERS.items() if {arabic, urdu} <= seen]
    if not mixed:
        return _urdu_digits_or_vowels(scorer)
    message = (
        f"the text has both the Arabic and the Urdu form of {' and '.join(dict.fromkeys(mixed))}, which look alike but "
        f"do not match. If it is Urdu, give each metric the option fold=urdu, which "
        f"{_change(scorer, scorer.reading._replace(fold=True))}."
    )
    return Finding("mixed-letter-forms", "warning", message)


def _affected(corpus: Corpus, test: Callable[[str], object]) -> tuple[int, str]:
    """How many texts pass a test that no ASCII passes, and where those are."""
    columns = [("the references", corpus.references), *corpus.predictions.items()]
    counts = [
        (name, sum(1 for _ in filter(test, filterfalse(str.isascii, texts)))) for name, texts in columns
    ]
    places = [f"{count:,} in {name}" for name, count in counts if count]
    return sum(count for _, count in counts), ", ".join(places[:4] + ["..."] * (len(places) > 4))


def _not_composed(scorer: Scorer) -> Finding | None:
    count, where = _affected(scorer.corpus, lambda text: not unicodedata.is_normalized("NFC", text))
    if not count:
        return None
    message = (
        f"Unicode's composed form, NFC, would change {counted(count, 'text')} ({where}). {scorer.title} takes "
        "text as it is, so words that look the same may not match. Normalise all the text to NFC first."
    )
    return Finding("not-nfc", "warning", message)


def _invisible(scorer: Scorer) -> Finding | None:
    # Joiners are left out: they are part of the spelling in Persian and Indic scripts, and of emoji.
    source = r"[\p{Cf}--[\u200c\u200d]]"
    found = [character for census in _censuses(scorer.corpus) for character in census.matching(source)]
    if not found:
        return None
    count, where = _affected(scorer.corpus, re.compile(f"[{''.join(set(found))}]").search)
    message = (
        f"invisible characters such as U+{ord(found[0]):04X} are in {counted(count, 'text')} ({where}). "
        f"{scorer.title} takes text as it is, so the words that hold them do not match. Remove them first."
    )
    severe = count > 0.01 * scorer.corpus.counts.size
    return Finding("invisible-characters", "warning" if severe else "note", message)
