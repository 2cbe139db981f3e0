from __future__ import annotations

from typing import Any

import click

import trueerror as te
from trueerror.cli.inputs import input_paths, read_table, reading_options
from trueerror.cli.output import check_outputs, output_options, show
from trueerror.cli.scoring import cost_option, level_option, parse_costs, seed_option


@click.command(short_help="Choose a threshold by cost, metric or constraint.")
@click.argument("file")
@click.option("--truth", metavar="COL", help="Column of true classes.")
@click.option("--score", metavar="COL", help="Column of the positive class's scores.")
@cost_option
@click.option(
    "--metric", metavar="NAME", help="The metric to make best.  [default: cost, or balanced_accuracy]"
)
@click.option("--constraint", metavar="RULE", help="A bound for the whole interval, such as 'recall>=0.95'.")
@click.option("--test", metavar="FILE", help="Other rows to report on.  [default: cross-fit FILE]")
@click.option("--groups", metavar="COL", help="Column of the independent unit, such as the patient.")
@click.option("--weight", metavar="COL", help="Column of sampling weights.")
@click.option("--positive", metavar="CLASS", help="The positive class.  [default: 1, true or yes]")
@click.option(
    "--missing",
    type=click.Choice(["error", "drop"]),
    default="error",
    help="What to do with rows that lack a value.",
)
@level_option
@seed_option
@reading_options
@output_options
def threshold(**flags: Any) -> None:
    """Choose a threshold on the validation rows in FILE, and say how it does on other rows.

    \b
      trueerror threshold visits.csv --truth sick --score new --cost fn=20,fp=1
    """
    check_outputs(flags, input_paths({"files": filter(None, [flags["file"], flags["test"]])}))
    result = te.choose_threshold(
        flags["truth"],
        flags["score"],
        costs=parse_costs(flags["cost"]),
        metric=flags["metric"],
        constraint=flags["constraint"],
        data=read_table(flags["file"], flags),
        test=None if flags["test"] is None else read_table(flags["test"], flags),
        pos_label=flags["positive"],
        groups=flags["groups"],
        sample_weight=flags["weight"],
        level=flags["level"],
        missing=flags["missing"],
        random_state=flags["seed"],
    )
    show(result, flags)
