"""The steps that every command shares for showing and saving its result."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from trueerror.errors import InputError

if TYPE_CHECKING:
    from trueerror.results.base import Result


def check_outputs(flags: dict[str, Any], inputs: Iterable[Path] = ()) -> None:
    """Refuse, before any work is done, a place that cannot or must not be written."""
    if not flags["out"]:
        return
    from trueerror.report.formats import writer

    ledger = [Path(flags["ledger"])] if flags.get("ledger") else []
    sources = [path for path in (*inputs, *ledger) if path.exists()]
    for path in (Path(name).expanduser() for name in flags["out"]):
        if path.exists() and any(path.samefile(source) for source in sources):
            raise InputError(
                f"--out {path} is one of the inputs, and would be overwritten. Choose another name."
            )
        if not path.parent.is_dir():
            raise InputError(f"Cannot write {path}: there is no folder {path.parent}. Make it first.")
        writer(path)


def show(result: Result, flags: dict[str, Any]) -> None:
    from trueerror.report.formats import as_json, as_text

    # Printing comes first, so that a file that cannot be written does not cost the user the result.
    echo(as_json(result) if flags["json"] else as_text(result, colour=_wants_colour()))
    for path in flags["out"]:
        result.save(path)


def _wants_colour() -> bool:
    return sys.stdout.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"


def echo(text: str, *, err: bool = False) -> None:
    try:
        click.echo(text, err=err)
    except BrokenPipeError:
        # The reader, such as `head`, has seen enough. Python would complain when it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), (sys.stderr if err else sys.stdout).fileno())
