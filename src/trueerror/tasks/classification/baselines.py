"""The base rate, and the one class that does best under each metric."""

from __future__ import annotations

from functools import partial

import numpy as np

from trueerror.data.rows import Rows, Schema
from trueerror.scoring.metric import Baseline, Measure
from trueerror.scoring.tally import Sample
from trueerror.stats.arrays import Array
from trueerror.stats.bins import Bins
from trueerror.stats.layout import Layout

_MOST_TRIED = 50


def class_shares(seen: Sample) -> Array:
    mass = np.bincount(seen.rows.truth, seen.layout.mass, len(seen.rows.schema.classes))
    return mass / mass.sum()


def constant_classes(measure: Measure, seen: Sample, costs: Array | None) -> list[Baseline]:
    schema, shares = seen.rows.schema, seen.once(class_shares)
    rates = shares[schema.positive] if schema.task == "binary" else shares

    def always(code: int, name: str = "") -> Baseline:
        # With one class in the truth, a lack of variation is the sample's and not the baseline's.
        can_be_exact = bool(np.count_nonzero(shares) > 1)
        return Baseline(
            name or f"always {schema.classes[code]!r}", partial(_always, code, rates), can_be_exact
        )

    if measure.metric.needs in ("scores", "probabilities"):
        return [always(int(shares.argmax()), "the base rate")]
    if measure.metric.unit != "cost" or costs is None:
        return [always(_best_class(measure, seen, rates))]
    if schema.task == "binary" and schema.positive is not None:
        return [always(1 - schema.positive, "flagging no one"), always(schema.positive, "flagging everyone")]
    return [always(int((shares @ costs).argmin()))]


def _best_class(measure: Measure, seen: Sample, rates: Array) -> int:
    """The majority class, unless another does better, as the positive class does on F1."""
    schema, shares = seen.rows.schema, seen.once(class_shares)
    codes = np.argsort(-shares, kind="stable")
    if measure.rule.estimator.resamples:
        codes = codes[:_MOST_TRIED]
        values = [
            measure.rule.value(Sample(_always(code, rates, seen.rows), seen.layout))[0] for code in codes
        ]
    elif measure.metric.of_one_class:
        codes = np.array(list(dict.fromkeys([*codes[:1], schema.positive, *codes[1:2]])))
        values = list(measure.rule.value(_by_shares(schema, shares, tuple(codes))))
    else:
        return int(codes[0])
    return int(codes[np.argmax(list(map(measure.described().merit, values)))])


def _by_shares(schema: Schema, shares: Array, codes: tuple[int, ...]) -> Sample:
    """One counted row for each true class, in a slice for each constant."""
    tried, truth = np.divmod(np.arange(len(codes) * shares.size), shares.size)
    layout = Layout(Bins(truth.size, tried, len(codes)), counts=shares[truth])
    return Sample(Rows(schema, truth, np.array(codes)[tried]), layout)


def _always(code: int, rates: Array, like: Rows) -> Rows:
    score = np.broadcast_to(rates, (len(like), *rates.shape))
    return Rows(like.schema, like.truth, np.broadcast_to(code, len(like)), score, probabilities=True)
