"""Precision, recall and F1 of whole spans. The spans of one sentence depend on each other."""

from __future__ import annotations

from functools import cache, partial

from trueerror.data.rows import Rows
from trueerror.errors import InputError
from trueerror.scoring.estimators import Sums
from trueerror.scoring.metric import Metric, Rule, Setting, one_of
from trueerror.scoring.tally import RowTally, summed
from trueerror.stats.intervals.cells import ShareOfCells
from trueerror.tasks.spans.chunks import IOB1, IOB2, IOBES, IOE2, LENIENT, Counts, sentences_of
from trueerror.tasks.spans.tags import BEGIN, END, INSIDE, SINGLE

_STRICT = "strict"
_SYNONYMS = {"bio": IOB2, "bioes": IOBES, "bilou": IOBES, "default": LENIENT}
_OPTIONS = {"scheme": one_of(_STRICT, LENIENT, IOB1, IOB2, IOE2, IOBES, *_SYNONYMS)}
_FOREIGN = {IOB1: (END, SINGLE), IOB2: (END, SINGLE), IOE2: (BEGIN, SINGLE)}
_LETTERS = {BEGIN: "B-", INSIDE: "I-", END: "E- or L-", SINGLE: "S- or U-"}


@cache
def _tally(scheme: str) -> RowTally:
    def counts(rows: Rows) -> Counts:
        own = sentences_of(rows)
        return Counts(*(each[own.places] for each in own.tagging.counts(scheme, rows.schema.positive)))

    return summed(counts)


def _rule(share: ShareOfCells, setting: Setting, scheme: str = LENIENT) -> Rule:
    taggings = {name: sentences_of(rows).tagging for name, rows in setting.dataset.models.items()}
    truth = next(iter(taggings.values())).truth
    scheme = truth.scheme() if scheme == _STRICT else _SYNONYMS.get(scheme, scheme)
    for prefix in _FOREIGN.get(scheme, ()):
        for whose, tokens in (
            ("the truth", truth),
            *((name, own.predicted) for name, own in taggings.items()),
        ):
            if (tokens.prefix == prefix).any():
                raise InputError(
                    f"The strict scheme here is {scheme.upper()}, which has no {_LETTERS[prefix]} tags, but "
                    f"{whose} has some. Name the tags' scheme, as in 'span_f1:scheme=iobes', or leave scheme= out."
                )
    return Rule(
        Sums(_tally(scheme), share.score, share), signature="" if scheme == LENIENT else f"scheme:{scheme}"
    )


SPAN_F1 = Metric(
    name="span_f1",
    title="span F1",
    meaning="Balances span precision and recall. A span is right only if its type and both its ends are.",
    needs="tags",
    rule=partial(
        _rule, ShareOfCells(lambda n: n.tp, lambda n: n.tp + n.fp + n.fn, then=lambda j: 2 * j / (1 + j))
    ),
    options=_OPTIONS,
    undefined_when="there are no true or predicted spans",
)
SPAN_PRECISION = Metric(
    name="span_precision",
    title="span precision",
    meaning="Of the spans that the model marks, the share that are right in their type and both their ends.",
    needs="tags",
    rule=partial(_rule, ShareOfCells(lambda n: n.tp, lambda n: n.tp + n.fp)),
    options=_OPTIONS,
    undefined_when="no span is predicted",
)
SPAN_RECALL = Metric(
    name="span_recall",
    title="span recall",
    meaning="Of the true spans, the share that the model marks with the right type and both ends.",
    needs="tags",
    rule=partial(_rule, ShareOfCells(lambda n: n.tp, lambda n: n.tp + n.fn)),
    options=_OPTIONS,
    undefined_when="there are no true spans",
)
