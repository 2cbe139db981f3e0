"""Tables of grades with several samples of each question."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np

from trueerror.data.repeats import ids_repeat
from trueerror.errors import InputError
from trueerror.io.column import Column
from trueerror.io.join import align, differing_rows
from trueerror.io.table import Table, plain_name
from trueerror.results.finding import Finding
from trueerror.stats.arrays import Array
from trueerror.tasks.graded.samples import mean_grades
from trueerror.wording import listed

# With fewer questions or rows, grades could count up by chance.
_FEWEST_QUESTIONS = 11


def aligned_samples(tables: Sequence[Table], id_name: str, grades: Sequence[str]) -> list[Table] | None:
    """The tables in one row order, or None where no id repeats.

    The samples of a question pair up in order. Where their numbers differ, each question gets its mean grade.
    """
    ids = [table.column(id_name) for table in tables]
    if any(c.missing() is not None for c in ids) or all(len(c.ids.distinct) == len(c) for c in ids):
        return None
    questions = [_by_question(table, own, grades) for table, own in zip(tables, ids, strict=True)]
    # Joining the tables' questions also tells, for each question of the first, its code in each other.
    questions[1:] = (align(questions[0], table, id_name) for table in questions[1:])
    codes = [table.column_at(len(table.names) - 1).values for table in questions]
    sizes = [np.bincount(own.ids.codes)[order] for own, order in zip(ids, codes, strict=True)]
    if not all(np.array_equal(sizes[0], size) for size in sizes):
        return [Table(t.names[:-1], len(t), t.column_at, t.source, t.findings) for t in questions]
    rows = [
        np.argsort(np.argsort(order)[own.ids.codes], kind="stable")
        for own, order in zip(ids, codes, strict=True)
    ]
    return [table.take(own[np.argsort(rows[0])]) for table, own in zip(tables, rows, strict=True)]


def _by_question(table: Table, ids: Column, grades: Sequence[str]) -> Table:
    """A row for each id, with its code in a last, nameless column."""
    codes, firsts = ids.ids.codes, np.unique(ids.ids.codes, return_index=True)[1]
    graded = {plain_name(name) for name in grades}

    def fetch(position: int) -> Column:
        if position == len(table.names):
            return Column("", np.arange(len(firsts)))
        column = table.column_at(position)
        if plain_name(column.name) in graded:
            return mean_grades(column, codes, firsts)
        if len(rows := differing_rows(column, column.take(firsts[codes]))):
            raise InputError(
                f"{column.title} differs between the samples of one question, first {column.cite(rows[0])}, and "
                "the files hold different numbers of samples, so those cannot be paired. Leave that column out."
            )
        return column.take(firsts)

    return Table([*table.names, ""], len(firsts), fetch, table.source, table.findings)


def without_counters(
    table: Table, names: Sequence[str], units: Sequence[str], findings: list[Finding]
) -> list[str]:
    """Of the columns that a pattern matched, those that do not just number the rows, questions or samples.

    ``units`` are the columns that are known to name questions.
    """
    columns = list(_readable(table, names))
    known = list(_readable(table, units))
    questions = [c for c in (*known, *columns) if _FEWEST_QUESTIONS <= len(c.ids.distinct) < len(c)]
    counters: dict[str, None] = {}
    for column in (column for column in columns if column.kind == "whole"):
        if len(column) >= _FEWEST_QUESTIONS and _counts_up(column, np.zeros(len(column), np.intp)):
            counters[column.name] = None
        elif unit := next((q for q in questions if _counts_up(column, q.ids.codes)), None):
            counters[column.name] = None
            if unit in columns and unit.name not in counters:
                counters[unit.name] = None
                evidence = (
                    f"{unit.mention} has {len(unit.ids.distinct):,} different values in {len(unit):,} rows"
                )
                findings += [] if known else [ids_repeat(unit.name, evidence)]
    if counters:
        message = (
            f"took {listed(counters)} to number the rows or the samples, and not to be models. To score such a "
            "column, name it in full."
        )
        findings.append(Finding("columns-assumed", "note", message))
    return [name for name in names if name not in counters]


def _readable(table: Table, names: Sequence[str]) -> Iterator[Column]:
    for name in names:
        # Scoring such a column will say what is wrong with it.
        with suppress(InputError):
            if len(column := table.column(name)) and column.missing() is None and column.kind != "fractional":
                yield replace(column, name=name)


def _counts_up(column: Column, units: Array) -> bool:
    """Whether each unit's rows are numbered 0, 1, 2 and so on, or from 1, in any order."""
    sizes, numbers = np.bincount(units), column.numbers()
    if column.low not in (0, 1) or column.high - column.low + 1 != sizes.max():
        return False
    places = np.arange(len(units)) - np.repeat(np.cumsum(sizes) - sizes, sizes)
    return bool((numbers[np.lexsort((numbers, units))] == places + column.low).all())
