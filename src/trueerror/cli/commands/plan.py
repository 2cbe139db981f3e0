from __future__ import annotations

from pathlib import Path
from typing import Any

import click

import trueerror as te
from trueerror.cli.flags import SHOWING, shared
from trueerror.cli.output import check_outputs, show


@click.command(short_help="Say how many rows a margin or a gap takes.")
@click.argument("pilot", required=False)
@click.option("--score", type=float, help="The accuracy, or other share, that you expect.")
@click.option("--margin", type=float, help="The half-width wanted of the interval.")
@click.option("--gap", type=float, help="The improvement to detect.")
@click.option("--rows", type=int, help="The size of the test set.")
@click.option("--power", type=float, default=0.8, show_default=True, help="The chance of showing a real gap.")
@click.option(
    "--disagreement", type=float, help="Share of rows on which just one of the two models is right."
)
@shared("level", *SHOWING)
def plan(**flags: Any) -> None:
    """Solve for what is left out: the rows for a margin or a gap, or what some rows can show.

    PILOT is a result that evaluate or compare saved with --out pilot.json.

    \b
      trueerror plan --score 0.9 --margin 0.02
      trueerror plan pilot.json --gap 0.03
    """
    check_outputs(flags, [Path(flags["pilot"])] if flags["pilot"] else [])
    show(te.plan(**{name: value for name, value in flags.items() if name not in SHOWING}), flags)
