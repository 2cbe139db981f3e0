"""The confusion matrix and the curves, as data small enough to save."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from trueerror.data.rows import ABSENT
from trueerror.results.records import Confusion, Curve
from trueerror.scoring.estimators import Ranks
from trueerror.scoring.metric import Measure, Setting
from trueerror.scoring.samples import Samples
from trueerror.scoring.tally import Sample
from trueerror.scoring.task import Details
from trueerror.scoring.thinning import thinned
from trueerror.stats.arrays import Array
from trueerror.stats.intervals.rules import design_effect
from trueerror.stats.means import Mean, mean_of
from trueerror.stats.ranking.ranks import GainsByRow, OneRanking, RankFormula
from trueerror.stats.ranking.steps import Cuts
from trueerror.stats.totals import RowTotals
from trueerror.tasks.classification.ranking import AUC, ranking
from trueerror.tasks.classification.reliability import TAIL, at_normal_quantile, reliability

MOST_CONFUSION_CLASSES = 1000
MOST_CURVE_CLASSES = 20
# A curve keeps every corner up to this many distinct positive scores, and about this many past it.
CURVE_STEPS = 400


def diagrams(samples: Samples, measures: Sequence[Measure], setting: Setting) -> Details:
    """Those for which a metric that fits the chart was computed."""
    ranked = next((m.rule.estimator.formula for m in measures if isinstance(m.rule.estimator, Ranks)), None)
    # A single metric of predicted classes has no use for a curve, unless it is the cost of a threshold.
    cut = setting.dataset.schema.positive is not None and (len(measures) > 1 or setting.costs is not None)
    calibrated = any(measure.metric.needs == "probabilities" for measure in measures)

    def curves_of(name: str, sample: Sample) -> Iterator[Curve]:
        if ranked is not None:
            yield from curves(name, samples, ranked)
        elif cut and len(sample.rows.score):
            yield from _curve(name, thinned(sample), AUC, CURVE_STEPS)

    models = samples.whole.items()
    return Details(
        confusions=tuple(table for name, own in samples.collapsed.items() for table in confusion(name, own)),
        curves=tuple(curve for name, own in models for curve in curves_of(name, own)),
        reliability=tuple(
            line for name, own in models if calibrated for line in reliability(name, thinned(own))
        ),
    )


def confusion(model: str, sample: Sample) -> Iterator[Confusion]:
    rows, layout, size = sample.rows, sample.layout, len(sample.rows.schema.classes)
    if len(rows.pred) and 0 < size <= MOST_CONFUSION_CLASSES:
        counts = np.bincount(rows.truth.astype(np.intp) * size + rows.pred, layout.mass, size * size)
        matrix: Array = counts.reshape(size, size).astype(int if layout.weights is None else float)
        yield Confusion(model, rows.schema.classes, matrix.tolist())


def curves(model: str, samples: Samples, formula: RankFormula) -> Iterator[Curve]:
    """The positive class's curve or, where there is none, one for each class against the rest."""
    schema = samples.whole[model].rows.schema
    if schema.positive is not None:
        yield from _curve(model, samples.whole[model], formula, CURVE_STEPS)
    elif len(schema.classes) <= MOST_CURVE_CLASSES:
        # The mean over the classes keeps no sorted order, so each class is sorted again.
        some = thinned(samples.whole[model])
        for code in range(len(schema.classes)):
            rows = replace(some.rows, schema=replace(schema, positive=code))
            yield from _curve(model, Sample(rows, some.layout), AUC, CURVE_STEPS // 4)


def _curve(model: str, sample: Sample, formula: RankFormula, steps: int) -> Iterator[Curve]:
    if len(sample.rows.decisions):
        # A curve's thresholds are on the scale of the scores.
        sample = Sample(replace(sample.rows, decisions=ABSENT), sample.layout)
    totals, schema = sample.totals(ranking), sample.rows.schema
    cuts = _fewer(totals.cuts(5 * steps), 2 * steps + 1)
    positives, negatives = cuts.positives[-1], cuts.negatives[-1]
    if positives and negatives and schema.positive is not None:
        worth = _effective_sizes(totals, formula, positives, negatives)
        yield Curve(
            model,
            schema.classes[schema.positive],
            thresholds=[None, *cuts.threshold.tolist()],
            fpr=[0.0, *np.clip(cuts.negatives / negatives, 0.0, 1.0).tolist()],
            tpr=[0.0, *np.clip(cuts.positives / positives, 0.0, 1.0).tolist()],
            precision=[None, *(cuts.positives / (cuts.positives + cuts.negatives)).tolist()],
            rows=int(totals.layout.rows[0]),
            effective_positives=float(worth[0]),
            effective_negatives=float(worth[1]),
            effective_rows=float(worth[2]),
        )


def _effective_sizes(
    totals: OneRanking, formula: RankFormula, positives: float, negatives: float
) -> Sequence[float]:
    """What the positives, the negatives and all the rows are worth.

    Groups are taken to cost each class what they cost the area under the curve, which is already known.
    """
    layout = totals.layout
    if layout.design.is_independent and layout.weights is None:
        return positives, negatives, positives + negatives
    effect, critical = design_effect(totals, formula, TAIL)
    classes, rows = np.concatenate(totals.class_sizes(by_group=False)) / effect, layout.effective_rows()
    if not layout.design.is_independent:
        positive = RowTotals(lambda block: Mean(totals.positive[block]), layout)
        if isinstance(totals, GainsByRow) and layout.groups is not None:
            positive.by_group = Mean(totals.group_masses[0], totals.group_masses.sum(0))
        rate = positive.value(mean_of)
        rows = np.fmin(rows, rate * (1 - rate) / positive.spread(mean_of).variance)
    return at_normal_quantile(np.concatenate([classes, rows]), critical).tolist()


def _fewer(cuts: Cuts, most: int) -> Cuts:
    """Corners at even steps along both axes, and more at the top, where precision moves most."""
    size = cuts.threshold.size
    if size <= most:
        return cuts
    even = np.linspace(0.0, 1.0, most // 3)
    along = [np.searchsorted(mass, even * mass[-1]) for mass in (cuts.positives, cuts.negatives)]
    top = np.geomspace(1, size, most // 6).astype(int) - 1
    kept = np.unique(np.concatenate([*along, top, [size - 1]]).clip(max=size - 1))
    return Cuts(*(line[kept] for line in cuts))
