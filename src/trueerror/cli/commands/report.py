"""trueerror report"""

from __future__ import annotations

import os
from typing import Any

import click

from trueerror.cli.flags import SHOWING, shared
from trueerror.cli.output import check_outputs, show
from trueerror.errors import InputError
from trueerror.io.paths import user_path


@click.command()
@click.argument("result", metavar="RESULT.json")
@shared(*SHOWING)
def report(result: str, **flags: Any) -> None:
    """Show a saved result again, or turn it into a page.

    The extension of --out picks the format: .html, .md, .tex, .csv, .txt or .json.

    \b
      trueerror report result.json --out report.html
    """
    from trueerror.results.storage import load

    path = user_path(result)
    check_outputs(flags, [path])
    saved = load(path)
    try:
        show(saved, flags)
    except InputError:
        raise
    except (LookupError, ValueError, TypeError) as error:
        # Loading checks each field's type, but not that the fields agree with each other.
        if os.environ.get("TRUEERROR_DEBUG"):
            raise
        raise InputError(
            f"{path} is damaged: its parts do not fit together ({type(error).__name__}: {error}). If it was "
            "edited, save the result again. If not, this is a fault in trueerror: please report it."
        ) from None
