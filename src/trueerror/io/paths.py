"""Paths as users type them."""

from __future__ import annotations

import os
from pathlib import Path


def user_path(name: str | os.PathLike[str]) -> Path:
    """With ``~`` expanded. As in a shell, ``~nobody`` stays as it is, where ``Path.expanduser`` would raise."""
    return Path(os.path.expanduser(name))  # noqa: PTH111


def real_path(name: str | os.PathLike[str]) -> Path:
    """Absolute, with links followed. A loop of links is left for whatever opens it to report."""
    return Path(os.path.realpath(user_path(name)))
