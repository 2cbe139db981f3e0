"""Opening saved results."""

from __future__ import annotations

import json
import os
from collections.abc import Iterator
from importlib import import_module
from os import PathLike
from pathlib import Path
from typing import Any

from trueerror.errors import InputError
from trueerror.results.base import FORMAT, Result
from trueerror.results.plain import restored

_MODULES = ("evaluation", "comparison", "arena", "decisions", "slices", "splits", "models", "tracking")


def kinds() -> Iterator[type[Result]]:
    for module in _MODULES:
        for item in vars(import_module(f"trueerror.results.{module}")).values():
            if isinstance(item, type) and issubclass(item, Result) and "kind" in vars(item):
                yield item


def load(path: str | PathLike[str]) -> Any:
    """Open the result that was saved as JSON at ``path``. Nothing in the file is ever run.

    >>> import trueerror as te
    >>> te.evaluate([0, 1, 1, 0], [0, 1, 0, 0]).save("result.json")
    >>> te.load("result.json")["accuracy"].value
    0.75
    """
    remedy = "Save one with --out result.json, or result.save('result.json')."
    if not isinstance(path, str | PathLike):
        raise InputError(f"Give the path of a saved result, not {type(path).__name__}. {remedy}")
    try:
        saved = json.loads(Path(os.path.expanduser(path)).read_bytes())  # noqa: PTH111 - never raises
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not a saved result, since it is not JSON ({error}). {remedy}") from None
    if not isinstance(saved, dict) or not isinstance(saved.get("format"), int) or "kind" not in saved:
        raise InputError(f"{path} is not a saved result: it names no format and kind. {remedy}")
    kind = next((kind for kind in kinds() if kind.kind == saved["kind"]), None)
    if saved["format"] > FORMAT or kind is None:
        raise InputError(
            f"{path} holds a result of format {saved['format']} and kind {str(saved['kind'])[:40]!r}, from a newer "
            f"release. This one reads up to format {FORMAT}. Upgrade trueerror to open it."
        )
    try:
        return restored(kind, saved)
    except TypeError as error:
        raise InputError(f"{path} is damaged: {error}. Save the result again.") from None
