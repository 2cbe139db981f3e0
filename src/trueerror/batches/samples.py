"""A table in parts, checked and kept by an engine, as the samples that the scorecard asks for."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial, reduce
from itertools import accumulate
from operator import add
from typing import Any

import numpy as np

from trueerror.batches import survey
from trueerror.batches.engine import Engine, Handle, Job
from trueerror.batches.ranks import AveragedPartRanks, PartRanks, Source
from trueerror.batches.shuffle import Pair
from trueerror.batches.summary import PartLayout, Summary
from trueerror.batches.totals import PartTotals, Recipe
from trueerror.data.request import Request
from trueerror.data.rows import Dataset, Rows, design_for
from trueerror.io.formats.parts import TablePart
from trueerror.results.finding import Finding
from trueerror.scoring.estimators import Ranks
from trueerror.scoring.metric import Measure
from trueerror.scoring.samples import Samples, twins
from trueerror.scoring.tally import Kept, Sample, Tally
from trueerror.stats.arrays import Array
from trueerror.stats.bins import Bins, compact
from trueerror.stats.design import Grouped
from trueerror.stats.layout import Layout
from trueerror.stats.ranking.ranks import RankFormula
from trueerror.tasks.classification.ranking import Contests, ranking

# Rows drawn for the charts that are counted on a sample.
_CHART_ROWS = 50_000

Tallying = Callable[[Dataset], tuple[Mapping[str, Rows], list[Finding]]]


class StoredParts:
    """``dataset`` holds only the witnesses, but has the whole table's schema, groups, slices and findings."""

    def __init__(
        self, engine: Engine, request: Request, names: Sequence[str], parts: Sequence[TablePart]
    ) -> None:
        self.engine, self._request, self._parts = engine, replace(request, data=None), parts
        self._sizes: list[int] = []
        tasks = [engine.on_part(partial(survey.survey, self._request, names), part) for part in parts]
        self._survey = reduce(add, map(self._sized, engine.map("Reading", tasks)))
        self.dataset = survey.settled(self._request, self._survey)
        self.layouts: Sequence[Handle] = ()
        self.models: dict[str, Sequence[Handle]] = {}

    def convert(self, tallied: Tallying | None) -> None:
        """Check each part against the schema, and keep its rows or what is ``tallied`` of them."""
        dataset, starts = self.dataset, accumulate(self._sizes, initial=0)
        tasks = [
            self.engine.on_part(
                partial(_converted, self._request, self._survey, dataset, tallied, start), part
            )
            for part, size, start in zip(self._parts, self._sizes, starts, strict=False)
            if size
        ]
        notes, handles = zip(*self.engine.keep("Checking", tasks, 1 + len(dataset.models)), strict=True)
        self.layouts, *models = zip(*handles, strict=True)
        self.models = dict(zip(dataset.models, models, strict=True))
        contents, findings = zip(*notes, strict=True)
        if tallied is not None:
            dataset = survey.with_findings_of_parts(
                dataset, self._survey, [f for own in findings for f in own]
            )
        self.dataset = survey.fingerprinted(dataset, self._request, sum(contents), self._survey.rows)

    def _sized(self, found: survey.Survey) -> survey.Survey:
        self._sizes.append(found.rows)
        return found


def _converted(
    request: Request,
    found: survey.Survey,
    whole: Dataset,
    tallied: Tallying | None,
    start: int,
    part: TablePart,
) -> tuple[Any, ...]:
    dataset, content = survey.checked(request, found, whole, start, part)
    kept, findings = (dataset.models, []) if tallied is None else tallied(dataset)
    models, weights = list(kept.values()), dataset.weights
    if weights is not None and whole.weights is not None:
        weights = weights / whole.weights.max()
    slices, groups = (None if key is None else key.codes for key in (dataset.slices, dataset.groups))
    return (content, findings), PartLayout(len(models[0]), slices, groups, weights), *models


@dataclass(frozen=True, kw_only=True)
class PartSample(Sample):
    """``rows`` and ``layout`` are the summary's. Totals come from the parts."""

    source: Source
    # Shared by samples that differ only in their positive class.
    rankings: dict[Pair, PartRanks] = field(default_factory=dict)

    def totals(self, tally: Tally) -> Any:
        if tally not in self._kept:
            engine, samples = self.source.engine, self.source.samples
            if not isinstance(tally, Contests):
                self._kept[tally] = PartTotals(engine, samples.then(tally), self.layout)
            else:
                parts, truth = list(map(self._ranking, tally.of(self.rows))), self.rows.truth
                single = tally.is_single(self.rows)
                self._kept[tally] = (
                    parts[0] if single else AveragedPartRanks(engine, parts, truth, self.layout)
                )
        return self._kept[tally]

    def each_part(self, work: Callable[[Sample], Kept]) -> Iterable[Kept]:
        return self.source.engine.map("Counting", self.source.samples.then(work).tasks())

    def _ranking(self, pair: Pair) -> PartRanks:
        if pair not in self.rankings:
            # With many classes, their rankings are averaged row by row.
            aligned = self.aligned or len(self.rows.schema.classes) > 2
            self.rankings[pair] = PartRanks(self.source, pair, self.rows.truth, self.layout, aligned)
        return self.rankings[pair]


