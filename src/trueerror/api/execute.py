"""Where a request is scored: in memory, in batches on threads, or on a cluster. The rules are the same."""

from __future__ import annotations

import os
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

from trueerror.api.missing import DROP, ERROR, WORST_CASE, WRONG, check_rule, prepared, score_in_memory
from trueerror.api.rows import row_source
from trueerror.api.runs import check_designs, with_runs_apart
from trueerror.data.request import Request
from trueerror.data.sites import slices_are_groups
from trueerror.errors import InputError
from trueerror.results.breakdown import RowSource
from trueerror.results.comparison import Comparison
from trueerror.results.evaluation import Evaluation
from trueerror.results.finding import Finding
from trueerror.tasks.question import Question
from trueerror.wording import option

if TYPE_CHECKING:
    from trueerror.io.formats.parts import LargeTable


def execute(
    request: Request, question: Question, *, client: Any = None, ledger: Any = None
) -> Evaluation | Comparison:
    check_rule(request.missing, compares=question.compares)
    check_designs(request, question)
    notes: list[Finding] = []
    if _may_be_large(request.data):
        from trueerror.io.formats.parts import NeedsWholeError, in_parts

        if (table := in_parts(request.data, always=client is not None)) is not None:
            try:
                if ledger is not None:
                    raise NeedsWholeError("a ledger needs all the predictions at once")
                if question.runs:
                    raise NeedsWholeError(f"{option('runs')} needs all the rows at once")
                if client is None and slices_are_groups(request):
                    raise NeedsWholeError("slices that are whole groups need all the rows at once")
                rows = RowSource(partial(_rows_read_again, request, table, question))
                return replace(_in_batches(request, table, client, question), _rows=rows)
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
    card, result = score_in_memory(*with_runs_apart(request, question))
    result = replace(result, findings=(*result.findings, *notes)) if notes else result
    if ledger is None:
        return result
    from trueerror.ledger.record import record_look

    return replace(record_look(ledger, card, result), _rows=result._rows)


def _rows_read_again(request: Request, table: LargeTable, question: Question, model: str | None) -> Any:
    """Batches keep no rows, so the whole table is read when they are asked for."""
    make = row_source(prepared(replace(request, data=table.whole), question)).make
    return make and make(model)


def _in_batches(
    request: Request, table: LargeTable, client: Any, question: Question
) -> Evaluation | Comparison:
    from trueerror.batches.run import in_batches
    from trueerror.io.formats.parts import NeedsWholeError

    if request.missing == WRONG:
        raise NeedsWholeError("counting what is missing as wrong needs all the rows at once")
    if request.missing != WORST_CASE:
        return in_batches(request, table, client, question)
    # Most tables lack nothing, and have no worst case. A cluster cannot fall back on memory.
    result = in_batches(replace(request, missing=DROP if client is None else ERROR), table, client, question)
    if client is None and any(finding.code == "rows-dropped" for finding in result.findings):
        raise NeedsWholeError("a gate's worst case needs all the rows at once")
    return result


def _may_be_large(data: Any) -> bool:
    """A quick look that spares arrays and frames the readers' imports."""
    first = data[0] if isinstance(data, list | tuple) and data else data
    return isinstance(first, str | os.PathLike) or type(data).__module__.startswith(
        ("dask", "trueerror.io.formats.parts")
    )
