"""Where a request is scored: in memory, in batches on threads, or on a cluster. The rules are the same."""

from __future__ import annotations

import os
from dataclasses import replace
from typing import Any

from trueerror.data.request import Request
from trueerror.errors import InputError
from trueerror.results.comparison import Comparison
from trueerror.results.evaluation import Evaluation
from trueerror.results.finding import Finding
from trueerror.scoring.outcome import result_of
from trueerror.sources.logs.headers import header_findings
from trueerror.tasks.prepare import prepare
from trueerror.tasks.question import Question


def execute(
    request: Request, question: Question, *, client: Any = None, ledger: Any = None
) -> Evaluation | Comparison:
    notes: list[Finding] = []
    if _may_be_large(request.data):
        from trueerror.io.formats.parts import NeedsWholeError, in_parts

        if (table := in_parts(request.data, always=client is not None)) is not None:
            from trueerror.batches.run import in_batches

            try:
                if ledger is not None:
                    raise NeedsWholeError("a ledger needs all the predictions at once")
                return in_batches(request, table, client, question)
            except NeedsWholeError as reason:
                if client is not None:
                    raise InputError(
                        f"Cannot score {table.source} on a cluster, because {reason}. Change that, or leave out "
                        "client= / --scheduler to score it in this machine's memory."
                    ) from None
                request = replace(request, data=table.whole)
                notes.append(
                    Finding("read-whole", "note", f"the data were read into memory, because {reason}.")
                )
    if client is not None:
        message = "the data were in memory, or had to be, so the cluster was not used. It takes paths or a Dask frame."
        notes.append(Finding("cluster-unused", "note", message))
    card = question.scorecard(prepare(request))
    notes += header_findings(request.data)
    result = result_of(card)
    result = replace(result, findings=(*result.findings, *notes)) if notes else result
    if ledger is None:
        return result
    from trueerror.ledger.record import record_look

    return record_look(ledger, card, result)


def _may_be_large(data: Any) -> bool:
    """A quick look that spares arrays and frames the readers' imports."""
    first = data[0] if isinstance(data, list | tuple) and data else data
    return isinstance(first, str | os.PathLike) or type(data).__module__.startswith(
        ("dask", "trueerror.io.formats.parts")
    )
