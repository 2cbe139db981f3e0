from __future__ import annotations

from typing import Any

import click

import trueerror as te
from trueerror.cli.flags import READING, SHOWING, shared
from trueerror.cli.inputs import input_paths, read_table
from trueerror.cli.output import check_outputs, show


@click.command(short_help="Rank models over many data sets or tasks.")
@click.argument("file")
@click.option("--model", metavar="COL", multiple=True, help="Column of a model to rank.  [default: all]")
@click.option("--lower-is-better", is_flag=True, help="The scores are errors or losses.")
@shared("level", *READING, *SHOWING)
def rank(**flags: Any) -> None:
    """Give mean ranks, Friedman's test and the pairs that differ.

    FILE has a row for each data set or task, and a column of scores for each model.

    \b
      trueerror rank scores.csv
    """
    check_outputs(flags, input_paths({"files": [flags["file"]]}))
    table, higher = read_table(flags["file"], flags), not flags["lower_is_better"]
    models = table.parted(flags["model"])
    show(te.rank(table, models=models or None, higher_is_better=higher, level=flags["level"]), flags)
