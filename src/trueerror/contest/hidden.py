"""Which rows of a contest's solution are hidden until the close."""

from __future__ import annotations

import numpy as np

from trueerror.data.rows import Dataset
from trueerror.errors import InputError
from trueerror.io.column import Column
from trueerror.io.labels import likeness
from trueerror.io.table import Table
from trueerror.stats.arrays import Array
from trueerror.wording import listed, option

_PARTS = {"public": False, "hidden": True, "private": True, "final": True}


def hidden_rows(table: Table, dataset: Dataset, asked: float | str, seed: int) -> Array:
    """``asked`` is the share to draw, or the column that gives each row's part."""
    if isinstance(asked, str):
        hidden = _marked(table.column(asked), dataset)
    else:
        hidden = _drawn(dataset, asked, np.random.default_rng(seed))
    units = np.arange(len(hidden)) if dataset.groups is None else dataset.groups.codes
    for name, rows in (("public", ~hidden), ("hidden", hidden)):
        if (count := len(np.unique(units[rows]))) < 2:
            raise InputError(
                f"The {name} part would have {count} {'rows' if dataset.groups is None else 'groups'}, and needs at "
                f"least two. Change {option('hidden')}, or use a larger solution."
            )
    return hidden


def _marked(column: Column, dataset: Dataset) -> Array:
    codes, names, _ = column.labels(what="parts")
    if unknown := [name for name in names if likeness(name) not in _PARTS]:
        raise InputError(
            f"{column.title} holds {listed(unknown)}, but each row should be 'public' or 'hidden'."
        )
    hidden = np.array([_PARTS[likeness(name)] for name in names])[codes]
    if (groups := dataset.groups) is not None:
        both = np.isin(groups.codes, groups.codes[hidden]) & ~hidden
        if both.any():
            raise InputError(
                f"The group of {column.where(int(both.argmax()))} has public and hidden rows, so the board would "
                "tell of the hidden part. Put each group on one side."
            )
    return hidden


def _drawn(dataset: Dataset, share: float, rng: np.random.Generator) -> Array:
    """Whole groups, at even steps through each class in a random order, so that both parts have its share."""
    rows, groups = dataset.models["solution"], dataset.groups
    units, count = (np.arange(len(rows)), len(rows)) if groups is None else (groups.codes, groups.count)
    strata = np.zeros(count, dtype=np.intp)
    if dataset.schema.coded:
        # A group goes with the rarest class that it holds.
        rarity = np.argsort(np.argsort(-np.bincount(rows.truth), kind="stable"))
        np.maximum.at(strata, units, rarity[rows.truth])
    hidden = np.empty(count, dtype=bool)
    hidden[np.lexsort([rng.random(count), strata])] = (
        np.diff(np.floor(np.arange(count + 1) * share + 0.5)) > 0
    )
    return hidden[units]
