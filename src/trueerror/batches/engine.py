"""Where the work on each part runs, and where what it makes is kept: here, on threads and on disk."""

from __future__ import annotations

import os
import weakref
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack
from functools import partial
from typing import Any, NamedTuple, Self

import numpy as np

from trueerror.io.progress import tracked
from trueerror.io.spill import Spill

# Each thread holds a part in memory, so more of them would raise the peak.
MOST_THREADS = 4

# Stands for something that an engine keeps.
Handle = Any


class Job(NamedTuple):
    """``step`` is called with what the handles stand for."""

    step: Callable[..., Any]
    inputs: Sequence[Handle] = ()


class Engine(ABC):
    """Results come in the order of the tasks, so sums do not depend on which finishes first."""

    # Whether the parts are on this machine, so that a sample of their rows may be drawn for charts.
    is_local: bool
    # How many pieces a task may cut its work into. Each piece costs a cluster's scheduler a task.
    most_pieces: int

    def __init__(self) -> None:
        self._cleanup = ExitStack()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._cleanup.close()

    def keep(self, title: str, tasks: Sequence[Job], outputs: int) -> Iterator[tuple[Any, list[Handle]]]:
        """Each step returns a note and then ``outputs`` more things. The note comes back; the rest are kept."""
        return tracked(self._run(tasks, outputs), len(tasks), title, "part")

    def map(self, title: str, tasks: Sequence[Job]) -> Iterator[Any]:
        noting = [Job(partial(_noted, step), inputs) for step, inputs in tasks]
        return (note for note, _ in self.keep(title, noting, 0))

    def shared(self, title: str, thing: Any) -> Handle:
        """For what many tasks read, so that it is not sent with each."""
        ((_, (handle,)),) = self.keep(title, [Job(lambda: (None, thing))], 1)
        return handle

    def on_part(self, step: Callable[..., Any], part: Any) -> Job:
        return Job(partial(step, part))

    @abstractmethod
    def _run(self, tasks: Sequence[Job], outputs: int) -> Iterable[tuple[Any, list[Handle]]]: ...


def _noted(step: Callable[..., Any], *inputs: Any) -> tuple[Any]:
    return (step(*inputs),)


def call(step: Callable[..., Any], *inputs: Any) -> Any:
    # As on the main thread, an undefined score is a NaN that is reported with its reason.
    with np.errstate(all="ignore"):
        return step(*inputs)


class Threads(Engine):
    is_local, most_pieces = True, 1024

    def __init__(self) -> None:
        super().__init__()
        self._threads = min(os.cpu_count() or 1, MOST_THREADS)
        self._pool, self._spills = ThreadPoolExecutor(self._threads), weakref.WeakSet[Spill]()
        self._cleanup.callback(lambda: [spill.close() for spill in list(self._spills)])
        self._cleanup.callback(self._pool.shutdown, cancel_futures=True)

    def _run(self, tasks: Sequence[Job], outputs: int) -> Iterator[tuple[Any, list[Handle]]]:
        spill = Spill() if outputs else None
        if spill is not None:
            self._spills.add(spill)

        def run(task: Job) -> tuple[Any, list[Handle]]:
            loaded = {handle: handle() for handle in dict.fromkeys(task.inputs)}
            note, *made = call(task.step, *(loaded[handle] for handle in task.inputs))
            return note, [] if spill is None else [spill.put(thing) for thing in made]

        # Only a few tasks run ahead, so that their notes do not pile up in memory.
        running = deque[Future[Any]]()
        for task in tasks:
            running.append(self._pool.submit(run, task))
            if len(running) > self._threads:
                yield running.popleft().result()
        while running:
            yield running.popleft().result()
