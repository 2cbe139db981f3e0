from __future__ import annotations

from typing import Any

import click

import trueerror as te
from trueerror.cli.flags import READING, SHOWING, shared
from trueerror.cli.inputs import input_paths, read_table
from trueerror.cli.output import check_outputs, show


@click.command(short_help="Rate models from votes between pairs.")
@click.argument("file")
@click.option("--left", metavar="COL", help="Column of the left model.  [default: model_a or left]")
@click.option("--right", metavar="COL", help="Column of the right model.  [default: model_b or right]")
@click.option(
    "--winner",
    metavar="COL",
    help="Column of the winner: a model's name, a side (left, a, model_a) or tie.  [default: winner]",
)
@click.option("--baseline", metavar="MODEL", help="The model to give the gaps to.  [default: the strongest]")
@shared(
    "groups",
    "missing",
    "level",
    *READING,
    *SHOWING,
    groups="Column that votes share, such as the prompt. Give it twice for the prompt and the voter: votes that "
    "share either then belong together.",
    missing="What to do with votes that lack a value: error or drop.",
)
def arena(**flags: Any) -> None:
    """Give Bradley-Terry strengths, Elo-scale ratings, rank ranges and every gap.

    FILE has a row for each vote, with its two models and the winner.

    \b
      trueerror arena votes.csv --groups prompt --groups voter --out arena.html
    """
    check_outputs(flags, input_paths({"files": [flags["file"]]}))
    table = read_table(flags["file"], flags)
    groups = [table.column(name) for text in table.parted(flags["groups"]) for name in table.matching(text)]
    named = {name: flags[name] for name in ("left", "right", "winner", "baseline", "missing", "level")}
    show(te.arena(data=table, groups=groups or None, **named), flags)