class PartSamples(Samples):
    in_memory = False

    def __init__(
        self, kept: StoredParts, formulas: Sequence[RankFormula], sliced: bool, aligned: bool
    ) -> None:
        self._stored, summary, names = kept, Summary.of(kept.dataset, sliced), list(kept.models)
        self.collapsed = {}
        # Without groups the models are counted together, so that their rows still pair up.
        for batch in [[name] for name in names] if summary.groups else [names]:
            like = [kept.dataset.models[name] for name in batch]
            inputs = zip(kept.layouts, *(kept.models[name] for name in batch), strict=True)
            counts = kept.engine.map("Counting", [Job(summary.count, own) for own in inputs])
            rows, self.layout, frame = summary.rows(summary.merged(counts, summary.columns(like)), like)
            self.collapsed |= {name: Sample(own, self.layout) for name, own in zip(batch, rows, strict=True)}
        tasks = [Job(lambda part: (None, frame.layout(part)), [part]) for part in kept.layouts]
        layouts = [handles[0] for _, handles in kept.engine.keep("Counting", tasks, 1)]
        self.whole, self.mean_weights = {}, 1 / frame.scale
        for name, sample in self.collapsed.items():
            samples = Recipe(Sample, list(zip(kept.models[name], layouts, strict=True)))
            source = Source(kept.engine, samples, layouts, formulas)
            self.whole[name] = PartSample(sample.rows, sample.layout, aligned, source=source)

    def derived(self, sample: Sample, change: Callable[[Rows], Rows], *, same_scores: bool = False) -> Sample:
        if not isinstance(sample, PartSample):
            return super().derived(sample, change, same_scores=same_scores)
        source = replace(
            sample.source,
            samples=sample.source.samples.then(lambda own: Sample(change(own.rows), own.layout)),
        )
        return replace(
            sample, rows=change(sample.rows), source=source, rankings=sample.rankings if same_scores else {}
        )

    def twins(self) -> list[list[str]]:
        names, sets = list(self._stored.models), twins(self._stored.dataset.models)
        if sets:
            inputs = zip(*self._stored.models.values(), strict=True)
            tasks = [Job(lambda *rows: twins(dict(zip(names, rows, strict=True))), own) for own in inputs]
            for found in self._stored.engine.map("Comparing", tasks):
                sets = [
                    both for a in sets for b in found if len(both := [name for name in a if name in b]) > 1
                ]
        return sets

    def side_by_side(
        self, work: Callable[[Rows, Rows, Array | None], Kept], first: str, second: str, *, labels: bool
    ) -> Iterable[Kept]:
        if labels and self.layout.groups is None:
            return super().side_by_side(work, first, second, labels=True)
        inputs = zip(self._stored.models[first], self._stored.models[second], strict=True)
        return self._stored.engine.map(
            "Comparing", [Job(lambda a, b: work(a, b, None), own) for own in inputs]
        )

    def for_charts(self, measures: Sequence[Measure]) -> tuple[Samples, Sequence[Measure]]:
        """Curves come from the exact ranking. The other charts take a sample of rows, but never from a cluster."""
        charts, first = Samples({}, self.layout), next(iter(self.whole.values()))
        charts.collapsed, charts.whole = self.collapsed, dict(self.whole)
        ranked = [m for m in measures if isinstance(own := m.rule.estimator, Ranks) and own.tally == ranking]
        ranked = ranked if ranking.is_single(first.rows) else []
        if not self._stored.engine.is_local:
            return charts, ranked
        for name, sample in self.at_hand.items():
            charts.whole[name] = sample
            if ranked:
                sample._kept[ranking] = self.whole[name].totals(ranking)
        return charts, measures

    @cached_property
    def at_hand(self) -> dict[str, Sample]:
        engine, draw = self._stored.engine, partial(_drawn, 1 + int(self.layout.rows[0]) // _CHART_ROWS)
        return {
            name: _joined(list(engine.map("Drawing", sample.source.samples.then(draw).tasks())))
            for name, sample in self.whole.items()
            if engine.is_local and isinstance(sample, PartSample)
        }


def _drawn(stride: int, sample: Sample) -> Sample:
    size = len(sample.rows)
    chosen = np.sort(np.random.default_rng(0).choice(size, -(-size // stride), replace=False, shuffle=False))
    return Sample(sample.rows[chosen], sample.layout[chosen])


def _joined(samples: Sequence[Sample]) -> Sample:
    def joined(columns: Sequence[Array | None]) -> Any:
        return None if columns[0] is None else np.concatenate([own for own in columns if own is not None])

    columns = {name: joined([getattr(s.rows, name) for s in samples]) for name in ("truth", "pred", "score")}
    rows, design = replace(samples[0].rows, **columns), design_for(None)
    if (
        codes := joined([None if s.layout.groups is None else s.layout.groups.codes for s in samples])
    ) is not None:
        used, codes = compact(codes, int(codes.max()) + 1)
        design = Grouped.of(codes, used.size)
    return Sample(rows, Layout.of(Bins(len(rows)), design, joined([s.layout.weights for s in samples])))
