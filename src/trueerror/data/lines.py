"""Files with one item on each line: predictions, references and document ids."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from trueerror.data import limits
from trueerror.data.arrays import as_column
from trueerror.data.column import Column
from trueerror.data.files import STANDARD_INPUT, decoded, display_name, expand, load, not_text
from trueerror.data.submissions import model_names
from trueerror.data.texts import objects
from trueerror.errors import InputError, listed
from trueerror.results.digits import counted

_TABLE_NAME = re.compile(r"(?i)\.(?:csv|jsonl?|ndjson|parquet|xlsx)(?:\.(?:gz|bz2|xz))?$")


def read_lines(path: str, encoding: str) -> list[str]:
    """Only a line feed ends a line. Cutting at U+2028, U+0085 or a lone CR would misalign the items."""
    name = display_name(path)
    text = decoded(load(path), encoding, name)
    if "\0" in text[:200]:
        raise not_text(name, encoding, "it holds zero bytes")
    if not text:
        raise InputError(f"{name} is empty, so there is nothing to score.")
    if "\n" not in text.rstrip() and "\r" in text.strip():
        raise InputError(
            f"The lines of {name} end in a carriage return alone. Save it with LF or CRLF endings."
        )
    lines = text.removesuffix("\n").split("\n")
    return [line.rstrip("\r") for line in lines] if "\r" in text else lines


def _where(path: str) -> Callable[[int], str]:
    return lambda row: f"line {row + 1} of {display_name(path)}"


def text_column(path: str, encoding: str, model: str | None = None) -> Column:
    if _TABLE_NAME.search(path):
        raise InputError(
            f"{path} is a table, but would be read as one text on each line. Name its columns instead, with "
            "--pred COL and --ref COL."
        )
    return Column(display_name(path), objects(read_lines(path, encoding)), False, _where(path), model=model)


def label_column(path: str, encoding: str) -> Column:
    """Ids, slices or weights, named after their file."""
    column = as_column(read_lines(path, encoding), display_name(path), Path(path).stem)
    column.where = _where(path)
    return column


def line_arguments(
    files: Sequence[str],
    references: Sequence[str],
    others: Mapping[str, Sequence[str]],
    encoding: str,
    *,
    many: bool,
) -> dict[str, Any]:
    """The data arguments for ``compare`` (with ``many``) or ``evaluate``. ``others`` has files by argument."""
    paths, reference_paths = expand(files), expand(references)
    _check_paths(paths, [*reference_paths, *(path for named in others.values() for path in named)], many)
    _refuse_labels_as_models(paths, [path for named in others.values() for path in named])
    names = model_names(paths)
    truth = [text_column(path, encoding) for path in reference_paths]
    predicted = {name: text_column(path, encoding, name) for name, path in zip(names, paths, strict=True)}
    labels = {
        role: [label_column(path, encoding) for path in named] for role, named in others.items() if named
    }
    sources = [*reference_paths, *paths, *(path for named in others.values() for path in named)]
    columns = [*truth, *predicted.values(), *(column for found in labels.values() for column in found)]
    for path, column in zip(sources, columns, strict=True):
        _check_count(truth[0], display_name(path), column)
    return {
        "y_true": truth,
        "y_pred": predicted if many else predicted[names[0]],
        **{role: found[0] if len(found) == 1 else found for role, found in labels.items()},
    }


def _check_paths(paths: list[str], others: list[str], many: bool) -> None:
    if [*paths, *others].count(STANDARD_INPUT) > 1:
        raise InputError("Standard input can be read only once. Give the other texts as files.")
    if folders := [path for path in paths if Path(path).is_dir()]:
        raise InputError(f"{folders[0]} is a folder. With --ref, name each model's file of predictions.")
    if len(paths) > 1 and not many:
        raise InputError(
            f"evaluate scores one model, but {listed(paths)} were given. For several, use compare."
        )
    if len(paths) < 2 and many:
        raise InputError(f"compare needs a file for each model, but there is only {paths[0]}. Use evaluate.")
    if len(paths) > limits.MODELS:
        raise InputError(f"There are {len(paths):,} files, and the limit is {limits.MODELS:,} models.")


def _refuse_labels_as_models(paths: list[str], labels: list[str]) -> None:
    """A pattern such as ``*.txt`` also matches the file of document ids."""
    known = {Path(path).resolve() for path in labels}
    if both := [path for path in paths if Path(path).resolve() in known]:
        raise InputError(
            f"{both[0]} labels the items, but is also among the files of predictions. Name only the models' "
            "files, and not the references or ids."
        )


def _check_count(references: Column, name: str, column: Column) -> None:
    if len(column) == len(references):
        return
    shorter, longer = sorted((references, column), key=len)
    surplus = longer.values[len(shorter) :]
    cause = (
        "Look for a missing line, or a line break inside an item."
        if any(str(line).strip() for line in surplus)
        else "The longer one ends in blank lines: remove them, unless they are items."
    )
    raise InputError(
        f"{name} has {counted(len(column), 'line')}, but {references.name} has {len(references):,}. "
        f"Every file needs one line for each item, in the same order. {cause}"
    )
