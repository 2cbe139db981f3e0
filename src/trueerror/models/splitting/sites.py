"""Folds that leave out whole sites."""

from __future__ import annotations

import hashlib

import numpy as np

from trueerror.data.rows import Slices
from trueerror.io.arrays import as_column
from trueerror.io.column import Column
from trueerror.models.inputs.split_basis import SplitBasis
from trueerror.models.leakage.split_checks import data_info, describe_parts
from trueerror.models.splitting.folds import Sides
from trueerror.results.digits import counted
from trueerror.results.splits import Split
from trueerror.stats.arrays import Array

BY_SITE = "sites"


def site_names(sites: Slices) -> list[str]:
    return [name for labels in sites.labels for name in labels.values()]


def site_column(sites: Slices) -> Column:
    return as_column(np.array(site_names(sites), object)[sites.codes], "sites", next(iter(sites.labels[0])))


def site_folds(codes: Array, most: int) -> list[Sides]:
    """A fold for each site or, where there are more than ``most``, for each of that many sets of sites."""
    folds = np.unique(codes, return_inverse=True)[1] % most
    return [(np.flatnonzero(folds != fold), np.flatnonzero(folds == fold)) for fold in range(folds.max() + 1)]


def split_by_site(basis: SplitBasis, sites: Slices, seed: int) -> Split:
    """Each site is a part. It is tested in its turn, and the final model is trained on them all."""
    parts = {name: np.flatnonzero(sites.codes == code) for code, name in enumerate(site_names(sites))}
    assert basis.truth is not None
    content = sites.codes.astype("<i8").tobytes() + basis.truth.astype("<f8").tobytes()
    return Split(
        summary=f"Split {counted(basis.rows, 'row')} into {len(parts):,} sites, each left out in turn.",
        parts=describe_parts(basis, parts),
        data=data_info(basis),
        fingerprint=hashlib.sha256(content).hexdigest()[:16],
        assignment="0" * basis.rows,
        settings={"split": "each site left out in turn", "sizes": [], "random_state": seed},
    )
