"""The steps that every command shares for showing and saving its result."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, TextIO

import click

from trueerror.errors import InputError
from trueerror.io.paths import real_path, user_path

if TYPE_CHECKING:
    from trueerror.io.writing import File
    from trueerror.results.base import Result


def check_outputs(flags: dict[str, Any], inputs: Iterable[Path] = ()) -> None:
    """Refuse, before any work is done, a place that cannot or must not be written."""
    if not flags["out"]:
        return
    from trueerror.io.writing import check_replaceable
    from trueerror.report.formats import writer

    sources = [source for source in map(user_path, inputs) if source.exists()]
    for path in map(user_path, flags["out"]):
        if path.exists() and any(path.samefile(source) for source in sources):
            raise InputError(
                f"--out {path} is one of the inputs, and would be overwritten. Choose another name."
            )
        if flags.get("ledger") and real_path(path) == real_path(flags["ledger"]):
            raise InputError(f"--out {path} is the ledger, and would be overwritten. Choose another name.")
        if not path.parent.is_dir():
            raise InputError(f"Cannot write {path}: there is no folder {path.parent}. Make it first.")
        writer(path)
        check_replaceable(path)


def show(
    result: Result,
    flags: dict[str, Any],
    more: Callable[[], Iterable[File]] = tuple,
    folder: Path | None = None,
) -> None:
    """Print the result, and write ``--out`` and any ``more`` files, all or none. Neither failure stops the other."""
    from trueerror.io.writing import write_all
    from trueerror.report.formats import as_file, as_json, as_text

    text = as_json(result) if flags["json"] else as_text(result, colour=_wants_colour())
    unprinted = None
    try:
        echo(text)
    except OSError as error:
        unprinted = error
    files = [*more(), *(as_file(result, path) for path in flags["out"])]
    write_all(files, folder)
    if unprinted is not None:
        remedy = "The output files were written." if files else "Send it to another place."
        raise InputError(f"Cannot print the result: {unprinted.strerror}. {remedy}")


def _wants_colour() -> bool:
    terminal = sys.stdout is not None and sys.stdout.isatty()
    return terminal and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"


def echo(text: str, *, err: bool = False) -> None:
    """A reader that has seen enough, such as `head`, is no failure. Nor is a remark that cannot be shown."""
    with suppress(OSError if err else BrokenPipeError):
        click.echo(text, err=err)


def drain(stream: TextIO | None) -> None:
    """Python flushes again at exit, and would change the exit code to 120 if that failed."""
    if stream is None:
        return
    try:
        stream.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
