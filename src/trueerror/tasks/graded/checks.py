"""What could mislead a reader of grades."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from trueerror.results.finding import Finding
from trueerror.scoring.evidence import Evidence
from trueerror.wording import listed

# Fewer items than this may all be failed by chance.
_FEWEST = 5


def all_zero(evidence: Evidence) -> Iterator[Finding]:
    """A task that nobody solves more often has a broken scorer than hard items."""
    dataset = evidence.dataset
    scored = np.any([rows.pred != 0 for rows in dataset.models.values()], axis=0)
    if not evidence.measures[0].metric.direction or scored.size < _FEWEST:
        return
    where = ""
    if scored.any():
        if (slices := dataset.slices) is None:
            return
        blank = (np.bincount(slices.codes, scored) == 0) & (np.bincount(slices.codes) >= _FEWEST)
        if not blank.any():
            return
        where = f" of {listed(', '.join(slices.labels[code].values()) for code in np.flatnonzero(blank))}"
    message = (
        f"{'every' if len(dataset.models) > 1 else 'the'} model scores 0 on every item{where}. That often means "
        "that the answers are not being parsed, or that the wrong grade was taken. Read a few of them."
    )
    yield Finding("all-zero", "warning", message)
