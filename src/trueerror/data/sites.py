"""The sites that the rows come from, and slices that are one whole group."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from trueerror.data.request import Request
from trueerror.data.rows import Dataset, Groups, Slices
from trueerror.data.units import make_slices
from trueerror.errors import InputError
from trueerror.io.column import Column
from trueerror.results.finding import Finding
from trueerror.stats.arrays import Array
from trueerror.stats.bins import compact
from trueerror.wording import aside, listed, option


def make_sites(column: Column | None, groups: Groups | None, findings: list[Finding]) -> Slices | None:
    if column is None:
        return None
    sites = make_slices([column if column.named else replace(column, name="site", named=True)], findings)
    assert sites is not None
    if len(sites.labels) < 2:
        raise InputError(
            f"{column.title} holds only one site, {listed(sites.labels[0].values())}, and one site says nothing of "
            f"how sites differ. Leave {option('sites')} out to score that site's rows."
        )
    if len(sites.labels) == len(sites.codes):
        raise InputError(
            f"{column.title} has a different value in every row, so it cannot name sites. Give {option('sites')} a "
            "column such as the hospital."
        )
    if groups is not None and _are_whole_groups(sites, groups).all():
        raise InputError(
            f"Each site in {column.mention} is a single group of {groups.name!r}. With {option('sites')}, "
            f"{option('groups')} is for units within the sites, such as patients. Leave it out."
        )
    return sites


def beside_sites(slices: Slices | None, sites: Slices | None) -> Slices | None:
    """The slices, unless they are the sites, which are slices already."""
    if slices is None or sites is None or slices.labels[0].keys() != sites.labels[0].keys():
        return slices
    if not np.array_equal(slices.codes, sites.codes):
        raise InputError(
            f"{option('by')} and {option('sites')} are different columns that are both named "
            f"{listed(sites.labels[0])}. Rename one."
        )
    return None


def _are_whole_groups(slices: Slices, groups: Groups) -> Array:
    """Which slices hold all the rows of one group, and no others."""
    count = len(slices.labels)
    one = np.empty(count, np.intp)
    one[slices.codes] = groups.codes
    sizes = np.bincount(slices.codes, minlength=count)
    if not (same_size := sizes == np.bincount(groups.codes)[one]).any():
        return same_size
    return same_size & (np.bincount(slices.codes, groups.codes == one[slices.codes], count) == sizes)


def with_whole_groups_opened(dataset: Dataset) -> tuple[Dataset, Array]:
    """Where a slice is one whole group, its rows or repeated ids become its units. Also gives those slices."""
    groups, slices = dataset.groups, dataset.slices
    if groups is None or slices is None or dataset.dependence is not None:
        return dataset, np.empty(0, np.intp)
    if (whole := _are_whole_groups(slices, groups)).any():
        own = np.arange(len(groups.codes)) if dataset.id_ranks is None else dataset.id_ranks.astype(np.intp)
        codes = np.where(whole[slices.codes], groups.count + own, groups.codes)
        used, codes = compact(codes, int(codes.max()) + 1)
        dataset = replace(dataset, groups=Groups(groups.name, codes, used.size))
    return dataset, np.flatnonzero(whole)


def whole_group_note(dataset: Dataset, opened: Array) -> list[Finding]:
    if not opened.size or dataset.slices is None or dataset.groups is None:
        return []
    names = listed(", ".join(dataset.slices.labels[code].values()) for code in opened)
    subject = f"the slice {names} is" if opened.size == 1 else f"the slices {names} are each"
    message = (
        f"{subject} one whole group{aside(dataset.groups.name)}. Such a slice's interval is about that group alone, "
        "and takes its own rows as independent."
    )
    return [Finding("slice-is-one-group", "note", message)]


def slices_are_groups(request: Request) -> bool:
    """Whether ``by`` and ``groups`` name the same columns."""
    by, groups = ([own] if isinstance(own, str) else own for own in (request.by, request.groups))
    are_names = all(
        isinstance(own, list | tuple) and all(isinstance(x, str) for x in own) for own in (by, groups)
    )
    return are_names and bool(by) and set(by) == set(groups)
