"""A split as files: its parts with their cells as they were, and a manifest that vouches for them."""

from __future__ import annotations

import hashlib
import io
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from trueerror.errors import InputError
from trueerror.io.table import Table
from trueerror.io.writing import File
from trueerror.models.inputs.features import feature_positions
from trueerror.results.finding import Finding
from trueerror.results.splits import Split, SplitCheck
from trueerror.results.storage import load
from trueerror.wording import listed

if TYPE_CHECKING:
    import polars as pl

MANIFEST = "split.json"


def part_files(
    result: Split, table: Table, drop: Sequence[str], folder: Path, inputs: Sequence[Path]
) -> tuple[Split, list[File]]:
    """The split with its parts' names and hashes, and the files to write with its manifest, or to remove."""
    positions = feature_positions(table, frozenset(), drop)
    cells, extension = _cells(table, positions, inputs)
    names = [table.names[position] for position in positions]
    separator = table.column_at(0).style.separator or ","
    extension = ".tsv" if extension == ".csv" and separator == "\t" else extension
    contents = {
        part.name + extension: _encoded(cells[getattr(result, part.name)], names, extension, separator)
        for part in result.parts
    }
    earlier = _earlier_files(folder)
    for path in (folder / name for name in (*contents, *earlier, MANIFEST)):
        if path.exists() and any(path.samefile(source) for source in inputs if source.exists()):
            raise InputError(
                f"{path} is the input, and would be overwritten. Choose another folder with --out."
            )
        if path.exists() and path.name not in earlier:
            raise InputError(
                f"{path} exists, and is not as an earlier split left it. Move it, or choose another --out."
            )
    files = zip(result.parts, contents.items(), strict=True)
    parts = tuple(
        replace(part, file=name, sha256=hashlib.sha256(content).hexdigest())
        for part, (name, content) in files
    )
    changes: dict[str, bytes | None] = {**dict.fromkeys(sorted(earlier - {MANIFEST})), **contents}
    return replace(result, parts=parts), [(folder / name, content) for name, content in changes.items()]


def _cells(table: Table, positions: Sequence[int], inputs: Sequence[Path]) -> tuple[pl.DataFrame, str]:
    """The columns by their places, since names may repeat, and the kind of file that can hold them."""
    import polars as pl

    if inputs and all(path.suffix.lower() == ".parquet" for path in inputs):
        # Only the file itself still has its own types.
        whole = pl.concat([pl.read_parquet(path, glob=False) for path in inputs], how="diagonal_relaxed")
        return whole.select(table.names[position] for position in positions), ".parquet"
    columns = [table.column_at(position) for position in positions]
    cells = pl.DataFrame({str(place): column.text() for place, column in enumerate(columns)})
    return cells, ".jsonl" if any(column.holds_lists for column in columns) else ".csv"


def _encoded(cells: pl.DataFrame, names: Sequence[str], extension: str, separator: str) -> bytes:
    import polars as pl

    content = io.BytesIO()
    if extension == ".parquet":
        cells.write_parquet(content)
    elif extension == ".jsonl":
        cells.rename(dict(zip(cells.columns, names, strict=True))).write_ndjson(content)
    else:
        header = pl.DataFrame([list(names)], schema=cells.schema, orient="row")
        pl.concat([header, cells]).write_csv(content, include_header=False, separator=separator)
    return content.getvalue()


def _earlier_files(folder: Path) -> set[str]:
    """An earlier split's manifest and those of its parts that are unchanged, which it is safe to replace."""
    try:
        earlier = read_manifest(folder / MANIFEST)
    except InputError:
        return set()
    return {MANIFEST, *(str(part.file) for part in earlier.parts)} - set(changed_files(earlier, folder))


def files_of(manifest: Path) -> list[Path]:
    return [manifest, *(manifest.parent / str(part.file) for part in read_manifest(manifest).parts)]


def read_manifest(path: Path) -> Split:
    result = load(path)
    if not isinstance(result, Split) or not all(
        part.file and Path(part.file).name == part.file for part in result.parts
    ):
        raise InputError(
            f"{path} is not the manifest of a split. That is the {MANIFEST} that trueerror split writes."
        )
    return result


def changed_files(manifest: Split, folder: Path) -> list[str]:
    """The parts that are missing, or whose bytes are not those that were written."""

    def digest(path: Path) -> str | None:
        try:
            with path.open("rb") as file:
                return hashlib.file_digest(file, "sha256").hexdigest()
        except OSError:
            return None

    return [str(part.file) for part in manifest.parts if digest(folder / str(part.file)) != part.sha256]


def verify(path: Path) -> SplitCheck:
    """Whether the files beside a manifest are as it says. If they are, what was found at the split still holds."""
    manifest = read_manifest(path)
    findings, summary = (
        manifest.findings,
        f"The files are those of split {manifest.fingerprint}.\n{manifest.summary}",
    )
    if changed := changed_files(manifest, path.parent):
        message = (
            f"{listed(changed)} in {path.parent} changed or went missing after the split. Split the data again with "
            "the settings in the manifest, or check the files as they are now by naming them."
        )
        findings = (Finding("split-changed", "warning", message),)
        summary = f"The files are no longer those of split {manifest.fingerprint}."
    return SplitCheck(
        summary=summary,
        parts=manifest.parts,
        findings=findings,
        data=manifest.data,
        settings=manifest.settings,
    )
