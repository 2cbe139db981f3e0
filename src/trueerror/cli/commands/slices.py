from __future__ import annotations

from typing import Any

import click

import trueerror as te
from trueerror.cli.commands.evaluate import evaluate
from trueerror.cli.flags import DESIGN, OUTPUTS, READING, SCORING, SHOWING, TASK, missing_rules, shared
from trueerror.cli.inputs import arguments, input_paths
from trueerror.cli.output import check_outputs, show
from trueerror.cli.scoring import scoring_arguments


@click.command(short_help="Find where a model fails, or where a new one got worse.")
@click.argument("files", nargs=-1, required=True)
@click.option(
    "--feature",
    metavar="COL",
    multiple=True,
    help="Column to search, a pattern such as 'meta_*', or a field of the items in logs.  [default: all the others]",
)
@click.option("--baseline", metavar="MODEL", help="Of two models, the old one.  [default: the first]")
@shared(
    *(*OUTPUTS, "confidence", "score_labels", "ignore", "ref", "filter"),
    *(name for name in DESIGN if name != "by"),
    *(*TASK, *SCORING, *READING, "dates", *SHOWING, "rows_out"),
    pred="Column of predicted classes, numbers or text. Give it twice for an old and a new model.",
    metric="A metric that is a mean over rows.  [default: the error rate, the absolute error or the grade]",
    missing=missing_rules(about="A feature may lack values."),
    dates="Order of the dates in a feature, where 03/04/2025 is ambiguous.",
)
def slices(**given: Any) -> None:
    """Search the table's other columns for slices with a higher loss, corrected for having searched.

    FILES is what evaluate takes or, for an old and a new model, what compare does.

    \b
      trueerror slices visits.csv --truth sick --score new --groups patient
      trueerror slices visits.csv --truth sick --score old --score new --feature site --feature age
    """
    # Features are read as slices are: from either file of a join, from files of lines, or from the items of logs.
    names = given["feature"]
    is_pattern = any("*" in name or "?" in name for name in names)
    unset = {str(own.name): () if own.multiple else None for own in evaluate.params}
    flags: dict[str, Any] = unset | given | {"by": () if is_pattern else names}
    check_outputs(flags, input_paths(flags))
    columns = max(len(flags[name]) for name in ("pred", "score", "grade"))
    many = columns > 1 or len(flags["files"]) == 2 or flags["baseline"] is not None
    found = {
        name: value
        for name, value in (scoring_arguments(flags) | arguments(flags, many=many)).items()
        if value is not None
    }
    features = found.pop("by", list(names) or None)
    show(te.find_slices(**found, features=features, baseline=flags["baseline"]), flags)
