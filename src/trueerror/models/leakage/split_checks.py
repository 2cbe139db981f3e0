"""What the parts of a split hold, and all the checks on them."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from trueerror.io.column import Column
from trueerror.io.table import Table
from trueerror.models.inputs.split_basis import SplitBasis
from trueerror.models.leakage import overlaps
from trueerror.models.leakage.overlaps import Parts
from trueerror.models.leakage.target_leak import target_leaks
from trueerror.results.finding import Finding
from trueerror.results.records import DataInfo
from trueerror.results.splits import LEAKS, Part
from trueerror.stats.arrays import Array

_LEAK_WORDS = {
    "shared-rows": "the same rows on two sides",
    "shared-groups": "the same groups on two sides",
    "repeated-ids": "the same ids on two sides",
    "time-overlap": "parts that overlap in time",
    "target-leak": "features that give the target away",
    "already-fitted": "models that were trained beforehand",
    "split-changed": "files that changed since the split",
}


def inspect(
    features: Table | None, others: Table | None, basis: SplitBasis, parts: Parts, *, strict: bool = False
) -> Iterator[Finding]:
    """``others`` has the dropped columns too: rows of one patient are alike whether or not a model sees the id."""
    nothing = Table((), basis.rows, lambda _: Column("", None))
    features, others = (nothing if table is None else table for table in (features, others))
    yield from features.findings
    # No score is computed here, so the positive class does not matter.
    yield from (finding for finding in basis.findings if finding.code != "positive-assumed")
    yield from overlaps.shared_rows(features, basis, parts, strict=strict)
    yield from overlaps.shared_groups(basis, parts)
    yield from overlaps.time_overlap(basis, parts)
    yield from overlaps.unused_roles(others, basis, parts)
    yield from target_leaks(features, basis)
    yield from overlaps.uneven_classes(basis, parts)


def leaks_in_words(findings: Sequence[Finding]) -> str:
    codes = {finding.code for finding in findings if finding.severity == "warning"}
    return "; ".join(_LEAK_WORDS[code] for code in LEAKS if code in codes)


def leak_sentence(findings: list[Finding], basis: SplitBasis) -> str:
    if found := leaks_in_words(findings):
        return f"The split leaks: {found}."
    roles = {"the target": basis.target, "groups": basis.groups, "time": basis.time}
    unchecked = ", ".join(name for name, given in roles.items() if given is None)
    return "No leak was found." + (f" Not given, and so not checked: {unchecked}." if unchecked else "")


def describe_parts(basis: SplitBasis, parts: Parts) -> tuple[Part, ...]:
    def describe(name: str, rows: Array) -> Part:
        part = Part(name, len(rows))
        if basis.groups is not None:
            part = replace(part, groups=len(np.unique(basis.groups.codes[rows])))
        if basis.strata is not None:
            counts = np.bincount(basis.strata[rows], minlength=len(basis.classes)).tolist()
            part = replace(part, classes=dict(zip(basis.classes, counts, strict=True)))
        elif basis.truth is not None and basis.truth.ndim == 1:
            part = replace(part, mean=float(basis.truth[rows].mean()))
        first, last = (None, None) if basis.time is None else basis.span(rows)
        return replace(part, first=first, last=last)

    return tuple(describe(name, rows) for name, rows in parts.items())


def data_info(basis: SplitBasis) -> DataInfo | None:
    if basis.schema is None or basis.target is None:
        return None
    groups = basis.groups
    return DataInfo(
        task=basis.schema.task,
        rows=basis.rows,
        groups=None if groups is None else groups.count,
        classes=basis.classes,
        truth_name=basis.target.name,
        groups_name=None if groups is None else groups.name,
    )
