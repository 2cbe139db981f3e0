"""What the word in a vote's winner column means: a model's name, a side or a tie."""

from __future__ import annotations

import re
from collections.abc import Sequence

import numpy as np

from trueerror.errors import InputError
from trueerror.io import limits
from trueerror.io.column import Column
from trueerror.io.labels import likeness
from trueerror.stats.arrays import Array
from trueerror.wording import listed, suggestion

LEFT, TIE, RIGHT = 1.0, 0.5, 0.0
_MEANINGS = {
    **dict.fromkeys(("left", "a", "modela"), LEFT),
    **dict.fromkeys(("right", "b", "modelb"), RIGHT),
    **dict.fromkeys(("tie", "draw", "tiebothbad", "tiebothgood", "bothbad", "bothgood"), TIE),
}
_IN_WORDS = {LEFT: "the left side", TIE: "a tie", RIGHT: "the right side"}


def left_scores(
    winner: Column, sides: Sequence[Column], codes: Sequence[Array], models: Sequence[str]
) -> Array:
    """Left's score in each vote. ``codes`` number the ``models`` in the left and the right of the ``sides``."""
    cells, words, _ = winner.labels(2 * limits.MODELS, "different winners")
    # A side may also go by the name of its column, unless that is a number or already a side's word.
    headers = {_key(c.name): side for c, side in zip(sides, (LEFT, RIGHT), strict=True) if c.named}
    meanings = {key: side for key, side in headers.items() if key and not key.isdigit()} | _MEANINGS
    as_word = np.array([meanings.get(_key(word), np.nan) for word in words])[cells]
    named = _named_models(words, models)[cells]
    as_name = np.select([named == codes[0], named == codes[1]], [LEFT, RIGHT], np.nan)
    scores = np.where(np.isnan(as_name), as_word, as_name)
    if (unknown := np.isnan(scores)).any():
        row = int(unknown.argmax())
        pair = [models[own[row]] for own in codes]
        raise InputError(
            f"{winner.title} holds {winner.cite(row)}, which is not a side, a tie or one of that vote's models, "
            f"{listed(pair)}.{suggestion(words[cells[row]], [*pair, 'left', 'right', 'tie'])} Such winners are in "
            f"{np.count_nonzero(unknown):,} of {unknown.size:,} votes. Write the model's name, left, right, a, b, "
            "model_a, model_b or tie."
        )
    if (either := (scores != as_word) & ~np.isnan(as_word)).any():
        row = int(either.argmax())
        raise InputError(
            f"{winner.title} holds {winner.cite(row)}, which could mean {_IN_WORDS[as_word[row]]} or the model of "
            f"that name, which is on {_IN_WORDS[as_name[row]]}. Rename the model, or write the winners in words "
            "that name no model, such as left and right, or model_a and model_b."
        )
    _check_headers(winner, headers, [_key(word) for word in words])
    return scores


def _key(word: str) -> str:
    return re.sub(r"[\W_]+", "", likeness(word))


def _named_models(words: Sequence[str], models: Sequence[str]) -> Array:
    """The model that each word names, as it is spelled or else in another case; -1 for none."""
    exact, alike = {name: code for code, name in enumerate(models)}, dict[str, int]()
    for name, code in exact.items():
        alike[likeness(name)] = -1 if likeness(name) in alike else code
    return np.array([exact.get(word, alike.get(likeness(word), -1)) for word in words])


def _check_headers(winner: Column, headers: dict[str, float], keys: Sequence[str]) -> None:
    """With model_b given as the left column, the winner model_b would go to the other model."""
    if crossed := [key for key in keys if key in _MEANINGS and _is_crossed(key, headers)]:
        row = int(np.argmax(winner.labels().codes == keys.index(crossed[0])))
        raise InputError(
            f"{winner.title} holds {winner.cite(row)}, which means {_IN_WORDS[_MEANINGS[crossed[0]]]}, but the "
            "column of that name was given as the other side. Swap the two columns."
        )


def _is_crossed(key: str, headers: dict[str, float]) -> bool:
    side = headers.get(key, headers.get(f"model{key}"))
    return side is not None and side != _MEANINGS[key]
