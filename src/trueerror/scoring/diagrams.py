"""The confusion matrix and the curves, as data small enough to save."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from trueerror.data.rows import Array
from trueerror.metrics.metric import Measure, Sample, Setting
from trueerror.metrics.ranking import ranking
from trueerror.results.records import Confusion, Curve
from trueerror.scoring.samples import Samples
from trueerror.stats.ladder import Ladder

MOST_CONFUSION_CLASSES = 1000
MOST_CURVE_CLASSES = 20
# A curve keeps every corner up to this many distinct positive scores, and about this many past it.
CURVE_STEPS = 400


def diagrams(samples: Samples, measures: Sequence[Measure], setting: Setting) -> dict[str, Any]:
    """The fields of a result that charts are drawn from. Only what the metrics have worked out is used."""
    ranked = any(measure.metric.needs == "scores" for measure in measures)
    labelled = samples.collapsed.items() if setting.dataset.schema.classes else ()
    return {
        "confusions": tuple(found for name, sample in labelled for found in confusion(name, sample)),
        "curves": tuple(found for name in samples.whole if ranked for found in curves(name, samples)),
    }


def confusion(model: str, sample: Sample) -> Iterator[Confusion]:
    rows, layout, size = sample.rows, sample.layout, len(sample.rows.schema.classes)
    if len(rows.pred) and 0 < size <= MOST_CONFUSION_CLASSES:
        counts = np.bincount(rows.truth.astype(np.intp) * size + rows.pred, layout.mass, size * size)
        matrix: Array = counts.reshape(size, size).astype(int if layout.weights is None else float)
        yield Confusion(model, rows.schema.classes, matrix.tolist())


def curves(model: str, samples: Samples) -> Iterator[Curve]:
    """The positive class's curve or, where there is none, one for each class against the rest."""
    schema = samples.whole[model].rows.schema
    if schema.positive is not None:
        yield from _curve(model, samples.whole[model], CURVE_STEPS)
    elif len(schema.classes) <= MOST_CURVE_CLASSES:
        for code in range(len(schema.classes)):
            yield from _curve(model, samples.of_class(code).whole[model], CURVE_STEPS // 4)


def _curve(model: str, sample: Sample, steps: int) -> Iterator[Curve]:
    ladder, schema = sample.totals(ranking).ladders[0], sample.rows.schema
    positives, negatives = ladder.class_totals
    if positives and negatives and schema.positive is not None:
        cuts = ladder.cuts(_thinned(ladder, steps))
        yield Curve(
            model,
            schema.classes[schema.positive],
            thresholds=[None, *cuts.threshold.tolist()],
            fpr=[0.0, *np.clip(cuts.negatives / negatives, 0.0, 1.0).tolist()],
            tpr=[0.0, *np.clip(cuts.positives / positives, 0.0, 1.0).tolist()],
            precision=[None, *(cuts.positives / (cuts.positives + cuts.negatives)).tolist()],
        )


def _thinned(ladder: Ladder, steps: int) -> Array:
    """Rungs at even steps along both axes, and more at the top, where precision moves most."""
    if ladder.rungs <= steps:
        return np.arange(ladder.rungs)
    even = np.linspace(0.0, 1.0, steps // 3)
    along = [np.searchsorted(mass, even * mass[-1]) for mass in (ladder.found, ladder.passed)]
    top = np.geomspace(1, ladder.rungs, steps // 6).astype(int) - 1
    return np.unique(np.concatenate([*along, top, [ladder.rungs - 1]]))
