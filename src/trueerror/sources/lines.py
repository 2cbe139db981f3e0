"""Files with one item on each line: predictions, references and document ids."""

from __future__ import annotations

import os
import re
import shlex
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from trueerror.errors import InputError
from trueerror.io import limits
from trueerror.io.arrays import as_column
from trueerror.io.column import Column
from trueerror.io.formats.files import STANDARD_INPUT, decoded, display_name, expand, load, not_text
from trueerror.io.location import File, Location, Where
from trueerror.io.table import Table, plain_name
from trueerror.results.digits import counted
from trueerror.results.finding import Finding
from trueerror.sources.line_parts import in_line_parts, lines_of
from trueerror.sources.submissions import model_names
from trueerror.tasks.text.columns import objects
from trueerror.wording import listed

_TABLE_NAME = re.compile(r"(?i)\.(?:csv|jsonl?|ndjson|parquet|xlsx|np[yz])(?:\.(?:gz|bz2|xz))?$")
# Such as ref2.txt, reference-b.txt and newstest.refB.de.
_REFERENCE_NAME = re.compile(r"(?:^|\.)(?i:ref(?:erence)?s?)(?![a-z]{2})")


def read_lines(path: str, encoding: str) -> list[str]:
    name = display_name(path)
    text = decoded(load(path), encoding, File(name))
    if "\0" in text[:200]:
        raise not_text(name, encoding, "it holds zero bytes")
    if not text:
        raise InputError(f"{name} is empty, so there is nothing to score.")
    if "\n" not in text.rstrip() and "\r" in text.strip():
        raise InputError(
            f"The lines of {name} end in a carriage return alone. Save it with LF or CRLF endings."
        )
    return lines_of(text)


def _where(path: str) -> Where:
    return lambda row: Location(File(display_name(path)), row + 1)


def _text_column(path: str, encoding: str, model: str | None = None) -> Column:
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
    given, reference_paths = expand(files), expand(references)
    label_paths = [path for named in others.values() for path in named]
    if [*given, *reference_paths, *label_paths].count(STANDARD_INPUT) > 1:
        raise InputError("Standard input can be read only once. Give the other texts as files.")
    paths = _models_among(given, reference_paths, label_paths, fewest=2 if many else 1)
    _check_models(paths, many)
    names = model_names(paths)
    findings = list(_about_files(given, paths, reference_paths))
    if (
        encoding == "utf-8"
        and not findings
        and (large := _in_parts(names, paths, reference_paths, others, many))
    ):
        return large
    truth = [_text_column(path, encoding) for path in reference_paths]
    predicted = {name: _text_column(path, encoding, name) for name, path in zip(names, paths, strict=True)}
    labels = {
        role: [label_column(path, encoding) for path in named] for role, named in others.items() if named
    }
    sources = [*reference_paths, *paths, *label_paths]
    columns = [*truth, *predicted.values(), *(column for found in labels.values() for column in found)]
    for path, column in zip(sources, columns, strict=True):
        _check_count(truth[0], display_name(path), column)
    return {
        "data": Table((), len(truth[0]), [].__getitem__, "the files", findings) if findings else None,
        "y_true": truth,
        "y_pred": predicted if many else predicted[names[0]],
        **{role: found[0] if len(found) == 1 else found for role, found in labels.items()},
    }


def _in_parts(
    models: list[str],
    paths: list[str],
    references: list[str],
    others: Mapping[str, Sequence[str]],
    many: bool,
) -> dict[str, Any] | None:
    """The same arguments as names in a table, where the files are large."""
    labels = {role: {Path(path).stem: path for path in named} for role, named in others.items() if named}
    texts = [*zip(models, paths, strict=True), *((path, path) for path in references)]
    columns = [*texts, *(pair for own in labels.values() for pair in own.items())]
    if len({plain_name(name) for name, _ in columns}) < len(columns) or any(
        _TABLE_NAME.search(p) for _, p in texts
    ):
        return None

    def whole() -> Table:
        read = [replace(label_column(path, "utf-8"), name=name) for name, path in columns]
        return Table([name for name, _ in columns], len(read[0]), read.__getitem__, "the files")

    if (table := in_line_parts(dict(columns), whole)) is None:
        return None
    named = {role: next(iter(own)) if len(own) == 1 else list(own) for role, own in labels.items()}
    return {"data": table, "y_true": references, "y_pred": models if many else models[0], **named}


def refuse_references_as_truth(files: Sequence[str], truth: str | None) -> None:
    if truth and "." in truth and os.path.isfile(truth) and _may_be_lines(files):  # noqa: PTH113 - never raises
        raise InputError(
            f"--truth names a column, but {truth} is a file. If each of its lines is a reference text, give it as "
            f"--ref {shlex.quote(truth)}. A table with the truth goes in --truth-file."
        )


def line_advice(error: InputError, files: Sequence[str]) -> InputError:
    """For files that failed as tables, with no column named."""
    if not _may_be_lines(files):
        return error
    return InputError(
        "If each line is a text to score, give the references with --ref FILE. Without it the files are read as "
        f"tables, and that failed: {error}"
    )


def _may_be_lines(files: Sequence[str]) -> bool:
    paths = list(map(Path, expand(files)))
    return all(p.is_file() and p.suffix.lower() != ".tsv" and not _TABLE_NAME.search(p.name) for p in paths)


def _among(paths: Sequence[str], others: Sequence[str]) -> list[str]:
    known = {Path(path).resolve() for path in others}
    return [path for path in paths if Path(path).resolve() in known]


def _models_among(paths: list[str], references: list[str], labels: list[str], fewest: int) -> list[str]:
    """A pattern such as ``*.txt`` also matches the references and the document ids.

    Where too few models would be left without them, the references were meant, as a check of the best score.
    """
    are_labels, are_references = _among(paths, labels), _among(paths, references)
    paths = [path for path in paths if path not in are_labels] or paths
    models = [path for path in paths if path not in are_references]
    return models if len(models) >= fewest else paths


def _about_files(given: list[str], models: list[str], references: list[str]) -> Iterator[Finding]:
    if left := [path for path in given if path not in models]:
        message = f"left {listed(left)} out of the models, as references or labels."
        yield Finding("skipped-files", "note", message)
    # The shell turns --ref ref*.txt into one reference and more models.
    named_so = [path for path in models if _REFERENCE_NAME.search(Path(path).name)]
    if suspects := dict.fromkeys([*_among(models, references), *named_so]):
        message = (
            f"scored {listed(suspects)} as predictions. A file of references takes a --ref of its own, and does "
            "not go among the models."
        )
        yield Finding("references-as-model", "warning", message)


def _check_models(paths: list[str], many: bool) -> None:
    if folders := [path for path in paths if Path(path).is_dir()]:
        raise InputError(f"{folders[0]} is a folder. With --ref, name each model's file of predictions.")
    if len(paths) > 1 and not many:
        raise InputError(
            f"evaluate scores one model, but {listed(paths)} were given. For several, use compare. "
            "Each file of references takes a --ref of its own."
        )
    if len(paths) < 2 and many:
        raise InputError(f"compare needs a file for each model, but there is only {paths[0]}. Use evaluate.")
    if len(paths) > limits.MODELS:
        raise InputError(f"There are {len(paths):,} files, and the limit is {limits.MODELS:,} models.")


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
