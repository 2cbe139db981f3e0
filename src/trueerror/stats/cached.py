"""A cached property that takes no lock."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, Generic, TypeVar

Value = TypeVar("Value")


class cached(Generic[Value]):
    """Before Python 3.12, ``functools.cached_property`` makes the threads of all instances wait for each other."""

    def __init__(self, work: Callable[[Any], Value]) -> None:
        self._work, self.__doc__ = work, work.__doc__

    def __get__(self, instance: Any, owner: type | None = None) -> Value:
        found: Value = instance.__dict__.setdefault(self._work.__name__, self._work(instance))
        return found
