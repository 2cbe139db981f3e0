"""A CoNLL file for each model, with the truth beside its tags or in a file of its own."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from trueerror.errors import InputError
from trueerror.io.formats.conll import last_tags
from trueerror.io.table import Table


def tagged_files(models: Mapping[str, Table], solution: Table | None, *, many: bool) -> dict[str, Any] | None:
    """The truth and the predictions, or None unless all are CoNLL files. Each ends in the tags that it is for."""
    predicted = {
        name: replace(own, model=name) for name, table in models.items() if (own := last_tags(table))
    }
    if len(predicted) < len(models) or (solution is not None and last_tags(solution) is None):
        return None
    first = next(iter(models.values()))
    truth = last_tags(first, 2) if solution is None else last_tags(solution)
    if truth is None:
        raise InputError(
            f"{first.source} has only one tag for each token. Give the true ones with --truth-file."
        )
    for table in models.values() if solution is None else ():
        if (own := last_tags(table, 2)) is None or not own.values.equals(truth.values):
            raise InputError(
                f"{first.source} and {table.source} differ in their true tags, which come last but one. Models can "
                "be compared only on the same truth: give it with --truth-file."
            )
    return {"y_true": truth, "y_pred": predicted if many else next(iter(predicted.values()))}
