"""The flags that split and select share, and the folder that each writes."""

from __future__ import annotations

import re
from pathlib import Path
from typing import Any

from trueerror.cli.flags import SHOWING, shared
from trueerror.cli.output import check_outputs
from trueerror.errors import InputError
from trueerror.io.paths import real_path, user_path

protocol_flags = shared(
    *("target", "groups", "time", "drop", "sizes", "task", "missing", "seed", *SHOWING),
    task="binary, multiclass or regression.  [default: from the data]",
    missing="What to do with rows that lack their target, group or time.",
    out="The folder to write to or, with an extension such as .html, one more copy of the result.",
)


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
    return arguments | ({"missing": "drop"} if flags["missing"] == "drop" else {})


def take_folder(flags: dict[str, Any], inputs: list[Path]) -> Path | None:
    """Take the folder out of ``--out``, and check the files that are left there."""
    folders = [
        name
        for name in flags["out"]
        if not Path(name).suffix or name.endswith("/") or user_path(name).is_dir()
    ]
    if len(folders) > 1:
        raise InputError(f"--out names {len(folders)} folders. Give one; a result's file needs an extension.")
    flags["out"] = [name for name in flags["out"] if name not in folders]
    folder = user_path(folders[0]) if folders else None
    for path in map(user_path, flags["out"]):
        if folder is not None and not folder.exists() and real_path(path.parent) == real_path(folder):
            # The folder is made only once there is something to put in it.
            from trueerror.report.formats import writer

            writer(path)
        else:
            check_outputs(flags | {"out": [path]}, inputs)
    if folder is not None and folder.exists() and not folder.is_dir():
        raise InputError(f"--out {folder} is a file. Name a folder, or give the result's file an extension.")
    return folder


def usual_folder(inputs: list[Path], job: str, mark: str) -> Path:
    """Named after what it holds, so that another run never replaces it with something else."""
    return Path(f"{inputs[0].name.partition('.')[0] if inputs else 'input'}-{job}-{mark[:6]}")
