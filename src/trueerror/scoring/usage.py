"""Cost and latency, as metrics beside those of quality."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np

from trueerror.data.rows import Rows
from trueerror.data.usage import USAGE
from trueerror.scoring.estimators import Sums
from trueerror.scoring.metric import Measure, Metric, Rule, Setting
from trueerror.scoring.tally import summed
from trueerror.stats.intervals.rules import Loss
from trueerror.stats.means import Mean, mean_of


def _known(place: int, rows: Rows) -> Mean:
    amounts = rows.usage[:, place]
    return Mean(np.nan_to_num(amounts), ~np.isnan(amounts))


def usage_measures(setting: Setting, beside: Sequence[Measure]) -> Iterator[Measure]:
    taken = {measure.name for measure in beside}
    for place, kind in enumerate(setting.dataset.usage_names):
        name = f"{USAGE}_{kind}" if kind in taken else kind
        yield Metric(
            name=name,
            title=f"{kind} per item",
            meaning=f"The mean of {kind!r} over the items. Lower is better.",
            needs=USAGE,
            rule=Rule(Sums(summed(partial(_known, place)), mean_of, Loss()), (0.0, np.inf)),
            higher_is_better=False,
            undefined_when=f"no item has a value of {kind!r}",
            unit=name,
            shows_skill=False,
        ).measure(setting)
