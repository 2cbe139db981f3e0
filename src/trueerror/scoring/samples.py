"""The rows that each metric is tallied on: all of them, or their few distinct kinds with counts."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from copy import copy
from dataclasses import replace
from functools import partial
from typing import ClassVar

import numpy as np

from trueerror.data.rows import Dataset, Rows
from trueerror.scoring.metric import Measure
from trueerror.scoring.options import Options
from trueerror.scoring.score import resamples
from trueerror.scoring.tally import Kept, Sample
from trueerror.stats.arrays import Array, block_slices
from trueerror.stats.bins import Bins, SortedBins
from trueerror.stats.cached import cached
from trueerror.stats.layout import Layout
from trueerror.stats.quadrature import stand_ins

# Fewer rows than this are not worth reducing a second time.
_MANY_KINDS = 1000
# Nor are fewer weighted rows of one kind than this, or those among which one has this share of the weight.
_MANY_ALIKE, _HEAVY = 2000, 0.01


class Samples:
    """Every model's rows in one layout: the whole test set, or its slices."""

    # The mean of each slice's weights, before its layout scaled them to 1.
    mean_weights: Array | float = 1.0
    # Whether they are made from the dataset's own rows, so that its groups and slices can be changed.
    in_memory: ClassVar[bool] = True

    def __init__(self, models: Mapping[str, Rows], layout: Layout, aligned: bool = False) -> None:
        self.layout, aligned = layout, aligned or layout.design.reads_rows
        self.whole = {name: Sample(rows, layout, aligned) for name, rows in models.items()}

    @classmethod
    def of(cls, dataset: Dataset, *, sliced: bool = False, aligned: bool = False) -> Samples:
        models, weights, design = dataset.models, dataset.weights, dataset.design
        slices = Bins(len(next(iter(models.values()))))
        if sliced and dataset.slices is not None:
            weights = weights if dataset.slices.weights is None else dataset.slices.weights
            # With each slice's rows side by side, a sum by slice is as quick as a plain one.
            slices = Bins(slices.size, dataset.slices.codes, len(dataset.slices.labels)).in_runs()
            order = slices.order()
            models, slices = (
                {name: rows[order] for name, rows in models.items()},
                SortedBins.of_sizes(slices.sizes),
            )
            design, weights = design[order], None if weights is None else weights[order]
        samples = cls(models, Layout.of(slices, design, weights), aligned)
        if weights is not None and slices.count > 1:
            samples.mean_weights = slices.sum(weights / weights.max()) / slices.sizes
        return samples

    def for_measure(self, measure: Measure, options: Options) -> dict[str, Sample]:
        return (
            self.collapsed
            if measure.metric.needs == "labels" and not resamples(measure, options)
            else self.whole
        )

    @property
    def first(self) -> Sample:
        return next(iter(self.whole.values()))

    @cached
    def truths(self) -> Sample:
        """The fewest rows that have the same truth, where that saves work."""
        if not self.first.rows.schema.coded:
            return self.first
        sample = next(iter(self.collapsed.values()))
        if len(sample.rows) <= _MANY_KINDS or self.layout.design.reads_rows:
            return sample
        return _collapse([Sample(Rows(sample.rows.schema, sample.rows.truth), sample.layout)])[0]

    def derived(self, sample: Sample, change: Callable[[Rows], Rows], *, same_scores: bool = False) -> Sample:
        """The same units with other rows, such as a baseline's."""
        return Sample(change(sample.rows), sample.layout, aligned=sample.aligned or not same_scores)

    def of_class(self, code: int) -> Samples:
        """The same rows with another positive class."""
        change, other = partial(_with_positive, code), copy(self)
        other.whole, other.collapsed = (
            {name: self.derived(sample, change, same_scores=True) for name, sample in samples.items()}
            for samples in (self.whole, self.collapsed)
        )
        return other

    def twins(self) -> list[list[str]]:
        """Each set of models that give the same output on every row."""
        return twins({name: sample.rows for name, sample in self.whole.items()})

    def side_by_side(
        self, work: Callable[[Rows, Rows, Array | None], Kept], first: str, second: str, *, labels: bool
    ) -> Iterable[Kept]:
        """What ``work`` makes of two models' rows and counts, part by part. With ``labels``, classes will do."""
        own = self.collapsed if labels and self.layout.groups is None else self.whole
        return [work(own[first].rows, own[second].rows, own[first].layout.counts)]

    @property
    def at_hand(self) -> Mapping[str, Sample]:
        """Each model's rows in memory: all of them, a sample of a large table's, or none of a cluster's."""
        return self.whole

    def for_charts(self, measures: Sequence[Measure]) -> tuple[Samples, Sequence[Measure]]:
        """The rows to draw charts from, and the measures whose charts they can give."""
        return self, measures

    @cached
    def collapsed(self) -> dict[str, Sample]:
        """Rows with the same classes as one row with a count. Models still line up, unit by unit."""
        if not self.first.rows.schema.coded or self.layout.design.reads_rows:
            return self.whole
        samples = list(self.whole.values())
        batches = [samples] if self.layout.groups is None else [[sample] for sample in samples]
        return dict(zip(self.whole, (s for batch in batches for s in _collapse(batch)), strict=True))


