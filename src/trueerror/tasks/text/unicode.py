"""What the metrics need to know about scripts and characters."""

from __future__ import annotations

import unicodedata
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import filterfalse
from typing import Any

import numpy as np

from trueerror.stats.arrays import Array
from trueerror.tasks.text.corpus import Corpus

# Scripts that put no spaces between words.
UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
# Punctuation outside the blocks that Latin scripts use.
OTHER_PUNCTUATION = r"[\p{P}--[\u0000-\u036f\u2000-\u2e7f]]"

# Each Arabic letter that Urdu text is often typed with, and the Urdu letter that it stands for.
URDU_LETTERS = {"\u064a": "\u06cc", "\u0649": "\u06cc", "\u0643": "\u06a9", "\u0647": "\u06c1"}
_URDU_FOLDING = str.maketrans(
    URDU_LETTERS
    | {chr(zero + digit): str(digit) for zero in (0x0660, 0x06F0) for digit in range(10)}
    | dict.fromkeys(map(chr, [*range(0x064B, 0x0653), 0x0670]), "")
)


@cache
def pattern(source: str) -> Any:
    """A compiled pattern that knows Unicode's scripts and categories, and operations on sets."""
    import regex

    return regex.compile(source, regex.VERSION1)


def cleaned(text: str) -> str:
    """In NFC, without tatweel or invisible characters. Those that separate words become spaces."""
    if text.isascii():
        return text
    if pattern(r"[\p{Cf}\u0640]").search(text):
        text = pattern(r"\u200b|\u200c(?<=\p{Arabic}\p{M}*.)").sub(" ", text)
        text = pattern(r"[\p{Cf}\u0640]+").sub("", text)
    return unicodedata.normalize("NFC", text)


def urdu_folded(text: str) -> str:
    """With one form of each letter and digit, and no short vowels."""
    return unicodedata.normalize("NFC", cleaned(text).translate(_URDU_FOLDING))


def batches(texts: Sequence[str], size: int = 1024) -> Iterator[Sequence[str]]:
    return (texts[start : start + size] for start in range(0, len(texts), size))


def code_points(texts: Sequence[str]) -> Array:
    return np.frombuffer("".join(texts).encode("utf-32-le", "surrogatepass"), "<u4")


class Census:
    """How often each character beyond ASCII occurs in some texts."""

    def __init__(self, texts: Sequence[str]) -> None:
        self._counts: dict[str, int] = {}
        self._ascii_characters = 0
        for batch in batches(texts):
            points = code_points(list(filterfalse(str.isascii, batch)))
            beyond = points[points > 127]
            self._ascii_characters += sum(map(len, batch)) - beyond.size
            distinct, counts = np.unique(beyond, return_counts=True)
            for character, count in zip(map(chr, distinct.tolist()), counts.tolist(), strict=True):
                self._counts[character] = self._counts.get(character, 0) + count
        self.characters = "".join(sorted(self._counts, key=lambda character: -self._counts[character]))

    def matching(self, source: str) -> list[str]:
        """The characters that a pattern matches, the commonest first."""
        return pattern(source).findall(self.characters) if self.characters else []

    def count(self, source: str) -> int:
        return sum(self._counts[character] for character in self.matching(source))

    def is_mostly(self, scripts: str) -> bool:
        """ASCII counts half, since it includes the spaces, digits and punctuation of every script."""
        return (
            self.count(f"[{scripts}]") > self.count(rf"[\p{{L}}--[{scripts}]]") + self._ascii_characters / 2
        )


def censuses_of(corpus: Corpus) -> list[Census]:
    """That of the references, and then each model's."""
    return corpus.once(Census, lambda: list(map(Census, [corpus.references, *corpus.predictions.values()])))
