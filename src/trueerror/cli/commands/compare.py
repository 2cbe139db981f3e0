from __future__ import annotations

import re
from dataclasses import replace
from pathlib import Path
from typing import Any

import click
from click.core import ParameterSource

import trueerror as te
from trueerror.cli.flags import READING, SHOWING, any_input, missing_rules, shared
from trueerror.cli.inputs import arguments, input_paths
from trueerror.cli.output import check_outputs, show
from trueerror.cli.scoring import scoring_arguments
from trueerror.errors import InputError

EXIT_CODES = {"passed": 0, "failed": 1, "undecided": 3}
_FOR_SAVED_RESULTS = ("files", "metric", "baseline", "margin", "require", "json", "out")


@click.command(short_help="Say which model is better, or that it cannot be told.")
@click.argument("files", nargs=-1, required=True)
@any_input(
    missing=missing_rules(
        "worst-case",
        about="'worst-case', which --require and logs imply, leaves it out, and sets it against the candidate in "
        "a gate.",
    ),
    pred="Column of predicted classes, numbers or text. Repeat it for each model.",
    score="Column of the positive class's scores, or a pattern such as 'p_*' for a column per class. Repeat it for "
    "each model.",
    method="A textbook method instead of the default: wald, wilson, clopper_pearson, t, delong, bootstrap, mcnemar, "
    "mcnemar_midp or mcnemar_chi2.",
)
@click.option(
    "--model-column",
    metavar="COLUMN",
    help="The column that names the model, in a table with a row for each model and item. Needs --id.",
)
@click.option("--baseline", metavar="MODEL", help="The model to beat.  [default for --require: the first]")
@click.option("--margin", type=float, help="A gap in the main metric that is too small to matter.")
@click.option(
    "--require",
    type=click.Choice(["better", "not-worse"]),
    help="Exit with 0 if every other model is that against the baseline, 1 if one is not, and 3 if undecided.",
)
@shared(*READING, *SHOWING, "rows_out")
@click.pass_context
def compare(context: click.Context, /, **flags: Any) -> None:
    """Score several models on the same rows, and test every pair.

    FILES is one table with a column for each model, one file for each model, a folder of logs from
    lm-evaluation-harness or Inspect, or saved evaluations.

    \b
      trueerror compare visits.csv --truth sick --score old --score new --groups patient
      trueerror compare a.csv b.csv --truth-file solution.csv --id id --truth y --pred y
      trueerror compare a.txt b.txt --ref ref.txt --groups docids.txt
      trueerror compare logs/ --grade exact_match --filter strict-match
    """
    from trueerror.results.comparison import judge

    requirement, margin = flags["require"], flags["margin"]
    check_outputs(flags, input_paths(flags))
    if requirement == "not-worse" and margin is None:
        raise InputError(
            "--require not-worse needs --margin: how much of the main metric you can afford to lose."
        )
    if requirement is not None and context.get_parameter_source("missing") is ParameterSource.DEFAULT:
        flags["missing"] = "worst-case"
    scoring = scoring_arguments(flags)
    paths = input_paths({"files": flags["files"]})
    if paths and all(map(_is_saved_result, paths)):
        race = te.compare(
            _saved(context, paths), metrics=scoring["metrics"], baseline=flags["baseline"], margin=margin
        )
    else:
        long = flags["model_column"]
        race = te.compare(
            **scoring,
            **arguments(flags, many=long is None),
            model_column=long,
            baseline=flags["baseline"],
            margin=margin,
        )
    gate = None if requirement is None else judge(race, requirement, None)
    show(replace(race, gate=gate), flags)
    context.exit(0 if gate is None else EXIT_CODES[gate.outcome])


def _is_saved_result(path: Path) -> bool:
    if path.suffix.lower() != ".json" or not path.is_file():
        return False
    with path.open("rb") as file:
        start = file.read(4096)
    return start.lstrip().startswith(b"{") and re.search(rb'"format":\s*\d+,\s*"kind":', start) is not None


def _saved(context: click.Context, paths: list[Path]) -> dict[str, Any]:
    for parameter in context.command.params:
        given = context.get_parameter_source(str(parameter.name)) is ParameterSource.COMMANDLINE
        if given and parameter.name not in _FOR_SAVED_RESULTS:
            raise InputError(
                f"Saved results are already scored, so {parameter.opts[0]} cannot apply. Leave it out."
            )
    stems_differ = len({path.stem for path in paths}) == len(paths)
    return {path.stem if stems_differ else str(path): te.load(path) for path in paths}
