"""Strings are classes unless the user says otherwise, which is seldom what someone with sentences wants."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

from trueerror.data.request import Request
from trueerror.errors import InputError
from trueerror.io.column import Column
from trueerror.results.finding import Finding
from trueerror.wording import option


def looks_like_text(request: Request, truth: Column | None) -> list[Finding]:
    if request.task or request.implied or truth is None or not _holds_sentences(truth):
        return []
    message = (
        f"{truth.title} holds sentences, and each was taken for a class. To score them as text, with BLEU or "
        f"ROUGE, set {option('task')} to 'text'; for classes, set it to 'multiclass'."
    )
    return [Finding("looks-like-text", "warning", message)]


@contextmanager
def sentences_first(request: Request, truth: Column | None) -> Iterator[None]:
    """Any other error about sentences that were taken for classes would send the user the wrong way."""
    try:
        yield
    except InputError as error:
        if found := looks_like_text(request, truth):
            raise InputError(found[0].message) from error
        raise


def _holds_sentences(truth: Column) -> bool:
    if not truth.is_text:
        return False
    start = truth.values.head(200).drop_nulls().to_list()
    sentences = sum(text.count(" ") >= 3 or (len(text) > 15 and not text.isascii()) for text in start)
    return 2 * sentences > len(start) and 2 * truth.values.n_unique() > len(truth)
