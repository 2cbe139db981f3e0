"""What could mislead a reader of span scores."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from trueerror.io.location import Where
from trueerror.results.digits import counted
from trueerror.results.finding import Finding
from trueerror.stats.intervals.rules import FEW_UNITS
from trueerror.tasks.spans.chunks import IOB1, IOB2, LENIENT, Tokens
from trueerror.wording import joined, listed

_FEW_SPANS, _MOST_NAMED = 10, 4


def about_tags(
    truth: Tokens, models: Mapping[str, Tokens], types: Sequence[str], where: Where
) -> Iterator[Finding]:
    named = {name if len(models) > 1 else "the predictions": own for name, own in models.items()}
    yield from _ill_formed({"the truth": truth, **named}, truth.scheme(), where)
    counts = np.bincount(truth.spans(LENIENT).kind, minlength=len(types))
    if strange := [name for name, count in zip(types, counts, strict=True) if not count]:
        message = (
            f"the truth has no span of the type {listed(strange)}, so each one predicted counts as wrong. Check that "
            "the types are spelled in the same way."
        )
        yield Finding("class-only-predicted", "warning", message)
    if counts.sum() < FEW_UNITS:
        message = (
            f"the truth has only {counted(counts.sum(), 'span')}. With fewer than {FEW_UNITS}, a few decide every "
            "score. Collect more before you rely on them."
        )
        yield Finding("few-positives", "warning", message)
    elif rare := [name for name, count in zip(types, counts, strict=True) if 0 < count < _FEW_SPANS]:
        message = (
            f"{len(rare):,} of {counted(len(types), 'entity type')} have fewer than {_FEW_SPANS} true spans "
            f"({listed(rare)}), too few to judge."
        )
        yield Finding("rare-classes", "note", message)


def _ill_formed(sides: Mapping[str, Tokens], scheme: str, where: Where) -> Iterator[Finding]:
    clauses: list[str] = []
    for whose, tokens in sides.items():
        if (bad := tokens.ill_formed(scheme)).size:
            first = "" if clauses else f" (first in {where(int(tokens.sentence[bad[0]]))})"
            clauses.append(f"{bad.size:,} in {whose}{first}")
    if clauses:
        example = {IOB2: "an I- that continues no span", IOB1: "a B- that follows no span of its type"}
        more = [f"some in {len(clauses) - _MOST_NAMED:,} more"] * (len(clauses) > _MOST_NAMED)
        message = (
            f"ill-formed tags for {scheme.upper()}, such as {example.get(scheme, 'a span that is never closed')}: "
            f"{joined(clauses[:_MOST_NAMED] + more)}. By default each still makes a span, as in conlleval and seqeval. "
            "With 'span_f1:scheme=strict' it makes none."
        )
        yield Finding("ill-formed-tags", "warning", message)
