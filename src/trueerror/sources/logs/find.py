"""Find the logs among some paths, read them, and account for every other file."""

from __future__ import annotations

import json
import os
import struct
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from trueerror.errors import InputError
from trueerror.io.formats.files import STANDARD_INPUT, expand
from trueerror.results.digits import counted
from trueerror.results.finding import Finding
from trueerror.sources.logs import harness, inspect_ai
from trueerror.sources.logs.run import Run
from trueerror.wording import listed

# What a file that only looks like a log raises when its parts are not where, or what, they should be.
_MALFORMED = (
    *(ValueError, LookupError, TypeError, AttributeError, RecursionError, RuntimeError, EOFError, OSError),
    *(zipfile.BadZipFile, zlib.error, struct.error),
)


def _inside(path: Path) -> Iterator[Path]:
    """The file itself, or a folder's files at any depth, apart from hidden ones."""
    if path.is_file():
        yield path
    seen: set[Path] = set()
    for folder, folders, names in os.walk(path, followlinks=True):
        # A link may lead back to a folder above it.
        if (real := Path(folder).resolve()) in seen:
            folders.clear()
            continue
        seen.add(real)
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        files = (Path(folder, name) for name in sorted(names) if not name.startswith("."))
        yield from filter(Path.is_file, files)


def _is_log(path: Path) -> bool:
    try:
        return inspect_ai.is_log(path) or harness.is_samples(path)
    except OSError:
        return False


def _paths(source: Any) -> list[Path]:
    return [Path(path) for path in expand(source) if path != STANDARD_INPUT]


def logs_in(folders: Sequence[Path]) -> Iterator[Path]:
    return (file for path in folders for file in _inside(path) if _is_log(file) or harness.is_results(file))


def _files(source: Any) -> Iterator[tuple[Path, Path | None]]:
    """Each file once, with the folder that the user gave for it. The innermost counts, where one holds another."""
    found: dict[Path, tuple[Path, Path | None]] = {}
    for path in _paths(source):
        for file in (*_inside(path), *harness.samples_beside(path)):
            earlier = found.get(file.resolve())
            if earlier is None or (earlier[1] is not None and earlier[1].resolve() in path.resolve().parents):
                found[file.resolve()] = file, path if path.is_dir() else None
    return iter(found.values())


def holds_logs(source: Any) -> bool:
    """Whether ``data=`` is a path, a glob or a list of them, with a log in it."""
    sources = source if isinstance(source, list | tuple) else [source]
    if not sources or not all(isinstance(item, str | os.PathLike) for item in sources):
        return False
    return any(logs_in(_paths(source)))


def read_runs(source: Any, fields: Sequence[str], findings: list[Finding]) -> tuple[list[Run], list[str]]:
    """The runs, and what is wrong with each log that cannot be read.

    A log that was named must be readable. One that was only found in a folder is skipped.
    """
    named, runs, others, broken = _paths(source), [], [], []
    if absent := [path for path in named if not path.exists()]:
        raise InputError(f"There is no file or folder {str(absent[0])!r}.")
    for path, folder in _files(source):
        try:
            if _is_log(path):
                runs.append(replace(_read(path, fields), folder=folder))
            elif _is_cut_short(path):
                raise InputError(
                    f"{path} is a damaged or unfinished log. Copy it again, or run the task again."
                )
            elif not harness.is_results(path):
                others.append(path)
            elif not harness.samples_beside(path):
                raise InputError(
                    f"{path} has totals but no samples beside it. Run lm-eval with --log_samples."
                )
            else:
                findings += harness.tasks_without_samples(path)
        except InputError as error:
            if path in named:
                raise
            broken.append(error)
    if not runs:
        raise broken[0] if broken else InputError(f"There are no logs in {listed(named)}.")
    findings += (Finding("skipped-files", "warning", f"skipped a log. {error}") for error in broken)
    if others:
        names = listed((path.name for path in others), 20)
        message = f"skipped {counted(len(others), 'file')} of no known kind of log: {names}."
        findings.append(Finding("skipped-files", "note", message))
    return runs, [str(error) for error in broken]


def _is_cut_short(path: Path) -> bool:
    """A log of which too little is left to know it by its content."""
    if harness.is_named_as_samples(path):
        return True
    if path.suffix.lower() != ".json" or harness.is_results(path):
        return False
    try:
        with path.open("rb") as file:
            start = file.read(1 << 16)
        # Anything longer would have shown itself to be a log.
        if len(start) < 1 << 16:
            json.loads(start)
    except OSError:
        return True
    except (ValueError, RecursionError):
        return inspect_ai.may_open_log(path, start)
    return False


def _read(path: Path, fields: Sequence[str]) -> Run:
    try:
        return (
            harness.read_samples(path, fields)
            if path.suffix.lower() == ".jsonl"
            else inspect_ai.read_log(path, fields)
        )
    except InputError:
        raise
    except _MALFORMED as error:
        raise InputError(
            f"{path} is a damaged or unfinished log ({type(error).__name__}: {str(error)[:120]}). "
            "Copy it again, or run the task again."
        ) from error
