"""Labels that come later than a log's predictions, in a table of their own."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from trueerror.data.request import Request
from trueerror.data.usual_names import columns_assumed, no_column, usual_column, usual_columns
from trueerror.errors import InputError
from trueerror.io.arrays import as_column
from trueerror.io.column import Column
from trueerror.io.formats.files import NoRowsError
from trueerror.io.join import differing_rows, end_to_end
from trueerror.io.table import Table
from trueerror.results.finding import Finding
from trueerror.stats.arrays import Array
from trueerror.wording import option


def usual_truth(table: Table, taken: list[str], findings: list[Finding]) -> str | None:
    if (name := usual_column(table, "y_true", taken)) is not None:
        findings.append(columns_assumed({"y_true": name}))
    return name


def labels_so_far(read: Callable[[], Table]) -> Table:
    """Until the first label comes, the file is only a header."""
    try:
        return read()
    except NoRowsError:
        return Table([], 0, lambda _: as_column([], "labels"), "the labels")


def late_labels(
    request: Request, labels: Table, findings: list[Finding]
) -> tuple[Column | None, Array | None]:
    """The labels in the log's row order, and the rows that have none, which hold another row's."""
    if not len(labels):
        return None, None
    log, id_name, name = request.data, request.ids, request.y_true
    if log is not None and id_name is None:
        id_name = next((name for name in usual_columns(log, "ids") if name in labels), None)
    if log is None or not isinstance(id_name, str) or not isinstance(name, str | None):
        raise InputError(
            "Labels that come apart from the log are joined to it by id. Give the log as a table, and name the "
            f"column that both share with {option('ids')} and that of the labels with {option('y_true')}."
        )
    others = [column for column in labels.names if column != id_name]
    name = name or (others[0] if len(others) == 1 else usual_truth(labels, [id_name], findings))
    if name is None:
        raise no_column(labels, "y_true")
    findings += labels.findings
    truth, places = labels.column(name, lists=True), _places(log.column(id_name), labels, name, findings)
    return truth.take(np.maximum(places, 0)), places < 0


def _places(ours: Column, labels: Table, name: str, findings: list[Finding]) -> Array:
    """For each of our ids, its row among the labels, or -1."""
    theirs, truth = labels.column(ours.name), labels.column(name, lists=True)
    for column in (ours, theirs):
        if (absent := column.missing()) is not None:
            raise InputError(
                f"{column.title} has no id in {column.where(int(absent.argmax()))}. Labels are joined by id, so "
                "give every row one."
            )
    codes, distinct = end_to_end([ours, theirs]).ids
    our_codes, their_codes, rows = codes[: len(ours)], codes[len(ours) :], np.arange(len(theirs))
    row_of, in_log = np.full(len(distinct), -1), np.zeros(len(distinct), dtype=bool)
    row_of[their_codes], in_log[our_codes] = rows, True
    again = np.flatnonzero(row_of[their_codes] != rows)
    twins = row_of[their_codes[again]]
    if len(again) and len(clash := differing_rows(truth.take(again), truth.take(twins))):
        one, two = again[clash[0]], twins[clash[0]]
        raise InputError(
            f"The id {theirs.text()[int(one)]!r} has two labels: {truth.cite(one)} and {truth.cite(two)}. Keep one."
        )
    if len(stray := np.flatnonzero(~in_log[their_codes])):
        message = (
            f"{len(stray):,} of {len(theirs):,} labels have an id that is not in the log, first "
            f"{theirs.cite(stray[0])}, and were not used. Check that column {ours.name!r} is spelled alike in both."
        )
        findings.append(Finding("labels-unmatched", "warning", message))
    return row_of[our_codes]