def _with_positive(code: int, rows: Rows) -> Rows:
    return replace(rows, schema=replace(rows.schema, positive=code))


def twins(models: Mapping[str, Rows]) -> list[list[str]]:
    sets: dict[bytes, list[list[str]]] = {}
    for name, rows in models.items():
        alike = sets.setdefault(rows.glimpse(), [])
        same = next((names for names in alike if rows.same_output(models[names[0]])), None)
        if same is None:
            alike.append([name])
        else:
            same.append(name)
    return [names for alike in sets.values() for names in alike if len(names) > 1]


def _collapse(samples: Sequence[Sample]) -> Sequence[Sample]:
    layout, schema = samples[0].layout, samples[0].rows.schema
    columns = [samples[0].rows.truth, *(sample.rows.pred for sample in samples if len(sample.rows.pred))]
    bins, classes = layout.slices if layout.groups is None else layout.groups, len(schema.classes)
    if bins.count * classes ** len(columns) > 2 * bins.size:
        return samples
    if layout.weights is not None:
        return (
            _with_few_weights(samples, columns)
            if layout.groups is None and layout.counts is None
            else samples
        )
    counts = bins.crossed(*_keys(Bins(bins.size), columns, classes), layout.counts).ravel()
    kinds = np.flatnonzero(counts)
    codes, *kept = digits(kinds, classes, len(columns))
    bins = Bins(kinds.size) if bins.codes is None else SortedBins(kinds.size, codes, bins.count)
    slices, design = bins, layout.design
    if design.groups is not None:
        slices, design = design.group_slices[codes], replace(design, groups=bins)
    layout = replace(layout, slices=slices, design=design, counts=counts[kinds].astype(float), alike=None)
    if design.groups is not None and kinds.size > _MANY_KINDS:
        layout = replace(layout, alike=_alike(layout, kept, classes))
    preds = iter(kept[1:])
    return [
        Sample(Rows(schema, kept[0], next(preds) if len(s.rows.pred) else s.rows.pred), layout)
        for s in samples
    ]


def _with_few_weights(samples: Sequence[Sample], columns: Sequence[Array]) -> Sequence[Sample]:
    """Many light rows of one kind as a few with counts, whose weights have the same sums of powers."""
    layout, schema = samples[0].layout, samples[0].rows.schema
    keys, space = _keys(layout.slices, columns, len(schema.classes))
    if keys.size < _MANY_ALIKE * max(space, 16):
        return samples
    assert layout.weights is not None
    kinds, parts = Bins(keys.size, keys, space), []
    for rows in kinds.members():
        own = layout.weights[rows]
        assert isinstance(rows, np.ndarray)
        # Leaving out a heavy row moves a score in a way that a few powers of its weight cannot tell.
        if own.size < _MANY_ALIKE or own.max() > _HEAVY * own.sum():
            parts.append((rows, own, np.ones(own.size)))
            continue
        for block in block_slices(own.size):
            weights, counts = stand_ins(own[block])
            parts.append((rows[: weights.size], weights, counts))
    rows, weights, counts = map(np.concatenate, zip(*parts, strict=True))
    layout = replace(layout, slices=layout.slices[rows].in_runs(), weights=weights, counts=counts)
    return [Sample(Rows(schema, s.rows.truth, s.rows.pred)[rows], layout) for s in samples]


def _keys(bins: Bins, columns: Sequence[Array], classes: int) -> tuple[Array, int]:
    """Each row's bin and classes as one number, and how many such numbers there can be."""
    space = bins.count * classes ** len(columns)
    first, *others = columns if bins.codes is None else [bins.codes, *columns]
    keys = first.astype(np.min_scalar_type(-space - 1))
    for column in others:
        keys *= classes
        np.add(keys, column, out=keys, casting="unsafe")
    return keys, space


def _alike(layout: Layout, columns: Sequence[Array], classes: int) -> tuple[Array, Layout]:
    keys, space = _keys(layout.slices, columns, classes)
    counts, examples = np.bincount(keys, layout.counts, space), np.zeros(space, dtype=np.intp)
    examples[keys] = np.arange(keys.size)
    examples = examples[counts > 0]
    return examples, Layout(layout.slices[examples], counts=counts[counts > 0])


def digits(keys: Array, base: int, count: int) -> list[Array]:
    """What is left above the last ``count`` digits, and then those digits."""
    found = []
    for _ in range(count):
        keys, digit = np.divmod(keys, base)
        found.append(digit)
    return [keys, *reversed(found)]
