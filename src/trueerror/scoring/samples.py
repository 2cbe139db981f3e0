"""The rows that each metric is tallied on: all of them, or their few distinct kinds with counts."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from trueerror.data.rows import Dataset, Rows
from trueerror.metrics.metric import Measure, Sample
from trueerror.stats.keys import Key, Runs
from trueerror.stats.layout import Layout


class Samples:
    """Every model's rows in one layout: the whole test set, or its slices."""

    def __init__(self, models: Mapping[str, Rows], layout: Layout, aligned: bool = False) -> None:
        self.layout = layout
        self.whole = {name: Sample(rows, layout, aligned) for name, rows in models.items()}

    @classmethod
    def of(cls, dataset: Dataset, *, sliced: bool = False, aligned: bool = False) -> Samples:
        models, weights, groups = dataset.models, dataset.weights, dataset.groups
        size = len(next(iter(models.values())))
        slices, units = Key(size), None if groups is None else Key(size, groups.codes, groups.count)
        if sliced and dataset.slices is not None:
            # With each slice's rows side by side, a sum by slice is as quick as a plain one.
            slices = Key(size, dataset.slices.codes, len(dataset.slices.labels)).in_runs()
            order = slices.order()
            models, slices = {name: rows[order] for name, rows in models.items()}, Runs.of_sizes(slices.sizes)
            units, weights = units and units[order], None if weights is None else weights[order]
        return cls(models, Layout.of(slices, units, weights), aligned)

    def for_measure(self, measure: Measure) -> dict[str, Sample]:
        return self.collapsed if measure.metric.needs == "labels" else self.whole

    def of_class(self, code: int) -> Samples:
        """The same rows with another positive class."""
        other = Samples({}, self.layout)
        for name, sample in self.whole.items():
            other.whole[name] = _with_positive(sample, code)
        other.collapsed = {name: _with_positive(sample, code) for name, sample in self.collapsed.items()}
        return other

    @cached_property
    def collapsed(self) -> dict[str, Sample]:
        """Rows with the same classes as one row with a count. Models still line up, unit by unit."""
        samples = list(self.whole.values())
        batches = [samples] if self.layout.groups is None else [[sample] for sample in samples]
        return dict(zip(self.whole, (s for batch in batches for s in _collapse(batch)), strict=True))


def _with_positive(sample: Sample, code: int) -> Sample:
    rows = sample.rows
    return replace(sample, rows=replace(rows, schema=replace(rows.schema, positive=code)))


def _collapse(samples: Sequence[Sample]) -> Sequence[Sample]:
    layout, schema = samples[0].layout, samples[0].rows.schema
    columns = [samples[0].rows.truth, *(sample.rows.pred for sample in samples if len(sample.rows.pred))]
    bins, classes = layout.slices if layout.groups is None else layout.groups, len(schema.classes)
    space = bins.count * classes ** len(columns)
    if layout.mass is not None or space > 2 * bins.size:
        return samples
    keys = np.zeros(bins.size, np.min_scalar_type(-space - 1))
    for column in columns if bins.codes is None else [bins.codes, *columns]:
        keys *= classes
        np.add(keys, column, out=keys, casting="unsafe")
    counts = sum(
        np.bincount(part, minlength=space) for part in np.array_split(keys, 1 + keys.size // (space + 2**16))
    )
    kinds = np.flatnonzero(counts)
    codes, *kept = _digits(kinds, classes, len(columns))
    bins = Key(kinds.size) if bins.codes is None else Runs(kinds.size, codes, bins.count)
    slices, groups = (bins, None) if layout.groups is None else (layout.group_slices[codes], bins)
    layout = replace(layout, slices=slices, groups=groups, counts=np.take(counts, kinds).astype(float))
    preds = iter(kept[1:])
    return [
        Sample(Rows(schema, kept[0], next(preds) if len(s.rows.pred) else s.rows.pred), layout)
        for s in samples
    ]


def _digits(keys: np.ndarray, base: int, count: int) -> list[np.ndarray]:
    """What is left above the last ``count`` digits, and then those digits."""
    digits = []
    for _ in range(count):
        keys, digit = np.divmod(keys, base)
        digits.append(digit)
    return [keys, *reversed(digits)]
