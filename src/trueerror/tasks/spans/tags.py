"""Each sentence's tags, checked and coded."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain, count
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from trueerror.data.ragged import SEQUENCES, Lists, cells_of, is_blank
from trueerror.errors import InputError
from trueerror.io.column import Column
from trueerror.io.location import Where
from trueerror.stats.arrays import Array
from trueerror.stats.bins import compact
from trueerror.wording import listed, option

if TYPE_CHECKING:
    import polars as pl

BEGIN, INSIDE, END, SINGLE = range(4)
TAG = re.compile(r"O|([BIESLU])(?:-(.+))?")
_PREFIXES = {"B": BEGIN, "I": INSIDE, "E": END, "L": END, "S": SINGLE, "U": SINGLE}
_OUTSIDE, _BLANK = -1, -2
# The type of a tag that is only a prefix.
_UNTYPED = "span"


@dataclass(eq=False, kw_only=True)
class Tags(Lists):
    """The entries are the tokens whose tag is not O."""

    # How many tokens each sentence has.
    lengths: Array
    # Each entry's place in its sentence, its prefix, and its code among `types`.
    places: Array
    prefixes: Array
    kinds: Array
    types: list[str]

    def entry_names(self) -> pl.Series:
        import polars as pl

        tags = zip(self.places.tolist(), self.prefixes.tolist(), self.kinds.tolist(), strict=True)
        return pl.Series(
            [f"{place + 1}:{'BIES'[prefix]}-{self.types[kind]}" for place, prefix, kind in tags],
            dtype=pl.String,
        )


def sentence_at(row: int) -> str:
    return f"sentence {row + 1:,}"


class Written(NamedTuple):
    """Every token's cell, as a code into ``distinct``, before any is read as a tag."""

    column: Column
    codes: Array
    distinct: list[Any]
    lengths: Array
    # The sentences that were not given at all.
    blank: Array
    where: Where

    def without(self, tokens: Array, lengths: Array) -> Written:
        """``tokens`` marks some of those in sentences of these lengths."""
        alike, gone = self.lengths == lengths, np.zeros(self.codes.size, bool)
        gone[np.repeat(alike, self.lengths)] = tokens[np.repeat(alike, lengths)]
        used, codes = compact(self.codes[~gone], len(self.distinct))
        left = np.bincount(np.repeat(np.arange(lengths.size), self.lengths)[~gone], minlength=lengths.size)
        return self._replace(codes=codes, distinct=[self.distinct[code] for code in used], lengths=left)


def from_lists(column: Column) -> Written:
    """A list of tags for each sentence."""
    cells = cells_of(column)
    blank = np.zeros(len(cells), bool)
    if not set(map(type, cells)) <= {list, tuple}:
        blank = np.fromiter(map(is_blank, cells), bool, len(cells))
        cells = [_sentence(cell, column, row) for row, cell in enumerate(cells)]
    lengths, seen = (
        np.fromiter(map(len, cells), np.int64, len(cells)),
        defaultdict[Any, int](count().__next__),
    )
    try:
        try:
            # Twice as fast as NumPy's way, while there are at most 256 different tags.
            codes = np.frombuffer(bytes(map(seen.__getitem__, chain.from_iterable(cells))), np.uint8)
        except ValueError:
            codes = np.fromiter(map(seen.__getitem__, chain.from_iterable(cells)), np.int32)
    except TypeError:
        raise InputError(
            f"{column.title} holds lists or objects where tags are needed. Give a list of tags for each sentence, "
            "such as ['B-PER', 'I-PER', 'O']."
        ) from None
    return Written(column, codes, list(seen), lengths, blank, sentence_at)


def _sentence(cell: Any, column: Column, row: int) -> Any:
    if hasattr(cell, "tolist") and np.ndim(cell) == 1:
        return cell.tolist()
    if is_blank(cell) or isinstance(cell, SEQUENCES):
        return () if is_blank(cell) else cell
    raise InputError(
        f"{column.title} has {cell!r:.60} for {sentence_at(row)}, where a list of tags is needed."
    )


def read_tags(written: Written, names: Sequence[str]) -> Tags:
    """``names`` has the tags that whole numbers stand for, if they do."""
    column, codes, distinct, lengths, blank, where = written
    ends, prefixes, types = np.cumsum(lengths), [], []
    for code, cell in enumerate(distinct):
        is_number = bool(names) and str(cell).isdecimal() and int(cell) < len(names)
        text = "" if is_blank(cell) else names[int(cell)] if is_number else str(cell).strip()
        if text and (match := TAG.fullmatch(text)) is None:
            token = int(np.argmax(codes == code))
            row = int(np.searchsorted(ends, token, "right"))
            raise _no_tag(column, text, f"token {token - ends[row] + lengths[row] + 1:,} of {where(row)}")
        prefixes.append(_BLANK if not text or match is None else _PREFIXES.get(match[1], _OUTSIDE))
        types.append((match[2] or _UNTYPED) if prefixes[-1] >= 0 and match else "")
    known = sorted(set(types) - {""})
    place = {name: i for i, name in enumerate(known)}
    tokens = np.flatnonzero((np.array(prefixes, np.int8) != _OUTSIDE).take(codes))
    rows, own = (
        np.repeat(np.arange(lengths.size), lengths)[tokens],
        np.array(prefixes, np.int8)[codes[tokens]],
    )
    absent = np.bincount(rows[own == _BLANK], minlength=lengths.size) > 0
    if absent.any():
        tokens, rows, own = tokens[own >= 0], rows[own >= 0], own[own >= 0]
    return Tags(
        column.name, np.arange(lengths.size), column.named, where, model=column.model,
        sizes=np.bincount(rows, minlength=lengths.size), absent=absent | blank, lengths=lengths,
        places=tokens - (ends - lengths)[rows], prefixes=own, types=known,
        kinds=np.array([place.get(name, 0) for name in types], np.int32)[codes[tokens]],
    )  # fmt: skip


def _no_tag(column: Column, text: str, place: str) -> InputError:
    if re.fullmatch(r"-?\d+", text):
        advice = f"If the numbers stand for tags, list those in order with {option('classes')}, "
        advice += f"and name any that marks padding with {option('ignore')}."
    else:
        advice = "A tag is O, or one of B-, I-, E-, S-, L- and U- before the span's type."
    return InputError(f"{column.title} holds {listed([text])} in {place}, which is not a tag. {advice}")
