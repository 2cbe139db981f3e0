"""Check the BLEU, chrF, F1 or MCC that a log's header gives, by scoring its samples as its own tool does."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import numpy as np

from trueerror.data.request import Output, Request
from trueerror.errors import InputError
from trueerror.results.finding import Finding
from trueerror.scoring.metric import Setting
from trueerror.scoring.tally import Sample
from trueerror.sources.logs.claims import Claim, Logs
from trueerror.stats.bins import Bins
from trueerror.stats.layout import Layout
from trueerror.tasks import catalog
from trueerror.tasks.prepare import prepare

# lm-evaluation-harness keeps sacrebleu's usual tokeniser in every script.
_AS_LOGGED = {"bleu": "bleu:tokenize=13a"}


def header_findings(data: Any) -> Iterator[Finding]:
    for claim in data.unchecked if isinstance(data, Logs) else ():
        # A task may bring an F1 of its own for more than two classes, which the log does not describe.
        with suppress(InputError):
            yield from claim.against(_recomputed(claim))


def _recomputed(claim: Claim) -> float:
    wanted, marks = catalog.parse(_AS_LOGGED.get(claim.metric, claim.metric)), claim.marks.values()
    request = Request(
        {claim.model: Output([mark.value for mark in marks])},
        y_true=[mark.truth for mark in marks],
        implied=catalog.implied(wanted),
        missing="drop",
    )
    dataset = prepare(request)
    (measure,), rows = catalog.settle(wanted, Setting(dataset)), dataset.models[claim.model]
    with np.errstate(all="ignore"):
        return float(measure.rule.value(Sample(rows, Layout(Bins(len(rows)))))[0])
