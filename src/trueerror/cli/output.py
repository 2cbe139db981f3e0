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
    outputs = [("--out", name) for name in flags["out"]]
    outputs += [("--rows-out", name) for name in [flags.get("rows_out")] if name is not None]
    if not outputs:
        return
    from trueerror.io.writing import check_replaceable
    from trueerror.report.formats import writer

    sources = [source for source in map(user_path, inputs) if source.exists()]
    for flag, path in ((flag, user_path(name)) for flag, name in outputs):
        if path.exists() and any(path.samefile(source) for source in sources):
            raise InputError(
                f"{flag} {path} is one of the inputs, and would be overwritten. Choose another name."
            )
        if flags.get("ledger") and real_path(path) == real_path(flags["ledger"]):
            raise InputError(f"{flag} {path} is the ledger, and would be overwritten. Choose another name.")
        if not path.parent.is_dir():
            raise InputError(f"Cannot write {path}: there is no folder {path.parent}. Make it first.")
        writer(path) if flag == "--out" else _rows().writer(path)
        check_replaceable(path)


def _rows() -> Any:
    """Only rows need polars, which is slow to load."""
    from trueerror.report import rows

    return rows


def show(
    result: Result,
    flags: dict[str, Any],
    more: Callable[[], Iterable[File]] = tuple,
    folder: Path | None = None,
) -> None:
    """Print the result, and write ``--out`` and any ``more`` files, all or none. Neither failure stops the other."""
    from trueerror.io.writing import write_all
    from trueerror.report.formats import as_file, as_json, as_text
    from trueerror.results.base import WithRows

    text = as_json(result) if flags["json"] else as_text(result, colour=_wants_colour())
    unprinted = None
    try:
        echo(text)
    except OSError as error:
        unprinted = error
    files = [*more(), *(as_file(result, path) for path in flags["out"])]
    if flags.get("rows_out") is not None and isinstance(result, WithRows):
        files.append(_rows().as_file(result.to_rows(), flags["rows_out"]))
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
