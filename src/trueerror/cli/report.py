"""trueerror report"""

from __future__ import annotations

from pathlib import Path
from typing import Any

import click

from trueerror.cli.output import check_outputs, output_options, show


@click.command()
@click.argument("result", metavar="RESULT.json")
@output_options
def report(result: str, **flags: Any) -> None:
    """Show a saved result again, or turn it into a page.

    \b
      trueerror report result.json --out report.html
    """
    from trueerror.results.storage import load

    path = Path(result).expanduser()
    check_outputs(flags, [path])
    show(load(path), flags)
