"""Work on a large test set in two threads. NumPy lets go of Python's lock while it computes."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from typing import Any

# With fewer rows, threads wait for each other longer than they work.
MANY_ROWS = 200_000
# Each holds some arrays as long as the test set.
_MOST_THREADS = 2


def side_by_side(jobs: Iterable[Callable[[], Any]], *, threads: bool) -> list[Any]:
    """Each job's result, in order."""
    if not threads or (os.cpu_count() or 1) < 2:
        return [work() for work in jobs]
    with ThreadPoolExecutor(_MOST_THREADS) as pool:
        # The context holds NumPy's settings for warnings.
        running = [pool.submit(copy_context().run, work) for work in jobs]
        return [own.result() for own in running]
