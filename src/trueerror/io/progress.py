"""Say how far long work has come: as a bar on a terminal or in a notebook, and always to the log."""

from __future__ import annotations

import logging
import sys
import time
from collections.abc import Iterable, Iterator
from typing import TypeVar

from trueerror.results.digits import counted
from trueerror.wording import printable

LOG = logging.getLogger("trueerror.progress")
# Quicker work is over before a bar could be read.
_QUIET_SECONDS = 1.0

Item = TypeVar("Item")


def tracked(items: Iterable[Item], total: int, stage: str, step: str = "fit") -> Iterator[Item]:
    LOG.info("%s: %s", printable(stage), counted(total, step))
    watched = "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())
    start, pending = time.monotonic(), iter(items)
    for done, item in enumerate(pending, 1):
        yield item
        if watched and time.monotonic() - start > _QUIET_SECONDS:
            yield from _with_bar(pending, done, total, stage)


def _with_bar(pending: Iterator[Item], done: int, total: int, stage: str) -> Iterator[Item]:
    from rich.console import Console
    from rich.markup import escape
    from rich.progress import Progress

    # The streams belong to all threads, and two bars that swapped them would not put them back.
    with Progress(
        console=Console(stderr=True), transient=True, redirect_stdout=False, redirect_stderr=False
    ) as bar:
        task = bar.add_task(escape(printable(stage)), total=total, completed=done)
        for item in pending:
            bar.advance(task)
            yield item
