"""Send entries from every task to every other, in a number of pieces that grows about as the tasks do.

Tasks are numbered in a small base. Each round settles one digit of every entry's target, from the lowest up,
so a task cuts its entries into only that many pieces, and they arrive in the order of their senders.
"""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from trueerror.batches.engine import Engine, Handle, Job
from trueerror.stats.arrays import Array


class Parcel(NamedTuple):
    """Entries along the last axis of each column, in runs that share a sender and a target."""

    # A column that is None in only some parcels holds counts, and is 1 there.
    columns: Sequence[Array | None]
    senders: Array
    targets: Array
    sizes: Array

    @classmethod
    def addressed(cls, columns: Sequence[Array | None], sender: int, sizes: Array) -> Parcel:
        """``sizes`` has the number of entries for each target in turn."""
        targets = np.flatnonzero(sizes).astype(np.int32)
        return cls(columns, np.full(targets.size, sender, np.int32), targets, sizes[targets].astype(np.int32))

    @classmethod
    def joined(cls, parcels: Sequence[Parcel]) -> Parcel:
        sizes = [int(own.sizes.sum()) for own in parcels]
        columns = [_joined(column, sizes) for column in zip(*(own.columns for own in parcels), strict=True)]
        return cls(columns, *map(np.concatenate, zip(*(own[1:] for own in parcels), strict=True)))

    def answered(self, columns: Sequence[Array | None]) -> Parcel:
        """With something else for each entry, on its way back."""
        return Parcel(columns, self.targets, self.senders, self.sizes)

    def cut(self, unit: int, base: int) -> Iterator[Parcel]:
        """By one digit of the target."""
        digits, columns = self.targets // unit % base, self.columns
        order = np.argsort(digits, kind="stable")
        senders, targets, sizes = (own[order] for own in self[1:])
        starts = np.concatenate([[0], np.cumsum(sizes)])
        if (digits[1:] < digits[:-1]).any():
            moves = (np.cumsum(self.sizes) - self.sizes)[order] - starts[:-1]
            entries = np.repeat(moves, sizes) + np.arange(starts[-1])
            columns = [None if own is None else own.take(entries, axis=-1) for own in columns]
        for a, b in pairwise(np.searchsorted(digits[order], np.arange(base + 1))):
            # A view would keep the whole column alive on a worker.
            own = [
                None if column is None else column[..., starts[a] : starts[b]].copy() for column in columns
            ]
            yield Parcel(own, senders[a:b], targets[a:b], sizes[a:b])


def _joined(column: Sequence[Array | None], sizes: Sequence[int]) -> Array | None:
    if all(own is None for own in column):
        return None
    filled = [
        np.ones(size, np.uint8) if own is None else own for own, size in zip(column, sizes, strict=True)
    ]
    return np.concatenate(filled, axis=-1)


class Exchanged(NamedTuple):
    """What each task kept, and the handles of each target's parcels."""

    kept: list[list[Handle]]
    parcels: list[list[Handle]]


def exchanged(
    engine: Engine,
    title: str,
    tasks: Sequence[Job],
    targets: int,
    noted: Callable[[Any], object],
    keeps: int = 0,
) -> Exchanged:
    """Each task returns a note, which goes to ``noted``, then ``keeps`` things to keep, and then a Parcel."""
    most = max(len(tasks), targets, 2)
    rounds = math.ceil(math.log(most, engine.most_pieces) - 1e-9)
    base = math.ceil(most ** (1 / rounds) - 1e-9)
    jobs, kept = dict(enumerate(tasks)), []
    for turn in range(rounds):
        unit, own = base**turn, keeps * (turn == 0)
        cutting = [Job(partial(_cut, step, unit, base), inputs) for step, inputs in jobs.values()]
        parcels = defaultdict[int, list[Handle]](list)
        for place, (note, handles) in zip(jobs, engine.keep(title, cutting, own + base), strict=True):
            if turn == 0:
                noted(note)
                kept.append(handles[:own])
            for digit, handle in enumerate(handles[own:]):
                if digit * unit + place % unit < targets:
                    parcels[place + (digit - place // unit % base) * unit].append(handle)
        jobs = {place: Job(_passed_on, parcels[place]) for place in sorted(parcels)}
    return Exchanged(kept, [parcels[target] for target in range(targets)])


def _cut(step: Callable[..., Any], unit: int, base: int, *inputs: Any) -> tuple[Any, ...]:
    *rest, parcel = step(*inputs)
    return *rest, *parcel.cut(unit, base)


def _passed_on(*parcels: Parcel) -> tuple[None, Parcel]:
    return None, Parcel.joined(parcels)
