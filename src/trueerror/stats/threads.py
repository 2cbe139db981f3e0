"""Work on two cores. It pays where NumPy or polars lets go of Python's lock for long, as in a sort."""

from __future__ import annotations

import os
from collections import deque
from collections.abc import Callable, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from contextvars import copy_context
from typing import Any


def in_threads(jobs: Iterable[Callable[[], Any]], *, threads: bool = True) -> list[Any]:
    """Each job's result, in order. This thread starts on the first, and the first to fail raises its error."""
    jobs = list(jobs)
    if not threads or len(jobs) < 2 or (os.cpu_count() or 1) < 2:
        return [work() for work in jobs]
    waiting = deque((work, Future[Any]()) for work in jobs)
    results, first = [result for _, result in waiting], waiting.popleft()

    def run(work: Callable[[], Any], result: Future[Any]) -> None:
        try:
            result.set_result(work())
        except BaseException as error:
            waiting.clear()
            result.set_exception(error)

    def run_the_rest() -> None:
        with suppress(IndexError):
            while True:
                run(*waiting.popleft())

    # One helper only, since each job may hold arrays as long as the test set.
    with ThreadPoolExecutor(1) as helper:
        # The context holds NumPy's settings for warnings.
        helper.submit(copy_context().run, run_the_rest)
        run(*first)
        run_the_rest()
    return [result.result() for result in results]
