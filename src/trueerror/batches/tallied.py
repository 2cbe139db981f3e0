"""Parts that keep each row's statistics in place of the rows, as those of text do."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from trueerror.data.rows import Dataset, Items, Rows
from trueerror.io.formats.parts import NeedsWholeError
from trueerror.results.finding import Finding
from trueerror.scoring.estimators import Sums
from trueerror.scoring.metric import Measure
from trueerror.scoring.scorecard import Scorecard
from trueerror.scoring.tally import Sample, summed
from trueerror.stats.arrays import Array
from trueerror.stats.bins import Bins
from trueerror.stats.layout import Layout
from trueerror.stats.totals import Statistics
from trueerror.tasks.question import Question


@dataclass(frozen=True)
class Tallied(Items):
    """Each metric's statistics, with the rows along their last axis."""

    statistics: Mapping[str, Statistics]

    def __len__(self) -> int:
        return int(next(iter(self.statistics.values()))[0].shape[-1])

    def __getitem__(self, index: slice | Array) -> Tallied:
        return Tallied({name: own._make(x[..., index] for x in own) for name, own in self.statistics.items()})

    def same_output(self, other: Any) -> bool:
        return all(np.array_equal(own, other.statistics[name]) for name, own in self.statistics.items())


def signatures(card: Scorecard) -> list[str]:
    return [measure.rule.signature for measure in card.measures]


def tallied(question: Question, settled: list[str], part: Dataset) -> tuple[dict[str, Rows], list[Finding]]:
    """The part's rows as their statistics, and what it and its metrics have to say."""
    card, models = question.scorecard(part), {}
    if signatures(card) != settled:
        raise NeedsWholeError("its parts differ in their script, language or number of references")
    for name, rows in part.models.items():
        sample = Sample(rows, Layout(Bins(len(rows))))
        each = {m.name: sample.totals(_sums(m).tally).statistics(slice(None)) for m in card.measures}
        models[name] = Rows(
            rows.schema, items=Tallied({m: own._make(map(_narrow, own)) for m, own in each.items()})
        )
    return models, [*part.findings, *(finding for m in card.measures for finding in m.rule.findings)]


def of_tallied(measure: Measure) -> Measure:
    """The same metric, for rows that are ``tallied``."""
    estimator = replace(_sums(measure), tally=summed(partial(_kept, measure.name)))
    return measure._replace(rule=measure.rule._replace(estimator=estimator, findings=()))


def _sums(measure: Measure) -> Sums:
    assert isinstance(measure.rule.estimator, Sums)
    return measure.rule.estimator


def _narrow(values: Array) -> Array:
    counts = values.astype(np.min_scalar_type(int(values.max())))
    return counts if np.array_equal(counts, values) else values


def _kept(name: str, rows: Rows) -> Statistics:
    assert isinstance(rows.items, Tallied)
    own = rows.items.statistics[name]
    return own._make(column.astype(float, copy=False) for column in own)
