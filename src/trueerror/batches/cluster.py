"""The same work on a Dask cluster. What a task makes stays on the workers, and only notes come back."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any

from trueerror.batches.engine import Engine, Handle, Job, call
from trueerror.errors import InputError
from trueerror.io.arrays import is_a
from trueerror.io.formats.parts import DaskPartition, NeedsWholeError

_NOTES_AT_ONCE = 16


def default_client() -> Any:
    """The client that Dask itself would compute a frame on, if one is open."""
    try:
        return sys.modules["distributed"].get_client()
    except (KeyError, ValueError):
        return None


@contextmanager
def connected(client: Any) -> Iterator[Any]:
    """The user's own client, or one for a scheduler's address that is closed afterwards."""
    if is_a(client, "distributed", "Client"):
        yield client
        return
    if not isinstance(client, str):
        raise InputError(
            f"client= must be a Dask client or a scheduler's address, not {type(client).__name__}."
        )
    try:
        from distributed import Client
    except ImportError:
        raise InputError(
            "A cluster needs Dask. Install trueerror with its extra: pip install '.[dask]'."
        ) from None
    try:
        own = Client(client, timeout=10, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(
            f"Cannot reach a Dask scheduler at {client!r} ({error}). Check that it runs."
        ) from None
    with own:
        yield own


class Cluster(Engine):
    """Every task can be run again from the files, which is how Dask makes up for a lost worker."""

    is_local, most_pieces = False, 16

    def __init__(self, client: Any) -> None:
        super().__init__()
        self._client = client
        self._partitions: dict[int, Handle] = {}
        self._cleanup.callback(self._partitions.clear)
        try:
            client.wait_for_workers(1, timeout=60)
        except TimeoutError:
            raise InputError(
                "The Dask cluster has had no workers for a minute. Start one with `dask worker`."
            ) from None

    def compute_once(self, parts: Sequence[DaskPartition]) -> None:
        """All in one graph, since what makes the partitions may be shared between them."""
        self._partitions.update(enumerate(self._client.compute([part.frame for part in parts])))

    def on_part(self, step: Callable[..., Any], part: Any) -> Job:
        if not isinstance(part, DaskPartition):
            return super().on_part(step, part)
        return Job(partial(_on_frame, step, part.place), [self._partitions[part.place]])

    def _run(self, tasks: Sequence[Job], outputs: int) -> Iterator[tuple[Any, list[Handle]]]:
        submit = partial(self._client.submit, pure=False)
        pieces = []
        for step, inputs in tasks:
            whole = submit(partial(_guarded, step), *inputs)
            pieces.append([submit(_piece, whole, i) for i in range(outputs + 1)] if outputs else [whole])
        del whole
        for start in range(0, len(pieces), _NOTES_AT_ONCE):
            some = pieces[start : start + _NOTES_AT_ONCE]
            for note, own in zip(self._client.gather([own.pop(0) for own in some]), some, strict=True):
                if isinstance(note, Exception):
                    raise note
                yield note if outputs else note[0], own


def _guarded(step: Callable[..., Any], *inputs: Any) -> Any:
    """Bad input comes back as a value, so that the workers' logs do not fill with it."""
    try:
        return call(step, *inputs)
    except (InputError, NeedsWholeError) as error:
        return error.with_traceback(None)
    except FileNotFoundError as error:
        return InputError(f"A worker cannot find a file ({error}). Every worker must see it under that path.")


def _piece(whole: Any, place: int) -> Any:
    return whole if isinstance(whole, Exception) else whole[place]


def _on_frame(step: Callable[..., Any], place: int, frame: Any) -> Any:
    return step(DaskPartition(lambda: frame, place))
