"""The interval of a bounded score that is a formula of counts summed over a corpus, such as BLEU."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.special import expit, logit

from trueerror.stats.intervals.rules import Limits
from trueerror.stats.totals import Formula, RowTotals

# A few documents often miss the unusual ones, and then look too alike. So the variance takes in one more unit,
# which lies this far from the score on the logit scale: about 10 points from a score of 50.
_PSEUDO_UNIT = 0.4


@dataclass(frozen=True)
class CorpusScore:
    """The jackknife on the logit scale, for a score from 0 to ``top``."""

    top: float = 100.0

    def __call__(self, totals: RowTotals, formula: Formula, tail: float) -> Limits:
        spread, layout = totals.spread(formula), totals.layout
        share = np.clip(totals.value(formula) / self.top, 0.0, 1.0)
        units = layout.effective_groups()
        variance = spread.variance / (self.top * share * (1 - share)) ** 2 + (_PSEUDO_UNIT / units) ** 2
        half = spread.critical(tail) * np.sqrt(variance)
        low, high = expit(logit(share) - half), expit(logit(share) + half)
        # Units that all agree measure nothing. What is left is the share of units that a sample of this
        # size can miss altogether, and those could score anything.
        unseen = 1 - (1 - tail) ** (1 / units)
        flat = (spread.variance == 0) | spread.blind | (share <= 0) | (share >= 1)
        low = np.where(flat, share * (1 - unseen), low)
        high = np.where(flat, share + (1 - share) * unseen, high)
        return Limits(self.top * low, self.top * high, "logit_jackknife", layout.units)
