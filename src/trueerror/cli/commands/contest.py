from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import click

from trueerror.cli.flags import READING, SHOWING, shared
from trueerror.cli.inputs import input_paths, read_table, refuse, single
from trueerror.cli.output import check_outputs, show
from trueerror.cli.scoring import class_list, parse_costs
from trueerror.errors import InputError
from trueerror.io.paths import real_path, user_path

if TYPE_CHECKING:
    from trueerror.io.table import Table


@click.group(short_help="Run a contest with a hidden final part, from one file.")
def contest() -> None:
    """Run a shared task, a class or a team's race. CONTEST is one file, which only the organiser should hold.

    \b
      trueerror contest create race.db solution.csv --metric f1 --limit 5
      trueerror contest submit race.db entry.csv --team blue
      trueerror contest board race.db
      trueerror contest close race.db --out board.html
    """


def _check_outputs(flags: dict[str, Any], *files: str) -> None:
    place = user_path(flags["contest"])
    if any(real_path(name) == real_path(place) for name in flags["out"]):
        raise InputError(
            f"--out {flags['contest']} is the contest, and would be overwritten. Choose another name."
        )
    check_outputs(flags, [place, *input_paths({"files": files})])


@contest.command(short_help="Make a contest from a solution file.")
@click.argument("contest")
@click.argument("solution", required=False)
@click.option(
    "--metric", metavar="NAME", required=True, help="The one metric that decides, such as f1 or chrf."
)
@shared(
    "truth",
    "ref",
    "id",
    truth="Column of true classes, numbers or reference texts.",
    ref="Instead of SOLUTION, a file of references, one on each line. Repeat it for more.",
    id="Column that identifies a row, here and in every entry.",
)
@click.option(
    "--hidden",
    metavar="SHARE|COL",
    default="0.5",
    show_default=True,
    help="Share of the rows kept for the final ranks, or a column that marks each row 'public' or 'hidden'.",
)
@click.option(
    "--limit",
    type=click.IntRange(1, 10**6),
    metavar="N",
    default=5,
    show_default=True,
    help="Entries for each team.",
)
@shared(
    "groups",
    "weight",
    "positive",
    "classes",
    "task",
    groups="Column of the independent unit, which stays in one part. With --ref, a file with an id on each line.",
    classes="Every class, where the solution lacks some.",
    task="The task, where the metric leaves a doubt.",
)
@shared("cost", "level", "seed", *READING, *SHOWING)
def create(**flags: Any) -> None:
    """Make the file CONTEST from SOLUTION, a table of ids and their truth.

    \b
      trueerror contest create race.db solution.csv --id id --truth y --metric f1 --hidden 0.5 --limit 5
      trueerror contest create race.db --ref ref.txt --groups docids.txt --metric chrf
    """
    from trueerror.contest import rounds as contests
    from trueerror.contest.solution import ContestSetup

    if (flags["solution"] is None) == (not flags["ref"]):
        raise InputError(
            "Give either SOLUTION, a table of ids and their truth, or files of references with --ref."
        )
    if flags["ref"]:
        _check_outputs(flags, *flags["ref"], *flags["groups"])
        table = _lines(flags, flags["ref"], flags["groups"])
        flags |= {"id": "line", "truth": "text", "groups": table.names[2:], "task": flags["task"] or "text"}
    else:
        _check_outputs(flags, flags["solution"])
        table = read_table(flags["solution"], flags)
    design = ContestSetup(
        metric=flags["metric"],
        limit=flags["limit"],
        hidden=_share_or_column(flags["hidden"]),
        y_true=flags["truth"],
        ids=flags["id"],
        groups=flags["groups"],
        sample_weight=flags["weight"],
        task=flags["task"],
        pos_label=flags["positive"],
        classes=class_list(flags["classes"]),
        costs=parse_costs(flags["cost"]),
        level=flags["level"],
        random_state=flags["seed"],
        lines=bool(flags["ref"]),
    )
    show(contests.create(flags["contest"], table, design), flags)


def _lines(flags: dict[str, Any], paths: Sequence[str], groups: Sequence[str] = ()) -> Table:
    """Files with one text on each line, as a table in which the lines' numbers are the ids."""
    import polars as pl

    from trueerror.data.arguments import as_table
    from trueerror.sources.lines import line_arguments

    for_tables = ("truth", "id", "weight", "pred", "score", *(name for name in READING if name != "encoding"))
    refuse(flags, for_tables, "files with one text on each line")
    found = line_arguments(paths[:1], paths, {"groups": groups}, flags["encoding"], many=False)
    texts = list(map(list, zip(*(column.values for column in found["y_true"]), strict=True)))
    units = [found["groups"]] if len(groups) == 1 else found.get("groups", [])
    columns = {"line": range(1, len(texts) + 1), "text": texts if paths[1:] else [text for (text,) in texts]}
    table = as_table(pl.DataFrame(columns | {f"group {i + 1}": unit.values for i, unit in enumerate(units)}))
    table.source = paths[0]
    return table


def _share_or_column(text: str) -> float | str:
    try:
        return float(text.removesuffix("%")) / (100 if text.endswith("%") else 1)
    except ValueError:
        return text


@contest.command(short_help="Check a team's entry, and add it.")
@click.argument("contest")
@click.argument("entry")
@click.option(
    "--team", metavar="NAME", required=True, help="Whose entry it is. Letter case makes no difference."
)
@shared("pred", "score", pred="Column of predictions or grades.  [default: the one beside the id]")
@click.option("--final", is_flag=True, help="Count this entry at the close.  [default: the one on the board]")
@shared(*READING, *SHOWING)
def submit(**flags: Any) -> None:
    """Join ENTRY to the solution by id, and add it. A bad entry is refused, and costs no attempt.

    The team's public score moves only if the entry is clearly better than its one on the board.

    \b
      trueerror contest submit race.db entry.csv --team blue
    """
    from trueerror.contest import rounds as contests

    _check_outputs(flags, flags["entry"])
    as_lines = contests.takes_lines(flags["contest"])
    try:
        table = _lines(flags, [flags["entry"]]) if as_lines else read_table(flags["entry"], flags)
    except InputError as error:
        raise InputError(f"The entry is refused, and costs no attempt. {error}") from None
    show(
        contests.submit(
            flags["contest"],
            flags["team"],
            table,
            single(flags, "pred"),
            flags["score"],
            final=flags["final"],
        ),
        flags,
    )


@contest.command(short_help="Show the public board or, once closed, the final one.")
@click.argument("contest")
@shared(*SHOWING)
def board(**flags: Any) -> None:
    """Show the public board or, once the contest is closed, the final ranks.

    \b
      trueerror contest board race.db --out board.html
    """
    from trueerror.contest import rounds as contests

    _check_outputs(flags)
    show(contests.board(flags["contest"]), flags)


@contest.command(short_help="Score the hidden part, and take no more entries.")
@click.argument("contest")
@shared(*SHOWING)
def close(**flags: Any) -> None:
    """Score each team on the hidden part, and give the ranks that it could hold. This cannot be undone.

    \b
      trueerror contest close race.db --out board.html
    """
    from trueerror.contest import rounds as contests

    _check_outputs(flags)
    show(contests.close(flags["contest"]), flags)
