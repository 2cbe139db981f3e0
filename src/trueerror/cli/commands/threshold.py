from __future__ import annotations

from typing import Any

import click

import trueerror as te
from trueerror.cli.flags import READING, SHOWING, shared
from trueerror.cli.inputs import input_paths, read_table, single
from trueerror.cli.output import check_outputs, show
from trueerror.cli.scoring import parse_costs


@click.command(short_help="Choose a threshold by cost, metric or constraint.")
@click.argument("file")
@shared(
    "truth", "score", "cost", truth="Column of true classes.", score="Column of the positive class's scores."
)
@shared("metric", metric="The metric to make best.  [default: cost, or balanced_accuracy]")
@click.option("--constraint", metavar="RULE", help="A bound for the whole interval, such as 'recall>=0.95'.")
@click.option("--test", metavar="FILE", help="Other rows to report on.  [default: cross-fit FILE]")
@shared("groups", "weight", "positive", "missing", "level", "seed", *READING, *SHOWING)
def threshold(**flags: Any) -> None:
    """Choose a threshold on the validation rows in FILE, and say how it does on other rows.

    \b
      trueerror threshold visits.csv --truth sick --score new --cost fn=20,fp=1
    """
    check_outputs(flags, input_paths({"files": filter(None, [flags["file"], flags["test"]])}))
    result = te.choose_threshold(
        flags["truth"],
        single(flags, "score"),
        costs=parse_costs(flags["cost"]),
        metric=single(flags, "metric"),
        constraint=flags["constraint"],
        data=read_table(flags["file"], flags),
        test=None if flags["test"] is None else read_table(flags["test"], flags),
        pos_label=flags["positive"],
        groups=list(flags["groups"]) or None,
        sample_weight=flags["weight"],
        level=flags["level"],
        missing=flags["missing"],
        random_state=flags["seed"],
    )
    show(result, flags)
