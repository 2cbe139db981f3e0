"""Sums over every condition on a feature, and over every two, without a mask for any of them.

A feature cuts the rows into cells, and a condition is a run of its cells. The sum over two conditions is then four
look-ups in the running totals of the table that crosses the two features.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np

from trueerror.stats.arrays import Array

# Features are crossed, those with the fewest cells first, until they have this many. It bounds the memory.
MOST_CROSSED_CELLS = 1200
# The most combinations of cells to pack into one code. The table of two such packs still fits in the cache.
_PACK = 256


class Cells(NamedTuple):
    """The cell of each row, of ``count``. Condition ``i`` holds in the cells from ``starts[i]`` up to ``stops[i]``."""

    codes: Array
    size: int
    starts: Array
    stops: Array

    def holds(self, condition: int) -> Array:
        start, stop = int(self.starts[condition]), int(self.stops[condition])
        return self.codes == start if stop == start + 1 else (self.codes >= start) & (self.codes < stop)


class Sums(NamedTuple):
    """Running totals along the cells of all features, and along both sides of their crossed table.

    The first axis has the count of rows, and then each amount.
    """

    single: Array
    crossed: Array

    def without(self, other: Sums) -> Sums:
        return Sums(self.single - other.single, self.crossed - other.crossed)


class Grid:
    """The conditions of all features, numbered through. A candidate is two of them, or one of them twice."""

    def __init__(self, features: Sequence[Cells]) -> None:
        self.order = np.argsort([own.size for own in features], kind="stable").tolist()
        self.features = [features[place] for place in self.order]
        self.edges = np.cumsum([0, *(own.size for own in self.features)])
        self.crossed = int(np.searchsorted(self.edges[1:], MOST_CROSSED_CELLS, side="right"))
        self.firsts = np.cumsum([0, *(own.starts.size for own in self.features)])
        self.owners = np.repeat(np.arange(len(features)), np.diff(self.firsts))
        self._starts = np.concatenate([own.starts for own in self.features]) + self.edges[self.owners]
        self._stops = np.concatenate([own.stops for own in self.features]) + self.edges[self.owners]

    def named(self, condition: int) -> tuple[int, int]:
        """Its feature's place as given, and its own among that feature's."""
        owner = self.owners[condition]
        return self.order[owner], int(condition - self.firsts[owner])

    def holds(self, first: int, second: int) -> Array:
        masks = [self.features[self.owners[c]].holds(self.named(c)[1]) for c in {first, second}]
        return masks[0] if len(masks) == 1 else masks[0] & masks[1]

    def sums(self, amounts: Sequence[Array], rows: Array | slice = slice(None)) -> Sums:
        """Over some of the rows. An amount that is true or false is counted, which is quicker."""
        amounts = [own[rows] for own in amounts]
        packs = [
            (members, self._packed(members, rows))
            for members in self._packs(many_rows=amounts[0].size > 20_000)
        ]
        side = self.edges[self.crossed] + 1
        sums = Sums(
            np.zeros((len(amounts) + 1, self.edges[-1] + 1)), np.zeros((len(amounts) + 1, side, side))
        )
        self._add(packs, None, sums.single[0], sums.crossed[0])
        for own, single, crossed in zip(amounts, sums.single[1:], sums.crossed[1:], strict=True):
            if own.dtype == bool:
                marked = np.flatnonzero(own)
                self._add([(members, codes[marked]) for members, codes in packs], None, single, crossed)
            else:
                self._add(packs, own, single, crossed)
        for running, axis in ((sums.single, 1), (sums.crossed, 1), (sums.crossed, 2)):
            np.cumsum(running, axis, out=running)
        return sums

    def of_conditions(self, sums: Sums) -> Array:
        return sums.single[:, self._stops] - sums.single[:, self._starts]

    def strips(self) -> Iterator[tuple[slice, slice]]:
        """Every candidate of two features: each one's conditions, by those of the features before it."""
        for place in range(1, self.crossed):
            yield slice(*self.firsts[place : place + 2]), slice(0, self.firsts[place])

    def of_strip(self, sums: Sums, down: slice, across: slice) -> Array:
        lines = sums.crossed[:, self._stops[down]] - sums.crossed[:, self._starts[down]]
        return lines.take(self._stops[across], 2) - lines.take(self._starts[across], 2)

    def _packs(self, *, many_rows: bool) -> Iterator[list[int]]:
        """Several features in one code, so that one pass over the rows crosses several pairs."""
        members: list[int] = []
        for place, own in enumerate(self.features):
            fits = math.prod(self._shape(members)) * own.size <= (_PACK if many_rows else _PACK // 4)
            if members and not (fits and place < self.crossed and len(members) < 4):
                yield members
                members = []
            members.append(place)
        yield members

    def _shape(self, members: Sequence[int]) -> list[int]:
        return [self.features[place].size for place in members]

    def _packed(self, members: Sequence[int], rows: Array | slice) -> Array:
        codes = self.features[members[0]].codes[rows]
        for place in members[1:]:
            codes = codes * np.uint8(self.features[place].size) + self.features[place].codes[rows]
        return codes

    def _add(
        self, packs: Sequence[tuple[list[int], Array]], amount: Array | None, single: Array, crossed: Array
    ) -> None:
        def cells(members: Sequence[int]) -> slice:
            return slice(self.edges[members[0]] + 1, self.edges[members[-1] + 1] + 1)

        # For each pack, which cells each of its codes lies in.
        spreads = [self._spread(members) if members[0] < self.crossed else None for members, _ in packs]
        totals: dict[int, Array] = {}
        for a, b in combinations([place for place, own in enumerate(spreads) if own is not None], 2):
            across, down = spreads[a], spreads[b]
            assert across is not None and down is not None
            kind = np.uint16 if len(down) * len(across) <= 2**16 else np.uint32
            keys = np.multiply(packs[b][1], len(across), dtype=kind)
            keys += packs[a][1]
            table = np.bincount(keys, amount, len(down) * len(across)).reshape(len(down), -1).astype(float)
            crossed[cells(packs[b][0]), cells(packs[a][0])] = down.T @ table @ across
            totals[a], totals[b] = table.sum(0), table.sum(1)
        for place, ((members, codes), spread) in enumerate(zip(packs, spreads, strict=True)):
            own = (
                totals[place]
                if place in totals
                else np.bincount(codes, amount, math.prod(self._shape(members)))
            )
            single[cells(members)] = own if spread is None else own @ spread
            if spread is not None:
                crossed[cells(members), cells(members)] = (spread.T * own) @ spread

    def _spread(self, members: Sequence[int]) -> Array:
        shape = self._shape(members)
        digits = np.unravel_index(np.arange(math.prod(shape)), shape)
        return np.hstack([np.eye(count)[own] for count, own in zip(shape, digits, strict=True)])
