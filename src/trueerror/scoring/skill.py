"""The share of a constant prediction's loss that a model saves, which scikit-learn calls D²."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from trueerror.data.rows import Rows
from trueerror.scoring.estimators import Sums
from trueerror.scoring.metric import Rule
from trueerror.scoring.tally import Sample
from trueerror.stats.arrays import Array
from trueerror.stats.intervals.rules import Loss
from trueerror.stats.totals import RowTotals


class _Losses(NamedTuple):
    own: Array
    constant: Array


def _kept(sums: _Losses) -> Array:
    return np.where(sums.constant > 0, sums.own / sums.constant, np.nan)


def skill(loss: Callable[[Rows], Array], of_constant: Callable[[Sample], Array]) -> Rule:
    """``of_constant`` gives each row's loss under its slice's best constant.

    That constant is held fixed as units are left out: it minimises the loss, so moving it changes next to nothing.
    """

    def tally(sample: Sample) -> RowTotals:
        rows, constant = sample.rows, of_constant(sample)
        return RowTotals(lambda block: _Losses(loss(rows[block]), constant[block]), sample.layout)

    return Rule(Sums(tally, lambda sums: 1 - _kept(sums), Loss(_kept, lambda kept: 1 - kept)), (-np.inf, 1.0))
