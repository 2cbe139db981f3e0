"""Notice errors that carry over from one date to the next when no time was given."""

from __future__ import annotations

import re
import shlex
from collections.abc import Iterator, Mapping
from contextlib import suppress

import numpy as np

from trueerror.data.clocks import coded_times
from trueerror.data.rows import Rows
from trueerror.errors import InputError
from trueerror.io.column import Column
from trueerror.io.table import Table
from trueerror.results.finding import Finding
from trueerror.stats.arrays import Array

# The first rows of a long table show as much as all of them.
_MOST_ROWS = 5000
_FEWEST_STEPS, _MOST_CANDIDATES = 20, 3
# Past this many cells, only columns that are named like a time are read.
_MOST_CELLS = 200_000
# Clearly: large enough to matter, and this many standard errors from 0.
_LEAST_CORRELATION, _ERRORS = 0.2, 3.5
_TIME_NAME = re.compile("(?i)date|day|time|week|month|period|hour|^d[st]$|_(?:at|on|dt|ts)$")
_DATE = re.compile(
    r"(?i)\s*(?:\d{4}[-/.]\d\d?\b|\d\d?[-/. ](?:\d\d?|[a-z]{3,9})[-/. ]\d\d|[a-z]{3,9}\.? \d\d?, \d{4})"
)


def autocorrelated(models: Mapping[str, Rows], table: Table, kept: Array | range) -> list[Finding]:
    """``kept`` has the table's rows that were scored."""
    rows = np.asarray(kept[:_MOST_ROWS])
    for column, steps in _dates(table, rows):
        dated = steps >= 0
        found = (
            (_lag_one(errors[dated], steps[dated]), name)
            for name, own in models.items()
            for errors in _errors(own[: rows.size])
        )
        correlation, name = max(found, default=(0.0, ""))
        if correlation > max(_LEAST_CORRELATION, _ERRORS / np.sqrt(steps.max() + 1)):
            message = (
                f"the errors{f' of {name!r}' * (len(models) > 1)} are autocorrelated in the order of {column.mention} "
                f"(lag-1 correlation {correlation:.2f}), so these intervals may be too narrow and a win may be false. "
                f"Pass time={column.name!r} / --time {shlex.quote(column.name)}."
            )
            return [Finding("autocorrelated-errors", "warning", message)]
    return []


def _dates(table: Table, rows: Array) -> Iterator[tuple[Column, Array]]:
    """The first few columns of dates, each with the step of every row, or -1 where it has none."""
    is_small, left = len(table) * len(table.names) <= _MOST_CELLS, _MOST_CANDIDATES
    for position, name in enumerate(table.names if rows.size >= _FEWEST_STEPS else ()):
        if left and ((is_named := bool(_TIME_NAME.search(name))) or is_small):
            # A column that nobody asked for need not be readable.
            with suppress(InputError):
                if _starts_with_date(column := table.column_at(position), is_named):
                    left, column, steps = left - 1, column.take(rows), np.full(rows.size, -1)
                    absent = column.missing()
                    dated = np.arange(rows.size) if absent is None else np.flatnonzero(~absent)
                    if dated.size >= _FEWEST_STEPS:
                        steps[dated], times = coded_times(column.take(dated))
                        if times.dtype.kind == "M" and times.size >= _FEWEST_STEPS:
                            yield column, steps


def _starts_with_date(column: Column, is_named: bool) -> bool:
    first = [] if column.holds_lists else list(map(str, column.values[:3]))
    return any(
        _DATE.match(cell) or (is_named and re.fullmatch(r"(?:19|20)\d{4}(?:\d\d)?", cell)) for cell in first
    )


def _errors(rows: Rows) -> Iterator[Array]:
    """Whatever says how wrong each row is, without a metric."""
    if rows.holds_amounts and rows.pred.shape == rows.truth.shape:
        yield rows.truth - rows.pred
        yield np.abs(rows.truth - rows.pred)
    elif rows.schema.coded and len(rows.pred):
        yield rows.truth != rows.pred
    elif rows.schema.coded and rows.score.ndim == 1:
        # How far up the order a negative row is, or how far down a positive one, beside the others of its class.
        errors, positive = np.zeros(len(rows)), rows.truth == rows.schema.positive
        errors[positive], errors[~positive] = -_ranks(rows.score[positive]), _ranks(rows.score[~positive])
        yield errors
    elif not len(rows.truth) and rows.pred.dtype.kind == "f" and rows.pred.ndim == 1:
        yield rows.pred


def _ranks(values: Array) -> Array:
    """From -1/2 to 1/2, so that two large errors side by side count for little."""
    _, codes, counts = np.unique(values, return_inverse=True, return_counts=True)
    return ((np.cumsum(counts) - counts / 2) / max(values.size, 1) - 0.5)[codes]


def _lag_one(errors: Array, steps: Array) -> float:
    ranks = _ranks(errors)
    sums = np.bincount(steps, ranks) / np.sqrt(np.bincount(steps))
    # A handful of mistakes can fall side by side by chance.
    if np.count_nonzero(ranks != np.median(ranks)) < _FEWEST_STEPS or not sums.any():
        return 0.0
    return float(sums[1:] @ sums[:-1] / (sums @ sums))
