from __future__ import annotations

from typing import Any

import click

import trueerror as te
from trueerror.cli.flags import READING, SHOWING, any_input, shared
from trueerror.cli.inputs import arguments, input_paths
from trueerror.cli.output import check_outputs, show
from trueerror.cli.scoring import scoring_arguments


@click.command(short_help="Score one model, with intervals and a verdict.")
@click.argument("files", nargs=-1, required=True)
@any_input()
@shared(*READING, *SHOWING, "rows_out")
def evaluate(**flags: Any) -> None:
    """Score one model, with an interval on every score and a verdict against a baseline.

    FILES is a table, a file with one text on each line, or logs of lm-evaluation-harness or Inspect.

    \b
      trueerror evaluate visits.csv --truth sick --score new --groups patient
      trueerror evaluate system.txt --ref ref.txt --groups docids.txt
      trueerror evaluate logs/mmlu.eval --groups subject
    """
    check_outputs(flags, input_paths(flags))
    show(te.evaluate(**scoring_arguments(flags), **arguments(flags, many=False)), flags)
