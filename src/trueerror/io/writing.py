"""Files that are written whole or not at all."""

from __future__ import annotations

import secrets
import shutil
from pathlib import Path

from trueerror.errors import InputError


def write_whole(path: Path, content: bytes) -> None:
    """Write beside the file and then rename, so that a failure leaves what was there before."""
    target = path.expanduser().resolve()
    partial = target.with_name(f".trueerror-{secrets.token_hex(4)}.partial")
    try:
        partial.write_bytes(content)
        if target.is_file():
            shutil.copymode(target, partial)
        partial.replace(target)
    except OSError as error:
        raise InputError(
            f"Cannot write {path}: {error.strerror}. Nothing was changed; choose another place."
        ) from None
    finally:
        if partial.is_file():
            partial.unlink()
