"""Kappa for classes that have an order, such as grades, where a near miss costs less than a far one."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from trueerror.data.rows import Schema
from trueerror.errors import InputError
from trueerror.scoring.estimators import Sums
from trueerror.scoring.metric import Rule, Setting, one_of
from trueerror.scoring.tally import Sample
from trueerror.stats.agreement import AgreementTotals, smoothed_corners
from trueerror.stats.arrays import Array
from trueerror.tasks.classification.tables import KAPPA
from trueerror.wording import listed, option

MOST_ORDERED_CLASSES = 200
_POWERS = {"linear": 1, "quadratic": 2}


def _places(schema: Schema) -> Array:
    """Classes that were listed lie one step apart, and other numbers keep their distances."""
    names = schema.classes
    if len(names) > MOST_ORDERED_CLASSES:
        raise InputError(
            f"Weighted kappa takes up to {MOST_ORDERED_CLASSES} classes, and there are {len(names):,}. "
            "Round the values to grades, or score them as numbers with 'mae'."
        )
    if schema.ordered or len(names) <= 2:
        return np.arange(max(len(names), 2), dtype=float)
    try:
        return np.asarray_chkfinite(names, dtype=float)
    except ValueError:
        raise InputError(
            f"Weighted kappa needs the order of the classes, and {listed(names, 10)} do not show one. "
            f"List them from the lowest to the highest in {option('classes')}."
        ) from None


def _weighted_kappa(setting: Setting, weights: str) -> Rule:
    schema = setting.dataset.schema
    places = _places(schema)
    costs = (np.abs(places[:, None] - places) / np.ptp(places)) ** _POWERS[weights]

    def tally(sample: Sample) -> AgreementTotals:
        return AgreementTotals(sample.rows.truth, sample.rows.pred, costs, sample.layout)

    order = " < ".join(schema.classes) if schema.ordered and len(schema.classes) <= 10 else ""
    return Rule(Sums(tally, None, smoothed_corners), (-1.0, 1.0), order)


WEIGHTED_KAPPA = replace(
    KAPPA,
    meaning="Agreement with the truth beyond chance, where far misses count more: 0 is chance and 1 is perfect.",
    rule=_weighted_kappa,
    options={"weights": one_of(*_POWERS)},
)
