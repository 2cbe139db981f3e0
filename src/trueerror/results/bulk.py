"""Making many estimates at once, as for the windows of a long log."""

from __future__ import annotations

import gc
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import make_dataclass
from typing import Any

from trueerror.results.digits import FAR
from trueerror.results.records import Estimate


@contextmanager
def in_bulk() -> Iterator[None]:
    """For making many records. Each few thousand would set the garbage collector searching the whole program."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()


_Unfrozen = make_dataclass("_Unfrozen", list(Estimate.__dataclass_fields__), slots=True)


def estimates_from(**columns: Iterable[Any]) -> list[Estimate]:
    """From a column for each field. A frozen record is slow to fill, and a log can have a million windows."""
    lines: list[Estimate] = list(map(_Unfrozen, *[columns[name] for name in Estimate.__dataclass_fields__]))
    for line in lines:
        line.__class__ = Estimate
        if line.low < -FAR or line.high > FAR:
            line.__post_init__()
    return lines
