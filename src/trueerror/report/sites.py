"""A result's sites apart from its other slices."""

from __future__ import annotations

from dataclasses import replace
from typing import Any, TypeVar

from trueerror.results.base import Result

Kind = TypeVar("Kind", bound=Result)


def _keeping(result: Kind, *, sites: bool) -> Kind:
    name = result.data and result.data.sites_name
    if name is None:
        return result
    parts: dict[str, Any] = {
        part: tuple(x for x in getattr(result, part) if x.slice is None or (list(x.slice) == [name]) == sites)
        for part in ("estimates", "differences", "ranks")
        if hasattr(result, part)
    }
    return replace(result, **parts)


def without_sites(result: Kind) -> Kind:
    """The sites have tables and charts of their own."""
    return _keeping(result, sites=False)


def by_site(result: Kind) -> Kind:
    """With the sites as its only slices."""
    return _keeping(result, sites=True)
