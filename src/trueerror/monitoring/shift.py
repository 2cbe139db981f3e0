"""Has the model's output changed? That shows before any label comes."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import pairwise, product
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from trueerror.data.rows import Rows
from trueerror.io.labels import likeness
from trueerror.monitoring.log import Log
from trueerror.results.digits import percent
from trueerror.results.evaluation import Evaluation
from trueerror.results.finding import Finding
from trueerror.stats import cusum
from trueerror.stats.arrays import Array, block_slices
from trueerror.stats.intervals.proportions import agresti_coull
from trueerror.stats.layout import Layout

MOST_CLASSES = 10
# Where the test result does not say how its output was spread, this many of the log's first rows do.
OPENING_ROWS = 2000
_QUARTERS = np.array([0.25, 0.5, 0.75])


class Histogram(NamedTuple):
    """A few kinds of output, the kind of each row, and each kind's share of the test set if that is known."""

    names: Sequence[str]
    codes: Array
    expected: Array | None = None


class Shift(NamedTuple):
    place: int
    finding: Finding


def find_shift(log: Log, test: Evaluation | None, horizon: int, level: float) -> Shift | None:
    """The same CUSUM as the alarm's, on each kind's share in both directions."""
    opening = (
        int(np.searchsorted(np.cumsum(log.windows.sizes), min(OPENING_ROWS, len(log.windows.codes) // 4))) + 1
    )
    bins = _bins(log, test, opening)
    if bins is None:
        return None
    mass, worth = _tally(log, bins)
    if bins.expected is not None and test is not None and test.data is not None:
        first, usual, size = 0, bins.expected, float(test.data.groups or test.data.rows)
    else:
        first, usual, size = opening, mass[:opening].sum(0) / mass[:opening].sum(), worth[:opening].sum()
    if first >= len(mass):
        return None
    shares = (mass[first:] / mass[first:].sum(1, keepdims=True)).T
    # The shares of two kinds say the same.
    kinds = [1] if len(bins.names) == 2 else range(len(bins.names))
    chance = (1 - level) / (2 * len(kinds))
    changes = [
        (change.alarm, -abs(shares[kind, change.alarm] - usual[kind]), change.start, kind)
        for kind in kinds
        for change in _watch(shares[kind], worth[first:], usual[kind], size, horizon, chance)
        if change.alarm is not None and change.start is not None
    ]
    if not changes:
        return None
    alarm, _, start, kind = min(changes)
    run = mass[first + start : first + alarm + 1].sum(0)
    message = (
        f"the predictions changed in {log.windows.name(first + start)}: {percent(run[kind] / run.sum())} of the rows "
        f"have {bins.names[kind]}, against {percent(usual[kind])} "
        f"{'at the start of the log' if first else 'in the test set'}. The inputs or the pipeline may have changed."
    )
    if log.labelled is not None and not log.labelled[log.windows.codes >= first + start].any():
        message += " Only labels can show whether the model is worse, so get some for these rows."
    return Shift(first + start, Finding("prediction-shift", "note", message))


def _watch(
    shares: Array, worth: Array, usual: float, size: float, horizon: int, chance: float
) -> list[cusum.Change]:
    tail = 0.975
    low, high = agresti_coull(shares, worth, ndtri(tail))
    least, most = agresti_coull(np.clip(usual, 0.0, 1.0), np.array(size), ndtri(1 - chance / 2))
    sides = (
        cusum.shortfalls(shares, low, high, least, tail),
        cusum.shortfalls(-shares, -high, -low, -most, tail),
    )
    return [cusum.watch(scores, horizon, chance) for scores in sides]


def _tally(log: Log, bins: Histogram) -> tuple[Array, Array]:
    """Each window's weight of each kind, and what its rows are worth if each group counts once."""
    dataset, windows, count = log.dataset, log.windows, len(bins.names)
    mass = windows.bins.crossed(bins.codes, count, dataset.weights)
    if dataset.groups is None and dataset.weights is None:
        return mass, windows.sizes
    return mass, Layout.of(windows.bins, dataset.design, dataset.weights).effective_groups()


def _bins(log: Log, test: Evaluation | None, opening: int) -> Histogram | None:
    dataset = log.dataset
    (rows,) = dataset.models.values()
    if rows.holds_amounts:
        return _of_numbers(rows.pred, "a prediction", log, opening)
    if not rows.schema.coded:
        return None
    scored = rows.score.ndim == 1 and len(rows.score) > 0
    known = (_of_scores(rows, test) if scored else None) or _of_classes(rows, test)
    if scored and (known is None or known.expected is None):
        return _of_numbers(rows.score, "a score", log, opening)
    return known


def _of_classes(rows: Rows, test: Evaluation | None) -> Histogram | None:
    if not len(rows.pred):
        return None
    classes, shares = rows.schema.classes, None
    if test is not None and test.confusions:
        called = np.sum(test.confusions[0].counts, axis=0)
        # The log may spell a class otherwise than the test did: True for 1, or Yes for yes.
        spelled = {likeness(name): name for name in classes if name not in test.confusions[0].classes}
        names = [
            name if name in classes else spelled.pop(likeness(name), name)
            for name in test.confusions[0].classes
        ]
        shares = dict(zip(names, called / called.sum(), strict=True))
        classes = tuple(dict.fromkeys((*classes, *shares)))
    sizes = np.bincount(rows.pred, minlength=len(classes)) if shares is None else None
    weights = np.array([shares.get(name, 0.0) for name in classes]) if shares is not None else sizes
    assert weights is not None
    if len(classes) <= MOST_CLASSES:
        return Histogram(
            [f"the prediction {name!r}" for name in classes], rows.pred, None if shares is None else weights
        )
    kept = np.argsort(-weights, kind="stable")[: MOST_CLASSES - 1]
    kind_of = np.full(len(classes), len(kept), dtype=np.int8)
    kind_of[kept] = np.arange(len(kept))
    names = [*(f"the prediction {classes[code]!r}" for code in kept), "one of the rarer predictions"]
    return Histogram(names, kind_of[rows.pred], None if shares is None else np.bincount(kind_of, weights))


def _of_scores(rows: Rows, test: Evaluation | None) -> Histogram | None:
    """The saved ROC curve gives the share of the test set that scored at least each of its thresholds."""
    if test is None or len(test.curves) != 1 or not test.confusions or len(test.confusions[0].classes) != 2:
        return None
    curve, confusion = test.curves[0], test.confusions[0]
    actual = np.sum(confusion.counts, axis=1)
    rate = actual[confusion.classes.index(curve.class_)] / actual.sum()
    flagged = rate * np.array(curve.tpr[1:]) + (1 - rate) * np.array(curve.fpr[1:])
    points = np.unique(np.abs(flagged - _QUARTERS[:, None]).argmin(1))[::-1]
    cuts = np.array(curve.thresholds[1:], dtype=float)[points]
    return _cut(rows.score, "a score", cuts)._replace(expected=-np.diff([1.0, *flagged[points], 0.0]))


def _of_numbers(values: Array, noun: str, log: Log, opening: int) -> Histogram:
    early = values[log.windows.codes < opening]
    # The last cut gives a constant output somewhere to move to.
    cuts = np.unique(np.quantile(early, _QUARTERS))
    return _cut(values, noun, cuts if len(cuts) > 1 else np.append(cuts, np.nextafter(cuts, np.inf)))


def _cut(values: Array, noun: str, cuts: Array) -> Histogram:
    codes = np.zeros(len(values), dtype=np.int8)
    for rows, cut in product(block_slices(len(values)), cuts):
        codes[rows] += (values[rows] >= cut).view(np.int8)
    between = (f"{noun} from {low:.3g} to {high:.3g}" for low, high in pairwise(cuts))
    return Histogram([f"{noun} below {cuts[0]:.3g}", *between, f"{noun} of {cuts[-1]:.3g} or more"], codes)
