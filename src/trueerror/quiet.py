"""Catch the warnings of one thread. ``warnings.catch_warnings`` cannot: it swaps what all threads share.

While any thread is inside one of these blocks, there is one more filter, which matches in such threads alone.
The first to enter saves the filters, and the last to leave puts them back. That also undoes what scikit-learn's
own ``catch_warnings`` leave behind when threads overlap in them.
"""

from __future__ import annotations

import re
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, NamedTuple


class _Catch(NamedTuple):
    always: type[Warning]
    caught: list[warnings.WarningMessage]


_CATCH: ContextVar[_Catch | None] = ContextVar("catch", default=None)


class _PerThread(type):
    def __subclasscheck__(cls, category: type) -> bool:
        catch = _CATCH.get()
        return catch is not None and issubclass(category, catch.always)


class _Caught(Warning, metaclass=_PerThread):
    """To a filter, whatever the current thread is catching."""


_FILTER = ("always", None, _Caught, None, 0)


class _SharedFilter:
    def __init__(self) -> None:
        self._lock, self._inside = threading.Lock(), 0

    def __enter__(self) -> None:
        with self._lock:
            if not self._inside:
                self._install()
            self._inside += 1
            # In one step, since other threads read the list. A filter added since must not come first.
            filters: Any = warnings.filters
            filters[:] = [_FILTER, *(entry for entry in filters if entry != _FILTER)]

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._inside -= 1
            if not self._inside:
                warnings.filters, warnings.showwarning = self._saved

    def _install(self) -> None:
        filters, usual = self._saved = warnings.filters, warnings.showwarning

        def show(*details: Any, **named: Any) -> None:
            if (catch := _CATCH.get()) is None:
                usual(*details, **named)
            else:
                catch.caught.append(warnings.WarningMessage(*details, **named))

        warnings.filters, warnings.showwarning = list(filters), show
        # This also makes Python forget which warnings it has shown once.
        warnings.simplefilter("always", _Caught)


# Around library code that calls ``catch_warnings`` itself. It catches nothing.
FILTERS_RESTORED = _SharedFilter()


@contextmanager
def caught_warnings(always: type[Warning] = Warning) -> Iterator[list[warnings.WarningMessage]]:
    """Collects, and does not show, each warning of the kind ``always`` and any other that the filters let by."""
    with FILTERS_RESTORED:
        catch = _Catch(always, [])
        token = _CATCH.set(catch)
        try:
            yield catch.caught
        finally:
            _CATCH.reset(token)


@contextmanager
def ignored_warnings(pattern: str) -> Iterator[None]:
    """Drops the warnings whose text starts like ``pattern``. The rest are given when the block ends."""
    with caught_warnings(UserWarning) as caught:
        yield
    shown: dict[Any, Any] = {}
    for warning in caught:
        if not re.match(pattern, str(warning.message)):
            warnings.warn_explicit(
                warning.message, warning.category, warning.filename, warning.lineno, registry=shown
            )
