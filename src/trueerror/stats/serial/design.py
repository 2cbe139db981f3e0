"""The design of rows whose errors carry over from one time to the next."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple, cast
from weakref import WeakKeyDictionary

import numpy as np

from trueerror.stats.added import Part
from trueerror.stats.arrays import BLOCK_ROWS, Array
from trueerror.stats.bins import Bins, SortedBins, compact
from trueerror.stats.design import Design, LeavesOut
from trueerror.stats.jackknife import Block, Jackknife, Spread, paired_spread
from trueerror.stats.serial.clock import Clock
from trueerror.stats.serial.long_run import MOST_STRETCHES, long_run, slow_waves
from trueerror.stats.totals import Totals


class Worth(NamedTuple):
    """How many independent rows, and how many independent steps, would give a score as precisely."""

    rows: float
    steps: float


class _Shifts(NamedTuple):
    """The leave-one-out shifts of a score, summed by step unless each step is one row, and their slow waves."""

    by_step: Array | None
    waves: Array


def _sums_by(bins: Bins, rows: Jackknife, parts: dict[int, Bins]) -> Array:
    """The rows' defined shifts in each bin. The same pass gives the rows' own spread, if that is not known yet."""
    sums, is_short = np.zeros(bins.count), bins.count <= BLOCK_ROWS
    kept: list[Array] = []

    def blocks() -> Iterator[Block]:
        start = 0
        for block in rows.blocks():
            shifts = block.shifts
            if is_short:
                if start not in parts or parts[start].size != shifts.size:
                    parts[start] = bins[start : start + shifts.size]
                sums[:] += _defined_sums(parts[start], shifts)
            else:
                kept.append(shifts)
            start += shifts.size
            yield block

    if rows.known:
        deque(blocks(), maxlen=0)
    else:
        _ = replace(rows, blocks=blocks).spread
    return sums if is_short else _defined_sums(bins, np.concatenate(kept))


def _defined_sums(bins: Bins, shifts: Array) -> Array:
    sums = bins.sum(shifts)
    return sums if np.isfinite(sums).all() else bins.sum(np.where(np.isfinite(shifts), shifts, 0.0))


@dataclass(frozen=True, kw_only=True)
class Serial(Design):
    """Rows of one time are a step, and steps depend on their neighbours. Groups, if any, are separate series."""

    clock: Clock
    # Each row's place among the clock's rows, unless these are all of them in its order.
    places: Array | range
    slices: Bins
    _known: WeakKeyDictionary[Any, dict[Any, _Shifts]] = field(
        default_factory=WeakKeyDictionary, init=False, compare=False
    )
    # The steps of each block of rows, by its first row.
    _parts: dict[int, Bins] = field(default_factory=dict, init=False, compare=False)

    reads_rows = True
    no_resampling = "rows that follow each other in time cannot be drawn at random"

    @classmethod
    def of(cls, clock: Clock) -> Serial:
        rows, series = clock.steps.size, clock.series
        groups = (None, Bins(0)) if series.codes is None else (series, Bins(series.count))
        return cls(*groups, clock=clock, places=range(rows), slices=Bins(rows))

    def own(self, values: Array) -> Array:
        """Of values for all the clock's rows, those of these rows."""
        places = self.places
        return (
            values[places.start : places.stop : places.step] if isinstance(places, range) else values[places]
        )

    @cached_property
    def steps(self) -> tuple[Bins, Bins]:
        """The step of each row and the slice of each step, numbered slice by slice in order of time."""
        codes, count, slices = self.own(self.clock.steps), self.clock.times.size, self.slices
        if slices.codes is None and codes.size == self.clock.steps.size:
            return Bins(codes.size, codes, count).in_runs(), Bins(count)
        keys = codes if slices.codes is None else slices.codes.astype(np.int64) * count + codes
        used, codes = compact(keys, slices.count * count)
        owners = (
            Bins(used.size) if slices.codes is None else SortedBins(used.size, used // count, slices.count)
        )
        return Bins(codes.size, codes, used.size).in_runs(), owners

    @property
    def lengths(self) -> Array:
        return self.slices.sizes if self.clock.times.size == self.clock.steps.size else self.steps[1].sizes

    @property
    def clusters(self) -> tuple[Bins, Bins] | None:
        return super().clusters or self.steps

    def units(self, rows: Array) -> Array:
        series = super().units(rows)
        return self.lengths if self.groups is None else np.where(series > 1, series, self.lengths)

    def spread(self, totals: LeavesOut, formula: Any) -> Spread:
        over_steps = self._of_steps(totals, formula)
        by_row, by_unit = totals.by_row(formula).spread, totals.by_unit(formula).spread
        found = self._combined(*over_steps, None if self.groups is None else by_unit)
        # A sum of fewer independent terms is more skewed.
        effect = np.where(by_row.variance > 0, np.maximum(found.variance / by_row.variance, 1.0), 1.0)
        return found._replace(
            df=by_unit.df if self.groups is None else np.where(by_unit.blind, by_row.df, by_unit.df),
            skew=by_row.skew * np.sqrt(effect),
            blind=found.blind | by_row.blind,
            bias=by_row.bias,
        )

    def paired_spread(self, totals: Sequence[LeavesOut], formula: Any, first: Array, second: Array) -> Spread:
        waves = np.stack([self._shifts(own, formula).waves for own in totals])
        unordered = paired_spread([self._by_step(own, formula) for own in totals], first, second)
        series = None if self.groups is None else super().paired_spread(totals, formula, first, second)
        found = self._combined(unordered, long_run(waves[first] - waves[second], self.lengths), series)
        blind = np.stack([own.by_row(formula).spread.blind for own in totals])
        return found._replace(df=unordered.df, blind=found.blind | blind[first] | blind[second])

    def worth(self, totals: Totals, formula: Any) -> Worth:
        """Of the first slice. Where nothing varies, nothing shows how the rows depend on each other."""
        (unordered, serial), layout = self._of_steps(totals, formula), totals.layout
        by_row, variance = totals.by_row(formula).spread.variance[0], totals.spread(formula).variance[0]
        if not (by_row > 0 and unordered.variance[0] > 0):
            return Worth(np.nan, np.nan)
        return Worth(
            float(layout.effective_rows()[0] * min(by_row / variance, 1.0)),
            float(self.lengths[0] * min(unordered.variance[0] / serial.variance[0], 1.0)),
        )

    def _combined(self, unordered: Spread, serial: Part, series: Spread | None) -> Spread:
        """Never surer than if the steps had no order, and with the variance between the series added."""
        variance = np.where(unordered.variance > 0, np.maximum(serial.variance, unordered.variance), 0.0)
        over_time = unordered._replace(variance=variance, df=np.clip(serial.df, 1.0, unordered.df))
        if series is None:
            return over_time.plus()
        # A slice that is one series, or one step, is about that one alone.
        several = self.group_slices.sizes > 1
        blind = np.where(several, series.blind, unordered.blind)
        return over_time.plus(Part(series.variance, series.df))._replace(blind=blind)

    def _of_steps(self, totals: LeavesOut, formula: Any) -> tuple[Spread, Part]:
        waves = self._shifts(totals, formula).waves
        return self._by_step(totals, formula).spread, long_run(waves, self.lengths)

    def _by_step(self, totals: LeavesOut, formula: Any) -> Jackknife:
        rows, sums = totals.by_row(formula), self._shifts(totals, formula).by_step
        return (
            rows if sums is None else Jackknife(rows.value, lambda: [Block(sums, self.steps[1])], rows.scale)
        )

    def _shifts(self, totals: LeavesOut, formula: Any) -> _Shifts:
        known = self._known.setdefault(totals, {})
        if formula not in known:
            rows, (bins, owners) = totals.by_row(formula), self._stretches or self.steps
            sums = _sums_by(bins, rows, self._parts)
            sums -= owners.at(owners.sum(sums) / self.slices.sizes) * bins.sizes
            waves = slow_waves(sums, owners.sizes)
            known[formula] = _Shifts(None if self._stretches or bins.count == bins.size else sums, waves)
        return known[formula]

    @cached_property
    def _stretches(self) -> tuple[Bins, Bins] | None:
        """In place of the steps, where those are single rows of one long series and only its waves are needed."""
        clock, rows = self.clock, self.slices.size
        if self.slices.codes is not None or clock.times.size < clock.steps.size or rows < 4 * MOST_STRETCHES:
            return None
        codes = self.own(clock.stretches)
        return Bins(rows, codes, MOST_STRETCHES).in_runs(), Bins(MOST_STRETCHES)

    def __getitem__(self, rows: slice | Array) -> Serial:
        return replace(
            self, **self._of_rows(rows), groups=self.groups and self.groups[rows], slices=self.slices[rows]
        )

    def take(self, rows: slice | Array) -> Design:
        taken = cast(Serial, super().take(rows))
        return replace(taken, **self._of_rows(rows), slices=Bins(self.slices.size)[rows])

    def within(self, slices: Bins) -> Design:
        return replace(cast(Serial, super().within(slices)), slices=slices)

    def _of_rows(self, rows: slice | Array) -> dict[str, Any]:
        places = self.places
        if isinstance(places, range) and not isinstance(rows, slice):
            return {"places": places.start + rows * places.step}
        return {"places": places[rows]}
