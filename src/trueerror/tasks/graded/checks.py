"""What could mislead a reader of grades."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from trueerror.results.finding import Finding
from trueerror.scoring.evidence import Evidence, Parts
from trueerror.scoring.metric import Measure
from trueerror.scoring.options import Options
from trueerror.scoring.score import score
from trueerror.wording import listed

# Fewer items than this may all be failed by chance.
_FEWEST = 5


def all_zero(evidence: Evidence) -> Iterator[Finding]:
    """A task that nobody solves more often has a broken scorer than hard items."""
    main, where = evidence.measures[0], ""
    # Only where 0 is the lowest score does a mean of 0 show that every item got it.
    if not main.metric.direction or main.rule.bounds[0] != 0 or evidence.samples.layout.rows[0] < _FEWEST:
        return
    if any(found.value[0] != 0 for found in evidence.scores[0].values()):
        names = [name for parts in evidence.parts for name in _blank(parts, main, evidence.options)]
        if not names:
            return
        where = f" of {listed(names)}"
    message = (
        f"{'every' if len(evidence.dataset.models) > 1 else 'the'} model scores 0 on every item{where}. That "
        "often means that the answers are not being parsed, or that the wrong grade was taken. Read a few of them."
    )
    yield Finding("all-zero", "warning", message)


def _blank(parts: Parts, main: Measure, options: Options) -> list[str]:
    blank = parts.samples.layout.rows >= _FEWEST
    for sample in parts.samples.for_measure(main, options).values():
        if not (blank := blank & (score(main, sample, options).value == 0)).any():
            break
    return [", ".join(parts.labels[place].values()) for place in np.flatnonzero(blank).tolist()]
