"""English synonyms, from the table that scripts/build_wordnet.py makes of WordNet 3.0."""

from __future__ import annotations

import json
import lzma
from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from importlib.resources import files

TABLE = "wordnet.json.xz"

# Endings, and what replaces each in the base form, for every part of speech.
_ENDINGS = {
    "noun": "s: ses:s ves:f xes:x zes:z ches:ch shes:sh men:man ies:y",
    "verb": "s: ies:y es:e es: ed:e ed: ing:e ing:",
    "adj": "er: est: er:e est:e",
    "adv": "",
}


class _PartOfSpeech:
    def __init__(self, synsets: list[str], irregular: dict[str, list[str]], endings: str) -> None:
        self._irregular = irregular
        self._endings = [rule.split(":") for rule in endings.split()]
        self._synsets: dict[str, list[str]] = defaultdict(list)
        for synset in synsets:
            for lemma in synset.lower().split():
                self._synsets[lemma].append(synset)

    def synsets(self, word: str) -> Iterator[str]:
        bases = self._irregular.get(word) or [
            word.removesuffix(ending) + base for ending, base in self._endings if word.endswith(ending)
        ]
        for form in (word, *bases):
            yield from self._synsets.get(form, ())


@cache
def _parts() -> list[_PartOfSpeech]:
    table = json.loads(lzma.decompress(files("trueerror.tasks.text.metrics").joinpath(TABLE).read_bytes()))
    return [_PartOfSpeech(table[p]["synsets"], table[p]["irregular"], ends) for p, ends in _ENDINGS.items()]


def synonyms(word: str) -> set[str]:
    """The single words, with their capitals, that share a sense with a word in lower case or with its base form."""
    lemmas = " ".join(synset for part in _parts() for synset in part.synsets(word))
    return {lemma for lemma in lemmas.split() if "_" not in lemma}
