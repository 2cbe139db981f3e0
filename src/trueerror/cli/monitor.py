from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import trueerror as te
from trueerror.cli.inputs import input_options, input_paths, read_table, reading_options
from trueerror.cli.output import check_outputs, output_options, show
from trueerror.cli.scoring import scoring_arguments, scoring_options
from trueerror.errors import InputError

if TYPE_CHECKING:
    from trueerror.data.table import Table

ALARM = 1

_AS_IN_EVALUATE = (
    "files", "truth", "pred", "score", "grade", "truth_file", "id", "groups", "by", "weight", "positive", "classes",
    "task", "threshold", "missing", "metric", "cost", "level", "method", "seed",
)  # fmt: skip


def _evaluate_parameters() -> list[click.Parameter]:
    """Those that mean the same for a log, which is no test set and so has no ledger."""
    every = click.command("evaluate")(input_options(scoring_options(lambda: None))).params
    return [parameter for parameter in every if parameter.name in _AS_IN_EVALUATE]


@click.command(
    short_help="Watch a model in use, and sound an alarm when it gets worse.", params=_evaluate_parameters()
)
@click.option(
    "--against", metavar="FILE", required=True, help="The model's test result, saved with --out test.json."
)
@click.option(
    "--window", default="200", metavar="SIZE", show_default=True, help="Rows, or with --time a duration: 7d."
)
@click.option(
    "--time", metavar="COL", help="Column of when each prediction was made.  [default: the rows' order]"
)
@click.option(
    "--horizon",
    type=int,
    default=100,
    show_default=True,
    help="Windows over which false alarms are held to 5%.",
)
@reading_options
@output_options
@click.pass_context
def monitor(context: click.Context, /, **flags: Any) -> None:
    """Score a log of predictions window by window, and exit with 1 if the model is worse than on its test set.

    Labels are in the log, where some may be empty, or come later in --truth-file. The metric, the positive class,
    the threshold and the costs are the test's unless given.

    \b
      trueerror monitor log.csv --truth y --pred p --window 200 --against test.json
      trueerror monitor log.csv --truth-file labels.csv --id id --pred p --time day --window 7d --against test.json
    """
    check_outputs(flags, [*input_paths(flags), Path(flags["against"])])
    scoring = scoring_arguments(flags | {"ledger": None})
    scoring.pop("ledger")
    log = read_table(flags["files"], flags)
    result = te.monitor(
        flags["truth"],
        _single(flags, "pred"),
        y_score=flags["score"][0] if len(flags["score"]) == 1 else list(flags["score"]) or None,
        grades=_single(flags, "grade"),
        data=log,
        labels=_labels(flags),
        ids=flags["id"],
        groups=[log.column(name) for name in flags["groups"]] or None,
        by=[log.column(name) for name in flags["by"]] or None,
        sample_weight=flags["weight"],
        pos_label=flags["positive"],
        classes=class_list(flags["classes"]),
        **{
            name: flags[name]
            for name in ("against", "window", "time", "horizon", "task", "threshold", "missing")
        },
        **scoring,
    )
    show(result, flags)
    context.exit(ALARM if result.alarm else 0)


def class_list(text: str | None) -> list[str] | None:
    import csv

    return None if text is None else next(csv.reader([" ".join(text.splitlines())], skipinitialspace=True))


def _single(flags: dict[str, Any], name: str) -> str | None:
    if len(flags[name]) > 1:
        raise InputError(
            f"--{name} is given {len(flags[name])} times, but monitor watches one model. Give it once."
        )
    return next(iter(flags[name]), None)


def _labels(flags: dict[str, Any]) -> Table | None:
    from trueerror.tracking.labels import labels_so_far

    path = flags["truth_file"]
    return None if path is None else labels_so_far(lambda: read_table(path, flags))
