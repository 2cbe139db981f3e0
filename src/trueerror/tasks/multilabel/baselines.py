"""The same labels for every row, chosen to suit the metric."""

from __future__ import annotations

from functools import partial

import numpy as np

from trueerror.data.rows import Rows
from trueerror.scoring.metric import Baseline, Measure
from trueerror.scoring.tally import Sample
from trueerror.stats.arrays import Array
from trueerror.tasks.multilabel.hashes import row_words, words_of
from trueerror.tasks.multilabel.metrics import ACCURACY, ERROR_RATE, HAMMING_LOSS
from trueerror.tasks.multilabel.sets import LabelSets, sets_of
from trueerror.wording import listed

_MOST_NAMED = 2


def label_shares(seen: Sample) -> Array:
    """How common each label is."""
    truth, weights = sets_of(seen.rows).truth, seen.layout.weights
    return np.asarray((np.ones(truth.shape[0]) if weights is None else weights) @ truth) / truth.shape[0]


def constant_labels(measure: Measure, seen: Sample) -> Baseline:
    metric, shares = measure.metric, seen.once(label_shares)
    average, _, family = metric.name.partition("_")
    if metric.needs == "scores":
        return Baseline("the base rate", partial(_always, shares > 0, shares))
    if metric is HAMMING_LOSS:
        chosen = shares > 0.5
    elif metric in (ACCURACY, ERROR_RATE):
        chosen = seen.once(_commonest_set)
    elif average in ("macro", "weighted") and family != "recall":
        # No guess scores more on a label than always giving it, but for recall that would say nothing.
        chosen = shares > 0
    else:
        chosen = _best_pooled(shares)
    name = _name(chosen, shares, seen.rows.schema.classes)
    return Baseline(name, partial(_always, chosen, shares))


def _commonest_set(seen: Sample) -> Array:
    truth = sets_of(seen.rows).truth
    kinds = np.unique(row_words(truth, words_of(seen.rows.schema.classes)), return_inverse=True)[1]
    row = int(np.argmax(kinds == np.bincount(kinds, seen.layout.weights).argmax()))
    return np.asarray(truth[[row]].toarray()[0] > 0)


def _best_pooled(shares: Array) -> Array:
    """As many of the commonest labels as give the highest micro F1."""
    ordered = np.sort(shares)[::-1]
    scores = np.cumsum(ordered) / (np.arange(1, shares.size + 1) + shares.sum())
    return (shares >= ordered[scores.argmax()]) & (shares > 0)


def _name(chosen: Array, shares: Array, labels: tuple[str, ...]) -> str:
    """Each name stands for one set of labels."""
    count = int(chosen.sum())
    if not count:
        return "always no label"
    if (chosen == (shares > 0)).all() and count > 1:
        return "always every label"
    if count <= _MOST_NAMED:
        return f"always {listed(labels[code] for code in np.flatnonzero(chosen))}"
    is_top = shares[chosen].min() > shares[~chosen].max(initial=0.0)
    return f"always the {count:,} commonest labels" if is_top else "always the commonest set"


def _always(chosen: Array, shares: Array, like: Rows) -> Rows:
    sets = LabelSets(sets_of(like).truth, always=chosen)
    return Rows(
        like.schema, score=np.broadcast_to(shares, (len(like), shares.size)), probabilities=True, items=sets
    )
