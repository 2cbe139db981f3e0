"""The flags that say what to read, and their translation into the library's arguments."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import click

from trueerror.errors import InputError

if TYPE_CHECKING:
    from trueerror.data.options import Options
    from trueerror.data.table import Table

Command = TypeVar("Command", bound=Callable[..., Any])


def _column(flag: str, text: str, *, multiple: bool = False) -> Any:
    return click.option(flag, metavar="COL", multiple=multiple, help=text)


_INPUT = [
    click.argument("files", nargs=-1, required=True),
    _column("--truth", "Column of true classes or numbers."),
    _column(
        "--pred",
        "Column of predicted classes, numbers or text. In compare, one for each model.",
        multiple=True,
    ),
    _column(
        "--score",
        "Column of the positive class's scores, or a pattern such as 'p_*' for a column per class.",
        multiple=True,
    ),
    _column(
        "--grade",
        "Column of marks already given: right or wrong, or a rating. In logs, the scorer or metric, or TASK:METRIC.",
        multiple=True,
    ),
    click.option(
        "--ref",
        metavar="FILE",
        multiple=True,
        help="File of reference texts, one on each line; with --pred, a column of them. Repeat it for more.",
    ),
    click.option(
        "--filter", metavar="NAME", multiple=True, help="Filter to score, in logs of lm-evaluation-harness."
    ),
    click.option(
        "--truth-file", metavar="FILE", help="File that holds the truth, when FILES hold only predictions."
    ),
    _column("--id", "Column that identifies a row. Files are joined on it."),
    _column(
        "--groups",
        "Column of the independent unit, such as the patient, when rows belong together. Or a file with "
        "an id on each line, or a field of the items in logs.",
        multiple=True,
    ),
    _column("--by", "Column of slices to report on. Repeat it to cross several.", multiple=True),
    _column("--weight", "Column of sampling weights. With logs, 'items' counts items and not tasks equally."),
    click.option("--positive", metavar="CLASS", help="The positive class.  [default: 1, true or yes]"),
    click.option("--classes", metavar="A,B,...", help="Every class, in the order of the score columns."),
    click.option(
        "--task",
        metavar="TASK",
        help="binary, multiclass, regression, text or graded.  [default: from the data]",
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
    sources += flags["ref"] if _are_lines(flags) else ()
    paths = [Path(path) for source in sources for path in expand(source) if path != STANDARD_INPUT]
    if folders := [path for path in paths if path.is_dir()]:
        from trueerror.data.logs.find import logs_in

        paths += logs_in(folders)
    either = [name for names in _files_or_columns(flags).values() for name in names]
    return paths + [Path(name) for name in either if os.path.isfile(name)]  # noqa: PTH113 - never raises


def _are_lines(flags: dict[str, Any]) -> bool:
    return bool(flags.get("ref")) and not flags["pred"]


def _files_or_columns(flags: dict[str, Any]) -> dict[str, list[str]]:
    """What each of these arguments is given. Beside files of lines, those are files too."""
    given = {"groups": "groups", "by": "by", "ids": "id", "sample_weight": "weight"}
    values = {argument: flags.get(flag) or () for argument, flag in given.items()}
    return {
        argument: [value] if isinstance(value, str) else list(value) for argument, value in values.items()
    }


def arguments(flags: dict[str, Any], *, many: bool) -> dict[str, Any]:
    """The keyword arguments for ``compare`` (with ``many``) or ``evaluate``."""
    import csv

    if flags["ref"]:
        _refuse(flags, ("truth", "score", "grade"), "--ref, which scores text")
        if flags["task"] not in (None, "text"):
            raise InputError(f"--ref scores text, but --task is {flags['task']!r}. Leave one of them out.")
    classes = flags["classes"]
    return {
        "task": "text" if flags["ref"] else flags["task"],
        "pos_label": flags["positive"],
        "classes": None
        if classes is None
        else next(csv.reader([" ".join(classes.splitlines())], skipinitialspace=True)),
        "threshold": flags["threshold"],
        "missing": flags["missing"],
    } | _data_arguments(flags, many)


def _data_arguments(flags: dict[str, Any], many: bool) -> dict[str, Any]:
    from trueerror.data.lines import line_advice, line_arguments, refuse_references_as_truth
    from trueerror.data.logs.find import holds_logs
    from trueerror.data.options import Options

    files, options = flags["files"], Options(**_reading(flags))
    if not any(flags[name] for name in ("truth", "pred", "score", "ref")) and holds_logs(files):
        from trueerror.data.logs.arguments import log_arguments

        _refuse(flags, ("truth_file", *options.given()), "logs")
        named = {argument: names or None for argument, names in _files_or_columns(flags).items()}
        chosen = {"grades": flags["grade"], "task": flags["task"], "metrics": flags.get("metric")}
        return log_arguments(files, many=many, filters=flags["filter"], **chosen, **named)
    _refuse(flags, ("filter",), "anything but the logs of lm-evaluation-harness")
    if _are_lines(flags):
        _refuse(flags, ("truth_file", *options.given() - {"encoding"}), "files with one text on each line")
        return line_arguments(files, flags["ref"], _files_or_columns(flags), options.encoding, many=many)
    refuse_references_as_truth(files, flags["truth"])
    try:
        return _table_arguments(flags, options, many)
    except InputError as error:
        if any(flags[name] for name in ("truth", "pred", "score", "grade")):
            raise
        raise line_advice(error, files) from None


def _table_arguments(flags: dict[str, Any], options: Options, many: bool) -> dict[str, Any]:
    from trueerror.data.layouts import Names, gather

    names = Names(
        y_true=flags["truth"],
        outputs={"y_pred": flags["pred"], "y_score": flags["score"], "grades": flags["grade"]},
        ids=flags["id"],
        groups=flags["groups"],
        by=flags["by"],
        sample_weight=flags["weight"],
        references=flags["ref"],
    )
    return gather(
        flags["files"], flags["truth_file"], names, options, many=many, in_parts=bool(flags.get("scheduler"))
    )


def _refuse(flags: dict[str, Any], names: Sequence[str], what: str) -> None:
    for name in names:
        if flags[name] not in (None, ()):
            raise InputError(f"--{name.replace('_', '-')} does not go with {what}. Leave it out.")
