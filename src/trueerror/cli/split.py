from __future__ import annotations

import re
from dataclasses import replace
from pathlib import Path
from typing import Any

import click

import trueerror as te
from trueerror.cli.inputs import Command, input_paths, read_table, reading_options
from trueerror.cli.output import check_outputs, show
from trueerror.cli.scoring import seed_option
from trueerror.errors import InputError

LEAK_FOUND = 1

_PROTOCOL = [
    click.option("--target", metavar="COL", help="Column to predict."),
    click.option(
        "--groups", metavar="COL", multiple=True, help="Column of the independent unit, such as the patient."
    ),
    click.option(
        "--time", metavar="COL", help="Column of dates or numbers. The earliest rows train, the latest test."
    ),
    click.option(
        "--drop", metavar="COL", multiple=True, help="Column to leave out, or a pattern. Repeat it for more."
    ),
    click.option(
        "--sizes", metavar="A,B,C", help="Shares of train, validation and test, or two.  [default: 60,20,20]"
    ),
    click.option(
        "--task", metavar="TASK", help="binary, multiclass or regression.  [default: from the data]"
    ),
    click.option(
        "--missing",
        type=click.Choice(["error", "drop"]),
        help="What to do with rows that lack their target, group or time.  [default: error]",
    ),
    seed_option,
    click.option("--json", "as_json", is_flag=True, help="Print JSON instead of the report."),
    click.option(
        "--out",
        metavar="PATH",
        multiple=True,
        help="The folder to write to or, with an extension such as .html, one more copy of the result.",
    ),
]


def protocol_options(command: Command) -> Command:
    """Add the flags that split and select share."""
    for decorator in reversed(_PROTOCOL):
        command = decorator(command)
    return command


def protocol_arguments(flags: dict[str, Any]) -> dict[str, Any]:
    groups = list(flags["groups"])
    arguments = {
        "groups": groups or None,
        "time": flags["time"],
        "drop": flags["drop"],
        "task": flags["task"],
    }
    if flags["sizes"] is not None:
        try:
            arguments["sizes"] = [
                float(share) for share in re.split(r"[,/:\s]+", flags["sizes"].replace("%", "").strip())
            ]
        except ValueError:
            raise InputError(
                f"Cannot read --sizes {flags['sizes']!r}. Write it as 60,20,20 or 80,20."
            ) from None
    return arguments | ({"missing": flags["missing"]} if flags["missing"] else {})


def take_folder(flags: dict[str, Any], inputs: list[Path]) -> Path | None:
    """Take the folder out of ``--out``, and check the files that are left there."""
    folders = [
        name for name in flags["out"] if not Path(name).suffix or name.endswith("/") or Path(name).is_dir()
    ]
    if len(folders) > 1:
        raise InputError(f"--out names {len(folders)} folders. Give one; a result's file needs an extension.")
    flags["out"] = [name for name in flags["out"] if name not in folders]
    check_outputs(flags, inputs)
    folder = Path(folders[0]).expanduser() if folders else None
    if folder is not None and folder.exists() and not folder.is_dir():
        raise InputError(f"--out {folder} is a file. Name a folder, or give the result's file an extension.")
    return folder


def usual_folder(inputs: list[Path], job: str, mark: str) -> Path:
    """Named after what it holds, so that another run never replaces it with something else."""
    return Path(f"{inputs[0].name.partition('.')[0] if inputs else 'input'}-{job}-{mark[:6]}")


@click.command(short_help="Split a table without leaks, or check a split.")
@click.argument("files", nargs=-1, required=True)
@protocol_options
@click.option("--no-stratify", is_flag=True, help="Deal the rows without regard to their classes.")
@click.option(
    "--check", is_flag=True, help="Write nothing: check TRAIN [VALIDATION] TEST, or a split.json, for leaks."
)
@reading_options
def split(**flags: Any) -> int:
    """Split a table into train, validation and test files, with a manifest, and look for leaks.

    \b
      trueerror split visits.csv --target sick --groups patient --out parts
      trueerror split --check parts/split.json
      trueerror split --check train.csv test.csv --target sick --groups patient

    With --check, the exit code is 1 if there is a leak.
    """
    inputs = input_paths(flags)
    folder = take_folder(flags, inputs)
    if flags["check"]:
        result = _check(flags, folder)
        show(result, flags)
        return 0 if result.passed else LEAK_FOUND
    if len(flags["files"]) > 1:
        raise InputError(
            "split takes one table. Quote a pattern for a table in several files, or add --check."
        )
    from trueerror.models.manifest import MANIFEST, write_parts

    table = read_table(flags["files"][0], flags)
    stratify, seed = not flags["no_stratify"], flags["seed"]
    parts = te.split(
        table, target=flags["target"], stratify=stratify, random_state=seed, **protocol_arguments(flags)
    )
    folder = folder or usual_folder(inputs, "split", parts.fingerprint)
    parts = write_parts(parts, table, flags["drop"], folder, inputs)
    parts = replace(parts, settings=parts.settings | {"source": table.source, "drop": list(flags["drop"])})
    parts.save(folder / MANIFEST)
    show(parts, flags)
    click.echo(f"Wrote the parts and {MANIFEST} to {click.format_filename(folder)}", err=True)
    return 0


def _check(flags: dict[str, Any], folder: Path | None) -> Any:
    files, arguments = flags["files"], protocol_arguments(flags)
    unused = ["sizes", "missing", "no_stratify", "seed"]
    if len(files) == 1:
        unused += ["target", "groups", "time", "drop", "task"]
    if stray := next((name for name in unused if flags[name]), "out FOLDER" if folder else None):
        raise InputError(f"--{stray.replace('_', '-')} has no use in this check. Leave it out.")
    if len(files) == 1:
        from trueerror.models.manifest import MANIFEST, verify

        path = Path(files[0]).expanduser()
        if not path.is_dir() and path.suffix.lower() != ".json":
            raise InputError(f"--check takes the training and the test file, or the {MANIFEST} of a split.")
        return verify(path / MANIFEST if path.is_dir() else path)
    if len(files) > 3:
        raise InputError(f"--check takes TRAIN [VALIDATION] TEST, but there are {len(files)} files.")
    train, *middle, test = (read_table(file, flags) for file in files)
    return te.check_split(
        train, test, validation=middle[0] if middle else None, target=flags["target"], **arguments
    )
