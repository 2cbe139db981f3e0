"""Signs that listed labels were not read as they were meant."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from trueerror.io.labels import MISSING_WORDS
from trueerror.results.digits import counted
from trueerror.results.finding import Finding
from trueerror.tasks.multilabel.inputs.column import LabelColumn
from trueerror.wording import listed


def check_listed_labels(truth: LabelColumn, preds: Sequence[LabelColumn]) -> Iterator[Finding]:
    columns = [column for column in (truth, *preds) if column.is_listed]
    yield from _alike(columns)
    for column in columns:
        if odd := [name for name in column.headers if name.lower() in MISSING_WORDS]:
            message = (
                f"{column.mention} holds {listed(odd)}, which was taken as a label. If it stands for no labels, "
                "leave those cells empty."
            )
            yield Finding("odd-label", "note", message)
    style = truth.style
    if style.blank_lines and style.sample is not None and style.sample.width <= len(columns):
        message = (
            f"left out {counted(style.blank_lines, 'blank line')}. If such a line is a row with no true and no "
            "predicted label, write [] in its cells, or add a column of ids."
        )
        yield Finding("rows-dropped", "warning", message)
    is_single = truth.blanks is not None and np.diff(truth.values.indptr).max() == 1
    if is_single and (joined := [name for name in truth.headers if re.search(r"[,\s/+]", name)]):
        message = (
            f"no cell of {truth.mention} lists more than one label, and {listed(joined, 2)} each counted as "
            "one. If those are several, part them with | or ;."
        )
        yield Finding("one-label-per-row", "warning", message)


def _alike(columns: Sequence[LabelColumn]) -> Iterator[Finding]:
    spellings = defaultdict[str, set[str]](set)
    for name in (name for column in columns for name in column.headers):
        spellings["".join(name.casefold().split())].add(name)
    if pairs := [listed(sorted(names)) for names in spellings.values() if len(names) > 1]:
        more = f", and {len(pairs) - 3:,} more" if len(pairs) > 3 else ""
        message = (
            f"some labels differ only in case or spaces, and were kept apart: {'; '.join(pairs[:3])}{more}. "
            "If they are one label, spell it one way."
        )
        yield Finding("labels-alike", "warning", message)
