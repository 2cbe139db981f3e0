"""Which column of each argument is which label."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from trueerror.errors import InputError
from trueerror.io.labels import in_order
from trueerror.results.finding import Finding
from trueerror.stats.arrays import Array
from trueerror.tasks.multilabel import sparse
from trueerror.tasks.multilabel.inputs.column import LabelColumn
from trueerror.wording import listed, option, suggestion


@dataclass(frozen=True)
class Labels:
    """The labels of a call, and what a message calls the argument that they come from."""

    names: tuple[str, ...]
    source: str

    @classmethod
    def of(cls, given: tuple[str, ...], columns: Sequence[LabelColumn]) -> Labels:
        """Those of ``classes=``, or else of the first matrix with names, or else all that the rows list."""
        if given:
            return cls(given, option("classes"))
        listed_names = set().union(*(_present(column) for column in columns if column.is_listed))
        matrices = [column for column in columns if not column.is_listed]
        if named := [column for column in matrices if not column.is_numbered]:
            spellings = [(own.headers, own.stems) for own in named[1:]]
            others = listed_names.union(*(names for both in spellings for names in both))
            is_whole = all(set(own.headers) == set(named[0].headers) for own in named) and not listed_names
            return cls(named[0].headers if is_whole else _spelling(named[0], others), named[0].mention)
        if matrices and listed_names <= set(matrices[0].headers):
            return cls(matrices[0].headers, matrices[0].mention)
        if not listed_names:
            raise InputError(
                f"No row has a label, in {columns[0].mention} or in the predictions, so there is nothing to score. "
                f"Check the columns, or list the labels in {option('classes')}."
            )
        return cls(tuple(in_order(listed_names)), columns[0].mention)

    def places(self, column: LabelColumn, findings: list[Finding]) -> Array:
        """The label of each of its columns."""
        code_of = {name: code for code, name in enumerate(self.names)}
        if column.is_listed:
            codes = np.array([code_of.get(name, -1) for name in column.headers], np.intp)
            if (unknown := (codes < 0) & column.present()).any():
                raise self._unknown(column, int(unknown.argmax()))
            return codes.clip(min=0)
        if not column.is_numbered:
            return self._by_name(column, code_of, findings)
        if column.width != len(self.names):
            is_turned = len(column) == len(self.names)
            raise InputError(
                f"{column.title} has {column.width:,} columns, but {self.source} has {len(self.names):,} labels "
                f"({listed(self.names)}). Give it a column for each label{', by transposing it' * is_turned}, "
                f"and name the labels in the columns' order with {option('classes')}."
            )
        return np.arange(column.width)

    def _by_name(self, column: LabelColumn, code_of: dict[str, int], findings: list[Finding]) -> Array:
        names = _spelling(column, set(self.names))
        if set(names) == set(self.names) and len(names) == len(self.names):
            return np.array([code_of[name] for name in names])
        # What a pattern matches is a label, while the headers of a frame may be any words.
        if code_of.keys().isdisjoint(names) and len(names) == len(self.names) and not column.named:
            message = (
                f"the columns of {column.mention} ({listed(column.headers, 3)}) are not named as the labels of "
                f"{self.source} are ({listed(self.names, 3)}), so they were paired in order. Check that order."
            )
            findings.append(Finding("labels-paired-in-order", "warning", message))
            return np.arange(column.width)
        lacks, extra = [n for n in self.names if n not in set(names)], [n for n in names if n not in code_of]
        faults = [f"lacks {listed(lacks)}"] * bool(lacks) + [f"has {listed(extra)} besides"] * bool(extra)
        raise InputError(
            f"{column.title} should have a column for each label of {self.source}, but it {' and '.join(faults)}. "
            "Give both the same labels."
        )

    def _unknown(self, column: LabelColumn, place: int) -> InputError:
        name, row = (
            column.headers[place],
            sparse.row_of(column.values, int(np.argmax(column.values.indices == place))),
        )
        return InputError(
            f"{column.title} lists {listed([name])} in {column.where(row)}, but the labels of {self.source} are "
            f"{listed(self.names, 10)}.{suggestion(name, self.names[:1000])} Correct it, or add the label there."
        )


def _present(column: LabelColumn) -> list[str]:
    return [column.headers[place] for place in np.flatnonzero(column.present()).tolist()]


def _spelling(column: LabelColumn, known: set[str]) -> tuple[str, ...]:
    """The headers, unless their stems name as many of the known labels."""
    whole, cut = (len(known.intersection(names)) for names in (column.headers, column.stems))
    return column.headers if whole > cut else column.stems
