"""The majority class, the base rate, and the decision that costs least."""

from __future__ import annotations

from functools import partial

import numpy as np

from trueerror.data.rows import Rows
from trueerror.scoring.metric import Measure
from trueerror.scoring.tally import Sample
from trueerror.scoring.task import Baseline
from trueerror.stats.arrays import Array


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
        return [always(int(shares.argmax()))]
    if schema.task == "binary" and schema.positive is not None:
        return [always(1 - schema.positive, "flagging no one"), always(schema.positive, "flagging everyone")]
    return [always(int((shares @ costs).argmin()))]


def _always(code: int, rates: Array, like: Rows) -> Rows:
    score = np.broadcast_to(rates, (len(like), *rates.shape))
    return Rows(like.schema, like.truth, np.broadcast_to(code, len(like)), score, probabilities=True)
