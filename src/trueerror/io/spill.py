"""Things that are put aside on disk while a large table is scored."""

from __future__ import annotations

import os
import pickle
import tempfile
import threading
import weakref
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

from trueerror.errors import InputError


class Spill:
    """A temporary file without a name, so that it goes away however the process ends."""

    def __init__(self) -> None:
        with _on_disk():
            self._file, self._lock = tempfile.TemporaryFile(buffering=0), threading.Lock()  # noqa: SIM115
        self.close = weakref.finalize(self, self._file.close)

    def put(self, thing: Any) -> Callable[[], Any]:
        """Gives the call that reads it back."""
        data = pickle.dumps(thing, protocol=5)
        with _on_disk(), self._lock:
            return partial(self._get, self._append(memoryview(data)), len(data))

    def _append(self, rest: memoryview) -> int:
        start = self._file.seek(0, os.SEEK_END)
        while rest:
            rest = rest[self._file.write(rest) :]
        return start

    def _get(self, start: int, size: int) -> Any:
        with self._lock:
            self._file.seek(start)
            data = self._file.read(size)
        # Only this process has ever held the file.
        return pickle.loads(data)


@contextmanager
def _on_disk() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(
            f"Cannot write temporary data to {tempfile.tempdir or 'any temporary folder'}: {error.strerror}. Large "
            "files take up to 60 bytes a row there for each model. Free some space, or name another folder in TMPDIR."
        ) from None
