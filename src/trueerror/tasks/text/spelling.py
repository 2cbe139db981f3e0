"""Where words look the same but are written with other characters, and so do not match."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Callable, Iterator
from itertools import filterfalse

from trueerror.results.digits import counted
from trueerror.results.finding import Finding
from trueerror.tasks.text.corpus import Corpus
from trueerror.tasks.text.rules import Scorer
from trueerror.tasks.text.unicode import URDU_LETTERS, censuses_of
from trueerror.wording import joined

_LETTER_NAMES = {"\u06cc": "yeh", "\u06a9": "kaf", "\u06c1": "heh"}
# The shapes of letters and the ligatures that text copied from a PDF holds. Those of whole words are typed too.
_PRESENTATION_FORMS = "[\ufb00-\ufb06\ufb50-\ufbb1\ufbd3-\ufd3d\ufe70-\ufefc]"
# Letters that tell Urdu from Arabic and Persian: tteh, ddal, rreh, noon ghunna, heh goal and yeh barree.
_ONLY_URDU = "[\u0679\u0688\u0691\u06ba\u06c1\u06d2]"
# Joiners are left out: they are part of the spelling in Persian and Indic scripts, and of emoji.
_INVISIBLE = r"[\p{Cf}--[\u200c\u200d]]"


def spelling_advice(scorer: Scorer, *, untouched: bool) -> Iterator[Finding]:
    """``untouched`` says that the metric neither normalises the text nor drops invisible characters."""
    folds = scorer.reading.fold or scorer.reading.tokenize == "ascii"
    return scorer.advice(
        {_mixed_forms: not folds, _presentation_forms: True, _not_composed: untouched, _invisible: untouched}
    )


def _mixed_forms(scorer: Scorer) -> Finding | None:
    seen = set("".join(census.characters for census in censuses_of(scorer.corpus)))
    mixed = [_LETTER_NAMES[urdu] for arabic, urdu in URDU_LETTERS.items() if {arabic, urdu} <= seen]
    if not mixed:
        return _urdu_digits_or_vowels(scorer)
    folded = scorer.reading._replace(fold=True)
    message = (
        f"the text has both the Arabic and the Urdu form of {joined(dict.fromkeys(mixed))}, which look alike but "
        f"do not match. If it is Urdu, give each metric the option fold=urdu, which "
        f"{scorer.change(folded)}."
    )
    return Finding("mixed-letter-forms", "warning" if scorer.is_moved_by(folded) else "note", message)


def _urdu_digits_or_vowels(scorer: Scorer) -> Finding | None:
    """Most Urdu has a few of these, so they are worth a word only where they move the score."""
    censuses = censuses_of(scorer.corpus)
    kinds = {"Arabic-script digits": "[\u0660-\u0669\u06f0-\u06f9]", "short vowels": "[\u064b-\u0652\u0670]"}
    found = [kind for kind, source in kinds.items() if any(census.count(source) for census in censuses)]
    if not (found and censuses[0].count(_ONLY_URDU)):
        return None
    folded = scorer.reading._replace(fold=True)
    if not scorer.is_moved_by(folded):
        return None
    message = (
        f"the Urdu text has {joined(found)}, which match only where both sides write them alike. Give each "
        f"metric the option fold=urdu, which {scorer.change(folded)}."
    )
    return Finding("mixed-letter-forms", "warning", message)


def _presentation_forms(scorer: Scorer) -> Finding | None:
    if not (found := _characters(scorer.corpus, _PRESENTATION_FORMS)):
        return None
    what = f"ligatures or shaped letters such as U+{ord(found[0]):04X}, as copied from a PDF,"
    cure = "They do not match the plain letters, so normalise the text to NFKC first."
    return _unnormalised(scorer.corpus, re.compile(f"[{found}]").search, what, cure)


def _not_composed(scorer: Scorer) -> Finding | None:
    cure = f"{scorer.title} takes text as it is, so normalise it all to NFC first."
    what = "characters that are not in Unicode's composed form"
    return _unnormalised(scorer.corpus, lambda text: not unicodedata.is_normalized("NFC", text), what, cure)


def _invisible(scorer: Scorer) -> Finding | None:
    if not (found := _characters(scorer.corpus, _INVISIBLE)):
        return None
    what = f"invisible characters such as U+{ord(found[0]):04X}"
    cure = f"{scorer.title} takes text as it is, so remove them first."
    return _unnormalised(scorer.corpus, re.compile(f"[{found}]").search, what, cure)


def _characters(corpus: Corpus, source: str) -> str:
    return "".join(character for census in censuses_of(corpus) for character in census.matching(source))


def _unnormalised(corpus: Corpus, test: Callable[[str], object], what: str, cure: str) -> Finding | None:
    """About the texts that pass a test, which no ASCII does. A few among many cost next to nothing."""
    columns = [("the references", corpus.references), *corpus.predictions.items()]
    counts = [
        (name, sum(1 for _ in filter(test, filterfalse(str.isascii, texts)))) for name, texts in columns
    ]
    if not (total := sum(count for _, count in counts)):
        return None
    places = [f"{count:,} in {name}" for name, count in counts if count]
    where = ", ".join(places[:4] + ["..."] * (len(places) > 4))
    message = f"{what} may keep words from matching in {counted(total, 'text')} ({where}). {cure}"
    return Finding("unnormalised-text", "warning" if total > 0.01 * corpus.counts.size else "note", message)
