"""pandas would pair rows by label, and NumPy by position, so where the two differ neither can be assumed."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from trueerror.errors import InputError
from trueerror.io.arrays import is_a


def check_indexes(arguments: Iterable[tuple[str, Any]]) -> None:
    seen: list[tuple[str, Any]] = []
    for name, index in (
        found for argument in arguments if argument[1] is not None for found in _indexes(*argument)
    ):
        if any(index.equals(other) for _, other in seen):
            continue
        for other_name, other in seen:
            alike = len(index) == len(other) and index.nlevels == other.nlevels
            if alike and index.isin(other).all() and other.isin(index).all():
                raise InputError(
                    f"{other_name} and {name} have the same index values in another order, so their rows "
                    "could be paired by label or by position. For the first, align them with .reindex(); "
                    f"for the second, pass {name}.to_numpy()."
                )
        seen.append((name, index))


def _indexes(name: str, value: Any) -> Iterator[tuple[str, Any]]:
    """Those of a series or a frame, or of the series in a mapping or a list of columns."""
    if is_a(value, "pandas", "Series", "DataFrame"):
        yield name, value.index
    elif isinstance(value, Mapping | list | tuple) and value:
        columns = value.items() if isinstance(value, Mapping) else enumerate(value)
        # A list of rows is not walked through.
        if isinstance(value, Mapping) or (is_a(value[0], "pandas", "Series") and len(value[0]) > len(value)):
            yield from (
                (f"{name}[{key!r}]", own.index) for key, own in columns if is_a(own, "pandas", "Series")
            )
