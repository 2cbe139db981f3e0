"""Scores that pool the cells of all labels. The cells of one row depend on each other."""

from __future__ import annotations

import numpy as np

from trueerror.scoring.tally import Sample
from trueerror.stats.bins import Bins
from trueerror.stats.layout import Layout
from trueerror.stats.totals import RowTotals
from trueerror.tasks.multilabel.sets import FN, FP, TP, Counts, sets_of


def row_counts(sample: Sample) -> RowTotals:
    tp, fp, fn, size = sets_of(sample.rows).per_row
    return RowTotals(lambda rows: Counts(tp[rows], fp[rows], fn[rows], size), sample.layout)


def one_label(sample: Sample) -> RowTotals:
    """Of the label that the schema calls positive."""
    layout, code = sample.layout, sample.rows.schema.positive
    assert code is not None
    rows, outcomes = sets_of(sample.rows).of_label(code)
    if not sample.aligned and layout.groups is None and layout.mass is None and layout.slices.codes is None:
        # Rows with the same outcome count as one.
        counts = np.bincount(outcomes, minlength=TP + 1).astype(float)
        counts[0] = layout.slices.size - rows.size
        kinds = np.flatnonzero(counts)
        layout = Layout(Bins(kinds.size), layout.design, counts=counts[kinds])
    else:
        kinds = np.zeros(layout.slices.size, np.int8)
        kinds[rows] = outcomes
    return RowTotals(lambda own: Counts(kinds[own] == TP, kinds[own] == FP, kinds[own] == FN), layout)
