from __future__ import annotations

from dataclasses import replace
from pathlib import Path
from typing import Any

import click

import trueerror as te
from trueerror.cli.flags import READING, shared
from trueerror.cli.inputs import input_paths, read_table
from trueerror.cli.output import check_outputs, echo, show
from trueerror.cli.protocol import protocol_arguments, protocol_flags, take_folder, usual_folder
from trueerror.errors import InputError
from trueerror.io.paths import user_path
from trueerror.wording import spelled

LEAK_FOUND = 1


@click.command(short_help="Split a table without leaks, or check a split.")
@click.argument("files", nargs=-1, required=True)
@protocol_flags
@click.option("--no-stratify", is_flag=True, help="Deal the rows without regard to their classes.")
@click.option(
    "--check", is_flag=True, help="Write nothing: check TRAIN [VALIDATION] TEST, or a split.json, for leaks."
)
@shared(*READING, "dates")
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
    from trueerror.models.splitting.manifest import MANIFEST, part_files
    from trueerror.report.formats import as_file

    table = read_table(flags["files"][0], flags)
    stratify, seed = not flags["no_stratify"], flags["seed"]
    parts = te.split(
        table, target=flags["target"], stratify=stratify, random_state=seed, **protocol_arguments(flags)
    )
    folder = folder or usual_folder(inputs, "split", parts.fingerprint)
    parts, files = part_files(parts, table, flags["drop"], folder, inputs)
    parts = replace(parts, settings=parts.settings | {"source": table.source, "drop": list(flags["drop"])})
    show(parts, flags, lambda: [*files, as_file(parts, folder / MANIFEST)], folder)
    echo(f"Wrote the parts and {MANIFEST} to {click.format_filename(folder)}", err=True)
    return 0


def _check(flags: dict[str, Any], folder: Path | None) -> Any:
    files, arguments = flags["files"], protocol_arguments(flags)
    unused = ["sizes", "no_stratify", "seed", *(["missing"] if "missing" in arguments else [])]
    if len(files) == 1:
        unused += ["target", "groups", "time", "drop", "task"]
    if stray := next((name for name in unused if flags[name]), "out FOLDER" if folder else None):
        raise InputError(f"{spelled(stray)} has no use in this check. Leave it out.")
    if len(files) == 1:
        from trueerror.models.splitting.manifest import MANIFEST, files_of, verify

        path = user_path(files[0])
        if not path.is_dir() and path.suffix.lower() != ".json":
            raise InputError(f"--check takes the training and the test file, or the {MANIFEST} of a split.")
        manifest = path / MANIFEST if path.is_dir() else path
        check_outputs(flags, files_of(manifest))
        return verify(manifest)
    if len(files) > 3:
        raise InputError(f"--check takes TRAIN [VALIDATION] TEST, but there are {len(files)} files.")
    train, *middle, test = (read_table(file, flags) for file in files)
    return te.check_split(
        train, test, validation=middle[0] if middle else None, target=flags["target"], **arguments
    )
