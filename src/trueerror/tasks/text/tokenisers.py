"""The rules that cut text into tokens.

Text is split at plain spaces first, and a rule then sees each distinct word once, with any other white space
but tabs still in it. It gets all the words together, so that a pattern runs once over them and not once for each.
"""

from __future__ import annotations

import re
import string
from collections.abc import Callable, Sequence
from typing import NamedTuple

from trueerror.tasks.text.unicode import UNSPACED, cleaned, pattern

# White space cannot be part of a token, so it is free to mark the gap between two words and a text's edge.
_GAP, _EDGE = "\t", "\n"

_ENTITIES = (("&quot;", '"'), ("&amp;", "&"), ("&lt;", "<"), ("&gt;", ">"))
_ALWAYS_ALONE = "".join(sorted(set(string.punctuation) - set("',-.")))
# What sacrebleu's zh counts as Chinese. That includes the punctuation and symbols from U+2001 to U+2A6D,
# and no ideograph past U+FFFF.
_CHINESE = (
    "\u2001-\u2a6d\u2e80-\u2fdf\u2ff0-\u303f\u3100-\u312f\u31a0-\u31ef\u3200-\u4db5\u4e00-\u9fbb"
    "\uf900-\ufa2d\ufa30-\ufa6a\ufa70-\ufad9\ufe10-\ufe1f\ufe30-\ufe4f\uff00-\uffef"
)
# For UTF-8, in which a byte past 127 belongs to a character outside ASCII.
_MARKS_AS_SPACES = bytes(n if n > 127 or chr(n).isalnum() or chr(n) == _GAP else ord(" ") for n in range(256))
_UNICODE_TOKEN = (
    rf"[[\p{{L}}\p{{N}}]&&[{UNSPACED}]]\p{{M}}*|(?:[[\p{{L}}\p{{N}}]--[{UNSPACED}]]++\p{{M}}*+)++"
)


class Tokeniser(NamedTuple):
    # The tokens of each of some words.
    cut: Callable[[list[str]], list[list[str]]]
    # What it does to whole texts, before they are split.
    prepared: Callable[[Sequence[str]], Sequence[str]] = lambda texts: texts


def _together(rewrite: Callable[[str], str]) -> Callable[[list[str]], list[list[str]]]:
    """From a function that puts spaces between the tokens of a text."""

    def cut(words: list[str]) -> list[list[str]]:
        return list(map(str.split, rewrite(" " + f" {_GAP} ".join(words) + " ").split(_GAP)))

    return cut


def _space_after_both(match: re.Match[str]) -> str:
    return f"{match[1]} {match[2]} "


def _space_before_both(match: re.Match[str]) -> str:
    return f" {match[1]} {match[2]}"


def _ascii_punctuation(text: str) -> str:
    """Full stops and commas stay inside numbers, and hyphens inside words."""
    for mark in _ALWAYS_ALONE:
        text = text.replace(mark, f" {mark} ")
    text = re.sub(f"([^0-9{_EDGE}])([.,])", _space_after_both, text)
    text = re.sub(f"([.,])([^0-9{_EDGE}])", _space_before_both, text)
    return re.sub("-(?<=[0-9]-)", " - ", text)


def _mteval_13a(text: str) -> str:
    for entity, character in _ENTITIES:
        text = text.replace(entity, character)
    return _ascii_punctuation(text)


def _on_one_line(texts: Sequence[str]) -> Sequence[str]:
    together = "".join(texts)
    if "\n" in together or "<" in together:
        return [
            text.rstrip().replace("<skipped>", "").replace("-\n", "").replace("\n", " ") for text in texts
        ]
    return texts


def _international(text: str) -> str:
    text = pattern(rf"([^\p{{N}}{_EDGE}])(\p{{P}})").sub(_space_after_both, text)
    text = pattern(rf"(\p{{P}})([^\p{{N}}{_EDGE}])").sub(_space_before_both, text)
    return " ".join(pattern(r"(\p{S})").split(text))


def _chinese(text: str) -> str:
    return _ascii_punctuation(" ".join(re.split(f"([{_CHINESE}])", text)))


def _with_edges(text: str) -> str:
    """For rules under which "1987." is one token at the very end of a text, and two elsewhere."""
    words = text.split()
    if words and not text[0].isalnum() and not text[0].isspace():
        words[0] = _EDGE + words[0]
    if words and not words[-1][-1].isalnum():
        words[-1] += _EDGE
    return " ".join(words)


def _any_script(words: list[str]) -> list[list[str]]:
    tidy = cleaned(_GAP.join(words)).lower().encode(errors="surrogatepass")
    spaced = tidy.translate(_MARKS_AS_SPACES).decode(errors="surrogatepass").split(_GAP)
    return [word.split() if word.isascii() else pattern(_UNICODE_TOKEN).findall(word) for word in spaced]


def _ascii_only(words: list[str]) -> list[list[str]]:
    return list(map(re.compile("[a-z0-9]+").findall, map(str.lower, words)))


def _one_mark_off(word: str) -> list[str]:
    """chrF++ takes one punctuation mark off a word: the last, or else the first."""
    if len(word) > 1 and word[-1] in string.punctuation:
        return [word[:-1], word[-1]]
    if len(word) > 1 and word[0] in string.punctuation:
        return [word[0], word[1:]]
    return [word]


TOKENISERS = {
    "13a": Tokeniser(_together(_mteval_13a), _on_one_line),
    "intl": Tokeniser(_together(_international), lambda texts: list(map(_with_edges, texts))),
    "zh": Tokeniser(_together(_chinese), lambda texts: [_with_edges(t.strip()) for t in texts]),
    "none": Tokeniser(lambda words: list(map(str.split, words))),
    "unicode": Tokeniser(_any_script),
    "ascii": Tokeniser(_ascii_only),
    "chrf": Tokeniser(
        lambda words: [[t for own in word.split() for t in _one_mark_off(own)] for word in words]
    ),
}
# Rules that keep only letters and digits, in lower case.
OF_WORDS = ("unicode", "ascii")
# Rules under which each character is a token, and what they keep of a text.
CHARACTERS: dict[str, Callable[[str], str]] = {
    "char": lambda text: "".join(text.split()),
    "char+space": str.strip,
}


def porter_stems(words: Sequence[str]) -> list[str]:
    from nltk.stem.porter import PorterStemmer

    return list(map(PorterStemmer().stem, words))
