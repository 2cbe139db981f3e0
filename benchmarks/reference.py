"""The plain implementations on which the methods were chosen, where the outside test data are at hand."""

from __future__ import annotations

import os
import sys
from importlib import import_module
from pathlib import Path
from typing import Any


def reference_module(name: str) -> Any:
    """Such as ``methods`` or ``judging``, or None without the outside test data."""
    folder = Path(os.environ.get("TRUEERROR_TEST_DATA", "")) / "statistics"
    if not (folder / f"{name}.py").is_file():
        return None
    # They import each other by name.
    sys.path.insert(0, str(folder))
    try:
        return import_module(name)
    finally:
        sys.path.remove(str(folder))
