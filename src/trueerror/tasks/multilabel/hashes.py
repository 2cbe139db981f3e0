"""Sets of labels as 64 bits a row, whatever the order of the labels. Stored files hold these."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import numpy as np

from trueerror.data.fingerprint import Hashes, number_bits, text_word
from trueerror.data.rows import Rows
from trueerror.stats.arrays import Array
from trueerror.tasks.multilabel.inputs.column import LabelColumn
from trueerror.tasks.multilabel.sets import sets_of
from trueerror.tasks.multilabel.sparse import Sparse


def words_of(labels: Sequence[str]) -> Array:
    return np.array([text_word(label) for label in labels], np.uint64)


def row_words(labels: Sparse, words: Array) -> Array:
    """The sum of each row's words, which wraps around."""
    return np.asarray(labels.astype(np.uint64) @ words, np.uint64)


def truth_hashes(truth: LabelColumn) -> Hashes:
    # The fingerprint reads the bits as floats, and without the top two none is NaN.
    return Hashes(row_words(truth.values, words_of(truth.stems)) >> np.uint64(2))


def output_hashes(rows: Rows) -> Iterator[Array]:
    sets, words = sets_of(rows), words_of(rows.schema.classes)
    yield from (row_words(labels, words) for labels in (sets.truth, sets.pred) if labels is not None)
    if len(rows.score):
        yield from (number_bits(rows.score[:, code]) for code in np.argsort(words))
