from __future__ import annotations

import csv
import io
import json
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from trueerror.cli.flags import READING, shared
from trueerror.cli.inputs import input_paths, read_table, refuse
from trueerror.cli.output import echo
from trueerror.errors import InputError
from trueerror.io.paths import user_path

if TYPE_CHECKING:
    from trueerror.sources.to_label import Sheet

_SEPARATORS = {".csv": ",", ".tsv": "\t"}


@click.command(short_help="Draw the items for people to mark.")
@click.argument("files", nargs=-1, required=True)
@click.option(
    "--size", type=click.IntRange(min=1), required=True, metavar="N", help="How many items to draw."
)
@click.option("--out", metavar="PATH", help="The .csv, .tsv or .jsonl file to write.  [default: print CSV]")
@shared(
    *("grade", "filter", "id", "seed", *READING),
    grade="Column of the judge's marks, which is left out. Repeat it for each model. In logs, the scorer.",
    seed={
        "type": click.IntRange(min=0),
        "help": "Seed of the draw. With one seed, a larger sample starts alike.",
    },
)
def sample(**flags: Any) -> None:
    """Draw items at random, with empty columns for people's marks. --human then reads the file.

    FILES is a table, or logs of lm-evaluation-harness or Inspect.

    \b
      trueerror sample answers.csv --grade judge --size 100 --out to_label.csv
      trueerror evaluate answers.csv --grade judge --human to_label.csv
    """
    from trueerror.io.writing import write_all

    out = None if flags["out"] is None else user_path(flags["out"])
    if out is not None:
        _check_out(out, input_paths({"files": flags["files"]}))
    sheet = _drawn(flags)
    if out is None:
        echo(_written(sheet, ".csv").removesuffix("\n"))
        return
    write_all([(out, _written(sheet, out.suffix.lower()).encode())])
    echo(
        f"Drew {flags['size']:,} of {sheet.items:,} items at random, and wrote them to {click.format_filename(out)}.\n"
        f"Fill in {', '.join(sheet.to_fill)} for every one, then score with --human {click.format_filename(out)}."
    )


def _drawn(flags: dict[str, Any]) -> Sheet:
    from trueerror.sources import to_label
    from trueerror.sources.logs.arguments import log_arguments
    from trueerror.sources.logs.find import holds_logs

    files, size, seed = flags["files"], flags["size"], flags["seed"]
    if holds_logs(files):
        refuse(flags, ("id", *(name for name in READING if name != "encoding")), "logs")
        logs = log_arguments(files, many=None, grades=flags["grade"], filters=flags["filter"])["data"]
        for finding in (finding for finding in logs.findings if finding.severity == "warning"):
            echo(f"Warning: {finding.message}", err=True)
        return to_label.from_logs(logs, size, seed)
    refuse(flags, ("filter",), "anything but the logs of lm-evaluation-harness")
    if len(files) > 1:
        raise InputError("sample takes one table. Quote a pattern for a table in several files.")
    return to_label.from_table(read_table(files[0], flags), size, seed, flags["grade"], flags["id"])


def _check_out(out: Path, inputs: list[Path]) -> None:
    from trueerror.io.formats.read import read
    from trueerror.tasks.graded.human import HUMAN

    if out.suffix.lower() not in (*_SEPARATORS, ".jsonl"):
        raise InputError(f"Cannot write {out}. Give --out the extension .csv, .tsv or .jsonl.")
    if not out.is_file() or not out.stat().st_size:
        return
    if any(out.samefile(source) for source in inputs if source.exists()):
        raise InputError(f"--out {out} is one of the inputs, and would be overwritten. Choose another name.")
    with suppress(InputError):
        earlier = read(out)
        marks = [earlier.column(name).text() for name in earlier.names if name.startswith(HUMAN)]
        if marks and not any((column.fill_null("") != "").any() for column in marks):
            return
    raise InputError(f"--out {out} exists, and may hold people's marks. Choose another name, or remove it.")


def _written(sheet: Sheet, extension: str) -> str:
    from trueerror.report.spreadsheet import as_plain_text

    names, rows = (
        [name for name, _ in sheet.columns],
        zip(*(cells for _, cells in sheet.columns), strict=True),
    )
    if extension == ".jsonl":
        return "".join(json.dumps(dict(zip(names, row, strict=True)), default=str) + "\n" for row in rows)
    text = io.StringIO()
    csv.writer(text, delimiter=_SEPARATORS[extension], lineterminator="\n").writerows(
        [None if cell is None else as_plain_text(str(cell)) for cell in row] for row in (names, *rows)
    )
    # Without the mark, Excel reads UTF-8 as the local code page.
    return "\ufeff" * (not text.getvalue().isascii()) + text.getvalue()
