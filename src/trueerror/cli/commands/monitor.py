from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import trueerror as te
from trueerror.cli.flags import DESIGN, OUTPUTS, READING, SCORING, SHOWING, TASK, shared
from trueerror.cli.inputs import input_paths, read_table, single
from trueerror.cli.output import check_outputs, show
from trueerror.cli.scoring import class_list, scoring_arguments

if TYPE_CHECKING:
    from trueerror.io.table import Table

ALARM = 1


@click.command(short_help="Watch a model in use, and sound an alarm when it gets worse.")
@click.argument("files", nargs=-1, required=True)
@click.option(
    "--against", metavar="FILE", required=True, help="The model's test result, saved with --out test.json."
)
@click.option(
    "--window", default="200", metavar="SIZE", show_default=True, help="Rows, or with --time a duration: 7d."
)
@shared("time", time="Column of when each prediction was made.  [default: the rows' order]")
@click.option(
    "--horizon",
    type=int,
    default=100,
    show_default=True,
    help="Windows over which false alarms are held to 5%.",
)
@shared(
    *OUTPUTS,
    "confidence",
    "score_labels",
    "ignore",
    *DESIGN,
    *TASK,
    *SCORING,
    truth_file="File of the labels that have come so far, joined to the log by --id.",
    positive="The positive class.  [default: the test's]",
    threshold="Scores at or above it predict the positive class.  [default: the test's]",
    metric="Metric. Repeat it for more; only the first can sound the alarm.  [default: the test's]",
)
@shared(*READING, "dates", *SHOWING)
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
    log = read_table(flags["files"], flags)
    result = te.monitor(
        flags["truth"],
        single(flags, "pred"),
        y_score=flags["score"][0] if len(flags["score"]) == 1 else list(flags["score"]) or None,
        grades=single(flags, "grade"),
        confidence=single(flags, "confidence"),
        score_labels=single(flags, "score_labels"),
        ignore=[value for text in flags["ignore"] for value in class_list(text) or [""]] or None,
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
        **scoring_arguments(flags),
    )
    show(result, flags)
    context.exit(ALARM if result.alarm else 0)


def _labels(flags: dict[str, Any]) -> Table | None:
    from trueerror.monitoring.labels import labels_so_far

    path = flags["truth_file"]
    return None if path is None else labels_so_far(lambda: read_table(path, flags))
