"""The flags that say what to read, and their translation into the library's arguments."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import click

if TYPE_CHECKING:
    from trueerror.data.table import Table

Command = TypeVar("Command", bound=Callable[..., Any])


def _column(flag: str, text: str, *, multiple: bool = False) -> Any:
    return click.option(flag, metavar="COL", multiple=multiple, help=text)


_INPUT = [
    click.argument("files", nargs=-1, required=True),
    _column("--truth", "Column of true classes or numbers."),
    _column(
        "--pred", "Column of predicted classes or numbers. In compare, one for each model.", multiple=True
    ),
    _column(
        "--score",
        "Column of the positive class's scores, or a pattern such as 'p_*' for a column per class.",
        multiple=True,
    ),
    _column("--grade", "Column of marks already given: right or wrong, or a rating.", multiple=True),
    click.option(
        "--truth-file", metavar="FILE", help="File that holds the truth, when FILES hold only predictions."
    ),
    _column("--id", "Column that identifies a row. Files are joined on it."),
    _column(
        "--groups",
        "Column of the independent unit, such as the patient, when rows belong together.",
        multiple=True,
    ),
    _column("--by", "Column of slices to report on. Repeat it to cross several.", multiple=True),
    _column("--weight", "Column of sampling weights."),
    click.option("--positive", metavar="CLASS", help="The positive class.  [default: 1, true or yes]"),
    click.option("--classes", metavar="A,B,...", help="Every class, in the order of the score columns."),
    click.option(
        "--task", metavar="TASK", help="binary, multiclass, regression or graded.  [default: from the data]"
    ),
    click.option(
        "--threshold", type=float, help="Scores at or above it predict the positive class.  [default: 0.5]"
    ),
    click.option(
        "--missing",
        type=click.Choice(["error", "drop"]),
        default="error",
        show_default=True,
        help="What to do with rows that lack a value.",
    ),
]
_READING = [
    click.option(
        "--encoding", metavar="NAME", default="utf-8", show_default=True, help="Encoding of text files."
    ),
    click.option("--sheet", metavar="NAME", help="Sheet of a workbook, by name or by number from 1."),
    click.option(
        "--separator", metavar="CHAR", help="Character between cells, or 'tab'.  [default: detected]"
    ),
    click.option(
        "--header-row",
        type=click.IntRange(min=0),
        metavar="N",
        help="Line with the column names, or 0 to number the columns.  [default: detected]",
    ),
    click.option("--decimal", type=click.Choice([".", ","]), help="Decimal mark, where 1,234 is ambiguous."),
    click.option(
        "--totals",
        type=click.Choice(["drop", "keep"]),
        help="What to do with a last row that looks like totals.",
    ),
]
# Scoring reads no dates, so this goes only to the other commands.
_DATES = click.option(
    "--dates", type=click.Choice(["dmy", "mdy", "ymd"]), help="Order of dates, where 03/04/2025 is ambiguous."
)


def _decorated(command: Command, decorators: Sequence[Any]) -> Command:
    for decorator in reversed(decorators):
        command = decorator(command)
    return command


def input_options(command: Command) -> Command:
    """Add FILES, the flags that give columns their roles, and the reading flags."""
    return _decorated(command, [*_INPUT, *_READING])


def reading_options(command: Command) -> Command:
    """Add the flags that settle how a file is read."""
    return _decorated(command, [*_READING, _DATES])


def _reading(flags: dict[str, Any]) -> dict[str, Any]:
    names = ("encoding", "sheet", "separator", "header_row", "decimal", "dates", "totals")
    given = {name: flags[name] for name in names if flags.get(name) is not None}
    if given.get("separator") in ("tab", "\\t"):
        given["separator"] = "\t"
    return given


def read_table(path: str | Path, flags: dict[str, Any]) -> Table:
    """Read a file or a glob as the reading flags say."""
    from trueerror.data.read import read

    return read(path, **_reading(flags))


def input_paths(flags: dict[str, Any]) -> list[Path]:
    """Every file that the flags read."""
    from trueerror.data.files import STANDARD_INPUT, expand

    sources = [*flags.get("files", ()), *filter(None, [flags.get("truth_file")])]
    return [Path(path) for source in sources for path in expand(source) if path != STANDARD_INPUT]


def arguments(flags: dict[str, Any], *, many: bool) -> dict[str, Any]:
    """The keyword arguments for ``compare`` (with ``many``) or ``evaluate``."""
    import csv

    from trueerror.data.layouts import Names, gather
    from trueerror.data.options import Options

    names = Names(
        y_true=flags["truth"],
        outputs={"y_pred": flags["pred"], "y_score": flags["score"], "grades": flags["grade"]},
        ids=flags["id"],
        groups=flags["groups"],
        by=flags["by"],
        sample_weight=flags["weight"],
    )
    classes = flags["classes"]
    return gather(
        flags["files"],
        flags["truth_file"],
        names,
        Options(**_reading(flags)),
        many=many,
        in_parts=bool(flags.get("scheduler")),
    ) | {
        "task": flags["task"],
        "pos_label": flags["positive"],
        "classes": None
        if classes is None
        else next(csv.reader([" ".join(classes.splitlines())], skipinitialspace=True)),
        "threshold": flags["threshold"],
        "missing": flags["missing"],
    }
