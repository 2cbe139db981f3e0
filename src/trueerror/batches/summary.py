"""A table in parts as a few counted rows, which have its classes, groups, slices and weights.

They are all that the metrics of predicted classes need. Rows of one kind but of unequal weights become one
row with the same sum of weights and of squared weights, and one of no weight that makes up the count.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from trueerror.data.rows import ABSENT, Dataset, Rows
from trueerror.io.formats.parts import NeedsWholeError
from trueerror.scoring.samples import digits
from trueerror.stats.arrays import Array
from trueerror.stats.bins import Bins, SortedBins, compact
from trueerror.stats.design import INDEPENDENT, Design, Grouped
from trueerror.stats.layout import Layout

MOST_KINDS = 4_000_000
# Rows are also told apart by their weight, on a log scale, which keeps the intervals close. The more kinds
# there are already, the coarser the scale, and very many tell the rows of a small slice apart by themselves.
_OCTAVES = 32
_STEPS_BY_KINDS = ((2_000, 16), (50_000, 1))


class PartLayout(NamedTuple):
    """What one part's rows share between models. The weights are at most 1."""

    size: int
    slices: Array | None
    groups: Array | None
    weights: Array | None


class Counted(NamedTuple):
    """For each kind of row: its key, and the sums of 1, the weight, its square, and a numeric truth by weight."""

    keys: Array
    sums: Array
    origins: Array


@dataclass(frozen=True)
class Summary:
    """How to count the rows of the whole table, or of its slices."""

    slices: int
    groups: int
    classes: int
    weighted: bool

    @classmethod
    def of(cls, dataset: Dataset, sliced: bool) -> Summary:
        slices = len(dataset.slices.labels) if sliced and dataset.slices else 0
        groups = dataset.groups.count if dataset.groups else 0
        return cls(slices, groups, max(len(dataset.schema.classes), 1), dataset.weights is not None)

    def count(self, layout: PartLayout, *models: Rows) -> Counted:
        rows, weights = models[0], layout.weights
        columns = [rows.truth, *(m.pred for m in models if len(m.pred))] if rows.schema.coded else []
        keys = self.units_of(layout)
        for column in columns:
            keys = keys * self.classes + column
        if (bins := self._weight_bins(len(columns))) > 1 and weights is not None:
            keys = keys * bins + np.minimum(np.log2(weights) * (-bins / _OCTAVES), bins - 1).astype(np.int64)
        kinds, places = compact(keys, self._space(len(columns)))
        numeric = rows.holds_amounts
        lines = [None, *([] if weights is None else [weights, weights * weights])]
        lines += [rows.truth if weights is None else rows.truth * weights] if numeric else []
        origins = self.slices_of(layout).any_of(rows.truth) if numeric else ABSENT
        return Counted(
            kinds, np.array([np.bincount(places, line, kinds.size) for line in lines], float), origins
        )

    def merged(self, parts: Iterable[Counted], columns: int) -> Counted:
        rest = iter(parts)
        whole = next(rest)
        for part in rest:
            keys, places = compact(np.concatenate([whole.keys, part.keys]), self._space(columns))
            if keys.size > MOST_KINDS:
                raise NeedsWholeError(f"its groups, slices and classes form over {MOST_KINDS:,} combinations")
            sums = Bins(places.size, places, keys.size).sum(np.concatenate([whole.sums, part.sums], axis=1))
            whole = Counted(keys, sums, np.fmin(whole.origins, part.origins))
        return whole

    def rows(self, counted: Counted, like: Sequence[Rows]) -> tuple[list[Rows], Layout, Frame]:
        """The summary rows of each model, their layout, and what places a part's rows in the same units."""
        schema, counts = like[0].schema, counted.sums[0]
        units, *columns = digits(
            counted.keys // self._weight_bins(self.columns(like)), self.classes, self.columns(like)
        )
        if like[0].holds_amounts:
            columns = [counted.sums[-1] / counted.sums[int(self.weighted)]]
        names, places = np.unique(units, return_inverse=True)
        unit_slices = self._key(names // max(self.groups, 1))
        weights, scale = None, np.ones(unit_slices.count)
        if self.weighted:
            total, squares = counted.sums[1:3]
            scale = unit_slices[places].sum(counts) / unit_slices[places].sum(total)
            worth = np.where(counts == 1, 1.0, np.minimum(total * total / squares, counts))
            weights = np.append(
                total / worth * unit_slices[places].at(scale), np.zeros((worth < counts).sum())
            )
            twice = np.append(np.arange(counts.size), np.flatnonzero(worth < counts))
            counts = np.append(worth, (counts - worth)[worth < counts])
            places, columns = places[twice], [column[twice] for column in columns]
        design = (
            Grouped(Bins(places.size, places, names.size).in_runs(), unit_slices)
            if self.groups
            else INDEPENDENT
        )
        layout = Layout(unit_slices[places].in_runs(), design, weights, counts)
        preds, truth = iter(columns[1:]), columns[0] if columns else np.zeros(counts.size)
        rows = [
            Rows(
                schema,
                truth,
                next(preds) if schema.coded and len(m.pred) else ABSENT,
                probabilities=m.probabilities,
            )
            for m in like
        ]
        return rows, layout, Frame(self, names, scale, counted.origins)

    @staticmethod
    def columns(like: Sequence[Rows]) -> int:
        return 1 + sum(len(rows.pred) > 0 for rows in like) if like[0].schema.coded else 0

    def _kinds(self, columns: int) -> int:
        return max(self.slices, 1) * max(self.groups, 1) * self.classes**columns

    def _weight_bins(self, columns: int) -> int:
        steps = next((steps for most, steps in _STEPS_BY_KINDS if self._kinds(columns) <= most), 0)
        return max(_OCTAVES * (steps or (not self.groups)) * self.weighted, 1)

    def _space(self, columns: int) -> int:
        space = self._kinds(columns) * self._weight_bins(columns)
        if space >= 2**63:
            raise NeedsWholeError("the classes of so many models form too many combinations")
        return space

    def _key(self, slices: Array) -> Bins:
        return SortedBins(slices.size, slices, self.slices) if self.slices else Bins(slices.size)

    def slices_of(self, layout: PartLayout) -> Bins:
        return Bins(layout.size, layout.slices, self.slices) if self.slices else Bins(layout.size)

    def units_of(self, layout: PartLayout) -> Array:
        units = np.zeros(layout.size, np.int64)
        if self.slices and layout.slices is not None:
            units += layout.slices
        return units if layout.groups is None else units * self.groups + layout.groups


class Frame(NamedTuple):
    """The whole table's units, the factor that makes each slice's weights average 1, and its origins."""

    summary: Summary
    units: Array
    scale: Array
    origins: Array

    def layout(self, part: PartLayout) -> Layout:
        summary, slices = self.summary, self.summary.slices_of(part)
        design: Design = INDEPENDENT
        if summary.groups:
            codes = np.searchsorted(self.units, summary.units_of(part)) if summary.slices else part.groups
            design = Grouped(Bins(part.size, np.asarray(codes, np.int32), self.units.size))
        weights = None if part.weights is None else part.weights * slices.at(self.scale)
        return Layout(slices, design, weights, origins=self.origins if self.origins.size else None)
