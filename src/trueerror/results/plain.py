"""Records as the plain values that JSON holds, and back."""

from __future__ import annotations

import math
import types
from dataclasses import fields, is_dataclass
from functools import cache
from typing import Any, TypeVar, Union, cast, get_args, get_origin, get_type_hints

Record = TypeVar("Record")


def plain(value: Any) -> Any:
    """NaN and infinity become None. A field that ends in an underscore, such as ``class_``, loses it."""
    if isinstance(value, float):
        return float(value) if math.isfinite(value) else None
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    if isinstance(value, dict):
        return {key: plain(item) for key, item in value.items()}
    if is_dataclass(value):
        saved = (field.name for field in fields(value) if field.metadata.get("saved", True))
        return {name.removesuffix("_"): plain(getattr(value, name)) for name in saved}
    return value


def restored(kind: type[Record], values: dict[str, Any]) -> Record:
    """The record that ``plain`` gave. Fields that this release does not know are passed over."""
    given = {
        name: hint
        for name, hint in saved_fields(cast(type, kind)).items()
        if name.removesuffix("_") in values
    }
    arguments = {name: _restored(hint, values[name.removesuffix("_")]) for name, hint in given.items()}
    if values.get("value") is not None:
        # Beside a defined value, a missing limit is an unbounded one.
        unbounded = {"low": -math.inf, "high": math.inf}
        arguments |= {
            name: limit for name, limit in unbounded.items() if name in given and values[name] is None
        }
    return kind(**arguments)


@cache
def saved_fields(kind: Any) -> dict[str, Any]:
    """The type of each field that is saved."""
    names = {field.name for field in fields(kind) if field.metadata.get("saved", True)}
    return {name: hint for name, hint in get_type_hints(kind).items() if name in names}


def _restored(hint: Any, value: Any) -> Any:
    origin, parts = get_origin(hint), get_args(hint)
    if origin in (Union, types.UnionType):
        return None if value is None else _restored(parts[0], value)
    if hint is float:
        return math.nan if value is None else _checked(value, (int, float))
    if origin in (tuple, list):
        return origin(_restored(parts[0], item) for item in _checked(value, list))
    if origin is dict:
        return {key: _restored(parts[1], item) for key, item in _checked(value, dict).items()}
    if isinstance(hint, type) and is_dataclass(hint):
        return restored(hint, _checked(value, dict))
    return _checked(value, hint) if hint in (str, int, bool) else value


def _checked(value: Any, kind: Any) -> Any:
    if not isinstance(value, kind):
        raise TypeError(f"{repr(value)[:40]} is of the wrong type")
    return value
